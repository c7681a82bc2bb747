/* Seeks the directives that would settle a result which rests on a guess. */
#include "worker/check/assess.h"

#include "common/base/deadline.h"
#include "worker/check/combine.h"
#include "worker/check/coverage.h"
#include "worker/check/guess/suggestion.h"
#include "worker/search/axiomatic/verdict.h"

#include <inttypes.h>
#include <string.h>

enum {
    STEPS_FOR_ADVICE = 250000000,
    STEPS_PER_SUGGESTION = 50000000,
    STEPS_PER_ITEM = 2000, /* on top of both, for a launch that is stated */
    STEPS_TO_REACH_MORE = 20000000,
    STEPS_PER_SEARCH = 200000, /* for setting it up */
    MOST_GROWTHS = 8,
    MOST_LAUNCHES = 6,
};

typedef struct {
    const kernel_case *job;
    const assessment *found;
    step_budget steps;
    uint64_t steps_per_suggestion;
    size_t missed_by_guesses;
    explainer out;
    /* Of the passing suggestion that left the fewest shared accesses unreached, or NULL. */
    const char *launch_text, *input_text;
    size_t missed;
} adviser;

typedef struct {
    bool passes, has_grown, is_too_large;
    size_t missed;
    uint32_t clean_sub_group;
} attempt;

static bool add_line(configuration *config, directive_kind kind, const char *text, arena *mem)
{
    return !*text || LIST_ADD(mem, config->lines, (directive){kind, text, config->at});
}

/* The lines go through the same reader as if the user had pasted them. */
static bool bind_with(binding *stated, const binding *bound, const char *launch_text,
                      const char *input_text, arena *mem)
{
    binding_request request = bound->request;
    configuration *config = arena_copy(mem, request.config, 1, sizeof *config);
    if (!config)
        return false;
    config->lines.capacity = config->lines.count;
    request.config = config;
    request.mem = mem;
    error_info ignored;
    return add_line(config, DIRECTIVE_LAUNCH, launch_text, mem) &&
           add_line(config, DIRECTIVE_INPUT, input_text, mem) &&
           directives_bind(stated, &request, &ignored);
}

static bool is_too_large(const check_result *result)
{
    return result->status == STATUS_INCOMPLETE &&
           (result->limit == LIMIT_SIZE || result->limit == LIMIT_GUESS);
}

/* Checks the kernel with the suggested lines. It uses one thread, so that the overruns need no
 * lock. */
static attempt try_in(adviser *self, suggestion *next, step_budget *steps, arena *mem)
{
    const binding *bound = self->job->bound;
    explainer out = {.mem = mem};
    const char *launch_text = suggestion_launch_text(&out, next, bound);
    const char *input_text = suggestion_input_text(&out, next, bound);
    binding stated;
    kernel_case job = *self->job;
    job.bound = &stated;
    job.work = job.report = mem;
    job.limits.steps = steps;
    job.limits.spare_cores = NULL;
    job.overruns = ARENA_NEW(mem, launch_overrun, bound->base.code.objects.count);
    assessment found;
    if (out.failed || !job.overruns || !bind_with(&stated, bound, launch_text, input_text, mem))
        return (attempt){0};
    stated.base.wants_buffers = false;
    if (!assess_kernel(&found, &job))
        return (attempt){0};
    bool has_grown = suggestion_grow(next, bound, job.overruns);
    if (has_grown || found.result.status != STATUS_PASS)
        return (attempt){false, has_grown, is_too_large(&found.result),
                         .clean_sub_group = found.clean_sub_group};
    return (attempt){
        true, .missed = coverage_count_missed(&bound->base.code, job.shared, found.reached, NULL)};
}

static attempt try_once(adviser *self, suggestion *next, step_budget *steps)
{
    error_info ignored;
    if (!steps_spend(steps, STEPS_PER_SEARCH + suggestion_bytes(next, self->job->bound), &ignored))
        return (attempt){0};
    arena *mem = arena_create(self->job->limits.budget);
    attempt result = mem ? try_in(self, next, steps, mem) : (attempt){0};
    arena_destroy(mem);
    return result;
}

