/* What the second version's own directives decide of its launch. */
#ifndef WORKER_REFINE_OWN_LAUNCH_H
#define WORKER_REFINE_OWN_LAUNCH_H

#include "worker/front/directives/binding.h"

/* Gives `second`, which was bound with no directive, the sizes of its groups, sub-groups and local
 * buffers that `own` states and that neither its code nor an option fixes. The global size and the
 * inputs must be the first version's, so stating others adds a warning to `second`. False if its
 * groups cannot be run. */
bool own_launch_apply(binding *second, const configuration *own, const binding *first,
                      error_info *err);

#endif
