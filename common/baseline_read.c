/* A sweep's report would take gigabytes as one value of jansson's, so its outer object and arrays
 * are walked here, and jansson reads one element at a time. */
#include "common/baseline.h"

#include <string.h>

typedef struct {
    const source_text *report;
    size_t at;
    error_info *err;
} cursor;

static bool takes(cursor *in, char wanted)
{
    while (in->at < in->report->size && strchr(" \t\r\n", in->report->text[in->at]))
        in->at++;
    bool is_there = in->at < in->report->size && in->report->text[in->at] == wanted;
    in->at += is_there;
    return is_there;
}

static bool refuse(const cursor *in, const char *reason)
{
    source_pos at = {in->report->name, 1, 1};
    for (size_t i = 0; i < in->at; i++) {
        char next = in->report->text[i];
        at.line += next == '\n';
        at.column = next == '\n' ? 1 : at.column + ((next & 0xc0) != 0x80);
    }
    return error_set(in->err, ERROR_SYNTAX, at,
                     "%s; a baseline is the output of --format json, in UTF-8", reason);
}

static bool expect(cursor *in, char wanted)
{
    char reason[] = "expected `?`";
    *strchr(reason, '?') = wanted;
    return takes(in, wanted) || refuse(in, reason);
}

static json_t *read_value(cursor *in)
{
    json_error_t error;
    json_t *value = json_loadb(in->report->text + in->at, in->report->size - in->at,
                               JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &error);
    in->at += (size_t)error.position;
    if (!value)
        refuse(in, error.text);
    return value;
}

static bool add_result(cursor *in, baseline *base, const json_t *object)
{
    check_result result;
    arena *mem = arena_create(NULL);
    bool ok = mem && result_from_json(&result, object, mem)
                  ? baseline_add(base, &result) || error_no_memory(in->err)
                  : refuse(in, "what ends here is no result");
    arena_destroy(mem);
    return ok;
}

/* `base` is NULL for a member that is only passed over. */
static bool read_member(cursor *in, baseline *base)
{
    bool is_array = takes(in, '[');
    if (base && !is_array)
        return expect(in, '[');
    if (is_array && takes(in, ']'))
        return true;
    for (bool has_more = true; has_more; has_more = is_array && takes(in, ',')) {
        json_t *element = read_value(in);
        bool ok = element && (!base || add_result(in, base, element));
        json_decref(element);
        if (!ok)
            return false;
    }
    return !is_array || expect(in, ']');
}

bool baseline_read(baseline *base, const source_text *report, error_info *err)
{
    cursor in = {report, report->size >= 3 && memcmp(report->text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0,
                 err};
    bool has_results = false;
    if (!source_check_fetched(report, err) || !expect(&in, '{'))
        return false;
    for (bool has_more = true; has_more; has_more = takes(&in, ',')) {
        json_t *key = read_value(&in);
        bool is_results = json_is_string(key) && strcmp(json_string_value(key), "results") == 0;
        bool ok = key && expect(&in, ':') && read_member(&in, is_results ? base : NULL);
        json_decref(key);
        has_results |= is_results;
        if (!ok)
            return false;
    }
    return expect(&in, '}') && (has_results || refuse(&in, "there is no member `results`"));
}
