#include "worker/findings/finding.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

static const char *access_text(explainer *out, const result_event *access)
{
    const char *kind = !access->location ? "" : (access->atomic ? "atomic " : "plain ");
    return EXPLAIN(out, "the %s%s by %s on line %u", kind, EVENT_NAMES[access->operation],
                   access->thread, access->at.line);
}

static bool is_above(source_pos a, source_pos b)
{
    return strcmp(a.file, b.file) == 0 &&
           (a.line != b.line ? a.line < b.line : a.column < b.column);
}

static void word_flag(explainer *out, const finding_record *record, bool is_kernel,
                      result_finding *finding)
{
    const result_event *pair = record->accesses;
    assert(record->flag->is_race == (record->kind == FINDING_DATA_RACE));
    finding->name = record->flag->name;
    finding->undefined = record->flag->is_undefined;
    if (!record->flag->is_race || record->access_count < 2 || !pair[0].location) {
        finding->message = EXPLAIN(out, "the model raises its flag `%s`", finding->name);
        return;
    }
    /* The searches list a kernel's accesses in different orders, so the message takes the source's.
     */
    size_t first = is_kernel && is_above(pair[1].at, pair[0].at);
    finding->message = EXPLAIN(out, "data race on %s between %s and %s",
                               pair[first].location ? pair[first].location : pair[0].location,
                               access_text(out, &pair[first]), access_text(out, &pair[!first]));
    if (record->race && !out->failed)
        race_cause_explain(out, record->race, finding);
}

static void advise_on_equal_stores(explainer *out, const launch *kernel,
                                   const finding_record *record, result_finding *finding)
{
    if (finding->allowed || !finding->why || !finding->fix || !finding->location)
        return;
    if (launch_allows_only_same_value(kernel, record->object))
        finding->why = EXPLAIN(out, "%s; `same_value` allows only two stores of one value and size",
                               finding->why);
    else if (record->same_value)
        finding->fix =
            EXPLAIN(out, "%s; or, if equal stores are meant to race, add `@Allow: same_value %s`",
                    finding->fix, finding->location);
}

static const char *word_litmus_index(explainer *out, const finding_record *record,
                                     const char *array)
{
    const result_event *stop = &record->accesses[0];
    if (stop->operation == EVENT_BARRIER)
        return EXPLAIN(out,
                       "%s names barrier %" PRId64 ", and there are only 0 to %" PRId64
                       "; the thread stops there",
                       stop->thread, record->index, record->length - 1);
    return EXPLAIN(
        out, "%s accesses element %" PRId64 " of %s, which has %" PRId64 "; the thread stops there",
        stop->thread, record->index, array, record->length);
}

static void word_divergence(explainer *out, const finding_record *record, result_finding *finding)
{
    const instruction *here = record->steps[0];
    const instruction *there = record->steps[1];
    const char *what = explain_words(out, here->op == OP_BARRIER ? "barrier" : "group function");
    bool is_same_copy = there == here && (here->op == OP_ASYNC_COPY || here->op == OP_ASYNC_WAIT);
    const char *fate = "ends without reaching it";
    if (there && there != here)
        fate = EXPLAIN(out, "waits at another, on line %u", there->line);
    else if (there && record->has_other_calls)
        fate = "reaches it through another call";
    else if (there)
        fate = is_same_copy ? "reaches it with other arguments, or in another turn of a loop"
                            : "reaches it in another turn of a loop";
    finding->message = EXPLAIN(out, "%s waits at the %s on line %u, but %s %s",
                               record->accesses[0].thread, what, here->line, record->absent, fate);
    finding->why = EXPLAIN(out,
                           "every item of the %s must reach the same %s, in the same turn of "
                           "each loop and through the same calls",
                           here->group == SCOPE_SUB_GROUP ? "sub-group" : "work-group", what);
    finding->fix = is_same_copy
                       ? "give every item the same arguments: the group makes one copy together"
                       : "move it out of the branch or loop that only some items take, and let no "
                         "item return before it";
}

static void word_deadlock(explainer *out, const result_event *read, result_finding *finding)
{
    finding->message =
        EXPLAIN(out, "%s waits for ever in the loop on line %u%s%s", read->thread, read->at.line,
                read->location ? ", on " : "", read->location ? read->location : "");
    finding->why = explain_words(
        out, "the last value of what it reads does not end the loop, and every other item "
             "has ended or waits too");
}

static void blame_held_lane(explainer *out, const finding_record *record, result_finding *finding)
{
    finding->cause = CAUSE_LOCK_STEP;
    finding->message =
        EXPLAIN(out, "%s, and in lock-step that keeps %s of its sub-group from going on to line %u",
                finding->message, record->absent, record->held_at->line);
    finding->why = explain_words(
        out, "while a lane spins, the others of its sub-group wait where they reconverge, or "
             "on the other side of a branch, so none of them can release it");
    finding->fix = explain_words(
        out, "do the critical section inside the loop, as in `while (!done) { if (try_lock()) "
             "{ ...; unlock(); done = true; } }`; set a flag before any lane of the "
             "sub-group waits for it");
}

