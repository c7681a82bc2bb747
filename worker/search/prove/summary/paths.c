/* Paths, and the states that follow them. */
#include "worker/search/prove/summary/executor.h"

#include <assert.h>

const path *path_extend(executor *self, const path *way, term condition)
{
    path *longer = condition == TERM_TRUE ? NULL : executor_new(self, 1, sizeof *longer);
    if (!longer)
        return way;
    *longer = (path){way, condition, term_and(self->terms, way->guard, condition), way->depth + 1};
    return longer;
}

term path_since(executor *self, const path *way, const path *start)
{
    term condition = TERM_TRUE;
    for (; way != start && way->parent; way = way->parent)
        condition = term_and(self->terms, condition, way->condition);
    return condition;
}

term path_settle_choices(executor *self, term guard, term sum)
{
    term_store *terms = self->terms;
    term_polynomial parts = term_as_polynomial(terms, sum);
    for (uint32_t i = 0; guard != TERM_TRUE && i < parts.count; i++) {
        term_span factors = term_factors(terms, parts.monomials[i]);
        for (uint32_t j = 0; j < factors.count && !terms->failed; j++) {
            const term_node *node = term_at(terms, factors.items[j]);
            if (node->kind != TERM_CHOICE)
                continue;
            term test = node->operands[0], cofactor, rest;
            int side = term_and(terms, guard, term_not(terms, test)) == TERM_FALSE ? 1
                       : term_and(terms, guard, test) == TERM_FALSE                ? 2
                                                                                   : 0;
            if (!side)
                continue;
            term_split(terms, sum, node->self, &cofactor, &rest);
            return path_settle_choices(
                self, guard,
                term_add(terms, rest, term_multiply(terms, cofactor, node->operands[side])));
        }
    }
    return sum;
}

static term inequality_given(executor *self, term guard, term sum)
{
    term test = term_at_least_zero(self->terms, path_settle_choices(self, guard, sum));
    term known = term_map_get(&self->plain_tests, test);
    return known ? known : test;
}

/* In `if (i < n) i += m; if (i < n)`, the second test can only hold if the first did. */
static term plain_inequality(executor *self, term test)
{
    term_store *terms = self->terms;
    term sum = term_at(terms, test)->operands[0], known = term_map_get(&self->plain_tests, test);
    term_polynomial parts = term_as_polynomial(terms, sum);
    for (uint32_t i = parts.count; !known && i-- > 0;) {
        const term_node *node = term_at(terms, parts.monomials[i]);
        if (node->kind != TERM_CHOICE)
            continue;
        term rest = term_subtract(terms, sum, term_scale(terms, node->self, parts.coefficients[i]));
        term sides[2] = {node->operands[0], term_not(terms, node->operands[0])}, sums[2];
        for (int side = 0; side < 2; side++)
            sums[side] = term_add(
                terms, rest, term_scale(terms, node->operands[1 + side], parts.coefficients[i]));
        for (int side = 0; side < 2 && !known; side++)
            if (term_and(terms, sides[side], inequality_given(self, TERM_TRUE, sums[side])) ==
                TERM_FALSE)
                known = term_and(terms, sides[!side],
                                 inequality_given(self, sides[!side], sums[!side]));
        if (known)
            term_map_set(terms, &self->plain_tests, test, known);
        break;
    }
    return known ? known : test;
}

term path_test(executor *self, const path *way, term test)
{
    const term_node *node = term_at(self->terms, test);
    if (node->kind != TERM_AT_LEAST_ZERO)
        return test;
    overflow_note_bounds(self, node->operands[0]);
    test =
        term_at_least_zero(self->terms, path_settle_choices(self, way->guard, node->operands[0]));
    return term_at(self->terms, test)->kind == TERM_AT_LEAST_ZERO ? plain_inequality(self, test)
                                                                  : test;
}

static const path *common_start(const path *a, const path *b)
{
    while (a != b) {
        assert(a && b);
        if (a->depth > b->depth)
            a = a->parent;
        else
            b = b->parent;
    }
    return a;
}

/* The first branch after `start`, or TERM_TRUE. */
static term first_branch(const path *way, const path *start)
{
    while (way != start && way->parent != start)
        way = way->parent;
    return way == start ? TERM_TRUE : way->condition;
}

state *state_create(executor *self, routine *code)
{
    state *made = code->unused;
    if (made) {
        code->unused = made->next;
    } else {
        made = executor_new(self, 1, sizeof *made);
        if (!made ||
            !(made->registers =
                  executor_new(self, code->function->register_count, sizeof(symbolic))) ||
            !(made->blocks = executor_new(self, self->variables.count, sizeof(cell_block))))
            return NULL;
    }
    made->next = NULL;
    made->id = ++self->serials;
    return made;
}

