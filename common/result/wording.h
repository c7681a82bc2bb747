/* Messages are written in OpenCL's terms, and translated for a kernel in CUDA, HIP or PTX.
 *
 * Translate a format or a fixed text, and never a finished message: the user's own names, which
 * come in through `%s`, then stay as they are. So does a word between backquotes. */
#ifndef COMMON_RESULT_WORDING_H
#define COMMON_RESULT_WORDING_H

#include "common/result/names.h"

enum { WORDING_ROOM = 1024 };

/* Gives `text` itself, or its translation in `room`, which is cut short if it does not fit. */
const char *wording_translate(program_language language, const char *text,
                              char room[static WORDING_ROOM]) __attribute__((format_arg(2)));

/* The result lasts until the end of the enclosing block. */
#define WORDED(language, text) wording_translate(language, text, (char[WORDING_ROOM]){0})

#endif
