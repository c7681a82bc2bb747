#include "common/report/outcomes.h"

#include "common/result/abridged.h"
#include "common/result/status.h"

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

static void write_value(const terminal_writer *terminal, const result_term *term, int64_t value,
                        int width)
{
    if (term->address_of)
        terminal_text(terminal, COLOUR_PLAIN, "%*s", width, term->address_of);
    else
        fprintf(terminal->out, "%*s", width, numeral_spell(term->format, value).text);
}

static void write_row(const terminal_writer *terminal, const check_result *result,
                      const result_outcome *outcome, const int *widths)
{
    fputs("  ", terminal->out);
    for (size_t i = 0; i < result->term_count; i++)
        write_value(terminal, &result->terms[i], outcome->values[i], widths[i] + 2);
    fprintf(terminal->out, "  %10" PRIu64, outcome->executions);
    if (result_is_settled_by(result, outcome)) {
        bool is_question = result->condition.quantifier == QUANTIFIER_EXISTS;
        terminal_text(terminal, is_question ? COLOUR_CYAN : COLOUR_RED, "  <- %s the condition",
                      is_question ? "satisfies" : "breaks");
    }
    terminal_end(terminal);
}

static void write_sighting(const terminal_writer *terminal, const check_result *result,
                           const result_sighting *row)
{
    terminal_text(terminal, COLOUR_PLAIN, "  %10" PRIu64 "  ", row->outcome.executions);
    terminal_text(terminal, row->allowed == ANSWER_NO ? COLOUR_RED : COLOUR_PLAIN, "%-9s ",
                  row->allowed == ANSWER_YES  ? "allowed"
                  : row->allowed == ANSWER_NO ? "forbidden"
                                              : "unknown");
    for (size_t i = 0; i < result->term_count; i++) {
        terminal_text(terminal, COLOUR_PLAIN, " %s=", result->terms[i].name);
        write_value(terminal, &result->terms[i], row->outcome.values[i], 0);
    }
    if (result_is_settled_by(result, &row->outcome))
        terminal_text(terminal, COLOUR_CYAN, "  <- %s the condition",
                      result->condition.quantifier == QUANTIFIER_EXISTS ? "satisfies" : "breaks");
    terminal_end(terminal);
}

static void write_histogram(const terminal_writer *terminal, const check_result *result)
{
    const result_observed *run = result->observed;
    size_t hidden = run->omitted;
    terminal_line(terminal, "  %" PRIu64 " run%s on %s; placement: %s; atomics: %s", run->runs,
                  terminal_plural(run->runs), run->device, run->placement, run->atomics);
    terminal_text(terminal, COLOUR_BOLD, "  %10s  %-9s  outcome", "observed", "model");
    terminal_end(terminal);
    for (size_t i = 0; i < run->sighting_count; i++) {
        if (i < ABRIDGED_FIRST_ROWS || run->sightings[i].outcome.executions > 0)
            write_sighting(terminal, result, &run->sightings[i]);
        else
            hidden++;
    }
    if (hidden)
        terminal_line(terminal,
                      "    ... and %zu more that were not seen; --format json has them all",
                      hidden);
    if (run->unfinished || run->filtered)
        terminal_line(terminal,
                      "  %" PRIu64 " runs did not finish, and the filter dropped %" PRIu64,
                      run->unfinished, run->filtered);
}

void report_outcome_table(const terminal_writer *terminal, const check_result *result)
{
    if (result->observed) {
        write_histogram(terminal, result);
        return;
    }
    if (result->is_kernel && result->term_count == 0) {
        terminal_line(terminal, "  %" PRIu64 " execution%s explored", result->executions,
                      terminal_plural(result->executions));
        return;
    }
    size_t count = result_count_outcomes(result);
    terminal_line(terminal, "  %zu outcome%s in %" PRIu64 " execution%s%s%s", count,
                  terminal_plural(count), result->executions, terminal_plural(result->executions),
                  result_is_complete(result) ? "" : " so far",
                  result->outcome_count && result->term_count ? ":" : "");
    if (result->outcome_count == 0 || result->term_count == 0)
        return;
    int *widths = calloc(result->term_count, sizeof *widths);
    if (!widths) {
        terminal_line(terminal, "    (out of memory)");
        return;
    }
    abridged_rows choice = abridged_choose_rows(result);
    fputs("  ", terminal->out);
    for (size_t i = 0; i < result->term_count; i++) {
        widths[i] = column_width(result, &choice, i);
        terminal_text(terminal, COLOUR_BOLD, "  %*s", widths[i], result->terms[i].name);
    }
    terminal_line(terminal, "  executions");
    for (size_t i = 0; i < choice.count; i++)
        write_row(terminal, result, choice.rows[i], widths);
    if (choice.count < count)
        terminal_line(terminal, "    ... and %zu more; --format json or herd has them all",
                      count - choice.count);
    free(widths);
}

