#include "worker/check/vulkan_to_opencl.h"

#include "worker/ir/builder/rewrite.h"
#include "worker/ir/path_facts.h"

/* Storage classes are numbered as their regions are. */
enum { BUFFERS, SHARED, CLASSES };

typedef struct {
    memory_scope narrowest_domain; /* of availability and visibility, among non-private accesses */
    bool has_private, has_non_private;
    unsigned atomic_scopes; /* as a set of bits */
} class_usage;

typedef struct {
    class_usage classes[CLASSES];
    unsigned store_types; /* as a set of bits; all of them if there is any other access */
    bool has_barriers;    /* or fences */
    bool has_releases, has_acquires, has_outputs;
} shader_usage;

static bool is_access(const instruction *step)
{
    return opcode_has(step->op, OPCODE_ACCESS);
}

static unsigned class_of(const instruction *access)
{
    return access->tags & TAG_CLASS_0 << 1 ? SHARED : BUFFERS;
}

static void note_access(shader_usage *usage, const instruction *step)
{
    class_usage *own = &usage->classes[class_of(step)];
    memory_scope domain = step->order ? step->scope : step->tags / TAG_DOMAIN;
    usage->store_types |= step->op == OP_STORE && step->order ? 1U << step->type : ~0U;
    usage->has_releases |= step->order == ORDER_RELEASE;
    usage->has_acquires |= (step->order > ORDER_RELAXED && step->order != ORDER_RELEASE) ||
                           step->failure_order > ORDER_RELAXED;
    usage->has_outputs |= (step->tags & TAG_CLASS_0 << 3) != 0;
    own->atomic_scopes |= step->order ? 1U << step->scope : 0;
    *(step->tags & TAG_NON_PRIVATE ? &own->has_non_private : &own->has_private) = true;
    if (step->tags & TAG_NON_PRIVATE && domain < own->narrowest_domain)
        own->narrowest_domain = domain;
}

static shader_usage survey(const program *code, const shared_accesses *shared)
{
    shader_usage usage = {{{SCOPE_DEVICE}, {SCOPE_DEVICE}}};
    for (size_t f = 0; f < code->functions.count; f++) {
        const program_function *body = &code->functions.items[f];
        for (uint32_t i = 0; shared->is_shared[f] && i < body->length; i++) {
            const instruction *step = &body->code[i];
            if (is_access(step) && shared->is_shared[f][i])
                note_access(&usage, step);
            usage.store_types |=
                !opcode_has(step->op, OPCODE_IN_LITMUS) && shared->is_shared[f][i] ? ~0U : 0;
            usage.has_barriers |= opcode_has(step->op, OPCODE_FENCES);
        }
    }
    return usage;
}

/* What may have happened on an item's way to an instruction. The first two are followed for each
 * class, and towards the sub-group and the work-group; see `fact_for`. */
enum {
    UNRELEASED = 1 << 0, /* a non-private access that no release has followed */
    UNMATCHED = 1 << 4,  /* a release that no barrier of the restated shader stands for */
    ANY_UNMATCHED = 15 * UNMATCHED,
    RELEASED_TO_DEVICE = 1 << 8, /* a release of buffers that reaches other groups */
    HAS_READ = 1 << 9,           /* an atomic read */
    /* For each class, an atomic read that a later write of another item could overtake. */
    UNORDERED_READ = 1 << 10,
    ANY_UNORDERED_READ = 3 * UNORDERED_READ,
};

static path_facts fact_for(path_facts kind, unsigned storage, memory_scope group)
{
    return kind << (2 * storage + (group == SCOPE_WORK_GROUP));
}

static path_facts fact_for_both(path_facts kind, unsigned storage)
{
    return fact_for(kind, storage, SCOPE_SUB_GROUP) | fact_for(kind, storage, SCOPE_WORK_GROUP);
}

static bool releases(const instruction *step, unsigned storage, memory_scope group)
{
    return step->order >= ORDER_RELEASE && step->tags & TAG_SEMANTICS_0 << storage &&
           step->scope >= group;
}