state *state_copy(executor *self, routine *code, state *original)
{
    state *made = state_create(self, code);
    if (!made)
        return NULL;
    made->way = original->way;
    memcpy(made->registers, original->registers, code->function->register_count * sizeof(symbolic));
    memcpy(made->blocks, original->blocks, self->variables.count * sizeof(cell_block));
    memcpy(made->barriers, original->barriers, sizeof made->barriers);
    original->id = ++self->serials; /* so that neither owns the cells that they now share */
    return made;
}

void state_discard(routine *code, state *gone)
{
    while (gone) {
        state *next = gone->next;
        gone->next = code->unused;
        code->unused = gone;
        gone = next;
    }
}

static const symbolic *cells_of(executor *self, const state *at, uint32_t variable)
{
    return at->blocks[variable].cells ? at->blocks[variable].cells : cells_initial(self, variable);
}

symbolic state_get(executor *self, const state *at, slot place)
{
    if (place.variable == NO_INDEX)
        return at->registers[place.index];
    const symbolic *cells = cells_of(self, at, place.variable);
    return cells ? cells[place.index] : value_of(TERM_ZERO, 64);
}

void state_set(executor *self, state *at, slot place, symbolic content)
{
    if (place.variable == NO_INDEX) {
        at->registers[place.index] = content;
        return;
    }
    cell_block *block = &at->blocks[place.variable];
    if (!block->cells || block->owner != at->id) {
        const symbolic *shared = cells_of(self, at, place.variable);
        symbolic *own =
            shared ? arena_copy(self->mem, shared,
                                self->variables.items[place.variable].cells.count, sizeof *own)
                   : NULL;
        self->terms->failed |= !own;
        if (!own)
            return;
        *block = (cell_block){own, at->id};
    }
    block->cells[place.index] = content;
}

const register_list *routine_live(executor *self, routine *code, uint32_t block)
{
    static const register_list none;
    if (!code->live_at[block]) {
        live_sets_seek_start(&code->live, block);
        code->live_at[block] = live_sets_list(&code->live, code->none_omitted, self->mem);
        self->terms->failed |= !code->live_at[block];
    }
    return code->live_at[block] ? code->live_at[block] : &none;
}

static void merge_slot(executor *self, term condition, state *a, const state *b, slot place)
{
    symbolic then = state_get(self, a, place), otherwise = state_get(self, b, place);
    if (!value_is_same(then, otherwise))
        state_set(self, a, place, value_choice(self, condition, then, otherwise));
}

static void merge_two(executor *self, const frame *call, state *a, const state *b)
{
    term_store *terms = self->terms;
    const path *start = common_start(a->way, b->way);
    term own = path_since(self, a->way, start), other = path_since(self, b->way, start);
    term fork = first_branch(a->way, start);
    term condition = fork == term_not(terms, first_branch(b->way, start)) ? fork : own;
    a->way = path_extend(self, start, term_or(terms, own, other));
    bool returns = a->target == call->code->graph.block_count;
    const register_list *live = returns ? NULL : routine_live(self, call->code, a->target);
    for (uint32_t i = 0; i < (live ? live->count : call->result_count); i++)
        merge_slot(self, condition, a, b, (slot){NO_INDEX, live ? live->items[i] : i});
    for (uint32_t v = 0; v < self->variables.count; v++) {
        size_t count =
            a->blocks[v].cells == b->blocks[v].cells ? 0 : self->variables.items[v].cells.count;
        for (uint32_t i = 0; i < count; i++)
            merge_slot(self, condition, a, b, (slot){v, i});
        self->steps += count / 8;
    }
    for (int track = 0; track < TRACK_COUNT; track++)
        a->barriers[track] = term_choice(terms, condition, a->barriers[track], b->barriers[track]);
}

/* The states that parted last are merged first, which undoes the branches from the inside out. */
state *state_merge(executor *self, const frame *call, state *list)
{
    while (list && list->next && executor_is_sound(self)) {
        state *deepest = list, **partner = NULL;
        for (state *each = list; each; each = each->next)
            deepest = each->way->depth > deepest->way->depth ? each : deepest;
        uint32_t shared = 0;
        for (state **each = &list; *each; each = &(*each)->next) {
            uint32_t depth = common_start((*each)->way, deepest->way)->depth;
            if (*each != deepest && (!partner || depth > shared)) {
                partner = each;
                shared = depth;
            }
            self->steps++;
        }
        assert(partner);
        state *gone = *partner;
        *partner = gone->next;
        gone->next = NULL;
        merge_two(self, call, deepest, gone);
        state_discard(call->code, gone);
    }
    return executor_is_sound(self) ? list : NULL;
}
