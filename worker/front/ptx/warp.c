/* Shuffles, votes, matches and reductions among the lanes of a warp. */
#include "worker/front/ptx/private.h"

/* The mask is the operand after the first `count`. The forms with no `.sync` have none. */
static uint32_t take_mask(ptx_reader *self, uint32_t count)
{
    bool has_mask = ptx_take(self, "sync");
    ptx_expect_operands(self, count + has_mask, count + has_mask);
    return has_mask ? ptx_resize(self, TYPE_I64, TYPE_I32, false, ptx_get_word(self, count))
                    : CUDA_ACTIVE_LANES;
}

static uint32_t on_words(ptx_reader *self, opcode op, uint32_t a, uint32_t b)
{
    return ptx_binary(self, op, TYPE_I32, a, b);
}

static uint32_t as_lane(ptx_reader *self, uint32_t word)
{
    return ptx_binary_with(self, OP_AND, TYPE_I32, word, PTX_WARP_SIZE - 1);
}

static uint32_t as_word(ptx_reader *self, uint32_t mask)
{
    return ptx_resize(self, TYPE_I32, TYPE_I64, false, mask);
}

/* Operand 3 packs the bits of a lane that name its segment, and the last lane in a segment, or for
 * `.up` the first. A lane whose source lies outside keeps its own value. */
static void lower_shuffle(ptx_reader *self)
{
    static const opcode moves[] = {
        [SHUFFLE_UP] = OP_SUBTRACT, [SHUFFLE_DOWN] = OP_ADD, [SHUFFLE_XOR] = OP_XOR};
    cuda_shuffle_mode mode = ptx_require_one(self, "idx up down bfly");
    uint32_t mask = take_mask(self, 4), lane = ptx_lane(self), packed = ptx_get_word(self, 3);
    uint32_t given = as_lane(self, ptx_get_word(self, 2));
    uint32_t segment =
        as_lane(self, ptx_apply_with(self, SpvOpShiftRightLogical, TYPE_I32, packed, 8));
    uint32_t within = ptx_binary_with(self, OP_XOR, TYPE_I32, segment, PTX_WARP_SIZE - 1);
    uint32_t first = on_words(self, OP_AND, lane, segment);
    uint32_t bound = on_words(self, OP_ADD, first, on_words(self, OP_AND, packed, within));
    uint32_t source = mode == SHUFFLE_INDEX
                          ? on_words(self, OP_ADD, first, on_words(self, OP_AND, given, within))
                          : on_words(self, moves[mode], lane, given);
    uint32_t is_inside = mode == SHUFFLE_UP ? on_words(self, OP_LESS_EQUAL, bound, source)
                                            : on_words(self, OP_LESS_EQUAL, source, bound);
    source = ptx_select(self, TYPE_I32, is_inside, source, lane);
    uint32_t result = cuda_shuffle(self->ir, mode, TYPE_I32, mask, ptx_get_word(self, 1), source);
    ptx_give_pair(self, ptx_bits_type(32), result, is_inside);
}

static void lower_vote(ptx_reader *self)
{
    enum { ALL, ANY, UNIFORM, BALLOT };
    int kind = ptx_require_one(self, "all any uni ballot");
    uint32_t mask = take_mask(self, 2), vote = ptx_get_predicate(self, 1);
    if (kind == BALLOT) {
        ptx_give(self, ptx_bits_type(32), as_word(self, cuda_ballot(self->ir, mask, vote)));
        return;
    }
    static const opcode tests[] = {[ALL] = OP_AND, [ANY] = OP_OR, [UNIFORM] = OP_EQUAL};
    uint32_t result = cuda_vote(self->ir, tests[kind], mask, vote);
    ptx_give(self, ptx_type_named("pred"), result);
}

static void lower_match(ptx_reader *self)
{
    const ptx_type *type = ptx_bits_type(ptx_type_at(self, 0)->bits);
    bool wants_all = ptx_require_one(self, "any all");
    uint32_t mask = take_mask(self, 2), all_match = ir_constant(self->ir, 1);
    uint32_t same = cuda_match(self->ir, wants_all, type->held, mask, ptx_get(self, 1, type));
    if (wants_all) {
        all_match =
            ptx_binary(self, OP_EQUAL, TYPE_I64, same, cuda_ballot(self->ir, mask, all_match));
        same = ptx_select(self, TYPE_I64, all_match, same, ir_constant(self->ir, 0));
    }
    ptx_give_pair(self, ptx_bits_type(32), as_word(self, same), all_match);
}

static void lower_reduce(ptx_reader *self)
{
    static const opcode ops[] = {OP_ADD, OP_AND, OP_OR, OP_XOR, OP_MIN, OP_MAX};
    const ptx_type *type = ptx_type_at(self, 0);
    opcode op = ops[ptx_require_one(self, "add and or xor min max")];
    bool is_extreme = op == OP_MIN || op == OP_MAX;
    if (type->held != TYPE_I32 && (type->held != TYPE_F32 || !is_extreme))
        ptx_unsupported(self);
    if (type->kind == KIND_UNSIGNED && is_extreme)
        op = op == OP_MIN ? OP_UNSIGNED_MIN : OP_UNSIGNED_MAX;
    uint32_t mask = take_mask(self, 2);
    ptx_give(self, type, cuda_warp_reduce(self->ir, op, type->held, mask, ptx_get(self, 1, type)));
}

static void lower_active_mask(ptx_reader *self)
{
    ptx_expect_operands(self, 1, 1);
    ptx_give(self, ptx_bits_type(32), as_word(self, cuda_active_mask(self->ir)));
}

/* PTX promises only that one mask always elects the same lane. Here it is the lowest. */
static void lower_elect(ptx_reader *self)
{
    uint32_t present =
        as_word(self, cuda_ballot(self->ir, take_mask(self, 1), ir_constant(self->ir, 1)));
    uint32_t leader = ptx_apply(self, OPENCL(Ctz), TYPE_I32, present, present);
    ptx_give_pair(self, ptx_bits_type(32), leader,
                  on_words(self, OP_EQUAL, leader, ptx_lane(self)));
}

const ptx_rule ptx_warp_rules[] = {
    {"shfl", lower_shuffle},
    {"vote", lower_vote},
    {"match", lower_match},
    {"redux", lower_reduce},
    {"activemask", lower_active_mask},
    {"elect", lower_elect},
    {NULL},
};
