#include "worker/ir/retry/walk.h"

#include "worker/ir/number.h"

enum { MOST_STEPS = 1 << 17 };

static const retry_term *term_at(const retry_walk *walk, uint32_t term)
{
    return retry_terms_get(&walk->terms, term);
}

static uint32_t read_register(retry_walk *walk, uint32_t reg)
{
    return walk->registers[reg] != NO_INDEX ? walk->registers[reg] : retry_walk_at_start(walk, reg);
}

static retry_term made_by(const retry_walk *walk, const instruction *step, retry_term_kind kind)
{
    return (retry_term){step - walk->function->code, .turn = walk->turn, .kind = kind};
}

/* A new choice is first answered with no. */
static bool choose(retry_walk *walk, uint32_t test)
{
    retry_path *path = &walk->path;
    for (uint32_t i = 0; test != NO_INDEX && i < path->choice_count; i++)
        if (path->choices[i].test == test)
            return path->choices[i].holds;
    walk->is_too_long |= path->choice_count == RETRY_MOST_CHOICES;
    if (walk->is_too_long)
        return false;
    uint32_t index = path->choice_count++;
    path->choices[index].test = test;
    path->choices[index].holds &= index < walk->replayed;
    return path->choices[index].holds;
}

static int64_t decide(retry_walk *walk, uint32_t index)
{
    const retry_term *term = term_at(walk, index);
    walk->is_too_long |= ++walk->steps > MOST_STEPS;
    if (term->kind == RETRY_CONSTANT || walk->is_too_long)
        return term->value;
    int64_t values[OPERAND_COUNT];
    for (int i = 0; i < OPERAND_COUNT; i++)
        if (!term_at(walk, term->operands[i])->is_decidable)
            return choose(walk, index);
    for (int i = 0; i < OPERAND_COUNT; i++)
        values[i] = decide(walk, term->operands[i]);
    return retry_terms_compute(term, values);
}

static bool holds(retry_walk *walk, uint32_t term)
{
    if (!term_at(walk, term)->is_decidable)
        term = retry_terms_apply(&walk->terms, &(instruction){OP_NOT_EQUAL, .type = TYPE_I64},
                                 (uint32_t[OPERAND_COUNT]){term});
    return decide(walk, term) != 0;
}

/* The side that a selection takes on this path. */
static uint32_t selected(retry_walk *walk, uint32_t index)
{
    const retry_term *term = term_at(walk, index);
    if (term->kind != RETRY_OPERATION || term->op != OP_SELECT)
        return index;
    return selected(walk, term->operands[holds(walk, term->operands[0]) ? 1 : 2]);
}

/* The private object that an address is known to be in, or NO_INDEX. */
static uint32_t private_object(const retry_walk *walk, uint32_t address)
{
    const retry_term *term = term_at(walk, address);
    while (term->kind == RETRY_OPERATION && term->op == OP_OFFSET)
        term = term_at(walk, term->operands[0]);
    uint32_t object = term->kind == RETRY_CONSTANT ? pointer_object(term->value) : NO_INDEX;
    return object < walk->code->objects.count &&
                   walk->code->objects.items[object].space == SPACE_PRIVATE
               ? object
               : NO_INDEX;
}

/* Of a write to private memory. A cell in no known object may be anywhere. */
static bool may_overlap(const retry_walk *walk, const retry_cell *cell, uint32_t address,
                        uint64_t size)
{
    uint32_t object = private_object(walk, cell->address);
    if (object != private_object(walk, address))
        return object == NO_INDEX && term_at(walk, cell->address)->kind != RETRY_CONSTANT;
    const retry_term *old = term_at(walk, cell->address);
    const retry_term *new = term_at(walk, address);
    if (old->kind != RETRY_CONSTANT || new->kind != RETRY_CONSTANT)
        return true;
    return old->value < new->value ? (uint64_t)(new->value - old->value) < cell->size
                                   : (uint64_t)(old->value - new->value) < size;
}

static void overwrite(retry_walk *walk, uint32_t address, uint64_t size)
{
    if (private_object(walk, address) == NO_INDEX) {
        walk->path.has_effect |= walk->turn > 0;
        walk->cell_count = 0;
    }
    for (uint32_t i = walk->cell_count; i-- > 0;)
        if (may_overlap(walk, &walk->cells[i], address, size))
            walk->cells[i] = walk->cells[--walk->cell_count];
}

