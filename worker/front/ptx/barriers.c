/* Barriers, mbarriers and asynchronous copies. */
#include "worker/front/ptx/private.h"

static uint32_t get_optional_word(ptx_reader *self, uint32_t index)
{
    return index < self->statement->count ? ptx_get_word(self, index) : NO_INDEX;
}

static uint32_t get_barrier_name(ptx_reader *self, uint32_t index)
{
    uint32_t name = ptx_get_word(self, index);
    int64_t number = 0;
    if (ir_is_constant(self->ir, name, &number) && (uint64_t)number >= BARRIER_NAMES)
        ptx_malformed(self, "a barrier's number is from 0 to 15");
    return name;
}

/* The vote is always at barrier 0, so the threads first meet at any other that they name. */
static void lower_reduction(ptx_reader *self, bool is_aligned)
{
    static const opcode ops[] = {OP_ADD, OP_AND, OP_OR};
    opcode op = ops[ptx_require_one(self, "popc and or")];
    ptx_expect_operands(self, 3, 4);
    if (self->statement->count == 4)
        ptx_fail(self, ERROR_UNSUPPORTED, "`%s` with a count of threads is not supported",
                 self->statement->mnemonic->text);
    uint32_t name = get_barrier_name(self, 1);
    int64_t number = 0;
    if (!ir_is_constant(self->ir, name, &number) || (number != 0 && !is_aligned)) {
        uint32_t has_met = ir_label(self->ir);
        ir_jump_if_zero(self->ir, name, has_met);
        cuda_named_barrier(self->ir, name, NO_INDEX, true);
        ir_place_label(self->ir, has_met);
    }
    uint32_t result = cuda_block_vote(self->ir, op, ptx_get_predicate(self, 2), is_aligned);
    ptx_give(self, op == OP_ADD ? ptx_bits_type(32) : ptx_type_named("pred"), result);
}

/* Barrier 0 is that of __syncthreads, which every search and the prover know. Unoptimised code
 * passes even that number in a register, so this branch is usually folded away. */
static void choose_barrier(ir_builder *ir, uint32_t name, bool is_aligned)
{
    uint32_t is_plain = ir_label(ir), done = ir_label(ir);
    ir_jump_if_zero(ir, name, is_plain);
    cuda_named_barrier(ir, name, NO_INDEX, true);
    ir_jump(ir, done);
    ir_place_label(ir, is_plain);
    cuda_block_barrier(ir, is_aligned);
    ir_place_label(ir, done);
}

static void lower_barrier(ptx_reader *self)
{
    enum { SYNC, ARRIVE, REDUCE };
    bool is_aligned = ptx_is(self->statement, "bar") || ptx_take(self, "aligned");
    if (ptx_has(self->statement->mnemonic, "cluster"))
        ptx_unsupported(self);
    ptx_take(self, "cta");
    int kind = ptx_require_one(self, "sync arrive red");
    if (kind == SYNC && ptx_take(self, "warp")) {
        ptx_expect_operands(self, 1, 1);
        cuda_warp_barrier(self->ir,
                          ptx_resize(self, TYPE_I64, TYPE_I32, false, ptx_get_word(self, 0)));
        return;
    }
    if (kind == REDUCE) {
        lower_reduction(self, is_aligned);
        return;
    }
    ptx_expect_operands(self, kind == ARRIVE ? 2 : 1, 2);
    uint32_t name = get_barrier_name(self, 0), count = get_optional_word(self, 1);
    int64_t number = 0;
    bool is_fixed = ir_is_constant(self->ir, name, &number);
    if (count != NO_INDEX || (is_fixed && number != 0))
        cuda_named_barrier(self->ir, name, count, kind == SYNC);
    else if (is_fixed)
        cuda_block_barrier(self->ir, is_aligned);
    else
        choose_barrier(self->ir, name, is_aligned);
}

static void lower_arrival(ptx_reader *self, bool drops)
{
    cuda_ordering how = ptx_take_ordering(self, ORDER_RELEASE, SCOPE_WORK_GROUP);
    ptx_take(self, "noComplete");
    if (ptx_has(self->statement->mnemonic, "expect_tx"))
        ptx_unsupported(self);
    ptx_expect_operands(self, 2, 3);
    uint32_t pointer = ptx_get_pointer(self, 1, self->statement->mnemonic->space);
    uint32_t count = self->statement->count == 3 ? ptx_get_word(self, 2) : ir_constant(self->ir, 1);
    ptx_give(self, ptx_bits_type(64),
             cuda_mbarrier_arrive(self->ir, how, pointer, count,
                                  drops ? ARRIVAL_FOR_GOOD : ARRIVAL_ONCE));
}

