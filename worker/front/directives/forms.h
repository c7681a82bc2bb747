/* Tells the text of a directive from prose, for comments that are not where a directive must be. */
#ifndef WORKER_FRONT_DIRECTIVES_FORMS_H
#define WORKER_FRONT_DIRECTIVES_FORMS_H

#include "worker/front/directives/directives.h"
#include "worker/front/directives/kernel_index.h"

/* Whether `text` starts as what follows the colon of this kind of directive does. */
bool directive_form_starts(directive_kind kind, const char *text);

/* The same, and no words of prose follow. */
bool directive_form_fills(directive_kind kind, const char *text);

/* Fails if the next comment continues the line. `file` gives the names that an @Allow may have,
 * and is NULL for an @Options. */
bool directive_check_unwrapped(const directive *line, const kernel_index *file, error_info *err);

#endif
