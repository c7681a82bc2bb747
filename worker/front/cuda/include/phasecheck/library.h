/* cuda::std is the host's standard library, whose constexpr functions clang lets device code call.
 * Each header in cuda/std includes its namesake, and adds what is not constexpr there. */
#pragma once

/* The library compares arrays of integers with __builtin_memcmp, which clang turns into a call. */
__PC_DEVICE int __pc_memcmp(const void *, const void *, size_t) __asm__("memcmp");
__PC_DEVICE int __pc_memcmp(const void *__a, const void *__b, size_t __size)
{
    for (size_t __i = 0; __i < __size; __i++)
        if (int __order = ((const unsigned char *)__a)[__i] - ((const unsigned char *)__b)[__i])
            return __order;
    return 0;
}

namespace cuda
{
namespace std
{
using namespace ::std;

template <class _Tp> __PC_BOTH constexpr void swap(_Tp &__a, _Tp &__b)
{
    _Tp __first = static_cast<_Tp &&>(__a);
    __a = static_cast<_Tp &&>(__b);
    __b = static_cast<_Tp &&>(__first);
}

template <class _Tp, class _Up = _Tp> __PC_BOTH constexpr _Tp exchange(_Tp &__place, _Up &&__value)
{
    _Tp __old = static_cast<_Tp &&>(__place);
    __place = static_cast<_Up &&>(__value);
    return __old;
}
} // namespace std
} // namespace cuda
