/* Decides where a test's threads and locations go on a device, and how its atomics are spelt. */
#include "worker/device/harness.h"

typedef struct {
    harness *made;
    const program *code;
    error_info *err;
} planner;

static bool refuse(const planner *self, source_pos at, const char *what)
{
    return error_set(self->err, ERROR_UNSUPPORTED, at, "a run on a device cannot have %s", what);
}

static bool fits(int64_t value)
{
    return value >= INT32_MIN && value <= INT32_MAX;
}

static bool group_threads(const planner *self)
{
    harness *made = self->made;
    const program_thread *threads = self->code->threads.items;
    for (uint32_t t = 0; t < self->code->threads.count; t++) {
        if (threads[t].device != threads[0].device)
            return refuse(self, (source_pos){self->code->file, 1, 1}, "threads on several devices");
        made->group_of[t] = made->group_count;
        for (uint32_t other = 0; other < t; other++) {
            if (threads[other].work_group == threads[t].work_group) {
                made->group_of[t] = made->group_of[other];
                made->rank_of[t]++;
            }
        }
        made->group_count += made->rank_of[t] == 0;
        made->widest_group += made->rank_of[t] == made->widest_group;
    }
    return true;
}

static bool claim_place(const planner *self, uint32_t group, litmus_ast_place place, source_pos at)
{
    if (place.object == NO_INDEX ||
        !(self->code->objects.items[place.object].regions & REGION_LOCAL))
        return true;
    uint32_t *owner = &self->made->owner_of[place.object];
    if (self->code->objects.items[place.object].regions & REGION_GLOBAL)
        return refuse(self, at, "a location that is both global and local");
    if (*owner != NO_INDEX && *owner != group)
        return refuse(self, at, "a local location that two work-groups use");
    *owner = group;
    return true;
}

static const litmus_ast_line *next_barrier(const litmus_ast_thread *own, size_t *index)
{
    while (*index < own->lines.count)
        if (own->lines.items[(*index)++].kind == LINE_BARRIER)
            return &own->lines.items[*index - 1];
    return NULL;
}

/* All items of a work-group must reach each barrier, so its threads need the same barriers. */
static bool match_barriers(const planner *self, uint32_t thread)
{
    uint32_t first = 0;
    while (self->made->group_of[first] != self->made->group_of[thread])
        first++;
    size_t indices[2] = {0};
    for (uint32_t phases = 1;; phases++) {
        const litmus_ast_line *own = next_barrier(&self->made->ast->threads[thread], &indices[0]);
        const litmus_ast_line *other = next_barrier(&self->made->ast->threads[first], &indices[1]);
        self->made->phase_count =
            phases > self->made->phase_count ? phases : self->made->phase_count;
        if (!own && !other)
            return true;
        if (!own || !other || own->step.immediate != other->step.immediate)
            return refuse(self, (own ? own : other)->at,
                          "a barrier that not every thread of its work-group passes in turn");
    }
}

static bool check_thread(const planner *self, uint32_t thread)
{
    const litmus_ast_thread *own = &self->made->ast->threads[thread];
    int depth = 0;
    for (size_t i = 0; i < own->lines.count; i++) {
        const litmus_ast_line *line = &own->lines.items[i];
        depth += (line->kind == LINE_IF || line->kind == LINE_LOOP) -
                 (line->kind == LINE_END_IF || line->kind == LINE_REPEAT);
        if (line->kind == LINE_BARRIER && depth > 0)
            return refuse(self, line->at, "a barrier in a branch or a loop");
        if (!claim_place(self, self->made->group_of[thread], line->place, line->at) ||
            !claim_place(self, self->made->group_of[thread], line->expected, line->at))
            return false;
    }
    return match_barriers(self, thread);
}

static uint64_t needs_of(const litmus_ast_line *line)
{
    if ((line->kind != LINE_ACCESS && line->kind != LINE_FENCE) || !line->step.order)
        return 0;
    return (line->step.order == ORDER_SEQ_CST   ? CL_DEVICE_ATOMIC_ORDER_SEQ_CST
            : line->step.order == ORDER_RELAXED ? CL_DEVICE_ATOMIC_ORDER_RELAXED
                                                : CL_DEVICE_ATOMIC_ORDER_ACQ_REL) |
           (line->step.scope > SCOPE_WORK_GROUP ? CL_DEVICE_ATOMIC_SCOPE_DEVICE
                                                : CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP);
}

static bool choose_atomics(const planner *self, const opencl_device *device)
{
    const litmus_ast_line *ordered = NULL;
    bool lacks_any = !device->standard;
    for (size_t t = 0; t < self->code->threads.count; t++) {
        const litmus_ast_thread *own = &self->made->ast->threads[t];
        for (size_t i = 0; i < own->lines.count; i++) {
            const litmus_ast_line *line = &own->lines.items[i];
            bool is_lacking = needs_of(line) & ~device->atomics;
            lacks_any |= is_lacking;
            if (needs_of(line) && line->step.order > ORDER_RELAXED && (!ordered || is_lacking))
                ordered = line;
        }
    }
    self->made->atomics = !lacks_any          ? ATOMICS_EXPLICIT
                          : device->is_nvidia ? ATOMICS_PTX
                                              : ATOMICS_LEGACY;
    return self->made->atomics != ATOMICS_LEGACY || !ordered ||
           error_set(self->err, ERROR_UNSUPPORTED, ordered->at,
                     "the atomics of OpenCL 1.2, which this test would need on %s, are relaxed, "
                     "and cannot express memory_order_%s",
                     device->name, program_order_name(ordered->step.order));
}

bool harness_plan(harness *made, const litmus_ast *ast, const opencl_device *device, arena *mem,
                  error_info *err)
{
    const program *code = &ast->test->code;
    planner self = {made, code, err};
    source_pos start = {code->file, 1, 1};
    *made = (harness){ast, ARENA_NEW(mem, uint32_t, code->threads.count),
                      ARENA_NEW(mem, uint32_t, code->threads.count),
                      .owner_of = ARENA_NEW(mem, uint32_t, code->objects.count + 1)};
    if (!made->group_of || !made->rank_of || !made->owner_of)
        return error_no_memory(err);
    for (size_t i = 0; i < code->objects.count; i++)
        made->owner_of[i] = NO_INDEX;
    for (size_t i = 0; i < ast->test->literals.count; i++)
        if (!fits(ast->test->literals.items[i]))
            return refuse(&self, start, "an integer of more than 32 bits");
    bool ok = group_threads(&self);
    for (uint32_t t = 0; ok && t < code->threads.count; t++)
        ok = check_thread(&self, t);
    return ok && choose_atomics(&self, device);
}
