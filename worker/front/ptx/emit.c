/* Emits pure operations. PTX defines its instructions for all operands, which takes tests and
 * masks; most of them vanish here, since the operands that they look at are constants. */
#include "worker/front/ptx/private.h"

uint32_t ptx_number(ptx_reader *self, value_type type, int64_t number)
{
    return ir_constant(self->ir, number_wrap((uint64_t)number, type));
}

uint32_t ptx_binary(ptx_reader *self, opcode op, value_type type, uint32_t a, uint32_t b)
{
    int64_t left = 0;
    int64_t right = 0;
    bool knows_left = ir_is_constant(self->ir, a, &left);
    bool knows_right = ir_is_constant(self->ir, b, &right);
    if (knows_left && knows_right && program_compute(op, type, left, right, &left))
        return ir_constant(self->ir, left);
    bool keeps_with_zero = op == OP_ADD || op == OP_OR || op == OP_XOR;
    if (knows_left && !knows_right && (keeps_with_zero || op == OP_AND || op == OP_MULTIPLY))
        return ptx_binary(self, op, type, b, a);
    if (knows_right && right == 0 && (op == OP_AND || op == OP_MULTIPLY))
        return b;
    if (knows_right &&
        (right == 0 ? keeps_with_zero || op == OP_SUBTRACT
                    : op == (right == 1 ? OP_MULTIPLY : OP_AND) && (right == 1 || right == -1)))
        return a;
    return ir_binary(self->ir, op, type, a, b);
}

uint32_t ptx_binary_with(ptx_reader *self, opcode op, value_type type, uint32_t a, int64_t number)
{
    return ptx_binary(self, op, type, a, ptx_number(self, type, number));
}

uint32_t ptx_compute(ptx_reader *self, instruction step)
{
    int64_t a = 0;
    int64_t b = 0;
    int64_t c = 0;
    step.op = OP_FUNCTION;
    if (ir_is_constant(self->ir, step.a, &a) && ir_is_constant(self->ir, step.b, &b) &&
        ir_is_constant(self->ir, step.c, &c))
        return ir_constant(self->ir, scalar_apply(&step, a, b, c));
    return ir_compute(self->ir, step);
}

uint32_t ptx_apply(ptx_reader *self, int64_t function, value_type type, uint32_t a, uint32_t b)
{
    return ptx_compute(
        self,
        (instruction){
            .type = type, .operand_type = type, .a = a, .b = b, .c = a, .immediate = function});
}

uint32_t ptx_apply_with(ptx_reader *self, int64_t function, value_type type, uint32_t a,
                        int64_t number)
{
    if (number == 0 && function >= SpvOpShiftRightLogical && function <= SpvOpShiftLeftLogical)
        return a;
    return ptx_apply(self, function, type, a, ptx_number(self, type, number));
}

uint32_t ptx_select(ptx_reader *self, value_type type, uint32_t test, uint32_t yes, uint32_t no)
{
    int64_t holds = 0;
    if (ir_is_constant(self->ir, test, &holds))
        return holds ? yes : no;
    return ir_select(self->ir, type, test, yes, no);
}

uint32_t ptx_not(ptx_reader *self, uint32_t predicate)
{
    return ptx_binary_with(self, OP_EQUAL, TYPE_I8, predicate, 0);
}

uint32_t ptx_resize(ptx_reader *self, value_type to, value_type from, bool is_signed, uint32_t a)
{
    to = number_integer_type(program_type_size(to));
    from = number_integer_type(program_type_size(from));
    if (to == from)
        return a;
    return ptx_compute(self, (instruction){.type = to,
                                           .operand_type = from,
                                           .a = a,
                                           .b = a,
                                           .c = a,
                                           .immediate = is_signed ? SpvOpSConvert : SpvOpUConvert});
}

uint32_t ptx_extract(ptx_reader *self, value_type whole, uint32_t value, value_type part,
                     unsigned at)
{
    whole = number_integer_type(program_type_size(whole));
    return ptx_resize(self, part, whole, false,
                      ptx_apply_with(self, SpvOpShiftRightLogical, whole, value, at));
}

uint32_t ptx_insert(ptx_reader *self, value_type whole, uint32_t value, value_type part,
                    unsigned at, uint32_t inserted)
{
    whole = number_integer_type(program_type_size(whole));
    uint32_t kept =
        ptx_binary_with(self, OP_AND, whole, value, (int64_t) ~(number_unsigned(-1, part) << at));
    inserted = ptx_resize(self, whole, part, false, inserted);
    return ptx_binary(self, OP_OR, whole, kept,
                      ptx_apply_with(self, SpvOpShiftLeftLogical, whole, inserted, at));
}

uint32_t ptx_pack(ptx_reader *self, value_type whole, const uint32_t *parts, uint32_t count)
{
    whole = number_integer_type(program_type_size(whole));
    uint32_t bits = number_width(whole) / count, packed = ir_constant(self->ir, 0);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t part = ptx_resize(self, whole, number_integer_type(bits / 8), false, parts[i]);
        packed =
            ptx_binary(self, OP_OR, whole, packed,
                       ptx_apply_with(self, SpvOpShiftLeftLogical, whole, part, (int64_t)bits * i));
    }
    return packed;
}

uint32_t ptx_shift(ptx_reader *self, SpvOp shift, value_type type, uint32_t a, uint32_t amount)
{
    int64_t width = number_width(type);
    int64_t known = 0;
    if (ir_is_constant(self->ir, amount, &known) && known == 0)
        return a;
    if (shift == SpvOpShiftRightArithmetic)
        return ptx_apply(self, shift, type, a,
                         ptx_apply_with(self, OPENCL(UMin), TYPE_I32, amount, width - 1));
    uint32_t fits = ptx_apply_with(self, SpvOpULessThan, TYPE_I32, amount, width);
    return ptx_select(self, type, fits, ptx_apply(self, shift, type, a, amount),
                      ir_constant(self->ir, 0));
}
