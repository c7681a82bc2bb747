#include "worker/check/coverage.h"
#include "worker/check/guess/open_groups.h"
#include "worker/refine/kernel_pair_parts.h"

#include <string.h>

enum { GROWTH = 16, MOST_GROWTHS = 2 };

/* Inputs with negative or huge values get a fraction of the steps for a guess. Every later search
 * gets a multiple of the steps that the first version took. */
enum { WILD_INPUTS_SHARE = 16, MOST_SLOWDOWN = 16, FEWEST_STEPS = 10000000 };

bool pair_run_has_memory(pair_run *self, bool ok)
{
    if (!ok && !self->has_failed)
        error_no_memory(self->err);
    self->has_failed |= !ok;
    return !self->has_failed;
}

static bool search_within(pair_run *self, const kernel_case *job, const launch *whole,
                          step_budget *steps, launch_coverage *coverage, check_result *result)
{
    arena *report = self->verdict->out.mem;
    return pair_run_has_memory(self,
                               paired_launch_search(job, whole, steps, coverage, report, result));
}

static bool has_no_error(pair_run *self, const check_result *result)
{
    if (!self->has_failed && result->status == STATUS_ERROR) {
        *self->err = result->error;
        self->has_failed = true;
    }
    return !self->has_failed;
}

/* A guess that breaks a contract or an assumption is only unfit. */
static bool blames_guess(const pair_run *self, const error_info *cause)
{
    return cause->code == ERROR_CONTRACT && self->rules->is_guessed;
}

bool pair_run_try_search(pair_run *self, const kernel_case *job, const launch *whole,
                         check_result *result)
{
    step_budget steps = self->steps;
    return search_within(self, job, whole, steps.left ? &steps : NULL, NULL, result);
}

bool pair_run_search(pair_run *self, const kernel_case *job, const launch *whole,
                     check_result *result)
{
    return pair_run_try_search(self, job, whole, result) && has_no_error(self, result);
}

/* The steps are limited because a guessed input, above all a huge one, may loop for ever. */
static bool search_first_launch(pair_run *self)
{
    const kernel_pair *rules = self->rules;
    step_budget steps = trial_steps_per_guess(self->bounds[BEFORE]);
    steps.left /= inputs_are_modest(rules->choice.set) ? 1 : WILD_INPUTS_SHARE;
    uint64_t allowed = steps.left;
    bool ok = search_within(self, &rules->cases[BEFORE], &self->launches[BEFORE],
                            rules->is_guessed ? &steps : NULL, NULL, &self->results[BEFORE]);
    if (rules->is_guessed)
        self->steps.left = (allowed - steps.left) * MOST_SLOWDOWN + FEWEST_STEPS;
    return ok;
}

static bool is_overrun(const check_result *result, const char *buffer)
{
    for (size_t i = 0; i < result->finding_count; i++) {
        const result_finding *each = &result->findings[i];
        if (each->kind == FINDING_OUT_OF_BOUNDS && each->location &&
            strcmp(each->location, buffer) == 0)
            return true;
    }
    return false;
}

static bool has_guessed_length(const bound_parameter *parameter)
{
    const data_type *type = parameter->declared->type;
    return !parameter->is_stated &&
           (type->is_open_ended || (type->kind == DATA_POINTER && type->space != SPACE_LOCAL));
}

/* Returns whether the launch must be made again. */
static bool fit_lengths(pair_run *self, guessed_length *lengths)
{
    const binding *bound = self->bounds[BEFORE];
    bool has_changed = false;
    for (size_t i = 0; i < bound->parameter_count; i++) {
        if (!has_guessed_length(&bound->parameters[i]) || lengths[i].is_endless)
            continue;
        const program_object *buffer =
            &self->launches[BEFORE].code.objects.items[bound->parameters[i].object];
        if (!is_overrun(&self->results[BEFORE], buffer->name))
            continue;
        has_changed = true;
        lengths[i].is_endless = lengths[i].growths++ == MOST_GROWTHS;
        lengths[i].least_bytes = lengths[i].is_endless ? buffer->size : buffer->size * GROWTH;
    }
    return has_changed;
}

static bool meets_contract(pair_run *self, const launch *whole)
{
    if (paired_launch_meets(whole, self->bounds[BEFORE], self->mem, self->err))
        return true;
    self->has_failed = !blames_guess(self, self->err);
    return false;
}

