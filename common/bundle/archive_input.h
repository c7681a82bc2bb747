/* Feeds an archive to libarchive, and a large zip's central directory in slices.
 *
 * libarchive keeps about 160 bytes for every record of a zip's directory before it gives the first
 * entry, and so before any limit on files can apply. Here each reader sees the file with only one
 * slice of the records at the start of the directory, followed by the directory's end signature.
 * One reader for each slice then gives all entries. Smaller zips and tar files are fed
 * unchanged. */
#ifndef COMMON_BUNDLE_ARCHIVE_INPUT_H
#define COMMON_BUNDLE_ARCHIVE_INPUT_H

#include "common/bundle/private.h"

#include <archive.h>

enum { ARCHIVE_READ_SIZE = 64 << 10, ZIP_SIGNATURE_BYTES = 4 };

/* Set `origin`, and zero the rest. Positions count bytes from the start of the file. */
typedef struct {
    const archive_origin *origin;
    bool has_more; /* another slice follows the current one */

    uint64_t size, position;
    uint64_t directory, slice_start, slice_end;
    char slice_ending[ZIP_SIGNATURE_BYTES];
    bool awaits_directory, shows_slice;
    uint64_t block_start;
    size_t block_size;
    char block[ARCHIVE_READ_SIZE];
} archive_input;

/* Opens a new reader on the next slice, and gives libarchive's status. */
int archive_input_open(archive_input *self, struct archive *reader);

#endif
