/* Evaluates a model's nodes on demand, and as seldom as it can.
 *
 * - On a partial candidate each node has two bounds, as `rf` and `co` do. Every operation grows
 *   with its operands, except that a difference shrinks with its second, and so takes that one's
 *   other bound. An axiom that is broken on the bound in its favour is broken in every completion.
 *   This is sound for any model, monotone or not.
 * - A node is frozen once its value is the same in every candidate over these events: its operands
 *   are frozen, or it is empty even when every choice is made at once. Most of a model freezes in
 *   most tests, and an axiom that freezes is not looked at again.
 * - Any other node remembers the versions of the operands that it was computed from, and gets a new
 *   version only if its value changes. So a change stops where it stops mattering, and going back
 *   in a search needs no undoing. */
#include "worker/cat/consistency.h"

#include "common/base/deadline.h"

#include <string.h>

typedef struct {
    word *bits;       /* not to be read while `empty` */
    uint64_t version; /* unique within the checker; 0 until it is computed */
    uint64_t round;   /* the last in which it was brought up to date */
    uint64_t sources[2];
    bool empty;
} bound;

typedef struct {
    bound sides[2];
    bool frozen;     /* then its value is in sides[BOUND_MUST] */
    bool was_frozen; /* before consistency_narrow */
} node_state;

struct consistency {
    const cat_model *model;
    const cat_node *nodes;
    node_state *states;
    word *storage, *scratch, *base_sets;
    const cat_check **open_axioms;
    size_t open_count, max_events;

    const candidate *graph;
    size_t relation_size;
    uint64_t clock, round;
    uint64_t rf_version, co_version; /* as of this round */
    bool exact;                      /* the two bounds are one, so only BOUND_MUST is used */
    double deadline;
    step_budget *steps;
    bool is_slow; /* one verdict may take so long that it must check the deadline */
    bool expired;
};

static size_t storage_for(const cat_node *node, matrix_shape shape)
{
    if (node->op == NODE_EMPTY || (node->op == NODE_BASE && (node->is_set || node->varies)))
        return 0;
    return node->is_set ? shape.words : matrix_size(shape);
}

consistency *consistency_create(const cat_model *model, size_t max_events, arena *mem)
{
    matrix_shape shape = matrix_shape_for(max_events);
    size_t storage = 0;
    for (size_t i = 0; i < model->nodes.count; i++)
        storage += storage_for(&model->nodes.items[i], shape) << model->nodes.items[i].varies;
    consistency *self = ARENA_NEW(mem, consistency, 1);
    if (!self)
        return NULL;
    *self = (consistency){
        .model = model,
        .nodes = model->nodes.items,
        .max_events = max_events,
        .states = ARENA_NEW(mem, node_state, model->nodes.count),
        .storage = ARENA_NEW(mem, word, storage),
        .scratch = ARENA_NEW(mem, word, matrix_size(shape) + 1),
        .base_sets = ARENA_NEW(mem, word, matrix_row(shape, BASE_SET_COUNT)),
        .open_axioms = ARENA_NEW(mem, const cat_check *, model->axioms.count),
    };
    bool ok =
        self->states && self->storage && self->scratch && self->base_sets && self->open_axioms;
    return ok ? self : NULL;
}

static size_t size_of(const consistency *self, const cat_node *node)
{
    return node->is_set ? self->graph->shape.words : self->relation_size;
}

static bool has_none(const word *bits, size_t size)
{
    word any = 0;
    for (size_t w = 0; w < size; w++)
        any |= bits[w];
    return !any;
}

/* Gives `out` a value, NULL for an empty one. */
static void assign(consistency *self, bound *out, const word *restrict value, size_t size)
{
    word any = 0;
    word differs = 0;
    word *restrict bits = out->bits;
    for (size_t w = 0; value && w < size; w++) {
        any |= value[w];
        differs |= value[w] ^ bits[w];
        bits[w] = value[w];
    }
    if (!out->version || out->empty != !any || differs)
        out->version = ++self->clock;
    out->empty = !any;
}

static const bound *refresh(consistency *self, uint32_t index, bound_side side);

