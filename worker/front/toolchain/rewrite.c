/* Replaces what optimised IR has and the translator lacks or gets wrong: `freeze`, reductions of a
 * vector, wide sign extensions of an i1, and some intrinsics. */
#include "worker/front/toolchain/private.h"

#include <stdlib.h>

typedef struct {
    FILE *out;
    unsigned next_name;
    const char *result; /* of the current instruction */
    char location[32];  /* its `, !dbg !N`, or empty */
} rewriter;

#define REDUCE "@llvm.vector.reduce."
#define TEMPORARY "%%phasecheck.%u"

/* The first of `stops` that is outside brackets and quotes, or the end. */
static char *find_outside(char *at, const char *stops)
{
    bool is_quoted = false;
    for (int depth = 0; *at && (depth > 0 || is_quoted || !strchr(stops, *at)); at++) {
        is_quoted ^= *at == '"';
        if (!is_quoted)
            depth += (strchr("<[{(", *at) != NULL) - (strchr(">]})", *at) != NULL);
    }
    return at;
}

/* Ends the text at such a stop, and gives what follows. */
static char *cut(char *at, const char *stops)
{
    char *stop = find_outside(at, stops);
    if (*stop)
        *stop++ = '\0';
    return stop;
}

static unsigned lanes_of(const char *type)
{
    return type[0] == '<' ? (unsigned)strtoul(type + 1, NULL, 10) : 0;
}

/* A `select` between a value and itself copies a value of any type. */
static void rewrite_freeze(const rewriter *state, char *operand)
{
    cut(operand, ",");
    char *last = strrchr(operand, ' ');
    const char *defined = "";
    if (last && (strcmp(last, " undef") == 0 || strcmp(last, " poison") == 0)) {
        *last = '\0';
        defined = " zeroinitializer";
    }
    fprintf(state->out, "%s = select ", state->result);
    if (lanes_of(operand))
        fprintf(state->out, "<%u x i1> zeroinitializer", lanes_of(operand));
    else
        fputs("i1 false", state->out);
    fprintf(state->out, ", %s%s, %s%s%s\n", operand, defined, operand, defined, state->location);
}

/* The translator sets only the lowest 64 bits where it extends the sign of an i1. */
static bool extends_test_widely(const char *equals)
{
    const char *to = starts_with(equals, "= sext ") ? strstr(equals, " to ") : NULL;
    const char *width = to ? strchr(to, 'i') : NULL;
    return width && strtoul(width + 1, NULL, 10) > 64 &&
           (starts_with(equals, "= sext i1 ") || strstr(equals, " x i1> "));
}

static void rewrite_extension(rewriter *state, char *operands)
{
    cut(operands, ",");
    unsigned made = state->next_name++;
    fprintf(state->out, TEMPORARY " = zext %s%s\n", made, operands, state->location);
    const char *to = strstr(operands, " to ");
    fprintf(state->out, "%s = sub %s zeroinitializer, " TEMPORARY "%s\n", state->result,
            to ? to + strlen(" to ") : "", made, state->location);
}

/* Combines two temporaries, and gives the one that holds the result. */
static unsigned combine(rewriter *state, const char *operation, const char *type, unsigned left,
                        unsigned right)
{
    static const char *const comparisons[][2] = {{"smax", "icmp sgt"}, {"smin", "icmp slt"},
                                                 {"umax", "icmp ugt"}, {"umin", "icmp ult"},
                                                 {"fmax", "fcmp ogt"}, {"fmin", "fcmp olt"}};
    const char *comparison = NULL;
    for (size_t i = 0; i < sizeof comparisons / sizeof *comparisons; i++)
        if (strcmp(operation, comparisons[i][0]) == 0)
            comparison = comparisons[i][1];
    unsigned made = state->next_name++;
    fprintf(state->out, TEMPORARY " = %s %s " TEMPORARY ", " TEMPORARY "%s\n", made,
            comparison ? comparison : operation, type, left, right, state->location);
    if (!comparison)
        return made;
    if (operation[0] == 'f') { /* a number wins over a NaN */
        fprintf(state->out, TEMPORARY " = fcmp uno %s " TEMPORARY ", " TEMPORARY "%s\n", made + 1,
                type, right, right, state->location);
        fprintf(state->out, TEMPORARY " = or i1 " TEMPORARY ", " TEMPORARY "%s\n", made + 2, made,
                made + 1, state->location);
        made += 2;
    }
    fprintf(state->out,
            TEMPORARY " = select i1 " TEMPORARY ", %s " TEMPORARY ", %s " TEMPORARY "%s\n",
            made + 1, made, type, left, type, right, state->location);
    state->next_name = made + 2;
    return made + 1;
}

static char *without_attribute(char *operand)
{
    return operand + strspn(remove_all(operand, " noundef"), " ");
}

