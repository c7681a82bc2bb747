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
    change_log *changes; /* if not NULL, files are compared with `base`, not added to it */
    bool *has_marks;
    const support_set *support; /* if the report quotes sources, or else NULL */
    size_t support_bytes;
} walk;

static json_t *parse(byte_buffer *text, bool ok, error_info *err)
{
    json_t *value = ok ? json_loadb(text->data, text->size, JSON_ALLOW_NUL, NULL) : NULL;
    if (ok && !value)
        error_no_memory(err);
    bytes_free(text);
    return value;
}

/* Other requests get the connection between pages. */
static json_t *fetch_page(void *context, const char *after, error_info *err)
{
    walk *self = context;
    byte_buffer text = {0};
    page_plan plan = {0};
    self->page.after = after ? strtoll(after, NULL, 10) : -1;
    bool ok = (!request_client_left(self->call) ||
               error_set(err, ERROR_USAGE, NO_POS, "the client has left")) &&
              request_db(self->call, err) && files_plan(self->call->db, &self->page, &plan, err) &&
              request_claim_with_db(
                  self->call, plan.documents * COST_TO_PARSE + plan.sources * COST_TO_SEND, err) &&
              files_read(self->call->db, &self->page, &plan, &text, err);
    PQclear(plan.rows);
    request_return_db(self->call);
    return parse(&text, ok, err);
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

static bool walk_job(walk self, const json_t *job, error_info *err)
{
    source_headers headers = {0};
    if (self.support)
        headers = (source_headers){self.support->headers.items, self.support->headers.count};
    self.page.job = json_string_value(json_object_get(job, "id"));
    self.page.limit = FILES_PER_PAGE;
    self.page.detail = self.support ? DETAIL_SOURCES : DETAIL_RESULTS;
    json_t *still = NULL;
    self.page.is_abridged = true;
    job_reader reader = {
        job,       self.support ? &headers : NULL,
        &self,     fetch_page,
        take_file, {self.call->context->connections, open_whole, .writes_marks = true}};
    bool ok = job_reader_run(&reader, err) && request_db(self.call, err) &&
              jobs_get(self.call->db, self.page.job, &still, err) &&
              (still || error_set(err, ERROR_USAGE, NO_POS, "the job was deleted meanwhile"));
    json_decref(still);
    if (self.has_marks)
        *self.has_marks = reader.wholes.has_written_mark;
    request_return_db(self.call);
    return ok;
}

/* On failure it answers the request, and gives NULL. */
static json_t *fetch_ended_job(request *call, const char *id)
{
    json_t *job = request_job(call, id);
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
    bool ok = (!self->support ||
               (request_db(call, err) && support_measure(call->db, call->name, &sizes, err))) &&
              request_claim_for_job(
                  call, sizes.names + sizes.content + count_results(job) * REPORTED_BYTES, err);
    self->support_bytes = sizes.content;
    return ok &&
           (sizes.names == 0 || (request_claim_with_db(call, sizes.batch * COST_TO_SEND, err) &&
                                 support_load(call->db, call->name, set, err)));
}

static bool write_report(request *call, const json_t *job, report_format format, FILE *file,
                         bool *has_marks, error_info *err)
{
    support_set support = {0};
    reporter out;
    bool quotes = format == FORMAT_TEXT || format == FORMAT_JUNIT;
    walk self = {call, .out = &out, .support = quotes ? &support : NULL};
    self.has_marks = has_marks;
    if (!load_support(&self, job, &support, err)) {
        support_release(&support);
        return false;
    }
    source_headers models = {support.models.items, support.models.count};
    source_finder finder = source_finder_among(&models);
    bool ok = reporter_open(&out, &(report_plan){format, .report.out = file}, err);
    if (ok)
        omissions_add_job(&out.omitted, job);
    ok = ok && walk_job(self, job, err);
    out.totals.skipped = (uint64_t)json_integer_value(json_object_get(job, "skipped"));
    ok = ok && reporter_close(&out, &finder, err) &&
         ((fflush(file) == 0 && !ferror(file)) || spool_fail(err));
    reporter_release(&out);
    support_release(&support);
    return ok;
}

/* The report goes to a file first, so that a failure cannot give half a report with status 200. */
bool route_report(request *call)
{
    error_info err;
    report_format format = FORMAT_JSON;
    const char *name = request_parameter(call, "format");
    if (name && !report_format_named(name, &format, &err))
        return reply_error(call, &err);
    json_t *job = fetch_ended_job(call, call->name);
    if (!job)
        return false;
    FILE *file = spool_open_file(&err);
    bool has_marks = false;
    if (!file || !write_report(call, job, format, file, &has_marks, &err))
        reply_error(call, &err);
    else if (has_marks)
        reply_stream(call, file, true);
    else
        reply_file(call, report_media_type(format), file);
    if (file)
        fclose(file);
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

static bool compare(request *call, const json_t *job, const json_t *base)
{
    error_info err;
    change_log changes = {arena_create(NULL)};
    baseline *known = changes.mem ? baseline_create(checker_has_model, changes.mem) : NULL;
    /* Files whose results are the same in both need not be read. */
    bool ok =
        (known || error_no_memory(&err)) &&
        request_claim_for_job(call, (count_results(job) + count_results(base)) * COMPARED_BYTES,
                              &err) &&
        walk_job((walk){call, {.unlike = call->name}, .base = known}, base, &err) &&
        walk_job((walk){call, {.unlike = call->second_name}, .base = known, .changes = &changes},
                 job, &err);
    if (ok) {
        baseline_gate(known).finish(known, &changes);
        reply_json(call, MHD_HTTP_OK, comparison_of(&changes, job, base));
    }
    arena_destroy(changes.mem);
    return !ok && reply_error(call, &err);
}

bool route_compare(request *call)
{
    json_t *job = fetch_ended_job(call, call->name);
    json_t *base = job ? fetch_ended_job(call, call->second_name) : NULL;
    if (base)
        compare(call, job, base);
    json_decref(job);
    json_decref(base);
    return false;
}
