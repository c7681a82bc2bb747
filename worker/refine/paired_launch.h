/* Launches of two versions of a kernel that have the same inputs, and whose outcomes are the final
 * content of their global buffers, term for term. Each function that takes an arena is false if
 * memory is out. */
#ifndef WORKER_REFINE_PAIRED_LAUNCH_H
#define WORKER_REFINE_PAIRED_LAUNCH_H

#include "worker/check/compilation_unit.h"
#include "worker/check/trial.h"
#include "worker/refine/pairing.h"

/* Binds a kernel with no directive, so that it has only the sizes that it declares. */
bool paired_launch_bind(binding *bound, const compilation_unit *unit, const kernel_entry *kernel,
                        arena *mem, error_info *err);

/* Sets the second version's sizes from the first's: as many work-items, in the groups that it
 * declares. A guessed global size is first made one that both can have. False if a stated one does
 * not suit the second. */
bool paired_launch_sizes(launch_sizes sizes[2], const binding *const bounds[2], error_info *err);

/* A final condition that observes nothing. */
final_condition paired_launch_no_final_condition(void);

/* Adds one term, with no name, for each number in global memory, and shows all terms. With a
 * pairing, a variable of the program counts only if both versions have it. */
bool paired_launch_observe(launch *whole, const object_pairing *pairing, arena *mem);

/* Launches `after` with the inputs and the terms of `original`, and with no sizes yet. */
bool paired_launch(launch *copy, const launch *original, const binding *after,
                   const object_pairing *pairing, arena *mem);

/* Takes its steps out of `steps`, and fills `coverage`. Either may be NULL. */
bool paired_launch_search(const kernel_case *job, const launch *whole, step_budget *steps,
                          launch_coverage *coverage, arena *report, check_result *result);

/* A term's value in a form that does not depend on the version, nor on which NaN it is. */
int64_t paired_launch_value(const launch *whole, const binding *own, size_t term, int64_t bits);

/* As directives_check_launch, with the binding's contract. A size of sub-group that the binding
 * lacks is no choice of the guess, and breaks nothing. */
bool paired_launch_meets(const launch *whole, const binding *bound, arena *mem, error_info *err);

#endif
