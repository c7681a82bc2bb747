#include "worker/refine/versions.h"

#include "worker/check/coverage.h"
#include "worker/check/guess/open_groups.h"
#include "worker/check/sub_groups.h"
#include "worker/refine/first_version.h"

#include <assert.h>
#include <string.h>

/* The comparison with one size of sub-group, or with none where that does not matter. */
typedef struct {
    const version_pair *pair;
    binding bounds[SIDE_COUNT];
    kernel_pair rules;
    first_version first;
    refinement_result verdict;
    uint64_t executions;
    size_t launch_count, compared_count, unfit_count;
    error_info problem;
} comparison;

/* A shader may declare a buffer that neither version uses. */
static bool is_guess(const comparison *self, const bound_parameter *parameter)
{
    if (parameter->is_stated || !parameter->declared->variable ||
        self->rules.cases[BEFORE].shared->is_used[parameter->object])
        return !parameter->is_stated;
    return self->pair->pairing.places[parameter->object] != PAIRED_WITH_NONE;
}

static const char *missing_sizes(const comparison *self)
{
    const binding *bound = &self->bounds[BEFORE];
    const binding_request *stated = &bound->request;
    if (shapes_are_open(bound))
        return bound->global.dimensions  ? "`@Launch: local=...`"
               : bound->local.dimensions ? "`@Launch: global=...`"
                                         : "`@Launch: global=... local=...`";
    bool is_open = kernel_has_open_local(self->bounds[AFTER].base.kernel) &&
                   !directives_local_size(stated->config, stated->options, stated->mem).dimensions;
    return is_open ? "`@Launch: local=...`" : NULL;
}

/* The directives that would leave nothing to guess, or NULL. */
static const char *missing_directives(comparison *self)
{
    explainer *out = &self->verdict.out;
    const binding *bound = &self->bounds[BEFORE];
    const char *sizes = missing_sizes(self);
    const char *inputs = "";
    for (size_t i = 0; i < bound->parameter_count; i++) {
        const bound_parameter *each = &bound->parameters[i];
        if (!is_guess(self, each))
            continue;
        self->rules.has_open_inputs |= filling_is_open(each);
        inputs = EXPLAIN(out, "%s%s%s = ...", inputs, *inputs ? ", " : "", each->name);
    }
    if (!*inputs)
        return sizes;
    return EXPLAIN(out, "%s%s`@Input: %s`", sizes ? sizes : "", sizes ? " and " : "", inputs);
}

static bool allows_fast_math(const binding *bound)
{
    const directive_list *lines = &bound->request.config->lines;
    for (size_t i = 0; i < lines->count; i++)
        if (lines->items[i].kind == DIRECTIVE_OPTIONS && strstr(lines->items[i].text, "-math"))
            return true;
    return bound->base.code.family == FAMILY_VULKAN;
}

/* Stops at the first set of inputs that shows new behaviour. */
static bool compare_inputs(comparison *self, const launch_sizes *sizes)
{
    kernel_pair *rules = &self->rules;
    const binding *bound = &self->bounds[BEFORE];
    rules->choice.sizes = *sizes;
    shapes_set_sub_group(&rules->choice.sizes, bound, bound->sub_group);
    rules->lengths = ARENA_NEW(rules->cases[BEFORE].work, guessed_length, bound->parameter_count);
    if (!rules->lengths)
        return error_no_memory(&self->problem);
    size_t compared_before = self->compared_count;
    input_set end = rules->has_open_inputs && !rules->is_faulty ? INPUT_SET_COUNT : 1;
    for (input_set set = 0; set < end && !self->verdict.has_new_behaviour; set++) {
        rules->choice.set = set;
        kernel_pair_end outcome =
            kernel_pair_compare(rules, &self->verdict, &self->executions, &self->problem);
        if (outcome == KERNEL_PAIR_FAILED)
            return false;
        ++*(outcome == KERNEL_PAIR_COMPARED ? &self->compared_count : &self->unfit_count);
    }
    self->launch_count += self->compared_count > compared_before;
    return true;
}

