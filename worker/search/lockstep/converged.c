/* --lock-step in this search: sub-groups start a new epoch between instructions, as they do at a
 * barrier of their own, wherever all that their lanes have done is ordered before all that follows.
 *
 * That is so where a whole sub-group is active. It is also so in a block that lies between no two
 * accesses which lock-step leaves unordered, such as the sides of an `if` and `else`. Both need the
 * lowest operation first to be an order in which lanes reconverge, which the layout of loops shows.
 */
#include "worker/search/lockstep/parts.h"

enum { MOST_ACCESSING_BLOCKS = 1024 };

/* Of an instruction, and of the calls that lead to it. */
enum {
    SITE_AMONG_SIDES = 1,  /* it may run between two accesses that are not ordered */
    SITE_OUT_OF_ORDER = 2, /* lanes may run it ahead of others that they should wait for */
};

enum { HAS_LOADED = 1, HAS_STORED = 2 };

typedef struct {
    const convergence_graph *graph;
    uint32_t *last_blocks; /* of each loop */
    int32_t *openings; /* for each block, the spans that start at it less those that have ended */
} layout;

/* Each loop is a row of blocks, and only its last block jumps backwards, to its first. */
static bool is_in_order(const flow_graph *flow, const uint32_t *last_blocks)
{
    for (uint32_t index = 0; index < flow->block_count; index++) {
        const flow_block *block = &flow->blocks[index];
        if (!block->is_reachable)
            continue;
        if (block->successors[1] <= index &&
            (block->loop == NO_INDEX || last_blocks[block->loop] != index ||
             flow->loops.items[block->loop].header != block->successors[1]))
            return false;
        for (uint32_t loop = 0; loop < flow->loops.count; loop++)
            if (flow_loop_contains(flow, loop, index) !=
                (flow->loops.items[loop].header <= index && index <= last_blocks[loop]))
                return false;
    }
    return true;
}

/* NULL if memory is out. */
static uint32_t *find_last_blocks(const flow_graph *flow, arena *mem)
{
    uint32_t *last_blocks = ARENA_NEW(mem, uint32_t, flow->loops.count + 1);
    for (uint32_t index = 0; last_blocks && index < flow->block_count; index++)
        for (uint32_t loop = flow->blocks[index].loop; loop != NO_INDEX;
             loop = flow->loops.items[loop].parent)
            last_blocks[loop] = index;
    return last_blocks;
}

const bool *converged_find_orders(const machine_plan *plan, arena *mem)
{
    bool *orders = ARENA_NEW(mem, bool, plan->code->functions.count);
    for (size_t f = 0; orders && f < plan->code->functions.count; f++) {
        const flow_graph *flow = &plan->routines[f].graph;
        if (!plan->routines[f].has_rendezvous)
            continue;
        const uint32_t *last_blocks = find_last_blocks(flow, mem);
        if (!last_blocks)
            return NULL;
        orders[f] =
            convergence_find_irreducible(flow) == NO_INDEX && is_in_order(flow, last_blocks);
    }
    return orders;
}

static void add_span(layout *self, uint32_t first, uint32_t last)
{
    self->openings[first]++;
    self->openings[last + 1]--;
}

/* The outermost loop around one block and not the other, or NO_INDEX. */
static uint32_t loop_apart(const flow_graph *flow, uint32_t block, uint32_t other)
{
    uint32_t apart = NO_INDEX;
    for (uint32_t loop = flow->blocks[block].loop; !flow_loop_contains(flow, loop, other);
         loop = flow->loops.items[loop].parent)
        apart = loop;
    return apart;
}

static void find_spans(layout *self, const uint32_t *blocks, uint32_t count)
{
    const convergence_graph *graph = self->graph;
    const flow_graph *flow = &graph->flow;
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t loop = flow->blocks[blocks[i]].loop; loop != NO_INDEX;
             loop = flow->loops.items[loop].parent)
            if (!convergence_orders(graph, blocks[i], convergence_end_of_turn(graph, loop)))
                add_span(self, flow->loops.items[loop].header, self->last_blocks[loop]);
        for (uint32_t j = i + 1; j < count; j++) {
            if (convergence_orders(graph, blocks[i], blocks[j]))
                continue;
            uint32_t before = loop_apart(flow, blocks[i], blocks[j]);
            uint32_t after = loop_apart(flow, blocks[j], blocks[i]);
            add_span(self, before == NO_INDEX ? blocks[i] : flow->loops.items[before].header,
                     after == NO_INDEX ? blocks[j] : self->last_blocks[after]);
        }
    }
}

static uint32_t list_accessing_blocks(const machine_plan *plan, const routine *owner,
                                      uint32_t *blocks)
{
    uint32_t count = 0;
    for (uint32_t at = 0; at < owner->source->length; at++) {
        const instruction *step = &owner->source->code[at];
        uint32_t block = owner->graph.block_of[at];
        bool accesses = step->op == OP_CALL ? plan->routines[step->immediate].interacts
                                            : opcode_has(step->op, OPCODE_INTERACTS);
        if (accesses && owner->graph.blocks[block].is_reachable &&
            (count == 0 || blocks[count - 1] != block))
            blocks[count++] = block;
    }
    return count;
}

