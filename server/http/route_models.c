/* The routes for built-in and stored models. */
#include "server/http/routes.h"
#include "server/http/upload.h"
#include "server/store/library.h"
#include "worker/checker.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_NAME_BYTES = 64, MAX_DESCRIPTION_BYTES = 64 << 10 };

static bool reply_no_model(request *call)
{
    return reply_problem(call, PROBLEM_NOT_FOUND, "there is no model '%s'", call->name);
}

static bool reply_built_in(request *call, const char *name)
{
    return reply_problem(call, PROBLEM_CONFLICT, "'%s' is a built-in model", name);
}

bool route_list_models(request *call, error_info *err)
{
    json_t *models = checker_describe_models();
    if ((models || error_no_memory(err)) && request_db(call, err) &&
        library_list(call->db, call->caller.team, models, err))
        return reply_json(call, MHD_HTTP_OK, json_pack("{so}", "models", models));
    json_decref(models);
    return false;
}

static bool fetch_stored(request *call, json_t **model, error_info *err)
{
    const char *team = call->caller.team;
    size_t bytes = 0;
    return request_db(call, err) && library_measure(call->db, team, call->name, &bytes, err) &&
           request_claim_with_db(call, bytes * COST_TO_SEND, err) &&
           library_get(call->db, team, call->name, model, err);
}

bool route_get_model(request *call, error_info *err)
{
    json_t *model = NULL;
    const source_text *built_in = checker_built_in_model(call->name);
    if (!built_in)
        return fetch_stored(call, &model, err) &&
               (model ? reply_json(call, MHD_HTTP_OK, model) : reply_no_model(call));
    model = checker_describe_model(call->name, NULL, NULL, err);
    if (json_object_set_new(model, "content", json_stringn(built_in->text, built_in->size)) == 0)
        return reply_json(call, MHD_HTTP_OK, model);
    json_decref(model);
    return error_no_memory(err);
}

static bool read_json_model(request *call, source_text *model)
{
    json_t *object = call->upload->object;
    json_error_t error;
    if (json_unpack_ex(object, &error, JSON_STRICT, "{ssss%}", "name", &model->name, "content",
                       &model->text, &model->size) != 0)
        return reply_problem(call, PROBLEM_BAD_REQUEST,
                             "a model has the strings name and content: %s", error.text);
    return upload_text(json_object_get(object, "name")) ||
           reply_problem(call, PROBLEM_BAD_REQUEST, "the name holds a NUL");
}

static bool read_form_model(request *call, source_text *model)
{
    const upload *body = call->upload;
    const error_info *problem =
        bundle_input_count(body->files) > 0 ? bundle_input_at(body->files, 0)->problem : NULL;
    if (problem && problem->code == ERROR_LIMIT)
        return reply_error(call, problem);
    if (bundle_support_count(body->files) != 1 || bundle_input_count(body->files) > 0)
        return reply_problem(call, PROBLEM_BAD_REQUEST, "send exactly one .cat file");
    *model = *bundle_support_at(body->files, 0);
    for (size_t i = 0; i < json_array_size(body->fields); i++) {
        const json_t *field = json_array_get(body->fields, i);
        const char *key = json_string_value(json_array_get(field, 0));
        if (strcmp(key, "name") != 0)
            return reply_problem(call, PROBLEM_BAD_REQUEST, "a model has no field '%.80s'", key);
        model->name = json_string_value(json_array_get(field, 1));
    }
    return true;
}

static bool check_model(request *call, const source_text *model)
{
    static const char characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                     "0123456789._-";
    size_t length = strspn(model->name, characters);
    uint64_t max_bytes = call->context->config->limits.file_bytes;
    if (length == 0 || length > MAX_NAME_BYTES || model->name[length] || model->name[0] == '.')
        return reply_problem(call, PROBLEM_BAD_REQUEST,
                             "a model's name is 1 to %d letters, digits, '.', '_' and '-', and "
                             "does not start with '.'",
                             MAX_NAME_BYTES);
    if (checker_has_model(model->name))
        return reply_built_in(call, model->name);
    if (model->size > max_bytes)
        return reply_problem(call, PROBLEM_TOO_LARGE,
                             "the model is larger than %" PRIu64
                             " MiB; the setting max-file-mib raises this limit",
                             max_bytes >> 20);
    return bytes_are_text((byte_span){model->text, model->size}) ||
           reply_problem(call, PROBLEM_BAD_MODEL, "a stored model must be UTF-8 text");
}

static const source_text *find_only(void *context, const char *name)
{
    const source_text *model = context;
    return strcmp(name, model->name) == 0 ? model : NULL;
}

bool route_store_model(request *call, error_info *err)
{
    source_text model = {"", "", 0};
    if (!(call->upload->object ? read_json_model(call, &model) : read_form_model(call, &model)) ||
        !check_model(call, &model))
        return false;
    /* A syntax tree takes fifty times its text. The other half is for copies of that text. */
    memory_budget budget = {call->upload->work_memory / 2};
    json_t *description =
        checker_describe_model(model.name, &(source_finder){find_only, &model}, &budget, err);
    if (!description && err->code == ERROR_MEMORY)
        return reply_problem(call, PROBLEM_TOO_LARGE,
                             "compiling the model takes more than %zu MiB; the setting "
                             "max-file-mib raises this limit",
                             budget.limit >> 20);
    if (!description)
        return reply_problem(call, PROBLEM_BAD_MODEL, "%s:%u:%u: %s",
                             err->at.file ? err->at.file : model.name, err->at.line, err->at.column,
                             err->message);
    /* The list of models holds all their descriptions at once. */
    if (json_dumpb(description, NULL, 0, JSON_COMPACT) > MAX_DESCRIPTION_BYTES) {
        json_decref(description);
        return reply_problem(call, PROBLEM_TOO_LARGE,
                             "the model's title and the names of its checks take more than %d KiB",
                             MAX_DESCRIPTION_BYTES >> 10);
    }
    bool created = false;
    if (!request_db(call, err) ||
        !library_put(call->db, call->caller.team, &model, description, &created, err)) {
        json_decref(description);
        return false;
    }
    reply_location(call, "/v1/models/", model.name);
    return reply_json(call, created ? MHD_HTTP_CREATED : MHD_HTTP_OK, description);
}

bool route_delete_model(request *call, error_info *err)
{
    bool found = false;
    if (checker_has_model(call->name))
        return reply_built_in(call, call->name);
    if (!request_db(call, err) ||
        !library_delete(call->db, call->caller.team, call->name, &found, err))
        return false;
    return found ? reply_bytes(call, MHD_HTTP_NO_CONTENT, (byte_buffer){0}) : reply_no_model(call);
}