static void lower_wait(ptx_reader *self)
{
    cuda_ordering how = ptx_take_ordering(self, ORDER_ACQUIRE, SCOPE_WORK_GROUP);
    bool is_parity = ptx_take(self, "parity");
    ptx_expect_operands(self, 3, 4);
    uint32_t pointer = ptx_get_pointer(self, 1, self->statement->mnemonic->space);
    uint32_t phase = ptx_get(self, 2, ptx_bits_type(is_parity ? 32 : 64));
    ptx_give(self, ptx_type_named("pred"),
             cuda_mbarrier_test(self->ir, how, pointer, phase, is_parity));
}

static void lower_mbarrier(ptx_reader *self)
{
    enum { INIT, INVALIDATE, ARRIVE, DROP };
    const ptx_mnemonic *mnemonic = self->statement->mnemonic;
    int kind = ptx_require_one(self, "init inval arrive arrive_drop test_wait try_wait");
    if (ptx_has(mnemonic, "shared::cluster"))
        ptx_unsupported(self);
    if (kind == INIT) {
        ptx_expect_operands(self, 2, 2);
        uint32_t pointer = ptx_get_pointer(self, 0, mnemonic->space);
        cuda_mbarrier_init(self->ir, SCOPE_WORK_GROUP, pointer, ptx_get_word(self, 1));
    } else if (kind == INVALIDATE) {
        ptx_expect_operands(self, 1, 1);
        cuda_mbarrier_invalidate(self->ir, ptx_get_pointer(self, 0, mnemonic->space));
    } else if (kind <= DROP) {
        lower_arrival(self, kind == DROP);
    } else {
        lower_wait(self);
    }
}

/* After its size, a copy may say how much it reads, or by a predicate that it reads nothing. */
static void lower_copy(ptx_reader *self)
{
    const ptx_mnemonic *mnemonic = self->statement->mnemonic;
    uint32_t fixed = ptx_has(mnemonic, "L2::cache_hint") ? 4 : 3, read = NO_INDEX;
    if (mnemonic->space != STATE_SHARED || !ptx_take(self, "global"))
        ptx_unsupported(self);
    ptx_take_cache_hints(self);
    ptx_expect_operands(self, fixed, fixed + 1);
    int64_t size = ptx_get_literal(self, 2);
    if (size != 4 && size != 8 && size != 16)
        ptx_malformed(self, "it copies 4, 8 or 16 bytes");
    if (self->statement->count > fixed) {
        const ptx_argument *extra = ptx_operand_at(self, 3);
        bool is_test = extra->kind == ARGUMENT_REGISTER &&
                       self->registers.items[extra->index].type->kind == KIND_PREDICATE;
        read = is_test ? ptx_select(self, TYPE_I32, ptx_get_predicate(self, 3),
                                    ir_constant(self->ir, 0), ir_constant(self->ir, size))
                       : ptx_get_word(self, 3);
        int64_t known = 0;
        if (ir_is_constant(self->ir, read, &known) && known == size)
            read = NO_INDEX;
    }
    uint32_t to = ptx_get_pointer(self, 0, STATE_SHARED);
    cuda_async_copy(self->ir, to, ptx_get_pointer(self, 1, STATE_GLOBAL), (uint32_t)size, read);
}

static void lower_async(ptx_reader *self)
{
    const ptx_mnemonic *mnemonic = self->statement->mnemonic;
    if (!ptx_take(self, "async") || ptx_has(mnemonic, "bulk"))
        ptx_unsupported(self);
    if (ptx_take(self, "commit_group")) {
        cuda_async_commit(self->ir);
    } else if (ptx_take(self, "wait_group")) {
        cuda_async_wait(self->ir, ptx_get_word(self, 0));
    } else if (ptx_take(self, "wait_all")) {
        cuda_async_commit(self->ir);
        cuda_async_wait(self->ir, ir_constant(self->ir, 0));
    } else if (ptx_take(self, "mbarrier") && ptx_take(self, "arrive")) {
        cuda_async_arrive(self->ir, ptx_get_pointer(self, 0, mnemonic->space),
                          !ptx_take(self, "noinc"));
    } else {
        lower_copy(self);
    }
}

const ptx_rule ptx_barrier_rules[] = {
    {"bar", lower_barrier},
    {"barrier", lower_barrier},
    {"mbarrier", lower_mbarrier},
    {"cp", lower_async},
    {NULL},
};
