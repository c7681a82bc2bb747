/* What a kernel's attributes say of its launch. */
#include "worker/front/llvm/cuda/calls.h"

#include <stdlib.h>
#include <string.h>

enum { WARP_SIZE = 32, WIDE_WAVEFRONT = 64 };

static uint32_t size_of(LLVMValueRef constant)
{
    int64_t number = 0;
    return constant && llvm_integer_constant(constant, &number) && number > 0 &&
                   number <= UINT16_MAX
               ? (uint32_t)number
               : 0;
}

/* Up to three numbers with commas between them. */
static void read_sizes(const char *text, uint32_t sizes[3])
{
    for (int i = 0; text && *text && i < 3; i++) {
        char *end = NULL;
        unsigned long number = strtoul(text, &end, 10);
        sizes[i] = number <= UINT16_MAX ? (uint32_t)number : 0;
        text = *end == ',' ? end + 1 : NULL;
    }
}

/* Before LLVM 21, the sizes `name` + x, y and z are in a list of the module's. */
static void read_annotations(lowering *self, LLVMValueRef function, const char *name,
                             uint32_t sizes[3])
{
    LLVMModuleRef module = self->request->code;
    unsigned count = LLVMGetNamedMetadataNumOperands(module, "nvvm.annotations");
    LLVMValueRef *rows = READER_NEW(self, LLVMValueRef, count);
    LLVMGetNamedMetadataOperands(module, "nvvm.annotations", rows);
    size_t length = strlen(name);
    for (unsigned i = 0; i < count; i++) {
        llvm_node row = llvm_operands_of(self, rows[i]);
        for (unsigned at = 1; at + 1 < row.count && row.items[0] == function; at += 2) {
            const char *key = llvm_metadata_text(self, row.items[at]);
            if (key && strncmp(key, name, length) == 0 && key[length] >= 'x' && key[length] <= 'z')
                sizes[key[length] - 'x'] = size_of(row.items[at + 1]);
        }
    }
}

/* A dimension that is left out beside one that is given has size 1. */
static void complete(uint32_t sizes[3])
{
    bool has_any = sizes[0] || sizes[1] || sizes[2];
    for (int i = 0; has_any && i < 3; i++)
        sizes[i] += sizes[i] == 0;
}

static void describe_for_nvidia(lowering *self, LLVMValueRef function, kernel_entry *kernel)
{
    uint32_t most[3] = {0};
    read_sizes(llvm_text_attribute(self, function, "nvvm.maxntid"), most);
    read_annotations(self, function, "maxntid", most);
    complete(most);
    uint64_t volume = (uint64_t)most[0] * most[1] * most[2];
    kernel->largest_group = volume <= UINT16_MAX ? (uint32_t)volume : 0;
    read_sizes(llvm_text_attribute(self, function, "nvvm.reqntid"), kernel->required_local);
    read_annotations(self, function, "reqntid", kernel->required_local);
    kernel->sub_group_sizes = WARP_SIZE;
}

/* A source can be compiled for either size of wavefront, and a module has been for one. */
static void describe_for_amd(lowering *self, LLVMValueRef function, kernel_entry *kernel)
{
    uint32_t range[3] = {0};
    read_sizes(llvm_text_attribute(self, function, "amdgpu-flat-work-group-size"), range);
    kernel->largest_group = range[1];
    llvm_node required = llvm_attachment(self, function, "reqd_work_group_size");
    for (unsigned i = 0; i < required.count && i < 3; i++)
        kernel->required_local[i] = size_of(required.items[i]);
    const char *features = llvm_text_attribute(self, function, "target-features");
    kernel->sub_group_sizes = WARP_SIZE | WIDE_WAVEFRONT;
    if (self->request->is_as_written || !features)
        return;
    if (strstr(features, "+wavefrontsize64"))
        kernel->sub_group_sizes = WIDE_WAVEFRONT;
    else if (strstr(features, "+wavefrontsize32"))
        kernel->sub_group_sizes = WARP_SIZE;
}

void llvm_describe_cuda_kernel(lowering *self, LLVMValueRef function, kernel_entry *kernel)
{
    if (self->target == TARGET_NVPTX)
        describe_for_nvidia(self, function, kernel);
    else
        describe_for_amd(self, function, kernel);
    complete(kernel->required_local);
}
