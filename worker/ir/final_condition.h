/* What a test asks about the final state: terms to observe, and propositions over them. */
#ifndef WORKER_IR_FINAL_CONDITION_H
#define WORKER_IR_FINAL_CONDITION_H

#include "common/base/index_map.h"
#include "common/result/vocabulary.h"
#include "worker/ir/program.h"

typedef struct {
    result_term shown_as;
    uint32_t thread; /* NO_INDEX for a location */
    /* A location, or a register of the thread's function. NO_INDEX for a term that is always 0:
     * a pointer, or a name that the program never uses. */
    uint32_t index;
    /* In a kernel, `index` is an object, and the term is the final value of `type` at this offset.
     * Outcomes hold it as a register would. */
    uint64_t offset;
    value_type type;
} condition_term;

typedef enum { PROP_TRUE, PROP_FALSE, PROP_COMPARE, PROP_NOT, PROP_AND, PROP_OR } proposition_kind;

typedef struct proposition {
    proposition_kind kind;
    const struct proposition *first, *sibling; /* the operands of NOT, AND and OR */
    opcode comparison;                         /* OP_EQUAL, OP_LESS or OP_LESS_EQUAL */
    struct {
        const uint32_t *term; /* where the term's index is kept, or NULL for `value` */
        int64_t value;
        numeral_format format;
    } sides[2];
} proposition;

typedef struct {
    const condition_term *terms; /* first those of an outcome, then those of the filter alone */
    size_t term_count, shown_count;
    const proposition *claim, *filter; /* the filter may be NULL */
    result_quantifier quantifier;
    const char *text;
    source_pos at, filter_at;
} final_condition;

/* `values` has one entry per term. */
bool final_condition_satisfied(const proposition *prop, const int64_t *values);

#endif
