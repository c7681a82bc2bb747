/* A function's basic blocks and loops, found from its jumps alone. */
#ifndef WORKER_IR_FLOW_H
#define WORKER_IR_FLOW_H

#include "common/base/index_map.h"
#include "worker/ir/program.h"

typedef struct {
    uint32_t first, end;    /* instructions */
    uint32_t successors[2]; /* the next block and a jump's target; NO_INDEX for none */
    uint32_t loop;          /* the innermost around it, or NO_INDEX */
    uint32_t rank;          /* in reverse postorder: it rises along every edge but a back edge */
    bool is_reachable;
} flow_block;

typedef struct {
    uint32_t header;     /* a block */
    uint32_t parent;     /* a loop with a lower index, or NO_INDEX */
    bool has_side_entry; /* it is irreducible: a jump enters it past its header */
} flow_loop;

typedef struct {
    flow_block *blocks;
    uint32_t block_count;
    uint32_t *block_of; /* each instruction */
    LIST(flow_loop) loops;
} flow_graph;

/* Every cycle lies within one of the loops. False if memory is out. */
bool flow_build(flow_graph *graph, const program_function *function, arena *mem);

bool flow_loop_contains(const flow_graph *graph, uint32_t loop, uint32_t block);

/* For each block, its immediate postdominator: the first other block on every way from it to a
 * return. NO_INDEX if there is none. NULL if memory is out. */
uint32_t *flow_find_postdominators(const flow_graph *graph, const program_function *function,
                                   arena *mem);

#endif
