/* Bytes that are kept in an unnamed file under TMPDIR, and read as if they were in memory. */
#ifndef COMMON_OS_SPOOL_H
#define COMMON_OS_SPOOL_H

#include "common/base/bytes.h"
#include "common/base/error.h"

#include <stddef.h>
#include <stdio.h>

/* A file with no name, to write and read. NULL on failure. */
FILE *spool_open_file(error_info *err);

/* Says that writing such a file has failed, and gives false. */
bool spool_fail(error_info *err);

/* Writes to such a file, which it first opens if `*file` is NULL. */
bool spool_append(FILE **file, byte_span bytes, error_info *err);

/* Bytes that are in memory while they are few, and then in such a file. Zeroed, it is empty. */
typedef struct {
    byte_buffer held;
    FILE *file;
    uint64_t size;
} spool_buffer;

bool spool_buffer_add(spool_buffer *buffer, byte_span bytes, error_info *err);

/* The bytes from their start, as a stream that the buffer owns; it has a descriptor unless they are
 * few. Nothing may be added afterwards. NULL on failure. */
FILE *spool_buffer_read(spool_buffer *buffer, error_info *err);

/* Leaves it empty and usable. */
void spool_buffer_free(spool_buffer *buffer);

typedef struct spool spool;

spool *spool_create(error_info *err);
void spool_destroy(spool *self);

/* The copy may be read after the next spool_flush. NULL on failure. */
const char *spool_add(spool *self, const void *bytes, size_t size, error_info *err);
bool spool_flush(spool *self, error_info *err);

/* Call it before reading a copy. Every few megabytes it releases the pages that were read, which
 * bounds the resident memory. */
void spool_note_read(spool *self, size_t size);

#endif
