/* The scalar functions, where a real device cannot be asked: halves, and what OpenCL leaves open.
 */
#include "worker/ir/number.h"
#include "worker/ir/scalar.h"

#include <math.h>
#include <setjmp.h>
#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>
#include <stdarg.h>

#include <cmocka.h>

static int64_t apply(int64_t function, value_type type, int64_t a, int64_t b)
{
    instruction step = {OP_FUNCTION, .type = type, .operand_type = type, .immediate = function};
    return scalar_apply(&step, a, b, b);
}

static void every_half_survives_a_round_trip(void **state)
{
    (void)state;
    for (int64_t bits = INT16_MIN; bits <= INT16_MAX; bits++)
        if (!isnan(number_from_half(bits)))
            assert_int_equal(number_to_half(number_from_half(bits)), bits);
    assert_true(number_from_half(0x3c00) == 1 && number_from_half(1) == 0x1p-24);
}

static void a_tie_between_halves_follows_the_mode(void **state)
{
    (void)state;
    for (int64_t low = 0; low < 0x7bff; low++) {
        double tie = (number_from_half(low) + number_from_half(low + 1)) / 2;
        assert_int_equal(number_round(tie, TYPE_F16, ROUND_TO_EVEN), low + low % 2);
        assert_int_equal(number_round(tie, TYPE_F16, ROUND_TO_ZERO), low);
        assert_int_equal(number_round(tie, TYPE_F16, ROUND_UP), low + 1);
        assert_int_equal(number_round(-tie, TYPE_F16, ROUND_DOWN), INT16_MIN + low + 1);
    }
    assert_int_equal(number_round(1e9, TYPE_F16, ROUND_TO_EVEN), 0x7c00);
    assert_int_equal(number_round(1e9, TYPE_F16, ROUND_TO_ZERO), 0x7bff);
}

static void halves_compute_in_their_own_precision(void **state)
{
    (void)state;
    int64_t large = number_to_half(2048);
    assert_int_equal(apply(SpvOpFAdd, TYPE_F16, large, number_to_half(1)), large);
    assert_int_equal(apply(SCALAR_OPENCL + OpenCLstd_Nextafter, TYPE_F16, large, 0),
                     number_to_half(2047));
    assert_int_equal(apply(SpvOpIsNormal, TYPE_F16, 0x3ff, 0), 0);
}

/* This is for the sanitizers as much as for the assertion. */
static void every_function_takes_every_input(void **state)
{
    (void)state;
    const int64_t edges[] = {
        0, 1, -1, 64, INT64_MIN, INT64_MAX, INT32_MIN, 0x7f800000, 0x7ff0000000000000};
    const size_t count = sizeof edges / sizeof *edges;
    const int64_t families[] = {0, SCALAR_OPENCL, SCALAR_OPENCL + SCALAR_SECOND};
    for (int64_t number = 0; number < 3 * 512L; number++) {
        int64_t function = families[number / 512] + number % 512;
        for (int type = TYPE_I8; scalar_supports(function) && type <= TYPE_F64; type++) {
            for (size_t i = 0; i < count * count; i++) {
                int64_t result = apply(function, type, number_wrap(edges[i / count], type),
                                       number_wrap(edges[i % count], type));
                assert_int_equal(result, number_wrap(result, type));
            }
        }
    }
    assert_false(scalar_supports(SpvOpLoad) || scalar_supports(SCALAR_OPENCL + OpenCLstd_Cross));
}

static int64_t update(opcode op, value_type type, int64_t old, int64_t operand)
{
    int64_t result = 0;
    assert_true(program_compute(op, type, old, operand, &result));
    return result;
}

static void updates_respect_sign_and_type(void **state)
{
    (void)state;
    int64_t one = number_bits(-1, TYPE_F32);
    int64_t two = number_bits(-2, TYPE_F32);
    assert_int_equal(update(OP_MIN, TYPE_I32, -1, 1), -1);
    assert_int_equal(update(OP_UNSIGNED_MIN, TYPE_I32, -1, 1), 1);
    assert_int_equal(update(OP_MOVE, TYPE_F32, one, two), two);
    assert_int_equal(update(OP_ADD, TYPE_F32, one, one), two);
    assert_int_equal(update(OP_MAX, TYPE_F32, one, two), one);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_half_survives_a_round_trip),
        cmocka_unit_test(a_tie_between_halves_follows_the_mode),
        cmocka_unit_test(halves_compute_in_their_own_precision),
        cmocka_unit_test(every_function_takes_every_input),
        cmocka_unit_test(updates_respect_sign_and_type),

    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
