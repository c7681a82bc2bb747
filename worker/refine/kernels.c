/* Pairs the kernels of two files, and holds each pair to every launch that `check` would try. */
#include "common/deadline.h"
#include "worker/kernel/merge.h"
#include "worker/kernel/subjects.h"
#include "worker/refine/culprit.h"

#include <string.h>

typedef struct {
    const refine_request *request;
    unit_maker makers[SIDE_COUNT];
    compile_passes passes[SIDE_COUNT];
    const char *pipeline_name; /* or NULL, if no compiler is asked for */
    search_limits limits;
    subject_list subjects;
    configuration_list second_configs;
} file_pair;

typedef struct {
    file_pair *files;
    subject *first;
    subject second;
    contest rules;
    ruling verdict;
    result_refinement *held;
    uint64_t executions;
    error_info problem;
} kernel_pair;

static bool is_for(const configuration *config, const char *kernel)
{
    return !config->kernel || strcmp(config->kernel, kernel) == 0;
}

/* A second file that has directives is compiled by them, and one that has none as the first is. */
static const configuration *second_configuration(const file_pair *files, const subject *first)
{
    size_t earlier = 0;
    for (const subject *each = files->subjects.items; each < first; each++)
        earlier += each->name && strcmp(each->name, first->name) == 0;
    const configuration *found = first->config;
    for (size_t i = 0; i < files->second_configs.count; i++) {
        const configuration *each = &files->second_configs.items[i];
        bool is_own = each->lines.count > 0 && !each->lines.items[0].option;
        if (!is_for(each, first->name))
            continue;
        found = is_own ? each : found;
        if (earlier-- == 0)
            break;
    }
    return found;
}

static bool find_second(kernel_pair *self)
{
    const subject *first = self->first;
    subject *second = &self->second;
    second->config = second_configuration(self->files, first);
    second->unit = unit_make(&self->files->makers[AFTER], second->config);
    if (!second->unit)
        return error_no_memory(&self->problem);
    const kernel_module *module = &second->unit->module;
    bool is_only = module->kernels.count == 1 && first->unit->module.kernels.count == 1;
    for (size_t i = 0; i < module->kernels.count; i++)
        if (is_only || strcmp(module->kernels.items[i].name, first->name) == 0)
            second->kernel = &module->kernels.items[i];
    self->problem = second->kernel && second->kernel->problem ? *second->kernel->problem
                                                              : second->unit->problem;
    if (self->problem.code != ERROR_NONE)
        return false;
    if (!second->kernel)
        return error_set(&self->problem, ERROR_USAGE, NO_POS,
                         "there is no kernel `%.100s`, which %s has", first->name,
                         self->files->makers[BEFORE].source.name);
    kernel_version *versions = self->rules.versions;
    versions[BEFORE] = (kernel_version){&first->unit->module, first->kernel};
    versions[AFTER] = (kernel_version){module, second->kernel};
    return mirror_check_arguments(&versions[BEFORE], &versions[AFTER], &self->problem);
}

static void explain_failure(kernel_pair *self, const survey *done)
{
    ruling *verdict = &self->verdict;
    describer *out = &verdict->out;
    const guess *choice = &self->rules.choice;
    result_finding *findings = verdict->findings.items;
    if (done->has_open_sizes)
        ruling_assume(verdict,
                      DESCRIBE(out, "the new behaviour shows with %s",
                               describe_checked(out, shapes_spell(&choice->sizes, out->mem))));
    if (done->has_open_inputs)
        ruling_assume(verdict, DESCRIBE(out, "the new behaviour shows with %s",
                                        filling_describe(choice->inputs)));
    if (!self->files->pipeline_name)
        return;
    const result_finding *shown = &findings[verdict->findings.count - 1];
    culprit_request request = {self->rules, &self->files->makers[AFTER], self->second.config,
                               &self->second.unit->passes_run,
                               shown->access_count ? shown->accesses[0].at : NO_POS};
    culprit_find(&request, verdict, self->held);
    for (size_t i = 0; self->held->pass && i < verdict->findings.count; i++)
        findings[i].message =
            DESCRIBE(out, "%s; it starts with %s", findings[i].message, self->held->pass);
}