static bool survey_routine(const machine_plan *plan, const routine *owner, uint8_t *sites,
                           arena *mem)
{
    const flow_graph *flow = &owner->graph;
    layout self = {owner->convergence, find_last_blocks(flow, mem),
                   ARENA_NEW(mem, int32_t, flow->block_count + 1)};
    uint32_t *blocks = ARENA_NEW(mem, uint32_t, flow->block_count);
    if (!self.last_blocks || !self.openings || !blocks)
        return false;
    if (!self.graph || !is_in_order(flow, self.last_blocks)) {
        memset(sites, SITE_OUT_OF_ORDER, owner->source->length);
        return true;
    }
    uint32_t count = list_accessing_blocks(plan, owner, blocks);
    if (count > MOST_ACCESSING_BLOCKS)
        add_span(&self, 0, flow->block_count - 1);
    else
        find_spans(&self, blocks, count);
    int32_t open = 0;
    for (const flow_block *block = flow->blocks; block < flow->blocks + flow->block_count;
         block++) {
        open += self.openings[block - flow->blocks];
        memset(sites + block->first, open > 0 ? SITE_AMONG_SIDES : 0, block->end - block->first);
    }
    return true;
}

const uint8_t *converged_survey(const lockstep_setting *setting, arena *mem)
{
    const machine_plan *plan = machine_plan_with_joins(setting->plan);
    uint8_t *sites = ARENA_NEW(mem, uint8_t, setting->site_count);
    for (size_t f = 0; sites && f < plan->code->functions.count; f++)
        if (plan->routines[f].source &&
            !survey_routine(plan, &plan->routines[f], sites + setting->first_sites[f], mem))
            return NULL;
    return sites;
}

uint8_t converged_site(const lockstep_machine *self, const operation *op)
{
    const uint8_t *sites = self->setting->converged_sites;
    return sites ? sites[lockstep_site_of(self, op->step)] | self->converged.calls
                 : SITE_OUT_OF_ORDER;
}

bool converged_runs_in_order(const lockstep_machine *self, const operation *op)
{
    return !(converged_site(self, op) & SITE_OUT_OF_ORDER);
}

/* Sets the bit of the first lane of each sub-group that may start an epoch. False if none may. */
static bool find_converged(const lockstep_machine *self, bool takes_all, lane_mask *firsts)
{
    const lane_set *active = &self->active;
    uint32_t width = self->setting->plan->kernel->sizes.sub_group;
    bool has_any = takes_all;
    for (uint32_t first = 0; takes_all && first < self->size; first += width)
        firsts->words[first / 64] |= 1ULL << first % 64;
    for (uint32_t at = 0; !takes_all && at < active->count; at++) {
        uint32_t first = active->list[at];
        uint32_t count = self->size - first < width ? self->size - first : width;
        if (first % width != 0 || count > active->count - at ||
            active->list[at + count - 1] != first + count - 1)
            continue;
        firsts->words[first / 64] |= 1ULL << first % 64;
        has_any = true;
        at += count - 1;
    }
    return has_any;
}

static void start_epoch(lockstep_machine *self, uint8_t site, bool is_local)
{
    bool takes_all = !site || self->active.count == self->size;
    lane_mask firsts = {0};
    if (self->converged.is_overtaken || (self->setting->meets_live && self->parked_count > 0))
        return;
    if (site & SITE_OUT_OF_ORDER || !find_converged(self, takes_all, &firsts))
        return;
    lockstep_pass_sub_group_barrier(self, &firsts, is_local);
    if (takes_all)
        self->converged.uses[is_local] = 0;
}

/* Leaving an epoch out only adds conflicts, so a glance at the address is enough. */
void converged_before_access(lockstep_machine *self, const operation *op)
{
    const machine_plan *plan = self->setting->plan;
    uint32_t object =
        op->kind == DO_COPY ? NO_INDEX : pointer_object(self->registers[op->a].value.base);
    bool is_known = object < plan->object_count;
    if (is_known && !self->setting->facts[object].is_written)
        return;
    self->converged.is_overtaken |= self->setting->meets_live && self->parked_count > 0;
    uint8_t use = op->kind == DO_LOAD ? HAS_LOADED : HAS_STORED;
    for (int is_local = 0; is_local < 2; is_local++) {
        if (is_known && is_local != (plan->objects[object].space == SPACE_LOCAL))
            continue;
        uint8_t *uses = &self->converged.uses[is_local];
        if (*uses && (*uses | use) & HAS_STORED && !op->step->extends_store)
            start_epoch(self, converged_site(self, op), is_local);
        *uses |= use;
    }
}

void converged_before_split(lockstep_machine *self, const operation *op)
{
    for (int is_local = 0; is_local < 2; is_local++)
        if (self->converged.uses[is_local])
            start_epoch(self, converged_site(self, op), is_local);
}
