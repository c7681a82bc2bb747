/* Promotes objects that hold pointers to themselves or to each other, by a guess that is checked.
 */
#ifndef WORKER_IR_OPTIMIZER_CELLS_H
#define WORKER_IR_OPTIMIZER_CELLS_H

#include "worker/ir/optimizer/parts.h"

typedef struct {
    optimizer *owner;
    index_map cells;          /* by their addresses */
    bool *is_holder;          /* each object: its cells have registers */
    LIST(uint32_t) held_back; /* those, which are not promoted until the guess is settled */
    uint32_t first_register;
    function_body before;
} cell_guess;

/* False if there is nothing to guess. Otherwise run the other passes, and then settle it. */
bool cells_guess(cell_guess *guess, optimizer *self);

/* Puts the body back as it was if the guess was wrong. */
void cells_settle(cell_guess *guess);

#endif
