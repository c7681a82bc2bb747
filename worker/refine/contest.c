#include "worker/refine/contest.h"

#include "common/deadline.h"
#include "worker/program/machine.h"

#include <string.h>

enum { GROWTH = 16, MOST_GROWTHS = 2, MOST_ELEMENTS_SHOWN = 4, WITNESS_SLICES = 8 };

typedef struct {
    const contest *rules;
    ruling *verdict;
    arena *mem;
    error_info *err;
    launch launches[SIDE_COUNT];
    check_result results[SIDE_COUNT];
    bool has_failed;
} bout;

static bool has_memory(bout *self, bool ok)
{
    if (!ok && !self->has_failed)
        error_no_memory(self->err);
    self->has_failed |= !ok;
    return !self->has_failed;
}

static bool search_as(bout *self, const kernel_case *job, const launch *whole, check_result *result)
{
    arena *work = arena_create(job->limits.budget);
    kernel_task task = {whole,
                        job->model,
                        job->options,
                        job->limits,
                        work,
                        self->verdict->out.mem,
                        &(launch_coverage){0}};
    *result = (check_result){.file = whole->code.file};
    has_memory(self, work && trial_search(job, &task, result));
    arena_destroy(work);
    if (!self->has_failed && result->status == STATUS_ERROR) {
        *self->err = result->error;
        self->has_failed = true;
    }
    return !self->has_failed;
}

static bool search_side(bout *self, size_t side)
{
    return search_as(self, &self->rules->cases[side], &self->launches[side], &self->results[side]);
}

/* A guessed buffer has no end, but only so many of its elements can be terms. So it gets one, which
 * is moved out if the kernel writes past it. */
typedef struct {
    unsigned growths;
    bool is_endless;
} guessed_length;

/* Returns whether the launch must be made again. */
static bool fit_lengths(bout *self, binding *bound, guessed_length *lengths)
{
    bool has_changed = false;
    const check_result *result = &self->results[BEFORE];
    for (size_t i = 0; i < bound->parameter_count; i++) {
        bound_parameter *parameter = &bound->parameters[i];
        bool reads = false;
        bool writes = false;
        for (size_t f = 0; !parameter->is_stated && f < result->finding_count; f++) {
            const result_finding *each = &result->findings[f];
            if (each->kind == FINDING_OUT_OF_BOUNDS && each->location &&
                strcmp(each->location, parameter->name) == 0)
                *(strcmp(each->accesses[0].operation, "write") == 0 ? &writes : &reads) = true;
        }
        if (lengths[i].is_endless || !(reads || writes))
            continue;
        has_changed = true;
        const program_object *buffer =
            &self->launches[BEFORE].code.objects.items[parameter->object];
        if (writes && lengths[i].growths++ < MOST_GROWTHS) {
            parameter->asked_length = buffer->size * GROWTH;
            continue;
        }
        lengths[i].is_endless = true;
        const char *text =
            DESCRIBE(&self->verdict->out,
                     "the length of %s is a guess, and only its first %u elements are compared",
                     parameter->name, buffer->element_count);
        if (writes)
            ruling_doubt(self->verdict, "guess", text);
        else
            ruling_assume(self->verdict, text);
    }
    return has_changed;
}

static bool search_first_version(bout *self)
{
    const contest *rules = self->rules;
    launch *whole = &self->launches[BEFORE];
    binding bound = *rules->cases[BEFORE].bound;
    bound.parameters =
        arena_copy(self->mem, bound.parameters, bound.parameter_count, sizeof *bound.parameters);
    guessed_length *lengths = ARENA_NEW(self->mem, guessed_length, bound.parameter_count);
    do {
        if (!has_memory(self, bound.parameters && lengths &&
                                  filling_apply(whole, &bound, &rules->choice, self->mem) &&
                                  mirror_observe(whole, &rules->versions[BEFORE],
                                                 &rules->versions[AFTER], self->mem)))
            return false;
        for (size_t i = 0; i < bound.parameter_count; i++) {
            const data_type *type = bound.parameters[i].declared->type;
            if (!bound.parameters[i].is_stated && type->kind == DATA_POINTER &&
                type->space == SPACE_GLOBAL)
                whole->code.objects.items[bound.parameters[i].object].is_unbounded =
                    lengths[i].is_endless;
        }
    } while (search_side(self, BEFORE) && fit_lengths(self, &bound, lengths));
    return !self->has_failed;
}

static const result_event *racing_load(const result_finding *race)
{
    for (size_t i = 0; i < race->access_count; i++)
        if (!race->accesses[i].atomic && strcmp(race->accesses[i].operation, "read") == 0)
            return &race->accesses[i];
    return NULL;
}

/* Only the fast search can follow what becomes of a load's value, so under another model it is
 * asked just that, and the outcomes stay the model's own. */
