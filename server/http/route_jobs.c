/* The routes that read and end jobs. */
#include "common/os/log.h"
#include "common/os/process.h"
#include "server/http/access.h"
#include "server/http/job_spec.h"
#include "server/http/routes.h"
#include "server/store/jobs.h"

#include <math.h>
#include <stdlib.h>

static const double max_wait_seconds = 3600;
static const double recheck_seconds = 1; /* in case a notification is lost */

static bool read_job_filter(const request *call, job_filter *filter, json_t *labels,
                            error_info *err)
{
    const char *after = request_parameter(call, "after");
    const char *label = request_parameter(call, "label");
    uint64_t cursor = INT64_MAX;
    if (after && !options_parse_count("after", after, 0, INT64_MAX, &cursor, err))
        return request_refuse_cursor(err);
    *filter = (job_filter){.viewer = &call->caller,
                           .after = (int64_t)cursor,
                           .state = request_parameter(call, "state"),
                           .search = request_parameter(call, "search")};
    if (filter->state && !jobs_is_state(filter->state))
        return BAD(err, "state must be queued, running, done or cancelled");
    return request_limit(call, &filter->limit, err) &&
           (!label || job_spec_add_label(labels, label, err));
}

static bool list_jobs(request *call, job_filter *filter, error_info *err)
{
    size_t bytes = 0;
    return jobs_plan(call->db, filter, &bytes, err) &&
           request_claim_with_db(call, bytes * COST_TO_SEND, err) &&
           jobs_list(call->db, filter, &call->body, err);
}

static bool serve_matching(request *call, bool counts, error_info *err)
{
    job_filter filter;
    json_t *labels = json_object();
    bool ok = read_job_filter(call, &filter, labels, err) && request_db(call, err);
    char *dump = ok ? json_dumps(labels, JSON_COMPACT) : NULL;
    filter.labels = dump;
    ok = ok && (dump || error_no_memory(err)) &&
         (counts ? jobs_count(call->db, &filter, &call->body, err) : list_jobs(call, &filter, err));
    free(dump);
    json_decref(labels);
    return ok && reply_body(call);
}

bool route_list_jobs(request *call, error_info *err)
{
    return serve_matching(call, false, err);
}

bool route_count_jobs(request *call, error_info *err)
{
    return serve_matching(call, true, err);
}

static bool read_wait(const request *call, double *seconds)
{
    const char *text = request_parameter(call, "wait");
    if (!text)
        return true;
    char *end = NULL;
    double asked = strtod(text, &end);
    *seconds = fmin(asked, max_wait_seconds);
    return end != text && *end == '\0' && asked >= 0;
}

static bool reply_when_ended(request *call, double seconds, error_info *err)
{
    job_notify *notifier = call->context->notifier;
    double start = process_clock();
    for (;;) {
        uint64_t mark = job_notify_mark(notifier, call->name);
        json_t *job = request_job(call, call->name, err);
        if (!job)
            return false;
        double left = start + seconds - process_clock();
        if (jobs_has_ended(job) || left <= 0 || request_client_left(call) ||
            !job_notify_wait(notifier, call->name, mark, fmin(left, recheck_seconds))) {
            if (call->waited == 0 || access_confirm(call))
                return reply_json(call, MHD_HTTP_OK, job);
            json_decref(job);
            return false;
        }
        json_decref(job);
        call->waited = process_clock() - start;
    }
}

bool route_get_job(request *call, error_info *err)
{
    double seconds = 0;
    if (!read_wait(call, &seconds))
        return reply_problem(call, PROBLEM_BAD_REQUEST, "wait must be a number of seconds");
    if (seconds == 0)
        return reply_when_ended(call, 0, err);
    if (!request_begin_wait(call))
        return false;
    reply_when_ended(call, seconds, err);
    connection_limits_end_wait(call->context->limiter);
    return false;
}

static bool may_change_job(request *call, error_info *err)
{
    json_t *job = request_job(call, call->name, err);
    bool may = job && access_may_change(call, job);
    json_decref(job);
    return may;
}

bool route_cancel_job(request *call, error_info *err)
{
    if (!may_change_job(call, err) || !request_db(call, err) ||
        !jobs_cancel(call->db, call->name, err))
        return false;
    log_job(call->name, "cancelled%s%s", call->caller.number ? " by " : "", call->caller.name);
    return reply_when_ended(call, 0, err);
}

bool route_delete_job(request *call, error_info *err)
{
    bool found = false;
    if (!may_change_job(call, err) || !request_db(call, err) ||
        !jobs_delete(call->db, call->name, &found, err))
        return false;
    log_job(call->name, "deleted%s%s", call->caller.number ? " by " : "", call->caller.name);
    return found ? reply_bytes(call, MHD_HTTP_NO_CONTENT, (byte_buffer){0})
                 : reply_no_job(call, call->name);
}
