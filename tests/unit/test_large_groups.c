/* Group numbers that only a launch too large for a system test reaches. */
#include "worker/ir/cell_usage.h"
#include "worker/search/clock.h"
#include "worker/search/stateless/inter_group_shadow.h"
#include "worker/search/stateless/run.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void clock_keys_rise_with_group_owner_and_index(void **state)
{
    (void)state;
    const uint32_t numbers[] = {0, 1, 1U << 28, 1U << 29, 1U << 30, INT32_MAX};
    const size_t count = sizeof numbers / sizeof *numbers;
    uint64_t least = 0;
    for (size_t group = 0; group < count; group++)
        for (clock_owner owner = CLOCK_ITEM; owner <= CLOCK_GROUP; owner++)
            for (size_t index = 0; index < count; index++) {
                uint64_t key = clock_key(owner, numbers[group], numbers[index]);
                assert_true(key >= least);
                least = key + 1;
            }
}

static run_status status_alone(uint32_t group)
{
    run_state run = {.setting = &(explore_setting){0}, .unit = {group, 1}};
    inter_group_shadow shadow;
    inter_group_shadow_create(&shadow);
    inter_group_shadow_add(&shadow, &run);
    inter_group_shadow_destroy(&shadow);
    return run.now.status;
}

static void a_group_whose_number_fits_no_cell_is_not_explored_alone(void **state)
{
    (void)state;
    assert_int_equal(status_alone(USAGE_SEVERAL_GROUPS - 1), RUN_GOING);
    assert_int_equal(status_alone(USAGE_SEVERAL_GROUPS), RUN_NEEDS_OTHERS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clock_keys_rise_with_group_owner_and_index),
        cmocka_unit_test(a_group_whose_number_fits_no_cell_is_not_explored_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
