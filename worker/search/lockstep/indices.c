/* Operations on values that are a base plus a pattern.
 *
 * The base differs from group to group and from turn to turn, so each rule moves as much of it as
 * it can outside the operation. What remains recurs, and is looked up. */
#include "worker/ir/scalar.h"
#include "worker/search/lockstep/parts.h"

#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>

/* Making a pattern costs several times as much as computing a row. An instruction may make some,
 * and then more only as its earlier ones are used again. */
enum { DEBT_PER_MISS = 4, MOST_DEBT = 32 * DEBT_PER_MISS };

static const patterned no_pattern = {0};

bool lockstep_evaluate(const operation *op, int64_t a, int64_t b, int64_t c, int64_t *result)
{
    switch (op->kind) {
    case DO_OFFSET:
        *result = (int64_t)((uint64_t)a + (uint64_t)b * (uint64_t)op->immediate);
        return b == (int32_t)b && op->immediate == (int32_t)op->immediate &&
               pointer_object(a) == pointer_object(*result);
    case DO_SELECT:
        *result = a ? b : c;
        return true;
    case DO_FUNCTION:
        *result = scalar_apply(op->step, a, b, c);
        return true;
    case DO_COMPUTE:
        return program_compute(op->step->op, op->step->type, a, b, result);
    default:
        *result = (int64_t)(machine_evaluate(op->kind, op, a, b) << op->unused) >> op->unused;
        return true;
    }
}

static int64_t value_in(patterned value, size_t lane)
{
    return value.base + value.pattern->row[lane];
}

static int64_t greatest_of(patterned value)
{
    return value.base + value.pattern->extent;
}

static bool is_flat(patterned value)
{
    return value.pattern->extent == 0;
}

/* With no function, the key is a sum of two patterns, and each base is a factor. */
static patterned make(lockstep_machine *self, const operation *op, const pattern_key *key)
{
    const patterned *in = key->operands;
    int64_t *draft = self->patterns.draft;
    for (size_t lane = 0; lane < self->size; lane++) {
        if (!key->function)
            draft[lane] = (int64_t)((uint64_t)in[0].base * (uint64_t)in[0].pattern->row[lane] +
                                    (uint64_t)in[1].base * (uint64_t)in[1].pattern->row[lane]);
        else if (!lockstep_evaluate(op, value_in(in[0], lane), value_in(in[1], lane),
                                    value_in(in[2], lane), &draft[lane]))
            return no_pattern;
    }
    return pattern_table_intern(&self->patterns);
}

static patterned look_up(lockstep_machine *self, const operation *op, const pattern_key *key)
{
    uint32_t *debt = &self->sites[lockstep_site_of(self, op->step)].debt;
    const patterned *known = pattern_table_recall(&self->patterns, key);
    if (known) {
        *debt -= *debt > 0 && known->pattern;
        return *known;
    }
    if (*debt >= MOST_DEBT || self->patterns.is_full)
        return no_pattern;
    *debt += DEBT_PER_MISS;
    patterned made = make(self, op, key);
    pattern_table_remember(&self->patterns, key, made);
    return made;
}

static patterned apply(lockstep_machine *self, const operation *op, patterned a, patterned b,
                       patterned c)
{
    return look_up(self, op, &(pattern_key){op->step, {a, b, c}});
}

/* The values modulo 2 to the power of the result's width, unless only some active lanes wrap. */
HOT patterned wrapped(const lockstep_machine *self, const operation *op,
                      const lane_pattern *pattern, uint64_t base)
{
    int64_t most = INT64_MAX >> op->unused;
    int64_t least = (int64_t)(base << op->unused) >> op->unused;
    if (least <= most - pattern->extent)
        return (patterned){pattern, least};
    if (self->active.count == self->size || op->unused == 0)
        return no_pattern;
    row_bounds bounds = lockstep_bounds_of(self, pattern->row);
    least = (int64_t)((base + (uint64_t)bounds.least) << op->unused) >> op->unused;
    return least + bounds.greatest - bounds.least <= most
               ? (patterned){pattern, least - bounds.least}
               : no_pattern;
}

/* a times `first`, plus b times `second`. */
HOT patterned linear(lockstep_machine *self, const operation *op, patterned a, int64_t first,
                     patterned b, int64_t second)
{
    patterned sum = {is_flat(b) ? a.pattern : b.pattern, 0};
    if (is_flat(b) ? first != 1 : !is_flat(a) || second != 1)
        sum = look_up(self, op, &(pattern_key){NULL, {{a.pattern, first}, {b.pattern, second}}});
    if (!sum.pattern)
        return no_pattern;
    return wrapped(self, op, sum.pattern,
                   (uint64_t)a.base * (uint64_t)first + (uint64_t)b.base * (uint64_t)second +
                       (uint64_t)sum.base);
}

