/* The C interface to cp.async. */
#pragma once

#include <cuda_awbarrier_primitives.h>

__PC_DEVICE void __pipeline_memcpy_async(void *__to, const void *__from, size_t __size,
                                         size_t __zeros = 0)
{
    if (__size != 4 && __size != 8 && __size != 16)
        __builtin_trap();
    __pc::__copy_piece(__to, __from, __size, __size - __zeros);
}
__PC_DEVICE void __pipeline_commit() { __pc::__copies_commit(); }
__PC_DEVICE void __pipeline_wait_prior(size_t __pending) { __pc::__copies_wait(__pending); }
__PC_DEVICE void __pipeline_arrive_on(__mbarrier_t *__tracker) { __pc::__copies_bind(__tracker); }