static void write_false_claim(const terminal_writer *terminal, const result_condition *condition)
{
    bool is_forall = condition->quantifier == QUANTIFIER_FORALL;
    uint64_t against = is_forall ? condition->negative : condition->positive;
    terminal_diagnostic(terminal, SEVERITY_ERROR, condition->at);
    if (condition->quantifier == QUANTIFIER_EXISTS)
        terminal_text(terminal, COLOUR_BOLD, "no execution meets exists (%s)", condition->text);
    else if (against == 0)
        terminal_text(terminal, COLOUR_BOLD, "the claim %s (%s) is not guaranteed",
                      QUANTIFIER_NAMES[condition->quantifier], condition->text);
    else
        terminal_text(terminal, COLOUR_BOLD,
                      "the claim %s (%s) is false in %" PRIu64 " execution%s",
                      QUANTIFIER_NAMES[condition->quantifier], condition->text, against,
                      terminal_plural(against));
    terminal_end(terminal);
    terminal_quote(terminal, condition->at, NULL);
}

void report_condition(const terminal_writer *terminal, const check_result *result)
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
        write_false_claim(terminal, condition);
        return;
    }
    terminal_text(terminal, COLOUR_PLAIN, "  condition: %s (%s) ",
                  QUANTIFIER_NAMES[condition->quantifier], condition->text);
    terminal_text(terminal, COLOUR_BOLD, "%s", answers[condition->holds]);
    uint64_t total = condition->positive + condition->negative;
    terminal_line(terminal, "; matched by %" PRIu64 " of %" PRIu64 " execution%s%s",
                  condition->positive, total, terminal_plural(total),
                  result_is_complete(result) ? "" : " so far");
}

static const char *model_of(const check_result *result)
{
    return result->model ? result->model : "the default model";
}

static void write_only_outcome(const terminal_writer *terminal, const diff_side *side,
                               const diff_outcome *only, const char *other_model)
{
    fputs("   ", terminal->out);
    for (size_t i = 0; i < side->term_count; i++) {
        terminal_text(terminal, COLOUR_PLAIN, " %s=", side->terms[i].name);
        write_value(terminal, &side->terms[i], only->outcome->values[i], 0);
    }
    if (only->axiom_count)
        terminal_text(terminal, COLOUR_PLAIN, "  <- %s forbids it by ", other_model);
    for (size_t i = 0; i < only->axiom_count; i++)
        terminal_text(terminal, COLOUR_BOLD, "%s%s", i ? ", " : "", only->forbidden_by[i]);
    terminal_end(terminal);
}

static void write_side(const terminal_writer *terminal, const diff_side *side,
                       const check_result *other)
{
    if (side->only_count)
        terminal_line(terminal, "  only %s allows:", model_of(side->result));
    size_t shown = abridged_first_rows(side->term_count);
    for (size_t i = 0; i < side->only_count && i < shown; i++)
        write_only_outcome(terminal, side, &side->only[i], model_of(other));
    if (side->only_count + side->omitted > shown)
        terminal_line(terminal, "    ... and %zu more; --format json has them all",
                      side->only_count + side->omitted - shown);
    for (finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        const result_finding *finding = result_find_kind(side->result, kind);
        if (finding && !result_find_kind(other, kind))
            terminal_line(terminal, "  only %s finds: %s [%s]", model_of(side->result),
                          finding->message, result_finding_name(kind));
    }
}

void report_diff(const terminal_writer *terminal, const check_diff *diff)
{
    static const struct {
        const char *words;
        terminal_colour colour;
    } verdicts[] = {
        [ANSWER_UNKNOWN] = {"could not be compared", COLOUR_YELLOW},
        [ANSWER_NO] = {"differ", COLOUR_RED},
        [ANSWER_YES] = {"agree", COLOUR_GREEN},
    };
    const check_result *first = diff->sides[0].result;
    const check_result *second = diff->sides[1].result;
    terminal_text(terminal, COLOUR_BOLD, "%s: ", first->file);
    if (first->is_kernel && first->name)
        terminal_text(terminal, COLOUR_PLAIN, "%s: ", first->name);
    terminal_text(terminal, COLOUR_PLAIN, "%s and %s ", model_of(first), model_of(second));
    terminal_text(terminal, verdicts[diff->same].colour, "%s", verdicts[diff->same].words);
    terminal_end(terminal);
    if (diff->limit)
        terminal_line(terminal, "  %s [%s]", diff->limit_detail, LIMIT_NAMES[diff->limit]);
    if (diff->same != ANSWER_NO)
        return;
    write_side(terminal, &diff->sides[0], second);
    write_side(terminal, &diff->sides[1], first);
}
