/* SPIR-V assembly. The assembler forgets lines and the names of ids, so the text is scanned for
 * both. To learn which number a name got, an OpName for it is appended, and cut off afterwards. */
#include "worker/front/toolchain/private.h"

#include <ctype.h>
#include <spirv-tools/libspirv.h>
#include <spirv/unified1/spirv.h>
#include <stdlib.h>

enum { PROBE_WORDS = 3 };

typedef struct {
    compilation *job;
    source_text source;
    LIST(source_text) ids; /* each mention */
    LIST(uint32_t) lines;
} assembly;

static const char *word_end(const char *at, uint32_t *line)
{
    for (bool is_quoted = false; *at && (is_quoted || !strchr(" \t\r\n;", *at)); at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at == '"')
            is_quoted = !is_quoted;
        *line += *at == '\n';
    }
    return at;
}

static bool scan(assembly *text)
{
    uint32_t line = 1;
    for (const char *at = text->source.text; *at;) {
        if (*at == ';') {
            at += strcspn(at, "\n");
        } else if (strchr(" \t\r\n", *at)) {
            line += *at++ == '\n';
        } else {
            if (starts_with(at, "Op") && isupper((unsigned char)at[2]) &&
                !LIST_ADD(text->job->mem, text->lines, line))
                return false;
            const char *end = word_end(at, &line);
            if (*at == '%' &&
                !LIST_ADD(text->job->scratch, text->ids, (source_text){"", at, (size_t)(end - at)}))
                return false;
            at = end;
        }
    }
    return true;
}

static bool append_probes(const assembly *text, source_text *probed)
{
    static const char before[] = "\nOpName ";
    static const char after[] = " \"\"";
    size_t size = text->source.size;
    for (size_t i = 0; i < text->ids.count; i++)
        size += strlen(before) + text->ids.items[i].size + strlen(after);
    char *all = arena_alloc(text->job->scratch, size + 1, 1);
    if (!all)
        return false;
    char *at = mempcpy(all, text->source.text, text->source.size);
    for (size_t i = 0; i < text->ids.count; i++) {
        at = mempcpy(stpcpy(at, before), text->ids.items[i].text, text->ids.items[i].size);
        at = stpcpy(at, after);
    }
    *probed = (source_text){"", all, size};
    return true;
}

static source_pos position_of(const source_text *source, size_t offset)
{
    source_pos at = {source->name, 1, 1};
    for (size_t i = 0; i < offset && i < source->size; i++) {
        bool ends_line = source->text[i] == '\n';
        at.line += ends_line;
        at.column = ends_line ? 1 : at.column + ((source->text[i] & 0xc0) != 0x80);
    }
    return at;
}

static bool assemble(const assembly *text, const source_text *input, spirv_binary *binary)
{
    compilation *job = text->job;
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_binary made = NULL;
    spv_diagnostic problem = NULL;
    bool ok = spvTextToBinary(context, input->text, input->size, &made, &problem) == SPV_SUCCESS;
    if (ok)
        ok = compiler_read_binary(
            job, binary,
            &(source_text){"", (const char *)made->code, made->wordCount * sizeof *made->code});
    else
        error_set(job->err, ERROR_SYNTAX,
                  position_of(&text->source, problem ? problem->position.index : 0), "%s",
                  problem ? problem->error : "this is not SPIR-V assembly");
    spvDiagnosticDestroy(problem);
    spvBinaryDestroy(made);
    spvContextDestroy(context);
    return ok;
}

static bool read_probes(const assembly *text, spirv_binary *binary)
{
    compilation *job = text->job;
    uint32_t bound = binary->words[3];
    const char **names = ARENA_NEW(job->mem, const char *, bound + 1);
    if (!names)
        return error_no_memory(job->err);
    for (size_t i = text->ids.count; i-- > 0;) {
        const uint32_t *probe = binary->words + binary->word_count - PROBE_WORDS;
        if (binary->word_count < SPIRV_HEADER_WORDS + PROBE_WORDS ||
            probe[0] != ((uint32_t)PROBE_WORDS << SpvWordCountShift | SpvOpName) ||
            probe[1] >= bound)
            return error_set(job->err, ERROR_SYNTAX, position_of(&text->source, text->source.size),
                             "the last instruction is cut short");
        if (!names[probe[1]])
            names[probe[1]] =
                arena_string(job->mem, text->ids.items[i].text, text->ids.items[i].size);
        if (!names[probe[1]])
            return error_no_memory(job->err);
        binary->word_count -= PROBE_WORDS;
    }
    binary->id_names = names;
    return true;
}

