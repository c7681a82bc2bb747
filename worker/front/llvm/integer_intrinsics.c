/* LLVM's intrinsics on integers of any width, and its reductions of vectors of them. */
#include "worker/front/llvm/parts.h"

typedef struct intrinsic intrinsic;

/* Computes one component from those of the first three operands. */
typedef builtin_integer component_rule(lowering *self, const intrinsic *how,
                                       const builtin_integer *operands);

struct intrinsic {
    const char *name;
    component_rule *compute;
    uint8_t operand_count;
    bool is_signed;
    int64_t function; /* what `compute` applies */
    int64_t whole;    /* a function of scalar.h that does it all in the usual widths; or 0 */
};

static builtin_integer apply_with(lowering *self, SpvOp function, builtin_integer a, int64_t number)
{
    return llvm_integer_apply(self, function, a, llvm_small_integer(self, a.width, number));
}

static builtin_integer bitwise(lowering *self, opcode op, builtin_integer a, builtin_integer b)
{
    value_type type = number_integer_type((a.width + 7) / 8);
    a.low = ir_binary(self->ir, op, type, a.low, b.low);
    if (a.width > READER_REGISTER_BITS)
        a.high = ir_binary(self->ir, op, type, a.high, b.high);
    return a;
}

static builtin_integer logic(lowering *self, const intrinsic *how, const builtin_integer *operands)
{
    return bitwise(self, (opcode)how->function, operands[0], operands[1]);
}

static builtin_integer plain(lowering *self, const intrinsic *how, const builtin_integer *operands)
{
    return llvm_integer_apply(self, how->function, operands[0], operands[how->operand_count - 1]);
}

static builtin_integer extreme(lowering *self, const intrinsic *how,
                               const builtin_integer *operands)
{
    return llvm_choose_integer(self,
                               llvm_compare(self, (SpvOp)how->function, operands[0], operands[1]),
                               operands[0], operands[1]);
}

static builtin_integer magnitude(lowering *self, const intrinsic *how,
                                 const builtin_integer *operands)
{
    builtin_integer zero = llvm_small_integer(self, operands[0].width, 0);
    builtin_integer both[] = {operands[0], llvm_integer_apply(self, SpvOpISub, zero, operands[0])};
    return extreme(self, how, both);
}

/* -1, 0 or 1. */
static builtin_integer order(lowering *self, const intrinsic *how, const builtin_integer *operands)
{
    uint32_t above = llvm_compare(self, (SpvOp)how->function, operands[1], operands[0]);
    uint32_t below = llvm_compare(self, (SpvOp)how->function, operands[0], operands[1]);
    builtin_integer sign = {ir_binary(self->ir, OP_SUBTRACT, TYPE_I8, above, below), 0, 8};
    return llvm_resize(self, sign, llvm_result_type(self)->width, true);
}

static uint32_t is_negative(lowering *self, builtin_integer a)
{
    return llvm_compare(self, SpvOpSLessThan, a, llvm_small_integer(self, a.width, 0));
}

/* Whether the exact product is another than `value`. */
static uint32_t product_wraps(lowering *self, bool is_signed, const builtin_integer *operands,
                              builtin_integer value)
{
    if (value.width > READER_REGISTER_BITS)
        llvm_mistyped(self);
    unsigned width = value.width <= 32 ? READER_REGISTER_BITS : 2 * READER_REGISTER_BITS;
    builtin_integer a = llvm_resize(self, operands[0], width, is_signed);
    builtin_integer b = llvm_resize(self, operands[1], width, is_signed);
    builtin_integer exact = llvm_integer_apply(self, SpvOpIMul, a, b);
    return llvm_compare(self, SpvOpINotEqual, exact, llvm_resize(self, value, width, is_signed));
}

static uint32_t wraps(lowering *self, const intrinsic *how, const builtin_integer *operands,
                      builtin_integer value)
{
    if (how->function == SpvOpIMul)
        return product_wraps(self, how->is_signed, operands, value);
    /* A sum must not fall, nor a difference rise, unless the second operand is negative. */
    bool adds = how->function == SpvOpIAdd;
    uint32_t turns = llvm_compare(self, how->is_signed ? SpvOpSLessThan : SpvOpULessThan,
                                  adds ? value : operands[0], adds ? operands[0] : value);
    return how->is_signed
               ? ir_binary(self->ir, OP_XOR, TYPE_I8, turns, is_negative(self, operands[1]))
               : turns;
}

static builtin_integer saturated(lowering *self, const intrinsic *how,
                                 const builtin_integer *operands)
{
    builtin_integer value = plain(self, how, operands);
    builtin_integer limit = llvm_small_integer(
        self, value.width, how->is_signed || how->function == SpvOpIAdd ? -1 : 0);
    if (how->is_signed) {
        builtin_integer most = apply_with(self, SpvOpShiftRightLogical, limit, 1);
        builtin_integer least = bitwise(self, OP_XOR, most, limit);
        limit = llvm_choose_integer(self, is_negative(self, operands[0]), least, most);
    }
    return llvm_choose_integer(self, wraps(self, how, operands, value), limit, value);
}

/* The other operand moves in two steps, since no shift may be by the whole width. */
static builtin_integer funnel(lowering *self, const intrinsic *how, const builtin_integer *operands)
{
    bool is_left = how->function == SpvOpShiftLeftLogical;
    SpvOp back = is_left ? SpvOpShiftRightLogical : SpvOpShiftLeftLogical;
    unsigned width = operands[0].width;
    builtin_integer last = llvm_small_integer(self, width, width - 1);
    builtin_integer count = width & (width - 1) ? apply_with(self, SpvOpUMod, operands[2], width)
                                                : bitwise(self, OP_AND, operands[2], last);
    builtin_integer kept = llvm_integer_apply(self, how->function, operands[!is_left], count);
    builtin_integer other = apply_with(self, back, operands[is_left], 1);
    other = llvm_integer_apply(self, back, other, llvm_integer_apply(self, SpvOpISub, last, count));
    return bitwise(self, OP_OR, kept, other);
}