static inline const bound *value_of(consistency *self, uint32_t index, bound_side side)
{
    node_state *state = &self->states[index];
    if (state->frozen)
        return &state->sides[BOUND_MUST];
    if (self->exact || !self->nodes[index].varies)
        side = BOUND_MUST;
    return state->sides[side].round == self->round ? &state->sides[side]
                                                   : refresh(self, index, side);
}

static const bound *refresh_base(consistency *self, const cat_node *node, node_state *state,
                                 bound_side side)
{
    const candidate *graph = self->graph;
    bound *out = &state->sides[side];
    if (node->varies) {
        const chosen_relation *chosen = node->a == BASE_RF ? &graph->rf : &graph->co;
        if (!out->version || out->sources[0] != chosen->version)
            out->version = ++self->clock;
        out->sources[0] = chosen->version;
        out->bits = chosen->bounds[side];
        out->round = self->round;
        return out;
    }
    if (node->is_set)
        out->bits = self->base_sets + matrix_row(graph->shape, node->a);
    else if (node->op == NODE_BASE)
        base_fill_relation(graph, node->a, out->bits);
    out->empty = node->op == NODE_EMPTY || has_none(out->bits, size_of(self, node));
    out->version = ++self->clock;
    state->frozen = true;
    return out;
}

/* One round of a `let rec`'s iteration. Returns whether a name grew. */
static bool iterate_group(consistency *self, const cat_node *node, bound_side side)
{
    uint32_t names_end = node->group.first + node->group.names;
    bool grew = false;
    for (uint32_t name = node->group.first; name < names_end; name++) {
        if (self->states[name].frozen)
            continue;
        for (uint32_t inner = names_end; inner < node->group.end; inner++)
            self->states[inner].sides[0].round = self->states[inner].sides[1].round = 0;
        const bound *definition = value_of(self, self->nodes[name].a, side);
        bound *out = &self->states[name].sides[self->nodes[name].varies ? side : BOUND_MUST];
        uint64_t before = out->version;
        if (definition != out)
            assign(self, out, definition->empty ? NULL : definition->bits,
                   size_of(self, &self->nodes[name]));
        grew |= out->version != before;
    }
    return grew;
}

static void solve_group(consistency *self, const cat_node *node, bound_side side)
{
    node_state *names = &self->states[node->group.first];
    for (uint32_t i = 0; i < node->group.names; i++) {
        bound *out = &names[i].sides[self->nodes[node->group.first + i].varies ? side : BOUND_MUST];
        assign(self, out, NULL, 0);
        out->round = self->round;
    }
    while (iterate_group(self, node, side) && !self->expired)
        continue;
    for (uint32_t i = 0; i < node->group.names; i++)
        names[i].frozen |= !node->varies && !node->is_nested;
}

static bool may_compute(consistency *self, const cat_node *node)
{
    uint64_t steps = size_of(self, node);
    return steps_take(self->steps, steps) == steps && deadline_now() <= self->deadline;
}

static const word *compute(consistency *self, const cat_node *node, const bound *a, const bound *b)
{
    if (a->empty)
        return node->op == MATRIX_UNION && !b->empty ? b->bits : NULL;
    if (b->empty)
        return node->op == MATRIX_UNION || node->op == MATRIX_DIFFERENCE ? a->bits : NULL;
    if (self->is_slow && !may_compute(self, node)) {
        self->expired = true;
        return NULL;
    }
    matrix_apply(node->op, self->graph->shape, size_of(self, node), self->scratch, a->bits,
                 b->bits);
    return self->scratch;
}

