#include "server/http/job_spec.h"

#include "server/store/jobs.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_MODELS = 64, MAX_LABELS = 64, MAX_LABEL_BYTES = 1024 };

static bool add_model(job_spec *spec, const char *start, size_t length, error_info *err)
{
    char *name = arena_string(spec->mem, start, length);
    if (!name)
        return error_no_memory(err);
    if (length == 0)
        return BAD(err, "a model's name is empty");
    if (spec->models.count == MAX_MODELS)
        return BAD(err, "a job can have at most %d models", MAX_MODELS);
    for (size_t i = 0; i < spec->models.count; i++)
        if (strcmp(spec->models.items[i], name) == 0)
            return BAD(err, "the model '%.200s' is given twice", name);
    return LIST_ADD(spec->mem, spec->models, name) || error_no_memory(err);
}

static bool add_models(job_spec *spec, const char *list, error_info *err)
{
    for (;; list++) {
        list += strspn(list, " ");
        size_t length = strcspn(list, ",");
        if (!add_model(spec, list, length, err))
            return false;
        list += length;
        if (*list == '\0')
            return true;
    }
}

static bool set_label(json_t *labels, byte_span key, const char *value, error_info *err)
{
    if (key.size == 0 || !value)
        return BAD(err, "a label is a key and a string, written KEY=VALUE outside JSON");
    if (key.size + strlen(value) > MAX_LABEL_BYTES || json_object_size(labels) == MAX_LABELS)
        return BAD(err, "a job can have at most %d labels, of at most %d bytes each", MAX_LABELS,
                   MAX_LABEL_BYTES);
    return json_object_setn_new(labels, key.data, key.size, json_string(value)) == 0 ||
           error_no_memory(err);
}

bool job_spec_add_label(json_t *labels, const char *text, error_info *err)
{
    size_t length = strcspn(text, "=");
    return set_label(labels, (byte_span){text, length}, text[length] ? text + length + 1 : NULL,
                     err);
}

static bool read_labels(job_spec *spec, json_t *labels, error_info *err)
{
    if (!json_is_object(labels))
        return BAD(err, "labels must be a JSON object of strings");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (labels, key, value) {
        if (!set_label(spec->labels, (byte_span){key, strlen(key)}, upload_text(value), err))
            return false;
    }
    return true;
}

static bool set_no_cache(job_spec *spec, const char *value, error_info *err)
{
    spec->no_cache = strcmp(value, "true") == 0 || strcmp(value, "1") == 0 || !value[0];
    return spec->no_cache || strcmp(value, "false") == 0 || strcmp(value, "0") == 0 ||
           BAD(err, "no-cache must be true or false, not '%.80s'", value);
}

static bool set_priority(job_spec *spec, bool is_number, long long value, error_info *err)
{
    if (!is_number || value < -JOB_MOST_PRIORITY || value > JOB_MOST_PRIORITY)
        return BAD(err, "priority must be a whole number from -%d to %d", JOB_MOST_PRIORITY,
                   JOB_MOST_PRIORITY);
    spec->priority = (int)value;
    return true;
}

static bool read_options(job_spec *spec, json_t *options, error_info *err);

static bool read_field(job_spec *spec, const char *key, const char *value, error_info *err)
{
    if (strcmp(key, "model") == 0)
        return add_models(spec, value, err);
    if (strcmp(key, "label") == 0)
        return job_spec_add_label(spec->labels, value, err);
    if (strcmp(key, "no-cache") == 0)
        return set_no_cache(spec, value, err);
    if (strcmp(key, "priority") == 0) {
        char *end = NULL;
        long long number = strtoll(value, &end, 10);
        return set_priority(spec, end != value && !*end, number, err);
    }
    bool is_labels = strcmp(key, "labels") == 0;
    if (!is_labels && strcmp(key, "options") != 0)
        return options_set(&spec->options, key, value, err);
    json_t *object = json_loads(value, 0, NULL);
    bool ok = is_labels ? read_labels(spec, object, err) : read_options(spec, object, err);
    json_decref(object);
    return ok;
}

