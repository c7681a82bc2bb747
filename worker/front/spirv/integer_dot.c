/* The dot products of SPV_KHR_integer_dot_product, and OpenCL C's functions for the packed ones. */
#include "worker/front/spirv/private.h"

#include <stdlib.h>
#include <string.h>

static bool holds_integers(const spirv_type *type)
{
    const spirv_type *scalar = type->kind == SpvOpTypeVector ? type->element : type;
    return scalar->kind == SpvOpTypeInt && !scalar->odd_width;
}

/* The two factors are the operands from `first` on, and the accumulator follows them. */
static void lower_dot(lowering *self, builtin_dot_form form, uint32_t first)
{
    const spirv_type *result = spirv_type_of(self, self->op->type);
    const spirv_type *factor = spirv_operand_type(self, first);
    builtin_dot_product dot = {form.signs, .accumulator = NO_INDEX, .type = result->scalar};
    dot.a = spirv_vector(self, spirv_operand_like(self, first + form.is_swapped, factor), 1);
    dot.b = spirv_vector(self, spirv_operand_like(self, first + !form.is_swapped, factor), 1);
    if (result->kind != SpvOpTypeInt || !holds_integers(result) || !holds_integers(factor) ||
        (dot.a.count == 1 ? factor->scalar != TYPE_I32
                          : number_width(factor->scalar) > number_width(dot.type)))
        spirv_malformed(self, "its operands or its result have the wrong type");
    if (form.accumulates)
        dot.accumulator = spirv_operand_like(self, first + 2, result).registers[0];
    spirv_give(self, builtin_integer_dot(self->ir, &dot));
}

bool spirv_lower_integer_dot(lowering *self)
{
    SpvOp code = self->op->code;
    if (code < SpvOpSDot || code > SpvOpSUDotAccSat)
        return false;
    bool accumulates = code >= SpvOpSDotAccSat;
    SpvOp signs = accumulates ? code - SpvOpSDotAccSat + SpvOpSDot : code;
    lower_dot(self, (builtin_dot_form){signs, accumulates}, 3);
    return true;
}

/* llvm-spirv knows the functions on vectors, but leaves these as calls. */
bool spirv_lower_packed_dot(lowering *self, const char *name)
{
    if (strncmp(name, "_Z", 2) != 0)
        return false;
    char *plain = NULL;
    size_t length = strtoul(name + 2, &plain, 10);
    builtin_dot_form form;
    if (length > strlen(plain) || !builtin_find_packed_dot(plain, length, &form))
        return false;
    lower_dot(self, form, 4);
    return true;
}
