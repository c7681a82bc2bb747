#include "common/os/spool.h"

#include "common/base/arena.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* The file is mapped in windows, and no copy straddles two. Its holes take no room. */
static const size_t window_unit = (size_t)64 << 20;

/* Touching one byte of a mapped file loads its neighbourhood. */
enum { NEIGHBOURHOOD_BYTES = 64 << 10, MOST_LOADED_BYTES = 8 << 20, MOST_HELD_BYTES = 32 << 10 };

typedef struct {
    char *start;
    size_t size;
} window;

struct spool {
    arena *mem;
    FILE *file;
    LIST(window) windows;
    size_t mapped; /* the bytes of all windows */
    size_t left;   /* in the last one */
    size_t loaded;
};

bool spool_fail(error_info *err)
{
    return error_set(err, ERROR_SYSTEM, NO_POS, "cannot write a temporary file: %m");
}

FILE *spool_open_file(error_info *err)
{
    const char *folder = getenv("TMPDIR");
    char *path = NULL;
    if (asprintf(&path, "%s/phasecheck-XXXXXX", folder && *folder ? folder : P_tmpdir) < 0) {
        error_no_memory(err);
        return NULL;
    }
    int descriptor = mkostemp(path, O_CLOEXEC);
    FILE *file = descriptor >= 0 && unlink(path) == 0 ? fdopen(descriptor, "w+") : NULL;
    if (!file)
        spool_fail(err);
    if (!file && descriptor >= 0)
        close(descriptor);
    free(path);
    return file;
}

bool spool_append(FILE **file, byte_span bytes, error_info *err)
{
    if (!*file)
        *file = spool_open_file(err);
    return *file && (fwrite(bytes.data, 1, bytes.size, *file) == bytes.size || spool_fail(err));
}

bool spool_buffer_add(spool_buffer *buffer, byte_span bytes, error_info *err)
{
    buffer->size += bytes.size;
    if (buffer->size <= MOST_HELD_BYTES) {
        bytes_add(&buffer->held, bytes.data, bytes.size);
        return !buffer->held.failed || error_no_memory(err);
    }
    bool ok = spool_append(&buffer->file, bytes_span(&buffer->held), err) &&
              spool_append(&buffer->file, bytes, err);
    bytes_free(&buffer->held);
    return ok;
}

FILE *spool_buffer_read(spool_buffer *buffer, error_info *err)
{
    if (!buffer->file)
        buffer->file = fmemopen((void *)bytes_span(&buffer->held).data, buffer->held.size, "r");
    if (buffer->file && fseek(buffer->file, 0, SEEK_SET) == 0)
        return buffer->file;
    spool_fail(err);
    return NULL;
}

void spool_buffer_free(spool_buffer *buffer)
{
    if (buffer->file)
        fclose(buffer->file);
    bytes_free(&buffer->held);
    *buffer = (spool_buffer){0};
}

spool *spool_create(error_info *err)
{
    arena *mem = arena_create(NULL);
    spool *self = mem ? ARENA_NEW(mem, spool, 1) : NULL;
    if (!self)
        error_no_memory(err);
    if (self && (self->file = spool_open_file(err))) {
        self->mem = mem;
        return self;
    }
    arena_destroy(mem);
    return NULL;
}

void spool_destroy(spool *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->windows.count; i++)
        munmap(self->windows.items[i].start, self->windows.items[i].size);
    fclose(self->file);
    arena_destroy(self->mem);
}

static bool open_window(spool *self, size_t least, error_info *err)
{
    size_t size = (least / window_unit + 1) * window_unit;
    off_t offset = (off_t)self->mapped;
    char *start = mmap(NULL, size, PROT_READ, MAP_SHARED, fileno(self->file), offset);
    if (start == MAP_FAILED)
        return error_no_memory(err);
    if (!LIST_ADD(self->mem, self->windows, (window){start, size})) {
        munmap(start, size);
        return error_no_memory(err);
    }
    self->mapped += size;
    self->left = size;
    return fseeko(self->file, offset, SEEK_SET) == 0 || spool_fail(err);
}

const char *spool_add(spool *self, const void *bytes, size_t size, error_info *err)
{
    if (size >= self->left && !open_window(self, size, err))
        return NULL;
    if (fwrite(bytes, 1, size, self->file) != size) {
        spool_fail(err);
        return NULL;
    }
    const window *last = &self->windows.items[self->windows.count - 1];
    self->left -= size;
    return last->start + last->size - self->left - size;
}

bool spool_flush(spool *self, error_info *err)
{
    return fflush(self->file) == 0 || spool_fail(err);
}

void spool_note_read(spool *self, size_t size)
{
    self->loaded += size + NEIGHBOURHOOD_BYTES;
    if (self->loaded <= MOST_LOADED_BYTES)
        return;
    self->loaded = size;
    for (size_t i = 0; i < self->windows.count; i++)
        madvise(self->windows.items[i].start, self->windows.items[i].size, MADV_DONTNEED);
}
