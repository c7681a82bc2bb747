#include "worker/search/axiomatic/findings.h"

#include "worker/findings/race_cause.h"
#include "worker/search/axiomatic/kernel_findings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Racing pairs can be quadratic in the events, so witnesses for all would be cubic. Findings past
 * this many events in all, but for the first, have none. */
enum { MAX_WITNESS_EVENTS = 100000 };

static int compare_findings(const void *left, const void *right)
{
    enum { FIELDS = sizeof(finding_identity) / sizeof(uint32_t) };
    uint32_t a[FIELDS];
    uint32_t b[FIELDS];
    memcpy(a, &((const finding_accumulator *)left)->identity, sizeof a);
    memcpy(b, &((const finding_accumulator *)right)->identity, sizeof b);
    return execution_compare_keys((execution_key){a, FIELDS}, (execution_key){b, FIELDS});
}

/* The findings of all threads, sorted and folded. */
static finding_accumulator *merge_findings(explainer *out, const search *done, size_t *count)
{
    LIST(finding_accumulator) all = {0};
    const accumulator *each = NULL;
    for (size_t i = 0; (each = search_visitor_state(done, i)); i++)
        for (size_t f = 0; f < each->findings.count; f++)
            out->failed |= !LIST_ADD(out->mem, all, each->findings.items[f]);
    if (all.count > 1)
        qsort(all.items, all.count, sizeof *all.items, compare_findings);
    *count = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (*count > 0 && compare_findings(&all.items[*count - 1], &all.items[i]) == 0) {
            all.items[*count - 1].count += all.items[i].count;
            exhibit_merge(&all.items[*count - 1].shown, &all.items[i].shown);
        } else {
            all.items[(*count)++] = all.items[i];
        }
    }
    return all.items;
}

static const char *access_text(explainer *out, const result_event *access)
{
    const char *kind = !access->location ? "" : (access->atomic ? "atomic " : "plain ");
    return EXPLAIN(out, "the %s%s by %s on line %u", kind, EVENT_NAMES[access->operation],
                   access->thread, access->at.line);
}

/* Which flag a race came from is not part of its identity, so that two of them give one finding. */
static const cat_check *raised_flag(const explainer *out, const execution *found,
                                    finding_identity identity)
{
    const cat_check *flag = &out->model->flags.items[identity.flag];
    while (identity.kind == FINDING_DATA_RACE &&
           !(flag->is_race && consistency_objects(found->verdicts, flag)))
        flag++;
    return flag;
}

static void describe_flag(explainer *out, const execution *found, const finding_accumulator *seen,
                          result_finding *finding)
{
    const cat_check *flag = raised_flag(out, found, seen->identity);
    const uint32_t *events = seen->shown.events;
    finding->name = flag->name;
    finding->undefined = flag->is_undefined;
    for (size_t i = 0; i < 2 && events[i] != NO_INDEX; i++)
        finding->accesses[finding->access_count++] = describe_event(out, found, events[i]);
    finding->location = finding->accesses[0].location;
    if (!flag->is_race || finding->access_count < 2 || !finding->location) {
        finding->message = EXPLAIN(out, "the model raises its flag `%s`", flag->name);
        return;
    }
    finding->message =
        EXPLAIN(out, "data race on %s between %s and %s", finding->location,
                access_text(out, &finding->accesses[0]), access_text(out, &finding->accesses[1]));
    const event *a = &found->shape->events[events[0]];
    const event *b = &found->shape->events[events[1]];
    if (a->origin && event_is_access(b) && a->thread != b->thread)
        race_cause_explain(out, found, events[0], events[1], finding);
}

