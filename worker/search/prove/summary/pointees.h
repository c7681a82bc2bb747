/* The buffers that pointers in open memory lead to, as in a struct argument or a table of rows.
 *
 * Each is an object after the program's own. Like that of an argument, it is taken to overlap no
 * other. All the pointers of one array lead into one object, each to any place in it. */
#ifndef WORKER_SEARCH_PROVE_SUMMARY_POINTEES_H
#define WORKER_SEARCH_PROVE_SUMMARY_POINTEES_H

#include "worker/front/directives/binding.h"
#include "worker/search/prove/terms/term.h"

typedef struct {
    uint32_t holder; /* the object that has the pointer */
    uint64_t offset; /* of the pointer, in the first element of each array around it */
    uint64_t stride; /* of the innermost such array, or 0 */
} pointee;

typedef LIST(pointee) pointee_list;

/* Adds the objects to `code`, which is a copy of the binding's program. False if memory is out. */
bool pointees_add(pointee_list *list, program *code, const binding *bound, arena *mem);

/* The index of the one whose pointer lies at the offset, or NO_INDEX. */
uint32_t pointees_find(const pointee_list *list, const program *code, const term_store *terms,
                       uint32_t holder, term offset);

/* When the offset, for which that one was found, is not at one of its pointers. An index may take
 * it far from its constant part, as in `b[j - 1]`. */
term pointees_may_be_other(const pointee_list *list, const program *code, term_store *terms,
                           uint32_t index, term offset);

#endif
