/* Arithmetic, logic and comparisons, lane by lane. */
#include "worker/front/llvm/parts.h"

enum { TEST_WIDTH = 2 }; /* in which an i1 is computed with */

builtin_integer llvm_integer_at(lowering *self, llvm_value value, uint32_t component,
                                bool is_signed)
{
    if (llvm_is_wide(value.type))
        return (builtin_integer){value.registers[2UL * component],
                                 value.registers[2UL * component + 1], value.type->width};
    uint32_t low = value.registers[component];
    if (value.type->width > 1)
        return (builtin_integer){low, .width = value.type->width};
    if (is_signed)
        low = ir_binary(self->ir, OP_SUBTRACT, TYPE_I8, ir_constant(self->ir, 0), low);
    return (builtin_integer){low, .width = TEST_WIDTH};
}

/* A register holds its value sign-extended already. */
builtin_integer llvm_resize(lowering *self, builtin_integer a, unsigned width, bool is_signed)
{
    if (width != a.width && !(is_signed && width > a.width && width <= READER_REGISTER_BITS))
        return builtin_integer_resize(self->ir, a, width, is_signed);
    a.width = width;
    return a;
}

void llvm_set_integer(lowering *self, llvm_value value, uint32_t component, builtin_integer number)
{
    if (value.type->width == 1) {
        value.registers[component] =
            builtin_low_bits(self->ir, number_integer_type((number.width + 7) / 8), number.low, 1);
        return;
    }
    number = llvm_resize(self, number, value.type->width, false);
    if (llvm_is_wide(value.type)) {
        value.registers[2UL * component] = number.low;
        value.registers[2UL * component + 1] = number.high;
    } else {
        value.registers[component] = number.low;
    }
}

builtin_integer llvm_small_integer(lowering *self, unsigned width, int64_t number)
{
    unsigned spare = width < READER_REGISTER_BITS ? READER_REGISTER_BITS - width : 0;
    uint32_t low = ir_constant(self->ir, (int64_t)((uint64_t)number << spare) >> spare);
    return (builtin_integer){
        low, width > READER_REGISTER_BITS ? ir_constant(self->ir, -(number < 0)) : 0, width};
}

builtin_integer llvm_integer_apply(lowering *self, int64_t function, builtin_integer a,
                                   builtin_integer b)
{
    bool divides = function >= SpvOpUDiv && function <= SpvOpSRem;
    if (divides && a.width > READER_REGISTER_BITS)
        return llvm_divide_wide(self, (SpvOp)function, a, b);
    builtin_integer result;
    if (!builtin_integer_apply(self->ir, function, a, b, &result))
        llvm_fail(self, ERROR_UNSUPPORTED, "this operation is not supported on integers of %u bits",
                  a.width);
    return result;
}

uint32_t llvm_compare(lowering *self, SpvOp function, builtin_integer a, builtin_integer b)
{
    if (a.width > READER_REGISTER_BITS)
        return builtin_integer_compare(self->ir, function, a, b);
    value_type type = number_integer_type((a.width + 7) / 8);
    switch (function) {
    case SpvOpIEqual:
        return ir_binary(self->ir, OP_EQUAL, type, a.low, b.low);
    case SpvOpINotEqual:
        return ir_binary(self->ir, OP_NOT_EQUAL, type, a.low, b.low);
    case SpvOpSLessThan:
        return ir_binary(self->ir, OP_LESS, type, a.low, b.low);
    case SpvOpSLessThanEqual:
        return ir_binary(self->ir, OP_LESS_EQUAL, type, a.low, b.low);
    case SpvOpSGreaterThan:
        return ir_binary(self->ir, OP_LESS, type, b.low, a.low);
    case SpvOpSGreaterThanEqual:
        return ir_binary(self->ir, OP_LESS_EQUAL, type, b.low, a.low);
    default:
        return ir_apply(self->ir, function, TYPE_I8, type, a.low, b.low);
    }
}

builtin_integer llvm_choose_integer(lowering *self, uint32_t test, builtin_integer yes,
                                    builtin_integer no)
{
    value_type type = number_integer_type((yes.width + 7) / 8);
    yes.low = ir_select(self->ir, type, test, yes.low, no.low);
    if (yes.width > READER_REGISTER_BITS)
        yes.high = ir_select(self->ir, type, test, yes.high, no.high);
    return yes;
}

