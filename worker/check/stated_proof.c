#include "worker/check/stated_proof.h"

#include "common/base/deadline.h"
#include "worker/check/proof_attempt.h"
#include "worker/check/variations.h"

enum { PROVER_TIME_DIVISOR = 2 };

typedef struct {
    const kernel_case *job;
    const kernel_task *task;
    explainer out;
    bool is_tried, is_proved;
    check_result run;     /* the one execution, and once it is proved, the whole answer */
    const char *obstacle; /* why there is no proof, if that is worth saying */
} stated_proof;

static bool prove(stated_proof *self, proof_attempt *attempt, const summary_run *run)
{
    const kernel_case *job = self->job;
    double now = deadline_now();
    kernel_case asked = *job;
    asked.run = run;
    self->out.failed |= !proof_attempt_run(
        attempt, &asked, now + (job->limits.deadline - now) / PROVER_TIME_DIVISOR);
    if (proof_attempt_is_whole(attempt))
        return !self->out.failed;
    self->obstacle = proof_attempt_explain_first(&self->out, attempt);
    return false;
}

static bool has_counter(const stated_proof *self, const variation_map *varies, uint32_t object)
{
    return self->task->kernel->code.objects.items[object].space == SPACE_GLOBAL &&
           variation_is_added_to(varies, object);
}

/* Whether it could close the attempt's gap to know where the counters end. */
static bool may_need_counters(const stated_proof *self, const proof_attempt *attempt,
                              const variation_map *varies)
{
    if (!proof_attempt_counts(attempt) || !varies || attempt->made.gaps.count == 0)
        return false;
    finding_kind kind = attempt->made.gaps.items[0].kind;
    for (uint32_t i = 0; i < self->task->kernel->code.objects.count; i++)
        if (has_counter(self, varies, i))
            return kind == FINDING_OUT_OF_BOUNDS || kind == FINDING_DATA_RACE;
    return false;
}

static uint8_t **make_buffers(const stated_proof *self, const variation_map *varies)
{
    const kernel_task *task = self->task;
    const program *code = &task->kernel->code;
    if (task->coverage->buffers)
        return task->coverage->buffers;
    uint8_t **buffers = ARENA_NEW(task->work, uint8_t *, code->objects.count + 1);
    for (uint32_t i = 0; buffers && varies && i < code->objects.count; i++)
        if (has_counter(self, varies, i))
            buffers[i] = ARENA_NEW(task->work, uint8_t, code->objects.items[i].size + 1);
    return buffers;
}

/* Whether the run has ended with no fault. */
static bool run_once(stated_proof *self, uint8_t **buffers)
{
    launch kernel = *self->task->kernel;
    kernel.runs_once = kernel.wants_buffers = true;
    launch_coverage coverage = *self->task->coverage;
    coverage.buffers = buffers;
    kernel_task task = *self->task;
    task.kernel = &kernel;
    task.coverage = &coverage;
    self->run.file = kernel.code.file;
    self->out.failed |= !trial_search_fast(self->job, &task, &self->run);
    bool has_ended = self->run.executions > 0 && self->run.status != STATUS_ERROR;
    if (!has_ended && !result_first_fault(&self->run))
        self->obstacle =
            "not even one execution of the launch was seen to end, as when a table is too small";
    return has_ended && !result_first_fault(&self->run) && !self->out.failed;
}

/* With no race, each location that has both plain and atomic accesses is phased. */
static void settle_phases(stated_proof *self)
{
    check_result *result = &self->run;
    bool may_race =
        self->job->unchecked >> FINDING_DATA_RACE & 1 || self->job->bound->allowances.count;
    result_phasing *phasings = explain_array(&self->out, result->phasing_count, sizeof *phasings);
    for (size_t i = 0; phasings && i < result->phasing_count; i++) {
        phasings[i] = result->phasings[i];
        if (phasings[i].phased == ANSWER_UNKNOWN && !may_race)
            phasings[i].phased = ANSWER_YES;
    }
    result->phasings = phasings;
}

