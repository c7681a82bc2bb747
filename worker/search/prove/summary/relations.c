#include "worker/search/prove/summary/relations.h"

#include "worker/search/prove/summary/leaders.h"

bool relation_is_within(const summary *kernel, uint32_t loop, uint32_t outer)
{
    while (loop != NO_INDEX && loop != outer)
        loop = kernel->loops.items[loop].parent;
    return loop == outer;
}

uint32_t relation_loop_apart(const summary *kernel, uint32_t loop, uint32_t other)
{
    uint32_t apart = NO_INDEX;
    for (; !relation_is_within(kernel, other, loop); loop = kernel->loops.items[loop].parent)
        apart = loop;
    return apart;
}

bool relation_may_change(summary *kernel, const summary_access *write, const summary_access *used)
{
    term_store *terms = kernel->terms;
    if (!write->writes || write->object != used->object)
        return false;
    wide own = term_range_of(terms, write->size).most,
         other = term_range_of(terms, used->size).most;
    term_range first = term_range_of(terms, write->offset),
               second = term_range_of(terms, used->offset);
    term_range distance = {first.least - second.most, first.most - second.least};
    if (term_is_fixed(terms, write->offset) && term_is_fixed(terms, used->offset))
        distance = term_range_of(terms, term_subtract(terms, write->offset, used->offset));
    if (distance.least >= other || distance.most <= -own)
        return false;
    /* Two members of a struct stay apart whatever the indices are. */
    wide period = wide_gcd(term_content(terms, write->offset), term_content(terms, used->offset));
    wide lead = term_as_polynomial(terms, write->offset).constant -
                term_as_polynomial(terms, used->offset).constant;
    lead -= period ? period * wide_floor_divide(lead, period) : 0;
    return period == 0 || lead < other || period - lead < own;
}

bool relation_is_cell(summary *kernel, const summary_access *access)
{
    return opcode_has(access->step->op, OPCODE_ACCESS) &&
           term_remainder(kernel->terms, access->offset, access->size) == TERM_ZERO;
}

bool relation_may_be_missed(const summary *kernel, term barrier, term_level level)
{
    uint32_t index = term_symbol_of(kernel->terms, barrier)->subject;
    return index && term_at(kernel->terms, kernel->meetings.items[index - 1].guard)->level > level;
}

bool relation_follows_exit(const summary *kernel, const summary_access *access, term_level level)
{
    interval_starts starts = relation_starts(access, level);
    for (uint32_t i = 0; kernel->meetings.count > 0 && i < starts.count; i++)
        if (relation_may_be_missed(kernel, starts.items[i].barrier, level))
            return true;
    return false;
}

bool relation_shares_interval(const summary *kernel, const summary_access *a,
                              const summary_access *b, term_level level)
{
    interval_starts ours = level == LEVEL_SUB_GROUP ? a->in_sub_group : a->in_group;
    interval_starts theirs = level == LEVEL_SUB_GROUP ? b->in_sub_group : b->in_group;
    for (uint32_t i = 0; i < ours.count * theirs.count; i++)
        if (term_at(kernel->terms, ours.items[i % ours.count].barrier)->detail ==
            term_at(kernel->terms, theirs.items[i / ours.count].barrier)->detail)
            return true;
    return program_is_private(a->step) || program_is_private(b->step) ||
           relation_follows_exit(kernel, a, level) || relation_follows_exit(kernel, b, level);
}

bool relation_is_ordered(const summary *kernel, const summary_access *a, const summary_access *b)
{
    if (a->step->op == OP_ASYNC_COPY || b->step->op == OP_ASYNC_COPY)
        return false;
    return !relation_is_atomic(a) || !relation_is_atomic(b) ||
           (relation_is_local(kernel, a) && !relation_shares_interval(kernel, a, b, LEVEL_GROUP));
}

static bool are_like_cells(summary *kernel, const summary_access *a, const summary_access *b)
{
    return a->size == b->size && relation_is_cell(kernel, a) && relation_is_cell(kernel, b);
}

bool relation_counts(summary *kernel, const summary_access *write, const summary_access *used,
                     wide sign)
{
    return write->increment && are_like_cells(kernel, write, used) &&
           term_range_of(kernel->terms, term_scale(kernel->terms, write->increment, sign)).least >=
               0;
}

bool relation_claims_alike(summary *kernel, const summary_access *a, const summary_access *b)
{
    return a->expected && a->expected == b->expected && term_is_fixed(kernel->terms, a->expected) &&
           are_like_cells(kernel, a, b);
}

const summary_access *relation_first_claim(summary *kernel, const summary_access *access)
{
    for (size_t i = 0; relation_only_reads(access) && i < kernel->accesses.count; i++)
        if (kernel->accesses.items[i].expected &&
            relation_may_change(kernel, &kernel->accesses.items[i], access))
            return &kernel->accesses.items[i];
    return access->expected ? access : NULL;
}

static bool is_only_undo(summary *kernel, const summary_access *write, const summary_access *draw)
{
    for (size_t i = 0; i < kernel->accesses.count; i++) {
        const summary_access *each = &kernel->accesses.items[i];
        if (each != write && relation_may_change(kernel, each, draw) &&
            !relation_counts(kernel, each, draw, 1) &&
            term_contains(kernel->terms, each->guard, draw->ticket))
            return false;
    }
    return draw->loop == write->loop && draw->object == write->object &&
           draw->offset == write->offset && are_like_cells(kernel, draw, write) &&
           term_add(kernel->terms, draw->increment, write->increment) == TERM_ZERO &&
           relation_counts(kernel, draw, write, 1) &&
           term_at(kernel->terms, draw->ticket)->level == leader_level(kernel, write->guard);
}

term relation_undoes_from(summary *kernel, const summary_access *write)
{
    term_store *terms = kernel->terms;
    term_span tests = term_conjuncts(terms, write->increment ? write->guard : TERM_TRUE);
    for (uint32_t i = 0; i < tests.count; i++) {
        const term_node *test = term_at(terms, tests.items[i]);
        if (test->kind != TERM_AT_LEAST_ZERO || !(test->roles & ROLE_BIT(ROLE_TICKET)))
            continue;
        for (const summary_access *draw = kernel->accesses.items; draw < write; draw++) {
            if (!draw->ticket)
                continue;
            /* A counter that is tested as an unsigned number is shown or assumed to be below 2^31.
             */
            term view = term_wrap(terms, draw->ticket, 32 | WRAP_UNSIGNED | WRAP_NEAR);
            view = term_contains(terms, test->self, view) ? view : draw->ticket;
            term capacity = term_subtract(terms, view, test->operands[0]);
            if (term_is_fixed(terms, capacity) && is_only_undo(kernel, write, draw))
                return capacity;
        }
    }
    return NO_TERM;
}
