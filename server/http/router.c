#include "server/http/router.h"

#include "server/http/access.h"
#include "server/http/routes.h"

#include <string.h>

static const route routes[] = {
    {"GET", "/", ROLE_NONE, .handler = route_asset},
    {"GET", "/assets/*", ROLE_NONE, .handler = route_asset},
    {"GET", "/examples/*", ROLE_NONE, .handler = route_example},
    {"GET", "/v1/openapi.json", ROLE_NONE, .handler = route_openapi},
    {"GET", "/v1/capabilities", ROLE_READ, .handler = route_capabilities},
    {"GET", "/healthz", ROLE_NONE, .handler = route_health},
    {"GET", "/readyz", ROLE_NONE, .handler = route_ready},
    {"GET", "/metrics", ROLE_READ, .handler = route_metrics},
    {"GET", "/v1/workers", ROLE_READ, .handler = route_workers},
    {"POST", "/v1/jobs", ROLE_SUBMIT, route_submit, .takes_body = true},
    {"GET", "/v1/jobs", ROLE_READ, route_list_jobs,
     .parameters = {"limit", "after", "state", "label", "search"}},
    {"GET", "/v1/jobs/count", ROLE_READ, route_count_jobs,
     .parameters = {"limit", "after", "state", "label", "search"}},
    {"GET", "/v1/jobs/*", ROLE_READ, route_get_job, .parameters = {"wait"}},
    {"DELETE", "/v1/jobs/*", ROLE_SUBMIT, .handler = route_delete_job},
    {"POST", "/v1/jobs/*/cancel", ROLE_SUBMIT, .handler = route_cancel_job},
    {"GET", "/v1/jobs/*/results", ROLE_READ, route_results,
     .parameters = {"limit", "after", "status", "model", "finding", "abridged"}},
    {"GET", "/v1/jobs/*/diffs", ROLE_READ, route_diffs,
     .parameters = {"limit", "after", "status", "model", "finding", "same", "abridged"}},
    {"GET", "/v1/jobs/*/files", ROLE_READ, route_files,
     .parameters = {"limit", "after", "detail", "status", "model", "finding", "same", "axiom",
                    "search", "abridged"}},
    {"GET", "/v1/jobs/*/files/count", ROLE_READ, route_count_files,
     .parameters = {"limit", "after", "status", "model", "finding", "same", "axiom", "search"}},
    {"GET", "/v1/jobs/*/whole", ROLE_READ, route_whole, .parameters = {"id"}},
    {"GET", "/v1/jobs/*/support", ROLE_READ, .handler = route_support},
    {"GET", "/v1/jobs/*/axioms", ROLE_READ, .handler = route_axioms},
    {"GET", "/v1/jobs/*/report", ROLE_READ, route_report, .parameters = {"format"}},
    {"GET", "/v1/jobs/*/events", ROLE_READ, .handler = route_events},
    {"GET", "/v1/jobs/*/compare/*", ROLE_READ, .handler = route_compare},
    {"GET", "/v1/models", ROLE_READ, .handler = route_list_models},
    {"POST", "/v1/models", ROLE_ADMIN, route_store_model, .takes_body = true},
    {"GET", "/v1/models/*", ROLE_READ, .handler = route_get_model},
    {"DELETE", "/v1/models/*", ROLE_ADMIN, .handler = route_delete_model},
};

static bool match_path(const char *pattern, const char *path, request *call)
{
    call->name[0] = call->second_name[0] = '\0';
    for (char *name = call->name; *pattern; pattern++) {
        size_t length = *pattern == '*' ? strcspn(path, "/") : *pattern == *path;
        if (length == 0 || length >= sizeof call->name)
            return false;
        if (*pattern == '*') {
            snprintf(name, sizeof call->name, "%.*s", (int)length, path);
            name = call->second_name;
        }
        path += length;
    }
    return *path == '\0';
}

static const route *find_route(request *call, const char *method, const char *path)
{
    char allowed[64] = "";
    const char *wanted = strcmp(method, "HEAD") == 0 ? "GET" : method;
    for (const route *each = routes; each < routes + sizeof routes / sizeof *routes; each++) {
        if (!match_path(each->path, path, call))
            continue;
        if (strcmp(each->method, wanted) == 0)
            return each;
        size_t used = strlen(allowed);
        snprintf(allowed + used, sizeof allowed - used, "%s%s", used ? ", " : "", each->method);
    }
    if (allowed[0]) {
        reply_header(call, MHD_HTTP_HEADER_ALLOW, "%s", allowed);
        reply_problem(call, PROBLEM_METHOD, "%.200s takes %s", path, allowed);
    } else {
        reply_problem(call, PROBLEM_NOT_FOUND, "there is no route %.200s", path);
    }
    return NULL;
}

typedef struct {
    request *call;
    const route *target;
} parameter_check;

/* A misspelt or repeated filter that was ignored would give a wrong answer that looks right. */
static enum MHD_Result check_parameter(void *context, enum MHD_ValueKind kind, const char *key,
                                       const char *value)
{
    (void)kind;
    request *call = ((parameter_check *)context)->call;
    const char *const *known = ((parameter_check *)context)->target->parameters;
    while (*known && strcmp(*known, key) != 0)
        known++;
    if (!key[0] && !value)
        return MHD_YES;
    if (!*known)
        reply_problem(call, PROBLEM_BAD_REQUEST, "this route has no parameter '%.80s'", key);
    else if (!value || !bytes_are_text((byte_span){value, strlen(value)}))
        reply_problem(call, PROBLEM_BAD_REQUEST, "the parameter '%s' needs a value in UTF-8", key);
    else if (value != request_parameter(call, key))
        reply_problem(call, PROBLEM_BAD_REQUEST, "the parameter '%s' is given twice", key);
    return call->status ? MHD_NO : MHD_YES;
}

/* A proxy may pass the base path on or strip it, and a health check does not know of it. */
static const char *without_base(request *call, const char *path)
{
    const char *base = call->context->config->base_path;
    size_t length = base ? strlen(base) : 0;
    if (!base || strncmp(path, base, length) != 0 || (path[length] && path[length] != '/'))
        return path;
    if (path[length])
        return path + length;
    reply_location(call, "/", "");
    reply_bytes(call, MHD_HTTP_PERMANENT_REDIRECT, (byte_buffer){0});
    return NULL;
}

/* Under this path every `*` is a job's id. */
static void find_jobs(request *call, const route *target)
{
    static const char jobs[] = "/v1/jobs/*";
    if (strncmp(target->path, jobs, strlen(jobs)) == 0 && access_find_job(call, call->name) &&
        call->second_name[0])
        access_find_job(call, call->second_name);
}

const route *router_find(request *call, const char *method, const char *path)
{
    path = without_base(call, path);
    const route *target = path ? find_route(call, method, path) : NULL;
    if (target && access_admit(call, target->needs))
        MHD_get_connection_values(call->connection, MHD_GET_ARGUMENT_KIND, check_parameter,
                                  &(parameter_check){call, target});
    if (target && !call->status)
        find_jobs(call, target);
    return call->status ? NULL : target;
}
