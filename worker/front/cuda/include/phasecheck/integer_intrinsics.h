/* The intrinsics on integers, and on the bytes and halves that are packed into one. */
#pragma once

namespace __pc
{
template <class _Tp> __device__ _Tp __leading_zeros(_Tp) __PC_MATH(clz);
template <class _Tp> __device__ _Tp __trailing_zeros(_Tp) __PC_MATH(ctz);
template <class _Tp> __device__ _Tp __ones(_Tp) __PC_MATH(popcount);
} // namespace __pc

__device__ int __clz(int) __PC_MATH(clz);
__device__ int __popc(unsigned) __PC_MATH(popcount);
__PC_DEVICE int __clzll(long long __x) { return __pc::__leading_zeros(__x); }
__PC_DEVICE int __popcll(unsigned long long __x) { return __pc::__ones(__x); }
__PC_DEVICE int __ffs(int __x) { return __pc::__select(__x, __pc::__trailing_zeros(__x) + 1, 0); }
__PC_DEVICE int __ffsll(long long __x)
{
    return __pc::__select<int>(__x, __pc::__trailing_zeros(__x) + 1, 0);
}
__device__ unsigned __brev(unsigned) __PC_MATH(BitReverse);
__device__ unsigned long long __brevll(unsigned long long) __PC_MATH(BitReverse);
__device__ int __mulhi(int, int) __PC_MATH(smul_hi);
__device__ unsigned __umulhi(unsigned, unsigned) __PC_MATH(umul_hi);
__device__ long long __mul64hi(long long, long long) __PC_MATH(smul_hi);
__device__ unsigned long long __umul64hi(unsigned long long, unsigned long long) __PC_MATH(umul_hi);
__device__ int __hadd(int, int) __PC_MATH(shadd);
__device__ int __rhadd(int, int) __PC_MATH(srhadd);
__device__ unsigned __uhadd(unsigned, unsigned) __PC_MATH(uhadd);
__device__ unsigned __urhadd(unsigned, unsigned) __PC_MATH(urhadd);
__device__ int __mul24(int, int) __PC_MARKER("multiply_24.signed");
__device__ unsigned __umul24(unsigned, unsigned) __PC_MARKER("multiply_24");
__PC_DEVICE unsigned __sad(int __x, int __y, unsigned __z)
{
    return __z + max(__x, __y) - min(__x, __y);
}
__PC_DEVICE unsigned __usad(unsigned __x, unsigned __y, unsigned __z)
{
    return __z + max(__x, __y) - min(__x, __y);
}

namespace __pc
{
__PC_DEVICE unsigned long long __pair(unsigned __low, unsigned __high)
{
    return (unsigned long long)__high << 32 | __low;
}

__PC_DEVICE unsigned __byte_at(unsigned long long __bytes, unsigned __selector)
{
    return __bytes >> (__selector & 7) * 8 & 255;
}
} // namespace __pc

__PC_DEVICE unsigned __funnelshift_l(unsigned __low, unsigned __high, unsigned __by)
{
    return __pc::__pair(__low, __high) << (__by & 31) >> 32;
}
__PC_DEVICE unsigned __funnelshift_lc(unsigned __low, unsigned __high, unsigned __by)
{
    return __pc::__pair(__low, __high) << min(__by, 32u) >> 32;
}
__PC_DEVICE unsigned __funnelshift_r(unsigned __low, unsigned __high, unsigned __by)
{
    return __pc::__pair(__low, __high) >> (__by & 31);
}
__PC_DEVICE unsigned __funnelshift_rc(unsigned __low, unsigned __high, unsigned __by)
{
    return __pc::__pair(__low, __high) >> min(__by, 32u);
}
__PC_DEVICE unsigned __byte_perm(unsigned __x, unsigned __y, unsigned __s)
{
    unsigned long long __bytes = __pc::__pair(__x, __y);
    return __pc::__byte_at(__bytes, __s) | __pc::__byte_at(__bytes, __s >> 4) << 8 |
           __pc::__byte_at(__bytes, __s >> 8) << 16 | __pc::__byte_at(__bytes, __s >> 12) << 24;
}

/* The place of the set bit that is `__offset` such bits from `__base`, which itself counts. */
__PC_DEVICE unsigned __fns(unsigned __mask, unsigned __base, int __offset)
{
    if (__offset == 0)
        return __mask >> (__base & 31) & 1 ? __base : ~0u;
    for (int __left = abs(__offset); __base<32; __base += __offset> 0 ? 1 : -1)
        if (__mask >> __base & 1 && --__left == 0)
            return __base;
    return ~0u;
}

namespace __pc
{
/* One of the parts of the type _Part that a word is made of. */
template <class _Part> __PC_DEVICE int __part(unsigned __word, unsigned __index)
{
    return (_Part)(__word >> __index * 8 * sizeof(_Part));
}

template <class _Part> __PC_DEVICE int __saturate(int __x)
{
    constexpr int __least = (_Part)-1 < 0 ? -(1 << (8 * sizeof(_Part) - 1)) : 0;
    return min(max(__x, __least), __least + (1 << 8 * sizeof(_Part)) - 1);
}

/* Applies a function to each pair of parts, and packs the results, or with _Sums adds them. */
template <class _Part, bool _Sums, unsigned _Index = 0, class _Function>
__PC_DEVICE unsigned __each_part(unsigned __x, unsigned __y, _Function __apply)
{
    unsigned __result = __apply(__part<_Part>(__x, _Index), __part<_Part>(__y, _Index));
    if constexpr (!_Sums)
        __result = (unsigned)(__bits<_Part>)__result << _Index * 8 * sizeof(_Part);
    if constexpr (_Index + 1 < 4 / sizeof(_Part))
        __result += __each_part<_Part, _Sums, _Index + 1>(__x, __y, __apply);
    return __result;
}
} // namespace __pc

