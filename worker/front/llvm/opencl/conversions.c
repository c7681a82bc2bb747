/* convert_, and the loads and stores of vectors, which convert halves. */
#include "worker/front/llvm/opencl/opencl.h"

static const char digits[] = "0123456789";

uint8_t opencl_take_modes(const char **text)
{
    static const opencl_word modes[] = {{"_rte", 1 + ROUND_TO_EVEN},
                                        {"_rtz", 1 + ROUND_TO_ZERO},
                                        {"_rtp", 1 + ROUND_UP},
                                        {"_rtn", 1 + ROUND_DOWN},
                                        {NULL}};
    uint8_t saturation = opencl_take(text, "_sat") ? SCALAR_SATURATES : 0;
    int64_t rounding = 0;
    opencl_take_word(text, modes, &rounding);
    return saturation | (uint8_t)rounding;
}

/* SpvOpNop if the register stays as it is. */
static SpvOp between_integers(const opencl_parameter *from, value_type to, bool is_unsigned,
                              bool saturates)
{
    if (saturates && from->is_unsigned != is_unsigned)
        return is_unsigned ? SpvOpSatConvertSToU : SpvOpSatConvertUToS;
    if (to == from->scalar || (to > from->scalar && !from->is_unsigned))
        return SpvOpNop;
    return from->is_unsigned ? SpvOpUConvert : SpvOpSConvert;
}

static SpvOp conversion_of(const opencl_parameter *from, value_type to, bool is_unsigned,
                           uint8_t modes)
{
    if (number_is_float(from->scalar) && number_is_float(to))
        return to == from->scalar ? SpvOpNop : SpvOpFConvert;
    if (number_is_float(from->scalar))
        return is_unsigned ? SpvOpConvertFToU : SpvOpConvertFToS;
    if (number_is_float(to))
        return from->is_unsigned ? SpvOpConvertUToF : SpvOpConvertSToF;
    return between_integers(from, to, is_unsigned, modes & SCALAR_SATURATES);
}

/* convert_TYPE[N][_sat][_rte] */
bool opencl_lower_conversion(lowering *self, const opencl_call *call)
{
    static const opencl_word types[] = {{"char"}, {"short"}, {"int"},    {"long"},
                                        {"half"}, {"float"}, {"double"}, {NULL}};
    const char *name = call->name;
    if (!opencl_take(&name, "convert_"))
        return false;
    bool is_unsigned = opencl_take(&name, "u");
    if (!opencl_take_word(&name, types, &(int64_t){0}))
        return false;
    name += strspn(name, digits);
    uint8_t modes = opencl_take_modes(&name);
    if (*name)
        return false;
    builtin_vector result = opencl_result(self), from = opencl_vector(self, 0, result.count);
    if (from.type != call->parameters[0].scalar)
        llvm_mistyped(self);
    SpvOp code = conversion_of(&call->parameters[0], result.type, is_unsigned, modes);
    if (code == SpvOpNop)
        memcpy(result.registers, from.registers, from.count * sizeof *from.registers);
    else
        builtin_map(self->ir, DOMAINS_OF_KERNELS, code, modes, &from, 1, result);
    return true;
}

/* vload[a][_half][N], and vstore likewise with [_rte]. OpenCL.std has `n` for the number, `_r`
 * where the last operand is the rounding, and the result's type after `_R`. */
bool opencl_lower_vector_access(lowering *self, const opencl_call *call)
{
    const char *name = call->name;
    bool stores = opencl_take(&name, "vstore");
    if (!stores && !opencl_take(&name, "vload"))
        return false;
    builtin_vector_access how = {.is_aligned = opencl_take(&name, "a")};
    how.of_halves = opencl_take(&name, "_half");
    name += *name == 'n' ? 1 : strspn(name, digits);
    how.rounding = opencl_take_modes(&name);
    if (strcmp(name, "_r") == 0)
        how.rounding = 1 + (llvm_constant_operand(self, 3) & ROUND_DOWN);
    else if (*name && !opencl_take(&name, "_R"))
        return false;
    builtin_vector data = stores ? opencl_vector(self, 0, 0) : opencl_result(self);
    llvm_check_pointer(self, stores + 1, how.of_halves ? TYPE_F16 : data.type, stores);
    how.offset = llvm_scalar(self, stores);
    how.pointer = llvm_pointer(self, stores + 1);
    (stores ? builtin_vstore : builtin_vload)(self->ir, how, data);
    return true;
}
