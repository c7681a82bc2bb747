#include "common/report/json.h"

#include "common/result/abridged.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* An outcome takes over ten times as much memory in jansson as in text, so a long list of them is
 * converted this many at a time. */
enum { SLICE = 256 };

static int write_token(const char *text, size_t size, void *out)
{
    return fwrite_unlocked(text, 1, size, out) == size ? 0 : -1;
}

/* `value` is NULL if memory ran out. jansson hands over a token at a time, hence the one lock. */
static bool write_value(FILE *out, const json_t *value, size_t flags)
{
    flockfile(out);
    bool ok = value && json_dump_callback(value, write_token, out, JSON_ENCODE_ANY | flags) == 0;
    funlockfile(out);
    return ok;
}

static bool write_key(FILE *out, const char *key, bool is_first)
{
    fputs(is_first ? "{" : ", ", out);
    json_t *name = json_string(key);
    bool ok = write_value(out, name, 0);
    json_decref(name);
    fputs(": ", out);
    return ok;
}

static void add_integer(byte_buffer *text, int64_t value)
{
    if (value >= 0 && value < 10)
        bytes_add(text, &"0123456789"[value], 1);
    else
        bytes_add_format(text, "%" PRId64, value);
}

/* Sorted outcomes share most of their terms with the one before, so only the rest is spelt anew.
 * Building each in jansson takes ten times as long as finding it. */
static bool write_plain_outcomes(FILE *out, const check_result *result)
{
    size_t *starts = calloc(result->term_count + 1, sizeof *starts);
    byte_buffer text = {.failed = !starts};
    bytes_add_text(&text, ", {\"state\": {");
    for (size_t i = 0; starts && !text.failed && i < result->outcome_count; i++) {
        const result_outcome *outcome = &result->outcomes[i];
        size_t term = 0;
        while (i > 0 && term < result->term_count &&
               outcome->values[term] == outcome[-1].values[term])
            term++;
        text.size = i > 0 ? starts[term] : text.size;
        for (; starts[term] = text.size, term < result->term_count; term++) {
            bytes_add_text(&text, term ? ", \"" : "\"");
            bytes_add_text(&text, result->terms[term].name);
            bytes_add_text(&text, "\": ");
            add_integer(&text, outcome->values[term]);
        }
        bytes_add_text(&text, "}, \"executions\": ");
        add_integer(&text, (int64_t)outcome->executions);
        bytes_add_text(&text,
                       outcome->satisfies ? ", \"satisfies\": true}" : ", \"satisfies\": false}");
        size_t skipped = i > 0 ? 0 : strlen(", ");
        if (!text.failed)
            fwrite(text.data + skipped, 1, text.size - skipped, out);
    }
    bool ok = !text.failed;
    bytes_free(&text);
    free(starts);
    return ok;
}

static bool write_outcomes(FILE *out, const void *subject)
{
    const check_result *result = subject;
    check_result slice = *result;
    slice.finding_count = slice.phasing_count = slice.warning_count = 0;
    slice.observed = NULL;
    slice.buffers = NULL;
    fputs("[", out);
    bool is_plain = result_has_plain_terms(result);
    bool ok = !is_plain || write_plain_outcomes(out, result);
    for (size_t start = 0; ok && !is_plain && start < result->outcome_count; start += SLICE) {
        slice.outcomes = result->outcomes + start;
        slice.outcome_count = MIN(result->outcome_count - start, SLICE);
        json_t *object = result_to_json(&slice);
        fputs(start ? ", " : "", out);
        ok = write_value(out, json_object_get(object, "outcomes"), JSON_EMBED);
        json_decref(object);
    }
    fputs("]", out);
    return ok;
}

static check_diff without_outcomes(const check_diff *diff)
{
    check_diff bare = *diff;
    bare.sides[0].only_count = bare.sides[1].only_count = 0;
    return bare;
}

