/* Which of the second version's objects a host would bind to each of the first's. */
#ifndef WORKER_REFINE_PAIRING_H
#define WORKER_REFINE_PAIRING_H

#include "worker/front/directives/binding.h"

/* For a buffer of the host's that the second version does not declare, and so leaves as it is. */
enum { PAIRED_WITH_NONE = NO_INDEX - 1 };

typedef struct {
    /* For each object of the first binding. NO_INDEX is for a variable of that version alone. */
    uint32_t *places;
    bool *is_given;      /* likewise: whether the host or a directive gives it its content */
    const char *resized; /* a variable in global memory whose size differs, or NULL */
} object_pairing;

/* Arguments pair by position, a shader's buffers by set and binding, and variables by name. False
 * if the two cannot get the same inputs. */
bool pairing_find(object_pairing *found, const binding *before, const binding *after, arena *mem,
                  error_info *err);

/* False if either is NULL. */
bool same_name(const char *a, const char *b);

#endif
