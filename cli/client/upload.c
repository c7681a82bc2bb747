#include "cli/client/upload.h"

#include "common/os/spool.h"
#include "worker/checker.h"

/* Compiling a model reads its files. The server reports any mistake in it, or an unknown name. */
static bool add_models(workload *load, error_info *err)
{
    model_files *models = &load->models;
    source_finder finder = model_files_finder(models);
    for (size_t i = 0; i < load->from->models.count; i++) {
        error_info mistake;
        checker_hash_model(load->from->models.items[i], &finder, load->options.max_nesting,
                           models->mem, &mistake);
    }
    if (!model_files_check(models, err))
        return false;
    for (size_t i = 0; i < models->read.count; i++)
        if (!bundle_add_model(models->files, models->read.items[i], err))
            return false;
    return true;
}

static bool add_field(setting_list *fields, arena *mem, const char *name, const char *value)
{
    return value && LIST_ADD(mem, *fields, (option_setting){name, value});
}

/* A server lowers these defaults to its caps, but would refuse them if it were asked for them. */
static void leave_limits_to_server(json_t *options, const section *from)
{
    static const char *const capped[] = {"timeout", "memory"};
    for (size_t i = 0; i < sizeof capped / sizeof *capped; i++)
        if (!settings_have(&from->settings, capped[i]))
            json_object_del(options, capped[i]);
}

static bool list_fields(setting_list *fields, const workload *load, const request *asked)
{
    arena *mem = load->models.mem;
    json_t *options = options_to_json(&load->options);
    leave_limits_to_server(options, load->from);
    byte_buffer text = {0};
    bytes_add_json(&text, options, JSON_COMPACT);
    bool ok = add_field(fields, mem, "options", bytes_move_to_arena(&text, mem).data);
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
    if (!add_models(load, err) || (!list_fields(&fields, load, asked) && !error_no_memory(err)))
        return NULL;
    FILE *packed = spool_open_file(err);
    json_t *job = packed && bundle_pack(load->models.files, fileno(packed), err)
                      ? client_submit(link, packed, fields.items, fields.count, err)
                      : NULL;
    if (packed)
        fclose(packed);
    return job;
}
