/* The bytes that a write covers, found by evaluating it for each item and iteration. This needs a
 * fixed size of group and bounded loops, but the index may have any form. */
#include "worker/search/prove/obligations/values_parts.h"

#include <stdlib.h>

enum { MOST_EVALUATIONS = 1 << 15, MOST_RANGES = 64 };

#define FARTHEST_BYTE ((wide)1 << 40)

typedef struct {
    term atom;
    term continues; /* while it holds, the atom has further values */
} axis;

typedef struct {
    write_search *search;
    term_list varying; /* the ids, and the counters of the loops that the load is not in */
    axis axes[MOST_UNKNOWNS];
    uint32_t axis_count, evaluations;
    term offset, guard; /* their parts that vary */
    int64_t size;
    bool has_sub_groups;
    term_model values;
    byte_set *set;
} enumeration;

static bool is_listed(const term_list *list, term atom)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == atom)
            return true;
    return false;
}

typedef enum { PART_STAYS, PART_VARIES, PART_UNKNOWN } part_kind;

static part_kind classify(const enumeration *self, term part, bool is_local)
{
    term_store *terms = self->search->terms;
    term_list symbols = {0};
    term_collect(terms, part, UINT32_MAX, &(term_map){0}, &symbols);
    bool varies = false, is_open = false;
    for (size_t i = 0; i < symbols.count; i++) {
        const term_symbol *symbol = term_symbol_of(terms, symbols.items[i]);
        if (is_listed(&self->varying, symbols.items[i]))
            varies = true;
        else if (is_local && symbol->level > LEVEL_GROUP)
            return PART_UNKNOWN;
        else
            is_open |= symbol->role != ROLE_FUNCTION;
    }
    return !varies ? PART_STAYS : is_open ? PART_UNKNOWN : PART_VARIES;
}

static bool split_write(enumeration *self, const sure_write *write, bool is_local)
{
    term_store *terms = self->search->terms;
    self->guard = self->set->condition = TERM_TRUE;
    term_span guard = term_conjuncts(terms, write->guard);
    for (uint32_t i = 0; i < guard.count; i++) {
        part_kind kind = classify(self, guard.items[i], is_local);
        if (kind == PART_UNKNOWN)
            return false;
        term *side = kind == PART_VARIES ? &self->guard : &self->set->condition;
        *side = term_and(terms, *side, guard.items[i]);
    }
    term_polynomial sum = term_as_polynomial(terms, write->offset);
    self->offset = term_number(terms, sum.constant);
    for (uint32_t i = 0; i < sum.count; i++) {
        part_kind kind = classify(self, sum.monomials[i], is_local);
        if (kind == PART_UNKNOWN)
            return false;
        if (kind == PART_VARIES)
            self->offset = term_add(terms, self->offset,
                                    term_scale(terms, sum.monomials[i], sum.coefficients[i]));
    }
    return true;
}

static bool matters(const enumeration *self, term atom)
{
    term_store *terms = self->search->terms;
    return atom && is_listed(&self->varying, atom) &&
           (term_contains(terms, self->offset, atom) || term_contains(terms, self->guard, atom));
}

static bool add_ids(enumeration *self)
{
    const summary *kernel = self->search->kernel;
    term_store *terms = self->search->terms;
    for (int i = 0; i < 2; i++) {
        term id = i ? kernel->lane : kernel->sub_group_id;
        self->has_sub_groups |=
            matters(self, id) && term_symbol_of(terms, id)->role != ROLE_LOCAL_ID;
    }
    for (int i = 0; i < 3; i++) {
        term id = kernel->local_id[i];
        if (!is_listed(&self->varying, id) || !(self->has_sub_groups || matters(self, id)))
            continue;
        if (!term_is_number(terms, kernel->local_size[i], NULL) ||
            self->search->has_partial_group || (self->has_sub_groups && !self->search->sub_group))
            return false;
        self->axes[self->axis_count++] = (axis){id, term_less(terms, id, kernel->local_size[i])};
    }
    return true;
}

/* Stopping too early would only leave bytes out. */
static void add_counter(enumeration *self, const summary_loop *loop)
{
    term_store *terms = self->search->terms;
    term continues = TERM_TRUE;
    term_span reached = term_conjuncts(terms, loop->reached);
    for (uint32_t i = 0; i < reached.count; i++)
        if (classify(self, reached.items[i], false) == PART_VARIES)
            continues = term_and(terms, continues, reached.items[i]);
    self->axes[self->axis_count++] = (axis){loop->counter, continues};
}

static void set_sub_group(enumeration *self)
{
    const summary *kernel = self->search->kernel;
    term_store *terms = self->search->terms;
    wide linear = 0, size = self->search->sub_group;
    for (int i = 2; i >= 0; i--)
        linear = linear * term_evaluate(terms, &self->values, kernel->local_size[i]) +
                 term_evaluate(terms, &self->values, kernel->local_id[i]);
    if (is_listed(&self->varying, kernel->sub_group_id))
        term_map_set(terms, &self->values, kernel->sub_group_id, term_number(terms, linear / size));
    if (is_listed(&self->varying, kernel->lane))
        term_map_set(terms, &self->values, kernel->lane, term_number(terms, linear % size));
}

static bool add_bytes(enumeration *self)
{
    term_store *terms = self->search->terms;
    if (!term_evaluate(terms, &self->values, self->guard))
        return true;
    wide first = term_evaluate(terms, &self->values, self->offset);
    if (first < -FARTHEST_BYTE || first > FARTHEST_BYTE)
        return false;
    byte_run run = {(int64_t)first, (int64_t)first + self->size};
    size_t count = self->set->runs.count;
    if (count > 0 && self->set->runs.items[count - 1].end == run.first)
        self->set->runs.items[count - 1].end = run.end;
    else
        VALUES_ADD(self->search, self->set->runs, run);
    return !terms->failed;
}

