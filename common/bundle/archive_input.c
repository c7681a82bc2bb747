#include "common/bundle/archive_input.h"

#include <assert.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { SLICE_RECORDS = 16384 };

/* A directory record's fixed part holds the 16-bit lengths of the three texts that follow it. */
enum { RECORD_BYTES = 46, RECORD_LENGTHS_OFFSET = 28, RECORD_LENGTHS = 3 };

static const char record_signature[] = "PK\1\2";
static const char end_signature[] = "PK\5\6";
static const char zip64_end_signature[] = "PK\6\6";

ssize_t bundle_read_origin(const archive_origin *origin, uint64_t offset, void *out, size_t room)
{
    if (origin->descriptor >= 0)
        return pread(origin->descriptor, out, room, (off_t)offset);
    if (offset >= origin->size)
        return 0;
    size_t size = MIN(room, origin->size - offset);
    memcpy(out, (const char *)origin->bytes + offset, size);
    return (ssize_t)size;
}

/* The file's bytes at `offset`, or NULL if fewer than `size` can be read there. */
static const uint8_t *peek(archive_input *self, uint64_t offset, size_t size)
{
    if (offset < self->block_start || offset + size > self->block_start + self->block_size) {
        ssize_t got = bundle_read_origin(self->origin, offset, self->block, sizeof self->block);
        self->block_start = offset;
        self->block_size = got > 0 ? (size_t)got : 0;
    }
    return size <= self->block_size ? (uint8_t *)self->block + (offset - self->block_start) : NULL;
}

static bool is_signature(const uint8_t *bytes, const char *signature)
{
    return bytes && memcmp(bytes, signature, ZIP_SIGNATURE_BYTES) == 0;
}

static bool ends_directory(const uint8_t *bytes)
{
    return is_signature(bytes, end_signature) || is_signature(bytes, zip64_end_signature);
}

/* A zip with a program in front of it states too small an offset for its directory. */
static uint64_t find_directory(archive_input *self, uint64_t offset)
{
    const uint8_t *bytes = NULL;
    while ((bytes = peek(self, offset, ZIP_SIGNATURE_BYTES)) &&
           !is_signature(bytes, record_signature) && !ends_directory(bytes))
        offset++;
    return offset;
}

/* 0 unless a whole record starts at `offset`. */
static uint64_t record_size(archive_input *self, uint64_t offset)
{
    const uint8_t *record = peek(self, offset, RECORD_BYTES);
    if (!is_signature(record, record_signature))
        return 0;
    uint64_t size = RECORD_BYTES;
    const uint8_t *length = record + RECORD_LENGTHS_OFFSET;
    for (size_t i = 0; i < RECORD_LENGTHS; i++, length += 2)
        size += length[0] + 256U * length[1];
    return size <= self->size - offset ? size : 0;
}

/* The last slice of a damaged directory ends in no valid signature, so libarchive refuses it. */
static void choose_slice(archive_input *self)
{
    bool is_first = !self->has_more;
    if (is_first)
        self->directory = self->slice_end = find_directory(self, self->position);
    self->slice_start = self->slice_end;
    uint64_t next = record_size(self, self->slice_end);
    for (size_t count = 0; next > 0 && count < SLICE_RECORDS; count++) {
        self->slice_end += next;
        next = record_size(self, self->slice_end);
    }
    self->has_more = next > 0;
    self->shows_slice = self->has_more || !is_first;
    bool is_sound =
        self->has_more || ends_directory(peek(self, self->slice_end, ZIP_SIGNATURE_BYTES));
    memcpy(self->slice_ending, is_sound ? end_signature : "????", ZIP_SIGNATURE_BYTES);
}

static ssize_t read_with_slice(archive_input *self)
{
    uint64_t at = self->position;
    uint64_t ending = self->directory + (self->slice_end - self->slice_start);
    assert(self->directory <= self->slice_start && self->slice_start <= self->slice_end);
    if (at < self->directory)
        return bundle_read_origin(self->origin, at, self->block,
                                  MIN(sizeof self->block, self->directory - at));
    if (at < ending)
        return bundle_read_origin(self->origin, self->slice_start + (at - self->directory),
                                  self->block, MIN(sizeof self->block, ending - at));
    if (at >= ending + ZIP_SIGNATURE_BYTES)
        return bundle_read_origin(self->origin, at, self->block, sizeof self->block);
    size_t size = ending + ZIP_SIGNATURE_BYTES - at;
    memcpy(self->block, self->slice_ending + (at - ending), size);
    return (ssize_t)size;
}

static la_ssize_t read_block(struct archive *reader, void *context, const void **bytes)
{
    archive_input *self = context;
    self->block_size = 0;
    *bytes = self->block;
    ssize_t got = self->shows_slice ? read_with_slice(self)
                                    : bundle_read_origin(self->origin, self->position, self->block,
                                                         sizeof self->block);
    if (got < 0)
        archive_set_error(reader, errno, "%s", strerror(errno));
    else
        self->position += (uint64_t)got;
    return got;
}

static la_int64_t skip(struct archive *reader, void *context, la_int64_t wanted)
{
    (void)reader;
    archive_input *self = context;
    uint64_t size =
        self->position < self->size ? MIN((uint64_t)wanted, self->size - self->position) : 0;
    self->position += size;
    return (la_int64_t)size;
}

/* Once a reader is open, its first absolute seek is to the zip's directory, and its next one leaves
 * it. So libarchive alone decides whether the file is a zip, and where its directory is. */
static la_int64_t seek(struct archive *reader, void *context, la_int64_t offset, int whence)
{
    (void)reader;
    archive_input *self = context;
    offset += (la_int64_t)(whence == SEEK_END   ? self->size
                           : whence == SEEK_CUR ? self->position
                                                : 0);
    if (offset < 0)
        return ARCHIVE_FATAL;
    self->position = (uint64_t)offset;
    self->shows_slice = false;
    if (whence == SEEK_SET && self->awaits_directory) {
        self->awaits_directory = false;
        choose_slice(self);
    }
    return offset;
}

int archive_input_open(archive_input *self, struct archive *reader)
{
    int descriptor = self->origin->descriptor;
    off_t size = descriptor >= 0 ? lseek(descriptor, 0, SEEK_END) : (off_t)self->origin->size;
    self->size = size > 0 ? (uint64_t)size : 0;
    self->position = 0;
    self->shows_slice = self->awaits_directory = false;
    archive_read_set_seek_callback(reader, seek);
    int status = archive_read_open2(reader, self, NULL, read_block, skip, NULL);
    self->awaits_directory = true;
    return status;
}
