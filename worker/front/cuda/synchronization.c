/* The grid's barrier, named barriers, mbarriers and asynchronous copies. */
#include "worker/front/cuda/operations.h"

#include <spirv/unified1/spirv.h>

static const cuda_ordering WITHIN_BLOCK = {ORDER_ACQ_REL, .scope = SCOPE_WORK_GROUP};

/* An operand may be NO_INDEX for 0. */
static uint32_t synchronize(ir_builder *self, sync_kind kind, cuda_ordering how, uint32_t a,
                            uint32_t b, int64_t c)
{
    uint32_t zero = ir_constant(self, 0);
    return ir_compute(self,
                      (instruction){OP_SYNCHRONIZE, .type = TYPE_I64, .order = how.order,
                                    .scope = how.scope, .a = a == NO_INDEX ? zero : a,
                                    .b = b == NO_INDEX ? zero : b, .c = ir_constant(self, c),
                                    .regions = REGION_GLOBAL | REGION_LOCAL, .immediate = kind});
}

void cuda_grid_barrier(ir_builder *self)
{
    cuda_block_barrier(self, true);
    synchronize(self, SYNC_GRID, (cuda_ordering){ORDER_ACQ_REL, .scope = SCOPE_DEVICE}, NO_INDEX,
                NO_INDEX, false);
}

void cuda_named_barrier(ir_builder *self, uint32_t name, uint32_t count, bool waits)
{
    int64_t number = 0;
    if (waits && count == NO_INDEX && ir_is_constant(self, name, &number) && number == 0)
        cuda_block_barrier(self, false);
    else
        synchronize(self, waits ? SYNC_NAMED_WAIT : SYNC_NAMED_ARRIVE, WITHIN_BLOCK, name, count,
                    false);
}

/* The tiles of several warps form a binary tree over the largest block, and each has the name of
 * its place in that tree. */
void cuda_tile_barrier(ir_builder *self, uint32_t index, uint32_t size)
{
    enum { LARGEST_BLOCK = 1024 };
    uint32_t first = ir_function(self, SpvOpUDiv, TYPE_I32, ir_constant(self, LARGEST_BLOCK), size);
    synchronize(self, SYNC_NAMED_WAIT, WITHIN_BLOCK,
                ir_binary(self, OP_ADD, TYPE_I32, first, index), size, true);
}

/* The store lets a use that is not ordered with it show as a race. */
static void overwrite(ir_builder *self, uint32_t pointer)
{
    ir_emit(self, (instruction){OP_STORE, .type = TYPE_I64, .a = pointer, .b = ir_constant(self, 0),
                                .alignment = sizeof(int64_t)});
}

void cuda_mbarrier_init(ir_builder *self, memory_scope scope, uint32_t pointer, uint32_t count)
{
    overwrite(self, pointer);
    synchronize(self, SYNC_MBARRIER_INIT, (cuda_ordering){ORDER_ACQ_REL, .scope = scope}, pointer,
                count, false);
}

void cuda_mbarrier_invalidate(ir_builder *self, uint32_t pointer)
{
    synchronize(self, SYNC_MBARRIER_INVALIDATE, WITHIN_BLOCK, pointer, NO_INDEX, false);
    overwrite(self, pointer);
}

uint32_t cuda_mbarrier_arrive(ir_builder *self, cuda_ordering how, uint32_t pointer, uint32_t count,
                              arrival_kind kind)
{
    return synchronize(self, SYNC_MBARRIER_ARRIVE, how, pointer,
                       count == NO_INDEX ? ir_constant(self, 1) : count, kind);
}

uint32_t cuda_mbarrier_test(ir_builder *self, cuda_ordering how, uint32_t pointer, uint32_t phase,
                            bool is_parity)
{
    return synchronize(self, SYNC_MBARRIER_TEST, how, pointer, phase,
                       is_parity ? PHASE_BY_PARITY : PHASE_BY_TOKEN);
}

void cuda_mbarrier_wait(ir_builder *self, cuda_ordering how, uint32_t pointer, uint32_t phase,
                        phase_naming naming)
{
    uint32_t again = ir_label(self);
    ir_place_label(self, again);
    ir_jump_if_zero(self, synchronize(self, SYNC_MBARRIER_TEST, how, pointer, phase, naming),
                    again);
}

static void fill_with_zeros(ir_builder *self, uint32_t to, uint32_t count)
{
    ir_loop each = ir_begin_loop(self, count);
    ir_emit(self, (instruction){OP_STORE, .type = TYPE_I8, .a = ir_offset(self, to, each.index, 1),
                                .b = ir_constant(self, 0), .is_asynchronous = true});
    ir_end_loop(self, each);
}

/* cp.async moves 4, 8 or 16 bytes, and demands that alignment of both addresses. A copy that reads
 * nothing may have any source. */
void cuda_async_copy(ir_builder *self, uint32_t to, uint32_t from, uint32_t size, uint32_t read)
{
    instruction copy = {OP_COPY,
                        .type = size % 4 == 0 ? TYPE_I32 : TYPE_I8,
                        .a = to,
                        .b = from,
                        .c = read == NO_INDEX ? ir_constant(self, size) : read,
                        .alignment = size == 4 || size == 8 || size == 16 ? (uint8_t)size : 0,
                        .is_asynchronous = true};
    synchronize(self, SYNC_COPY, WITHIN_BLOCK, NO_INDEX, NO_INDEX, false);
    int64_t bytes = 0;
    if (ir_is_constant(self, copy.c, &bytes) && bytes == size) {
        ir_emit(self, copy);
        return;
    }
    uint32_t fits = ir_label(self), copied = ir_label(self);
    ir_jump_if_zero(self, ir_test(self, SpvOpUGreaterThan, TYPE_I32, read, ir_constant(self, size)),
                    fits);
    cuda_fail_assertion(self, "source_size <= copy_size");
    ir_place_label(self, fits);
    ir_jump_if_zero(self, read, copied);
    ir_emit(self, copy);
    ir_place_label(self, copied);
    fill_with_zeros(self, ir_offset(self, to, read, 1),
                    ir_binary(self, OP_SUBTRACT, TYPE_I32, ir_constant(self, size), read));
}

void cuda_async_commit(ir_builder *self)
{
    synchronize(self, SYNC_COPY_COMMIT, WITHIN_BLOCK, NO_INDEX, NO_INDEX, false);
}

void cuda_async_wait(ir_builder *self, uint32_t pending)
{
    synchronize(self, SYNC_COPY_WAIT, WITHIN_BLOCK, pending, NO_INDEX, false);
}

void cuda_async_arrive(ir_builder *self, uint32_t pointer, bool increments)
{
    synchronize(self, SYNC_COPY_ARRIVE, WITHIN_BLOCK, pointer, ir_constant(self, increments),
                false);
}