static bool acquires(const instruction *step, unsigned storage, memory_scope group)
{
    return (step->order == ORDER_ACQUIRE || step->order == ORDER_ACQ_REL) &&
           step->tags & TAG_SEMANTICS_0 << storage && step->scope >= group;
}

/* Whether writes get as far as the group, by themselves or by the semantics that `tag` names. */
static bool reaches_domain(const class_usage *own, const instruction *step, uint32_t tag,
                           memory_scope group)
{
    return own->narrowest_domain >= group || step->tags & tag;
}

static path_facts after_release(const shader_usage *usage, const instruction *step,
                                path_facts facts)
{
    for (unsigned storage = 0; storage < CLASSES; storage++) {
        for (memory_scope group = SCOPE_SUB_GROUP; group <= SCOPE_WORK_GROUP; group++) {
            if (!releases(step, storage, group) || !usage->classes[storage].has_non_private)
                continue;
            facts |= fact_for(UNMATCHED, storage, group);
            if (reaches_domain(&usage->classes[storage], step, TAG_MAKES_AVAILABLE, group))
                facts &= ~fact_for(UNRELEASED, storage, group);
        }
    }
    return facts | (releases(step, BUFFERS, SCOPE_DEVICE) ? RELEASED_TO_DEVICE : 0);
}

static path_facts after_access(const instruction *step, path_facts facts)
{
    if (step->tags & TAG_NON_PRIVATE)
        facts |= fact_for_both(UNRELEASED, class_of(step));
    if (step->order && step->op != OP_STORE)
        facts |= HAS_READ | UNORDERED_READ << class_of(step);
    return facts;
}

/* The barrier itself may acquire, or one of the fences right after it. */
static bool is_acquired_at(const shader_usage *usage, const instruction *barrier, unsigned storage)
{
    for (const instruction *step = barrier; step == barrier || step->op == OP_FENCE; step++)
        if (acquires(step, storage, barrier->group) &&
            reaches_domain(&usage->classes[storage], step, TAG_MAKES_VISIBLE, barrier->group))
            return true;
    return false;
}

/* `facts` include the barrier's own release. */
static bool keeps_class(const shader_usage *usage, const instruction *barrier, unsigned storage,
                        path_facts facts)
{
    return usage->classes[storage].has_non_private && barrier->scope >= barrier->group &&
           !(facts & fact_for(UNRELEASED, storage, barrier->group)) &&
           is_acquired_at(usage, barrier, storage);
}

/* The releases that could synchronise through the barrier. */
static path_facts matched_at(const instruction *barrier, unsigned storage)
{
    return fact_for(UNMATCHED, storage, SCOPE_SUB_GROUP) |
           fact_for(UNMATCHED, storage, barrier->group);
}

/* Facts about releases come first, since the others depend on which barriers keep what. */
static path_facts follow_releases(const void *context, const instruction *step, path_facts facts)
{
    if (is_access(step))
        return after_access(step, facts);
    return opcode_has(step->op, OPCODE_FENCES) ? after_release(context, step, facts) : facts;
}

/* A barrier's `regions` are by now those that it keeps. No barrier orders a buffer between groups,
 * so a read of one stays unordered. */
static path_facts follow_barriers(const void *context, const instruction *step, path_facts facts)
{
    facts = follow_releases(context, step, facts);
    if (step->op != OP_BARRIER)
        return facts;
    for (unsigned storage = 0; storage < CLASSES; storage++)
        if (step->regions >> storage & 1)
            facts &= ~matched_at(step, storage);
    if (step->regions & REGION_LOCAL && step->group == SCOPE_WORK_GROUP)
        facts &= ~(UNORDERED_READ << SHARED);
    return facts;
}

typedef struct {
    const shader_usage *usage;
    const shared_accesses *shared;
    restated_shader *made;
    bool releases_through_atomic, acquires_through_atomic;
} restatement;

static void choose_regions(restatement *self, instruction *step, path_facts facts)
{
    if (step->op != OP_BARRIER)
        return;
    facts = after_release(self->usage, step, facts);
    step->regions = 0;
    for (unsigned storage = 0; storage < CLASSES; storage++) {
        if (keeps_class(self->usage, step, storage, facts)) {
            step->regions |= 1U << storage;
            self->made->mixes_privacy |= self->usage->classes[storage].has_private;
        }
    }
}

