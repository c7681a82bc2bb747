/* Calls of pure functions, which go by their names in ir/scalar.h. */
#include "worker/front/llvm/cuda/calls.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { NO_FUNCTION = -1 };

static const cuda_word ROUNDINGS[] = {{"rn", 1 + SpvFPRoundingModeRTE},
                                      {"rz", 1 + SpvFPRoundingModeRTZ},
                                      {"ru", 1 + SpvFPRoundingModeRTP},
                                      {"rd", 1 + SpvFPRoundingModeRTN},
                                      {NULL, 0}};

static int64_t search(int64_t first, int64_t last, const char *name, size_t length)
{
    for (int64_t function = first; function <= last; function++) {
        const char *known = scalar_supports(function) ? scalar_name(function) : "";
        if (length > 0 && strncasecmp(known, name, length) == 0 && !known[length])
            return function;
    }
    return NO_FUNCTION;
}

/* The functions of OpenCL.std on floats have C's names. */
static int64_t real_function(const char *name, size_t length)
{
    return search(SCALAR_OPENCL, SCALAR_OPENCL + OpenCLstd_Trunc, name, length);
}

static bool has_second_result(int64_t function)
{
    return scalar_supports(function + SCALAR_SECOND);
}

static void apply(lowering *self, int64_t function, uint8_t update)
{
    uint32_t count = llvm_operand_count(self);
    if (count == 0 || count > OPERAND_COUNT)
        llvm_mistyped(self);
    if (has_second_result(function)) {
        value_type type = cuda_operand_type(self, 0);
        count--;
        bool is_real = function == SCALAR_OPENCL + OpenCLstd_Modf ||
                       function == SCALAR_OPENCL + OpenCLstd_Fract ||
                       function == SCALAR_OPENCL + OpenCLstd_Sincos;
        uint32_t second = ir_apply(self->ir, function + SCALAR_SECOND, is_real ? type : TYPE_I32,
                                   type, llvm_scalar(self, 0), llvm_scalar(self, count - 1));
        llvm_store(self, is_real ? type : TYPE_I32, llvm_pointer(self, count), 0, second);
    }
    llvm_map(self, function, update, 0, count, llvm_result(self));
}

void cuda_lower_math(lowering *self, cuda_call call)
{
    size_t length = strcspn(call.words, ".");
    int64_t function = search(SCALAR_OPENCL, SCALAR_OPENCL + OpenCLstd_UMad_hi, call.words, length);
    if (function == NO_FUNCTION)
        function = search(SpvOpConvertFToU, SpvOpBitCount, call.words, length);
    if (function == NO_FUNCTION)
        function = search(SpvOpSDot, SpvOpSUDot, call.words, length);
    if (function == NO_FUNCTION)
        llvm_fail(self, ERROR_UNSUPPORTED, "the function %s is not supported", call.words);
    apply(self, function,
          (uint8_t)(cuda_word_among(self, call, ROUNDINGS) |
                    (cuda_has_word(call, "sat") ? SCALAR_SATURATES : 0)));
}

void cuda_lower_function(lowering *self, cuda_call call)
{
    apply(self, call.argument, 0);
}

static uint32_t real(lowering *self, int64_t function, uint32_t a, uint32_t b)
{
    return ir_function(self->ir, function, cuda_result_type(self), a, b);
}

static uint32_t fused(lowering *self, uint32_t a, uint32_t b, uint32_t c)
{
    value_type type = cuda_result_type(self);
    return ir_compute(self->ir, (instruction){OP_FUNCTION, .type = type, .operand_type = type,
                                              .immediate = SCALAR_OPENCL + OpenCLstd_Fma, .a = a,
                                              .b = b, .c = c});
}

static uint32_t negated(lowering *self, uint32_t a)
{
    return real(self, SpvOpFNegate, a, a);
}

/* What rounding took from `sum`, by Knuth's two-sum. */
static uint32_t error_of_sum(lowering *self, uint32_t a, uint32_t b, uint32_t sum)
{
    uint32_t from_b = real(self, SpvOpFSub, sum, a);
    uint32_t from_a = real(self, SpvOpFSub, sum, from_b);
    return real(self, SpvOpFAdd, real(self, SpvOpFSub, a, from_a),
                real(self, SpvOpFSub, b, from_b));
}

