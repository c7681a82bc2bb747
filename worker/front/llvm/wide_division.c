/* Long division of integers that take two registers, one bit at a time. */
#include "worker/front/llvm/parts.h"

static builtin_integer variable(lowering *self, builtin_integer start)
{
    builtin_integer made = {.width = start.width};
    made.low = ir_binary(self->ir, OP_MOVE, TYPE_I64, start.low, 0);
    made.high = ir_binary(self->ir, OP_MOVE, TYPE_I64, start.high, 0);
    return made;
}

static void assign(lowering *self, builtin_integer to, builtin_integer from)
{
    ir_move(self->ir, TYPE_I64, to.low, from.low);
    ir_move(self->ir, TYPE_I64, to.high, from.high);
}

static uint32_t is_negative(lowering *self, builtin_integer a)
{
    return ir_binary_with(self->ir, OP_LESS, TYPE_I64, a.high, 0);
}

static builtin_integer negated_if(lowering *self, uint32_t test, builtin_integer a)
{
    builtin_integer zero = llvm_small_integer(self, a.width, 0);
    return llvm_choose_integer(self, test, llvm_integer_apply(self, SpvOpISub, zero, a), a);
}

static builtin_integer doubled(lowering *self, builtin_integer a, uint32_t lowest_bit)
{
    a = llvm_integer_apply(self, SpvOpIAdd, a, a);
    a.low = ir_binary(self->ir, OP_OR, TYPE_I64, a.low, lowest_bit);
    return a;
}

/* The dividend's bits leave at the top as the quotient's enter at the bottom. */
static builtin_integer divide_unsigned(lowering *self, builtin_integer a, builtin_integer b,
                                       bool gives_rest)
{
    builtin_integer bits = variable(self, a);
    builtin_integer rest = variable(self, llvm_small_integer(self, a.width, 0));
    ir_loop loop = ir_begin_loop(self->ir, ir_constant(self->ir, a.width));
    builtin_integer longer = doubled(self, rest, is_negative(self, bits));
    uint32_t reaches = llvm_compare(self, SpvOpUGreaterThanEqual, longer, b);
    uint32_t fits = ir_binary(self->ir, OP_OR, TYPE_I8, is_negative(self, rest), reaches);
    assign(self, rest,
           llvm_choose_integer(self, fits, llvm_integer_apply(self, SpvOpISub, longer, b), longer));
    assign(self, bits, doubled(self, bits, fits));
    ir_end_loop(self->ir, loop);
    return gives_rest ? rest : bits;
}

builtin_integer llvm_divide_wide(lowering *self, SpvOp function, builtin_integer a,
                                 builtin_integer b)
{
    bool gives_rest = function == SpvOpUMod || function == SpvOpSRem;
    builtin_integer result;
    if (function == SpvOpUDiv || function == SpvOpUMod) {
        result = divide_unsigned(self, a, b, gives_rest);
    } else {
        uint32_t left = is_negative(self, a), right = is_negative(self, b);
        builtin_integer size = negated_if(self, left, a);
        result = divide_unsigned(self, size, negated_if(self, right, b), gives_rest);
        result = negated_if(
            self, gives_rest ? left : ir_binary(self->ir, OP_XOR, TYPE_I8, left, right), result);
    }
    uint32_t divisor = ir_binary(self->ir, OP_OR, TYPE_I64, b.low, b.high);
    result.low = ir_defined_if(self->ir, TYPE_I64, result.low, divisor, CAUSE_DIVISION_BY_ZERO);
    result.high = ir_defined_if(self->ir, TYPE_I64, result.high, divisor, CAUSE_DIVISION_BY_ZERO);
    return result;
}
