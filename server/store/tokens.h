/* Bearer tokens. The database has only their hashes. */
#ifndef SERVER_STORE_TOKENS_H
#define SERVER_STORE_TOKENS_H

#include "server/store/db.h"

/* Each role may do what those before it may. */
typedef enum { ROLE_NONE, ROLE_READ, ROLE_SUBMIT, ROLE_ADMIN } token_role;

enum { TOKEN_NAME_BYTES = 64, TOKEN_SECRET_BYTES = 72 };

typedef struct {
    uint64_t rate; /* requests a minute */
    uint64_t queued, stored_mib;
} token_limits;

typedef struct {
    int32_t number; /* 0 for the anonymous user of a service with no tokens, who has no limits */
    char name[TOKEN_NAME_BYTES + 1];
    token_role role;
    token_limits limits;
} token;

token_role tokens_role_named(const char *name); /* ROLE_NONE if there is none */
const char *tokens_role_name(token_role role);

/* Fills `secret`. A name can be used again once it is revoked, and then keeps its jobs. */
bool tokens_create(PGconn *db, const token *wanted, char secret[TOKEN_SECRET_BYTES],
                   error_info *err);

/* Gives the holder of `secret`, which may be NULL: the anonymous admin if there has never been a
 * token, and otherwise one with ROLE_NONE if it is unknown or revoked. */
bool tokens_identify(PGconn *db, const char *secret, token *holder, error_info *err);

#endif
