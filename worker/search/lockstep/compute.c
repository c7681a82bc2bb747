/* Operations on registers, one at a time over all active lanes. Each takes the cheapest way that
 * its operands' forms allow: one value, a pattern, a row of 32 bits, or a row of 64. */
#include "worker/ir/scalar.h"
#include "worker/search/lockstep/parts.h"

/* Extends the sign without a shift, which AVX2 lacks for 64 bits. */
HOT int64_t wrap(uint64_t bits, uint64_t sign)
{
    return (int64_t)(((bits & (2 * sign - 1)) ^ sign) - sign);
}

typedef struct {
    const int64_t *a, *b, *c;
    int64_t *out;
} wide_rows;

HOT void evaluate(const lockstep_machine *self, const operation *shared, operation_kind kind,
                  wide_rows rows)
{
    const operation op = *shared;
    uint64_t sign = 1ULL << (63 - op.unused);
    EACH_LANE(self,
              rows.out[lane] = wrap(machine_evaluate(kind, &op, rows.a[lane], rows.b[lane]), sign));
}

/* There is no vector division, but most divisors are one power of two for all lanes. */
HOT bool divide_by_shifting(const lockstep_machine *self, const operation *op, wide_rows rows)
{
    uint64_t sign = 1ULL << (63 - op->unused);
    uint64_t divisor = (uint64_t)rows.b[self->active.list[0]];
    if (divisor == 0 || divisor >= sign || divisor & (divisor - 1) ||
        !lockstep_is_uniform(self, op->b))
        return false;
    uint64_t mask = op->kind == DO_MODULO ? divisor - 1 : 2 * sign - 1;
    int shift = op->kind == DO_MODULO ? 0 : __builtin_ctzll(divisor);
    EACH_LANE(self, rows.out[lane] = wrap(((uint64_t)rows.a[lane] & mask) >> shift, sign));
    return true;
}

/* False if an index needs more than 32 bits, or a pointer leaves the range of its object. */
HOT bool offset(const lockstep_machine *self, const operation *op, wide_rows rows)
{
    const uint64_t middle = 1ULL << (POINTER_OFFSET_BITS - 1);
    int32_t stride = (int32_t)op->immediate;
    uint64_t wild = stride != op->immediate;
    EACH_LANE(self, {
        uint64_t pointer = (uint64_t)rows.a[lane];
        uint64_t moved = pointer + (uint64_t)((int64_t)(int32_t)rows.b[lane] * stride);
        wild |= ((uint64_t)rows.b[lane] + (1ULL << 31)) >> 32;
        wild |= ((pointer + middle) ^ (moved + middle)) >> POINTER_OFFSET_BITS;
        rows.out[lane] = (int64_t)moved;
    });
    return !wild;
}

static bool apply_one_by_one(const lockstep_machine *self, const operation *op, wide_rows rows)
{
    const instruction *step = op->step;
    if (op->kind == DO_FUNCTION &&
        lockstep_compute_doubles(self, op, rows.out, rows.a, rows.b, rows.c))
        return true;
    scalar_unary_function unary = op->kind == DO_FUNCTION ? scalar_unary(op->immediate) : NULL;
    scalar_binary_function binary = op->kind == DO_FUNCTION ? scalar_binary(op->immediate) : NULL;
    value_type from = step->operand_type;
    bool fits = true;
    if (unary)
        EACH_LANE(self,
                  rows.out[lane] = number_bits(unary(number_real(rows.a[lane], from)), step->type));
    else if (binary)
        EACH_LANE(self, rows.out[lane] = number_bits(binary(number_real(rows.a[lane], from),
                                                            number_real(rows.b[lane], from)),
                                                     step->type));
    else
        EACH_LANE(self, fits &= lockstep_evaluate(op, rows.a[lane], rows.b[lane], rows.c[lane],
                                                  &rows.out[lane]));
    return fits;
}

#define EVALUATE(kind)                                                                             \
    case kind:                                                                                     \
        evaluate(self, op, kind, rows);                                                            \
        return true

