/* Recognises the loops that retry a compare-exchange until no other update comes between.
 *
 * In a retry loop, every way round passes the loop's one compare-exchange, at the same address. It
 * is tried again only if it failed, and then expects the value that the failure gave, or one that
 * was loaded from that address since. The loop may have further exits. It has no inner loop, call
 * or rendezvous, and writes other shared memory only on its way out. So it ends in every fair
 * execution that has finitely many updates.
 *
 * Two things are left to the caller: the address must be in shared memory, and a plain load that
 * the loop repeats to compute the address must not race. */
#ifndef WORKER_IR_RETRY_LOOP_H
#define WORKER_IR_RETRY_LOOP_H

#include "worker/ir/flow.h"

typedef struct {
    bool is_retry;
    uint32_t exchange; /* the index of its compare-exchange */
    /* OP_ADD, OP_AND, OP_OR, OP_XOR, or a minimum or maximum, if the loop does no more to shared
     * memory than that update would; else OPCODE_COUNT. The operand comes from registers that
     * the loop does not set, though perhaps by something that varies from run to run. A minimum or
     * maximum may leave without writing once it has read a value that the update would keep. */
    opcode commutes_as;
} retry_loop;

/* False if memory is out. */
bool retry_loop_find(const program *code, const program_function *function, const flow_graph *graph,
                     uint32_t loop, retry_loop *found, arena *mem);

#endif
