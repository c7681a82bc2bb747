/* Runs of bytes: a borrowed span, and a buffer that grows. */
#ifndef COMMON_BASE_BYTES_H
#define COMMON_BASE_BYTES_H

#include "common/base/arena.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *data;
    size_t size;
} byte_span;

/* Zeroed, it is empty. Once memory runs out `failed` is set and additions do nothing, so a writer
 * tests it once, at the end. */
typedef struct {
    char *data;
    size_t size, capacity;
    bool failed;
} byte_buffer;

/* Makes room for `size` more bytes and returns where they start, without counting them. */
char *bytes_reserve(byte_buffer *buffer, size_t size);

void bytes_add(byte_buffer *buffer, const void *data, size_t size);
void bytes_add_text(byte_buffer *buffer, const char *text); /* without its NUL */
void bytes_add_format(byte_buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds what jansson dumps with these flags. A NULL value counts as memory having run out. */
struct json_t;
void bytes_add_json(byte_buffer *buffer, const struct json_t *value, size_t flags);

/* Integers are big-endian, as networks and PostgreSQL have them. */
void bytes_add_u32(byte_buffer *buffer, uint32_t value);
void bytes_add_u64(byte_buffer *buffer, uint64_t value);
uint32_t bytes_read_u32(const char *data);

/* What the buffer holds, until it next changes. Its `data` is never NULL. */
byte_span bytes_span(const byte_buffer *buffer);

/* Leaves the buffer empty and usable. */
void bytes_free(byte_buffer *buffer);

/* Whether the bytes from `at` to `end` start with `text`. */
static inline bool bytes_start_with(const char *at, const char *end, const char *text)
{
    return (size_t)(end - at) >= strlen(text) && memcmp(at, text, strlen(text)) == 0;
}

/* Frees the buffer, and gives a copy with a NUL after it. Its `data` is NULL if memory ran out. */
byte_span bytes_move_to_arena(byte_buffer *buffer, arena *mem);

/* Whether PostgreSQL and JSON can take this as a string: valid UTF-8 with no NUL. */
bool bytes_are_text(byte_span span);

#endif
