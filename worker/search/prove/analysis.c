#include "worker/search/prove/analysis.h"

/* What a summary and its obligations cost, for each term and each goal that they make. */
enum { WORK_OF_TERM = 3, WORK_OF_GOAL = 20 };

static void note_terms(analysis *self, size_t before)
{
    self->owner->own_work += WORK_OF_TERM * (self->terms->nodes.count - before);
    prover_check(self->owner, !self->terms->failed);
}

static bool is_distrusted(const program_object *object, analysis_trust trust)
{
    return trust == TRUSTS_NONE || (trust == TRUSTS_LOCAL && object->space != SPACE_LOCAL);
}

static bool summarise(analysis *self)
{
    prover *owner = self->owner;
    const proof_task *task = owner->task;
    contract clauses = {0};
    bool *may_race = ARENA_NEW(self->mem, bool, task->code->objects.count + 1);
    bool ok = may_race != NULL;
    for (size_t i = 0; ok && i < task->code->objects.count; i++)
        may_race[i] = is_distrusted(&task->code->objects.items[i], self->setting.trust);
    for (size_t i = 0; ok && i < owner->forced.count; i++)
        ok = LIST_ADD(self->mem, clauses, owner->forced.items[i].clause);
    for (size_t i = 0; ok && i < self->setting.clauses.count; i++)
        ok = LIST_ADD(self->mem, clauses, self->setting.clauses.items[i]);
    if (!prover_check(owner, ok))
        return false;
    summary_request request = {
        .bound = task->bound,
        .code = task->code,
        .clauses = clauses.items,
        .clause_count = clauses.count,
        .sub_group = self->setting.sub_group,
        .unrolls = self->setting.unrolls,
        .may_race = may_race,
        .run = task->run,
        .deadline = task->deadline,
        .has_ptx_model = task->has_ptx_model,
        .pipeline = owner->pipeline,
        .pointees = owner->pointees,
    };
    error_info err = {0};
    if (summary_make(&self->kernel, &request, self->mem, &err)) {
        self->terms = self->kernel.terms;
        note_terms(self, 0);
    } else if (err.code == ERROR_UNSUPPORTED || err.code == ERROR_LIMIT) {
        self->refusal = err;
    } else {
        owner->failure = err;
    }
    return !prover_has_failed(owner);
}

static bool has_setting(const analysis *self, const analysis_setting *other)
{
    const analysis_setting *own = &self->setting;
    bool is_same = own->sub_group == other->sub_group && own->unrolls == other->unrolls &&
                   own->trust == other->trust && own->clauses.count == other->clauses.count;
    for (size_t i = 0; is_same && i < own->clauses.count; i++)
        is_same =
            contract_equal(own->clauses.items[i].condition, other->clauses.items[i].condition);
    return is_same;
}

static analysis *create(prover *owner, analysis_setting setting)
{
    arena *mem = arena_create(owner->task->budget);
    analysis *self = mem ? ARENA_NEW(mem, analysis, 1) : NULL;
    bool ok = self != NULL;
    if (ok) {
        *self = (analysis){owner, mem, setting, .is_kept = setting.clauses.count == 0};
        self->setting.clauses = (contract){0};
    }
    for (size_t i = 0; ok && i < setting.clauses.count; i++)
        ok = LIST_ADD(mem, self->setting.clauses, setting.clauses.items[i]);
    prover_check(owner, ok);
    if (ok && summarise(self) && (!self->is_kept || PROVER_ADD(owner, owner->kept, self)))
        return self;
    arena_destroy(mem);
    return NULL;
}

analysis *analysis_open(prover *owner, analysis_setting setting)
{
    if (prover_has_failed(owner))
        return NULL;
    for (size_t i = 0; i < owner->kept.count; i++)
        if (has_setting(owner->kept.items[i], &setting))
            return owner->kept.items[i];
    analysis *spare = owner->spare;
    if (!spare || !has_setting(spare, &setting))
        return create(owner, setting);
    owner->spare = NULL;
    return spare;
}

void analysis_close(analysis *self)
{
    if (!self || self->is_kept)
        return;
    if (self->owner->spare)
        arena_destroy(self->owner->spare->mem);
    self->owner->spare = self;
}

void analysis_close_kept(prover *owner)
{
    if (owner->spare)
        arena_destroy(owner->spare->mem);
    owner->spare = NULL;
    while (owner->kept.count > 0)
        arena_destroy(owner->kept.items[--owner->kept.count]->mem);
}

static goal_rank rank_of(const analysis *self, const goal *of)
{
    const summary_access *first = analysis_access(self, of, 0),
                         *second = analysis_access(self, of, 1);
    if (of->asked.unsupported)
        return RANK_UNSUPPORTED;
    switch (of->asked.kind) {
    case FINDING_OUT_OF_BOUNDS:
        return RANK_BOUNDS;
    case FINDING_DATA_RACE:
        return first && second && first->writes && second->writes ? RANK_TWO_WRITES
                                                                  : RANK_WRITE_AND_READ;
    case FINDING_BARRIER_DIVERGENCE:
        return RANK_DIVERGENCE;
    default:
        return RANK_OTHER;
    }
}

/* Lanes may meet at different instructions, and then get values that the summary does not know. */
static bool may_exchange_elsewhere(const summary *kernel)
{
    for (size_t i = 0; i < kernel->meetings.count; i++) {
        const instruction *step = kernel->meetings.items[i].step;
        if (step->op == OP_COLLECTIVE &&
            (step->meeting == MEETING_MASKED || step->meeting == MEETING_UNALIGNED))
            return true;
    }
    return false;
}

