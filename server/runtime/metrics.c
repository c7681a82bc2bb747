#include "server/runtime/metrics.h"

#include "common/os/process.h"
#include "common/protocol/build_id.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

static const double bucket_seconds[METRICS_BUCKETS] = {0.001, 0.005, 0.025, 0.1,     0.5,
                                                       2.5,   10,    60,    INFINITY};

/* The same on every server of a database. */
static const struct {
    const char *name, *help;
} gauges[] = {
    {"jobs_open", "Jobs that are queued or running."},
    {"tasks_unfinished", "Tasks of open jobs that have no results yet."},
    {"oldest_open_job_seconds", "Age of the oldest open job."},
    {"tasks_leased", "Tasks that a worker holds."},
    {"workers", "Workers heard from within a lease."},
    {"worker_threads", "Threads of those workers."},
    {"worker_builds", "Different builds among those workers."},
    {"database_bytes", "Size of the database."},
};

static const char gauges_sql[] =
    "SELECT * FROM (SELECT count(*), sum(tasks - done), extract(epoch FROM now() - "
    "min(created_at))::int8"
    "   FROM jobs WHERE state IN ('queued', 'running')) j,"
    " (SELECT count(*) FROM queue WHERE expires IS NOT NULL) q,"
    " (SELECT count(*), sum(threads), count(DISTINCT build) FROM workers) w,"
    " pg_database_size(current_database())";

void metrics_count_response(metrics *counts, unsigned status, double seconds)
{
    size_t bucket = 0;
    while (seconds > bucket_seconds[bucket])
        bucket++;
    counts->responses[status % METRICS_STATUSES]++;
    counts->durations[bucket]++;
    counts->microseconds += (uint64_t)(seconds * 1e6);
}

static void declare(byte_buffer *out, const char *name, const char *type, const char *help)
{
    bytes_add_format(out, "# HELP phasecheck_%s %s\n# TYPE phasecheck_%s %s\n", name, help, name,
                     type);
}

static void write_one(byte_buffer *out, const char *name, const char *type, uint64_t value,
                      const char *help)
{
    declare(out, name, type, help);
    bytes_add_format(out, "phasecheck_%s %" PRIu64 "\n", name, value);
}

static void write_http(const metrics *counts, byte_buffer *out)
{
    declare(out, "http_responses_total", "counter", "Responses, by status.");
    for (unsigned status = 0; status < METRICS_STATUSES; status++)
        if (counts->responses[status] > 0 || status == 503)
            bytes_add_format(out, "phasecheck_http_responses_total{code=\"%u\"} %" PRIu64 "\n",
                             status, atomic_load(&counts->responses[status]));
    declare(out, "http_duration_seconds", "histogram",
            "From a whole request to its answer, without waits for a job.");
    uint64_t total = 0;
    for (size_t i = 0; i < METRICS_BUCKETS; i++) {
        char bound[16] = "+Inf";
        if (isfinite(bucket_seconds[i]))
            snprintf(bound, sizeof bound, "%g", bucket_seconds[i]);
        total += counts->durations[i];
        bytes_add_format(out, "phasecheck_http_duration_seconds_bucket{le=\"%s\"} %" PRIu64 "\n",
                         bound, total);
    }
    bytes_add_format(out,
                     "phasecheck_http_duration_seconds_sum %f\n"
                     "phasecheck_http_duration_seconds_count %" PRIu64 "\n",
                     (double)counts->microseconds / 1e6, total);
    write_one(out, "http_connections", "gauge", (uint64_t)counts->connections, "Open connections.");
    write_one(out, "http_cut_connections_total", "counter", counts->cut_connections,
              "Connections closed for being slow or idle.");
}

bool metrics_write(const metrics *counts, PGconn *db, byte_buffer *out, error_info *err)
{
    PGresult *rows = db_query(db, gauges_sql, NULL, err);
    if (!rows)
        return false;
    for (int i = 0; i < (int)(sizeof gauges / sizeof *gauges); i++)
        write_one(out, gauges[i].name, "gauge", (uint64_t)db_integer(rows, 0, i), gauges[i].help);
    PQclear(rows);
    declare(out, "build_info", "gauge", "Always 1.");
    bytes_add_format(out, "phasecheck_build_info{version=\"%s\",build=\"%s\"} 1\n",
                     PHASECHECK_VERSION, build_id);
    write_one(out, "reports_total", "counter", counts->reports,
              "Reports on tasks from workers, with late and repeated ones.");
    write_one(out, "lapsed_leases_total", "counter", counts->lapses, "Leases that ran out.");
    write_one(out, "refused_workers_total", "counter", counts->refused_workers,
              "Refusals of a worker's key, version or message.");
    write_one(out, "database_failures_total", "counter", counts->database_failures,
              "Failures of the database while serving workers.");
    write_one(out, "resident_bytes", "gauge", process_resident_bytes(getpid()),
              "Memory of this process.");
    write_http(counts, out);
    return !out->failed || error_no_memory(err);
}