/* As templates, these cost little in the many files that do not call them. */
#define __PC_PACKED(name, Part, sums, formula, ...)                                                \
    template <class _Part = Part>                                                                  \
    __PC_DEVICE unsigned name(unsigned __x, unsigned __y __VA_ARGS__)                              \
    {                                                                                              \
        return __pc::__each_part<_Part, sums>(                                                     \
            __x, __y, [](int __a, int __b) __attribute__((nodebug)) { return formula; });          \
    }
#define __PC_SIGNED(name, ...)                                                                     \
    __PC_PACKED(name##2, short, __VA_ARGS__)                                                       \
    __PC_PACKED(name##4, signed char, __VA_ARGS__)
#define __PC_UNSIGNED(name, ...)                                                                   \
    __PC_PACKED(name##2, unsigned short, __VA_ARGS__)                                              \
    __PC_PACKED(name##4, unsigned char, __VA_ARGS__)
#define __PC_EITHER(name, ...)                                                                     \
    __PC_SIGNED(name##s, __VA_ARGS__)                                                              \
    __PC_UNSIGNED(name##u, __VA_ARGS__)
#define __PC_ORDERING(name, op)                                                                    \
    __PC_EITHER(__vcmp##name, false, -(__a op __b), )                                              \
    __PC_EITHER(__vset##name, false, __a op __b, )

__PC_UNSIGNED(__vadd, false, __a + __b, )
__PC_UNSIGNED(__vsub, false, __a - __b, )
__PC_SIGNED(__vaddss, false, __pc::__saturate<_Part>(__a + __b), )
__PC_SIGNED(__vsubss, false, __pc::__saturate<_Part>(__a - __b), )
__PC_UNSIGNED(__vaddus, false, __pc::__saturate<_Part>(__a + __b), )
__PC_UNSIGNED(__vsubus, false, __pc::__saturate<_Part>(__a - __b), )
__PC_SIGNED(__vabs, false, abs(__a), = 0)
__PC_SIGNED(__vneg, false, -__a, = 0)
__PC_SIGNED(__vabsss, false, __pc::__saturate<_Part>(abs(__a)), = 0)
__PC_SIGNED(__vnegss, false, __pc::__saturate<_Part>(-__a), = 0)
__PC_SIGNED(__vavgs, false, (__a + __b + (__a + __b >= 0)) >> 1, )
__PC_UNSIGNED(__vavgu, false, (__a + __b + 1) >> 1, )
__PC_UNSIGNED(__vhaddu, false, (__a + __b) >> 1, )
__PC_EITHER(__vabsdiff, false, abs(__a - __b), )
__PC_EITHER(__vsad, true, abs(__a - __b), )
__PC_EITHER(__vmax, false, max(__a, __b), )
__PC_EITHER(__vmin, false, min(__a, __b), )
__PC_UNSIGNED(__vcmpeq, false, -(__a == __b), )
__PC_UNSIGNED(__vcmpne, false, -(__a != __b), )
__PC_UNSIGNED(__vseteq, false, __a == __b, )
__PC_UNSIGNED(__vsetne, false, __a != __b, )
__PC_ORDERING(lt, <)
__PC_ORDERING(le, <=)
__PC_ORDERING(gt, >)
__PC_ORDERING(ge, >=)

#define __PC_DOTS(T, sign, Half, Byte, Bytes)                                                      \
    namespace __pc                                                                                 \
    {                                                                                              \
    __device__ T __dot(T, T) __PC_MATH(sign##Dot);                                                 \
    }                                                                                              \
    __PC_DEVICE T __dp4a(T __a, T __b, T __c) { return __pc::__dot(__a, __b) + (unsigned)__c; }    \
    __PC_DEVICE T __dp2a_lo(T __a, T __b, T __c)                                                   \
    {                                                                                              \
        return (unsigned)__c + (Half)__a * (Byte)__b + (Half)(__a >> 16) * (Byte)(__b >> 8);       \
    }                                                                                              \
    __PC_DEVICE T __dp2a_hi(T __a, T __b, T __c) { return __dp2a_lo(__a, __b >> 16, __c); }        \
    __PC_DEVICE T __dp4a(Bytes __a, Bytes __b, T __c)                                              \
    {                                                                                              \
        return __dp4a(__builtin_bit_cast(T, __a), __builtin_bit_cast(T, __b), __c);                \
    }
__PC_DOTS(int, S, short, signed char, char4)
__PC_DOTS(unsigned, U, unsigned short, unsigned char, uchar4)

#ifdef __HIP__
#define __PC_BIT_FIELDS(T, bits)                                                                   \
    __PC_DEVICE T __bitextract_u##bits(T __from, unsigned __start, unsigned __width)               \
    {                                                                                              \
        return __from >> __start % bits & (((T)1 << __width % bits) - 1);                          \
    }                                                                                              \
    __PC_DEVICE T __bitinsert_u##bits(T __into, T __from, unsigned __start, unsigned __width)      \
    {                                                                                              \
        T __field = (((T)1 << __width % bits) - 1) << __start % bits;                              \
        return (__into & ~__field) | (__from << __start % bits & __field);                         \
    }
__PC_BIT_FIELDS(unsigned, 32)
__PC_BIT_FIELDS(uint64_t, 64)
#endif
