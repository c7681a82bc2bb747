/* Tries laws on models, and gives one result for each law and model. */
#ifndef WORKER_LAWS_LAWS_H
#define WORKER_LAWS_LAWS_H

#include "common/options/law_names.h"
#include "worker/models/models.h"

typedef struct {
    law_set laws; /* a law of two models compares each further one with the first, both ways */
    const chosen_model *models;
    size_t model_count;
    const check_options *options;
    atomic_int *spare_cores;
} laws_request;

/* NULL only if the machine's memory is out. */
file_report *laws_check(const laws_request *request);

#endif
