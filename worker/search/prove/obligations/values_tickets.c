/* The tickets of a counter that starts at 0 and counts in ones are all the numbers below its value.
 * So if each item that draws one writes to its place, a load of a place below that value finds it
 * written. */
#include "worker/search/prove/obligations/values_parts.h"

#include "worker/search/prove/summary/relations.h"

/* Where the places lie: at `start`, and `stride` bytes apart. */
typedef struct {
    term start;
    wide stride;
} place_layout;

/* Whether the ticket is the only thing in the condition on which items may differ. */
static bool is_about_ticket(term_store *terms, term condition, term ticket)
{
    term_list found = {0};
    term_collect(terms, condition, ~0U, &(term_map){0}, &found);
    for (size_t i = 0; i < found.count; i++)
        if (found.items[i] != ticket && !term_is_fixed(terms, found.items[i]) &&
            !(term_contains(terms, ticket, found.items[i]) &&
              term_substitute(terms, condition, ticket, TERM_ZERO) ==
                  term_substitute(terms, term_substitute(terms, condition, ticket, TERM_ZERO),
                                  found.items[i], TERM_ZERO)))
            return false;
    return true;
}

/* When the item that draws the piece's ticket covers the piece with this write. */
static term covers(write_search *self, const summary_access *draw, const sure_write *write,
                   const load_piece *piece, place_layout *layout, term *place)
{
    term_store *terms = self->terms;
    term slope, start;
    wide stride = 0;
    term_split(terms, write->offset, draw->ticket, &slope, &start);
    term further = values_beyond(self, write->guard, draw->guard);
    if (self->kernel->accesses.items[write->access].loop != draw->loop ||
        !term_is_number(terms, slope, &stride) || stride <= 0 || !term_is_fixed(terms, start) ||
        !term_is_fixed(terms, write->size) || !is_about_ticket(terms, further, draw->ticket))
        return TERM_FALSE;
    if (!layout->stride) {
        *layout = (place_layout){start, stride};
        *place = term_quotient(terms, term_subtract(terms, piece->offset, start), slope);
    }
    term first = term_substitute(terms, write->offset, draw->ticket, *place);
    const term all[] = {term_substitute(terms, further, draw->ticket, *place),
                        term_at_most(terms, first, piece->offset),
                        term_at_most(terms, term_shift(terms, piece->offset, piece->size),
                                     term_add(terms, first, write->size))};
    return term_all(terms, all, sizeof all / sizeof *all);
}

static term written_by_takers(write_search *self, uint32_t counted, const load_piece *piece)
{
    summary *kernel = self->kernel;
    term_store *terms = self->terms;
    const summary_access *count = &kernel->accesses.items[counted];
    const summary_access *load = &kernel->accesses.items[piece->access];
    const object_writes *object = &self->objects[load->object];
    uint32_t scope = kernel->accesses.items[count->counts_since - 1].loop;
    place_layout layout = {0};
    term place = NO_TERM, written = summary_was_found(kernel, count);
    for (uint32_t i = count->counts_since; i < counted && written != TERM_FALSE; i++) {
        const summary_access *draw = &kernel->accesses.items[i];
        if (!relation_may_change(kernel, draw, count))
            continue;
        term any = TERM_FALSE;
        for (size_t k = 0; k < object->writes.count; k++) {
            const sure_write *write = &object->writes.items[k];
            const summary_access *store = &kernel->accesses.items[write->access];
            if (store < load && relation_is_ordered(kernel, store, load) &&
                values_shared_loops(kernel, store->loop, load->loop) ==
                    values_shared_loops(kernel, scope, scope))
                any = term_or(terms, any, covers(self, draw, write, piece, &layout, &place));
        }
        written = term_and(terms, written, any);
    }
    return place ? term_all(terms,
                            (term[]){written, term_at_least_zero(terms, place),
                                     term_less(terms, place, count->found)},
                            3)
                 : TERM_FALSE;
}

term values_written_by_tickets(write_search *self, const load_piece *piece)
{
    summary *kernel = self->kernel;
    const summary_access *load = &kernel->accesses.items[piece->access];
    term written = TERM_FALSE;
    if (!relation_is_local(kernel, load) ||
        launch_allows(&kernel->request.bound->base, FINDING_DATA_RACE, load->object))
        return written;
    for (uint32_t i = 0; i < piece->access; i++) {
        const summary_access *count = &kernel->accesses.items[i];
        if (count->counts_since && relation_is_within(kernel, load->loop, count->loop))
            written = term_or(self->terms, written, written_by_takers(self, i, piece));
    }
    return written;
}
