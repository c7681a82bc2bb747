/* The calls between a front end's functions, of which some could not be lowered. */
#ifndef WORKER_IR_BUILDER_CALL_GRAPH_H
#define WORKER_IR_BUILDER_CALL_GRAPH_H

#include "worker/ir/builder/builder.h"

typedef struct {
    uint32_t function;
    ir_place place;
} ir_call;

/* One for each of the program's functions. The front end fills the first four members. */
typedef struct {
    LIST(ir_call) calls;
    uint32_t parameter_registers;
    uint32_t dimensions; /* that its queries need */
    const error_info *problem;
    uint32_t height;
    enum { CALLS_UNSEEN, CALLS_OPEN, CALLS_CHECKED } visit;
} ir_call_node;

/* Makes a problem of recursion and of calls that nest too deep, passes each callee's dimensions on
 * to its callers, and takes the code from each function that has a problem. In the PTX family that
 * function keeps the problem, for the optimizer; in any other, its callers have it too. */
void ir_check_calls(ir_builder *self, ir_call_node *nodes);

#endif
