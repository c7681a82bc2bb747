/* Taking vectors, structs and arrays apart, putting them together, and choosing between values. */
#include "worker/front/llvm/parts.h"

static llvm_part indexed_part(const lowering *self, const llvm_type *type)
{
    llvm_part whole = {.type = type};
    for (unsigned i = 0; i < LLVMGetNumIndices(self->op); i++) {
        llvm_part part = llvm_part_of(whole.type, LLVMGetIndices(self->op)[i]);
        whole.type = part.type;
        whole.first_lane += part.first_lane;
    }
    return whole;
}

static void give_part(lowering *self, llvm_value whole, llvm_part part)
{
    llvm_give_all(self, (llvm_value){part.type, whole.registers + part.first_lane,
                                     (uint32_t)part.type->lane_count});
}

static void give_with_part(lowering *self, llvm_value whole, llvm_part part)
{
    llvm_value piece = llvm_operand(self, 1);
    llvm_give_all(self, whole);
    memcpy(llvm_value_of(self, self->op).registers + part.first_lane, piece.registers,
           piece.count * sizeof *piece.registers);
}

static void lower_extract(lowering *self)
{
    llvm_value whole = llvm_operand(self, 0);
    give_part(self, whole, indexed_part(self, whole.type));
}

static void lower_insert(lowering *self)
{
    llvm_value whole = llvm_operand(self, 0);
    give_with_part(self, whole, indexed_part(self, whole.type));
}

static bool is_fixed(lowering *self, uint32_t operand, const llvm_type *vector, int64_t *index)
{
    return llvm_operand_is_constant(self, operand, index) && (uint64_t)*index < vector->count;
}

static void lower_extract_component(lowering *self)
{
    llvm_value whole = llvm_operand(self, 0);
    int64_t number = 0;
    if (is_fixed(self, 1, whole.type, &number)) {
        give_part(self, whole, llvm_part_of(whole.type, number));
        return;
    }
    /* `.hi` and `.odd` of a 3-vector name a fourth component. */
    if (number == 3 && whole.count == 3) {
        llvm_give(self, ir_undefined_by(self->ir, whole.type->scalar, CAUSE_UNDEFINED_EXPRESSION));
        return;
    }
    uint32_t index = llvm_operand(self, 1).registers[0], count = (uint32_t)whole.type->count;
    llvm_check_component(self, index, count, false);
    llvm_value result = llvm_result(self);
    builtin_vector lanes = {READER_NEW(self, uint32_t, count), count, whole.type->scalar};
    for (uint32_t i = 0; i < result.count; i++) {
        for (uint32_t k = 0; k < count; k++)
            lanes.registers[k] = whole.registers[k * result.count + i];
        result.registers[i] = builtin_pick(self->ir, lanes, index);
    }
}

static void lower_insert_component(lowering *self)
{
    llvm_value old = llvm_operand(self, 0);
    int64_t number = 0;
    if (is_fixed(self, 2, old.type, &number)) {
        give_with_part(self, old, llvm_part_of(old.type, number));
        return;
    }
    llvm_value piece = llvm_operand(self, 1), result = llvm_result(self);
    uint32_t index = llvm_operand(self, 2).registers[0];
    llvm_check_component(self, index, (uint32_t)old.type->count, true);
    for (uint32_t i = 0; i < result.count; i++) {
        uint32_t is_it = ir_binary_with(self->ir, OP_EQUAL, TYPE_I64, index, i / piece.count);
        result.registers[i] = ir_select(self->ir, result.type->scalar, is_it,
                                        piece.registers[i % piece.count], old.registers[i]);
        ir_latest(self->ir)->only_if_used = true;
    }
}

static void lower_shuffle(lowering *self)
{
    llvm_value a = llvm_operand(self, 0), b = llvm_operand(self, 1), result = llvm_result(self);
    uint32_t each = (uint32_t)result.type->element->lane_count;
    for (uint32_t i = 0; i < result.count; i++) {
        int component = LLVMGetMaskValue(self->op, i / each);
        uint32_t lane = (uint32_t)component * each + i % each;
        if (component != LLVMGetUndefMaskElem())
            result.registers[i] = lane < a.count ? a.registers[lane] : b.registers[lane - a.count];
    }
}

static void lower_select(lowering *self)
{
    llvm_value test = llvm_operand(self, 0), yes = llvm_operand(self, 1);
    llvm_value no = llvm_operand(self, 2), result = llvm_result(self);
    for (uint32_t i = 0; i < result.count; i++)
        result.registers[i] = ir_select(self->ir, result.type->lanes[i].scalar,
                                        test.registers[i / (result.count / test.count)],
                                        yes.registers[i], no.registers[i]);
}

/* A value that was never written stays so, since the optimiser that froze it has not mended it. */
static void lower_freeze(lowering *self)
{
    LLVMValueRef operand = llvm_source(self, 0);
    llvm_value from =
        llvm_value_of(self, LLVMIsUndef(operand) ? LLVMConstNull(LLVMTypeOf(operand)) : operand);
    llvm_give_all(self, from);
}

bool llvm_lower_composite(lowering *self, LLVMOpcode code)
{
    static void (*const rules[])(lowering *) = {
        [LLVMExtractValue] = lower_extract,
        [LLVMInsertValue] = lower_insert,
        [LLVMExtractElement] = lower_extract_component,
        [LLVMInsertElement] = lower_insert_component,
        [LLVMShuffleVector] = lower_shuffle,
        [LLVMSelect] = lower_select,
        [LLVMFreeze] = lower_freeze,
    };
    if (code >= sizeof rules / sizeof *rules || !rules[code])
        return false;
    rules[code](self);
    return true;
}
