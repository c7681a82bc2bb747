/* Marks each register that may ever hold a pointer to shared memory, until nothing changes. The
 * marks err towards "shared", which can only make a guessed result `incomplete`. */
#include "worker/kernel/reach.h"

typedef struct {
    const program *code;
    kernel_reach *reach;
    bool **may_point;  /* for each function that can be called, for each register */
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
    self->reach->is_shared[index] = ARENA_NEW(self->mem, bool, function->length);
    return self->may_point[index] && self->reach->is_shared[index];
}

static bool follow_call(analysis *self, const instruction *step, bool *points)
{
    uint32_t callee = (uint32_t)step->immediate;
    if (!enter(self, callee))
        return false;
    for (uint32_t i = 0; i < step->b; i++)
        mark(self, &self->may_point[callee][i], points[step->a + i]);
    const program_function *function = &self->code->functions.items[callee];
    for (uint32_t at = 0; self->returns[callee] && at < function->length; at++) {
        const instruction *exit = &function->code[at];
        for (uint32_t i = 0; exit->op == OP_RETURN && i < exit->b; i++)
            mark(self, &points[step->result + i], self->may_point[callee][exit->a + i]);
    }
    return true;
}

static bool use_object(analysis *self, uint32_t object)
{
    if (object >= self->code->objects.count)
        return false;
    self->reach->is_used[object] = true;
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
    case OP_MOVE:
    case OP_OFFSET:
    case OP_FUNCTION:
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
    switch (step->op) {
    case OP_LOAD:
    case OP_STORE:
    case OP_UPDATE:
    case OP_COMPARE_EXCHANGE:
    case OP_IMAGE_READ:
    case OP_IMAGE_WRITE:
        return points[step->a];
    case OP_COPY:
        return points[step->a] || points[step->b];
    default:
        return step->op == OP_BARRIER || step->op == OP_COLLECTIVE || step->op == OP_ASYNC_COPY;
    }
}

static bool visit(analysis *self, uint32_t index)
{
    const program_function *function = &self->code->functions.items[index];
    bool *points = self->may_point[index];
    for (uint32_t i = 0; i < function->length; i++) {
        const instruction *step = &function->code[i];
        if (step->op == OP_CALL && !follow_call(self, step, points))
            return false;
        if (step->op == OP_QUERY)
            self->reach->tells_groups_apart |= step->immediate == QUERY_GLOBAL_ID ||
                                               step->immediate == QUERY_GROUP_ID ||
                                               step->immediate == QUERY_GLOBAL_LINEAR_ID;
        if (step->op == OP_STORE)
            mark(self, &self->is_in_memory, points[step->b]);
        for (uint32_t r = 0; step->op == OP_RETURN && r < step->b; r++)
            mark(self, &self->returns[index], points[step->a + r]);
        if (gives_pointer(self, step, points))
            mark(self, &points[step->result], true);
        self->reach->is_shared[index][i] = is_shared(step, points);
    }
    return true;
}

bool reach_find(kernel_reach *reach, const launch *kernel, arena *mem)
{
    size_t count = kernel->code.functions.count;
    *reach = (kernel_reach){ARENA_NEW(mem, bool *, count),
                            ARENA_NEW(mem, bool, kernel->code.objects.count)};
    analysis self = {&kernel->code, reach, ARENA_NEW(mem, bool *, count),
                     ARENA_NEW(mem, bool, count), .mem = mem};
    uint32_t entry = kernel->kernel->function;
    if (!reach->is_shared || !reach->is_used || !self.may_point || !self.returns ||
        !enter(&self, entry))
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
