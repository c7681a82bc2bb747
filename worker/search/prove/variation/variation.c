/* Follows the registers through each call of each function, until nothing changes. */
#include "worker/search/prove/variation/effects.h"

#include "worker/ir/flow.h"

#include <string.h>

enum { MOST_VALUES = 1 << 20, MOST_BLOCKS = 4096, MOST_WORK = 200000000, DEEPEST_CALL = 64 };

/* The registers and the barrier interval, as a block starts or a function returns. */
typedef struct {
    tracked_value *registers; /* NULL until it is reached */
    bit_set intervals;
    variation_source control; /* of a branch that decides whether the block runs */
    bool has_varying_branch;
} flow_state;

typedef struct {
    flow_graph graph;
    const uint32_t *postdominators; /* NULL until the function is called */
} function_shape;

/* One call of a function, in one chain of calls from the kernel. */
typedef struct activation {
    const program_function *function;
    const function_shape *shape;
    flow_state *states; /* for each block, and then for the return */
    tracked_value *now;
    /* For each instruction, its callee, or 1 plus its index among the writes or the barriers. */
    union {
        struct activation *callee;
        uint32_t number;
    } * notes;
    uint32_t depth;
} activation;

typedef struct {
    variation_map *map;
    const program *code;
    arena *mem;
    function_shape *shapes;
    uint64_t values, work;
    uint32_t barriers;
    bool has_changed, failed;
} analysis;

static activation *activate(analysis *self, uint32_t index, uint32_t depth)
{
    const program_function *function = &self->code->functions.items[index];
    function_shape *shape = &self->shapes[index];
    if (!shape->postdominators && flow_build(&shape->graph, function, self->mem) &&
        shape->graph.block_count <= MOST_BLOCKS)
        shape->postdominators = flow_find_postdominators(&shape->graph, function, self->mem);
    self->values +=
        function->length + (uint64_t)function->register_count * (shape->graph.block_count + 2);
    bool fits = shape->postdominators && self->values <= MOST_VALUES && depth <= DEEPEST_CALL;
    activation *made = fits ? ARENA_NEW(self->mem, activation, 1) : NULL;
    if (made)
        *made = (activation){function,
                             shape,
                             ARENA_NEW(self->mem, flow_state, shape->graph.block_count + 1),
                             ARENA_NEW(self->mem, tracked_value, function->register_count + 1),
                             arena_alloc(self->mem, function->length, sizeof *made->notes),
                             depth};
    self->failed |= !made || !made->states || !made->now || !made->notes;
    return self->failed ? NULL : made;
}

static void take_source(variation_source *into, variation_source more)
{
    if (!into->step)
        *into = more;
}

static void flow_into(analysis *self, flow_state *state, const tracked_value *values,
                      uint32_t count, bit_set intervals)
{
    self->work += count;
    self->has_changed |= !state->registers || intervals & ~state->intervals;
    state->intervals |= intervals;
    for (uint32_t i = 0; state->registers && i < count; i++)
        self->has_changed |= effects_join(&state->registers[i], values[i]);
    if (state->registers)
        return;
    state->registers = ARENA_NEW(self->mem, tracked_value, count + 1);
    if (state->registers)
        memcpy(state->registers, values, count * sizeof *values);
    self->failed |= !state->registers;
}

/* Marks what lies between a branch that varies and the block that postdominates it. */
static void spread_control(analysis *self, activation *call, uint32_t start, variation_source cause)
{
    const flow_graph *graph = &call->shape->graph;
    uint32_t *pending = ARENA_NEW(self->mem, uint32_t, graph->block_count + 1);
    bool *is_seen = ARENA_NEW(self->mem, bool, graph->block_count);
    if ((self->failed |= !pending || !is_seen))
        return;
    self->has_changed = call->states[start].has_varying_branch = true;
    pending[0] = start;
    for (size_t count = 1; count > 0;) {
        const flow_block *from = &graph->blocks[pending[--count]];
        for (int side = 0; side < 2; side++) {
            uint32_t next = from->successors[side];
            if (next == NO_INDEX || is_seen[next] || next == call->shape->postdominators[start])
                continue;
            take_source(&call->states[next].control, cause);
            is_seen[next] = true;
            pending[count++] = next;
        }
    }
}

