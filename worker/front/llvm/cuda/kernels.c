/* Finishes a kernel of CUDA or HIP. */
#include "worker/front/llvm/private.h"

#include <string.h>

enum { SHORT_WAVEFRONT = 32, LONG_WAVEFRONT = 64 };

/* A source can be compiled for either size of wavefront, and a module has been for one. */
void llvm_describe_cuda_kernel(lowering *self, LLVMValueRef function, kernel_entry *kernel)
{
    for (size_t i = 0; i < kernel->parameters.count; i++)
        llvm_check_cuda_input(self, kernel->parameters.items[i].name,
                              kernel->parameters.items[i].type);
    const char *features = llvm_text_attribute(self, function, "target-features");
    if (self->target != TARGET_AMDGCN || self->request->is_as_written || !features)
        return;
    if (strstr(features, "+wavefrontsize64"))
        kernel->sub_group_sizes = LONG_WAVEFRONT;
    else if (strstr(features, "+wavefrontsize32"))
        kernel->sub_group_sizes = SHORT_WAVEFRONT;
}
