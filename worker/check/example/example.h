/* One of the prover's examples, made whole: the text of an @Launch and an @Input that state all
 * that is open. */
#ifndef WORKER_CHECK_EXAMPLE_EXAMPLE_H
#define WORKER_CHECK_EXAMPLE_EXAMPLE_H

#include "worker/findings/explain.h"
#include "worker/search/prove/prove.h"

/* For the elements and floats that the example does not name. Other integers are 1. */
typedef enum {
    CONTENT_ZEROS,
    CONTENT_IOTA,
    CONTENT_ONES,
    CONTENT_NEGATIVE,
    CONTENT_LARGE,
    CONTENT_COUNT
} example_content;

typedef struct {
    const binding *bound;
    const proof_example *given;
    /* For each parameter. A length counts elements, or is the factor on an image's sides. */
    example_content *contents;
    uint64_t *lengths;
} example;

/* Gives each buffer a first length, and zeros. False if memory is out. */
bool example_start(example *self, const binding *bound, const proof_example *given, arena *mem);
bool example_copy(example *copy, const example *self, arena *mem);

/* Whether the parameter's length, or some of its content, is ours to choose. */
bool example_chooses_length(const example *self, uint32_t parameter);
bool example_chooses_content(const example *self, uint32_t parameter);

typedef enum {
    GROWTH_NONE,
    GROWTH_DONE,
    GROWTH_ENDLESS, /* no length will do, as for an index that has wrapped */
} example_growth;

/* Lengthens the buffers that a search with these lines overran. */
example_growth example_grow(example *self, const launch_overrun *overruns);

/* The size of all its buffers together. */
uint64_t example_bytes(const example *self);

/* The text after `@Launch:` and after `@Input:`; NULL if there is nothing to state. */
const char *example_launch_text(explainer *out, const example *self);
const char *example_input_text(explainer *out, const example *self);

/* The rest is shared by the example*.c files. */

/* Where a buffer's elements lie in its object. `element` is NULL for any other parameter. */
typedef struct {
    const data_type *element;
    uint64_t start, stride;
} element_layout;

element_layout example_layout(const kernel_parameter *declared);

/* Whether the @Input has the parameter. Of several blocks with one binding, it has one. */
bool example_states(const example *self, uint32_t parameter);

/* Whether the stated contract, or the example's own, has this kind of clause for the buffer. */
bool example_has_clause(const example *self, uint32_t parameter, contract_operator op);

#endif
