/* Says what was guessed, and what the guesses leave open. */
#include "worker/check/combine.h"

#include "worker/check/coverage.h"

#include <inttypes.h>
#include <string.h>

static void state_sizes(combiner *self)
{
    const survey *done = self->done;
    for (size_t i = 0; done->has_open_sizes && i < done->tried_count; i++) {
        const launch_sizes *sizes = &done->shapes.sizes[i];
        const char *text = shapes_spell(&self->out, sizes);
        if (!done->tried[i].is_dismissed)
            explain_assume(&self->out, EXPLAIN(&self->out, "a guessed launch: %s subgroup=%" PRIu32,
                                               text, sizes->sub_group));
        else if (i < done->shapes.usual_count)
            explain_assume(
                &self->out,
                EXPLAIN(&self->out,
                        "the launch is not %s, which does not suit the kernel's local arrays",
                        text));
    }
}

static const char *place_text(combiner *self, const char *what, const instruction *step)
{
    const program *code = &self->done->job->bound->base.code;
    return EXPLAIN(&self->out, "%s at %s", what,
                   coverage_line_text(&self->out, code, program_position(code, step)));
}

/* The first places at which an open input decided an address and a branch, or NULL. */
static const char *steering_text(combiner *self)
{
    const instruction *address = self->seen.open_address, *branch = self->seen.open_branch;
    const char *places = address ? place_text(self, "an address", address) : NULL;
    if (branch)
        places = explain_list(&self->out, places, " and ", place_text(self, "a branch", branch));
    const instruction *test =
        places || !self->done->has_open_inputs
            ? NULL
            : null_tests_find(self->done->job->bound, self->done->job->shared);
    if (test)
        places = place_text(self, "a test for NULL", test);
    return places ? EXPLAIN(&self->out, "an open input reached %s", places) : NULL;
}

void combine_state_guesses(combiner *self)
{
    const binding *bound = self->done->job->bound;
    const char *open = NULL;
    const char *unbounded = NULL;
    state_sizes(self);
    for (size_t i = 0; i < bound->parameter_count; i++) {
        const bound_parameter *each = &bound->parameters[i];
        int kind = each->declared->type->kind;
        if (filling_is_open(each))
            open = explain_list(&self->out, open, ", ", each->name);
        if (!each->is_stated && (kind == DATA_POINTER || kind == DATA_IMAGE))
            unbounded = explain_list(&self->out, unbounded, ", ", each->name);
    }
    if (unbounded)
        explain_assume(&self->out,
                       EXPLAIN(&self->out,
                               "no length is stated, so there are no bounds to break, for %s",
                               unbounded));
    if (!open)
        return;
    for (size_t i = 0; i < self->trials.count; i++)
        explain_assume(&self->out, EXPLAIN(&self->out, "a guess for the open inputs (%s): %s", open,
                                           filling_text(self->trials.items[i]->choice.inputs)));
    const char *steering = steering_text(self);
    if (steering)
        explain_assume(&self->out,
                       EXPLAIN(&self->out, "%s, so other inputs may behave otherwise", steering));
    else if (!self->done->has_open_sizes && survey_ran_through(self->done) &&
             !self->seen.has_open_term)
        explain_assume(&self->out,
                       "no open input reached an address, a branch or the condition, so the "
                       "verdict holds for all inputs that meet the other assumptions");
}

static const char *missed_text(combiner *self)
{
    const kernel_case *job = self->done->job;
    bool **reached = coverage_create(&job->bound->base.code, self->out.mem);
    self->out.failed |= !reached;
    if (!reached)
        return NULL;
    survey_add_reached(self->done, reached);
    return coverage_missed_lines(&self->out, &job->bound->base.code, job->shared, reached);
}

/* Whether the trial stopped at a race that its unlikely inputs caused. That race is not reported,
 * and the result is `incomplete` anyway since an input chose an address, so the limit need not name
 * it. */
static bool is_cut_by_own_race(const trial *run)
{
    return run->choice.inputs >= FILL_SMALL && run->coverage.open_address &&
           run->result.limit == LIMIT_RACE;
}

/* A limit that a setting can raise is named before any other. */
static const trial *first_cut(const combiner *self)
{
    for (size_t i = 0; i < self->trials.count; i++)
        if (result_ran_out(&self->trials.items[i]->result))
            return self->trials.items[i];
    for (size_t i = 0; i < self->trials.count; i++)
        if (!result_is_complete(&self->trials.items[i]->result) &&
            !is_cut_by_own_race(self->trials.items[i]))
            return self->trials.items[i];
    return NULL;
}

static const char *cut_text(combiner *self, const trial *cut)
{
    const check_result *result = &cut->result;
    const char *cause =
        result->status == STATUS_ERROR ? result->error.message : result->limit_detail;
    return EXPLAIN(&self->out, "the search with %s%s%s was cut short (%s)",
                   shapes_spell(&self->out, &cut->choice.sizes),
                   self->done->has_open_inputs ? " and " : "",
                   self->done->has_open_inputs ? filling_text(cut->choice.inputs) : "", cause);
}

void combine_settle_limit(combiner *self)
{
    const survey *done = self->done;
    const char *steering = steering_text(self);
    const trial *cut = first_cut(self);
    if (!done->has_open_sizes && self->trials.count == 1 && !steering && !self->seen.has_open_term)
        return;
    const char *cut_reason = cut ? cut_text(self, cut)
                             : done->is_cut_short
                                 ? "some guesses were left out, since others did not end"
                                 : NULL;
    const char *reasons = cut_reason;
    if (done->has_open_sizes)
        reasons = explain_list(&self->out, reasons, "; ",
                               "the launch was guessed, and others may behave otherwise");
    if (steering)
        reasons = explain_list(&self->out, reasons, "; ", steering);
    const char *missed = done->has_open_sizes ? missed_text(self) : NULL;
    if (missed)
        reasons = explain_list(
            &self->out, reasons, "; ",
            EXPLAIN(&self->out, "no guess reached the shared access or barrier at %s", missed));
    if (self->has_doubts)
        reasons =
            explain_list(&self->out, reasons, "; ", "a finding shows under some guesses only");
    if (self->outcomes_vary || self->seen.has_open_term)
        reasons = explain_list(&self->out, reasons, "; ",
                               "the condition's values depend on what was guessed");
    bool names_cut =
        cut && cut->result.limit && (!done->has_open_sizes || result_ran_out(&cut->result));
    result_set_limit(self->result,
                     !reasons    ? LIMIT_NONE
                     : names_cut ? cut->result.limit
                                 : LIMIT_GUESS,
                     reasons);
    /* If only a cut search stands in the way, a kind that every trial has covered stays covered. */
    if (reasons == cut_reason && !done->is_cut_short)
        self->result->covered = self->covered;
    self->result->has_cut_guess = cut || done->is_cut_short;
}
