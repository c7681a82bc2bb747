/* Nothing is recursive, so all copies of a function share one set of registers. */
#include "worker/ir/builder/inline.h"

#include "worker/ir/builder/rewrite.h"
#include "worker/ir/live_sets.h"

enum { MOST_PIECES = 64, MOST_DEPTH = 64 };
enum { SCRATCH_OFFSET, SCRATCH_POINTER, SCRATCH_VALUE, SCRATCH_COUNT };

typedef struct {
    bool is_placed;
    uint32_t frame;
    flow_graph graph;
    live_sets live;
} placed_function;

typedef struct {
    const program *code;
    arena *mem;
    uint32_t kernel, most;
    placed_function *functions;
    uint32_t register_count, scratch;
    bool is_in_source_order;
    LIST(instruction) made;
    LIST(inline_origin) origins;
} inliner;

static bool emit(inliner *self, instruction step, inline_origin origin)
{
    return self->made.count < self->most && LIST_ADD(self->mem, self->made, step) &&
           LIST_ADD(self->mem, self->origins, origin);
}

/* For an instruction that only stands at the other's place in the source. */
static bool emit_at(inliner *self, instruction step, inline_origin origin)
{
    const instruction *place = &self->code->functions.items[origin.function].code[origin.index];
    step.line = place->line;
    step.column = place->column;
    step.file = place->file;
    return emit(self, step, origin);
}

static bool emit_moves(inliner *self, uint32_t to, uint32_t from, uint32_t count,
                       inline_origin origin)
{
    for (uint32_t i = 0; i < count; i++)
        if (!emit_at(self,
                     (instruction){OP_MOVE, .type = TYPE_I64, .result = to + i, .a = from + i},
                     origin))
            return false;
    return true;
}

static bool emit_constant(inliner *self, uint32_t reg, int64_t value, inline_origin origin)
{
    return emit_at(self,
                   (instruction){OP_CONSTANT, .type = TYPE_I64, .result = reg, .immediate = value},
                   origin);
}

static const placed_function *place(inliner *self, uint32_t index)
{
    const program_function *function = &self->code->functions.items[index];
    placed_function *placed = &self->functions[index];
    if (placed->is_placed)
        return placed;
    *placed = (placed_function){true, self->register_count, .live = {function, &placed->graph}};
    self->register_count += function->register_count;
    self->is_in_source_order &= function->is_in_source_order;
    bool ok = flow_build(&placed->graph, function, self->mem) &&
              live_sets_solve(&placed->live, self->mem);
    return ok ? placed : NULL;
}

static instruction in_frame(instruction step, uint32_t frame)
{
    uint32_t *operands[OPERAND_COUNT] = {&step.a, &step.b, &step.c};
    for (int i = 0; i < OPERAND_COUNT; i++)
        *operands[i] += opcode_table[step.op].reads[i] ? frame : 0;
    step.result += opcode_table[step.op].writes ? frame : 0;
    return step;
}

/* The number of pieces in a copy, or 0 if it stays a copy. */
static uint32_t count_pieces(const inliner *self, inline_origin origin)
{
    const program_function *function = &self->code->functions.items[origin.function];
    const instruction *copy = &function->code[origin.index];
    const instruction *maker = NULL;
    for (const instruction *step = function->code; step < function->code + function->length; step++)
        if (register_range_has(instruction_writes(step), copy->c)) {
            if (maker || step->op != OP_CONSTANT)
                return 0;
            maker = step;
        }
    int64_t piece = program_type_size(copy->type);
    bool is_short = maker && maker->immediate > 0 && maker->immediate <= MOST_PIECES * piece;
    return is_short && maker->immediate % piece == 0 ? (uint32_t)(maker->immediate / piece) : 0;
}

