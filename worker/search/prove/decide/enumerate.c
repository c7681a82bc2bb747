/* Tries values for one application after another, from the smallest. A comparison that is linear in
 * the latest one bounds it, and a failure goes back to the latest one that had a part in it, as in
 * Prosser's conflict-directed backjumping. If no value was left out, a failure is a proof. */
#include "common/base/hash.h"
#include "worker/search/prove/decide/query.h"

#include <stdlib.h>

enum { MOST_LEVELS = 128, STEPS_PER_WORK = 40, SAMPLE_WORK = 30 };
enum { LATE = 50, LAST }; /* in the order of levels */

typedef unsigned __int128 level_set;
typedef LIST(uint32_t) position_list;

typedef struct {
    level_set inputs;
    uint32_t level;  /* the latest of them */
    uint32_t degree; /* in that level's application; 2 for anything that is not linear */
    unsigned order;
    bool is_conjunct;
    bool is_entangled; /* it is more than a summand of conjuncts that are inequalities */
} node_use;

typedef struct {
    uint32_t position;
    unsigned order;
    position_list nodes;  /* that are computed once this level has its value */
    position_list linear; /* those of degree 1, and the conjuncts that compare them */
} level;

typedef struct {
    query *owner;
    flat_term *flat;
    node_use *uses;
    level *levels;
    uint32_t level_count, width;
    uint64_t steps, most_steps;
    uint64_t seed; /* 0 unless values are drawn at random */
    int most_bits; /* of those in the present descent */
    bool is_found, is_complete;
} enumeration;

static level_set only(uint32_t depth)
{
    return (level_set)1 << depth;
}

static unsigned order_of_role(symbol_role role)
{
    static const symbol_role early[] = {ROLE_GROUP_COUNT, ROLE_LOCAL_SIZE, ROLE_ARGUMENT,
                                        ROLE_LENGTH,      ROLE_COUNTER,    ROLE_GROUP_ID,
                                        ROLE_LOCAL_ID};
    unsigned order = 0;
    while (order < sizeof early / sizeof *early && early[order] != role)
        order++;
    return order;
}

static int compare_levels(const void *a, const void *b)
{
    const level *left = a, *right = b;
    if (left->order != right->order)
        return left->order < right->order ? -1 : 1;
    return (left->position > right->position) - (left->position < right->position);
}

static void mark_conjuncts(enumeration *self)
{
    const flat_node *nodes = self->flat->nodes.items;
    uint32_t root = (uint32_t)self->flat->nodes.count - 1;
    self->uses[root].is_conjunct = true;
    for (uint32_t i = root + 1; i-- > 0;) {
        const term_node *node = nodes[i].node;
        bool is_list = i == root && node->kind == TERM_ALL;
        bool is_plain = !self->uses[i].is_entangled &&
                        (is_list || node->kind == TERM_SUM || node->kind == TERM_AT_LEAST_ZERO);
        for (uint32_t j = 0; j < node->count; j++) {
            self->uses[nodes[i].operands[j]].is_conjunct |= is_list;
            self->uses[nodes[i].operands[j]].is_entangled |= !is_plain;
        }
    }
}

/* Of the variables that an equation can be solved for, the one with the most values comes late. */
static void postpone_solution(enumeration *self, const flat_node *sum)
{
    const flat_node *nodes = self->flat->nodes.items;
    uint32_t best = NO_INDEX;
    wide widest = 0;
    for (uint32_t j = 0; sum->node->kind == TERM_SUM && j < sum->node->count; j++) {
        const term_node *node = nodes[sum->operands[j]].node;
        if (is_variable(node) && wide_magnitude(sum->node->coefficients[j]) == 1 &&
            strides_rank(self->flat->store, node->self) > RANK_UNIFORM &&
            node->range.most - node->range.least >= widest) {
            best = sum->operands[j];
            widest = node->range.most - node->range.least;
        }
    }
    if (best != NO_INDEX)
        self->uses[best].order = LATE;
}

/* An application comes after its operands. A uniform bound, such as a length, comes last, where the
 * others dictate its value. */
static bool make_levels(enumeration *self)
{
    const flat_node *nodes = self->flat->nodes.items;
    for (uint32_t i = 0; i < self->flat->nodes.count; i++)
        if (self->uses[i].is_conjunct && nodes[i].node->kind == TERM_IS_ZERO)
            postpone_solution(self, &nodes[nodes[i].operands[0]]);
    for (uint32_t i = 0; i < self->flat->nodes.count; i++) {
        const term_node *node = nodes[i].node;
        node_use *use = &self->uses[i];
        for (uint32_t j = 0; j < node->count; j++)
            use->order = (unsigned)wide_max(use->order, self->uses[nodes[i].operands[j]].order);
        if (node->kind != TERM_APPLY)
            continue;
        if (self->level_count == MOST_LEVELS)
            return false;
        bool is_bound = is_variable(node) && !use->is_entangled &&
                        strides_rank(self->flat->store, node->self) == RANK_UNIFORM;
        symbol_role role = term_symbol_of(self->flat->store, node->self)->role;
        use->order = is_bound ? LAST : (unsigned)wide_max(use->order, order_of_role(role));
        self->levels[self->level_count++] = (level){i, use->order};
    }
    qsort(self->levels, self->level_count, sizeof *self->levels, compare_levels);
    for (uint32_t i = 0; i < self->level_count; i++) {
        node_use *use = &self->uses[self->levels[i].position];
        *use = (node_use){only(i), i, 1};
    }
    return self->level_count > 0;
}

