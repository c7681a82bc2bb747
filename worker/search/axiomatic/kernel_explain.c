#include "worker/search/axiomatic/kernel_explain.h"

#include "worker/interp/machine.h"

const char *kernel_describe_element(explainer *out, uint32_t object, int64_t offset, uint32_t size)
{
    const program_object *whole = &out->code->objects.items[object];
    return explain_text(out,
                        explain_checked(out, launch_element_name(whole, offset, size, out->mem)));
}

static const char *describe_location_of(explainer *out, const kernel_space *space, uint32_t index)
{
    const kernel_location *location = &space->locations.items[index];
    return kernel_describe_element(out, location->start.object, location->start.offset,
                                   location->size);
}

static const result_item *describe_item(explainer *out, const kernel_chart *chart, uint32_t thread,
                                        const instruction *step, uint32_t context)
{
    LIST(result_frame) stack = {0};
    for (bool is_outermost = false; !is_outermost;) {
        is_outermost = context == 0;
        const call_context *link =
            is_outermost ? NULL : chart->contexts.keys.items[context - 1].bytes;
        size_t function = link ? (size_t)link->call->immediate : chart->kernel->kernel->function;
        const char *name = out->code->functions.items[function].name;
        result_frame frame = {explain_text(out, name ? name : ""),
                              program_position(out->code, step)};
        out->failed |= !LIST_ADD(out->mem, stack, frame);
        if (link) {
            step = link->call;
            context = (uint32_t)link->caller;
        }
    }
    result_item *item = explain_array(out, 1, sizeof *item);
    if (item) {
        *item = chart->items.items[thread];
        item->stack = stack.items;
        item->depth = stack.count;
    }
    return item;
}

result_event kernel_describe_step(explainer *out, const kernel_space *space, event what,
                                  uint32_t context)
{
    what.location = NO_INDEX; /* a kernel's barriers have no labels to show */
    result_event shown = describe_without_value(out, &what);
    shown.lacks_value = true;
    if (what.origin)
        shown.item = describe_item(out, space->chart, what.thread, what.origin, context);
    return shown;
}

result_event kernel_describe_access(explainer *out, const kernel_space *space,
                                    const path_event *access)
{
    result_event shown = kernel_describe_step(out, space, access->what, access->context);
    if (event_is_access(&access->what))
        shown.location = describe_location_of(out, space, access->what.location);
    return shown;
}

static bool is_unwritten(const pre_execution *shape, uint32_t access)
{
    uint32_t write =
        shape->events[access].kind == EVENT_READ ? shape->values.sources[access] : access;
    const formula *value = &shape->values.formulas[shape->values.of_event[write]];
    return value->known && (value->taint & MARK_UNWRITTEN);
}

result_event kernel_describe_event(explainer *out, const execution *found, uint32_t index)
{
    const pre_execution *shape = found->shape;
    path_event step = {.what = shape->events[index]};
    if (step.what.origin)
        step = *kernel_path_event(shape, index);
    result_event shown = kernel_describe_access(out, shape->space->kernel, &step);
    if (event_is_access(&step.what)) {
        shown.value = execution_value(found, index);
        shown.lacks_value = is_unwritten(shape, index);
    }
    return shown;
}
