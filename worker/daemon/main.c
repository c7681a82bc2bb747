/* phasecheck-worker: runs a server's tasks. It keeps nothing and never sees the database. */
#include "common/options/options.h"
#include "common/os/confine.h"
#include "common/os/log.h"
#include "common/protocol/build_id.h"
#include "worker/daemon/abilities.h"
#include "worker/daemon/child.h"
#include "worker/daemon/event_loop.h"

#include <getopt.h>
#include <math.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

enum { EXIT_USAGE = 2, MAX_THREADS = 1024, MAX_SECONDS = 86400, DEFAULT_DRAIN_SECONDS = 10 };

static const char help[] =
    "phasecheck-worker runs the tasks of a phasecheck-server.\n"
    "\n"
    "Usage:\n"
    "  phasecheck-worker --server tcp://HOST:PORT\n"
    "\n"
    "Options:\n"
    "  --server ENDPOINT    the server's --broker\n"
    "  --key FILE           from `phasecheck-server key create`\n"
    "  --threads N          cores to use, across tasks and within one (default: all)\n"
    "  --drain S            that running tasks get to finish after SIGTERM (default: 10)\n"
    "  --exit-when-idle S   exit once the queue has been empty for so long\n"
    "  --log-format F       text or json (default: text)\n"
    "  --help               show this text\n"
    "  --version            show the version\n";

static int refuse(const char *reason)
{
    if (reason)
        fprintf(stderr, "phasecheck-worker: %s\n", reason);
    fputs("Try 'phasecheck-worker --help'.\n", stderr);
    return EXIT_USAGE;
}

static bool take_flag(event_loop_plan *plan, worker_key *key, int flag, error_info *err)
{
    uint64_t seconds = 0;
    switch (flag) {
    case 's':
        plan->endpoint = optarg;
        return true;
    case 'k':
        plan->key = key;
        return worker_key_read(key, optarg, err);
    case 't':
        return options_parse_count("threads", optarg, 1, MAX_THREADS, &plan->threads, err);
    case 'd':
        return options_parse_count("drain", optarg, 0, MAX_SECONDS, &plan->drain_seconds, err);
    case 'i':
        if (!options_parse_count("exit-when-idle", optarg, 0, MAX_SECONDS, &seconds, err))
            return false;
        plan->idle_seconds = (double)seconds;
        return true;
    default:
        return log_set_format(optarg, err);
    }
}

static int work(const event_loop_plan *plan)
{
    /* This stops a task from tracing the worker or reading its key, even without Landlock. */
    prctl(PR_SET_DUMPABLE, 0);
    if (!confine_covers_files())
        log_line("this kernel has no Landlock, so tasks can reach the files of this user");
    error_info err = {0};
    if (event_loop_run(plan, &err))
        return EXIT_SUCCESS;
    log_line("%s", err.message);
    return err.code == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    static const struct option flags[] = {{"server", required_argument, NULL, 's'},
                                          {"key", required_argument, NULL, 'k'},
                                          {"threads", required_argument, NULL, 't'},
                                          {"drain", required_argument, NULL, 'd'},
                                          {"exit-when-idle", required_argument, NULL, 'i'},
                                          {"log-format", required_argument, NULL, 'l'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, 'v'},
                                          {0}};
    if (sodium_init() < 0 || signal(SIGPIPE, SIG_IGN) == SIG_ERR)
        return EXIT_FAILURE;
    if ((argc == 2 || argc == 3) && strcmp(argv[1], CHILD_FLAG) == 0)
        return child_main(argv[2]);
    if (argc == 3 && strcmp(argv[1], ABILITIES_FLAG) == 0)
        return abilities_main(argv[2]);

    error_info err;
    worker_key key;
    event_loop_plan plan = {"", NULL, process_core_count(), DEFAULT_DRAIN_SECONDS, INFINITY};
    for (int flag = 0; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        if (flag == 'h')
            return fputs(help, stdout) < 0;
        if (flag == 'v')
            return printf("phasecheck-worker %s (build %s)\n", PHASECHECK_VERSION, build_id) < 0;
        if (flag == '?' || !take_flag(&plan, &key, flag, &err))
            return refuse(flag == '?' ? NULL : err.message);
    }
    if (optind < argc)
        return refuse("it takes only options");
    /* A server gives its own workers an ipc endpoint. */
    if (strncmp(plan.endpoint, "tcp://", strlen("tcp://")) != 0 &&
        strncmp(plan.endpoint, "ipc://", strlen("ipc://")) != 0)
        return refuse("--server must be given, as tcp://HOST:PORT");
    return work(&plan);
}
