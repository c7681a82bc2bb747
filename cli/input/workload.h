/* A section's files, read, and its options. */
#ifndef CLI_INPUT_WORKLOAD_H
#define CLI_INPUT_WORKLOAD_H

#include "cli/input/model_files.h"
#include "cli/input/project.h"

typedef struct {
    const section *from;
    check_options options;
    model_files models; /* whose bundle has the inputs too */
} workload;

/* Finding no input is an error. Release it even if this fails. */
bool workload_gather(workload *load, const section *from, const request *asked, arena *mem,
                     error_info *err);
void workload_release(workload *load);

#endif