static bool emit_pieces(inliner *self, instruction copy, uint32_t count, inline_origin origin)
{
    uint32_t offset = self->scratch + SCRATCH_OFFSET, pointer = self->scratch + SCRATCH_POINTER;
    uint32_t value = self->scratch + SCRATCH_VALUE;
    instruction from = {OP_OFFSET,         .type = TYPE_POINTER,
                        .result = pointer, .a = copy.b,
                        .b = offset,       .immediate = program_type_size(copy.type)};
    instruction to = from;
    to.a = copy.a;
    instruction load = {OP_LOAD, .type = copy.type, .result = value, .a = pointer,
                        .alignment = copy.alignment};
    instruction store = {OP_STORE, .type = copy.type, .a = pointer, .b = value,
                         .alignment = copy.alignment};
    for (uint32_t i = 0; i < count; i++) {
        if (!emit_constant(self, offset, i, origin) || !emit_at(self, from, origin) ||
            !emit_at(self, load, origin) || !emit_at(self, to, origin) ||
            !emit_at(self, store, origin))
            return false;
        load.alignment = store.alignment = 0; /* only the first piece must be aligned */
    }
    return true;
}

static bool emit_function(inliner *self, uint32_t index, const instruction *call, uint32_t depth);

static bool emit_call(inliner *self, instruction call, inline_origin origin, uint32_t depth)
{
    uint32_t index = (uint32_t)call.immediate;
    const placed_function *callee = place(self, index);
    if (!callee || depth == MOST_DEPTH || !emit_moves(self, callee->frame, call.a, call.b, origin))
        return false;
    for (uint32_t reg = call.b; reg < self->code->functions.items[index].register_count; reg++)
        if (live_sets_at_start(&callee->live, reg) &&
            !emit_constant(self, callee->frame + reg, 0, origin))
            return false;
    return emit_function(self, index, &call, depth + 1);
}

/* Until the function is whole, a jump of its own still holds an index into the function, and a
 * return has become a jump to its end. */
static bool emit_step(inliner *self, inline_origin origin, const instruction *call, uint32_t depth)
{
    const program_function *function = &self->code->functions.items[origin.function];
    instruction step =
        in_frame(function->code[origin.index], self->functions[origin.function].frame);
    if (step.op == OP_CALL)
        return emit_call(self, step, origin, depth);
    uint32_t pieces = step.op == OP_COPY ? count_pieces(self, origin) : 0;
    if (pieces > 0)
        return emit_pieces(self, step, pieces, origin);
    if (step.op != OP_RETURN || !call)
        return emit(self, step, origin);
    return emit_moves(self, call->result, step.a, step.b < call->c ? step.b : call->c, origin) &&
           emit_at(self, (instruction){OP_JUMP, .immediate = function->length}, origin);
}

static bool emit_function(inliner *self, uint32_t index, const instruction *call, uint32_t depth)
{
    const program_function *function = &self->code->functions.items[index];
    const flow_graph *graph = &self->functions[index].graph;
    uint32_t *starts = ARENA_NEW(self->mem, uint32_t, function->length + 1);
    if (!starts)
        return false;
    for (uint32_t at = 0; at < function->length; at++) {
        starts[at] = (uint32_t)self->made.count;
        bool is_needed = graph->blocks[graph->block_of[at]].is_reachable ||
                         (!call && at == function->length - 1);
        if (is_needed && !emit_step(self, (inline_origin){index, at}, call, depth))
            return false;
    }
    starts[function->length] = (uint32_t)self->made.count;
    for (uint32_t at = 0; at < function->length; at++) {
        opcode op = function->code[at].op;
        if (starts[at] == starts[at + 1] || !(opcode_jumps(op) || (call && op == OP_RETURN)))
            continue;
        instruction *jump = &self->made.items[starts[at + 1] - 1];
        jump->immediate = starts[jump->immediate];
    }
    return true;
}

static bool replace_kernel(void *context, program *copy, arena *mem)
{
    (void)mem;
    const inliner *self = context;
    program_function *kernel = &copy->functions.items[self->kernel];
    kernel->code = self->made.items;
    kernel->length = (uint32_t)self->made.count;
    kernel->register_count = self->register_count;
    kernel->is_in_source_order = self->is_in_source_order;
    return true;
}

const inline_origin *inline_kernel(program *code, uint32_t kernel, uint32_t most, arena *mem)
{
    inliner self = {code,
                    mem,
                    kernel,
                    most,
                    ARENA_NEW(mem, placed_function, code->functions.count),
                    .is_in_source_order = true};
    if (!self.functions || !place(&self, kernel))
        return NULL;
    self.scratch = self.register_count;
    self.register_count += SCRATCH_COUNT;
    bool ok =
        emit_function(&self, kernel, NULL, 0) && rewrite_program(code, replace_kernel, &self, mem);
    return ok ? self.origins.items : NULL;
}
