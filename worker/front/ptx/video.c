/* The video instructions, which work on the bytes and halves of words. All compute in 64 bits. */
#include "worker/front/ptx/private.h"

#include <ctype.h>

typedef enum { ADD, SUBTRACT, DISTANCE, MIN, MAX, AVERAGE, LEFT, RIGHT, SET, MULTIPLY } video_kind;

typedef struct {
    video_kind kind;
    unsigned lanes;
    bool is_signed[3]; /* the result and the two inputs */
    bool saturates;
    int relation; /* of a comparison; or whether a shift wraps */
} video_operation;

static uint32_t wide(ptx_reader *self, opcode op, uint32_t a, uint32_t b)
{
    return ptx_binary(self, op, TYPE_I64, a, b);
}

static uint32_t get_plain(ptx_reader *self, uint32_t index)
{
    ptx_argument plain = *ptx_operand_at(self, index);
    plain.selector = NULL;
    plain.is_negated &= !ptx_is(self->statement, "vmad");
    return ptx_read(self, &plain, ptx_bits_type(32));
}

static void give_plain(ptx_reader *self, uint32_t word)
{
    ptx_argument plain = *ptx_operand_at(self, 0);
    plain.selector = NULL;
    ptx_write(self, &plain, ptx_bits_type(32), word);
}

/* The digits of an operand's selector, as in `.b3210`. Each must be below `limit`. */
static const char *digits_of(ptx_reader *self, uint32_t index, char letter, unsigned limit)
{
    const char *selector = ptx_operand_at(self, index)->selector;
    if (selector[0] != letter || !selector[1])
        ptx_malformed(self, "a selector does not suit it");
    for (const char *at = selector + 1; *at; at++)
        if ((unsigned)(*at - '0') >= limit)
            ptx_malformed(self, "a selector names no part");
    return selector + 1;
}

/* The part of a word that a scalar instruction's operand selects, and its first bit. */
static value_type part_of(ptx_reader *self, uint32_t index, unsigned *at)
{
    const char *selector = ptx_operand_at(self, index)->selector;
    *at = 0;
    if (!selector)
        return TYPE_I32;
    value_type type = selector[0] == 'b' ? TYPE_I8 : TYPE_I16;
    const char *digits =
        digits_of(self, index, type == TYPE_I8 ? 'b' : 'h', 32 / number_width(type));
    *at = (unsigned)(digits[0] - '0') * number_width(type);
    return type;
}

static uint32_t get_scalar(ptx_reader *self, const video_operation *how, uint32_t index)
{
    unsigned at;
    value_type part = part_of(self, index, &at);
    return ptx_resize(self, TYPE_I64, part, how->is_signed[index],
                      ptx_extract(self, TYPE_I32, get_plain(self, index), part, at));
}

static uint32_t saturate(ptx_reader *self, uint32_t value, unsigned bits, bool is_signed)
{
    int64_t count = 1LL << bits, least = is_signed ? -count / 2 : 0;
    value = ptx_apply_with(self, OPENCL(SMax), TYPE_I64, value, least);
    return ptx_apply_with(self, OPENCL(SMin), TYPE_I64, value, least + count - 1);
}

static uint32_t combine(ptx_reader *self, const video_operation *how, uint32_t a, uint32_t b)
{
    static const SpvOp relations[] = {SpvOpIEqual,       SpvOpINotEqual,
                                      SpvOpSLessThan,    SpvOpSLessThanEqual,
                                      SpvOpSGreaterThan, SpvOpSGreaterThanEqual};
    static const int64_t functions[] = {[DISTANCE] = OPENCL(SAbs_diff),
                                        [MIN] = OPENCL(SMin),
                                        [MAX] = OPENCL(SMax),
                                        [LEFT] = SpvOpShiftLeftLogical,
                                        [RIGHT] = SpvOpShiftRightArithmetic};
    if (how->kind <= SUBTRACT)
        return wide(self, how->kind == ADD ? OP_ADD : OP_SUBTRACT, a, b);
    if (how->kind == AVERAGE) {
        uint32_t sum = wide(self, OP_ADD, a, b);
        sum = wide(self, OP_ADD, sum, wide(self, OP_LESS_EQUAL, ir_constant(self->ir, 0), sum));
        return ptx_apply_with(self, SpvOpShiftRightArithmetic, TYPE_I64, sum, 1);
    }
    if (how->kind == LEFT || how->kind == RIGHT)
        b = how->relation ? ptx_binary_with(self, OP_AND, TYPE_I64, b, 31)
                          : ptx_apply_with(self, OPENCL(UMin), TYPE_I64, b, 32);
    return ptx_apply(self, how->kind == SET ? relations[how->relation] : functions[how->kind],
                     TYPE_I64, a, b);
}

/* A third input is combined with the result, or gives the parts that the result leaves. */
static void lower_scalar(ptx_reader *self, const video_operation *how)
{
    static const video_kind seconds[] = {ADD, MIN, MAX};
    int second = ptx_take_one(self, "add min max");
    unsigned at;
    value_type part = part_of(self, 0, &at);
    uint32_t count = second >= 0 || part != TYPE_I32 ? 4 : 3;
    ptx_expect_operands(self, count, count);
    uint32_t a = get_scalar(self, how, 1), result = combine(self, how, a, get_scalar(self, how, 2));
    if (how->saturates)
        result = saturate(self, result, number_width(part), how->is_signed[0]);
    if (second >= 0)
        result =
            combine(self, &(video_operation){seconds[second]}, result,
                    ptx_resize(self, TYPE_I64, TYPE_I32, how->is_signed[0], ptx_get_word(self, 3)));
    result = ptx_resize(self, part, TYPE_I64, false, result);
    give_plain(self, part == TYPE_I32
                         ? result
                         : ptx_insert(self, TYPE_I32, ptx_get_word(self, 3), part, at, result));
}

