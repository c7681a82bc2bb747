/* Expands the expressions of a model into nodes. Functions exist only here, at compile time.
 * Private to worker/cat. A failure sticks in the graph, and later results mean nothing. */
#ifndef WORKER_CAT_EVALUATE_H
#define WORKER_CAT_EVALUATE_H

#include "worker/cat/graph.h"
#include "worker/cat/syntax.h"

typedef struct cat_scope cat_scope;

typedef struct {
    enum {
        VALUE_NOTHING, /* `0` or `{}`: an empty set or relation, as needed */
        VALUE_NODE,
        VALUE_PRIMITIVE, /* `domain` or `range`; `node` is its matrix_op */
        VALUE_CLOSURE,   /* a function or a procedure */
    } kind;
    uint32_t node;
    const syntax *code;
    const cat_scope *scope;
} cat_value;

struct cat_scope {
    const cat_scope *outer;
    token name;
    cat_value value;
};

typedef struct {
    cat_graph graph;
    uint32_t depth;
    uint64_t steps; /* bounded, since functions can make the work exponential in the text */
} cat_evaluator;

void evaluate_fail(cat_evaluator *eval, error_code code, source_pos at, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Brackets each recursive step. Entering fails past the limits on depth and work. */
bool evaluate_enter(cat_evaluator *eval, source_pos at);
void evaluate_leave(cat_evaluator *eval);

const cat_scope *evaluate_bind(cat_evaluator *eval, const cat_scope *scope, token name,
                               cat_value value);
const cat_scope *evaluate_primitives(cat_evaluator *eval);
const cat_value *evaluate_lookup(cat_evaluator *eval, const cat_scope *scope, token name);

cat_value evaluate_expression(cat_evaluator *eval, const cat_scope *scope, const syntax *code);

/* The node of `value`, which `user` needs to be a set, or else a relation. */
uint32_t evaluate_as(cat_evaluator *eval, cat_value value, bool is_set, token user);

/* `scope` with the bindings of a `let`. */
const cat_scope *evaluate_let(cat_evaluator *eval, const cat_scope *scope, const syntax *let);

/* The scope of a closure's body, given the arguments in `call->b`. */
const cat_scope *evaluate_arguments(cat_evaluator *eval, const cat_scope *scope, const syntax *call,
                                    cat_value closure);

#endif