static size_t count_instructions(const spirv_binary *binary)
{
    size_t count = 0;
    for (size_t at = SPIRV_HEADER_WORDS; at < binary->word_count; count++) {
        uint32_t length = binary->words[at] >> SpvWordCountShift;
        at += length ? length : 1;
    }
    return count;
}

/* Whether the id that ends at `end` is declared as a 64-bit integer. */
static bool is_wide_integer(const char *all, const char *end)
{
    const char *id = memrchr(all, '%', (size_t)(end - all));
    size_t length = id ? strcspn(id, " \t\r\n") : 0;
    for (const char *at = all; id && (at = strstr(at + 1, "OpTypeInt 64"));) {
        const char *declared = memrchr(all, '%', (size_t)(at - all));
        if (declared && strcspn(declared, " \t=") == length && memcmp(declared, id, length) == 0)
            return true;
    }
    return false;
}

/* Newer tools write some things that this assembler refuses, and that change nothing here: another
 * source language, another instruction of a non-semantic set, and -1 for an unsigned constant. */
static bool repair(assembly *text)
{
    const error_info *problem = text->job->err;
    char *line = (char *)text->source.text;
    for (uint32_t i = 1; i < problem->at.line && strchr(line, '\n'); i++)
        line = strchr(line, '\n') + 1;
    size_t length = strcspn(line, "\n");
    if (starts_with(problem->message, "Invalid source language") ||
        starts_with(problem->message, "Couldn't translate unknown extended instruction name")) {
        memset(line, ' ', length);
        return length > 0;
    }
    char *sign = memmem(line, length, " -", 2);
    char *rest = NULL;
    long long value = sign ? strtoll(sign, &rest, 0) : 0;
    if (!starts_with(problem->message, "Cannot put a negative number") || value >= 0)
        return false;
    const char *start = text->source.text;
    bool is_wide = is_wide_integer(start, sign);
    if (!is_wide && value < INT32_MIN)
        return false;
    text->source.text = arena_format(text->job->scratch, "%.*s %s%llu%s", (int)(sign - start),
                                     start, is_wide ? "" : "!",
                                     is_wide ? (unsigned long long)value : (uint32_t)value, rest);
    text->source.size = text->source.text ? strlen(text->source.text) : 0;
    return text->source.text != NULL;
}

bool compiler_assemble(compilation *job, spirv_binary *binary)
{
    enum { MOST_REPAIRS = 64 };
    assembly text = {job};
    if (!compiler_plain_text(job, &text.source, job->request->source))
        return false;
    /* The text is the job's own copy. */
    text.source.size = source_replace_no_break_spaces((char *)text.source.text, text.source.size);
    if (strlen(text.source.text) < text.source.size)
        return error_set(job->err, ERROR_SYNTAX,
                         position_of(&text.source, strlen(text.source.text)),
                         "assembly text cannot hold a NUL byte; a binary goes in a .spv file");
    for (int repairs = 0;; repairs++) {
        source_text probed;
        text.ids.count = text.lines.count = 0;
        if (!scan(&text) || !append_probes(&text, &probed))
            return error_no_memory(job->err);
        if (assemble(&text, &probed, binary))
            break;
        /* The text alone gives the better message, if it is cut short. */
        if (assemble(&text, &text.source, binary) || repairs == MOST_REPAIRS || !repair(&text))
            return false;
    }
    if (!read_probes(&text, binary))
        return false;
    /* They differ only where an instruction is written as raw words, with `!`. */
    if (count_instructions(binary) == text.lines.count)
        binary->lines = text.lines.items;
    return true;
}
