/* Launches a harness repeatedly, with a new placement and stress each time. */
#ifndef WORKER_DEVICE_LAUNCHES_H
#define WORKER_DEVICE_LAUNCHES_H

#include "worker/device/harness.h"

typedef struct {
    const opencl_api *api;
    const opencl_device *device;
    bool shares_sub_group;
    uint64_t runs, seed;
    double deadline;
} launch_request;

typedef struct {
    index_map states; /* the values of the condition's shown terms, as int64_t */
    LIST(uint64_t) counts;
    uint64_t runs, unfinished, filtered;
} histogram;

/* It stops early, with no failure, at the deadline. */
bool launches_run(histogram *seen, harness *plan, const launch_request *request, arena *mem,
                  error_info *err);

#endif
