/* Gives each pair of kernels of two files a result. */
#include "common/base/deadline.h"
#include "common/base/time_share.h"
#include "worker/refine/counterparts.h"
#include "worker/refine/own_launch.h"
#include "worker/refine/paired_launch.h"
#include "worker/refine/versions.h"

typedef struct {
    const refine_request *request;
    compilation_unit_maker makers[SIDE_COUNT];
    compile_passes passes[SIDE_COUNT];
    const char *pipeline_name; /* or NULL, if no compiler is asked for */
    search_limits limits;
    counterpart_list pairs;
} file_pair;

typedef struct {
    file_pair *files;
    configured_kernel *first;
    const configured_kernel *second;
    bool has_own_directives;
    binding bounds[SIDE_COUNT];
    shared_accesses accesses[SIDE_COUNT];
    version_pair versions;
    error_info problem;
} pair_task;

static const chosen_model *model_of(const pair_task *self, size_t side)
{
    const refine_request *request = self->files->request;
    const compilation_unit *unit = self->first->unit ? self->first->unit : self->second->unit;
    litmus_dialect dialect = unit ? models_dialect_of(unit->module.code.family) : DIALECT_UNKNOWN;
    return request->dialect_models && dialect != DIALECT_UNKNOWN ? &request->dialect_models[dialect]
                                                                 : request->sides[side].model;
}

static bool bind_first(pair_task *self, arena *work)
{
    binding *bound = &self->bounds[BEFORE];
    if (!configured_kernel_bind(self->first, self->files->request->options, bound,
                                &self->accesses[BEFORE], work)) {
        self->problem = self->first->problem;
        if (!self->problem.at.file)
            self->problem.at.file = self->files->makers[BEFORE].source.name;
        return false;
    }
    bound->base.asked = paired_launch_no_final_condition();
    bound->base.allowed.count = bound->allowances.count = 0;
    bound->base.wants_buffers = false;
    return true;
}

static bool bind_second(pair_task *self, arena *work)
{
    binding *bound = &self->bounds[AFTER];
    const configured_kernel *second = self->second;
    self->problem = second->problem;
    if (!second->kernel ||
        !paired_launch_bind(bound, second->unit, second->kernel, work, &self->problem))
        return false;
    bound->base.lanes_converge = self->bounds[BEFORE].base.lanes_converge;
    bound->base.resident = self->bounds[BEFORE].base.resident;
    return (!self->has_own_directives ||
            own_launch_apply(bound, second->config, &self->bounds[BEFORE], &self->problem)) &&
           pairing_find(&self->versions.pairing, &self->bounds[BEFORE], bound, work,
                        &self->problem) &&
           (shared_access_find(&self->accesses[AFTER], &bound->base, work) ||
            error_no_memory(&self->problem));
}

static bool prepare_cases(pair_task *self, double deadline, arena *work)
{
    const file_pair *files = self->files;
    bool has_first = self->first->kernel || self->first->problem.code != ERROR_NONE;
    if ((has_first && !bind_first(self, work)) || !bind_second(self, work))
        return false;
    if (files->pipeline_name)
        self->versions.compiled = (compiled_version){&files->makers[AFTER], self->second->config,
                                                     &self->second->unit->passes_run};
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        kernel_case *job = &self->versions.cases[side];
        *job = (kernel_case){&self->bounds[side],
                             &self->accesses[side],
                             NULL,
                             files->request->options,
                             false,
                             files->limits,
                             work,
                             files->makers[AFTER].report};
        job->limits.deadline = deadline;
        if (!trial_choose_model(job, model_of(self, side), &self->problem))
            return false;
    }
    return true;
}

