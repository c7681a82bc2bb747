/* The wire protocol: what decodes must encode to something that decodes to the same again. */
#include "tests/fuzz/harness.h"
#include "tests/unit/recode.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    arena *mem = arena_create(NULL);
    byte_buffer once = {0};
    byte_buffer twice = {0};
    recode((byte_span){(const char *)data, size}, mem, &once);
    if (once.size > 0) {
        recode(bytes_span(&once), mem, &twice);
        assert(once.size == twice.size && memcmp(once.data, twice.data, once.size) == 0);
    }
    bytes_free(&once);
    bytes_free(&twice);
    arena_destroy(mem);
    return 0;
}
