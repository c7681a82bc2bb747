/* The relations `data`, `addr` and `ctrl`: from a read to each event whose value, address or
 * presence mentions it. They are syntactic, so `r - r` still depends on r. And `casdep`: from a
 * read to that of a compare-exchange whose expected value mentions it. */
#ifndef WORKER_SEARCH_AXIOMATIC_ENUMERATE_DEPENDENCIES_H
#define WORKER_SEARCH_AXIOMATIC_ENUMERATE_DEPENDENCIES_H

#include "worker/search/axiomatic/enumerate/pre_execution.h"

void dependencies_fill(pre_execution *self);

#endif
