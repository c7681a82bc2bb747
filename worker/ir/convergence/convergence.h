/* Where the lanes of a sub-group come together under --lock-step, and which blocks that orders.
 *
 * Lanes that part at a branch reconverge where their paths join, within the same call and the same
 * turn of each loop. That is at the branch's immediate post-dominator, or sooner. Lanes that leave
 * a loop wait for the others at its end. The code before a `break` or `return` belongs to the turn
 * in which a lane left, and is not ordered with the later turns.
 *
 * The relations here are those of the graph of one turn: each back edge leads to a node for the end
 * of its loop's turn, and that node leads to all of the loop's exits. */
#ifndef WORKER_IR_CONVERGENCE_CONVERGENCE_H
#define WORKER_IR_CONVERGENCE_CONVERGENCE_H

#include "worker/ir/flow.h"

typedef struct {
    flow_graph flow;
    bool *is_join; /* for each block: lanes may come to it that were apart */
    /* A row of bits for each node, which has the node itself too. */
    uint64_t *reached, *dominators, *postdominators;
    size_t row_words;
} convergence_graph;

/* A loop that is entered past its header, so that it has no turns to go by; or NO_INDEX. */
uint32_t convergence_find_irreducible(const flow_graph *flow);

/* `flow` must have no such loop. False if memory is out. */
bool convergence_build(convergence_graph *graph, const flow_graph *flow, arena *mem);

/* The other nodes are the blocks. */
static inline uint32_t convergence_end_of_turn(const convergence_graph *graph, uint32_t loop)
{
    return graph->flow.block_count + loop;
}

/* Whether a lane at one node may come to another, in the same turn of each loop around both. */
bool convergence_reaches(const convergence_graph *graph, uint32_t from, uint32_t to);

/* Whether every way to `second` passes `first`, and whether every way on from `first` passes
 * `second`. */
bool convergence_dominates(const convergence_graph *graph, uint32_t first, uint32_t second);
bool convergence_must_reach(const convergence_graph *graph, uint32_t first, uint32_t second);

/* Whether any two lanes that pass these different nodes, in the same turn of each loop around both,
 * are sure to be together at some point after the first and before the second. */
bool convergence_orders(const convergence_graph *graph, uint32_t first, uint32_t second);

#endif
