#include "worker/kernel/kernels.h"

#include "common/deadline.h"
#include "worker/front/capabilities.h"
#include "worker/kernel/merge.h"
#include "worker/kernel/subjects.h"
#include "worker/refine/kernel_diff.h"

#include <string.h>

typedef struct {
    const kernels_request *request;
    unit_maker maker;
    search_limits limits;
    subject_list subjects;
    size_t searches_left;
} file_check;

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
    error_info cause;
    if (!trial_choose_model(&job, model, &cause))
        return abandon(self, cause, result);
    double start = deadline_now();
    job.limits.deadline = start + (job.limits.deadline - start) / (double)self->searches_left;
    survey trials;
    if (!survey_run(&trials, &job) || !merge_survey(&trials, result))
        return false;
    if (!result->engine)
        result->engine = job.is_general ? "enumerate" : "explore";
    result->seconds = deadline_now() - start;
    return result->status != STATUS_ERROR || unit_keep_position(&self->maker, &result->error.at);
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

static bool check_subject(file_check *self, subject *checked, check_result *results,
                          check_diff *diffs)
{
    const chosen_model *models = self->request->models;
    if (self->request->shader_model && checked->unit &&
        checked->unit->module.code.family == FAMILY_VULKAN)
        models = self->request->shader_model;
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
    bool is_ready = subject_bind(checked, job.options, &bound, &reach, job.work);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++, self->searches_left--) {
        if (!models[i].compiled || !is_ready)
            ok = abandon(self, models[i].compiled ? checked->problem : models[i].mistake,
                         &results[i]);
        else
            ok = check_under(self, job, &models[i], &results[i]);
        label(self, checked, &models[i], &results[i]);
        ok = ok && (!is_ready || capabilities_note_kernel(&results[i], &checked->unit->module,
                                                          reach.is_shared, self->maker.report));
    }
    for (size_t i = 1; ok && i < count; i++) {
        diffs[i - 1] = (check_diff){.sides = {{.result = &results[0]}, {.result = &results[i]}}};
        ok = !is_ready ||
             kernel_diff_compare(&job, (const chosen_model *const[]){&models[0], &models[i]},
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
        ok && maker->source.name && subjects_find(&self.subjects, maker, request->may_lack_kernels)
            ? check_subjects(&self)
            : NULL;
    arena_destroy(maker->work);
    if (!report)
        arena_destroy(maker->report);
    return report;
}