static bool launch_first_version(pair_run *self, const guessed_length *lengths)
{
    launch *whole = &self->launches[BEFORE];
    input_choice choice = self->rules->choice;
    binding bound = *self->bounds[BEFORE];
    choice.sizes = self->sizes[BEFORE];
    /* A shader whose group size is open has been bound anew, with its directives and options. */
    bound.base.allowed.count = 0;
    bound.base.wants_buffers = false;
    bound.base.asked = paired_launch_no_final_condition();
    bound.parameters =
        arena_copy(self->mem, bound.parameters, bound.parameter_count, sizeof *bound.parameters);
    for (size_t i = 0; bound.parameters && i < bound.parameter_count; i++)
        if (lengths[i].least_bytes > bound.parameters[i].asked_length)
            bound.parameters[i].asked_length = lengths[i].least_bytes;
    bool is_made = bound.parameters && inputs_apply(whole, &bound, &choice, self->mem);
    if (!pair_run_has_memory(self, is_made) || !meets_contract(self, whole))
        return false;
    for (size_t i = 0; i < bound.parameter_count; i++)
        if (has_guessed_length(&bound.parameters[i]))
            whole->code.objects.items[bound.parameters[i].object].is_unbounded =
                lengths[i].is_endless;
    return pair_run_has_memory(self, paired_launch_observe(whole, &self->pairing, self->mem));
}

/* An index that is made of negative or huge values may lie outside a buffer of any length. So such
 * inputs make no buffer longer, and cannot be judged where one has no end. */
static bool search_first_version(pair_run *self)
{
    const kernel_pair *rules = self->rules;
    size_t count = self->bounds[BEFORE]->parameter_count;
    bool is_modest = inputs_are_modest(rules->choice.set);
    for (size_t i = 0; !is_modest && i < count; i++)
        if (rules->lengths[i].is_endless)
            return false;
    guessed_length *lengths = rules->choice.set == INPUTS_COUNTING
                                  ? rules->lengths
                                  : arena_copy(self->mem, rules->lengths, count, sizeof *lengths);
    do {
        if (!pair_run_has_memory(self, lengths != NULL) || !launch_first_version(self, lengths) ||
            !search_first_launch(self))
            return false;
    } while (is_modest && fit_lengths(self, lengths));
    return true;
}

static bool first_version_is_fit(pair_run *self)
{
    const kernel_pair *rules = self->rules;
    const check_result *before = &self->results[BEFORE];
    bool is_undefined = before->status == STATUS_ERROR || refinement_first_fault(before);
    if ((rules->is_guessed && !rules->is_faulty && is_undefined) ||
        blames_guess(self, &before->error))
        return false;
    if (!has_no_error(self, before) || !refinement_admits(self->verdict, before))
        return false;
    if (!rules->is_guessed || result_ran_out(before))
        refinement_heed_limit(self->verdict, BEFORE, before);
    return result_is_complete(before);
}

static bool search_second_version(pair_run *self)
{
    launch *whole = &self->launches[AFTER];
    if (!pair_run_has_memory(self, paired_launch(whole, &self->launches[BEFORE],
                                                 self->bounds[AFTER], &self->pairing, self->mem)))
        return false;
    whole->sizes = self->sizes[AFTER];
    launch_coverage coverage = {coverage_create(&whole->code, self->mem)};
    step_budget steps = self->steps;
    if (!pair_run_has_memory(self, coverage.reached) ||
        !search_within(self, &self->rules->cases[AFTER], whole, steps.left ? &steps : NULL,
                       &coverage, &self->results[AFTER]) ||
        blames_guess(self, &self->results[AFTER].error) ||
        !has_no_error(self, &self->results[AFTER]))
        return false;
    const binding *unspecialized = self->rules->cases[AFTER].bound;
    bool **reached = self->rules->reached;
    if (reached && unspecialized == self->bounds[AFTER])
        coverage_add(&(launch_coverage){reached}, &coverage, &whole->code);
    else if (reached)
        open_groups_map_coverage(reached, &unspecialized->base.code, coverage.reached,
                                 &whole->code);
    return true;
}

