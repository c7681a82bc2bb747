/* The routes that give parts of a job's results. */
#include "common/result/abridged.h"
#include "server/http/access.h"
#include "server/http/routes.h"
#include "server/store/files.h"
#include "server/store/jobs.h"
#include "server/store/pages.h"
#include "server/store/support.h"
#include "server/store/wholes.h"

#include <string.h>

static bool read_query(const request *call, page_query *query, error_info *err)
{
    const char *same = request_parameter(call, "same");
    const char *abridged = request_parameter(call, "abridged");
    *query = (page_query){call->name,
                          .status = request_parameter(call, "status"),
                          .model = request_parameter(call, "model"),
                          .finding = request_parameter(call, "finding"),
                          .same = same,
                          .is_abridged = abridged && strcmp(abridged, "true") == 0};
    if (abridged && !query->is_abridged && strcmp(abridged, "false") != 0)
        return BAD(err, "abridged must be true or false");
    if (query->status && result_status_named(query->status) == STATUS_COUNT)
        return BAD(err, "status must be pass, fail, incomplete or error");
    if (same && strcmp(same, "true") != 0 && strcmp(same, "false") != 0 &&
        strcmp(same, "null") != 0)
        return BAD(err, "same must be true, false or null");
    return request_limit(call, &query->limit, err);
}

static bool serve_page(request *call, bool has_diffs, error_info *err)
{
    page_request page = {.has_diffs = has_diffs, .after_position = -1};
    const char *after = request_parameter(call, "after");
    page_plan plan = {0};
    bool ok = (!after || pages_set_cursor(&page, after) || request_refuse_cursor(err)) &&
              read_query(call, &page.query, err) && request_db(call, err) &&
              pages_plan(call->db, &page, &plan, err);
    if (ok && !plan.rows)
        return reply_no_job(call, call->name);
    ok = ok && request_claim_with_db(call, plan.documents * COST_TO_SEND, err) &&
         pages_read(call->db, &page, &plan, &call->body, err);
    PQclear(plan.rows);
    return ok && reply_body(call);
}

bool route_results(request *call, error_info *err)
{
    return serve_page(call, false, err);
}

bool route_diffs(request *call, error_info *err)
{
    return serve_page(call, true, err);
}

static bool read_files_request(const request *call, files_request *page, error_info *err)
{
    static const char *const details[] = {"brief", "results", "sources"};
    *page = (files_request){.axiom = request_parameter(call, "axiom"),
                            .search = request_parameter(call, "search")};
    const char *detail = request_parameter(call, "detail");
    while (detail && strcmp(details[page->detail], detail) != 0)
        if (++page->detail > DETAIL_SOURCES)
            return BAD(err, "detail must be brief, results or sources");
    const char *after = request_parameter(call, "after");
    uint64_t position = 0;
    if (after && !options_parse_count("after", after, 0, INT32_MAX, &position, err))
        return request_refuse_cursor(err);
    page->after = after ? (int64_t)position : -1;
    return read_query(call, &page->query, err);
}

/* A report has the files that a cancelled job did not reach as `incomplete` under each model. */
static bool asks_for_unchecked(const page_query *page, const json_t *job)
{
    const json_t *models = json_object_get(job, "models");
    bool has_model = !page->model;
    for (size_t i = 0; !has_model && i < json_array_size(models); i++)
        has_model = strcmp(json_string_value(json_array_get(models, i)), page->model) == 0;
    return jobs_was_cancelled(job) && has_model && !page->finding && page->status &&
           result_status_named(page->status) == STATUS_INCOMPLETE;
}

static bool read_files(request *call, const files_request *page, error_info *err)
{
    page_plan plan;
    bool ok = files_plan(call->db, page, &plan, err) &&
              request_claim_with_db(call, (plan.documents + plan.sources) * COST_TO_SEND, err) &&
              files_read(call->db, page, &plan, &call->body, err);
    PQclear(plan.rows);
    return ok;
}

static bool serve_files(request *call, bool counts, error_info *err)
{
    json_t *job = request_job(call, call->name, err);
    if (!job)
        return false;
    files_request page;
    bool ok = read_files_request(call, &page, err);
    page.takes_unchecked = ok && asks_for_unchecked(&page.query, job);
    json_decref(job);
    ok = ok && request_db(call, err) &&
         (counts ? files_count(call->db, &page, &call->body, err) : read_files(call, &page, err));
    return ok && reply_body(call);
}

bool route_files(request *call, error_info *err)
{
    return serve_files(call, false, err);
}

bool route_count_files(request *call, error_info *err)
{
    return serve_files(call, true, err);
}

bool route_support(request *call, error_info *err)
{
    support_sizes sizes;
    FILE *file = NULL;
    /* The job is looked up last, since one that was deleted meanwhile may have lost some files. */
    if (request_db(call, err) && support_measure(call->db, call->name, &sizes, err) &&
        request_claim_with_db(call, sizes.batch * COST_TO_SEND, err) &&
        (file = spool_open_file(err)) && support_write(call->db, call->name, file, err) &&
        access_find_job(call, call->name))
        reply_file(call, MHD_HTTP_OK, file);
    if (file)
        fclose(file);
    return false;
}

bool route_whole(request *call, error_info *err)
{
    const char *id = request_parameter(call, "id");
    if (!id)
        return reply_problem(call, PROBLEM_BAD_REQUEST,
                             "give the `whole.id` of an abridged result or diff as id");
    bool found = false;
    if (!request_db(call, err) || !wholes_find(call->db, call->name, id, &found, err))
        return false;
    if (!found)
        return reply_problem(call, PROBLEM_NOT_FOUND, "the job has no whole text '%.80s'", id);
    bytes_add_format(&call->body, "%c%s}", WHOLE_MARK, id);
    return call->body.failed ? error_no_memory(err) : reply_body(call);
}

bool route_axioms(request *call, error_info *err)
{
    return request_db(call, err) && files_count_axioms(call->db, call->name, &call->body, err) &&
           access_find_job(call, call->name) && reply_body(call);
}
