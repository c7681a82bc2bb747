/* What the rest of a CUDA or HIP file says about its kernels. */
#ifndef WORKER_FRONT_LLVM_HOST_CODE_H
#define WORKER_FRONT_LLVM_HOST_CODE_H

#include "worker/ir/module.h"

#include <llvm-c/Types.h>

/* Fills each kernel's `sites`, and each variable's `is_named_by_host`. It changes `host`. */
bool host_code_read(kernel_module *module, LLVMModuleRef host, arena *mem, error_info *err);

/* Gives each instance of a template that the user asked for the name that they wrote, which may
 * leave out defaults, or use the file's constants. See toolchain/cuda.c. */
bool host_code_name_instances(kernel_module *module, LLVMModuleRef device, arena *mem,
                              error_info *err);

#endif
