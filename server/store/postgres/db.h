/* Talking to PostgreSQL. Every value travels as a parameter, never inside a statement's text.
 * A connection belongs to one thread at a time. Every failure is an ERROR_SYSTEM. */
#ifndef SERVER_STORE_POSTGRES_DB_H
#define SERVER_STORE_POSTGRES_DB_H

#include "common/base/bytes.h"
#include "common/base/error.h"

#include <libpq-fe.h>

enum { DB_MAX_PARAMS = 20, DB_NUMBER_BYTES = 24, DB_HASH_BYTES = 32 };

/* Keys of advisory locks, apart from those of jobs, which are single numbers. The first is held
 * shared to add a reference to stored content, and exclusively to free content. The last keeps two
 * servers from reviewing the waits for workers at once. */
#define DB_CONTENT_LOCK "1, 0"
#define DB_QUOTA_LOCKS "2"
#define DB_NEEDS_LOCK "3, 0"

/* `conninfo` is a URL or a keyword string, as libpq takes them. Close it with PQfinish. */
PGconn *db_connect(const char *conninfo, error_info *err);

/* Whether the connection has carried a large statement or row. libpq's buffers never shrink, so
 * such a connection is best closed. */
bool db_has_grown(const PGconn *db);

/* PostgreSQL's fixed numbers for its types. */
typedef enum { DB_BOOL = 16, DB_BYTEA = 17, DB_INT8 = 20, DB_INT4 = 23, DB_TEXT = 25 } db_type;

/* A one-dimensional array in PostgreSQL's binary form: a column of a batch, for `unnest`. */
typedef struct {
    db_type type;
    uint32_t count;
    byte_buffer bytes;
} db_array;

void db_array_add(db_array *array, const void *data, size_t size); /* NULL adds a null */
void db_array_add_text(db_array *array, const char *text);         /* likewise */
void db_array_add_integer(db_array *array, int64_t value);         /* or a boolean */
void db_arrays_clear(db_array *arrays, size_t count);

/* The parameters $1, $2, ... of one statement. Zeroed, there are none. Values are borrowed. */
typedef struct {
    int count;
    bool failed;
    /* The statement is a constant that runs often, and whose best plan does not depend on its
     * values. Each connection then plans it once. */
    bool is_routine;
    const char *values[DB_MAX_PARAMS];
    int lengths[DB_MAX_PARAMS], formats[DB_MAX_PARAMS];
    char numbers[DB_MAX_PARAMS][DB_NUMBER_BYTES];
} db_params;

/* Parameters that are texts or DB_INTs, where NULL is a null. More may be bound after them. These
 * and DB_INT last until the end of the enclosing block. */
#define DB_PARAMS(...) DB_MAKE_PARAMS(false, __VA_ARGS__)
#define DB_ROUTINE(...) DB_MAKE_PARAMS(true, __VA_ARGS__)
#define DB_MAKE_PARAMS(routine, ...)                                                               \
    (&(db_params){sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *), .is_routine = (routine), \
                  .values = {__VA_ARGS__}})
#define DB_INT(value) db_spell((char[DB_NUMBER_BYTES]){""}, (int64_t)(value)) /* or a boolean */
const char *db_spell(char text[DB_NUMBER_BYTES], int64_t value);

void db_bind_text(db_params *params, const char *text); /* NULL is a null */
void db_bind_integer(db_params *params, int64_t value); /* or a boolean */
void db_bind_bytes(db_params *params, const void *data, size_t size);
void db_bind_arrays(db_params *params, db_array *arrays, size_t count);

/* Runs one statement; `params` may be NULL. The rows are in binary form, for the getters below, and
 * the caller frees them with PQclear. */
PGresult *db_query(PGconn *db, const char *sql, const db_params *params, error_info *err);
/* Frees the rows, and tells whether the statement that gave them succeeded. */
bool db_clear(PGresult *rows);
bool db_execute(PGconn *db, const char *sql, const db_params *params, error_info *err);

/* Also counts the rows that the statement gave or changed. */
bool db_count(PGconn *db, const char *sql, const db_params *params, int64_t *count,
              error_info *err);

/* Also tells whether there was any such row. */
bool db_exists(PGconn *db, const char *sql, const db_params *params, bool *exists, error_info *err);

/* These are for a statement that always gives one value. The second appends its text as a line. */
bool db_query_integer(PGconn *db, const char *sql, const db_params *params, int64_t *value,
                      error_info *err);
bool db_query_line(PGconn *db, const char *sql, const db_params *params, byte_buffer *out,
                   error_info *err);

/* Runs any number of statements that have no parameters. */
bool db_script(PGconn *db, const char *sql, error_info *err);

/* Commits if `ok`, and otherwise rolls back. Returns whether it committed. */
bool db_end_transaction(PGconn *db, bool ok, error_info *err);

/* The results point into `rows`. A null reads as 0, NULL, or an empty span. */
int64_t db_integer(const PGresult *rows, int row, int column); /* or a boolean */
const char *db_text(const PGresult *rows, int row, int column);
byte_span db_bytes(const PGresult *rows, int row, int column);

#endif
