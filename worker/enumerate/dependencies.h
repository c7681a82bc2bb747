/* The relations `data`, `addr` and `ctrl`: from a read to each event whose value, address or
 * presence mentions it. They are syntactic, so `r - r` still depends on r. And `casdep`: from a
 * read to that of a compare-exchange whose expected value mentions it. */
#ifndef WORKER_ENUMERATE_DEPENDENCIES_H
#define WORKER_ENUMERATE_DEPENDENCIES_H

#include "worker/enumerate/skeleton.h"

void dependencies_fill(skeleton *self);

#endif
