/* Where in a kernel's source a barrier would separate two accesses, and be reached by every item.
 */
#ifndef WORKER_FINDINGS_BARRIER_PLACE_H
#define WORKER_FINDINGS_BARRIER_PLACE_H

#include "worker/ir/program.h"

/* The calls that lead from the kernel to an access, and last the access itself. */
typedef LIST(const instruction *) call_path;

/* Puts a step before those that the path has. False if memory is out. */
bool call_path_add_outer(call_path *path, const instruction *step, arena *mem);

/* The depth at which two paths first differ, or else that of their access. */
size_t call_paths_parting(const call_path paths[2]);

typedef struct {
    const instruction *before; /* the first instruction of a statement, or NULL */
    enum { BEFORE_STATEMENT, BEFORE_LOOP_OF_BODY, BEFORE_ACCESS } kind;
    bool opens_body; /* of a branch or loop, which may have no braces */
} barrier_spot;

typedef struct {
    enum {
        PLACE_UNKNOWN,
        PLACE_FOUND,
        PLACE_ONE_STATEMENT, /* it reads and then writes; a spot separates the turns of its loop */
        PLACE_OTHER_SIDES,   /* of `branch` */
        PLACE_WITHIN_BRANCH, /* all that lies between them is under `branch` */
    } kind;
    barrier_spot spots[2]; /* in a loop, each access can follow the other */
    const instruction *branch;
} barrier_place;

/* Barriers that order any of `regions` count as being there already. */
barrier_place barrier_place_find(const program *code, uint32_t kernel, const call_path paths[2],
                                 uint8_t regions);

/* NULL if all the items of a work-group reach the instruction together, or if that is unknown. */
const instruction *barrier_place_parted_by(const program *code, uint32_t kernel,
                                           const instruction *step);

#endif
