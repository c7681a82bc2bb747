/* Calls of functions that the module does not define: LLVM's intrinsics, printf, and the packed dot
 * products. */
#include "worker/front/spirv/private.h"

#include <spirv/unified1/OpenCL.std.h>
#include <string.h>

enum { FIRST = 4 };

static const struct {
    const char *name;
    uint32_t function, operands;
} intrinsics[] = {
    {"llvm.abs", OpenCLstd_SAbs, 1},          {"llvm.smax", OpenCLstd_SMax, 2},
    {"llvm.smin", OpenCLstd_SMin, 2},         {"llvm.umax", OpenCLstd_UMax, 2},
    {"llvm.umin", OpenCLstd_UMin, 2},         {"llvm.ctpop", OpenCLstd_Popcount, 1},
    {"llvm.ctlz", OpenCLstd_Clz, 1},          {"llvm.cttz", OpenCLstd_Ctz, 1},
    {"llvm.sadd.sat", OpenCLstd_SAdd_sat, 2}, {"llvm.uadd.sat", OpenCLstd_UAdd_sat, 2},
    {"llvm.ssub.sat", OpenCLstd_SSub_sat, 2}, {"llvm.usub.sat", OpenCLstd_USub_sat, 2},
    {"llvm.fmuladd", OpenCLstd_Mad, 3},       {"llvm.fma", OpenCLstd_Fma, 3},
    {"llvm.fabs", OpenCLstd_Fabs, 1},         {"llvm.sqrt", OpenCLstd_Sqrt, 1},
    {"llvm.maxnum", OpenCLstd_Fmax, 2},       {"llvm.minnum", OpenCLstd_Fmin, 2},
    {"llvm.copysign", OpenCLstd_Copysign, 2}, {"llvm.floor", OpenCLstd_Floor, 1},
    {"llvm.ceil", OpenCLstd_Ceil, 1},         {"llvm.trunc", OpenCLstd_Trunc, 1},
    {"llvm.rint", OpenCLstd_Rint, 1},         {"llvm.nearbyint", OpenCLstd_Rint, 1},
    {"llvm.round", OpenCLstd_Round, 1},       {"llvm.sin", OpenCLstd_Sin, 1},
    {"llvm.cos", OpenCLstd_Cos, 1},           {"llvm.exp", OpenCLstd_Exp, 1},
    {"llvm.exp2", OpenCLstd_Exp2, 1},         {"llvm.log", OpenCLstd_Log, 1},
    {"llvm.log2", OpenCLstd_Log2, 1},         {"llvm.log10", OpenCLstd_Log10, 1},
    {"llvm.pow", OpenCLstd_Pow, 2},           {"llvm.powi", OpenCLstd_Pown, 2},
};

/* An intrinsic's name goes on with the types that it is used at. */
static bool is_intrinsic(const char *name, const char *stem)
{
    size_t length = strlen(stem);
    return strncmp(name, stem, length) == 0 && (name[length] == '.' || !name[length]);
}

static bool is_hint(const char *name)
{
    return is_intrinsic(name, "llvm.dbg") || is_intrinsic(name, "llvm.lifetime") ||
           is_intrinsic(name, "llvm.experimental.noalias") || is_intrinsic(name, "llvm.prefetch") ||
           is_intrinsic(name, "llvm.donothing");
}

static void lower_memset(lowering *self)
{
    uint32_t start = spirv_pointer(self, FIRST), byte = spirv_scalar(self, FIRST + 1);
    ir_loop loop = ir_begin_loop(self->ir, spirv_scalar(self, FIRST + 2));
    spirv_store(self, TYPE_I8, ir_offset(self->ir, start, loop.index, 1), 0, byte);
    ir_end_loop(self->ir, loop);
}

static void lower_memcpy(lowering *self)
{
    instruction copy = {.op = OP_COPY, .type = TYPE_I8};
    copy.a = spirv_pointer(self, FIRST);
    copy.b = spirv_pointer(self, FIRST + 1);
    copy.c = spirv_scalar(self, FIRST + 2);
    ir_emit(self->ir, copy);
}

void spirv_lower_import(lowering *self, const char *name)
{
    for (size_t i = 0; i < sizeof intrinsics / sizeof *intrinsics; i++) {
        if (is_intrinsic(name, intrinsics[i].name)) {
            spirv_map(self, SCALAR_OPENCL + intrinsics[i].function, FIRST, intrinsics[i].operands,
                      spirv_result(self));
            return;
        }
    }
    if (is_intrinsic(name, "llvm.memset"))
        lower_memset(self);
    else if (is_intrinsic(name, "llvm.memcpy"))
        lower_memcpy(self);
    else if (is_intrinsic(name, "llvm.expect"))
        spirv_give_all(self, spirv_operand(self, FIRST));
    else if (is_intrinsic(name, "llvm.assume"))
        ir_emit(self->ir, (instruction){.op = OP_ASSUME, .a = spirv_scalar(self, FIRST)});
    else if (is_intrinsic(name, "llvm.trap") || strcmp(name, "llvm_trap") == 0)
        ir_emit(self->ir, (instruction){.op = OP_UNREACHABLE});
    else if (strcmp(name, "printf") == 0)
        spirv_print(self, FIRST + 1);
    else if (!is_hint(name) && !spirv_lower_packed_dot(self, name))
        spirv_fail(self, ERROR_UNSUPPORTED,
                   "the function %s is called, but is neither defined nor a supported built-in",
                   name);
}
