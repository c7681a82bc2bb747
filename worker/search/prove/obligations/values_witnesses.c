/* A witness is an item and an iteration of each loop around a write, given as terms of the reader.
 * Its condition says that it exists, makes the write, comes before the load, and covers it. */
#include "worker/search/prove/obligations/values_parts.h"

#include "worker/search/prove/summary/relations.h"

#define ID_ROLES (ROLE_BIT(ROLE_LOCAL_ID) | ROLE_BIT(ROLE_SUB_GROUP_ID) | ROLE_BIT(ROLE_LANE))

enum { SUB_GROUP_ID = 3, LANE, ID_COUNT };

typedef struct {
    write_search *search;
    const sure_write *write;
    write_relation relation;
    const load_piece *piece;
    /* This many loops are in the load's iteration. If the next one is shared, it is in an earlier
     * one. */
    uint32_t same;
    term own_ids[ID_COUNT];
    term_list *found;
} witness_search;

typedef struct {
    term ids[ID_COUNT], counters[DEEPEST_NEST];
    bool is_reader;
} witness;

static const summary_loop *loop_at(const witness_search *self, uint32_t depth)
{
    return &self->search->kernel->loops.items[self->write->loops[depth]];
}

static bool is_variable(const term_store *terms, term id, int which)
{
    static const symbol_role ROLES[] = {ROLE_LOCAL_ID, ROLE_LOCAL_ID, ROLE_LOCAL_ID,
                                        ROLE_SUB_GROUP_ID, ROLE_LANE};
    return id && term_at(terms, id)->kind == TERM_APPLY &&
           term_symbol_of(terms, id)->role == ROLES[which];
}

/* Terms were simplified by their symbols' ranges, so a replacement must lie in that range too. An
 * end near 2^31 is the ordinary assumption, which holds of every item. */
static term replace_variable(term_store *terms, term_map *map, term atom, term value)
{
    term_range range = term_at(terms, atom)->range;
    term_map_set(terms, map, atom, value);
    term inside = term_at_most(terms, term_number(terms, range.least), value);
    if (range.most >= INDEX_LIMIT - 2)
        return inside;
    return term_and(terms, inside, term_at_most(terms, value, term_number(terms, range.most)));
}

/* The symbols other than ids. A walk of a large term makes no new one, and so is counted here. */
static void collect_others(witness_search *self, term made, term_list *symbols)
{
    term_map seen = {0};
    term_collect(self->search->terms, made, ~ID_ROLES, &seen, symbols);
    self->search->visited += seen.count;
}

/* What only the writer knows, such as a value that it loaded, becomes a function of its ids. */
static void replace_own_symbols(witness_search *self, const witness *writer, term made,
                                term_map *map)
{
    term_store *terms = self->search->terms;
    term_list symbols = {0};
    collect_others(self, made, &symbols);
    for (size_t i = 0; i < symbols.count && !terms->failed; i++) {
        const term_node *applied = term_at(terms, symbols.items[i]);
        const term_symbol *symbol = term_symbol_of(terms, symbols.items[i]);
        if (symbol->level <= LEVEL_GROUP || symbol->role == ROLE_COUNTER)
            continue;
        term index = term_map_get(&self->search->stand_ins, applied->detail + 1);
        if (!index) {
            index = 1 + term_declare(terms, (term_symbol){.role = ROLE_UNKNOWN,
                                                          .level = LEVEL_GROUP,
                                                          .range = symbol->range,
                                                          .name = symbol->name,
                                                          .step = symbol->step});
            term_map_set(terms, &self->search->stand_ins, applied->detail + 1, index);
        }
        term_list operands = {0};
        for (uint32_t j = 0; j < applied->count; j++)
            VALUES_ADD(self->search, operands,
                       term_replace(terms, applied->operands[j], map, UINT32_MAX));
        for (int j = 0; j < 3; j++)
            VALUES_ADD(self->search, operands, writer->ids[j]);
        term_map_set(terms, map, symbols.items[i],
                     term_apply(terms, index - 1, operands.items, (uint32_t)operands.count));
    }
}

