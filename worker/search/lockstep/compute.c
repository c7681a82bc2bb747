/* Operations on registers, one at a time over all active lanes. */
#include "worker/ir/scalar.h"
#include "worker/search/lockstep/parts.h"

/* The loops are compiled twice, and the loader picks one by processor. That does not work under
 * sanitizers, so their builds are the ones that test the portable code. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__) &&      \
    !defined(__clang__)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

static void set_taint(lockstep_machine *self, uint32_t reg, uint8_t taint)
{
    if (!taint && !self->is_tainted[reg])
        return;
    uint8_t *out = lockstep_taint(self, reg);
    EACH_LANE(self, out[lane] = taint);
    self->is_tainted[reg] = taint || self->active.count < self->size;
}

VECTORISED static uint8_t any_taint(const lockstep_machine *self, uint32_t reg)
{
    const uint8_t *taint = lockstep_taint(self, reg);
    uint8_t any = 0;
    if (self->is_tainted[reg] || COSTLY_CHECKS)
        EACH_LANE(self, any |= taint[lane]);
    assert(self->is_tainted[reg] || !any);
    return any;
}

HOT void join_taint(lockstep_machine *self, uint32_t result, uint32_t a, uint32_t b, uint32_t c)
{
    if (!(self->is_tainted[a] | self->is_tainted[b] | self->is_tainted[c])) {
        set_taint(self, result, 0);
        return;
    }
    uint8_t *out = lockstep_taint(self, result);
    const uint8_t *first = lockstep_taint(self, a);
    const uint8_t *second = lockstep_taint(self, b);
    const uint8_t *third = lockstep_taint(self, c);
    uint8_t any = 0;
    EACH_LANE(self, any |= out[lane] = first[lane] | second[lane] | third[lane]);
    self->is_tainted[result] = any || (self->is_tainted[result] && self->active.count < self->size);
}

bool lockstep_use(lockstep_machine *self, uint32_t reg, const instruction *step,
                  lockstep_sighting *open)
{
    uint8_t taint = self->is_tainted[reg] || COSTLY_CHECKS ? any_taint(self, reg) : 0;
    if (taint & LANE_OPEN && !open->step)
        *open = (lockstep_sighting){step, self->group};
    return !(taint & ~LANE_OPEN);
}

VECTORISED void lockstep_set(lockstep_machine *self, uint32_t reg, int64_t value, uint8_t taint)
{
    int64_t *out = lockstep_values(self, reg);
    EACH_LANE(self, out[lane] = value);
    set_taint(self, reg, taint);
}

VECTORISED void lockstep_move(lockstep_machine *self, uint32_t to, uint32_t from)
{
    int64_t *out = lockstep_values(self, to);
    const int64_t *in = lockstep_values(self, from);
    EACH_LANE(self, out[lane] = in[lane]);
    join_taint(self, to, from, from, from);
}

VECTORISED bool lockstep_is_uniform(const lockstep_machine *self, uint32_t reg)
{
    const int64_t *values = lockstep_values(self, reg);
    int64_t first = values[self->active.list[0]];
    int64_t differs = 0;
    EACH_LANE(self, differs |= values[lane] ^ first);
    return !differs;
}

VECTORISED uint32_t lockstep_count_true(const lockstep_machine *self, uint32_t reg)
{
    const int64_t *values = lockstep_values(self, reg);
    uint64_t count = 0;
    EACH_LANE(self, count += values[lane] != 0);
    return (uint32_t)count;
}

/* Extends the sign without a shift, which AVX2 lacks for 64 bits. */
HOT int64_t wrap(uint64_t bits, uint64_t sign)
{
    return (int64_t)(((bits & (2 * sign - 1)) ^ sign) - sign);
}

HOT void evaluate(lockstep_machine *self, const operation *shared, operation_kind kind)
{
    const operation op = *shared;
    int64_t *out = lockstep_values(self, op.result);
    const int64_t *a = lockstep_values(self, op.a);
    const int64_t *b = lockstep_values(self, op.b);
    uint64_t sign = 1ULL << (63 - op.unused);
    EACH_LANE(self, out[lane] = wrap(machine_evaluate(kind, &op, a[lane], b[lane]), sign));
}

