/* The value of a Content-Type or Content-Disposition header: `type; name=value; name="value"`. */
#ifndef SERVER_HTTP_MIME_HEADER_H
#define SERVER_HTTP_MIME_HEADER_H

#include "common/base/arena.h"
#include "common/base/bytes.h"
#include "common/base/error.h"

/* Whatever the letter case. `header` may be NULL. */
bool mime_has_type(const char *header, const char *type);

/* Gives a parameter without its quotes, in `mem`, or NULL if it is absent. */
bool mime_parameter(const char *header, const char *name, arena *mem, const char **value,
                    error_info *err);

/* Likewise for `name` or `filename`, which senders encode in several ways if it is not ASCII. */
bool mime_text_parameter(const char *header, const char *name, arena *mem, const char **value,
                         error_info *err);

/* Whether the name of a character set stands for ISO-8859-1. */
bool mime_is_latin1(const char *charset);
void mime_latin1_to_utf8(byte_buffer *text);

#endif
