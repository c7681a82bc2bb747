/* Plain accesses, and the built-in functions that make them. */
#include "worker/front/builtins/builtins.h"

#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>

enum { LARGEST_ALIGNMENT = 128 }; /* that of the widest vector */

uint32_t builtin_load(ir_builder *self, value_type type, uint32_t pointer, uint64_t offset)
{
    uint32_t address = ir_advance(self, pointer, (int64_t)offset);
    return ir_compute(self, (instruction){.op = OP_LOAD, .type = type, .a = address});
}

void builtin_store(ir_builder *self, value_type type, uint32_t pointer, uint64_t offset,
                   uint32_t value)
{
    uint32_t address = ir_advance(self, pointer, (int64_t)offset);
    ir_emit(self, (instruction){.op = OP_STORE, .type = type, .a = address, .b = value});
}

void builtin_align(instruction *step, uint64_t alignment, uint64_t offset)
{
    alignment &= -alignment;
    if (alignment < 2)
        return;
    step->alignment = alignment < LARGEST_ALIGNMENT ? alignment : LARGEST_ALIGNMENT;
    step->alignment_lead = offset % step->alignment;
}

void builtin_check_index(ir_builder *self, uint32_t address, value_type type, uint32_t index,
                         uint32_t count, bool is_write)
{
    ir_emit(self, (instruction){.op = OP_CHECK_INDEX,
                                .update = is_write,
                                .type = type,
                                .a = address,
                                .b = index,
                                .c = count});
}

/* In memory, a vector of three takes the room of four. */
static uint64_t padded_size(uint32_t count, value_type type)
{
    return (uint64_t)(count == 3 ? 4 : count) * program_type_size(type);
}

static uint32_t start_of(ir_builder *self, builtin_vector_access how, uint32_t count,
                         value_type stored)
{
    return ir_offset(self, how.pointer, how.offset,
                     how.is_aligned ? padded_size(count, stored)
                                    : (uint64_t)count * program_type_size(stored));
}

static void align_latest(ir_builder *self, bool is_aligned, uint32_t count, value_type stored,
                         uint64_t lane)
{
    builtin_align(&ir_latest(self)->step, padded_size(is_aligned ? count : 1, stored),
                  lane * program_type_size(stored));
}

void builtin_vload(ir_builder *self, builtin_vector_access how, builtin_vector result)
{
    value_type stored = how.of_halves ? TYPE_F16 : result.type;
    uint32_t start = start_of(self, how, result.count, stored);
    for (uint64_t i = 0; i < result.count; i++) {
        uint32_t value = builtin_load(self, stored, start, i * program_type_size(stored));
        align_latest(self, how.is_aligned, result.count, stored, i);
        result.registers[i] = ir_convert(self, SpvOpFConvert, result.type, stored, value);
    }
}

void builtin_vstore(ir_builder *self, builtin_vector_access how, builtin_vector data)
{
    value_type stored = how.of_halves ? TYPE_F16 : data.type;
    uint32_t start = start_of(self, how, data.count, stored);
    for (uint64_t i = 0; i < data.count; i++) {
        uint32_t value = ir_convert(self, SpvOpFConvert, stored, data.type, data.registers[i]);
        if (stored != data.type)
            ir_latest(self)->step.update = how.rounding;
        builtin_store(self, stored, start, i * program_type_size(stored), value);
        ir_latest(self)->step.extends_store = i > 0;
        align_latest(self, how.is_aligned, data.count, stored, i);
    }
}

uint32_t builtin_operands_before_pointer(uint32_t function)
{
    switch (function) {
    case OpenCLstd_Fract:
    case OpenCLstd_Frexp:
    case OpenCLstd_Modf:
    case OpenCLstd_Sincos:
    case OpenCLstd_Lgamma_r:
        return 1;
    case OpenCLstd_Remquo:
        return 2;
    default:
        return 0;
    }
}

void builtin_with_second_result(ir_builder *self, uint32_t function, const builtin_vector *operands,
                                uint32_t pointer, value_type stored, builtin_vector result)
{
    uint32_t count = builtin_operands_before_pointer(function);
    builtin_vector second = {IR_NEW(self, uint32_t, result.count), result.count, stored};
    builtin_map(self, DOMAINS_OF_KERNELS, SCALAR_OPENCL + function, 0, operands, count, result);
    builtin_map(self, DOMAINS_OF_KERNELS, SCALAR_OPENCL + SCALAR_SECOND + function, 0, operands,
                count, second);
    for (uint64_t i = 0; i < second.count; i++) {
        builtin_store(self, stored, pointer, i * program_type_size(stored), second.registers[i]);
        align_latest(self, true, second.count, stored, i);
    }
}
