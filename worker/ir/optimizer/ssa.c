#include "worker/ir/optimizer/ssa.h"

static bool ends_block(const node *last)
{
    return !last->is_label &&
           (node_jumps(last) || opcode_has(last->step.op, OPCODE_NO_FALL_THROUGH));
}

/* The first block is empty, so that no edge leads to it. */
static void split_blocks(ssa_view *view)
{
    optimizer *owner = view->owner;
    const node *nodes = view->nodes;
    uint32_t *labelled = OPTIMIZER_NEW(owner, scratch, uint32_t, owner->body->label_count);
    OPTIMIZER_ADD(owner, scratch, view->blocks, (ssa_block){0});
    for (uint32_t at = 0; at < owner->body->nodes.count; at++) {
        if (at == 0 || nodes[at].is_label || ends_block(&nodes[at - 1]))
            OPTIMIZER_ADD(owner, scratch, view->blocks, (ssa_block){at});
        view->blocks.items[view->blocks.count - 1].end = at + 1;
        if (nodes[at].is_label)
            labelled[nodes[at].step.immediate] = (uint32_t)view->blocks.count - 1;
    }
    for (uint32_t i = 0; i < view->blocks.count; i++) {
        ssa_block *block = &view->blocks.items[i];
        const node *last =
            i > 0 && ends_block(&nodes[block->end - 1]) ? &nodes[block->end - 1] : NULL;
        bool stops = last && opcode_has(last->step.op, OPCODE_NO_FALL_THROUGH);
        block->successors[0] = stops ? NO_INDEX : i + 1;
        block->successors[1] = last && node_jumps(last) ? labelled[last->step.immediate] : NO_INDEX;
        block->rank = NO_INDEX;
    }
}

static void rank_blocks(ssa_view *view)
{
    optimizer *owner = view->owner;
    ssa_block *blocks = view->blocks.items;
    uint32_t count = (uint32_t)view->blocks.count, done = count, depth = 1;
    uint32_t *stack = OPTIMIZER_NEW(owner, scratch, uint32_t, count);
    uint32_t *order = OPTIMIZER_NEW(owner, scratch, uint32_t, count);
    uint8_t *edges_taken = OPTIMIZER_NEW(owner, scratch, uint8_t, count);
    while (depth > 0) {
        uint32_t source = stack[depth - 1];
        if (edges_taken[source] == 2) {
            order[--done] = stack[--depth];
            continue;
        }
        uint32_t side = edges_taken[source]++, next = blocks[source].successors[side];
        if (next == NO_INDEX)
            continue;
        blocks[source].input[side] = (uint32_t)blocks[next].edges_in.count;
        if (blocks[next].edges_in.count == 0)
            stack[depth++] = next;
        OPTIMIZER_ADD(owner, scratch, blocks[next].edges_in, 2 * source + side);
    }
    view->in_order = order + done;
    view->reached = count - done;
    for (uint32_t rank = 0; rank < view->reached; rank++)
        blocks[view->in_order[rank]].rank = rank;
}

static uint32_t common_dominator(const ssa_block *blocks, uint32_t a, uint32_t b)
{
    while (a != b) {
        if (blocks[a].rank > blocks[b].rank)
            a = blocks[a].dominator;
        else
            b = blocks[b].dominator;
    }
    return a;
}

/* By Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm". */
static void find_dominators(ssa_view *view)
{
    ssa_block *blocks = view->blocks.items;
    for (uint32_t rank = 1; rank < view->reached; rank++)
        blocks[view->in_order[rank]].dominator = NO_INDEX;
    for (bool changes = true; changes;) {
        changes = false;
        for (uint32_t rank = 1; rank < view->reached; rank++) {
            ssa_block *block = &blocks[view->in_order[rank]];
            uint32_t found = NO_INDEX;
            for (size_t i = 0; i < block->edges_in.count; i++) {
                uint32_t source = block->edges_in.items[i] / 2;
                ir_step(&view->owner->ir);
                if (blocks[source].dominator != NO_INDEX)
                    found = found == NO_INDEX ? source : common_dominator(blocks, source, found);
            }
            changes |= found != block->dominator;
            block->dominator = found;
        }
    }
}

