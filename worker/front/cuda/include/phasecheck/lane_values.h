/* Shuffles and reductions of values of any type, for the libraries that are built on warps. */
#pragma once

namespace __pc
{
enum __shuffle_mode { __from_index, __from_below, __from_above, __from_partner };

template <class _Tp>
__device__ _Tp __shuffle_index(__mask, _Tp, int, int) __PC_MARKER("shuffle.idx");
template <class _Tp> __device__ _Tp __shuffle_up(__mask, _Tp, int, int) __PC_MARKER("shuffle.up");
template <class _Tp>
__device__ _Tp __shuffle_down(__mask, _Tp, int, int) __PC_MARKER("shuffle.down");
template <class _Tp>
__device__ _Tp __shuffle_xor(__mask, _Tp, int, int) __PC_MARKER("shuffle.bfly");
template <class _Tp> __device__ __mask __match(__mask, _Tp) __PC_MARKER("match.any");
__device__ __mask __lanes_below() __PC_MARKER("lane_mask.lt");

template <__shuffle_mode _Mode, class _Tp> __PC_DEVICE _Tp __shuffle(__mask, _Tp, int, int);

/* A class travels in words, or in narrower parts if its alignment is less. */
template <__shuffle_mode _Mode, class _Tp, size_t... _Index>
__PC_DEVICE _Tp __shuffle_parts(__mask __lanes, _Tp __value, int __operand, int __width,
                                std::index_sequence<_Index...>)
{
    typedef typename __bits_of_size<sizeof(_Tp) / sizeof...(_Index)>::type _Part;
    _Part *__parts = (_Part *)__builtin_addressof(__value);
    ((__parts[_Index] = __shuffle<_Mode>(__lanes, __parts[_Index], __operand, __width)), ...);
    return __value;
}

template <__shuffle_mode _Mode, class _Tp>
__PC_DEVICE _Tp __shuffle(__mask __lanes, _Tp __value, int __operand, int __width)
{
    if constexpr (!std::is_arithmetic_v<_Tp> && !std::is_pointer_v<_Tp>)
        return __shuffle_parts<_Mode>(
            __lanes, __value, __operand, __width,
            std::make_index_sequence<sizeof(_Tp) / (alignof(_Tp) < 4 ? alignof(_Tp) : 4)>());
    else if constexpr (_Mode == __from_index)
        return __shuffle_index(__lanes, __value, __operand, __width);
    else if constexpr (_Mode == __from_below)
        return __shuffle_up(__lanes, __value, __operand, __width);
    else if constexpr (_Mode == __from_above)
        return __shuffle_down(__lanes, __value, __operand, __width);
    else
        return __shuffle_xor(__lanes, __value, __operand, __width);
}

__PC_DEVICE unsigned __count(__mask __lanes) { return __ones(__lanes); }
__PC_DEVICE unsigned __first(__mask __lanes) { return __trailing_zeros(__lanes); }

/* The lane that has a given rank among `__lanes`. */
__PC_DEVICE unsigned __lane_at(__mask __lanes, unsigned __rank)
{
    if (__rank == 0)
        return __first(__lanes);
    for (; __rank > 0; __rank--)
        __lanes &= __lanes - 1;
    return __first(__lanes);
}

/* The bits of `__bits` that `__lanes` has, moved together. */
__PC_DEVICE __mask __by_rank(__mask __bits, __mask __lanes)
{
    __mask __packed = 0;
    for (unsigned __rank = 0; __lanes; __lanes &= __lanes - 1, __rank++)
        __packed |= (__bits >> __first(__lanes) & 1) << __rank;
    return __packed;
}
} // namespace __pc
