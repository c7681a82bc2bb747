/* Finds a module's kernels, and lowers all that they reach. */
#include "worker/front/llvm/parts.h"
#include "worker/ir/verify.h"

#include <math.h>
#include <stdlib.h>

enum { WARP_SIZE = 32, LONG_WAVEFRONT = 64 };

static void read_target(lowering *self)
{
    static const struct {
        const char *name;
        llvm_target target;
        program_language language;
    } targets[] = {{"spir64", TARGET_SPIR, LANGUAGE_OF_FAMILY},
                   {"spir", TARGET_SPIR, LANGUAGE_OF_FAMILY},
                   {"nvptx64", TARGET_NVPTX, LANGUAGE_CUDA},
                   {"amdgcn", TARGET_AMDGCN, LANGUAGE_HIP}};
    const char *triple = LLVMGetTarget(self->request->code);
    size_t length = strcspn(triple, "-");
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++) {
        if (strlen(targets[i].name) != length || strncmp(triple, targets[i].name, length) != 0)
            continue;
        self->target = targets[i].target;
        self->module->code.language = targets[i].language;
        self->module->code.family = self->target == TARGET_SPIR ? FAMILY_OPENCL : FAMILY_PTX;
        return;
    }
    llvm_fail(self, ERROR_UNSUPPORTED,
              "the module's target is not spir64, spir, nvptx64 or amdgcn");
}

/* A module that states no layout has that of its target, which for these sizes is all that can
 * differ from LLVM's default. */
static void read_layout(lowering *self)
{
    LLVMModuleRef code = self->request->code;
    if (!LLVMGetDataLayoutStr(code)[0]) {
        const char *triple = LLVMGetTarget(code);
        bool is_short = strcspn(triple, "-") == strlen("spir");
        LLVMSetDataLayout(code, is_short ? "e-p:32:32-i64:64" : "e-i64:64");
    }
    self->layout = LLVMGetModuleDataLayout(code);
    if (LLVMByteOrder(self->layout) != LLVMLittleEndian)
        llvm_fail(self, ERROR_UNSUPPORTED, "a big-endian module is not supported");
}

/* Up to LLVM 19, each is a function and then pairs such as "maxntidx" and 256. */
static void read_annotation(lowering *self, llvm_node annotation)
{
    if (!annotation.count || !annotation.items[0] || !LLVMIsAFunction(annotation.items[0]))
        return;
    llvm_global *function = llvm_global_of(self, annotation.items[0]);
    for (unsigned i = 1; i + 1 < annotation.count; i += 2) {
        const char *key = llvm_metadata_text(self, annotation.items[i]);
        int64_t number = 0;
        if (!key || !annotation.items[i + 1] ||
            !llvm_integer_constant(annotation.items[i + 1], &number))
            continue;
        size_t stem = strlen("maxntid");
        unsigned dimension = strlen(key) == stem + 1 ? (unsigned)(key[stem] - 'x') : 3;
        function->is_kernel |= strcmp(key, "kernel") == 0 && number;
        if (dimension < 3 && strncmp(key, "maxntid", stem) == 0)
            function->most_items[dimension] = (uint32_t)number;
        if (dimension < 3 && strncmp(key, "reqntid", stem) == 0)
            function->required_items[dimension] = (uint32_t)number;
    }
}

/* Gives the number that the module defines. */
static size_t find_kernels(lowering *self)
{
    static const char name[] = "nvvm.annotations";
    LLVMModuleRef code = self->request->code;
    unsigned count = LLVMGetNamedMetadataNumOperands(code, name);
    LLVMValueRef *annotations = READER_NEW(self, LLVMValueRef, count);
    LLVMGetNamedMetadataOperands(code, name, annotations);
    for (unsigned i = 0; i < count; i++)
        read_annotation(self, llvm_operands_of(self, annotations[i]));
    size_t defined = 0;
    for (LLVMValueRef each = LLVMGetFirstFunction(code); each; each = LLVMGetNextFunction(each)) {
        unsigned convention = LLVMGetFunctionCallConv(each);
        llvm_global_of(self, each)->is_kernel |= convention == LLVMSPIRKERNELCallConv ||
                                                 convention == LLVMPTXKernelCallConv ||
                                                 convention == LLVMAMDGPUKERNELCallConv;
        defined += llvm_global_of(self, each)->is_kernel && !LLVMIsDeclaration(each);
    }
    return defined;
}

/* From an attribute such as "nvvm.maxntid"="16,16". */
static void read_numbers(lowering *self, LLVMValueRef function, const char *name, uint32_t *numbers)
{
    const char *at = llvm_text_attribute(self, function, name);
    for (int i = 0; at && *at && i < 3; i++, at += strcspn(at, ","), at += *at == ',')
        numbers[i] = (uint32_t)strtoul(at, NULL, 10);
}

static void read_launch_bounds(lowering *self, LLVMValueRef function, kernel_entry *kernel)
{
    llvm_global *bounds = llvm_global_of(self, function);
    uint32_t range[3] = {0};
    read_numbers(self, function, "nvvm.maxntid", bounds->most_items);
    read_numbers(self, function, "nvvm.reqntid", bounds->required_items);
    read_numbers(self, function, "amdgpu-flat-work-group-size", range);
    llvm_node required = llvm_attachment(self, function, "reqd_work_group_size");
    for (unsigned i = 0; i < required.count && i < 3; i++) {
        int64_t size = 0;
        if (required.items[i] && llvm_integer_constant(required.items[i], &size))
            bounds->required_items[i] = (uint32_t)size;
    }
    kernel->largest_group = bounds->most_items[0] ? 1 : range[1];
    for (int i = 0; i < 3; i++) {
        kernel->largest_group *= bounds->most_items[i] ? bounds->most_items[i] : 1;
        if (bounds->required_items[0])
            kernel->required_local[i] = bounds->required_items[i] ? bounds->required_items[i] : 1;
    }
    kernel->sub_group_sizes = WARP_SIZE | (self->target == TARGET_AMDGCN ? LONG_WAVEFRONT : 0);
}

