/* phasecheck-worker: runs a server's tasks. It keeps nothing and never sees the database. */
#include "common/log.h"
#include "worker/node/build_id.h"
#include "worker/node/child.h"
#include "worker/node/node.h"

#include <getopt.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2, MAX_THREADS = 1024 };

static const char help[] =
    "Usage: phasecheck-worker --server tcp://HOST:PORT [--threads N]\n"
    "\n"
    "Runs the tasks of a phasecheck-server.\n"
    "\n"
    "  --server ENDPOINT  the server's --broker\n"
    "  --threads N        cores to use, across tasks and within one (default: all)\n"
    "  --help, --version\n";

static int refuse(const char *reason)
{
    if (reason)
        fprintf(stderr, "phasecheck-worker: %s\n", reason);
    fputs("Try 'phasecheck-worker --help'.\n", stderr);
    return EXIT_USAGE;
}

static uint32_t parse_threads(const char *text)
{
    char *end = NULL;
    long threads = strtol(text, &end, 10);
    return *end == '\0' && threads >= 1 && threads <= MAX_THREADS ? (uint32_t)threads : 0;
}

static int work(const char *endpoint, uint32_t threads)
{
    error_info err = {0};
    if (node_run(endpoint, threads, &err))
        return EXIT_SUCCESS;
    log_line("%s", err.message);
    return err.code == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    static const struct option flags[] = {{"server", required_argument, NULL, 's'},
                                          {"threads", required_argument, NULL, 't'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, 'v'},
                                          {0}};
    if (sodium_init() < 0 || signal(SIGPIPE, SIG_IGN) == SIG_ERR)
        return EXIT_FAILURE;
    if (argc == 2 && strcmp(argv[1], CHILD_FLAG) == 0)
        return child_main();

    const char *endpoint = "";
    uint32_t threads = process_core_count();
    for (int flag = 0; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        if (flag == 's')
            endpoint = optarg;
        else if (flag == 't')
            threads = parse_threads(optarg);
        else if (flag == 'h')
            return fputs(help, stdout) < 0;
        else if (flag == 'v')
            return printf("phasecheck-worker %s (build %s)\n", PHASECHECK_VERSION, build_id) < 0;
        else
            return refuse(NULL);
    }
    if (optind < argc)
        return refuse("it takes only options");
    if (strncmp(endpoint, "tcp://", strlen("tcp://")) != 0)
        return refuse("--server must be given, as tcp://HOST:PORT");
    if (threads == 0)
        return refuse("--threads must be a number from 1 to 1024");
    return work(endpoint, threads);
}
