/* Asks the solver about a formula's linear abstraction, and refines that while its models are
 * wrong. Once only lemmas about single values are left, it looks for a model among small strides,
 * where those lemmas soon make the abstraction exact. */
#include "worker/search/prove/decide/lemmas.h"

enum {
    MOST_ROUNDS = 80,
    ROUNDS_PER_REGION = 5,
    FUNCTION_ROUNDS = 4,
    CHECK_WORK = 60000,
    REFINEMENT_WORK = 250000,
};

typedef struct {
    flat_term *flat;
    encoding formula;
    product_lemmas products;
    atom_lemmas atoms;
    unsigned regions_tried, value_rounds, function_rounds;
    term region, pinned; /* what is assumed in the next check */
} refinement;

static bool is_model(refinement *self, bool looks_up)
{
    for (size_t i = 0; i < self->flat->nodes.count; i++) {
        flat_node *each = &self->flat->nodes.items[i];
        if (each->node->kind == TERM_APPLY &&
            !encode_value(&self->formula, each->node->self, &each->value))
            return false;
    }
    return flat_adopt(self->formula.owner, self->flat, looks_up) != 0;
}

/* The last region has no bounds. False after that. */
static bool next_region(refinement *self)
{
    static const wide distances[] = {3, 16, 256, 65536};
    const size_t count = sizeof distances / sizeof *distances;
    size_t index = self->regions_tried++;
    self->region =
        index < count ? product_lemmas_small_strides(&self->products, distances[index]) : TERM_TRUE;
    self->pinned = TERM_TRUE;
    self->value_rounds = 0;
    return index <= count;
}

/* False if there is nothing more to try. */
static bool refine(refinement *self)
{
    bool is_new = atom_lemmas_of_bits(&self->atoms, false);
    is_new |= product_lemmas_of_signs(&self->products);
    if (is_new)
        return true;
    if (self->regions_tried == 0 && next_region(self) && self->region != TERM_TRUE)
        return true;
    is_new = atom_lemmas_of_points(&self->atoms, self->function_rounds < FUNCTION_ROUNDS);
    self->function_rounds += is_new;
    if (product_lemmas_of_values(&self->products, &self->pinned))
        return ++self->value_rounds <= ROUNDS_PER_REGION || next_region(self);
    return is_new || atom_lemmas_of_bits(&self->atoms, true);
}

decision linearize_and_solve(query *self, flat_term *flat)
{
    if (flat->nodes.count == 0)
        return DECISION_UNKNOWN;
    refinement state = {flat, encode_begin(self), .region = TERM_TRUE, .pinned = TERM_TRUE};
    encode_assert(&state.formula, flat->nodes.items[flat->nodes.count - 1].node->self);
    state.products = product_lemmas_begin(&state.formula);
    state.atoms = (atom_lemmas){&state.formula};
    uint64_t limit = self->owner->work + REFINEMENT_WORK;

    for (int round = 0; round < MOST_ROUNDS && self->owner->work < limit; round++) {
        term assumed = state.pinned != TERM_TRUE ? state.pinned : state.region;
        decision answer = encode_check(&state.formula, assumed, CHECK_WORK);
        if (answer == DECISION_UNKNOWN || (answer == DECISION_IMPOSSIBLE && assumed == TERM_TRUE))
            return answer;
        if (answer == DECISION_IMPOSSIBLE) {
            if (state.pinned == TERM_TRUE)
                next_region(&state);
            state.pinned = TERM_TRUE;
            continue;
        }
        /* A function that cannot be steered to the value that is wanted is taken to have it. */
        if (is_model(&state, true) ||
            (state.function_rounds >= FUNCTION_ROUNDS && is_model(&state, false) &&
             !atom_lemmas_of_points(&state.atoms, false)))
            return DECISION_POSSIBLE;
        if (!refine(&state))
            break;
    }
    return DECISION_UNKNOWN;
}
