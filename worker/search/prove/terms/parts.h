/* What the files that make terms share. */
#ifndef WORKER_SEARCH_PROVE_TERMS_PARTS_H
#define WORKER_SEARCH_PROVE_TERMS_PARTS_H

#include "worker/search/prove/terms/term.h"

/* The term with this kind, detail, constant, operands and coefficients, which are copied if it is
 * new. Its range is then worked out, and narrowed to `bounds` unless that is NULL. */
term term_intern(term_store *store, term_node shape, const term_range *bounds);

static inline term term_make(term_store *store, term_kind kind, const term *operands,
                             uint32_t count, const term_range *bounds)
{
    return term_intern(store, (term_node){.kind = kind, .operands = operands, .count = count},
                       bounds);
}

/* Of a node whose other members are set. */
term_range term_find_range(const term_store *store, const term_node *node);

/* A sum in the making. Other terms may be made between its additions. */
typedef struct {
    term_store *store;
    size_t base;
    wide constant;
} sum_builder;

sum_builder sum_begin(term_store *store);
void sum_add(sum_builder *sum, term addend, wide factor);
term sum_end(sum_builder *sum);

/* Writes `a` as `divisor * *high + *low`, where the low part has the monomials that the divisor
 * does not divide, and a constant from 0 to below the divisor. */
void term_divide_out(term_store *store, term a, wide divisor, term *high, term *low);

/* Whether `a` has the value `*then` where `*condition` holds, and `*otherwise` elsewhere. */
bool term_is_two_valued(const term_store *store, term a, term *condition, wide *then,
                        wide *otherwise);

/* The value of an application with these operands, if its symbol has a table or is a function. */
bool term_apply_to_numbers(const term_symbol *symbol, const wide *operands, wide *value);

/* Room for `count` terms: `few` if it has enough. NULL, and the store fails, if memory is out. */
enum { FEW_TERMS = 16 };
term *term_room(term_store *store, term few[FEW_TERMS], size_t count);

int term_compare(const void *a, const void *b);

#endif
