#include "worker/search/stateless/explain.h"

#include "worker/findings/kernel_faults.h"

#include <assert.h>
#include <inttypes.h>

static uint32_t acting_item(const trace *at)
{
    return at->item < FIRST_COPIER ? at->item : 0;
}

const char *narrate_item(explainer *out, const explore_setting *setting, const trace *at)
{
    if (!setting->kernel)
        return explain_text(out, setting->code->threads.items[at->item].name);
    if (at->item >= FIRST_COPIER)
        return EXPLAIN(out, "group %u's asynchronous copy", at->group);
    result_item ids;
    launch_locate(&setting->kernel->sizes, at->group, at->item, &ids);
    if (ids.dimensions == 1)
        return EXPLAIN(out, "item %u", ids.global_id[0]);
    if (ids.dimensions == 2)
        return EXPLAIN(out, "item (%u,%u)", ids.global_id[0], ids.global_id[1]);
    return EXPLAIN(out, "item (%u,%u,%u)", ids.global_id[0], ids.global_id[1], ids.global_id[2]);
}

static const result_item *narrate_stack(explainer *out, const explore_setting *setting,
                                        const trace *at)
{
    result_item *item = explain_array(out, 1, sizeof *item);
    if (!item)
        return NULL;
    launch_locate(&setting->kernel->sizes, at->group, acting_item(at), item);
    LIST(result_frame) frames = {0};
    uint32_t context = at->context;
    uint32_t function = at->function;
    for (const instruction *step = at->step; step;
         step = machine_caller(setting->plan, &context, &function)) {
        const char *name = setting->code->functions.items[function].name;
        result_frame frame = {explain_text(out, name ? name : "?"),
                              program_position(setting->code, step)};
        out->failed |= !LIST_ADD(out->mem, frames, frame);
    }
    item->stack = frames.items;
    item->depth = frames.count;
    return item;
}

static const char *narrate_element(explainer *out, const explore_setting *setting, const trace *at)
{
    const program_object *object = &setting->code->objects.items[at->object];
    if (setting->kernel)
        return explain_text(
            out, explain_checked(out, launch_element_name(object, at->offset, at->size, out->mem)));
    if (!object->is_array && at->offset == 0)
        return explain_text(out, object->name);
    return EXPLAIN(out, "%s[%" PRId64 "]", object->name, at->offset / at->size);
}

result_event narrate_event(explainer *out, const explore_setting *setting, const trace *at)
{
    result_event shown = {.at = {setting->code->file, 0, 0},
                          .thread = "init",
                          .work_group = -1,
                          .device = -1,
                          .operation = at->kind,
                          .value = at->value,
                          .lacks_value = !at->has_value,
                          .atomic = at->kind <= EVENT_WRITE && at->order != ORDER_NONE,
                          .order = program_order_name(at->order)};
    if (at->object != NO_INDEX)
        shown.location = narrate_element(out, setting, at);
    bool has_placement = setting->kernel || setting->code->has_placement;
    if (has_placement) {
        shown.scope = program_scope_name(at->scope);
        shown.region_bits = at->regions;
        shown.regions = program_regions_name(at->regions);
    }
    if (!at->step)
        return shown;
    shown.at = program_position(setting->code, at->step);
    shown.thread = narrate_item(out, setting, at);
    if (has_placement) {
        shown.work_group = trace_place(setting, at).work_group;
        shown.device = trace_place(setting, at).device;
    }
    if (setting->kernel)
        shown.item = narrate_stack(out, setting, at);
    return shown;
}

static const char *access_text(explainer *out, const result_event *access)
{
    return EXPLAIN(out, "the %s %s by %s on line %u", access->atomic ? "atomic" : "plain",
                   EVENT_NAMES[access->operation], access->thread, access->at.line);
}

static void narrate_race(explainer *out, const run_state *run, const sighting *seen,
                         result_finding *finding)
{
    const trace *a = &seen->events[0];
    const trace *b = &seen->events[1];
    if (sighting_lists_first(run->setting, b, a)) {
        result_event later = finding->accesses[1];
        finding->accesses[1] = finding->accesses[0];
        finding->accesses[0] = later;
    }
    const cat_check *flag = &run->setting->model->flags.items[0];
    finding->name = flag->name;
    finding->undefined = flag->is_undefined;
    const char *element = finding->accesses[0].location;
    if (run->setting->kernel) {
        finding->element = element;
        finding->same_value = a->kind == EVENT_WRITE && b->kind == EVENT_WRITE && a->has_value &&
                              b->has_value && a->offset == b->offset && a->size == b->size &&
                              a->value == b->value && !a->in_update && !b->in_update;
        finding->same_sub_group = a->group == b->group && a->sub_group == b->sub_group;
    } else {
        finding->location = element;
    }
    finding->message =
        EXPLAIN(out, "data race on %s between %s and %s", element,
                access_text(out, &finding->accesses[0]), access_text(out, &finding->accesses[1]));
    narrate_race_cause(out, run, seen, finding);
}

static void narrate_litmus_overrun(explainer *out, const explore_setting *setting, const trace *at,
                                   result_finding *finding)
{
    const result_event *access = &finding->accesses[0];
    finding->element = access->location;
    finding->message = EXPLAIN(
        out, "%s %ss %s, out of bounds: %u bytes at offset %" PRId64 " of %s, which has %" PRIu64,
        access->thread, EVENT_NAMES[access->operation], access->location, at->size, at->offset,
        finding->location, memory_object_size(setting, at->object));
}

