/* The routes, which router.c lists with their paths. Each answers its request before it returns,
 * and so returns false (see request.h). */
#ifndef SERVER_HTTP_ROUTES_H
#define SERVER_HTTP_ROUTES_H

#include "server/http/request.h"

/* route_submit.c */
bool route_submit(request *call);

/* route_jobs.c */
bool route_list_jobs(request *call);
bool route_count_jobs(request *call);
bool route_get_job(request *call);
bool route_cancel_job(request *call);
bool route_delete_job(request *call);

/* route_pages.c */
bool route_results(request *call);
bool route_diffs(request *call);
bool route_files(request *call);
bool route_count_files(request *call);
bool route_support(request *call);
bool route_whole(request *call);
bool route_axioms(request *call);

/* route_reports.c and route_events.c */
bool route_report(request *call);
bool route_compare(request *call);
bool route_events(request *call);

/* route_assets.c */
bool route_dashboard(request *call);
bool route_asset(request *call);
bool route_example(request *call);
bool route_openapi(request *call);
json_t *route_example_names(void); /* NULL if memory is out */

/* route_models.c */
bool route_list_models(request *call);
bool route_get_model(request *call);
bool route_store_model(request *call);
bool route_delete_model(request *call);

/* route_status.c */
bool route_capabilities(request *call);
bool route_health(request *call);
bool route_ready(request *call);
bool route_workers(request *call);
bool route_metrics(request *call);

#endif
