#include "worker/device/device.h"

#include "common/base/deadline.h"
#include "worker/device/launches.h"
#include "worker/search/axiomatic/outcomes.h"

#include <assert.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_RUNS = 1000000 };

/* One test runs at a time: its threads need the device's cores to themselves to overlap. */
static pthread_mutex_t device_turn = PTHREAD_MUTEX_INITIALIZER;

bool device_place(litmus_test *test, const check_options *options, error_info *err)
{
    if (test->dialect != DIALECT_OPENCL)
        return error_set(err, ERROR_UNSUPPORTED, (source_pos){test->code.file, 1, 1},
                         "only an OPENCL test can be run; rewrite this one with `phasecheck "
                         "translate --to opencl`");
    for (size_t t = 0; options->placement.is_given && t < test->code.threads.count; t++) {
        program_thread *thread = &test->code.threads.items[t];
        thread->work_group = options->placement.value == PLACE_IN_GROUPS ? (int32_t)t : 0;
        thread->device = 0;
    }
    return true;
}

/* Time spent waiting for the device does not count against the test's deadline. */
static bool run_test(const verdict_task *task, result_observed *run, histogram *seen,
                     error_info *err)
{
    static const char *const spellings[] = {"explicit", "ptx", "legacy"};
    const check_options *options = task->options;
    opencl_library library;
    litmus_ast ast;
    harness plan;
    double seconds_left = task->limits.deadline - deadline_now();
    pthread_mutex_lock(&device_turn);
    double deadline = deadline_now() + seconds_left;
    const opencl_device *found =
        opencl_load(&library, task->work, err)
            ? opencl_choose(&library, options_last_text(options, TEXT_DEVICE), err)
            : NULL;
    opencl_device device = found ? *found : (opencl_device){0};
    const char *standard = options_last_text(options, TEXT_CL_STD);
    if (standard && strncasecmp(standard, "CL1", strlen("CL1")) == 0)
        device.standard = NULL;
    launch_request request = {&library.api,
                              &device,
                              options->placement.is_given &&
                                  options->placement.value == PLACE_IN_SUB_GROUP,
                              option_or(options->runs, USUAL_RUNS),
                              option_or(options->seed, 1),
                              deadline};
    bool ok = found && litmus_ast_make(&ast, task->test, NULL, task->work, err) &&
              harness_plan(&plan, &ast, &device, task->work, err) &&
              launches_run(seen, &plan, &request, task->work, err);
    pthread_mutex_unlock(&device_turn);
    if (!ok)
        return false;
    *run = (result_observed){arena_format(task->report, "%s", device.name),
                             options_placement_name(options),
                             spellings[plan.atomics],
                             seen->runs,
                             seen->unfinished,
                             seen->filtered};
    return run->device || error_no_memory(err);
}

static int compare_rows(const void *left, const void *right, void *context)
{
    return outcomes_compare(((const result_sighting *)left)->outcome.values,
                            ((const result_sighting *)right)->outcome.values, *(size_t *)context);
}

/* An outcome counts as forbidden only if the search was complete and the test has no fault. */
static bool list_sightings(const verdict_task *task, const histogram *seen,
                           const check_result *result, result_observed *run)
{
    result_sighting *rows =
        ARENA_NEW(task->report, result_sighting, result->outcome_count + seen->counts.count + 1);
    bool *is_allowed = ARENA_NEW(task->work, bool, seen->counts.count + 1);
    size_t width = result->term_count, count = 0;
    assert(result->outcome_count == 0 || width == task->test->asked.shown_count);
    if (!rows || !is_allowed)
        return false;
    for (size_t i = 0; i < result->outcome_count; i++) {
        const result_outcome *each = &result->outcomes[i];
        uint32_t state = index_map_find(&seen->states, each->values, width * sizeof(int64_t));
        rows[count] = (result_sighting){*each, ANSWER_YES};
        rows[count++].outcome.executions = state == NO_INDEX ? 0 : seen->counts.items[state];
        if (state != NO_INDEX)
            is_allowed[state] = true;
    }
    unsigned faults = 1U << FINDING_DATA_RACE | 1U << FINDING_OUT_OF_BOUNDS;
    bool is_exact = result_is_conclusive(result) && !(result_finding_kinds(result) & faults);
    for (size_t i = 0; i < seen->counts.count; i++) {
        int64_t *values = ARENA_NEW(task->report, int64_t, task->test->asked.term_count + 1);
        if (!values)
            return false;
        memcpy(values, seen->states.keys.items[i].bytes, seen->states.keys.items[i].size);
        if (!is_allowed[i])
            rows[count++] =
                (result_sighting){{values, seen->counts.items[i],
                                   final_condition_satisfied(task->test->asked.claim, values)},
                                  is_exact ? ANSWER_NO : ANSWER_UNKNOWN};
    }
    qsort_r(rows, count, sizeof *rows, compare_rows, &width);
    run->sightings = rows;
    run->sighting_count = count;
    return true;
}

static bool judge_device(const verdict_task *task, check_result *result)
{
    const result_observed *run = result->observed;
    uint64_t forbidden = 0, doubtful = 0;
    for (size_t i = 0; i < run->sighting_count; i++) {
        forbidden +=
            run->sightings[i].allowed == ANSWER_NO ? run->sightings[i].outcome.executions : 0;
        doubtful += run->sightings[i].allowed == ANSWER_UNKNOWN;
    }
    if (result_finding_kinds(result) & (1U << FINDING_DATA_RACE | 1U << FINDING_OUT_OF_BOUNDS))
        result_set_limit(
            result, LIMIT_RACE,
            "the test races or goes out of bounds, so the model forbids no outcome; `check` "
            "shows where");
    else if (run->runs < option_or(task->options->runs, USUAL_RUNS))
        result_set_limit(result, LIMIT_TIMEOUT,
                         "the time ran out before the last run; raise --timeout");
    else if (run->runs == run->unfinished + run->filtered)
        result_set_limit(result, LIMIT_BOUND, "no run finished with an outcome");
    else if (result->limit && doubtful == 0) /* the cut search allowed all that was seen */
        result_set_limit(result, LIMIT_NONE, NULL);
    result->finding_count = 0;
    if (!forbidden)
        return true;
    result_finding finding = {
        FINDING_FORBIDDEN_OUTCOME, .count = forbidden,
        .message =
            arena_format(task->report, "%" PRIu64 " of %" PRIu64 " runs on %s ended as %s forbids",
                         forbidden, run->runs, run->device, result->model)};
    result->findings = arena_copy(task->report, &finding, 1, sizeof finding);
    result->finding_count = result->findings != NULL;
    return result->findings && finding.message;
}

bool device_observe(const verdict_task *task, check_result *results, size_t count)
{
    result_observed run = {0};
    histogram seen = {0};
    error_info err = {0};
    bool was_tried = false, has_run = false;
    for (check_result *result = results; result < results + count; result++) {
        if (result->status == STATUS_ERROR)
            continue;
        has_run = was_tried ? has_run : run_test(task, &run, &seen, &err);
        was_tried = true;
        if (!has_run) {
            *result = (check_result){result->file,       result->name, result->model,
                                     result->model_hash, STATUS_ERROR, err};
            result->error.at.file = result->file;
            result->depends_on_device = true;
            continue;
        }
        result_observed *own = arena_copy(task->report, &run, 1, sizeof run);
        result->observed = own;
        result->depends_on_device = true;
        if (!own || !list_sightings(task, &seen, result, own) || !judge_device(task, result))
            return false;
        result_settle(result, MODE_DEVICE);
    }
    return true;
}
