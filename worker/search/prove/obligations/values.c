/* Turns the summary's marks into conditions, and so its uses into obligations.
 *
 * A load gives an undefined value if nothing wrote its bytes, or if the last write copied an
 * undefined value there. The first such copy of an execution cannot owe its value to another. So if
 * no copy can be the first, none happens, and each load depends only on whether it was written. */
#include "worker/search/prove/obligations/values_parts.h"

#include "worker/search/prove/obligations/meetings.h"

#include <assert.h>

#define MARKS ROLE_BIT(ROLE_MARK)

enum { MOST_WORK = 3000000 }; /* in the unit of decider_work */

/* The values of one kind, for the uses of one sort. */
typedef struct {
    write_search *search;
    obligation_list *list;
    term *unwritten; /* for each access; NO_TERM until it is needed */
    finding_kind kind;
    bool excuses; /* the marks that an @Allow names */
    /* For each object, whether an undefined value may be copied to it, and by which uses. */
    struct {
        LIST(uint32_t) uses;
    } * copies;
    obligation_list first_copies;
    bool needs_first_copies;
    uint32_t next_copy; /* of the symbols */
    uint64_t own_work, work_limit;
} value_analysis;

static uint64_t work_of(const value_analysis *self)
{
    return self->own_work + self->search->visited + self->search->terms->nodes.count +
           decider_work(self->search->solver);
}

/* When a mark is 1, in terms of its load's own counters. `store` copies the value, or is NULL. */
typedef term mark_meaning(value_analysis *self, term applied, const summary_access *store);

static const undefined_mark *mark_of(const value_analysis *self, term applied)
{
    return &self->search->kernel->marks
                .items[term_symbol_of(self->search->terms, applied)->subject];
}

static term_list marks_in(const value_analysis *self, term condition)
{
    term_list marks = {0};
    term_collect(self->search->terms, condition, MARKS, &(term_map){0}, &marks);
    return marks;
}

/* A term in a load's counters, in the iteration that a mark names. */
static term at_iteration(value_analysis *self, term condition, term applied)
{
    term_store *terms = self->search->terms;
    uint32_t access = mark_of(self, applied)->access;
    if (access == NO_INDEX || condition == TERM_FALSE)
        return condition;
    const term_node *mark = term_at(terms, applied);
    term_list counters =
        values_counters(self->search, self->search->kernel->accesses.items[access].loop);
    term_map map = {0};
    for (uint32_t i = 0; i < counters.count && i < mark->count; i++)
        if (counters.items[i] != mark->operands[i])
            term_map_set(terms, &map, counters.items[i], mark->operands[i]);
    if (map.count > 0)
        condition = term_replace(terms, condition, &map, ROLE_BIT(ROLE_COUNTER));
    self->own_work += map.count;
    return condition;
}

/* The closed condition under which a use meets an undefined value. */
static term violation_of(value_analysis *self, const summary_use *use, mark_meaning *meaning)
{
    term_store *terms = self->search->terms;
    term_list marks = marks_in(self, use->undefined);
    const summary_access *store =
        use->copied_by == NO_INDEX ? NULL : &self->search->kernel->accesses.items[use->copied_by];
    term_map map = {0};
    for (size_t i = 0; i < marks.count; i++) {
        if (work_of(self) > self->work_limit)
            return summary_close(self->search->kernel, use->guard);
        term holds = meaning(self, marks.items[i], store);
        holds = values_beyond(self->search, at_iteration(self, holds, marks.items[i]), use->guard);
        term_map_set(terms, &map, marks.items[i], term_flag(terms, holds));
    }
    term violation = term_and(terms, use->guard, term_replace(terms, use->undefined, &map, MARKS));
    return violation == TERM_FALSE ? violation : summary_close(self->search->kernel, violation);
}

