/* The geometric functions, spelt out in scalars. */
#include "worker/front/builtins/builtins.h"

#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>

uint32_t builtin_dot(ir_builder *self, builtin_vector a, builtin_vector b)
{
    uint32_t sum = 0;
    for (uint32_t i = 0; i < a.count; i++) {
        uint32_t term = ir_function(self, SpvOpFMul, a.type, a.registers[i], b.registers[i]);
        sum = i ? ir_function(self, SpvOpFAdd, a.type, sum, term) : term;
    }
    return sum;
}

static uint32_t widened(ir_builder *self, builtin_vector vector, uint32_t lane)
{
    return ir_convert(self, SpvOpFConvert, TYPE_F64, vector.type, vector.registers[lane]);
}

/* As a double, and through hypot, since the squares must not overflow. */
static uint32_t wide_length(ir_builder *self, builtin_vector vector)
{
    uint32_t length = ir_constant(self, 0);
    for (uint32_t i = 0; i < vector.count; i++)
        length = ir_function(self, SCALAR_OPENCL + OpenCLstd_Hypot, TYPE_F64, length,
                             widened(self, vector, i));
    return length;
}

static uint32_t length_of(ir_builder *self, builtin_vector vector)
{
    return ir_convert(self, SpvOpFConvert, vector.type, TYPE_F64, wide_length(self, vector));
}

static uint32_t distance(ir_builder *self, const builtin_vector *ends)
{
    builtin_vector difference = {IR_NEW(self, uint32_t, ends->count), ends->count, ends->type};
    builtin_map(self, DOMAINS_OF_KERNELS, SpvOpFSub, 0, ends, 2, difference);
    return length_of(self, difference);
}

static void normalize(ir_builder *self, builtin_vector vector, builtin_vector result)
{
    uint32_t length = wide_length(self, vector);
    for (uint32_t i = 0; i < result.count; i++) {
        uint32_t unit = ir_function(self, SpvOpFDiv, TYPE_F64, widened(self, vector, i), length);
        unit = ir_convert(self, SpvOpFConvert, result.type, TYPE_F64, unit);
        result.registers[i] = ir_select(self, result.type, length, unit, vector.registers[i]);
    }
}

static void cross(ir_builder *self, const uint32_t *a, const uint32_t *b, builtin_vector result)
{
    for (uint32_t i = 0; i < result.count; i++) {
        uint32_t next = (i + 1) % 3, last = (i + 2) % 3;
        uint32_t plus = ir_function(self, SpvOpFMul, result.type, a[next], b[last]);
        uint32_t minus = ir_function(self, SpvOpFMul, result.type, a[last], b[next]);
        result.registers[i] =
            i < 3 ? ir_function(self, SpvOpFSub, result.type, plus, minus) : ir_constant(self, 0);
    }
}

uint32_t builtin_geometry_operands(uint32_t function)
{
    switch (function) {
    case OpenCLstd_Length:
    case OpenCLstd_Fast_length:
    case OpenCLstd_Normalize:
    case OpenCLstd_Fast_normalize:
        return 1;
    case OpenCLstd_Distance:
    case OpenCLstd_Fast_distance:
    case OpenCLstd_Cross:
        return 2;
    default:
        return 0;
    }
}

bool builtin_geometry(ir_builder *self, uint32_t function, const builtin_vector *operands,
                      builtin_vector result)
{
    bool has_two = builtin_geometry_operands(function) == 2;
    bool normalizes = function == OpenCLstd_Normalize || function == OpenCLstd_Fast_normalize;
    bool crosses = function == OpenCLstd_Cross;
    if ((has_two && operands[1].count != operands->count) || (crosses && result.count < 3) ||
        result.count != (normalizes || crosses ? operands->count : 1))
        return false;
    if (normalizes)
        normalize(self, *operands, result);
    else if (crosses)
        cross(self, operands[0].registers, operands[1].registers, result);
    else
        result.registers[0] = has_two ? distance(self, operands) : length_of(self, *operands);
    return true;
}
