/* Every small program, once. docs/guide/phased-atomicity.md says which programs those are. */
#ifndef WORKER_LAWS_SMALL_H
#define WORKER_LAWS_SMALL_H

#include "common/testgen/generate.h"

typedef bool small_taker(void *context, const small_test *form);

/* Calls `take` with each program of exactly this size. False if `take` is, or at the deadline. */
bool small_programs(unsigned size, test_vocabulary words, double deadline, small_taker *take,
                    void *context);

#endif