static void describe_out_of_bounds(explainer *out, const execution *found, uint32_t thread,
                                   result_finding *finding)
{
    const thread_path *path = found->shape->paths[thread];
    int64_t bytes =
        values_get(&found->shape->values, found->shape->formula_starts[thread] + path->stop_offset);
    finding->accesses[finding->access_count++] = describe_stop(out, found, thread);
    if (path->stop->op == OP_BARRIER) {
        finding->message = EXPLAIN(
            out, "%s names barrier %" PRId64 ", and there are only 0 to %d; the thread stops there",
            finding->accesses[0].thread, bytes, BARRIER_NAMES - 1);
        return;
    }
    const program_object *object = &out->code->objects.items[path->stop_object];
    finding->location = explain_text(out, object->name);
    finding->message =
        EXPLAIN(out, "%s accesses element %" PRId64 " of %s, which has %u; the thread stops there",
                finding->accesses[0].thread, bytes / program_type_size(object->element_type),
                object->name, object->element_count);
}

static result_finding describe_no_execution(explainer *out, search *done, const accumulator *total,
                                            bool is_kernel)
{
    result_finding finding = {
        .kind = FINDING_NO_EXECUTION,
        .message = is_kernel ? "the model allows no execution in which every item finishes"
                             : "the model allows this test no execution at all",
        .why = "every candidate breaks an axiom, so a claim holds, and no race is found, only "
               "vacuously"};
    if (total->filtered > 0) {
        finding.message = "no execution passes the filter";
        finding.why = explain_strict_filter(
            out, ((const accumulator *)search_visitor_state(done, 0))->plan->space->asked);
    } else if (total->unfinished > 0 && !is_kernel) {
        finding.message = "there is no execution in which every thread finishes";
        finding.why = "a thread always stops at an access out of bounds";
        const exhibit *stop = total->waiting.key.count > 0 ? &total->waiting : &total->blocked;
        if (stop->key.count > 0) {
            result_event at = describe_stop(out, search_replay(done, stop->key), stop->events[0]);
            finding.why =
                EXPLAIN(out, "in one of them, %s never gets past the %s on line %u", at.thread,
                        stop == &total->waiting ? "loop" : "barrier", at.at.line);
        }
    }
    return finding;
}

void findings_report(explainer *out, search *done, const accumulator *total, check_result *result)
{
    size_t count = 0;
    const finding_accumulator *merged = merge_findings(out, done, &count);
    const kernel_space *kernel =
        ((const accumulator *)search_visitor_state(done, 0))->plan->space->kernel;
    result_finding *findings =
        explain_array(out, count + 1 + (kernel ? kernel->code.objects.count : 0), sizeof *findings);
    if (!findings)
        return;
    size_t witness_events = 0;
    const execution *found = NULL;
    for (size_t i = 0; i < count; i++) {
        const finding_accumulator *seen = &merged[i];
        /* One execution can show a race for every pair of its events, and a replay is not cheap. */
        if (!found || execution_compare_keys(seen->shown.key, merged[i - 1].shown.key) != 0)
            found = search_replay(done, seen->shown.key);
        result_finding *finding = &findings[i];
        *finding = (result_finding){.kind = seen->identity.kind, .count = seen->count};
        if (finding->kind == FINDING_DATA_RACE || finding->kind == FINDING_FLAG)
            describe_flag(out, found, seen, finding);
        else if (!kernel)
            describe_out_of_bounds(out, found, seen->shown.events[0], finding);
        if (kernel)
            kernel_finding_describe(out, found, seen, finding);
        bool is_pair = finding->kind == FINDING_DATA_RACE && finding->access_count == 2;
        if (witness_events < MAX_WITNESS_EVENTS)
            finding->witness = describe_witness(out, found, is_pair ? seen->shown.events : NULL);
        witness_events += finding->witness.event_count + finding->witness.edge_count / 4;
    }
    if (kernel)
        count += kernel_findings_of_mixing(out, kernel, findings + count);
    result->findings = findings;
    result->finding_count = count;
    /* These say already why nothing finishes. */
    unsigned stuck = 1U << FINDING_DEADLOCK | 1U << FINDING_BARRIER_DIVERGENCE;
    if (result_is_complete(result) && total->finished == 0 &&
        !(result_finding_kinds(result) & stuck))
        findings[result->finding_count++] = describe_no_execution(out, done, total, kernel != NULL);
}
