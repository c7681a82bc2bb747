/* A sweep prints a line for each outcome of each test, so this file avoids printf and takes the
 * stream's lock once a block. */
#include "common/report/herd.h"

#include "common/report/terminal.h"
#include "common/result/abridged.h"
#include "common/result/status.h"

#include <string.h>

static void put(FILE *out, const char *text)
{
    for (; *text; text++)
        putc_unlocked(*text, out);
}

static void put_count(FILE *out, uint64_t value)
{
    char digits[20];
    size_t length = 0;
    do {
        digits[length++] = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    while (length)
        putc_unlocked(digits[--length], out);
}

static void put_value(FILE *out, int64_t value)
{
    if (value < 0)
        put(out, "-");
    put_count(out, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* `KEYWORD TITLE `, with which several lines start. herd7 drops a title's `.litmus`. */
static void put_heading(FILE *out, const char *keyword, const check_result *result)
{
    const char *title = result->name && result->name[0] ? result->name : result->file;
    const char *dot = strrchr(title, '.');
    bool has_extension = dot && strcmp(dot, ".litmus") == 0;
    put(out, keyword);
    terminal_put_printable(out, title, has_extension ? (size_t)(dot - title) : strlen(title));
    put(out, " ");
}

static void put_state(FILE *out, const check_result *result, const result_outcome *outcome)
{
    for (size_t i = 0; i < result->term_count; i++) {
        const result_term *term = &result->terms[i];
        bool is_bracketed = !term->is_register && !strchr(term->name, '[');
        put(out, i ? " " : "");
        put(out, is_bracketed ? "[" : "");
        put(out, term->name);
        put(out, is_bracketed ? "]=" : "=");
        if (term->address_of)
            put(out, term->address_of);
        else if (term->format != NUMERAL_SIGNED)
            put(out, numeral_spell(term->format, outcome->values[i]).text);
        else
            put_value(out, outcome->values[i]);
        put(out, ";");
    }
    put(out, "\n");
}

static void put_states(void *out, const check_result *slice)
{
    for (size_t i = 0; i < slice->outcome_count; i++)
        put_state(out, slice, &slice->outcomes[i]);
}

/* An access out of bounds ends its thread, so outcomes are missing: that must not read as `Ok`. */
static bool is_undefined(const check_result *result)
{
    for (size_t i = 0; !result->is_kernel && i < result->finding_count; i++)
        if (result->findings[i].undefined || result->findings[i].kind == FINDING_OUT_OF_BOUNDS)
            return true;
    return result->is_kernel && result_first_fault(result);
}

/* Whether the condition holds in the executions found, which under `Loop` may not be all. */
static bool is_validated(const result_condition *condition)
{
    if (condition->quantifier == QUANTIFIER_FORALL)
        return condition->negative == 0;
    return (condition->positive > 0) == (condition->quantifier == QUANTIFIER_EXISTS);
}

static void put_verdict(FILE *out, const check_result *result)
{
    const result_condition *condition = &result->condition;
    put(out, result_is_complete(result) ? "" : "Loop ");
    put(out, is_undefined(result) ? "Undef" : is_validated(condition) ? "Ok" : "No");
    /* Here, unlike in the observation, a witness of `~exists` is an execution that fails it. */
    bool is_negated = condition->quantifier == QUANTIFIER_NOT_EXISTS;
    put(out, "\nWitnesses\nPositive: ");
    put_count(out, is_negated ? condition->negative : condition->positive);
    put(out, " Negative: ");
    put_count(out, is_negated ? condition->positive : condition->negative);
    put(out, "\n");
}

/* The first flag after `previous` in byte order, or NULL. Many findings may share a name. */
static const char *next_flag(const check_result *result, const char *previous)
{
    const char *next = NULL;
    for (size_t i = 0; i < result->finding_count; i++) {
        const char *name = result->findings[i].name;
        if (name && !result->findings[i].undefined && strcmp(name, previous) > 0 &&
            (!next || strcmp(name, next) < 0))
            next = name;
    }
    return next;
}

static void put_flags(FILE *out, const check_result *result)
{
    if (is_undefined(result))
        put(out, "Flag *undef*\n");
    for (const char *name = next_flag(result, ""); name; name = next_flag(result, name)) {
        put(out, "Flag ");
        terminal_put_printable(out, name, strlen(name));
        put(out, "\n");
    }
}

static void put_condition(FILE *out, const check_result *result)
{
    const result_condition *condition = &result->condition;
    put(out, "Condition ");
    put(out, QUANTIFIER_NAMES[condition->quantifier]);
    put(out, " (");
    put(out, condition->text ? condition->text : "true");
    put(out, ")\n");
    put_heading(out, "Observation ", result);
    put(out, !condition->positive ? "Never " : !condition->negative ? "Always " : "Sometimes ");
    put_count(out, condition->positive);
    put(out, " ");
    put_count(out, condition->negative);
    put(out, "\n");
}

static void put_time(FILE *out, const check_result *result)
{
    uint64_t hundredths = ((uint64_t)(result->seconds * 1000) + 5) / 10;
    put_heading(out, "Time ", result);
    put_count(out, hundredths / 100);
    put(out, hundredths % 100 < 10 ? ".0" : ".");
    put_count(out, hundredths % 100);
    put(out, "\n");
}

bool report_herd(FILE *out, const check_result *result)
{
    static const char *const kinds[] = {
        [QUANTIFIER_EXISTS] = "Allowed",
        [QUANTIFIER_NOT_EXISTS] = "Forbidden",
        [QUANTIFIER_FORALL] = "Required",
    };
    if (result->status == STATUS_ERROR || !result_is_repeatable(result))
        return false;
    /* A kernel that claims nothing reads as `forall (true)`, also if no search ran. */
    check_result unclaimed;
    if (result->proof && !result->condition.text) {
        unclaimed = *result;
        unclaimed.condition = (result_condition){QUANTIFIER_FORALL, .positive = result->executions};
        result = &unclaimed;
    }
    flockfile(out);
    put_heading(out, "Test ", result);
    put(out, kinds[result->condition.quantifier]);
    put(out, "\nStates ");
    put_count(out, result_count_outcomes(result));
    put(out, "\n");
    whole_visit_outcomes(result, put_states, out);
    put_verdict(out, result);
    put_flags(out, result);
    put_condition(out, result);
    put_time(out, result);
    /* herd7's hash is a digest of its own syntax tree. msum7 will not merge a test that has no
     * hash, and mcompare7 refuses one that differs, but both take this word to match any. */
    put(out, "Hash=NOHASH\n\n");
    funlockfile(out);
    return true;
}