static bool read_models(job_spec *spec, const json_t *models, error_info *err)
{
    bool ok = json_is_array(models) || BAD(err, "models must be an array of names");
    for (size_t i = 0; ok && i < json_array_size(models); i++) {
        const char *name = upload_text(json_array_get(models, i));
        ok = name ? add_models(spec, name, err) : BAD(err, "models must be an array of names");
    }
    return ok;
}

static bool read_options(job_spec *spec, json_t *options, error_info *err)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (options, key, value) {
        if (json_is_string(value) && !upload_text(value))
            return BAD(err, "the option '%.80s' holds a NUL", key);
    }
    const json_t *no_cache = json_object_get(options, "no-cache");
    if (no_cache && !json_is_boolean(no_cache))
        return BAD(err, "no-cache must be true or false");
    spec->no_cache = json_is_true(no_cache);
    json_object_del(options, "no-cache");
    const json_t *priority = json_object_get(options, "priority");
    if (priority &&
        !set_priority(spec, json_is_integer(priority), json_integer_value(priority), err))
        return false;
    json_object_del(options, "priority");
    return options_from_json(&spec->options, options, err);
}

static bool read_member(job_spec *spec, const char *key, json_t *value, error_info *err)
{
    if (strcmp(key, "files") == 0)
        return json_is_array(value) || BAD(err, "files must be an array");
    if (strcmp(key, "models") == 0)
        return read_models(spec, value, err);
    if (strcmp(key, "options") == 0)
        return read_options(spec, value, err);
    if (strcmp(key, "labels") == 0)
        return read_labels(spec, value, err);
    return BAD(err, "a job has files, models, options and labels, but no '%.80s'", key);
}

check_options job_spec_default_options(const settings *config)
{
    check_options options = options_default();
    options.timeout = fmin(options.timeout, (double)config->max_timeout);
    if (options.memory_mib > config->max_memory_mib)
        options.memory_mib = config->max_memory_mib;
    return options;
}

/* Workers apply a job's `timeout` and `memory` to every kind of task, so these two caps suffice. */
static bool check_caps(const job_spec *spec, const request *call, error_info *err)
{
    const settings *config = call->context->config;
    const token *caller = &call->caller;
    if (spec->options.timeout > (double)config->max_timeout)
        return error_set(err, ERROR_LIMIT, NO_POS,
                         "timeout is %.15g s, and a task may take at most %" PRIu64
                         " s; the server's setting max-timeout raises this limit",
                         spec->options.timeout, config->max_timeout);
    if (spec->options.memory_mib > config->max_memory_mib)
        return error_set(err, ERROR_LIMIT, NO_POS,
                         "memory is %" PRIu64 " MiB, and a task may take at most %" PRIu64
                         " MiB; the server's setting max-memory-mib raises this limit",
                         spec->options.memory_mib, config->max_memory_mib);
    return spec->priority <= (int)caller->limits.priority ||
           error_set(err, ERROR_LIMIT, NO_POS,
                     "priority is %d, and the token '%s' may ask for at most %" PRIu64
                     " (its max-priority)",
                     spec->priority, caller->name, caller->limits.priority);
}

bool job_spec_read(job_spec *spec, const request *call, error_info *err)
{
    upload *body = call->upload;
    *spec = (job_spec){.mem = arena_create(NULL),
                       .options = job_spec_default_options(call->context->config),
                       .labels = json_object()};
    if (!spec->mem || !spec->labels)
        return error_no_memory(err);
    for (size_t i = 0; i < json_array_size(body->fields); i++) {
        const json_t *field = json_array_get(body->fields, i);
        if (!read_field(spec, json_string_value(json_array_get(field, 0)),
                        json_string_value(json_array_get(field, 1)), err))
            return false;
    }
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (body->object, key, value) {
        if (!json_is_null(value) && !read_member(spec, key, value, err))
            return false;
    }
    return check_caps(spec, call, err);
}

void job_spec_free(job_spec *spec)
{
    arena_destroy(spec->mem);
    json_decref(spec->labels);
}
