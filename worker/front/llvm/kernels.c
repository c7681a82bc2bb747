/* Finds a module's kernels, and lowers all that they reach. */
#include "worker/front/llvm/private.h"

bool llvm_lower(kernel_module *module, const llvm_request *request, arena *mem, error_info *err)
{
    (void)module;
    (void)request;
    (void)mem;
    return error_set(err, ERROR_UNSUPPORTED, NO_POS, "LLVM IR cannot be read directly yet");
}
