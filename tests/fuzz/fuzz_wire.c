/* The wire protocol: what decodes must encode to something that decodes to the same again. */
#include "common/wire.h"
#include "tests/fuzz/harness.h"

#include <assert.h>
#include <string.h>

/* False if the message does not decode. */
static bool recode(byte_span message, arena *mem, byte_buffer *out)
{
    const char *reason = NULL;
    wire_setup setup;
    wire_task task;
    wire_report report;
    wire_sync sync;
    wire_reply reply;
    if (wire_decode_refusal(message, &reason))
        wire_encode_refusal(out, reason);
    else if (wire_decode_setup(message, mem, &setup))
        wire_encode_setup(out, &setup);
    else if (wire_decode_task(message, &task))
        wire_encode_task(out, &task);
    else if (wire_decode_report(message, mem, &report))
        wire_encode_report(out, &report);
    else if (wire_decode_sync(message, mem, &sync))
        wire_encode_sync(out, &sync);
    else if (wire_decode_reply(message, mem, &reply))
        wire_encode_reply(out, &reply);
    return out->size > 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    arena *mem = arena_create(NULL);
    byte_buffer once = {0};
    byte_buffer twice = {0};
    if (recode((byte_span){(const char *)data, size}, mem, &once)) {
        bool decodes = recode(bytes_span(&once), mem, &twice);
        assert(decodes && once.size == twice.size && memcmp(once.data, twice.data, once.size) == 0);
    }
    bytes_free(&once);
    bytes_free(&twice);
    arena_destroy(mem);
    return 0;
}
