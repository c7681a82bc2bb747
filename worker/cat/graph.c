#include "worker/cat/graph.h"

/* The consistency checker recurses along operands, so MAX_DEPTH bounds its stack. */
enum { MAX_NODES = 50000, MAX_DEPTH = 4096 };

static cat_node node_at(const cat_graph *graph, uint32_t node)
{
    return graph->model->nodes.items[node];
}

static uint32_t empty_like(bool is_set)
{
    return is_set ? GRAPH_EMPTY_SET : GRAPH_EMPTY_RELATION;
}

static bool is_empty(uint32_t node)
{
    return node <= GRAPH_EMPTY_RELATION;
}

static uint32_t append(cat_graph *graph, cat_node node, uint32_t depth)
{
    cat_model *model = graph->model;
    if (!graph->failed && (model->nodes.count >= MAX_NODES || depth > MAX_DEPTH))
        graph->failed = !error_set(graph->err, ERROR_LIMIT, graph->at,
                                   "the model is too large: it expands to more than %d operations, "
                                   "or to more than %d in a chain",
                                   MAX_NODES, MAX_DEPTH);
    if (graph->failed || !graph_allocated(graph, LIST_ADD(graph->mem, graph->depths, depth) &&
                                                     LIST_ADD(graph->mem, model->nodes, node)))
        return empty_like(node.is_set);
    return (uint32_t)model->nodes.count - 1;
}

static uint32_t share(cat_graph *graph, cat_node node, uint32_t depth)
{
    /* A `try` goes on after a failure, so no key may be added that gets no node. */
    uint32_t key[] = {node.op, node.a, node.b};
    uint32_t index =
        graph->failed ? NO_INDEX : index_map_add(&graph->known, graph->mem, key, sizeof key);
    if (!graph_allocated(graph, index != NO_INDEX))
        return empty_like(node.is_set);
    assert(index <= graph->known_nodes.count);
    if (index < graph->known_nodes.count)
        return graph->known_nodes.items[index];
    uint32_t added = append(graph, node, depth);
    graph_allocated(graph, LIST_ADD(graph->mem, graph->known_nodes, added));
    return added;
}

bool graph_start(cat_graph *graph, cat_model *model, arena *mem, error_info *err)
{
    *graph = (cat_graph){.model = model, .mem = mem, .err = err};
    append(graph, (cat_node){NODE_EMPTY, .is_set = true}, 0);
    append(graph, (cat_node){NODE_EMPTY, .is_set = false}, 0);
    return !graph->failed;
}

uint32_t graph_base(cat_graph *graph, base_id base)
{
    return share(graph,
                 (cat_node){NODE_BASE, .is_set = base < BASE_SET_COUNT, .varies = base >= BASE_RF,
                            .a = base},
                 0);
}

static uint32_t identity_relation(cat_graph *graph)
{
    return graph_apply(graph, MATRIX_IDENTITY, graph_base(graph, BASE_EVENTS), 0);
}

uint32_t graph_optional(cat_graph *graph, uint32_t relation)
{
    return graph_apply(graph, MATRIX_UNION, identity_relation(graph), relation);
}

uint32_t graph_complement(cat_graph *graph, uint32_t node)
{
    uint32_t all = graph_base(graph, BASE_EVENTS);
    if (!graph_is_set(graph, node))
        all = graph_apply(graph, MATRIX_PRODUCT, all, all);
    return graph_apply(graph, MATRIX_DIFFERENCE, all, node);
}

static bool is_all_events(const cat_graph *graph, uint32_t node)
{
    return node_at(graph, node).op == NODE_BASE && node_at(graph, node).a == BASE_EVENTS;
}

/* The r of `r?`, or NO_INDEX. */
static uint32_t optional_part(const cat_graph *graph, uint32_t node)
{
    cat_node sum = node_at(graph, node);
    for (int side = 0; sum.op == MATRIX_UNION && side < 2; side++) {
        cat_node part = node_at(graph, side ? sum.a : sum.b);
        if (part.op == MATRIX_IDENTITY && is_all_events(graph, part.a))
            return side ? sum.b : sum.a;
    }
    return NO_INDEX;
}

/* A cheaper form of `a ; b`, or NO_INDEX. `a ; b?` becomes `a | a ; b`, which costs next to nothing
 * in the many tests where b is empty. */
static uint32_t simplify_sequence(cat_graph *graph, uint32_t a, uint32_t b)
{
    if (node_at(graph, a).op == MATRIX_IDENTITY)
        return graph_apply(graph, MATRIX_FROM, node_at(graph, a).a, b);
    if (node_at(graph, b).op == MATRIX_IDENTITY)
        return graph_apply(graph, MATRIX_TO, a, node_at(graph, b).a);
    uint32_t part = optional_part(graph, b);
    if (part != NO_INDEX)
        return graph_apply(graph, MATRIX_UNION, a, graph_apply(graph, MATRIX_SEQUENCE, a, part));
    part = optional_part(graph, a);
    if (part != NO_INDEX)
        return graph_apply(graph, MATRIX_UNION, b, graph_apply(graph, MATRIX_SEQUENCE, part, b));
    return NO_INDEX;
}

