/* On the device, __syncthreads is the named barrier 0. The searches keep the two apart. */
#ifndef WORKER_FRONT_CUDA_BARRIER_ZERO_H
#define WORKER_FRONT_CUDA_BARRIER_ZERO_H

#include "worker/ir/module.h"

/* In a function that may use barrier 0 with a count of threads, makes each barrier of the block
 * wait at that named barrier first, so that a clash of the two shows. It comes after the optimizer,
 * which makes the numbers constant. False if memory is out. */
bool cuda_join_barrier_zero(kernel_module *module, arena *mem);

#endif
