/* Logic, shifts and bit fields. */
#include "worker/front/ptx/private.h"

static const ptx_type *bits_type(ptx_reader *self, uint32_t operands)
{
    const ptx_type *type = ptx_type_at(self, 0);
    if (type->kind > KIND_SIGNED || type->lanes > 1)
        ptx_unsupported(self);
    ptx_expect_operands(self, operands, operands);
    return type;
}

static const ptx_type *word_type(ptx_reader *self, uint32_t operands)
{
    const ptx_type *type = bits_type(self, operands);
    if (type->bits != 32)
        ptx_unsupported(self);
    return type;
}

static uint32_t complement(ptx_reader *self, value_type type, uint32_t a)
{
    return ptx_binary_with(self, OP_XOR, type, a, -1);
}

static uint32_t masked(ptx_reader *self, uint32_t word, int64_t mask)
{
    return ptx_binary_with(self, OP_AND, TYPE_I32, word, mask);
}

static void lower_logic(ptx_reader *self)
{
    const ptx_type *type = bits_type(self, 3);
    char first = self->statement->mnemonic->name[0];
    opcode op = first == 'a' ? OP_AND : first == 'o' ? OP_OR : OP_XOR;
    uint32_t a = ptx_get(self, 1, type), b = ptx_get(self, 2, type);
    ptx_give(self, type, ptx_binary(self, op, type->held, a, b));
}

static void lower_not(ptx_reader *self)
{
    const ptx_type *type = bits_type(self, 2);
    uint32_t a = ptx_get(self, 1, type);
    ptx_give(self, type,
             type->kind == KIND_PREDICATE || ptx_is(self->statement, "cnot")
                 ? ptx_binary_with(self, OP_EQUAL, type->held, a, 0)
                 : complement(self, type->held, a));
}

static uint32_t blend(ptx_reader *self, value_type type, uint32_t mask, uint32_t ones,
                      uint32_t zeros)
{
    uint32_t taken = ptx_binary(self, OP_AND, type, ones, mask);
    uint32_t kept = ptx_binary(self, OP_AND, type, zeros, complement(self, type, mask));
    return ptx_binary(self, OP_OR, type, taken, kept);
}

/* The function of `count` inputs that has this truth table. The first input picks its half. */
static uint32_t from_table(ptx_reader *self, const uint32_t *inputs, unsigned count, unsigned table)
{
    if (count == 0)
        return ir_constant(self->ir, table ? -1 : 0);
    unsigned half = 1U << (count - 1), all = (1U << half) - 1;
    unsigned high = table >> half, low = table & all;
    uint32_t zeros = from_table(self, inputs + 1, count - 1, low);
    if (high == low)
        return zeros;
    if (high == (low ^ all))
        return ptx_binary(self, OP_XOR, TYPE_I32, inputs[0], zeros);
    return blend(self, TYPE_I32, inputs[0], from_table(self, inputs + 1, count - 1, high), zeros);
}

static void lower_lop3(ptx_reader *self)
{
    int joins = ptx_take_one(self, "and or");
    const ptx_type *type = word_type(self, joins < 0 ? 5 : 6);
    uint32_t inputs[3];
    for (uint32_t i = 0; i < 3; i++)
        inputs[i] = ptx_get_word(self, 1 + i);
    uint32_t result = from_table(self, inputs, 3, ptx_get_literal(self, 4) & 0xff);
    uint32_t is_set = ptx_binary_with(self, OP_NOT_EQUAL, TYPE_I32, result, 0);
    if (joins >= 0)
        is_set =
            ptx_binary(self, joins ? OP_OR : OP_AND, TYPE_I8, is_set, ptx_get_predicate(self, 5));
    ptx_give_pair(self, type, result, is_set);
}

static void lower_shift(ptx_reader *self)
{
    const ptx_type *type = bits_type(self, 3);
    SpvOp shift = ptx_is(self->statement, "shl") ? SpvOpShiftLeftLogical
                  : type->kind == KIND_SIGNED    ? SpvOpShiftRightArithmetic
                                                 : SpvOpShiftRightLogical;
    uint32_t a = ptx_get(self, 1, type);
    ptx_give(self, type, ptx_shift(self, shift, type->held, a, ptx_get_word(self, 2)));
}

/* Operand `index`, which is at most 32 with `.clamp` and below it with `.wrap`. */
static uint32_t get_amount(ptx_reader *self, uint32_t index, bool wraps)
{
    uint32_t amount = ptx_get_word(self, index);
    return wraps ? masked(self, amount, 31)
                 : ptx_apply_with(self, OPENCL(UMin), TYPE_I32, amount, 32);
}

static uint32_t get_both_words(ptx_reader *self)
{
    uint32_t low = ptx_get_word(self, 1);
    return ptx_pack(self, TYPE_I64, (uint32_t[]){low, ptx_get_word(self, 2)}, 2);
}

