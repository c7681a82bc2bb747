#include "worker/search/prove/summary/leaders.h"

static const uint32_t IDS =
    ROLE_BIT(ROLE_LOCAL_ID) | ROLE_BIT(ROLE_SUB_GROUP_ID) | ROLE_BIT(ROLE_LANE);

/* Its local ids, or in a sub-group only its lane. */
typedef struct {
    term_level level;
    term ids[3];
} leader;

/* The value to which a conjunct of the guard fixes an id, or NO_TERM. */
static term fixed_id(term_store *terms, term guard, term id, term_level level)
{
    if (term_is_number(terms, id, NULL))
        return id;
    term_span all = term_conjuncts(terms, guard);
    for (uint32_t i = 0; i < all.count; i++) {
        const term_node *node = term_at(terms, all.items[i]);
        if ((node->kind != TERM_IS_ZERO && node->kind != TERM_AT_LEAST_ZERO) ||
            !(node->roles & term_at(terms, id)->roles))
            continue;
        term slope, rest;
        wide factor = 0;
        term_split(terms, node->operands[0], id, &slope, &rest);
        if (!term_is_number(terms, slope, &factor) || factor == 0)
            continue;
        /* The sum is at the end of its range, and so is each of its parts. */
        term_range range = term_range_of(terms, id);
        if (node->kind == TERM_AT_LEAST_ZERO && term_range_of(terms, node->operands[0]).most == 0)
            return term_number(terms, factor > 0 ? range.most : range.least);
        const term_node *other = term_at(terms, rest);
        if (node->kind == TERM_IS_ZERO && (factor == 1 || factor == -1) && other->level <= level &&
            !(other->roles & (ROLE_BIT(ROLE_COUNTER) | ROLE_BIT(ROLE_CARRIED))))
            return term_scale(terms, rest, -factor);
    }
    return NO_TERM;
}

static bool find_leader(summary *kernel, term guard, term_level level, leader *found)
{
    *found = (leader){level};
    if (level == LEVEL_SUB_GROUP)
        return kernel->lane &&
               (found->ids[0] = fixed_id(kernel->terms, guard, kernel->lane, level));
    for (int d = 0; d < 3; d++)
        if (!(found->ids[d] = fixed_id(kernel->terms, guard, kernel->local_id[d], level)))
            return false;
    return true;
}

term_level leader_level(summary *kernel, term guard)
{
    leader found;
    return find_leader(kernel, guard, LEVEL_GROUP, &found)       ? LEVEL_GROUP
           : find_leader(kernel, guard, LEVEL_SUB_GROUP, &found) ? LEVEL_SUB_GROUP
                                                                 : LEVEL_ITEM;
}

static bool is_one_row(const summary *kernel)
{
    return kernel->local_size[1] == TERM_ONE && kernel->local_size[2] == TERM_ONE;
}

static void map_id(term_store *terms, term_map *ids, term id, term value)
{
    if (!term_is_number(terms, id, NULL))
        term_map_set(terms, ids, id, value);
}

static term with_ids(summary *kernel, const leader *who, term made)
{
    term_store *terms = kernel->terms;
    term_map ids = {0};
    term width = term_number(terms, summary_sub_group_size(kernel));
    if (who->level == LEVEL_SUB_GROUP) {
        map_id(terms, &ids, kernel->lane, who->ids[0]);
        if (is_one_row(kernel))
            map_id(terms, &ids, kernel->local_id[0],
                   term_add(terms, term_multiply(terms, kernel->sub_group_id, width), who->ids[0]));
        return term_replace(terms, made, &ids, IDS);
    }
    for (int d = 0; d < 3; d++)
        map_id(terms, &ids, kernel->local_id[d], who->ids[d]);
    if (kernel->lane && is_one_row(kernel)) {
        map_id(terms, &ids, kernel->lane, term_remainder(terms, who->ids[0], width));
        map_id(terms, &ids, kernel->sub_group_id, term_quotient(terms, who->ids[0], width));
    }
    return term_replace(terms, made, &ids, IDS);
}

static bool is_last(summary *kernel, const leader *who, term_level level)
{
    term place = with_ids(kernel, who, group_position(kernel, level));
    return term_shift(kernel->terms, place, 1) ==
           with_ids(kernel, who, group_item_count(kernel, level));
}

/* The last item's sum of those before it is the total less its own part. */
static term view(summary *kernel, const leader *who, term made)
{
    term_store *terms = kernel->terms;
    for (size_t i = kernel->sums.count; i-- > 0;) {
        const summary_sum *each = &kernel->sums.items[i];
        if (term_contains(terms, made, each->before) && is_last(kernel, who, each->level))
            made = term_substitute(terms, made, each->before,
                                   term_subtract(terms, each->total, each->amount));
    }
    made = with_ids(kernel, who, made);
    return term_at(terms, made)->level <= who->level ? made : NO_TERM;
}

/* Every group and sub-group has a first and a last item. */
static term exists(summary *kernel, const leader *who)
{
    term_store *terms = kernel->terms;
    term all = TERM_TRUE;
    for (uint32_t d = 0; d < (who->level == LEVEL_GROUP ? 3 : 1); d++) {
        term id = who->ids[d];
        term count = who->level == LEVEL_GROUP ? group_own_size(kernel, d)
                                               : group_item_count(kernel, who->level);
        if (id != TERM_ZERO && term_shift(terms, id, 1) != count)
            all = term_all(
                terms, (term[]){all, term_at_least_zero(terms, id), term_less(terms, id, count)},
                3);
    }
    return all;
}

term leader_view(summary *kernel, term guard, term_level level, term made)
{
    leader who;
    if (level == LEVEL_ITEM)
        return made;
    return find_leader(kernel, guard, level, &who) ? view(kernel, &who, made) : NO_TERM;
}

term leader_passes(summary *kernel, term guard, term_level level)
{
    leader who;
    if (level == LEVEL_ITEM)
        return guard;
    term passes = find_leader(kernel, guard, level, &who) ? view(kernel, &who, guard) : NO_TERM;
    return passes ? term_and(kernel->terms, passes, exists(kernel, &who)) : NO_TERM;
}

term leader_view_of(summary *kernel, term id, term_level level, term made)
{
    leader who = {level, {id, TERM_ZERO, TERM_ZERO}};
    bool is_known = term_at(kernel->terms, id)->level <= level &&
                    (level == LEVEL_SUB_GROUP || is_one_row(kernel)) &&
                    exists(kernel, &who) == TERM_TRUE;
    return is_known ? view(kernel, &who, made) : NO_TERM;
}

term summary_was_found(summary *self, const summary_access *access)
{
    term_level level = term_symbol_of(self->terms, access->found)->level;
    term passes = leader_passes(self, access->guard, level);
    return passes ? passes : access->guard;
}

term summary_as_finder(summary *self, const summary_access *access, term made)
{
    term_level level = term_symbol_of(self->terms, access->found)->level;
    return leader_passes(self, access->guard, level) ? leader_view(self, access->guard, level, made)
                                                     : made;
}
