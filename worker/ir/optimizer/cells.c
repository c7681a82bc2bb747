/* A frame of PTX may hold pointers into itself, as where a closure lies beside what it captures. It
 * cannot be promoted until those are known, and they are not known until it is.
 *
 * So this guesses that the cells which hold such pointers are accessed only where that is plain to
 * see, and gives them registers. The guess was right if, once the other passes have run, every use
 * of their objects is an access at a constant place that is no cell. */
#include "worker/ir/optimizer/cells.h"

#include "worker/ir/optimizer/slots.h"

enum { CELL_SIZE = sizeof(int64_t) };

static uint32_t holder_of(const optimizer *self, operand address)
{
    return pointer_object(body_constant(self, address)->bits);
}

static bool is_whole_access(const optimizer *self, const node *at)
{
    return (node_is(at, OP_LOAD) || node_is(at, OP_STORE)) &&
           program_type_size(at->step.type) == CELL_SIZE && body_is_private(self, at->operands[0]);
}

/* The cell that the node loads or stores, or NO_INDEX. */
static uint32_t cell_of(const cell_guess *guess, const node *at)
{
    if (!is_whole_access(guess->owner, at))
        return NO_INDEX;
    int64_t pointer = body_constant(guess->owner, at->operands[0])->bits;
    return guess->is_holder[pointer_object(pointer)]
               ? index_map_find(&guess->cells, &pointer, sizeof pointer)
               : NO_INDEX;
}

static int64_t place_of(const cell_guess *guess, size_t cell)
{
    return *(const int64_t *)guess->cells.keys.items[cell].bytes;
}

static void find_cell(cell_guess *guess, const node *at)
{
    optimizer *self = guess->owner;
    if (!node_is(at, OP_STORE) || !is_whole_access(self, at) ||
        !body_is_private(self, at->operands[1]))
        return;
    int64_t pointer = body_constant(self, at->operands[0])->bits;
    uint32_t holder = pointer_object(pointer);
    if (!self->is_promotable[holder] || self->code->objects.items[holder].initial ||
        pointer % CELL_SIZE != 0)
        return;
    if (!guess->is_holder)
        guess->is_holder = OPTIMIZER_NEW(self, function_mem, bool, self->code->objects.count);
    guess->is_holder[holder] = true;
    if (index_map_add(&guess->cells, self->function_mem, &pointer, sizeof pointer) == NO_INDEX)
        ir_allocated(&self->ir, NULL);
}

/* Whether the operand is accessed, at a place that is no part of a cell. */
static bool avoids_cells(const cell_guess *guess, const node *at, uint32_t k)
{
    int64_t start = body_constant(guess->owner, at->operands[k])->bits;
    int64_t end = start + slots_accessed_size(guess->owner, at, k);
    for (int64_t place = start - start % CELL_SIZE; place < end; place += CELL_SIZE)
        if (index_map_find(&guess->cells, &place, sizeof place) != NO_INDEX)
            return false;
    return end > start;
}

/* Gives up each holder that has any other use, apart from those of cells if they are still there.
 * Whether there was one. */
static bool drop_doubtful_holders(cell_guess *guess, bool has_cells)
{
    const optimizer *self = guess->owner;
    const function_body *body = self->body;
    bool has_dropped = false;
    for (const node *at = body->nodes.items; at < body->nodes.items + body->nodes.count; at++) {
        bool is_of_cell =
            has_cells && cell_of(guess, at) != NO_INDEX && slots_accessed_size(self, at, 0) > 0;
        for (uint32_t k = 0; !is_of_cell && k < at->reads; k++) {
            if (!body_is_private(self, at->operands[k]) ||
                !guess->is_holder[holder_of(self, at->operands[k])] || avoids_cells(guess, at, k))
                continue;
            guess->is_holder[holder_of(self, at->operands[k])] = false;
            has_dropped = true;
        }
    }
    return has_dropped;
}

/* Makes the cells of one holder unwritten, or with NO_INDEX those of all. */
static void declare(const cell_guess *guess, const instruction *place, uint32_t holder)
{
    for (size_t cell = 0; cell < guess->cells.keys.count; cell++) {
        uint32_t own = pointer_object(place_of(guess, cell));
        instruction unwritten = body_step_at(place, OP_UNDEFINED, TYPE_I64);
        unwritten.immediate = own + 1;
        if (guess->is_holder[own] && (holder == NO_INDEX || holder == own))
            body_add(guess->owner, unwritten, 0, 1)->operands[0] =
                guess->first_register + (uint32_t)cell;
    }
}

static void rewrite_node(const cell_guess *guess, const node *at)
{
    optimizer *self = guess->owner;
    uint32_t cell = cell_of(guess, at), reg = guess->first_register + cell;
    if (cell == NO_INDEX)
        OPTIMIZER_ADD(self, function_mem, self->body->nodes, *at);
    else if (at->step.op == OP_LOAD)
        body_add_move(self, &at->step, at->step.type, at->operands[1], reg);
    else
        body_add_move(self, &at->step, at->step.type, reg, at->operands[1]);
    if (node_is(at, OP_PRIVATE) && guess->is_holder[at->step.immediate])
        declare(guess, &at->step, (uint32_t)at->step.immediate);
}

bool cells_guess(cell_guess *guess, optimizer *self)
{
    function_body *body = self->body;
    *guess = (cell_guess){self, .first_register = body->register_count};
    for (size_t i = 0; i < body->nodes.count; i++)
        find_cell(guess, &body->nodes.items[i]);
    if (!guess->is_holder)
        return false;
    while (drop_doubtful_holders(guess, true))
        ir_step(&self->ir);
    for (size_t cell = 0; cell < guess->cells.keys.count; cell++) {
        uint32_t holder = pointer_object(place_of(guess, cell));
        if (guess->is_holder[holder] && self->is_promotable[holder])
            OPTIMIZER_ADD(self, function_mem, guess->held_back, holder);
        self->is_promotable[holder] &= !guess->is_holder[holder];
    }
    if (guess->held_back.count == 0)
        return false;
    guess->before = body_copy(self, self->function_mem);
    function_body old = body_take(self);
    body->register_count += (uint32_t)guess->cells.keys.count;
    declare(guess, &old.nodes.items[0].step, NO_INDEX);
    for (size_t i = 0; i < old.nodes.count; i++)
        rewrite_node(guess, &old.nodes.items[i]);
    return true;
}

void cells_settle(cell_guess *guess)
{
    optimizer *self = guess->owner;
    if (self->body->problem || drop_doubtful_holders(guess, false))
        *self->body = guess->before;
    for (size_t i = 0; i < guess->held_back.count; i++)
        self->is_promotable[guess->held_back.items[i]] = true;
}
