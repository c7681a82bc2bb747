#include "worker/ir/scalar.h"

#include "worker/ir/scalar_parts.h"

#include <assert.h>

static bool dispatch(int64_t function, scalar_call *call, uint64_t *result)
{
    call->function = (uint32_t)(function & (SCALAR_OPENCL - 1));
    switch (function - call->function) {
    case 0:
        return scalar_core(call, result);
    case SCALAR_OPENCL:
        return scalar_integer(call, result) || scalar_math(call, result);
    case SCALAR_OPENCL + SCALAR_SECOND:
        return scalar_math_second(call, result);
    default:
        return false;
    }
}

bool scalar_supports(int64_t function)
{
    scalar_call call = {.type = TYPE_F32, .operand_type = TYPE_F32};
    uint64_t result = 0;
    return dispatch(function, &call, &result);
}

const char *scalar_name(int64_t function)
{
    static const char *const in_opencl[] = {
#include "opencl_std_names.inc"
    };
    return function < SCALAR_OPENCL ? spvOpcodeString((uint32_t)function)
                                    : in_opencl[function & (SCALAR_OPENCL - 1)];
}

int64_t scalar_apply(const instruction *step, int64_t a, int64_t b, int64_t c)
{
    scalar_call call = {0, step->type, step->operand_type, step->update, a, b, c};
    uint64_t result = 0;
    bool is_supported = dispatch(step->immediate, &call, &result);
    assert(is_supported);
    return number_wrap(result, step->type);
}
