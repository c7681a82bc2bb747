#include "worker/findings/advice.h"

#include "common/base/source.h"

#include <string.h>

typedef struct {
    const char *barriers[3]; /* that orders global memory, local memory and images */
    const char *orders[ORDER_COUNT];
    const char *scopes[SCOPE_COUNT];
    const char *update, *two_launches;
    /* Only the PTX family has these. */
    const char *warp_barrier, *shuffle;
    const char *atomics;             /* that take an order and a scope */
    const char *fences[SCOPE_COUNT]; /* that release and acquire */
} vocabulary;

static const vocabulary OPENCL = {
    {"`barrier(CLK_GLOBAL_MEM_FENCE);`", "`barrier(CLK_LOCAL_MEM_FENCE);`",
     "`barrier(CLK_IMAGE_MEM_FENCE);`"},
    {[ORDER_ACQUIRE] = "memory_order_acquire", "memory_order_release", "memory_order_acq_rel"},
    {[SCOPE_SUB_GROUP] = "memory_scope_sub_group",
     "memory_scope_work_group",
     "memory_scope_device",
     "memory_scope_all_svm_devices"},
    "atomic_add",
    "two kernels"};

static const vocabulary GLSL = {
    {"`memoryBarrierBuffer(); barrier(); memoryBarrierBuffer();`", "`barrier();`",
     "`memoryBarrierImage(); barrier(); memoryBarrierImage();`"},
    {[ORDER_ACQUIRE] = "gl_SemanticsAcquire", "gl_SemanticsRelease", "gl_SemanticsAcquireRelease"},
    {[SCOPE_SUB_GROUP] = "gl_ScopeSubgroup",
     "gl_ScopeWorkgroup",
     "gl_ScopeDevice",
     "gl_ScopeDevice"},
    "atomicAdd",
    "two dispatches"};

static const vocabulary SPIRV = {
    {"an OpControlBarrier that releases and acquires their memory",
     "an OpControlBarrier that releases and acquires WorkgroupMemory",
     "an OpControlBarrier that releases and acquires ImageMemory"},
    {[ORDER_ACQUIRE] = "Acquire semantics", "Release semantics", "AcquireRelease semantics"},
    {[SCOPE_SUB_GROUP] = "Subgroup scope", "Workgroup scope", "Device scope", "CrossDevice scope"},
    "OpAtomicIAdd",
    "two entry points"};

static const vocabulary CUDA = {{"`__syncthreads();`", "`__syncthreads();`", "`__syncthreads();`"},
                                {[ORDER_ACQUIRE] = "cuda::memory_order_acquire",
                                 "cuda::memory_order_release",
                                 "cuda::memory_order_acq_rel"},
                                {[SCOPE_SUB_GROUP] = "cuda::thread_scope_block",
                                 "cuda::thread_scope_block",
                                 "cuda::thread_scope_device",
                                 "cuda::thread_scope_system"},
                                "atomicAdd",
                                "two kernels",
                                "`__syncwarp();`",
                                "__shfl_sync",
                                "cuda::atomic_ref",
                                {[SCOPE_SUB_GROUP] = "`__threadfence_block();`",
                                 "`__threadfence_block();`",
                                 "`__threadfence();`",
                                 "`__threadfence_system();`"}};

static const vocabulary HIP = {
    {"`__syncthreads();`", "`__syncthreads();`", "`__syncthreads();`"},
    {[ORDER_ACQUIRE] = "__ATOMIC_ACQUIRE", "__ATOMIC_RELEASE", "__ATOMIC_ACQ_REL"},
    {[SCOPE_SUB_GROUP] = "__HIP_MEMORY_SCOPE_WAVEFRONT",
     "__HIP_MEMORY_SCOPE_WORKGROUP",
     "__HIP_MEMORY_SCOPE_AGENT",
     "__HIP_MEMORY_SCOPE_SYSTEM"},
    "atomicAdd",
    "two kernels",
    "`__syncwarp();`",
    "__shfl",
    "the __hip_atomic functions",
    {[SCOPE_SUB_GROUP] = "`__threadfence_block();`",
     "`__threadfence_block();`",
     "`__threadfence();`",
     "`__threadfence_system();`"}};

