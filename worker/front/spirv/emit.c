/* Appends instructions to the function that is being lowered. */
#include "worker/front/spirv/private.h"

uint32_t spirv_register(lowering *self)
{
    SPIRV_ADD(self, self->body.is_pinned, false);
    return (uint32_t)self->body.is_pinned.count - 1;
}

uint32_t spirv_neighbours(lowering *self, uint32_t count)
{
    uint32_t first = count ? (uint32_t)self->body.is_pinned.count : 0;
    for (uint32_t i = 0; i < count; i++)
        SPIRV_ADD(self, self->body.is_pinned, true);
    return first;
}

uint32_t spirv_gather(lowering *self, const uint32_t *registers, uint32_t count)
{
    uint32_t first = spirv_neighbours(self, count);
    for (uint32_t i = 0; i < count; i++)
        spirv_move(self, TYPE_I64, first + i, registers[i]);
    return first;
}

static spirv_draft draft_of(const lowering *self, instruction step)
{
    spirv_place place = self->op->place.line ? self->op->place : self->body.place;
    step.file = place.file;
    step.line = place.line;
    step.column = place.column;
    return (spirv_draft){.step = step, .result_count = instruction_writes(&step).count};
}

spirv_draft *spirv_emit(lowering *self, instruction step)
{
    spirv_step(self);
    SPIRV_ADD(self, self->body.code, draft_of(self, step));
    return spirv_latest(self);
}

spirv_draft *spirv_latest(const lowering *self)
{
    return &self->body.code.items[self->body.code.count - 1];
}

uint32_t spirv_compute(lowering *self, instruction step)
{
    step.result = spirv_register(self);
    spirv_emit(self, step);
    return step.result;
}

/* Each is set once, as the function starts. */
static uint32_t invariant(lowering *self, opcode op, value_type type, int64_t immediate)
{
    spirv_body *body = &self->body;
    int64_t key[] = {op, type, immediate};
    uint32_t index = index_map_add(&body->constants, self->mem, key, sizeof key);
    if (index == NO_INDEX)
        spirv_allocated(self, NULL);
    if (index == body->constant_registers.count) {
        instruction step = {
            .op = op, .type = type, .result = spirv_register(self), .immediate = immediate};
        SPIRV_ADD(self, body->prologue, draft_of(self, step));
        SPIRV_ADD(self, body->constant_registers, step.result);
    }
    return body->constant_registers.items[index];
}

uint32_t spirv_constant(lowering *self, int64_t bits)
{
    return invariant(self, OP_CONSTANT, TYPE_I64, bits);
}

uint32_t spirv_undefined(lowering *self)
{
    return invariant(self, OP_UNDEFINED, TYPE_I64, 0);
}

uint32_t spirv_address(lowering *self, int64_t pointer)
{
    uint32_t object = pointer_object(pointer);
    if (object >= self->module->code.objects.count)
        return spirv_constant(self, pointer);
    return pointer_offset(pointer) ? invariant(self, OP_CONSTANT, TYPE_POINTER, pointer)
                                   : invariant(self, OP_ADDRESS, TYPE_POINTER, object);
}

uint32_t spirv_native(lowering *self, opcode op, value_type type, uint32_t a, uint32_t b)
{
    return spirv_compute(self, (instruction){.op = op, .type = type, .a = a, .b = b});
}

uint32_t spirv_binary_function(lowering *self, int64_t function, value_type type, uint32_t a,
                               uint32_t b)
{
    return spirv_compute(self, (instruction){.op = OP_FUNCTION,
                                             .type = type,
                                             .operand_type = type,
                                             .a = a,
                                             .b = b,
                                             .c = a,
                                             .immediate = function});
}

uint32_t spirv_convert(lowering *self, SpvOp how, value_type to, value_type from, uint32_t a)
{
    if (to == from)
        return a;
    return spirv_compute(self, (instruction){.op = OP_FUNCTION,
                                             .type = to,
                                             .operand_type = from,
                                             .a = a,
                                             .b = a,
                                             .c = a,
                                             .immediate = how});
}

uint32_t spirv_select(lowering *self, value_type type, uint32_t test, uint32_t yes, uint32_t no)
{
    return spirv_compute(
        self, (instruction){.op = OP_SELECT, .type = type, .a = test, .b = yes, .c = no});
}

uint32_t spirv_offset(lowering *self, uint32_t pointer, uint32_t index, uint64_t stride)
{
    return spirv_compute(self, (instruction){.op = OP_OFFSET,
                                             .type = TYPE_POINTER,
                                             .a = pointer,
                                             .b = index,
                                             .immediate = (int64_t)stride});
}

uint32_t spirv_advance(lowering *self, uint32_t pointer, int64_t bytes)
{
    return bytes ? spirv_offset(self, pointer, spirv_constant(self, bytes), 1) : pointer;
}

uint32_t spirv_query(lowering *self, work_item_query query, value_type type, uint32_t a)
{
    return spirv_compute(self,
                         (instruction){.op = OP_QUERY, .type = type, .a = a, .immediate = query});
}

void spirv_move(lowering *self, value_type type, uint32_t to, uint32_t from)
{
    spirv_emit(self, (instruction){.op = OP_MOVE, .type = type, .result = to, .a = from});
}

uint32_t spirv_label(lowering *self)
{
    return self->body.label_count++;
}

void spirv_place_label(lowering *self, uint32_t label)
{
    spirv_emit(self, (instruction){.op = OP_UNREACHABLE, .immediate = label})->is_label = true;
}

void spirv_jump(lowering *self, uint32_t label)
{
    spirv_emit(self, (instruction){.op = OP_JUMP, .immediate = label});
}

void spirv_jump_if_zero(lowering *self, uint32_t test, uint32_t label)
{
    spirv_emit(self, (instruction){.op = OP_JUMP_IF_ZERO, .a = test, .immediate = label});
}

spirv_loop spirv_begin_loop(lowering *self, uint32_t count)
{
    spirv_loop loop = {.index = spirv_register(self)};
    loop.again = spirv_label(self);
    loop.done = spirv_label(self);
    spirv_move(self, TYPE_I64, loop.index, spirv_constant(self, 0));
    spirv_place_label(self, loop.again);
    spirv_jump_if_zero(self, spirv_native(self, OP_LESS, TYPE_I64, loop.index, count), loop.done);
    return loop;
}

void spirv_end_loop(lowering *self, spirv_loop loop)
{
    spirv_move(self, TYPE_I64, loop.index,
               spirv_native(self, OP_ADD, TYPE_I64, loop.index, spirv_constant(self, 1)));
    spirv_jump(self, loop.again);
    spirv_place_label(self, loop.done);
}
