#include "worker/search/prove/obligations/lane_order.h"

/* An access, seen from one of the scopes around it. */
typedef struct {
    const summary_access *access;
    const summary_scope *inner; /* the next scope on the way to it, or NULL */
    const instruction
        *step; /* in this scope's function: the access, or the call that leads to it */
} approach;

static approach approach_from(const summary_scope *scope, const summary_access *access)
{
    approach found = {access, NULL, access->step};
    for (const summary_scope *each = access->scope; each->depth > scope->depth;
         each = each->outer) {
        found.inner = each;
        found.step = each->call ? each->call : found.step;
    }
    return found;
}

static uint32_t block_of(const summary_scope *scope, const instruction *step)
{
    return scope->graph->flow.block_of[step - scope->code];
}

/* The components of a vector are one store. */
static bool are_one_instruction(const instruction *a, const instruction *b)
{
    return a == b || ((a > b ? a : b)->extends_store && a->op == b->op && a->line == b->line &&
                      a->column == b->column);
}

static term is_missing_in(term_store *terms, const summary_scope *scope, approach a, approach b);

static term is_missing_within(term_store *terms, const summary_scope *scope, approach a, approach b)
{
    return is_missing_in(terms, scope, approach_from(scope, a.access),
                         approach_from(scope, b.access));
}

/* A lane that may leave the loop before the end of its turn is not ordered with later turns. */
static term is_missing_in_loop(term_store *terms, const summary_scope *scope, approach a,
                               approach b)
{
    uint32_t end = convergence_end_of_turn(scope->graph, a.inner->loop);
    term own = a.inner->turn;
    term other = term_for_copy(terms, b.inner->turn, LEVEL_SUB_GROUP, SECOND_ITEM, &(term_map){0});
    term missing =
        term_and(terms, term_equal(terms, own, other), is_missing_within(terms, a.inner, a, b));
    if (!convergence_orders(scope->graph, block_of(scope, a.step), end))
        missing = term_or(terms, missing, term_less(terms, own, other));
    if (!convergence_orders(scope->graph, block_of(scope, b.step), end))
        missing = term_or(terms, missing, term_less(terms, other, own));
    return missing;
}

static term is_missing_in(term_store *terms, const summary_scope *scope, approach a, approach b)
{
    if (a.inner && b.inner && a.inner->call == b.inner->call && a.inner->loop == b.inner->loop)
        return a.inner->call ? is_missing_within(terms, a.inner, a, b)
                             : is_missing_in_loop(terms, scope, a, b);
    uint32_t own = block_of(scope, a.step), other = block_of(scope, b.step);
    bool is_ordered = own == other ? !are_one_instruction(a.step, b.step)
                                   : convergence_orders(scope->graph, own, other) ||
                                         convergence_orders(scope->graph, other, own);
    return is_ordered ? TERM_FALSE : TERM_TRUE;
}

term lane_order_is_missing(summary *kernel, const summary_access *first,
                           const summary_access *second)
{
    const summary_scope *whole = first->scope;
    if (!whole || first->step->op == OP_IMAGE_READ || first->step->op == OP_IMAGE_WRITE)
        return TERM_TRUE;
    while (whole->outer)
        whole = whole->outer;
    return is_missing_within(kernel->terms, whole, (approach){first}, (approach){second});
}

bool lane_order_is_alike(const summary_access *a, const summary_access *b)
{
    if (!a->scope || a->scope != b->scope)
        return a->scope == b->scope;
    /* The parts of a store or a copy race with each other, and not with another instruction. */
    return block_of(a->scope, a->step) == block_of(a->scope, b->step) &&
           (b->step->op == OP_LOAD || are_one_instruction(a->step, b->step));
}
