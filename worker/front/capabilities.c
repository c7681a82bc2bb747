#include "worker/front/capabilities.h"

#include <spirv/unified1/spirv.h>
#include <string.h>

#define CAPABILITY(name)                                                                           \
    {                                                                                              \
        SpvCapability##name, #name                                                                 \
    }

/* The reader judges a module by its instructions, and not by what it declares. These are the
 * capabilities whose instructions for compute it has. */
static const struct {
    uint32_t number;
    const char *name;
} spirv_capabilities[] = {
    CAPABILITY(Shader),
    CAPABILITY(Kernel),
    CAPABILITY(Addresses),
    CAPABILITY(Linkage),
    CAPABILITY(GenericPointer),
    CAPABILITY(Vector16),
    CAPABILITY(Float16Buffer),
    CAPABILITY(Float16),
    CAPABILITY(Float64),
    CAPABILITY(Int8),
    CAPABILITY(Int16),
    CAPABILITY(Int64),
    CAPABILITY(Int64Atomics),
    CAPABILITY(ImageBasic),
    CAPABILITY(ImageReadWrite),
    CAPABILITY(LiteralSampler),
    CAPABILITY(Groups),
    CAPABILITY(VulkanMemoryModel),
    CAPABILITY(VulkanMemoryModelDeviceScope),
    CAPABILITY(VariablePointers),
    CAPABILITY(VariablePointersStorageBuffer),
    CAPABILITY(StorageBuffer8BitAccess),
    CAPABILITY(StorageBuffer16BitAccess),
    CAPABILITY(AtomicFloat32AddEXT),
    CAPABILITY(AtomicFloat64AddEXT),
    CAPABILITY(AtomicFloat32MinMaxEXT),
    CAPABILITY(AtomicFloat64MinMaxEXT),
};
enum { SPIRV_CAPABILITY_COUNT = sizeof spirv_capabilities / sizeof *spirv_capabilities };

static const char *const extensions[] = {"SPV_KHR_vulkan_memory_model",
                                         "SPV_KHR_storage_buffer_storage_class",
                                         "SPV_KHR_variable_pointers",
                                         "SPV_KHR_8bit_storage",
                                         "SPV_KHR_16bit_storage",
                                         "SPV_KHR_non_semantic_info",
                                         "SPV_KHR_no_integer_wrap_decoration",
                                         "SPV_EXT_shader_atomic_float_add",
                                         "SPV_EXT_shader_atomic_float_min_max",
                                         NULL};

static const char QUEUE_FAMILY[] = "queue_family";

const char *capabilities_spirv_name(uint32_t capability)
{
    for (size_t i = 0; i < SPIRV_CAPABILITY_COUNT; i++)
        if (spirv_capabilities[i].number == capability)
            return spirv_capabilities[i].name;
    return NULL;
}

static bool list(json_t *lists, const char *key, const char *name)
{
    return (json_object_get(lists, key) || json_object_set_new(lists, key, json_array()) == 0) &&
           json_array_append_new(json_object_get(lists, key), json_string(name)) == 0;
}

json_t *capabilities_describe(void)
{
    json_t *lists = json_object();
    bool ok = true;
    for (int dialect = DIALECT_UNKNOWN + 1; dialect < DIALECT_COUNT; dialect++)
        ok &= list(lists, "dialects", litmus_dialect_name(dialect));
    for (int order = ORDER_RELAXED; order < ORDER_COUNT; order++)
        ok &= list(lists, "orders", program_order_name(order));
    for (int scope = SCOPE_WORK_ITEM; scope < SCOPE_COUNT; scope++)
        ok &= list(lists, "scopes", program_scope_name(scope));
    ok &= list(lists, "scopes", QUEUE_FAMILY);
    for (size_t i = 0; i < SPIRV_CAPABILITY_COUNT; i++)
        ok &= list(lists, "spirv_capabilities", spirv_capabilities[i].name);
    for (size_t i = 0; extensions[i]; i++)
        ok &= list(lists, "spirv_extensions", extensions[i]);
    for (size_t i = 0; spirv_builtin_name(i); i++)
        ok &= list(lists, "builtins", spirv_builtin_name(i));
    for (size_t i = 0; litmus_instruction_name(DIALECT_PTX, i); i++)
        ok &= list(lists, "ptx_instructions", litmus_instruction_name(DIALECT_PTX, i));
    for (size_t i = 0; litmus_instruction_name(DIALECT_VULKAN, i); i++)
        ok &= list(lists, "vulkan_instructions", litmus_instruction_name(DIALECT_VULKAN, i));
    if (ok)
        return lists;
    json_decref(lists);
    return NULL;
}

typedef struct {
    LIST(const char *) names;
    arena *report;
    bool failed;
} needs;

static void need(needs *self, const char *kind, const char *name)
{
    size_t size = strlen(kind) + strlen(name) + 1;
    char *text = arena_alloc(self->report, size, 1);
    if (text)
        memcpy(stpcpy(text, kind), name, strlen(name) + 1);
    self->failed |= !text || !LIST_ADD(self->report, self->names, text);
}

static bool finish(needs *self, check_result *result, const program *code, bool *const *is_reached)
{
    unsigned orders = 0, scopes = 0;
    for (size_t f = 0; f < code->functions.count; f++) {
        const program_function *body = &code->functions.items[f];
        for (uint32_t i = 0; (!is_reached || is_reached[f]) && i < body->length; i++) {
            const instruction *step = &body->code[i];
            if (step->op < OP_LOAD || step->op > OP_BARRIER || !step->order)
                continue;
            orders |= 1U << step->order | (step->op == OP_COMPARE_EXCHANGE) << step->failure_order;
            scopes |= 1U << (step->tags & TAG_QUEUE_FAMILY ? SCOPE_COUNT : step->scope);
        }
    }
    for (int order = ORDER_RELAXED; order < ORDER_COUNT; order++)
        if (orders >> order & 1)
            need(self, "order:", program_order_name(order));
    for (int scope = SCOPE_WORK_ITEM; scope <= SCOPE_COUNT; scope++)
        if (scopes >> scope & 1 && (code->has_placement || is_reached))
            need(self, "scope:", scope < SCOPE_COUNT ? program_scope_name(scope) : QUEUE_FAMILY);
    result->capabilities = self->names.items;
    result->capability_count = self->names.count;
    return !self->failed;
}

bool capabilities_note_litmus(check_result *result, const litmus_test *test, arena *report)
{
    needs self = {.report = report};
    need(&self, "dialect:", litmus_dialect_name(test->dialect));
    return finish(&self, result, &test->code, NULL);
}

bool capabilities_note_kernel(check_result *result, const kernel_module *module,
                              bool *const *is_reached, arena *report)
{
    needs self = {.report = report};
    for (size_t i = 0; i < module->declared.count; i++)
        need(&self, "", module->declared.items[i]);
    return finish(&self, result, &module->code, is_reached);
}
