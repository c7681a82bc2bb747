/* Looks for synchronisation that was attempted between the accesses, and names what it lacks. The
 * model has already decided that they race; this only picks the words. */
#include "worker/analysis/race_cause.h"

typedef struct {
    describer *out;
    const candidate *graph;
    const uint32_t *sources;
    const event *events;
    result_finding *finding;
} inquiry;

static bool conclude(const inquiry *q, const char *cause, const char *why, const char *fix)
{
    q->finding->cause = cause;
    q->finding->why = why;
    q->finding->fix = fix;
    return true;
}

static const program_thread *thread_of(const inquiry *q, const event *e)
{
    return &q->graph->threads[e->thread];
}

static memory_scope scope_needed(const inquiry *q, const event *a, const event *b)
{
    if (a->scope == SCOPE_SUB_GROUP && b->scope == SCOPE_SUB_GROUP &&
        same_sub_group(thread_of(q, a), thread_of(q, b)))
        return SCOPE_SUB_GROUP;
    if (same_work_group(thread_of(q, a), thread_of(q, b)))
        return SCOPE_WORK_GROUP;
    return same_device(thread_of(q, a), thread_of(q, b)) ? SCOPE_DEVICE : SCOPE_ALL_DEVICES;
}

static const char *noun(const event *e)
{
    if (!event_is_access(e))
        return e->kind == EVENT_FENCE ? "fence" : "barrier";
    return e->in_update ? "update" : (e->kind == EVENT_READ ? "load" : "store");
}

static bool blame_scopes(const inquiry *q, const event *a, const event *b)
{
    memory_scope needed = scope_needed(q, a, b);
    const event *narrow = a->scope <= b->scope ? a : b;
    if (!q->out->code->has_placement || (narrow->scope >= needed && a->scope == b->scope))
        return false;
    const char *fix = DESCRIBE(q->out, "use memory_scope_%s on both line %u and line %u",
                               program_scope_name(needed), a->origin->line, b->origin->line);
    if (narrow->scope < needed)
        return conclude(q, "narrow_scope",
                        DESCRIBE(q->out, "the %s on line %u has scope %s, which does not reach %s",
                                 noun(narrow), narrow->origin->line,
                                 program_scope_name(narrow->scope),
                                 thread_of(q, narrow == a ? b : a)->name),
                        fix);
    return conclude(q, "unequal_scopes",
                    DESCRIBE(q->out,
                             "the %s on line %u has scope %s and the %s on line %u has scope %s, "
                             "and the model needs them equal",
                             noun(a), a->origin->line, program_scope_name(a->scope), noun(b),
                             b->origin->line, program_scope_name(b->scope)),
                    fix);
}

static const event *thread_start(const inquiry *q, const event *e)
{
    return q->events + q->graph->thread_starts[e->thread];
}

static const event *thread_end(const inquiry *q, const event *e)
{
    return q->events + q->graph->thread_starts[e->thread + 1];
}

/* To a model, an access to an image is in global memory too. */
static uint8_t region_of(const event *access)
{
    return access->regions & REGION_IMAGE ? REGION_IMAGE : access->regions;
}

static const char *fence_flag(const event *access)
{
    if (access->regions & REGION_IMAGE)
        return "CLK_IMAGE_MEM_FENCE";
    return access->regions & REGION_GLOBAL ? "CLK_GLOBAL_MEM_FENCE" : "CLK_LOCAL_MEM_FENCE";
}

static bool blame_sub_group_barrier(const inquiry *q, const event *early, const event *late)
{
    for (const event *a = early + 1; a < thread_end(q, early); a++)
        for (const event *b = thread_start(q, late); a->kind == EVENT_BARRIER && b < late; b++)
            if (b->origin == a->origin && a->origin->group == SCOPE_SUB_GROUP &&
                scope_needed(q, early, late) == SCOPE_WORK_GROUP &&
                !same_sub_group(thread_of(q, a), thread_of(q, b)))
                return conclude(q, "narrow_scope",
                                DESCRIBE(q->out,
                                         "the barrier on line %u joins only a sub-group, and they "
                                         "are in different ones",
                                         a->origin->line),
                                DESCRIBE(q->out, "use barrier(%s) there", fence_flag(early)));
    return false;
}

static const char *shader_barrier_fix(const event *access)
{
    return access->regions & REGION_GLOBAL ? "call memoryBarrierBuffer() before that barrier, and "
                                             "under the Vulkan memory model also after it"
                                           : "use barrier() there";
}

