#include "worker/cat/base.h"

#include <string.h>

const char *base_name(base_id base)
{
    static const char *const names[BASE_COUNT] = {
        "_", "R", "W", "F", "BARRIER", "IW", "NA", "A", "NAL", "RMW", "RED", "G", "L", "IMAGE",
        "RLX", "CON", "ACQ", "REL", "ACQ_REL", "SC", "WI", "SG", "WG", "DV", "ALL",
        /* The tags. */
        "TEX", "SUR", "CONST", "ALIAS", "SC0", "SC1", "SC2", "SC3", "SEMSC0", "SEMSC1", "SEMSC2",
        "SEMSC3", "AV", "VIS", "SEMAV", "SEMVIS", "NONPRIV", "QF", "AVDEVICE", "VISDEVICE",
        /* The relations. */
        "po", "loc", "int", "ssg", "swg", "sdv", "bar", "rmw", "vloc", "ssw", "data", "addr",
        "ctrl", "casdep", "rf", "co", "fence-order"};
    return names[base];
}

static uint32_t bit_if(bool member, unsigned base)
{
    return (uint32_t)member << base;
}

static uint64_t sets_of(const event *e)
{
    static_assert(BASE_FIRST_TAG <= 32 && BASE_SET_COUNT <= 64, "each set has a bit here");
    bool is_access = event_is_access(e);
    unsigned scope = e->scope ? e->scope : event_tags(e) / TAG_DOMAIN;
    uint64_t tags = event_tags(e) & ((1U << TAGS_FOR_MODELS) - 1);
    return tags << BASE_FIRST_TAG | bit_if(true, BASE_EVENTS) |
           bit_if(e->kind == EVENT_READ, BASE_READS) | bit_if(e->kind == EVENT_WRITE, BASE_WRITES) |
           bit_if(!is_access, BASE_FENCES) | bit_if(e->kind == EVENT_BARRIER, BASE_BARRIERS) |
           bit_if(!e->origin, BASE_INITIAL) |
           bit_if(is_access && e->origin && e->order == ORDER_NONE, BASE_PLAIN) |
           bit_if(is_access && e->order != ORDER_NONE, BASE_ATOMIC) |
           bit_if(e->declared_plain, BASE_DECLARED_PLAIN) | bit_if(e->in_update, BASE_UPDATES) |
           bit_if(event_tags(e) & TAG_REDUCTION, BASE_REDUCTIONS) |
           bit_if(e->regions & REGION_GLOBAL, BASE_GLOBAL) |
           bit_if(e->regions & REGION_LOCAL, BASE_LOCAL) |
           bit_if(e->regions & REGION_IMAGE, BASE_IMAGE) |
           bit_if(e->order != ORDER_NONE, BASE_RELAXED + e->order - ORDER_RELAXED) |
           bit_if(scope != SCOPE_NONE, BASE_WORK_ITEM + scope - SCOPE_WORK_ITEM);
}

void base_fill_sets(const candidate *graph, word *rows)
{
    matrix_shape shape = graph->shape;
    memset(rows, 0, matrix_row(shape, BASE_SET_COUNT) * sizeof *rows);
    for (uint32_t e = 0; e < shape.events; e++)
        for (uint64_t sets = sets_of(&graph->events[e]); sets; sets &= sets - 1)
            matrix_add(shape, rows, (size_t)__builtin_ctzll(sets), e);
}

static void copy_row(matrix_shape shape, word *relation, uint32_t to, uint32_t from)
{
    for (size_t w = 0; w < shape.words; w++)
        relation[matrix_row(shape, to) + w] = relation[matrix_row(shape, from) + w];
}

