/* The one statement that counts finished tasks into their job and moves it towards `done`. */
#ifndef SERVER_STORE_FINISHED_TASKS_H
#define SERVER_STORE_FINISHED_TASKS_H

#include "server/store/jobs.h"

/* Ends a WITH statement whose parts `new_results` and `new_diffs` return the rows that they added
 * for the job numbered $1. `changes` are further assignments, each with its comma. */
#define COUNT_FINISHED_TASKS_SQL(changes)                                                          \
    " UPDATE jobs j SET " changes " done = j.done + n.done, cached = j.cached + n.cached,"         \
    "   skipped = j.skipped + n.skipped,"                                                          \
    "   pass = j.pass + n.pass, fail = j.fail + n.fail,"                                           \
    "   incomplete = j.incomplete + n.incomplete, error = j.error + n.error,"                      \
    "   differences = j.differences + (SELECT count(*) FROM new_diffs WHERE NOT same),"            \
    "   state = CASE WHEN j.done + n.done = j.tasks THEN 'done' ELSE 'running' END,"               \
    "   started_at = coalesce(j.started_at, clock_timestamp()),"                                   \
    "   finished_at = CASE WHEN j.done + n.done = j.tasks THEN clock_timestamp() END"              \
    " FROM (SELECT count(*) FILTER (WHERE ordinal = 0) AS done,"                                   \
    "         count(*) FILTER (WHERE ordinal = 0 AND cached) AS cached,"                           \
    "         count(*) FILTER (WHERE status = 'skipped') AS skipped,"                              \
    "         count(*) FILTER (WHERE status = 'pass') AS pass,"                                    \
    "         count(*) FILTER (WHERE status = 'fail') AS fail,"                                    \
    "         count(*) FILTER (WHERE status = 'incomplete') AS incomplete,"                        \
    "         count(*) FILTER (WHERE status = 'error') AS error"                                   \
    "       FROM new_results) n"                                                                   \
    " WHERE j.number = $1 AND n.done > 0"                                                          \
    " RETURNING CASE WHEN j.state = 'done' THEN pg_notify('" CHANNEL_ENDED "', j.id::text) END"

#endif