static bool excuse_hoisted_loads(bout *self)
{
    check_result *after = &self->results[AFTER];
    if (self->launches[AFTER].code.family != FAMILY_OPENCL) /* whose rules it has */
        return true;
    for (size_t i = 0; i < after->finding_count; i++)
        if (after->findings[i].kind == FINDING_DATA_RACE && !racing_load(&after->findings[i]))
            return true;
    kernel_case fast = self->rules->cases[AFTER];
    fast.model = self->rules->fast_model;
    fast.is_general = false;
    launch poisoned = self->launches[AFTER];
    poisoned.poisons_racy_loads = true;
    check_result excused;
    if (!search_as(self, &fast, &poisoned, &excused))
        return false;
    if (!excused.complete || finding_of_kind(&excused, FINDING_DATA_RACE) ||
        finding_of_kind(&excused, FINDING_UNINITIALIZED_READ))
        return true;
    /* A race that only the other model sees is not one that the fast search has excused. */
    if (self->rules->cases[AFTER].is_general) {
        check_result plain;
        if (!search_as(self, &fast, &self->launches[AFTER], &plain))
            return false;
        trial seen = {.result = plain};
        for (size_t i = 0; i < after->finding_count; i++)
            if (after->findings[i].kind == FINDING_DATA_RACE &&
                !trial_shows(&seen, &after->findings[i]))
                return true;
    }
    result_finding *others = (result_finding *)after->findings;
    size_t count = 0;
    for (size_t i = 0; i < after->finding_count; i++) {
        if (others[i].kind != FINDING_DATA_RACE)
            others[count++] = others[i];
        else
            ruling_warn(self->verdict, racing_load(&others[i])->at,
                        DESCRIBE(&self->verdict->out,
                                 "a load of %s races in %s, but its value is then never used, as "
                                 "when a compiler has hoisted it",
                                 others[i].location, self->verdict->names[AFTER]));
    }
    after->finding_count = count;
    self->launches[AFTER] = poisoned;
    if (!self->rules->cases[AFTER].is_general)
        *after = excused;
    return true;
}

static void normalize(const bout *self, size_t side, size_t outcome, int64_t *values)
{
    const check_result *result = &self->results[side];
    for (size_t i = 0; i < result->term_count; i++)
        values[i] = mirror_value(&self->launches[side], &self->rules->versions[side], i,
                                 result->outcomes[outcome].values[i]);
}

/* The first of the second version's that the first lacks, or NULL. */
static const result_outcome *find_new_outcome(bout *self)
{
    const check_result *after = &self->results[AFTER];
    size_t size = self->launches[BEFORE].asked.shown_count * sizeof(int64_t);
    int64_t *values = arena_alloc(self->mem, size + 1, 1);
    index_map known = {0};
    for (size_t i = 0; has_memory(self, values) && i < self->results[BEFORE].outcome_count; i++) {
        normalize(self, BEFORE, i, values);
        has_memory(self, index_map_add(&known, self->mem, values, size) != NO_INDEX);
    }
    for (size_t i = 0; values && !self->has_failed && i < after->outcome_count; i++) {
        normalize(self, AFTER, i, values);
        if (index_map_find(&known, values, size) == NO_INDEX)
            return &after->outcomes[i];
    }
    return NULL;
}

/* The machine fuses every mad, which is what clang makes of `a * b + c`. So the two are run again
 * with rounded products: first with the first version's own fma kept, and then without. */
static bool differs_by_contraction(bout *self)
{
    fused_products before;
    fused_products after;
    if (!has_memory(self, mirror_find_products(&self->launches[BEFORE], &before, self->mem)) ||
        !has_memory(self, mirror_find_products(&self->launches[AFTER], &after, self->mem)))
        return false;
    int tries =
        before.has_fma && after.has_fma ? 2 : before.has_mad || after.has_mad || after.has_fma;
    bout rounded = *self;
    bool is_explained = false;
    for (int i = 0; i < tries && !is_explained; i++) {
        for (size_t side = 0; side < SIDE_COUNT; side++)
            if (has_memory(&rounded, mirror_unfuse(&rounded.launches[side].code,
                                                   side == AFTER || i > 0, self->mem)))
                search_side(&rounded, side);
        is_explained = !rounded.has_failed && rounded.results[BEFORE].complete &&
                       rounded.results[AFTER].complete && !find_new_outcome(&rounded);
    }
    self->has_failed = rounded.has_failed;
    return is_explained;
}

static bool term_differs(const bout *self, const int64_t *before, const int64_t *after, size_t term)
{
    const kernel_version *versions = self->rules->versions;
    return mirror_value(&self->launches[BEFORE], &versions[BEFORE], term, before[term]) !=
           mirror_value(&self->launches[AFTER], &versions[AFTER], term, after[term]);
}

/* The first version's outcome that differs in the fewest terms, and their number; or NULL. */
static const int64_t *nearest_outcome(const bout *self, const int64_t *values, size_t *fewest)
{
    const check_result *before = &self->results[BEFORE];
    const int64_t *nearest = NULL;
    for (size_t i = 0; i < before->outcome_count; i++) {
        size_t count = 0;
        for (size_t term = 0; term < before->term_count; term++)
            count += term_differs(self, before->outcomes[i].values, values, term);
        if (!nearest || count < *fewest) {
            nearest = before->outcomes[i].values;
            *fewest = count;
        }
    }
    return nearest;
}

