/* What a model allows a small test. The test is written as text and given to the axiomatic search,
 * as in `check`, so that `check` can reproduce whatever is found here. */
#ifndef WORKER_LAWS_ALLOWED_OUTCOMES_H
#define WORKER_LAWS_ALLOWED_OUTCOMES_H

#include "common/testgen/small_test.h"
#include "worker/front/litmus/litmus.h"
#include "worker/search/axiomatic/enumerate/search.h"

/* Belongs to one thread. The first failure is kept, and all later answers are meaningless. */
typedef struct {
    const check_options *options;
    search_limits limits;
    arena *mem;
    byte_buffer text;
    error_info failure;
} allowed_outcomes;

/* Four bits for each term: the registers of each thread in order, and then the locations. */
typedef uint64_t packed_outcome;
enum { OUTCOME_TERMS = 16, TERM_BITS = 4, TERM_MASK = 15 };

typedef struct {
    const small_test *form;
    litmus_test test;
    search_space space;
    uint8_t shifts[OUTCOME_TERMS]; /* for each of the test's terms, its place in an outcome */
} parsed_test;

/* Sets of accesses, which are numbered in the order of the test's text. */
typedef struct {
    uint16_t precedes[SMALL_TEST_ACCESSES];  /* in some execution, by hb or within a thread */
    uint16_t unordered[SMALL_TEST_ACCESSES]; /* in some execution that has both */
} access_order;

typedef struct {
    bool has_execution, races, raises_flag;
    index_map outcomes; /* of packed_outcomes */
} behaviour;

static inline bool allowed_outcomes_has_failed(const allowed_outcomes *self)
{
    return self->failure.code != ERROR_NONE;
}

/* Results last until `mem` is reset. A parsed test borrows `form`, and is NULL after a failure.
 * `text` is the text of `form`, and `order` may be NULL. */
const parsed_test *allowed_outcomes_read(allowed_outcomes *self, const small_test *form,
                                         const source_text *text);
const parsed_test *allowed_outcomes_prepare(allowed_outcomes *self, const small_test *form);
behaviour allowed_outcomes_search(allowed_outcomes *self, const parsed_test *parsed,
                                  const cat_model *model, access_order *order);

/* Finds an outcome that only the first has. */
bool behaviour_exceeds(const behaviour *self, const behaviour *other, packed_outcome *extra);

/* Convert between an outcome and the values of the test's terms, which are in another order. */
packed_outcome parsed_test_pack(const parsed_test *parsed, const int64_t *values);
void parsed_test_unpack(const parsed_test *parsed, packed_outcome outcome, int64_t *values);

/* Makes the test's condition ask for this outcome. */
void small_test_ask_for(small_test *form, packed_outcome outcome);

#endif
