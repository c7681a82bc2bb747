/* What tasks need of a worker, as common/protocol/task.h names it, and the waits for one that has
 * it. */
#ifndef SERVER_STORE_NEEDS_H
#define SERVER_STORE_NEEDS_H

#include "common/protocol/task.h"
#include "server/store/postgres/db.h"

#define NEED_PARTS_SQL(need) "string_to_array(" need ", '" TASK_NEED_SEPARATOR "')"

/* The lines of a worker's `compilers` that a task with this need depends on, or NULL. */
#define NEEDED_TOOLS_SQL(compilers, need)                                                          \
    "(SELECT convert_to(string_agg(line, E'\\n' ORDER BY line), 'UTF8')"                           \
    " FROM unnest(string_to_array(" compilers ", E'\\n')) line"                                    \
    " WHERE split_part(line, ':', 1) = ANY (" NEED_PARTS_SQL(need) "))"

/* A job's `waiting_for`, from its row of `jobs`. needs_describe_waits completes it. */
#define WAITING_FOR_SQL                                                                            \
    "CASE WHEN state NOT IN ('queued', 'running') THEN '[]'"                                       \
    " WHEN NOT EXISTS (SELECT FROM workers) THEN json_build_array(json_build_object("              \
    "   'need', 'worker', 'tasks', tasks - done, 'since', NULL, 'until', NULL))"                   \
    " ELSE (SELECT coalesce(json_agg(w ORDER BY need), '[]') FROM"                                 \
    "   (SELECT need, tasks, since, until FROM unmet_needs WHERE job = number) w) END"

/* False if memory is out. */
bool needs_describe_waits(json_t *waiting_for);

/* The error of a task whose wait is over. */
void needs_refuse(error_info *problem, source_pos at, const char *need, uint32_t max_wait_seconds);

/* Two text arrays of the queue's needs for a named device: those that are met, and all. */
enum { NEEDS_MET, NEEDS_NAMED, NEEDS_LISTS };

/* Fills them for these devices, one on each line, or for those of all workers if that is NULL. The
 * caller clears them even if this fails. */
bool needs_match_devices(PGconn *db, const char *devices, db_array lists[NEEDS_LISTS],
                         error_info *err);

/* Brings the table `unmet_needs` up to date. */
bool needs_review(PGconn *db, uint32_t max_wait_seconds, error_info *err);

#endif
