/* Directives that state all that a kernel's configuration leaves open. */
#ifndef WORKER_CHECK_GUESS_SUGGESTION_H
#define WORKER_CHECK_GUESS_SUGGESTION_H

#include "worker/findings/explain.h"
#include "worker/front/directives/binding.h"

typedef enum { CONTENT_IOTA, CONTENT_ZEROS, CONTENT_ONES } buffer_content;

typedef struct {
    launch_sizes sizes; /* whose `sub_group` is 0 to leave that unstated */
    uint32_t scalar;    /* the value of each integer */
    buffer_content content;
    uint32_t exception; /* a parameter whose integers get another value, or NO_INDEX */
    uint32_t excepted;
    /* For each parameter, the elements of its buffer, or the factor on its image's sides. */
    uint64_t *lengths;
    bool *is_read; /* likewise; a buffer that is only written is given zeros */
} suggestion;

/* Gives each buffer its first length, which is the least that can be stated unless the launch is
 * large. False if memory is out. */
bool suggestion_start(suggestion *self, const binding *bound, arena *mem);

/* Lengthens the buffers that a search with these directives overran. False if it overran none. */
bool suggestion_grow(suggestion *self, const binding *bound, const launch_overrun *overruns);

/* The size of all suggested buffers together. */
uint64_t suggestion_bytes(const suggestion *self, const binding *bound);

/* The text after `@Launch:` and after `@Input:`; empty if there is nothing to state. */
const char *suggestion_launch_text(explainer *out, const suggestion *self, const binding *bound);
const char *suggestion_input_text(explainer *out, const suggestion *self, const binding *bound);

#endif
