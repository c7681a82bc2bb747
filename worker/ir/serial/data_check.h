/* What the binding of inputs assumes of types, objects and parameters. A front end within the
 * checker gives that by construction, so the verifier leaves it out. */
#ifndef WORKER_IR_SERIAL_DATA_CHECK_H
#define WORKER_IR_SERIAL_DATA_CHECK_H

#include "worker/ir/module.h"

/* `types` are all that the module reaches. It fails as verify_module does. */
bool serial_check_data(const kernel_module *module, const data_type *const *types, size_t count,
                       arena *scratch, error_info *err);

#endif