/* A selector picks each lane from the parts of both inputs, the highest lane first. */
static uint32_t get_lane(ptx_reader *self, const video_operation *how, uint32_t index,
                         unsigned lane)
{
    value_type part = how->lanes == 4 ? TYPE_I8 : TYPE_I16;
    unsigned picked = (index - 1) * how->lanes + lane;
    if (ptx_operand_at(self, index)->selector) {
        const char *digits = digits_of(self, index, how->lanes == 4 ? 'b' : 'h', 2 * how->lanes);
        if (strlen(digits) != how->lanes)
            ptx_malformed(self, "a selector must name each lane");
        picked = (unsigned)(digits[how->lanes - 1 - lane] - '0');
    }
    uint32_t word = get_plain(self, 1 + picked / how->lanes);
    return ptx_resize(
        self, TYPE_I64, part, how->is_signed[index],
        ptx_extract(self, TYPE_I32, word, part, picked % how->lanes * number_width(part)));
}

static void lower_lanes(ptx_reader *self, const video_operation *how)
{
    value_type part = how->lanes == 4 ? TYPE_I8 : TYPE_I16;
    bool adds = ptx_take(self, "add");
    ptx_expect_operands(self, 4, 4);
    const char *written = ptx_operand_at(self, 0)->selector
                              ? digits_of(self, 0, how->lanes == 4 ? 'b' : 'h', how->lanes)
                              : "3210";
    uint32_t word = ptx_get_word(self, 3);
    for (unsigned lane = 0; lane < how->lanes; lane++) {
        if (!strchr(written, (int)('0' + lane)))
            continue;
        uint32_t a = get_lane(self, how, 1, lane),
                 result = combine(self, how, a, get_lane(self, how, 2, lane));
        if (how->saturates)
            result = saturate(self, result, number_width(part), how->is_signed[0]);
        result = ptx_resize(self, adds ? TYPE_I32 : part, TYPE_I64, false, result);
        word = adds ? ptx_binary(self, OP_ADD, TYPE_I32, word, result)
                    : ptx_insert(self, TYPE_I32, word, part, lane * number_width(part), result);
    }
    give_plain(self, word);
}

/* With `.sat`, whose product could pass 64 bits, it is refused as an unknown modifier. */
static void lower_multiply(ptx_reader *self, const video_operation *how)
{
    static const unsigned shifts[] = {0, 7, 15};
    ptx_expect_operands(self, 4, 4);
    const ptx_argument *arguments = self->statement->arguments;
    bool negates = arguments[1].is_negated != arguments[2].is_negated;
    bool is_signed = how->is_signed[1] || how->is_signed[2] || negates || arguments[3].is_negated;
    uint32_t a = get_scalar(self, how, 1),
             product = wide(self, OP_MULTIPLY, a, get_scalar(self, how, 2));
    uint32_t c = ptx_resize(self, TYPE_I64, TYPE_I32, is_signed, get_plain(self, 3));
    uint32_t sum = negates ? wide(self, OP_SUBTRACT, c, product)
                           : wide(self, arguments[3].is_negated ? OP_SUBTRACT : OP_ADD, product, c);
    sum = ptx_binary_with(self, OP_ADD, TYPE_I64, sum, ptx_take(self, "po"));
    ptx_give(
        self, ptx_bits_type(32),
        ptx_extract(self, TYPE_I64, sum, TYPE_I32, shifts[ptx_take_one(self, "shr7 shr15") + 1]));
}

static void lower_video(ptx_reader *self)
{
    static const char *const stems[] = {"vadd",  "vsub", "vabsdiff", "vmin", "vmax",
                                        "vavrg", "vshl", "vshr",     "vset", "vmad"};
    const char *name = self->statement->mnemonic->name;
    video_operation how = {ADD};
    while (strncmp(name, stems[how.kind], strlen(stems[how.kind])) != 0)
        how.kind++;
    char last = name[strlen(name) - 1];
    how.lanes = isdigit((unsigned char)last) ? (unsigned)(last - '0') : 1;
    for (uint32_t i = how.kind == SET; i < 3; i++)
        how.is_signed[i] = ptx_type_at(self, i - (how.kind == SET))->kind == KIND_SIGNED;
    how.saturates = how.kind < SET && ptx_take(self, "sat");
    if (how.kind >= LEFT && how.kind <= SET)
        how.relation = ptx_require_one(self, how.kind == SET ? "eq ne lt le gt ge" : "clamp wrap");
    if (how.kind == MULTIPLY)
        lower_multiply(self, &how);
    else if (how.lanes == 1)
        lower_scalar(self, &how);
    else
        lower_lanes(self, &how);
}

#define WITH_LANES(name)                                                                           \
    {name "2", lower_video, true},                                                                 \
    {                                                                                              \
        name "4", lower_video, true                                                                \
    }
#define WITH_ALL_WIDTHS(name) {name, lower_video, true}, WITH_LANES(name)

const ptx_rule ptx_video_rules[] = {
    WITH_ALL_WIDTHS("vadd"),
    WITH_ALL_WIDTHS("vsub"),
    WITH_ALL_WIDTHS("vabsdiff"),
    WITH_ALL_WIDTHS("vmin"),
    WITH_ALL_WIDTHS("vmax"),
    WITH_ALL_WIDTHS("vset"),
    WITH_LANES("vavrg"),
    {"vshl", lower_video, true},
    {"vshr", lower_video, true},
    {"vmad", lower_video, true},
    {NULL},
};
