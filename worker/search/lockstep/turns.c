/* Decides whether a group's loops may go on.
 *
 * Only the stateless search recognises a spinloop, so this one must give up on it in good time. It
 * goes on while the group makes progress: while the operands of some branch's comparison come
 * closer than they have ever been. That cannot last for ever. A wait with a limit on its turns
 * does it too, so a loop with an atomic read never counts, and no group may take all the time. */
#include "common/base/deadline.h"
#include "common/base/hash.h"
#include "worker/search/lockstep/parts.h"

/* A loop within another sets no records after its first run, so a group may go without progress for
 * a multiple of the turns that it has made. */
enum { FREE_TURNS = 1 << 20, TURNS_PER_EARLIER_TURN = 3 };

/* A comparison is measured at its first few visits, and then now and again. */
enum { VISITS_PER_MEASURE = 256 };

static const double SHARE_OF_TIME = 0.75;

static bool reads_atomically(const instruction *step)
{
    return opcode_has(step->op, OPCODE_ACCESS) && step->op != OP_STORE &&
           step->order != ORDER_NONE && !step->result_unused;
}

static bool may_wait(const routine *owner, const instruction *branch)
{
    const flow_graph *graph = &owner->graph;
    const instruction *code = owner->source->code;
    uint32_t loop = graph->blocks[graph->block_of[branch - code]].loop;
    for (uint32_t at = 0; loop != NO_INDEX && at < owner->source->length; at++)
        if (reads_atomically(&code[at]) && flow_loop_contains(graph, loop, graph->block_of[at]))
            return true;
    return false;
}

static double distance(const lockstep_machine *self, const operation *comparison)
{
    bool is_function = comparison->step->op == OP_FUNCTION;
    uint64_t mask = UINT64_MAX >> (is_function ? comparison->operand_unused : comparison->unused);
    double sum = 0;
    EACH_LANE(self, {
        int64_t a = lockstep_value_at(self, comparison->a, lane);
        int64_t b = lockstep_value_at(self, comparison->b, lane);
        uint64_t up = ((uint64_t)b - (uint64_t)a) & mask;
        uint64_t down = -up & mask;
        sum += (double)(up < down ? up : down);
    });
    return sum;
}

void lockstep_watch_branch(lockstep_machine *self, const operation *branch)
{
    const operation *comparison = branch > self->running->code ? branch - 1 : branch;
    if (comparison->kind < DO_EQUAL || comparison->kind > DO_ABOVE_EQUAL ||
        comparison->result != branch->a)
        return;
    lockstep_site *site = &self->sites[lockstep_site_of(self, branch->step)];
    if (site->watched_group != self->group + 1) {
        site->watched_group = self->group + 1;
        site->visits = 0;
        site->may_wait = may_wait(self->running, branch->step);
    }
    uint64_t visit = site->visits++;
    if (site->may_wait || (visit >= VISITS_PER_MEASURE && visit % VISITS_PER_MEASURE != 0))
        return;
    double now = distance(self, comparison);
    if (visit > 0 && now >= site->least_distance)
        return;
    site->least_distance = now;
    self->turns_at_progress = self->turns;
}

/* The plainest wait is given up at once: the active lanes' registers are as at the last look. Few
 * looks are compared, since a kernel may have many registers. */
static bool is_waiting(lockstep_machine *self)
{
    uint64_t look = self->turns / TURNS_PER_LOOK, earlier = self->look_hash;
    bool is_first = (look & (look - 1)) == 0, is_second = ((look - 1) & (look - 2)) == 0;
    if (machine_plan_widest_scope(self->setting->plan) == SCOPE_NONE || !(is_first || is_second))
        return false;
    self->look_hash = 0;
    for (uint32_t reg = 0; reg < self->first_spare; reg++)
        EACH_LANE(self, self->look_hash = hash_mix(self->look_hash,
                                                   (uint64_t)lockstep_value_at(self, reg, lane)));
    return look > 1 && is_second && self->look_hash == earlier;
}

bool lockstep_may_go_on(lockstep_machine *self)
{
    const lockstep_setting *setting = self->setting;
    if (self->call_for_help)
        self->call_for_help(self);
    double now = deadline_now();
    if (self->turns < FREE_TURNS)
        self->turns_deadline = now + SHARE_OF_TIME * (setting->deadline - now);
    self->is_endless =
        is_waiting(self) ||
        self->turns >= FREE_TURNS + TURNS_PER_EARLIER_TURN * self->turns_at_progress ||
        self->work - self->work_before_group >= setting->most_work || now >= self->turns_deadline;
    return !self->is_endless && !atomic_load_explicit(setting->cancelled, memory_order_relaxed);
}
