#include "worker/search/axiomatic/paths/formula.h"

#include "worker/ir/scalar.h"

typedef struct {
    uint32_t size, to, from, count;
} splice;

formula formula_splice(uint32_t size, uint32_t to, uint32_t from, uint32_t count)
{
    assert(count > 0 && to + count <= size && size <= sizeof(int64_t) &&
           from + count <= sizeof(int64_t));
    return (formula){FORMULA_SPLICE, number_integer_type(size),
                     .value = size << 24 | to << 16 | from << 8 | count};
}

static splice splice_of(const formula *node)
{
    uint32_t packed = (uint32_t)node->value;
    return (splice){packed >> 24, packed >> 16 & 0xff, packed >> 8 & 0xff, packed & 0xff};
}

/* A byte is `width` bits: 8 in a value, and 1 in a set of unwritten bytes. */
static uint64_t splice_bits(splice how, uint32_t width, uint64_t a, uint64_t b)
{
    uint64_t mask = (~(uint64_t)0 >> (64 - how.count * width)) << (how.to * width);
    return (a & ~mask) | ((b >> (how.from * width)) << (how.to * width) & mask);
}

int64_t formula_apply(const formula *node, int64_t a, int64_t b, int64_t c)
{
    int64_t result = 0;
    switch (node->op) {
    case OP_FUNCTION:
        return scalar_apply(node->origin, a, b, c);
    case OP_SELECT:
        return a ? b : c;
    case OP_DEFINED_IF:
    case FORMULA_PEER:
        return a;
    case FORMULA_SPLICE:
        result = (int64_t)splice_bits(splice_of(node), 8, (uint64_t)a, (uint64_t)b);
        return sign_extend(result, splice_of(node).size);
    case FORMULA_OFFSET:
        return pointer_move(a, b, node->value);
    default:
        program_compute(node->op, node->type, a, b, &result);
        return result;
    }
}

static uint32_t spliced_taint(splice how, uint32_t a, uint32_t b)
{
    uint32_t kept = (uint32_t)splice_bits(how, 1, a & size_mask(how.size), 0);
    uint32_t taken = (uint32_t)splice_bits(how, 1, 0, b & TAINT_UNWRITTEN);
    return taint_join(taint_with(a, kept), taint_with(b, taken));
}

uint32_t formula_taint(const formula *node, cell a, cell b, cell c)
{
    switch (node->op) {
    case FORMULA_SPLICE:
        return spliced_taint(splice_of(node), a.taint, b.taint);
    case FORMULA_PEER:
        return a.taint;
    case OP_DEFINED_IF:
        return machine_defined_taint(node->origin, a, b);
    case OP_SELECT:
        return taint_join(a.bits ? b.taint : c.taint, taint_smear(a.taint, sizeof a.bits));
    case FORMULA_OFFSET:
        return taint_smear(taint_join(a.taint, b.taint), sizeof a.bits);
    default:
        if (!((a.taint | b.taint | c.taint) & TAINT_UNWRITTEN))
            return a.taint | b.taint | c.taint;
        return machine_propagate(node->op == OP_FUNCTION
                                     ? node->origin
                                     : &(instruction){.op = node->op, .type = node->type},
                                 a, b, c)
            .taint;
    }
}
