/* What a kernel's use of its ids shows of the launch that it is written for. */
#include "worker/search/prove/candidates.h"

#include "worker/search/prove/estimates.h"

/* The items of a sub-group are told apart by their lanes, as if they asked for the first id. */
bool candidates_allow_one_item(const summary *kernel, uint32_t dimension)
{
    unsigned asked = kernel->asks_local_id | (kernel->lane ? 1 : 0);
    return !(asked >> dimension & 1) && (!(kernel->asks_global_id >> dimension & 1) || asked);
}

/* Whether a write steps by one stride both for this id and for an index that is unpacked from
 * another group id. That index has then taken the id's place, as when a kernel wraps an older one.
 */
static bool is_superseded(const summary *kernel, term id)
{
    term_store *terms = kernel->terms;
    for (size_t i = 0; i < kernel->accesses.count && !term_is_number(terms, id, NULL); i++) {
        const summary_access *each = &kernel->accesses.items[i];
        if (!each->writes || !(term_at(terms, each->offset)->roles & INPUT_ROLES))
            continue;
        term offset = estimate_plain(terms, each->offset), own, other, rest;
        term_list unpacked = {0};
        term_split(terms, offset, id, &own, &rest);
        if (term_at(terms, own)->roles & INPUT_ROLES)
            estimate_collect(terms, rest, TERM_REMAINDER, &(term_map){0}, &unpacked);
        for (size_t k = 0; k < unpacked.count; k++) {
            term whole = term_at(terms, unpacked.items[k])->operands[0];
            term_split(terms, offset, unpacked.items[k], &other, &rest);
            if (other == own && whole != id &&
                term_at(terms, whole)->roles == ROLE_BIT(ROLE_GROUP_ID))
                return true;
        }
    }
    return false;
}

bool candidates_allow_one_group(const summary *kernel, uint32_t dimension)
{
    if (kernel->asks_global_id >> dimension & 1)
        return false;
    return !(kernel->asks_group_id >> dimension & 1) ||
           is_superseded(kernel, kernel->group_id[dimension]);
}

static wide step_of(term_store *terms, term offset, term id)
{
    term factor, rest;
    wide step = 0;
    if (term_is_number(terms, id, NULL))
        return 0;
    term_split(terms, offset, id, &factor, &rest);
    return term_is_number(terms, factor, &step) ? step : 0;
}

bool candidates_expect_sub_groups(const summary *kernel)
{
    for (size_t i = 0; kernel->lane && i < kernel->accesses.count; i++) {
        const summary_access *each = &kernel->accesses.items[i];
        if (!each->writes ||
            !(term_at(kernel->terms, each->offset)->roles & ROLE_BIT(ROLE_SUB_GROUP_ID)))
            continue;
        term offset = estimate_plain(kernel->terms, each->offset);
        wide step = step_of(kernel->terms, offset, kernel->sub_group_id);
        if (step > 0 && step_of(kernel->terms, offset, kernel->group_id[0]) >= 2 * step)
            return true;
    }
    return false;
}