/* One execution refutes a `forall` and satisfies an `exists`, whatever varies. */
static void settle_condition(stated_proof *self, const variation_map *varies)
{
    check_result *result = &self->run;
    result_condition *condition = &result->condition;
    const char *doubt = variations_explain_terms(&self->out, self->task->kernel, varies);
    result_set_limit(result, LIMIT_NONE, NULL);
    if (condition->text && condition->holds != ANSWER_UNKNOWN)
        return;
    if (!doubt) {
        condition->holds = condition->quantifier == QUANTIFIER_EXISTS ? ANSWER_NO : ANSWER_YES;
        return;
    }
    result_set_limit(
        result, LIMIT_ORDER,
        EXPLAIN(&self->out,
                "the launch has no finding, but one order does not decide the "
                "condition: %s; ask about values that do not vary, or use a smaller launch",
                doubt));
    result->covered = COVERS_ALL & ~COVERS_OUTCOMES;
}

static void conclude(stated_proof *self, const proof_attempt *attempt, const variation_map *varies)
{
    check_result *result = &self->run;
    explain_take_notes(&self->out, result);
    result->proof = proof_attempt_report(&self->out, attempt);
    explain_give_notes(&self->out, result);
    variations_report(&self->out, self->task->kernel, varies, result);
    settle_phases(self);
    settle_condition(self, varies);
    self->is_proved = true;
}

/* A first proof needs no run, which spares that for most kernels that have none. */
static void try_proof(stated_proof *self)
{
    const variation_map *varies = variation_find(self->task->kernel, self->task->work);
    proof_attempt attempt;
    bool is_whole = prove(self, &attempt, &(summary_run){0});
    if (!is_whole && !may_need_counters(self, &attempt, varies))
        return;
    uint8_t **buffers = make_buffers(self, varies);
    summary_run run = {(const uint8_t *const *)buffers, varies};
    if (buffers && run_once(self, buffers) && (is_whole || prove(self, &attempt, &run)))
        conclude(self, &attempt, varies);
}

static bool is_settled(const stated_proof *self)
{
    return self->is_proved && !self->run.limit;
}

static bool settles(void *context)
{
    stated_proof *self = context;
    if (!self->is_tried)
        try_proof(self);
    self->is_tried = true;
    return is_settled(self);
}

/* Whether the search has stopped for the number of executions, and has no verdict. */
static bool is_undecided(const check_result *result)
{
    bool has_too_many = result->limit == LIMIT_SIZE || result->limit == LIMIT_LOOP ||
                        result->limit == LIMIT_RACE || result->limit == LIMIT_LOAD_BUFFERING ||
                        result->limit == LIMIT_RESIDENT;
    return (has_too_many || result_ran_out(result)) && result->status != STATUS_ERROR &&
           !result_first_fault(result) &&
           !(result->condition.text && result->condition.holds == ANSWER_NO);
}

bool stated_proof_search(const kernel_case *job, const kernel_task *task, check_result *result)
{
    stated_proof self = {job, task, {&job->bound->base.code, .mem = job->report}};
    kernel_task raced = *task;
    raced.fallback = (search_fallback){settles, &self};
    if (!trial_search(job, &raced, result))
        return false;
    /* The search has stopped for a proof that settles the launch, whatever it had seen by then. */
    if (!is_undecided(result) && (!is_settled(&self) || result->status == STATUS_ERROR))
        return !self.out.failed;
    if (!result_ran_out(result))
        settles(&self);
    if (self.is_proved) {
        /* The search may have seen the one order that decides the condition. */
        if (self.run.limit && result->condition.text && result->condition.holds == ANSWER_YES) {
            self.run.condition = result->condition;
            self.run.outcomes = result->outcomes;
            self.run.outcome_count = result->outcome_count;
            self.run.executions = result->executions;
            result_set_limit(&self.run, LIMIT_NONE, NULL);
        }
        self.run.engine = result->engine;
        *result = self.run;
    } else if (self.obstacle) {
        result->limit_detail = EXPLAIN(&self.out, "%s; a proof does not settle it: %s",
                                       result->limit_detail, self.obstacle);
    }
    return !self.out.failed;
}
