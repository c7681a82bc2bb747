/* The solver's replies. They arrive in pieces, so the start of a good one must not be refused. */
#include "tests/fuzz/harness.h"
#include "worker/search/prove/decide/reply.h"

#include <stdlib.h>

static void must(bool holds)
{
    if (!holds)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const term names[] = {7, 9};
    byte_span whole = {(const char *)data, size}, start = {whole.data, size / 2};
    decision answer;
    uint64_t resources;
    wide values[2];
    if (reply_read_check(whole, &answer, &resources) == REPLY_READ) {
        must((answer == DECISION_IMPOSSIBLE) == (memmem(data, size, "unsat", 5) != NULL));
        must(reply_read_check(start, &answer, &resources) != REPLY_WRONG);
    }
    if (reply_read_values(whole, names, values, 2) == REPLY_READ) {
        for (int i = 0; i < 2; i++)
            must(values[i] > -TERM_UNBOUNDED && values[i] < TERM_UNBOUNDED);
        must(reply_read_values(start, names, values, 2) != REPLY_WRONG);
    }
    return 0;
}
