/* Turns a section into a job on a server. */
#ifndef CLI_CLIENT_UPLOAD_H
#define CLI_CLIENT_UPLOAD_H

#include "cli/client/client.h"
#include "cli/input/workload.h"

/* Sends the inputs with the headers and models that they need. The caller owns the job. */
json_t *upload_workload(client *link, workload *load, const request *asked, error_info *err);

#endif
