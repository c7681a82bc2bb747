/* The live registers of a whole function, computed at once. */
#ifndef WORKER_IR_LIVE_SETS_H
#define WORKER_IR_LIVE_SETS_H

#include "worker/ir/flow.h"

typedef struct {
    const uint32_t *items;
    uint32_t count;
} register_list;

typedef struct {
    const program_function *function;
    const flow_graph *graph;

    /* Registers that live from one block to another have the low bits, and only those are kept for
     * each block: most registers are temporaries. */
    uint32_t *bit_of, *register_of;
    size_t block_words, words;
    uint64_t *at_entry; /* of each block */
    uint64_t *current;
} live_sets;

/* The caller fills the first two members. False if memory is out. */
bool live_sets_solve(live_sets *sets, arena *mem);

/* An update whose result is unused writes no register. */
register_range live_sets_results(const instruction *step);

/* The current set moves backwards through a block. Passing an instruction takes two steps, between
 * which it has the registers that outlast the instruction. */
void live_sets_seek_end(live_sets *sets, uint32_t block);
void live_sets_drop_results(live_sets *sets, const instruction *step);
void live_sets_add_operands(live_sets *sets, const instruction *step);

void live_sets_seek_start(live_sets *sets, uint32_t index); /* passes that whole block */

bool live_sets_at_start(const live_sets *sets, uint32_t reg);

/* The current set, less the registers that `omitted` marks. NULL if memory is out. */
const register_list *live_sets_list(const live_sets *sets, const bool *omitted, arena *mem);

#endif
