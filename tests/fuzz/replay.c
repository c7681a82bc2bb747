/* Runs a fuzz target on the files that are named, with no fuzzer. */
#include "common/bundle/bundle.h"
#include "tests/fuzz/harness.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    bundle_limits limits = bundle_default_limits();
    bundle *files = bundle_create(&limits);
    LLVMFuzzerTestOneInput((const uint8_t *)"", 0);
    for (int i = 1; i < argc; i++) {
        error_info err;
        const source_text *input = bundle_read_file(files, argv[i], &err);
        fprintf(stderr, "%s\n", input ? argv[i] : err.message);
        if (!input)
            return 1;
        LLVMFuzzerTestOneInput((const uint8_t *)input->text, input->size);
    }
    bundle_destroy(files);
    return 0;
}
