/* Which variables a kernel seems to access atomically. It follows pointers only where that is plain
 * to see, so it may guide a search, and no verdict may rest on it. */
#ifndef WORKER_CHECK_GUESS_ATOMIC_USE_H
#define WORKER_CHECK_GUESS_ATOMIC_USE_H

#include "worker/front/directives/binding.h"
#include "worker/ir/shared_access.h"

/* The variables of each kind of access, folded into bits. One that is not known sets them all. */
typedef struct {
    uint64_t plain, atomic;
} atomic_use;

atomic_use atomic_use_find(const launch *kernel, const shared_accesses *shared);

static inline bool atomic_use_is_mixed(atomic_use use)
{
    return (use.plain & use.atomic) != 0;
}

bool atomic_use_has(atomic_use use, const binding *bound, uint32_t parameter);

#endif
