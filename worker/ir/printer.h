/* Writes bytecode as text, for people. docs/internals/bytecode.md explains the notation. */
#ifndef WORKER_IR_PRINTER_H
#define WORKER_IR_PRINTER_H

#include "common/report/terminal.h"
#include "worker/ir/module.h"

/* The kernel's parameters, the functions that it reaches and the objects that those name, with the
 * lines of the sources that `to` has. The program must be verified. False if memory is out. */
bool printer_write_kernel(const terminal_writer *to, const program *code,
                          const kernel_entry *kernel, arena *scratch);

#endif
