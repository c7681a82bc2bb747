/* The symbolic values of one loop. A term is an index, and equal terms have equal values. */
#ifndef WORKER_IR_RETRY_TERMS_H
#define WORKER_IR_RETRY_TERMS_H

#include "common/base/index_map.h"
#include "worker/ir/program.h"

typedef enum {
    RETRY_CONSTANT,  /* `value`; a pointer to a known place is one too */
    RETRY_AT_START,  /* what register `value` held when the walk began */
    RETRY_UNKNOWN,   /* what instruction `value` gave in that `turn` */
    RETRY_LOADED,    /* likewise, by a load of `type` from the first operand */
    RETRY_MISMATCH,  /* what a compare-exchange read that was not the first operand */
    RETRY_OPERATION, /* `op` of the operands, with `value` as its immediate */
} retry_term_kind;

/* It has no padding, since its bytes are a key. */
typedef struct {
    int64_t value;
    uint32_t operands[OPERAND_COUNT];
    uint32_t turn;
    uint8_t kind, op, update, type, operand_type;
    uint8_t depth;
    bool is_decidable;    /* the answers to some tests give it a value */
    bool has_shared_load; /* it is computed from a load that may be of shared memory */
} retry_term;

/* Once it is full, every new term is 0, and nothing may be concluded. */
typedef struct {
    index_map known;
    arena *mem;
    bool is_full, lacks_memory;
} retry_terms;

/* Makes term 0, the constant 0. False if memory is out. */
bool retry_terms_start(retry_terms *terms, arena *mem);

static inline const retry_term *retry_terms_get(const retry_terms *terms, uint32_t term)
{
    return terms->known.keys.items[term].bytes;
}

uint32_t retry_terms_add(retry_terms *terms, retry_term term);
uint32_t retry_terms_constant(retry_terms *terms, int64_t value);

/* Of a pure instruction. It is simplified, and operands that the instruction lacks are 0. */
uint32_t retry_terms_apply(retry_terms *terms, const instruction *step,
                           const uint32_t operands[OPERAND_COUNT]);

bool retry_terms_contains(const retry_terms *terms, uint32_t whole, uint32_t part);

/* Whether it is a comparison, and so 0 or 1. */
bool retry_terms_is_test(const retry_term *term);

/* The value of an operation on these values. */
int64_t retry_terms_compute(const retry_term *term, const int64_t values[OPERAND_COUNT]);

#endif
