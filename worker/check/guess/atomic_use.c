#include "worker/check/guess/atomic_use.h"

static uint64_t bit_of_register(uint32_t reg)
{
    return 1ULL << reg % 64;
}

static uint64_t bit_of_object(const launch *kernel, uint32_t object)
{
    return 1ULL << (kernel->arguments.count + object) % 64;
}

static uint64_t origin_of(const launch *kernel, const program_function *body,
                          const instruction *access)
{
    uint32_t reg = access->a;
    const instruction *maker = program_maker_of(body, access, reg);
    while (maker && (maker->op == OP_MOVE || maker->op == OP_OFFSET)) {
        reg = maker->a;
        maker = program_maker_of(body, maker, reg);
    }
    if (!maker && body == &kernel->code.functions.items[kernel->kernel->function])
        return bit_of_register(reg);
    if (maker && maker->op == OP_CONSTANT)
        return bit_of_object(kernel, pointer_object(maker->immediate));
    if (maker && maker->op == OP_ADDRESS)
        return bit_of_object(kernel, (uint32_t)maker->immediate);
    return UINT64_MAX;
}

atomic_use atomic_use_find(const launch *kernel, const shared_accesses *shared)
{
    atomic_use use = {0};
    for (size_t f = 0; f < kernel->code.functions.count; f++) {
        const program_function *body = &kernel->code.functions.items[f];
        for (uint32_t i = 0; shared->is_shared[f] && i < body->length; i++) {
            const instruction *step = &body->code[i];
            if (shared->is_shared[f][i] && opcode_has(step->op, OPCODE_ACCESS))
                *(step->order ? &use.atomic : &use.plain) |= origin_of(kernel, body, step);
        }
    }
    return use;
}

bool atomic_use_has(atomic_use use, const binding *bound, uint32_t parameter)
{
    const bound_parameter *each = &bound->parameters[parameter];
    if (each->object == NO_INDEX || each->declared->is_part)
        return false;
    return use.atomic &
           (each->declared->variable ? bit_of_object(&bound->base, each->object)
                                     : bit_of_register(each->declared->first_register));
}
