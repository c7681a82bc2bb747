/* The mathematical, integer, common, geometric and relational functions. */
#include "worker/front/llvm/opencl/opencl.h"

#include <ctype.h>

/* OpenCL.std's `SAdd_sat` is `s_add_sat` in a call, and `add_sat` with the prefix `s` in OpenCL C.
 */
static bool is_spelt(const char *standard, const char *prefix, const char *name)
{
    for (; *prefix; prefix++)
        if (tolower((unsigned char)*standard++) != *prefix)
            return false;
    for (;; standard++, name++) {
        standard += *standard == '_';
        name += *name == '_';
        if (tolower((unsigned char)*standard) != *name)
            return false;
        if (!*name)
            return true;
    }
}

static void map(lowering *self, int64_t function, builtin_vector result)
{
    uint32_t count = llvm_operand_count(self);
    builtin_vector operands[3];
    if (count < 1 || count > 3)
        llvm_mistyped(self);
    for (uint32_t i = 0; i < count; i++)
        operands[i] = opencl_spreadable(self, i, result.count);
    builtin_map(self->ir, DOMAINS_OF_KERNELS, function, 0, operands, count, result);
}

static void lower_function(lowering *self, const opencl_call *call, int64_t function)
{
    (void)call;
    map(self, function, opencl_result(self));
}

static void lower_with_second_result(lowering *self, uint32_t function, uint32_t count)
{
    builtin_vector result = opencl_result(self), operands[2];
    bool is_real =
        function == OpenCLstd_Fract || function == OpenCLstd_Modf || function == OpenCLstd_Sincos;
    value_type stored = is_real ? result.type : TYPE_I32;
    uint32_t pointer = llvm_pointer(self, count);
    llvm_check_pointer(self, count, stored, true);
    for (uint32_t i = 0; i < count; i++)
        operands[i] = opencl_spreadable(self, i, result.count);
    builtin_with_second_result(self->ir, function, operands, pointer, stored, result);
}

static bool lower_standard(lowering *self, const char *prefix, const char *name)
{
    for (uint32_t function = 0; function <= OpenCLstd_UMad_hi; function++) {
        const char *standard = scalar_name(SCALAR_OPENCL + function);
        if (!standard || !is_spelt(standard, prefix, name) ||
            !scalar_supports(SCALAR_OPENCL + function))
            continue;
        uint32_t count = builtin_operands_before_pointer(function);
        if (count)
            lower_with_second_result(self, function, count);
        else
            map(self, SCALAR_OPENCL + function, opencl_result(self));
        return true;
    }
    return false;
}

static void lower_geometry(lowering *self, const opencl_call *call, int64_t function)
{
    (void)call;
    builtin_vector operands[2];
    for (uint32_t i = 0; i < builtin_geometry_operands(function); i++)
        operands[i] = opencl_vector(self, i, 0);
    if (!builtin_geometry(self->ir, function, operands, opencl_result(self)))
        llvm_mistyped(self);
}

static void lower_choice(lowering *self, const opencl_call *call, int64_t by_bits)
{
    (void)call;
    builtin_vector result = opencl_result(self), operands[3];
    for (uint32_t i = 0; i < 3; i++)
        operands[i] = opencl_vector(self, i, result.count);
    (by_bits ? builtin_bitselect : builtin_select)(self->ir, operands[0], operands[1], operands[2],
                                                   result);
}

static void lower_shuffle(lowering *self, const opencl_call *call, int64_t count)
{
    (void)call;
    builtin_vector result = opencl_result(self), sources[2];
    for (uint32_t i = 0; i < count; i++)
        sources[i] = opencl_vector(self, i, i ? sources[0].count : 0);
    builtin_shuffle(self->ir, sources, count, opencl_vector(self, count, result.count), result);
}

