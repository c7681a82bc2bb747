/* Marks each register that may ever hold a pointer to shared memory, until nothing changes. The
 * marks err towards "shared", which can only make a guessed result `incomplete`. */
#include "worker/ir/shared_access.h"

#include <spirv/unified1/spirv.h>
#include <string.h>

typedef struct {
    const program *code;
    shared_accesses *accesses;
    bool **may_point;  /* for each function that can be called, for each register */
    bool **points_now; /* likewise, at the instruction that is being followed */
    bool **is_target;  /* for each function and instruction, whether a jump or a call leads there */
    bool *returns;     /* for each function, whether it may give such a pointer */
    bool is_in_memory; /* one has been stored, so that any load of 64 bits may give one */
    bool has_changed;
    arena *mem;
} analysis;

static bool is_shared_space(address_space space)
{
    return space == SPACE_GLOBAL || space == SPACE_LOCAL;
}

static void mark(analysis *self, bool *flag, bool is_so)
{
    self->has_changed |= is_so && !*flag;
    *flag |= is_so;
}

static bool enter(analysis *self, uint32_t index)
{
    if (self->may_point[index])
        return true;
    const program_function *function = &self->code->functions.items[index];
    self->has_changed = true;
    self->may_point[index] = ARENA_NEW(self->mem, bool, function->register_count + 1);
    self->accesses->is_shared[index] = ARENA_NEW(self->mem, bool, function->length);
    self->points_now[index] = ARENA_NEW(self->mem, bool, function->register_count + 1);
    bool *is_target = self->is_target[index] = ARENA_NEW(self->mem, bool, function->length);
    if (!self->may_point[index] || !self->accesses->is_shared[index] || !self->points_now[index] ||
        !is_target)
        return false;
    is_target[0] = true;
    for (uint32_t i = 0; i < function->length; i++)
        if (opcode_jumps(function->code[i].op))
            is_target[function->code[i].immediate] = true;
    return true;
}

static bool follow_call(analysis *self, uint32_t caller, const instruction *step, bool *points)
{
    uint32_t callee = (uint32_t)step->immediate;
    if (!enter(self, callee))
        return false;
    for (uint32_t i = 0; i < step->b; i++)
        mark(self, &self->may_point[callee][i], points[step->a + i]);
    for (uint32_t i = step->result; i < step->result + step->c; i++) {
        points[i] = self->returns[callee];
        mark(self, &self->may_point[caller][i], points[i]);
    }
    return true;
}

static bool use_object(analysis *self, uint32_t object)
{
    if (object >= self->code->objects.count)
        return false;
    self->accesses->is_used[object] = true;
    return is_shared_space(self->code->objects.items[object].space);
}

static bool gives_pointer(analysis *self, const instruction *step, const bool *points)
{
    bool is_wide = step->type == TYPE_POINTER || step->type == TYPE_I64;
    switch (step->op) {
    case OP_ADDRESS:
        return use_object(self, (uint32_t)step->immediate);
    case OP_CONSTANT:
        return step->type == TYPE_POINTER && use_object(self, pointer_object(step->immediate));
    case OP_FUNCTION: /* a short address may have been folded into a plain number */
        return points[step->a] || step->immediate == SpvOpConvertUToPtr;
    case OP_MOVE:
    case OP_OFFSET:
    case OP_DEFINED_IF:
        return points[step->a];
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        return points[step->a] || points[step->b];
    case OP_SELECT:
        return points[step->b] || points[step->c];
    case OP_LOAD:
        return step->type == TYPE_POINTER ? self->is_in_memory || points[step->a]
                                          : is_wide && self->is_in_memory;
    default:
        return false;
    }
}

static bool is_shared(const instruction *step, const bool *points)
{
    if (opcode_has(step->op, OPCODE_RENDEZVOUS))
        return step->op != OP_ASYNC_WAIT;
    return opcode_has(step->op, OPCODE_ACCESS | OPCODE_TRANSFER) &&
           (points[step->a] || (step->op == OP_COPY && points[step->b]));
}

/* A bit for the dimension that a query asks about; all three if that is no constant. */
static unsigned dimensions_asked(const program_function *function, const instruction *query)
{
    const instruction *maker =
        query->immediate < QUERY_DIMENSIONS ? program_maker_of(function, query, query->a) : NULL;
    bool is_plain = maker && maker->op == OP_CONSTANT && (uint64_t)maker->immediate < 3;
    return is_plain ? 1U << maker->immediate : 7;
}

static void note_query(shared_accesses *accesses, const program_function *function,
                       const instruction *step)
{
    int64_t query = step->immediate;
    bool is_global = query == QUERY_GLOBAL_ID || query == QUERY_GLOBAL_LINEAR_ID;
    if (is_global || query == QUERY_GROUP_ID)
        accesses->asks_groups |= dimensions_asked(function, step);
    if (query != QUERY_GROUP_ID && query != QUERY_GROUP_COUNT && query < QUERY_IMAGE_WIDTH)
        accesses->asks_items |= dimensions_asked(function, step);
}

static bool follow_step(analysis *self, uint32_t index, const instruction *step, bool *points)
{
    if (step->op == OP_CALL)
        return follow_call(self, index, step, points);
    if (step->op == OP_QUERY)
        note_query(self->accesses, &self->code->functions.items[index], step);
    if (step->op == OP_STORE)
        mark(self, &self->is_in_memory, points[step->b]);
    for (uint32_t i = 0; step->op == OP_RETURN && i < step->b; i++)
        mark(self, &self->returns[index], points[step->a + i]);
    bool is_pointer = gives_pointer(self, step, points);
    EACH_REGISTER (i, instruction_writes(step)) {
        points[i] = is_pointer;
        mark(self, &self->may_point[index][i], is_pointer);
    }
    return true;
}

/* Registers are reused, so between two jump targets each is followed value by value. */
static bool visit(analysis *self, uint32_t index)
{
    const program_function *function = &self->code->functions.items[index];
    bool *points = self->points_now[index];
    for (uint32_t i = 0; i < function->length; i++) {
        if (self->is_target[index][i])
            memcpy(points, self->may_point[index], function->register_count);
        self->accesses->is_shared[index][i] = is_shared(&function->code[i], points);
        if (!follow_step(self, index, &function->code[i], points))
            return false;
    }
    return true;
}

bool shared_access_find(shared_accesses *accesses, const launch *kernel, arena *mem)
{
    size_t count = kernel->code.functions.count;
    *accesses = (shared_accesses){ARENA_NEW(mem, bool *, count),
                                  ARENA_NEW(mem, bool, kernel->code.objects.count)};
    analysis self = {&kernel->code,
                     accesses,
                     ARENA_NEW(mem, bool *, count),
                     ARENA_NEW(mem, bool *, count),
                     ARENA_NEW(mem, bool *, count),
                     ARENA_NEW(mem, bool, count),
                     .mem = mem};
    uint32_t entry = kernel->kernel->function;
    if (!accesses->is_shared || !accesses->is_used || !self.may_point || !self.points_now ||
        !self.is_target || !self.returns || !enter(&self, entry))
        return false;
    for (size_t i = 0; i < kernel->kernel->parameters.count; i++) {
        const kernel_parameter *each = &kernel->kernel->parameters.items[i];
        if (each->type->kind == DATA_IMAGE ||
            (each->type->kind == DATA_POINTER && is_shared_space(each->type->space)))
            self.may_point[entry][each->first_register] = true;
    }
    while (self.has_changed) {
        self.has_changed = false;
        for (uint32_t i = 0; i < count; i++)
            if (self.may_point[i] && !visit(&self, i))
                return false;
    }
    return true;
}
