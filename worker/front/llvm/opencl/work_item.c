/* The functions that tell a work-item about itself, and SPIR-V's built-in variables. */
#include "worker/front/llvm/opencl/opencl.h"
#include "worker/front/llvm/parts.h"
#include "worker/front/spirv/supported.h"

enum { ENQUEUED_SUB_GROUPS = QUERY_COUNT, NO_QUERY };

static const opencl_word functions[] = {
    {"global_id", QUERY_GLOBAL_ID},
    {"local_id", QUERY_LOCAL_ID},
    {"group_id", QUERY_GROUP_ID},
    {"global_size", QUERY_GLOBAL_SIZE},
    {"local_size", QUERY_LOCAL_SIZE},
    {"enqueued_local_size", QUERY_ENQUEUED_LOCAL_SIZE},
    {"num_groups", QUERY_GROUP_COUNT},
    {"global_offset", QUERY_GLOBAL_OFFSET},
    {"work_dim", QUERY_DIMENSIONS},
    {"global_linear_id", QUERY_GLOBAL_LINEAR_ID},
    {"local_linear_id", QUERY_LOCAL_LINEAR_ID},
    {"sub_group_size", QUERY_SUB_GROUP_SIZE},
    {"max_sub_group_size", QUERY_MAX_SUB_GROUP_SIZE},
    {"num_sub_groups", QUERY_SUB_GROUP_COUNT},
    {"sub_group_id", QUERY_SUB_GROUP_ID},
    {"sub_group_local_id", QUERY_SUB_GROUP_LOCAL_ID},
    {"enqueued_num_sub_groups", ENQUEUED_SUB_GROUPS},
    {NULL},
};

static int64_t query_of_variable(const char *name)
{
    if (!opencl_take(&name, "BuiltIn"))
        return NO_QUERY;
    for (const spirv_feature *each = spirv_builtins; each->name; each++)
        if (strcmp(each->name, name) == 0)
            return each->query;
    return strcmp(name, "NumEnqueuedSubgroups") == 0 ? ENQUEUED_SUB_GROUPS : NO_QUERY;
}

static uint32_t ask(lowering *self, int64_t query, value_type type, uint32_t dimension)
{
    if (query == ENQUEUED_SUB_GROUPS)
        return builtin_enqueued_sub_groups(self->ir, type);
    for (const spirv_feature *each = spirv_builtins; each->name; each++)
        if (each->query == query)
            llvm_declare_need(
                self, ir_allocated(self->ir, arena_format(self->mem, "builtin:%s", each->name)));
    return builtin_ask_at(self->ir, query, type, dimension);
}

static void lower_query(lowering *self, int64_t query)
{
    uint32_t dimension = query < QUERY_DIMENSIONS ? llvm_scalar(self, 0) : ir_constant(self->ir, 0);
    llvm_give(self, ask(self, query, llvm_result_type(self)->scalar, dimension));
}

bool opencl_lower_work_item(lowering *self, const opencl_call *call)
{
    const char *name = call->name;
    int64_t query = 0;
    if (!opencl_take(&name, "get_") || !opencl_take_word(&name, functions, &query) || *name)
        return false;
    lower_query(self, query);
    return true;
}

bool opencl_lower_spirv_work_item(lowering *self, const opencl_call *call)
{
    int64_t query = query_of_variable(call->name);
    if (query != NO_QUERY)
        lower_query(self, query);
    return query != NO_QUERY;
}

bool llvm_is_opencl_variable(LLVMValueRef value)
{
    size_t length = 0;
    const char *name = LLVMIsAGlobalVariable(value) ? LLVMGetValueName2(value, &length) : "";
    return opencl_take(&name, "__spirv_BuiltIn");
}

bool llvm_lower_opencl_load(lowering *self)
{
    LLVMValueRef variable = llvm_without_casts(llvm_source(self, 0));
    int64_t offset = 0;
    if (LLVMIsAConstantExpr(variable) && llvm_opcode(variable) == LLVMGetElementPtr &&
        llvm_fixed_offset(self, variable, &offset))
        variable = llvm_without_casts(LLVMGetOperand(variable, 0));
    if (!llvm_is_opencl_variable(variable))
        return false;
    int64_t query = query_of_variable(llvm_symbol(self, variable) + strlen("__spirv_"));
    if (query == NO_QUERY)
        return false;
    builtin_vector result = opencl_result(self);
    for (uint32_t i = 0; i < result.count; i++)
        result.registers[i] =
            ask(self, query, result.type,
                ir_constant(self->ir, offset / program_type_size(result.type) + i));
    return true;
}
