/* What the metadata of an OpenCL kernel says of its launch and its parameters. */
#include "worker/front/llvm/opencl/opencl.h"
#include "worker/front/llvm/parts.h"

#include <stdlib.h>

enum { SUBPROGRAM_TYPE = 4 };

static void read_sizes(lowering *self, LLVMValueRef function, const char *kind, uint32_t *sizes,
                       unsigned count)
{
    llvm_node stated = llvm_attachment(self, function, kind);
    for (unsigned i = 0; i < count && stated.count; i++) {
        int64_t size = 1;
        if (i < stated.count && stated.items[i])
            llvm_integer_constant(stated.items[i], &size);
        sizes[i] = (uint32_t)size;
    }
}

static const char *text_at(lowering *self, llvm_node list, size_t index)
{
    const char *text = index < list.count ? llvm_metadata_text(self, list.items[index]) : NULL;
    return text ? text : "";
}

/* From a name such as `uint4`, `_Atomic(int)` or `uint __attribute__((ext_vector_type(4)))`. */
static const data_type *number_named(lowering *self, const char *name)
{
    static const opencl_word scalars[] = {
        {"char", TYPE_I8},  {"short", TYPE_I16}, {"int", TYPE_I32},    {"long", TYPE_I64},
        {"half", TYPE_F16}, {"float", TYPE_F32}, {"double", TYPE_F64}, {NULL}};
    data_type data = {.is_atomic = opencl_take(&name, "_Atomic(")};
    data.is_unsigned = opencl_take(&name, "unsigned ") || opencl_take(&name, "u");
    int64_t scalar = 0;
    if (!opencl_take_word(&name, scalars, &scalar))
        return NULL;
    data.scalar = (value_type)scalar;
    data.size = program_type_size(data.scalar);
    opencl_take(&name, " __attribute__((ext_vector_type(");
    char *end = NULL;
    unsigned long count = strtoul(name, &end, 10);
    end += strspn(end, ")");
    if ((*end && strcmp(end, "*") != 0) || count > 16)
        return NULL;
    const data_type *element = llvm_copy_data(self, data);
    data.kind = DATA_VECTOR;
    data.element = element;
    data.count = (uint32_t)count;
    data.size *= count == 3 ? 4 : count;
    return count ? llvm_copy_data(self, data) : element;
}

/* The module has a struct's type only if its code uses that. */
static const data_type *struct_named(lowering *self, const char *name)
{
    static const char *const kinds[] = {"struct", "union"};
    if (!opencl_take(&name, "struct "))
        opencl_take(&name, "union ");
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        char *full = ir_allocated(
            self->ir, arena_format(self->mem, "%s.%.*s", kinds[i], (int)strcspn(name, "*"), name));
        LLVMTypeRef code = LLVMGetTypeByName2(self->context, full);
        if (code && LLVMTypeIsSized(code) && LLVMABISizeOfType(self->layout, code) &&
            !strstr(name, "**"))
            return llvm_best_data(self, NULL, llvm_type_of(self, code));
    }
    return NULL;
}

/* An image, or with NULL a sampler. Each takes a whole register, also with 32-bit addresses. */
static const data_type *handle_data(lowering *self, const builtin_image *image)
{
    data_type data = {.kind = image ? DATA_IMAGE : DATA_SAMPLER,
                      .size = sizeof(int64_t),
                      .scalar = image ? TYPE_POINTER : TYPE_I64};
    if (image)
        data.count = image->is_array ? 3 : image->dimensions;
    return llvm_copy_data(self, data);
}

const data_type *llvm_opencl_opaque_data(lowering *self, LLVMTypeRef type)
{
    const char *name = LLVMGetTargetExtTypeName(type);
    builtin_image image;
    if (strcmp(name, "spirv.Image") == 0 && opencl_image_typed(type, &image))
        return handle_data(self, &image);
    return strcmp(name, "spirv.Sampler") == 0 ? handle_data(self, NULL) : NULL;
}

/* With typed pointers, an image or a sampler was a pointer to an opaque struct. */
static const data_type *opaque_named(lowering *self, const char *name)
{
    builtin_image image;
    if (!strchr(name, '*') && opencl_image_named(name, &image))
        return handle_data(self, &image);
    return strcmp(name, "sampler_t") == 0 ? handle_data(self, NULL) : NULL;
}

static const data_type *refined(lowering *self, const data_type *type, const char *name)
{
    const data_type *named = number_named(self, name);
    if (type->kind != DATA_POINTER)
        return named && named->kind == type->kind && named->size == type->size &&
                       named->scalar == type->scalar && named->count == type->count
                   ? named
                   : type;
    named = named ? named : struct_named(self, name);
    data_type *pointer = llvm_copy_data(self, *type);
    pointer->element = named && strchr(name, '*') ? named : type->element;
    return pointer;
}

static bool has_declared_types(lowering *self, LLVMValueRef function)
{
    LLVMValueRef type = llvm_debug_link(self, llvm_subprogram(self, function), SUBPROGRAM_TYPE);
    return llvm_operands_of(self, llvm_debug_link(self, type, llvm_base_type_operand())).count > 1;
}

static void describe_parameters(lowering *self, LLVMValueRef function, kernel_entry *kernel)
{
    llvm_node names = llvm_attachment(self, function, "kernel_arg_name");
    llvm_node types = llvm_attachment(self, function, "kernel_arg_base_type");
    if (!types.count)
        types = llvm_attachment(self, function, "kernel_arg_type");
    bool is_declared = has_declared_types(self, function);
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        kernel_parameter *parameter = &kernel->parameters.items[i];
        const char *name = text_at(self, names, i), *type = text_at(self, types, i);
        const data_type *opaque =
            parameter->type->kind == DATA_POINTER ? opaque_named(self, type) : NULL;
        if (name[0] && !is_declared)
            parameter->name = name;
        if (opaque || !is_declared)
            parameter->type = opaque ? opaque : refined(self, parameter->type, type);
    }
}

void llvm_describe_opencl_kernel(lowering *self, LLVMValueRef function, kernel_entry *kernel)
{
    read_sizes(self, function, "reqd_work_group_size", kernel->required_local, 3);
    read_sizes(self, function, "intel_reqd_sub_group_size", &kernel->required_sub_group, 1);
    describe_parameters(self, function, kernel);
}

const char *llvm_opencl_uniform_groups(lowering *self)
{
    const char *reason = NULL;
    for (LLVMValueRef each = LLVMGetFirstFunction(self->request->code); each;
         each = LLVMGetNextFunction(each)) {
        if (LLVMGetFunctionCallConv(each) != LLVMSPIRKERNELCallConv || LLVMIsDeclaration(each))
            continue;
        const char *stated = llvm_text_attribute(self, each, "uniform-work-group-size");
        if (!stated || strcmp(stated, "false") == 0)
            return NULL;
        reason = "the kernel's attribute uniform-work-group-size";
    }
    return reason;
}