/* The instruction in hand. */
typedef struct {
    activation *call;
    const instruction *step;
    bit_set intervals;
    variation_source control;
} cursor;

static void follow(analysis *self, activation *call, variation_source control);

static void follow_call(analysis *self, cursor *at)
{
    const instruction *step = at->step;
    activation **callee = &at->call->notes[step - at->call->function->code].callee;
    if (!*callee && !(*callee = activate(self, (uint32_t)step->immediate, at->call->depth + 1)))
        return;
    uint32_t count = (*callee)->function->register_count;
    for (uint32_t i = 0; i < count; i++)
        (*callee)->now[i] = i < step->b ? at->call->now[step->a + i] : effects_number(self->map, 0);
    flow_into(self, (*callee)->states, (*callee)->now, count, at->intervals);
    follow(self, *callee, at->control);
    const flow_state *end = &(*callee)->states[(*callee)->shape->graph.block_count];
    for (uint32_t i = 0; end->registers && i < step->c; i++)
        at->call->now[step->result + i] = end->registers[i];
    at->intervals = end->intervals;
}

static tracked_access access_through(const cursor *at, uint32_t reg)
{
    bool is_sized = opcode_has(at->step->op, OPCODE_ACCESS);
    return (tracked_access){at->step, at->call->now[reg],
                            is_sized ? program_type_size(at->step->type) : 0, at->intervals};
}

static void note_write(analysis *self, const cursor *at, tracked_value data)
{
    uint32_t *number = &at->call->notes[at->step - at->call->function->code].number;
    tracked_access write = access_through(at, at->step->a);
    write.data = data;
    if (!*number) {
        self->failed |= !LIST_ADD(self->mem, self->map->writes, write);
        *number = (uint32_t)self->map->writes.count;
        self->has_changed = true;
        return;
    }
    tracked_access *known = &self->map->writes.items[*number - 1];
    self->has_changed |= effects_join(&known->address, write.address);
    self->has_changed |= effects_join(&known->data, data);
    self->has_changed |= (at->intervals & ~known->intervals) != 0;
    known->intervals |= at->intervals;
}

static tracked_value load(analysis *self, const cursor *at, uint32_t reg)
{
    tracked_access read = access_through(at, reg);
    self->work += self->map->writes.count;
    return effects_load(self->map, &read);
}

/* `operands` has the sources of all that the instruction depends on, apart from memory. */
static tracked_value follow_access(analysis *self, const cursor *at, tracked_value operands)
{
    const instruction *step = at->step;
    bool copies = step->op == OP_COPY || step->op == OP_ASYNC_COPY;
    if (opcode_has(step->op, OPCODE_WRITES)) {
        tracked_value data = copies                            ? load(self, at, step->b)
                             : step->op == OP_IMAGE_WRITE      ? (tracked_value){0}
                             : step->op == OP_COMPARE_EXCHANGE ? at->call->now[step->c]
                                                               : at->call->now[step->b];
        take_source(&data.source, operands.source);
        note_write(self, at, data);
    }
    bool has_result = !copies && instruction_writes(step).count > 0 && !step->result_unused;
    tracked_value result = has_result ? load(self, at, step->a) : (tracked_value){0};
    take_source(&result.source, operands.source);
    return result;
}

static tracked_value compute(const analysis *self, const cursor *at, tracked_value operands)
{
    const instruction *step = at->step;
    const tracked_value *now = at->call->now;
    tracked_value result = operands;
    if (step->op == OP_CONSTANT)
        result = effects_number(self->map, step->immediate);
    else if (step->op == OP_ADDRESS || step->op == OP_PRIVATE)
        result = effects_number(self->map, pointer_make((uint32_t)step->immediate, 0));
    else if (step->op == OP_MOVE)
        result = now[step->a];
    else if (step->op == OP_OFFSET)
        result = (tracked_value){
            .objects = now[step->a].objects,
            .number = pointer_move(now[step->a].number, now[step->b].number, step->immediate),
            .is_number = now[step->a].is_number && now[step->b].is_number};
    else if (step->op == OP_QUERY)
        result.objects = 0;
    result.source = operands.source;
    return result;
}

