/* HIP's names for the generators on the device. */
#pragma once
#include <curand_kernel.h>

typedef curandState hiprandState, hiprandState_t, hiprandStateXORWOW, hiprandStateXORWOW_t;
typedef curandStatePhilox4_32_10 hiprandStatePhilox4_32_10, hiprandStatePhilox4_32_10_t;
typedef curandStateMRG32k3a hiprandStateMRG32k3a, hiprandStateMRG32k3a_t;

/* A macro with parameters leaves the folder's name alone. */
#define hiprand(...) curand(__VA_ARGS__)
#define hiprand_init(...) curand_init(__VA_ARGS__)
#define hiprand_uniform(...) curand_uniform(__VA_ARGS__)
#define hiprand_normal(...) curand_normal(__VA_ARGS__)
#define hiprand_uniform_double(...) curand_uniform_double(__VA_ARGS__)
#define hiprand_normal_double(...) curand_normal_double(__VA_ARGS__)
