/* Bytes that are kept in an unnamed file under TMPDIR, and read as if they were in memory. */
#ifndef COMMON_SPOOL_H
#define COMMON_SPOOL_H

#include "common/error.h"

#include <stddef.h>
#include <stdio.h>

/* A file with no name, to write and read. NULL on failure. */
FILE *spool_open_file(error_info *err);

/* Says that writing such a file has failed, and gives false. */
bool spool_fail(error_info *err);

typedef struct spool spool;

spool *spool_create(error_info *err);
void spool_destroy(spool *self);

/* The copy may be read after the next spool_flush. NULL on failure. */
const char *spool_add(spool *self, const void *bytes, size_t size, error_info *err);
bool spool_flush(spool *self, error_info *err);

/* Takes what has been read out of the process's memory again. */
void spool_unload(const spool *self);

#endif
