#include "worker/kernel/kernels.h"

#include "common/deadline.h"
#include "worker/kernel/merge.h"
#include "worker/kernel/unit.h"

#include <string.h>
#include <strings.h>

/* What gets one result under each model. */
typedef struct {
    const configuration *config;
    const kernel_unit *unit;    /* or NULL */
    const kernel_entry *kernel; /* NULL if there is a problem */
    const char *name;
    error_info problem;
} subject;

typedef struct {
    const kernels_request *request;
    unit_maker maker;
    search_limits limits;
    LIST(subject) subjects;
    size_t searches_left;
} file_check;

static bool add_subject(file_check *self, subject next)
{
    arena *report = self->maker.report;
    if (next.name && !(next.name = arena_string(report, next.name, strlen(next.name))))
        return false;
    return LIST_ADD(report, self->subjects, next);
}

static void refuse_name(subject *next, const kernel_module *module, arena *mem)
{
    const char *names = "";
    for (size_t i = 0; names && i < module->kernels.count; i++)
        names =
            arena_format(mem, "%.300s%s%s", names, i ? ", " : "", module->kernels.items[i].name);
    error_set(&next->problem, ERROR_USAGE, next->config->at,
              "there is no kernel `%.100s`; the file has %s", next->name, names ? names : "others");
}

/* A file that is only ever included need not compile by itself. */
static bool is_fragment(const source_text *source)
{
    static const char keyword[] = "kernel";
    for (size_t i = 0; i + strlen(keyword) <= source->size; i++)
        if (strncasecmp(source->text + i, keyword, strlen(keyword)) == 0)
            return false;
    return source_has_extension(source->name, ".cl");
}

static bool add_configuration(file_check *self, const configuration *config)
{
    const kernel_unit *unit = unit_make(&self->maker, config);
    if (!unit)
        return false;
    subject next = {config, unit, NULL, config->kernel, unit->problem};
    size_t before = self->subjects.count;
    for (size_t i = 0; i < unit->module.kernels.count; i++) {
        const kernel_entry *each = &unit->module.kernels.items[i];
        if (config->kernel && strcmp(config->kernel, each->name) != 0)
            continue;
        subject found = {config, unit, each->problem ? NULL : each, each->name,
                         each->problem ? *each->problem : unit->problem};
        if (!add_subject(self, found))
            return false;
    }
    if (self->subjects.count > before)
        return true;
    bool is_built = unit->problem.code == ERROR_NONE;
    /* Across a folder, --kernel picks the files that have that kernel. */
    if (self->request->may_lack_kernels && config->at.line == 0 && is_built)
        return true;
    if (is_built && unit->module.kernels.count > 0)
        refuse_name(&next, &unit->module, self->maker.work);
    else if (is_built)
        error_set(&next.problem, ERROR_USAGE, NO_POS, "there is no kernel in this file");
    else if (self->request->may_lack_kernels && unit->problem.code == ERROR_SYNTAX &&
             is_fragment(&self->maker.source))
        return true;
    return add_subject(self, next);
}

static bool find_subjects(file_check *self)
{
    configuration_list configs = {0};
    subject whole_file = {0};
    if (!directives_find(&configs, &self->maker.source, self->request->options, self->maker.work,
                         &whole_file.problem))
        return add_subject(self, whole_file);
    for (size_t i = 0; i < configs.count; i++)
        if (!add_configuration(self, &configs.items[i]))
            return false;
    return true;
}

static bool abandon(const file_check *self, error_info cause, check_result *result)
{
    return unit_keep_position(&self->maker, &cause.at) &&
           trial_abandon(self->request->options, &cause, self->maker.report, result);
}

/* Each search is sure of an equal part of the time left, so that a slow one cannot starve the rest.
 */
static bool check_under(const file_check *self, kernel_case job, const chosen_model *model,
                        check_result *result)
{
    check_engine engine = job.options->engine;
    if (engine == ENGINE_EXPLORE && !model->suits_explore) {
        error_info cause;
        error_set(&cause, ERROR_USAGE, NO_POS,
                  "the engine explore has the rules of opencl-phased built in, and cannot check a "
                  "kernel under %s; use --engine enumerate",
                  model->name);
        return abandon(self, cause, result);
    }
    double start = deadline_now();
    job.limits.deadline = start + (job.limits.deadline - start) / (double)self->searches_left;
    job.model = model->compiled;
    job.is_general = engine == ENGINE_ENUMERATE || !model->suits_explore;
    survey trials;
    if (!survey_run(&trials, &job) || !merge_survey(&trials, result))
        return false;
    result->engine = job.is_general ? "enumerate" : "explore";
    result->seconds = deadline_now() - start;
    return result->status != STATUS_ERROR || unit_keep_position(&self->maker, &result->error.at);
}