static void label(const pair_task *self, check_result *result)
{
    const chosen_model *model = model_of(self, AFTER);
    const compilation_unit *unit = self->second->unit && self->second->unit->compilers
                                       ? self->second->unit
                                       : self->first->unit;
    result_refinement *summary = self->versions.summary;
    summary->before = self->files->makers[BEFORE].source.name;
    summary->before_model = model_of(self, BEFORE)->name;
    summary->pipeline = self->files->pipeline_name;
    result->file = self->files->makers[AFTER].source.name;
    result->name = self->first->name ? self->first->name : self->second->name;
    result->model = model->name;
    result->model_hash = model->compiled ? models_for_kernels(model)->hash : NULL;
    result->compilers = unit ? unit->compilers : NULL;
    result->is_kernel = true;
    result->language = unit ? unit->module.code.language : LANGUAGE_OF_FAMILY;
    result->refinement = summary;
}

static bool refine_pair(void *context, size_t index, double deadline, void *found)
{
    file_pair *files = context;
    check_result *result = found;
    const compilation_unit_maker *maker = &files->makers[AFTER];
    double start = deadline_now();
    counterparts *pair = &files->pairs.items[index];
    pair_task self = {files, &pair->first, &pair->second, pair->has_own_directives,
                      .versions = {files->request, ARENA_NEW(maker->report, result_refinement, 1)}};
    if (!self.versions.summary)
        return false;
    arena *work = arena_create(files->limits.budget);
    bool ok = prepare_cases(&self, deadline, work)
                  ? versions_compare(&self.versions, result)
                  : trial_abandon(files->request->options, &self.problem, maker->report, result);
    ok = ok && (result->status != STATUS_ERROR ||
                compilation_unit_keep_position(maker, &result->error.at));
    arena_destroy(work);
    label(&self, result);
    result->seconds = deadline_now() - start;
    return ok;
}

static bool choose_passes(file_pair *self, arena *mem)
{
    const check_options *options = self->request->options;
    if (options->mode != MODE_COMPILER)
        return true;
    const char *own = options_last_text(options, TEXT_PASSES);
    unsigned level = (unsigned)option_or(options->optimize, 2);
    self->pipeline_name = own ? arena_format(mem, "%s", own) : arena_format(mem, "-O%u", level);
    self->passes[AFTER] =
        (compile_passes){own ? own : arena_format(mem, "default<O%u>", level), level, -1};
    for (size_t side = 0; side < SIDE_COUNT; side++)
        self->makers[side].passes = &self->passes[side];
    return self->pipeline_name && self->passes[AFTER].pipeline;
}

static file_report *refine_pairs(file_pair *self, arena *mem)
{
    compilation_unit_maker *first = &self->makers[BEFORE];
    compilation_unit_maker *second = &self->makers[AFTER];
    bool ok = counterparts_find(&self->pairs, first, second, self->request->may_lack_kernels);
    file_report *report = ARENA_NEW(mem, file_report, 1);
    check_result *results = ARENA_NEW(mem, check_result, self->pairs.count);
    ok = ok && report && results &&
         time_share_run(&(time_share){self->pairs.count, refine_pair, self, results,
                                      sizeof *results, self->limits.deadline, self->limits.budget});
    if (ok)
        *report = (file_report){
            mem, results, NULL, self->pairs.count, 0, second->headers.items, second->headers.count};
    return ok ? report : NULL;
}

file_report *refine_kernels(const refine_request *request)
{
    const check_options *options = request->options;
    memory_budget budget = {.limit = (size_t)options->memory_mib << 20};
    file_pair self = {request,
                      .limits = {deadline_now() + options->timeout, &budget, request->spare_cores}};
    arena *work = arena_create(&budget);
    arena *mem = arena_create(NULL);
    bool ok = work && mem;
    for (size_t side = 0; ok && side < SIDE_COUNT; side++) {
        source_text source = *request->sides[side].source;
        source.name = arena_format(mem, "%s", source.name);
        self.makers[side] = (compilation_unit_maker){
            source, request->sides[side].headers, options, self.limits.deadline, work, mem};
        self.makers[side].other_version = request->sides[!side].source->name;
        ok = source.name != NULL;
    }
    file_report *report = ok && choose_passes(&self, mem) ? refine_pairs(&self, mem) : NULL;
    arena_destroy(work);
    if (!report)
        arena_destroy(mem);
    return report;
}
