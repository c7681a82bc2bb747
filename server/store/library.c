#include "server/store/library.h"

#include <stdlib.h>

bool library_put(PGconn *db, const char *team, const source_text *model, const json_t *description,
                 bool *created, error_info *err)
{
    char *json = json_dumps(description, JSON_COMPACT);
    db_params params = {.failed = !json};
    db_bind_text(&params, model->name);
    db_bind_bytes(&params, model->size > 0 ? model->text : "", model->size);
    db_bind_text(&params, json);
    db_bind_text(&params, team);
    int64_t is_new = 0;
    bool ok =
        db_query_integer(db,
                         "INSERT INTO models (name, content, description, team)"
                         " VALUES ($1, $2, $3, $4) ON CONFLICT (team, name)"
                         " DO UPDATE SET content = $2, description = $3, updated_at = now()"
                         " RETURNING NOT EXISTS (SELECT FROM models WHERE name = $1 AND team = $4)",
                         &params, &is_new, err);
    free(json);
    *created = is_new;
    return ok;
}

#define NAMED_MODEL_SQL " FROM models WHERE team = $1 AND name = $2"

bool library_measure(PGconn *db, const char *team, const char *name, size_t *bytes, error_info *err)
{
    int64_t size = 0;
    bool ok = db_query_integer(db, "SELECT sum(octet_length(content))" NAMED_MODEL_SQL,
                               DB_PARAMS(team, name), &size, err);
    *bytes = (size_t)size;
    return ok;
}

bool library_get(PGconn *db, const char *team, const char *name, json_t **model, error_info *err)
{
    PGresult *rows =
        db_query(db, "SELECT description, content" NAMED_MODEL_SQL, DB_PARAMS(team, name), err);
    bool found = PQntuples(rows) > 0;
    *model = found ? json_loads(db_text(rows, 0, 0), 0, NULL) : NULL;
    if (found && json_object_set_new(*model, "content", json_string(db_text(rows, 0, 1))) != 0) {
        json_decref(*model);
        *model = NULL;
    }
    return db_clear(rows) && (!found || *model || error_no_memory(err));
}

bool library_list(PGconn *db, const char *team, json_t *models, error_info *err)
{
    PGresult *rows = db_query(db, "SELECT description FROM models WHERE team = $1 ORDER BY name",
                              DB_PARAMS(team), err);
    bool ok = true;
    for (int row = 0; ok && row < PQntuples(rows); row++)
        ok = json_array_append_new(models, json_loads(db_text(rows, row, 0), 0, NULL)) == 0 ||
             error_no_memory(err);
    return db_clear(rows) && ok;
}

bool library_delete(PGconn *db, const char *team, const char *name, bool *found, error_info *err)
{
    return db_exists(db, "DELETE" NAMED_MODEL_SQL, DB_PARAMS(team, name), found, err);
}