static void compare_outcomes(pair_run *self)
{
    refinement_result *verdict = self->verdict;
    source_pos kernel_at = self->bounds[AFTER]->base.kernel->at;
    const result_outcome *outcome = pair_run_find_new_outcome(self);
    if (!outcome)
        return;
    bool is_first_difference = !verdict->has_new_behaviour;
    if (is_first_difference && pair_run_differs_by_contraction(self))
        explain_warn(
            &verdict->out, kernel_at,
            "some results differ, but only because a product and a sum are contracted into "
            "one operation");
    else if (self->rules->has_open_inputs && !verdict->is_compiled &&
             pair_run_differs_by_rounding(self))
        explain_warn(&verdict->out, kernel_at,
                     "with some guessed inputs, floating-point results differ in their last bits");
    else if (pair_run_differs_in_unwritten_bytes(self))
        refinement_doubt(verdict, LIMIT_UNDEFINED,
                         EXPLAIN(&verdict->out,
                                 "the two differ, but only in unions, and %s stores bytes that it "
                                 "never wrote",
                                 verdict->names[BEFORE]));
    else if (!self->has_failed)
        pair_run_report_outcome(self, outcome);
}

/* If the first version overflows, its results are undefined, and the differences are withdrawn. The
 * exception is a new fault in handwritten code on modest inputs. False if they are withdrawn. */
static bool discount_overflow(pair_run *self, size_t faults)
{
    refinement_result *verdict = self->verdict;
    source_pos at;
    bool keeps_faults = !verdict->is_compiled && inputs_are_modest(self->rules->choice.set);
    if ((faults > 0 && keeps_faults) || !pair_run_overflows(self, &at))
        return true;
    const char *reason = EXPLAIN(
        &verdict->out,
        "on line %u, %s overflows a signed integer or converts a float that is out of range",
        at.line, verdict->names[BEFORE]);
    if (self->rules->has_open_inputs) {
        refinement_withdraw(verdict);
        explain_warn(&verdict->out, at,
                     EXPLAIN(&verdict->out, "some guessed inputs do not count: %s", reason));
    } else {
        refinement_excuse(verdict);
        refinement_doubt(
            verdict, LIMIT_UNDEFINED,
            EXPLAIN(&verdict->out, "the two differ, but %s, so it may do anything", reason));
    }
    return false;
}

/* False if these inputs turn out to be unfit for a comparison. */
static bool compare(pair_run *self)
{
    refinement_result *verdict = self->verdict;
    const check_result *after = &self->results[AFTER];
    if (result_find_kind(after, FINDING_DATA_RACE) && !pair_run_excuse_hoisted_loads(self))
        return false;
    explain_take_notes(&verdict->out, after);
    size_t known = verdict->findings.count;
    refinement_compare_faults(verdict, &self->results[BEFORE], after);
    size_t faults = verdict->findings.count - known;
    if (!self->rules->is_faulty && !refinement_first_fault(&self->results[BEFORE]))
        compare_outcomes(self);
    if (verdict->has_new_behaviour && !discount_overflow(self, faults))
        return false;
    if (!self->rules->is_guessed || result_ran_out(after))
        refinement_heed_limit(verdict, AFTER, after);
    else if (after->limit && !verdict->has_new_behaviour)
        explain_warn(&verdict->out, self->bounds[AFTER]->base.kernel->at,
                     EXPLAIN(&verdict->out,
                             "with some guess, the search of %s ends and that of %s does not",
                             verdict->names[BEFORE], verdict->names[AFTER]));
    return true;
}

static bool prepare(pair_run *self)
{
    const kernel_case *cases = self->rules->cases;
    const binding *bounds[] = {cases[BEFORE].bound, cases[AFTER].bound};
    self->sizes[BEFORE] = self->rules->choice.sizes;
    bool ok = paired_launch_sizes(self->sizes, bounds, self->err);
    for (size_t side = 0; ok && side < SIDE_COUNT; side++)
        ok = (self->bounds[side] =
                  open_groups_specialize(bounds[side], &self->sizes[side],
                                         cases[side].limits.deadline, self->mem, self->err));
    if (!ok && blames_guess(self, self->err))
        return false;
    self->has_failed = !ok || !pairing_find(&self->pairing, self->bounds[BEFORE],
                                            self->bounds[AFTER], self->mem, self->err);
    return !self->has_failed;
}

kernel_pair_end kernel_pair_compare(const kernel_pair *rules, refinement_result *verdict,
                                    uint64_t *executions, error_info *err)
{
    pair_run self = {rules, verdict, arena_create(rules->cases[BEFORE].limits.budget), err};
    bool is_compared = pair_run_has_memory(&self, self.mem) && prepare(&self) &&
                       search_first_version(&self) && first_version_is_fit(&self) &&
                       search_second_version(&self) && compare(&self);
    *executions += self.results[AFTER].executions;
    arena_destroy(self.mem);
    if (self.has_failed)
        return KERNEL_PAIR_FAILED;
    return is_compared ? KERNEL_PAIR_COMPARED : KERNEL_PAIR_UNFIT;
}
