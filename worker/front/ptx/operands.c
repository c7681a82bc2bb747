/* Reads and writes the operands of the statement that is being lowered. */
#include "worker/front/ptx/private.h"

void ptx_expect_operands(ptx_reader *self, uint32_t least, uint32_t most)
{
    uint32_t count = self->statement->count;
    if (count < least || count > most)
        ptx_malformed(self, count < least ? "it has too few operands" : "it has too many operands");
}

const ptx_argument *ptx_operand_at(ptx_reader *self, uint32_t index)
{
    ptx_expect_operands(self, index + 1, UINT32_MAX);
    return &self->statement->arguments[index];
}

const ptx_argument *ptx_lanes(ptx_reader *self, const ptx_argument *vector, uint32_t count)
{
    bool is_vector = vector->kind == ARGUMENT_VECTOR;
    if (count != (is_vector ? vector->index : 1))
        ptx_malformed(self, PTX_FORMAT(self, "it needs a vector of %u", count));
    return is_vector ? vector->parts : vector;
}

uint32_t ptx_register_number(ptx_reader *self, uint32_t reg)
{
    ptx_register *each = &self->registers.items[reg];
    if (each->number == NO_INDEX)
        each->number = ir_register(self->ir);
    return each->number;
}

/* A register may be wider than the type of an instruction, but not narrower. */
static const ptx_type *check_register(ptx_reader *self, const ptx_argument *reg,
                                      const ptx_type *type)
{
    const ptx_type *declared = self->registers.items[reg->index].type;
    if (reg->selector || reg->number)
        ptx_malformed(self, "a register has a suffix or an offset");
    if (declared->bits < type->bits ||
        (declared->kind == KIND_PREDICATE) != (type->kind == KIND_PREDICATE))
        ptx_malformed(self, PTX_FORMAT(self, "a `.%s` register stands for a `.%s` operand",
                                       declared->name, type->name));
    return declared;
}

static uint32_t read_register(ptx_reader *self, const ptx_argument *source, const ptx_type *type)
{
    const ptx_type *declared = check_register(self, source, type);
    uint32_t value = ptx_register_number(self, source->index);
    if (!source->is_negated)
        return ptx_resize(self, type->held, declared->held, false, value);
    if (type->kind != KIND_PREDICATE)
        ptx_malformed(self, "only a predicate can be negated");
    return ptx_not(self, value);
}

uint32_t ptx_read(ptx_reader *self, const ptx_argument *source, const ptx_type *type)
{
    if (source->kind == ARGUMENT_VECTOR)
        source = ptx_lanes(self, source, 1);
    switch (source->kind) {
    case ARGUMENT_REGISTER:
        return read_register(self, source, type);
    case ARGUMENT_INTEGER:
    case ARGUMENT_FLOAT:
    case ARGUMENT_DOUBLE:
        return ir_constant(self->ir, ptx_literal_bits(source, type));
    case ARGUMENT_NAME:
        return ptx_read_name(self, source, type);
    case ARGUMENT_VARIABLE:
        if (type->bits < (self->is_short[self->variables.items[source->index].space] ? 32 : 64))
            ptx_malformed(self, "the address does not fit its type");
        return ptx_variable_address(self, (ptx_place){source->index, source->number});
    default:
        ptx_malformed(self, "it needs a register or a constant");
    }
}

uint32_t ptx_get(ptx_reader *self, uint32_t index, const ptx_type *type)
{
    return ptx_read(self, ptx_operand_at(self, index), type);
}

uint32_t ptx_get_word(ptx_reader *self, uint32_t index)
{
    return ptx_get(self, index, ptx_bits_type(32));
}

uint32_t ptx_get_predicate(ptx_reader *self, uint32_t index)
{
    return ptx_get(self, index, ptx_type_named("pred"));
}

int64_t ptx_get_literal(ptx_reader *self, uint32_t index)
{
    const ptx_argument *literal = ptx_operand_at(self, index);
    if (literal->kind != ARGUMENT_INTEGER)
        ptx_malformed(self, "it needs an integer constant");
    return literal->number;
}

void ptx_assign(ptx_reader *self, value_type type, uint32_t to, uint32_t value)
{
    if (self->selector != NO_INDEX)
        value = ir_select(self->ir, type, self->selector, value, to);
    ir_move(self->ir, type, to, value);
}

void ptx_write(ptx_reader *self, const ptx_argument *target, const ptx_type *type, uint32_t value)
{
    if (target->kind == ARGUMENT_VECTOR)
        target = ptx_lanes(self, target, 1);
    if (target->kind == ARGUMENT_SINK)
        return;
    if (target->kind == ARGUMENT_NAME)
        ptx_fail(self, ERROR_SYNTAX, "the register `%.80s` is not declared",
                 self->names.items[target->index].text);
    if (target->kind != ARGUMENT_REGISTER || target->is_negated)
        ptx_malformed(self, "its result must go to a register");
    value_type held = check_register(self, target, type)->held;
    value = ptx_resize(self, held, type->held, type->kind == KIND_SIGNED, value);
    ptx_assign(self, held, ptx_register_number(self, target->index), value);
}

void ptx_give(ptx_reader *self, const ptx_type *type, uint32_t value)
{
    ptx_write(self, ptx_operand_at(self, 0), type, value);
}

void ptx_give_pair(ptx_reader *self, const ptx_type *type, uint32_t value, uint32_t predicate)
{
    const ptx_argument *target = ptx_operand_at(self, 0);
    if (target->kind != ARGUMENT_PAIR) {
        ptx_write(self, target, type, value);
        return;
    }
    predicate = ir_binary(self->ir, OP_MOVE, TYPE_I8, predicate, 0);
    ptx_write(self, &target->parts[0], type, value);
    ptx_write(self, &target->parts[1], ptx_type_named("pred"), predicate);
}
