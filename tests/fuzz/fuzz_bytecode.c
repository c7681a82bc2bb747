/* What the reader of LLVM IR may write if its input has taken it over. */
#include "common/base/deadline.h"
#include "tests/fuzz/harness.h"
#include "worker/ir/optimizer/optimizer.h"
#include "worker/ir/serial/serial.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    memory_budget budget = {.limit = 256 << 20};
    arena *mem = arena_create(&budget);
    kernel_module module, again;
    error_info err;
    if (serial_read(&module, (byte_span){(const char *)data, size}, mem, &err)) {
        byte_buffer bytes = {0};
        serial_write(&bytes, &module, NULL, mem);
        bool is_read = bytes.failed || serial_read(&again, bytes_span(&bytes), mem, &err);
        assert(is_read || err.code == ERROR_MEMORY);
        bytes_free(&bytes);
        optimizer_run(&module, deadline_now() + 1, mem, &err);
    }
    arena_destroy(mem);
    return 0;
}
