/* Scans over tiles and coalesced groups. */
#pragma once

#include <cooperative_groups/reduce.h>

namespace cooperative_groups
{
template <unsigned _Size, unsigned _Step = 1, class _Tp, class _Operation>
__PC_DEVICE _Tp __scan_lanes(_Tp __value, _Operation &__combine)
{
    if constexpr (_Step >= _Size) {
        return __value;
    } else {
        _Tp __before = __tile<_Size>::shfl_up(__value, _Step);
        if (__pc::__lane() % _Size >= _Step)
            __value = __combine(__before, __value);
        return __scan_lanes<_Size, 2 * _Step>(__value, __combine);
    }
}

template <unsigned _Size, class _Tp, class _Operation = plus<_Tp>>
__PC_DEVICE _Tp inclusive_scan(const thread_block_tile<_Size> &__group, _Tp __value,
                               _Operation __combine = {})
{
    if constexpr (_Size <= __widest_warp) {
        return __scan_lanes<_Size>(__value, __combine);
    } else {
        __value = __scan_lanes<__widest_warp>(__value, __combine);
        _Tp *__slots = __group.__publish(__value, (__pc::__thread_rank() + 1) % __widest_warp == 0);
        for (unsigned __i = __group.thread_rank() / __widest_warp; __i > 0; __i--)
            __value = __combine(__slots[__i - 1], __value);
        __group.sync();
        return __value;
    }
}

template <class _Tp, class _Operation = plus<_Tp>>
__PC_DEVICE _Tp inclusive_scan(const coalesced_group &__group, _Tp __value,
                               _Operation __combine = {})
{
    return __fold(__group, __value, __combine, __group.thread_rank() + 1);
}

/* The value of the thread before this one. The first thread gets its own. */
template <class _Group, class _Tp> __PC_DEVICE _Tp __previous(const _Group &__group, _Tp __value)
{
    if constexpr (std::is_convertible_v<_Group, coalesced_group>) {
        return __group.shfl_up(__value, 1);
    } else {
        unsigned __rank = __group.thread_rank();
        _Tp *__slots = __group.__publish(__value, (__rank + 1) % __widest_warp == 0);
        __value = __tile<__widest_warp>::shfl_up(__value, 1);
        if (__rank > 0 && __rank % __widest_warp == 0)
            __value = __slots[__rank / __widest_warp - 1];
        __group.sync();
        return __value;
    }
}

template <class _Group, class _Tp, class _Operation = plus<_Tp>>
__PC_DEVICE _Tp exclusive_scan(const _Group &__group, _Tp __value, _Operation __combine = {})
{
    __value = __previous(__group, inclusive_scan(__group, __value, __combine));
    return __group.thread_rank() == 0 ? _Tp() : __value;
}

/* The last thread adds the group's total to the atomic, and all get what it held before. */
template <class _Group, class _Object, class _Tp, class _Operation>
__PC_DEVICE _Tp __reserve(const _Group &__group, _Object &__target, _Tp __total,
                          _Operation __combine)
{
    if (__group.thread_rank() + 1 == __group.size())
        __total = __update(__target, __total, __combine);
    return __group.shfl(__total, __group.size() - 1);
}

template <class _Group, class _Object, class _Tp, class _Operation = plus<_Tp>>
__PC_DEVICE _Tp inclusive_scan_update(const _Group &__group, _Object &&__target, _Tp __value,
                                      _Operation __combine = {})
{
    __value = inclusive_scan(__group, __value, __combine);
    return __combine(__reserve(__group, __target, __value, __combine), __value);
}

template <class _Group, class _Object, class _Tp, class _Operation = plus<_Tp>>
__PC_DEVICE _Tp exclusive_scan_update(const _Group &__group, _Object &&__target, _Tp __value,
                                      _Operation __combine = {})
{
    __value = inclusive_scan(__group, __value, __combine);
    _Tp __old = __reserve(__group, __target, __value, __combine);
    __value = __previous(__group, __value);
    return __group.thread_rank() == 0 ? __old : __combine(__old, __value);
}
} // namespace cooperative_groups
