/* The commands. Each reports its own errors and returns the exit status. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/model_files.h"
#include "cli/request.h"

/* `check` and `diff`. The inputs are added to the bundle of `models`. */
int command_check(const request *asked, model_files *models);

int command_models(const request *asked, model_files *models);

#endif