static builtin_integer swapped(lowering *self, const intrinsic *how,
                               const builtin_integer *operands)
{
    unsigned width = operands[0].width;
    builtin_integer result = llvm_small_integer(self, width, 0);
    for (unsigned at = 0; at < width; at += 8) {
        builtin_integer byte = apply_with(self, (SpvOp)how->function, operands[0], at);
        byte = bitwise(self, OP_AND, byte, llvm_small_integer(self, width, UINT8_MAX));
        result = bitwise(self, OP_OR, apply_with(self, SpvOpShiftLeftLogical, result, 8), byte);
    }
    return result;
}

#define STD(name) (SCALAR_OPENCL + OpenCLstd_##name)

static const intrinsic intrinsics[] = {
    {"abs", magnitude, 1, true, SpvOpSGreaterThan, STD(SAbs)},
    {"smax", extreme, 2, true, SpvOpSGreaterThan, STD(SMax)},
    {"smin", extreme, 2, true, SpvOpSLessThan, STD(SMin)},
    {"umax", extreme, 2, false, SpvOpUGreaterThan, STD(UMax)},
    {"umin", extreme, 2, false, SpvOpULessThan, STD(UMin)},
    {"scmp", order, 2, true, SpvOpSLessThan},
    {"ucmp", order, 2, false, SpvOpULessThan},
    {"ctpop", plain, 1, false, SpvOpBitCount, STD(Popcount)},
    {"ctlz", plain, 1, false, STD(Clz), STD(Clz)},
    {"cttz", plain, 1, false, STD(Ctz), STD(Ctz)},
    {"bitreverse", plain, 1, false, SpvOpBitReverse},
    {"bswap", swapped, 1, false, SpvOpShiftRightLogical},
    {"fshl", funnel, 3, false, SpvOpShiftLeftLogical},
    {"fshr", funnel, 3, false, SpvOpShiftRightLogical},
    {"sadd.sat", saturated, 2, true, SpvOpIAdd, STD(SAdd_sat)},
    {"uadd.sat", saturated, 2, false, SpvOpIAdd, STD(UAdd_sat)},
    {"ssub.sat", saturated, 2, true, SpvOpISub, STD(SSub_sat)},
    {"usub.sat", saturated, 2, false, SpvOpISub, STD(USub_sat)},
    {"sadd.with.overflow", plain, 2, true, SpvOpIAdd},
    {"uadd.with.overflow", plain, 2, false, SpvOpIAdd},
    {"ssub.with.overflow", plain, 2, true, SpvOpISub},
    {"usub.with.overflow", plain, 2, false, SpvOpISub},
    {"smul.with.overflow", plain, 2, true, SpvOpIMul},
    {"umul.with.overflow", plain, 2, false, SpvOpIMul},
    /* These are only for reductions. */
    {"add", plain, 2, false, SpvOpIAdd},
    {"mul", plain, 2, false, SpvOpIMul},
    {"and", logic, 2, false, OP_AND},
    {"or", logic, 2, false, OP_OR},
    {"xor", logic, 2, false, OP_XOR},
};

static void lower_components(lowering *self, const intrinsic *how)
{
    const llvm_type *type = llvm_operand_type(self, 0);
    llvm_value result = llvm_result(self);
    if (how->whole && !llvm_is_odd(type)) {
        llvm_map(self, how->whole, 0, 0, how->operand_count, result);
        return;
    }
    if (type->width == 1 && how->compute != extreme)
        llvm_mistyped(self);
    /* An intrinsic with overflow gives a struct of the values and the tests. */
    const llvm_part *pair = result.type->members;
    llvm_value values = {pair ? type : result.type, result.registers};
    for (uint32_t i = 0; i < llvm_component_count(type); i++) {
        builtin_integer operands[3] = {0};
        for (uint32_t k = 0; k < how->operand_count; k++)
            operands[k] = llvm_integer_at(self, llvm_operand(self, k), i, how->is_signed);
        builtin_integer value = how->compute(self, how, operands);
        llvm_set_integer(self, values, i, value);
        if (pair)
            result.registers[pair[1].first_lane + i] = wraps(self, how, operands, value);
    }
}

static void lower_reduction(lowering *self, const intrinsic *how)
{
    llvm_value vector = llvm_operand(self, 0);
    builtin_integer operands[3] = {llvm_integer_at(self, vector, 0, how->is_signed)};
    for (uint32_t i = 1; i < vector.type->count; i++) {
        operands[1] = llvm_integer_at(self, vector, i, how->is_signed);
        operands[0] = how->compute(self, how, operands);
    }
    llvm_set_integer(self, llvm_result(self), 0, operands[0]);
}

bool llvm_lower_integer_intrinsic(lowering *self, const char *name)
{
    bool reduces = llvm_is_intrinsic(name, "llvm.vector.reduce");
    name += strlen(reduces ? "llvm.vector.reduce." : "llvm.");
    for (size_t i = 0; i < sizeof intrinsics / sizeof *intrinsics; i++) {
        if (llvm_is_intrinsic(name, intrinsics[i].name)) {
            (reduces ? lower_reduction : lower_components)(self, &intrinsics[i]);
            return true;
        }
    }
    return false;
}
