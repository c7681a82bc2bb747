/* What the laws are called and what they say. */
#ifndef COMMON_OPTIONS_LAW_NAMES_H
#define COMMON_OPTIONS_LAW_NAMES_H

#include "common/base/error.h"

typedef enum {
    LAW_HAS_EXECUTION,
    LAW_ALLOWS_SC,
    LAW_HIDES_NO_RACE,
    LAW_DRF_SC,
    LAW_MONOTONE,
    LAW_CONSERVATIVE,
    LAW_PHASED,
    LAW_STRENGTHEN_ORDER, /* from here, a compiler's transformations */
    LAW_WIDEN_SCOPE,
    LAW_REORDER,
    LAW_REORDER_PLAIN,
    LAW_MOVE_IN,
    LAW_MOVE_OUT,
    LAW_CROSS_BARRIER,
    LAW_REMOVE_LOAD,
    LAW_REMOVE_STORE,
    LAW_NO_EXTRA_OUTCOME, /* from here, those that compare two models */
    LAW_NO_EXTRA_RACE_FREE_OUTCOME,
    LAW_NO_EXTRA_FINDING,
    LAW_COUNT
} law_id;

/* A bit for each law. */
typedef uint32_t law_set;
enum {
    LAWS_OF_ONE_MODEL = (1 << LAW_NO_EXTRA_OUTCOME) - 1,
    LAWS_OF_TWO_MODELS = (1 << LAW_COUNT) - 1 - LAWS_OF_ONE_MODEL
};

const char *law_name(law_id law);
const char *law_statement(law_id law);

/* Adds those named in "A, B": laws of one model, `soundness`, `transformations` or `all`. */
bool law_set_add(law_set *laws, const char *names, error_info *err);

#endif
