/* The C interface to mbarriers. */
#pragma once

#include <phasecheck/async.h>

typedef unsigned long __mbarrier_t, __mbarrier_token_t;

__PC_DEVICE unsigned __mbarrier_maximum_count() { return (1 << 20) - 1; }
__PC_DEVICE void __mbarrier_init(__mbarrier_t *__self, unsigned __count)
{
    __pc::__barrier_init(__self, __count);
}
__PC_DEVICE void __mbarrier_inval(__mbarrier_t *__self) { __pc::__barrier_invalidate(__self); }
__PC_DEVICE __mbarrier_token_t __mbarrier_arrive(__mbarrier_t *__self)
{
    return __pc::__barrier_arrive(__self, 1);
}
__PC_DEVICE __mbarrier_token_t __mbarrier_arrive_and_drop(__mbarrier_t *__self)
{
    return __pc::__barrier_drop(__self, 1);
}
__PC_DEVICE bool __mbarrier_test_wait(__mbarrier_t *__self, __mbarrier_token_t __token)
{
    return __pc::__barrier_test(__self, __token);
}
__PC_DEVICE bool __mbarrier_test_wait_parity(__mbarrier_t *__self, bool __parity)
{
    return __pc::__barrier_test_parity(__self, __parity);
}
__PC_DEVICE bool __mbarrier_try_wait(__mbarrier_t *__self, __mbarrier_token_t __token, unsigned)
{
    return __pc::__barrier_test(__self, __token);
}
__PC_DEVICE bool __mbarrier_try_wait_parity(__mbarrier_t *__self, bool __parity, unsigned)
{
    return __pc::__barrier_test_parity(__self, __parity);
}
__device__ unsigned __mbarrier_token_pending_count(__mbarrier_token_t)
    __PC_UNSUPPORTED("__mbarrier_token_pending_count");
