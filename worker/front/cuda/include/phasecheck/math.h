/* The mathematical functions of device code. Each overloads the host's function of its name, and
 * comes before <cmath>, which then brings it into std. A marker `math.NAME` is the pure function of
 * that name in worker/ir/scalar.h. */
#pragma once

#define __PC_MATH(name) __PC_MARKER("math." #name)

#define __PC_UNARY_AS(name, function)                                                              \
    __device__ float name##f(float) __PC_MATH(function);                                           \
    __device__ float name(float) __PC_MATH(function);                                              \
    __device__ double name(double) __PC_MATH(function);
#define __PC_UNARY(name) __PC_UNARY_AS(name, name)
#define __PC_BINARY_AS(name, function, Single, Double)                                             \
    __device__ float name##f(float, Single) __PC_MATH(function);                                   \
    __device__ float name(float, Single) __PC_MATH(function);                                      \
    __device__ double name(double, Double) __PC_MATH(function);
#define __PC_BINARY(name) __PC_BINARY_AS(name, name, float, double)

__PC_UNARY(acos);
__PC_UNARY(acosh);
__PC_UNARY(asin);
__PC_UNARY(asinh);
__PC_UNARY(atan);
__PC_UNARY(atanh);
__PC_UNARY(cbrt);
__PC_UNARY(ceil);
__PC_UNARY(cos);
__PC_UNARY(cosh);
__PC_UNARY(cospi);
__PC_UNARY(erf);
__PC_UNARY(erfc);
__PC_UNARY(exp);
__PC_UNARY(exp10);
__PC_UNARY(exp2);
__PC_UNARY(expm1);
__PC_UNARY(fabs);
__PC_UNARY(floor);
__PC_UNARY(lgamma);
__PC_UNARY(log);
__PC_UNARY(log10);
__PC_UNARY(log1p);
__PC_UNARY(log2);
__PC_UNARY(logb);
__PC_UNARY_AS(nearbyint, rint);
__PC_UNARY(rint);
__PC_UNARY(round);
__PC_UNARY(sin);
__PC_UNARY(sinh);
__PC_UNARY(sinpi);
__PC_UNARY(sqrt);
__PC_UNARY(tan);
__PC_UNARY(tanh);
__PC_UNARY(tgamma);
__PC_UNARY(trunc);
__PC_BINARY(atan2);
__PC_BINARY(copysign);
__PC_BINARY(fdim);
__PC_BINARY(fmax);
__PC_BINARY(fmin);
__PC_BINARY(fmod);
__PC_BINARY(hypot);
__PC_BINARY(nextafter);
__PC_BINARY(pow);
__PC_BINARY(remainder);
__PC_BINARY_AS(ldexp, ldexp, int, int);
__PC_BINARY_AS(scalbn, ldexp, int, int);
__PC_UNARY(rsqrt);
__device__ float pow(float, int) __PC_MATH(pown);
__device__ double pow(double, int) __PC_MATH(pown);

/* A marker whose last operand is a pointer stores its second result there. */
__PC_BINARY_AS(frexp, frexp, int *, int *);
__PC_BINARY_AS(modf, modf, float *, double *);

#define __PC_OTHER_MATH(T, f)                                                                      \
    __device__ T fma##f(T, T, T) __PC_MATH(fma);                                                   \
    __device__ T remquo##f(T, T, int *) __PC_MATH(remquo);                                         \
    __device__ int ilogb##f(T) __PC_MATH(ilogb);                                                   \
    __device__ long lrint##f(T) __PC_MATH(ConvertFToS.rn);                                         \
    __device__ long long llrint##f(T) __PC_MATH(ConvertFToS.rn);                                   \
    __PC_DEVICE long lround##f(T __x) { return lrint##f(round(__x)); }                             \
    __PC_DEVICE long long llround##f(T __x) { return llrint##f(round(__x)); }                      \
    __PC_DEVICE T scalbln##f(T __x, long __n) { return ldexp(__x, (int)__n); }                     \
    __PC_DEVICE void sincos##f(T __x, T *__s, T *__c) { *__s = sin(__x), *__c = cos(__x); }        \
    __PC_DEVICE void sincospi##f(T __x, T *__s, T *__c) { *__s = sinpi(__x), *__c = cospi(__x); }
