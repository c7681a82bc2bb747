/* This process's counters, which start at zero. Any thread may add to them. */
#ifndef SERVER_RUNTIME_METRICS_H
#define SERVER_RUNTIME_METRICS_H

#include "server/store/postgres/db.h"

#include <stdatomic.h>

enum { METRICS_STATUSES = 600, METRICS_BUCKETS = 9 };

typedef struct {
    atomic_uint_least64_t responses[METRICS_STATUSES];
    atomic_uint_least64_t durations[METRICS_BUCKETS], microseconds;
    atomic_uint_least64_t reports, lapses, refused_workers, database_failures, cut_connections;
    atomic_int connections;
} metrics;

void metrics_count_response(metrics *counts, unsigned status, double seconds);

/* Appends these counts and the state of the queue, in Prometheus's text format. */
bool metrics_write(const metrics *counts, PGconn *db, byte_buffer *out, error_info *err);

#endif