/* Stops at the first launch that shows new behaviour. */
static bool hold_contests(kernel_pair *self, const survey *done)
{
    size_t held_count = 0;
    filling last = done->has_open_inputs ? FILL_ONES : FILL_MATCHING;
    for (size_t shape = 0; shape < done->tried_count; shape++) {
        for (filling inputs = 0; !done->tried[shape].is_dismissed && inputs <= last; inputs++) {
            const trial *tried = done->tried[shape].trials[inputs];
            if (inputs == FILL_ZEROS ||
                (tried && inputs != FILL_MATCHING && !tried->result.complete))
                continue;
            self->rules.choice = (guess){done->shapes.sizes[shape], inputs, NO_INDEX, inputs};
            contest rules = self->rules;
            /* A guess may loop for ever. */
            double soon = deadline_now() + done->slice;
            if (!tried && soon < rules.cases[BEFORE].limits.deadline)
                rules.cases[BEFORE].limits.deadline = soon;
            contest_end end =
                contest_hold(&rules, &self->verdict, &self->executions, &self->problem);
            if (end == CONTEST_FAILED)
                return false;
            held_count += end == CONTEST_HELD;
            if (self->verdict.has_new_behaviour)
                return true;
        }
    }
    if (held_count == 0)
        ruling_doubt(&self->verdict, "guess",
                     "no launch that was guessed suits the kernel; state its sizes and inputs");
    return true;
}

/* A compiler may do as it likes with code that is undefined. */
static void excuse_compiler(ruling *verdict, const result_finding *fault)
{
    for (size_t i = 0; i < verdict->findings.count; i++)
        ruling_warn(verdict, verdict->findings.items[i].accesses[0].at,
                    verdict->findings.items[i].message);
    verdict->findings.count = 0;
    verdict->has_new_behaviour = false;
    ruling_doubt(verdict, "undefined",
                 DESCRIBE(&verdict->out,
                          "the compiled code differs, but the source already has a fault (%s), so "
                          "the compiler is not to blame",
                          result_finding_name(fault->kind)));
}

static bool compare_versions(kernel_pair *self, check_result *result)
{
    ruling *verdict = &self->verdict;
    const kernel_case *cases = self->rules.cases;
    survey done;
    check_result before;
    if (!survey_run(&done, &cases[BEFORE]) || !merge_survey(&done, &before))
        return error_no_memory(&self->problem);
    if (before.status == STATUS_ERROR) {
        self->problem = before.error;
        return false;
    }
    ruling_take_notes(verdict, &before);
    bool is_guessed = done.has_open_inputs || done.has_open_sizes;
    if (ruling_admits(verdict, &before) && (before.complete || is_guessed)) {
        for (size_t i = 0; i < before.finding_count; i++)
            ruling_warn(verdict, before.findings[i].accesses[0].at,
                        DESCRIBE(&verdict->out, "already in %s: %s", verdict->names[BEFORE],
                                 before.findings[i].message));
        self->rules.excuses_faults = is_guessed && before.finding_count == 0;
        if (!hold_contests(self, &done))
            return false;
    }
    if (verdict->has_new_behaviour && self->files->pipeline_name && before.finding_count > 0)
        excuse_compiler(verdict, &before.findings[0]);
    else if (verdict->has_new_behaviour)
        explain_failure(self, &done);
    ruling_heed_limit(verdict, BEFORE, &before);
    if (!cat_defines_races(cases[AFTER].model))
        ruling_doubt(
            verdict, "model",
            "the model defines no data race, so it cannot pass a kernel; flag one as `data-race`");
    result->executions = self->executions;
    result->engine = cases[AFTER].is_general ? "enumerate" : "explore";
    return ruling_close(verdict, result) || error_no_memory(&self->problem);
}

static const chosen_model *model_of(const kernel_pair *self, size_t side)
{
    const refine_request *request = self->files->request;
    const kernel_unit *unit = self->first->unit;
    return request->dialect_models && unit && unit->module.code.family == FAMILY_VULKAN
               ? &request->dialect_models[DIALECT_VULKAN]
               : request->sides[side].model;
}

