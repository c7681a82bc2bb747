#include "server/store/postgres/db.h"

#include "common/os/log.h"

#include <assert.h>
#include <endian.h>
#include <inttypes.h>
#include <libpq-events.h>
#include <stdlib.h>
#include <string.h>

enum { ARRAY_COUNT_OFFSET = 12, MOST_ROUTINES = 32, LARGE_MESSAGE_BYTES = 2 << 20 };

/* The statements that a connection has prepared, each named by its index. */
typedef struct {
    size_t count;
    const char *sql[MOST_ROUTINES];
    bool has_grown;
} routines;

static int own_routines(PGEventId event, void *details, void *unused)
{
    (void)unused;
    if (event == PGEVT_REGISTER) {
        PGconn *db = ((PGEventRegister *)details)->conn;
        PQsetInstanceData(db, own_routines, calloc(1, sizeof(routines)));
    } else if (event == PGEVT_CONNDESTROY) {
        free(PQinstanceData(((PGEventConnDestroy *)details)->conn, own_routines));
    }
    return true;
}

/* The queue goes from empty to a million rows before PostgreSQL updates its statistics, so scans
 * are turned off: every statement here has an index made for it. The timeouts release the locks of
 * a server that stalls or is cut off. */
static const char session_settings[] =
    "SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;"
    "SET max_parallel_workers_per_gather = 0; SET client_min_messages = warning;"
    "SET default_transaction_isolation = 'read committed'; SET TimeZone = 'UTC';"
    "SET idle_in_transaction_session_timeout = '60s'; SET tcp_keepalives_idle = 5;"
    "SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 5";

static bool fail(PGconn *db, const PGresult *rows, error_info *err)
{
    const char *message = PQresultErrorField(rows, PG_DIAG_MESSAGE_PRIMARY);
    if (!message)
        message = PQerrorMessage(db);
    return error_set(err, ERROR_SYSTEM, NO_POS, "database: %.*s", (int)strcspn(message, "\n"),
                     message);
}

static void log_notice(void *context, const char *message)
{
    (void)context;
    log_line("database: %.*s", (int)strcspn(message, "\n"), message);
}

/* libpq's own message would quote the text, with any password in it. */
static bool is_well_formed(const char *conninfo, error_info *err)
{
    PQconninfoOption *options = PQconninfoParse(conninfo, NULL);
    bool ok = options || !strpbrk(conninfo, "=:");
    PQconninfoFree(options);
    return ok || error_set(err, ERROR_SYSTEM, NO_POS,
                           "database: this is neither a postgresql:// URL nor KEYWORD=VALUE pairs");
}

PGconn *db_connect(const char *conninfo, error_info *err)
{
    if (!is_well_formed(conninfo, err))
        return NULL;
    /* What comes before `dbname` is a default, which `conninfo` may override. */
    const char *const keys[] = {
        "connect_timeout",  "tcp_user_timeout", "keepalives_idle", "keepalives_interval",
        "application_name", "dbname",           "client_encoding", NULL};
    const char *const values[] = {"10",     "15000", "5", "2", "phasecheck-server",
                                  conninfo, "UTF8",  NULL};
    PGconn *db = PQconnectdbParams(keys, values, true);
    PQregisterEventProc(db, own_routines, "routines", NULL);
    PQsetNoticeProcessor(db, log_notice, NULL);
    if (PQstatus(db) == CONNECTION_OK ? db_script(db, session_settings, err) : fail(db, NULL, err))
        return db;
    PQfinish(db);
    return NULL;
}

static void start_array(db_array *array)
{
    /* Dimensions, a flag that the reader ignores, the type, the count and the first index. */
    const uint32_t header[] = {1, 0, array->type, 0, 1};
    if (array->bytes.size == 0)
        for (size_t i = 0; i < sizeof header / sizeof *header; i++)
            bytes_add_u32(&array->bytes, header[i]);
}

void db_array_add(db_array *array, const void *data, size_t size)
{
    start_array(array);
    bytes_add_u32(&array->bytes, data ? (uint32_t)size : UINT32_MAX);
    if (data)
        bytes_add(&array->bytes, data, size);
    array->count++;
}

void db_array_add_text(db_array *array, const char *text)
{
    db_array_add(array, text, text ? strlen(text) : 0);
}

void db_array_add_integer(db_array *array, int64_t value)
{
    assert(array->type == DB_INT8 || array->type == DB_INT4 || array->type == DB_BOOL);
    uint64_t big = htobe64((uint64_t)value);
    size_t size = array->type == DB_INT8 ? 8 : array->type == DB_INT4 ? 4 : 1;
    db_array_add(array, (const char *)&big + sizeof big - size, size);
}

void db_arrays_clear(db_array *arrays, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bytes_free(&arrays[i].bytes);
        arrays[i].count = 0;
    }
}

void db_bind_text(db_params *params, const char *text)
{
    assert(params->count < DB_MAX_PARAMS);
    params->values[params->count++] = text;
}

const char *db_spell(char text[DB_NUMBER_BYTES], int64_t value)
{
    snprintf(text, DB_NUMBER_BYTES, "%" PRId64, value);
    return text;
}

void db_bind_integer(db_params *params, int64_t value)
{
    assert(params->count < DB_MAX_PARAMS);
    db_bind_text(params, db_spell(params->numbers[params->count], value));
}

void db_bind_bytes(db_params *params, const void *data, size_t size)
{
    db_bind_text(params, data);
    params->lengths[params->count - 1] = (int)size;
    params->formats[params->count - 1] = 1;
}

