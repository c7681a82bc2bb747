/* A pointer that is not stated is given a buffer, but a host may pass NULL if the kernel tests for
 * that. No search sees such a test as a branch on an open input, so it is looked for in the code.
 */
#include "worker/check/guess/filling.h"

/* A value is followed back through this many copies and calls. */
enum { MOST_HOPS = 8 };

typedef struct {
    const binding *bound;
    const shared_accesses *shared;
} finder;

static bool is_open_argument(const binding *bound, uint32_t reg)
{
    for (size_t i = 0; i < bound->parameter_count; i++) {
        const bound_parameter *each = &bound->parameters[i];
        if (!each->declared->variable && each->declared->first_register == reg)
            return each->declared->type->kind == DATA_POINTER && filling_is_open(each);
    }
    return false;
}

static bool holds_open_pointer(const finder *self, uint32_t index, const instruction *user,
                               uint32_t reg, unsigned hops);

static bool is_passed_open_pointer(const finder *self, uint32_t callee, uint32_t reg, unsigned hops)
{
    const program *code = &self->bound->base.code;
    for (uint32_t f = 0; f < code->functions.count; f++) {
        const program_function *caller = &code->functions.items[f];
        for (uint32_t i = 0; self->shared->is_shared[f] && i < caller->length; i++) {
            const instruction *call = &caller->code[i];
            if (call->op == OP_CALL && call->immediate == callee && reg < call->b &&
                holds_open_pointer(self, f, call, call->a + reg, hops))
                return true;
        }
    }
    return false;
}

static bool holds_open_pointer(const finder *self, uint32_t index, const instruction *user,
                               uint32_t reg, unsigned hops)
{
    const launch *base = &self->bound->base;
    if (hops == MOST_HOPS)
        return false;
    const instruction *maker = program_maker_of(&base->code.functions.items[index], user, reg);
    if (maker)
        return maker->op == OP_MOVE && holds_open_pointer(self, index, maker, maker->a, hops + 1);
    return index == base->kernel->function ? is_open_argument(self->bound, reg)
                                           : is_passed_open_pointer(self, index, reg, hops + 1);
}

static bool is_null(const program_function *function, const instruction *user, uint32_t reg)
{
    const instruction *maker = program_maker_of(function, user, reg);
    while (maker && maker->op == OP_MOVE)
        maker = program_maker_of(function, maker, maker->a);
    return maker && maker->op == OP_CONSTANT && maker->immediate == 0;
}

static bool tests_for_null(const finder *self, uint32_t index, const instruction *step)
{
    const program_function *function = &self->bound->base.code.functions.items[index];
    if ((step->op != OP_EQUAL && step->op != OP_NOT_EQUAL) ||
        program_type_size(step->type) != sizeof(int64_t))
        return false;
    return (holds_open_pointer(self, index, step, step->a, 0) &&
            is_null(function, step, step->b)) ||
           (holds_open_pointer(self, index, step, step->b, 0) && is_null(function, step, step->a));
}

const instruction *null_tests_find(const binding *bound, const shared_accesses *shared)
{
    const program *code = &bound->base.code;
    finder self = {bound, shared};
    for (uint32_t f = 0; f < code->functions.count; f++)
        for (uint32_t i = 0; shared->is_shared[f] && i < code->functions.items[f].length; i++)
            if (tests_for_null(&self, f, &code->functions.items[f].code[i]))
                return &code->functions.items[f].code[i];
    return NULL;
}
