/* Follows reserved tickets through arithmetic. A register with a form holds, in every order, its
 * value in this run plus the slope times the difference in each ticket. An operation keeps that
 * only if nothing wraps, and a comparison is exact only if it comes out alike, so each adds to the
 * bounds that the counter must keep. Any other operation leaves a value that merely varies. */
#include "worker/search/lockstep/order_parts.h"

enum { MOST_SLOPE = 1 << 24 };
#define IS_EXACT UINT32_MAX /* in `per_lane`: the tickets have cancelled out */

typedef struct {
    int64_t value;
    order_form form;
    uint32_t number; /* of the form, or 0 */
} operand;

bool order_forms_set(lockstep_machine *self, uint32_t reg, size_t lane, uint32_t form)
{
    order_thread *thread = self->order;
    if (!form) {
        order_forget_form(thread, reg, lane);
        return true;
    }
    size_t lanes = launch_group_size(&self->setting->plan->kernel->sizes, 0);
    if (!thread->register_forms[reg] &&
        !(thread->register_forms[reg] = ARENA_NEW(thread->mem, uint32_t, lanes)))
        return false;
    if (!thread->has_forms[reg])
        memset(thread->register_forms[reg], 0, lanes * sizeof(uint32_t));
    thread->has_forms[reg] = true;
    thread->register_forms[reg][lane] = form;
    return true;
}

void order_forms_forget(lockstep_machine *self, uint32_t reg)
{
    order_thread *thread = self->order;
    if (thread->has_forms[reg] && self->active.count < self->size)
        EACH_LANE(self, thread->register_forms[reg][lane] = 0);
    else
        thread->has_forms[reg] = false;
}

/* False if it varies in some other way. */
static bool read_operand(lockstep_machine *self, uint32_t reg, size_t lane, operand *read)
{
    const order_thread *thread = self->order;
    uint8_t taint = order_taint(self, reg, lane);
    *read =
        (operand){lockstep_value_at(self, reg, lane), .number = order_form_in(thread, reg, lane)};
    if (read->number)
        read->form = thread->forms.items[read->number - 1];
    return !(taint & (LANE_OWN | LANE_UNWRITTEN)) && (read->number || !(taint & LANE_VARIES));
}

static bool add_multiple(order_form *sum, const order_form *more, int64_t factor)
{
    for (int kind = 0; kind < TICKET_KINDS; kind++) {
        if (!more->tickets[kind])
            continue;
        if (factor < -MOST_SLOPE || factor > MOST_SLOPE ||
            (sum->tickets[kind] && sum->tickets[kind] != more->tickets[kind]))
            return false;
        int64_t slope = sum->slopes[kind] + more->slopes[kind] * factor;
        if (slope < -MOST_SLOPE || slope > MOST_SLOPE)
            return false;
        sum->slopes[kind] = (int32_t)slope;
        sum->tickets[kind] = slope ? more->tickets[kind] : 0;
    }
    return true;
}

/* Returns the number of `first * a + second * b`, IS_EXACT, or 0 if it has no form. */
static uint32_t combine(order_thread *thread, const operand *a, int64_t first, const operand *b,
                        int64_t second)
{
    if (first == 1 && (!b->number || second == 0))
        return a->number ? a->number : IS_EXACT;
    order_form sum = {0};
    if (!add_multiple(&sum, &a->form, first) || !add_multiple(&sum, &b->form, second))
        return 0;
    if (!sum.tickets[OF_GLOBAL] && !sum.tickets[OF_LOCAL])
        return IS_EXACT;
    /* Lanes that share a ticket come in a row. */
    size_t count = thread->forms.count;
    if (count > 0 && memcmp(&thread->forms.items[count - 1], &sum, sizeof sum) == 0)
        return (uint32_t)count;
    return count + 1 < IS_EXACT && LIST_ADD(thread->mem, thread->forms, sum) ? (uint32_t)count + 1
                                                                             : 0;
}

static bool keeps_sign(order_thread *thread, const operand *each)
{
    bool is_negative = each->value < 0;
    return order_range_require(thread, &each->form, each->value, is_negative ? INT64_MIN : 0,
                               is_negative ? -1 : INT64_MAX);
}