static term for_writer(witness_search *self, const witness *writer, term made, term_map *map)
{
    if (!writer->is_reader)
        replace_own_symbols(self, writer, made, map);
    return term_replace(self->search->terms, made, map, UINT32_MAX);
}

/* That the two accesses do not lie in one barrier interval. */
static term are_separated(witness_search *self, const witness *writer, term_map *map)
{
    term_store *terms = self->search->terms;
    const summary_access *accesses = self->search->kernel->accesses.items;
    interval_starts ours = accesses[self->piece->access].in_group;
    interval_starts theirs = accesses[self->write->access].in_group;
    bool may_exit =
        relation_follows_exit(self->search->kernel, &accesses[self->piece->access], LEVEL_GROUP) ||
        relation_follows_exit(self->search->kernel, &accesses[self->write->access], LEVEL_GROUP);
    term together = ours.count && theirs.count && !may_exit ? TERM_FALSE : TERM_TRUE;
    for (uint32_t i = 0; i < ours.count; i++) {
        for (uint32_t j = 0; j < theirs.count; j++) {
            const term_node *a = term_at(terms, ours.items[i].barrier);
            const term_node *b = term_at(terms, theirs.items[j].barrier);
            if (a->detail != b->detail)
                continue;
            term same = term_and(terms, ours.items[i].condition,
                                 for_writer(self, writer, theirs.items[j].condition, map));
            for (uint32_t k = 0; k < a->count; k++) {
                term iteration = for_writer(self, writer, b->operands[k], map);
                same = term_and(terms, same, term_equal(terms, a->operands[k], iteration));
            }
            together = term_or(terms, together, same);
        }
    }
    return term_not(terms, together);
}

/* Whether the guard is enough for the writer to get to the write. */
static bool guard_suffices(const witness_search *self, const witness *writer)
{
    for (uint32_t i = 0; i < self->write->depth; i++) {
        bool follows_reader = i <= self->same && i < self->relation.shared;
        if (!loop_at(self, i)->is_convex &&
            !(follows_reader &&
              (writer->is_reader || values_loop_is_common(self->search, self->write->loops[i]))))
            return false;
    }
    return true;
}

/* Nobody else adds the facts of the symbols that get stand-ins. */
static term passes_guard(witness_search *self, const witness *writer, term_map *map)
{
    term_store *terms = self->search->terms;
    term passes = TERM_TRUE;
    term_span parts = term_conjuncts(terms, self->write->guard);
    for (uint32_t i = 0; i < parts.count; i++) {
        term part = parts.items[i];
        term_list symbols = {0};
        if (!writer->is_reader)
            collect_others(self, part, &symbols);
        bool has_facts = false;
        for (size_t j = 0; j < symbols.count; j++) {
            const term_symbol *symbol = term_symbol_of(terms, symbols.items[j]);
            has_facts |= symbol->fact && symbol->level > LEVEL_GROUP;
        }
        if (has_facts)
            part = term_not(terms, summary_close(self->search->kernel, term_not(terms, part)));
        passes = term_and(terms, passes, for_writer(self, writer, part, map));
    }
    return passes;
}