uint32_t llvm_from_bfloat(lowering *self, uint32_t bits)
{
    return ir_shift(self->ir, SpvOpShiftLeftLogical, TYPE_I32, bits, 16);
}

uint32_t llvm_to_bfloat(lowering *self, uint32_t single)
{
    enum { NEARLY_HALF = 0x7fff, QUIET_NAN = 0x7fff };
    ir_builder *ir = self->ir;
    uint32_t high = ir_shift(ir, SpvOpShiftRightLogical, TYPE_I32, single, 16);
    uint32_t bias = ir_binary_with(ir, OP_ADD, TYPE_I32,
                                   ir_binary_with(ir, OP_AND, TYPE_I32, high, 1), NEARLY_HALF);
    uint32_t rounded = ir_shift(ir, SpvOpShiftRightArithmetic, TYPE_I32,
                                ir_binary(ir, OP_ADD, TYPE_I32, single, bias), 16);
    uint32_t is_nan = ir_apply(ir, SpvOpUnordered, TYPE_I8, TYPE_F32, single, single);
    return ir_select(ir, TYPE_I16, is_nan, ir_constant(ir, QUIET_NAN), rounded);
}

builtin_vector llvm_reals(lowering *self, llvm_value value)
{
    if (!value.type->is_bfloat)
        return (builtin_vector){value.registers, value.count, value.type->scalar};
    builtin_vector reals = {READER_NEW(self, uint32_t, value.count), value.count, TYPE_F32};
    for (uint32_t i = 0; i < value.count; i++)
        reals.registers[i] = llvm_from_bfloat(self, value.registers[i]);
    return reals;
}

void llvm_map(lowering *self, int64_t function, uint8_t update, uint32_t first, uint32_t count,
              llvm_value result)
{
    builtin_vector operands[3];
    if (count < 1 || count > 3)
        llvm_mistyped(self);
    for (uint32_t i = 0; i < count; i++) {
        operands[i] = llvm_reals(self, llvm_operand(self, first + i));
        if (operands[i].count != 1 && operands[i].count != result.count)
            llvm_mistyped(self);
    }
    builtin_map(self->ir, DOMAINS_OF_KERNELS, function, update, operands, count,
                (builtin_vector){result.registers, result.count,
                                 result.type->is_bfloat ? TYPE_F32 : result.type->scalar});
    for (uint32_t i = 0; result.type->is_bfloat && i < result.count; i++)
        result.registers[i] = llvm_to_bfloat(self, result.registers[i]);
}

typedef struct {
    SpvOp function;
    bool is_native;
    opcode op;
} operation;

static const operation operations[] = {
    [LLVMAdd] = {SpvOpIAdd, true, OP_ADD},
    [LLVMSub] = {SpvOpISub, true, OP_SUBTRACT},
    [LLVMMul] = {SpvOpIMul, true, OP_MULTIPLY},
    [LLVMAnd] = {SpvOpBitwiseAnd, true, OP_AND},
    [LLVMOr] = {SpvOpBitwiseOr, true, OP_OR},
    [LLVMXor] = {SpvOpBitwiseXor, true, OP_XOR},
    [LLVMUDiv] = {SpvOpUDiv},
    [LLVMSDiv] = {SpvOpSDiv},
    [LLVMURem] = {SpvOpUMod},
    [LLVMSRem] = {SpvOpSRem},
    [LLVMShl] = {SpvOpShiftLeftLogical},
    [LLVMLShr] = {SpvOpShiftRightLogical},
    [LLVMAShr] = {SpvOpShiftRightArithmetic},
    [LLVMFAdd] = {SpvOpFAdd},
    [LLVMFSub] = {SpvOpFSub},
    [LLVMFMul] = {SpvOpFMul},
    [LLVMFDiv] = {SpvOpFDiv},
    [LLVMFRem] = {SpvOpFRem},
    [LLVMFNeg] = {SpvOpFNegate},
};

static void lower_native(lowering *self, opcode op)
{
    llvm_value a = llvm_operand(self, 0), b = llvm_operand(self, 1), result = llvm_result(self);
    bool must_not_wrap = opcode_has(op, OPCODE_ARITHMETIC) && LLVMGetNSW(self->op);
    instruction step = {.op = op, .update = must_not_wrap ? SCALAR_MUST_NOT_WRAP : 0};
    step.type = result.type->scalar;
    for (uint32_t i = 0; i < result.count; i++) {
        step.a = a.registers[i];
        step.b = b.registers[i];
        result.registers[i] = ir_compute(self->ir, step);
    }
}