static bool compares_alike(order_thread *thread, operation_kind kind, const operand *a,
                           const operand *b)
{
    if (kind >= DO_BELOW) {
        if (!keeps_sign(thread, a) || !keeps_sign(thread, b))
            return false;
        if ((a->value < 0) != (b->value < 0))
            return true;
    }
    order_form form = a->form;
    int64_t difference = 0;
    if (!add_multiple(&form, &b->form, -1) ||
        __builtin_sub_overflow(a->value, b->value, &difference))
        return false;
    /* Whether the answer changes between -1 and 0, and between 0 and 1. */
    bool is_equality = kind == DO_EQUAL || kind == DO_NOT_EQUAL;
    bool below =
        kind == DO_LESS || kind == DO_GREATER_EQUAL || kind == DO_BELOW || kind == DO_ABOVE_EQUAL;
    bool at_zero = is_equality || below, after_zero = is_equality || !below;
    int64_t least = after_zero && difference > 0 ? 1 : at_zero && difference >= 0 ? 0 : INT64_MIN;
    int64_t most = at_zero && difference < 0 ? -1 : after_zero && difference <= 0 ? 0 : INT64_MAX;
    return order_range_require(thread, &form, difference, least, most);
}

/* A remainder or a mask changes nothing in a ring buffer that does not wrap. */
static uint32_t if_below(order_thread *thread, const operand *a, const operand *limit, int64_t most)
{
    return !limit->number && most >= 0 && order_range_require(thread, &a->form, a->value, 0, most)
               ? a->number
               : 0;
}

static uint32_t form_of_binary(order_thread *thread, const operation *op, const operand *a,
                               const operand *b)
{
    switch (op->kind) {
    case DO_ADD:
    case DO_SUBTRACT:
        return combine(thread, a, 1, b, op->kind == DO_ADD ? 1 : -1);
    case DO_OFFSET:
        return combine(thread, a, 1, b, op->immediate);
    case DO_MULTIPLY:
        return a->number && b->number ? 0 : combine(thread, a, b->value, b, a->value);
    case DO_SHIFT_LEFT:
        return b->number || b->value < 0 || b->value > 62 - op->unused
                   ? 0
                   : combine(thread, a, INT64_C(1) << b->value, b, 0);
    case DO_EXTEND:
        return op->unused >= op->operand_unused || keeps_sign(thread, a) ? a->number : 0;
    case DO_EXTEND_SIGNED:
        return a->number;
    case DO_MODULO:
        return b->value > 0 ? if_below(thread, a, b, b->value - 1) : 0;
    case DO_AND:
        return (uint64_t)b->value & ((uint64_t)b->value + 1) ? 0 : if_below(thread, a, b, b->value);
    default:
        return op->kind >= DO_EQUAL && op->kind <= DO_ABOVE_EQUAL &&
                       compares_alike(thread, op->kind, a, b)
                   ? IS_EXACT
                   : 0;
    }
}

static uint32_t form_of(lockstep_machine *self, const operation *op, size_t lane)
{
    operand a, b;
    if (!read_operand(self, op->a, lane, &a))
        return 0;
    if (op->kind == DO_MOVE)
        return a.number;
    if (op->kind == DO_SELECT)
        return !a.number && read_operand(self, a.value ? op->b : op->c, lane, &b) ? b.number : 0;
    if (!read_operand(self, op->b, lane, &b) || !(a.number || b.number))
        return 0;
    if (op->kind == DO_DEFINED_IF)
        return !b.number && b.value ? a.number : 0;
    return form_of_binary(self->order, op, &a, &b);
}

/* Whether the result fits its type in every order, or stays near its object if it is a pointer. */
static bool never_wraps(order_thread *thread, const operation *op, uint32_t form, int64_t value)
{
    const order_form *made = &thread->forms.items[form - 1];
    if (op->kind > DO_OFFSET)
        return true;
    int64_t most =
        op->kind == DO_OFFSET ? INT64_C(1) << (POINTER_OFFSET_BITS - 2) : INT64_MAX >> op->unused;
    return order_range_require(thread, made, op->kind == DO_OFFSET ? pointer_offset(value) : value,
                               -most - 1, most);
}