static void find_frontiers(ssa_view *view)
{
    ssa_block *blocks = view->blocks.items;
    for (uint32_t rank = view->reached; rank-- > 1;) {
        uint32_t index = view->in_order[rank];
        ssa_block *block = &blocks[index];
        block->next_sibling = blocks[block->dominator].first_child;
        blocks[block->dominator].first_child = index;
        for (size_t i = 0; i < block->edges_in.count; i++) {
            ssa_block *above = &blocks[block->edges_in.items[i] / 2];
            for (; above != &blocks[block->dominator]; above = &blocks[above->dominator]) {
                if (above->frontier.count &&
                    above->frontier.items[above->frontier.count - 1] == index)
                    break;
                OPTIMIZER_ADD(view->owner, scratch, above->frontier, index);
            }
        }
    }
}

static uint32_t add_value(ssa_view *view, ssa_value value)
{
    OPTIMIZER_ADD(view->owner, scratch, view->values, value);
    return (uint32_t)view->values.count - 1;
}

/* Gives each write its value. `has_phis` marks the registers that a block reads before it writes
 * them. */
static void number_writes(ssa_view *view)
{
    optimizer *owner = view->owner;
    uint32_t *written_in = OPTIMIZER_NEW(owner, scratch, uint32_t, owner->body->register_count);
    for (uint32_t reg = 0; reg < owner->body->register_count; reg++)
        add_value(view, (ssa_value){reg});
    for (uint32_t rank = 1; rank < view->reached; rank++) {
        uint32_t index = view->in_order[rank];
        const ssa_block *block = &view->blocks.items[index];
        for (node *at = view->nodes + block->first; at < view->nodes + block->end; at++) {
            at->values = OPTIMIZER_NEW(owner, scratch, uint32_t, (size_t)at->reads + at->writes);
            for (uint32_t k = 0; k < at->reads; k++)
                if (!operand_is_constant(at->operands[k]))
                    view->has_phis[at->operands[k]] |= written_in[at->operands[k]] != index;
            for (uint32_t k = at->reads; k < at->reads + at->writes; k++) {
                written_in[at->operands[k]] = index;
                view->write_counts[at->operands[k]]++;
                at->values[k] = add_value(view, (ssa_value){at->operands[k], index, at});
            }
        }
    }
}

/* A register that is written once needs no phi, since that write dominates its reads. */
static void place_phis(ssa_view *view)
{
    optimizer *owner = view->owner;
    uint32_t registers = owner->body->register_count, writes = (uint32_t)view->values.count;
    uint32_t *latest = OPTIMIZER_NEW(owner, scratch, uint32_t, registers);
    uint32_t *earlier = OPTIMIZER_NEW(owner, scratch, uint32_t, writes);
    uint32_t *phi_for = OPTIMIZER_NEW(owner, scratch, uint32_t, view->blocks.count); /* plus 1 */
    LIST(uint32_t) pending = {0};
    for (uint32_t value = registers; value < writes; value++) {
        earlier[value] = latest[view->values.items[value].reg];
        latest[view->values.items[value].reg] = value;
    }
    for (uint32_t reg = 0; reg < registers; reg++) {
        view->has_phis[reg] &= view->write_counts[reg] > 1;
        for (uint32_t value = latest[reg]; view->has_phis[reg] && value; value = earlier[value])
            OPTIMIZER_ADD(owner, scratch, pending, view->values.items[value].block);
        while (pending.count > 0) {
            const ssa_block *source = &view->blocks.items[pending.items[--pending.count]];
            for (size_t i = 0; i < source->frontier.count; i++) {
                uint32_t index = source->frontier.items[i];
                ssa_block *join = &view->blocks.items[index];
                ir_step(&owner->ir);
                if (phi_for[index] == reg + 1)
                    continue;
                phi_for[index] = reg + 1;
                uint32_t *inputs = OPTIMIZER_NEW(owner, scratch, uint32_t, join->edges_in.count);
                uint32_t phi = add_value(view, (ssa_value){reg, index, .inputs = inputs});
                OPTIMIZER_ADD(owner, scratch, join->phis, phi);
                OPTIMIZER_ADD(owner, scratch, pending, index);
            }
        }
    }
}

