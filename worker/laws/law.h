/* Tries a law on one program. docs/guide/phased-atomicity.md states the laws. */
#ifndef WORKER_LAWS_LAW_H
#define WORKER_LAWS_LAW_H

#include "common/options/law_names.h"
#include "worker/laws/allowed_outcomes.h"

/* The model that is tested, and those that it is compared with. */
typedef enum { ROLE_TRIED, ROLE_SC, ROLE_OPENCL, ROLE_OTHER, ROLE_COUNT } model_role;

typedef struct {
    const cat_model *compiled[ROLE_COUNT];
    const char *names[ROLE_COUNT];
} law_models;

/* One program, and what each model allows it. Each model searches it once, for all laws. */
typedef struct {
    allowed_outcomes *finder;
    const law_models *models;
    const small_test *form;
    const parsed_test *parsed;
    behaviour behaviours[ROLE_COUNT];
    bool is_known[ROLE_COUNT];
} law_case;

typedef enum { LAW_DOES_NOT_APPLY, LAW_KEPT, LAW_BROKEN } law_verdict;
typedef enum { SHOWS_OUTCOME, SHOWS_RACE, SHOWS_FLAG } violation_kind;

enum { MOST_RELATED = 8 };

/* Something that one side has and the other lacks. The sides are two models, or else the program
 * and what the law rewrites it to. */
typedef struct {
    violation_kind kind;
    packed_outcome outcome;
    model_role has, lacks;
    small_test related[MOST_RELATED];
    size_t related_count;
    bool is_in_related; /* the first related program has it, and the original does not */
} violation;

const behaviour *law_case_search(law_case *self, model_role role);

/* `found` is filled if the law is broken. */
law_verdict law_try(law_id law, law_case *self, violation *found);

/* rewrites.c: calls `take` with each program that one use of a transformation gives, until it
 * returns false. */
typedef bool rewrite_taker(void *context, const small_test *rewritten);
void law_rewrite(law_id law, const small_test *form, rewrite_taker *take, void *context);

/* phased.c */
law_verdict law_try_phased(law_case *self, violation *found);

/* shrink.c: a program that breaks the law, and of which no simpler one does. */
small_test law_shrink(law_id law, allowed_outcomes *finder, const law_models *models,
                      const small_test *form);

#endif
