/* Archives: whatever one holds, no input that is checked has a name that leads outside it. */
#include "common/bundle.h"
#include "common/bytes.h"
#include "tests/fuzz/harness.h"

#include <assert.h>
#include <string.h>

static void vet(const bundle_input *input, const bundle_limits *limits)
{
    const char *name = input->source.name;
    assert(bytes_are_text((byte_span){name, strlen(name)}));
    assert(input->source.size <= limits->file_bytes);
    assert(input->problem ||
           (name[0] != '/' && strncmp(name, "../", 3) != 0 && !strstr(name, "/../")));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"suite.zip", "suite.tar", "suite.tar.gz"};
    bundle_limits limits = {.file_bytes = 4 << 10, .unpacked_bytes = 1 << 20, .files = 100};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        error_info err;
        bundle *files = bundle_create(&limits);
        if (bundle_add_bytes(files, names[i], data, size, &err) &&
            bundle_settle_headers(files, &err))
            for (size_t k = 0; k < bundle_input_count(files); k++)
                vet(bundle_input_at(files, k), &limits);
        bundle_destroy(files);
    }
    /* A packed bundle keeps names as a user gave them. zlib also reads it uncompressed. */
    error_info err;
    bundle *files = bundle_create(&limits);
    if (bundle_add_bytes(files, BUNDLE_PACKED_EXTENSION, data, size, &err))
        bundle_settle_headers(files, &err);
    bundle_destroy(files);
    return 0;
}
