/* OpenCL C's built-in functions and the metadata of its kernels. */
#include "worker/front/llvm/private.h"

bool llvm_lower_opencl_call(lowering *self, const char *name)
{
    (void)self;
    (void)name;
    return false;
}

void llvm_describe_opencl_kernel(lowering *self, LLVMValueRef function, kernel_entry *kernel)
{
    (void)self;
    (void)function;
    (void)kernel;
}
