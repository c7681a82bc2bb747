/* What tasks need of a worker, as common/protocol/task.h names it, and the waits for one that has
 * it. */
#ifndef SERVER_STORE_NEEDS_H
#define SERVER_STORE_NEEDS_H

#include "common/protocol/task.h"
#include "server/store/postgres/db.h"

#define NEED_PARTS_SQL(need) "string_to_array(" need ", '" TASK_NEED_SEPARATOR "')"
#define NEEDED_DEVICE_SQL "substr(need, length('" TASK_NAMED_DEVICE "') + 1)"

/* Whether a worker with these two arrays meets `need`. Devices go by the rules of opencl_choose. */
#define MEETS_NEED_SQL(abilities, devices)                                                         \
    "CASE WHEN NOT starts_with(need, '" TASK_NAMED_DEVICE "')"                                     \
    "   THEN " NEED_PARTS_SQL("need") " <@ " abilities " WHEN " NEEDED_DEVICE_SQL " ~ '^[0-9]+$'"  \
                                      "   THEN " NEEDED_DEVICE_SQL                                 \
                                      "::numeric < cardinality(" devices ")"                       \
                                      " ELSE strpos(lower(array_to_string(" devices                \
                                      ", E'\\n')), lower(" NEEDED_DEVICE_SQL ")) > 0 END"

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

/* Brings the table `unmet_needs` up to date. */
bool needs_review(PGconn *db, uint32_t max_wait_seconds, error_info *err);

#endif
