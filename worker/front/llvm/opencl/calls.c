/* Finds the built-in function that a call names, and lowers those that concern pointers or print.
 */
#include "worker/front/llvm/opencl/opencl.h"

enum { CLK_LOCAL_MEM_FENCE = 1, CLK_GLOBAL_MEM_FENCE = 2 };

bool opencl_lower_by(lowering *self, const opencl_rule *rules, const opencl_call *call)
{
    while (rules->name && strcmp(rules->name, call->name) != 0)
        rules++;
    if (rules->name)
        rules->lower(self, call, rules->detail);
    return rules->name != NULL;
}

static builtin_vector as_vector(lowering *self, llvm_value value)
{
    if (value.count == 0 || value.type->members)
        llvm_mistyped(self);
    return (builtin_vector){value.registers, value.count, value.type->scalar};
}

builtin_vector opencl_vector(lowering *self, uint32_t index, uint32_t count)
{
    builtin_vector vector = as_vector(self, llvm_operand(self, index));
    if (count && vector.count != count)
        llvm_mistyped(self);
    return vector;
}

builtin_vector opencl_spreadable(lowering *self, uint32_t index, uint32_t count)
{
    return opencl_vector(self, index, llvm_operand_type(self, index)->element ? count : 1);
}

builtin_vector opencl_result(lowering *self)
{
    return as_vector(self, llvm_result(self));
}

/* The register that holds the address_space which a generic pointer reaches. */
static uint32_t space_of_operand(lowering *self)
{
    LLVMTypeRef named = LLVMTypeOf(llvm_without_casts(llvm_source(self, 0)));
    uint32_t pointer = llvm_pointer(self, 0);
    address_space space = SPACE_GLOBAL;
    if (LLVMGetTypeKind(named) == LLVMPointerTypeKind &&
        llvm_space_of(self, LLVMGetPointerAddressSpace(named), &space))
        return ir_constant(self->ir, space);
    return ir_query(self->ir, QUERY_POINTER_SPACE, TYPE_I32, pointer);
}

static void lower_checked_cast(lowering *self, const opencl_call *call, int64_t wanted)
{
    (void)call;
    uint32_t space = space_of_operand(self);
    llvm_give(self, builtin_pointer_into(self->ir, wanted, space, llvm_pointer(self, 0)));
}

/* SPIR-V has the same flags as OpenCL, `shift` bits further up. */
static void lower_fence_flags(lowering *self, const opencl_call *call, int64_t shift)
{
    (void)call;
    uint32_t is_local =
        ir_binary_with(self->ir, OP_EQUAL, TYPE_I64, space_of_operand(self), SPACE_LOCAL);
    llvm_give(self, ir_select(self->ir, TYPE_I32, is_local,
                              ir_constant(self->ir, CLK_LOCAL_MEM_FENCE << shift),
                              ir_constant(self->ir, CLK_GLOBAL_MEM_FENCE << shift)));
}

static void lower_print(lowering *self, const opencl_call *call, int64_t first)
{
    (void)call;
    uint32_t count = 0, start = llvm_gather_operands(self, (uint32_t)first, &count);
    ir_emit(self->ir, (instruction){.op = OP_PRINT, .a = start, .b = count});
    llvm_give(self, ir_constant(self->ir, 0));
}

static void lower_hint(lowering *self, const opencl_call *call, int64_t detail)
{
    (void)self;
    (void)call;
    (void)detail;
}

static const opencl_rule rules[] = {
    {"__to_global", lower_checked_cast, SPACE_GLOBAL},
    {"__to_local", lower_checked_cast, SPACE_LOCAL},
    {"__to_private", lower_checked_cast, SPACE_PRIVATE},
    {"to_global", lower_checked_cast, SPACE_GLOBAL},
    {"to_local", lower_checked_cast, SPACE_LOCAL},
    {"to_private", lower_checked_cast, SPACE_PRIVATE},
    {"__spirv_GenericCastToPtrExplicit_ToGlobal", lower_checked_cast, SPACE_GLOBAL},
    {"__spirv_GenericCastToPtrExplicit_ToLocal", lower_checked_cast, SPACE_LOCAL},
    {"__spirv_GenericCastToPtrExplicit_ToPrivate", lower_checked_cast, SPACE_PRIVATE},
    {"get_fence", lower_fence_flags, 0},
    {"__spirv_GenericPtrMemSemantics", lower_fence_flags, 8},
    {"printf", lower_print, 1},
    {"__spirv_ocl_printf", lower_print, 1},
    {"prefetch", lower_hint},
    {"__spirv_ocl_prefetch", lower_hint},
    {NULL},
};

static bool lower_instruction(lowering *self, opencl_call *call)
{
    if (opencl_take(&call->name, "ocl_"))
        return opencl_lower_vector_access(self, call) || opencl_lower_spirv_library(self, call);
    return opencl_lower_spirv_work_item(self, call) || opencl_lower_spirv_atomic(self, call) ||
           opencl_lower_spirv_group(self, call) || opencl_lower_spirv_image(self, call) ||
           opencl_lower_spirv_scalar(self, call);
}

/* A plain name is a built-in's only where clang does not mangle it. */
bool llvm_lower_opencl_call(lowering *self, const char *name)
{
    opencl_call call = {name, {{.name = ""}, {.name = ""}}};
    bool is_mangled = opencl_demangle(self, name, &call);
    if (!is_mangled && strncmp(name, "__", 2) != 0 && strcmp(name, "printf") != 0)
        return false;
    if (opencl_lower_by(self, rules, &call))
        return true;
    if (opencl_take(&call.name, "__spirv_"))
        return lower_instruction(self, &call);
    return opencl_lower_work_item(self, &call) || opencl_lower_atomic(self, &call) ||
           opencl_lower_group(self, &call) || opencl_lower_image(self, &call) ||
           opencl_lower_vector_access(self, &call) || opencl_lower_conversion(self, &call) ||
           opencl_lower_library(self, &call);
}
