/* Integer arithmetic, with its carry chains. */
#include "worker/front/ptx/private.h"

static const ptx_type *integer_type(ptx_reader *self, uint32_t index, bool may_be_packed)
{
    const ptx_type *type = ptx_type_at(self, index);
    if (type->kind < KIND_BITS || type->kind > KIND_SIGNED || (type->lanes > 1 && !may_be_packed))
        ptx_unsupported(self);
    return type;
}

static uint32_t carry_flag(ptx_reader *self)
{
    if (self->carry == NO_INDEX)
        self->carry = ir_register(self->ir);
    return self->carry;
}

/* `a + b` or `a - b`, which takes the carry flag if `takes`, and sets it with `.cc`. A subtraction
 * clears the flag when it borrows, and nvcc's division of 128 bits relies on that. */
static uint32_t chain(ptx_reader *self, opcode op, value_type type, uint32_t a, uint32_t b,
                      bool takes)
{
    uint32_t carry = takes ? carry_flag(self) : ir_constant(self->ir, 0);
    carry = takes && op == OP_SUBTRACT ? ptx_not(self, carry) : carry;
    uint32_t partial = ptx_binary(self, op, type, a, b);
    uint32_t whole = ptx_binary(self, op, type, partial, carry);
    if (!ptx_take(self, "cc"))
        return whole;
    SpvOp wraps = op == OP_ADD ? SpvOpULessThan : SpvOpUGreaterThan;
    uint32_t out = ptx_apply(self, wraps, type, partial, a);
    if (takes)
        out = ptx_binary(self, OP_OR, TYPE_I8, out, ptx_apply(self, wraps, type, whole, partial));
    ptx_assign(self, TYPE_I8, carry_flag(self), op == OP_ADD ? out : ptx_not(self, out));
    return whole;
}

static uint32_t half_of(ptx_reader *self, uint32_t packed, unsigned lane)
{
    return ptx_extract(self, TYPE_I32, packed, TYPE_I16, 16 * lane);
}

/* An address in a frame that was split leads into one of its pieces. */
static bool lower_frame_address(ptx_reader *self)
{
    const ptx_argument *offset = ptx_operand_at(self, 2);
    if (!ptx_is(self->statement, "add") || !ptx_is_frame_base(self, ptx_operand_at(self, 1)) ||
        offset->kind != ARGUMENT_INTEGER)
        return false;
    ptx_place place = ptx_place_of(self, ptx_operand_at(self, 1));
    place.offset = offset->number;
    ptx_give(self, ptx_bits_type(64), ptx_variable_pointer(self, place));
    return true;
}

static void lower_sum(ptx_reader *self)
{
    const char *name = self->statement->mnemonic->name;
    const ptx_type *type = integer_type(self, 0, true);
    opcode op = name[0] == 'a' ? OP_ADD : OP_SUBTRACT;
    ptx_expect_operands(self, 3, 3);
    if (lower_frame_address(self))
        return;
    uint32_t a = ptx_get(self, 1, type), b = ptx_get(self, 2, type), result;
    if (type->lanes == 2) {
        uint32_t halves[2];
        for (unsigned i = 0; i < 2; i++)
            halves[i] = ptx_binary(self, op, TYPE_I16, half_of(self, a, i), half_of(self, b, i));
        result = ptx_pack(self, TYPE_I32, halves, 2);
    } else if (type->kind == KIND_SIGNED && ptx_take(self, "sat")) {
        result =
            ptx_apply(self, op == OP_ADD ? OPENCL(SAdd_sat) : OPENCL(SSub_sat), type->held, a, b);
    } else {
        result = chain(self, op, type->held, a, b, name[3] == 'c');
    }
    ptx_give(self, type, result);
}

/* The low 24 bits of a word, as a TYPE_I64. */
static uint32_t low_24(ptx_reader *self, uint32_t word, bool is_signed)
{
    return ptx_resize(self, TYPE_I64, TYPE_I32, is_signed,
                      cuda_short_factor(self->ir, word, is_signed));
}

/* The product of operands 1 and 2. `*type` becomes that of the result. */
static uint32_t product(ptx_reader *self, const ptx_type **type)
{
    enum { LOW, HIGH, WIDE };
    value_type held = (*type)->held;
    bool is_signed = (*type)->kind == KIND_SIGNED;
    uint32_t a = ptx_get(self, 1, *type), b = ptx_get(self, 2, *type);
    int part = ptx_require_one(self, held == TYPE_I64 ? "lo hi" : "lo hi wide");
    if (strstr(self->statement->mnemonic->name, "24")) {
        if (held != TYPE_I32 || part == WIDE)
            ptx_unsupported(self);
        uint32_t whole = ptx_binary(self, OP_MULTIPLY, TYPE_I64, low_24(self, a, is_signed),
                                    low_24(self, b, is_signed));
        return ptx_extract(self, TYPE_I64, whole, TYPE_I32, part == HIGH ? 16 : 0);
    }
    if (part == HIGH)
        return ptx_apply(self, is_signed ? OPENCL(SMul_hi) : OPENCL(UMul_hi), held, a, b);
    if (part == WIDE)
        *type = ptx_bits_type(2U * (*type)->bits);
    return ptx_binary(self, OP_MULTIPLY, (*type)->held,
                      ptx_resize(self, (*type)->held, held, is_signed, a),
                      ptx_resize(self, (*type)->held, held, is_signed, b));
}

static void lower_multiply(ptx_reader *self)
{
    const ptx_type *type = integer_type(self, 0, false);
    ptx_expect_operands(self, 3, 3);
    uint32_t result = product(self, &type);
    ptx_give(self, type, result);
}

