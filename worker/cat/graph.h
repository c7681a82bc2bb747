/* Builds a model's nodes: shares equal terms, and picks the cheapest form of each.
 *
 * After a failure, which fills `err`, every function returns some valid node and does nothing. */
#ifndef WORKER_CAT_GRAPH_H
#define WORKER_CAT_GRAPH_H

#include "worker/cat/model.h"

typedef struct {
    cat_model *model;
    arena *mem;
    index_map known;
    LIST(uint32_t) known_nodes; /* for each key of `known` */
    LIST(uint32_t) depths;      /* for each node */
    source_pos at;              /* where to report a failure */
    bool failed;
    error_info *err;
} cat_graph;

enum { GRAPH_EMPTY_SET, GRAPH_EMPTY_RELATION };

bool graph_start(cat_graph *graph, cat_model *model, arena *mem, error_info *err);

static inline bool graph_allocated(cat_graph *graph, bool ok)
{
    if (!ok && !graph->failed)
        graph->failed = !error_no_memory(graph->err);
    return ok;
}
static inline bool graph_is_set(const cat_graph *graph, uint32_t node)
{
    return graph->model->nodes.items[node].is_set;
}

uint32_t graph_base(cat_graph *graph, base_id base);

/* The operands must have the types that `op` needs. `b` is ignored if `op` is unary. */
uint32_t graph_apply(cat_graph *graph, matrix_op op, uint32_t a, uint32_t b);
uint32_t graph_optional(cat_graph *graph, uint32_t relation);
uint32_t graph_complement(cat_graph *graph, uint32_t node);

/* The set of events that `relation` relates to themselves. */
uint32_t graph_reflexive_part(cat_graph *graph, uint32_t relation);

/* A `let rec`: add its names one after another, build their definitions, then close it. Closing
 * fails unless the definitions grow with the names, since only then is there a least solution. */
uint32_t graph_add_recursive(cat_graph *graph, bool is_set);
void graph_close_recursive(cat_graph *graph, uint32_t first, const uint32_t *definitions,
                           uint32_t count);

/* Drops the nodes that no check, `hb` or `sw` needs, and fills `uses`. */
bool graph_finish(cat_graph *graph);

#endif
