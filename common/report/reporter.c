#include "common/report/reporter.h"

#include "common/os/spool.h"
#include "common/report/herd.h"
#include "common/report/json.h"
#include "common/report/laws.h"
#include "common/result/status.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *media_type;
} formats[FORMAT_COUNT] = {
    [FORMAT_TEXT] = {"text", "text/plain; charset=utf-8"},
    [FORMAT_JSON] = {"json", "application/json"},
    [FORMAT_HERD] = {"herd", "text/plain; charset=utf-8"},
    [FORMAT_JUNIT] = {"junit", "application/xml"},
    [FORMAT_SARIF] = {"sarif", "application/sarif+json"},
    [FORMAT_CSV] = {"csv", "text/csv; charset=utf-8"},
    [FORMAT_DOT] = {"dot", "text/vnd.graphviz; charset=utf-8"},
};

bool report_format_named(const char *name, report_format *format, error_info *err)
{
    for (*format = 0; *format < FORMAT_COUNT; ++*format)
        if (strcmp(formats[*format].name, name) == 0)
            return true;
    return error_set(err, ERROR_USAGE, NO_POS,
                     "format must be " REPORT_FORMAT_NAMES ", not '%.80s'", name);
}

const char *report_media_type(report_format format)
{
    return formats[format].media_type;
}

void report_buffers_release(report_buffers *buffers)
{
    for (size_t i = 0; i < CHANNEL_COUNT; i++) {
        if (buffers->streams[i])
            fclose(buffers->streams[i]);
        free(buffers->rendered.texts[i]);
    }
}

bool reporter_open(reporter *self, const report_plan *plan, error_info *err)
{
    *self = (reporter){*plan, .mem = arena_create(NULL), .sarif = {plan->report.out, plan->root}};
    self->changes.mem = self->omitted.mem = self->mem;
    if (plan->format == FORMAT_JSON)
        fputs(REPORT_JSON_OPENING, plan->report.out);
    else if (plan->format == FORMAT_SARIF)
        sarif_write_opening(&self->sarif);
    else if (plan->format == FORMAT_CSV)
        csv_write_opening(plan->report.out);
    return self->mem || error_no_memory(err);
}

void reporter_release(reporter *self)
{
    json_decref(self->sarif.notes);
    if (self->deferred)
        fclose(self->deferred);
    json_decref(self->laws);
    arena_destroy(self->mem);
}

static bool is_by_entry(report_format format)
{
    return format == FORMAT_JUNIT || format == FORMAT_SARIF || format == FORMAT_CSV;
}

bool reporter_is_piecewise(const reporter *self)
{
    return self->plan.gate_count == 0 && !is_by_entry(self->plan.format);
}

static bool is_hidden(const report_plan *plan, const file_report *report)
{
    for (size_t i = 0; i < report->diff_count; i++)
        if (report->diffs[i].same != ANSWER_YES)
            return false;
    return plan->only_differences;
}

static bool render(const report_plan *plan, FILE *const *streams, const file_report *report,
                   const source_text *source)
{
    if (plan->format == FORMAT_JSON)
        return report_json_file(streams[CHANNEL_REPORT], streams[CHANNEL_DEFERRED], report);
    line_index lines = {0};
    terminal_writer terminal = {streams[CHANNEL_REPORT], plan->report.has_color, source,
                                report->headers,         report->header_count,   &lines};
    terminal_writer notes = terminal;
    notes.out = streams[CHANNEL_NOTES];
    notes.has_color = plan->notes.has_color;
    if (plan->format == FORMAT_TEXT) {
        (plan->only_differences ? report_text_differences : report_text)(&terminal, report);
    } else if (!is_hidden(plan, report)) {
        for (size_t i = 0; plan->format == FORMAT_HERD && i < report->result_count; i++)
            report_herd(terminal.out, &report->results[i]);
        if (plan->format == FORMAT_DOT)
            dot_write_file(terminal.out, report);
        report_text_shortfalls(&notes, report);
    }
    line_index_release(&lines);
    return true;
}

