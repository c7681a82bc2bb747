/* The instructions of OpenCL.std. */
#include "worker/front/spirv/private.h"

#include <spirv/unified1/OpenCL.std.h>
#include <string.h>

enum { FIRST = 5 };

static void lower_with_second_result(lowering *self, uint32_t function, uint32_t count)
{
    uint32_t pointer = spirv_pointer(self, FIRST + count);
    spirv_check_pointer(self, FIRST + count, true);
    spirv_value second =
        spirv_blank(self, spirv_pointee(self, spirv_operand_type(self, FIRST + count)));
    spirv_map(self, SCALAR_OPENCL + function, FIRST, count, spirv_result(self));
    spirv_map(self, SCALAR_OPENCL + SCALAR_SECOND + function, FIRST, count, second);
    for (uint32_t i = 0; i < second.count; i++) {
        spirv_store(self, second.type->scalar, pointer, second.type->lanes[i].offset,
                    second.registers[i]);
        spirv_demand_alignment(self, second.type->alignment, second.type->lanes[i].offset);
    }
}

/* A vector's component selects by its top bit, and a scalar by any. */
static void lower_select(lowering *self)
{
    spirv_value no = spirv_operand(self, FIRST), yes = spirv_operand(self, FIRST + 1);
    spirv_value tests = spirv_operand(self, FIRST + 2), result = spirv_result(self);
    for (uint32_t i = 0; i < result.count; i++) {
        uint32_t test = spirv_at(self, tests, i);
        if (result.count > 1)
            test = ir_binary_with(self->ir, OP_LESS, TYPE_I64, test, 0);
        result.registers[i] = ir_select(self->ir, result.type->scalar, test, spirv_at(self, yes, i),
                                        spirv_at(self, no, i));
    }
}

static void lower_bitselect(lowering *self)
{
    spirv_value no = spirv_operand(self, FIRST), yes = spirv_operand(self, FIRST + 1);
    spirv_value mask = spirv_operand(self, FIRST + 2), result = spirv_result(self);
    value_type type = spirv_integer_like(result.type->scalar);
    for (uint32_t i = 0; i < result.count; i++) {
        uint32_t bits = spirv_at(self, mask, i);
        uint32_t others = ir_binary_with(self->ir, OP_XOR, type, bits, -1);
        uint32_t kept = ir_binary(self->ir, OP_AND, type, spirv_at(self, no, i), others);
        uint32_t taken = ir_binary(self->ir, OP_AND, type, spirv_at(self, yes, i), bits);
        result.registers[i] = ir_binary(self->ir, OP_OR, type, kept, taken);
    }
}

static void lower_shuffle(lowering *self, uint32_t sources)
{
    spirv_value first = spirv_operand(self, FIRST);
    spirv_value last = spirv_operand_like(self, FIRST + sources - 1, first.type);
    spirv_value mask = spirv_operand(self, FIRST + sources), result = spirv_result(self);
    spirv_value all = {first.type, SPIRV_NEW(self, uint32_t, 2UL * first.count),
                       sources * first.count};
    memcpy(all.registers, first.registers, first.count * sizeof *all.registers);
    memcpy(all.registers + first.count, last.registers, first.count * sizeof *all.registers);
    for (uint32_t i = 0; i < result.count; i++) {
        uint32_t index = ir_binary_with(self->ir, OP_AND, TYPE_I64, spirv_at(self, mask, i),
                                        (int64_t)all.count - 1);
        result.registers[i] = spirv_pick(self, all, index);
    }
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
    case OpenCLstd_Fract:
    case OpenCLstd_Frexp:
    case OpenCLstd_Modf:
    case OpenCLstd_Sincos:
    case OpenCLstd_Lgamma_r:
    case OpenCLstd_Remquo:
        lower_with_second_result(self, function, function == OpenCLstd_Remquo ? 2 : 1);
        return true;
    case OpenCLstd_Select:
        lower_select(self);
        return true;
    case OpenCLstd_Bitselect:
        lower_bitselect(self);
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
        return spirv_lower_geometry(self, function) || spirv_lower_vector_access(self, function);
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
