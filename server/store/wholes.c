#include "server/store/wholes.h"

#include "common/os/log.h"
#include "common/result/abridged.h"
#include "server/store/queue.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define OF_LEASE " WHERE job = $1 AND position = $2 AND attempt = $3"

bool wholes_receive(PGconn *db, const wire_part *part, error_info *err)
{
    db_params *params = DB_ROUTINE(DB_LEASE(part->lease), DB_INT(part->start));
    db_bind_bytes(params, part->text.data, part->text.size);
    return db_execute(db,
                      "INSERT INTO arriving_parts SELECT job, position, attempt, $4, sha256($5), $5"
                      " FROM queue" OF_LEASE " ON CONFLICT DO NOTHING",
                      params, err);
}

/* A whole text's id is a hash of what the server received, so a worker cannot choose it. The
 * abridged body contains that id, so the body's hash also identifies the whole text. */
static const char store_sql[] =
    "WITH parts AS (SELECT * FROM arriving_parts" OF_LEASE
    "   AND start >= $4::int4 AND start < $4::int4 + $5::int4),"
    " named AS (SELECT sha256($6::bytea || string_agg(digest, '' ORDER BY start)) AS whole"
    "   FROM parts),"
    " made AS MATERIALIZED (SELECT whole, $6::bytea || convert_to(format("
    "   ',\"whole\":{\"id\":\"%s\",\"bytes\":%s}}', encode(whole, 'hex'), $5), 'UTF8') AS body"
    "   FROM named),"
    " new AS (INSERT INTO documents SELECT sha256(body), length(body),"
    "   convert_from(body, 'UTF8')::json, whole, $5 FROM made"
    "   ON CONFLICT DO NOTHING RETURNING whole),"
    " moved AS (INSERT INTO document_parts SELECT whole, start - $4, body FROM new, parts)"
    " SELECT body FROM made";

static bool store_one(PGconn *db, wire_lease lease, int64_t start, uint32_t size, byte_span *json,
                      arena *mem, error_info *err)
{
    if (size == 0)
        return true;
    db_params *params = DB_PARAMS(DB_LEASE(lease), DB_INT(start), DB_INT(size));
    db_bind_bytes(params, json->data, json->size - 1);
    PGresult *rows = db_query(db, store_sql, params, err);
    if (!rows)
        return false;
    byte_span body = db_bytes(rows, 0, 0);
    *json = (byte_span){arena_copy(mem, body.data, body.size, 1), body.size};
    PQclear(rows);
    return json->data || error_no_memory(err);
}

bool wholes_store(PGconn *db, wire_report *report, arena *mem, bool *is_whole, int64_t *bytes,
                  error_info *err)
{
    int64_t total = 0;
    for (size_t i = 0; i < report->results.count; i++)
        total += report->results.items[i].whole_size + report->results.items[i].diff_whole_size;
    *is_whole = true;
    if (total == 0)
        return true;
    const db_params *lease = DB_PARAMS(DB_LEASE(report->lease));
    int64_t arrived = 0;
    bool ok = db_query_integer(db, "SELECT sum(length(body)) FROM arriving_parts" OF_LEASE, lease,
                               &arrived, err);
    *is_whole = arrived == total;
    int64_t start = 0;
    for (size_t i = 0; ok && *is_whole && i < report->results.count; i++) {
        wire_result *each = &report->results.items[i];
        ok = store_one(db, report->lease, start, each->whole_size, &each->json, mem, err) &&
             store_one(db, report->lease, start + each->whole_size, each->diff_whole_size,
                       &each->diff_json, mem, err);
        start += each->whole_size + each->diff_whole_size;
    }
    *bytes += start;
    return ok && db_execute(db, "DELETE FROM arriving_parts" OF_LEASE, lease, err);
}

bool wholes_drop_abandoned(PGconn *db, error_info *err)
{
    return db_script(db,
                     "DELETE FROM arriving_parts a WHERE NOT EXISTS (SELECT FROM queue"
                     " WHERE job = a.job AND position = a.position AND attempt = a.attempt"
                     " OFFSET 0)",
                     err);
}

#define IN_JOB(table)                                                                              \
    " EXISTS (SELECT FROM " table " WHERE document = hash"                                         \
    "   AND job + 0 = (SELECT rows_of FROM jobs WHERE id = $1) OFFSET 0)"

bool wholes_find(PGconn *db, const char *job, const char *id, bool *found, error_info *err)
{
    *found = false;
    if (strlen(id) != WHOLE_ID_LENGTH || strspn(id, "0123456789abcdef") != WHOLE_ID_LENGTH)
        return true;
    return db_exists(db,
                     "SELECT FROM documents WHERE whole = decode($2, 'hex')"
                     " AND (" IN_JOB("task_results") " OR" IN_JOB("task_diffs") ")",
                     DB_PARAMS(job, id), found, err);
}

typedef struct {
    pool *connections;
    char id[WHOLE_ID_LENGTH + 1];
    int64_t at, end; /* `end` is 0 until the first part is read */
    PGresult *part;
    byte_span rest; /* the unread bytes of `part` */
} whole_reader;

static bool fetch_part(whole_reader *self, error_info *err)
{
    static const char sql[] =
        "SELECT body, (SELECT whole_size FROM documents WHERE whole = decode($1, 'hex'))"
        " FROM document_parts WHERE whole = decode($1, 'hex') AND start = $2";
    PQclear(self->part);
    PGconn *db = pool_take(self->connections, err);
    self->part = db ? db_query(db, sql, DB_ROUTINE(self->id, DB_INT(self->at)), err) : NULL;
    pool_give(self->connections, db);
    if (PQntuples(self->part) == 0)
        return self->part && error_set(err, ERROR_SYSTEM, NO_POS, "its job was deleted meanwhile");
    self->rest = db_bytes(self->part, 0, 0);
    self->end = db_integer(self->part, 0, 1) - 1;
    return true;
}

static ssize_t read_whole(void *context, char *out, size_t room)
{
    whole_reader *self = context;
    error_info err;
    if (self->end > 0 && self->at == self->end)
        return 0;
    if (self->rest.size == 0 && !fetch_part(self, &err)) {
        log_line("cannot read a large result: %s", err.message);
        errno = EIO;
        return -1;
    }
    size_t size = room < self->rest.size ? room : self->rest.size;
    size = (int64_t)size < self->end - self->at ? size : (size_t)(self->end - self->at);
    memcpy(out, self->rest.data, size);
    self->rest = (byte_span){self->rest.data + size, self->rest.size - size};
    self->at += (int64_t)size;
    return (ssize_t)size;
}

static int close_whole(void *context)
{
    whole_reader *self = context;
    PQclear(self->part);
    free(self);
    return 0;
}

FILE *wholes_open(pool *connections, const char *id)
{
    whole_reader *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->connections = connections;
    snprintf(self->id, sizeof self->id, "%s", id);
    FILE *file =
        fopencookie(self, "r", (cookie_io_functions_t){.read = read_whole, .close = close_whole});
    if (!file)
        free(self);
    return file;
}
