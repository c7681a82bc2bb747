/* Divergence, and the faults that one item commits by itself. */
#include "worker/search/prove/obligations/async_order.h"

#include "worker/search/prove/obligations/meetings.h"

/* Two items are at the head of the same iteration of each loop, and only one goes on to the place,
 * or both do with different arguments. */
static term diverges(summary *kernel, const summary_rendezvous *place)
{
    term_store *terms = kernel->terms;
    term_map copies = {0};
    for (size_t i = 0; i < kernel->loops.count; i++)
        term_map_set(terms, &copies, kernel->loops.items[i].counter,
                     kernel->loops.items[i].counter);
    term there = summary_close(kernel, term_and(terms, place->reached, place->assumed));
    there = term_and(terms, there, summary_facts(kernel, place->condition));
    term differs =
        term_not(terms, term_for_copy(terms, place->condition, place->level, SECOND_ITEM, &copies));
    for (size_t i = 0; i < sizeof place->arguments / sizeof *place->arguments; i++) {
        term own = place->arguments[i];
        if (!own)
            continue;
        there = term_and(terms, there, summary_facts(kernel, own));
        term other = term_for_copy(terms, own, place->level, SECOND_ITEM, &copies);
        differs = term_or(terms, differs, term_not(terms, term_equal(terms, own, other)));
    }
    return term_all(terms,
                    (term[]){there, term_for_copy(terms, there, place->level, SECOND_ITEM, &copies),
                             place->condition, differs},
                    4);
}

static void add(obligation_list *list, term_store *terms, term_map *listed, obligation made)
{
    if (made.violation == TERM_FALSE || term_map_get(listed, made.violation) == made.kind + 1U)
        return;
    term_map_set(terms, listed, made.violation, made.unsupported ? 0 : made.kind + 1U);
    terms->failed |= !LIST_ADD(terms->mem, *list, made);
}

bool obligations_of_items(obligation_list *list, summary *kernel, unsigned kinds)
{
    term_store *terms = kernel->terms;
    const launch *stated = &kernel->request.bound->base;
    term_map listed = {0};
    for (size_t i = 0; kinds >> FINDING_BARRIER_DIVERGENCE & 1 && i < kernel->rendezvous.count;
         i++) {
        const summary_rendezvous *each = &kernel->rendezvous.items[i];
        add(list, terms, &listed,
            (obligation){FINDING_BARRIER_DIVERGENCE,
                         NO_INDEX,
                         {each->step},
                         {NO_INDEX, NO_INDEX},
                         each->level,
                         diverges(kernel, each)});
    }
    if (kinds >> FINDING_BARRIER_DIVERGENCE & 1)
        meetings_add_obligations(list, kernel);
    for (uint32_t i = 0; kinds >> FINDING_UNAWAITED_COPY & 1 && i < kernel->asyncs.count; i++) {
        const summary_async *each = &kernel->asyncs.items[i];
        if (each->step->op == OP_ASYNC_COPY &&
            !launch_allows(stated, FINDING_UNAWAITED_COPY, each->object))
            add(list, terms, &listed,
                (obligation){FINDING_UNAWAITED_COPY,
                             each->object,
                             {each->step},
                             {NO_INDEX, NO_INDEX},
                             LEVEL_ITEM,
                             async_order_unawaited(kernel, i)});
    }
    for (size_t i = 0; i < kernel->faults.count; i++) {
        const summary_fault *each = &kernel->faults.items[i];
        /* What follows an access out of bounds, or a deadlock, is not known even if it is allowed.
         */
        bool is_excused = each->kind == FINDING_MISALIGNED_ACCESS &&
                          launch_allows(stated, each->kind, each->object);
        if (each->unsupported || (kinds >> each->kind & 1 && !is_excused))
            add(list, terms, &listed,
                (obligation){each->kind,
                             each->object,
                             {each->step},
                             {each->access, NO_INDEX},
                             LEVEL_ITEM,
                             summary_close(kernel, each->violation),
                             each->unsupported,
                             each});
    }
    return !terms->failed;
}
