/* The markers of phasecheck's CUDA and HIP headers, and the intrinsics of both targets. */
#include "worker/front/llvm/private.h"

bool llvm_lower_cuda_call(lowering *self, const char *name)
{
    (void)self;
    (void)name;
    return false;
}

void llvm_describe_cuda_kernel(lowering *self, LLVMValueRef function, kernel_entry *kernel)
{
    (void)self;
    (void)function;
    (void)kernel;
}

const data_type *llvm_cuda_named_type(lowering *self, const char *name)
{
    (void)self;
    (void)name;
    return NULL;
}
