/* Reads a baseline as a stream, since a report, or even one result, can take gigabytes as a jansson
 * value. */
#include "common/result/baseline.h"

#include "common/result/abridged.h"

#include <string.h>

enum { SMALL_RESULT_BYTES = 256 << 10 };

/* The file's name tells how to read an outcome, and it comes first even if a tool sorted the keys.
 */
static json_t *read_large_result(json_stream *in, baseline_outcomes *outcomes)
{
    json_t *object = json_object();
    size_t count = 0;
    for (json_t *key = NULL; json_stream_next_member(in, &count, &key);) {
        const char *name = json_string_value(key);
        const char *file = json_string_value(json_object_get(object, "file"));
        if (file && strcmp(name, "outcomes") == 0 && json_stream_peek(in) == '[')
            whole_read_outcomes(in, source_is_kernel(file), baseline_add_outcomes, outcomes);
        else if (strcmp(name, "buffers") == 0 || strcmp(name, "observed") == 0)
            json_stream_skip(in);
        else if (json_object_set_new(object, name, json_stream_value(in)) != 0 && !in->failed)
            in->failed = !error_no_memory(in->err);
    }
    return object;
}

static void read_result(json_stream *in, baseline *base)
{
    baseline_outcomes outcomes = {0};
    byte_span text = json_stream_look(in, SMALL_RESULT_BYTES);
    json_t *object = text.data ? json_stream_load(in, text) : read_large_result(in, &outcomes);
    check_result result;
    arena *mem = arena_create(NULL);
    if (in->failed || !mem || !result_from_json(&result, object, mem)) {
        json_stream_refuse(in, "what ends here is no result");
    } else {
        baseline_add_outcomes(&outcomes, &result);
        in->failed = !baseline_add_with(base, &result, outcomes) && !error_no_memory(in->err);
    }
    arena_destroy(mem);
    json_decref(object);
}

static void read_report(json_stream *in, baseline *base)
{
    bool has_results = false;
    size_t members = 0;
    for (json_t *key = NULL; json_stream_next_member(in, &members, &key);) {
        bool is_results = strcmp(json_string_value(key), "results") == 0;
        for (size_t count = 0; is_results && json_stream_next_element(in, &count);)
            read_result(in, base);
        if (!is_results)
            json_stream_skip(in);
        has_results |= is_results;
    }
    if (!has_results)
        json_stream_refuse(in, "there is no member `results`");
}

bool baseline_read(baseline *base, FILE *report, const char *name, error_info *err)
{
    char start[64];
    size_t size = fread(start, 1, sizeof start, report);
    if (!source_check_fetched(&(source_text){name, start, size}, err))
        return false;
    source_text head = source_without_bom(&(source_text){name, start, size});
    error_info cause;
    json_stream in = {report, &cause};
    bytes_add(&in.held, head.text, head.size);
    read_report(&in, base);
    json_stream_release(&in);
    if (!in.failed)
        return true;
    cause.at.file = name;
    return error_set(
        err, cause.code, cause.at, "%s%s", cause.message,
        cause.code == ERROR_SYNTAX ? "; a baseline is the output of --format json, in UTF-8" : "");
}
