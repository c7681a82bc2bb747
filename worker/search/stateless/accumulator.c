#include "worker/search/stateless/accumulator.h"

#include <assert.h>
#include <string.h>

/* What a finding takes in the report and as a JSON tree, which the budget must cover too. */
enum { BYTES_PER_FINDING = 32768 };

void run_accumulator_create(run_accumulator *self, explainer out, launch_coverage *coverage)
{
    *self = (run_accumulator){.out = out, .coverage = coverage};
    pthread_mutex_init(&self->lock, NULL);
    inter_group_shadow_create(&self->shared);
}

void run_accumulator_clear(run_accumulator *self)
{
    product_destroy(&self->known);
    arena_destroy(self->mem);
    self->mem = NULL;
    self->finding_numbers = (index_map){0};
    memset(&self->findings, 0, sizeof self->findings);
    self->phases = NULL;
    self->has_failure = self->has_buffers = false;
    self->clearings++;
}

void run_accumulator_destroy(run_accumulator *self)
{
    run_accumulator_clear(self);
    product_destroy(&self->product);
    inter_group_shadow_destroy(&self->shared);
    pthread_mutex_destroy(&self->lock);
}

bool run_accumulator_start_round(run_accumulator *self, const explore_setting *setting)
{
    inter_group_shadow_destroy(&self->shared);
    size_t kept = offsetof(run_accumulator, runs);
    memset((char *)self + kept, 0, sizeof *self - kept);
    self->round++;
    inter_group_shadow_create(&self->shared);
    if (!self->mem)
        self->mem = arena_create(NULL);
    return self->mem && product_start(&self->product, setting);
}

/* A group that seems to wait for ever may be waiting for a group that this round has not run. */
static void withdraw_deadlocks(run_accumulator *self)
{
    for (size_t i = 0; i < self->findings.count; i++) {
        accumulated_finding *each = &self->findings.items[i];
        if (each->identity.kind == FINDING_DEADLOCK && each->rank >> 32 == self->round) {
            each->finding.count = 0;
            each->rank = UINT64_MAX;
        }
    }
}

bool run_accumulator_end_round(run_accumulator *self, const explore_setting *setting)
{
    assert(self->groups_exhausted <= self->groups_heard);
    if (!setting->together && self->groups_heard < setting->group_count) {
        withdraw_deadlocks(self);
        return true;
    }
    if (self->groups_exhausted == setting->group_count && self->gap == GAP_NONE)
        product_destroy(&self->known);
    return product_unite(&self->known, &self->product, setting);
}

static void add_finding(run_accumulator *self, run_state *run, const sighting *seen, uint64_t rank)
{
    uint32_t index =
        index_map_add(&self->finding_numbers, self->mem, &seen->identity, sizeof seen->identity);
    accumulated_finding fresh = {.identity = seen->identity, .rank = UINT64_MAX};
    if (!run_allocated(
            run, index < self->findings.count ||
                     (index == self->findings.count && LIST_ADD(self->mem, self->findings, fresh))))
        return;
    accumulated_finding *known = &self->findings.items[index];
    uint64_t count = known->finding.count;
    if (known->counted_round != self->round)
        known->in_round = 0;
    known->counted_round = self->round;
    known->in_round += run->now.status == RUN_FINISHED || run->now.status == RUN_STUCK;
    if (rank < known->rank) {
        known->rank = rank;
        known->finding = stateless_explain_finding(&self->out, run, seen);
        self->has_failure |= !known->finding.allowed;
        if (count == 0)
            run_allocated(run, memory_budget_charge(run->setting->budget, BYTES_PER_FINDING));
    }
    /* Rounds may meet the same executions, and a prefix stands for at least one. */
    count = count > known->in_round ? count : known->in_round;
    known->finding.count = count > 0 ? count : 1;
}