/* These have the same names in OpenCL C and in OpenCL.std. */
static const opencl_rule common_rules[] = {
    {"cross", lower_geometry, OpenCLstd_Cross},
    {"length", lower_geometry, OpenCLstd_Length},
    {"distance", lower_geometry, OpenCLstd_Distance},
    {"normalize", lower_geometry, OpenCLstd_Normalize},
    {"fast_length", lower_geometry, OpenCLstd_Fast_length},
    {"fast_distance", lower_geometry, OpenCLstd_Fast_distance},
    {"fast_normalize", lower_geometry, OpenCLstd_Fast_normalize},
    {"select", lower_choice, false},
    {"bitselect", lower_choice, true},
    {"shuffle", lower_shuffle, 1},
    {"shuffle2", lower_shuffle, 2},
    {NULL},
};

/* A scalar's test gives 1 where it holds, and a vector's gives -1. */
static void lower_test(lowering *self, const opencl_call *call, int64_t function)
{
    (void)call;
    builtin_vector result = opencl_result(self);
    map(self, function, (builtin_vector){result.registers, result.count, TYPE_I8});
    for (uint32_t i = 0; i < result.count; i++)
        result.registers[i] =
            ir_select(self->ir, result.type, result.registers[i],
                      ir_constant(self->ir, result.count > 1 ? -1 : 1), ir_constant(self->ir, 0));
}

static void lower_top_bits(lowering *self, const opencl_call *call, int64_t op)
{
    (void)call;
    builtin_vector from = opencl_vector(self, 0, 0);
    builtin_vector tests = {READER_NEW(self, uint32_t, from.count), from.count, TYPE_I8};
    for (uint32_t i = 0; i < from.count; i++)
        tests.registers[i] = ir_binary_with(self->ir, OP_LESS, from.type, from.registers[i], 0);
    llvm_give(self, builtin_join(self->ir, op, tests));
}

static void lower_integer_dot(lowering *self, builtin_dot_form form)
{
    builtin_dot_product dot = {form.signs, .accumulator = NO_INDEX,
                               .type = llvm_result_type(self)->scalar};
    dot.a = opencl_vector(self, form.is_swapped, 0);
    dot.b = opencl_vector(self, !form.is_swapped, dot.a.count);
    if (dot.type > TYPE_I64 || dot.a.type != dot.b.type ||
        (dot.a.count == 1 ? dot.a.type != TYPE_I32 : dot.a.type > dot.type))
        llvm_mistyped(self);
    if (form.accumulates)
        dot.accumulator = llvm_scalar(self, 2);
    llvm_give(self, builtin_integer_dot(self->ir, &dot));
}

static void lower_dot(lowering *self, const opencl_call *call, int64_t accumulates)
{
    builtin_vector a = opencl_vector(self, 0, 0);
    if (number_is_float(a.type)) {
        llvm_give(self, builtin_dot(self->ir, a, opencl_vector(self, 1, a.count)));
        return;
    }
    bool first = call->parameters[0].is_unsigned, second = call->parameters[1].is_unsigned;
    SpvOp signs = first != second ? SpvOpSUDot : first ? SpvOpUDot : SpvOpSDot;
    lower_integer_dot(self, (builtin_dot_form){signs, accumulates, first && !second});
}

static const opencl_rule rules[] = {
    {"isequal", lower_test, SpvOpFOrdEqual},
    {"isnotequal", lower_test, SpvOpFUnordNotEqual},
    {"isgreater", lower_test, SpvOpFOrdGreaterThan},
    {"isgreaterequal", lower_test, SpvOpFOrdGreaterThanEqual},
    {"isless", lower_test, SpvOpFOrdLessThan},
    {"islessequal", lower_test, SpvOpFOrdLessThanEqual},
    {"islessgreater", lower_test, SpvOpFOrdNotEqual},
    {"isordered", lower_test, SpvOpOrdered},
    {"isunordered", lower_test, SpvOpUnordered},
    {"isfinite", lower_test, SpvOpIsFinite},
    {"isinf", lower_test, SpvOpIsInf},
    {"isnan", lower_test, SpvOpIsNan},
    {"isnormal", lower_test, SpvOpIsNormal},
    {"signbit", lower_test, SpvOpSignBitSet},
    {"any", lower_top_bits, OP_OR},
    {"all", lower_top_bits, OP_AND},
    {"dot", lower_dot, false},
    {"dot_acc_sat", lower_dot, true},
    {"popcount", lower_function, SpvOpBitCount},
    {"bit_reverse", lower_function, SpvOpBitReverse},
    {"bitfield_extract_signed", lower_function, SpvOpBitFieldSExtract},
    {"bitfield_extract_unsigned", lower_function, SpvOpBitFieldUExtract},
    {NULL},
};

