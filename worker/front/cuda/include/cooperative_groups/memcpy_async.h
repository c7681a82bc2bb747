/* A group's copies. Each is one commit of every thread, and a wait ends in the group's barrier. */
#pragma once

#include <cooperative_groups.h>
#include <phasecheck/async.h>

namespace cooperative_groups
{
template <class _Group, class _Tp, class _Size>
__PC_DEVICE void memcpy_async(const _Group &__group, _Tp *__to, const _Tp *__from,
                              const _Size &__bytes)
{
    __pc::__copy_async<__pc::__alignment_of<_Size>>(__group, __to, __from, __bytes);
    __pc::__copies_commit();
}

/* Here the two sizes count elements, and the smaller is copied. */
template <class _Group, class _Tp, class _Room, class _Count>
__PC_DEVICE void memcpy_async(const _Group &__group, _Tp *__to, const _Room &__room,
                              const _Tp *__from, const _Count &__count)
{
    size_t __least = (size_t)__room < (size_t)__count ? (size_t)__room : (size_t)__count;
    memcpy_async(__group, __to, __from, __least * sizeof(_Tp));
}

template <unsigned _Prior, class _Group> __PC_DEVICE void wait_prior(const _Group &__group)
{
    __pc::__copies_wait(_Prior);
    __group.sync();
}
template <class _Group> __PC_DEVICE void wait(const _Group &__group) { wait_prior<0>(__group); }
} // namespace cooperative_groups
