/* JSON that is read as a stream, held against jansson reading it whole. */
#include "common/result/abridged.h"
#include "common/result/baseline.h"
#include "tests/fuzz/harness.h"

#include <stdlib.h>
#include <string.h>

enum { FLAGS = JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL };
enum { DEEPEST = 500 };

static void must(bool holds)
{
    if (!holds)
        abort();
}

static bool collect(void *text, byte_span piece)
{
    bytes_add(text, piece.data, piece.size);
    return true;
}

/* Reads by the smallest steps that there are. */
static json_t *rebuild(json_stream *in)
{
    int first = json_stream_peek(in);
    size_t count = 0;
    if (first == '"') {
        byte_buffer text = {0};
        json_stream_string(in, collect, &text);
        json_t *string = json_stringn_nocheck(bytes_span(&text).data, text.size);
        bytes_free(&text);
        return string;
    }
    json_t *value = first == '[' ? json_array() : first == '{' ? json_object() : NULL;
    while (first == '[' && json_stream_next_element(in, &count))
        json_array_append_new(value, rebuild(in));
    for (json_t *key = NULL; first == '{' && json_stream_next_member(in, &count, &key);) {
        if (json_object_get(value, json_string_value(key)))
            json_stream_refuse(in, "repeated");
        json_object_set_new(value, json_string_value(key), rebuild(in));
    }
    return value ? value : json_stream_value(in);
}

/* It starts with half of the text read, so that a value lies across two reads. */
static json_stream open_text(byte_span text, error_info *err)
{
    size_t half = text.size / 2;
    json_stream in = {fmemopen((void *)(text.data + half), text.size - half, "r"), err};
    bytes_add(&in.held, text.data, half);
    return in;
}

static bool close_text(json_stream *in)
{
    bool ok = json_stream_end(in);
    json_stream_release(in);
    fclose(in->file);
    return ok;
}

static void check_spacing(const json_t *value)
{
    char *forms[] = {json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT),
                     json_dumps(value, JSON_ENCODE_ANY)};
    for (int wanted = 0; wanted < 2; wanted++) {
        json_spacing spacing = {.is_spaced = wanted};
        byte_buffer out = {0};
        for (const char *at = forms[!wanted]; *at; at++)
            json_respace(&spacing, (byte_span){at, 1}, &out);
        must(out.size == strlen(forms[wanted]) &&
             memcmp(bytes_span(&out).data, forms[wanted], out.size) == 0);
        bytes_free(&out);
    }
    free(forms[0]);
    free(forms[1]);
}

static void check_outcomes(byte_span text, const json_t *list)
{
    error_info err;
    baseline_outcomes streamed = {0};
    json_stream in = open_text(text, &err);
    whole_read_outcomes(&in, false, baseline_add_outcomes, &streamed);
    must(close_text(&in) == json_is_array(list));
    baseline_outcomes loaded = {0};
    arena *mem = arena_create(NULL);
    for (size_t i = 0; i < json_array_size(list); i++) {
        check_result slice = {0};
        json_t *one = json_pack("[O]", json_array_get(list, i));
        must(result_outcomes_from_json(&slice, one, mem));
        baseline_add_outcomes(&loaded, &slice);
        json_decref(one);
    }
    arena_destroy(mem);
    must(!json_is_array(list) || (streamed.count == loaded.count && streamed.hash == loaded.hash));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t brackets = 0;
    for (size_t i = 0; i < size; i++)
        brackets += data[i] == '[' || data[i] == '{';
    if (brackets > DEEPEST)
        return 0;
    byte_span text = {(const char *)data, size};
    /* jansson passes over a NUL after a number or a word, which JSON does not allow. */
    json_t *expected = json_loadb((const char *)data, size, FLAGS, NULL);
    bool is_comparable = !memchr(data, '\0', size);
    error_info err;
    json_stream in = open_text(text, &err);
    json_t *rebuilt = rebuild(&in);
    bool ok = close_text(&in);
    in = open_text(text, &err);
    json_stream_skip(&in);
    bool is_skipped = close_text(&in);
    if (is_comparable) {
        must(ok == (expected != NULL) && (!ok || (json_equal(rebuilt, expected) && is_skipped)));
        check_outcomes(text, expected);
    }
    if (expected)
        check_spacing(expected);
    json_decref(expected);
    json_decref(rebuilt);
    return 0;
}
