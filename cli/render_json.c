#include "cli/render_json.h"

#include <inttypes.h>

void render_json_opening(FILE *out)
{
    fputs("{\"results\": [", out);
}

/* jansson hands over a token at a time, so the stream's lock is taken once, by the caller. */
static int write_token(const char *text, size_t size, void *out)
{
    return fwrite_unlocked(text, 1, size, out) == size ? 0 : -1;
}

/* Takes the reference to `value`, which is NULL if memory ran out. */
static bool write_element(FILE *out, json_t *value, bool is_first)
{
    fputs(is_first ? "\n" : ",\n", out);
    flockfile(out);
    bool ok = value && json_dump_callback(value, write_token, out, 0) == 0;
    funlockfile(out);
    json_decref(value);
    return ok;
}

bool render_json_file(FILE *results, FILE *diffs, const file_report *report, bool is_first)
{
    for (size_t i = 0; i < report->result_count; i++)
        if (!write_element(results, result_to_json(&report->results[i]), is_first && i == 0))
            return false;
    for (size_t i = 0; i < report->diff_count; i++)
        if (!write_element(diffs, result_diff_to_json(&report->diffs[i]), is_first && i == 0))
            return false;
    return true;
}

void render_json_middle(FILE *out)
{
    fputs("\n], \"diffs\": [", out);
}

void render_json_closing(FILE *out, const report_totals *totals)
{
    fputs("\n], \"summary\": {", out);
    for (result_status status = 0; status < STATUS_COUNT; status++)
        fprintf(out, "%s\"%s\": %" PRIu64, status ? ", " : "", result_status_name(status),
                totals->results[status]);
    fprintf(out, "}, \"skipped\": %" PRIu64 "}\n", totals->skipped);
}