static bool compare_launches(comparison *self)
{
    kernel_pair *rules = &self->rules;
    const first_version *first = &self->first;
    const program *second = &self->bounds[AFTER].base.code;
    arena *work = rules->cases[BEFORE].work;
    rules->is_faulty = refinement_first_fault(&first->result) != NULL;
    rules->choice.spares_floats =
        !self->verdict.is_compiled && allows_fast_math(&self->bounds[BEFORE]);
    rules->reached = coverage_create(second, work);
    if (!rules->reached || !inputs_find_constants(&rules->choice.constants,
                                                  &self->bounds[BEFORE].base.code, second, work))
        return error_no_memory(&self->problem);
    for (size_t i = 0; i < first->suitable_count && !self->verdict.has_new_behaviour; i++)
        if (!compare_inputs(self, &first->suitable[i]))
            return false;
    return true;
}

static void name_faulty_pass(comparison *self)
{
    refinement_result *verdict = &self->verdict;
    result_refinement *summary = self->pair->summary;
    result_finding *findings = verdict->findings.items;
    const result_finding *shown = &findings[verdict->findings.count - 1];
    bisect_request request = {self->rules, self->pair->compiled, shown->accesses[0].at};
    if (!summary->pass)
        bisect_find(&request, verdict, summary);
    for (size_t i = 0; summary->pass && i < verdict->findings.count; i++)
        findings[i].message =
            EXPLAIN(&verdict->out, "%s; it starts with %s", findings[i].message, summary->pass);
}

static void explain_failure(comparison *self)
{
    refinement_result *verdict = &self->verdict;
    explainer *out = &verdict->out;
    const input_choice *choice = &self->rules.choice;
    if (shapes_are_open(&self->bounds[BEFORE]))
        explain_assume(&verdict->out, EXPLAIN(out, "the new behaviour shows with %s",
                                              shapes_spell(out, &choice->sizes)));
    if (self->rules.has_open_inputs)
        explain_assume(&verdict->out, EXPLAIN(out, "the new behaviour shows with %s",
                                              inputs_describe(choice->set)));
    if (verdict->is_compiled)
        name_faulty_pass(self);
}

/* The shared accesses and barriers of the second version that no comparison ran, or NULL. */
static const char *missed_lines(comparison *self)
{
    if (self->compared_count == 0 || self->verdict.is_compiled)
        return NULL;
    return coverage_missed_lines(&self->verdict.out, &self->bounds[AFTER].base.code,
                                 self->rules.cases[AFTER].shared, self->rules.reached);
}

static const char *count_comparisons(comparison *self)
{
    explainer *out = &self->verdict.out;
    const char *text = EXPLAIN(out, "no difference showed in %zu guess%s, on %zu launch%s",
                               self->compared_count, self->compared_count == 1 ? "" : "es",
                               self->launch_count, self->launch_count == 1 ? "" : "es");
    if (self->unfit_count == 0)
        return text;
    return EXPLAIN(out, "%s (in %zu more, %s is undefined or does not end)", text,
                   self->unfit_count, self->verdict.names[BEFORE]);
}

static void doubt_guesses(comparison *self, const char *directives)
{
    refinement_result *verdict = &self->verdict;
    explainer *out = &verdict->out;
    const char *tried = count_comparisons(self);
    const char *missed = missed_lines(self);
    if (missed)
        tried = EXPLAIN(out, "%s; in %s, no guess reached the shared access or barrier at %s",
                        tried, verdict->names[AFTER], missed);
    refinement_doubt(verdict, LIMIT_GUESS,
                     EXPLAIN(out, "%s; to settle it, state the real values in %s, in the form %s",
                             tried, verdict->names[BEFORE], directives));
}

static void warn_of_missed(comparison *self)
{
    refinement_result *verdict = &self->verdict;
    const char *missed = missed_lines(self);
    if (missed)
        explain_warn(&verdict->out, self->bounds[AFTER].base.kernel->at,
                     EXPLAIN(&verdict->out,
                             "with this launch and these inputs, no work-item of %s reaches the "
                             "shared access or barrier at %s, so that code is not compared",
                             verdict->names[AFTER], missed));
}

