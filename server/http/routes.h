/* The routes, which router.c lists with their paths. Before one is called, the router
 * has found each job that the path names. */
#ifndef SERVER_HTTP_ROUTES_H
#define SERVER_HTTP_ROUTES_H

#include "server/http/request.h"

/* route_submit.c */
request_handler route_submit;

/* route_jobs.c */
request_handler route_list_jobs;
request_handler route_count_jobs;
request_handler route_get_job;
request_handler route_cancel_job;
request_handler route_delete_job;

/* route_pages.c */
request_handler route_results;
request_handler route_diffs;
request_handler route_files;
request_handler route_count_files;
request_handler route_support;
request_handler route_whole;
request_handler route_axioms;

/* route_reports.c and route_events.c */
request_handler route_report;
request_handler route_compare;
request_handler route_events;

/* route_assets.c */
request_handler route_asset;
request_handler route_example;
request_handler route_openapi;
json_t *route_example_names(void); /* NULL if memory is out */

/* route_models.c */
request_handler route_list_models;
request_handler route_get_model;
request_handler route_store_model;
request_handler route_delete_model;

/* route_status.c */
request_handler route_capabilities;
request_handler route_health;
request_handler route_ready;
request_handler route_workers;
request_handler route_metrics;

#endif