bool reporter_render(const reporter *self, report_buffers *buffers, const file_report *report,
                     const source_text *source)
{
    for (size_t i = 0; i < CHANNEL_COUNT; i++) {
        if (!buffers->streams[i])
            buffers->streams[i] =
                open_memstream(&buffers->rendered.texts[i], &buffers->rendered.sizes[i]);
        if (!buffers->streams[i] ||
            (buffers->rendered.sizes[i] && fseek(buffers->streams[i], 0, SEEK_SET) != 0))
            return false;
    }
    bool ok = render(&self->plan, buffers->streams, report, source);
    for (size_t i = 0; i < CHANNEL_COUNT; i++)
        ok = ok && fflush(buffers->streams[i]) == 0 && !ferror(buffers->streams[i]);
    return ok;
}

static bool note_mistake(reporter *self, const check_result *result)
{
    for (size_t i = 0; i < self->mistakes.count; i++)
        if (strcmp(self->mistakes.items[i].model, result->model) == 0)
            return true;
    model_mistake mistake = {arena_format(self->mem, "%s", result->model), result->error};
    mistake.error.at.file = arena_format(self->mem, "%s", result->error.at.file);
    return mistake.model && mistake.error.at.file && LIST_ADD(self->mem, self->mistakes, mistake);
}

bool reporter_count(reporter *self, const file_report *report)
{
    report_totals_add(&self->totals, report);
    omissions_note_file(&self->omitted, report);
    for (size_t i = 0; i < report->result_count; i++) {
        const check_result *result = &report->results[i];
        if (result->law && !self->laws)
            self->laws = json_array();
        if ((report_is_model_error(result) && !note_mistake(self, result)) ||
            (result->law && json_array_append_new(self->laws, result_law_to_json(result)) != 0))
            return false;
    }
    return true;
}

/* NULL if it cannot be made, which reporter_close then reports. */
static FILE *deferred_file(reporter *self)
{
    error_info unused;
    if (!self->deferred && !self->has_written[CHANNEL_DEFERRED])
        self->deferred = spool_open_file(&unused);
    self->has_written[CHANNEL_DEFERRED] = true;
    return self->deferred;
}

void reporter_write(reporter *self, const report_piece *piece)
{
    for (report_channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (piece->sizes[channel] == 0)
            continue;
        /* Each piece of JSON starts with a comma, which the first must drop. */
        size_t dropped = self->plan.format == FORMAT_JSON && !self->has_written[channel];
        FILE *out = channel == CHANNEL_DEFERRED ? deferred_file(self)
                    : channel == CHANNEL_NOTES  ? self->plan.notes.out
                                                : self->plan.report.out;
        self->has_written[channel] = true;
        if (channel == CHANNEL_NOTES)
            fflush(self->plan.report.out); /* under `2>&1`, a note must not land inside a block */
        if (out)
            fwrite(piece->texts[channel] + dropped, 1, piece->sizes[channel] - dropped, out);
    }
}

static bool write_entry(reporter *self, const report_entry *entry)
{
    if (self->plan.format == FORMAT_JUNIT)
        return !deferred_file(self) || junit_write_case(self->deferred, entry, &self->junit);
    if (self->plan.format == FORMAT_CSV)
        return csv_write_row(self->plan.report.out, entry);
    sarif_write_entry(&self->sarif, entry);
    return !self->sarif.failed;
}

typedef struct {
    reporter *out;
    report_channel channel;
    FILE **streams;
} outlet;

static ssize_t pass_on(void *context, const char *text, size_t size)
{
    const outlet *self = context;
    if (self->channel == CHANNEL_NOTES)
        fflush(self->streams[CHANNEL_REPORT]);
    report_piece piece = {0};
    piece.texts[self->channel] = (char *)text;
    piece.sizes[self->channel] = size;
    reporter_write(self->out, &piece);
    return (ssize_t)size;
}

