/* Shows that a load of local or private memory reads bytes that were written before.
 *
 * That some item wrote them in some iteration is an existential claim, which a formula without
 * quantifiers cannot make. So it is replaced by a sufficient one: that one of a few writers, which
 * are worked out from the load's address, did. A poor choice of writers loses a proof, and can
 * never give a wrong one. */
#ifndef WORKER_SEARCH_PROVE_OBLIGATIONS_VALUES_PARTS_H
#define WORKER_SEARCH_PROVE_OBLIGATIONS_VALUES_PARTS_H

#include "worker/search/prove/obligations/obligations.h"
#include "worker/search/prove/summary/inputs.h"

enum { DEEPEST_NEST = 12 }; /* of loops around a write that is taken into account */

typedef struct {
    int64_t first, end;
} byte_run;

/* If `condition` holds, the bytes at `base` plus each run are written. */
typedef struct {
    term condition, base;
    LIST(byte_run) runs; /* ascending, and apart */
} byte_set;

typedef LIST(byte_set) byte_sets;

/* One store, or several neighbouring ones that together act as one. */
typedef struct {
    uint32_t access; /* the last of them */
    uint32_t loops[DEEPEST_NEST], depth;
    term offset, size, guard;
    bool is_atomic;
    /* For each number of loops shared with a load, what all items write in one iteration of those.
     * NULL until that is asked, and with no `base` if it is not known. */
    byte_set *bytes[DEEPEST_NEST + 1];
} sure_write;

typedef struct {
    LIST(uint32_t) accesses;
    LIST(uint32_t) forgets;
    LIST(sure_write) writes;
    wide grain; /* divides the offset and the size of each write */
} object_writes;

typedef struct {
    summary *kernel;
    term_store *terms;
    decider *solver;
    object_writes *objects;
    term in_group;          /* that the item's ids are those of an item of its group */
    bool has_partial_group; /* the last one is smaller */
    uint32_t sub_group;     /* the size of one */
    term_map decided;   /* from a condition to TERM_FALSE if it is impossible, and else to itself */
    term_map stand_ins; /* from an item's symbol to one for any item; each index is 1 too high */
    index_map places;   /* numbers the lists in `unions` */
    LIST(byte_sets) unions;
    uint64_t visited; /* parts of terms, as a measure of work */
} write_search;

/* Any part of a load that lies wholly inside or wholly outside each write. */
typedef struct {
    uint32_t access;
    term offset;
    wide size;
    term given; /* that the item reads it */
} load_piece;

/* How a write stands to a load. */
typedef struct {
    uint32_t shared; /* the number of loops that are around both */
    uint32_t fixed;  /* the number of those that must be in the same iteration */
    /* The two may be unordered without being a race that is reported. */
    bool needs_barrier;
} write_relation;

/* Witnesses are tried in this order, since the later ones burden the solver. */
enum { RANK_LINEAR, RANK_NONLINEAR, RANK_EARLIER_ITERATION, RANK_COUNT };

#define VALUES_ADD(self, list, ...)                                                                \
    ((self)->terms->failed |= !LIST_ADD((self)->terms->mem, list, __VA_ARGS__))

/* values_writes.c */

bool values_start(write_search *self, summary *kernel, decider *solver);
bool values_are_impossible(write_search *self, term closed);

/* A condition on the reading item and its counters that holds whenever the load is made and reads
 * a byte that nothing wrote. It is TERM_FALSE if that cannot happen. */
term values_unwritten(write_search *self, uint32_t access);

/* The condition without the conjuncts that `given` or the item's facts have. */
term values_beyond(write_search *self, term condition, term given);

/* Whether another item that enters the loop gets to each iteration that this one gets to. */
bool values_loop_is_common(const write_search *self, uint32_t loop);

/* The number of loops around both. They are the outermost of each. */
uint32_t values_shared_loops(const summary *kernel, uint32_t a, uint32_t b);

/* The counters of a loop and of those around it, the outermost first. */
term_list values_counters(write_search *self, uint32_t loop);

/* values_bytes.c */

/* NULL unless the write can be evaluated for all items, and all iterations of its other loops. */
const byte_set *values_bytes_of(write_search *self, sure_write *write, write_relation relation);
void values_unite(write_search *self, byte_sets *all, const byte_set *more);
void values_sort_bytes(byte_set *set);
term values_within(write_search *self, const byte_set *set, const load_piece *piece);

/* values_witnesses.c: adds conditions, each of which implies that the write covered the piece. */
void values_add_witnesses(write_search *self, const sure_write *write, write_relation relation,
                          const load_piece *piece, int rank, term_list *found);

/* values_tickets.c: likewise, one for the writes at the places that tickets give. */
term values_written_by_tickets(write_search *self, const load_piece *piece);

/* values_claims.c: likewise, one for the writes that follow the claim of a slot. */
term values_written_by_winners(write_search *self, const load_piece *piece);

/* values_inverse.c */

enum { MOST_UNKNOWNS = 3 + DEEPEST_NEST };

/* Ids and counters of a writer, and terms of the reader for them. */
typedef struct {
    term atoms[MOST_UNKNOWNS];
    term values[MOST_UNKNOWNS]; /* NO_TERM where nothing decides one */
    uint32_t count;
} writer_unknowns;

/* Guesses values for which the write covers the piece. With `divides`, an index carries into the
 * next row where it must; without, it is only matched against the write's form. Gives whether a
 * row's length is open. */
bool values_invert(term_store *terms, const sure_write *write, const load_piece *piece,
                   bool divides, writer_unknowns *unknowns);

#endif
