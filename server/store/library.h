/* The models that each team has stored under a name. A job copies the ones that it uses. */
#ifndef SERVER_STORE_LIBRARY_H
#define SERVER_STORE_LIBRARY_H

#include "common/base/source.h"
#include "server/store/postgres/db.h"

#include <jansson.h>

bool library_put(PGconn *db, const char *team, const source_text *model, const json_t *description,
                 bool *created, error_info *err);

/* Gives the description with the text as its "content", or NULL if there is no such model. */
bool library_get(PGconn *db, const char *team, const char *name, json_t **model, error_info *err);

/* Appends each description to an array, by name. */
bool library_list(PGconn *db, const char *team, json_t *models, error_info *err);

bool library_delete(PGconn *db, const char *team, const char *name, bool *found, error_info *err);

/* The size of its text, or 0 if there is no such model. */
bool library_measure(PGconn *db, const char *team, const char *name, size_t *bytes,
                     error_info *err);

#endif
