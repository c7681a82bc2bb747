#include "worker/check/sub_groups.h"

#include "common/base/time_share.h"
#include "worker/check/guess/clauses.h"

#include <assert.h>

enum { SMALLEST_SIZE = 4 };

static bool concerns_sub_group(const instruction *step)
{
    if (step->op == OP_QUERY)
        return step->immediate >= QUERY_SUB_GROUP_SIZE &&
               step->immediate <= QUERY_SUB_GROUP_LOCAL_ID;
    return step->group == SCOPE_SUB_GROUP || step->scope == SCOPE_SUB_GROUP ||
           step->tags / TAG_DOMAIN == SCOPE_SUB_GROUP;
}

bool sub_groups_are_used(const launch *kernel, const shared_accesses *shared, bool *const *reached)
{
    const program *code = &kernel->code;
    if (kernel->lanes_converge)
        return true;
    for (size_t f = 0; f < code->functions.count; f++) {
        const program_function *function = &code->functions.items[f];
        for (uint32_t i = 0; shared->is_shared[f] && i < function->length; i++)
            if (concerns_sub_group(&function->code[i]) &&
                (!function->code[i].choice || !reached || reached[f][i]))
                return true;
    }
    return false;
}

static uint64_t largest_group(const binding *bound)
{
    const option_sizes *list = bound->local.dimensions ? &bound->local : &bound->global;
    return list->dimensions ? (uint64_t)list->sizes[0] * list->sizes[1] * list->sizes[2]
                            : UINT64_MAX;
}

/* Powers of two, up to the first that holds a whole work-group, since all larger ones give the same
 * single sub-group. A kernel that lists its sizes gets them all, since it can ask for them. */
static void list_sizes(sized_results *all, const binding *bound, bool heeds_contract)
{
    uint32_t possible = binding_sub_group_sizes(&bound->base.code, bound->base.kernel);
    all->count = all->usual = 0;
    for (uint32_t size = SMALLEST_SIZE; size < SMALLEST_SIZE << MOST_SUB_GROUP_SIZES; size *= 2) {
        if ((possible && !(possible & size)) ||
            (heeds_contract && !clauses_allow(bound, (launch_sizes){.sub_group = size})))
            continue;
        if (size <= USUAL_SUB_GROUP)
            all->usual = all->count;
        all->sizes[all->count++] = size;
        if (!possible && size >= largest_group(bound))
            break;
    }
}

void sub_groups_choose_sizes(sized_results *all, const binding *bound)
{
    list_sizes(all, bound, bound->requires.count > 0);
    if (all->count == 0)
        list_sizes(all, bound, false);
}

typedef struct {
    const sub_group_sweep *sweep;
    const kernel_case *job;
    sized_results all;
} sweeper;

static bool check_size(void *context, size_t index, double deadline, void *result)
{
    const sweeper *self = context;
    binding bound = *self->job->bound;
    bound.sub_group = self->all.sizes[index];
    kernel_case sized = *self->job;
    sized.bound = &bound;
    sized.limits.deadline = deadline;
    return self->sweep->check(self->sweep->context, &sized, result);
}

bool sub_groups_sweep(sub_group_sweep *sweep, const kernel_case *job, check_result *result)
{
    assert(job->bound->sub_group == 0);
    sweeper self = {sweep, job};
    sweep->code = &job->bound->base.code;
    sweep->lanes_converge = job->bound->base.lanes_converge;
    sub_groups_choose_sizes(&self.all, job->bound);
    if (!time_share_run(&(time_share){self.all.count, check_size, &self, self.all.results,
                                      sizeof *result, job->limits.deadline, job->limits.budget}))
        return false;
    return sub_groups_combine(&self.all, sweep, job->report, result);
}
