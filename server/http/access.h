/* Who may make a request. A function here that returns false has answered it. */
#ifndef SERVER_HTTP_ACCESS_H
#define SERVER_HTTP_ACCESS_H

#include "server/http/request.h"

/* Sets the request's `caller`, unless the route needs ROLE_NONE. */
bool access_admit(request *call, token_role needed);

/* For a request that has waited, since its token may have been revoked in the meantime. */
bool access_confirm(request *call);

/* To a caller who may not see a job, there is no such job. The router asks this about every job in
 * a path, so a route need not. */
bool access_find_job(request *call, const char *id);

/* Only a job's owner, or an admin, may change it. */
bool access_may_change(request *call, const json_t *job);

#endif