static void add_phases(run_accumulator *self, const run_state *run, const phase_sighting *seen,
                       accumulated_phases *known, uint64_t rank)
{
    bool is_broken = known->phasing.phased == ANSWER_NO;
    known->is_mixed |= seen->is_mixed;
    if (seen->unordered && (!is_broken || rank < known->rank)) {
        known->phasing = (result_phasing){.phased = ANSWER_NO};
        for (size_t side = 0; side < 2; side++)
            known->phasing.unordered[side] =
                stateless_explain_event(&self->out, run->setting, &seen->unordered[side]);
        known->rank = rank;
    } else if (!is_broken && seen->longest &&
               (seen->longest->length > known->length ||
                (seen->longest->length == known->length && rank < known->rank))) {
        stateless_explain_phases(&self->out, run->setting, seen->longest, &known->phasing);
        known->length = seen->longest->length;
        known->rank = rank;
    }
}

static void copy_buffers(run_accumulator *self, const run_state *run)
{
    const explore_setting *setting = run->setting;
    for (uint32_t object = 0; object < setting->code->objects.count; object++) {
        uint8_t *bytes = self->coverage->buffers[object];
        for (uint64_t at = 0; bytes && at < memory_object_size(setting, object); at++)
            bytes[at] = (uint8_t)memory_final(run, object, (int64_t)at, 1).bits;
    }
    self->has_buffers = true;
}

void run_accumulator_add_run(run_accumulator *self, run_state *run)
{
    const explore_setting *setting = run->setting;
    bool gives_buffers = setting->kernel && setting->kernel->wants_buffers && self->coverage &&
                         self->coverage->buffers && run->now.status == RUN_FINISHED &&
                         !run_is_partial(run);
    if (!self->out.mem || (run->now.sightings.count == 0 && !run->now.phases && !gives_buffers))
        return;

    pthread_mutex_lock(&self->lock);
    uint64_t rank = (uint64_t)self->round << 32 | run->unit.first_group;
    for (size_t i = 0; i < run->now.sightings.count; i++)
        add_finding(self, run, &run->now.sightings.items[i], rank);
    if (run->now.phases && !self->phases)
        self->phases = ARENA_NEW(self->mem, accumulated_phases, setting->subject_count);
    if (run->now.phases && run_allocated(run, self->phases != NULL))
        for (size_t i = 0; i < setting->subject_count; i++)
            add_phases(self, run, &run->now.phases[i], &self->phases[i], rank);
    if (gives_buffers && !self->has_buffers)
        copy_buffers(self, run);
    pthread_mutex_unlock(&self->lock);
}

void run_accumulator_add_unit(run_accumulator *self, run_state *run, bool is_exhausted)
{
    pthread_mutex_lock(&self->lock);
    bool is_heard = run->unit.outcomes.counts.count > 0 || run->unit.stuck_runs > 0 || is_exhausted;
    if (run_allocated(run, product_multiply(&self->product, run))) {
        self->groups_heard += is_heard ? run->unit.group_count : 0;
        self->groups_exhausted += is_exhausted ? run->unit.group_count : 0;
    }
    self->fuel_used += run->fuel_used - run->unit.fuel_at_start;
    self->is_out_of_steps |= run->now.status == RUN_OUT_OF_STEPS;
    self->has_cut_run |= run->now.status == RUN_CUT_SHORT;
    self->runs += run->unit.runs;
    self->stuck_runs += run->unit.stuck_runs;
    if (run->unit.log_size > self->log_size)
        self->log_size = run->unit.log_size;
    if (run->unit.gap != GAP_NONE &&
        (self->gap == GAP_NONE || run->unit.first_group < self->gap_group)) {
        self->gap = run->unit.gap;
        self->gap_at = run->unit.gap_at;
        self->gap_group = run->unit.first_group;
    }
    pthread_mutex_unlock(&self->lock);
}

void run_accumulator_add_coverage(run_accumulator *self, const run_state *run)
{
    pthread_mutex_lock(&self->lock);
    self->saw_wait |= run->saw_wait;
    coverage_add(self->coverage, &run->covered, run->setting->code);
    pthread_mutex_unlock(&self->lock);
}
