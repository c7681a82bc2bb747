/* phasecheck-server: starts the parts in order, watches its child processes, and stops the parts in
 * the opposite order. */
#include "common/log.h"
#include "server/broker/broker.h"
#include "server/cluster.h"
#include "server/crew.h"
#include "server/http/http.h"
#include "server/store/migrate.h"
#include "worker/node/build_id.h"

#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, POOL_SIZE = 12, SUPERVISE_NANOSECONDS = 100000000 };

typedef struct {
    settings config;
    char url[ADDRESS_URL_BYTES], endpoint[ADDRESS_URL_BYTES];
    datadir data;
    int listener;
    endings board;
    cluster *private_cluster;
    broker *workers;
    crew *local_workers;
    http_context routes;
    struct MHD_Daemon *http;
} server;

/* Ports come before the database, so that a clash is reported at once. */
static bool claim_resources(server *self, error_info *err)
{
    settings *config = &self->config;
    if (!config->database && !datadir_open(&self->data, config->data, err))
        return false;
    self->listener = address_listen(&config->listen, err);
    self->workers = self->listener >= 0 ? broker_create(&config->broker, err) : NULL;
    address_format(&config->listen, "http", self->url);
    address_format(&config->broker, "tcp", self->endpoint);
    return self->workers != NULL;
}

static const char *open_database(server *self, error_info *err)
{
    const char *conninfo = self->config.database;
    if (!conninfo) {
        self->private_cluster = cluster_create(&self->data, self->config.postgres_bin, err);
        conninfo = self->private_cluster ? cluster_conninfo(self->private_cluster) : NULL;
    }
    return conninfo && migrate_database(conninfo, err) ? conninfo : NULL;
}

static bool start(server *self, error_info *err)
{
    const settings *config = &self->config;
    const char *conninfo = claim_resources(self, err) ? open_database(self, err) : NULL;
    lease_terms terms = {(uint32_t)config->lease_seconds, (uint32_t)config->max_lapses};
    if (!conninfo || !broker_start(self->workers, conninfo, terms, &self->board, err))
        return false;
    self->local_workers = crew_create(config->workers, config->threads, self->endpoint, err);
    if (!self->local_workers)
        return false;
    self->routes =
        (http_context){config, pool_create(conninfo, POOL_SIZE), &self->board, self->endpoint};
    if (!self->routes.connections)
        return error_no_memory(err);
    self->http = http_start(&self->routes, self->listener, err);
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
        crew_supervise(self->local_workers);
    }
    log_line("stopping");
}

static void stop(server *self)
{
    endings_close(&self->board);
    http_stop(self->http);
    if (self->listener >= 0)
        close(self->listener);
    pool_destroy(self->routes.connections);
    crew_destroy(self->local_workers);
    broker_destroy(self->workers);
    cluster_destroy(self->private_cluster);
    datadir_close(&self->data);
    endings_destroy(&self->board);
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

    server self = {.config = *config, .data = {.folder = -1, .lock = -1}, .listener = -1};
    endings_init(&self.board);
    error_info err = {0};
    bool ok = start(&self, &err);
    if (ok) {
        announce(&self);
        supervise(&self, &stops);
    } else {
        log_line("%s", err.message);
    }
    stop(&self);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    settings config;
    error_info err;
    if (!settings_parse(&config, argc, argv, &err)) {
        fprintf(stderr, "phasecheck-server: %s\nTry 'phasecheck-server --help'.\n", err.message);
        return EXIT_USAGE;
    }
    if (config.action == ACTION_SERVE)
        return sodium_init() < 0 ? EXIT_FAILURE : serve(&config);
    if (config.action == ACTION_HELP)
        settings_print_help(stdout);
    else
        printf("phasecheck-server %s (build %s)\n", PHASECHECK_VERSION, build_id);
    return EXIT_SUCCESS;
}