static bool decide(comparison *self)
{
    refinement_result *verdict = &self->verdict;
    const check_result *before = &self->first.result;
    const char *missing = missing_directives(self);
    self->rules.is_guessed = missing != NULL;
    /* Those assumptions describe one plain guess, and the comparison makes others. */
    check_result notes = *before;
    notes.assume_count = missing ? 0 : notes.assume_count;
    explain_take_notes(&verdict->out, &notes);
    for (size_t i = 0; i < self->bounds[AFTER].warnings.count; i++) {
        result_warning each = self->bounds[AFTER].warnings.items[i];
        explain_warn(&verdict->out, each.at, explain_text(&verdict->out, each.message));
    }
    if (refinement_admits(verdict, before) && (result_is_complete(before) || missing) &&
        !compare_launches(self))
        return false;
    /* A compiler may do as it likes with code that is undefined. */
    if (verdict->is_compiled && self->rules.is_faulty)
        refinement_excuse(verdict);
    if (verdict->has_new_behaviour)
        explain_failure(self);
    if (!missing || result_ran_out(before))
        refinement_heed_limit(verdict, BEFORE, before);
    if (!cat_defines_races(self->rules.cases[AFTER].model))
        refinement_doubt(verdict, LIMIT_MODEL, EXPLAIN_NO_RACE_DEFINED);
    /* A compiler resizes a variable only if the host cannot see it. */
    if (self->pair->pairing.resized && !verdict->is_compiled && !verdict->has_new_behaviour)
        refinement_doubt(
            verdict, LIMIT_TERMS,
            EXPLAIN(&verdict->out,
                    "the variable `%s` has another size in %s, so its final value was not "
                    "compared",
                    self->pair->pairing.resized, verdict->names[AFTER]));
    if (verdict->limit || verdict->has_new_behaviour)
        return true;
    assert(missing || self->compared_count > 0);
    if (missing)
        doubt_guesses(self, missing);
    else
        warn_of_missed(self);
    return true;
}

/* A version that declares no size, and is given none, takes that of `sized`. */
static bool compare_at_size(void *context, const kernel_case *sized, check_result *result)
{
    const version_pair *pair = context;
    comparison self = {pair,
                       .rules = {.fast_model = pair->request->fast_model, .wants_witness = true},
                       .verdict.out.mem = sized->report};
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        self.bounds[side] = *pair->cases[side].bound;
        if (!self.bounds[side].sub_group)
            self.bounds[side].sub_group = sized->bound->sub_group;
        self.rules.cases[side] = pair->cases[side];
        self.rules.cases[side].bound = &self.bounds[side];
        self.rules.cases[side].limits = sized->limits;
    }
    refinement_name_sides(&self.verdict, pair->request);
    if (!first_version_search(&self.first, &self.rules.cases[BEFORE]))
        return false;
    if (self.first.result.status == STATUS_ERROR)
        return trial_abandon(sized->options, &self.first.result.error, sized->report, result);
    if (!decide(&self))
        return trial_abandon(sized->options, &self.problem, sized->report, result);
    if (self.bounds[AFTER].base.lanes_converge)
        explain_assume(&self.verdict.out, EXPLAIN_LOCK_STEP);
    result->executions = self.executions;
    result->engine = pair->cases[AFTER].is_general ? ENGINE_ENUMERATE : ENGINE_EXPLORE;
    return refinement_close(&self.verdict, result);
}

/* A size that only one version declares is the other's too, where the host leaves that free. But a
 * device alone chooses the sub-groups of a second version that no longer requires a size. */
static void share_sizes(binding *first, binding *second)
{
    if (!first->local.dimensions && second->local.dimensions) {
        first->local = second->local;
        open_groups_fit(first->base.kernel, NULL, first->local.sizes);
    }
    if (!first->sub_group)
        first->sub_group = second->sub_group;
    if (!second->sub_group && !first->base.kernel->required_sub_group)
        second->sub_group = first->sub_group;
}

/* 0 for sizes that are open. */
static uint64_t count_items(const option_sizes *list)
{
    return list->dimensions ? (uint64_t)list->sizes[0] * list->sizes[1] * list->sizes[2] : 0;
}

bool versions_compare(const version_pair *pair, check_result *result)
{
    version_pair shared = *pair;
    binding bounds[] = {*pair->cases[BEFORE].bound, *pair->cases[AFTER].bound};
    share_sizes(&bounds[BEFORE], &bounds[AFTER]);
    bool sweeps = false;
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        shared.cases[side].bound = &bounds[side];
        sweeps |= !bounds[side].sub_group &&
                  sub_groups_are_used(&bounds[side].base, pair->cases[side].shared, NULL);
    }
    /* The sizes to try go up to that of the larger group. */
    binding widest = bounds[BEFORE];
    if (count_items(&bounds[AFTER].local) > count_items(&widest.local))
        widest.local = bounds[AFTER].local;
    widest.sub_group = 0;
    kernel_case job = pair->cases[BEFORE];
    job.bound = &widest;
    return sweeps ? sub_groups_sweep(&(sub_group_sweep){compare_at_size, &shared, MODE_REFINE},
                                     &job, result)
                  : compare_at_size(&shared, &job, result);
}