static bool walk(enumeration *self, uint32_t depth)
{
    if (depth == self->axis_count)
        return add_bytes(self);
    term_store *terms = self->search->terms;
    const axis *along = &self->axes[depth];
    wide most = term_at(terms, along->atom)->range.most;
    for (wide value = 0; value <= most; value++) {
        term_map_set(terms, &self->values, along->atom, term_number(terms, value));
        if (self->has_sub_groups)
            set_sub_group(self);
        if (!term_evaluate(terms, &self->values, along->continues))
            break;
        if (++self->evaluations > MOST_EVALUATIONS || !walk(self, depth + 1))
            return false;
    }
    return true;
}

static void add_varying(enumeration *self, term id)
{
    if (id && term_at(self->search->terms, id)->kind == TERM_APPLY)
        VALUES_ADD(self->search, self->varying, id);
}

static bool enumerate(enumeration *self, const sure_write *write, uint32_t shared)
{
    const summary *kernel = self->search->kernel;
    uint32_t object = kernel->accesses.items[write->access].object;
    bool is_local = kernel->request.code->objects.items[object].space == SPACE_LOCAL;
    for (int i = 0; is_local && i < 5; i++)
        add_varying(self, i < 3    ? kernel->local_id[i]
                          : i == 3 ? kernel->sub_group_id
                                   : kernel->lane);
    for (uint32_t i = 0; i < write->depth; i++) {
        const summary_loop *loop = &kernel->loops.items[write->loops[i]];
        if (i >= shared ? !loop->is_convex
                        : is_local && !values_loop_is_common(self->search, write->loops[i]))
            return false;
        if (i >= shared)
            add_varying(self, loop->counter);
    }
    wide size;
    if (!term_is_number(kernel->terms, write->size, &size) || size > FARTHEST_BYTE ||
        !split_write(self, write, is_local) || !add_ids(self))
        return false;
    self->size = (int64_t)size;
    for (uint32_t i = shared; i < write->depth; i++)
        if (matters(self, kernel->loops.items[write->loops[i]].counter))
            add_counter(self, &kernel->loops.items[write->loops[i]]);
    return walk(self, 0);
}

const byte_set *values_bytes_of(write_search *self, sure_write *write, write_relation relation)
{
    if (relation.needs_barrier)
        return NULL;
    byte_set **known = &write->bytes[relation.shared];
    if (!*known) {
        if (!(*known = ARENA_NEW(self->terms->mem, byte_set, 1)))
            return NULL;
        enumeration all = {.search = self, .set = *known};
        if (enumerate(&all, write, relation.shared)) {
            (*known)->base = term_subtract(self->terms, write->offset, all.offset);
            values_sort_bytes(*known);
        }
    }
    return (*known)->base ? *known : NULL;
}

static int compare_runs(const void *left, const void *right)
{
    const byte_run *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

void values_sort_bytes(byte_set *set)
{
    if (set->runs.count == 0)
        return;
    byte_run *runs = set->runs.items;
    qsort(runs, set->runs.count, sizeof *runs, compare_runs);
    size_t last = 0;
    for (size_t i = 1; i < set->runs.count; i++) {
        if (runs[i].first > runs[last].end)
            runs[++last] = runs[i];
        else if (runs[i].end > runs[last].end)
            runs[last].end = runs[i].end;
    }
    set->runs.count = last + 1;
}

void values_unite(write_search *self, byte_sets *all, const byte_set *more)
{
    size_t at = 0;
    while (at < all->count &&
           (all->items[at].condition != more->condition || all->items[at].base != more->base))
        at++;
    if (at == all->count)
        VALUES_ADD(self, *all, (byte_set){.condition = more->condition, .base = more->base});
    for (size_t i = 0; !self->terms->failed && i < more->runs.count; i++)
        VALUES_ADD(self, all->items[at].runs, more->runs.items[i]);
}

/* The number of runs from `runs` on that have one length and lie at equal distances, as the rows
 * of a padded tile do. */
static size_t count_rows(const byte_run *runs, size_t count)
{
    size_t rows = 1;
    while (rows < count && runs[rows].end - runs[rows].first == runs[0].end - runs[0].first &&
           runs[rows].first - runs[rows - 1].first == runs[1].first - runs[0].first)
        rows++;
    return rows;
}

term values_within(write_search *self, const byte_set *set, const load_piece *piece)
{
    term_store *terms = self->terms;
    term offset = term_subtract(terms, piece->offset, set->base), within = TERM_FALSE;
    term_range reach = term_at(terms, offset)->range;
    for (size_t i = 0, rows = 0, ranges = 0; i < set->runs.count && ranges < MOST_RANGES;
         i += rows) {
        const byte_run *run = &set->runs.items[i];
        rows = count_rows(run, set->runs.count - i);
        if (run->first > reach.most || run[rows - 1].end <= reach.least)
            continue;
        term from_start = term_shift(terms, offset, -run->first);
        term last = term_number(terms, run[rows - 1].end - piece->size);
        term inside = term_and(terms, term_at_least_zero(terms, from_start),
                               term_at_most(terms, offset, last));
        if (rows > 1) {
            term column =
                term_remainder(terms, from_start, term_number(terms, run[1].first - run->first));
            term last_column = term_number(terms, run->end - run->first - piece->size);
            inside = term_and(terms, inside, term_at_most(terms, column, last_column));
        }
        within = term_or(terms, within, inside);
        ranges++;
    }
    return term_and(terms, values_beyond(self, set->condition, piece->given), within);
}
