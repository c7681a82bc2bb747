/* What the user asked for on the command line. */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include "common/arena.h"
#include "common/bundle.h"
#include "common/options.h"

#include <stdio.h>

typedef enum { COMMAND_CHECK, COMMAND_DIFF, COMMAND_MODELS, COMMAND_HELP, COMMAND_VERSION } command;
typedef enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_HERD } report_format;

typedef struct {
    command action;
    report_format format;
    LIST(const char *) paths; /* for `models`, the model to print */
    LIST(const char *) models;
    size_t threads;
    check_options options;
    bundle_limits limits;
} request;

/* The request points into `mem` and `argv`. It uses getopt, so call it once. */
bool request_parse(request *asked, arena *mem, int argc, char **argv, error_info *err);

void request_write_help(FILE *out);

#endif