static bool write_side(FILE *out, const check_diff *diff, size_t index)
{
    const diff_side *side = &diff->sides[index];
    check_diff slice = without_outcomes(diff);
    bool ok = write_key(out, side->result->model, index == 0);
    fputs("[", out);
    for (size_t start = 0; ok && start < side->only_count; start += SLICE) {
        slice.sides[index].only = side->only + start;
        slice.sides[index].only_count = MIN(side->only_count - start, SLICE);
        json_t *object = result_diff_to_json(&slice);
        const json_t *sides = json_object_get(object, "only");
        fputs(start ? ", " : "", out);
        ok = write_value(out, json_object_get(sides, side->result->model), JSON_EMBED);
        json_decref(object);
    }
    fputs("]", out);
    return ok;
}

static bool write_sides(FILE *out, const void *diff)
{
    bool ok = write_side(out, diff, 0) && write_side(out, diff, 1);
    fputs("}", out);
    return ok;
}

/* Writes `object`, but leaves the member `long_key` to `write_long`. */
static bool write_around(FILE *out, json_t *object, const char *long_key,
                         bool (*write_long)(FILE *out, const void *subject), const void *subject)
{
    bool ok = object != NULL;
    void *first = json_object_iter(object);
    for (void *at = first; ok && at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        ok = write_key(out, key, at == first) &&
             (strcmp(key, long_key) == 0 ? write_long(out, subject)
                                         : write_value(out, json_object_iter_value(at), 0));
    }
    fputs("}", out);
    return ok;
}

bool report_json_result(FILE *out, const check_result *result)
{
    if (result->whole.id) {
        whole_write(out, &result->whole);
        fprintf(out, ", \"cached\": %s}", result->cached ? "true" : "false");
        return true;
    }
    check_result bare = *result;
    bare.outcome_count = 0;
    bool is_long = result->outcome_count > SLICE;
    json_t *object = result_to_json(is_long ? &bare : result);
    bool ok = is_long ? write_around(out, object, "outcomes", write_outcomes, result)
                      : write_value(out, object, 0);
    json_decref(object);
    return ok;
}

bool report_json_diff(FILE *out, const check_diff *diff)
{
    if (diff->whole.id) {
        whole_write(out, &diff->whole);
        fputs("}", out);
        return true;
    }
    check_diff bare = without_outcomes(diff);
    bool is_long = diff->sides[0].only_count + diff->sides[1].only_count > SLICE;
    json_t *object = result_diff_to_json(is_long ? &bare : diff);
    bool ok = is_long ? write_around(out, object, "only", write_sides, diff)
                      : write_value(out, object, 0);
    json_decref(object);
    return ok;
}

bool report_json_file(FILE *results, FILE *diffs, const file_report *report)
{
    bool ok = true;
    for (size_t i = 0; ok && i < report->result_count; i++) {
        fputs(",\n", results);
        ok = report_json_result(results, &report->results[i]);
    }
    for (size_t i = 0; ok && i < report->diff_count; i++) {
        fputs(",\n", diffs);
        ok = report_json_diff(diffs, &report->diffs[i]);
    }
    return ok;
}

void report_json_closing(FILE *out, const report_totals *totals, const json_t *rest,
                         const json_t *laws)
{
    fputs("\n], \"summary\": {", out);
    for (result_status status = 0; status < STATUS_COUNT; status++)
        fprintf(out, "%s\"%s\": %" PRIu64, status ? ", " : "", result_status_name(status),
                totals->results[status]);
    fprintf(out, "}, \"skipped\": %" PRIu64, totals->skipped);
    if (json_object_size(rest) > 0) {
        fputs(",\n", out);
        write_value(out, rest, JSON_EMBED);
    }
    for (size_t i = 0; i < json_array_size(laws); i++) {
        fputs(i ? ",\n" : ",\n\"laws\": [\n", out);
        write_value(out, json_array_get(laws, i), 0);
    }
    fputs(laws ? "\n]}\n" : "}\n", out);
}
