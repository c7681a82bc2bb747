/* Gives LLVM text with no debug information some that points at the text itself, so that a finding
 * can name its lines. The instructions that LLVM prints are those of the user's text, in order. */
#include "worker/front/toolchain/private.h"

#include <stdlib.h>

/* Numbers of metadata nodes, far above a module's own. */
enum { FILE_NODE = 1000000000, UNIT_NODE, TYPE_NODE, VERSION_NODE, FIRST_FREE_NODE };

typedef enum { LINE_OTHER, LINE_DEFINE, LINE_INSTRUCTION } line_kind;

typedef struct {
    const char *next;
    const char *start, *end; /* of the current line, without its comment and the space around */
    uint32_t number, first_number; /* a switch is one instruction, from line `first_number` */
    bool in_function, in_switch;
    line_kind kind;
} line_reader;

static void classify(line_reader *lines)
{
    lines->kind = LINE_OTHER;
    if (!lines->in_switch)
        lines->first_number = lines->number;
    if (lines->start == lines->end)
        return;
    char last = lines->end[-1];
    if (!lines->in_function) {
        lines->in_function = starts_with(lines->start, "define ") && last == '{';
        lines->kind = lines->in_function ? LINE_DEFINE : LINE_OTHER;
    } else if (*lines->start == '}') {
        lines->in_function = false;
    } else if (lines->in_switch || starts_with(lines->start, "switch ")) {
        lines->in_switch = !memchr(lines->start, ']', (size_t)(lines->end - lines->start));
        lines->kind = lines->in_switch ? LINE_OTHER : LINE_INSTRUCTION;
    } else if (last != ':') {
        lines->kind = LINE_INSTRUCTION;
    }
}

/* Goes to the next line that starts a function or ends an instruction. */
static bool next_marked(line_reader *lines)
{
    while (*lines->next) {
        const char *at = lines->start = lines->end = lines->next + strspn(lines->next, " \t\r");
        for (bool is_quoted = false; *at && *at != '\n' && (is_quoted || *at != ';'); at++) {
            is_quoted ^= *at == '"';
            if (!strchr(" \t\r", *at))
                lines->end = at + 1;
        }
        at += strcspn(at, "\n");
        lines->next = at + (*at == '\n');
        lines->number++;
        classify(lines);
        if (lines->kind != LINE_OTHER)
            return true;
    }
    return false;
}

static void describe_unit(FILE *nodes, const char *name, bool has_version)
{
    fprintf(nodes, "\n!%d = !DIFile(directory: \"\", filename: \"", FILE_NODE);
    for (const char *at = name; *at; at++)
        fprintf(nodes, "\\%02X", (unsigned char)*at);
    fprintf(nodes,
            "\")\n!%d = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !%d, "
            "emissionKind: FullDebug)\n!llvm.dbg.cu = !{!%d}\n"
            "!%d = !DISubroutineType(types: !{null})\n",
            UNIT_NODE, FILE_NODE, UNIT_NODE, TYPE_NODE);
    if (!has_version)
        fprintf(nodes,
                "!%d = !{i32 2, !\"Debug Info Version\", i32 3}\n!llvm.module.flags = !{!%d}\n",
                VERSION_NODE, VERSION_NODE);
}

static void describe_line(FILE *nodes, const line_reader *written, int node, int function)
{
    if (written->kind == LINE_INSTRUCTION)
        fprintf(nodes, "!%d = !DILocation(line: %u, scope: !%d)\n", node, written->first_number,
                function);
    else
        fprintf(nodes,
                "!%d = distinct !DISubprogram(file: !%d, line: %u, type: !%d, unit: !%d, "
                "spFlags: DISPFlagDefinition)\n",
                node, FILE_NODE, written->first_number, TYPE_NODE, UNIT_NODE);
}

static bool texts_agree(const char *written_text, const char *printed_text)
{
    line_reader written = {written_text};
    line_reader printed = {printed_text};
    while (next_marked(&printed))
        if (!next_marked(&written) || written.kind != printed.kind)
            return false;
    return !next_marked(&written);
}

static void write_module(FILE *out, const source_text *written_text, const char *printed_text)
{
    const char *copied = printed_text;
    int node = FIRST_FREE_NODE;
    for (line_reader printed = {printed_text}; next_marked(&printed); node++) {
        const char *place = printed.end - (printed.kind == LINE_DEFINE);
        fwrite(copied, 1, (size_t)(place - copied), out);
        fprintf(out, printed.kind == LINE_DEFINE ? "!dbg !%d " : ", !dbg !%d", node);
        copied = place;
    }
    fputs(copied, out);
    describe_unit(out, written_text->name, strstr(printed_text, "\"Debug Info Version\""));
    int function = node = FIRST_FREE_NODE;
    for (line_reader written = {written_text->text}; next_marked(&written); node++) {
        if (written.kind == LINE_DEFINE)
            function = node;
        describe_line(out, &written, node, function);
    }
}

bool compiler_add_llvm_lines(compilation *job, source_text *printed, const source_text *written)
{
    if (strstr(printed->text, "!DICompileUnit(") || !texts_agree(written->text, printed->text))
        return true;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return error_no_memory(job->err);
    write_module(out, written, printed->text);
    bool ok = !ferror(out);
    ok = fclose(out) == 0 && ok;
    *printed =
        (source_text){printed->name, ok ? arena_string(job->scratch, text, size) : NULL, size};
    free(text);
    return printed->text || error_no_memory(job->err);
}
