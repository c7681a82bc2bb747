/* The routes that tell how the service is. */
#include "server/http/routes.h"
#include "server/store/workers.h"
#include "worker/node/build_id.h"

bool route_index(request *call)
{
    return reply_json(call, MHD_HTTP_OK,
                      json_pack("{sssssssss{ssssss}}", "name", "phasecheck", "version",
                                PHASECHECK_VERSION, "build", build_id, "broker",
                                call->context->endpoint, "links", "jobs", "/v1/jobs", "models",
                                "/v1/models", "workers", "/v1/workers"));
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
    if (request_db(call, &err) && workers_list(call->db, &body, &err))
        return reply_bytes(call, MHD_HTTP_OK, body);
    bytes_free(&body);
    return reply_error(call, &err);
}

bool route_metrics(request *call)
{
    error_info err;
    byte_buffer body = {0};
    call->content_type = "text/plain; version=0.0.4; charset=utf-8";
    if (request_db(call, &err) && metrics_write(call->context->counts, call->db, &body, &err))
        return reply_bytes(call, MHD_HTTP_OK, body);
    bytes_free(&body);
    return reply_error(call, &err);
}