/* Each initial write's row gathers its location's accesses, which then copy it. */
static void fill_same_location(const candidate *graph, word *out)
{
    for (uint32_t e = 0; e < graph->shape.events; e++)
        if (event_is_access(&graph->events[e]))
            matrix_add(graph->shape, out, graph->events[e].location, e);
    for (uint32_t e = graph->thread_starts[0]; e < graph->shape.events; e++)
        if (event_is_access(&graph->events[e]))
            copy_row(graph->shape, out, e, graph->events[e].location);
}

static void fill_same_reference(const candidate *graph, word *out)
{
    fill_same_location(graph, out);
    for (uint32_t e = 0; e < graph->shape.events; e++) {
        word *row = out + matrix_row(graph->shape, e);
        EACH_IN (graph->shape, other, row)
            if (graph->events[other].reference != graph->events[e].reference)
                set_flip(row, other);
    }
}

static void fill_same_place(const candidate *graph, base_id base, word *out)
{
    const uint32_t *starts = graph->thread_starts;
    for (uint32_t t = 0; t < graph->thread_count; t++) {
        if (starts[t] == starts[t + 1])
            continue;
        for (uint32_t u = 0; u < graph->thread_count; u++) {
            const program_thread *a = &graph->threads[t];
            const program_thread *b = &graph->threads[u];
            if (t == u || (base == BASE_SAME_SUB_GROUP && same_sub_group(a, b)) ||
                (base == BASE_SAME_WORK_GROUP && same_work_group(a, b)) ||
                (base == BASE_SAME_DEVICE && same_device(a, b)))
                set_add_range(out + matrix_row(graph->shape, starts[t]), starts[u], starts[u + 1]);
        }
        for (uint32_t e = starts[t] + 1; e < starts[t + 1]; e++)
            copy_row(graph->shape, out, e, starts[t]);
    }
    for (uint32_t e = 0; base == BASE_SAME_THREAD && e < starts[0]; e++)
        matrix_add(graph->shape, out, e, e);
}

static void fill_row(const candidate *graph, base_id base, uint32_t e, word *row)
{
    const event *from = &graph->events[e];
    if (base == BASE_PROGRAM_ORDER) {
        uint32_t end = graph->thread_starts[from->thread + 1];
        set_add_range(row, e + 1, end);
        for (uint32_t later = e + 1; from->rank && later < end; later++)
            if (!event_is_sequenced(from, &graph->events[later]))
                set_flip(row, later);
    } else if (base == BASE_RMW && from->in_update && from->kind == EVENT_READ) {
        set_add(row, e + 1);
    } else if (base == BASE_SAME_BARRIER && from->kind == EVENT_BARRIER) {
        for (uint32_t other = 0; other < graph->shape.events; other++)
            if (candidate_barriers_meet(graph, from, &graph->events[other]) && !from->is_late &&
                !(event_tags(&graph->events[other]) & TAG_ARRIVES))
                set_add(row, other);
    } else if (base == BASE_SYSTEM_ORDER) {
        for (uint64_t later = graph->threads[from->thread].precedes; later; later &= later - 1) {
            const uint32_t *start = &graph->thread_starts[__builtin_ctzll(later)];
            set_add_range(row, start[0], start[1]);
        }
    }
}

void base_fill_relation(const candidate *graph, base_id base, word *out)
{
    assert(base >= BASE_SET_COUNT && base < BASE_RF);
    size_t bytes = matrix_size(graph->shape) * sizeof *out;
    if (base >= BASE_DATA) {
        memcpy(out, graph->dependencies[base - BASE_DATA], bytes);
        return;
    }
    memset(out, 0, bytes);
    if (base == BASE_SAME_LOCATION)
        fill_same_location(graph, out);
    else if (base == BASE_SAME_REFERENCE)
        fill_same_reference(graph, out);
    else if (base >= BASE_SAME_THREAD && base <= BASE_SAME_DEVICE)
        fill_same_place(graph, base, out);
    else
        for (uint32_t e = graph->thread_starts[0]; e < graph->shape.events; e++)
            fill_row(graph, base, e, out + matrix_row(graph->shape, e));
}
