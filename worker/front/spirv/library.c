/* The instructions of OpenCL.std. */
#include "worker/front/spirv/private.h"

#include <spirv/unified1/OpenCL.std.h>
#include <string.h>

enum { FIRST = 5 };

static builtin_vector operand_for(lowering *self, builtin_vector result, uint32_t index)
{
    return spirv_spreadable(self, spirv_operand(self, FIRST + index), result.count);
}

static bool lower_with_second_result(lowering *self, uint32_t function)
{
    uint32_t count = builtin_operands_before_pointer(function);
    if (!count)
        return false;
    uint32_t pointer = spirv_pointer(self, FIRST + count);
    spirv_check_pointer(self, FIRST + count, true);
    builtin_vector result = spirv_vector(self, spirv_result(self), 1), operands[2];
    for (uint32_t i = 0; i < count; i++)
        operands[i] = operand_for(self, result, i);
    value_type stored = spirv_pointee(self, spirv_operand_type(self, FIRST + count))->scalar;
    builtin_with_second_result(self->ir, function, operands, pointer, stored, result);
    return true;
}

static void lower_choice(lowering *self, bool by_bits)
{
    builtin_vector result = spirv_vector(self, spirv_result(self), 1);
    builtin_vector no = operand_for(self, result, 0), yes = operand_for(self, result, 1);
    (by_bits ? builtin_bitselect : builtin_select)(self->ir, no, yes, operand_for(self, result, 2),
                                                   result);
}

static void lower_shuffle(lowering *self, uint32_t count)
{
    builtin_vector result = spirv_vector(self, spirv_result(self), 1), sources[2];
    for (uint32_t i = 0; i < count; i++)
        sources[i] = spirv_vector(
            self, spirv_operand_like(self, FIRST + i, spirv_operand_type(self, FIRST)), 1);
    builtin_shuffle(self->ir, sources, count, operand_for(self, result, count), result);
}

bool spirv_lower_geometry(lowering *self, uint32_t function)
{
    uint32_t count = builtin_geometry_operands(function);
    builtin_vector operands[2];
    for (uint32_t i = 0; i < count; i++)
        operands[i] = spirv_vector(self, spirv_operand(self, FIRST + i), 1);
    if (count &&
        !builtin_geometry(self->ir, function, operands, spirv_vector(self, spirv_result(self), 1)))
        spirv_malformed(self, "its operands or its result have the wrong type");
    return count;
}

void spirv_print(lowering *self, uint32_t first)
{
    uint32_t count, start = spirv_gather_operands(self, first, &count);
    ir_emit(self->ir, (instruction){.op = OP_PRINT, .a = start, .b = count});
    spirv_give(self, ir_constant(self->ir, 0));
}

static bool lower_special(lowering *self, uint32_t function)
{
    switch (function) {
    case OpenCLstd_Select:
    case OpenCLstd_Bitselect:
        lower_choice(self, function == OpenCLstd_Bitselect);
        return true;
    case OpenCLstd_Shuffle:
    case OpenCLstd_Shuffle2:
        lower_shuffle(self, function == OpenCLstd_Shuffle ? 1 : 2);
        return true;
    case OpenCLstd_Printf:
        spirv_print(self, FIRST + 1);
        return true;
    case OpenCLstd_Prefetch:
        return true;
    default:
        return lower_with_second_result(self, function) || spirv_lower_geometry(self, function) ||
               spirv_lower_vector_access(self, function);
    }
}

void spirv_lower_library(lowering *self)
{
    uint32_t function = spirv_word(self, self->op, 4);
    const spirv_op *set = spirv_source_of(self, self->op, 3);
    if (set->code != SpvOpExtInstImport)
        spirv_malformed(self, "it names no instruction set");
    const char *name = spirv_entry(self, set->result)->name;
    bool is_opencl = strcmp(name, "OpenCL.std") == 0 && function < SCALAR_OPENCL;
    if (is_opencl ? lower_special(self, function)
                  : strcmp(name, "GLSL.std.450") == 0 && spirv_lower_glsl(self, function))
        return;
    if (!is_opencl || !scalar_supports(SCALAR_OPENCL + function))
        spirv_fail(self, ERROR_UNSUPPORTED, "the instruction OpExtInst %u of %s is not supported",
                   function, name);
    spirv_map(self, SCALAR_OPENCL + function, FIRST, self->op->count - FIRST, spirv_result(self));
}
