/* A kernel's results have only the terms of its @Output, if any. Where those agree, the launch is
 * searched again with all of global memory as its outcome. */
#include "worker/refine/kernel_diff.h"

#include "worker/check/guess/open_groups.h"
#include "worker/check/sub_groups.h"
#include "worker/interp/machine.h"
#include "worker/refine/inputs.h"
#include "worker/refine/paired_launch.h"
#include "worker/search/axiomatic/diff.h"

#include <string.h>

/* The axiomatic search is slow, so it gets only the inputs that suit most kernels. */
static const input_set LAST_SET = INPUTS_ZEROED;

typedef struct {
    kernel_case cases[2];
    check_diff *diff;
    bool is_guessed;
    size_t compared; /* the launches and inputs on which memory has been the same */
} model_pair;

static bool make_launch(launch *whole, const kernel_case *job, const input_choice *choice,
                        arena *mem)
{
    error_info ignored;
    const binding *bound =
        open_groups_specialize(job->bound, &choice->sizes, job->limits.deadline, mem, &ignored);
    if (!bound || !inputs_apply(whole, bound, choice, mem))
        return false;
    whole->wants_buffers = false;
    return true;
}

static bool find_difference(const model_pair *self, const launch *whole, check_diff *diff)
{
    const kernel_case *job = &self->cases[0];
    kernel_task task = {whole,     NULL,        job->options,         job->limits,
                        job->work, job->report, &(launch_coverage){0}};
    return enumerate_kernel_diff(
        &task, (const cat_model *const[]){self->cases[0].model, self->cases[1].model}, diff);
}

static bool name_terms(launch *whole, arena *mem)
{
    condition_term *terms = (condition_term *)whole->asked.terms;
    for (condition_term *term = terms; term < terms + whole->asked.term_count; term++) {
        term->shown_as.name =
            *term->shown_as.name
                ? term->shown_as.name
                : launch_element_name(&whole->code.objects.items[term->index],
                                      (int64_t)term->offset, program_type_size(term->type), mem);
        if (!term->shown_as.name)
            return false;
    }
    return true;
}

/* A guess with which the kernel has a fault, or does not end, is not one that a host would make. */
static bool is_unfit(const check_result *result)
{
    return result->finding_count > 0 || (!result_is_complete(result) && !result_ran_out(result));
}

static void leave_open(check_diff *diff, limit_kind limit, const char *detail)
{
    diff->same = ANSWER_UNKNOWN;
    diff->limit = limit;
    diff->limit_detail = detail;
}

static bool compare_memory(model_pair *self, const input_choice *choice, arena *mem)
{
    arena *report = self->cases[0].report;
    launch whole;
    if (!mem || !make_launch(&whole, &self->cases[0], choice, mem) ||
        !paired_launch_observe(&whole, NULL, mem) || !name_terms(&whole, mem)) {
        leave_open(self->diff, LIMIT_MEMORY,
                   "final memory is too large to compare; raise --memory");
        return true;
    }
    error_info unfit;
    if (!paired_launch_meets(&whole, self->cases[0].bound, mem, &unfit))
        return unfit.code == ERROR_CONTRACT;
    check_result *results = ARENA_NEW(report, check_result, 2);
    for (size_t i = 0; results && i < 2; i++) {
        step_budget steps = trial_steps_per_guess(self->cases[i].bound);
        if (!paired_launch_search(&self->cases[i], &whole, self->is_guessed ? &steps : NULL, NULL,
                                  report, &results[i]))
            return false;
        if (self->is_guessed && is_unfit(&results[i]))
            return true;
    }
    check_diff memory = {.sides = {{&results[0]}, {&results[1]}}};
    self->compared++;
    return results && find_difference(self, &whole, &memory) &&
           (memory.same == ANSWER_YES || diff_adopt(self->diff, &memory, report));
}

/* Stops at the first difference. */
static bool compare_launches(model_pair *self, input_choice choice)
{
    const kernel_case *job = &self->cases[0];
    const binding *bound = job->bound;
    sized_results sweep = {{bound->sub_group}, .count = 1};
    if (!bound->sub_group && sub_groups_are_used(&bound->base, job->shared, NULL))
        sub_groups_choose_sizes(&sweep, bound);
    input_set last = filling_has_open(bound) ? LAST_SET : 0;
    bool ok = true;
    for (size_t i = 0; i < sweep.count; i++) {
        uint32_t previous = i ? choice.sizes.sub_group : 0;
        shapes_set_sub_group(&choice.sizes, bound, sweep.sizes[i]);
        for (choice.set = 0; ok && choice.sizes.sub_group != previous && choice.set <= last &&
                             self->diff->same == ANSWER_YES;
             choice.set++) {
            arena *mem = arena_create(job->limits.budget);
            ok = compare_memory(self, &choice, mem);
            arena_destroy(mem);
        }
    }
    return ok;
}

static bool doubt_guesses(const model_pair *self)
{
    leave_open(self->diff, LIMIT_GUESS,
               arena_format(self->cases[0].report,
                            "no difference showed with %zu guess%s at what the directives leave "
                            "open; to settle it, state the whole @Launch and every @Input",
                            self->compared, self->compared == 1 ? "" : "es"));
    return self->diff->limit_detail != NULL;
}

static bool ran_through(const check_result *result)
{
    return result_is_complete(result) || result->limit == LIMIT_CONTRACT ||
           (result->limit == LIMIT_GUESS && !result->has_cut_guess);
}

/* Results that rest on guesses may be of different launches, and a proof has no outcomes, so only
 * their findings compare. Axioms are named on the first guess. */
static bool compare_results(const model_pair *self, const input_choice *first)
{
    check_diff *diff = self->diff;
    const check_result *results[] = {diff->sides[0].result, diff->sides[1].result};
    launch whole;
    if (!result_is_complete(results[0]) || !result_is_complete(results[1]) ||
        (self->is_guessed && results[0]->term_count == 0))
        diff->same = result_finding_kinds(results[0]) == result_finding_kinds(results[1])
                         ? ANSWER_YES
                         : ANSWER_NO;
    else if (make_launch(&whole, &self->cases[0], first, self->cases[0].work))
        return find_difference(self, &whole, diff);
    return true;
}

bool kernel_diff_compare(const kernel_case *job, const chosen_model *const models[2],
                         check_diff *diff)
{
    model_pair self = {
        {*job, *job}, diff, shapes_are_open(job->bound) || filling_has_open(job->bound)};
    error_info ignored;
    for (size_t i = 0; i < 2; i++) {
        if (!ran_through(diff->sides[i].result) ||
            !trial_choose_model(&self.cases[i], models[i], &ignored))
            return true;
        self.is_guessed |= !result_is_complete(diff->sides[i].result);
    }
    /* The general search has no lock-step, and only one model admits it. */
    if (job->bound->base.lanes_converge) {
        diff->same = self.is_guessed ? ANSWER_UNKNOWN : ANSWER_YES;
        return true;
    }
    shape_list shapes = shapes_choose(job->bound, job->shared, true);
    input_choice choice = {shapes.sizes[shapes_likeliest(&shapes)]};
    return compare_results(&self, &choice) && compare_launches(&self, choice) &&
           (diff->same != ANSWER_YES || !self.is_guessed || doubt_guesses(&self));
}
