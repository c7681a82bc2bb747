/* A job's own models and its headers. Together they may be several times as large as any one file,
 * so they are read a few at a time. The functions here take the id of a job, and give fewer files
 * or none if it is deleted. */
#ifndef SERVER_STORE_SUPPORT_H
#define SERVER_STORE_SUPPORT_H

#include "common/base/arena.h"
#include "common/base/source.h"
#include "common/os/spool.h"
#include "server/store/postgres/db.h"

typedef struct {
    size_t batch; /* the most bytes that reading brings into memory at once */
    size_t names; /* the bytes that a support_set keeps in memory */
    size_t content;
} support_sizes;

bool support_measure(PGconn *db, const char *job, support_sizes *sizes, error_info *err);

/* Writes the answer of /support, and flushes it. */
bool support_write(PGconn *db, const char *job, FILE *out, error_info *err);

/* Zeroed, it is empty. */
typedef struct {
    arena *mem;
    spool *texts;
    LIST(source_header) models, headers;
} support_set;

/* Release the set even if this fails. */
bool support_load(PGconn *db, const char *job, support_set *set, error_info *err);
void support_release(support_set *set);

#endif