static void lower_funnel_shift(ptx_reader *self)
{
    const ptx_type *type = word_type(self, 4);
    bool is_right = ptx_require_one(self, "l r");
    uint32_t amount = get_amount(self, 3, ptx_require_one(self, "clamp wrap"));
    uint32_t moved = ptx_apply(self, is_right ? SpvOpShiftRightLogical : SpvOpShiftLeftLogical,
                               TYPE_I64, get_both_words(self), amount);
    ptx_give(self, type, ptx_extract(self, TYPE_I64, moved, TYPE_I32, is_right ? 0 : 32));
}

static uint32_t to_word(ptx_reader *self, int64_t function, value_type type, uint32_t a)
{
    return ptx_resize(self, TYPE_I32, type, false, ptx_apply(self, function, type, a, a));
}

static void lower_count(ptx_reader *self)
{
    const ptx_type *type = bits_type(self, 2);
    int64_t function = ptx_is(self->statement, "clz") ? OPENCL(Clz) : SpvOpBitCount;
    ptx_give(self, ptx_bits_type(32), to_word(self, function, type->held, ptx_get(self, 1, type)));
}

static void lower_reverse(ptx_reader *self)
{
    const ptx_type *type = bits_type(self, 2);
    uint32_t a = ptx_get(self, 1, type);
    ptx_give(self, type, ptx_apply(self, SpvOpBitReverse, type->held, a, a));
}

static void lower_find(ptx_reader *self)
{
    const ptx_type *type = bits_type(self, 2);
    value_type held = type->held;
    uint32_t a = ptx_get(self, 1, type);
    if (type->kind == KIND_SIGNED)
        a = ptx_binary(self, OP_XOR, held, a,
                       ptx_apply_with(self, SpvOpShiftRightArithmetic, held, a, type->bits - 1));
    uint32_t zeros = to_word(self, OPENCL(Clz), held, a);
    ptx_give(self, ptx_bits_type(32),
             ptx_take(self, "shiftamt")
                 ? ptx_select(self, TYPE_I32, a, zeros, ir_constant(self->ir, -1))
                 : ptx_binary(self, OP_SUBTRACT, TYPE_I32, ir_constant(self->ir, type->bits - 1),
                              zeros));
}

static uint32_t low_bits(ptx_reader *self, value_type type, uint32_t count)
{
    uint32_t power = ptx_shift(self, SpvOpShiftLeftLogical, type, ir_constant(self->ir, 1), count);
    return ptx_binary_with(self, OP_SUBTRACT, type, power, 1);
}

/* The low `length` bits, extended. None give 0. */
static uint32_t extend_field(ptx_reader *self, const ptx_type *type, uint32_t a, uint32_t length)
{
    value_type held = type->held;
    if (type->kind != KIND_SIGNED)
        return ptx_binary(self, OP_AND, held, a, low_bits(self, held, length));
    uint32_t unused =
        ptx_apply(self, OPENCL(USub_sat), TYPE_I32, ir_constant(self->ir, type->bits), length);
    return ptx_shift(self, SpvOpShiftRightArithmetic, held,
                     ptx_shift(self, SpvOpShiftLeftLogical, held, a, unused), unused);
}

static void lower_extract(ptx_reader *self)
{
    const ptx_type *type = bits_type(self, 4);
    uint32_t start = masked(self, ptx_get_word(self, 2), 0xff);
    uint32_t length = masked(self, ptx_get_word(self, 3), 0xff);
    SpvOp shift = type->kind == KIND_SIGNED ? SpvOpShiftRightArithmetic : SpvOpShiftRightLogical;
    uint32_t moved = ptx_shift(self, shift, type->held, ptx_get(self, 1, type), start);
    ptx_give(self, type, extend_field(self, type, moved, length));
}

static uint32_t field_mask(ptx_reader *self, value_type type, uint32_t start, uint32_t length)
{
    return ptx_shift(self, SpvOpShiftLeftLogical, type, low_bits(self, type, length), start);
}

static void lower_insert(ptx_reader *self)
{
    const ptx_type *type = bits_type(self, 5);
    uint32_t start = masked(self, ptx_get_word(self, 3), 0xff);
    uint32_t mask = field_mask(self, type->held, start, masked(self, ptx_get_word(self, 4), 0xff));
    uint32_t moved =
        ptx_shift(self, SpvOpShiftLeftLogical, type->held, ptx_get(self, 1, type), start);
    ptx_give(self, type, blend(self, type->held, mask, moved, ptx_get(self, 2, type)));
}

static void lower_extend(ptx_reader *self)
{
    const ptx_type *type = word_type(self, 3);
    uint32_t length = get_amount(self, 2, ptx_require_one(self, "clamp wrap"));
    ptx_give(self, type, extend_field(self, type, ptx_get_word(self, 1), length));
}

static void lower_mask(ptx_reader *self)
{
    const ptx_type *type = word_type(self, 3);
    bool wraps = ptx_require_one(self, "clamp wrap");
    uint32_t start = get_amount(self, 1, wraps);
    ptx_give(self, type, field_mask(self, TYPE_I32, start, get_amount(self, 2, wraps)));
}

