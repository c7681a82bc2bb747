#include "worker/kernel/advice.h"

#include "worker/analysis/describe.h"

#include <inttypes.h>

bool advice_add(assessment *found, const kernel_case *job)
{
    if (!found->rests_on_guess)
        return true;
    const binding *bound = job->bound;
    describer out = {.mem = job->report};
    const char *sizes = shapes_are_open(bound) ? " global=... local=..." : "";
    const char *sub_group = found->clean_sub_group ? " subgroup=..." : "";
    const char *inputs = "";
    for (size_t i = 0; i < bound->parameter_count; i++)
        if (filling_is_open(&bound->parameters[i]))
            inputs = DESCRIBE(&out, "%s%s %s = ...", inputs, *inputs ? "," : "",
                              bound->parameters[i].name);
    const char *lines =
        *sizes || *sub_group ? DESCRIBE(&out, "`@Launch:%s%s`", sizes, sub_group) : "";
    if (*inputs)
        lines = DESCRIBE(&out, "%s%s`@Input:%s`", lines, *lines ? " and " : "", inputs);
    found->result.limit_detail =
        DESCRIBE(&out, "%s; to settle it, state the real values in the form %s",
                 found->result.limit_detail, lines);
    return !out.failed;
}
