/* The sets and relations that the engine supplies. The other predefined names are derived from
 * these in stdlib.cat. */
#ifndef WORKER_CAT_BASE_H
#define WORKER_CAT_BASE_H

#include "worker/cat/candidate.h"

typedef enum {
    BASE_EVENTS,
    BASE_READS,
    BASE_WRITES,
    BASE_FENCES,
    BASE_BARRIERS,
    BASE_INITIAL,
    BASE_PLAIN,
    BASE_ATOMIC,
    BASE_DECLARED_PLAIN,
    BASE_UPDATES,
    BASE_REDUCTIONS,
    BASE_GLOBAL,
    BASE_LOCAL,
    BASE_IMAGE,
    BASE_RELAXED, /* from here in the order of memory_ordering */
    BASE_CONSUME,
    BASE_ACQUIRE,
    BASE_RELEASE,
    BASE_ACQ_REL,
    BASE_SEQ_CST,
    BASE_WORK_ITEM, /* from here in the order of memory_scope */
    BASE_SUB_GROUP,
    BASE_WORK_GROUP,
    BASE_DEVICE,
    BASE_ALL_DEVICES,
    BASE_FIRST_TAG, /* from here in the order of an instruction's tags */
    BASE_FIRST_VULKAN_TAG = BASE_FIRST_TAG + 4,
    BASE_SET_COUNT = BASE_FIRST_TAG + TAGS_FOR_MODELS,

    BASE_PROGRAM_ORDER = BASE_SET_COUNT,
    BASE_SAME_LOCATION,
    BASE_SAME_THREAD,
    BASE_SAME_SUB_GROUP,
    BASE_SAME_WORK_GROUP,
    BASE_SAME_DEVICE,
    BASE_SAME_BARRIER,
    BASE_RMW,
    BASE_SAME_REFERENCE,
    BASE_SYSTEM_ORDER,
    BASE_DATA, /* from here in the order of dependency_kind */
    BASE_ADDRESS,
    BASE_CONTROL,
    BASE_COMPARISON,
    BASE_RF,
    BASE_CO,
    BASE_FENCE_ORDER, /* the candidate's `co`, of which a model sees the pairs of fences */
    BASE_COUNT
} base_id;

const char *base_name(base_id base);

/* Fills BASE_SET_COUNT rows, one for each set. */
void base_fill_sets(const candidate *graph, word *rows);

/* Any relation but `rf` and `co`. */
void base_fill_relation(const candidate *graph, base_id base, word *out);

#endif
