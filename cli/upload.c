#include "cli/upload.h"

#include "cli/header_files.h"
#include "common/index_map.h"
#include "common/spool.h"
#include "common/task.h"
#include "worker/checker.h"
#include "worker/models/models.h"

#include <stdlib.h>
#include <string.h>

/* Notes each header that is found on disk, once. */
typedef struct {
    source_finder inner;
    const bundle *files;
    arena *mem;
    index_map names;
    LIST(source_text) found;
    bool failed;
} collector;

static const source_text *collect(void *context, const char *name)
{
    collector *self = context;
    const source_text *file = self->inner.find(self->inner.context, name);
    size_t count = self->names.keys.count;
    source_headers known = bundle_headers(self->files);
    bool is_bundled = known.count > 0 && (const void *)file >= (const void *)known.items &&
                      (const void *)file < (const void *)(known.items + known.count);
    if (file && !is_bundled &&
        index_map_add(&self->names, self->mem, name, strlen(name)) >= count) {
        source_text copy = {arena_format(self->mem, "%s", name),
                            arena_string(self->mem, file->text, file->size), file->size};
        self->failed |= !copy.name || !copy.text || !LIST_ADD(self->mem, self->found, copy);
    }
    return file;
}

static void seek_headers(collector *seen, const workload *load, const request *asked,
                         const bundle_input *input)
{
    if (!input->source.name || !source_is_opencl(input->source.name))
        return;
    header_files headers = {load, &asked->limits, input, NULL};
    seen->inner = header_files_finder(&headers);
    bool ok = checker_seek_headers(
        &load->options, &(checker_input){&input->source, &(source_finder){collect, seen}});
    seen->failed |= !ok;
    header_files_release(&headers);
}

static bool add_headers(workload *load, const request *asked, error_info *err)
{
    bundle *files = load->models.files;
    collector seen = {.files = files, .mem = load->models.mem};
    for (size_t i = 0; !seen.failed && i < bundle_input_count(files); i++) {
        const bundle_input *input = bundle_input_at(files, i);
        if (input->problem)
            continue;
        opened_task task;
        seen.failed = !task_open(&task, &input->source);
        seek_headers(&seen, load, asked, &(bundle_input){task.source, NULL, input->archive});
        seek_headers(&seen, load, asked,
                     &(bundle_input){task.before.source, NULL, task.before.archive});
        task_close(&task);
    }
    bool ok = !seen.failed || error_no_memory(err);
    for (size_t i = 0; ok && i < seen.found.count; i++)
        ok = bundle_add_header(files, &seen.found.items[i], err);
    return ok;
}

/* Compiling a model reads its files. A mistake in it, or an unknown name, is the server's to tell.
 */
static bool add_models(workload *load, error_info *err)
{
    model_files *models = &load->models;
    source_finder finder = model_files_finder(models);
    for (size_t i = 0; i < load->from->models.count; i++) {
        error_info mistake;
        models_compile(load->from->models.items[i], &finder, load->options.max_nesting, models->mem,
                       &mistake);
    }
    if (models->failure.code != ERROR_NONE) {
        *err = models->failure;
        return false;
    }
    for (size_t i = 0; i < models->read.count; i++)
        if (!bundle_add_model(models->files, models->read.items[i], err))
            return false;
    return true;
}

static bool add_field(setting_list *fields, arena *mem, const char *name, const char *value)
{
    return value && LIST_ADD(mem, *fields, (option_setting){name, value});
}

static bool list_fields(setting_list *fields, const workload *load, const request *asked)
{
    arena *mem = load->models.mem;
    json_t *options = options_to_json(&load->options);
    char *dump = json_dumps(options, JSON_COMPACT);
    bool ok = dump && add_field(fields, mem, "options", arena_format(mem, "%s", dump));
    free(dump);
    json_decref(options);
    for (size_t i = 0; ok && i < load->from->models.count; i++)
        ok = add_field(fields, mem, "model", load->from->models.items[i]);
    for (size_t i = 0; ok && i < asked->labels.count; i++)
        ok = add_field(fields, mem, "label", asked->labels.items[i]);
    return ok &&
           (!load->from->title ||
            add_field(fields, mem, "label", arena_format(mem, "section=%s", load->from->title))) &&
           (!asked->priority || add_field(fields, mem, "priority", asked->priority)) &&
           (!asked->no_cache || add_field(fields, mem, "no-cache", "true"));
}

json_t *upload_workload(client *link, workload *load, const request *asked, error_info *err)
{
    setting_list fields = {0};
    if (!add_headers(load, asked, err) || !add_models(load, err) ||
        (!list_fields(&fields, load, asked) && !error_no_memory(err)))
        return NULL;
    FILE *packed = spool_open_file(err);
    json_t *job = packed && bundle_pack(load->models.files, fileno(packed), err)
                      ? client_submit(link, packed, fields.items, fields.count, err)
                      : NULL;
    if (packed)
        fclose(packed);
    return job;
}