static bool check_indices(lockstep_machine *self, const operation *op)
{
    for (uint32_t at = 0; at < self->active.count; at++) {
        size_t lane = self->active.list[at];
        uint8_t taint = order_taint(self, op->b, lane) | order_taint(self, op->c, lane);
        operand index, count;
        if (!read_operand(self, op->b, lane, &index) || !read_operand(self, op->c, lane, &count) ||
            count.number || taint & LANE_OPEN || count.value <= 0 ||
            !order_range_require(self->order, &index.form, index.value, 0, count.value - 1))
            return order_blame_value(self, lane, taint);
    }
    return true;
}

bool order_forms_compute(lockstep_machine *self, const operation *op, bool *is_done)
{
    order_thread *thread = self->order;
    bool follows = op->kind <= DO_MOVE || op->kind == DO_SELECT || op->kind == DO_DEFINED_IF ||
                   op->kind == DO_CHECK_INDEX;
    bool has_form = false;
    if (follows)
        EACH_READ (reg, op->step)
            has_form |= thread->has_forms[reg];
    if (!has_form ||
        (op->kind == DO_CHECK_INDEX && !(lockstep_any_taint(self, op->b) & LANE_VARIES)))
        return true;
    *is_done = true;
    if (op->kind == DO_CHECK_INDEX)
        return check_indices(self, op);
    EACH_LANE(self, thread->per_lane[lane] = form_of(self, op, lane));
    if (!lockstep_compute(self, op))
        return false;
    for (uint32_t at = 0; at < self->active.count; at++) {
        size_t lane = self->active.list[at];
        uint32_t form = thread->per_lane[lane];
        if (form == IS_EXACT)
            order_set_taint(self, op->result, lane,
                            order_taint(self, op->result, lane) & LANE_OPEN);
        bool keeps = form && form != IS_EXACT &&
                     never_wraps(thread, op, form, lockstep_value_at(self, op->result, lane));
        if (!order_forms_set(self, op->result, lane, keeps ? form : 0))
            return false;
    }
    return true;
}

/* A reduction passes one lane's ticket to all, where the others bring zeros. */
static uint32_t form_of_reduction(lockstep_machine *self, const operation *op, size_t first,
                                  size_t end)
{
    opcode update = op->step->update;
    if (op->step->type > TYPE_I64 ||
        (update != OP_ADD && update != OP_MAX && update != OP_UNSIGNED_MAX))
        return 0;
    operand holder = {0};
    for (size_t lane = first; lane < end; lane++) {
        operand each;
        if (!read_operand(self, op->a, lane, &each) || (each.number ? holder.number : each.value))
            return 0;
        holder = each.number ? each : holder;
    }
    return update != OP_MAX ||
                   order_range_require(self->order, &holder.form, holder.value, 0, INT64_MAX)
               ? holder.number
               : 0;
}

bool order_forms_collective(lockstep_machine *self, const operation *op)
{
    order_thread *thread = self->order;
    bool reduces = op->immediate == COLLECTIVE_REDUCE;
    bool may_pass =
        reduces ? op->step->meeting == MEETING_OF_ALL : op->immediate >= COLLECTIVE_SHUFFLE;
    if (!may_pass || !thread->has_forms[op->a]) {
        order_forms_forget(self, op->result);
        return true;
    }
    size_t width = op->step->group == SCOPE_SUB_GROUP ? self->setting->plan->kernel->sizes.sub_group
                                                      : self->size;
    for (uint32_t at = 0; at < self->active.count; at++) {
        size_t lane = self->active.list[at], first = lane / width * width;
        size_t end = first + width < self->size ? first + width : self->size;
        if (reduces) {
            thread->per_lane[lane] =
                lane == first ? form_of_reduction(self, op, first, end) : thread->per_lane[first];
            continue;
        }
        uint64_t id = (uint64_t)lockstep_value_at(self, op->b, lane);
        bool is_there = id < end - first && lane_mask_has(&self->active.mask, first + id);
        if (is_there && op->step->meeting == MEETING_MASKED)
            is_there = (uint64_t)lockstep_value_at(self, op->c, lane) >> id & 1;
        thread->per_lane[lane] = is_there ? order_form_in(thread, op->a, first + id) : 0;
    }
    bool ok = true;
    EACH_LANE(self, ok &= order_forms_set(self, op->result, lane, thread->per_lane[lane]));
    return ok;
}
