/* Gives the inputs that no directive states a content, which makes a binding a whole launch. */
#ifndef WORKER_CHECK_GUESS_FILLING_H
#define WORKER_CHECK_GUESS_FILLING_H

#include "worker/front/directives/binding.h"
#include "worker/ir/shared_access.h"

/* The first element of a buffer is 0 in all but the last, as a lock or a counter needs it. */
typedef enum {
    FILL_MATCHING, /* the likeliest: scalars are the launch's width, and buffers count up */
    FILL_ZEROED,   /* likewise, with buffers of zeros */
    FILL_SMALL,    /* scalars are 2, and buffers hold a few small values of either sign */
    FILL_SPREAD,   /* scalars differ from each other, and buffers count up in large steps */
    FILL_ZEROS,    /* these two only serve to vary a condition's terms */
    FILL_ONES,
    FILLING_COUNT
} filling;

typedef struct {
    launch_sizes sizes;
    filling inputs;
} guess;

/* Whether a parameter's content is guessed. That of local memory is not: it has none. */
bool filling_is_open(const bound_parameter *parameter);
bool filling_has_open(const binding *bound);

/* False if memory is out. */
bool filling_apply(launch *whole, const binding *bound, const guess *choice, arena *mem);

/* "scalars equal to the launch's width and buffers of zeros". */
const char *filling_text(filling inputs);

/* An instruction that compares an open pointer argument with NULL, or NULL if there is none. */
const instruction *null_tests_find(const binding *bound, const shared_accesses *shared);

#endif