static void lower_odd(lowering *self, SpvOp function)
{
    llvm_value a = llvm_operand(self, 0), b = llvm_operand(self, 1), result = llvm_result(self);
    for (uint32_t i = 0; i < llvm_component_count(result.type); i++) {
        builtin_integer left = llvm_integer_at(self, a, i, false);
        builtin_integer right = llvm_integer_at(self, b, i, false);
        llvm_set_integer(self, result, i, llvm_integer_apply(self, function, left, right));
    }
}

static void lower_integer_comparison(lowering *self)
{
    static const SpvOp functions[] = {
        [LLVMIntEQ] = SpvOpIEqual,        [LLVMIntNE] = SpvOpINotEqual,
        [LLVMIntUGT] = SpvOpUGreaterThan, [LLVMIntUGE] = SpvOpUGreaterThanEqual,
        [LLVMIntULT] = SpvOpULessThan,    [LLVMIntULE] = SpvOpULessThanEqual,
        [LLVMIntSGT] = SpvOpSGreaterThan, [LLVMIntSGE] = SpvOpSGreaterThanEqual,
        [LLVMIntSLT] = SpvOpSLessThan,    [LLVMIntSLE] = SpvOpSLessThanEqual,
    };
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(self->op);
    llvm_value a = llvm_operand(self, 0), b = llvm_operand(self, 1), result = llvm_result(self);
    for (uint32_t i = 0; i < result.count; i++) {
        builtin_integer left = llvm_integer_at(self, a, i, predicate >= LLVMIntSGT);
        builtin_integer right = llvm_integer_at(self, b, i, predicate >= LLVMIntSGT);
        result.registers[i] = llvm_compare(self, functions[predicate], left, right);
    }
}

static void lower_real_comparison(lowering *self)
{
    static const SpvOp functions[LLVMRealPredicateTrue + 1] = {
        [LLVMRealOEQ] = SpvOpFOrdEqual,
        [LLVMRealOGT] = SpvOpFOrdGreaterThan,
        [LLVMRealOGE] = SpvOpFOrdGreaterThanEqual,
        [LLVMRealOLT] = SpvOpFOrdLessThan,
        [LLVMRealOLE] = SpvOpFOrdLessThanEqual,
        [LLVMRealONE] = SpvOpFOrdNotEqual,
        [LLVMRealORD] = SpvOpOrdered,
        [LLVMRealUNO] = SpvOpUnordered,
        [LLVMRealUEQ] = SpvOpFUnordEqual,
        [LLVMRealUGT] = SpvOpFUnordGreaterThan,
        [LLVMRealUGE] = SpvOpFUnordGreaterThanEqual,
        [LLVMRealULT] = SpvOpFUnordLessThan,
        [LLVMRealULE] = SpvOpFUnordLessThanEqual,
        [LLVMRealUNE] = SpvOpFUnordNotEqual,
    };
    LLVMRealPredicate predicate = LLVMGetFCmpPredicate(self->op);
    llvm_value result = llvm_result(self);
    if (functions[predicate])
        llvm_map(self, functions[predicate], 0, 0, 2, result);
    for (uint32_t i = 0; !functions[predicate] && i < result.count; i++)
        result.registers[i] = ir_constant(self->ir, predicate == LLVMRealPredicateTrue);
}

bool llvm_lower_arithmetic(lowering *self, LLVMOpcode code)
{
    if (code == LLVMICmp || code == LLVMFCmp) {
        (code == LLVMICmp ? lower_integer_comparison : lower_real_comparison)(self);
        return true;
    }
    if (code >= sizeof operations / sizeof *operations || !operations[code].function)
        return false;
    operation how = operations[code];
    bool is_logic = how.is_native && !opcode_has(how.op, OPCODE_ARITHMETIC);
    if (llvm_is_odd(llvm_result_type(self)) && !is_logic)
        lower_odd(self, how.function);
    else if (how.is_native)
        lower_native(self, how.op);
    else
        llvm_map(self, how.function, 0, 0, llvm_operand_count(self), llvm_result(self));
    return true;
}
