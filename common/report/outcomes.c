#include "common/report/outcomes.h"

#include "common/result/abridged.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static int column_width(const check_result *result, const abridged_rows *choice, size_t column)
{
    const result_term *term = &result->terms[column];
    int width = (int)strlen(term->name);
    for (size_t i = 0; i < choice->count; i++) {
        int needed =
            term->address_of
                ? (int)strlen(term->address_of)
                : (int)strlen(numeral_spell(term->format, choice->rows[i]->values[column]).text);
        width = needed > width ? needed : width;
    }
    return width;
}

static void write_value(const report_pen *pen, const result_term *term, int64_t value, int width)
{
    if (term->address_of)
        pen_text(pen, INK_PLAIN, "%*s", width, term->address_of);
    else
        fprintf(pen->out, "%*s", width, numeral_spell(term->format, value).text);
}

static void write_row(const report_pen *pen, const check_result *result,
                      const result_outcome *outcome, const int *widths)
{
    fputs("  ", pen->out);
    for (size_t i = 0; i < result->term_count; i++)
        write_value(pen, &result->terms[i], outcome->values[i], widths[i] + 2);
    fprintf(pen->out, "  %10" PRIu64, outcome->executions);
    if (result_is_settled_by(result, outcome)) {
        bool is_question = result->condition.quantifier == QUANTIFIER_EXISTS;
        pen_text(pen, is_question ? INK_CYAN : INK_RED, "  <- %s the condition",
                 is_question ? "satisfies" : "breaks");
    }
    pen_end(pen);
}

static void write_sighting(const report_pen *pen, const check_result *result,
                           const result_sighting *row)
{
    pen_text(pen, INK_PLAIN, "  %10" PRIu64 "  ", row->outcome.executions);
    pen_text(pen, row->allowed == ANSWER_NO ? INK_RED : INK_PLAIN, "%-9s ",
             row->allowed == ANSWER_YES  ? "allowed"
             : row->allowed == ANSWER_NO ? "forbidden"
                                         : "unknown");
    for (size_t i = 0; i < result->term_count; i++) {
        pen_text(pen, INK_PLAIN, " %s=", result->terms[i].name);
        write_value(pen, &result->terms[i], row->outcome.values[i], 0);
    }
    if (result_is_settled_by(result, &row->outcome))
        pen_text(pen, INK_CYAN, "  <- %s the condition",
                 result->condition.quantifier == QUANTIFIER_EXISTS ? "satisfies" : "breaks");
    pen_end(pen);
}

static void write_histogram(const report_pen *pen, const check_result *result)
{
    const result_observed *run = result->observed;
    size_t hidden = run->omitted;
    pen_line(pen, "  %" PRIu64 " run%s on %s; placement: %s; atomics: %s", run->runs,
             pen_plural(run->runs), run->device, run->placement, run->atomics);
    pen_text(pen, INK_BOLD, "  %10s  %-9s  outcome", "observed", "model");
    pen_end(pen);
    for (size_t i = 0; i < run->sighting_count; i++) {
        if (i < ABRIDGED_FIRST_ROWS || run->sightings[i].outcome.executions > 0)
            write_sighting(pen, result, &run->sightings[i]);
        else
            hidden++;
    }
    if (hidden)
        pen_line(pen, "    ... and %zu more that were not seen; --format json has them all",
                 hidden);
    if (run->unfinished || run->filtered)
        pen_line(pen, "  %" PRIu64 " runs did not finish, and the filter dropped %" PRIu64,
                 run->unfinished, run->filtered);
}

void report_outcome_table(const report_pen *pen, const check_result *result)
{
    if (result->observed) {
        write_histogram(pen, result);
        return;
    }
    if (result->is_kernel && result->term_count == 0) {
        pen_line(pen, "  %" PRIu64 " execution%s explored", result->executions,
                 pen_plural(result->executions));
        return;
    }
    size_t count = result_count_outcomes(result);
    pen_line(pen, "  %zu outcome%s in %" PRIu64 " execution%s%s%s", count, pen_plural(count),
             result->executions, pen_plural(result->executions), result->complete ? "" : " so far",
             result->outcome_count && result->term_count ? ":" : "");
    if (result->outcome_count == 0 || result->term_count == 0)
        return;
    int *widths = calloc(result->term_count, sizeof *widths);
    if (!widths) {
        pen_line(pen, "    (out of memory)");
        return;
    }
    abridged_rows choice = abridged_choose_rows(result);
    fputs("  ", pen->out);
    for (size_t i = 0; i < result->term_count; i++) {
        widths[i] = column_width(result, &choice, i);
        pen_text(pen, INK_BOLD, "  %*s", widths[i], result->terms[i].name);
    }
    pen_line(pen, "  executions");
    for (size_t i = 0; i < choice.count; i++)
        write_row(pen, result, choice.rows[i], widths);
    if (choice.count < count)
        pen_line(pen, "    ... and %zu more; --format json or herd has them all",
                 count - choice.count);
    free(widths);
}

