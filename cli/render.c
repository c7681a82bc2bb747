#include "cli/render.h"

#include "cli/console.h"
#include "cli/render_json.h"
#include "common/report_herd.h"

#include <errno.h>
#include <string.h>

static bool temporary_file_failed(error_info *err)
{
    return error_set(err, ERROR_SYSTEM, NO_POS, "cannot keep the diffs in a temporary file: %s",
                     strerror(errno ? errno : EIO));
}

bool render_open(renderer *render, const request *asked, error_info *err)
{
    *render = (renderer){asked, console_pen(stdout), console_pen(stderr), NULL};
    if (asked->format != FORMAT_JSON)
        return true;
    if (asked->models.count > 1) {
        render->deferred = tmpfile();
        if (!render->deferred)
            return temporary_file_failed(err);
    }
    render_json_opening(stdout);
    return true;
}

void render_release(renderer *render)
{
    if (render->deferred)
        fclose(render->deferred);
}

static bool models_agree(const file_report *report)
{
    for (size_t i = 0; i < report->diff_count; i++)
        if (report->diffs[i].same != ANSWER_YES)
            return false;
    return true;
}

size_t render_separator_size(const renderer *render)
{
    return render->asked->format == FORMAT_JSON ? strlen(",") : 0;
}

bool render_file(const renderer *render, FILE *const streams[CHANNEL_COUNT],
                 const file_report *report, const source_text *source)
{
    bool is_diff = render->asked->action == COMMAND_DIFF;
    report_pen pen = {streams[CHANNEL_REPORT], render->report.has_color, source, report->headers,
                      report->header_count};
    report_pen notes = {streams[CHANNEL_NOTES], render->notes.has_color, source, report->headers,
                        report->header_count};
    switch (render->asked->format) {
    case FORMAT_JSON:
        return render_json_file(streams[CHANNEL_REPORT], streams[CHANNEL_DEFERRED], report);
    case FORMAT_HERD:
        if (is_diff && models_agree(report))
            break;
        for (size_t i = 0; i < report->result_count; i++)
            report_herd(pen.out, &report->results[i]);
        report_text_shortfalls(&notes, report);
        break;
    case FORMAT_TEXT:
        if (is_diff)
            report_text_differences(&pen, report);
        else
            report_text(&pen, report);
        break;
    }
    return true;
}

void render_model_error(const renderer *render, const char *model, const error_info *error,
                        const source_text *source)
{
    if (render->asked->format == FORMAT_JSON)
        return;
    report_pen pen = render->asked->format == FORMAT_TEXT ? render->report : render->notes;
    pen.source = source;
    pen_message(&pen, SEVERITY_ERROR, error->at, error->message);
    pen_diagnostic(&pen, SEVERITY_NOTE, NO_POS);
    pen_line(&pen, "so nothing was checked under %s", model);
    pen_end(&pen);
}

static bool copy_deferred(FILE *deferred, error_info *err)
{
    if (fflush(deferred) != 0 || ferror(deferred) || fseek(deferred, 0, SEEK_SET) != 0)
        return temporary_file_failed(err);
    char block[BUFSIZ];
    for (size_t size = 0; (size = fread(block, 1, sizeof block, deferred)) > 0;)
        fwrite(block, 1, size, stdout);
    return !ferror(deferred) || temporary_file_failed(err);
}

bool render_close(const renderer *render, const report_totals *totals, error_info *err)
{
    if (render->asked->format == FORMAT_TEXT)
        report_text_summary(&render->report, totals);
    if (render->asked->format != FORMAT_JSON)
        return true;
    render_json_middle(stdout);
    if (render->deferred && !copy_deferred(render->deferred, err))
        return false;
    render_json_closing(stdout, totals);
    return true;
}