static patterned scaled(lockstep_machine *self, const operation *op, patterned a, int64_t factor)
{
    return linear(self, op, a, factor, (patterned){self->patterns.flat}, 0);
}

static bool is_within_object(patterned pointer, uint32_t object)
{
    return pointer_object(pointer.base) == object && pointer_object(greatest_of(pointer)) == object;
}

static patterned offset(lockstep_machine *self, const operation *op, patterned pointer,
                        patterned index)
{
    uint32_t object = pointer_object(pointer.base);
    if (!patterned_is_narrow(index) || op->immediate != (int32_t)op->immediate ||
        !is_within_object(pointer, object))
        return no_pattern;
    patterned moved = linear(self, op, pointer, 1, index, op->immediate);
    return moved.pattern && is_within_object(moved, object) ? moved : no_pattern;
}

static bool is_never_negative(const lockstep_machine *self, patterned value)
{
    return value.base >= 0 || value.base + lockstep_bounds_of(self, value.pattern->row).least >= 0;
}

/* Only the difference of the bases matters, and often it alone decides. */
static patterned compare(lockstep_machine *self, const operation *op, patterned a, patterned b)
{
    if (!patterned_is_moderate(a) || !patterned_is_moderate(b) ||
        (op->kind >= DO_BELOW && (a.base < 0 || b.base < 0)))
        return apply(self, op, a, b, a);
    if (greatest_of(a) < b.base || greatest_of(b) < a.base)
        return (patterned){self->patterns.flat,
                           (int64_t)machine_evaluate(op->kind, op, a.base, b.base)};
    int64_t least = a.base < b.base ? a.base : b.base;
    a.base -= least;
    b.base -= least;
    return apply(self, op, a, b, a);
}

/* For a function of a that grows by `growth` whenever a grows by `period`. */
static patterned periodic(lockstep_machine *self, const operation *op, patterned a, patterned b,
                          int64_t period, int64_t growth)
{
    int64_t periods = a.base / period;
    a.base %= period;
    patterned rest = apply(self, op, a, b, a);
    if (!rest.pattern)
        return no_pattern;
    return wrapped(self, op, rest.pattern, (uint64_t)rest.base + (uint64_t)(periods * growth));
}

static patterned divide(lockstep_machine *self, const operation *op, patterned a, patterned b,
                        int64_t divisor, bool wants_remainder)
{
    if (a.base < 0 || !is_flat(b) || divisor <= 0)
        return apply(self, op, a, b, a);
    int64_t rest = a.base % divisor;
    if (a.pattern->extent >= divisor - rest)
        return periodic(self, op, a, b, divisor, !wants_remainder);
    return wants_remainder ? (patterned){a.pattern, rest}
                           : (patterned){self->patterns.flat, a.base / divisor};
}

/* Above the bits in which a mask differs from its sign, a is either kept or cleared. */
static patterned bitwise(lockstep_machine *self, const operation *op, patterned a, patterned mask)
{
    int width = 63 - __builtin_clrsbll(mask.base);
    if (a.base < 0 || !is_flat(mask) || width > 61 || (mask.base < 0 && op->kind != DO_AND))
        return apply(self, op, a, mask, a);
    int64_t period = 1LL << width;
    if (op->kind == DO_AND && mask.base == period - 1)
        return divide(self, op, a, mask, period, true);
    return periodic(self, op, a, mask, period, op->kind == DO_AND && mask.base >= 0 ? 0 : period);
}

static patterned function(lockstep_machine *self, const operation *op, patterned a, patterned b,
                          patterned c)
{
    bool are_natural = a.base >= 0 && b.base >= 0;
    switch (op->immediate) {
    case SpvOpSDiv:
    case SpvOpSRem:
    case SpvOpSMod:
        return divide(self, op, a, b, b.base, op->immediate != SpvOpSDiv);
    case SCALAR_OPENCL + OpenCLstd_SMin:
    case SCALAR_OPENCL + OpenCLstd_UMin:
        if (are_natural && (greatest_of(a) <= b.base || greatest_of(b) <= a.base))
            return greatest_of(a) <= b.base ? a : b;
        break;
    case SCALAR_OPENCL + OpenCLstd_SMax:
    case SCALAR_OPENCL + OpenCLstd_UMax:
        if (are_natural && (greatest_of(a) <= b.base || greatest_of(b) <= a.base))
            return greatest_of(a) <= b.base ? b : a;
        break;
    case SCALAR_OPENCL + OpenCLstd_SClamp:
    case SCALAR_OPENCL + OpenCLstd_UClamp:
        if (are_natural && greatest_of(b) <= a.base && greatest_of(a) <= c.base)
            return a;
        break;
    case SCALAR_OPENCL + OpenCLstd_SMul24:
    case SCALAR_OPENCL + OpenCLstd_UMul24:
    case SCALAR_OPENCL + OpenCLstd_SMad24:
    case SCALAR_OPENCL + OpenCLstd_UMad24: {
        bool adds = op->immediate == SCALAR_OPENCL + OpenCLstd_SMad24 ||
                    op->immediate == SCALAR_OPENCL + OpenCLstd_UMad24;
        patterned added = adds ? c : (patterned){self->patterns.flat};
        if (is_flat(a) || is_flat(b))
            return linear(self, op, is_flat(b) ? a : b, is_flat(b) ? b.base : a.base, added, 1);
        break;
    }
    default:
        break;
    }
    return apply(self, op, a, b, c);
}