/* A number with the sign of the exact result less `nearest`. Underflow may make it 0. */
static uint32_t error_of(lowering *self, int64_t function, const uint32_t *x, uint32_t nearest)
{
    switch (function) {
    case SpvOpFAdd:
        return error_of_sum(self, x[0], x[1], nearest);
    case SpvOpFSub:
        return error_of_sum(self, x[0], negated(self, x[1]), nearest);
    case SpvOpFMul:
        return fused(self, x[0], x[1], negated(self, nearest));
    case SpvOpFDiv:
        return real(self, SpvOpFMul, fused(self, negated(self, nearest), x[1], x[0]),
                    real(self, SCALAR_OPENCL + OpenCLstd_Sign, x[1], x[1]));
    case SCALAR_OPENCL + OpenCLstd_Sqrt:
        return fused(self, negated(self, nearest), nearest, x[0]);
    default: {
        uint32_t product = real(self, SpvOpFMul, x[0], x[1]);
        uint32_t rest = fused(self, x[0], x[1], negated(self, product));
        uint32_t low = real(self, SpvOpFAdd, x[2], rest);
        uint32_t high = real(self, SpvOpFAdd, product, low);
        return real(self, SpvOpFAdd,
                    real(self, SpvOpFAdd, real(self, SpvOpFSub, high, nearest),
                         error_of_sum(self, product, low, high)),
                    error_of_sum(self, x[2], rest, low));
    }
    }
}

/* The bytecode rounds to the nearest. In another mode, the result moves one step if it lies on the
 * wrong side of the exact one. */
void cuda_lower_rounded(lowering *self, cuda_call call)
{
    static const cuda_word functions[] = {{"add", SpvOpFAdd},
                                          {"sub", SpvOpFSub},
                                          {"mul", SpvOpFMul},
                                          {"div", SpvOpFDiv},
                                          {"rcp", SpvOpFDiv},
                                          {"sqrt", SCALAR_OPENCL + OpenCLstd_Sqrt},
                                          {"fma", SCALAR_OPENCL + OpenCLstd_Fma},
                                          {NULL, -1}};
    int64_t function = cuda_word_among(self, call, functions);
    int64_t mode = cuda_word_among(self, call, ROUNDINGS) - 1;
    value_type type = cuda_result_type(self);
    if (!number_is_float(type))
        llvm_mistyped(self);
    uint32_t x[OPERAND_COUNT], skipped = cuda_has_word(call, "rcp");
    x[0] = skipped ? ir_constant(self->ir, number_bits(1, type)) : llvm_scalar(self, 0);
    for (uint32_t i = 1; i < OPERAND_COUNT; i++)
        x[i] = i - skipped < llvm_operand_count(self) ? llvm_scalar(self, i - skipped) : x[0];
    uint32_t nearest = function == SCALAR_OPENCL + OpenCLstd_Fma ? fused(self, x[0], x[1], x[2])
                                                                 : real(self, function, x[0], x[1]);
    if (mode <= SpvFPRoundingModeRTE) {
        llvm_give(self, nearest);
        return;
    }
    uint32_t error = error_of(self, function, x, nearest), zero = ir_constant(self->ir, 0);
    if (mode == SpvFPRoundingModeRTZ)
        error = real(self, SpvOpFMul, error,
                     real(self, SCALAR_OPENCL + OpenCLstd_Sign, nearest, nearest));
    bool is_up = mode == SpvFPRoundingModeRTP;
    uint32_t moves = ir_apply(self->ir, is_up ? SpvOpFOrdGreaterThan : SpvOpFOrdLessThan, TYPE_I8,
                              type, error, zero);
    uint32_t towards = mode == SpvFPRoundingModeRTZ
                           ? zero
                           : ir_constant(self->ir, number_bits(is_up ? INFINITY : -INFINITY, type));
    llvm_give(self, ir_select(self->ir, type, moves,
                              real(self, SCALAR_OPENCL + OpenCLstd_Nextafter, nearest, towards),
                              nearest));
}

/* The low 24 bits of each operand, with or without a sign. */
void cuda_lower_multiply_24(lowering *self, cuda_call call)
{
    uint32_t factors[2];
    for (uint32_t i = 0; i < 2; i++)
        factors[i] = cuda_short_factor(self->ir, cuda_integer(self, i, TYPE_I32), call.argument);
    cuda_give_integer(self, TYPE_I32,
                      ir_binary(self->ir, OP_MULTIPLY, TYPE_I32, factors[0], factors[1]));
}

static const char *without_prefix(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : name;
}

bool cuda_lower_library_math(lowering *self, const char *name)
{
    name = without_prefix(without_prefix(name, "__nv_"), "__ocml_");
    name = without_prefix(without_prefix(name, "fast_"), "native_");
    size_t length = strcspn(name, "_");
    const char *suffix = name + length;
    if (llvm_operand_count(self) == 0 || !number_is_float(llvm_operand_type(self, 0)->scalar) ||
        (*suffix && strncmp(suffix, "_f", 2) != 0))
        return false;
    bool is_single = !*suffix && llvm_operand_type(self, 0)->scalar == TYPE_F32;
    if (is_single && (length == 0 || name[--length] != 'f'))
        return false;
    int64_t function = real_function(name, length);
    /* C's sincos stores both of its results. */
    if (function == NO_FUNCTION || llvm_result_type(self)->lane_count == 0)
        return false;
    apply(self, function, 0);
    return true;
}
