/* The `[1].x` after a name in a directive. */
#ifndef WORKER_FRONT_DIRECTIVES_SELECTORS_H
#define WORKER_FRONT_DIRECTIVES_SELECTORS_H

#include "worker/front/directives/reader.h"

/* How far into a buffer whose length is not stated a directive may point. */
enum { SELECTORS_MOST_OPEN_BYTES = 1 << 28 };

/* What a name and the selectors after it have led to so far. */
typedef struct {
    const data_type *type;
    uint64_t offset;
    const char *name;
} selected_part;

/* Reads what follows a `[`, and adds it to the name. 0 on failure. */
uint64_t selectors_read_index(line_reader *in, selected_part *at, uint64_t count);

/* Reads the name of a member or component, which follows a `.` or `->`. */
void selectors_read_member(line_reader *in, selected_part *at);

/* Reads all the selectors, which must lead to one scalar. `start` is where the name is. */
bool selectors_read_scalar(line_reader *in, const char *start, selected_part *at);

#endif
