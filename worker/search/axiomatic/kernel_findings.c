#include "worker/search/axiomatic/kernel_findings.h"

#include "worker/findings/kernel_faults.h"

#include <inttypes.h>

static void place_finding(explainer *out, const kernel_space *space, uint32_t object,
                          result_finding *finding)
{
    finding->location =
        object == NO_INDEX ? NULL : explain_text(out, out->code->objects.items[object].name);
    finding->allowed = launch_allows(space->chart->kernel, finding->kind, object);
}

static uint32_t object_of(const pre_execution *shape, uint32_t index)
{
    if (index == NO_INDEX || !event_is_access(&shape->events[index]))
        return NO_INDEX;
    return shape->space->kernel->locations.items[shape->events[index].location].start.object;
}

static void describe_race(const execution *found, const uint32_t *pair, result_finding *finding)
{
    const candidate *graph = &found->shape->graph;
    finding->element = finding->accesses[0].location;
    if (finding->kind != FINDING_DATA_RACE || finding->access_count < 2)
        return;
    const event *a = &graph->events[pair[0]];
    const event *b = &graph->events[pair[1]];
    finding->same_value = a->kind == EVENT_WRITE && b->kind == EVENT_WRITE &&
                          execution_value(found, pair[0]) == execution_value(found, pair[1]);
    finding->same_sub_group =
        a->origin && b->origin &&
        same_sub_group(&graph->threads[a->thread], &graph->threads[b->thread]);
}

static void describe_fault(explainer *out, const pre_execution *shape,
                           const finding_accumulator *seen, result_finding *finding)
{
    const kernel_space *space = shape->space->kernel;
    const launch *kernel = space->chart->kernel;
    uint32_t thread = seen->shown.events[0];
    if (thread == NO_INDEX) {
        const condition_term *term = &kernel->asked.terms[seen->shown.events[1]];
        item_fault fault = {FAULT_USE_IN_OUTCOME, seen->identity.object, term->index,
                            program_type_size(term->type), (int64_t)term->offset};
        kernel_fault_describe(out, kernel, NULL, &fault, finding);
        return;
    }
    const path_note *note = &shape->paths[thread]->trail->notes[seen->shown.events[1]];
    item_fault fault = note->fault;
    event what = {note->step, thread, .kind = fault.is_write ? EVENT_WRITE : EVENT_READ};
    if (fault_is_use(&fault)) {
        fault.origin = seen->identity.object;
    } else {
        what.order = note->step->order;
        what.scope = note->step->scope;
    }
    finding->accesses[finding->access_count++] =
        kernel_describe_step(out, space, what, note->context);
    kernel_fault_describe(out, kernel, note->step, &fault, finding);
}

static result_event describe_rendezvous(explainer *out, const pre_execution *shape, uint32_t thread)
{
    const thread_path *path = shape->paths[thread];
    event what = {path->stop,
                  thread,
                  .kind = EVENT_BARRIER,
                  .order = path->stop->order,
                  .scope = path->stop->scope,
                  .regions = path->stop->regions};
    return kernel_describe_step(out, shape->space->kernel, what, path->trail->context);
}

static void describe_divergence(explainer *out, const pre_execution *shape, const uint32_t *threads,
                                result_finding *finding)
{
    const instruction *stop = shape->paths[threads[0]]->stop;
    const thread_path *absent = shape->paths[threads[1]];
    const char *name = shape->graph.threads[threads[1]].name;
    finding->accesses[finding->access_count++] = describe_rendezvous(out, shape, threads[0]);
    finding->message = EXPLAIN(out, "%s waits at the %s on line %u, which %s does not reach",
                               finding->accesses[0].thread,
                               stop->op == OP_BARRIER ? "barrier" : "collective", stop->line, name);
    finding->fix = EXPLAIN(out,
                           "make every item of the %s reach it, in the same iteration and "
                           "through the same calls",
                           rendezvous_width_of(stop) == MEETS_GROUP ? "work-group" : "sub-group");
    if (absent->end == PATH_FINISHES) {
        finding->why = EXPLAIN(out, "%s finishes without coming to it", name);
        return;
    }
    finding->accesses[finding->access_count++] = describe_rendezvous(out, shape, threads[1]);
    bool has_arguments = stop->op == OP_ASYNC_COPY || stop->op == OP_ASYNC_WAIT;
    if (absent->stop == stop && has_arguments)
        finding->fix = "give every item the same arguments: the group makes one copy together";
    finding->why = absent->stop == stop
                       ? EXPLAIN(out, "%s is there %sin another iteration, or by other calls", name,
                                 has_arguments ? "with other arguments, " : "")
                       : EXPLAIN(out, "%s waits on line %u instead", name, absent->stop->line);
}

