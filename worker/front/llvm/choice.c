/* Turns a call whose order, scope or flags are known only at run time into a branch over all that
 * they can be. */
#include "worker/front/llvm/parts.h"

#include <assert.h>

typedef struct {
    const llvm_option *options;
    size_t count;
    llvm_emitter *emit;
    const void *context;
    int64_t chosen[READER_MOST_OPTIONS];
    uint16_t number;   /* as an instruction's `choice`; 0 until there is a branch */
    llvm_value result; /* that all arms write */
} choice;

static void emit_arm(lowering *self, choice *work)
{
    size_t start = self->ir->body.code.count;
    llvm_local *local = llvm_local_of(self, self->op);
    local->value = (llvm_value){0};
    work->emit(self, work->chosen, work->context);
    if (!work->number)
        return;
    for (size_t i = start; i < self->ir->body.code.count; i++) {
        instruction *step = &self->ir->body.code.items[i].step;
        if (opcode_has(step->op, OPCODE_INTERACTS))
            step->choice = work->number;
    }
    for (uint32_t i = 0; i < work->result.count; i++)
        ir_move(self->ir, work->result.type->lanes[i].scalar, work->result.registers[i],
                llvm_at(self, local->value, i));
    local->value = work->result;
}

static void settle(lowering *self, choice *work, size_t next);

static void branch_on(lowering *self, choice *work, size_t next)
{
    const llvm_option *option = &work->options[next];
    value_type type = llvm_integer_like(llvm_operand_type(self, option->operand)->scalar);
    uint32_t value = llvm_scalar(self, option->operand), done = ir_label(self->ir);
    if (option->mask)
        value = ir_binary_with(self->ir, OP_AND, type, value, number_wrap(option->mask, type));
    if (!work->number) {
        work->number = (uint16_t)(done % UINT16_MAX + 1);
        work->result = llvm_fresh(self, llvm_result_type(self));
    }
    for (uint32_t i = 0; i + 1 < option->count; i++) {
        uint32_t other = ir_label(self->ir);
        work->chosen[next] = option->values[i];
        ir_jump_if_zero(self->ir,
                        ir_binary_with(self->ir, OP_EQUAL, type, value, option->values[i]), other);
        settle(self, work, next + 1);
        ir_jump(self->ir, done);
        ir_place_label(self->ir, other);
    }
    work->chosen[next] = option->values[option->count - 1];
    settle(self, work, next + 1);
    ir_place_label(self->ir, done);
}

static int64_t listed_value(const llvm_option *option, int64_t number)
{
    uint32_t i = 0;
    while (i + 1 < option->count &&
           option->values[i] != (option->mask ? number & option->mask : number))
        i++;
    return option->values[i];
}

static void settle(lowering *self, choice *work, size_t next)
{
    for (int64_t number = 0; next < work->count; next++) {
        if (!llvm_operand_is_constant(self, work->options[next].operand, &number)) {
            branch_on(self, work, next);
            return;
        }
        work->chosen[next] = listed_value(&work->options[next], number);
    }
    emit_arm(self, work);
}

void llvm_choose(lowering *self, const llvm_option *options, size_t count, llvm_emitter *emit,
                 const void *context)
{
    assert(count <= READER_MOST_OPTIONS);
    settle(self, &(choice){options, count, emit, context}, 0);
}
