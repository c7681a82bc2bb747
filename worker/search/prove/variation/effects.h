/* What a kernel's writes may do to memory, as the analysis of variation has it. */
#ifndef WORKER_SEARCH_PROVE_VARIATION_EFFECTS_H
#define WORKER_SEARCH_PROVE_VARIATION_EFFECTS_H

#include "worker/search/prove/variation/variation.h"

/* Sets of objects and of barriers have a bit for each, modulo 64. */
typedef uint64_t bit_set;

/* What is known of a register. */
typedef struct {
    variation_source source;
    bit_set objects; /* that it may point into */
    int64_t number;
    bool is_number; /* it is always `number`, which may be a pointer */
} tracked_value;

/* One access of one instruction, in one call of its function. */
typedef struct {
    const instruction *step;
    tracked_value address;
    uint32_t size;      /* 0 if it is not known */
    bit_set intervals;  /* the barriers on local memory that may be the last before it */
    tracked_value data; /* that it writes; its source is also that of the address and the path */
} tracked_access;

struct variation_map {
    const launch *kernel;
    bit_set *bits;     /* for each object */
    bit_set is_global; /* so that barriers do not order all its accesses */
    bit_set may_race;  /* by an @Allow */
    bit_set is_shared;
    LIST(tracked_access) writes;
};

/* False if memory is out. */
bool effects_start(variation_map *map, const launch *kernel, arena *mem);

tracked_value effects_number(const variation_map *map, int64_t number);

/* Makes `into` cover `more` as well, and says whether it changed. */
bool effects_join(tracked_value *into, tracked_value more);

/* What a load gives, apart from the source of its address. */
tracked_value effects_load(const variation_map *map, const tracked_access *load);

#endif