static patterned choose(lockstep_machine *self, const operation *op, patterned test, patterned yes,
                        patterned no)
{
    if (!patterned_is_moderate(yes) || !patterned_is_moderate(no))
        return no_pattern;
    patterned chosen = apply(self, op, test, (patterned){yes.pattern},
                             (patterned){no.pattern, no.base - yes.base});
    return (patterned){chosen.pattern, chosen.base + yes.base};
}

patterned lockstep_compute_pattern(lockstep_machine *self, const operation *op,
                                   const patterned *first, const patterned *second,
                                   const patterned *third)
{
    patterned a = *first;
    patterned b = *second;
    patterned c = *third;
    int shift = (int)(b.base & (63 - op->unused));
    switch (op->kind) {
    case DO_ADD:
        return linear(self, op, a, 1, b, 1);
    case DO_SUBTRACT:
        return linear(self, op, a, 1, b, -1);
    case DO_MULTIPLY:
        if (is_flat(a) || is_flat(b))
            return is_flat(b) ? scaled(self, op, a, b.base) : scaled(self, op, b, a.base);
        break;
    case DO_SHIFT_LEFT:
        if (is_flat(b))
            return scaled(self, op, a, (int64_t)(1ULL << shift));
        break;
    case DO_OFFSET:
        return offset(self, op, a, b);
    case DO_EXTEND:
    case DO_EXTEND_SIGNED:
        if (op->kind == DO_EXTEND_SIGNED || op->unused >= op->operand_unused ||
            is_never_negative(self, a))
            return wrapped(self, op, a.pattern, (uint64_t)a.base);
        break;
    case DO_SHIFT_RIGHT:
    case DO_SHIFT_SIGNED:
        return divide(self, op, a, b, (int64_t)(1ULL << shift), false);
    case DO_DIVIDE:
    case DO_MODULO:
        return divide(self, op, a, b, b.base, op->kind == DO_MODULO);
    case DO_AND:
    case DO_OR:
    case DO_XOR:
        return is_flat(a) ? bitwise(self, op, b, a) : bitwise(self, op, a, b);
    case DO_SELECT:
        return choose(self, op, a, b, c);
    case DO_FUNCTION:
        return function(self, op, a, b, c);
    default:
        if (op->kind >= DO_EQUAL && op->kind <= DO_ABOVE_EQUAL)
            return compare(self, op, a, b);
    }
    return apply(self, op, a, b, c);
}

static int64_t ask(const lockstep_machine *self, machine *probe, work_item_query query,
                   int64_t dimension, uint32_t lane)
{
    probe->item = lane;
    for (int i = 0; i < 3; i++)
        probe->place.local[i] = (uint32_t)self->local_ids[i][lane];
    return machine_query(probe, query, (cell){dimension}).bits;
}

/* Each answer is the first lane's, plus an amount that depends only on the group's shape. */
patterned lockstep_query_pattern(lockstep_machine *self, work_item_query query, int64_t dimension)
{
    machine *probe = self->probe;
    probe->place = self->place;
    int64_t first = ask(self, probe, query, dimension, 0);
    if (query > QUERY_LOCAL_ID && query <= QUERY_DIMENSIONS)
        return (patterned){self->patterns.flat, first};
    pattern_key key = {probe, {{NULL, query}, {NULL, query < QUERY_DIMENSIONS ? dimension : 0}}};
    const patterned *known = pattern_table_recall(&self->patterns, &key);
    patterned found = known ? *known : no_pattern;
    if (!known) {
        for (uint32_t lane = 0; lane < self->size; lane++)
            self->patterns.draft[lane] = ask(self, probe, query, dimension, lane) - first;
        found = pattern_table_intern(&self->patterns);
        pattern_table_remember(&self->patterns, &key, found);
    }
    return (patterned){found.pattern, found.base + first};
}
