#include "common/base/bytes.h"

#include <endian.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistr.h>

char *bytes_reserve(byte_buffer *buffer, size_t size)
{
    if (buffer->failed)
        return NULL;
    if (!buffer->data || size > buffer->capacity - buffer->size) {
        size_t capacity = buffer->size + buffer->size / 2 + size + 64;
        char *data = size < SIZE_MAX / 4 ? realloc(buffer->data, capacity) : NULL;
        if (!data) {
            buffer->failed = true;
            return NULL;
        }
        buffer->data = data;
        buffer->capacity = capacity;
    }
    return buffer->data + buffer->size;
}

void bytes_add(byte_buffer *buffer, const void *data, size_t size)
{
    char *end = size > 0 ? bytes_reserve(buffer, size) : NULL;
    if (end) {
        memcpy(end, data, size);
        buffer->size += size;
    }
}

void bytes_add_text(byte_buffer *buffer, const char *text)
{
    bytes_add(buffer, text, strlen(text));
}

void bytes_add_format(byte_buffer *buffer, const char *format, ...)
{
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    if (length < 0) {
        buffer->failed = true;
        return;
    }
    bytes_add(buffer, text, (size_t)length);
    free(text);
}

static int add_piece(const char *text, size_t size, void *buffer)
{
    bytes_add(buffer, text, size);
    return 0;
}

void bytes_add_json(byte_buffer *buffer, const json_t *value, size_t flags)
{
    if (!value || json_dump_callback(value, add_piece, buffer, flags) != 0)
        buffer->failed = true;
}

void bytes_add_u32(byte_buffer *buffer, uint32_t value)
{
    uint32_t big = htobe32(value);
    bytes_add(buffer, &big, sizeof big);
}

void bytes_add_u64(byte_buffer *buffer, uint64_t value)
{
    uint64_t big = htobe64(value);
    bytes_add(buffer, &big, sizeof big);
}

uint32_t bytes_read_u32(const char *data)
{
    uint32_t big = 0;
    memcpy(&big, data, sizeof big);
    return be32toh(big);
}

byte_span bytes_span(const byte_buffer *buffer)
{
    return buffer->data ? (byte_span){buffer->data, buffer->size} : (byte_span){"", 0};
}

void bytes_free(byte_buffer *buffer)
{
    free(buffer->data);
    *buffer = (byte_buffer){0};
}

byte_span bytes_move_to_arena(byte_buffer *buffer, arena *mem)
{
    byte_span held = bytes_span(buffer);
    held.data = buffer->failed ? NULL : arena_string(mem, held.data, held.size);
    bytes_free(buffer);
    return held;
}

bool bytes_are_text(byte_span span)
{
    return span.size == 0 || (!memchr(span.data, '\0', span.size) &&
                              !u8_check((const uint8_t *)span.data, span.size));
}
