/* phasecheck-server: starts the parts in order, watches its child processes, and stops the parts in
 * the opposite order. */
#include "common/os/log.h"
#include "common/protocol/build_id.h"
#include "server/admin/admin.h"
#include "server/broker/broker.h"
#include "server/http/http.h"
#include "server/runtime/cluster.h"
#include "server/runtime/local_workers.h"
#include "server/runtime/retention.h"
#include "server/store/keys.h"
#include "server/store/postgres/migrate.h"

#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, POOL_SIZE = 12, SUPERVISE_NANOSECONDS = 100000000 };

typedef struct {
    settings config;
    char url[ADDRESS_URL_BYTES], endpoint[ADDRESS_URL_BYTES];
    datadir data;
    int listener, broker_listener;
    job_notify notifier;
    metrics counts;
    cluster *private_cluster;
    broker *workers;
    local_workers *local_workers;
    pool *connections;
    retention *cleanup;
    http_server *http;
} server;

/* Ports come before the database, so that a clash is reported at once. */
static bool claim_resources(server *self, error_info *err)
{
    settings *config = &self->config;
    if (!config->database[0] && !datadir_open(&self->data, config->data, err))
        return false;
    self->listener = address_listen(&config->listen, err);
    self->broker_listener = self->listener >= 0 ? address_listen(&config->broker, err) : -1;
    address_format(&config->listen, config->tls_cert ? "https" : "http", self->url);
    address_format(&config->broker, "tcp", self->endpoint);
    return self->broker_listener >= 0;
}

static bool check_credentials(const server *self, PGconn *db, error_info *err)
{
    credential_summary credentials;
    if (!keys_summarize(db, &credentials, err))
        return false;
    if (settings_is_exposed(&self->config) && !credentials.has_live_token)
        return error_set(
            err, ERROR_USAGE, NO_POS,
            "beyond loopback, or behind a proxy, the server needs a token: run "
            "`phasecheck-server token create NAME` with the same --data or --database");
    if (!address_is_loopback(&self->config.broker) && !credentials.has_live_key)
        return error_set(err, ERROR_USAGE, NO_POS,
                         "beyond loopback, workers need a key: run `phasecheck-server key create "
                         "NAME --out FILE` with the same --data or --database");
    if (!address_is_loopback(&self->config.listen) && !self->config.tls_cert)
        log_line("HTTP is not encrypted, and tokens cross the network: give --tls-cert, or put a "
                 "proxy in front");
    return true;
}

static const char *open_database(server *self, error_info *err)
{
    const char *conninfo = self->config.database;
    if (!conninfo[0]) {
        self->private_cluster = cluster_create(&self->data, self->config.postgres_bin, err);
        conninfo = self->private_cluster ? cluster_conninfo(self->private_cluster) : NULL;
    }
    PGconn *db = conninfo ? db_connect(conninfo, err) : NULL;
    bool ok = db && migrate_database(db, err) && check_credentials(self, db, err);
    PQfinish(db);
    return ok ? conninfo : NULL;
}

static bool start_workers(server *self, const char *conninfo, error_info *err)
{
    const settings *config = &self->config;
    broker_plan plan = {.endpoint = self->endpoint,
                        .conninfo = conninfo,
                        .terms = {(uint32_t)config->lease_seconds, (uint32_t)config->max_lapses,
                                  (uint32_t)config->max_worker_wait},
                        .notifier = &self->notifier,
                        .counts = &self->counts};
    self->workers = broker_start(&plan, &self->broker_listener, err);
    if (self->workers)
        self->local_workers =
            local_workers_create(config, broker_local_endpoint(self->workers), err);
    return self->local_workers != NULL;
}

static bool start(server *self, error_info *err)
{
    const char *conninfo = claim_resources(self, err) ? open_database(self, err) : NULL;
    if (!conninfo || !start_workers(self, conninfo, err))
        return false;
    self->connections = pool_create(conninfo, POOL_SIZE);
    if (!self->connections)
        return error_no_memory(err);
    self->cleanup = retention_start(self->connections, self->config.keep_days, err);
    http_context routes = {&self->config, self->connections, &self->notifier, self->endpoint,
                           &self->counts};
    self->http = self->cleanup ? http_start(&routes, self->listener, err) : NULL;
    if (self->http)
        self->listener = -1;
    return self->http != NULL;
}

static void announce(const server *self)
{
    if (self->private_cluster)
        datadir_publish(&self->data, self->url, self->endpoint);
    printf("phasecheck-server is listening on %s, and for workers on %s\n", self->url,
           self->endpoint);
    fflush(stdout);
}

static void supervise(server *self, const sigset_t *stops)
{
    const struct timespec interval = {.tv_nsec = SUPERVISE_NANOSECONDS};
    while (sigtimedwait(stops, NULL, &interval) < 0) {
        if (self->private_cluster)
            cluster_supervise(self->private_cluster);
        local_workers_supervise(self->local_workers);
        http_supervise(self->http);
    }
    log_line("stopping");
}

static void stop(server *self)
{
    job_notify_close(&self->notifier);
    http_stop(self->http);
    if (self->listener >= 0)
        close(self->listener);
    if (self->broker_listener >= 0)
        close(self->broker_listener);
    retention_stop(self->cleanup);
    pool_destroy(self->connections);
    local_workers_destroy(self->local_workers);
    broker_destroy(self->workers);
    cluster_destroy(self->private_cluster);
    datadir_close(&self->data);
}

static int exit_status_of(const error_info *err)
{
    return err->code == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}

static int serve(const settings *config)
{
    /* Blocked before any thread starts, so that only `supervise` takes them. */
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    sigprocmask(SIG_BLOCK, &stops, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    json_object_seed(0);

    server self = {.config = *config,
                   .data = {.folder = -1, .lock = -1},
                   .listener = -1,
                   .broker_listener = -1,
                   .notifier = JOB_NOTIFY_INITIALIZER};
    error_info err = {0};
    bool ok = start(&self, &err);
    if (ok) {
        announce(&self);
        supervise(&self, &stops);
    } else {
        log_line("%s", err.message);
    }
    stop(&self);
    return ok ? EXIT_SUCCESS : exit_status_of(&err);
}

static int administer(const settings *config)
{
    error_info err;
    if (admin_run(config, &err))
        return EXIT_SUCCESS;
    fprintf(stderr, "phasecheck-server: %s\n", err.message);
    return exit_status_of(&err);
}

int main(int argc, char **argv)
{
    settings config;
    error_info err;
    if (!settings_parse(&config, argc, argv, &err)) {
        fprintf(stderr, "phasecheck-server: %s\nTry 'phasecheck-server --help'.\n", err.message);
        return EXIT_USAGE;
    }
    if (config.action == ACTION_HELP)
        settings_print_help(stdout);
    else if (config.action == ACTION_VERSION)
        printf("phasecheck-server %s (build %s)\n", PHASECHECK_VERSION, build_id);
    else if (sodium_init() < 0)
        return EXIT_FAILURE;
    else
        return config.action == ACTION_SERVE ? serve(&config) : administer(&config);
    return EXIT_SUCCESS;
}
