/* Searches a program again for one execution that is known to exist, to show it. */
#ifndef WORKER_SEARCH_AXIOMATIC_SAMPLE_H
#define WORKER_SEARCH_AXIOMATIC_SAMPLE_H

#include "worker/findings/explain.h"
#include "worker/search/axiomatic/enumerate/search.h"

typedef struct {
    const search_space *space;
    const int64_t *outcome; /* a value for each shown term; or NULL for any that raises a flag */
    bool needs_race;        /* and then, whether no other flag will do */
    const cat_model *other; /* that is asked which of its axioms the execution breaks; or NULL */
    search_limits limits;
} sample_request;

typedef struct {
    result_witness witness;
    int64_t *outcome; /* NULL if a thread stops early */
    const cat_check *flag;
    result_event accesses[2]; /* of a race */
    size_t access_count;
    const char *broken_axioms; /* "Coherence and SC", or NULL */
} sample;

/* Under the explainer's model, and in its arena. False if time or memory ran out first. */
bool sample_find(explainer *out, const sample_request *request, sample *found);

/* "1:r0 = 1, x = 2". */
const char *sample_explain_outcome(explainer *out, const result_term *terms, const int64_t *values,
                                   size_t count);

#endif
