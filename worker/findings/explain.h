/* Builds the texts and events of a result in the report's arena.
 *
 * Running out of memory sticks in `failed`, so that callers test it once, at the end. */
#ifndef WORKER_FINDINGS_EXPLAIN_H
#define WORKER_FINDINGS_EXPLAIN_H

#include "common/result/status.h"
#include "worker/cat/candidate.h"
#include "worker/cat/model.h"
#include "worker/findings/barrier_place.h"
#include "worker/ir/launch.h"

typedef struct {
    const program *code;
    const cat_model *model;
    arena *mem; /* the report's */
    bool failed;
    LIST(result_warning) warnings;
    LIST(const char *) assumes;
} explainer;

/* Each gives an empty string if memory is out. */
const char *explain_text(explainer *out, const char *text);
/* These two put a format, or a fixed text, in the words of the program's language; see wording.h.
 * That needs the explainer's `code`. */
#define EXPLAIN(out, ...) explain_format(out, __VA_ARGS__)
const char *explain_format(explainer *out, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
const char *explain_words(explainer *out, const char *text);
const char *explain_checked(explainer *out, const char *text);

/* Adds an item to a list in words. `list` is NULL while it is empty. */
const char *explain_list(explainer *out, const char *list, const char *separator, const char *item);

/* NULL if memory is out. */
void *explain_array(explainer *out, size_t count, size_t size);

/* Each copies its text into the explainer's list, and drops a repeat. */
void explain_warn(explainer *out, source_pos at, const char *message);
void explain_assume(explainer *out, const char *text);

/* Adds what the model says that it assumes, and a line if it defines no data race. */
void explain_model_assumptions(explainer *out, const cat_model *model);

#define EXPLAIN_LOCK_STEP                                                                          \
    "lock-step: the lanes of a sub-group run each instruction together, and reconverge where "     \
    "their paths join"

#define EXPLAIN_NO_RACE_DEFINED                                                                    \
    "the model defines no data race, so it cannot pass a kernel; flag one as `data-race`"

/* The first adds a result's warnings and assumptions to the lists, and the second replaces them by
 * the lists. */
void explain_take_notes(explainer *out, const check_result *result);
void explain_give_notes(const explainer *out, check_result *result);

/* Adds one warning to a result that is otherwise finished. */
void explain_add_warning(explainer *out, check_result *result, source_pos at, const char *message);

/* A litmus test's "y[1]", and a kernel's "tile[2].x". */
const char *explain_location(explainer *out, uint32_t location);
const char *explain_element(explainer *out, uint32_t object, int64_t offset, uint32_t size);

/* An event without its location and value. `thread` is not read for an initial write. */
result_event explain_event(explainer *out, const event *what, const program_thread *thread);

/* The item `ids`, with the stack of calls that led it to a step. NULL if memory is out. */
const result_item *explain_item(explainer *out, const launch *kernel, result_item ids,
                                call_path calls);

#endif
