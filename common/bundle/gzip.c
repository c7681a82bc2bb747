/* libarchive ignores the checksum at the end of a gzip stream, so zlib reads the stream again. */
#include "common/bundle/private.h"

#define ZLIB_CONST
#include <zlib.h>

enum { CHUNK = 32 << 10, GZIP_ONLY = 16 + MAX_WBITS, FIRST_MAGIC_BYTE = 0x1f };

typedef struct {
    const archive_origin *origin;
    z_stream stream;
    size_t offset;
    uint8_t input[CHUNK];
} gzip_reader;

static bool has_input(gzip_reader *reader)
{
    if (reader->stream.avail_in)
        return true;
    ssize_t got = bundle_read_origin(reader->origin, reader->offset, reader->input, CHUNK);
    size_t size = got > 0 ? (size_t)got : 0;
    reader->stream.next_in = reader->input;
    reader->offset += size;
    reader->stream.avail_in = (uInt)size;
    return size > 0;
}

const char *bundle_gzip_damage(const archive_origin *origin, uint64_t limit, uint64_t *unpacked)
{
    gzip_reader reader = {origin};
    uint8_t output[CHUNK];
    int status = inflateInit2(&reader.stream, GZIP_ONLY);
    for (*unpacked = 0; status == Z_OK && *unpacked <= limit;) {
        has_input(&reader);
        reader.stream.next_out = output;
        reader.stream.avail_out = CHUNK;
        status = inflate(&reader.stream, Z_NO_FLUSH);
        *unpacked += CHUNK - reader.stream.avail_out;
        /* A file may hold several streams, and padding after the last. */
        if (status == Z_STREAM_END && has_input(&reader) &&
            *reader.stream.next_in == FIRST_MAGIC_BYTE)
            status = inflateReset(&reader.stream);
    }
    inflateEnd(&reader.stream);
    if (status == Z_OK || status == Z_STREAM_END)
        return NULL;
    if (status == Z_DATA_ERROR)
        return "it is damaged, and fails gzip's check";
    return status == Z_BUF_ERROR ? "it is cut short" : zError(status);
}
