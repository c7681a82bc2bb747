#include "cli/commands/commands.h"

#include "cli/client/upload.h"
#include "cli/commands/console.h"
#include "cli/commands/progress.h"
#include "cli/commands/session.h"
#include "common/protocol/job_reader.h"

enum { EXIT_SIGNAL_BASE = 128, PATH_BYTES = 3 * sizeof(url_part) };

typedef struct {
    session run;
    client *link;
    json_t *jobs;    /* as last seen */
    json_t *support; /* of the last job that was read */
    const char *id;  /* of the job that is being read */
    bool is_baseline;
    uint64_t results; /* read of it */
    workload load;
} remote;

static size_t count_of(const json_t *job, const char *key)
{
    return (size_t)json_integer_value(json_object_get(job, key));
}

static bool has_ended(const json_t *job)
{
    return json_is_integer(json_object_get(job, "exit_code"));
}

static json_t *get_job(remote *self, const char *id, const char *rest, error_info *err)
{
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "/v1/jobs/%s%s", client_escape(id).text, rest);
    return client_get(self->link, path, err);
}

static json_t *get_page(remote *self, const char *rest, error_info *err)
{
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "/v1/jobs/%s%s", client_escape(self->id).text, rest);
    return client_get_page(self->link, path, err);
}

static bool add_job(remote *self, json_t *job, error_info *err)
{
    return job && (json_array_append_new(self->jobs, job) == 0 || error_no_memory(err));
}

static bool submit_sections(remote *self, error_info *err)
{
    const request *asked = self->run.asked;
    /* A small request first, so that a server that never answers times out quickly. An upload has a
     * much longer timeout. */
    json_t *greeting = client_get(self->link, "/v1/capabilities", err);
    bool ok = greeting != NULL;
    json_decref(greeting);
    for (size_t i = 0; ok && i < self->run.plan.sections.count; i++) {
        workload_release(&self->load);
        ok = workload_gather(&self->load, &self->run.plan.sections.items[i], asked, self->run.mem,
                             err) &&
             add_job(self, upload_workload(self->link, &self->load, asked, err), err);
    }
    return ok;
}

/* Says what the job's tasks are waiting for, but only after a few polls, since workers come and go.
 * `polls` counts, for each need, the answers in a row that named it. */
static bool tell_waits(const json_t *job, json_t **polls, progress *meter)
{
    enum { POLLS_BEFORE_TELLING = 3 };
    const json_t *waits = json_object_get(job, "waiting_for");
    json_t *counts = json_object();
    bool ok = counts != NULL;
    for (size_t i = 0; ok && i < json_array_size(waits); i++) {
        const json_t *wait = json_array_get(waits, i);
        size_t count = count_of(*polls, member_text(wait, "need")) + 1;
        ok = json_object_set_new(counts, member_text(wait, "need"),
                                 json_integer((json_int_t)count)) == 0;
        if (count != POLLS_BEFORE_TELLING)
            continue;
        char words[512];
        snprintf(words, sizeof words, "%s%s%.19s%s", member_text(wait, "description"),
                 *member_text(wait, "until") ? ", until " : "", member_text(wait, "until"),
                 *member_text(wait, "until") ? "Z" : "");
        source_make_printable(words);
        size_t tasks = count_of(wait, "tasks");
        progress_pause(meter);
        fprintf(stderr, "phasecheck: %zu %s for %s\n", tasks,
                tasks == 1 ? "task waits" : "tasks wait", words);
        progress_resume(meter);
    }
    json_decref(*polls);
    *polls = counts;
    return ok;
}

static bool await_jobs(remote *self, error_info *err)
{
    size_t tasks = 0;
    for (size_t i = 0; i < json_array_size(self->jobs); i++)
        tasks += count_of(json_array_get(self->jobs, i), "tasks");
    progress *meter = progress_start(tasks ? tasks : 1, err);
    bool ok = meter != NULL;
    for (size_t i = 0, before = 0; ok && i < json_array_size(self->jobs); i++) {
        json_t *job = json_array_get(self->jobs, i);
        json_t *polls = NULL;
        while (ok && !has_ended(job)) {
            job = get_job(self, member_text(job, "id"), "?wait=1", err);
            ok = job && json_array_set_new(self->jobs, i, job) == 0 &&
                 (tell_waits(job, &polls, meter) || error_no_memory(err));
            progress_set_count(meter, before + count_of(job, "done"));
        }
        json_decref(polls);
        before += count_of(job, "tasks");
    }
    if (meter)
        progress_stop(meter);
    return ok;
}

static json_t *fetch_page(void *context, const char *after, error_info *err)
{
    remote *self = context;
    char rest[sizeof(url_part) + 64];
    snprintf(rest, sizeof rest, "/files?limit=400&abridged=true&detail=%s%s%s",
             self->support ? "sources" : "results", after ? "&after=" : "",
             client_escape(after ? after : "").text);
    return get_page(self, rest, err);
}

static FILE *fetch_whole(void *context, const result_whole *whole, error_info *err)
{
    remote *self = context;
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "/v1/jobs/%s/whole?id=%s", client_escape(self->id).text,
             client_escape(whole->id).text);
    return client_download(self->link, path, whole->bytes, err);
}