__PC_OTHER_MATH(float, f)
__PC_OTHER_MATH(float, )
__PC_OTHER_MATH(double, )

#define __PC_CLASSIFY(T)                                                                           \
    __device__ bool isnan(T) __PC_MATH(IsNan);                                                     \
    __device__ bool isinf(T) __PC_MATH(IsInf);                                                     \
    __device__ bool isfinite(T) __PC_MATH(IsFinite);                                               \
    __device__ bool isnormal(T) __PC_MATH(IsNormal);                                               \
    __device__ bool signbit(T) __PC_MATH(SignBitSet);                                              \
    __device__ T abs(T) __PC_MATH(fabs);
__PC_CLASSIFY(float)
__PC_CLASSIFY(double)

__device__ int abs(int) __PC_MATH(sabs);
__device__ long abs(long) __PC_MATH(sabs);
__device__ long long abs(long long) __PC_MATH(sabs);
__device__ long labs(long) __PC_MATH(sabs);
__device__ long long llabs(long long) __PC_MATH(sabs);
__PC_DEVICE float nanf(const char *) { return __builtin_nanf(""); }
__PC_DEVICE double nan(const char *) { return __builtin_nan(""); }

/* These serve host code too. There they have a body, from which a launch's size can be worked out.
 */
#if defined __CUDA_ARCH__ || defined __HIP_DEVICE_COMPILE__
#ifdef __PHASECHECK_OWN_EXTREMES /* The file's own overloads take precedence over templates. */
#define __PC_EXTREME(name, T, function, test)                                                      \
    template <class = void> __host__ __device__ T name(T, T) __PC_MATH(function);                  \
    namespace __pc_stand_in                                                                        \
    {                                                                                              \
    __PC_STAND_IN T name(T __a, T __b) { return ::name(__a, __b); }                                \
    }
#else
#define __PC_EXTREME(name, T, function, test) __host__ __device__ T name(T, T) __PC_MATH(function);
#endif
#elif defined __PHASECHECK_OWN_EXTREMES
#define __PC_EXTREME(name, T, function, test)                                                      \
    template <class = void> __PC_BOTH T name(T __a, T __b) { return __a test __b ? __a : __b; }
#else
#define __PC_EXTREME(name, T, function, test)                                                      \
    __PC_BOTH T name(T __a, T __b) { return __a test __b ? __a : __b; }
#endif
#define __PC_EXTREMES(prefix, T, kind)                                                             \
    __PC_EXTREME(prefix##min, T, kind##min, <)                                                     \
    __PC_EXTREME(prefix##max, T, kind##max, >)
#define __PC_MIXED_EXTREMES(T, Other)                                                              \
    __PC_BOTH T min(T __a, Other __b) { return min(__a, (T)__b); }                                 \
    __PC_BOTH T min(Other __a, T __b) { return min((T)__a, __b); }                                 \
    __PC_BOTH T max(T __a, Other __b) { return max(__a, (T)__b); }                                 \
    __PC_BOTH T max(Other __a, T __b) { return max((T)__a, __b); }
#define __PC_INTEGER_EXTREMES(T)                                                                   \
    __PC_EXTREMES(, T, s)                                                                          \
    __PC_EXTREMES(, unsigned T, u)                                                                 \
    __PC_MIXED_EXTREMES(unsigned T, T)
__PC_INTEGER_EXTREMES(int)
__PC_INTEGER_EXTREMES(long)
__PC_INTEGER_EXTREMES(long long)
__PC_EXTREMES(, float, f)
__PC_EXTREMES(, double, f)
__PC_MIXED_EXTREMES(double, float)
__PC_EXTREMES(u, unsigned, u)
__PC_EXTREMES(ll, long long, s)
__PC_EXTREMES(ull, unsigned long long, u)
