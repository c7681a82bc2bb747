/* The routes that tell how the service is. */
#include "server/http/routes.h"
#include "server/store/workers.h"
#include "worker/front/capabilities.h"
#include "worker/node/build_id.h"

static json_t *describe_options(void)
{
    json_t *options = json_array();
    const option_help *help = NULL;
    for (size_t i = 0; (help = options_help(i)); i++) {
        if (json_array_append_new(options, json_pack("{ss ss? ss}", "name", help->name, "default",
                                                     help->initial, "purpose", help->purpose)) !=
            0) {
            json_decref(options);
            return NULL;
        }
    }
    return options;
}

static json_t *describe_limits(const settings *config)
{
    return json_pack("{sI sI sI sI}", "max-upload-mib", (json_int_t)config->max_upload_mib,
                     "max-file-mib", (json_int_t)(config->limits.file_bytes >> 20),
                     "max-unpacked-mib", (json_int_t)(config->limits.unpacked_bytes >> 20),
                     "max-files", (json_int_t)config->limits.files);
}

bool route_capabilities(request *call)
{
    const token *caller = &call->caller;
    json_t *answer = json_pack(
        "{ss ss ss ss s{ss? ss} s[sssssss] s[sssssss] so so so}", "name", "phasecheck", "version",
        PHASECHECK_VERSION, "build", build_id, "broker", call->context->endpoint, "caller", "name",
        caller->number ? caller->name : NULL, "role", tokens_role_name(caller->role), "inputs",
        ".litmus", ".cl", ".spv", ".spvasm", ".ll", ".bc", ".comp", "formats", "text", "json",
        "herd", "junit", "sarif", "csv", "dot", "options", describe_options(), "limits",
        describe_limits(call->context->config), "examples", route_example_names());
    if (json_object_update_new(answer, capabilities_describe()) != 0) {
        json_decref(answer);
        answer = NULL;
    }
    return reply_json(call, MHD_HTTP_OK, answer);
}

bool route_health(request *call)
{
    return reply_json(call, MHD_HTTP_OK, json_pack("{ss}", "status", "ok"));
}

bool route_ready(request *call)
{
    error_info err;
    if (!request_db(call, &err) || !db_script(call->db, "SELECT", &err))
        return reply_error(call, &err);
    return route_health(call);
}

bool route_workers(request *call)
{
    error_info err;
    byte_buffer body = {0};
    bool ok = request_db(call, &err) && workers_list(call->db, &body, &err);
    return reply_part(call, ok, &body, &err);
}

bool route_metrics(request *call)
{
    error_info err;
    byte_buffer body = {0};
    call->content_type = "text/plain; version=0.0.4; charset=utf-8";
    bool ok = request_db(call, &err) && metrics_write(call->context->counts, call->db, &body, &err);
    return reply_part(call, ok, &body, &err);
}
