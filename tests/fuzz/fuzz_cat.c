/* The model language, and the consistency check that runs what it compiles. */
#include "tests/fuzz/harness.h"

#include <string.h>

static const char test[] =
    "C MP\n{}\n"
    "P0(int *x, atomic_int *y) { *x = 1; atomic_store(y, 1); }\n"
    "P1(int *x, atomic_int *y) { int r0 = atomic_fetch_add(y, 1); int r1 = *x; }\n"
    "exists (1:r0=1 /\\ 1:r1=0)\n";

static const source_text *find_model(void *context, const char *name)
{
    const source_text *model = context;
    return strcmp(name, model->name) == 0 ? model : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    error_info err;
    check_options options = harness_options();
    source_text model = {"model.cat", (const char *)data, size};
    checker *check =
        checker_create(&model.name, 1, &options, &(source_finder){find_model, &model}, &err);
    if (check)
        harness_check(check, &(source_text){"mp.litmus", test, strlen(test)});
    checker_destroy(check);
    return 0;
}
