/* The routes that go through a whole job: its report, and its comparison with another. */
#include "common/os/spool.h"
#include "common/protocol/job_reader.h"
#include "common/report/reporter.h"
#include "common/result/baseline.h"
#include "common/result/status.h"
#include "server/http/routes.h"
#include "server/store/files.h"
#include "server/store/jobs.h"
#include "server/store/support.h"
#include "server/store/wholes.h"
#include "worker/checker.h"

#include <stdlib.h>

enum { FILES_PER_PAGE = 200 };

/* The memory that a report, and a comparison, keep for each result until they end. */
enum { REPORTED_BYTES = 160, COMPARED_BYTES = 1000 };

typedef struct {
    request *call;
    files_request page;
    reporter *out; /* one of these two takes the files */
    baseline *base;
    change_log *changes;        /* if not NULL, files are compared with `base`, not added to it */
    bool has_marks;             /* the report has some, once the walk is over */
    const support_set *support; /* if the report quotes sources, or else NULL */
    size_t support_bytes;
} walk;

/* Other requests get the connection between pages. */
static json_t *fetch_page(void *context, const char *after, error_info *err)
{
    walk *self = context;
    byte_buffer text = {0};
    page_plan plan = {0};
    self->page.after = after ? strtoll(after, NULL, 10) : -1;
    bool ok = (!request_client_left(self->call) || BAD(err, "the client has left")) &&
              request_db(self->call, err) && files_plan(self->call->db, &self->page, &plan, err) &&
              request_claim_with_db(
                  self->call, plan.documents * COST_TO_PARSE + plan.sources * COST_TO_SEND, err) &&
              files_read(self->call->db, &self->page, &plan, &text, err);
    PQclear(plan.rows);
    request_return_db(self->call);
    json_t *page = ok ? json_loadb(text.data, text.size, JSON_ALLOW_NUL, NULL) : NULL;
    if (ok && !page)
        error_no_memory(err);
    bytes_free(&text);
    return page;
}

static FILE *open_whole(void *connections, const result_whole *whole, error_info *err)
{
    FILE *file = wholes_open(connections, whole->id);
    if (!file)
        error_no_memory(err);
    return file;
}

static size_t count_results(const json_t *job)
{
    size_t models = json_array_size(json_object_get(job, "models"));
    return (size_t)json_integer_value(json_object_get(job, "tasks")) * (models ? models : 1);
}

static bool take_file(void *context, const file_report *report, const source_text *source,
                      error_info *err)
{
    walk *self = context;
    if (self->support && self->support->texts)
        spool_note_read(self->support->texts, self->support_bytes);
    if (self->out)
        return reporter_add(self->out, report, source, err);
    if (self->changes && changes_start_file(self->changes, report))
        baseline_gate(self->base).judge(self->base, report, NULL, self->changes);
    for (size_t i = 0; !self->changes && i < report->result_count; i++)
        if (!baseline_add(self->base, &report->results[i]))
            return error_no_memory(err);
    return true;
}

static bool walk_job(walk *self, const json_t *job, error_info *err)
{
    source_headers headers = {0};
    if (self->support)
        headers = (source_headers){self->support->headers.items, self->support->headers.count};
    const char *id = json_string_value(json_object_get(job, "id"));
    self->page.query = (page_query){id, FILES_PER_PAGE, .is_abridged = true};
    self->page.detail = self->support ? DETAIL_SOURCES : DETAIL_RESULTS;
    json_t *still = NULL;
    job_reader reader = {
        job,       self->support ? &headers : NULL,
        self,      fetch_page,
        take_file, {self->call->context->connections, open_whole, .writes_marks = true}};
    bool ok = job_reader_run(&reader, err) && request_db(self->call, err) &&
              jobs_get(self->call->db, id, &still, err) &&
              (still || BAD(err, "the job was deleted meanwhile"));
    json_decref(still);
    self->has_marks = reader.wholes.has_written_mark;
    request_return_db(self->call);
    return ok;
}

/* It fails as request_job does. */
static json_t *fetch_ended_job(request *call, const char *id, error_info *err)
{
    json_t *job = request_job(call, id, err);
    if (!job || jobs_has_ended(job))
        return job;
    reply_problem(call, PROBLEM_CONFLICT, "the job %s has not ended; GET it with ?wait= first", id);
    json_decref(job);
    return NULL;
}