/* The position of the n-th set bit from a base, upwards or downwards. Reversing the mask turns the
 * second into the first, and a binary search then counts the bits below each position. */
static void lower_nth_bit(ptx_reader *self)
{
    const ptx_type *type = word_type(self, 4);
    uint32_t mask = ptx_get_word(self, 1), base = ptx_get_word(self, 2), n = ptx_get_word(self, 3);
    uint32_t is_down = ptx_binary_with(self, OP_LESS, TYPE_I32, n, 0);
    uint32_t flip = ptx_binary_with(self, OP_MULTIPLY, TYPE_I32, is_down, 31);
    mask = ptx_select(self, TYPE_I32, is_down,
                      ptx_apply(self, SpvOpBitReverse, TYPE_I32, mask, mask), mask);
    base = ptx_binary(self, OP_XOR, TYPE_I32, base, flip);
    uint32_t length =
        ptx_select(self, TYPE_I32, n, ir_constant(self->ir, 32), ir_constant(self->ir, 1));
    mask = ptx_binary(self, OP_AND, TYPE_I32, mask, field_mask(self, TYPE_I32, base, length));
    n = ptx_apply_with(self, OPENCL(UMax), TYPE_I32, ptx_apply(self, OPENCL(SAbs), TYPE_I32, n, n),
                       1);
    uint32_t found = ir_constant(self->ir, 0);
    for (int64_t step = 16; step > 0; step /= 2) {
        uint32_t next = ptx_binary_with(self, OP_ADD, TYPE_I32, found, step);
        uint32_t below = ptx_binary(self, OP_AND, TYPE_I32, mask, low_bits(self, TYPE_I32, next));
        uint32_t count = to_word(self, SpvOpBitCount, TYPE_I32, below);
        found = ptx_select(self, TYPE_I32, ptx_apply(self, SpvOpULessThan, TYPE_I32, count, n),
                           next, found);
    }
    uint32_t is_missing =
        ptx_apply(self, SpvOpULessThan, TYPE_I32, to_word(self, SpvOpBitCount, TYPE_I32, mask), n);
    found = ptx_binary(self, OP_XOR, TYPE_I32, found, flip);
    ptx_give(self, type, ptx_select(self, TYPE_I32, is_missing, ir_constant(self->ir, -1), found));
}

/* Each mode of `prmt` stands for four selectors, of which the low two bits of the operand pick one.
 */
static uint32_t get_byte_selectors(ptx_reader *self)
{
    static const uint64_t modes[] = {0x6543543243213210, 0x0123701267015670, 0x3333222211110000,
                                     0x3333322232113210, 0x3210221011100000, 0x3232101032321010};
    uint32_t given = ptx_get_word(self, 3);
    int mode = ptx_take_one(self, "f4e b4e rc8 ecl ecr rc16");
    if (mode < 0)
        return given;
    uint32_t start = ptx_binary_with(self, OP_MULTIPLY, TYPE_I32, masked(self, given, 3), 16);
    uint32_t all = ir_constant(self->ir, (int64_t)modes[mode]);
    return ptx_resize(self, TYPE_I32, TYPE_I64, false,
                      ptx_apply(self, SpvOpShiftRightLogical, TYPE_I64, all, start));
}

static void lower_permute(ptx_reader *self)
{
    const ptx_type *type = word_type(self, 4);
    uint32_t selectors = get_byte_selectors(self), both = get_both_words(self), bytes[4];
    for (unsigned i = 0; i < 4; i++) {
        uint32_t own = ptx_apply_with(self, SpvOpShiftRightLogical, TYPE_I32, selectors, 4LL * i);
        uint32_t start = ptx_binary_with(self, OP_MULTIPLY, TYPE_I32, masked(self, own, 7), 8);
        uint32_t byte = ptx_resize(self, TYPE_I8, TYPE_I64, false,
                                   ptx_apply(self, SpvOpShiftRightLogical, TYPE_I64, both, start));
        uint32_t sign = ptx_apply_with(self, SpvOpShiftRightArithmetic, TYPE_I8, byte, 7);
        bytes[i] = ptx_select(self, TYPE_I8, masked(self, own, 8), sign, byte);
    }
    ptx_give(self, type, ptx_pack(self, TYPE_I32, bytes, 4));
}

const ptx_rule ptx_bit_rules[] = {
    {"and", lower_logic, true},        {"or", lower_logic, true},
    {"xor", lower_logic, true},        {"not", lower_not, true},
    {"cnot", lower_not, true},         {"lop3", lower_lop3, true},
    {"shl", lower_shift, true},        {"shr", lower_shift, true},
    {"shf", lower_funnel_shift, true}, {"popc", lower_count, true},
    {"clz", lower_count, true},        {"brev", lower_reverse, true},
    {"bfind", lower_find, true},       {"bfe", lower_extract, true},
    {"bfi", lower_insert, true},       {"szext", lower_extend, true},
    {"bmsk", lower_mask, true},        {"fns", lower_nth_bit, true},
    {"prmt", lower_permute, true},     {NULL},
};
