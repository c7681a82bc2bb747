/* Reductions over tiles and coalesced groups. */
#pragma once

#include <cooperative_groups.h>
#include <phasecheck/scopes.h>

namespace cooperative_groups
{
/* One of these on a number is a single operation of the warp. */
#define __PC_OPERATION(name, formula, marker, unsigned_marker)                                     \
    template <class _Tp> struct name {                                                             \
        __PC_DEVICE _Tp operator()(_Tp __a, _Tp __b) const { return formula; }                     \
        static __device__ _Tp __signed_lanes(__pc::__mask, _Tp) __PC_MARKER("reduce." marker);     \
        static __device__ _Tp __unsigned_lanes(__pc::__mask, _Tp)                                  \
            __PC_MARKER("reduce." unsigned_marker);                                                \
    };                                                                                             \
    template <class _Tp>                                                                           \
    constexpr bool __is_native<name<_Tp>, _Tp> = std::is_arithmetic_v<_Tp> && sizeof(_Tp) >= 4
template <class _Operation, class _Tp> constexpr bool __is_native = false;
__PC_OPERATION(plus, __a + __b, "add", "add");
__PC_OPERATION(less, __b < __a ? __b : __a, "min", "umin");
__PC_OPERATION(greater, __a < __b ? __b : __a, "max", "umax");
__PC_OPERATION(bit_and, __a &__b, "and", "and");
__PC_OPERATION(bit_or, __a | __b, "or", "or");
__PC_OPERATION(bit_xor, __a ^ __b, "xor", "xor");

template <class _Operation, class _Tp>
__PC_DEVICE _Tp __reduce_lanes(__pc::__mask __lanes, _Tp __value)
{
    if constexpr (std::is_unsigned_v<_Tp>)
        return _Operation::__unsigned_lanes(__lanes, __value);
    else
        return _Operation::__signed_lanes(__lanes, __value);
}

template <unsigned _Size, unsigned _Step = _Size / 2, class _Tp, class _Operation>
__PC_DEVICE _Tp __butterfly(_Tp __value, _Operation &__combine)
{
    if constexpr (_Step == 0)
        return __value;
    else
        return __butterfly<_Size, _Step / 2, _Tp>(
            __combine(__value, __tile<_Size>::shfl_xor(__value, _Step)), __combine);
}

template <unsigned _Size, class _Tp, class _Operation>
__PC_DEVICE _Tp reduce(const thread_block_tile<_Size> &__group, _Tp __value, _Operation __combine)
{
    if constexpr (_Size > __widest_warp) {
        __value = reduce(tiled_partition<__widest_warp>(__group), __value, __combine);
        _Tp *__slots = __group.__publish(__value, __pc::__thread_rank() % __widest_warp == 0);
        __value = __slots[0];
        for (unsigned __i = 1; __i < _Size / __widest_warp; __i++)
            __value = __combine(__value, __slots[__i]);
        __group.sync();
        return __value;
    } else if constexpr (__is_native<_Operation, _Tp>) {
        return __reduce_lanes<_Operation>(__group.__lanes(), __value);
    } else {
        return __butterfly<_Size>(__value, __combine);
    }
}

/* Combines the values of the group's first `__count` threads, of which there is at least one. */
template <class _Tp, class _Operation>
__PC_DEVICE _Tp __fold(const coalesced_group &__group, _Tp __value, _Operation &__combine,
                       unsigned __count)
{
    _Tp __total = __group.shfl(__value, 0);
    unsigned __rank = 1;
    for (__pc::__mask __rest = __group.__mask; __rest &= __rest - 1; __rank++) {
        _Tp __next = __pc::__shuffle<__pc::__from_index>(__group.__mask, __value,
                                                         __pc::__first(__rest), __PC_WARP_SIZE);
        if (__rank < __count)
            __total = __combine(__total, __next);
    }
    return __total;
}

template <class _Tp, class _Operation>
__PC_DEVICE _Tp reduce(const coalesced_group &__group, _Tp __value, _Operation __combine)
{
    if constexpr (__is_native<_Operation, _Tp>)
        return __reduce_lanes<_Operation>(__group.__mask, __value);
    else
        return __fold(__group, __value, __combine, __widest_warp);
}

/* Applies an operation to a cuda::atomic or atomic_ref, and gives its old value. */
#define __PC_ATOMIC_FORM(name, function)                                                           \
    template <class _Object, class _Tp, class _Up>                                                 \
    __PC_DEVICE _Tp __update(_Object &__target, _Tp __value, name<_Up>)                            \
    {                                                                                              \
        return __target.function(__value, cuda::memory_order_relaxed);                             \
    }
__PC_ATOMIC_FORM(plus, fetch_add)
__PC_ATOMIC_FORM(less, fetch_min)
__PC_ATOMIC_FORM(greater, fetch_max)
__PC_ATOMIC_FORM(bit_and, fetch_and)
__PC_ATOMIC_FORM(bit_or, fetch_or)
__PC_ATOMIC_FORM(bit_xor, fetch_xor)

template <class _Object, class _Tp, class _Operation>
__PC_DEVICE _Tp __update(_Object &__target, _Tp __value, _Operation __combine)
{
    _Tp __old = __target.load(cuda::memory_order_relaxed);
    while (!__target.compare_exchange_strong(__old, __combine(__old, __value),
                                             cuda::memory_order_relaxed)) {
    }
    return __old;
}

template <class _Group, class _Object, class _Tp, class _Operation>
__PC_DEVICE void reduce_update_async(const _Group &__group, _Object &&__target, _Tp __value,
                                     _Operation __combine)
{
    __value = reduce(__group, __value, __combine);
    if (__group.thread_rank() == 0)
        __update(__target, __value, __combine);
}

template <class _Group, class _Target, class _Tp, class _Operation>
__PC_DEVICE void reduce_store_async(const _Group &__group, _Target &&__target, _Tp __value,
                                    _Operation __combine)
{
    __value = reduce(__group, __value, __combine);
    if (__group.thread_rank() != 0)
        return;
    if constexpr (std::is_pointer_v<std::decay_t<_Target>>)
        *__target = __value;
    else
        __target.store(__value, cuda::memory_order_relaxed);
}
} // namespace cooperative_groups