static const opencl_rule rules_for_floats[] = {
    {"min", lower_function, SCALAR_OPENCL + OpenCLstd_Fmin},
    {"max", lower_function, SCALAR_OPENCL + OpenCLstd_Fmax},
    {"clamp", lower_function, SCALAR_OPENCL + OpenCLstd_FClamp},
    {NULL},
};

bool opencl_lower_library(lowering *self, const opencl_call *call)
{
    builtin_dot_form form;
    if (builtin_find_packed_dot(call->name, strlen(call->name), &form)) {
        lower_integer_dot(self, form);
        return true;
    }
    const opencl_parameter *first = &call->parameters[0];
    if (opencl_lower_by(self, rules, call) || opencl_lower_by(self, common_rules, call))
        return true;
    if (first->count == 0)
        return false;
    return (number_is_float(first->scalar)
                ? opencl_lower_by(self, rules_for_floats, call)
                : lower_standard(self, first->is_unsigned ? "u" : "s", call->name)) ||
           lower_standard(self, "", call->name);
}

bool opencl_lower_spirv_library(lowering *self, const opencl_call *call)
{
    return opencl_lower_by(self, common_rules, call) || lower_standard(self, "", call->name);
}

static void lower_vote(lowering *self, const opencl_call *call, int64_t op)
{
    (void)call;
    llvm_give(self, builtin_join(self->ir, op, opencl_vector(self, 0, 0)));
}

static void lower_spirv_dot(lowering *self, const opencl_call *call, int64_t signs)
{
    lower_integer_dot(self, (builtin_dot_form){signs, strstr(call->name, "AccSat") != NULL});
}

static const opencl_rule spirv_rules[] = {
    {"Any", lower_vote, OP_OR},
    {"All", lower_vote, OP_AND},
    {"Dot", lower_dot},
    {"VectorTimesScalar", lower_function, SpvOpFMul},
    {"SDotKHR", lower_spirv_dot, SpvOpSDot},
    {"UDotKHR", lower_spirv_dot, SpvOpUDot},
    {"SUDotKHR", lower_spirv_dot, SpvOpSUDot},
    {"SDotAccSatKHR", lower_spirv_dot, SpvOpSDot},
    {"UDotAccSatKHR", lower_spirv_dot, SpvOpUDot},
    {"SUDotAccSatKHR", lower_spirv_dot, SpvOpSUDot},
    {NULL},
};

/* The name may go on with the result's type and a conversion's modes, as in FConvert_Rhalf_rtz. */
bool opencl_lower_spirv_scalar(lowering *self, const opencl_call *call)
{
    size_t length = strcspn(call->name, "_");
    opencl_call plain = *call;
    plain.name = llvm_keep_text(self, call->name, length);
    if (opencl_lower_by(self, spirv_rules, &plain))
        return true;
    const char *modes = call->name + length;
    if (opencl_take(&modes, "_R"))
        modes += strcspn(modes, "_");
    uint8_t update = opencl_take_modes(&modes);
    for (SpvOp code = 0; code <= SpvOpBitCount && !*modes; code++) {
        if (!scalar_supports(code) || strcmp(scalar_name(code), plain.name) != 0)
            continue;
        builtin_vector result = opencl_result(self);
        if (update) {
            builtin_vector from = opencl_vector(self, 0, result.count);
            builtin_map(self->ir, DOMAINS_OF_KERNELS, code, update, &from, 1, result);
        } else {
            map(self, code, result);
        }
        return true;
    }
    return false;
}
