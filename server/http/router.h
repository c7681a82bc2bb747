/* The table of routes. */
#ifndef SERVER_HTTP_ROUTER_H
#define SERVER_HTTP_ROUTER_H

#include "server/http/request.h"

enum { ROUTE_MAX_PARAMETERS = 11 };

typedef struct {
    const char *method, *path; /* `*` stands for one step of the path */
    token_role needs;
    request_handler *handler;
    bool takes_body;
    const char *parameters[ROUTE_MAX_PARAMETERS];
} route;

/* Finds the route, admits the caller, checks the parameters, and checks that the caller may see
 * each job that the path names. If it returns NULL it has answered. */
const route *router_find(request *call, const char *method, const char *path);

#endif
