/* Pairs each kernel and launch of the first file with one of the second. */
#ifndef WORKER_REFINE_COUNTERPARTS_H
#define WORKER_REFINE_COUNTERPARTS_H

#include "worker/check/configurations.h"

typedef struct {
    configured_kernel first;  /* empty for what only the second file has */
    configured_kernel second; /* has no kernel if either side has a problem */
    bool has_own_directives;  /* or else the second is compiled as the first is */
} counterparts;

typedef LIST(counterparts) counterpart_list;

/* One pair for each configured kernel of the first file, and then one for each kernel or launch
 * that only the second has. The list lives in the report's arena. False if memory is out. */
bool counterparts_find(counterpart_list *found, compilation_unit_maker *first,
                       compilation_unit_maker *second, bool may_lack_kernels);

#endif
