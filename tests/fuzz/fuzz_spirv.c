/* SPIR-V binaries: reading, lowering, and running what comes of them under both searches. */
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static checker *check;
    if (!check) {
        error_info err;
        check_options options = harness_options();
        options_set(&options, "global", "2", &err);
        check =
            checker_create((const char *[]){"opencl-phased", "opencl"}, 2, &options, NULL, &err);
    }
    harness_check(check, &(source_text){"module.spv", (const char *)data, size});
    return 0;
}