typedef struct {
    ssa_view *view;
    void (*visit)(ssa_view *view, node *at, void *context);
    void *context;
    uint32_t *hidden, depth; /* a stack of the values that later ones have replaced */
} walker;

static void make_current(walker *walk, uint32_t value)
{
    uint32_t *current = &walk->view->current[walk->view->values.items[value].reg];
    walk->hidden[walk->depth++] = *current;
    *current = value;
}

static void enter_block(walker *walk, uint32_t index)
{
    ssa_view *view = walk->view;
    const ssa_block *block = &view->blocks.items[index];
    view->block = index;
    for (size_t i = 0; i < block->phis.count; i++)
        make_current(walk, block->phis.items[i]);
    for (node *at = view->nodes + block->first; at < view->nodes + block->end; at++) {
        ir_step(&view->owner->ir);
        walk->visit(view, at, walk->context);
        for (uint32_t k = 0; k < at->writes; k++)
            make_current(walk, at->values[at->reads + k]);
    }
    for (int side = 0; side < 2; side++) {
        if (block->successors[side] == NO_INDEX)
            continue;
        const ssa_block *next = &view->blocks.items[block->successors[side]];
        for (size_t i = 0; i < next->phis.count; i++) {
            ssa_value *phi = &view->values.items[next->phis.items[i]];
            phi->inputs[block->input[side]] = view->current[phi->reg];
        }
    }
}

void ssa_walk(ssa_view *view, void (*visit)(ssa_view *view, node *at, void *context), void *context)
{
    optimizer *owner = view->owner;
    const ssa_block *blocks = view->blocks.items;
    walker walk = {view, visit, context,
                   OPTIMIZER_NEW(owner, scratch, uint32_t, view->values.count)};
    uint32_t *depths = OPTIMIZER_NEW(owner, scratch, uint32_t, view->blocks.count);
    uint32_t index = 0;
    do {
        depths[index] = walk.depth;
        enter_block(&walk, index);
        uint32_t next = blocks[index].first_child;
        for (; !next && index; index = blocks[index].dominator) {
            while (walk.depth > depths[index]) {
                uint32_t value = walk.hidden[--walk.depth];
                view->current[view->values.items[value].reg] = value;
            }
            next = blocks[index].next_sibling;
        }
        index = next;
    } while (index);
}

bool ssa_is_available(const ssa_view *view, uint32_t value)
{
    if (operand_is_constant(value))
        return true;
    const ssa_value *wanted = &view->values.items[value];
    return view->current[wanted->reg] == value &&
           (view->write_counts[wanted->reg] <= 1 || view->has_phis[wanted->reg] ||
            wanted->block == view->block);
}

static void resolve_reads(ssa_view *view, node *at, void *context)
{
    (void)context;
    for (uint32_t k = 0; k < at->reads; k++)
        at->values[k] =
            operand_is_constant(at->operands[k]) ? at->operands[k] : view->current[at->operands[k]];
}

void ssa_build(ssa_view *view, optimizer *owner)
{
    uint32_t registers = owner->body->register_count;
    arena_reset(owner->scratch);
    *view = (ssa_view){owner, owner->body->nodes.items,
                       .write_counts = OPTIMIZER_NEW(owner, scratch, uint32_t, registers),
                       .has_phis = OPTIMIZER_NEW(owner, scratch, bool, registers),
                       .current = OPTIMIZER_NEW(owner, scratch, uint32_t, registers)};
    for (uint32_t reg = 0; reg < registers; reg++)
        view->current[reg] = reg;
    split_blocks(view);
    rank_blocks(view);
    find_dominators(view);
    find_frontiers(view);
    number_writes(view);
    place_phis(view);
    ssa_walk(view, resolve_reads, NULL);
}

bool ssa_replace(node *at, instruction step, const uint32_t *values, uint32_t count)
{
    uint32_t result = at->values[at->reads];
    at->step = step;
    at->reads = count;
    memcpy(at->values, values, count * sizeof *values);
    at->values[count] = result;
    return true;
}
