/* Finds lines by number, in time that does not grow with the file. */
#ifndef COMMON_BASE_LINE_INDEX_H
#define COMMON_BASE_LINE_INDEX_H

#include "common/base/source.h"

typedef struct {
    const char *text;
    LIST(const char *) marks; /* the starts of evenly spaced lines, as far as any was asked for */
} indexed_text;

/* Zeroed, it is empty. It belongs to one thread, and the texts must outlive it. */
typedef struct {
    arena *mem;
    LIST(indexed_text) texts;
} line_index;

/* Where the line starts, counting from 1; or the last line, if there are fewer. `number` is set to
 * the line that was found. With a NULL index, or if memory is out, it only takes longer. */
const char *line_index_find(line_index *index, const source_text *source, uint32_t *number);

void line_index_release(line_index *index);

#endif