static void note_losses(restatement *self, const instruction *step, path_facts facts)
{
    if (is_access(step) && step->order && step->op != OP_LOAD) {
        self->made->may_buffer_loads |= (facts & ANY_UNORDERED_READ) != 0;
        self->releases_through_atomic |= (facts & (ANY_UNMATCHED | RELEASED_TO_DEVICE)) != 0;
    }
    if (!opcode_has(step->op, OPCODE_FENCES))
        return;
    facts = after_release(self->usage, step, facts);
    for (unsigned storage = 0; storage < CLASSES; storage++) {
        self->acquires_through_atomic |=
            facts & HAS_READ && acquires(step, storage, SCOPE_SUB_GROUP);
        if (step->op == OP_BARRIER && !(step->regions >> storage & 1) &&
            facts & matched_at(step, storage))
            self->made->lossy_regions |= 1U << storage;
    }
}

static void restate(restatement *self, instruction *step, uint32_t index, path_facts facts)
{
    note_losses(self, step, facts);
    if (step->op == OP_BARRIER) {
        step->order = ORDER_ACQ_REL;
        step->scope = step->group;
    } else if (step->op == OP_FENCE) {
        *step = (instruction){OP_JUMP, .immediate = index + 1, .line = step->line};
    } else if (is_access(step) && step->order) {
        step->order = ORDER_RELAXED;
    }
}

/* An exchange whose result is unused is a store, which the search may put anywhere in `co`. As an
 * update, it could not come after a write that it leads to. */
static void simplify_exchange(instruction *step)
{
    if (step->op == OP_UPDATE && step->update == OP_MOVE && step->result_unused) {
        step->op = OP_STORE;
        step->result_unused = false;
    }
}

static bool restate_shader(void *context, program *copy, arena *mem)
{
    restatement *self = context;
    const program_function *bodies = copy->functions.items;
    path_facts **facts = path_facts_find(copy, self->shared, follow_releases, self->usage, mem);
    for (size_t f = 0; facts && f < copy->functions.count; f++)
        for (uint32_t i = 0; facts[f] && i < bodies[f].length; i++)
            choose_regions(self, (instruction *)&bodies[f].code[i], facts[f][i]);
    facts = facts ? path_facts_find(copy, self->shared, follow_barriers, self->usage, mem) : NULL;
    for (size_t f = 0; facts && f < copy->functions.count; f++)
        for (uint32_t i = 0; i < bodies[f].length; i++)
            restate(self, (instruction *)&bodies[f].code[i], i, facts[f] ? facts[f][i] : 0);
    for (size_t f = 0; self->made->may_buffer_loads && f < copy->functions.count; f++)
        for (uint32_t i = 0; i < bodies[f].length; i++)
            simplify_exchange((instruction *)&bodies[f].code[i]);
    if (self->releases_through_atomic && self->acquires_through_atomic)
        self->made->lossy_regions = REGION_GLOBAL | REGION_LOCAL;
    self->made->functions = copy->functions.items;
    return facts != NULL;
}

bool vulkan_to_opencl(restated_shader *made, const program *code, const shared_accesses *shared,
                      arena *mem)
{
    shader_usage usage = survey(code, shared);
    *made = (restated_shader){0};
    /* A release that nothing can acquire is as good as relaxed. Outputs have no region. */
    if (usage.has_acquires || ((usage.has_releases || usage.has_outputs) && usage.has_barriers))
        return true;
    made->only_stores = !usage.has_barriers && __builtin_popcount(usage.store_types) == 1;
    /* Vulkan needs only that each scope includes the other, and the fast search that they are
     * equal. */
    for (unsigned storage = 0; storage < CLASSES; storage++) {
        int scopes = __builtin_popcount(usage.classes[storage].atomic_scopes);
        made->atomic_regions |= (scopes > 0) << storage;
        made->lossy_regions |= (scopes > 1) << storage;
    }
    program copy = *code;
    return rewrite_program(&copy, restate_shader, &(restatement){&usage, shared, made}, mem);
}
