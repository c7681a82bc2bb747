/* LLVM IR, lowered to bytecode. This is part of phasecheck-llvm, the one program that has LLVM. */
#ifndef WORKER_FRONT_LLVM_LLVM_H
#define WORKER_FRONT_LLVM_LLVM_H

#include "worker/ir/module.h"

#include <llvm-c/Types.h>

typedef struct {
    LLVMModuleRef code; /* which LLVM's verifier has accepted */
    /* The path under which the debug information names the input. Other files become the program's
     * `headers`, under their paths. */
    const char *main_path;
    bool is_as_written;     /* clang made it from a source just now, and no pass has changed it */
    bool drops_assumptions; /* passes add their own, in place of code that they find undefined */
    /* If not 0, an OpenCL module is lowered in parts of so many kernels, and this is one of them.
     */
    size_t kernels_in_a_part, part;
} llvm_request;

/* The target tells the language: spir or spir64, nvptx64, or amdgcn. The module lives in `mem`.
 * Columns count bytes. A position in the input has the file "". */
bool llvm_lower(kernel_module *module, bool *has_next_part, const llvm_request *request, arena *mem,
                error_info *err);

#endif
