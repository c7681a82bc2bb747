#include "worker/findings/explain.h"

#include "common/result/wording.h"
#include "worker/interp/machine.h"

#include <string.h>

const char *explain_checked(explainer *out, const char *text)
{
    out->failed |= !text;
    return text ? text : "";
}

const char *explain_text(explainer *out, const char *text)
{
    return explain_checked(out, arena_string(out->mem, text, strlen(text)));
}

static program_language language_of(const explainer *out)
{
    return out->code ? out->code->language : LANGUAGE_OF_FAMILY;
}

const char *explain_format(explainer *out, const char *format, ...)
{
    char room[WORDING_ROOM];
    va_list arguments;
    va_start(arguments, format);
    const char *text =
        arena_vformat(out->mem, wording_translate(language_of(out), format, room), arguments);
    va_end(arguments);
    return explain_checked(out, text);
}

const char *explain_words(explainer *out, const char *text)
{
    return text && language_of(out) ? explain_text(out, WORDED(language_of(out), text)) : text;
}

const char *explain_list(explainer *out, const char *list, const char *separator, const char *item)
{
    return list ? EXPLAIN(out, "%s%s%s", list, separator, item) : item;
}

void *explain_array(explainer *out, size_t count, size_t size)
{
    void *items = arena_alloc(out->mem, count, size);
    out->failed |= !items;
    return items;
}

void explain_warn(explainer *out, source_pos at, const char *message)
{
    for (size_t i = 0; i < out->warnings.count; i++)
        if (source_same_position(out->warnings.items[i].at, at) &&
            strcmp(out->warnings.items[i].message, message) == 0)
            return;
    out->failed |=
        !LIST_ADD(out->mem, out->warnings, (result_warning){explain_text(out, message), at});
}

void explain_assume(explainer *out, const char *text)
{
    for (size_t i = 0; i < out->assumes.count; i++)
        if (strcmp(out->assumes.items[i], text) == 0)
            return;
    out->failed |= !LIST_ADD(out->mem, out->assumes, explain_text(out, text));
}

void explain_model_assumptions(explainer *out, const cat_model *model)
{
    for (size_t i = 0; i < model->assumptions.count; i++)
        explain_assume(out, model->assumptions.items[i]);
    if (!cat_defines_races(model))
        explain_assume(out, "the model defines no data race, so none is looked for");
}

void explain_take_notes(explainer *out, const check_result *result)
{
    for (size_t i = 0; i < result->warning_count; i++)
        explain_warn(out, result->warnings[i].at, result->warnings[i].message);
    for (size_t i = 0; i < result->assume_count; i++)
        explain_assume(out, result->assumes[i]);
}

void explain_give_notes(const explainer *out, check_result *result)
{
    result->warnings = out->warnings.items;
    result->warning_count = out->warnings.count;
    result->assumes = out->assumes.items;
    result->assume_count = out->assumes.count;
}

void explain_add_warning(explainer *out, check_result *result, source_pos at, const char *message)
{
    result_warning *warnings = explain_array(out, result->warning_count + 1, sizeof *warnings);
    if (!warnings)
        return;
    for (size_t i = 0; i < result->warning_count; i++)
        warnings[i] = result->warnings[i];
    warnings[result->warning_count++] = (result_warning){message, at};
    result->warnings = warnings;
}

const char *explain_location(explainer *out, uint32_t location)
{
    return explain_text(out,
                        explain_checked(out, program_location_name(out->code, location, out->mem)));
}

const char *explain_element(explainer *out, uint32_t object, int64_t offset, uint32_t size)
{
    const program_object *whole = &out->code->objects.items[object];
    return explain_text(out,
                        explain_checked(out, launch_element_name(whole, offset, size, out->mem)));
}

result_event explain_event(explainer *out, const event *what, const program_thread *thread)
{
    const program *code = out->code;
    result_event shown = {.at = {code->file, 0, 0},
                          .thread = "init",
                          .work_group = -1,
                          .device = -1,
                          .operation = what->kind,
                          .atomic = event_is_access(what) && what->order != ORDER_NONE,
                          .order = program_order_name(what->order)};
    if (code->has_placement) {
        shown.scope = program_scope_name_in(code, what->origin, what->scope);
        if (code->family == FAMILY_OPENCL) {
            shown.region_bits = what->regions;
            shown.regions = program_regions_name(what->regions);
        }
    }
    if (what->kind == EVENT_BARRIER && what->location < code->barrier_labels.count &&
        code->barrier_labels.items[what->location][0])
        shown.label = explain_text(out, code->barrier_labels.items[what->location]);
    if (!what->origin)
        return shown;
    shown.at = program_position(code, what->origin);
    shown.thread = explain_text(out, thread->name);
    if (code->has_placement) {
        shown.work_group = thread->work_group;
        shown.device = thread->device;
    }
    return shown;
}

static const inlined_call *inlined_at(const program *code, uint32_t site)
{
    return site ? &code->inlined_calls.items[site - 1] : NULL;
}

/* Fills the frames for a step of a function and for the inlined calls around it, from the
 * innermost, and gives the next. */
static result_frame *add_frames(explainer *out, result_frame *frame, instruction step,
                                const char *function)
{
    for (;;) {
        const inlined_call *call = inlined_at(out->code, step.site);
        const char *name = call ? call->callee : function;
        *frame++ = (result_frame){explain_text(out, name ? name : "?"),
                                  program_position(out->code, &step)};
        if (!call)
            return frame;
        step = (instruction){
            .site = call->site, .line = call->line, .column = call->column, .file = call->file};
    }
}

const result_item *explain_item(explainer *out, const launch *kernel, result_item ids,
                                call_path calls)
{
    size_t depth = calls.count;
    for (size_t i = 0; i < calls.count; i++)
        for (const inlined_call *call = inlined_at(out->code, calls.items[i]->site); call;
             call = inlined_at(out->code, call->site))
            depth++;
    result_item *item = explain_array(out, 1, sizeof *item);
    result_frame *stack = explain_array(out, depth, sizeof *stack), *next = stack;
    if (!item || !stack)
        return NULL;
    for (size_t i = calls.count; i-- > 0;) {
        int64_t function = i > 0 ? calls.items[i - 1]->immediate : kernel->kernel->function;
        next = add_frames(out, next, *calls.items[i], out->code->functions.items[function].name);
    }
    *item = ids;
    item->stack = stack;
    item->depth = depth;
    return item;
}