/* Returns the object that the thread watches, or NO_INDEX. */
static uint32_t describe_deadlock(explainer *out, const execution *found, uint32_t thread,
                                  result_finding *finding)
{
    const pre_execution *shape = found->shape;
    const thread_path *path = shape->paths[thread];
    const char *name = shape->graph.threads[thread].name;
    finding->why = "every other item has finished, or waits too";
    for (uint32_t e = shape->thread_starts[thread] + path->trail->turn_start;
         e < shape->thread_starts[thread + 1]; e++) {
        if (shape->events[e].kind != EVENT_READ)
            continue;
        result_event read = kernel_describe_event(out, found, e);
        finding->accesses[finding->access_count++] = read;
        finding->element = read.location;
        finding->message = EXPLAIN(out, "%s waits for ever on line %u, where %s stays %" PRId64,
                                   name, read.at.line, read.location, read.value);
        return object_of(shape, e);
    }
    finding->accesses[finding->access_count++] =
        kernel_describe_step(out, shape->space->kernel,
                             (event){path->stop, thread, .kind = EVENT_READ}, path->trail->context);
    finding->message = EXPLAIN(out, "%s never leaves the loop on line %u", name, path->stop->line);
    return NO_INDEX;
}

void kernel_finding_describe(explainer *out, const execution *found,
                             const finding_accumulator *seen, result_finding *finding)
{
    const pre_execution *shape = found->shape;
    const kernel_space *space = shape->space->kernel;
    const uint32_t *shown = seen->shown.events;
    if (finding->kind == FINDING_DATA_RACE || finding->kind == FINDING_FLAG) {
        describe_race(found, shown, finding);
        place_finding(out, space, object_of(shape, shown[0]), finding);
        return;
    }
    if (finding->kind == FINDING_DEADLOCK) {
        place_finding(out, space, describe_deadlock(out, found, shown[0], finding), finding);
        return;
    }
    if (finding->kind == FINDING_BARRIER_DIVERGENCE) {
        place_finding(out, space, NO_INDEX, finding);
        describe_divergence(out, shape, shown, finding);
        return;
    }
    describe_fault(out, shape, seen, finding);
}

static result_finding describe_mixing(explainer *out, const kernel_space *space,
                                      const kernel_location *location)
{
    result_finding finding = {
        FINDING_MIXED_ATOMICITY,
        .why = "under this model a location is either atomic or plain, however its accesses are "
               "ordered",
        .fix = "use one kind of access, or a model with atomicity per access such as opencl-phased",
        .count = 1,
        .accesses = {kernel_describe_access(out, space, location->accesses[0]),
                     kernel_describe_access(out, space, location->accesses[1])},
        .access_count = 2};
    finding.element = finding.accesses[0].location;
    finding.message =
        EXPLAIN(out, "%s has a plain access on line %u and an atomic one on line %u",
                finding.element, finding.accesses[0].at.line, finding.accesses[1].at.line);
    place_finding(out, space, location->start.object, &finding);
    return finding;
}

size_t kernel_findings_of_mixing(explainer *out, const kernel_space *space,
                                 result_finding *findings)
{
    size_t count = 0;
    uint32_t last_object = NO_INDEX;
    for (size_t i = 0; out->model->uses[BASE_DECLARED_PLAIN] && i < space->locations.count; i++) {
        const kernel_location *location = &space->locations.items[i];
        if (location->accesses[0] && location->accesses[1] &&
            location->start.object != last_object) {
            findings[count++] = describe_mixing(out, space, location);
            last_object = location->start.object;
        }
    }
    return count;
}
