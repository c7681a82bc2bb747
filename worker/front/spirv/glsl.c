/* The instructions of GLSL.std.450, most of which OpenCL.std has under another number. */
#include "worker/front/spirv/private.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/OpenCL.std.h>

enum { FIRST = 5 };

#define AS(glsl, opencl) [GLSLstd450##glsl] = (1 + OpenCLstd_##opencl)
#define SAME(name) AS(name, name)

/* 1 plus the number in OpenCL.std. */
static const uint8_t counterparts[GLSLstd450Count] = {
    SAME(Round),
    AS(RoundEven, Rint),
    SAME(Trunc),
    AS(FAbs, Fabs),
    AS(SAbs, SAbs),
    AS(FSign, Sign),
    SAME(Floor),
    SAME(Ceil),
    SAME(Fract),
    SAME(Radians),
    SAME(Degrees),
    SAME(Sin),
    SAME(Cos),
    SAME(Tan),
    SAME(Asin),
    SAME(Acos),
    SAME(Atan),
    SAME(Sinh),
    SAME(Cosh),
    SAME(Tanh),
    SAME(Asinh),
    SAME(Acosh),
    SAME(Atanh),
    SAME(Atan2),
    SAME(Pow),
    SAME(Exp),
    SAME(Log),
    SAME(Exp2),
    SAME(Log2),
    SAME(Sqrt),
    AS(InverseSqrt, Rsqrt),
    AS(FMin, Fmin),
    SAME(UMin),
    SAME(SMin),
    AS(FMax, Fmax),
    SAME(UMax),
    SAME(SMax),
    SAME(FClamp),
    SAME(UClamp),
    SAME(SClamp),
    AS(FMix, Mix),
    SAME(Step),
    AS(SmoothStep, Smoothstep),
    AS(Fma, Mad),
    SAME(Ldexp),
    SAME(Length),
    SAME(Distance),
    SAME(Cross),
    SAME(Normalize),
    AS(NMin, Fmin),
    AS(NMax, Fmax),
    AS(NClamp, FClamp),
};

static uint32_t on_integer(lowering *self, uint32_t function, value_type type, uint32_t value)
{
    uint32_t zero = ir_constant(self->ir, 0);
    uint32_t is_negative = ir_binary(self->ir, OP_LESS, type, value, zero);
    if (function == GLSLstd450SSign)
        return ir_binary(self->ir, OP_SUBTRACT, type,
                         ir_binary(self->ir, OP_LESS, type, zero, value), is_negative);
    uint32_t opposite = ir_binary(self->ir, OP_SUBTRACT, type, zero,
                                  function == GLSLstd450FindILsb ? value : is_negative);
    if (function != GLSLstd450FindUMsb)
        value = ir_binary(self->ir, function == GLSLstd450FindILsb ? OP_AND : OP_XOR, type, value,
                          opposite);
    uint32_t leading = ir_function(self->ir, SCALAR_OPENCL + OpenCLstd_Clz, type, value, value);
    return ir_binary(self->ir, OP_SUBTRACT, type, ir_constant(self->ir, number_width(type) - 1),
                     leading);
}

bool spirv_lower_glsl(lowering *self, uint32_t function)
{
    if (function == GLSLstd450SSign ||
        (function >= GLSLstd450FindILsb && function <= GLSLstd450FindUMsb)) {
        spirv_value operand = spirv_operand(self, FIRST), result = spirv_result(self);
        for (uint32_t i = 0; i < result.count; i++)
            result.registers[i] =
                on_integer(self, function, spirv_integer_like(operand.type->scalar),
                           spirv_at(self, operand, i));
        return true;
    }
    if (function >= GLSLstd450Count || !counterparts[function])
        return false;
    if (!spirv_lower_geometry(self, counterparts[function] - 1))
        spirv_map(self, SCALAR_OPENCL + counterparts[function] - 1, FIRST, self->op->count - FIRST,
                  spirv_result(self));
    return true;
}
