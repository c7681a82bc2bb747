/* OpenCL kernels, which the optimizer never sees otherwise, get the same results with it.
 *
 * With no arguments it tries a few files. Given files, it tries those. */
#include "common/bundle/bundle.h"
#include "worker/checker.h"
#include "worker/ir/optimizer/optimizer.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static struct {
    arena *mem; /* NULL while modules are to stay as they are */
    size_t modules;
} optimized;

/* Every front end ends by verifying its module. The linker chooses these names. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
bool __real_verify_module(kernel_module *module, arena *scratch, error_info *err);
bool __wrap_verify_module(kernel_module *module, arena *scratch, error_info *err);
bool __wrap_verify_module(kernel_module *module, arena *scratch, error_info *err)
{
    if (optimized.mem && __real_verify_module(module, scratch, err)) {
        assert_true(optimizer_run(module, INFINITY, optimized.mem, err));
        optimized.modules++;
    }
    return __real_verify_module(module, scratch, err);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* A fingerprint stands for the kind, the variable and the lines of a finding. */
static json_t *answer_of(const check_result *result)
{
    json_t *whole = result_to_json(result), *findings = json_object();
    for (size_t i = 0; i < result->finding_count; i++)
        json_object_set_new(findings, result->findings[i].finding_id, json_true());
    json_t *answer =
        json_pack("[sioO?O?]", result->name, result->status, findings,
                  json_object_get(whole, "outcomes"), json_object_get(whole, "buffers"));
    json_decref(whole);
    assert_int_not_equal(result->status, STATUS_ERROR);
    return answer;
}

static json_t *answers_for(const source_text *source)
{
    check_options options = options_default();
    options.timeout = 100000;
    options.wants_buffers = true;
    error_info err;
    checker *check = checker_create(NULL, 0, &options, NULL, &err);
    file_report *report = checker_run(check, source, NULL);
    json_t *answers = json_array();
    for (size_t i = 0; i < report->result_count; i++)
        assert_int_equal(json_array_append_new(answers, answer_of(&report->results[i])), 0);
    file_report_destroy(report);
    checker_destroy(check);
    return answers;
}

static void compare(const char *path)
{
    error_info err;
    bundle_limits limits = bundle_default_limits();
    bundle *files = bundle_create(&limits);
    const source_text *source = bundle_read_file(files, path, &err);
    assert_non_null(source);
    json_t *plain = answers_for(source);
    optimized = (__typeof__(optimized)){arena_create(NULL)};
    json_t *answers = answers_for(source);
    arena_destroy(optimized.mem);
    optimized.mem = NULL;
    assert_true(optimized.modules > 0);
    if (!json_equal(plain, answers))
        fail_msg("%s: %s\nbecame %s", path, json_dumps(plain, 0), json_dumps(answers, 0));
    json_decref(plain);
    json_decref(answers);
    bundle_destroy(files);
}

static void findings_outcomes_and_buffers_stay(void **state)
{
    for (const char *const *path = *state; *path; path++)
        compare(*path);
}

int main(int count, char **words)
{
    static const char *const usual[] = {"tests/data/idioms.cl",
                                        "tests/data/kernels/particle-setup.cl",
                                        "tests/data/kernels/particle-setup-fixed.cl",
                                        "tests/data/kernels/float-accumulate-fixed.cl",
                                        "tests/data/kernels/last-group-total.cl",
                                        "tests/data/kernels/padded-sum-of-squares.cl",
                                        "tests/data/kernels/spin-lock-balance-fixed.cl",
                                        "tests/data/kernels/vector-by-components.cl",
                                        NULL};
    const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(
        findings_outcomes_and_buffers_stay, count > 1 ? (void *)(words + 1) : (void *)usual)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