static const vocabulary PTX = {{"`bar.sync 0;`", "`bar.sync 0;`", "`bar.sync 0;`"},
                               {[ORDER_ACQUIRE] = "`.acquire`", "`.release`", "`.acq_rel`"},
                               {[SCOPE_SUB_GROUP] = "`.cta`", "`.cta`", "`.gpu`", "`.sys`"},
                               "`atom.add`",
                               "two kernels",
                               "`bar.warp.sync`",
                               "`shfl.sync`",
                               "`ld`, `st` or `atom`",
                               {[SCOPE_SUB_GROUP] = "`fence.acq_rel.cta;`",
                                "`fence.acq_rel.cta;`",
                                "`fence.acq_rel.gpu;`",
                                "`fence.acq_rel.sys;`"}};

static const vocabulary PTX_TEST = {{"`bar.cta.sync`", "`bar.cta.sync`"},
                                    {[ORDER_ACQUIRE] = "`.acquire`", "`.release`", "`.acq_rel`"},
                                    {[SCOPE_SUB_GROUP] = "`.cta`", "`.cta`", "`.gpu`", "`.sys`"}};

static const vocabulary VULKAN_TEST = {
    {"`cbar.acq_rel.wg` with their `semsc`", "`cbar.acq_rel.wg` with their `semsc`"},
    {[ORDER_ACQUIRE] = "`.acq`", "`.rel`", "`.acq_rel`"},
    {[SCOPE_SUB_GROUP] = "`.sg`", "`.wg`", "`.dv`", "`.dv`"}};

/* The advice uses the language of the source, which for SPIR-V or PTX with debug information is the
 * one that it was compiled from. */
static const vocabulary *words_for(const racing_pair *race)
{
    const program *code = race->out->code;
    if (!race->calls)
        return code->family == FAMILY_OPENCL ? &OPENCL
               : code->family == FAMILY_PTX  ? &PTX_TEST
                                             : &VULKAN_TEST;
    const char *file = program_position(code, race->accesses[0]->origin).file;
    if (code->language == LANGUAGE_PTX && !source_is_cuda(file) &&
        !source_has_extension(file, ".cuh"))
        return &PTX;
    if (code->family == FAMILY_PTX)
        return code->language == LANGUAGE_HIP ? &HIP : &CUDA;
    if (source_has_extension(file, ".spvasm") || source_has_extension(file, ".spv"))
        return &SPIRV;
    return code->family == FAMILY_VULKAN ? &GLSL : &OPENCL;
}

/* To a model, an access to an image is in global memory too. */
static uint8_t region_of(const racing_pair *race)
{
    uint8_t regions = race->accesses[0]->regions;
    return regions & REGION_IMAGE    ? REGION_IMAGE
           : regions & REGION_GLOBAL ? REGION_GLOBAL
                                     : REGION_LOCAL;
}

static const char *barrier_for(const racing_pair *race)
{
    return words_for(race)->barriers[region_of(race) >> 1];
}

static const char *fence_flag(const racing_pair *race)
{
    static const char *const flags[] = {"CLK_GLOBAL_MEM_FENCE", "CLK_LOCAL_MEM_FENCE",
                                        "CLK_IMAGE_MEM_FENCE"};
    return flags[region_of(race) >> 1];
}

static const char *line_of(const racing_pair *race, const instruction *step)
{
    const program *code = race->out->code;
    const char *file = program_position(code, step).file;
    bool is_elsewhere = strcmp(file, program_position(code, race->accesses[0]->origin).file) != 0;
    return EXPLAIN(race->out, "line %u%s%s", step->line, is_elsewhere ? " of " : "",
                   is_elsewhere ? file : "");
}

static const char *lines_of(const racing_pair *race, const instruction *a, const instruction *b)
{
    if (a->line == b->line && a->file == b->file)
        return line_of(race, a);
    bool is_in_order = a->line < b->line;
    return EXPLAIN(race->out, "%s and %s", line_of(race, is_in_order ? a : b),
                   line_of(race, is_in_order ? b : a));
}

static bool is_private(const racing_pair *race)
{
    return program_is_private(race->accesses[0]->origin) ||
           program_is_private(race->accesses[1]->origin);
}

static const char *end_privacy(const racing_pair *race)
{
    return words_for(race) == &GLSL ? "declare the buffer `coherent`"
                                    : "make both accesses non-private";
}

/* Nothing orders a private access, so any other remedy needs this one too. */
static const char *with_sharing(const racing_pair *race, const char *fix)
{
    return is_private(race) ? EXPLAIN(race->out, "%s, and %s", end_privacy(race), fix) : fix;
}

