/* What a kernel that was cut out of its project most often lacks. A file gets this only if it does
 * not compile without. All the functions are templates, so the file's own take precedence. */
#pragma once
#pragma clang system_header

#include <curand_kernel.h>
#include <math_constants.h>

namespace __pc
{
template <class _Vector> struct __parts;
#define __PC_PARTS(name, T)                                                                        \
    template <> struct __parts<name##2> : __identity<T> {                                          \
        enum { __count = 2 };                                                                      \
    };                                                                                             \
    template <> struct __parts<name##3> : __identity<T> {                                          \
        enum { __count = 3 };                                                                      \
    };                                                                                             \
    template <> struct __parts<name##4> : __identity<T> {                                          \
        enum { __count = 4 };                                                                      \
    };
__PC_PARTS(float, float)
__PC_PARTS(int, int)
__PC_PARTS(uint, unsigned)
template <class _Vector> using __component = typename __parts<_Vector>::type;

/* The first components of `from`, and `rest` for those that it lacks. */
template <class _To, class _From> __PC_BOTH _To __resize(_From __from, __component<_To> __rest)
{
    _To __to;
    __to.x = __from.x, __to.y = __from.y;
    if constexpr (__parts<_To>::__count > 2 && __parts<_From>::__count > 2)
        __to.z = __from.z;
    else if constexpr (__parts<_To>::__count > 2)
        __to.z = __rest;
    if constexpr (__parts<_To>::__count > 3 && __parts<_From>::__count > 3)
        __to.w = __from.w;
    else if constexpr (__parts<_To>::__count > 3)
        __to.w = __rest;
    return __to;
}

template <class _Vector> __PC_BOTH _Vector __spread(__component<_Vector> __each)
{
    _Vector __all;
    __all.x = __all.y = __each;
    if constexpr (__parts<_Vector>::__count > 2)
        __all.z = __each;
    if constexpr (__parts<_Vector>::__count > 3)
        __all.w = __each;
    return __all;
}
} // namespace __pc

#define __PC_ON_VECTORS template <class _Vp, class _Tp = __pc::__component<_Vp>> __PC_BOTH
#define __PC_SCALAR __pc::__given<_Tp>
/* Defines a function of two vectors that gives `value` of each pair of components. */
#define __PC_BY_PARTS(name, value)                                                                 \
    __PC_ON_VECTORS _Vp name(_Vp __a, _Vp __b)                                                     \
    {                                                                                              \
        __a.x = value(__a.x, __b.x), __a.y = value(__a.y, __b.y);                                  \
        if constexpr (__pc::__parts<_Vp>::__count > 2)                                             \
            __a.z = value(__a.z, __b.z);                                                           \
        if constexpr (__pc::__parts<_Vp>::__count > 3)                                             \
            __a.w = value(__a.w, __b.w);                                                           \
        return __a;                                                                                \
    }
#define __PC_PLUS(a, b) ((a) + (b))
#define __PC_MINUS(a, b) ((a) - (b))
#define __PC_TIMES(a, b) ((a) * (b))
#define __PC_OVER(a, b) ((a) / (b))
#define __PC_OPERATORS(op, value)                                                                  \
    __PC_BY_PARTS(operator op, value)                                                              \
    __PC_ON_VECTORS _Vp operator op(_Vp __a, __PC_SCALAR __b)                                      \
    {                                                                                              \
        return __a op __pc::__spread<_Vp>(__b);                                                    \
    }                                                                                              \
    __PC_ON_VECTORS _Vp operator op(__PC_SCALAR __a, _Vp __b)                                      \
    {                                                                                              \
        return __pc::__spread<_Vp>(__a) op __b;                                                    \
    }                                                                                              \
    __PC_ON_VECTORS _Vp &operator op##=(_Vp &__a, _Vp __b) { return __a = __a op __b; }            \
    __PC_ON_VECTORS _Vp &operator op##=(_Vp &__a, __PC_SCALAR __b) { return __a = __a op __b; }
#ifndef __HIP__
__PC_OPERATORS(+, __PC_PLUS)
__PC_OPERATORS(-, __PC_MINUS)
__PC_OPERATORS(*, __PC_TIMES)
__PC_OPERATORS(/, __PC_OVER)
__PC_ON_VECTORS _Vp operator-(_Vp __a) { return __a * -1; }
#endif

__PC_BY_PARTS(min, min)
__PC_BY_PARTS(max, max)
__PC_BY_PARTS(fminf, fminf)
__PC_BY_PARTS(fmaxf, fmaxf)
__PC_ON_VECTORS _Vp fabs(_Vp __a) { return fmaxf(__a, -__a); }