static void narrate_divergence(explainer *out, const explore_setting *setting, const sighting *seen,
                               result_finding *finding)
{
    const trace *here = &seen->events[0];
    const trace *there = &seen->events[1];
    assert(here->step);
    const char *what = here->step->op == OP_BARRIER ? "barrier" : "group function";
    const char *fate = "ends without reaching it";
    if (there->step && there->step != here->step)
        fate = EXPLAIN(out, "waits at another, on line %u", there->step->line);
    else if (there->step && there->context != here->context)
        fate = "reaches it through another call";
    else if (there->step)
        fate = here->step->op == OP_ASYNC_COPY || here->step->op == OP_ASYNC_WAIT
                   ? "reaches it with other arguments, or in another turn of a loop"
                   : "reaches it in another turn of a loop";
    finding->message =
        EXPLAIN(out, "%s waits at the %s on line %u, but %s %s", finding->accesses[0].thread, what,
                here->step->line, narrate_item(out, setting, there), fate);
    finding->why = EXPLAIN(out,
                           "every item of the %s must reach the same %s, in the same turn of "
                           "each loop and through the same calls",
                           here->step->group == SCOPE_SUB_GROUP ? "sub-group" : "work-group", what);
    finding->fix = "move it out of the branch or loop that only some items take, and let no item "
                   "return before it";
    if (there->step == here->step &&
        (here->step->op == OP_ASYNC_COPY || here->step->op == OP_ASYNC_WAIT))
        finding->fix = "give every item the same arguments: the group makes one copy together";
}

static void narrate_deadlock(explainer *out, result_finding *finding)
{
    const result_event *read = &finding->accesses[0];
    finding->element = read->location;
    finding->message =
        EXPLAIN(out, "%s waits for ever in the loop on line %u%s%s", read->thread, read->at.line,
                read->location ? ", on " : "", read->location ? read->location : "");
    finding->why = "the last value of what it reads does not end the loop, and every other item "
                   "has ended or waits too";
}

result_finding narrate_finding(explainer *out, const run_state *run, const sighting *seen)
{
    const explore_setting *setting = run->setting;
    result_finding finding = {.kind = seen->identity.kind};
    uint32_t object = seen->identity.object;
    if (object < setting->code->objects.count)
        finding.location = explain_text(out, setting->code->objects.items[object].name);
    assert(seen->events[1].step || finding.kind != FINDING_DATA_RACE);
    while (finding.access_count < seen->event_count && seen->events[finding.access_count].step) {
        finding.accesses[finding.access_count] =
            narrate_event(out, setting, &seen->events[finding.access_count]);
        finding.access_count++;
    }
    finding.allowed = setting->kernel && launch_allows(setting->kernel, finding.kind, object);
    if (seen->has_fault && setting->kernel)
        kernel_fault_describe(out, setting->kernel, seen->events[0].step, &seen->fault, &finding);
    else if (seen->has_fault)
        narrate_litmus_overrun(out, setting, &seen->events[0], &finding);
    else if (finding.kind == FINDING_DATA_RACE)
        narrate_race(out, run, seen, &finding);
    else if (finding.kind == FINDING_BARRIER_DIVERGENCE)
        narrate_divergence(out, setting, seen, &finding);
    else if (finding.kind == FINDING_DEADLOCK)
        narrate_deadlock(out, &finding);
    finding.witness = narrate_witness(out, run, seen);
    return finding;
}

/* The barrier, or else the acquire, that the first access of a phase came after. */
static void narrate_separator(explainer *out, const explore_setting *setting,
                              const phase_step *first, result_phase *phase)
{
    const trace *before = &first->previous->what;
    bool by_barrier = first->what.last_barrier && first->what.barriers > before->barriers &&
                      first->what.group == before->group;
    const instruction *step = by_barrier ? first->what.last_barrier : first->acquire;
    result_event *shown = explain_array(out, 1, sizeof *shown);
    if (!step || !shown || (!by_barrier && trace_same_item(before, &first->what)))
        return;
    trace between = first->what;
    between.step = step;
    between.object = NO_INDEX;
    between.kind =
        step->op == OP_BARRIER ? EVENT_BARRIER : (step->op == OP_FENCE ? EVENT_FENCE : EVENT_READ);
    between.order = step->order;
    between.scope = step->scope;
    between.regions = step->regions;
    *shown = narrate_event(out, setting, &between);
    shown->item = NULL; /* its calls were not kept */
    phase->separators = shown;
    phase->separator_count = 1;
}

void narrate_phases(explainer *out, const explore_setting *setting, const phase_step *last,
                    result_phasing *phasing)
{
    result_event *accesses = explain_array(out, last->length, sizeof *accesses);
    result_phase *phases = explain_array(out, last->phase_count, sizeof *phases);
    if (!accesses || !phases)
        return;
    phasing->phases = phases;
    phasing->phase_count = last->phase_count;
    for (const phase_step *step = last; step; step = step->previous) {
        result_phase *phase = &phases[step->phase_count - 1];
        accesses[step->length - 1] = narrate_event(out, setting, &step->what);
        phase->atomic = step->what.order != ORDER_NONE;
        phase->accesses = &accesses[step->length - 1];
        phase->access_count++;
        if (step->previous && step->previous->phase_count != step->phase_count)
            narrate_separator(out, setting, step, phase);
    }
}
