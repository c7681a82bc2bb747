/* The rule that settles a status, and the tables of names. */
#include "common/result/status.h"
#include "worker/check/sub_groups.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static result_status settled(check_result result, run_mode mode)
{
    result_settle(&result, mode);
    return result.status;
}

static void a_pass_needs_every_kind_covered(void **state)
{
    (void)state;
    check_result result = {0};
    result_set_limit(&result, LIMIT_NONE, NULL);
    assert_int_equal(settled(result, MODE_CHECK), STATUS_PASS);
    result_set_limit(&result, LIMIT_SIZE, "");
    for (unsigned bit = 1; bit <= COVERS_OUTCOMES; bit *= 2) {
        result.covered = COVERS_ALL & ~bit;
        assert_false(result_is_complete(&result));
        assert_int_equal(settled(result, MODE_CHECK), STATUS_INCOMPLETE);
    }
}

static void what_fails_depends_on_the_mode(void **state)
{
    (void)state;
    result_finding finding = {FINDING_MIXED_ATOMICITY};
    check_result result = {.findings = &finding, .finding_count = 1};
    result_set_limit(&result, LIMIT_MODEL, "");
    assert_int_equal(settled(result, MODE_CHECK), STATUS_FAIL);
    assert_int_equal(settled(result, MODE_REFINE), STATUS_INCOMPLETE);
    finding.allowed = true;
    assert_int_equal(settled(result, MODE_CHECK), STATUS_INCOMPLETE);
    finding.kind = FINDING_NEW_BEHAVIOUR;
    assert_int_equal(settled(result, MODE_REFINE), STATUS_FAIL);
}

static void a_refinement_fails_if_each_size_of_sub_group_has_its_own_failure(void **state)
{
    (void)state;
    const result_finding mixed = {FINDING_MIXED_ATOMICITY, .message = "at every size"};
    result_finding findings[2][2] = {
        {mixed, {FINDING_NEW_BEHAVIOUR, .location = "a", .message = "on a"}},
        {mixed, {FINDING_NEW_BEHAVIOUR, .location = "b", .message = "on b"}}};
    sized_results all = {{4, 8}, .count = 2};
    for (size_t i = 0; i < all.count; i++) {
        all.results[i] = (check_result){.findings = findings[i], .finding_count = 2};
        result_set_limit(&all.results[i], LIMIT_MODEL, "");
        result_settle(&all.results[i], MODE_REFINE);
    }
    arena *mem = arena_create(NULL);
    check_result result;
    assert_true(sub_groups_combine(&all, &(sub_group_sweep){.mode = MODE_REFINE}, mem, &result));
    assert_int_equal(result.status, STATUS_FAIL);
    assert_int_equal(result.finding_count, 3);
    arena_destroy(mem);
}

static void every_name_reads_back(void **state)
{
    (void)state;
    for (finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
        assert_int_equal(result_finding_named(result_finding_name(kind)), kind);
    for (finding_cause cause = 0; cause < CAUSE_NEW_FAULT + FINDING_KIND_COUNT; cause++)
        assert_int_equal(result_cause_named(result_cause_name(cause)), cause);
    for (limit_kind limit = LIMIT_TIMEOUT; limit <= LIMIT_OTHER; limit++)
        assert_int_equal(NAMES_FIND(LIMIT_NAMES, LIMIT_NAMES[limit], LIMIT_NONE), limit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pass_needs_every_kind_covered),
        cmocka_unit_test(what_fails_depends_on_the_mode),
        cmocka_unit_test(a_refinement_fails_if_each_size_of_sub_group_has_its_own_failure),
        cmocka_unit_test(every_name_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