/* One file's piece can take hundreds of megabytes, so it is written as it is rendered. */
static bool write_file(reporter *self, const file_report *report, const source_text *source)
{
    FILE *streams[CHANNEL_COUNT];
    outlet outlets[CHANNEL_COUNT];
    bool ok = true;
    for (report_channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        outlets[channel] = (outlet){self, channel, streams};
        streams[channel] =
            fopencookie(&outlets[channel], "w", (cookie_io_functions_t){.write = pass_on});
        ok = ok && streams[channel];
    }
    ok = ok && render(&self->plan, streams, report, source);
    for (size_t i = CHANNEL_COUNT; i-- > 0;)
        if (streams[i])
            fclose(streams[i]);
    return ok;
}

bool reporter_add(reporter *self, const file_report *report, const source_text *source,
                  error_info *err)
{
    if (report->result_count == 0)
        return reporter_count(self, report) || error_no_memory(err);
    const report_plan *plan = &self->plan;
    size_t before = self->changes.list.count;
    bool *is_excused = calloc(report->result_count, sizeof *is_excused);
    bool is_numbered = !reporter_is_piecewise(self);
    bool ok = is_excused && reporter_count(self, report) &&
              (!is_numbered || changes_start_file(&self->changes, report));
    for (size_t i = 0; ok && i < plan->gate_count; i++)
        plan->gates[i].judge(plan->gates[i].context, report, is_excused, &self->changes);
    size_t count = self->changes.list.count - before;
    line_index lines = {0};
    for (size_t i = 0; ok && is_numbered && i < report->result_count; i++) {
        self->unexcused[report->results[i].status] += !is_excused[i];
        report_entry entry = {report,        i,
                              source,        plan->gate_count > 0,
                              is_excused[i], count ? &self->changes.list.items[before] : NULL,
                              count,         self->changes.launches.items[i],
                              &lines};
        ok = !is_by_entry(plan->format) || is_hidden(plan, report) || write_entry(self, &entry);
    }
    line_index_release(&lines);
    free(is_excused);
    ok = ok && (is_by_entry(plan->format) || write_file(self, report, source));
    return (ok && !self->changes.failed) || error_no_memory(err);
}

static void write_mistakes(const reporter *self, terminal_writer terminal,
                           const source_finder *models)
{
    for (size_t i = 0; i < self->mistakes.count; i++) {
        const model_mistake *mistake = &self->mistakes.items[i];
        terminal.source = models->find(models->context, mistake->error.at.file);
        terminal_message(&terminal, SEVERITY_ERROR, mistake->error.at, mistake->error.message);
        terminal_diagnostic(&terminal, SEVERITY_NOTE, NO_POS);
        terminal_line(&terminal, "so nothing was checked under %s", mistake->model);
        terminal_end(&terminal);
    }
}

static bool copy_deferred(const reporter *self, error_info *err)
{
    FILE *deferred = self->deferred;
    if (!self->has_written[CHANNEL_DEFERRED])
        return true;
    if (!deferred || fflush(deferred) != 0 || ferror(deferred) || fseek(deferred, 0, SEEK_SET) != 0)
        return spool_fail(err);
    char block[BUFSIZ];
    for (size_t size = 0; (size = fread(block, 1, sizeof block, deferred)) > 0;)
        fwrite(block, 1, size, self->plan.report.out);
    return !ferror(deferred) || spool_fail(err);
}

/* Several rows can miss one result, and their cases still need distinct names. */
static void write_missing_case(reporter *self, change missing)
{
    change_log *log = &self->changes;
    missing.launch =
        launch_number_next(&log->counter, log->mem, missing.file, missing.name, missing.model);
    log->failed |= missing.launch == 0;
    junit_write_missing(self->deferred, &missing, &self->junit);
}

static void write_missing(reporter *self, const change *missing)
{
    if (self->plan.format == FORMAT_JUNIT && deferred_file(self))
        write_missing_case(self, *missing);
    else if (self->plan.format == FORMAT_SARIF)
        sarif_write_missing(&self->sarif, missing);
    else if (self->plan.format == FORMAT_CSV)
        csv_write_missing(self->plan.report.out, missing);
}

