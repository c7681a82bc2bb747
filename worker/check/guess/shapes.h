/* The sizes with which a kernel is tried, where its directives leave them open. */
#ifndef WORKER_CHECK_GUESS_SHAPES_H
#define WORKER_CHECK_GUESS_SHAPES_H

#include "worker/findings/explain.h"
#include "worker/front/directives/binding.h"
#include "worker/ir/shared_access.h"

enum { MOST_SHAPES = 16, USUAL_SUB_GROUP = 32 };

typedef struct {
    launch_sizes sizes[MOST_SHAPES];
    size_t count;
    /* Those after these are spares, for when all the usual ones break the kernel's arrays. */
    size_t usual_count;
    size_t fitted; /* the one that has the size of the kernel's local arrays, or MOST_SHAPES */
} shape_list;

/* Whether the directives and the kernel leave more than one global or local size possible. */
bool shapes_are_open(const binding *bound);

/* To `size`, or if that is 0 to the usual one, but to no more than a work-group. A shader sees
 * the device's `size` even if its group does not fill one sub-group. */
void shapes_set_sub_group(launch_sizes *sizes, const binding *bound, uint32_t size);

/* The general search gets a smaller first launch. */
shape_list shapes_choose(const binding *bound, const shared_accesses *shared, bool is_general);

static inline size_t shapes_likeliest(const shape_list *shapes)
{
    return shapes->fitted < shapes->count ? shapes->fitted : 0;
}

uint32_t shapes_widest_side(const launch_sizes *sizes);

/* "8,8", and "global=8,8 local=4,4", which in CUDA is "grid=2,2 block=4,4". */
const char *shapes_spell_list(explainer *out, const uint32_t sides[3], uint32_t dimensions);
const char *shapes_spell(explainer *out, const launch_sizes *sizes);
const char *shapes_spell_as(explainer *out, const launch_sizes *sizes, uint32_t global_dimensions,
                            uint32_t local_dimensions, bool may_have_grid);

#endif
