/* atomicAdd and its kin. All are relaxed, and the suffix gives the scope. */
#pragma once

#define __PC_ATOMIC(name, operation, T, ...)                                                       \
    __device__ T name##_block(T *, __VA_ARGS__) __PC_MARKER("atomic." operation ".block");         \
    __device__ T name(T *, __VA_ARGS__) __PC_MARKER("atomic." operation ".device");                \
    __device__ T name##_system(T *, __VA_ARGS__) __PC_MARKER("atomic." operation ".system");
#define __PC_NUMBER_ATOMICS(T)                                                                     \
    __PC_ATOMIC(atomicAdd, "add", T, T)                                                            \
    __PC_ATOMIC(atomicExch, "exchange", T, T)
#define __PC_ORDERED_ATOMICS(T, sign)                                                              \
    __PC_ATOMIC(atomicMin, sign "min", T, T)                                                       \
    __PC_ATOMIC(atomicMax, sign "max", T, T)
#define __PC_BIT_ATOMICS(T)                                                                        \
    __PC_ATOMIC(atomicAnd, "and", T, T)                                                            \
    __PC_ATOMIC(atomicOr, "or", T, T)                                                              \
    __PC_ATOMIC(atomicXor, "xor", T, T)
#define __PC_INTEGER_ATOMICS(T, sign)                                                              \
    __PC_NUMBER_ATOMICS(T)                                                                         \
    __PC_ORDERED_ATOMICS(T, sign)                                                                  \
    __PC_BIT_ATOMICS(T)                                                                            \
    __PC_ATOMIC(atomicCAS, "cas", T, T, T)

__PC_INTEGER_ATOMICS(int, "")
__PC_INTEGER_ATOMICS(unsigned, "u")
__PC_INTEGER_ATOMICS(unsigned long long, "u")
__PC_ORDERED_ATOMICS(long long, "")
__PC_BIT_ATOMICS(long long)
__PC_NUMBER_ATOMICS(float)
__PC_ATOMIC(atomicAdd, "add", double, double)
__PC_ATOMIC(atomicSub, "sub", int, int)
__PC_ATOMIC(atomicSub, "sub", unsigned, unsigned)
__PC_ATOMIC(atomicInc, "inc", unsigned, unsigned)
__PC_ATOMIC(atomicDec, "dec", unsigned, unsigned)
__PC_ATOMIC(atomicCAS, "cas", unsigned short, unsigned short, unsigned short)

/* CUDA lacks these, so programs define their own, which a declaration here would clash with. */
#ifdef __HIP__
__PC_INTEGER_ATOMICS(unsigned long, "u")
__PC_ORDERED_ATOMICS(float, "")
__PC_ORDERED_ATOMICS(double, "")
__PC_ATOMIC(atomicExch, "exchange", double, double)
__PC_ATOMIC(atomicSub, "sub", unsigned long, unsigned long)
__PC_ATOMIC(atomicSub, "sub", unsigned long long, unsigned long long)
__PC_ATOMIC(atomicSub, "sub", float, float)
__PC_ATOMIC(atomicSub, "sub", double, double)
__PC_ATOMIC(atomicCAS, "cas", float, float, float)
__PC_ATOMIC(atomicCAS, "cas", double, double, double)
__PC_ATOMIC(unsafeAtomicAdd, "add", float, float)
__PC_ATOMIC(unsafeAtomicAdd, "add", double, double)
__PC_ATOMIC(safeAtomicAdd, "add", float, float)
__PC_ATOMIC(safeAtomicAdd, "add", double, double)
__PC_ATOMIC(atomicAddNoRet, "add", float, float)
#endif