/* From version 21, clang puts the code of an OpenCL kernel in a function that the kernel calls. */
static LLVMValueRef body_of(lowering *self, LLVMValueRef kernel)
{
    const char *name =
        arena_format(self->mem, "__clang_ocl_kern_imp_%s", llvm_symbol(self, kernel));
    LLVMValueRef body =
        LLVMGetNamedFunction(self->request->code, ir_allocated(self->ir, (void *)name));
    if (!body || LLVMIsDeclaration(body) ||
        !(self->request->is_as_written ||
          llvm_attribute(kernel, LLVMAttributeFunctionIndex, "optnone")) ||
        LLVMGlobalGetValueType(body) != LLVMGlobalGetValueType(kernel))
        return kernel;
    return body;
}

static void read_parameters(lowering *self, void *kernel)
{
    llvm_read_parameters(self, kernel);
}

static void add_kernel(lowering *self, LLVMValueRef function)
{
    LLVMValueRef body = body_of(self, function);
    const char *symbol = llvm_symbol(self, function);
    kernel_entry kernel = {.function = llvm_function_index(self, body),
                           .at = ir_position(self->ir, llvm_function_place(self, body))};
    program_function *lowered = &self->module->code.functions.items[kernel.function];
    kernel.name =
        self->target == TARGET_SPIR || strncmp(symbol, "_Z", 2) != 0 ? symbol : lowered->name;
    kernel.symbol = strcmp(symbol, kernel.name) != 0 ? symbol : NULL;
    lowered->name = kernel.name;
    if (self->target != TARGET_SPIR)
        read_launch_bounds(self, function, &kernel);
    kernel.problem = llvm_try(self, read_parameters, &kernel);
    READER_ADD(self, self->module->kernels, kernel);
}

static void lower_function(lowering *self, void *index)
{
    llvm_lower_function(self, *(const uint32_t *)index);
}

typedef struct {
    LLVMValueRef function;
    kernel_entry *kernel;
} described;

static void describe_kernel(lowering *self, void *argument)
{
    const described *one = argument;
    self->op = one->function;
    self->ir->place = llvm_function_place(self, one->function);
    (self->target == TARGET_SPIR ? llvm_describe_opencl_kernel
                                 : llvm_describe_cuda_kernel)(self, one->function, one->kernel);
}

static void finish_kernel(lowering *self, LLVMValueRef function, kernel_entry *kernel)
{
    const ir_call_node *node = &self->graph.items[kernel->function];
    kernel->dimensions = node->dimensions ? node->dimensions : 1;
    if (!kernel->problem)
        kernel->problem = llvm_try(self, describe_kernel, &(described){function, kernel});
    if (!kernel->problem)
        kernel->problem = node->problem;
}

/* Tells whether another part follows. */
static bool lower_module(lowering *self)
{
    LLVMModuleRef code = self->request->code;
    LIST(LLVMValueRef) kernels = {0};
    read_target(self);
    read_layout(self);
    llvm_prepare_notes(code);
    llvm_find_main_file(self);
    size_t seen = 0, count = find_kernels(self), most = self->request->kernels_in_a_part;
    self->is_divided = self->target == TARGET_SPIR && most && count > most;
    llvm_create_globals(self);
    for (LLVMValueRef each = LLVMGetFirstFunction(code); each; each = LLVMGetNextFunction(each)) {
        if (llvm_global_of(self, each)->is_kernel && !LLVMIsDeclaration(each) &&
            (!most || !self->is_divided || seen++ / most == self->request->part)) {
            READER_ADD(self, kernels, each);
            add_kernel(self, each);
        }
    }
    llvm_tell_overloads_apart(self);
    self->converts_branches = self->target == TARGET_SPIR && llvm_opencl_has_shuffles(self);
    for (uint32_t i = 0; i < self->functions.count; i++) {
        const error_info *problem = llvm_try(self, lower_function, &i);
        self->graph.items[i].problem = problem;
    }
    ir_check_calls(self->ir, self->graph.items);
    for (size_t i = 0; i < kernels.count; i++)
        finish_kernel(self, kernels.items[i], &self->module->kernels.items[i]);
    self->module->uniform_groups_reason = self->target == TARGET_SPIR
                                              ? llvm_opencl_uniform_groups(self)
                                          : self->target == TARGET_NVPTX ? "CUDA"
                                                                         : "HIP";
    return self->is_divided && count > (self->request->part + 1) * most;
}

bool llvm_lower(kernel_module *module, bool *has_next_part, const llvm_request *request, arena *mem,
                error_info *err)
{
    *module = (kernel_module){.code = {.file = "", .has_placement = true}};
    jmp_buf escape;
    /* The checker ends this program when its time is up. */
    ir_builder builder = {&module->code, mem, err, &escape, .deadline = INFINITY};
    lowering self = {request, module,   mem,
                     err,     &builder, .context = LLVMGetModuleContext(request->code)};
    if (setjmp(escape))
        return false;
    *has_next_part = lower_module(&self);
    return verify_module(module, mem, err);
}
