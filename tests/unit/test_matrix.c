/* Each operation on bit matrices against its definition, at widths around the size of a word. */
#include "common/base/matrix.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

typedef struct {
    matrix_shape shape;
    word *a, *b; /* an operand that is a set is the first row */
    word *reach; /* a+ */
} operands;

static uint32_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33);
}

/* Of the exact size, so that ASan sees a step past the end. */
static word *new_words(size_t count)
{
    word *words = calloc(count, sizeof *words);
    if (!words)
        abort();
    return words;
}

/* Row 0 is half full, to serve as a set. A relation that only goes forwards has no cycle. */
static word *random_relation(matrix_shape shape, uint32_t per_row, bool forwards, uint64_t *seed)
{
    word *relation = new_words(matrix_size(shape));
    for (uint32_t i = 0; i < shape.events; i++)
        for (uint32_t j = forwards ? i + 1 : 0; j < shape.events; j++)
            if (i == 0 ? next_random(seed) % 2 : next_random(seed) % shape.events < per_row)
                matrix_add(shape, relation, i, j);
    return relation;
}

static word *warshall(matrix_shape shape, const word *relation)
{
    word *reach = new_words(matrix_size(shape));
    memcpy(reach, relation, matrix_size(shape) * sizeof *reach);
    for (uint32_t k = 0; k < shape.events; k++)
        for (uint32_t i = 0; i < shape.events; i++)
            for (uint32_t j = 0; matrix_has(shape, reach, i, k) && j < shape.events; j++)
                if (matrix_has(shape, reach, k, j))
                    matrix_add(shape, reach, i, j);
    return reach;
}

static bool are_joined(matrix_shape shape, const word *a, const word *b, uint32_t i, uint32_t j)
{
    for (uint32_t k = 0; k < shape.events; k++)
        if (matrix_has(shape, a, i, k) && matrix_has(shape, b, k, j))
            return true;
    return false;
}

/* For an operation that gives a set, whether the pair puts i in it. */
static bool by_definition(matrix_op op, const operands *in, uint32_t i, uint32_t j)
{
    matrix_shape shape = in->shape;
    bool in_a = matrix_has(shape, in->a, i, j);
    bool in_b = matrix_has(shape, in->b, i, j);
    switch (op) {
    case MATRIX_UNION:
        return in_a || in_b;
    case MATRIX_INTERSECTION:
        return in_a && in_b;
    case MATRIX_DIFFERENCE:
        return in_a && !in_b;
    case MATRIX_SEQUENCE:
        return are_joined(shape, in->a, in->b, i, j);
    case MATRIX_FROM:
        return set_has(in->a, i) && in_b;
    case MATRIX_TO:
        return in_a && set_has(in->b, j);
    case MATRIX_PRODUCT:
        return set_has(in->a, i) && set_has(in->b, j);
    case MATRIX_LOOPS:
        return in_a && matrix_has(shape, in->b, j, i);
    case MATRIX_IDENTITY:
        return i == j && set_has(in->a, i);
    case MATRIX_INVERSE:
    case MATRIX_RANGE:
        return matrix_has(shape, in->a, j, i);
    case MATRIX_CLOSURE:
        return matrix_has(shape, in->reach, i, j);
    case MATRIX_DOMAIN:
        return in_a;
    default:
        return matrix_has(shape, in->reach, i, j) && matrix_has(shape, in->reach, j, j);
    }
}

static void compare_operation(matrix_op op, const operands *in)
{
    matrix_shape shape = in->shape;
    bool gives_set = op == MATRIX_LOOPS || op >= MATRIX_DOMAIN;
    size_t size = gives_set ? shape.words : matrix_size(shape);
    word *expected = new_words(size);
    for (uint32_t i = 0; i < shape.events; i++)
        for (uint32_t j = 0; j < shape.events; j++)
            if (by_definition(op, in, i, j))
                matrix_add(shape, expected, gives_set ? 0 : i, gives_set ? i : j);
    word *actual = memset(new_words(size), 0xff, size * sizeof(word));
    matrix_apply(op, shape, size, actual, in->a, in->b);
    bool same = memcmp(expected, actual, size * sizeof(word)) == 0;
    free(expected);
    free(actual);
    if (!same)
        fail_msg("operation %d is wrong on %u events", op, shape.events);
}

static void operations_agree_with_their_definitions(void **state)
{
    (void)state;
    static const uint32_t sizes[] = {1, 2, 7, 63, 64, 65, 128, 131};
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        for (uint32_t round = 0; round < 6; round++) {
            operands in = {matrix_shape_for(sizes[i])};
            in.a = random_relation(in.shape, 1 + round / 2, round % 2, &seed);
            in.b = random_relation(in.shape, 8, false, &seed);
            in.reach = warshall(in.shape, in.a);
            for (matrix_op op = 0; op < MATRIX_OP_COUNT; op++)
                compare_operation(op, &in);
            free(in.a);
            free(in.b);
            free(in.reach);
        }
    }
}

static void every_range_is_added_and_walked_exactly(void **state)
{
    (void)state;
    matrix_shape shape = matrix_shape_for(192);
    for (uint32_t from = 0; from <= shape.events; from++) {
        for (uint32_t to = from; to <= shape.events; to++) {
            word set[3] = {0};
            set_add_range(set, from, to);
            uint32_t expected = from;
            EACH_IN (shape, member, set)
                assert_int_equal(member, expected++);
            assert_int_equal(expected, to);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operations_agree_with_their_definitions),
        cmocka_unit_test(every_range_is_added_and_walked_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
