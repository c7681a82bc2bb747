/* The routes for the service's capabilities, health, workers and metrics. */
#include "common/protocol/build_id.h"
#include "server/http/job_spec.h"
#include "server/http/routes.h"
#include "server/store/workers.h"
#include "worker/checker.h"

#include <inttypes.h>
#include <string.h>

/* A cap may have lowered the default. */
static json_t *describe_default(const option_help *help, const check_options *defaults)
{
    if (strcmp(help->name, "timeout") == 0)
        return json_sprintf("%.15g", defaults->timeout);
    if (strcmp(help->name, "memory") == 0)
        return json_sprintf("%" PRIu64, defaults->memory_mib);
    return help->initial ? json_string(help->initial) : json_null();
}

static json_t *describe_options(const settings *config)
{
    check_options defaults = job_spec_default_options(config);
    json_t *options = json_array();
    const option_help *help = NULL;
    for (size_t i = 0; (help = options_help(i)); i++) {
        json_t *option = json_pack("{ss so ss}", "name", help->name, "default",
                                   describe_default(help, &defaults), "purpose", help->purpose);
        if (json_array_append_new(options, option) != 0) {
            json_decref(options);
            return NULL;
        }
    }
    return options;
}

static json_t *describe_limits(const settings *config, const token *caller)
{
    return json_pack("{sI sI sI sI sI sI sI}", "max-upload-mib", (json_int_t)config->max_upload_mib,
                     "max-file-mib", (json_int_t)(config->limits.file_bytes >> 20),
                     "max-unpacked-mib", (json_int_t)(config->limits.unpacked_bytes >> 20),
                     "max-files", (json_int_t)config->limits.files, "max-timeout",
                     (json_int_t)config->max_timeout, "max-memory-mib",
                     (json_int_t)config->max_memory_mib, "max-priority",
                     (json_int_t)caller->limits.priority);
}

static json_t *describe_caller(const token *caller)
{
    return json_pack("{ss? ss ss sb}", "name", caller->number ? caller->name : NULL, "role",
                     tokens_role_name(caller->role), "team", caller->team, "reader",
                     caller->is_reader);
}

bool route_capabilities(request *call, error_info *err)
{
    const settings *config = call->context->config;
    json_t *answer = json_pack(
        "{ss ss ss ss so s[ssssssssss] s[sssssss] so so so}", "name", "phasecheck", "version",
        PHASECHECK_VERSION, "build", build_id, "broker", call->context->endpoint, "caller",
        describe_caller(&call->caller), "inputs", ".litmus", ".cl", ".spv", ".spvasm", ".ll", ".bc",
        ".comp", ".cu", ".hip", ".ptx", "formats", "text", "json", "herd", "junit", "sarif", "csv",
        "dot", "options", describe_options(config), "limits",
        describe_limits(config, &call->caller), "examples", route_example_names());
    if (json_object_update_new(answer, checker_describe_capabilities()) == 0)
        return reply_json(call, MHD_HTTP_OK, answer);
    json_decref(answer);
    return error_no_memory(err);
}

bool route_health(request *call, error_info *err)
{
    (void)err;
    return reply_json(call, MHD_HTTP_OK, json_pack("{ss}", "status", "ok"));
}

bool route_ready(request *call, error_info *err)
{
    return pool_is_ready(call->context->connections, err) && route_health(call, err);
}

bool route_workers(request *call, error_info *err)
{
    return request_db(call, err) && workers_list(call->db, &call->body, err) && reply_body(call);
}

bool route_metrics(request *call, error_info *err)
{
    call->content_type = "text/plain; version=0.0.4; charset=utf-8";
    return request_db(call, err) &&
           metrics_write(call->context->counts, call->db, &call->body, err) && reply_body(call);
}