static bool goes_on(const adviser *self)
{
    return self->steps.left > 0 && deadline_now() < self->job->limits.deadline &&
           (!self->launch_text || self->missed > self->missed_by_guesses);
}

static void keep(adviser *self, const suggestion *passing, size_t missed)
{
    if (self->launch_text && missed >= self->missed)
        return;
    if (self->steps.left > STEPS_TO_REACH_MORE)
        self->steps.left = STEPS_TO_REACH_MORE;
    self->launch_text = suggestion_launch_text(&self->out, passing, self->job->bound);
    self->input_text = suggestion_input_text(&self->out, passing, self->job->bound);
    self->missed = missed;
}

/* Each search shows how far the kernel overruns the buffers, which then get that length. An index
 * that is read from one of them shows only in the search after that. False if the launch seems too
 * large to search with any values. */
static bool try_suggestion(adviser *self, suggestion next)
{
    if (!goes_on(self) || !suggestion_start(&next, self->job->bound, self->job->work))
        return false;
    step_budget own = {steps_take(&self->steps, self->steps_per_suggestion)};
    attempt result = {0};
    for (unsigned growths = 0; growths <= MOST_GROWTHS; growths++) {
        result = try_once(self, &next, &own);
        if (!result.has_grown && !result.clean_sub_group)
            break;
        if (!result.has_grown)
            next.sizes.sub_group = result.clean_sub_group;
    }
    self->steps.left += own.left;
    if (result.passes)
        keep(self, &next, result.missed);
    return !result.is_too_large || result.clean_sub_group;
}

static bool is_open_number(const bound_parameter *parameter)
{
    int kind = parameter->declared->type->kind;
    return !parameter->is_stated && kind != DATA_POINTER && kind != DATA_IMAGE &&
           kind != DATA_SAMPLER;
}

static void try_uniform_values(adviser *self, const launch_sizes *sizes)
{
    const uint32_t scalars[] = {shapes_widest_side(sizes), 2, 1, 0};
    size_t count = 1;
    for (size_t i = 0; i < self->job->bound->parameter_count; i++)
        if (is_open_number(&self->job->bound->parameters[i]))
            count = sizeof scalars / sizeof *scalars;
    for (size_t i = 0; i < count; i++)
        for (buffer_content content = CONTENT_IOTA; content <= CONTENT_ONES; content++)
            if (!try_suggestion(self, (suggestion){*sizes, scalars[i], content, NO_INDEX}))
                break;
}

/* Gives one scalar at a time the value 0 or 1, since it may be an offset, a stride or a flag among
 * sizes. */
static void try_exceptions(adviser *self, const launch_sizes *sizes)
{
    const binding *bound = self->job->bound;
    for (uint32_t i = 0; i < bound->parameter_count; i++)
        for (uint32_t value = 0; is_open_number(&bound->parameters[i]) && value < 2; value++)
            try_suggestion(self,
                           (suggestion){*sizes, shapes_widest_side(sizes), CONTENT_IOTA, i, value});
}

/* For a kernel that has failed, each dimension in which it never asks for its group gets one group.
 */
static void try_launches(adviser *self)
{
    const assessment *found = self->found;
    launch_sizes launches[MOST_LAUNCHES + SMALLER_SHAPES];
    size_t count = found->suitable_count < MOST_LAUNCHES ? found->suitable_count : MOST_LAUNCHES;
    memcpy(launches, found->suitable, count * sizeof *launches);
    if (count > 0 && found->result.status != STATUS_FAIL)
        count += shapes_shrink(launches + count, &launches[0], self->job->bound);
    for (size_t i = 0; i < count; i++) {
        launches[i].sub_group = found->clean_sub_group;
        for (unsigned d = 0; found->result.status == STATUS_FAIL && d < 3; d++)
            if (!(self->job->shared->asks_groups >> d & 1))
                launches[i].global[d] = launches[i].local[d];
        try_uniform_values(self, &launches[i]);
    }
    for (size_t i = 0; i < count; i++)
        try_exceptions(self, &launches[i]);
}

