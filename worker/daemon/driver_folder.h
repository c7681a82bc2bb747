/* The folder that an OpenCL driver gets as its home, for its cache and its temporary files. */
#ifndef WORKER_DAEMON_DRIVER_FOLDER_H
#define WORKER_DAEMON_DRIVER_FOLDER_H

#include "common/base/error.h"

char *driver_folder_make(error_info *err);

/* Removes all that is in it, and frees the name, which may be NULL. */
void driver_folder_remove(char *folder);

/* Confines this process so that it may use devices and that folder. It sets `errno` if it fails. */
bool driver_folder_confine(const char *folder);

#endif
