/* Functions that go lane by lane, and those that choose among lanes. */
#include "worker/front/builtins/builtins.h"

#include <spirv/unified1/spirv.h>

#include <string.h>

void builtin_map(ir_builder *self, builtin_domains domains, int64_t function, uint8_t update,
                 const builtin_vector *operands, uint32_t count, builtin_vector result)
{
    instruction step = {.op = OP_FUNCTION,
                        .type = result.type,
                        .operand_type = operands[0].type,
                        .update = update,
                        .immediate = function};
    for (uint32_t i = 0; i < result.count; i++) {
        step.a = builtin_spread(operands[0], i);
        step.b = count > 1 ? builtin_spread(operands[1], i) : step.a;
        step.c = count > 2 ? builtin_spread(operands[2], i) : step.a;
        result.registers[i] = builtin_apply(self, domains, step);
    }
}

uint32_t builtin_pick(ir_builder *self, builtin_vector from, uint32_t index)
{
    uint32_t picked = from.registers[0];
    for (uint32_t i = 1; i < from.count; i++)
        picked = ir_select(self, from.type, ir_binary_with(self, OP_EQUAL, TYPE_I64, index, i),
                           from.registers[i], picked);
    return picked;
}

uint32_t builtin_join(ir_builder *self, opcode op, builtin_vector tests)
{
    uint32_t vote = tests.registers[0];
    for (uint32_t i = 1; i < tests.count; i++)
        vote = ir_binary(self, op, TYPE_I8, vote, tests.registers[i]);
    return vote;
}

/* A vector's component selects by its top bit, and a scalar by any. */
void builtin_select(ir_builder *self, builtin_vector no, builtin_vector yes, builtin_vector tests,
                    builtin_vector result)
{
    for (uint32_t i = 0; i < result.count; i++) {
        uint32_t test = builtin_spread(tests, i);
        if (result.count > 1)
            test = ir_binary_with(self, OP_LESS, TYPE_I64, test, 0);
        result.registers[i] =
            ir_select(self, result.type, test, builtin_spread(yes, i), builtin_spread(no, i));
    }
}

void builtin_bitselect(ir_builder *self, builtin_vector no, builtin_vector yes, builtin_vector mask,
                       builtin_vector result)
{
    value_type type = number_integer_type(program_type_size(result.type));
    for (uint32_t i = 0; i < result.count; i++) {
        uint32_t bits = builtin_spread(mask, i);
        uint32_t others = ir_binary_with(self, OP_XOR, type, bits, -1);
        uint32_t kept = ir_binary(self, OP_AND, type, builtin_spread(no, i), others);
        uint32_t taken = ir_binary(self, OP_AND, type, builtin_spread(yes, i), bits);
        result.registers[i] = ir_binary(self, OP_OR, type, kept, taken);
    }
}

void builtin_shuffle(ir_builder *self, const builtin_vector *sources, uint32_t count,
                     builtin_vector mask, builtin_vector result)
{
    size_t length = sources[0].count;
    builtin_vector all = {IR_NEW(self, uint32_t, count * length), count * length, sources[0].type};
    for (uint32_t i = 0; i < count; i++)
        memcpy(all.registers + i * length, sources[i].registers, length * sizeof *all.registers);
    for (uint32_t i = 0; i < result.count; i++) {
        uint32_t index =
            ir_binary_with(self, OP_AND, TYPE_I64, builtin_spread(mask, i), (int64_t)all.count - 1);
        result.registers[i] = builtin_pick(self, all, index);
    }
}

uint32_t builtin_cast_lane(ir_builder *self, builtin_cast cast, uint32_t lane)
{
    value_type piece = cast.from, to = cast.to;
    uint32_t piece_size = program_type_size(piece), size = program_type_size(to);
    uint32_t first = lane * size / piece_size;
    if (size <= piece_size)
        return ir_convert(self, SpvOpUConvert, to, piece,
                          ir_shift(self, SpvOpShiftRightLogical, piece, cast.registers[first],
                                   8 * (lane * size % piece_size)));
    uint32_t whole = ir_convert(self, SpvOpUConvert, to, piece, cast.registers[first]);
    for (uint32_t i = 1; i < size / piece_size; i++) {
        uint32_t part = cast.registers[first + i];
        /* An optimiser packs values that it has only partly made. */
        if (part == cast.undefined && !cast.is_as_written)
            continue;
        if (part == cast.undefined)
            part = ir_undefined_by(self, piece, CAUSE_UNDEFINED_EXPRESSION);
        part = ir_convert(self, SpvOpUConvert, to, piece, part);
        whole = ir_binary(self, OP_OR, to, whole,
                          ir_shift(self, SpvOpShiftLeftLogical, to, part, 8 * i * piece_size));
    }
    return whole;
}
