/* The whole texts of abridged results and diffs (common/result/abridged.h), stored in parts. */
#ifndef SERVER_STORE_WHOLES_H
#define SERVER_STORE_WHOLES_H

#include "common/protocol/wire.h"
#include "server/store/postgres/pool.h"

/* For a row of `documents`: its body, or the mark that stands for its whole text. */
#define WHOLE_OR_BODY_SQL "coalesce(chr(1) || encode(whole, 'hex') || '}', body::text)"

/* Keeps a part that has come ahead of its report. */
bool wholes_receive(PGconn *db, const wire_part *part, error_info *err);

/* Within the transaction that stores a report: stores its abridged documents with their parts, and
 * gives the report their text as it is stored, in `mem`. If parts were lost, as in a crash of the
 * database, it stores nothing and clears `is_whole`. It adds the parts' size to `bytes`. */
bool wholes_store(PGconn *db, wire_report *report, arena *mem, bool *is_whole, int64_t *bytes,
                  error_info *err);

/* Drops the parts whose reports will never come. */
bool wholes_drop_abandoned(PGconn *db, error_info *err);

/* Whether one of the job's results or diffs has this whole text. */
bool wholes_find(PGconn *db, const char *job, const char *id, bool *found, error_info *err);

/* A whole text without its closing brace, for reading. It holds one part at a time, and takes a
 * connection for each; so its reader must hold none. NULL if memory is out. */
FILE *wholes_open(pool *connections, const char *id);

#endif