static void find_passing_lines(adviser *self)
{
    const binding *bound = self->job->bound;
    const uint32_t *global = bound->global.sizes;
    uint64_t items = bound->global.dimensions ? (uint64_t)global[0] * global[1] * global[2] : 0;
    self->steps.left = STEPS_FOR_ADVICE + items * STEPS_PER_ITEM;
    self->steps_per_suggestion = STEPS_PER_SUGGESTION + items * STEPS_PER_ITEM;
    self->missed_by_guesses =
        coverage_count_missed(&bound->base.code, self->job->shared, self->found->reached, NULL);
    try_launches(self);
}

static void leave_values_out(adviser *self)
{
    const binding *bound = self->job->bound;
    const char *sizes = shapes_are_open(bound) ? "global=... local=..." : "";
    self->launch_text = self->found->clean_sub_group
                            ? EXPLAIN(&self->out, "%s%ssubgroup=...", sizes, *sizes ? " " : "")
                            : sizes;
    const char *inputs = "";
    for (size_t i = 0; i < bound->parameter_count; i++)
        if (!bound->parameters[i].is_stated)
            inputs = EXPLAIN(&self->out, "%s%s%s = ...", inputs, *inputs ? ", " : "",
                             bound->parameters[i].name);
    self->input_text = inputs;
}

static const char *spell_lines(adviser *self)
{
    const binding_request *request = &self->job->bound->request;
    const char *lines =
        *self->launch_text ? EXPLAIN(&self->out, "`@Launch: %s`", self->launch_text) : "";
    if (*self->input_text)
        lines =
            EXPLAIN(&self->out, "%s%s`@Input: %s`", lines, *lines ? " and " : "", self->input_text);
    if (request->module->kernels.count > 1 && request->config->at.line == 0)
        return EXPLAIN(&self->out, "`@Kernel: %s` followed by %s", request->kernel->name, lines);
    return lines;
}

static void blame_time(adviser *self, check_result *result)
{
    const char *reasons = result->limit_detail;
    verdict_report_limit(&self->out, self->job->options, &(error_info){ERROR_TIMEOUT}, result);
    result->limit_detail = EXPLAIN(&self->out, "%s; %s", result->limit_detail, reasons);
}

/* Whether every fault is a race between groups that the kernel does not tell apart. Only then may a
 * failing kernel get values with which it passes, since otherwise they would hide its fault. */
static bool may_be_made_for_one_group(const kernel_case *job, const check_result *result)
{
    for (size_t i = 0; i < result->finding_count; i++)
        if (!result->findings[i].allowed && !combine_twin_dimensions(job, &result->findings[i]))
            return false;
    return result->finding_count > 0;
}

static const char *spell_advice(adviser *self, bool has_failed)
{
    if (self->launch_text)
        return EXPLAIN(&self->out, "%s; for example, the kernel is clean with %s",
                       has_failed ? "if it is made for one work-group, state that"
                                  : "to settle it, state the real values",
                       spell_lines(self));
    if (has_failed)
        return "if the host passes other values, state them in an @Launch and an @Input";
    leave_values_out(self);
    return EXPLAIN(&self->out, "to settle it, state the real values in the form %s",
                   spell_lines(self));
}

bool advice_add(assessment *found, const kernel_case *job)
{
    if (!found->rests_on_guess)
        return true;
    adviser self = {job, found, .out.mem = job->report};
    check_result *result = &found->result;
    bool has_failed = result->status == STATUS_FAIL;
    if (!result_ran_out(result) && (!has_failed || may_be_made_for_one_group(job, result)))
        find_passing_lines(&self);
    /* Time may have cut the advice short, or the search for what a finding depends on. */
    if (!result_ran_out(result) && deadline_now() >= job->limits.deadline)
        blame_time(&self, result);
    result->limit_detail =
        EXPLAIN(&self.out, "%s; %s", result->limit_detail, spell_advice(&self, has_failed));
    return !self.out.failed;
}