static bool take_file(void *context, const file_report *report, const source_text *source,
                      error_info *err)
{
    remote *self = context;
    self->results += report->result_count;
    if (!self->is_baseline)
        return reporter_add(&self->run.out, report, source, err);
    for (size_t i = 0; i < report->result_count; i++)
        if (!baseline_add(self->run.base, &report->results[i]))
            return error_no_memory(err);
    return true;
}

static bool check_ended(const json_t *job, error_info *err)
{
    return has_ended(job) || error_set(err, ERROR_USAGE, NO_POS,
                                       "the job %s has not ended; `phasecheck wait` waits for it",
                                       member_text(job, "id"));
}

/* Results that went missing on the way must not read as a clean run. */
static bool read_job(remote *self, const json_t *job, bool quotes, error_info *err)
{
    self->id = member_text(job, "id");
    self->results = 0;
    json_decref(self->support);
    self->support = quotes ? get_page(self, "/support", err) : NULL;
    source_headers headers;
    job_reader reader = {job,       quotes ? &headers : NULL, self, fetch_page,
                         take_file, {self, fetch_whole}};
    if ((quotes && !self->support) ||
        !(job_reader_support(&headers, self->support, "header", self->run.mem) ||
          error_no_memory(err)) ||
        !job_reader_run(&reader, err))
        return false;
    uint64_t expected = 0;
    for (result_status status = 0; status < STATUS_COUNT; status++)
        expected += count_of(json_object_get(job, "summary"), result_status_name(status));
    return self->results >= expected ||
           error_set(err, ERROR_SYSTEM, NO_POS, "the job %s was deleted while it was being read",
                     self->id);
}

static bool read_base_job(remote *self, error_info *err)
{
    json_t *job = get_job(self, self->run.base_job, "", err);
    self->is_baseline = true;
    bool ok = job && check_ended(job, err) && read_job(self, job, false, err);
    self->is_baseline = false;
    json_decref(job);
    return ok;
}

/* `from` is NULL for a job that this run did not submit. */
static bool report_job(remote *self, const json_t *job, const section *from, error_info *err)
{
    report_format format = self->run.asked->format;
    reporter *out = &self->run.out;
    if (!check_ended(job, err) || !session_open(&self->run, err))
        return false;
    if (from)
        session_start_section(&self->run, from);
    else
        omissions_add_job(&out->omitted, job);
    /* The job's count also has the files that its pages do not name. */
    uint64_t skipped = out->totals.skipped + count_of(job, "skipped");
    bool ok = read_job(self, job, format != FORMAT_JSON && format != FORMAT_CSV, err);
    out->totals.skipped = skipped;
    return ok;
}

static bool carry_out(remote *self, bool submits, error_info *err)
{
    const request *asked = self->run.asked;
    bool ok = (!self->run.base_job || read_base_job(self, err)) &&
              (!submits || submit_sections(self, err));
    for (size_t i = 0; ok && !submits && i < asked->paths.count; i++)
        ok = add_job(self, get_job(self, asked->paths.items[i], "", err), err);
    for (size_t i = 0; ok && submits && asked->detaches && i < json_array_size(self->jobs); i++)
        terminal_line(&self->run.wanted.report, "%s",
                      member_text(json_array_get(self->jobs, i), "id"));
    if (submits && asked->detaches)
        return ok;
    ok = ok && (asked->action == COMMAND_FETCH || await_jobs(self, err));
    for (size_t i = 0; ok && i < json_array_size(self->jobs); i++)
        ok = report_job(self, json_array_get(self->jobs, i),
                        submits ? &self->run.plan.sections.items[i] : NULL, err);
    return ok;
}

static void cancel_jobs(const remote *self)
{
    for (size_t i = 0; i < json_array_size(self->jobs); i++) {
        error_info err;
        const json_t *job = json_array_get(self->jobs, i);
        json_t *answer =
            has_ended(job) ? NULL : client_cancel(self->link, member_text(job, "id"), &err);
        if (!has_ended(job))
            fprintf(stderr, "phasecheck: the job %s %s\n",
                    client_escape(member_text(job, "id")).text,
                    answer ? "is cancelled" : "could not be cancelled");
        json_decref(answer);
    }
}

int command_submit(const request *asked, arena *mem)
{
    error_info err;
    remote self = {.jobs = json_array()};
    bool submits = asked->action != COMMAND_WAIT && asked->action != COMMAND_FETCH;
    bool ok = session_prepare(&self.run, asked, mem, &err) &&
              (self.link = client_open(asked, &err)) && carry_out(&self, submits, &err);
    int signal_number = client_take_signal();
    if (signal_number && submits)
        cancel_jobs(&self);
    for (size_t i = 0; !ok && !signal_number && submits && i < json_array_size(self.jobs); i++)
        fprintf(stderr, "phasecheck: the job %s is on the server\n",
                client_escape(member_text(json_array_get(self.jobs, i), "id")).text);
    source_headers models = {0};
    source_finder finder = source_finder_among(&models);
    ok = ok && (job_reader_support(&models, self.support, "model", mem) || error_no_memory(&err));
    int status = session_end(&self.run, ok && !signal_number, &finder, signal_number ? NULL : &err);
    workload_release(&self.load);
    json_decref(self.support);
    json_decref(self.jobs);
    client_close(self.link);
    return signal_number ? EXIT_SIGNAL_BASE + signal_number : status;
}
