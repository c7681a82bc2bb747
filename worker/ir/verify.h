/* Checks what the interpreters and analyses assume of a program, in time linear in its size.
 *
 * Every front end ends with one of these calls. A program that fails is a mistake in phasecheck and
 * not in the input, so the error is an ERROR_SYSTEM whose message starts with VERIFY_FAILURE and
 * names the instruction or table. The only other failure is running out of memory. */
#ifndef WORKER_IR_VERIFY_H
#define WORKER_IR_VERIFY_H

#include "worker/ir/module.h"

#define VERIFY_FAILURE "internal error: invalid bytecode"

bool verify_litmus(const program *code, arena *scratch, error_info *err);
bool verify_module(const kernel_module *module, arena *scratch, error_info *err);

/* Only the functions, for code that was rewritten after its module was verified. */
bool verify_kernel_code(const program *code, arena *scratch, error_info *err);

#endif
