/* Whether one version of a program has an outcome, a race or another fault that an earlier one does
 * not. A report has one result for each test or kernel, whatever the number of models. */
#ifndef WORKER_REFINE_REFINE_H
#define WORKER_REFINE_REFINE_H

#include "worker/models/models.h"

enum { BEFORE, AFTER, SIDE_COUNT };

typedef struct {
    const source_text *source;
    const source_finder *headers; /* may be NULL */
    const chosen_model *model;
} refine_side;

typedef struct {
    refine_side sides[SIDE_COUNT];
    const chosen_model *dialect_models; /* if not NULL, each test takes its dialect's from here */
    const cat_model *fast_model;        /* opencl-phased */
    bool may_lack_kernels;
    const check_options *options; /* if they ask for a compiler, it makes the second side */
    atomic_int *spare_cores;
} refine_request;

/* NULL only if the machine's memory is out. */
file_report *refine_litmus(const refine_request *request);
file_report *refine_kernels(const refine_request *request);

#endif
