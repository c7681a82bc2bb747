/* Both litmus dialects, through to the report. */
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static checker *check;
    if (!check) {
        error_info err;
        check_options options = harness_options();
        check = checker_create((const char *[]){"opencl", "rc11"}, 2, &options, NULL, &err);
    }
    harness_check(check, &(source_text){"test.litmus", (const char *)data, size});
    return 0;
}