static void lower_multiply_add(ptx_reader *self)
{
    const ptx_type *type = integer_type(self, 0, false);
    ptx_expect_operands(self, 4, 4);
    uint32_t a = product(self, &type), b = ptx_get(self, 3, type);
    if (ptx_take(self, "sat"))
        ptx_give(self, type, ptx_apply(self, OPENCL(SAdd_sat), type->held, a, b));
    else
        ptx_give(self, type,
                 chain(self, OP_ADD, type->held, a, b, ptx_is(self->statement, "madc")));
}

/* PTX leaves the result of a division by zero to the machine. */
static void lower_divide(ptx_reader *self)
{
    const ptx_type *type = integer_type(self, 0, false);
    bool is_signed = type->kind == KIND_SIGNED;
    SpvOp function = ptx_is(self->statement, "div") ? (is_signed ? SpvOpSDiv : SpvOpUDiv)
                                                    : (is_signed ? SpvOpSRem : SpvOpUMod);
    ptx_expect_operands(self, 3, 3);
    uint32_t a = ptx_get(self, 1, type), b = ptx_get(self, 2, type);
    uint32_t result = ptx_apply(self, function, type->held, a, b);
    ptx_give(self, type, ir_defined_if(self->ir, type->held, result, b, CAUSE_DIVISION_BY_ZERO));
}

static void lower_sign(ptx_reader *self)
{
    const ptx_type *type = integer_type(self, 0, false);
    ptx_expect_operands(self, 2, 2);
    uint32_t a = ptx_get(self, 1, type);
    ptx_give(self, type,
             ptx_is(self->statement, "abs")
                 ? ptx_apply(self, OPENCL(SAbs), type->held, a, a)
                 : ptx_binary(self, OP_SUBTRACT, type->held, ir_constant(self->ir, 0), a));
}

static void lower_extreme(ptx_reader *self)
{
    const ptx_type *type = integer_type(self, 0, true);
    bool is_signed = type->kind == KIND_SIGNED, is_relu = is_signed && ptx_take(self, "relu");
    int64_t function = ptx_is(self->statement, "min") ? (is_signed ? OPENCL(SMin) : OPENCL(UMin))
                                                      : (is_signed ? OPENCL(SMax) : OPENCL(UMax));
    value_type lane = type->lanes == 2 ? TYPE_I16 : type->held;
    ptx_expect_operands(self, 3, 3);
    uint32_t a = ptx_get(self, 1, type), b = ptx_get(self, 2, type), results[2];
    for (unsigned i = 0; i < type->lanes; i++) {
        results[i] = ptx_apply(self, function, lane, ptx_extract(self, type->held, a, lane, 16 * i),
                               ptx_extract(self, type->held, b, lane, 16 * i));
        if (is_relu)
            results[i] = ptx_apply_with(self, OPENCL(SMax), lane, results[i], 0);
    }
    ptx_give(self, type, ptx_pack(self, type->held, results, type->lanes));
}

static void lower_distance(ptx_reader *self)
{
    const ptx_type *type = integer_type(self, 0, false);
    ptx_expect_operands(self, 4, 4);
    uint32_t a = ptx_get(self, 1, type), b = ptx_get(self, 2, type);
    uint32_t distance = ptx_apply(
        self, type->kind == KIND_SIGNED ? OPENCL(SAbs_diff) : OPENCL(UAbs_diff), type->held, a, b);
    ptx_give(self, type, ptx_binary(self, OP_ADD, type->held, distance, ptx_get(self, 3, type)));
}

static uint32_t dot_factor(ptx_reader *self, uint32_t side, value_type part, unsigned index)
{
    uint32_t word = ptx_get_word(self, 1 + side);
    return ptx_resize(self, TYPE_I32, part, integer_type(self, side, false)->kind == KIND_SIGNED,
                      ptx_extract(self, TYPE_I32, word, part, index * number_width(part)));
}

static void lower_dot(ptx_reader *self)
{
    bool of_bytes = ptx_is(self->statement, "dp4a");
    unsigned first = of_bytes ? 0 : 2 * (unsigned)ptx_require_one(self, "lo hi");
    ptx_expect_operands(self, 4, 4);
    uint32_t sum = ptx_get_word(self, 3);
    for (unsigned i = 0; i < (of_bytes ? 4 : 2); i++) {
        uint32_t a = dot_factor(self, 0, of_bytes ? TYPE_I8 : TYPE_I16, i);
        uint32_t b = dot_factor(self, 1, TYPE_I8, first + i);
        sum =
            ptx_binary(self, OP_ADD, TYPE_I32, sum, ptx_binary(self, OP_MULTIPLY, TYPE_I32, a, b));
    }
    ptx_give(self, ptx_bits_type(32), sum);
}

const ptx_rule ptx_integer_rules[] = {
    {"add", lower_sum, true},
    {"addc", lower_sum, true},
    {"sub", lower_sum, true},
    {"subc", lower_sum, true},
    {"mul", lower_multiply, true},
    {"mul24", lower_multiply, true},
    {"mad", lower_multiply_add, true},
    {"mad24", lower_multiply_add, true},
    {"madc", lower_multiply_add, true},
    {"div", lower_divide},
    {"rem", lower_divide},
    {"abs", lower_sign, true},
    {"neg", lower_sign, true},
    {"min", lower_extreme, true},
    {"max", lower_extreme, true},
    {"sad", lower_distance, true},
    {"dp4a", lower_dot, true},
    {"dp2a", lower_dot, true},
    {NULL},
};
