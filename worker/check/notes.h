/* The assumptions and warnings that a kernel's result has, however it was reached. */
#ifndef WORKER_CHECK_NOTES_H
#define WORKER_CHECK_NOTES_H

#include "worker/check/trial.h"

/* Those of a search or a proof go between these two. */
void notes_begin(explainer *out, const kernel_case *job);
void notes_end(explainer *out, const kernel_case *job);

/* For a complete search that no open input steered. */
void notes_add_closed_search(explainer *out, const kernel_case *job);

/* Whether an @Requires speaks of the length of a buffer that is not stated. */
bool notes_has_lengths(const binding *bound);

/* "data_race, deadlock" for a set of bits, or NULL if it is empty. */
const char *notes_spell_kinds(explainer *out, unsigned kinds);

#endif
