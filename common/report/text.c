#include "common/report/text.h"

#include "common/report/events.h"
#include "common/report/laws.h"
#include "common/report/outcomes.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_DIAGNOSTICS = 20 };

static const pen_ink status_inks[STATUS_COUNT] = {
    [STATUS_PASS] = INK_GREEN,
    [STATUS_FAIL] = INK_RED,
    [STATUS_INCOMPLETE] = INK_YELLOW,
    [STATUS_ERROR] = INK_RED,
};

void report_totals_add(report_totals *totals, const file_report *report)
{
    totals->files += report->result_count > 0;
    totals->skipped += report->result_count == 0;
    for (size_t i = 0; i < report->result_count; i++)
        totals->results[report->results[i].status]++;
    for (size_t i = 0; i < report->diff_count; i++)
        totals->diffs[report->diffs[i].same]++;
}

bool report_is_model_error(const check_result *result)
{
    const char *culprit = result->error.at.file;
    return result->status == STATUS_ERROR && result->model && !result->model_hash && culprit &&
           strcmp(culprit, result->file) != 0;
}

static bool same_message(const char *a, source_pos a_at, const char *b, source_pos b_at)
{
    return a_at.line == b_at.line && a_at.column == b_at.column && strcmp(a, b) == 0;
}

/* A mistake in a file is reported under each model, and is worth reading once. */
static bool error_is_new(const file_report *report, const check_result *result)
{
    for (const check_result *earlier = report->results; earlier < result; earlier++)
        if (earlier->status == STATUS_ERROR && earlier->name == result->name &&
            same_message(earlier->error.message, earlier->error.at, result->error.message,
                         result->error.at))
            return false;
    return !report_is_model_error(result);
}

static bool warning_is_new(const file_report *report, const check_result *result,
                           const result_warning *warning)
{
    for (const check_result *earlier = report->results; earlier < result; earlier++)
        for (size_t i = 0; i < earlier->warning_count && i < MOST_DIAGNOSTICS; i++)
            if (same_message(earlier->warnings[i].message, earlier->warnings[i].at,
                             warning->message, warning->at))
                return false;
    return true;
}

static source_pos or_whole_file(source_pos at, const check_result *result)
{
    return at.file ? at : (source_pos){result->file, 0, 0};
}

static void write_error(const report_pen *pen, const check_result *result)
{
    source_pos at = or_whole_file(result->error.at, result);
    pen_message(pen, SEVERITY_ERROR, at, result->error.message);
    if (result->is_kernel && result->name)
        pen_line(pen, "  so the kernel %s of %s was not checked", result->name, result->file);
    else if (strcmp(at.file, result->file) != 0)
        pen_message(pen, SEVERITY_NOTE, (source_pos){result->file, 0, 0},
                    "this file was being checked");
}

static void write_limit(const report_pen *pen, const check_result *result)
{
    pen_diagnostic(pen, SEVERITY_WARNING, (source_pos){result->file, 0, 0});
    pen_text(pen, INK_BOLD, "the search under %s is incomplete: %s", result->model,
             result->limit_detail);
    pen_line(pen, " [%s]", result->limit);
}

static void write_omission(const report_pen *pen, size_t count, const char *what)
{
    if (count > MOST_DIAGNOSTICS)
        pen_line(pen, "  ... and %zu more %s; --format json has them all", count - MOST_DIAGNOSTICS,
                 what);
}

static void write_diagnostics(const report_pen *pen, const file_report *report,
                              const check_result *result)
{
    for (size_t i = 0; i < result->warning_count && i < MOST_DIAGNOSTICS; i++) {
        const result_warning *warning = &result->warnings[i];
        if (warning_is_new(report, result, warning))
            pen_message(pen, SEVERITY_WARNING, or_whole_file(warning->at, result),
                        warning->message);
    }
    write_omission(pen, result->warning_count, "warnings");
    size_t shown = 0;
    for (int allowed = 0; allowed < 2; allowed++)
        for (size_t i = 0; i < result->finding_count; i++)
            if (result->findings[i].allowed == allowed && shown++ < MOST_DIAGNOSTICS)
                report_finding(pen, result, &result->findings[i]);
    write_omission(pen, result->finding_count, "findings");
    if (result->limit)
        write_limit(pen, result);
}

