/* Pointers as 32-bit integers, and generic pointers. */
#include "worker/front/builtins/builtins.h"

#include <spirv/unified1/spirv.h>

/* With 32-bit addresses, a pointer as an integer has this many bits of offset under its object. */
enum { SHORT_OFFSET_BITS = 24 };

static uint32_t move_object_bits(ir_builder *self, uint32_t address, int from, int to)
{
    uint32_t object = ir_shift(self, SpvOpShiftRightLogical, TYPE_I64, address, from);
    return ir_binary(
        self, OP_OR, TYPE_I64, ir_binary_with(self, OP_MULTIPLY, TYPE_I64, object, 1LL << to),
        ir_binary_with(self, OP_AND, TYPE_I64, address, (1LL << SHORT_OFFSET_BITS) - 1));
}

uint32_t builtin_widen_address(ir_builder *self, uint32_t address)
{
    return move_object_bits(self, ir_binary_with(self, OP_AND, TYPE_I64, address, UINT32_MAX),
                            SHORT_OFFSET_BITS, POINTER_OFFSET_BITS);
}

uint32_t builtin_shorten_address(ir_builder *self, uint32_t pointer)
{
    uint32_t address = move_object_bits(self, pointer, POINTER_OFFSET_BITS, SHORT_OFFSET_BITS);
    uint32_t fits = ir_label(self), back = builtin_widen_address(self, address);
    ir_jump_if_zero(self, ir_binary(self, OP_NOT_EQUAL, TYPE_I64, back, pointer), fits);
    ir_emit(self, (instruction){.op = OP_UNREACHABLE, .immediate = STOP_AT_LONG_ADDRESS});
    ir_place_label(self, fits);
    return address;
}

bool builtin_short_address(int64_t pointer, uint32_t *address)
{
    uint64_t object = (uint64_t)pointer >> POINTER_OFFSET_BITS;
    uint64_t offset = (uint64_t)pointer - (object << POINTER_OFFSET_BITS);
    *address = (uint32_t)(object << SHORT_OFFSET_BITS | offset);
    return offset >> SHORT_OFFSET_BITS == 0 && object >> (32 - SHORT_OFFSET_BITS) == 0;
}

int64_t builtin_long_address(uint32_t address)
{
    return (int64_t)(address >> SHORT_OFFSET_BITS) << POINTER_OFFSET_BITS |
           (address & ((1U << SHORT_OFFSET_BITS) - 1));
}

uint32_t builtin_pointer_into(ir_builder *self, address_space wanted, uint32_t space,
                              uint32_t pointer)
{
    uint32_t matches = ir_binary_with(self, OP_EQUAL, TYPE_I64, space, wanted);
    return ir_select(self, TYPE_POINTER, matches, pointer, ir_constant(self, 0));
}