static void schedule(enumeration *self, uint32_t position)
{
    const flat_node *own = &self->flat->nodes.items[position];
    node_use *use = &self->uses[position];
    for (uint32_t j = 0; j < own->node->count; j++) {
        const node_use *operand = &self->uses[own->operands[j]];
        use->inputs |= operand->inputs;
        use->level = operand->level > use->level ? operand->level : use->level;
    }
    for (uint32_t j = 0; j < own->node->count; j++) {
        const node_use *operand = &self->uses[own->operands[j]];
        uint32_t degree = operand->level == use->level ? operand->degree : 0;
        use->degree = own->node->kind == TERM_PRODUCT ? use->degree + degree
                                                      : (uint32_t)wide_max(use->degree, degree);
    }
    if (!use->inputs) {
        self->is_complete &= flat_compute(self->flat, position);
        return;
    }
    level *at = &self->levels[use->level];
    bool is_polynomial = own->node->kind == TERM_SUM || own->node->kind == TERM_PRODUCT;
    QUERY_ADD(self->owner, at->nodes, position);
    if (use->degree == 1 && (is_polynomial || (use->is_conjunct && is_comparison(own->node))))
        QUERY_ADD(self->owner, at->linear, position);
    use->degree = is_polynomial && use->degree < 2 ? use->degree : 2;
}

/* Narrows the range to where constant + slope * value is at least 0. */
static bool tighten(term_range *range, wide constant, wide slope)
{
    term_range before = *range;
    if (slope > 0)
        range->least = wide_max(range->least, wide_ceiling_divide(-constant, slope));
    else if (slope < 0)
        range->most = wide_min(range->most, wide_floor_divide(constant, -slope));
    else if (constant < 0)
        *range = (term_range){1, 0};
    return range->least != before.least || range->most != before.most;
}

/* A comparison keeps its operand's value at 0, until that at 1 gives the slope. */
static level_set apply_linear(enumeration *self, const level *own, term_range *range)
{
    flat_node *nodes = self->flat->nodes.items;
    level_set causes = 0;
    self->steps += 2 * own->linear.count;
    for (int value = 0; value < 2; value++) {
        nodes[own->position].value = value;
        for (size_t i = 0; i < own->linear.count && range->least <= range->most; i++) {
            flat_node *each = &nodes[own->linear.items[i]];
            if (!is_comparison(each->node)) {
                if (!flat_compute(self->flat, own->linear.items[i]))
                    return causes;
            } else if (value == 0) {
                each->value = nodes[each->operands[0]].value;
            } else {
                wide slope = nodes[each->operands[0]].value - each->value;
                bool narrows = tighten(range, each->value, slope);
                if (each->node->kind == TERM_IS_ZERO && range->least <= range->most)
                    narrows |= tighten(range, -each->value, -slope);
                causes |= narrows ? self->uses[own->linear.items[i]].inputs : 0;
            }
        }
    }
    return causes;
}

static level_set inputs_of_operands(const enumeration *self, const flat_node *own)
{
    level_set inputs = 0;
    for (uint32_t i = 0; i < own->node->count; i++)
        inputs |= self->uses[own->operands[i]].inputs;
    return inputs;
}

/* A table, a function or an earlier application at the same operands leaves one value. */
static level_set apply_congruence(enumeration *self, uint32_t depth, term_range *range)
{
    const flat_node *nodes = self->flat->nodes.items, *own = &nodes[self->levels[depth].position];
    wide value;
    if (flat_look_up(self->flat, self->levels[depth].position, &value)) {
        *range = (term_range){value, value};
        return inputs_of_operands(self, own);
    }
    for (uint32_t i = 0; own->node->count > 0 && i < depth; i++) {
        const flat_node *other = &nodes[self->levels[i].position];
        bool is_same =
            other->node->detail == own->node->detail && other->node->count == own->node->count;
        for (uint32_t j = 0; is_same && j < own->node->count; j++)
            is_same = nodes[own->operands[j]].value == nodes[other->operands[j]].value;
        if (is_same) {
            *range = (term_range){other->value, other->value};
            return inputs_of_operands(self, own) | inputs_of_operands(self, other) | only(i);
        }
    }
    return 0;
}

static level_set descend(enumeration *self, uint32_t depth);