/* There is no vector division, but most divisors are one power of two for all lanes. */
HOT bool divide_by_shifting(lockstep_machine *self, const operation *op)
{
    uint64_t sign = 1ULL << (63 - op->unused);
    uint64_t divisor = (uint64_t)lockstep_values(self, op->b)[self->active.list[0]];
    if (divisor == 0 || divisor >= sign || divisor & (divisor - 1) ||
        !lockstep_is_uniform(self, op->b))
        return false;
    int64_t *out = lockstep_values(self, op->result);
    const int64_t *a = lockstep_values(self, op->a);
    uint64_t mask = op->kind == DO_MODULO ? divisor - 1 : 2 * sign - 1;
    int shift = op->kind == DO_MODULO ? 0 : __builtin_ctzll(divisor);
    EACH_LANE(self, out[lane] = wrap(((uint64_t)a[lane] & mask) >> shift, sign));
    return true;
}

/* False if an index needs more than 32 bits, or a pointer leaves the range of its object. */
HOT bool offset(lockstep_machine *self, const operation *op)
{
    const uint64_t middle = 1ULL << (POINTER_OFFSET_BITS - 1);
    int64_t *out = lockstep_values(self, op->result);
    const int64_t *pointers = lockstep_values(self, op->a);
    const int64_t *indices = lockstep_values(self, op->b);
    int32_t stride = (int32_t)op->immediate;
    uint64_t wild = stride != op->immediate;
    EACH_LANE(self, {
        uint64_t pointer = (uint64_t)pointers[lane];
        uint64_t moved = pointer + (uint64_t)((int64_t)(int32_t)indices[lane] * stride);
        wild |= ((uint64_t)indices[lane] + (1ULL << 31)) >> 32;
        wild |= ((pointer + middle) ^ (moved + middle)) >> POINTER_OFFSET_BITS;
        out[lane] = (int64_t)moved;
    });
    return !wild;
}

static void note_open_branch(lockstep_machine *self, const operation *op)
{
    if (!self->open_branch.step)
        self->open_branch = (lockstep_sighting){op->step, self->group};
}

