/* The geometric functions, spelt out in scalars. */
#include "worker/front/spirv/private.h"

#include <spirv/unified1/OpenCL.std.h>

enum { FIRST = 5, SECOND = 6 };

void spirv_lower_dot(lowering *self)
{
    spirv_value a = spirv_operand(self, 3), b = spirv_operand_like(self, 4, a.type);
    value_type type = a.type->scalar;
    uint32_t sum = self->body.undefined;
    for (uint32_t i = 0; i < a.count; i++) {
        uint32_t term = ir_function(self->ir, SpvOpFMul, type, a.registers[i], b.registers[i]);
        sum = i ? ir_function(self->ir, SpvOpFAdd, type, sum, term) : term;
    }
    spirv_give(self, sum);
}

static uint32_t widened(lowering *self, spirv_value vector, uint32_t lane)
{
    return ir_convert(self->ir, SpvOpFConvert, TYPE_F64, vector.type->scalar,
                      spirv_at(self, vector, lane));
}

/* As a double, and through hypot, since the squares must not overflow. */
static uint32_t length_of(lowering *self, spirv_value vector)
{
    uint32_t length = ir_constant(self->ir, 0);
    for (uint32_t i = 0; i < vector.count; i++)
        length = ir_function(self->ir, SCALAR_OPENCL + OpenCLstd_Hypot, TYPE_F64, length,
                             widened(self, vector, i));
    return length;
}

static void lower_length(lowering *self, spirv_value vector)
{
    spirv_give(self, ir_convert(self->ir, SpvOpFConvert, vector.type->scalar, TYPE_F64,
                                length_of(self, vector)));
}

static void lower_distance(lowering *self)
{
    spirv_value difference = spirv_blank(self, spirv_operand_type(self, FIRST));
    spirv_map(self, SpvOpFSub, FIRST, 2, difference);
    lower_length(self, difference);
}

static void lower_normalize(lowering *self)
{
    spirv_value vector = spirv_operand(self, FIRST), result = spirv_result(self);
    value_type type = result.type->scalar;
    uint32_t length = length_of(self, vector);
    for (uint32_t i = 0; i < result.count; i++) {
        uint32_t unit =
            ir_function(self->ir, SpvOpFDiv, TYPE_F64, widened(self, vector, i), length);
        unit = ir_convert(self->ir, SpvOpFConvert, type, TYPE_F64, unit);
        result.registers[i] = ir_select(self->ir, type, length, unit, vector.registers[i]);
    }
}

static void lower_cross(lowering *self)
{
    spirv_value a = spirv_operand(self, FIRST), b = spirv_operand(self, SECOND);
    spirv_value result = spirv_result(self);
    value_type type = result.type->scalar;
    for (uint32_t i = 0; i < result.count; i++) {
        uint32_t next = (i + 1) % 3, last = (i + 2) % 3;
        uint32_t plus = ir_function(self->ir, SpvOpFMul, type, spirv_at(self, a, next),
                                    spirv_at(self, b, last));
        uint32_t minus = ir_function(self->ir, SpvOpFMul, type, spirv_at(self, a, last),
                                     spirv_at(self, b, next));
        result.registers[i] =
            i < 3 ? ir_function(self->ir, SpvOpFSub, type, plus, minus) : ir_constant(self->ir, 0);
    }
}

bool spirv_lower_geometry(lowering *self, uint32_t function)
{
    switch (function) {
    case OpenCLstd_Length:
    case OpenCLstd_Fast_length:
        lower_length(self, spirv_operand(self, FIRST));
        return true;
    case OpenCLstd_Distance:
    case OpenCLstd_Fast_distance:
        lower_distance(self);
        return true;
    case OpenCLstd_Normalize:
    case OpenCLstd_Fast_normalize:
        lower_normalize(self);
        return true;
    case OpenCLstd_Cross:
        lower_cross(self);
        return true;
    default:
        return false;
    }
}
