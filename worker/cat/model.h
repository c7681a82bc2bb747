/* A `.cat` model, compiled to a graph of operations on bit matrices.
 *
 * Functions are expanded, equal terms are shared and unused ones are dropped. Each check has become
 * the question whether one node is empty. A model never changes, so threads may share it. */
#ifndef WORKER_CAT_MODEL_H
#define WORKER_CAT_MODEL_H

#include "common/base/source.h"
#include "worker/cat/base.h"

/* A node's `op` is a matrix_op, or one of these. */
enum {
    NODE_EMPTY = MATRIX_OP_COUNT,
    NODE_BASE,      /* `a` is a base_id */
    NODE_RECURSIVE, /* a name of a `let rec`; `a` is its definition */
};

/* Operands come before their users, but for the definition of a recursive name. */
typedef struct {
    uint8_t op;
    bool is_set;
    bool varies;    /* with `rf` or `co` */
    bool is_nested; /* a recursive name that depends on one of an enclosing `let rec` */
    uint32_t a, b;
    /* A `let rec` is its names, from `first`, and then the nodes of their definitions, to `end`. */
    struct {
        uint32_t first, names, end;
    } group;
} cat_node;

typedef struct {
    const char *name;
    uint32_t node;
    bool wants_empty;  /* if true, a node that is not empty breaks the axiom or raises the flag */
    bool is_race;      /* a flag that defines data races */
    bool is_undefined; /* a flag from `undefined_unless` */
} cat_check;

typedef struct {
    const char *title;
    char hash[65]; /* SHA-256 of its tokens and assumptions, so that layout and comments are free */
    LIST(cat_node) nodes;
    LIST(cat_check) axioms, flags;
    LIST(const char *) assumptions; /* from `@assume` in its comments */
    uint32_t hb, sw;                /* the relations of these names, or NO_INDEX */
    bool uses[BASE_COUNT];
    /* No axiom requires `rf` or `co` to relate some pair. Visibility is an axiom that does. */
    bool only_forbids;
} cat_model;

typedef struct {
    const source_finder *user;    /* may be NULL */
    const source_finder *library; /* has stdlib.cat, cos.cat and the built-in models */
    uint32_t max_nesting;
} cat_sources;

/* The model, and the file name in `err`, live in `mem`. NULL on failure. */
const cat_model *cat_compile(const source_text *source, const cat_sources *sources, arena *mem,
                             error_info *err);

/* The family of programs whose tags the model uses. A model that uses none suits any program. */
static inline program_family cat_family(const cat_model *model)
{
    for (base_id base = BASE_FIRST_TAG; base < BASE_SET_COUNT; base++)
        if (model->uses[base])
            return base < BASE_FIRST_VULKAN_TAG ? FAMILY_PTX : FAMILY_VULKAN;
    return FAMILY_OPENCL;
}

static inline bool cat_defines_races(const cat_model *model)
{
    for (size_t i = 0; i < model->flags.count; i++)
        if (model->flags.items[i].is_race)
            return true;
    return false;
}

#endif
