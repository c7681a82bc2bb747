/* A slot of a table that is not free has had a winner. So if each winner writes the slot's value,
 * an item that has seen the slot taken finds that value written. */
#include "worker/search/prove/obligations/values_parts.h"

#include "worker/search/prove/summary/relations.h"

/* Whether an item that wins goes on to the write: in that iteration, or on leaving the loop in it.
 * `*offset` is then the write's. */
static bool follows_win(write_search *self, const summary_access *claim, const sure_write *write,
                        term *offset)
{
    summary *kernel = self->kernel;
    term_store *terms = self->terms;
    uint32_t own = kernel->accesses.items[write->access].loop;
    term follows = write->guard;
    *offset = write->offset;
    if (own != claim->loop) {
        const summary_loop *loop =
            claim->loop == NO_INDEX ? NULL : &kernel->loops.items[claim->loop];
        if (!loop || loop->parent != own || term_at(terms, loop->trips)->kind != TERM_APPLY)
            return false;
        *offset = term_substitute(terms, *offset, loop->trips, loop->counter);
        follows = term_and(terms, term_not(terms, loop->repeats),
                           term_substitute(terms, follows, loop->trips, loop->counter));
    }
    const term all[] = {claim->guard, claim->wins, term_not(terms, follows)};
    return values_are_impossible(self, summary_close(kernel, term_all(terms, all, 3)));
}

/* When the winner of the slot that `look` reads covers the piece with this write. */
static term covers(write_search *self, const summary_access *claim, const summary_access *look,
                   const sure_write *write, const load_piece *piece)
{
    summary *kernel = self->kernel;
    term_store *terms = self->terms;
    const summary_access *store = &kernel->accesses.items[write->access];
    const summary_access *load = &kernel->accesses.items[piece->access];
    term offset;
    if (store < claim || store > load || !relation_is_ordered(kernel, store, load) ||
        !term_is_fixed(terms, write->size) ||
        values_shared_loops(kernel, store->loop, load->loop) >
            values_shared_loops(kernel, claim->loop, look->loop) ||
        !follows_win(self, claim, write, &offset))
        return TERM_FALSE;
    wide key_step = term_content(terms, claim->offset), value_step = term_content(terms, offset);
    term lead = term_subtract(terms, term_scale(terms, offset, key_step),
                              term_scale(terms, claim->offset, value_step));
    if (key_step == 0 || !term_is_number(terms, lead, NULL))
        return TERM_FALSE;
    /* Both sides are multiplied by the step between keys. */
    term start = term_add(terms, lead, term_scale(terms, look->offset, value_step));
    term into = term_subtract(terms, term_scale(terms, piece->offset, key_step), start);
    term room = term_scale(terms, term_shift(terms, write->size, -piece->size), key_step);
    return term_and(terms, term_at_least_zero(terms, into), term_at_most(terms, into, room));
}

static term written_by_winner(write_search *self, const summary_access *look,
                              const load_piece *piece)
{
    summary *kernel = self->kernel;
    term_store *terms = self->terms;
    const summary_access *first = relation_first_claim(kernel, look);
    const object_writes *object = &self->objects[kernel->accesses.items[piece->access].object];
    if (!first || first->size != look->size || !relation_is_cell(kernel, look) ||
        kernel->request.code->objects.items[look->object].initial ||
        launch_allows(&kernel->request.bound->base, FINDING_UNINITIALIZED_READ, look->object))
        return TERM_FALSE;
    term written = term_and(terms, look->guard,
                            term_not(terms, term_equal(terms, look->found, first->expected)));
    for (size_t i = 0; i < kernel->accesses.count && written != TERM_FALSE; i++) {
        const summary_access *each = &kernel->accesses.items[i];
        bool frees = each->step->op == OP_STORE && each->stored == first->expected &&
                     each->size == look->size && relation_is_cell(kernel, each);
        if (frees || !relation_may_change(kernel, each, look))
            continue;
        if (each > look || !each->wins || !relation_claims_alike(kernel, each, first) ||
            !relation_is_ordered(kernel, each, look))
            return TERM_FALSE;
        term any = TERM_FALSE;
        for (size_t k = 0; k < object->writes.count; k++)
            any = term_or(terms, any, covers(self, each, look, &object->writes.items[k], piece));
        written = term_and(terms, written, any);
    }
    return written;
}

term values_written_by_winners(write_search *self, const load_piece *piece)
{
    summary *kernel = self->kernel;
    const summary_access *load = &kernel->accesses.items[piece->access];
    term written = TERM_FALSE;
    if (kernel->atomic_results.count == 0 || !relation_is_local(kernel, load) ||
        launch_allows(&kernel->request.bound->base, FINDING_DATA_RACE, load->object))
        return written;
    for (const summary_access *look = kernel->accesses.items; look < load; look++)
        if (look->found && !look->writes && relation_is_local(kernel, look) &&
            relation_is_within(kernel, load->loop, look->loop))
            written = term_or(self->terms, written, written_by_winner(self, look, piece));
    return written;
}
