/* Lets a run in vector batches stand for the whole search, where it shows that it may. */
#ifndef WORKER_EXPLORE_BATCHED_H
#define WORKER_EXPLORE_BATCHED_H

#include "worker/explore/ledger.h"

/* True if the ledger now holds the complete answer. Otherwise it is empty, and `*suspect` is a
 * group that the search should look at first. */
bool batched_settle(const explore_setting *setting, const object_facts *facts, ledger *book,
                    atomic_int *spare_cores, uint32_t *suspect);

#endif