static void write_refinement(const report_pen *pen, const check_result *result)
{
    const result_refinement *held = result->refinement;
    if (held->pass) {
        pen_diagnostic(pen, SEVERITY_NOTE, or_whole_file(held->affected, result));
        pen_line(pen, "the first pass after which this shows is %s, number %u of %s%s", held->pass,
                 held->pass_number, held->pipeline,
                 held->affected.line ? "; it changes this line" : "");
        pen_quote(pen, held->affected, NULL);
    }
    pen_text(pen, INK_PLAIN, "  ");
    if (held->pipeline)
        pen_text(pen, INK_PLAIN, "compiled with %s, ", held->pipeline);
    pen_line(pen, "%s %s under %s",
             result->status == STATUS_PASS ? "it adds no behaviour to" : "it was held against",
             held->before, held->before_model);
}

static void write_result(const report_pen *pen, const file_report *report,
                         const check_result *result)
{
    pen_text(pen, INK_BOLD, "%s: ", result->file);
    pen_text(pen, INK_PLAIN, "%s under %s: ", result->name ? result->name : "the test",
             result->model);
    pen_text(pen, status_inks[result->status], "%s", result_status_name(result->status));
    pen_end(pen);
    write_diagnostics(pen, report, result);
    if (result->refinement)
        write_refinement(pen, result);
    report_outcome_table(pen, result);
    if (result->unfinished)
        pen_line(pen, "  in %" PRIu64 " further execution%s a thread stops early",
                 result->unfinished, pen_plural(result->unfinished));
    report_condition(pen, result);
    for (size_t i = 0; i < result->phasing_count; i++)
        report_phasing(pen, &result->phasings[i]);
    for (size_t i = 0; i < result->assume_count; i++)
        pen_line(pen, "  assumes: %s", result->assumes[i]);
}

/* One that fails on an error says nothing that the error has not said. */
static bool is_between_results(const check_diff *diff)
{
    return diff->sides[0].result->status != STATUS_ERROR &&
           diff->sides[1].result->status != STATUS_ERROR;
}

void report_text(const report_pen *pen, const file_report *report)
{
    for (size_t i = 0; i < report->result_count; i++) {
        const check_result *result = &report->results[i];
        if (result->status != STATUS_ERROR && result->law)
            report_law(pen, result);
        else if (result->status != STATUS_ERROR)
            write_result(pen, report, result);
        else if (error_is_new(report, result))
            write_error(pen, result);
        else
            continue;
        pen_end(pen);
    }
    for (size_t i = 0; i < report->diff_count; i++) {
        if (is_between_results(&report->diffs[i])) {
            report_diff(pen, &report->diffs[i]);
            pen_end(pen);
        }
    }
}

static bool write_shortfalls(const report_pen *pen, const file_report *report)
{
    bool has_written = false;
    for (size_t i = 0; i < report->result_count; i++) {
        const check_result *result = &report->results[i];
        if (result->status == STATUS_ERROR && error_is_new(report, result))
            write_error(pen, result);
        else if (result->status != STATUS_ERROR && result->limit)
            write_limit(pen, result);
        else
            continue;
        has_written = true;
    }
    return has_written;
}

void report_text_shortfalls(const report_pen *pen, const file_report *report)
{
    write_shortfalls(pen, report);
}

void report_text_differences(const report_pen *pen, const file_report *report)
{
    bool has_written = false;
    for (size_t i = 0; i < report->diff_count; i++) {
        const check_diff *diff = &report->diffs[i];
        if (diff->same != ANSWER_YES && is_between_results(diff)) {
            report_diff(pen, diff);
            has_written = true;
        }
    }
    if (write_shortfalls(pen, report) || has_written)
        pen_end(pen);
}

void report_text_summary(const report_pen *pen, const report_totals *totals)
{
    pen_text(pen, INK_BOLD, "%" PRIu64 " file%s", totals->files, pen_plural(totals->files));
    for (result_status status = 0; status < STATUS_COUNT; status++) {
        uint64_t count = totals->results[status];
        pen_text(pen, INK_PLAIN, "%s", status ? ", " : ": ");
        pen_text(pen, count ? status_inks[status] : INK_PLAIN, "%" PRIu64 " %s", count,
                 result_status_name(status));
    }
    if (totals->skipped)
        pen_text(pen, INK_PLAIN, "; %" PRIu64 " other file%s skipped", totals->skipped,
                 pen_plural(totals->skipped));
    pen_end(pen);
    const uint64_t *diffs = totals->diffs;
    uint64_t count = diffs[ANSWER_YES] + diffs[ANSWER_NO] + diffs[ANSWER_UNKNOWN];
    if (count == 0)
        return;
    pen_text(pen, INK_BOLD, "%" PRIu64 " comparison%s", count, pen_plural(count));
    pen_line(pen, ": %" PRIu64 " same, %" PRIu64 " different, %" PRIu64 " unknown",
             diffs[ANSWER_YES], diffs[ANSWER_NO], diffs[ANSWER_UNKNOWN]);
}