static bool close_json(const reporter *self, error_info *err)
{
    json_t *rest = omissions_to_json(&self->omitted);
    bool ok = rest && (!self->plan.gate_count ||
                       json_object_set_new(rest, "changes", changes_to_json(&self->changes)) == 0);
    fputs(REPORT_JSON_MIDDLE, self->plan.report.out);
    ok = (ok || error_no_memory(err)) && copy_deferred(self, err);
    if (ok)
        report_json_closing(self->plan.report.out, &self->totals, rest, self->laws);
    json_decref(rest);
    return ok;
}

static bool close_format(reporter *self, error_info *err)
{
    FILE *out = self->plan.report.out;
    switch (self->plan.format) {
    case FORMAT_JSON:
        return close_json(self, err);
    case FORMAT_JUNIT:
        junit_write_opening(out, &self->junit, &self->omitted);
        return copy_deferred(self, err) &&
               (junit_write_closing(out, &self->omitted) || error_no_memory(err));
    case FORMAT_SARIF:
        sarif_write_closing(&self->sarif, &self->omitted, reporter_exit_code(self));
        return !self->sarif.failed || error_no_memory(err);
    case FORMAT_CSV:
        csv_write_closing(out, &self->omitted);
        return true;
    default:
        return true;
    }
}

static uint64_t count_results(const report_totals *totals)
{
    uint64_t count = 0;
    for (result_status status = 0; status < STATUS_COUNT; status++)
        count += totals->results[status];
    return count;
}

static void write_ending(const reporter *self, const source_finder *models)
{
    const report_plan *plan = &self->plan;
    terminal_writer terminal = plan->format == FORMAT_TEXT ? plan->report : plan->notes;
    if (!terminal.out)
        return;
    fflush(plan->report.out);
    write_mistakes(self, terminal, models);
    omissions_write_skipped(&terminal, &self->omitted);
    /* A report for a program goes to a file, which would leave a CI job's log empty. */
    bool sums_up = plan->format == FORMAT_TEXT || is_by_entry(plan->format);
    if (sums_up && self->laws && json_array_size(self->laws) == count_results(&self->totals))
        report_law_table(&terminal, self->laws);
    else if (sums_up)
        report_text_summary(&terminal, &self->totals);
    if (plan->gate_count > 0)
        report_text_changes(&terminal, &self->changes);
}

bool reporter_close(reporter *self, const source_finder *models, error_info *err)
{
    const report_plan *plan = &self->plan;
    size_t before = self->changes.list.count;
    for (size_t i = 0; i < plan->gate_count; i++)
        plan->gates[i].finish(plan->gates[i].context, &self->changes);
    for (size_t i = before; i < self->changes.list.count; i++)
        if (self->changes.list.items[i].is_deviation)
            write_missing(self, &self->changes.list.items[i]);
    omissions_close(&self->omitted, self->totals.files > 0);
    if (self->changes.failed || self->omitted.failed)
        return error_no_memory(err);
    if (!close_format(self, err))
        return false;
    if (plan->format != FORMAT_JSON)
        write_ending(self, models);
    /* What is wrong with the run as a whole goes where a usage error would, if there is such a
     * place. */
    fflush(plan->report.out);
    if (plan->notes.out || plan->format == FORMAT_TEXT)
        omissions_write_notices(plan->notes.out ? &plan->notes : &plan->report, &self->omitted);
    return true;
}

int reporter_exit_code(const reporter *self)
{
    uint64_t counts[STATUS_COUNT];
    memcpy(counts, self->plan.gate_count ? self->unexcused : self->totals.results, sizeof counts);
    if (self->plan.gate_count > 0) {
        counts[STATUS_FAIL] = self->changes.deviations;
    } else if (self->plan.only_differences) {
        counts[STATUS_FAIL] = self->totals.diffs[ANSWER_NO];
        /* Not the count of `incomplete`: a search that was cut after a finding is a `fail`. */
        counts[STATUS_INCOMPLETE] = self->totals.diffs[ANSWER_UNKNOWN];
    }
    counts[STATUS_ERROR] += self->omitted.error_count;
    return result_exit_code(counts);
}