static void write_false_claim(const report_pen *pen, const result_condition *condition)
{
    bool is_forall = condition->quantifier == QUANTIFIER_FORALL;
    uint64_t against = is_forall ? condition->negative : condition->positive;
    pen_diagnostic(pen, SEVERITY_ERROR, condition->at);
    if (condition->quantifier == QUANTIFIER_EXISTS)
        pen_text(pen, INK_BOLD, "no execution meets exists (%s)", condition->text);
    else if (against == 0)
        pen_text(pen, INK_BOLD, "the claim %s (%s) is not guaranteed",
                 pen_quantifier_name(condition->quantifier), condition->text);
    else
        pen_text(pen, INK_BOLD, "the claim %s (%s) is false in %" PRIu64 " execution%s",
                 pen_quantifier_name(condition->quantifier), condition->text, against,
                 pen_plural(against));
    pen_end(pen);
    pen_quote(pen, condition->at, NULL);
}

void report_condition(const report_pen *pen, const check_result *result)
{
    static const char *const answers[] = {
        [ANSWER_UNKNOWN] = "is not settled",
        [ANSWER_NO] = "does not hold",
        [ANSWER_YES] = "holds",
    };
    const result_condition *condition = &result->condition;
    if (!condition->text || result->observed)
        return;
    if (result_has_false_claim(result)) {
        write_false_claim(pen, condition);
        return;
    }
    pen_text(pen, INK_PLAIN, "  condition: %s (%s) ", pen_quantifier_name(condition->quantifier),
             condition->text);
    pen_text(pen, INK_BOLD, "%s", answers[condition->holds]);
    uint64_t total = condition->positive + condition->negative;
    pen_line(pen, "; matched by %" PRIu64 " of %" PRIu64 " execution%s%s", condition->positive,
             total, pen_plural(total), result->complete ? "" : " so far");
}

static const char *model_of(const check_result *result)
{
    return result->model ? result->model : "the default model";
}

static void write_only_outcome(const report_pen *pen, const diff_side *side,
                               const diff_outcome *only, const char *other_model)
{
    fputs("   ", pen->out);
    for (size_t i = 0; i < side->term_count; i++) {
        pen_text(pen, INK_PLAIN, " %s=", side->terms[i].name);
        write_value(pen, &side->terms[i], only->outcome->values[i], 0);
    }
    if (only->axiom_count)
        pen_text(pen, INK_PLAIN, "  <- %s forbids it by ", other_model);
    for (size_t i = 0; i < only->axiom_count; i++)
        pen_text(pen, INK_BOLD, "%s%s", i ? ", " : "", only->forbidden_by[i]);
    pen_end(pen);
}

static const result_finding *first_of_kind(const check_result *result, finding_kind kind)
{
    for (size_t i = 0; i < result->finding_count; i++)
        if (result->findings[i].kind == kind)
            return &result->findings[i];
    return NULL;
}

static void write_side(const report_pen *pen, const diff_side *side, const check_result *other)
{
    if (side->only_count)
        pen_line(pen, "  only %s allows:", model_of(side->result));
    size_t shown = abridged_first_rows(side->term_count);
    for (size_t i = 0; i < side->only_count && i < shown; i++)
        write_only_outcome(pen, side, &side->only[i], model_of(other));
    if (side->only_count + side->omitted > shown)
        pen_line(pen, "    ... and %zu more; --format json has them all",
                 side->only_count + side->omitted - shown);
    for (finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        const result_finding *finding = first_of_kind(side->result, kind);
        if (finding && !first_of_kind(other, kind))
            pen_line(pen, "  only %s finds: %s [%s]", model_of(side->result), finding->message,
                     result_finding_name(kind));
    }
}

void report_diff(const report_pen *pen, const check_diff *diff)
{
    static const struct {
        const char *words;
        pen_ink ink;
    } verdicts[] = {
        [ANSWER_UNKNOWN] = {"could not be compared", INK_YELLOW},
        [ANSWER_NO] = {"differ", INK_RED},
        [ANSWER_YES] = {"agree", INK_GREEN},
    };
    const check_result *first = diff->sides[0].result;
    const check_result *second = diff->sides[1].result;
    pen_text(pen, INK_BOLD, "%s: ", first->file);
    if (first->is_kernel && first->name)
        pen_text(pen, INK_PLAIN, "%s: ", first->name);
    pen_text(pen, INK_PLAIN, "%s and %s ", model_of(first), model_of(second));
    pen_text(pen, verdicts[diff->same].ink, "%s", verdicts[diff->same].words);
    pen_end(pen);
    if (diff->limit)
        pen_line(pen, "  %s [%s]", diff->limit_detail, diff->limit);
    if (diff->same != ANSWER_NO)
        return;
    write_side(pen, &diff->sides[0], second);
    write_side(pen, &diff->sides[1], first);
}
