/* The conditions under which a kernel would have a finding. It has none if none of them can hold.
 */
#ifndef WORKER_SEARCH_PROVE_OBLIGATIONS_OBLIGATIONS_H
#define WORKER_SEARCH_PROVE_OBLIGATIONS_OBLIGATIONS_H

#include "worker/search/prove/decide/decide.h"
#include "worker/search/prove/summary/summary.h"

/* In an obligation about two items, the second has this copy of the first's symbols. Further
 * copies are for the items that write what the first one reads. */
enum { SECOND_ITEM = 1 };

typedef struct {
    finding_kind kind;
    uint32_t object;             /* or NO_INDEX */
    const instruction *steps[2]; /* the second may be NULL */
    uint32_t accesses[2];        /* of the summary, or NO_INDEX */
    term_level shared;           /* by the two items; LEVEL_ITEM if it is about one */
    term violation;              /* closed; see summary_premises */
    const char *unsupported;     /* as in a summary_fault */
    const summary_fault *fault;  /* that it comes from, or NULL */
} obligation;

typedef LIST(obligation) obligation_list;

/* Each adds to the list, in the order of the source, and leaves out what an @Allow excuses. They
 * give false if memory is out. `kinds` is a set of bits. */

/* Races, and with FINDING_MIXED_ATOMICITY the locations that have plain and atomic accesses. */
bool obligations_of_conflicts(obligation_list *list, summary *kernel, unsigned kinds);

/* Divergence, unawaited copies, and the summary's faults. One that is unsupported is added whatever
 * the kinds. */
bool obligations_of_items(obligation_list *list, summary *kernel, unsigned kinds);

/* Uses of unwritten and undefined values. They are right only for a kernel with no race in local
 * memory and no divergence. The decider may be used to settle some of them at once. */
bool obligations_of_values(obligation_list *list, summary *kernel, unsigned kinds, decider *solver);

#endif