__PC_ON_VECTORS _Tp dot(_Vp __a, _Vp __b)
{
    _Vp __each = __a * __b;
    _Tp __sum = __each.x + __each.y;
    if constexpr (__pc::__parts<_Vp>::__count > 2)
        __sum += __each.z;
    if constexpr (__pc::__parts<_Vp>::__count > 3)
        __sum += __each.w;
    return __sum;
}
__PC_ON_VECTORS float length(_Vp __a) { return sqrtf(dot(__a, __a)); }
__PC_ON_VECTORS _Vp normalize(_Vp __a) { return __a / length(__a); }
__PC_ON_VECTORS _Vp cross(_Vp __a, _Vp __b)
{
    return {__a.y * __b.z - __a.z * __b.y, __a.z * __b.x - __a.x * __b.z,
            __a.x * __b.y - __a.y * __b.x};
}

template <class _Tp> __PC_BOTH _Tp lerp(_Tp __a, __PC_SCALAR __b, float __share)
{
    return __a + __share * (__b - __a);
}
template <class _Tp> __PC_BOTH _Tp clamp(_Tp __a, __PC_SCALAR __least, __PC_SCALAR __most)
{
    return max(__least, min(__a, __most));
}
__PC_ON_VECTORS _Vp clamp(_Vp __a, __PC_SCALAR __least, __PC_SCALAR __most)
{
    return clamp(__a, __pc::__spread<_Vp>(__least), __pc::__spread<_Vp>(__most));
}
template <class = void> __PC_BOTH float saturate(float __a) { return clamp(__a, 0, 1); }

namespace __pc
{
/* As a parameter, this loses to any function of the file's that takes a number. */
template <class _Tp> struct __last_resort {
    _Tp __value;
    __PC_BOTH __last_resort(_Tp __from) : __value(__from) {}
};
} // namespace __pc

/* Early releases of CUDA also had these names with no underscores. */
#define __PC_OLD_UNARY(name, T)                                                                    \
    template <class = void> __PC_DEVICE auto name(__pc::__last_resort<T> __a)                      \
    {                                                                                              \
        return __##name(__a.__value);                                                              \
    }
#define __PC_OLD_BINARY(name, T)                                                                   \
    template <class = void>                                                                        \
    __PC_DEVICE T name(__pc::__last_resort<T> __a, __pc::__last_resort<T> __b)                     \
    {                                                                                              \
        return __##name(__a.__value, __b.__value);                                                 \
    }
__PC_OLD_UNARY(any, bool)
__PC_OLD_UNARY(all, bool)
__PC_OLD_UNARY(ballot, bool)
__PC_OLD_UNARY(syncthreads_count, bool)
__PC_OLD_UNARY(syncthreads_and, bool)
__PC_OLD_UNARY(syncthreads_or, bool)
__PC_OLD_UNARY(float_as_int, float)
__PC_OLD_UNARY(int_as_float, int)
__PC_OLD_BINARY(mul24, int)
__PC_OLD_BINARY(umul24, unsigned)

namespace __pc_stand_in
{
#define __PC_VECTOR_STAND_INS(V)                                                                   \
    __PC_STAND_IN V fminf(V __a, V __b) { return ::fminf(__a, __b); }                              \
    __PC_STAND_IN V fmaxf(V __a, V __b) { return ::fmaxf(__a, __b); }                              \
    __PC_STAND_IN float dot(V __a, V __b) { return ::dot(__a, __b); }                              \
    __PC_STAND_IN float length(V __a) { return ::length(__a); }                                    \
    __PC_STAND_IN V normalize(V __a) { return ::normalize(__a); }
__PC_VECTOR_STAND_INS(float2)
__PC_VECTOR_STAND_INS(float3)
__PC_VECTOR_STAND_INS(float4)
__PC_STAND_IN float saturate(float __a) { return ::saturate(__a); }
} // namespace __pc_stand_in

#define __PC_MAKE_FROM(vector)                                                                     \
    template <class = void> __PC_BOTH vector make_##vector(__pc::__component<vector> __each)       \
    {                                                                                              \
        return __pc::__spread<vector>(__each);                                                     \
    }                                                                                              \
    __PC_ON_VECTORS vector make_##vector(_Vp __from, __pc::__component<vector> __rest = 0)         \
    {                                                                                              \
        return __pc::__resize<vector>(__from, __rest);                                             \
    }
#define __PC_MAKE_ALL_FROM(name)                                                                   \
    __PC_MAKE_FROM(name##2) __PC_MAKE_FROM(name##3) __PC_MAKE_FROM(name##4)
__PC_MAKE_ALL_FROM(float)
__PC_MAKE_ALL_FROM(int)
__PC_MAKE_ALL_FROM(uint)

/* The file declares these types itself, in place of the headers that it has left out. */
#ifdef __PHASECHECK_OWN_SIZE
#define size_t __own_size_t
#endif
#ifdef __PHASECHECK_OWN_CLOCK
#define clock_t __own_clock_t
#endif