static bool blame_privacy(const inquiry *q, const event *barrier)
{
    return conclude(
        q, "private_access",
        DESCRIBE(q->out, "one of them is private, so the barrier on line %u cannot order them",
                 barrier->origin->line),
        "declare the buffer `coherent`, and call memoryBarrierBuffer() before that barrier");
}

static bool blame_barrier(const inquiry *q, const event *early, const event *late)
{
    bool is_private = program_is_private(early->origin) || program_is_private(late->origin);
    for (const event *a = early + 1; a < thread_end(q, early); a++) {
        for (const event *b = thread_start(q, late); a->kind == EVENT_BARRIER && b < late; b++) {
            if (!candidate_barriers_meet(q->graph, a, b))
                continue;
            if (is_private)
                return blame_privacy(q, a);
            if (a->regions & b->regions & region_of(early))
                continue;
            const event *lacking = a->regions & region_of(early) ? b : a;
            if (lacking->origin->narrowed & region_of(early))
                return conclude(q, "narrow_scope",
                                DESCRIBE(q->out,
                                         "the barrier on line %u lies between them, but its memory "
                                         "scope does not include both",
                                         lacking->origin->line),
                                "give that barrier memory_scope_work_group");
            return conclude(
                q, "barrier_region",
                DESCRIBE(q->out,
                         "the barrier on line %u lies between them, but does not "
                         "order %s memory",
                         lacking->origin->line, program_regions_name(region_of(early))),
                q->out->code->family == FAMILY_VULKAN
                    ? shader_barrier_fix(early)
                    : DESCRIBE(q->out, "add %s to that barrier's flags", fence_flag(early)));
        }
    }
    return blame_sub_group_barrier(q, early, late);
}

/* The first event in [from, to) that is `access` or a fence, and has an order at least `wanted`. */
static const event *find_ordered(const event *from, const event *to, const event *access,
                                 memory_ordering wanted)
{
    for (const event *e = from; e < to; e++)
        if ((e == access || !event_is_access(e)) &&
            (e->order == wanted || e->order >= ORDER_ACQ_REL))
            return e;
    return NULL;
}

static bool blame_order(const inquiry *q, const event *write, const event *read, bool releases,
                        bool acquires)
{
    const char *link = DESCRIBE(
        q->out, "the %s on line %u reads from the %s on line %u, but %s", noun(read),
        read->origin->line, noun(write), write->origin->line,
        releases ? "does not acquire"
                 : (acquires ? "that is no release" : "they are not a release and an acquire"));
    const char *release = DESCRIBE(q->out, "memory_order_release on line %u", write->origin->line);
    const char *acquire = DESCRIBE(q->out, "memory_order_acquire on line %u", read->origin->line);
    return conclude(q, "relaxed_order", link,
                    DESCRIBE(q->out, "use %s%s%s", releases ? "" : release,
                             releases || acquires ? "" : " and ", acquires ? "" : acquire));
}

static bool blame_message(const inquiry *q, const event *early, const event *write,
                          const event *read, const event *late)
{
    const event *release = find_ordered(early + 1, write + 1, write, ORDER_RELEASE);
    const event *acquire = find_ordered(read, late, read, ORDER_ACQUIRE);
    if (!release || !acquire)
        return blame_order(q, write, read, release != NULL, acquire != NULL);
    if (blame_scopes(q, release, acquire))
        return true;
    if (release->regions & acquire->regions & write->regions & early->regions)
        return false;
    return conclude(q, "other_region",
                    DESCRIBE(q->out,
                             "the release on line %u and the acquire on line %u do not order %s "
                             "memory: each region has its own happens-before",
                             release->origin->line, acquire->origin->line,
                             program_regions_name(early->regions)),
                    DESCRIBE(q->out,
                             "keep the flag in %s memory too, or use a pair of fences that name "
                             "both regions",
                             program_regions_name(early->regions)));
}

/* The atomic write after `early` that `read` takes, directly or through updates. */
static const event *find_signal(const inquiry *q, const event *early, const event *read)
{
    for (uint32_t steps = 0; steps < q->graph->shape.events; steps++) {
        const event *write = q->events + q->sources[read - q->events];
        if (write->thread == early->thread && write > early && write->order != ORDER_NONE)
            return write;
        if (!write->in_update)
            break;
        read = write - 1;
    }
    return NULL;
}

