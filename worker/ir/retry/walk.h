/* Runs a loop on symbolic values, along each path from its start to the second try of its
 * compare-exchange. A path is a list of choices, and is run from the start each time. */
#ifndef WORKER_IR_RETRY_WALK_H
#define WORKER_IR_RETRY_WALK_H

#include "worker/ir/flow.h"
#include "worker/ir/retry/terms.h"

enum { RETRY_MOST_CHOICES = 32, RETRY_MOST_CELLS = 32 };

typedef struct {
    uint32_t address, expected, desired, result; /* terms */
    bool has_succeeded;
} retry_try;

typedef struct {
    enum {
        RETRY_LEAVES,    /* the loop */
        RETRY_TRIES,     /* it has come to the second try */
        RETRY_GOES_IDLE, /* round the loop, with no try */
        RETRY_MISSES,    /* it starts before the loop, and does not enter */
    } end;
    retry_try tries[2];
    uint32_t try_count;
    bool has_effect;       /* it may write shared memory, other than by the compare-exchange */
    uint32_t first_reload; /* the first of `loads` that comes after a try */
    uint32_t loads[RETRY_MOST_CELLS], load_count; /* the values that it read from shared memory */
    struct {
        uint32_t test; /* a term, or NO_INDEX for the outcome of a try */
        bool holds;
    } choices[RETRY_MOST_CHOICES];
    uint32_t choice_count;
} retry_path;

/* A place in memory, and the term that it is known to hold. */
typedef struct {
    uint32_t address, size, value;
} retry_cell;

typedef struct {
    const program *code;
    const program_function *function;
    const flow_graph *graph;
    uint32_t loop;

    retry_terms terms;
    retry_path path;
    bool is_too_long; /* so that some paths were not run */

    uint32_t *first_edge_in, *next_edge_in; /* lists of twice a source plus its side */
    uint32_t start;                         /* a block */
    uint32_t *at_start, *registers;         /* terms, or NO_INDEX until they are asked for */
    uint32_t *pending, *visited_in, visit;  /* for a search of the blocks */
    retry_cell cells[RETRY_MOST_CELLS];
    uint32_t cell_count, turn, replayed, steps;
} retry_walk;

/* The caller fills the first four members. False if memory is out. */
bool retry_walk_prepare(retry_walk *walk, arena *mem);

/* Runs the first path from a block, with any values that the registers can have there. */
void retry_walk_first(retry_walk *walk, uint32_t block);
bool retry_walk_next(retry_walk *walk); /* false if there is no other path */

/* A block from which all runs into the loop start, or else its header. */
uint32_t retry_walk_approach(const retry_walk *walk);

/* The term for a register at the walk's start. */
uint32_t retry_walk_at_start(retry_walk *walk, uint32_t reg);

#endif