static const char *spell_spot(const racing_pair *race, barrier_spot spot)
{
    static const char *const kinds[] = {"the statement", "the loop whose body starts",
                                        "the second access"};
    return EXPLAIN(race->out, "before %s on %s%s", kinds[spot.kind], line_of(race, spot.before),
                   spot.opens_body && words_for(race) != &SPIRV && words_for(race) != &PTX
                       ? " (add braces if that body has none)"
                       : "");
}

static const char *put_barrier(const racing_pair *race, const barrier_place *place)
{
    const char *second = place->spots[1].before ? EXPLAIN(race->out, ", and another %s",
                                                          spell_spot(race, place->spots[1]))
                                                : "";
    return EXPLAIN(race->out, "put %s %s%s", barrier_for(race), spell_spot(race, place->spots[0]),
                   second);
}

static const char *split_statement(const racing_pair *race, const barrier_place *place)
{
    const char *within = EXPLAIN(
        race->out,
        "split the statement: read into a private variable, let every item reach %s, and then "
        "write; but if they all update one element, use an atomic such as %s",
        barrier_for(race), words_for(race)->update);
    if (!place->spots[0].before)
        return within;
    return EXPLAIN(race->out,
                   "%s, to separate the turns of the loop; if they race within one turn, %s",
                   put_barrier(race, place), within);
}

static const char *restructure(const racing_pair *race, const barrier_place *place)
{
    const char *line = line_of(race, place->branch);
    if (place->kind == PLACE_OTHER_SIDES)
        return EXPLAIN(race->out,
                       "no barrier fits, since they are on different sides of the branch on %s: "
                       "end the branch after one access, let every item reach %s, and make the "
                       "other access after it",
                       line, barrier_for(race));
    return EXPLAIN(race->out,
                   "no barrier fits, since the branch or loop on %s may keep some items from "
                   "it: restructure so that every item reaches %s between them, and guard only "
                   "the accesses",
                   line, barrier_for(race));
}

static const char *place_barrier(const racing_pair *race)
{
    const program *code = race->out->code;
    /* A shader's barrier may get its regions from the fences around it. */
    uint8_t regions = code->family == FAMILY_VULKAN ? REGION_GLOBAL | REGION_LOCAL : 0;
    barrier_place place = barrier_place_find(code, race->calls->kernel->kernel->function,
                                             race->calls->paths, regions | region_of(race));
    if (place.kind == PLACE_FOUND)
        return put_barrier(race, &place);
    if (place.kind == PLACE_ONE_STATEMENT)
        return split_statement(race, &place);
    if (place.branch)
        return restructure(race, &place);
    return EXPLAIN(race->out,
                   "order them with %s, outside any branch or loop that only some items take",
                   barrier_for(race));
}

/* The store of a vector or struct is several instructions at one position. */
static bool is_one_instruction(const race_calls *calls)
{
    size_t depth = call_paths_parting(calls->paths);
    const instruction *a = calls->paths[0].items[depth];
    const instruction *b = calls->paths[1].items[depth];
    return a == b || (a->op == b->op && a->op != OP_CALL && a->line == b->line && a->column != 0 &&
                      a->column == b->column && a->file == b->file);
}

static const char *hand_over(const racing_pair *race)
{
    const vocabulary *words = words_for(race);
    const char *pair = EXPLAIN(race->out,
                               "store an atomic flag with %s after one access, and wait for it "
                               "with %s before the other",
                               words->orders[ORDER_RELEASE], words->orders[ORDER_ACQUIRE]);
    if (!race->out->code->has_placement)
        return pair;
    bool is_near = same_device(race->threads[0], race->threads[1]);
    const char *scope = words->scopes[is_near ? SCOPE_DEVICE : SCOPE_ALL_DEVICES];
    if (words->atomics)
        return EXPLAIN(race->out, "%s, both through %s with %s", pair, words->atomics, scope);
    return EXPLAIN(race->out, "%s, both with %s%s", pair, scope,
                   race->out->code->family == FAMILY_VULKAN
                       ? " and the semantics of their storage class"
                       : "");
}

static const char *order_in_test(const racing_pair *race)
{
    if (!race->out->code->has_placement || !same_work_group(race->threads[0], race->threads[1]))
        return EXPLAIN(race->out, "make both accesses atomic, or %s", hand_over(race));
    return EXPLAIN(race->out,
                   "make both accesses atomic, or put %s, with a new label, after one access and "
                   "before the other, outside any branch or loop of %s and %s",
                   barrier_for(race), race->threads[0]->name, race->threads[1]->name);
}