/* Under --lock-step, for lanes of one sub-group. No barrier would help either case. */
static void blame_lanes(explainer *out, const finding_record *record, result_finding *finding)
{
    bool is_one = record->is_one_instruction || record->steps[0]->extends_store ||
                  record->steps[1]->extends_store;
    is_one &= source_same_position(record->accesses[0].at, record->accesses[1].at);
    finding->cause = is_one ? CAUSE_SAME_INSTRUCTION : CAUSE_DIVERGENT_BRANCH;
    finding->why =
        is_one ? "lock-step does not order the lanes within one instruction"
               : explain_words(out,
                               "they are on different sides of a branch at which the lanes of the "
                               "sub-group part, and lock-step does not say which side runs first");
    finding->fix = is_one ? "let only one lane store there, or use an atomic"
                          : "move one of them to before the branch, or to after the point where "
                            "its sides join";
}

static bool is_race_of_lanes(const launch *kernel, const finding_record *record,
                             const result_finding *finding)
{
    return kernel && kernel->lanes_converge && record->same_sub_group &&
           finding->cause == CAUSE_NO_BARRIER && record->steps[0]->op != OP_ASYNC_COPY &&
           record->steps[1]->op != OP_ASYNC_COPY;
}

static void word_mixing(explainer *out, const result_event pair[2], result_finding *finding)
{
    finding->message = EXPLAIN(out, "%s has a plain access on line %u and an atomic one on line %u",
                               pair[0].location, pair[0].at.line, pair[1].at.line);
    finding->why =
        "under this model a location is either atomic or plain, however its accesses are ordered";
    finding->fix =
        "use one kind of access, or a model with atomicity per access such as opencl-phased";
}

static void word_no_execution(explainer *out, const finding_record *record, bool is_kernel,
                              result_finding *finding)
{
    static const char vacuous[] = "so a claim holds, and no race is found, only vacuously";
    source_pos at = record->stop.at;
    finding->message = "there is no execution in which every thread finishes";
    switch (record->dead_end) {
    case DEAD_END_AXIOMS:
        finding->message =
            is_kernel
                ? explain_words(out, "the model allows no execution in which every item finishes")
                : "the model allows this test no execution at all";
        finding->why = EXPLAIN(out, "every candidate breaks an axiom, %s", vacuous);
        break;
    case DEAD_END_FILTER:
        finding->message = "no execution passes the filter";
        finding->why = EXPLAIN(
            out, "the filter%s drops them all, %s",
            at.line ? EXPLAIN(out, " at line %u, column %u", at.line, at.column) : "", vacuous);
        break;
    case DEAD_END_LOOP:
    case DEAD_END_BARRIER:
        finding->why = EXPLAIN(out, "in one of them, %s never gets past the %s on line %u",
                               record->stop.thread,
                               record->dead_end == DEAD_END_LOOP ? "loop" : "barrier", at.line);
        break;
    case DEAD_END_BOUNDS:
        finding->why = "a thread always stops at an access out of bounds";
        break;
    case DEAD_END_UNKNOWN:
        finding->why = "a claim then holds only vacuously";
    }
}

/* A kernel's finding is about a variable, and names the element apart. In a litmus test, each
 * element is a location of its own. */
static void locate(explainer *out, const launch *kernel, const finding_record *record,
                   result_finding *finding)
{
    const char *element = record->access_count ? record->accesses[0].location : NULL;
    assert(record->object == NO_INDEX || record->object < out->code->objects.count);
    if (record->object != NO_INDEX)
        finding->location = explain_text(out, out->code->objects.items[record->object].name);
    if (kernel)
        finding->element = element;
    else if (record->flag)
        finding->location = element;
}

result_finding finding_word(explainer *out, const launch *kernel, const finding_record *record)
{
    result_finding finding = {record->kind, .same_value = record->same_value,
                              .same_sub_group = record->same_sub_group,
                              .accesses = {record->accesses[0], record->accesses[1]},
                              .access_count = record->access_count};
    if (record->fault) {
        kernel_fault_word(out, record, kernel, &finding);
        return finding;
    }
    locate(out, kernel, record, &finding);
    finding.allowed =
        kernel && record->kind != FINDING_NO_EXECUTION &&
        (launch_allows(kernel, record->kind, record->object) ||
         (record->same_value && launch_allows_only_same_value(kernel, record->object)));
    if (record->kind == FINDING_DATA_RACE || record->kind == FINDING_FLAG)
        word_flag(out, record, kernel != NULL, &finding);
    else if (record->kind == FINDING_OUT_OF_BOUNDS)
        finding.message = word_litmus_index(out, record, finding.location);
    else if (record->kind == FINDING_BARRIER_DIVERGENCE && kernel && record->steps[0]->meeting)
        divergence_word(out, record, kernel, &finding);
    else if (record->kind == FINDING_BARRIER_DIVERGENCE)
        word_divergence(out, record, &finding);
    else if (record->kind == FINDING_DEADLOCK)
        word_deadlock(out, &record->accesses[0], &finding);
    else if (record->kind == FINDING_MIXED_ATOMICITY)
        word_mixing(out, record->accesses, &finding);
    else if (record->kind == FINDING_NO_EXECUTION)
        word_no_execution(out, record, kernel != NULL, &finding);
    if (record->held_at)
        blame_held_lane(out, record, &finding);
    if (is_race_of_lanes(kernel, record, &finding))
        blame_lanes(out, record, &finding);
    if (kernel && record->kind == FINDING_DATA_RACE)
        advise_on_equal_stores(out, kernel, record, &finding);
    /* For new behaviour, a search only shows the write. The refinement words it. */
    assert(finding.message || record->kind == FINDING_NEW_BEHAVIOUR);
    return finding;
}
