/* What places.c, memory.c and copies.c share. */
#ifndef WORKER_SEARCH_PROVE_SUMMARY_MEMORY_H
#define WORKER_SEARCH_PROVE_SUMMARY_MEMORY_H

#include "worker/search/prove/summary/executor.h"

/* One object that an instruction may access. */
typedef struct {
    uint32_t object;
    const program_object *memory;
    term condition; /* that the pointer reaches this object */
    term guard;
    plain_index index;
    bool is_open; /* an open input decides the offset */
} destination;

size_t places_find(executor *self, const state *at, symbolic pointer,
                   destination found[MOST_TARGETS]);

void places_check(executor *self, const destination *to, term size, bool writes);

/* Records an access to memory, with its checks, and gives its index. */
uint32_t memory_touch(executor *self, const state *at, const destination *to, term size, bool reads,
                      bool writes);

/* Notes what a later load may give. `range` is NULL if the integers could be any. */
void memory_note_content(executor *self, uint32_t object, const term_range *range, uint32_t size,
                         bool is_open);

term memory_unwritten(executor *self, const destination *from, uint32_t access);

/* From the next pass on, the variable is in memory. */
void memory_spill(executor *self, uint32_t object);

/* Storing a value to global memory uses it, and storing it elsewhere only copies it. */
void memory_use_stored(executor *self, const destination *to, term undefined, uint32_t access);

/* What a load gives, apart from whether it was written. */
symbolic memory_value(executor *self, const destination *from, term offset, uint32_t size,
                      bool is_atomic);

#endif
