/* What a kernel could do, read from its code alone. */
#ifndef WORKER_IR_SHARED_ACCESS_H
#define WORKER_IR_SHARED_ACCESS_H

#include "worker/ir/launch.h"

typedef struct {
    /* For each function, NULL if the kernel cannot call it; else for each instruction, whether it
     * is a rendezvous or may touch global or local memory. */
    bool **is_shared;
    bool *is_used; /* for each object, whether the code takes its address */
    /* A bit for each dimension in which it asks about the items of a group, or about groups. */
    unsigned asks_items, asks_groups;
} shared_accesses;

/* False if memory is out. */
bool shared_access_find(shared_accesses *accesses, const launch *kernel, arena *mem);

#endif
