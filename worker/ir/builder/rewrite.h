/* Changes a kernel's code after lowering. Both functions give `code` a copy of its functions in
 * `mem`, so that other programs which share them are unchanged, and verify the edited copy. They
 * return false if memory is out. */
#ifndef WORKER_IR_BUILDER_REWRITE_H
#define WORKER_IR_BUILDER_REWRITE_H

#include "worker/ir/program.h"

/* `edit` may change the copy's instructions in place, or give a function new ones. */
bool rewrite_program(program *code, bool (*edit)(void *context, program *copy, arena *mem),
                     void *context, arena *mem);

bool rewrite_instructions(program *code, void (*edit)(const void *context, instruction *step),
                          const void *context, arena *mem);

#endif
