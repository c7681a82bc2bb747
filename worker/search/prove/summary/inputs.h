/* The symbols for what a host chooses: the launch, the arguments, and the buffers. */
#ifndef WORKER_SEARCH_PROVE_SUMMARY_INPUTS_H
#define WORKER_SEARCH_PROVE_SUMMARY_INPUTS_H

#include "worker/search/prove/summary/summary.h"

/* Ids, sizes and indices are assumed to stay below this. */
#define INDEX_LIMIT ((wide)1 << 31)

typedef struct {
    /* These outlast a pass over the kernel. */
    term_range range;
    bool is_exact; /* an argument that is no size, so that arithmetic on it may wrap */

    uint32_t symbol; /* or NO_INDEX until this pass needs it */
    bool is_size;    /* it reaches an address or bounds a loop */
    bool was_taken_for_size;
} summary_input;

struct summary_inputs {
    index_map keys;
    LIST(summary_input) all;
    /* For each stated table that counts in equal steps, from an element's size plus 16 times its
     * object, to its step. */
    term_map table_steps;
    term_map by_symbol;  /* from a symbol plus 1, to an index plus 1 */
    bool *has_length;    /* for each object: the contract or the kernel speaks of its length */
    unsigned dimensions; /* a bit for each whose sizes are not taken to be 1 */
};

/* Makes the terms of the launch and its facts afresh. */
void inputs_start_pass(summary *self);

/* Narrows the inputs' ranges to what a condition implies. False if none changed. */
bool inputs_narrow(summary *self, term condition);

/* NULL unless the atom is an input. It is valid until another input is made. */
summary_input *inputs_find(const summary *self, term atom);

/* The integer of `size` bytes at an offset in a parameter that is not in memory. */
term inputs_argument(summary *self, uint32_t parameter, uint64_t offset, uint32_t size);

/* What an object holds at the start. `*is_open` says whether the host chooses it. */
term inputs_content(summary *self, uint32_t object, term offset, uint32_t size, bool *is_open);
bool inputs_are_open(const summary *self, uint32_t object);

/* NULL if the object is one of the program's own. */
const pointee *inputs_pointee(const summary *self, uint32_t object);
/* Whether the host has passed NULL for the object. */
term inputs_is_null(summary *self, uint32_t object);

/* In elements, and in bytes. */
term inputs_length(summary *self, uint32_t parameter);
term inputs_size(summary *self, uint32_t object);
term inputs_image_side(summary *self, uint32_t object, uint32_t side);

/* The first parameter that lies in the object, or NULL. */
const bound_parameter *inputs_parameter_of(const summary *self, uint32_t object);

/* The declared scalar of this size that starts at the offset, or NULL. */
const data_type *inputs_scalar_at(const data_type *type, uint64_t offset, uint32_t size);

/* The conjunction of the request's clauses that say nothing of whole buffers, and the dimensions
 * that any of them names. */
term clauses_condition(summary *self);
unsigned clauses_dimensions(const summary *self);

#endif