/* Axioms are named on the first guess. */
static bool compare(const kernel_case *job, const cat_model *const models[2], check_diff *diff)
{
    if (!diff->sides[0].result->complete || !diff->sides[1].result->complete)
        return true;
    guess choice = {shapes_choose(job->bound, job->reach, true).sizes[0], FILL_MATCHING, NO_INDEX,
                    FILL_MATCHING};
    launch whole;
    if (!filling_apply(&whole, job->bound, &choice, job->work))
        return true;
    whole.wants_buffers = false;
    kernel_task task = {&whole,    NULL,        job->options,         job->limits,
                        job->work, job->report, &(launch_coverage){0}};
    return enumerate_kernel_diff(&task, models, diff);
}

static void label(const file_check *self, const subject *checked, const chosen_model *model,
                  check_result *result)
{
    result->file = self->maker.source.name;
    result->name = checked->name;
    result->model = model->name;
    result->model_hash = model->compiled ? model->compiled->hash : NULL;
    result->compilers = checked->unit ? checked->unit->compilers : NULL;
    result->is_kernel = true;
}

static bool prepare(const file_check *self, subject *checked, binding *bound, kernel_reach *reach,
                    arena *work)
{
    if (!checked->kernel)
        return false;
    if (!work)
        return error_no_memory(&checked->problem);
    binding_request request = {&checked->unit->module, checked->kernel, checked->config,
                               self->request->options, work};
    return directives_bind(bound, &request, &checked->problem) &&
           (reach_find(reach, &bound->base, work) || error_no_memory(&checked->problem));
}

static bool check_subject(file_check *self, subject *checked, check_result *results,
                          check_diff *diffs)
{
    const chosen_model *models = self->request->models;
    size_t count = self->request->model_count;
    binding bound;
    kernel_reach reach;
    kernel_case job = {&bound,
                       &reach,
                       NULL,
                       self->request->options,
                       false,
                       self->limits,
                       arena_create(self->limits.budget),
                       self->maker.report};
    bool is_ready = prepare(self, checked, &bound, &reach, job.work);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++, self->searches_left--) {
        if (!models[i].compiled || !is_ready)
            ok = abandon(self, models[i].compiled ? checked->problem : models[i].mistake,
                         &results[i]);
        else
            ok = check_under(self, job, &models[i], &results[i]);
        label(self, checked, &models[i], &results[i]);
    }
    for (size_t i = 1; ok && i < count; i++) {
        diffs[i - 1] = (check_diff){.sides = {{.result = &results[0]}, {.result = &results[i]}}};
        ok = !is_ready ||
             compare(&job, (const cat_model *const[]){models[0].compiled, models[i].compiled},
                     &diffs[i - 1]);
    }
    arena_destroy(job.work);
    return ok;
}

static file_report *check_subjects(file_check *self)
{
    arena *mem = self->maker.report;
    size_t models = self->request->model_count;
    size_t count = self->subjects.count;
    file_report *report = ARENA_NEW(mem, file_report, 1);
    check_result *results = ARENA_NEW(mem, check_result, count * models);
    check_diff *diffs = ARENA_NEW(mem, check_diff, count * (models - 1));
    if (!report || !results || !diffs)
        return NULL;
    *report = (file_report){mem,
                            results,
                            diffs,
                            count * models,
                            count * (models - 1),
                            self->maker.headers.items,
                            self->maker.headers.count};
    self->searches_left = count * models;
    for (size_t i = 0; i < count; i++)
        if (!check_subject(self, &self->subjects.items[i], results + i * models,
                           diffs + i * (models - 1)))
            return NULL;
    return report;
}

file_report *kernels_check(const kernels_request *request)
{
    const check_options *options = request->options;
    memory_budget budget = {.limit = (size_t)options->memory_mib << 20};
    double deadline = deadline_now() + options->timeout;
    file_check self = {request,
                       {*request->source, request->headers, options, deadline,
                        arena_create(&budget), .report = arena_create(NULL)},
                       .limits = {deadline, &budget, request->spare_cores}};
    unit_maker *maker = &self.maker;
    bool ok = maker->work && maker->report;
    if (ok)
        maker->source.name =
            arena_string(maker->report, maker->source.name, strlen(maker->source.name));
    file_report *report =
        ok && maker->source.name && find_subjects(&self) ? check_subjects(&self) : NULL;
    arena_destroy(maker->work);
    if (!report)
        arena_destroy(maker->report);
    return report;
}
