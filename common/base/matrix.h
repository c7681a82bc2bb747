/* Sets of events as rows of bits, and relations as one row per event.
 *
 * Up to 64 events a row is one machine word, and each operation has a path compiled for that.
 * Bits past the last event are always 0. An output never overlaps an input. */
#ifndef COMMON_BASE_MATRIX_H
#define COMMON_BASE_MATRIX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint64_t word;
enum { WORD_BITS = 64, MATRIX_MAX_EVENTS = 32768 };

typedef struct {
    uint32_t events;
    uint32_t words; /* in a row */
} matrix_shape;

static inline matrix_shape matrix_shape_for(size_t events)
{
    return (matrix_shape){(uint32_t)events, (uint32_t)(events ? (events - 1) / WORD_BITS + 1 : 1)};
}

/* The words in a relation. */
static inline size_t matrix_size(matrix_shape shape)
{
    return (size_t)shape.events * shape.words;
}

static inline size_t matrix_row(matrix_shape shape, size_t event)
{
    return event * shape.words;
}

static inline bool set_has(const word *set, size_t event)
{
    return set[event / WORD_BITS] >> (event % WORD_BITS) & 1;
}

static inline void set_add(word *set, size_t event)
{
    set[event / WORD_BITS] |= (word)1 << (event % WORD_BITS);
}

static inline void set_flip(word *set, size_t event)
{
    set[event / WORD_BITS] ^= (word)1 << (event % WORD_BITS);
}

/* The first member from `from` on, or `shape.events` if there is none. */
static inline uint32_t set_next(matrix_shape shape, const word *set, uint32_t from)
{
    word mask = ~(word)0 << (from % WORD_BITS);
    for (uint32_t at = from / WORD_BITS; at < shape.words; at++, mask = ~(word)0)
        if (set[at] & mask)
            return at * WORD_BITS + (uint32_t)__builtin_ctzll(set[at] & mask);
    return shape.events;
}

#define EACH_IN(shape, member, set)                                                                \
    for (uint32_t member = set_next(shape, set, 0); (member) < (shape).events;                     \
         (member) = set_next(shape, set, (member) + 1))

/* A NULL relation is empty. */
static inline bool matrix_has(matrix_shape shape, const word *relation, size_t from, size_t to)
{
    return relation && set_has(relation + matrix_row(shape, from), to);
}

static inline void matrix_add(matrix_shape shape, word *relation, size_t from, size_t to)
{
    set_add(relation + matrix_row(shape, from), to);
}

/* Adds the events in [from, to). */
void set_add_range(word *set, uint32_t from, uint32_t to);

typedef enum {
    /* Two sets, or two relations. */
    MATRIX_UNION,
    MATRIX_INTERSECTION,
    MATRIX_DIFFERENCE,

    MATRIX_SEQUENCE, /* a ; b */
    MATRIX_FROM,     /* [a] ; b */
    MATRIX_TO,       /* a ; [b] */
    MATRIX_PRODUCT,  /* a * b */
    MATRIX_LOOPS,    /* the set of events that a ; b relates to themselves */

    /* One operand. */
    MATRIX_IDENTITY,
    MATRIX_INVERSE,
    MATRIX_CLOSURE, /* a+ */
    MATRIX_DOMAIN,
    MATRIX_RANGE,
    MATRIX_CYCLIC, /* the set of events from which a cycle can be reached */
    MATRIX_OP_COUNT
} matrix_op;

static inline bool matrix_is_unary(matrix_op op)
{
    return op >= MATRIX_IDENTITY;
}

/* `size` is the number of words in the output. */
void matrix_apply(matrix_op op, matrix_shape shape, size_t size, word *out, const word *a,
                  const word *b);

#endif
