#include "common/report/laws.h"

#include "common/report/events.h"

#include <inttypes.h>
#include <string.h>

enum { LAW_COLUMN = 28, LEAST_COLUMN = 9 };

/* Not indented, so that it can be copied into a file. */
static void write_test(const terminal_writer *terminal, const char *text)
{
    terminal_end(terminal);
    for (const char *line = text; *line; line += *line == '\n') {
        int length = (int)strcspn(line, "\n");
        terminal_line(terminal, "%.*s", length, line);
        line += length;
    }
}

static void write_extent(const terminal_writer *terminal, const result_law *law)
{
    terminal_text(terminal, COLOUR_PLAIN, "  searched: ");
    if (law->holds == ANSWER_YES)
        terminal_text(terminal, COLOUR_PLAIN, "all %" PRIu64 " programs up to size %" PRIu32,
                      law->small_count, law->size);
    else
        terminal_text(terminal, COLOUR_PLAIN,
                      "%" PRIu64 " small programs, with all up to size %" PRIu32 ",",
                      law->small_count, law->size);
    terminal_line(terminal,
                  " and %" PRIu64 " random ones of seed %" PRIu64 "; the law applied to %" PRIu64,
                  law->random_count, law->seed, law->tested);
}

static const char *verdict_of(result_answer holds, bool is_tested, bool compares)
{
    if (holds == ANSWER_UNKNOWN)
        return "unknown";
    if (holds == ANSWER_NO)
        return compares ? "differs" : "broken";
    if (!is_tested)
        return "untested";
    return compares ? "agrees" : "holds";
}

void report_law(const terminal_writer *terminal, const check_result *result)
{
    static const terminal_colour colours[] = {COLOUR_YELLOW, COLOUR_RED, COLOUR_GREEN};
    const result_law *law = result->law;
    terminal_text(terminal, COLOUR_BOLD, "%s", result->name);
    terminal_text(terminal, COLOUR_PLAIN, " under %s%s%s: ", result->model,
                  law->against ? ", against " : "", law->against ? law->against : "");
    terminal_text(terminal, result_law_is_untested(law) ? COLOUR_YELLOW : colours[law->holds], "%s",
                  verdict_of(law->holds, law->tested > 0, law->against));
    terminal_end(terminal);
    terminal_line(terminal, "  law: %s", law->statement);
    write_extent(terminal, law);
    for (size_t i = 0; i < result->assume_count; i++)
        terminal_line(terminal, "  assumes: %s", result->assumes[i]);
    if (result->limit)
        terminal_line(terminal, "  incomplete: %s [%s]", result->limit_detail,
                      LIMIT_NAMES[result->limit]);
    if (law->counterexample)
        write_test(terminal, law->counterexample);
    for (size_t i = 0; i < law->related_count; i++)
        write_test(terminal, law->related[i]);
    for (size_t i = 0; i < result->finding_count; i++) {
        terminal_end(terminal);
        terminal_text(terminal, COLOUR_BOLD, "  %s:", result->findings[i].message);
        terminal_end(terminal);
        report_witness(terminal, &result->findings[i].witness);
    }
}

static const char *member(const json_t *laws, size_t index, const char *key)
{
    const char *text = json_string_value(json_object_get(json_array_get(laws, index), key));
    return text ? text : "";
}

static void write_cell(const terminal_writer *terminal, const json_t *laws, size_t index,
                       bool is_last, const char *text)
{
    size_t width = strlen(member(laws, index, "model"));
    terminal_text(terminal, COLOUR_PLAIN, "  %-*s",
                  is_last                ? 0
                  : width < LEAST_COLUMN ? LEAST_COLUMN
                                         : (int)width,
                  text);
    if (is_last)
        terminal_end(terminal);
}

void report_law_table(const terminal_writer *terminal, const json_t *laws)
{
    size_t columns = 1;
    while (strcmp(member(laws, columns, "law"), member(laws, 0, "law")) == 0)
        columns++;
    terminal_text(terminal, COLOUR_PLAIN, "%-*s", LAW_COLUMN, "law");
    for (size_t i = 0; i < columns; i++)
        write_cell(terminal, laws, i, i + 1 == columns, member(laws, i, "model"));
    for (size_t i = 0; i < json_array_size(laws); i++) {
        const json_t *holds = json_object_get(json_array_get(laws, i), "holds");
        const json_t *tested = json_object_get(json_array_get(laws, i), "tested");
        if (i % columns == 0)
            terminal_text(terminal, COLOUR_PLAIN, "%-*s", LAW_COLUMN, member(laws, i, "law"));
        write_cell(
            terminal, laws, i, (i + 1) % columns == 0,
            verdict_of(json_is_boolean(holds) ? ANSWER_NO + json_is_true(holds) : ANSWER_UNKNOWN,
                       json_integer_value(tested) > 0, *member(laws, i, "against")));
    }
}
