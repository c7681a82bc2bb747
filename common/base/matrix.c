#include "common/base/matrix.h"

#include <assert.h>

/* Each operation is written once for rows of any width, and inlined with widths of 1 and 2 as well.
 */
#define OPERATION static inline __attribute__((always_inline)) void

enum { MAX_WORDS = MATRIX_MAX_EVENTS / WORD_BITS };

void set_add_range(word *set, uint32_t from, uint32_t to)
{
    while (from < to) {
        uint32_t offset = from % WORD_BITS;
        uint32_t count = to - from < WORD_BITS - offset ? to - from : WORD_BITS - offset;
        set[from / WORD_BITS] |= ~(word)0 >> (WORD_BITS - count) << offset;
        from += count;
    }
}

static inline size_t lowest(size_t at, word bits)
{
    return at * WORD_BITS + (size_t)__builtin_ctzll(bits);
}

OPERATION clear(size_t words, word *row)
{
    for (size_t w = 0; w < words; w++)
        row[w] = 0;
}

OPERATION or_into(size_t words, word *restrict row, const word *restrict other)
{
    for (size_t w = 0; w < words; w++)
        row[w] |= other[w];
}

OPERATION sequence(size_t n, size_t words, word *restrict out, const word *a, const word *b)
{
    for (size_t i = 0; i < n; i++, out += words, a += words) {
        clear(words, out);
        for (size_t at = 0; at < words; at++)
            for (word bits = a[at]; bits; bits &= bits - 1)
                or_into(words, out, b + lowest(at, bits) * words);
    }
}

OPERATION loops(size_t n, size_t words, word *restrict out, const word *a, const word *b)
{
    clear(words, out);
    for (size_t i = 0; i < n; i++, a += words) {
        word back = 0;
        for (size_t at = 0; at < words; at++)
            for (word bits = a[at]; bits; bits &= bits - 1)
                back |= b[lowest(at, bits) * words + i / WORD_BITS];
        out[words == 1 ? 0 : i / WORD_BITS] |= back & (word)1 << (i % WORD_BITS);
    }
}

/* Row i is `rows[i * stride]` if i is in `set`, and otherwise empty. */
OPERATION select_rows(size_t n, size_t words, word *restrict out, const word *set, const word *rows,
                      size_t stride)
{
    clear(n * words, out);
    for (size_t at = 0; at < words; at++)
        for (word bits = set[at]; bits; bits &= bits - 1)
            or_into(words, out + lowest(at, bits) * words, rows + lowest(at, bits) * stride);
}

OPERATION select_columns(size_t n, size_t words, word *restrict out, const word *a, const word *set)
{
    for (size_t i = 0; i < n; i++)
        for (size_t w = 0; w < words; w++)
            out[i * words + w] = a[i * words + w] & set[w];
}

OPERATION identity(size_t n, size_t words, word *restrict out, const word *set)
{
    clear(n * words, out);
    for (size_t at = 0; at < words; at++)
        for (word bits = set[at]; bits; bits &= bits - 1)
            out[lowest(at, bits) * words + at] = bits & -bits;
}

OPERATION inverse(size_t n, size_t words, word *restrict out, const word *a)
{
    clear(n * words, out);
    for (size_t i = 0; i < n; i++, a += words)
        for (size_t at = 0; at < words; at++)
            for (word bits = a[at]; bits; bits &= bits - 1)
                out[lowest(at, bits) * words + i / WORD_BITS] |= (word)1 << (i % WORD_BITS);
}

/* Rows are closed from the last to the first. Most edges point forwards, as program order does, so
 * a step usually lands on a closed row and takes in all of it at once. */
OPERATION closure(size_t n, size_t words, word *restrict out, const word *a)
{
    word done[MAX_WORDS];
    for (size_t i = n; i-- > 0;) {
        word *reached = out + i * words;
        clear(words, done);
        clear(words, reached);
        or_into(words, reached, a + i * words);
        for (size_t at = 0; at < words;) {
            word pending = reached[at] & ~done[at];
            if (!pending) {
                at++;
                continue;
            }
            size_t j = lowest(at, pending);
            done[at] |= pending & -pending;
            const word *row = j > i ? out + j * words : a + j * words;
            or_into(words, reached, row);
            if (j > i)
                or_into(words, done, row);
            else
                at = 0;
        }
    }
}

OPERATION domain(size_t n, size_t words, word *restrict out, const word *a)
{
    clear(words, out);
    for (size_t i = 0; i < n; i++) {
        word any = 0;
        for (size_t w = 0; w < words; w++)
            any |= a[i * words + w];
        out[words == 1 ? 0 : i / WORD_BITS] |= (word)(any != 0) << (i % WORD_BITS);
    }
}

OPERATION range(size_t n, size_t words, word *restrict out, const word *a)
{
    clear(words, out);
    for (size_t i = 0; i < n; i++)
        or_into(words, out, a + i * words);
}

/* Removes events that have no successor in the set, until there are none. Most edges point
 * forwards, so going from the last event to the first needs few rounds. */
OPERATION cyclic(size_t n, size_t words, word *restrict out, const word *a)
{
    domain(n, words, out, a);
    for (word removed = 1; removed;) {
        removed = 0;
        for (size_t at = words; at-- > 0;) {
            for (word bits = out[at]; bits;) {
                size_t top = WORD_BITS - 1 - (size_t)__builtin_clzll(bits);
                const word *row = a + (at * WORD_BITS + top) * words;
                word successors = 0;
                for (size_t w = 0; w < words; w++)
                    successors |= row[w] & out[w];
                word gone = (word)(successors == 0) << top;
                out[at] ^= gone;
                removed |= gone;
                bits ^= (word)1 << top;
            }
        }
    }
}

OPERATION apply(matrix_op op, size_t n, size_t words, word *restrict out, const word *a,
                const word *b)
{
    switch (op) {
    case MATRIX_SEQUENCE:
        sequence(n, words, out, a, b);
        break;
    case MATRIX_FROM:
        select_rows(n, words, out, a, b, words);
        break;
    case MATRIX_TO:
        select_columns(n, words, out, a, b);
        break;
    case MATRIX_PRODUCT:
        select_rows(n, words, out, a, b, 0);
        break;
    case MATRIX_LOOPS:
        loops(n, words, out, a, b);
        break;
    case MATRIX_IDENTITY:
        identity(n, words, out, a);
        break;
    case MATRIX_INVERSE:
        inverse(n, words, out, a);
        break;
    case MATRIX_CLOSURE:
        closure(n, words, out, a);
        break;
    case MATRIX_DOMAIN:
        domain(n, words, out, a);
        break;
    case MATRIX_RANGE:
        range(n, words, out, a);
        break;
    default:
        cyclic(n, words, out, a);
    }
}

void matrix_apply(matrix_op op, matrix_shape shape, size_t size, word *restrict out, const word *a,
                  const word *b)
{
    if (op == MATRIX_UNION) {
        for (size_t w = 0; w < size; w++)
            out[w] = a[w] | b[w];
    } else if (op == MATRIX_INTERSECTION) {
        for (size_t w = 0; w < size; w++)
            out[w] = a[w] & b[w];
    } else if (op == MATRIX_DIFFERENCE) {
        for (size_t w = 0; w < size; w++)
            out[w] = a[w] & ~b[w];
    } else if (shape.words == 1) {
        apply(op, shape.events, 1, out, a, b);
    } else if (shape.words == 2) {
        apply(op, shape.events, 2, out, a, b);
    } else {
        assert(op != MATRIX_CLOSURE || shape.words <= MAX_WORDS);
        apply(op, shape.events, shape.words, out, a, b);
    }
}
