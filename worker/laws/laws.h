/* Tries laws on models, and writes up one result for each law and model. */
#ifndef WORKER_LAWS_LAWS_H
#define WORKER_LAWS_LAWS_H

#include "common/options/law_names.h"
#include "worker/models/models.h"

typedef struct {
    law_set laws; /* Those of two models hold each further model against the first, and back. */
    const chosen_model *models;
    size_t model_count;
    const check_options *options;
    atomic_int *spare_cores;
} laws_request;

/* NULL only if the machine's memory is out. */
file_report *laws_check(const laws_request *request);

#endif
