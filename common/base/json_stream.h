/* Reads JSON that is too large to hold. A tree of jansson's takes ten times the memory of its text,
 * so the caller steps through the outer objects and arrays, and jansson reads the small values.
 *
 * After the first failure nothing more is read, so that `failed` need only be tested at the end. */
#ifndef COMMON_BASE_JSON_STREAM_H
#define COMMON_BASE_JSON_STREAM_H

#include "common/base/bytes.h"
#include "common/base/error.h"

#include <jansson.h>
#include <stdio.h>

/* The caller sets `file` and `err`, and zeroes the rest. */
typedef struct {
    FILE *file;
    error_info *err; /* an ERROR_SYNTAX has the line and column */
    bool failed;
    byte_buffer held;
    size_t at;               /* in `held` */
    uint32_t lines, columns; /* that came before `held` */
} json_stream;

void json_stream_release(json_stream *in);

/* An ERROR_SYNTAX at the current place. Always false. */
bool json_stream_refuse(json_stream *in, const char *reason);

/* The first character of what comes next, or EOF. */
int json_stream_peek(json_stream *in);

/* Whether there is a further element or member, whose value must then be read. `count` starts at 0,
 * before the opening bracket. `key` starts as NULL, and is NULL again at the end. */
bool json_stream_next_element(json_stream *in, size_t *count);
bool json_stream_next_member(json_stream *in, size_t *count, json_t **key);

/* The text of the next value, which is neither checked nor taken, and lasts until the next call.
 * Its `data` is NULL if it has more than `most` bytes. */
byte_span json_stream_look(json_stream *in, size_t most);
void json_stream_pass(json_stream *in, byte_span text);

/* These take a value: one that was just looked at, or one of any size. The caller owns it, and its
 * strings may hold NULs. NULL on failure. */
json_t *json_stream_load(json_stream *in, byte_span text);
json_t *json_stream_value(json_stream *in);

/* Takes a string of any size, and gives its decoded bytes to `sink` in pieces. A sink that fails
 * has set the error. */
bool json_stream_string(json_stream *in, bool (*sink)(void *context, byte_span piece),
                        void *context);

/* Takes and checks a value of any size. */
bool json_stream_skip(json_stream *in);

/* Whether all went well, and nothing follows. */
bool json_stream_end(json_stream *in);

/* Converts JSON text, piece by piece, between jansson's compact form and its form with spaces. */
typedef struct {
    bool is_spaced; /* the form to write */
    bool in_string, in_escape;
} json_spacing;

void json_respace(json_spacing *state, byte_span piece, byte_buffer *out);

#endif
