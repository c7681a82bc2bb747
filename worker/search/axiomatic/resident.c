#include "worker/search/axiomatic/resident.h"

#include "worker/interp/machine.h"

#include <inttypes.h>
#include <string.h>

/* Whether the group reads from another that has not yet run. */
static bool must_wait(const result_witness *witness, int32_t group, const bool *has_run)
{
    for (const result_edge *edge = witness->edges; edge < witness->edges + witness->edge_count;
         edge++) {
        int32_t writer = witness->events[edge->from].work_group;
        if (witness->events[edge->to].work_group == group && writer >= 0 && writer != group &&
            !has_run[writer] && strcmp(edge->kind, "rf") == 0)
            return true;
    }
    return false;
}

/* Whether the execution can run one group after another, and so with any number of slots. */
static bool needs_one_slot(explainer *out, const result_witness *witness, uint32_t group_count)
{
    bool *has_run = explain_array(out, group_count, sizeof *has_run);
    uint32_t left = group_count;
    for (uint32_t before = 0; has_run && left > 0 && left != before;) {
        before = left;
        for (uint32_t group = 0; group < group_count; group++) {
            if (!has_run[group] && !must_wait(witness, (int32_t)group, has_run)) {
                has_run[group] = true;
                left--;
            }
        }
    }
    return left == 0;
}

void axiomatic_resident_restrict(explainer *out, const launch *kernel, const instruction *wait,
                                 check_result *result)
{
    uint32_t group_count = (uint32_t)launch_group_count(&kernel->sizes);
    if (kernel->resident == 0 || kernel->resident >= group_count || kernel->exhibited)
        return;
    if (wait) {
        *result = (check_result){result->file, .status = STATUS_ERROR};
        error_set(&result->error, ERROR_UNSUPPORTED, program_position(&kernel->code, wait),
                  "--resident is not supported in the general search for a kernel with a loop that "
                  "waits; use the fast search, which is --engine explore under opencl-phased, or "
                  "leave --resident out");
        return;
    }
    LIST(result_finding) kept = {0};
    const result_finding *doubtful = NULL;
    for (size_t i = 0; i < result->finding_count; i++) {
        const result_finding *each = &result->findings[i];
        if (each->allowed || needs_one_slot(out, &each->witness, group_count))
            out->failed |= !LIST_ADD(out->mem, kept, *each);
        else
            doubtful = each;
    }
    if (!doubtful)
        return;
    result->findings = kept.items;
    result->finding_count = kept.count;
    if (!result->limit)
        result_set_limit(result, LIMIT_RESIDENT,
                         EXPLAIN(out,
                                 "the general search cannot tell whether this shows with "
                                 "--resident %" PRIu32 ": %s; try --engine explore",
                                 kernel->resident, doubtful->message));
}