static bool prepare_cases(kernel_pair *self, binding *bound, kernel_reach *reach, size_t pairs_left,
                          arena *work)
{
    const file_pair *files = self->files;
    const refine_request *request = files->request;
    if (!subject_bind(self->first, request->options, bound, reach, work)) {
        self->problem = self->first->problem;
        if (!self->problem.at.file)
            self->problem.at.file = files->makers[BEFORE].source.name;
        return false;
    }
    bound->base.asked = mirror_no_question();
    bound->base.allowed.count = bound->allowances.count = 0;
    bound->base.wants_buffers = false;
    search_limits limits = files->limits;
    limits.deadline -= (limits.deadline - deadline_now()) * (1 - 1 / (double)pairs_left);
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        kernel_case *job = &self->rules.cases[side];
        *job = (kernel_case){bound, reach,  NULL, request->options,
                             false, limits, work, self->verdict.out.mem};
        if (!trial_choose_model(job, model_of(self, side), &self->problem))
            return false;
    }
    return true;
}

static bool refine_subject(file_pair *files, size_t index, check_result *result)
{
    const refine_request *request = files->request;
    const unit_maker *maker = &files->makers[AFTER];
    double start = deadline_now();
    kernel_pair self = {files, &files->subjects.items[index],
                        .rules = {.fast_model = request->fast_model, .wants_witness = true},
                        .verdict.out.mem = maker->report,
                        .held = ARENA_NEW(maker->report, result_refinement, 1)};
    if (!self.held)
        return false;
    *self.held = (result_refinement){files->makers[BEFORE].source.name,
                                     request->sides[BEFORE].model->name, files->pipeline_name};
    ruling_name_sides(&self.verdict, request);
    arena *work = arena_create(files->limits.budget);
    binding bound;
    kernel_reach reach;
    bool ok = (prepare_cases(&self, &bound, &reach, files->subjects.count - index, work) &&
               find_second(&self) && compare_versions(&self, result)) ||
              (unit_keep_position(maker, &self.problem.at) &&
               trial_abandon(request->options, &self.problem, maker->report, result));
    arena_destroy(work);
    const chosen_model *model = model_of(&self, AFTER);
    self.held->before_model = model_of(&self, BEFORE)->name;
    const kernel_unit *unit =
        self.second.unit && self.second.unit->compilers ? self.second.unit : self.first->unit;
    result->file = maker->source.name;
    result->name = self.first->name;
    result->model = model->name;
    result->model_hash = model->compiled ? model->compiled->hash : NULL;
    result->compilers = unit ? unit->compilers : NULL;
    result->is_kernel = true;
    result->refinement = self.held;
    result->seconds = deadline_now() - start;
    return ok;
}

static bool choose_passes(file_pair *self, arena *mem)
{
    const check_options *options = self->request->options;
    if (!options_ask_for_compiler(options))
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

static file_report *refine_subjects(file_pair *self, arena *mem)
{
    unit_maker *first = &self->makers[BEFORE];
    unit_maker *second = &self->makers[AFTER];
    subject unreadable = {0};
    bool ok = directives_find(&self->second_configs, &second->source, second->options, second->work,
                              &unreadable.problem)
                  ? subjects_find(&self->subjects, first, self->request->may_lack_kernels)
                  : LIST_ADD(mem, self->subjects, unreadable);
    file_report *report = ARENA_NEW(mem, file_report, 1);
    check_result *results = ARENA_NEW(mem, check_result, self->subjects.count);
    ok = ok && report && results;
    for (size_t i = 0; ok && i < self->subjects.count; i++)
        ok = refine_subject(self, i, &results[i]);
    if (ok)
        *report = (file_report){mem,
                                results,
                                NULL,
                                self->subjects.count,
                                0,
                                second->headers.items,
                                second->headers.count};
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
        self.makers[side] = (unit_maker){
            source, request->sides[side].headers, options, self.limits.deadline, work, mem};
        ok = source.name != NULL;
    }
    file_report *report = ok && choose_passes(&self, mem) ? refine_subjects(&self, mem) : NULL;
    arena_destroy(work);
    if (!report)
        arena_destroy(mem);
    return report;
}
