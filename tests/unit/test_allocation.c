/* Fails the checker's first, second, ... allocation, once or for good. Whatever comes of it must be
 * the usual answer, or say that it is not. The sanitizers watch for leaks and wild pointers.
 *
 * With no arguments it tries up to 150 allocations of each of a few files. Given files, it tries
 * every allocation of those. */
#include "common/bundle/bundle.h"
#include "common/os/sandbox.h"
#include "common/result/status.h"
#include "worker/checker.h"

#include <setjmp.h>
#include <sodium.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static struct {
    size_t count, first, last;
} faults;

static bool fails(void)
{
    faults.count++;
    return faults.count >= faults.first && faults.count <= faults.last;
}

/* The linker chooses these names. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)
#define FALLIBLE(type, name, parameters, arguments)                                                \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return fails() ? 0 : __real_##name arguments;                                              \
    }

FALLIBLE(void *, malloc, (size_t size), (size))
FALLIBLE(void *, calloc, (size_t count, size_t size), (count, size))
FALLIBLE(void *, realloc, (void *old, size_t size), (old, size))
FALLIBLE(bool, memory_budget_charge, (memory_budget * budget, size_t size), (budget, size))
FALLIBLE(arena *, arena_create, (memory_budget * budget), (budget))
FALLIBLE(void *, arena_alloc, (arena * mem, size_t count, size_t size), (mem, count, size))
FALLIBLE(void *, arena_copy, (arena * mem, const void *items, size_t count, size_t size),
         (mem, items, count, size))
FALLIBLE(char *, arena_string, (arena * mem, const char *text, size_t size), (mem, text, size))
FALLIBLE(bool, arena_grow, (arena * mem, void **items, size_t *capacity, size_t size),
         (mem, items, capacity, size))

char *__wrap_arena_format(arena *mem, const char *format, ...);
char *__wrap_arena_format(arena *mem, const char *format, ...)
{
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    char *copy = __wrap_arena_string(mem, text, (size_t)length);
    free(text);
    return copy;
}

static crypto_hash_sha256_state key_of(const sandbox_job *job)
{
    crypto_hash_sha256_state state = {0};
    crypto_hash_sha256_init(&state);
    for (const char *const *word = job->arguments; *word; word++)
        crypto_hash_sha256_update(&state, (const uint8_t *)*word, strlen(*word));
    for (size_t i = 0; i < job->input_count; i++)
        crypto_hash_sha256_update(&state, (const uint8_t *)job->inputs[i].text,
                                  job->inputs[i].size);
    return state;
}

/* The compilers run once for each input, or they would take all of the time. */
bool __real_sandbox_run(sandbox_result *result, const sandbox_job *job, arena *mem,
                        error_info *err);
bool __wrap_sandbox_run(sandbox_result *result, const sandbox_job *job, arena *mem,
                        error_info *err);
bool __wrap_sandbox_run(sandbox_result *result, const sandbox_job *job, arena *mem, error_info *err)
{
    static struct {
        uint8_t key[crypto_hash_sha256_BYTES];
        sandbox_result result;
    } runs[1024];
    static size_t count;
    static arena *kept;
    crypto_hash_sha256_state state = key_of(job);
    crypto_hash_sha256_final(&state, runs[count].key);
    size_t at = 0;
    while (memcmp(runs[at].key, runs[count].key, sizeof runs->key) != 0)
        at++;
    if (at == count) {
        __typeof__(faults) planned = faults;
        faults.last = 0;
        kept = kept ? kept : arena_create(NULL);
        assert_true(++count < sizeof runs / sizeof *runs);
        assert_true(__real_sandbox_run(&runs[at].result, job, kept, err));
        faults = planned;
    }
    *result = runs[at].result;
    result->messages = arena_format(mem, "%s", result->messages);
    result->output.text = arena_string(mem, result->output.text, result->output.size);
    return (result->messages && result->output.text) || error_no_memory(err);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)

static json_t *answer_of(const check_result *result)
{
    json_t *whole = result_to_json(result);
    assert_non_null(whole);
    json_t *states = json_array();
    for (size_t i = 0; i < result->outcome_count; i++)
        json_array_append(
            states,
            json_object_get(json_array_get(json_object_get(whole, "outcomes"), i), "state"));
    json_decref(whole);
    return json_pack("[iibo]", result->status, result_finding_kinds(result),
                     result_is_complete(result), states);
}

/* An array with one answer for each result, or NULL if the checker gave up. */
static json_t *check_with_faults(const source_text *source, size_t first, size_t last)
{
    const char *models[] = {"opencl-phased", "opencl"};
    check_options options = options_default();
    options.timeout = 100000;
    error_info err;
    faults = (__typeof__(faults)){0, first, last};
    checker *check = checker_create(models, 2, &options, NULL, &err);
    file_report *report = check ? checker_run(check, source, NULL) : NULL;
    faults.last = 0;
    json_t *answers = report ? json_array() : NULL;
    for (size_t i = 0; report && i < report->result_count; i++)
        json_array_append_new(answers, answer_of(&report->results[i]));
    file_report_destroy(report);
    checker_destroy(check);
    return answers;
}

static bool is_honest(const json_t *answers, const json_t *reference)
{
    bool ok = !answers || json_array_size(answers) > 0;
    for (size_t i = 0; i < json_array_size(answers); i++) {
        const json_t *answer = json_array_get(answers, i);
        const json_t *expected = json_array_get(reference, i);
        json_int_t status = json_integer_value(json_array_get(answer, 0));
        bool is_complete = json_is_true(json_array_get(answer, 2));
        bool should_fail = json_integer_value(json_array_get(expected, 0)) == STATUS_FAIL;
        ok &= json_equal(answer, expected) ||
              (!is_complete && status != STATUS_PASS && (status != STATUS_FAIL || should_fail));
    }
    return ok;
}

static void sweep(const char *path, size_t most_tries)
{
    error_info err;
    bundle_limits limits = bundle_default_limits();
    bundle *files = bundle_create(&limits);
    const source_text *source = bundle_read_file(files, path, &err);
    assert_non_null(source);
    json_t *reference = check_with_faults(source, 0, 0);
    size_t count = faults.count;
    size_t changed = 0;
    for (size_t first = 1; first <= count; first += 1 + count / most_tries) {
        for (int for_good = 0; for_good < 2; for_good++) {
            json_t *answers = check_with_faults(source, first, for_good ? SIZE_MAX : first);
            if (!is_honest(answers, reference))
                fail_msg("%s, allocation %zu, for good %d: %s", path, first, for_good,
                         json_dumps(answers, 0));
            changed += !json_equal(answers, reference);
            json_decref(answers);
        }
    }
    assert_true(changed > 0);
    json_decref(reference);
    bundle_destroy(files);
}

static void failed_allocations_never_change_an_answer(void **state)
{
    static const char *const usual[] = {
        "docs/examples/message-passing.litmus",   "docs/examples/phased-counter.litmus",
        "docs/examples/stale-atomic-load.litmus", "docs/examples/phased-histogram.cl",
        "tests/data/kernels/match-counter.cl",    NULL};
    const char *const *named = *state;
    for (const char *const *path = *named ? named : usual; *path; path++)
        sweep(*path, *named ? SIZE_MAX : 150);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(failed_allocations_never_change_an_answer, argv + 1)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
