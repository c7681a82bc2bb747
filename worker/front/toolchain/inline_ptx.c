/* In an `asm` statement with operands, nvcc takes `%laneid` for a register. Clang takes it for a
 * malformed operand, and wants `%%laneid`. So the sign is doubled in clang's copy of each file. */
#include "worker/front/toolchain/private.h"

#include <ctype.h>

static bool is_in_name(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

/* The bracket that opens an `asm` statement, if one starts at `at`. */
static const char *opening_of(const char *at, const char *end)
{
    static const char *const keywords[] = {"asm", "__asm", "__asm__"};
    size_t length = 0;
    while (at + length < end && is_in_name(at[length]))
        length++;
    for (size_t i = 0; i < sizeof keywords / sizeof *keywords; i++) {
        if (length != strlen(keywords[i]) || memcmp(at, keywords[i], length) != 0)
            continue;
        while (at < end && (is_in_name(*at) || isspace((unsigned char)*at) || *at == '\\'))
            at++;
        return at < end && *at == '(' ? at : NULL;
    }
    return NULL;
}

/* The colon that ends the text of a statement with operands, or NULL for a statement with none.
 * Either way, `*stop` is where the search ended. */
static const char *colon_after(const char *at, const char *end, const char **stop)
{
    bool is_quoted = false;
    for (size_t depth = 0; at < end; at++) {
        if (is_quoted && *at == '\\' && at + 1 < end) {
            at++;
        } else if (*at == '"' || (is_quoted && *at == '\n')) {
            is_quoted = !is_quoted;
        } else if (!is_quoted) {
            depth += (size_t)((*at == '(') - (*at == ')'));
            if (depth == 0 || *at == ':')
                break;
        }
    }
    *stop = at;
    return at < end && *at == ':' ? at : NULL;
}

/* `%n0` is an operand, which is written negated. */
static bool starts_register(const char *sign, const char *end)
{
    return sign + 2 < end && (isalpha((unsigned char)sign[1]) || sign[1] == '_') &&
           !(sign[1] == 'n' && isdigit((unsigned char)sign[2]));
}

bool compiler_escape_registers(compilation *job, job_file *file)
{
    const char *start = file->source.text, *end = start + file->source.size, *copied = start;
    byte_buffer text = {0};
    for (const char *at = start; at < end; at++) {
        const char *opening = at > start && is_in_name(at[-1]) ? NULL : opening_of(at, end);
        const char *colon = opening ? colon_after(opening, end, &at) : NULL;
        for (const char *sign = opening; colon && sign < colon; sign++) {
            if (sign[0] == '%' && sign[1] == '%') {
                sign++;
            } else if (sign[0] == '%' && starts_register(sign, end)) {
                bytes_add(&text, copied, (size_t)(sign + 1 - copied));
                bytes_add(&text, "%", 1);
                copied = sign + 1;
            }
        }
        if (at == end)
            break;
    }
    if (copied == start)
        return true;
    bytes_add(&text, copied, (size_t)(end - copied));
    byte_span whole = bytes_move_to_arena(&text, job->scratch);
    file->source = (source_text){file->source.name, whole.data, whole.size};
    return whole.data || error_no_memory(job->err);
}