/* A node that is already there or is cheaper, or NO_INDEX. Neither operand is empty. */
static uint32_t simplify(cat_graph *graph, matrix_op op, uint32_t a, uint32_t b)
{
    cat_node first = node_at(graph, a);
    switch (op) {
    case MATRIX_UNION:
    case MATRIX_INTERSECTION:
        return a == b ? a : NO_INDEX;
    case MATRIX_SEQUENCE:
        return simplify_sequence(graph, a, b);
    case MATRIX_FROM:
        return is_all_events(graph, a) ? b : NO_INDEX;
    case MATRIX_TO:
        return is_all_events(graph, b) ? a : NO_INDEX;
    case MATRIX_INVERSE:
        return first.op == MATRIX_INVERSE ? first.a : NO_INDEX;
    case MATRIX_CLOSURE:
        return first.op == MATRIX_CLOSURE ? a : NO_INDEX;
    case MATRIX_CYCLIC:
        return first.op == MATRIX_CLOSURE ? graph_apply(graph, op, first.a, 0) : NO_INDEX;
    default:
        return NO_INDEX;
    }
}

uint32_t graph_apply(cat_graph *graph, matrix_op op, uint32_t a, uint32_t b)
{
    if (matrix_is_unary(op))
        b = a;
    assert(op <= MATRIX_DIFFERENCE
               ? graph_is_set(graph, a) == graph_is_set(graph, b)
               : graph_is_set(graph, a) ==
                     (op == MATRIX_FROM || op == MATRIX_PRODUCT || op == MATRIX_IDENTITY));
    bool is_set = op <= MATRIX_DIFFERENCE ? graph_is_set(graph, a)
                                          : op == MATRIX_LOOPS || op >= MATRIX_DOMAIN;
    if (is_empty(b) && (op == MATRIX_UNION || op == MATRIX_DIFFERENCE))
        return a;
    if (is_empty(a) && op == MATRIX_UNION)
        return b;
    if (is_empty(a) || is_empty(b))
        return empty_like(is_set);
    uint32_t simpler = simplify(graph, op, a, b);
    if (simpler != NO_INDEX)
        return simpler;
    bool in_order = op > MATRIX_INTERSECTION || a < b;
    cat_node node = {op, is_set, node_at(graph, a).varies || node_at(graph, b).varies,
                     .a = in_order ? a : b, .b = in_order ? b : a};
    const uint32_t *depths = graph->depths.items;
    return share(graph, node, 1 + (depths[a] > depths[b] ? depths[a] : depths[b]));
}

/* `unions` bounds how far unions are split, since their parts may be shared many times over. */
static uint32_t reflexive_part(cat_graph *graph, uint32_t relation, int unions)
{
    cat_node node = node_at(graph, relation);
    if (node.op == MATRIX_SEQUENCE)
        return graph_apply(graph, MATRIX_LOOPS, node.a, node.b);
    if (node.op == MATRIX_UNION && unions > 0) {
        uint32_t left = reflexive_part(graph, node.a, unions - 1);
        return graph_apply(graph, MATRIX_UNION, left, reflexive_part(graph, node.b, unions - 1));
    }
    return graph_apply(graph, MATRIX_LOOPS, identity_relation(graph), relation);
}

uint32_t graph_reflexive_part(cat_graph *graph, uint32_t relation)
{
    return reflexive_part(graph, relation, 3);
}

uint32_t graph_add_recursive(cat_graph *graph, bool is_set)
{
    return append(graph, (cat_node){NODE_RECURSIVE, is_set, .a = NO_INDEX}, 0);
}

/* How a node moves as the names of the `let rec` being closed grow, and what else it rests on. */
enum { GROWS = 1, SHRINKS = 2, VARIES = 4, ON_OUTER_NAME = 8 };

static uint8_t trait_of(const cat_graph *graph, const uint8_t *traits, uint32_t index)
{
    cat_node node = node_at(graph, index);
    if (node.op == NODE_RECURSIVE && node.a == NO_INDEX)
        return ON_OUTER_NAME;
    if (node.op == NODE_RECURSIVE)
        return traits[index] | traits[node.a];
    if (node.op >= MATRIX_OP_COUNT)
        return node.varies ? VARIES : 0;
    uint8_t second = traits[node.b];
    if (node.op == MATRIX_DIFFERENCE)
        second = (second & ~(GROWS | SHRINKS)) | (second & GROWS) << 1 | (second & SHRINKS) >> 1;
    return traits[node.a] | second;
}