/* Forgets what was loaded from a shared address, or from all of them if it is NO_INDEX. */
static void forget_shared(retry_walk *walk, uint32_t address)
{
    for (uint32_t i = walk->cell_count; i-- > 0;)
        if (address == NO_INDEX ? private_object(walk, walk->cells[i].address) == NO_INDEX
                                : walk->cells[i].address == address)
            walk->cells[i] = walk->cells[--walk->cell_count];
}

static void remember(retry_walk *walk, uint32_t address, uint32_t size, uint32_t value)
{
    if (walk->cell_count < RETRY_MOST_CELLS)
        walk->cells[walk->cell_count++] = (retry_cell){address, size, value};
}

static uint32_t load(retry_walk *walk, const instruction *step, uint32_t address, uint32_t size)
{
    for (uint32_t i = 0; !step->order && i < walk->cell_count; i++)
        if (walk->cells[i].address == address && walk->cells[i].size == size)
            return walk->cells[i].value;
    retry_term term = made_by(walk, step, RETRY_LOADED);
    term.operands[0] = address;
    term.type = number_integer_type(size);
    term.has_shared_load = private_object(walk, address) == NO_INDEX;
    uint32_t value = retry_terms_add(&walk->terms, term);
    if (step->order > ORDER_RELAXED)
        forget_shared(walk, NO_INDEX);
    if (!step->order)
        remember(walk, address, size, value);
    if (term.has_shared_load && walk->path.load_count < RETRY_MOST_CELLS)
        walk->path.loads[walk->path.load_count++] = value;
    return value;
}

static void store(retry_walk *walk, uint32_t address, uint32_t size, uint32_t value)
{
    const retry_term *term = term_at(walk, value);
    if (term->kind == RETRY_CONSTANT)
        value = retry_terms_constant(&walk->terms, sign_extend(term->value, size));
    overwrite(walk, address, size);
    if (private_object(walk, address) != NO_INDEX)
        remember(walk, address, size, value);
}

static void copy(retry_walk *walk, const instruction *step, const uint32_t *operands)
{
    const retry_term *length = term_at(walk, operands[2]);
    uint64_t size = length->kind == RETRY_CONSTANT ? (uint64_t)length->value : UINT64_MAX;
    if (size == 4 || size == 8)
        store(walk, operands[0], (uint32_t)size, load(walk, step, operands[1], (uint32_t)size));
    else
        overwrite(walk, operands[0], size);
}

static void try_exchange(retry_walk *walk, const instruction *step, const uint32_t *operands)
{
    retry_path *path = &walk->path;
    retry_try *made = &path->tries[path->try_count++];
    *made = (retry_try){operands[0], operands[1], selected(walk, operands[2]), operands[1]};
    path->has_effect |= private_object(walk, made->address) != NO_INDEX;
    if (path->try_count == 2)
        return;
    made->has_succeeded = choose(walk, NO_INDEX);
    if (!made->has_succeeded && !(step->may_fail && choose(walk, NO_INDEX))) {
        retry_term term = made_by(walk, step, RETRY_MISMATCH);
        term.operands[0] = made->expected;
        term.has_shared_load = true;
        made->result = retry_terms_add(&walk->terms, term);
    }
    bool synchronises = made->has_succeeded || step->failure_order > ORDER_RELAXED ||
                        (step->order > ORDER_RELAXED && step->tags & TAG_ALWAYS_WRITES);
    forget_shared(walk, synchronises ? NO_INDEX : made->address);
    path->first_reload = path->load_count;
    walk->registers[step->result] = made->result;
    walk->registers[step->result + 1] = retry_terms_constant(&walk->terms, made->has_succeeded);
}

/* Any other instruction. Only its effect on memory is followed. */
static void run_unknown(retry_walk *walk, const instruction *step)
{
    if (opcode_has(step->op, OPCODE_WRITES | OPCODE_RENDEZVOUS) || step->op == OP_CALL) {
        walk->path.has_effect |= walk->turn > 0;
        walk->cell_count = 0;
    }
    if (step->op == OP_FENCE)
        forget_shared(walk, NO_INDEX);
    EACH_REGISTER (reg, instruction_writes(step)) {
        retry_term term = made_by(walk, step, RETRY_UNKNOWN);
        term.operands[0] = reg;
        term.has_shared_load = true;
        walk->registers[reg] = retry_terms_add(&walk->terms, term);
    }
}

