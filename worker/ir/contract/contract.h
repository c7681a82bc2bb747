/* What a host promises about a kernel's launch and inputs, as @Requires states it.
 *
 * Numbers are mathematical integers, which never wrap, and division truncates as in C. A scalar
 * counts as signed or unsigned by its declared type. */
#ifndef WORKER_IR_CONTRACT_CONTRACT_H
#define WORKER_IR_CONTRACT_CONTRACT_H

#include "worker/ir/program.h"

typedef enum {
    CONTRACT_NUMBER,
    /* The integer of `type` at byte `offset` in `parameter`: the argument itself, a component or
     * member of it, or a part of what it points to, as the kernel starts. */
    CONTRACT_SCALAR,
    /* Any element of the buffer `parameter`, whose elements are integers of `type`. The clause
     * holds for each of them. A clause has this for at most one buffer. */
    CONTRACT_EACH,
    CONTRACT_LENGTH, /* of the buffer `parameter`, in elements; of a shader's block, in those of its
                        last member */
    CONTRACT_LOCAL_SIZE, /* these three are in the dimension `number` */
    CONTRACT_GLOBAL_SIZE,
    CONTRACT_GROUP_COUNT,
    CONTRACT_SUB_GROUP_SIZE,

    CONTRACT_ADD, /* from here, of `left` and `right` */
    CONTRACT_SUBTRACT,
    CONTRACT_MULTIPLY,
    CONTRACT_DIVIDE, /* a test that divides by 0 does not hold, and nor does its negation */
    CONTRACT_REMAINDER,
    CONTRACT_MIN,
    CONTRACT_MAX,

    CONTRACT_EQUAL, /* from here, conditions */
    CONTRACT_NOT_EQUAL,
    CONTRACT_LESS,
    CONTRACT_LESS_EQUAL,
    CONTRACT_GREATER,
    CONTRACT_GREATER_EQUAL,
    CONTRACT_AND,
    CONTRACT_OR,
    CONTRACT_NOT,          /* of `left` */
    CONTRACT_POWER_OF_TWO, /* likewise */
    /* Each of these is a whole clause, about the buffer `parameter` of integers of `type`. */
    CONTRACT_DISTINCT,
    CONTRACT_INCREASING, /* no element is less than the one before it */
} contract_operator;

typedef struct contract_node {
    contract_operator op;
    const struct contract_node *left, *right;
    __int128 number;
    uint32_t parameter; /* an index into the kernel's */
    uint64_t offset;
    const data_type *type; /* a scalar */
    const char *name; /* of the scalar or the buffer, as in "shape.width"; a number may have one */
} contract_node;

/* One of the conditions that `and` joins at the top of a line. */
typedef struct {
    const contract_node *condition;
    source_pos at; /* NO_POS if it was inferred */
} contract_clause;

typedef LIST(contract_clause) contract;

static inline bool contract_is_condition(const contract_node *node)
{
    return node->op >= CONTRACT_EQUAL;
}

/* A number that is not a shader's constant. */
static inline bool contract_is_literal(const contract_node *node)
{
    return node->op == CONTRACT_NUMBER && !node->name;
}

/* Whether the two have the same operators and leaves in the same places. */
bool contract_equal(const contract_node *a, const contract_node *b);

/* The first node with this operator, or NULL. */
const contract_node *contract_find(const contract_node *node, contract_operator op);

/* As in "<=" or "distinct". NULL for a number or a scalar. */
const char *contract_operator_name(contract_operator op);

/* The text that @Requires reads back as this condition or number, in the words of the family. NULL
 * if memory is out. */
const char *contract_spell(const contract_node *condition, program_family family, arena *mem);

#endif