static const char *order_groups(const racing_pair *race)
{
    const vocabulary *words = words_for(race);
    if (region_of(race) == REGION_IMAGE)
        return EXPLAIN(race->out, "give each work-group its own pixels, or split the work into %s",
                       words->two_launches);
    return EXPLAIN(race->out,
                   "split the work into %s; or, if the items update one element, use an atomic "
                   "such as %s; or %s",
                   words->two_launches, words->update, with_sharing(race, hand_over(race)));
}

/* The witness is in one group, but the same lines may race between groups too. */
static const char *mind_other_groups(const racing_pair *race)
{
    const launch_sizes *sizes = &race->calls->kernel->sizes;
    bool has_several = false;
    for (int i = 0; i < 3; i++)
        has_several |= sizes->global[i] > sizes->local[i];
    if (!has_several || region_of(race) == REGION_LOCAL)
        return "";
    return EXPLAIN(race->out,
                   "; if other work-groups use that element too, split the work into %s instead",
                   words_for(race)->two_launches);
}

static bool is_plain_read_of_atomic(const event *read, const event *other)
{
    return read->kind == EVENT_READ && read->order == ORDER_NONE && other->order != ORDER_NONE;
}

/* The witness is in one warp, but the same lines may race between warps too. */
static const char *mind_one_warp(const racing_pair *race)
{
    const char *barrier = words_for(race)->warp_barrier;
    if (!barrier || !same_sub_group(race->threads[0], race->threads[1]))
        return "";
    return EXPLAIN(
        race->out,
        "; if only the items of one sub-group share it, %s between the accesses is enough",
        barrier);
}

const char *advice_to_order(const racing_pair *race)
{
    if (!race->calls)
        return with_sharing(race, order_in_test(race));
    if (is_one_instruction(race->calls))
        return EXPLAIN(race->out,
                       "both are one instruction: give each item its own element, let only one "
                       "item store%s",
                       region_of(race) == REGION_IMAGE ? " each pixel" : ", or use an atomic");
    if (!same_work_group(race->threads[0], race->threads[1]))
        return order_groups(race);
    const event *const *both = race->accesses;
    bool may_load_atomically =
        is_plain_read_of_atomic(both[0], both[1]) || is_plain_read_of_atomic(both[1], both[0]);
    return EXPLAIN(
        race->out, "%s%s%s%s", may_load_atomically ? "make the read atomic too, or " : "",
        with_sharing(race, place_barrier(race)), mind_one_warp(race), mind_other_groups(race));
}

const char *advice_to_widen(const racing_pair *race, const event *a, const event *b,
                            memory_scope scope)
{
    const vocabulary *words = words_for(race);
    const char *fix = EXPLAIN(race->out, "use %s on %s", words->scopes[scope],
                              lines_of(race, a->origin, b->origin));
    if (words->atomics && words != &PTX && (!event_is_access(a) || !event_is_access(b)))
        return EXPLAIN(race->out, "%s; a fence with that scope is %s", fix, words->fences[scope]);
    if (words->atomics && words != &PTX && scope == SCOPE_DEVICE)
        return EXPLAIN(race->out, "%s; that is the scope of %s and its like, with no `_block`", fix,
                       words->update);
    /* mem_fence takes no scope, nor does a litmus test's barrier. */
    event_kind lacks_scope = race->calls ? EVENT_FENCE : EVENT_BARRIER;
    if (words != &OPENCL || (a->kind != lacks_scope && b->kind != lacks_scope))
        return fix;
    return EXPLAIN(race->out, "%s; a fence with that scope is an atomic_work_item_fence", fix);
}

static const char *strengthen(const racing_pair *race, const event *access, memory_ordering order)
{
    memory_ordering other = order == ORDER_RELEASE ? ORDER_ACQUIRE : ORDER_RELEASE;
    return EXPLAIN(race->out, "%s on %s",
                   words_for(race)->orders[access->order == other ? ORDER_ACQ_REL : order],
                   line_of(race, access->origin));
}

/* CUDA's older atomics are all relaxed, and are ordered by fences. */
static const char *strengthen_by(const racing_pair *race, const event *write, const event *read)
{
    const vocabulary *words = words_for(race);
    if (!words->atomics)
        return race->calls && words == &OPENCL ? ", with the _explicit atomic functions" : "";
    bool is_near =
        same_work_group(race->threads[0], race->threads[1]) && region_of(race) == REGION_LOCAL;
    return EXPLAIN(race->out, "%s%s; or put %s %s%s%s", words == &PTX ? "" : ", through ",
                   words == &PTX ? "" : words->atomics,
                   words->fences[is_near ? SCOPE_WORK_GROUP : SCOPE_DEVICE],
                   write ? "before the write" : "", write && read ? " and " : "",
                   read ? "after the read" : "");
}

