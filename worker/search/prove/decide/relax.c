/* Leaves out the conjuncts that are unlikely to matter, such as tests of data. What is left is a
 * weaker formula, so it only counts if it is impossible. */
#include "worker/search/prove/decide/query.h"

enum { MOST_STRANGERS = 2 };

static term_list applications_in(query *self, term made)
{
    term_list found = {0};
    term_collect(self->store, made, UINT32_MAX, &(term_map){0}, &found);
    return found;
}

term relax_to_core(query *self, term formula)
{
    term_store *store = self->store;
    term_map core = {0};
    term_list equations = equations_polynomials(self, formula), kept = {0};
    for (size_t i = 0; i < equations.count; i++)
        term_collect(store, equations.items[i], UINT32_MAX, &core, &(term_list){0});
    term_span conjuncts = term_conjuncts(store, formula);
    for (uint32_t i = 0; equations.count > 0 && i < conjuncts.count; i++) {
        term_list applied = applications_in(self, conjuncts.items[i]);
        size_t strangers = 0, indices = 0;
        for (size_t j = 0; j < applied.count; j++) {
            strangers += !term_map_get(&core, applied.items[j]);
            indices += is_variable(term_at(store, applied.items[j])) &&
                       term_at(store, applied.items[j])->roles &
                           (ROLE_BIT(ROLE_LOCAL_ID) | ROLE_BIT(ROLE_GROUP_ID));
        }
        /* That the items differ, and what the contract says of sizes, always stay. */
        if (strangers <= MOST_STRANGERS || indices == applied.count ||
            strides_rank(store, conjuncts.items[i]) == RANK_UNIFORM)
            QUERY_ADD(self, kept, conjuncts.items[i]);
    }
    bool changes = equations.count > 0 && kept.count < conjuncts.count;
    return changes ? term_all(store, kept.items, kept.count) : formula;
}