/* Most warps are whole, and one question about the warp then settles all the marks of a shuffle. */
static term lacks_source(value_analysis *self, term applied)
{
    summary *kernel = self->search->kernel;
    term_store *terms = kernel->terms;
    term any = meetings_lacks_any(kernel, applied);
    const term_node *mark = term_at(terms, applied);
    term_range source = term_range_of(terms, mark->operands[mark->count - 1]);
    if (source.least < 0 || source.most >= summary_sub_group_size(kernel))
        return meetings_lacks_source(kernel, applied);
    return values_are_impossible(self->search, summary_close(kernel, any))
               ? TERM_FALSE
               : term_and(terms, any, meetings_lacks_source(kernel, applied));
}

static term is_origin(value_analysis *self, term applied, const summary_access *store)
{
    (void)store;
    const undefined_mark *mark = mark_of(self, applied);
    const launch *stated = &self->search->kernel->request.bound->base;
    uint32_t named = mark->kind == FINDING_UNINITIALIZED_READ ? mark->object : NO_INDEX;
    if (mark->kind != self->kind || (self->excuses && launch_allows(stated, mark->kind, named)))
        return TERM_FALSE;
    if (mark->access == NO_INDEX)
        return mark->shuffle ? lacks_source(self, applied) : TERM_TRUE;
    if (!self->unwritten[mark->access] && work_of(self) > self->work_limit)
        return TERM_TRUE;
    if (!self->unwritten[mark->access])
        self->unwritten[mark->access] = values_unwritten(self->search, mark->access);
    return self->unwritten[mark->access];
}

static bool may_load_copy(const value_analysis *self, const undefined_mark *mark)
{
    const summary_access *accesses = self->search->kernel->accesses.items;
    return mark->access != NO_INDEX && self->copies[accesses[mark->access].object].uses.count > 0;
}

/* Whether each two of the copies to the store's object cover the same bytes or none in common. */
static bool has_whole_cells(const value_analysis *self, const summary_access *store)
{
    const summary *kernel = self->search->kernel;
    for (size_t i = 0; i < self->copies[store->object].uses.count; i++) {
        const summary_use *use = &kernel->uses.items[self->copies[store->object].uses.items[i]];
        const summary_access *other = &kernel->accesses.items[use->copied_by];
        if (other->size != store->size || !term_is_number(kernel->terms, other->size, NULL) ||
            term_remainder(kernel->terms, other->offset, other->size) != TERM_ZERO)
            return false;
    }
    return true;
}

/* The meaning of a mark in a value that is copied. Where it adds to a cell, an
 * earlier copy to that cell is accounted for by itself. */
static term feeds_copy(value_analysis *self, term applied, const summary_access *store)
{
    const undefined_mark *mark = mark_of(self, applied);
    assert(store);
    if (!may_load_copy(self, mark))
        return is_origin(self, applied, store);
    const summary *kernel = self->search->kernel;
    const summary_access *load = &kernel->accesses.items[mark->access];
    bool is_same_cell = load->object == store->object && load->offset == store->offset &&
                        load->size == store->size && load->loop == store->loop &&
                        at_iteration(self, load->offset, applied) == load->offset;
    bool is_in_place = is_same_cell && has_whole_cells(self, store);
    return is_in_place ? is_origin(self, applied, store) : load->guard;
}

/* That the store, with the counters that `memo` gives it, does not come after the load. */
static term may_precede(value_analysis *self, uint32_t store_index, uint32_t load_index,
                        term_level shared, uint32_t copy, term_map *memo)
{
    const summary *kernel = self->search->kernel;
    term_store *terms = kernel->terms;
    const summary_access *store = &kernel->accesses.items[store_index];
    const summary_access *load = &kernel->accesses.items[load_index];
    if (shared == LEVEL_GROUP &&
        (store->step->order != ORDER_NONE || store->step->op == OP_ASYNC_COPY ||
         launch_allows(&kernel->request.bound->base, FINDING_DATA_RACE, load->object)))
        return TERM_TRUE;
    term_list counters = values_counters(self->search, load->loop);
    term precedes = store_index < load_index ? TERM_TRUE : TERM_FALSE;
    for (uint32_t i = values_shared_loops(kernel, store->loop, load->loop);
         i-- > 0 && !terms->failed;) {
        term ours = counters.items[i], theirs = term_for_copy(terms, ours, shared, copy, memo);
        precedes = term_or(terms, term_less(terms, theirs, ours),
                           term_and(terms, term_equal(terms, theirs, ours), precedes));
    }
    return precedes;
}