HOT void define_lanes(lockstep_machine *self, const operation *op)
{
    const program *code = self->setting->plan->code;
    if (lockstep_count_true(self, op->b) == self->active.count) {
        if (any_taint(self, op->b) & LANE_OPEN && fault_depends_on_guess(code, op->step, true))
            note_open_branch(self, op);
        join_taint(self, op->result, op->a, op->b, op->a);
    } else {
        const int64_t *test = lockstep_values(self, op->b);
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
    int64_t *out = lockstep_values(self, op->result);
    const int64_t *values = lockstep_values(self, op->a);
    EACH_LANE(self, out[lane] = values[lane]);
}

HOT bool check_indices(lockstep_machine *self, const operation *op)
{
    const int64_t *indices = lockstep_values(self, op->b);
    const int64_t *counts = lockstep_values(self, op->c);
    int64_t outside = 0; /* negative if an index is out of range; counts are not negative */
    EACH_LANE(self, outside |= indices[lane] |
                               (int64_t)((uint64_t)counts[lane] - 1 - (uint64_t)indices[lane]));
    return outside >= 0 && lockstep_use(self, op->b, op->step, &self->open_address);
}

HOT bool select_lanes(lockstep_machine *self, const operation *op)
{
    const int64_t *test = lockstep_values(self, op->a);
    if (self->is_tainted[op->a] | self->is_tainted[op->b] | self->is_tainted[op->c]) {
        uint8_t *out = lockstep_taint(self, op->result);
        const uint8_t *taint = lockstep_taint(self, op->a);
        const uint8_t *sides[] = {lockstep_taint(self, op->c), lockstep_taint(self, op->b)};
        bool hides_unwritten = false;
        EACH_LANE(self, {
            hides_unwritten |=
                taint[lane] & LANE_OPEN && sides[test[lane] == 0][lane] & LANE_UNWRITTEN;
            out[lane] = taint[lane] | sides[test[lane] != 0][lane];
        });
        /* A lane's taint may overstate what is unwritten, so the stateless search must decide. */
        if (hides_unwritten)
            return false;
        self->is_tainted[op->result] = true;
    } else {
        set_taint(self, op->result, 0);
    }
    int64_t *out = lockstep_values(self, op->result);
    const int64_t *yes = lockstep_values(self, op->b);
    const int64_t *no = lockstep_values(self, op->c);
    EACH_LANE(self, {
        int64_t chosen = -(int64_t)(test[lane] != 0);
        out[lane] = (yes[lane] & chosen) | (no[lane] & ~chosen);
    });
    return true;
}

static bool apply_one_by_one(lockstep_machine *self, const operation *op)
{
    const instruction *step = op->step;
    int64_t *out = lockstep_values(self, op->result);
    const int64_t *a = lockstep_values(self, op->a);
    const int64_t *b = lockstep_values(self, op->b);
    const int64_t *c = lockstep_values(self, op->kind == DO_FUNCTION ? op->c : op->a);
    bool fits = true;
    if (op->kind == DO_FUNCTION)
        EACH_LANE(self, out[lane] = scalar_apply(step, a[lane], b[lane], c[lane]));
    else
        EACH_LANE(self,
                  fits &= program_compute(step->op, step->type, a[lane], b[lane], &out[lane]));
    join_taint(self, op->result, op->a, op->b, op->kind == DO_FUNCTION ? op->c : op->a);
    return fits;
}

static void query_one_by_one(lockstep_machine *self, const operation *op, machine *probe)
{
    int64_t *out = lockstep_values(self, op->result);
    uint8_t *out_taint = lockstep_taint(self, op->result);
    const int64_t *operands = lockstep_values(self, op->a);
    const uint8_t *taint = lockstep_taint(self, op->a);
    EACH_LANE(self, {
        probe->item = (uint32_t)lane;
        for (int i = 0; i < 3; i++)
            probe->place.local[i] = (uint32_t)self->local_ids[i][lane];
        cell operand = {operands[lane], (taint[lane] & LANE_UNWRITTEN ? TAINT_UNWRITTEN : 0) |
                                            (taint[lane] & LANE_OPEN ? TAINT_OPEN : 0)};
        cell answer = machine_query(probe, (work_item_query)op->immediate, operand);
        out[lane] = answer.bits;
        out_taint[lane] = (answer.taint & TAINT_UNWRITTEN ? LANE_UNWRITTEN : 0) |
                          (answer.taint & TAINT_OPEN ? LANE_OPEN : 0);
        self->is_tainted[op->result] |= out_taint[lane] != 0;
    });
}

HOT void query(lockstep_machine *self, const operation *op)
{
    work_item_query which = (work_item_query)op->immediate;
    machine probe = {.plan = self->setting->plan, .place = self->place};
    int64_t dimension = lockstep_values(self, op->a)[self->active.list[0]];
    if (which >= QUERY_DIMENSIONS || any_taint(self, op->a) || !lockstep_is_uniform(self, op->a)) {
        query_one_by_one(self, op, &probe);
        return;
    }
    int64_t of_first_item = machine_query(&probe, which, (cell){dimension}).bits;
    if (which > QUERY_LOCAL_ID || (uint64_t)dimension >= 3) {
        lockstep_set(self, op->result, of_first_item, 0);
        return;
    }
    int64_t *out = lockstep_values(self, op->result);
    const int64_t *ids = self->local_ids[dimension];
    EACH_LANE(self, out[lane] = of_first_item + ids[lane]);
    set_taint(self, op->result, 0);
}

#define EVALUATE(kind)                                                                             \
    case kind:                                                                                     \
        evaluate(self, op, kind);                                                                  \
        break

HOT bool compute_binary(lockstep_machine *self, const operation *op)
{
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
        EVALUATE(DO_FLOAT_ADD);
        EVALUATE(DO_FLOAT_SUBTRACT);
        EVALUATE(DO_FLOAT_MULTIPLY);
        EVALUATE(DO_FLOAT_DIVIDE);
    default:
        return offset(self, op);
    }
    return true;
}

VECTORISED bool lockstep_compute(lockstep_machine *self, const operation *op)
{
    if (op->kind <= DO_OFFSET) {
        bool divides = op->kind == DO_DIVIDE || op->kind == DO_MODULO;
        bool ok = (divides && divide_by_shifting(self, op)) || compute_binary(self, op);
        join_taint(self, op->result, op->a, op->b, op->a);
        return ok;
    }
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
        return check_indices(self, op);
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
    case DO_COUNT_LOOP: {
        int64_t *turns = lockstep_values(self, self->first_counter + (uint32_t)op->immediate);
        EACH_LANE(self, turns[lane]++);
        return true;
    }
    default:
        return apply_one_by_one(self, op);
    }
}
