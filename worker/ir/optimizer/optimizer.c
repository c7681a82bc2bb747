#include "worker/ir/optimizer/optimizer.h"

#include "common/base/deadline.h"

bool optimizer_run(kernel_module *module, double deadline, arena *mem, error_info *err)
{
    (void)module;
    (void)mem;
    return deadline_check(deadline, err);
}