VECTORISED static bool compute_wide(lockstep_machine *self, const operation *op,
                                    const uint32_t *operands)
{
    wide_rows rows = {lockstep_read(self, operands[0]), lockstep_read(self, operands[1]),
                      lockstep_read(self, operands[2])};
    rows.out = lockstep_overwrite(self, op->result);
    if ((op->kind == DO_DIVIDE || op->kind == DO_MODULO) && divide_by_shifting(self, op, rows))
        return true;
    switch (op->kind) {
        EVALUATE(DO_ADD);
        EVALUATE(DO_SUBTRACT);
        EVALUATE(DO_MULTIPLY);
        EVALUATE(DO_AND);
        EVALUATE(DO_OR);
        EVALUATE(DO_XOR);
        EVALUATE(DO_EQUAL);
        EVALUATE(DO_NOT_EQUAL);
        EVALUATE(DO_LESS);
        EVALUATE(DO_LESS_EQUAL);
        EVALUATE(DO_GREATER);
        EVALUATE(DO_GREATER_EQUAL);
        EVALUATE(DO_BELOW);
        EVALUATE(DO_BELOW_EQUAL);
        EVALUATE(DO_ABOVE);
        EVALUATE(DO_ABOVE_EQUAL);
        EVALUATE(DO_SHIFT_LEFT);
        EVALUATE(DO_SHIFT_RIGHT);
        EVALUATE(DO_SHIFT_SIGNED);
        EVALUATE(DO_DIVIDE);
        EVALUATE(DO_MODULO);
        EVALUATE(DO_EXTEND);
        EVALUATE(DO_EXTEND_SIGNED);
    case DO_OFFSET:
        return offset(self, op, rows);
    case DO_SELECT:
        EACH_LANE(self, {
            int64_t chosen = -(int64_t)(rows.a[lane] != 0);
            rows.out[lane] = (rows.b[lane] & chosen) | (rows.c[lane] & ~chosen);
        });
        return true;
    default:
        return apply_one_by_one(self, op, rows);
    }
}

static bool compute_rows(lockstep_machine *self, const operation *op, uint32_t third)
{
    const uint32_t operands[] = {op->a, op->b, third};
    const patterned *a = &self->registers[op->a].value;
    const patterned *b = &self->registers[op->b].value;
    const patterned *c = &self->registers[third].value;
    if (a->pattern && b->pattern && c->pattern) {
        patterned result = lockstep_compute_pattern(self, op, a, b, c);
        if (result.pattern) {
            lockstep_give_pattern(self, op->result, result);
            return true;
        }
    }
    return (op->kind == DO_OFFSET ? lockstep_offset_narrow(self, op)
                                  : lockstep_compute_narrow(self, op, operands)) ||
           compute_wide(self, op, operands);
}

HOT bool compute_values(lockstep_machine *self, const operation *op, uint32_t third)
{
    const lane_pattern *flat = self->patterns.flat;
    const patterned *a = &self->registers[op->a].value;
    const patterned *b = &self->registers[op->b].value;
    const patterned *c = &self->registers[third].value;
    int64_t result = 0;
    bool is_defined = false;
    if (a->pattern == flat && b->pattern == flat && c->pattern == flat) {
        is_defined = lockstep_evaluate(op, a->base, b->base, c->base, &result);
    } else if (self->active.count == 1) {
        size_t lane = self->active.list[0];
        is_defined = lockstep_evaluate(op, lockstep_value_at(self, op->a, lane),
                                       lockstep_value_at(self, op->b, lane),
                                       lockstep_value_at(self, third, lane), &result);
    } else {
        return compute_rows(self, op, third);
    }
    lockstep_give_pattern(self, op->result, (patterned){flat, result});
    return is_defined;
}

/* False if an open test leaves out a side that may be unwritten. A lane's taint may overstate what
 * is unwritten, so the stateless search must decide. */
VECTORISED static bool select_taints(lockstep_machine *self, const operation *op)
{
    const int64_t *test = lockstep_read(self, op->a);
    const uint8_t *taint = lockstep_taint(self, op->a);
    const uint8_t *yes = lockstep_taint(self, op->b);
    const uint8_t *no = lockstep_taint(self, op->c);
    uint8_t *out = lockstep_taint(self, op->result);
    uint8_t hides_unwritten = 0;
    EACH_LANE(self, {
        uint8_t chosen = (uint8_t) - (test[lane] != 0);
        uint8_t taken = (yes[lane] & chosen) | (no[lane] & ~chosen);
        uint8_t left_out = taken ^ yes[lane] ^ no[lane];
        hides_unwritten |= taint[lane] & LANE_OPEN ? left_out & LANE_UNWRITTEN : 0;
        out[lane] = taint[lane] | taken;
    });
    self->is_tainted[op->result] = true;
    return !hides_unwritten;
}

static bool select_lanes(lockstep_machine *self, const operation *op)
{
    if (!(self->is_tainted[op->a] | self->is_tainted[op->b] | self->is_tainted[op->c]))
        lockstep_set_taint(self, op->result, 0);
    else if (!select_taints(self, op))
        return false;
    patterned test = self->registers[op->a].value;
    if (test.pattern != self->patterns.flat)
        return compute_values(self, op, op->c);
    lockstep_copy_values(self, op->result, test.base ? op->b : op->c);
    return true;
}

static void note_open_branch(lockstep_machine *self, const operation *op)
{
    if (!self->open_branch.step)
        self->open_branch = (lockstep_sighting){op->step, self->group};
}