static term is_origin_or_copy(value_analysis *self, term applied, const summary_access *target)
{
    const undefined_mark *mark = mark_of(self, applied);
    term undefined = is_origin(self, applied, target);
    if (!may_load_copy(self, mark))
        return undefined;
    const summary *kernel = self->search->kernel;
    term_store *terms = kernel->terms;
    const summary_access *load = &kernel->accesses.items[mark->access];
    bool is_local = kernel->request.code->objects.items[load->object].space == SPACE_LOCAL;
    term_level shared = is_local ? LEVEL_GROUP : LEVEL_ITEM;
    uint32_t copy = self->next_copy++;
    term_map memo = {0};
    for (size_t i = 0; i < self->copies[load->object].uses.count; i++) {
        const summary_use *use = &kernel->uses.items[self->copies[load->object].uses.items[i]];
        const summary_access *store = &kernel->accesses.items[use->copied_by];
        term start = term_for_copy(terms, store->offset, shared, copy, &memo);
        term end = term_add(terms, start, term_for_copy(terms, store->size, shared, copy, &memo));
        term parts[] = {
            load->guard,
            term_less(terms, load->offset, end),
            term_less(terms, start, term_add(terms, load->offset, load->size)),
            may_precede(self, use->copied_by, mark->access, shared, copy, &memo),
        };
        term reaches = term_all(terms, parts, sizeof parts / sizeof *parts);
        if (reaches == TERM_FALSE)
            continue;
        term copies = violation_of(self, use, feeds_copy);
        copies = term_for_copy(terms, copies, shared, copy, &memo);
        undefined = term_or(terms, undefined, term_and(terms, reaches, copies));
    }
    return undefined;
}

static obligation obligation_of(value_analysis *self, const summary_use *use, term violation)
{
    obligation made = {.kind = self->kind,
                       .object = NO_INDEX,
                       .steps = {use->step},
                       .accesses = {NO_INDEX, NO_INDEX},
                       .shared = LEVEL_ITEM,
                       .violation = violation};
    term_list marks = marks_in(self, use->undefined);
    for (size_t i = marks.count; i-- > 0;) {
        const undefined_mark *mark = mark_of(self, marks.items[i]);
        if (is_origin(self, marks.items[i], NULL) != TERM_FALSE) {
            made.object = mark->object;
            made.steps[1] = mark->step;
            made.accesses[1] = mark->access;
        }
    }
    return made;
}

static bool depends_on_copies(const value_analysis *self, const summary_use *use)
{
    term_list marks = marks_in(self, use->undefined);
    for (size_t i = 0; i < marks.count; i++)
        if (may_load_copy(self, mark_of(self, marks.items[i])))
            return true;
    return false;
}

/* Finds the stores that may be the first to copy an undefined value, and those that pass it on. */
static void find_copies(value_analysis *self)
{
    write_search *search = self->search;
    const summary *kernel = search->kernel;
    bool *is_listed = ARENA_NEW(search->terms->mem, bool, kernel->uses.count + 1);
    search->terms->failed |= !is_listed;
    for (bool is_first = true, grew = true; grew && !search->terms->failed; is_first = false) {
        grew = false;
        for (uint32_t i = 0; i < kernel->uses.count; i++) {
            const summary_use *use = &kernel->uses.items[i];
            if (use->copied_by == NO_INDEX || is_listed[i])
                continue;
            term violation = is_first ? violation_of(self, use, is_origin) : NO_TERM;
            if (is_first ? values_are_impossible(search, violation) : !depends_on_copies(self, use))
                continue;
            if (is_first)
                VALUES_ADD(search, self->first_copies, obligation_of(self, use, violation));
            uint32_t object = kernel->accesses.items[use->copied_by].object;
            VALUES_ADD(search, self->copies[object].uses, i);
            /* Its loads have no marks, by which the value could be followed. */
            self->needs_first_copies |= kernel->request.code->objects.items[object].initial != NULL;
            is_listed[i] = grew = true;
        }
    }
}

