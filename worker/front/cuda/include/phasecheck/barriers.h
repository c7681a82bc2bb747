/* The barriers of a block, and the fences. */
#pragma once

/* clang has a built-in function of this name, which gives llvm.nvvm.barrier0 or its successor. */
#ifdef __HIP__
__device__ void __syncthreads() __PC_MARKER("block_barrier");
#endif
__device__ int __syncthreads_count(int) __PC_MARKER("block_vote.popc");
__device__ int __syncthreads_and(int) __PC_MARKER("block_vote.and");
__device__ int __syncthreads_or(int) __PC_MARKER("block_vote.or");

__device__ void __threadfence_block() __PC_MARKER("fence.block");
__device__ void __threadfence() __PC_MARKER("fence.device");
__device__ void __threadfence_system() __PC_MARKER("fence.system");

extern "C" __device__ void __phasecheck_grid_barrier();
