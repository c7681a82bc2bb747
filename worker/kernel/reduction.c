#include "worker/kernel/reduction.h"

enum { REGIONS = 2 };

typedef struct {
    memory_scope narrowest_domain; /* of availability and visibility, or SCOPE_NONE */
    bool has_private, has_non_private;
    unsigned atomic_scopes; /* as a set of bits */
} class_usage;

typedef struct {
    class_usage classes[REGIONS]; /* of buffers, and of shared memory */
    unsigned store_types;         /* as a set of bits; all of them if there is any other access */
    bool has_fences, has_releases, has_outputs, has_acquires, is_beyond;
} shader_usage;

static void note_access(shader_usage *usage, const instruction *step)
{
    class_usage *own = &usage->classes[!!(step->tags & TAG_CLASS_0 << 1)];
    memory_scope domain = step->order ? step->scope : step->tags / TAG_DOMAIN;
    usage->store_types |= step->op == OP_STORE && step->order ? 1U << step->type : ~0U;
    usage->has_releases |= step->order == ORDER_RELEASE;
    usage->is_beyond |= (step->order > ORDER_RELAXED && step->order != ORDER_RELEASE) ||
                        step->failure_order > ORDER_RELAXED;
    usage->has_outputs |= (step->tags & TAG_CLASS_0 << 3) != 0;
    own->atomic_scopes |= step->order ? 1U << step->scope : 0;
    *(step->tags & TAG_NON_PRIVATE ? &own->has_non_private : &own->has_private) = true;
    if (domain < own->narrowest_domain)
        own->narrowest_domain = domain;
}

static bool is_beside_barrier(const program_function *body, const instruction *fence)
{
    for (int direction = -1; direction <= 1; direction += 2) {
        const instruction *step = fence;
        while (step > body->code && step->op == OP_FENCE)
            step += direction;
        if (step->op == OP_BARRIER &&
            !(fence->tags & ~step->tags &
              (TAG_SEMANTICS_0 | TAG_SEMANTICS_0 << 1 | TAG_MAKES_AVAILABLE | TAG_MAKES_VISIBLE)))
            return true;
    }
    return false;
}

static shader_usage survey(const program *code, const kernel_reach *reach)
{
    shader_usage usage = {{{SCOPE_DEVICE}, {SCOPE_DEVICE}}};
    bool reaches_beyond = false;
    for (size_t f = 0; f < code->functions.count; f++) {
        const program_function *body = &code->functions.items[f];
        for (uint32_t i = 0; reach->is_shared[f] && i < body->length; i++) {
            const instruction *step = &body->code[i];
            if (step->op >= OP_LOAD && step->op < OP_FENCE && reach->is_shared[f][i])
                note_access(&usage, step);
            usage.store_types |= step->op > OP_RETURN && reach->is_shared[f][i] ? ~0U : 0;
            usage.has_acquires |= step->op == OP_FENCE || step->op == OP_BARRIER;
            usage.has_fences |= step->op == OP_FENCE && !is_beside_barrier(body, step);
            reaches_beyond |= (step->op == OP_FENCE || step->op == OP_BARRIER) &&
                              step->order > ORDER_RELAXED && step->regions & REGION_GLOBAL &&
                              step->scope > SCOPE_WORK_GROUP;
            reaches_beyond |= step->op == OP_BARRIER && step->regions &&
                              step->group < SCOPE_WORK_GROUP && step->scope > step->group;
        }
    }
    /* A release that nothing can acquire is as good as relaxed. Outputs have no region. */
    usage.is_beyond |= (usage.has_releases || usage.has_outputs) && usage.has_acquires;
    /* With atomics, such a fence or barrier synchronises items that do not meet at it. */
    usage.is_beyond |= (usage.has_fences || reaches_beyond) &&
                       (usage.classes[0].atomic_scopes || usage.classes[1].atomic_scopes);
    return usage;
}

static void reduce_barrier(instruction *step, const shader_usage *usage, bool *is_exact)
{
    bool flushes = step->tags & TAG_MAKES_AVAILABLE && step->tags & TAG_MAKES_VISIBLE;
    for (unsigned region = 0; region < REGIONS; region++) {
        const class_usage *own = &usage->classes[region];
        bool orders_all = step->order == ORDER_ACQ_REL && step->scope >= step->group &&
                          !own->has_private && (flushes || own->narrowest_domain >= step->group);
        if (step->regions >> region & 1 && !orders_all) {
            step->regions &= ~(1U << region);
            *is_exact &= !own->has_non_private;
        }
    }
    step->order = ORDER_ACQ_REL;
    step->scope = step->group;
}

bool reduction_make(reduced_shader *made, const program *code, const kernel_reach *reach,
                    arena *mem)
{
    shader_usage usage = survey(code, reach);
    *made = (reduced_shader){.is_exact = !usage.has_fences};
    made->only_stores = !usage.has_acquires && __builtin_popcount(usage.store_types) == 1;
    if (usage.is_beyond)
        return true;
    /* Vulkan needs only that each scope includes the other, and the fast search that they are
     * equal. */
    for (unsigned region = 0; region < REGIONS; region++) {
        made->has_atomics |= usage.classes[region].atomic_scopes != 0;
        made->is_exact &= __builtin_popcount(usage.classes[region].atomic_scopes) <= 1;
    }
    made->functions =
        arena_copy(mem, code->functions.items, code->functions.count, sizeof *made->functions);
    for (size_t f = 0; made->functions && f < code->functions.count; f++) {
        program_function *body = &made->functions[f];
        instruction *steps = arena_copy(mem, body->code, body->length, sizeof *steps);
        if (!steps)
            return false;
        for (uint32_t i = 0; i < body->length; i++) {
            if (steps[i].op == OP_BARRIER)
                reduce_barrier(&steps[i], &usage, &made->is_exact);
            else if (steps[i].op == OP_FENCE)
                steps[i] = (instruction){OP_JUMP, .immediate = i + 1, .line = steps[i].line};
            else if (steps[i].op >= OP_LOAD && steps[i].op < OP_FENCE && steps[i].order)
                steps[i].order = ORDER_RELAXED;
        }
        body->code = steps;
    }
    return made->functions != NULL;
}

bool reduction_note_assumption(const reduced_shader *reduced, check_result *result, arena *mem)
{
    if (!reduced->has_atomics)
        return true;
    const char **assumes = ARENA_NEW(mem, const char *, result->assume_count + 1);
    if (!assumes)
        return false;
    for (size_t i = 0; i < result->assume_count; i++)
        assumes[i] = result->assumes[i];
    assumes[result->assume_count++] = "there is no load buffering, which Vulkan allows: the fast "
                                      "search has no cycle of program order and reads-from";
    result->assumes = assumes;
    return true;
}
