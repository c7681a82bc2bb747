#include "worker/front/spirv/supported.h"

#include <spirv/unified1/spirv.h>

#define CAPABILITY(name) #name, SpvCapability##name
#define BUILTIN(name) #name, SpvBuiltIn##name

/* The reader accepts or refuses a module by its instructions, whatever it declares. These are the
 * capabilities whose compute instructions it knows. */
const spirv_feature spirv_capabilities[] = {
    {CAPABILITY(Shader)},
    {CAPABILITY(Kernel)},
    {CAPABILITY(Addresses)},
    {CAPABILITY(Linkage)},
    {CAPABILITY(GenericPointer)},
    {CAPABILITY(Vector16)},
    {CAPABILITY(Float16Buffer)},
    {CAPABILITY(Float16)},
    {CAPABILITY(Float64)},
    {CAPABILITY(Int8)},
    {CAPABILITY(Int16)},
    {CAPABILITY(Int64)},
    {CAPABILITY(Int64Atomics)},
    {CAPABILITY(ImageBasic)},
    {CAPABILITY(ImageReadWrite)},
    {CAPABILITY(LiteralSampler)},
    {CAPABILITY(Groups)},
    {CAPABILITY(VulkanMemoryModel)},
    {CAPABILITY(VulkanMemoryModelDeviceScope)},
    {CAPABILITY(VariablePointers)},
    {CAPABILITY(VariablePointersStorageBuffer)},
    {CAPABILITY(StorageBuffer8BitAccess)},
    {CAPABILITY(StorageBuffer16BitAccess)},
    {CAPABILITY(AtomicFloat32AddEXT)},
    {CAPABILITY(AtomicFloat64AddEXT)},
    {CAPABILITY(AtomicFloat32MinMaxEXT)},
    {CAPABILITY(AtomicFloat64MinMaxEXT)},
    {CAPABILITY(ExpectAssumeKHR)},
    {CAPABILITY(DotProduct)},
    {CAPABILITY(DotProductInputAll)},
    {CAPABILITY(DotProductInput4x8Bit)},
    {CAPABILITY(DotProductInput4x8BitPacked)},
    {NULL},
};

const spirv_feature spirv_builtins[] = {
    {BUILTIN(GlobalInvocationId), QUERY_GLOBAL_ID},
    {BUILTIN(LocalInvocationId), QUERY_LOCAL_ID},
    {BUILTIN(WorkgroupId), QUERY_GROUP_ID},
    {BUILTIN(GlobalSize), QUERY_GLOBAL_SIZE},
    {BUILTIN(WorkgroupSize), QUERY_LOCAL_SIZE},
    {BUILTIN(EnqueuedWorkgroupSize), QUERY_ENQUEUED_LOCAL_SIZE},
    {BUILTIN(NumWorkgroups), QUERY_GROUP_COUNT},
    {BUILTIN(GlobalOffset), QUERY_GLOBAL_OFFSET},
    {BUILTIN(WorkDim), QUERY_DIMENSIONS},
    {BUILTIN(GlobalLinearId), QUERY_GLOBAL_LINEAR_ID},
    {BUILTIN(LocalInvocationIndex), QUERY_LOCAL_LINEAR_ID},
    {BUILTIN(SubgroupSize), QUERY_SUB_GROUP_SIZE},
    {BUILTIN(SubgroupMaxSize), QUERY_MAX_SUB_GROUP_SIZE},
    {BUILTIN(NumSubgroups), QUERY_SUB_GROUP_COUNT},
    {BUILTIN(SubgroupId), QUERY_SUB_GROUP_ID},
    {BUILTIN(SubgroupLocalInvocationId), QUERY_SUB_GROUP_LOCAL_ID},
    {NULL},
};

const char *const spirv_extensions[] = {"SPV_KHR_vulkan_memory_model",
                                        "SPV_KHR_expect_assume",
                                        "SPV_KHR_integer_dot_product",
                                        "SPV_KHR_storage_buffer_storage_class",
                                        "SPV_KHR_variable_pointers",
                                        "SPV_KHR_8bit_storage",
                                        "SPV_KHR_16bit_storage",
                                        "SPV_KHR_non_semantic_info",
                                        "SPV_KHR_no_integer_wrap_decoration",
                                        "SPV_EXT_shader_atomic_float_add",
                                        "SPV_EXT_shader_atomic_float_min_max",
                                        NULL};

const spirv_feature *spirv_find_feature(const spirv_feature *table, uint32_t number)
{
    while (table->name && table->number != number)
        table++;
    return table;
}
