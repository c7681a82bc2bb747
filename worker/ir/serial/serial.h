/* A lowered module as bytes, for its way from the reader of LLVM IR to the checker. Both ends are
 * of one build, so structs travel as they lie in memory. The bytes are never stored. */
#ifndef WORKER_IR_SERIAL_SERIAL_H
#define WORKER_IR_SERIAL_SERIAL_H

#include "common/base/bytes.h"
#include "worker/ir/module.h"

/* `failure` is why there is no module, or NULL. Sets `out->failed` if memory is out. */
void serial_write(byte_buffer *out, const kernel_module *module, const error_info *failure,
                  arena *scratch);

/* Nothing in the bytes is trusted: the module that this gives has been verified. If they hold a
 * failure, that becomes `err`. The program's `file` is "". */
bool serial_read(kernel_module *module, byte_span bytes, arena *mem, error_info *err);

#endif