static void run_step(retry_walk *walk, const instruction *step)
{
    uint32_t operands[OPERAND_COUNT] = {0};
    for (int i = 0; i < OPERAND_COUNT; i++)
        if (opcode_table[step->op].reads[i] == 1)
            operands[i] = read_register(walk, instruction_reads(step, i).first);
    uint32_t *registers = walk->registers;
    if (opcode_has(step->op, OPCODE_CONSTANT)) {
        registers[step->result] = retry_terms_constant(
            &walk->terms,
            step->op == OP_CONSTANT ? step->immediate : pointer_make((uint32_t)step->immediate, 0));
        if (step->op == OP_PRIVATE && step->update)
            overwrite(walk, registers[step->result], UINT64_MAX);
    } else if (step->op == OP_MOVE || step->op == OP_DEFINED_IF) {
        registers[step->result] = operands[0];
    } else if (opcode_has(step->op, OPCODE_PURE) && step->op != OP_UNDEFINED) {
        registers[step->result] = retry_terms_apply(&walk->terms, step, operands);
    } else if (step->op == OP_LOAD) {
        registers[step->result] = load(walk, step, operands[0], program_type_size(step->type));
    } else if (step->op == OP_STORE) {
        store(walk, operands[0], program_type_size(step->type), operands[1]);
    } else if (step->op == OP_COPY) {
        copy(walk, step, operands);
    } else if (step->op == OP_COMPARE_EXCHANGE && walk->turn > 0) {
        try_exchange(walk, step, operands);
    } else {
        run_unknown(walk, step);
    }
}

/* The next block, or NO_INDEX. */
static uint32_t run_block(retry_walk *walk, const flow_block *block)
{
    for (uint32_t at = block->first; at < block->end && walk->path.try_count < 2; at++) {
        run_step(walk, &walk->function->code[at]);
        walk->is_too_long |= ++walk->steps > MOST_STEPS;
    }
    const instruction *last = &walk->function->code[block->end - 1];
    if (walk->path.try_count == 2)
        return NO_INDEX;
    if (last->op == OP_JUMP_IF_ZERO)
        return block->successors[!holds(walk, read_register(walk, last->a))];
    return block->successors[opcode_jumps(last->op)];
}

/* Ranks rise on the way to the loop. */
static bool is_followed(const retry_walk *walk, uint32_t from, uint32_t to)
{
    const flow_block *blocks = walk->graph->blocks;
    if (walk->turn > 0)
        return flow_loop_contains(walk->graph, walk->loop, to);
    return blocks[from].rank < blocks[to].rank &&
           blocks[to].rank <= blocks[walk->graph->loops.items[walk->loop].header].rank;
}

static void run_path(retry_walk *walk)
{
    retry_path *path = &walk->path;
    const flow_graph *graph = walk->graph;
    memset(walk->registers, 0xff, walk->function->register_count * sizeof *walk->registers);
    walk->cell_count = walk->turn = 0;
    path->try_count = path->load_count = path->first_reload = path->choice_count = 0;
    path->has_effect = false;
    for (uint32_t block = walk->start; block != NO_INDEX && !walk->is_too_long;) {
        if (block == graph->loops.items[walk->loop].header && walk->turn++ > path->try_count) {
            path->end = RETRY_GOES_IDLE;
            return;
        }
        uint32_t next = run_block(walk, &graph->blocks[block]);
        block = next != NO_INDEX && is_followed(walk, block, next) ? next : NO_INDEX;
    }
    path->end = path->try_count == 2 ? RETRY_TRIES : walk->turn ? RETRY_LEAVES : RETRY_MISSES;
}

void retry_walk_first(retry_walk *walk, uint32_t block)
{
    memset(walk->at_start, 0xff, walk->function->register_count * sizeof *walk->at_start);
    walk->start = block;
    walk->replayed = walk->steps = 0;
    run_path(walk);
}

bool retry_walk_next(retry_walk *walk)
{
    retry_path *path = &walk->path;
    walk->replayed = path->choice_count;
    while (walk->replayed > 0 && path->choices[walk->replayed - 1].holds)
        walk->replayed--;
    if (walk->replayed == 0 || walk->is_too_long)
        return false;
    path->choices[walk->replayed - 1].holds = true;
    run_path(walk);
    return true;
}
