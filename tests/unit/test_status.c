/* The rule that settles a status, and the tables of names. */
#include "common/result/status.h"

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
        cmocka_unit_test(every_name_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