static void add_witness(bout *self, const int64_t *values, size_t term, result_finding *finding)
{
    kernel_case job = self->rules->cases[AFTER];
    double soon = deadline_now() + job.options->timeout / WITNESS_SLICES;
    job.limits.deadline = job.is_general || job.limits.deadline < soon ? job.limits.deadline : soon;
    launch shown = self->launches[AFTER];
    shown.exhibited = values;
    shown.exhibited_term = term;
    check_result result;
    const result_finding *found = search_as(self, &job, &shown, &result)
                                      ? finding_of_kind(&result, FINDING_NEW_BEHAVIOUR)
                                      : NULL;
    if (!found)
        return;
    finding->witness = found->witness;
    finding->accesses[0] = found->accesses[0];
    finding->access_count = found->access_count;
}

static void report_outcome(bout *self, const result_outcome *outcome)
{
    describer *out = &self->verdict->out;
    const char *const *names = self->verdict->names;
    const launch *whole = &self->launches[BEFORE];
    result_finding finding = {FINDING_NEW_BEHAVIOUR, .cause = "outcome",
                              .count = outcome->executions};
    size_t count = 0;
    const int64_t *nearest = nearest_outcome(self, outcome->values, &count);
    const char *states[SIDE_COUNT] = {"", ""};
    for (size_t i = 0, shown = 0; nearest && shown < count && shown < MOST_ELEMENTS_SHOWN; i++) {
        if (!term_differs(self, nearest, outcome->values, i))
            continue;
        const question_term *term = &whole->asked.terms[i];
        const program_object *object = &whole->code.objects.items[term->index];
        const char *element =
            describe_checked(out, launch_element_name(object, (int64_t)term->offset,
                                                      program_type_size(term->type), out->mem));
        for (size_t side = 0; side < SIDE_COUNT; side++)
            states[side] = DESCRIBE(out, "%s%s%s = %s", states[side], shown ? ", " : "", element,
                                    numeral_spell(term->shown_as.format,
                                                  side == AFTER ? outcome->values[i] : nearest[i])
                                        .text);
        if (shown++ > 0)
            continue;
        finding.location = describe_text(out, object->name);
        finding.element = describe_text(out, element);
        if (self->rules->wants_witness)
            add_witness(self, outcome->values, i, &finding);
    }
    if (count > MOST_ELEMENTS_SHOWN)
        states[AFTER] = DESCRIBE(out, "%s and %zu other changed elements", states[AFTER],
                                 count - MOST_ELEMENTS_SHOWN);
    if (!nearest)
        finding.message =
            DESCRIBE(out, "%s can finish, and %s cannot", names[AFTER], names[BEFORE]);
    else
        finding.message = DESCRIBE(
            out, "%s can end with %s, where %s %s %s", names[AFTER], states[AFTER], names[BEFORE],
            self->results[BEFORE].outcome_count == 1 ? "ends with" : "comes nearest with",
            states[BEFORE]);
    ruling_add(self->verdict, finding);
}

static void compare(bout *self)
{
    ruling *verdict = self->verdict;
    const check_result *after = &self->results[AFTER];
    if (finding_of_kind(after, FINDING_DATA_RACE) &&
        self->launches[AFTER].code.family == FAMILY_OPENCL && !excuse_hoisted_loads(self))
        return;
    ruling_take_notes(verdict, after);
    ruling_compare_faults(verdict, &self->results[BEFORE], after);
    const result_outcome *outcome = find_new_outcome(self);
    if (outcome && !verdict->has_new_behaviour && differs_by_contraction(self))
        ruling_warn(verdict, self->rules->versions[AFTER].kernel->at,
                    "some results differ, but only because a product and a sum are contracted into "
                    "one operation");
    else if (outcome && !self->has_failed)
        report_outcome(self, outcome);
    ruling_heed_limit(verdict, AFTER, after);
}

static bool is_fit(bout *self)
{
    const check_result *before = &self->results[BEFORE];
    if (self->rules->excuses_faults && before->finding_count > 0)
        return false;
    if (self->rules->choice.inputs != FILL_MATCHING && !before->complete)
        return false;
    if (!ruling_admits(self->verdict, before))
        return false;
    ruling_heed_limit(self->verdict, BEFORE, before);
    return before->complete;
}

contest_end contest_hold(const contest *rules, ruling *verdict, uint64_t *executions,
                         error_info *err)
{
    bout self = {rules, verdict, arena_create(rules->cases[BEFORE].limits.budget), err};
    bool is_held = has_memory(&self, self.mem) && search_first_version(&self) && is_fit(&self) &&
                   has_memory(&self, mirror_launch(&self.launches[AFTER], &self.launches[BEFORE],
                                                   &rules->versions[BEFORE],
                                                   &rules->versions[AFTER], self.mem)) &&
                   search_side(&self, AFTER);
    if (is_held) {
        compare(&self);
        *executions += self.results[AFTER].executions;
    }
    arena_destroy(self.mem);
    if (self.has_failed)
        return CONTEST_FAILED;
    return is_held ? CONTEST_HELD : CONTEST_UNFIT;
}
