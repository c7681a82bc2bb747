/* Rewrites a litmus test in another dialect, by the mapping in docs/guide/translation.md. */
#ifndef WORKER_TRANSLATE_TRANSLATE_H
#define WORKER_TRANSLATE_TRANSLATE_H

#include "worker/front/litmus/litmus.h"

/* `made` lives in `mem`, and has the name of `source`. */
bool translate_test(source_text *made, const source_text *source, litmus_dialect target,
                    const check_options *options, arena *mem, error_info *err);

#endif
