/* Lets findings name the lines of LLVM's text, where that has no debug information. */
#ifndef WORKER_FRONT_LLVM_TEXT_LINES_H
#define WORKER_FRONT_LLVM_TEXT_LINES_H

#include <llvm-c/Types.h>

/* `code` was parsed from `text`, which ends in a NUL. This gives it debug information that points
 * at the text, under the name `path`, unless it has some. */
void text_lines_add(LLVMModuleRef code, const char *text, const char *path);

#endif