static term condition_of(witness_search *self, const witness *writer)
{
    term_store *terms = self->search->terms;
    const sure_write *write = self->write;
    term_map map = {0};
    term exists = TERM_TRUE;
    for (int i = 0; i < ID_COUNT; i++)
        if (is_variable(terms, self->own_ids[i], i))
            exists = term_and(terms, exists,
                              replace_variable(terms, &map, self->own_ids[i], writer->ids[i]));
    for (uint32_t i = self->same; i < write->depth; i++)
        exists =
            term_and(terms, exists,
                     replace_variable(terms, &map, loop_at(self, i)->counter, writer->counters[i]));
    if (self->same < self->relation.shared)
        exists = term_and(
            terms, exists,
            term_less(terms, writer->counters[self->same], loop_at(self, self->same)->counter));
    if (exists == TERM_FALSE)
        return TERM_FALSE;

    term start = for_writer(self, writer, write->offset, &map);
    term end = term_add(terms, start, for_writer(self, writer, write->size, &map));
    term piece_end = term_shift(terms, self->piece->offset, self->piece->size);
    term holds = term_and(terms, term_at_most(terms, start, self->piece->offset),
                          term_at_most(terms, piece_end, end));
    if (holds == TERM_FALSE)
        return TERM_FALSE;
    holds = term_and(terms, holds, passes_guard(self, writer, &map));
    if (!writer->is_reader) {
        exists = term_and(terms, exists, for_writer(self, writer, self->search->in_group, &map));
        if (self->relation.needs_barrier)
            holds = term_and(terms, holds, are_separated(self, writer, &map));
    }
    return values_beyond(self->search, term_and(terms, exists, holds), self->piece->given);
}

/* Makes the local ids agree with the sub-group and the lane, or the other way round. */
static void complete_ids(const witness_search *self, witness *writer, bool from_lane)
{
    const summary *kernel = self->search->kernel;
    term_store *terms = kernel->terms;
    term width = term_number(terms, self->search->sub_group), linear = TERM_ZERO;
    if (from_lane) {
        linear = term_add(terms, term_multiply(terms, writer->ids[SUB_GROUP_ID], width),
                          writer->ids[LANE]);
        int last = 2;
        while (last > 0 && !is_variable(terms, kernel->local_id[last], last))
            last--;
        for (int i = 0; i < last; i++) {
            writer->ids[i] = term_remainder(terms, linear, kernel->local_size[i]);
            linear = term_quotient(terms, linear, kernel->local_size[i]);
        }
        writer->ids[last] = linear;
    } else if (kernel->lane) {
        for (int i = 2; i >= 0; i--)
            linear = term_add(terms, term_multiply(terms, linear, kernel->local_size[i]),
                              writer->ids[i]);
        writer->ids[SUB_GROUP_ID] = term_quotient(terms, linear, width);
        writer->ids[LANE] = term_remainder(terms, linear, width);
    }
}

/* How to choose what the write's offset and guard leave open. */
typedef struct {
    int first_id, end_id; /* of those that may differ from the reader's */
    bool divides;
    bool prefers_zero; /* to the reader's own id, and to the iteration before */
} witness_choice;

static term solution(const writer_unknowns *unknowns, term atom, term otherwise)
{
    for (uint32_t i = 0; i < unknowns->count; i++)
        if (unknowns->atoms[i] == atom && unknowns->values[i])
            return unknowns->values[i];
    return otherwise;
}

static witness witness_from(const witness_search *self, const writer_unknowns *unknowns,
                            witness_choice choice)
{
    term_store *terms = self->search->terms;
    witness writer = {.is_reader = true};
    for (int i = 0; i < ID_COUNT; i++) {
        term own = writer.ids[i] = self->own_ids[i];
        if (i < choice.first_id || i >= choice.end_id || !is_variable(terms, own, i))
            continue;
        bool is_zero = choice.prefers_zero && term_contains(terms, self->write->guard, own);
        writer.ids[i] = solution(unknowns, own, is_zero ? TERM_ZERO : own);
        writer.is_reader &= writer.ids[i] == own;
    }
    /* Where the offset has the lane and the guard a row, each row is likely to be a sub-group. */
    if (!writer.is_reader && choice.first_id == 0 && choice.end_id == ID_COUNT &&
        is_variable(terms, self->own_ids[0], 0))
        writer.ids[0] = writer.ids[LANE];
    if (!writer.is_reader)
        complete_ids(self, &writer, choice.first_id == SUB_GROUP_ID);
    for (uint32_t i = self->same; i < self->write->depth; i++) {
        term counter = loop_at(self, i)->counter;
        bool is_previous = i == self->same && i < self->relation.shared && !choice.prefers_zero;
        writer.counters[i] =
            solution(unknowns, counter, is_previous ? term_shift(terms, counter, -1) : TERM_ZERO);
    }
    return writer;
}