void db_bind_arrays(db_params *params, db_array *arrays, size_t count)
{
    for (db_array *array = arrays; array < arrays + count; array++) {
        assert(array->count == arrays->count); /* `unnest` would pad a short column with nulls */
        start_array(array);
        params->failed |= array->bytes.failed;
        uint32_t big = htobe32(array->count);
        if (!array->bytes.failed)
            memcpy(array->bytes.data + ARRAY_COUNT_OFFSET, &big, sizeof big);
        db_bind_bytes(params, array->bytes.data, array->bytes.size);
    }
}

static PGresult *accept_rows(PGconn *db, PGresult *rows, error_info *err)
{
    ExecStatusType status = PQresultStatus(rows);
    if (status == PGRES_TUPLES_OK || status == PGRES_COMMAND_OK)
        return rows;
    fail(db, rows, err);
    PQclear(rows);
    return NULL;
}

static PGresult *run_routine(PGconn *db, routines *known, const char *sql, const db_params *params)
{
    size_t index = 0;
    while (index < known->count && known->sql[index] != sql)
        index++;
    assert(index < MOST_ROUTINES);
    char name[24];
    snprintf(name, sizeof name, "routine%zu", index);
    if (index == known->count) {
        PGresult *prepared = PQprepare(db, name, sql, params->count, NULL);
        if (PQresultStatus(prepared) != PGRES_COMMAND_OK)
            return prepared;
        PQclear(prepared);
        known->sql[known->count++] = sql;
    }
    return PQexecPrepared(db, name, params->count, params->values, params->lengths, params->formats,
                          1);
}

static bool is_large_exchange(const db_params *params, const PGresult *rows)
{
    size_t sent = 0;
    for (int i = 0; i < params->count; i++)
        sent += params->formats[i] || !params->values[i] ? (size_t)params->lengths[i]
                                                         : strlen(params->values[i]);
    bool may_have_large_row = rows && PQresultMemorySize(rows) > LARGE_MESSAGE_BYTES;
    for (int row = 0; may_have_large_row && row < PQntuples(rows); row++) {
        size_t received = 0;
        for (int column = 0; column < PQnfields(rows); column++)
            received += db_bytes(rows, row, column).size;
        if (received > LARGE_MESSAGE_BYTES)
            return true;
    }
    return sent > LARGE_MESSAGE_BYTES;
}

bool db_has_grown(const PGconn *db)
{
    const routines *known = PQinstanceData(db, own_routines);
    return known && known->has_grown;
}

PGresult *db_query(PGconn *db, const char *sql, const db_params *params, error_info *err)
{
    static const db_params none;
    params = params ? params : &none;
    if (params->failed) {
        error_no_memory(err);
        return NULL;
    }
    routines *known = PQinstanceData(db, own_routines);
    PGresult *rows = known && params->is_routine
                         ? run_routine(db, known, sql, params)
                         : PQexecParams(db, sql, params->count, NULL, params->values,
                                        params->lengths, params->formats, 1);
    if (known)
        known->has_grown |= is_large_exchange(params, rows);
    return accept_rows(db, rows, err);
}

bool db_clear(PGresult *rows)
{
    bool ok = rows != NULL;
    PQclear(rows);
    return ok;
}

bool db_execute(PGconn *db, const char *sql, const db_params *params, error_info *err)
{
    return db_clear(db_query(db, sql, params, err));
}

bool db_count(PGconn *db, const char *sql, const db_params *params, int64_t *count, error_info *err)
{
    PGresult *rows = db_query(db, sql, params, err);
    *count = rows ? strtoll(PQcmdTuples(rows), NULL, 10) : 0;
    return db_clear(rows);
}

bool db_exists(PGconn *db, const char *sql, const db_params *params, bool *exists, error_info *err)
{
    int64_t count = 0;
    bool ok = db_count(db, sql, params, &count, err);
    *exists = count > 0;
    return ok;
}

bool db_query_integer(PGconn *db, const char *sql, const db_params *params, int64_t *value,
                      error_info *err)
{
    PGresult *rows = db_query(db, sql, params, err);
    *value = rows ? db_integer(rows, 0, 0) : 0;
    return db_clear(rows);
}

bool db_query_line(PGconn *db, const char *sql, const db_params *params, byte_buffer *out,
                   error_info *err)
{
    PGresult *rows = db_query(db, sql, params, err);
    if (rows)
        bytes_add_format(out, "%s\n", db_text(rows, 0, 0));
    return db_clear(rows) && (!out->failed || error_no_memory(err));
}

bool db_script(PGconn *db, const char *sql, error_info *err)
{
    return db_clear(accept_rows(db, PQexec(db, sql), err));
}

bool db_end_transaction(PGconn *db, bool ok, error_info *err)
{
    /* COMMIT of a failed transaction would report success. */
    assert(!ok || PQtransactionStatus(db) != PQTRANS_INERROR);
    if (ok)
        return db_script(db, "COMMIT", err);
    PQclear(PQexec(db, "ROLLBACK"));
    return false;
}

byte_span db_bytes(const PGresult *rows, int row, int column)
{
    assert(row >= 0 && row < PQntuples(rows) && column < PQnfields(rows));
    return (byte_span){PQgetvalue(rows, row, column), (size_t)PQgetlength(rows, row, column)};
}

int64_t db_integer(const PGresult *rows, int row, int column)
{
    byte_span big = db_bytes(rows, row, column);
    assert(big.size <= sizeof(int64_t));
    uint64_t value = big.size > 0 && big.data[0] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < big.size; i++)
        value = value << 8 | (uint8_t)big.data[i];
    return (int64_t)value;
}

const char *db_text(const PGresult *rows, int row, int column)
{
    assert(row >= 0 && row < PQntuples(rows) && column < PQnfields(rows));
    return PQgetisnull(rows, row, column) ? NULL : PQgetvalue(rows, row, column);
}
