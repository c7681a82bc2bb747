/* Says what was guessed, and what the guesses leave open. */
#include "worker/kernel/merge.h"

#include "worker/kernel/coverage.h"

#include <inttypes.h>
#include <string.h>

static void state_sizes(merger *self)
{
    const survey *done = self->done;
    for (size_t i = 0; done->has_open_sizes && i < done->tried_count; i++) {
        const launch_sizes *sizes = &done->shapes.sizes[i];
        const char *text = merge_shape_text(self, sizes);
        if (!done->tried[i].is_dismissed)
            merge_assume(self, merge_text(self, "a guessed launch: %s subgroup=%" PRIu32, text,
                                          sizes->sub_group));
        else if (i < done->shapes.usual_count)
            merge_assume(
                self,
                merge_text(self,
                           "the launch is not %s, which does not suit the kernel's local arrays",
                           text));
    }
}

/* The first place at which an open input decided an address, or a branch. */
static const char *steered_at(merger *self, bool is_address)
{
    const program *code = &self->done->job->bound->base.code;
    for (size_t i = 0; i < self->trials.count; i++) {
        const launch_coverage *seen = &self->trials.items[i]->coverage;
        const instruction *step = is_address ? seen->open_address : seen->open_branch;
        if (!step)
            continue;
        describer out = {.mem = self->mem};
        const char *line = coverage_line_text(&out, code, program_position(code, step));
        self->failed |= out.failed;
        return merge_text(self, "%s at %s", is_address ? "an address" : "a branch", line);
    }
    return NULL;
}

static const char *steering_text(merger *self)
{
    const char *address = steered_at(self, true);
    const char *branch = steered_at(self, false);
    const char *both = branch ? merge_list(self, address, " and ", branch) : address;
    return both ? merge_text(self, "an open input reached %s", both) : NULL;
}

void merge_state_guesses(merger *self)
{
    const binding *bound = self->done->job->bound;
    const char *open = NULL;
    const char *unbounded = NULL;
    state_sizes(self);
    for (size_t i = 0; i < bound->parameter_count; i++) {
        const bound_parameter *each = &bound->parameters[i];
        int kind = each->declared->type->kind;
        if (filling_is_open(each))
            open = merge_list(self, open, ", ", each->name);
        if (!each->is_stated && (kind == DATA_POINTER || kind == DATA_IMAGE))
            unbounded = merge_list(self, unbounded, ", ", each->name);
    }
    if (unbounded)
        merge_assume(
            self, merge_text(self, "no length is stated, so there are no bounds to break, for %s",
                             unbounded));
    if (!open)
        return;
    for (size_t i = 0; i < self->trials.count; i++)
        merge_assume(self, merge_text(self, "a guess for the open inputs (%s): %s", open,
                                      filling_describe(self->trials.items[i]->choice.inputs)));
    const char *steering = steering_text(self);
    if (steering)
        merge_assume(self, merge_text(self, "%s, so other inputs may behave otherwise", steering));
    else if (!self->done->has_open_sizes && survey_ran_through(self->done))
        merge_assume(self,
                     bound->base.asked.term_count
                         ? "no open input reached an address or a branch, so the findings hold for "
                           "all inputs; the condition was tested with the guesses only"
                         : "no open input reached an address or a branch, so the verdict holds for "
                           "all inputs");
}

static const char *missed_text(merger *self)
{
    const kernel_case *job = self->done->job;
    bool **reached = coverage_create(&job->bound->base.code, self->mem);
    describer out = {.mem = self->mem, .failed = !reached};
    const char *lines = NULL;
    if (reached) {
        survey_add_reached(self->done, reached);
        lines = coverage_missed_lines(&out, &job->bound->base.code, job->reach, reached);
    }
    self->failed |= out.failed;
    return lines;
}

/* Its race is not reported, and that an input steered it already makes the result `incomplete`. */
static bool is_cut_by_own_race(const trial *run)
{
    return run->choice.inputs >= FILL_SMALL && run->coverage.open_address && run->result.limit &&
           strcmp(run->result.limit, "race") == 0;
}

static const trial *first_cut(const merger *self)
{
    for (size_t i = 0; i < self->trials.count; i++)
        if (!self->trials.items[i]->result.complete && !is_cut_by_own_race(self->trials.items[i]))
            return self->trials.items[i];
    return NULL;
}

static const char *cut_text(merger *self, const trial *cut)
{
    const check_result *result = &cut->result;
    const char *cause =
        result->status == STATUS_ERROR ? result->error.message : result->limit_detail;
    if (result->limit && strcmp(result->limit, "timeout") == 0)
        cause = "it did not end in its part of --timeout";
    return merge_text(
        self, "the search with %s%s%s was cut short (%s)",
        merge_shape_text(self, &cut->choice.sizes), self->done->has_open_inputs ? " and " : "",
        self->done->has_open_inputs ? filling_describe(cut->choice.inputs) : "", cause);
}

void merge_settle_limit(merger *self)
{
    const survey *done = self->done;
    const char *steering = steering_text(self);
    const trial *cut = first_cut(self);
    if (!done->has_open_sizes && self->trials.count == 1 && !steering)
        return;
    const char *reasons = cut                  ? cut_text(self, cut)
                          : done->is_cut_short ? "there was no time for every guess"
                                               : NULL;
    if (done->has_open_sizes)
        reasons = merge_list(self, reasons, "; ",
                             "the launch was guessed, and others may behave otherwise");
    if (steering)
        reasons = merge_list(self, reasons, "; ", steering);
    const char *missed = done->has_open_sizes ? missed_text(self) : NULL;
    if (missed)
        reasons = merge_list(
            self, reasons, "; ",
            merge_text(self, "no guess reached the shared access or barrier at %s", missed));
    if (self->has_doubts)
        reasons = merge_list(self, reasons, "; ", "a finding shows under some guesses only");
    if (self->outcomes_vary)
        reasons =
            merge_list(self, reasons, "; ", "the condition's values depend on what was guessed");
    self->result->limit = !reasons ? NULL : cut && cut->result.limit ? cut->result.limit : "guess";
    self->result->limit_detail = reasons;
}