static unsigned kinds_of(const analysis *self, const obligation *asked)
{
    if (asked->unsupported ||
        (asked->kind == FINDING_BARRIER_DIVERGENCE && may_exchange_elsewhere(&self->kernel)))
        return ~0U;
    bool is_local = asked->object != NO_INDEX && analysis_space(self, asked->object) == SPACE_LOCAL;
    return KIND_BIT(asked->kind) | (asked->kind == FINDING_DATA_RACE && is_local ? LOCAL_RACES : 0);
}

static bool add_goals(analysis *self, obligation_list list, bool are_values)
{
    goal *made = ARENA_NEW(self->mem, goal, list.count + 1);
    for (size_t i = 0; made && i < list.count; i++) {
        made[i] = (goal){list.items[i], .kinds = kinds_of(self, &list.items[i])};
        /* The analysis of values bears on no other kind, even where it gives up. */
        made[i].kinds = are_values ? KIND_BIT(list.items[i].kind) : made[i].kinds;
        made[i].rank = are_values ? RANK_VALUES : rank_of(self, &made[i]);
    }
    for (goal_rank rank = 0; made && rank < RANK_COUNT; rank++)
        for (size_t i = 0; i < list.count; i++)
            if (made[i].rank == rank && !LIST_ADD(self->mem, self->goals, &made[i]))
                return false;
    return made != NULL;
}

static void make_goals(analysis *self, bool are_values)
{
    prover *owner = self->owner;
    size_t before = self->terms->nodes.count;
    unsigned kinds = owner->kinds & ~(unsigned)LOCAL_RACES;
    obligation_list list = {0};
    decider_limit_questions(owner->solver, owner->question_work);
    bool ok = are_values ? obligations_of_values(&list, &self->kernel, kinds, owner->solver)
                         : obligations_of_items(&list, &self->kernel, kinds) &&
                               obligations_of_conflicts(&list, &self->kernel, kinds | RACES);
    owner->own_work += WORK_OF_GOAL * list.count;
    prover_check(owner, ok && add_goals(self, list, are_values));
    note_terms(self, before);
}

const goal *analysis_goal(analysis *self, size_t index, unsigned kinds)
{
    if (!self->has_goals)
        make_goals(self, false);
    self->has_goals = true;
    if (index >= self->goals.count && !self->has_value_goals && kinds & VALUES) {
        self->has_value_goals = true;
        make_goals(self, true);
    }
    return index < self->goals.count && !prover_has_failed(self->owner) ? self->goals.items[index]
                                                                        : NULL;
}

answer analysis_ask(analysis *self, term condition, contract clauses, bool wants_small)
{
    prover *owner = self->owner;
    const answer none = {DECISION_UNKNOWN};
    term question[] = {summary_premises(&self->kernel, condition, clauses.items, clauses.count),
                       wants_small};
    uint32_t index = index_map_add(&self->questions, self->mem, question, sizeof question);
    bool ok = !self->terms->failed && index != NO_INDEX &&
              (index < self->answers.count || LIST_ADD(self->mem, self->answers, none));
    if (!prover_check(owner, ok) || prover_has_failed(owner))
        return none;
    answer given = self->answers.items[index];
    if (given.verdict != DECISION_UNKNOWN || given.work >= owner->question_work ||
        !prover_may_work(owner))
        return given;
    term_model *model = ARENA_NEW(self->mem, term_model, 1);
    if (!prover_check(owner, model))
        return none;
    given.work = owner->question_work;
    decider_limit_questions(owner->solver, given.work);
    given.verdict =
        (wants_small ? decide_small : decide)(owner->solver, self->terms, question[0], model);
    given.model = given.verdict == DECISION_POSSIBLE ? model : NULL;
    return prover_check(owner, !self->terms->failed) ? self->answers.items[index] = given : none;
}

bool analysis_is_refuted(const analysis *self, const goal *failed, answer given)
{
    const uint32_t inexact = ROLE_BIT(ROLE_UNKNOWN) | ROLE_BIT(ROLE_TRIPS);
    if (!given.model || failed->asked.unsupported)
        return false;
    if (term_at(self->terms, failed->asked.violation)->roles & inexact)
        return false;
    if (failed->rank == RANK_VALUES)
        return self->kernel.loops.count == 0;
    term_list counters = {0};
    term_collect(self->terms, failed->asked.violation, ROLE_BIT(ROLE_COUNTER), &(term_map){0},
                 &counters);
    for (size_t i = 0; i < counters.count; i++) {
        uint32_t loop = term_symbol_of(self->terms, counters.items[i])->subject;
        if (loop >= self->kernel.loops.count || !self->kernel.loops.items[loop].is_convex)
            return false;
    }
    return true;
}

unsigned analysis_kinds_left(unsigned kinds, unsigned lost)
{
    if (lost & DIVERGENCE)
        lost |= LOCAL_RACES;
    if (lost & LOCAL_RACES)
        lost |= RACES | VALUES;
    return kinds & ~lost;
}

analysis_trust analysis_trust_left(const analysis *self, unsigned proved)
{
    const program *code = self->kernel.request.code;
    analysis_trust left = proved & RACES         ? TRUSTS_ALL
                          : proved & LOCAL_RACES ? TRUSTS_LOCAL
                                                 : TRUSTS_NONE;
    for (size_t i = 0; left > self->setting.trust && i < code->objects.count; i++)
        if (self->kernel.is_trusted[i] && is_distrusted(&code->objects.items[i], left))
            return left;
    return self->setting.trust;
}