/* Loads the job's headers and models if the report quotes them, and claims the report's memory. */
static bool load_support(walk *self, const json_t *job, support_set *set, error_info *err)
{
    request *call = self->call;
    support_sizes sizes = {0};
    if (self->support &&
        (!request_db(call, err) || !support_measure(call->db, call->name, &sizes, err)))
        return false;
    self->support_bytes = sizes.content;
    size_t bytes = sizes.names + sizes.content + count_results(job) * REPORTED_BYTES;
    return request_claim_for_job(call, bytes, err) &&
           (sizes.names == 0 || (request_claim_with_db(call, sizes.batch * COST_TO_SEND, err) &&
                                 support_load(call->db, call->name, set, err)));
}

static bool write_report(walk *self, const json_t *job, const support_set *support,
                         const report_plan *plan, error_info *err)
{
    source_headers models = {support->models.items, support->models.count};
    source_finder finder = source_finder_among(&models);
    bool ok = reporter_open(self->out, plan, err);
    if (ok)
        omissions_add_job(&self->out->omitted, job);
    ok = ok && walk_job(self, job, err);
    self->out->totals.skipped = (uint64_t)json_integer_value(json_object_get(job, "skipped"));
    ok = ok && reporter_close(self->out, &finder, err) &&
         ((fflush(plan->report.out) == 0 && !ferror(plan->report.out)) || spool_fail(err));
    reporter_release(self->out);
    return ok;
}

/* The report goes to a file first, so that a failure cannot give half a report with status 200. */
bool route_report(request *call, error_info *err)
{
    report_format format = FORMAT_JSON;
    const char *name = request_parameter(call, "format");
    if (name && !report_format_named(name, &format, err))
        return false;
    json_t *job = fetch_ended_job(call, call->name, err);
    FILE *file = job ? spool_open_file(err) : NULL;
    support_set support = {0};
    reporter out;
    bool quotes = format == FORMAT_TEXT || format == FORMAT_JUNIT || format == FORMAT_SARIF;
    walk self = {call, .out = &out, .support = quotes ? &support : NULL};
    bool ok = file && load_support(&self, job, &support, err) &&
              write_report(&self, job, &support, &(report_plan){format, .report.out = file}, err);
    call->content_type = report_media_type(format);
    if (ok && self.has_marks)
        reply_stream(call, file, true);
    else if (ok)
        reply_file(call, MHD_HTTP_OK, file);
    if (file)
        fclose(file);
    support_release(&support);
    json_decref(job);
    return false;
}

static json_t *comparison_of(const change_log *changes, const json_t *job, const json_t *base)
{
    uint64_t counts[STATUS_COUNT];
    jobs_count_statuses(job, counts);
    counts[STATUS_FAIL] = changes->deviations;
    json_t *answer = json_pack("{sO sO si}", "job", json_object_get(job, "id"), "base",
                               json_object_get(base, "id"), "exit_code", result_exit_code(counts));
    if (!changes->failed && json_object_update_new(answer, changes_to_json(changes)) == 0)
        return answer;
    json_decref(answer);
    return NULL;
}

bool route_compare(request *call, error_info *err)
{
    json_t *job = fetch_ended_job(call, call->name, err);
    json_t *base = job ? fetch_ended_job(call, call->second_name, err) : NULL;
    change_log changes = {arena_create(NULL)};
    baseline *known = changes.mem ? baseline_create(checker_has_model, changes.mem) : NULL;
    /* Files whose results are the same in both need not be read. */
    walk earlier = {call, {.unlike = call->name}, .base = known};
    walk later = {call, {.unlike = call->second_name}, .base = known, .changes = &changes};
    size_t bytes = (count_results(job) + count_results(base)) * COMPARED_BYTES;
    if (base && (known || error_no_memory(err)) && request_claim_for_job(call, bytes, err) &&
        walk_job(&earlier, base, err) && walk_job(&later, job, err)) {
        baseline_gate(known).finish(known, &changes);
        reply_json(call, MHD_HTTP_OK, comparison_of(&changes, job, base));
    }
    arena_destroy(changes.mem);
    json_decref(job);
    json_decref(base);
    return false;
}