static void try_choice(witness_search *self, witness_choice choice, int rank)
{
    term_store *terms = self->search->terms;
    writer_unknowns unknowns = {0};
    for (int i = choice.first_id; i < choice.end_id; i++)
        if (is_variable(terms, self->own_ids[i], i))
            unknowns.atoms[unknowns.count++] = self->own_ids[i];
    for (uint32_t i = self->same; i < self->write->depth; i++)
        unknowns.atoms[unknowns.count++] = loop_at(self, i)->counter;
    bool has_open_row = values_invert(terms, self->write, self->piece, choice.divides, &unknowns);
    if (rank != RANK_EARLIER_ITERATION &&
        (rank == RANK_NONLINEAR) != (choice.divides && has_open_row))
        return;
    witness previous = {0};
    for (int turn = 0; turn < 2; turn++) {
        choice.prefers_zero = turn;
        witness writer = witness_from(self, &unknowns, choice);
        bool is_new = turn == 0 || memcmp(writer.ids, previous.ids, sizeof writer.ids) != 0 ||
                      memcmp(writer.counters, previous.counters, sizeof writer.counters) != 0;
        if (is_new && guard_suffices(self, &writer))
            VALUES_ADD(self->search, *self->found, condition_of(self, &writer));
        previous = writer;
    }
}

static void try_choices(witness_search *self, int rank)
{
    const summary *kernel = self->search->kernel;
    uint32_t object = kernel->accesses.items[self->write->access].object;
    uint32_t in_offset = term_at(kernel->terms, self->write->offset)->roles;
    uint32_t roles = in_offset | term_at(kernel->terms, self->write->guard)->roles;
    bool by_lane = !(in_offset & ROLE_BIT(ROLE_LOCAL_ID)) &&
                   roles & (ROLE_BIT(ROLE_SUB_GROUP_ID) | ROLE_BIT(ROLE_LANE));
    for (int divides = rank == RANK_NONLINEAR; divides < 2; divides++) {
        try_choice(self, (witness_choice){.divides = divides}, rank);
        if (kernel->request.code->objects.items[object].space != SPACE_LOCAL || !(roles & ID_ROLES))
            continue;
        try_choice(self,
                   (witness_choice){.first_id = by_lane ? SUB_GROUP_ID : 0,
                                    .end_id = by_lane ? ID_COUNT : SUB_GROUP_ID,
                                    .divides = divides},
                   rank);
        if (by_lane && roles & ROLE_BIT(ROLE_LOCAL_ID))
            try_choice(self, (witness_choice){.end_id = ID_COUNT, .divides = divides}, rank);
    }
}

void values_add_witnesses(write_search *self, const sure_write *write, write_relation relation,
                          const load_piece *piece, int rank, term_list *found)
{
    const summary *kernel = self->kernel;
    witness_search search = {.search = self,
                             .write = write,
                             .relation = relation,
                             .piece = piece,
                             .same = relation.shared,
                             .own_ids = {kernel->local_id[0], kernel->local_id[1],
                                         kernel->local_id[2], kernel->sub_group_id, kernel->lane},
                             .found = found};
    if (rank != RANK_EARLIER_ITERATION) {
        if (write->access < piece->access)
            try_choices(&search, rank);
        return;
    }
    term guard = values_beyond(self, write->guard, piece->given);
    for (search.same = relation.fixed; search.same < relation.shared; search.same++) {
        term counter = loop_at(&search, search.same)->counter;
        /* Otherwise the same iteration writes all that an earlier one did. */
        if (write->access > piece->access || relation.needs_barrier ||
            term_contains(self->terms, write->offset, counter) ||
            term_contains(self->terms, guard, counter))
            try_choices(&search, rank);
    }
}
