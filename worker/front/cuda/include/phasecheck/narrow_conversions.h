/* Between floats and what holds a half or a bfloat16: a _Float16, or the upper bits of a float. */
#pragma once

namespace __pc
{
__host__ __device__ float __widen(_Float16) __PC_MATH(FConvert);
__host__ __device__ float __widen(unsigned short) __PC_MARKER("from_bfloat");
__host__ __device__ unsigned short __to_bfloat(float) __PC_MARKER("to_bfloat");

#define __PC_ROUNDING(mode)                                                                        \
    __host__ __device__ _Float16 __to_half_##mode(float) __PC_MARKER("math.FConvert." #mode);      \
    __PC_BOTH void __narrow_##mode(_Float16 &__to, float __from)                                   \
    {                                                                                              \
        __to = __to_half_##mode(__from);                                                           \
    }                                                                                              \
    template <class _Tp>                                                                           \
    __device__ _Tp __to_signed_##mode(float) __PC_MARKER("math.ConvertFToS." #mode);               \
    template <class _Tp>                                                                           \
    __device__ _Tp __to_unsigned_##mode(float) __PC_MARKER("math.ConvertFToU." #mode);             \
    __device__ float __from_signed_##mode(long long) __PC_MARKER("math.ConvertSToF." #mode);       \
    __device__ float __from_unsigned_##mode(unsigned long long)                                    \
        __PC_MARKER("math.ConvertUToF." #mode)
__PC_ROUNDING(rn);
__PC_ROUNDING(rz);
__PC_ROUNDING(ru);
__PC_ROUNDING(rd);

template <class _Tp> __PC_BOTH void __narrow(_Float16 &__to, _Tp __from) { __to = __from; }
template <class _Tp> __PC_BOTH void __narrow(unsigned short &__to, _Tp __from)
{
    __to = __to_bfloat(__from);
}

/* Cutting the lower bits off rounds towards zero, and adding 1 then rounds away from it. */
__PC_BOTH unsigned short __cut_to_bfloat(float __from, bool __rounds_away)
{
    unsigned __word = __cast<unsigned>(__from);
    return __select(__from != __from, 0x7fffu,
                    (__word >> 16) + (__rounds_away & (__word << 16 != 0)));
}
__PC_BOTH void __narrow_rn(unsigned short &__to, float __from) { __to = __to_bfloat(__from); }
__PC_BOTH void __narrow_rz(unsigned short &__to, float __from)
{
    __to = __cut_to_bfloat(__from, false);
}
__PC_BOTH void __narrow_ru(unsigned short &__to, float __from)
{
    __to = __cut_to_bfloat(__from, __from > 0);
}
__PC_BOTH void __narrow_rd(unsigned short &__to, float __from)
{
    __to = __cut_to_bfloat(__from, __from < 0);
}
} // namespace __pc
