/* The routes, which http.c lists with their paths. Each answers its request before it returns, and
 * so returns false (see request.h). */
#ifndef SERVER_HTTP_ROUTES_H
#define SERVER_HTTP_ROUTES_H

#include "server/http/request.h"

/* route_submit.c */
bool route_submit(request *call);

/* route_jobs.c */
bool route_list_jobs(request *call);
bool route_get_job(request *call);
bool route_cancel_job(request *call);
bool route_delete_job(request *call);
bool route_results(request *call);
bool route_diffs(request *call);

/* route_models.c */
bool route_list_models(request *call);
bool route_get_model(request *call);
bool route_store_model(request *call);
bool route_delete_model(request *call);

/* route_status.c */
bool route_index(request *call);
bool route_health(request *call);
bool route_ready(request *call);
bool route_workers(request *call);
bool route_metrics(request *call);

#endif