const char *advice_to_strengthen(const racing_pair *race, const event *write, const event *read)
{
    const vocabulary *words = words_for(race);
    const char *how = strengthen_by(race, write, read);
    if (write && read && write->origin == read->origin)
        return EXPLAIN(race->out, "use %s on %s%s", words->orders[ORDER_ACQ_REL],
                       line_of(race, write->origin), how);
    return EXPLAIN(race->out, "use %s%s%s%s", write ? strengthen(race, write, ORDER_RELEASE) : "",
                   write && read ? " and " : "", read ? strengthen(race, read, ORDER_ACQUIRE) : "",
                   how);
}

const char *advice_to_fence_region(const racing_pair *race, const event *release,
                                   const event *acquire)
{
    const char *lines = lines_of(race, release->origin, acquire->origin);
    if (words_for(race) != &OPENCL)
        return EXPLAIN(race->out,
                       "release and acquire with fences whose semantics name both the flag's "
                       "memory and the data's, at %s",
                       lines);
    if (!event_is_access(release) && !event_is_access(acquire))
        return EXPLAIN(race->out,
                       "give the fences on %s both CLK_GLOBAL_MEM_FENCE and "
                       "CLK_LOCAL_MEM_FENCE",
                       lines);
    return EXPLAIN(race->out,
                   "keep the flag in %s memory too, or release and acquire with fences that have "
                   "both CLK_GLOBAL_MEM_FENCE and CLK_LOCAL_MEM_FENCE",
                   program_regions_name(region_of(race)));
}

const char *advice_to_name_region(const racing_pair *race, const event *a, const event *b)
{
    const vocabulary *words = words_for(race);
    const char *lines = lines_of(race, a->origin, b->origin);
    if (words == &OPENCL)
        return EXPLAIN(race->out, "add %s to the barrier's flags on %s", fence_flag(race), lines);
    return with_sharing(
        race, EXPLAIN(race->out, "replace the barrier on %s with %s", lines, barrier_for(race)));
}

const char *advice_to_join_group(const racing_pair *race, const event *barrier)
{
    if (race->calls && barrier_place_parted_by(
                           race->out->code, race->calls->kernel->kernel->function, barrier->origin))
        return advice_to_order(race);
    return with_sharing(race, EXPLAIN(race->out, "replace the barrier on %s with %s",
                                      line_of(race, barrier->origin), barrier_for(race)));
}

const char *advice_on_volatile(const racing_pair *race, const char *otherwise)
{
    const vocabulary *words = words_for(race);
    const char *flag =
        EXPLAIN(race->out, "store it with %s and load it with %s, through %s",
                words->orders[ORDER_RELEASE], words->orders[ORDER_ACQUIRE], words->atomics);
    if (!same_sub_group(race->threads[0], race->threads[1]) || is_one_instruction(race->calls) ||
        race->calls->kernel->lanes_converge)
        return EXPLAIN(race->out, "if it is a flag, %s; otherwise, %s", flag, otherwise);
    return EXPLAIN(race->out,
                   "the items of a sub-group are scheduled independently, so put %s between one "
                   "item's read and another's write, or exchange the values with %s; --lock-step "
                   "checks the code as it is, for a GPU whose sub-groups run in lock-step; if it "
                   "is a flag, %s",
                   words->warp_barrier, words->shuffle, flag);
}

const char *advice_to_publish(const racing_pair *race)
{
    if (is_private(race))
        return end_privacy(race);
    if (words_for(race) == &GLSL)
        return "add gl_SemanticsMakeAvailable to the release and gl_SemanticsMakeVisible to the "
               "acquire, at a scope that includes both items";
    return "add availability and visibility, at a wide enough scope, to the accesses or to what "
           "orders them";
}

const char *advice_on_copy(const racing_pair *race, const event *copy, bool is_before)
{
    const event *other = race->accesses[race->accesses[0] == copy];
    if (is_before)
        return EXPLAIN(race->out, "put %s before the copy on %s", barrier_for(race),
                       line_of(race, copy->origin));
    return EXPLAIN(race->out, "let every item %s for the copy on %s before any comes to %s",
                   words_for(race) == &OPENCL ? "call wait_group_events" : "wait",
                   line_of(race, copy->origin), line_of(race, other->origin));
}
