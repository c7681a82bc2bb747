/* Turns parts of an execution into the plain data of a result.
 *
 * Running out of memory sticks in `failed`, so that callers test it once, at the end. */
#ifndef WORKER_FINDINGS_EXPLAIN_H
#define WORKER_FINDINGS_EXPLAIN_H

#include "common/result/result.h"
#include "worker/search/axiomatic/enumerate/execution.h"

typedef struct {
    const program *code;
    const cat_model *model;
    arena *mem; /* the report's */
    bool failed;
} explainer;

/* An empty string if memory is out. */
const char *explain_text(explainer *out, const char *text);
#define EXPLAIN(out, ...) explain_checked(out, arena_format((out)->mem, __VA_ARGS__))
const char *explain_checked(explainer *out, const char *text);

/* NULL if memory is out. */
void *explain_array(explainer *out, size_t count, size_t size);

/* The `why` of a search in which no execution passes the question's filter. */
const char *explain_strict_filter(explainer *out, const final_condition *asked);

const char *describe_location(explainer *out, uint32_t location);
result_event describe_without_value(explainer *out, const event *what);
result_event describe_event(explainer *out, const execution *found, uint32_t index);

/* The barrier, access or loop at which a thread stops. */
result_event describe_stop(explainer *out, const execution *found, uint32_t thread);

/* `race` is a pair of events to join, or NULL. */
result_witness describe_witness(explainer *out, const execution *found, const uint32_t *race);

#endif