static void add_obligation(value_analysis *self, obligation made, term_map *seen)
{
    if (made.violation == TERM_FALSE || term_map_get(seen, made.violation))
        return;
    term_map_set(self->search->terms, seen, made.violation, TERM_TRUE);
    VALUES_ADD(self->search, *self->list, made);
}

/* Whether an @Allow can excuse the use: it only stores the value, where no item loads it again. */
static bool only_stores(const summary *kernel, const summary_use *use)
{
    if (!use->is_stored)
        return false;
    for (size_t i = 0; i < kernel->accesses.count; i++) {
        const summary_access *store = &kernel->accesses.items[i];
        for (size_t j = 0; store->step == use->step && store->writes && j < kernel->accesses.count;
             j++)
            if (kernel->accesses.items[j].reads &&
                kernel->accesses.items[j].object == store->object)
                return false;
    }
    return true;
}

static void analyse(value_analysis *self, bool has_allowance)
{
    write_search *search = self->search;
    const summary *kernel = search->kernel;
    self->copies = arena_alloc(search->terms->mem, kernel->request.code->objects.count + 1,
                               sizeof *self->copies);
    if ((search->terms->failed |= !self->copies))
        return;
    find_copies(self);
    term_map seen = {0};
    for (size_t i = 0; i < kernel->uses.count && !search->terms->failed; i++) {
        const summary_use *use = &kernel->uses.items[i];
        if (use->copied_by != NO_INDEX ||
            self->excuses != (has_allowance && only_stores(kernel, use)))
            continue;
        if (!self->needs_first_copies && depends_on_copies(self, use)) {
            if (values_are_impossible(search, violation_of(self, use, is_origin_or_copy)))
                continue;
            self->needs_first_copies = true;
        }
        term violation = violation_of(self, use, is_origin);
        if (violation == TERM_FALSE)
            continue;
        obligation made = obligation_of(self, use, violation);
        if (work_of(self) > self->work_limit)
            made.unsupported = "the kernel has too many loads for the prover to follow";
        add_obligation(self, made, &seen);
    }
    /* These are simpler than the way from a copy to a use, and show what a contract must say. */
    for (size_t i = 0; self->needs_first_copies && i < self->first_copies.count; i++)
        add_obligation(self, self->first_copies.items[i], &seen);
}

static bool is_ever_allowed(const summary *kernel, finding_kind kind)
{
    const launch *stated = &kernel->request.bound->base;
    for (size_t i = 0; i < stated->allowed.count; i++)
        if (stated->allowed.items[i].kind == kind)
            return true;
    return false;
}

bool obligations_of_values(obligation_list *list, summary *kernel, unsigned kinds, decider *solver)
{
    static const finding_kind KINDS[] = {FINDING_UNINITIALIZED_READ, FINDING_UNDEFINED_VALUE};
    if (kernel->uses.count == 0)
        return true;
    write_search search;
    term *unwritten = ARENA_NEW(kernel->terms->mem, term, kernel->accesses.count + 1);
    if (!unwritten || !values_start(&search, kernel, solver))
        return false;
    for (size_t i = 0; i < sizeof KINDS / sizeof *KINDS; i++) {
        bool has_allowance = is_ever_allowed(kernel, KINDS[i]);
        for (int excuses = 0; kinds & 1U << KINDS[i] && excuses <= has_allowance; excuses++) {
            value_analysis self = {.search = &search,
                                   .list = list,
                                   .unwritten = unwritten,
                                   .kind = KINDS[i],
                                   .excuses = excuses,
                                   .next_copy = SECOND_ITEM + 1};
            self.work_limit = work_of(&self) + MOST_WORK;
            analyse(&self, has_allowance);
        }
    }
    return !kernel->terms->failed;
}