static bool blame_atomics(const inquiry *q, const event *early, const event *late)
{
    for (const event *read = late; read-- > thread_start(q, late);) {
        bool is_atomic_read = read->kind == EVENT_READ && read->order != ORDER_NONE;
        const event *write = is_atomic_read ? find_signal(q, early, read) : NULL;
        if (write && blame_message(q, early, write, read, late))
            return true;
    }
    return false;
}

static void blame_absence(const inquiry *q, const event *a, const event *b)
{
    if (!q->out->code->has_placement)
        conclude(q, "no_synchronisation", "no release and acquire lead from one to the other",
                 "make both accesses atomic, or order them with a release store and an acquire "
                 "load that reads it");
    else if (scope_needed(q, a, b) <= SCOPE_WORK_GROUP)
        conclude(q, "no_barrier", "no barrier, and no release and acquire, lies between them",
                 DESCRIBE(q->out, "put a barrier(%s) between them, or make both accesses atomic",
                          q->out->code->family == FAMILY_OPENCL ? fence_flag(a) : ""));
    else
        conclude(q, "different_work_groups",
                 "they are in different work-groups, which no barrier joins, and no release "
                 "and acquire lead from one access to the other",
                 DESCRIBE(q->out,
                          "make both accesses atomic, or order them with a release and an acquire, "
                          "at memory_scope_%s",
                          program_scope_name(scope_needed(q, a, b))));
}

static void blame_in_vulkan(const inquiry *q, const event *a, const event *b, bool is_ordered)
{
    if (a->reference != b->reference)
        conclude(q, "different_references", "they go through different references to the location",
                 "use one reference, or order them through the device domain");
    else if (!(event_tags(a) & event_tags(b) & TAG_NON_PRIVATE))
        conclude(q, "private_access",
                 "one of them is private, so nothing orders it with another invocation",
                 "make both non-private; in GLSL, declare the variable `coherent`");
    else if (a->order != ORDER_NONE && b->order != ORDER_NONE)
        conclude(q, "narrow_scope", "the scope of one does not include the other",
                 "give both a scope that includes both invocations");
    else if (is_ordered)
        conclude(q, "not_available",
                 "one happens before the other, but the write is not made available and visible in "
                 "a domain that they share",
                 "add availability and visibility, at a wide enough scope, to the accesses or to "
                 "what orders them");
    else
        conclude(q, "no_synchronisation",
                 "no release and acquire on their storage class lead from one to the other",
                 "put a barrier, or a release and an acquire, with that storage class between "
                 "them; for a buffer in GLSL, memoryBarrierBuffer() and then barrier()");
}

void race_cause_explain(describer *out, const execution *found, uint32_t first, uint32_t second,
                        result_finding *finding)
{
    const candidate *graph = &found->shape->graph;
    if (cat_family(out->model) == FAMILY_VULKAN) {
        const word *hb = judge_value(found->verdicts, out->model->hb);
        blame_in_vulkan(&(inquiry){.finding = finding}, &graph->events[first],
                        &graph->events[second],
                        matrix_has(graph->shape, hb, first, second) ||
                            matrix_has(graph->shape, hb, second, first));
        return;
    }
    race_cause_explain_among(out, graph, found->shape->values.sources, first, second, finding);
}

void race_cause_explain_among(describer *out, const candidate *graph, const uint32_t *sources,
                              uint32_t first, uint32_t second, result_finding *finding)
{
    inquiry q = {out, graph, sources, graph->events, finding};
    const event *a = &q.events[first];
    const event *b = &q.events[second];
    if (a->order != ORDER_NONE && b->order != ORDER_NONE && blame_scopes(&q, a, b))
        return;
    if (!a->regions)
        conclude(&q, "no_region",
                 "the location is in no address space, so happens-before never orders it",
                 "declare its pointer `global` or `local`");
    else if (blame_barrier(&q, a, b) || blame_barrier(&q, b, a))
        return;
    else if (region_of(a) == REGION_IMAGE)
        conclude(&q, "image_region",
                 "only a barrier that names images orders them, and only within a work-group",
                 same_work_group(thread_of(&q, a), thread_of(&q, b))
                     ? "put a barrier(CLK_IMAGE_MEM_FENCE) that every item reaches between them"
                     : "give each work-group its own pixels, or split the kernel in two");
    else if (!blame_atomics(&q, a, b) && !blame_atomics(&q, b, a))
        blame_absence(&q, a, b);
}
