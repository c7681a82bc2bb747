/* The option table and the bundle's limits, as text and as JSON. */
#include "common/bundle/bundle.h"
#include "common/options/options.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void defaults_are_the_documented_ones(void **state)
{
    (void)state;
    check_options options = options_default();
    assert_int_equal(options.bound, 1);
    assert_true(options.timeout == 60);
    assert_int_equal(options.memory_mib, 4096);
    assert_int_equal(options.max_nesting, 256);
    assert_int_equal(options.max_events, 4096);
    assert_int_equal(options.engine, ENGINE_AUTO);
    bundle_limits limits = bundle_default_limits();
    assert_int_equal(limits.file_bytes, 16 << 20);
    assert_int_equal(limits.unpacked_bytes, 1 << 30);
    assert_int_equal(limits.files, 1000000);
}

static void bad_values_are_refused_by_name_and_change_nothing(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"bound", "0"},          {"bound", "-1"},
        {"bound", ""},           {"bound", "2x"},
        {"bound", "1.5"},        {"bound", "4294967297"},
        {"memory", "4G"},        {"memory", "18446744073709551617"},
        {"timeout", "0"},        {"timeout", "-3"},
        {"timeout", "nan"},      {"timeout", "inf"},
        {"timeout", "1e999"},    {"timeout", "1,5"},
        {"max-nesting", "2049"}, {"max-events", "32769"},
        {"global", "4,0"},       {"engine", "fast"},
        {"colour", "1"},
    };
    check_options options = options_default();
    json_t *before = options_to_json(&options);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        error_info err;
        assert_false(options_set(&options, cases[i][0], cases[i][1], &err));
        assert_int_equal(err.code, ERROR_USAGE);
        assert_non_null(strstr(err.message, cases[i][0]));
    }
    json_t *after = options_to_json(&options);
    assert_true(json_equal(before, after));
    json_decref(before);
    json_decref(after);
}

static void json_takes_numbers_and_strings_and_survives_a_round_trip(void **state)
{
    (void)state;
    json_t *given =
        json_pack("{s:f, s:f, s:s, s:i, s:i, s:s, s:i}", "bound", 3.0, "timeout", 0.1, "memory",
                  "64", "max-nesting", 2048, "max-events", 9, "engine", "enumerate", "cycles", 0);
    check_options first = options_default();
    error_info err;
    assert_true(options_from_json(&first, given, &err));
    json_t *written = options_to_json(&first);
    check_options second = options_default();
    assert_true(options_from_json(&second, written, &err));
    assert_int_equal(second.bound, 3);
    assert_true(second.timeout == 0.1);
    assert_int_equal(second.memory_mib, 64);
    assert_int_equal(second.max_nesting, 2048);
    assert_int_equal(second.max_events, 9);
    assert_int_equal(second.engine, ENGINE_ENUMERATE);
    assert_int_equal(second.cycles, 0);
    json_decref(given);
    json_decref(written);
}

static void kinds_add_up_and_survive_a_round_trip(void **state)
{
    (void)state;
    check_options first = options_default(), second = options_default();
    error_info err;
    assert_true(options_checks(&first, FINDING_DEADLOCK));
    assert_true(options_set(&first, "checks", "out_of_bounds , data_race", &err));
    assert_true(options_set(&first, "checks", "uninitialized_read", &err));
    static const char *const wrong[] = {"", "data", "deadlock,", "deadlock flag", "new_behaviour"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        assert_false(options_set(&first, "checks", wrong[i], &err));
    json_t *written = options_to_json(&first);
    assert_true(options_from_json(&second, written, &err));
    assert_int_equal(second.checks, 1U << FINDING_DATA_RACE | 1U << FINDING_OUT_OF_BOUNDS |
                                        1U << FINDING_UNINITIALIZED_READ);
    assert_false(options_checks(&second, FINDING_DEADLOCK));
    json_decref(written);
}

static void json_of_the_wrong_shape_is_refused(void **state)
{
    (void)state;
    static const char *const texts[] = {"[]", "{\"bound\": true}", "{\"bound\": null}",
                                        "{\"bound\": 1.5}", "{\"depth\": 1}"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        json_t *value = json_loads(texts[i], 0, NULL);
        assert_non_null(value);
        check_options options = options_default();
        error_info err;
        assert_false(options_from_json(&options, value, &err));
        assert_int_equal(err.code, ERROR_USAGE);
        json_decref(value);
    }
}

static void limits_are_set_in_their_units(void **state)
{
    (void)state;
    bundle_limits limits = bundle_default_limits();
    error_info err;
    assert_true(bundle_set_limit(&limits, "max-unpacked-mib", "8192", &err));
    assert_true(bundle_set_limit(&limits, "max-files", "7", &err));
    assert_int_equal(limits.unpacked_bytes, UINT64_C(8) << 30);
    assert_int_equal(limits.files, 7);
    assert_false(bundle_set_limit(&limits, "max-file-mib", "0", &err));
    assert_non_null(strstr(err.message, "max-file-mib"));
    assert_false(bundle_set_limit(&limits, "max-depth", "1", &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_are_the_documented_ones),
        cmocka_unit_test(bad_values_are_refused_by_name_and_change_nothing),
        cmocka_unit_test(json_takes_numbers_and_strings_and_survives_a_round_trip),
        cmocka_unit_test(kinds_add_up_and_survive_a_round_trip),
        cmocka_unit_test(json_of_the_wrong_shape_is_refused),
        cmocka_unit_test(limits_are_set_in_their_units),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
