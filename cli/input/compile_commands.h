/* The macros and folders that a build gives each file, from a JSON compilation database. */
#ifndef CLI_INPUT_COMPILE_COMMANDS_H
#define CLI_INPUT_COMPILE_COMMANDS_H

#include "cli/input/request.h"

#define COMPILE_COMMANDS "compile-commands" /* the setting, which no job carries */

/* Adds a `per-file` option for each different way in which the database compiles the inputs. `path`
 * is the database or its folder. Inputs that it does not list get a warning on standard error. */
bool compile_commands_apply(check_options *options, bundle *files, const char *path, arena *mem,
                            error_info *err);

#endif