void graph_close_recursive(cat_graph *graph, uint32_t first, const uint32_t *definitions,
                           uint32_t count)
{
    uint32_t end = (uint32_t)graph->model->nodes.count;
    uint8_t *traits = ARENA_NEW(graph->mem, uint8_t, end);
    if (!graph_allocated(graph, traits != NULL) || graph->failed)
        return;
    cat_node *nodes = graph->model->nodes.items;
    uint32_t depth = 0;
    for (uint32_t i = 0; i < count; i++) {
        nodes[first + i].a = nodes[first + i].b = definitions[i];
        nodes[first + i].group = (__typeof__(nodes->group)){first, count, end};
        traits[first + i] = GROWS;
        depth += graph->depths.items[definitions[i]] + 1;
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < end; i++) {
            uint8_t trait = trait_of(graph, traits, i);
            changed |= trait != traits[i];
            traits[i] = trait;
        }
    }
    uint8_t shared = 0;
    for (uint32_t i = first; i < first + count; i++)
        shared |= traits[i];
    if (shared & SHRINKS)
        graph->failed = !error_set(graph->err, ERROR_SYNTAX, graph->at,
                                   "this `let rec` has no least solution: one of its names is "
                                   "used under `~` or on the right of `\\`");
    /* The names are solved together, so a node that depends on one depends on what any of them
     * does. */
    for (uint32_t i = first; i < end; i++) {
        uint8_t trait = traits[i] | (traits[i] & (GROWS | SHRINKS) ? shared : 0);
        nodes[i].varies |= (trait & VARIES) != 0;
        if (i < first + count)
            nodes[i].is_nested = trait & ON_OUTER_NAME;
        if (trait & (GROWS | SHRINKS))
            graph->depths.items[i] += depth;
    }
}

static void mark_needed(const cat_model *model, bool *needed, uint32_t index)
{
    if (index == NO_INDEX || needed[index])
        return;
    needed[index] = true;
    const cat_node *node = &model->nodes.items[index];
    if (node->op == NODE_EMPTY || node->op == NODE_BASE)
        return;
    mark_needed(model, needed, node->a);
    mark_needed(model, needed, node->b);
    if (node->op == NODE_RECURSIVE)
        mark_needed(model, needed,
                    node->group.first + (index - node->group.first + 1) % node->group.names);
}

static void renumber_node(cat_model *model, cat_node node, const uint32_t *numbers, size_t to)
{
    if (node.op == NODE_BASE) {
        model->uses[node.a] = true;
    } else if (node.op != NODE_EMPTY) {
        node.a = numbers[node.a];
        node.b = numbers[node.b];
        assert(node.op == NODE_RECURSIVE || (node.a < to && node.b < to));
        assert(node.op == NODE_RECURSIVE || node.varies ||
               !(model->nodes.items[node.a].varies || model->nodes.items[node.b].varies));
        node.group.first = numbers[node.group.first];
        node.group.end = numbers[node.group.end];
    }
    model->nodes.items[to] = node;
}

static bool can_shrink(const cat_model *model, bool *seen, uint32_t index)
{
    const cat_node *node = &model->nodes.items[index];
    if (seen[index] || !node->varies || node->op == NODE_BASE)
        return false;
    seen[index] = true;
    return (node->op == MATRIX_DIFFERENCE && model->nodes.items[node->b].varies) ||
           can_shrink(model, seen, node->a) || can_shrink(model, seen, node->b);
}

static bool only_forbids(const cat_model *model, bool *seen)
{
    for (size_t i = 0; i < model->axioms.count; i++)
        if (!model->axioms.items[i].wants_empty ||
            can_shrink(model, seen, model->axioms.items[i].node))
            return false;
    return true;
}

bool graph_finish(cat_graph *graph)
{
    cat_model *model = graph->model;
    size_t count = model->nodes.count;
    size_t check_count = model->axioms.count + model->flags.count;
    bool *needed = ARENA_NEW(graph->mem, bool, count);
    uint32_t *numbers = ARENA_NEW(graph->mem, uint32_t, count + 1);
    uint32_t **roots = ARENA_NEW(graph->mem, uint32_t *, check_count + 2);
    bool *seen = ARENA_NEW(graph->mem, bool, count);
    if (!needed || !numbers || !roots || !seen)
        return graph_allocated(graph, false);
    model->only_forbids = only_forbids(model, seen);
    size_t root_count = 0;
    roots[root_count++] = &model->hb;
    roots[root_count++] = &model->sw;
    for (size_t i = 0; i < model->axioms.count; i++)
        roots[root_count++] = &model->axioms.items[i].node;
    for (size_t i = 0; i < model->flags.count; i++)
        roots[root_count++] = &model->flags.items[i].node;

    for (size_t i = 0; i < root_count; i++)
        mark_needed(model, needed, *roots[i]);
    for (size_t i = 0; i < count; i++)
        numbers[i + 1] = numbers[i] + needed[i];
    for (size_t i = 0; i < count; i++)
        if (needed[i])
            renumber_node(model, model->nodes.items[i], numbers, numbers[i]);
    model->nodes.count = numbers[count];
    for (size_t i = 0; i < root_count; i++)
        if (*roots[i] != NO_INDEX)
            *roots[i] = numbers[*roots[i]];
    return true;
}