/* `call` is `TYPE @llvm.vector.reduce.OPERATION.SUFFIX([START, ]VECTOR)`, cut before the `@`. */
static void rewrite_reduction(rewriter *state, const char *type, char *operation)
{
    char *first = cut(operation, "(");
    cut(operation, ".");
    cut(first, ")");
    char *second = cut(first, ",");
    const char *start = *second ? without_attribute(first) : NULL;
    const char *vector = without_attribute(*second ? second : first);
    unsigned total = state->next_name++;
    if (start)
        fprintf(state->out, TEMPORARY " = select i1 false, %s, %s%s\n", total, start, start,
                state->location);
    for (unsigned lane = 0; lane < lanes_of(vector) && lane < UINT16_MAX; lane++) {
        unsigned part = lane || start ? state->next_name++ : total;
        fprintf(state->out, TEMPORARY " = extractelement %s, i32 %u%s\n", part, vector, lane,
                state->location);
        if (part != total)
            total = combine(state, operation, type, total, part);
    }
    fprintf(state->out, "%s = select i1 false, %s " TEMPORARY ", %s " TEMPORARY "%s\n",
            state->result, type, total, type, total, state->location);
}

/* A debug call with a location expression, which the translator may not know, is dropped. */
static bool is_debugger_formula(const char *line)
{
    return starts_with(line, "  call void @llvm.dbg.") &&
           (strstr(line, "!DIExpression(DW_") || strstr(line, "!DIArgList("));
}

/* The translator gives a sub-group's barrier the work-group's scope unless it names one. */
static bool name_barrier_scope(FILE *out, const char *line)
{
    static const char name[] = "@_Z17sub_group_barrierj(";
    const char *start = strstr(line, name);
    const char *end = start ? strchr(start, ')') : NULL;
    if (!end || starts_with(line, "define "))
        return false;
    const char *flags = start + strlen(name);
    fprintf(out, "%.*s@_Z17sub_group_barrierjj(%.*s, i32%s%s\n", (int)(start - line), line,
            (int)(end - flags), flags, starts_with(line, "declare ") ? "" : " 4", end);
    return true;
}

/* The translator passes on the types of a kernel's arguments only as written, with typedefs. */
static bool resolve_argument_types(FILE *out, const char *line)
{
    static const char written_mark[] = " !kernel_arg_type !",
                      base_mark[] = " !kernel_arg_base_type !";
    const char *written = starts_with(line, "define ") ? strstr(line, written_mark) : NULL;
    const char *base = written ? strstr(line, base_mark) : NULL;
    if (!base)
        return false;
    written += strlen(written_mark);
    base += strlen(base_mark);
    fprintf(out, "%.*s%.*s%s\n", (int)(written - line), line, (int)strcspn(base, " "), base,
            written + strcspn(written, " "));
    return true;
}

static void rewrite_line(rewriter *state, char *line)
{
    char *equals = starts_with(line, "  %") ? find_outside(line, "=") : NULL;
    bool is_freeze = equals && starts_with(equals, "= freeze ");
    bool is_extension = equals && extends_test_widely(equals);
    char *reduction = strstr(line, " " REDUCE);
    if ((reduction && starts_with(line, "declare ")) || is_debugger_formula(line) ||
        compiler_replace_intrinsic(state->out, line) || name_barrier_scope(state->out, line) ||
        resolve_argument_types(state->out, line))
        return;
    if (!is_freeze && !is_extension && !(equals && reduction > equals)) {
        fprintf(state->out, "%s\n", line);
        return;
    }
    state->location[0] = '\0';
    const char *debug = strstr(equals, ", !dbg !");
    if (debug)
        snprintf(state->location, sizeof state->location, ", %.*s", (int)strcspn(debug + 2, ","),
                 debug + 2);
    equals[-1] = '\0';
    state->result = line;
    if (is_freeze) {
        rewrite_freeze(state, equals + strlen("= freeze "));
    } else if (is_extension) {
        rewrite_extension(state, equals + strlen("= sext "));
    } else {
        *reduction = '\0';
        const char *type = strrchr(equals, ' ');
        rewrite_reduction(state, type ? type : "", reduction + strlen(" " REDUCE));
    }
}

bool compiler_rewrite_llvm(compilation *job, source_text *text)
{
    char *rest = arena_string(job->scratch, text->text, text->size);
    /* A fixed buffer bounds how far a hostile module can expand. */
    size_t room = 3 * text->size + (1 << 16);
    for (const char *at = text->text; (at = strstr(at, REDUCE)); at++)
        room += 1 << 14;
    char *made = arena_alloc(job->scratch, room + 1, 1);
    rewriter state = {rest && made ? fmemopen(made, room, "w") : NULL};
    if (!state.out)
        return error_no_memory(job->err);
    for (char *line; !ferror(state.out) && (line = strsep(&rest, "\n"));)
        rewrite_line(&state, line);
    bool fits = !ferror(state.out);
    fits = fclose(state.out) == 0 && fits;
    *text = (source_text){text->name, made, strlen(made)};
    return fits || error_set(job->err, ERROR_LIMIT, whole_input(job),
                             "the module reduces a vector that is too long");
}
