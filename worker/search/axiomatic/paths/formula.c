#include "worker/search/axiomatic/paths/formula.h"

#include "worker/interp/scalar.h"

typedef struct {
    uint32_t size, to, from, count;
} splice;

formula formula_splice(uint32_t size, uint32_t to, uint32_t from, uint32_t count)
{
    return (formula){FORMULA_SPLICE, formula_type_for(size),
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

/* However far it goes, it stays with its object. */
static int64_t offset_pointer(int64_t pointer, int64_t index, int64_t stride)
{
    const int64_t limit = (1LL << (POINTER_OFFSET_BITS - 1)) - 1;
    __int128 offset = pointer_offset(pointer) + (__int128)index * stride;
    if (offset > limit || offset < -limit)
        offset = offset > 0 ? limit : -limit;
    return pointer_make(pointer_object(pointer), (int64_t)offset);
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
        return cell_narrow((cell){result, 0}, splice_of(node).size).bits;
    case FORMULA_OFFSET:
        return offset_pointer(a, b, node->value);
    default:
        program_compute(node->op, node->type, a, b, &result);
        return result;
    }
}

static uint32_t spliced_marks(splice how, uint32_t a, uint32_t b)
{
    uint32_t kept = (uint32_t)splice_bits(how, 1, a & size_mask(how.size), 0);
    uint32_t taken = (uint32_t)splice_bits(how, 1, 0, b & MARK_UNWRITTEN);
    return marks_join(marks_with(a, kept), marks_with(b, taken));
}

uint32_t formula_marks(const formula *node, cell a, cell b, cell c)
{
    switch (node->op) {
    case FORMULA_SPLICE:
        return spliced_marks(splice_of(node), a.marks, b.marks);
    case FORMULA_PEER:
        return a.marks;
    case OP_DEFINED_IF:
        return machine_defined_marks(node->origin, a, b);
    case OP_SELECT:
        return marks_join(a.bits ? b.marks : c.marks, marks_smear(a.marks, sizeof a.bits));
    case FORMULA_OFFSET:
        return marks_smear(marks_join(a.marks, b.marks), sizeof a.bits);
    default:
        if (!((a.marks | b.marks | c.marks) & MARK_UNWRITTEN))
            return a.marks | b.marks | c.marks;
        return machine_spread(node->op == OP_FUNCTION
                                  ? node->origin
                                  : &(instruction){.op = node->op, .type = node->type},
                              a, b, c)
            .marks;
    }
}
