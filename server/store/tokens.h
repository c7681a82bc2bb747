/* Bearer tokens. The database has only their hashes. */
#ifndef SERVER_STORE_TOKENS_H
#define SERVER_STORE_TOKENS_H

#include "server/store/postgres/db.h"

/* Each role may do what those before it may. */
typedef enum { ROLE_NONE, ROLE_READ, ROLE_SUBMIT, ROLE_ADMIN } token_role;

/* The team of a service with no tokens, and of all that was stored before there were teams. */
#define DEFAULT_TEAM "default"

enum { TOKEN_NAME_BYTES = 64, TOKEN_SECRET_BYTES = 72 };

typedef struct {
    uint64_t rate; /* requests a minute */
    uint64_t queued, stored_mib;
    uint64_t priority; /* the highest that it may ask for */
} token_limits;

typedef struct {
    int32_t number; /* 0 for the anonymous user of a service with no tokens, who has no limits */
    char name[TOKEN_NAME_BYTES + 1], team[TOKEN_NAME_BYTES + 1];
    token_role role;
    bool is_reader; /* it sees all jobs of its team, and not only its own */
    token_limits limits;
} token;

token_role tokens_role_named(const char *name); /* ROLE_NONE if there is none */
const char *tokens_role_name(token_role role);

/* Fills `secret`. A revoked name can be used again, and then owns its earlier jobs in that team. An
 * empty team means the name's last team, or else the default team. */
bool tokens_create(PGconn *db, const token *wanted, char secret[TOKEN_SECRET_BYTES],
                   error_info *err);

/* Gives the holder of `secret`, which may be NULL: the anonymous admin if there has never been a
 * token, and otherwise one with ROLE_NONE if it is unknown or revoked. */
bool tokens_identify(PGconn *db, const char *secret, token *holder, error_info *err);

#endif
