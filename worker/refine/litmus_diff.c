#include "worker/refine/litmus_diff.h"

#include "worker/check/litmus_check.h"
#include "worker/refine/litmus_terms.h"
#include "worker/search/axiomatic/diff.h"

static bool compare_memory(const verdict_task *task, const chosen_model *const models[2],
                           check_diff *diff)
{
    litmus_test test = *task->test;
    search_space space = *task->space;
    verdict_task wider = *task;
    space.asked = &test.asked;
    wider.test = &test;
    wider.space = &space;
    check_result *results = ARENA_NEW(task->report, check_result, 2);
    if (!results || !litmus_observe_memory(&test.asked, task->test, task->report))
        return false;
    for (size_t i = 0; i < 2; i++) {
        results[i].file = diff->sides[i].result->file;
        if (!litmus_check_under(wider, models[i], task->limits.deadline, &results[i]))
            return false;
    }
    check_diff memory = {.sides = {{&results[0]}, {&results[1]}}};
    return diff_compare(&wider,
                        (const cat_model *const[]){models[0]->compiled, models[1]->compiled},
                        &memory) &&
           diff_adopt(diff, &memory, task->report);
}

bool litmus_diff_compare(const verdict_task *task, const chosen_model *const models[2],
                         check_diff *diff)
{
    if (!diff_compare(task, (const cat_model *const[]){models[0]->compiled, models[1]->compiled},
                      diff))
        return false;
    return diff->same != ANSWER_YES || litmus_observes_something(task->test) ||
           compare_memory(task, models, diff);
}
