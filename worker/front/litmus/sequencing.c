/* Which of a thread's accesses are unsequenced: in the C dialect, those in two operands of one
 * operator, two arguments of one call, or the two sides of an assignment.
 *
 * The code is emitted from left to right. An instruction's rank is the place that it would have if
 * all such operands were emitted from right to left, so one instruction is sequenced before another
 * exactly if it comes first in both orders. */
#include "worker/front/litmus/parser.h"

#include <assert.h>

bool litmus_has_access(const litmus_parser *p, uint32_t start, uint32_t end)
{
    for (uint32_t i = end; i-- > start;)
        if (opcode_has(p->code.items[i].op, OPCODE_ACCESS))
            return true;
    return false;
}

void litmus_leave_unsequenced(litmus_parser *p, uint32_t start, uint32_t middle)
{
    operand_pair pair = {start, middle, litmus_here(p)};
    if (p->test->dialect == DIALECT_C && !p->scan.failed &&
        litmus_has_access(p, middle, pair.end) && litmus_has_access(p, start, middle))
        scanner_allocated(&p->scan, LIST_ADD(p->mem, p->unsequenced, pair));
}

/* Swapping a pair moves each operand by the length of the other. The moves are first written as the
 * difference between each rank and the one before. */
static const uint32_t *rank_instructions(const litmus_parser *p)
{
    uint32_t *ranks = ARENA_NEW(p->mem, uint32_t, p->code.count + 1);
    for (size_t i = 0; ranks && i < p->unsequenced.count; i++) {
        operand_pair pair = p->unsequenced.items[i];
        assert(pair.start < pair.middle && pair.middle < pair.end && pair.end <= p->code.count);
        ranks[pair.start] += pair.end - pair.middle;
        ranks[pair.middle] -= pair.end - pair.start;
        ranks[pair.end] += pair.middle - pair.start;
    }
    for (size_t i = 1; ranks && i < p->code.count; i++)
        ranks[i] += ranks[i - 1] + 1;
    return ranks;
}

void litmus_keep_ranks(litmus_parser *p)
{
    litmus_test *test = p->test;
    if (p->unsequenced.count == 0 || p->scan.failed)
        return;
    const uint32_t *ranks = rank_instructions(p);
    bool ok = ranks != NULL;
    while (ok && test->ranks.count <= test->code.threads.count)
        ok = LIST_ADD(p->mem, test->ranks,
                      test->ranks.count < test->code.threads.count ? NULL : ranks);
    scanner_allocated(&p->scan, ok);
    p->unsequenced.count = 0;
}
