/* Values that only CUDA and PTX have. */
#include "worker/front/cuda/operations.h"
#include "worker/ir/fault.h"

#include <spirv/unified1/spirv.h>

uint32_t cuda_shorten_address(ir_builder *self, uint32_t pointer)
{
    return ir_convert(self, SpvOpConvertPtrToU, TYPE_I64, TYPE_POINTER, pointer);
}

uint32_t cuda_widen_address(ir_builder *self, uint32_t address)
{
    return ir_convert(self, SpvOpConvertUToPtr, TYPE_POINTER, TYPE_I64, address);
}

uint32_t cuda_unknown_value(ir_builder *self, value_type type)
{
    return ir_compute(
        self, (instruction){.op = OP_UNDEFINED, .type = type, .immediate = ORIGIN_ALLOWED + 1});
}
