#include "common/protocol/job_reader.h"

#include <sodium.h>
#include <string.h>

static bool read_source(source_header *file, const json_t *entry, arena *mem)
{
    const json_t *content = json_object_get(entry, "content");
    source_text *source = &file->source;
    *source = (source_text){json_string_value(json_object_get(entry, "file")),
                            json_string_value(content), json_string_length(content)};
    file->archive = (uint32_t)json_integer_value(json_object_get(entry, "archive"));
    if (!source->name || !source->text || !json_object_get(entry, "encoding"))
        return source->name && source->text;
    const char *encoded = source->text;
    uint8_t *bytes = ARENA_NEW(mem, uint8_t, source->size + 1);
    source->text = (const char *)bytes;
    return bytes && sodium_base642bin(bytes, source->size, encoded, source->size, NULL,
                                      &source->size, NULL, sodium_base64_VARIANT_ORIGINAL) == 0;
}

bool job_reader_support(source_headers *files, const json_t *support, const char *role, arena *mem)
{
    const json_t *entries = json_object_get(support, "files");
    source_header *items = ARENA_NEW(mem, source_header, json_array_size(entries) + 1);
    *files = (source_headers){items, 0};
    for (size_t i = 0; items && i < json_array_size(entries); i++) {
        const char *its_role =
            json_string_value(json_object_get(json_array_get(entries, i), "role"));
        if (its_role && strcmp(its_role, role) == 0 &&
            !read_source(&items[files->count++], json_array_get(entries, i), mem))
            return false;
    }
    return items != NULL;
}

/* Lists the headers in the order that a kernel finds them: those of its own archive first, and of
 * two with one name the later. */
static bool offer_headers(file_report *report, source_headers headers, uint32_t archive, arena *mem)
{
    source_text *offered = ARENA_NEW(mem, source_text, headers.count + 1);
    report->headers = offered;
    for (int is_own = 1; offered && is_own >= 0; is_own--)
        for (size_t i = headers.count; i-- > 0;)
            if ((headers.items[i].archive == archive) == is_own)
                offered[report->header_count++] = headers.items[i].source;
    return offered != NULL;
}

static bool report_cancelled(file_report *report, const json_t *job, const char *file, arena *mem)
{
    const json_t *models = json_object_get(job, "models");
    size_t count = json_array_size(models) ? json_array_size(models) : 1;
    check_result *results = ARENA_NEW(mem, check_result, count);
    check_diff *diffs = ARENA_NEW(mem, check_diff, count);
    for (size_t i = 0; results && diffs && i < count; i++) {
        const char *model = json_string_value(json_array_get(models, i));
        results[i] =
            (check_result){file,
                           NULL,
                           model ? model : "the default model",
                           .status = STATUS_INCOMPLETE,
                           .limit = LIMIT_CANCELLED,
                           .limit_detail = "the job was cancelled before this file was checked"};
        diffs[i] = (check_diff){.sides = {{results}, {&results[i]}}};
    }
    *report = (file_report){NULL, results, diffs ? diffs + 1 : NULL, count, count - 1};
    return file && results && diffs;
}

static bool take_file(job_reader *reader, const json_t *entry, arena *mem, error_info *err)
{
    file_report report;
    source_header file = {0};
    const char *name = json_string_value(json_object_get(entry, "file"));
    bool ok = json_is_true(json_object_get(entry, "done"))
                  ? result_file_from_json(&report, entry, &reader->wholes, mem)
                  : report_cancelled(&report, reader->job, name, mem);
    if (ok && reader->headers)
        ok = read_source(&file, entry, mem) &&
             (!source_is_kernel(name) ||
              offer_headers(&report, *reader->headers, file.archive, mem));
    if (ok && report.result_count == 0) {
        report.skipped = (skipped_file){
            name, NAMES_FIND(SKIP_NAMES, json_string_value(json_object_get(entry, "skipped")),
                             SKIP_NONE)};
        ok = name && report.skipped.reason;
    }
    if (!ok)
        return error_set(err, ERROR_SYSTEM, NO_POS, "cannot read the results of %.200s",
                         name ? name : "a file");
    ok = reader->take(reader->context, &report, reader->headers ? &file.source : NULL, err);
    if (reader->wholes.failure.code != ERROR_NONE)
        *err = reader->wholes.failure;
    return ok && reader->wholes.failure.code == ERROR_NONE;
}

bool job_reader_run(job_reader *reader, error_info *err)
{
    arena *scratch = arena_create(NULL);
    bool ok = scratch || error_no_memory(err);
    json_t *page = NULL;
    for (const char *after = NULL; ok && (!page || after);
         after = json_string_value(json_object_get(page, "next"))) {
        /* The last page is freed first, since fetching may wait for memory. */
        arena_reset(scratch);
        after = after ? arena_format(scratch, "%s", after) : NULL;
        bool has_cursor = after || !page || error_no_memory(err);
        json_decref(page);
        page = has_cursor ? reader->fetch(reader->context, after, err) : NULL;
        const json_t *files = json_object_get(page, "files");
        ok = page && (json_is_array(files) ||
                      error_set(err, ERROR_SYSTEM, NO_POS, "a page of results is malformed"));
        for (size_t i = 0; ok && i < json_array_size(files); i++) {
            ok = take_file(reader, json_array_get(files, i), scratch, err);
            arena_reset(scratch);
        }
    }
    json_decref(page);
    arena_destroy(scratch);
    return ok;
}
