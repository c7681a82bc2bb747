#include "worker/search/stateless/explain.h"

#include <assert.h>
#include <inttypes.h>

static result_item locate_item(const launch *kernel, const trace *at)
{
    result_item ids = {0};
    bool is_own = at->item < FIRST_COPIER || at->step->is_asynchronous;
    uint32_t item = is_own ? at->item % FIRST_COPIER : 0;
    launch_locate(&kernel->sizes, at->group, item, &ids);
    return ids;
}

program_thread stateless_explain_thread(explainer *out, const explore_setting *setting,
                                        const trace *at)
{
    program_thread thread = trace_place(setting, at);
    bool is_own_copy = at->step && at->step->is_asynchronous;
    if (!setting->kernel) {
        thread.name = explain_text(out, thread.name);
    } else if (at->item >= FIRST_COPIER && !is_own_copy) {
        thread.name = EXPLAIN(out, "group %u's asynchronous copy", at->group);
    } else {
        result_item ids = locate_item(setting->kernel, at);
        thread.name =
            explain_checked(out, launch_item_name(&ids, setting->code->language, out->mem));
        if (is_own_copy)
            thread.name = EXPLAIN(out, "the copy of %s", thread.name);
    }
    return thread;
}

call_path stateless_explain_calls(explainer *out, const explore_setting *setting, const trace *at)
{
    call_path path = {0};
    uint32_t context = at->context;
    uint32_t function = at->function;
    for (const instruction *step = at->step; step;
         step = machine_caller(setting->plan, &context, &function))
        out->failed |= !call_path_add_outer(&path, step, out->mem);
    return path;
}

static const char *name_element(explainer *out, const explore_setting *setting, const trace *at)
{
    const program_object *object = &setting->code->objects.items[at->object];
    if (setting->kernel)
        return explain_element(out, at->object, at->offset, at->size);
    if (!object->is_array && at->offset == 0)
        return explain_text(out, object->name);
    return EXPLAIN(out, "%s[%" PRId64 "]", object->name, at->offset / at->size);
}

result_event stateless_explain_event(explainer *out, const explore_setting *setting,
                                     const trace *at)
{
    program_thread thread =
        at->step ? stateless_explain_thread(out, setting, at) : (program_thread){0};
    event what = {at->step, .location = NO_INDEX, .kind = at->kind, .order = at->order};
    result_event shown = explain_event(out, &what, &thread);
    shown.value = at->value;
    shown.lacks_value = !at->has_value;
    if (at->object != NO_INDEX)
        shown.location = name_element(out, setting, at);
    /* This search judges a shader in OpenCL's terms, so it shows OpenCL's scopes and regions. */
    if (out->code->has_placement) {
        shown.scope = out->code->language ? program_scope_name_in(out->code, NULL, at->scope)
                                          : program_scope_name(at->scope);
        shown.region_bits = at->regions;
        shown.regions = out->code->language ? NULL : program_regions_name(at->regions);
    }
    if (setting->kernel && at->step)
        shown.item = explain_item(out, setting->kernel, locate_item(setting->kernel, at),
                                  stateless_explain_calls(out, setting, at));
    return shown;
}

static result_finding explain_race(explainer *out, const run_state *run, const sighting *seen,
                                   finding_record *record)
{
    const explore_setting *setting = run->setting;
    const trace *a = &seen->events[0];
    const trace *b = &seen->events[1];
    assert(record->access_count == 2);
    if (sighting_lists_first(setting, b, a)) {
        result_event later = record->accesses[1];
        record->accesses[1] = record->accesses[0];
        record->accesses[0] = later;
    }
    record->flag = &setting->model->flags.items[0];
    record->same_value = setting->kernel && trace_same_value(a, b);
    record->same_sub_group =
        setting->kernel && a->group == b->group && a->sub_group == b->sub_group;
    record->is_one_instruction = a->step == b->step && a->context == b->context;
    return stateless_explain_race(out, run, seen, *record);
}

result_finding stateless_explain_finding(explainer *out, const run_state *run, const sighting *seen)
{
    const explore_setting *setting = run->setting;
    const trace *events = seen->events;
    /* For the use of an undefined value, the identity's object is the value's origin. */
    uint32_t object =
        seen->identity.object < setting->code->objects.count ? seen->identity.object : NO_INDEX;
    finding_record record = {seen->identity.kind, object};
    for (size_t i = 0; i < seen->event_count && events[i].step; i++) {
        record.steps[i] = events[i].step;
        record.accesses[record.access_count++] = stateless_explain_event(out, setting, &events[i]);
    }
    if (seen->has_fault && setting->kernel) {
        record.fault = &seen->fault;
    } else if (seen->has_fault) {
        record.index = events[0].offset / events[0].size;
        record.length = setting->code->objects.items[events[0].object].element_count;
    } else if (record.kind == FINDING_BARRIER_DIVERGENCE) {
        record.absent = stateless_explain_thread(out, setting, &events[1]).name;
        record.has_other_calls = events[0].context != events[1].context;
        for (size_t i = 0; i < 2; i++) {
            record.masks[i] = (uint64_t)events[i].value;
            record.lanes[i] = events[i].item % setting->sub_group_size;
        }
    } else if (record.kind == FINDING_DEADLOCK && seen->event_count == 2) {
        record.absent = stateless_explain_thread(out, setting, &events[1]).name;
        record.held_at = events[1].last_barrier;
    }
    result_finding finding = record.kind == FINDING_DATA_RACE
                                 ? explain_race(out, run, seen, &record)
                                 : finding_word(out, setting->kernel, &record);
    if (run->now.split_at && finding.why)
        finding.why = EXPLAIN(out,
                              "%s; in this execution, the lanes that come to `__activemask()` on "
                              "line %u do not all run together",
                              finding.why, run->now.split_at->line);
    finding.witness = stateless_explain_witness(out, run, seen);
    return finding;
}

/* The barrier, or else the acquire, that the first access of a phase came after. */
static void explain_separator(explainer *out, const explore_setting *setting,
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
    *shown = stateless_explain_event(out, setting, &between);
    shown->item = NULL; /* its calls were not kept */
    phase->separators = shown;
    phase->separator_count = 1;
}

void stateless_explain_phases(explainer *out, const explore_setting *setting,
                              const phase_step *last, result_phasing *phasing)
{
    result_event *accesses = explain_array(out, last->length, sizeof *accesses);
    result_phase *phases = explain_array(out, last->phase_count, sizeof *phases);
    if (!accesses || !phases)
        return;
    phasing->phases = phases;
    phasing->phase_count = last->phase_count;
    for (const phase_step *step = last; step; step = step->previous) {
        result_phase *phase = &phases[step->phase_count - 1];
        accesses[step->length - 1] = stateless_explain_event(out, setting, &step->what);
        phase->atomic = step->what.order != ORDER_NONE;
        phase->accesses = &accesses[step->length - 1];
        phase->access_count++;
        if (step->previous && step->previous->phase_count != step->phase_count)
            explain_separator(out, setting, step, phase);
    }
}