static const bound *refresh_operation(consistency *self, const cat_node *node, node_state *state,
                                      bound_side side)
{
    /* Most operations are empty if either operand is, so the one that is likelier to be known goes
     * first, and the other may not be needed. */
    bool absorbs = node->op != MATRIX_UNION && node->op != MATRIX_DIFFERENCE;
    bool b_leads = absorbs && (self->states[node->b].frozen || !self->nodes[node->b].varies);
    uint32_t leader = b_leads ? node->b : node->a;
    uint32_t follower = b_leads ? node->a : node->b;
    const bound *first = value_of(self, leader, side);
    const bound *second = first;
    if (first->empty && node->op != MATRIX_UNION)
        follower = leader;
    else
        second = value_of(self, follower, node->op == MATRIX_DIFFERENCE ? !side : side);

    bool freezes = self->states[follower].frozen &&
                   (self->states[leader].frozen || (absorbs && second->empty));
    bound *out = &state->sides[freezes ? BOUND_MUST : side];
    if (out->sources[0] != first->version || out->sources[1] != second->version) {
        out->sources[0] = first->version;
        out->sources[1] = second->version;
        assign(self, out, compute(self, node, b_leads ? second : first, b_leads ? first : second),
               size_of(self, node));
    }
    out->round = self->round;
    state->frozen = freezes;
    return out;
}

static const bound *refresh(consistency *self, uint32_t index, bound_side side)
{
    const cat_node *node = &self->nodes[index];
    node_state *state = &self->states[index];
    if (node->op < MATRIX_OP_COUNT)
        return refresh_operation(self, node, state, side);
    if (node->op != NODE_RECURSIVE)
        return refresh_base(self, node, state, side);
    solve_group(self, node, side);
    return &state->sides[side];
}

static bool has_valid_bounds(const consistency *self, const chosen_relation *chosen, bool exact)
{
    const word *must = chosen->bounds[BOUND_MUST], *may = chosen->bounds[BOUND_MAY];
    word wrong = 0;
    for (size_t w = 0; w < self->relation_size; w++)
        wrong |= exact ? must[w] ^ may[w] : must[w] & ~may[w];
    return !wrong;
}

static void start_round(consistency *self, bool exact)
{
    const candidate *graph = self->graph;
    if (self->exact == exact && self->rf_version == graph->rf.version &&
        self->co_version == graph->co.version)
        return;
    assert(!COSTLY_CHECKS || (has_valid_bounds(self, &graph->rf, exact) &&
                              has_valid_bounds(self, &graph->co, exact)));
    self->round++;
    self->exact = exact;
    self->rf_version = graph->rf.version;
    self->co_version = graph->co.version;
}

static bool surely_objects(consistency *self, const cat_check *check)
{
    bound_side in_favour = check->wants_empty ? BOUND_MUST : BOUND_MAY;
    return value_of(self, check->node, in_favour)->empty != check->wants_empty;
}

static bool surely_holds(consistency *self, const cat_check *check)
{
    bound_side against = check->wants_empty ? BOUND_MAY : BOUND_MUST;
    return value_of(self, check->node, against)->empty == check->wants_empty;
}

static void reset_states(consistency *self)
{
    const candidate *graph = self->graph;
    word *storage = self->storage;
    memset(self->states, 0, self->model->nodes.count * sizeof *self->states);
    for (uint32_t i = 0; i < self->model->nodes.count; i++) {
        const cat_node *node = &self->nodes[i];
        node_state *state = &self->states[i];
        size_t size = storage_for(node, graph->shape);
        state->sides[BOUND_MUST].bits = storage;
        state->sides[BOUND_MAY].bits = storage + size;
        storage += size << node->varies;
        if (node->op == NODE_BASE && node->varies) {
            bound *must = (bound *)refresh_base(self, node, state, BOUND_MUST);
            const bound *may = refresh_base(self, node, state, BOUND_MAY);
            state->frozen = memcmp(must->bits, may->bits, self->relation_size * sizeof(word)) == 0;
            must->empty = state->frozen && has_none(must->bits, self->relation_size);
        }
    }
}

