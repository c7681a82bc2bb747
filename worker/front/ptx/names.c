/* The source's names, from mangled symbols. */
#include "worker/front/cuda/names.h"
#include "common/base/deadline.h"
#include "worker/front/ptx/private.h"

#include <ctype.h>
#include <stdlib.h>

/* From the C++ library, whose header for it is C++. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

enum {
    LONGEST_SYMBOL = 1024,
    LONGEST_EXPANSION = 1 << 24,
    DIGITS = 36,
    MOST_PARTS = DIGITS * DIGITS
};

/* A symbol refers to its earlier parts, as in `S1_` or `T0_`, so its text can grow exponentially,
 * and the demangler has no limit. A part is no longer than all that precedes its first use. An
 * expansion of a pack, `Dp` or `sp`, repeats its pattern for each element. */
static bool is_safe_to_demangle(const char *symbol)
{
    size_t length = strlen(symbol);
    uint32_t sizes[2][MOST_PARTS + 1] = {{0}};
    if (length > LONGEST_SYMBOL)
        return false;
    bool has_pack = strchr(symbol, 'J');
    bool has_expression = strchr(symbol, 'X') || strstr(symbol, "DT") || strstr(symbol, "Dt");
    uint64_t total = 0;
    uint64_t repeats = 1;
    for (const char *at = symbol; *at && total < LONGEST_EXPANSION && repeats < LONGEST_EXPANSION;
         at++) {
        total++;
        size_t digits = strspn(at + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
        if (has_pack && at[1] == 'p' && (*at == 'D' || (*at == 's' && has_expression)))
            repeats *= length / 8 + 2;
        if ((*at != 'S' && *at != 'T') || at[1 + digits] != '_')
            continue;
        unsigned long part = digits ? strtoul(at + 1, NULL, DIGITS) : MOST_PARTS;
        uint32_t *size = digits && part >= MOST_PARTS ? NULL : &sizes[*at == 'T'][part];
        if (size && !*size)
            *size = (uint32_t)total;
        total += size ? *size : 0;
    }
    return total * repeats < LONGEST_EXPANSION;
}

/* The names that a symbol starts with, as `cub::DeviceScanKernel`; or NULL. */
static const char *leading_names(ptx_reader *self, const char *symbol)
{
    const char *at = symbol + 2 + (symbol[2] == 'N'), *end = symbol + strlen(symbol);
    char *text = PTX_NEW(self, char, 2 * strlen(symbol)), *out = text;
    while (isdigit((unsigned char)*at) && (out == text || symbol[2] == 'N')) {
        char *name;
        unsigned long length = strtoul(at, &name, 10);
        if (length > (size_t)(end - name))
            break;
        out = mempcpy(out == text ? out : stpcpy(out, "::"), name, length);
        at = name + length;
    }
    return out == text ? NULL : text;
}

/* NULL if the symbol is not mangled, or cannot be read. */
static const char *demangled(ptx_reader *self, const char *symbol)
{
    char text[4 * LONGEST_SYMBOL];
    if (strncmp(symbol, "_Z", 2) != 0 || !is_safe_to_demangle(symbol))
        return NULL;
    if (!deadline_check(self->ir->deadline, self->ir->err))
        longjmp(*self->ir->escape, 1);
    char *made = __cxa_demangle(symbol, NULL, NULL, NULL);
    size_t length = made ? strlen(made) : sizeof text;
    if (length < sizeof text)
        memcpy(text, made, length + 1);
    free(made);
    return length < sizeof text ? ptx_copy_text(self, text, length) : NULL;
}

static int nesting_change(char byte)
{
    return (byte == '(' || byte == '<' || byte == '{') -
           (byte == ')' || byte == '>' || byte == '}');
}

/* The bracket that opens the parameters, or the end of the text. */
static const char *list_of(const char *text)
{
    int depth = 0;
    for (const char *at = strrchr(text, ')'); at && at > text; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return at;
    }
    return text + strlen(text);
}

static void split_list(ptx_reader *self, ptx_signature *signature)
{
    int depth = 0;
    const char *start = signature->list + 1;
    for (const char *at = signature->list; *at; at++) {
        depth += nesting_change(*at);
        if ((depth == 1 && *at == ',') || (depth == 0 && *at == ')' && at > start)) {
            PTX_ADD(self, signature->parameters, ptx_copy_text(self, start, (size_t)(at - start)));
            start = at + 2;
        }
    }
}

/* Skips a template's result type, and the namespace in which nvcc puts what is static. */
static const char *start_of_name(const char *text, const char *end)
{
    static const char internal[] = "_INTERNAL_";
    const char *start = text;
    int depth = 0;
    for (const char *at = text; at < end && strncmp(at, "operator", strlen("operator")) != 0;
         at++) {
        depth += nesting_change(*at);
        if (depth == 0 && *at == ' ')
            start = at + 1;
    }
    const char *inner = strstr(start, "::");
    return strncmp(start, internal, strlen(internal)) == 0 && inner && inner + 2 < end ? inner + 2
                                                                                       : start;
}

ptx_signature ptx_demangle(ptx_reader *self, const char *symbol)
{
    const char *text = demangled(self, symbol);
    if (!text) {
        text = strncmp(symbol, "_Z", 2) == 0 ? leading_names(self, symbol) : NULL;
        return (ptx_signature){text ? text : symbol, ""};
    }
    ptx_signature made = {.list = list_of(text)};
    const char *start = start_of_name(text, made.list);
    char *name = ptx_copy_text(self, start, (size_t)(made.list - start));
    cuda_tidy_name(name);
    made.name = name[0] ? name : symbol;
    split_list(self, &made);
    return made;
}

const char *ptx_variable_name(ptx_reader *self, const char *symbol)
{
    const char *name = demangled(self, symbol);
    for (const char *scope; name && (scope = strstr(name, "::"));)
        name = scope + 2;
    return name && name[0] ? name : symbol;
}
