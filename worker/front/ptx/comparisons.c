/* Comparisons and selections. */
#include "worker/front/ptx/private.h"

typedef struct {
    const ptx_type *type;
    int relation;
    int joins; /* 0 to 2 for `and`, `or` and `xor` with a further predicate; or -1 */
    bool flushes;
} comparison;

static comparison take_comparison(ptx_reader *self, const ptx_type *type)
{
    static const char of_integers[] = "eq ne lt le gt ge lo ls hi hs";
    static const char of_floats[] = "eq ne lt le gt ge equ neu ltu leu gtu geu num nan";
    bool is_real = ptx_is_real(type);
    if (!is_real && (type->kind > KIND_SIGNED || type->lanes > 1))
        ptx_unsupported(self);
    comparison made = {type, ptx_require_one(self, is_real ? of_floats : of_integers)};
    made.joins = ptx_take_one(self, "and or xor");
    made.flushes = ptx_take(self, "ftz");
    ptx_expect_operands(self, made.joins < 0 ? 3 : 4, made.joins < 0 ? 3 : 4);
    return made;
}

static uint32_t compare_integers(ptx_reader *self, const comparison *how, uint32_t a, uint32_t b)
{
    enum { EQ, NE, LT, LE, GT, GE, ORDERS = 4 };
    static const SpvOp as_unsigned[ORDERS] = {SpvOpULessThan, SpvOpULessThanEqual,
                                              SpvOpUGreaterThan, SpvOpUGreaterThanEqual};
    value_type type = how->type->held;
    int relation = how->relation;
    if (relation <= NE)
        return ptx_binary(self, relation == EQ ? OP_EQUAL : OP_NOT_EQUAL, type, a, b);
    if (relation > GE || how->type->kind != KIND_SIGNED)
        return ir_test(self->ir, as_unsigned[(relation - LT) % ORDERS], type, a, b);
    opcode op = relation == LT || relation == GT ? OP_LESS : OP_LESS_EQUAL;
    return relation <= LE ? ptx_binary(self, op, type, a, b) : ptx_binary(self, op, type, b, a);
}

static uint32_t compare(ptx_reader *self, const comparison *how, uint32_t lane)
{
    static const SpvOp tests[] = {SpvOpFOrdEqual,         SpvOpFOrdNotEqual,
                                  SpvOpFOrdLessThan,      SpvOpFOrdLessThanEqual,
                                  SpvOpFOrdGreaterThan,   SpvOpFOrdGreaterThanEqual,
                                  SpvOpFUnordEqual,       SpvOpFUnordNotEqual,
                                  SpvOpFUnordLessThan,    SpvOpFUnordLessThanEqual,
                                  SpvOpFUnordGreaterThan, SpvOpFUnordGreaterThanEqual,
                                  SpvOpOrdered,           SpvOpUnordered};
    uint32_t sides[2];
    for (uint32_t i = 0; i < 2; i++)
        sides[i] = ptx_get(self, 1 + i, how->type);
    if (!ptx_is_real(how->type))
        return compare_integers(self, how, sides[0], sides[1]);
    value_type working = ptx_working_type(how->type);
    for (uint32_t i = 0; i < 2; i++) {
        sides[i] = ptx_real_lane(self, how->type, sides[i], lane);
        sides[i] = how->flushes ? ptx_flush(self, working, sides[i]) : sides[i];
    }
    return ir_test(self->ir, tests[how->relation], working, sides[0], sides[1]);
}

static uint32_t join(ptx_reader *self, const comparison *how, uint32_t holds)
{
    static const opcode ops[] = {OP_AND, OP_OR, OP_XOR};
    return how->joins < 0
               ? holds
               : ptx_binary(self, ops[how->joins], TYPE_I8, holds, ptx_get_predicate(self, 3));
}

/* A second result is for the second lane of a pair, and else for the opposite relation. */
static void lower_set_predicate(ptx_reader *self)
{
    comparison how = take_comparison(self, ptx_type_at(self, 0));
    uint32_t first = compare(self, &how, 0), second = first;
    if (ptx_operand_at(self, 0)->kind == ARGUMENT_PAIR)
        second =
            join(self, &how, how.type->lanes == 2 ? compare(self, &how, 1) : ptx_not(self, first));
    ptx_give_pair(self, ptx_type_named("pred"), join(self, &how, first), second);
}

static void lower_set(ptx_reader *self)
{
    enum { BFLOAT_ONE = 0x3f80 };
    const ptx_type *type = ptx_type_at(self, 0);
    comparison how = take_comparison(self, ptx_type_at(self, 1));
    if (how.type->lanes == 2 && type->bits != 32)
        ptx_unsupported(self);
    int64_t truth = type->kind == KIND_BFLOAT  ? BFLOAT_ONE
                    : type->kind == KIND_FLOAT ? number_bits(1, ptx_working_type(type))
                                               : -1;
    uint32_t results[2];
    for (uint32_t lane = 0; lane < how.type->lanes; lane++)
        results[lane] = ptx_select(self, type->held, join(self, &how, compare(self, &how, lane)),
                                   ptx_number(self, type->held, truth), ir_constant(self->ir, 0));
    ptx_give(self, type, ptx_pack(self, type->held, results, how.type->lanes));
}

static uint32_t is_not_negative(ptx_reader *self)
{
    const ptx_type *type = ptx_type_at(self, 1);
    uint32_t value = ptx_get(self, 3, type), zero = ir_constant(self->ir, 0);
    if (type->held != TYPE_F32)
        return ptx_binary(self, OP_LESS_EQUAL, TYPE_I64, zero, value);
    value = ptx_take(self, "ftz") ? ptx_flush(self, TYPE_F32, value) : value;
    return ir_test(self->ir, SpvOpFOrdGreaterThanEqual, TYPE_F32, value, zero);
}

static void lower_select(ptx_reader *self)
{
    const ptx_type *type = ptx_type_at(self, 0);
    ptx_expect_operands(self, 4, 4);
    uint32_t test =
        ptx_is(self->statement, "selp") ? ptx_get_predicate(self, 3) : is_not_negative(self);
    uint32_t yes = ptx_get(self, 1, type), no = ptx_get(self, 2, type);
    ptx_give(self, type, ptx_select(self, type->held, test, yes, no));
}

const ptx_rule ptx_comparison_rules[] = {
    {"setp", lower_set_predicate, true},
    {"set", lower_set, true},
    {"selp", lower_select, true},
    {"slct", lower_select, true},
    {NULL},
};
