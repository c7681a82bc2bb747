/* Hash mixing and pseudo-random numbers. None of it resists a chosen collision.
 *
 * Generated tests, sampled schedules and refine's inputs come from these functions, so changing
 * one changes what a given seed produces. */
#ifndef COMMON_BASE_HASH_H
#define COMMON_BASE_HASH_H

#include <stdint.h>

#define HASH_GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* Multiplies, then folds the high bits into the low ones. One to one for an odd `multiplier`. */
static inline uint64_t hash_round(uint64_t bits, uint64_t multiplier, int shift)
{
    bits *= multiplier;
    return bits ^ bits >> shift;
}

/* Adds a word to a hash in one round. The 1 keeps runs of zeros of different lengths apart. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t bits)
{
    return hash_round(hash + bits + 1, HASH_GOLDEN_RATIO, 29);
}

/* Two rounds, for a hash that stands in for the data. For a given word it is one to one, so later
 * words that are equal cannot cancel a difference. */
static inline uint64_t hash_mix_strong(uint64_t hash, uint64_t bits)
{
    return hash_round(hash_round(hash ^ bits, HASH_GOLDEN_RATIO, 32), 0xd6e8feb86659fd93, 29);
}

/* The next number of SplitMix64 (Steele, Lea and Flood). */
static inline uint64_t hash_next_random(uint64_t *state)
{
    uint64_t bits = *state += HASH_GOLDEN_RATIO;
    return hash_round(hash_round(bits ^ bits >> 30, 0xbf58476d1ce4e5b9, 27), 0x94d049bb133111eb,
                      31);
}

#endif