static void follow_step(analysis *self, cursor *at)
{
    const instruction *step = at->step;
    tracked_value operands = {0}, *now = at->call->now;
    if (step->op == OP_CALL) {
        follow_call(self, at);
        return;
    }
    if (step->op == OP_BARRIER && step->group != SCOPE_SUB_GROUP &&
        step->regions & ~step->narrowed & REGION_LOCAL) {
        uint32_t *number = &at->call->notes[step - at->call->function->code].number;
        *number = *number ? *number : ++self->barriers;
        at->intervals = 1ULL << *number % 64;
    }
    EACH_READ (reg, step)
        effects_join(&operands, now[reg]);
    take_source(&operands.source, at->control);
    tracked_value result = opcode_has(step->op, OPCODE_ACCESS | OPCODE_TRANSFER)
                               ? follow_access(self, at, operands)
                               : compute(self, at, operands);
    if (!step->result_unused)
        EACH_REGISTER (reg, instruction_writes(step))
            now[reg] = result;
}

static void follow_block(analysis *self, activation *call, uint32_t index, variation_source control)
{
    const flow_graph *graph = &call->shape->graph;
    const flow_block *block = &graph->blocks[index];
    const flow_state *start = &call->states[index];
    uint32_t count = call->function->register_count;
    cursor at = {call, .intervals = start->intervals, .control = start->control};
    take_source(&at.control, control);
    memcpy(call->now, start->registers, count * sizeof *call->now);
    for (uint32_t i = block->first; i < block->end && !self->failed; i++) {
        at.step = &call->function->code[i];
        follow_step(self, &at);
    }
    const instruction *last = &call->function->code[block->end - 1];
    for (int side = 0; side < 2; side++)
        if (block->successors[side] != NO_INDEX)
            flow_into(self, &call->states[block->successors[side]], call->now, count, at.intervals);
    if (last->op == OP_JUMP_IF_ZERO && call->now[last->a].source.step && !start->has_varying_branch)
        spread_control(self, call, index, call->now[last->a].source);
    if (last->op != OP_RETURN)
        return;
    tracked_value *results = call->now + (last->b ? last->a : 0);
    for (uint32_t i = 0; i < last->b; i++)
        take_source(&results[i].source, at.control);
    flow_into(self, &call->states[graph->block_count], results, last->b, at.intervals);
}

static void follow(analysis *self, activation *call, variation_source control)
{
    for (uint32_t i = 0; i < call->shape->graph.block_count && !self->failed; i++) {
        if (call->states[i].registers)
            follow_block(self, call, i, control);
        self->failed |= self->work > MOST_WORK;
    }
}

static bool has_atomics(const program *code)
{
    for (size_t f = 0; f < code->functions.count; f++) {
        const program_function *body = &code->functions.items[f];
        for (const instruction *step = body->code; step < body->code + body->length; step++)
            if (opcode_has(step->op, OPCODE_ACCESS) && step->order != ORDER_NONE)
                return true;
    }
    return false;
}

const variation_map *variation_find(const launch *kernel, arena *mem)
{
    analysis self = {ARENA_NEW(mem, variation_map, 1), &kernel->code, mem,
                     ARENA_NEW(mem, function_shape, kernel->code.functions.count)};
    if (!self.map || !self.shapes || !effects_start(self.map, kernel, mem))
        return NULL;
    if (!self.map->may_race && !has_atomics(self.code))
        return self.map;
    activation *top = activate(&self, kernel->kernel->function, 0);
    if (!top)
        return NULL;
    for (uint32_t i = 0; i < top->function->register_count; i++) {
        bool is_given = i < kernel->arguments.count;
        top->now[i] = effects_number(self.map, is_given ? kernel->arguments.items[i].bits : 0);
        /* A value that the host has not stated is only a stand-in. */
        top->now[i].is_number = !is_given || top->now[i].objects;
    }
    flow_into(&self, top->states, top->now, top->function->register_count, 1);
    while (self.has_changed && !self.failed) {
        self.has_changed = false;
        follow(&self, top, (variation_source){0});
    }
    return self.failed ? NULL : self.map;
}