/* Gives the levels whose values are to blame if this one leads to no model. */
static level_set try_value(enumeration *self, uint32_t depth, wide value)
{
    const level *own = &self->levels[depth];
    self->flat->nodes.items[own->position].value = value;
    self->steps++;
    for (size_t i = 0; i < own->nodes.count; i++) {
        uint32_t position = own->nodes.items[i];
        bool is_exact = flat_compute(self->flat, position);
        self->steps++;
        self->is_complete &= is_exact;
        if (!is_exact ||
            (self->uses[position].is_conjunct && !self->flat->nodes.items[position].value))
            return self->uses[position].inputs;
    }
    return descend(self, depth + 1);
}

/* Its distance from `start` is as likely to have any number of bits. */
static wide random_value(enumeration *self, term_range range, wide start)
{
    uint64_t choice = hash_next_random(&self->seed), bits = hash_next_random(&self->seed);
    bool goes_down = start == range.most || (start > range.least && choice % 4 == 0);
    wide room = wide_min(goes_down ? start - range.least : range.most - start,
                         ((wide)1 << self->most_bits) - 1);
    int width = (int)((choice >> 8) % (uint64_t)(wide_bits(room) + 1));
    wide distance = wide_min(room, bits & (((wide)1 << width) - 1));
    unsigned kind = (choice >> 2) % 8;
    distance = kind < 2 ? 0 : kind == 2 ? room : distance;
    return goes_down ? start - distance : start + distance;
}

static level_set descend(enumeration *self, uint32_t depth)
{
    self->is_found = depth == self->level_count;
    if (self->is_found)
        return 0;
    const level *own = &self->levels[depth];
    const term_node *node = self->flat->nodes.items[own->position].node;
    term_range range = node->range;
    level_set causes = apply_congruence(self, depth, &range);
    causes |= apply_linear(self, own, &range);
    if (range.least > range.most)
        return causes & ~only(depth);
    wide start = range_nearest(range, node->roles == ROLE_BIT(ROLE_ARGUMENT));
    wide up = wide_min(range.most - start + 1, self->width);
    wide down = wide_min(start - range.least, wide_max(self->width - up, self->width / 2));
    for (wide i = 0; i < up + down; i++) {
        wide value = i < up ? start + i : start - 1 - (i - up);
        level_set blamed =
            try_value(self, depth, self->seed ? random_value(self, range, start) : value);
        if (self->is_found || self->steps > self->most_steps || !(blamed & only(depth)))
            return blamed;
        causes |= blamed;
    }
    self->is_complete &= up + down > range.most - range.least;
    return causes & ~only(depth);
}

/* A bad early value would hold up a single descent, so it starts again and again. */
static void descend_at_random(enumeration *self)
{
    uint64_t most_steps = self->most_steps;
    self->is_complete = false;
    for (size_t round = 0; !self->is_found && self->steps <= most_steps; round++) {
        static const int bits[] = {64, 2, 8, 3, 64, 5};
        self->most_bits = bits[round % (sizeof bits / sizeof *bits)];
        self->most_steps = self->steps + 4 * self->flat->nodes.count;
        descend(self, 0);
        self->steps++;
    }
}

static decision search_values(query *self, flat_term *flat, uint32_t width, uint64_t work,
                              uint64_t seed)
{
    enumeration search = {
        self,
        flat,
        query_alloc(self, flat->nodes.count, sizeof(node_use)),
        query_alloc(self, wide_min(flat->nodes.count, MOST_LEVELS), sizeof(level)),
        .width = width,
        .most_steps = query_allowance(self, work) * STEPS_PER_WORK,
        .seed = seed,
        .is_complete = true};
    if (!search.uses || !search.levels || flat->nodes.count == 0 || !query_spend(self, 1))
        return DECISION_UNKNOWN;
    mark_conjuncts(&search);
    if (!make_levels(&search))
        return DECISION_UNKNOWN;
    for (uint32_t i = 0; i < flat->nodes.count; i++)
        if (flat->nodes.items[i].node->kind != TERM_APPLY)
            schedule(&search, i);
    if (self->store->failed)
        return DECISION_UNKNOWN;
    if (seed)
        descend_at_random(&search);
    else
        descend(&search, 0);
    query_spend(self, search.steps / STEPS_PER_WORK);
    if (search.is_found)
        return DECISION_POSSIBLE;
    return search.is_complete && search.steps <= search.most_steps ? DECISION_IMPOSSIBLE
                                                                   : DECISION_UNKNOWN;
}

static decision adopt(query *self, flat_term *flat, decision answer)
{
    return answer != DECISION_POSSIBLE || flat_adopt(self, flat, true) ? answer : DECISION_UNKNOWN;
}

decision enumerate_values(query *self, flat_term *flat, uint32_t width, uint64_t work)
{
    return adopt(self, flat, search_values(self, flat, width, work, 0));
}

decision enumerate_at_random(query *self, flat_term *flat, uint64_t work)
{
    return adopt(self, flat, search_values(self, flat, 2, work, HASH_GOLDEN_RATIO));
}

bool enumerate_sample(query *self, flat_term *flat, uint64_t seed)
{
    return search_values(self, flat, 2, SAMPLE_WORK, seed) == DECISION_POSSIBLE;
}