void consistency_begin(consistency *self, const candidate *graph, double deadline)
{
    const cat_model *model = self->model;
    assert(graph->shape.events <= self->max_events);
    assert(graph->thread_starts[graph->thread_count] == graph->shape.events);
    self->deadline = deadline;
    self->is_slow = graph->shape.words > 2 || model->nodes.count > 2000;
    self->expired = false;
    self->graph = graph;
    self->relation_size = matrix_size(graph->shape);
    self->exact = true; /* so that start_round sees a change */
    start_round(self, false);
    base_fill_sets(graph, self->base_sets);
    reset_states(self);

    self->open_count = 0;
    for (size_t i = 0; i < model->axioms.count; i++)
        if (!surely_holds(self, &model->axioms.items[i]))
            self->open_axioms[self->open_count++] = &model->axioms.items[i];
    for (size_t i = 0; i < model->flags.count; i++)
        surely_holds(self, &model->flags.items[i]);
    for (size_t i = 0; i < model->nodes.count; i++) {
        node_state *state = &self->states[i];
        const bound *may = &state->sides[BOUND_MAY];
        if (!state->frozen && may->round == self->round && may->empty) {
            assign(self, &state->sides[BOUND_MUST], NULL, 0);
            state->frozen = true;
        }
    }
    /* Nodes that depend on the newly frozen ones are evaluated again, and can then freeze too. */
    self->round++;
}

void consistency_narrow(consistency *self)
{
    start_round(self, false);
    for (uint32_t i = 0; i < self->model->nodes.count; i++)
        self->states[i].was_frozen = self->states[i].frozen;
    for (uint32_t i = 0; i < self->model->nodes.count; i++) {
        const cat_node *node = &self->nodes[i];
        if (node->op == NODE_RECURSIVE)
            return; /* what follows may be in the middle of an iteration */
        const bound *must = value_of(self, i, BOUND_MUST);
        const bound *may = value_of(self, i, BOUND_MAY);
        self->states[i].frozen |=
            node->op < MATRIX_OP_COUNT && must->empty == may->empty &&
            (must->empty || memcmp(must->bits, may->bits, size_of(self, node) * sizeof(word)) == 0);
    }
}

void consistency_widen(consistency *self)
{
    for (node_state *state = self->states; state < self->states + self->model->nodes.count;
         state++) {
        for (bound_side side = BOUND_MUST; state->frozen != state->was_frozen && side <= BOUND_MAY;
             side++)
            state->sides[side].sources[0] = 0;
        state->frozen = state->was_frozen;
    }
    self->round++;
}

static bool keeps_open_axioms(consistency *self, bool exact)
{
    if (self->open_count == 0)
        return true;
    start_round(self, exact);
    for (size_t i = 0; i < self->open_count; i++) {
        const cat_check *axiom = self->open_axioms[i];
        if (surely_objects(self, axiom)) {
            /* What ruled out one candidate is the likeliest to rule out the next. */
            self->open_axioms[i] = self->open_axioms[0];
            self->open_axioms[0] = axiom;
            return false;
        }
    }
    return true;
}

bool consistency_may_allow(consistency *self)
{
    return keeps_open_axioms(self, false);
}

bool consistency_must_allow(consistency *self)
{
    start_round(self, false);
    for (size_t i = 0; i < self->open_count; i++)
        if (!surely_holds(self, self->open_axioms[i]))
            return false;
    return !self->expired;
}

bool consistency_allows(consistency *self)
{
    return keeps_open_axioms(self, true) && consistency_accepts(self);
}

bool consistency_accepts(consistency *self)
{
    /* Computes the flags and `hb` now, so that the checker cannot expire while a caller reads
     * them. */
    if (self->is_slow) {
        for (size_t i = 0; i < self->model->flags.count; i++)
            consistency_objects(self, &self->model->flags.items[i]);
        consistency_value(self, self->model->hb);
    }
    return !self->expired;
}

void consistency_limit_steps(consistency *self, step_budget *steps)
{
    self->steps = steps;
}

bool consistency_expired(const consistency *self)
{
    return self->expired;
}

void consistency_lift_deadline(consistency *self)
{
    self->is_slow = self->expired = false;
    self->steps = NULL;
}

bool consistency_objects(consistency *self, const cat_check *check)
{
    start_round(self, true);
    return surely_objects(self, check);
}

const word *consistency_value(consistency *self, uint32_t node)
{
    if (node == NO_INDEX)
        return NULL;
    start_round(self, true);
    const bound *value = value_of(self, node, BOUND_MUST);
    return value->empty ? NULL : value->bits;
}