static void define_lanes(lockstep_machine *self, const operation *op)
{
    const program *code = self->setting->plan->code;
    if (lockstep_count_true(self, op->b) == self->active.count) {
        if (lockstep_any_taint(self, op->b) & LANE_OPEN &&
            fault_depends_on_guess(code, op->step, true))
            note_open_branch(self, op);
        lockstep_join_taint(self, op->result, op->a, op->b, op->a);
    } else {
        const int64_t *test = lockstep_read(self, op->b);
        const uint8_t *test_taint = lockstep_taint(self, op->b);
        const uint8_t *taint = lockstep_taint(self, op->a);
        uint8_t *out = lockstep_taint(self, op->result);
        EACH_LANE(self, {
            if (test_taint[lane] & LANE_OPEN && fault_depends_on_guess(code, op->step, test[lane]))
                note_open_branch(self, op);
            out[lane] = taint[lane] | test_taint[lane] |
                        (test[lane] || test_taint[lane] ? 0 : LANE_UNWRITTEN);
        });
        self->is_tainted[op->result] = true;
    }
    lockstep_copy_values(self, op->result, op->a);
}

VECTORISED static bool are_wide_indices_within(const lockstep_machine *self, const operation *op)
{
    const int64_t *indices = lockstep_read(self, op->b);
    const int64_t *counts = lockstep_read(self, op->c);
    int64_t outside = 0; /* negative if an index is out of range; counts are not negative */
    EACH_LANE(self, outside |= indices[lane] |
                               (int64_t)((uint64_t)counts[lane] - 1 - (uint64_t)indices[lane]));
    return outside >= 0;
}

static bool are_indices_within(const lockstep_machine *self, const operation *op)
{
    patterned count = self->registers[op->c].value;
    if (count.pattern != self->patterns.flat || !lockstep_row(self, op->b))
        return are_wide_indices_within(self, op);
    int64_t base = self->registers[op->b].value.base;
    row_bounds bounds = lockstep_active_bounds(self, op->b);
    return base + bounds.least >= 0 && base + bounds.greatest < count.base;
}

static void query_one_by_one(lockstep_machine *self, const operation *op)
{
    const int64_t *operands = lockstep_read(self, op->a);
    const uint8_t *taint = lockstep_taint(self, op->a);
    int64_t *out = lockstep_overwrite(self, op->result);
    uint8_t *out_taint = lockstep_taint(self, op->result);
    machine *probe = self->probe;
    probe->place = self->place;
    EACH_LANE(self, {
        probe->item = (uint32_t)lane;
        for (int i = 0; i < 3; i++)
            probe->place.local[i] = (uint32_t)self->local_ids[i][lane];
        cell answer = machine_query(probe, (work_item_query)op->immediate, (cell){operands[lane]});
        bool has_operand = op->immediate < QUERY_DIMENSIONS || op->immediate >= QUERY_IMAGE_WIDTH;
        out[lane] = answer.bits;
        out_taint[lane] = (has_operand ? taint[lane] : 0) | (answer.taint ? LANE_OPEN : 0);
        self->is_tainted[op->result] |= out_taint[lane] != 0;
    });
}

static void query(lockstep_machine *self, const operation *op)
{
    work_item_query which = (work_item_query)op->immediate;
    patterned answer = {0};
    if (which < QUERY_IMAGE_WIDTH && !lockstep_any_taint(self, op->a) &&
        lockstep_is_uniform(self, op->a))
        answer = lockstep_query_pattern(self, which,
                                        lockstep_value_at(self, op->a, self->active.list[0]));
    if (!answer.pattern) {
        query_one_by_one(self, op);
        return;
    }
    lockstep_give_pattern(self, op->result, answer);
    lockstep_set_taint(self, op->result, 0);
}

static __attribute__((noinline)) bool compute_other(lockstep_machine *self, const operation *op)
{
    switch (op->kind) {
    case DO_MOVE:
        lockstep_move(self, op->result, op->a);
        return true;
    case DO_SET:
        lockstep_set(self, op->result, op->immediate, op->c ? LANE_UNWRITTEN : 0);
        return true;
    case DO_SELECT:
        return select_lanes(self, op);
    case DO_DEFINED_IF:
        define_lanes(self, op);
        return true;
    case DO_CHECK_INDEX:
        return are_indices_within(self, op) &&
               lockstep_use(self, op->b, op->step, &self->open_address);
    case DO_ASSUME:
        return lockstep_count_true(self, op->a) == self->active.count;
    case DO_QUERY:
        query(self, op);
        return true;
    case DO_DECLARE: {
        const machine_plan *plan = self->setting->plan;
        lockstep_declare(self, &plan->objects[plan->privates.items[op->immediate]]);
        return true;
    }
    case DO_ENTER_LOOP:
        lockstep_set(self, self->first_counter + (uint32_t)op->immediate, 0, 0);
        return true;
    case DO_COUNT_LOOP:
        lockstep_advance(self, self->first_counter + (uint32_t)op->immediate, 1);
        return true;
    default:
        return false;
    }
}

bool lockstep_compute(lockstep_machine *self, const operation *op)
{
    if (op->kind > DO_OFFSET && op->kind != DO_FUNCTION && op->kind != DO_COMPUTE)
        return compute_other(self, op);
    uint32_t third = op->kind == DO_FUNCTION ? op->c : op->a;
    lockstep_join_taint(self, op->result, op->a, op->b, third);
    return lockstep_is_unobserved(self, op->step) || compute_values(self, op, third);
}
