/* Finds the first of a compiler's passes after which a kernel has new behaviour. */
#ifndef WORKER_REFINE_BISECT_H
#define WORKER_REFINE_BISECT_H

#include "worker/check/compilation_unit.h"
#include "worker/refine/kernel_pair.h"

typedef struct {
    const compilation_unit_maker *maker; /* that ran the whole pipeline */
    const configuration *config;
    const pass_list *passes;
} compiled_version;

typedef struct {
    kernel_pair rules; /* the launch and inputs on which the whole pipeline adds behaviour */
    compiled_version compiled;
    source_pos symptom; /* where the new behaviour shows; its line is 0 if that is not known */
} bisect_request;

/* Fills the pass and what it affected, or leaves a warning on why it could not. */
void bisect_find(const bisect_request *request, refinement_result *verdict,
                 result_refinement *found);

#endif
