/* An item's values: concrete wherever they can be, and otherwise formulas. Equal formulas are
 * shared, so that an item does not fork on what it has already decided. */
#include "worker/search/axiomatic/paths/item.h"

enum { MAX_UNWRAPPING = 16 };

uint32_t item_add_formula(item_run *run, formula node)
{
    arena *scratch = run->plan->scratch;
    uint64_t key[] = {node.op | node.type << 8 | (uint64_t)node.a << 32,
                      node.b | (uint64_t)node.c << 32, (uint64_t)node.value,
                      node.known ? node.taint : (uintptr_t)node.origin};
    uint32_t index =
        run->failed ? NO_INDEX : index_map_add(&run->formula_indices, scratch, key, sizeof key);
    if (index == run->path.formulas.count &&
        !(LIST_ADD(scratch, run->path.formulas, node) &&
          LIST_ADD(scratch, run->pins, (formula_pin){node.known, node.value})))
        index = NO_INDEX;
    return item_allocated(run, index != NO_INDEX) ? index : 0;
}

uint32_t item_formula_of(item_run *run, item_value value)
{
    if (value.formula)
        return value.formula;
    run->plan->space->has_taint |= value.taint != 0;
    return item_add_formula(
        run, (formula){OP_CONSTANT, .known = true, .value = value.bits, .taint = value.taint});
}

bool item_knows(const item_run *run, item_value value, int64_t *bits)
{
    *bits = value.formula ? run->pins.items[value.formula].value : value.bits;
    return !value.formula || run->pins.items[value.formula].is_set;
}

static cell cell_of(item_value value)
{
    return (cell){value.bits, value.taint};
}

/* A value that the path has decided is still a formula, to keep its dependencies and its taint. */
item_value item_apply(item_run *run, formula node, item_value a, item_value b, item_value c)
{
    if (!(a.formula | b.formula | c.formula)) {
        item_value result = {formula_apply(&node, a.bits, b.bits, c.bits), 0, 0};
        if (a.taint | b.taint | c.taint || node.op == OP_DEFINED_IF)
            result.taint = formula_taint(&node, cell_of(a), cell_of(b), cell_of(c));
        return result;
    }
    node.a = item_formula_of(run, a);
    node.b = item_formula_of(run, b);
    node.c = item_formula_of(run, c);
    uint32_t index = item_add_formula(run, node);
    if (index && item_knows(run, a, &a.bits) && item_knows(run, b, &b.bits) &&
        item_knows(run, c, &c.bits))
        run->pins.items[index] = (formula_pin){true, formula_apply(&node, a.bits, b.bits, c.bits)};
    return (item_value){.formula = index};
}

/* Registers are sign-extended, so every test for equality can be spelt in one way. */
static item_value compare(item_run *run, item_value a, item_value b)
{
    bool swaps = a.formula < b.formula;
    return item_apply(run, (formula){OP_EQUAL, .type = TYPE_I64}, swaps ? b : a, swaps ? a : b,
                      (item_value){0});
}

item_value item_compute(item_run *run, opcode op, value_type type, item_value a, item_value b)
{
    if (op == OP_EQUAL && (a.formula || b.formula))
        return compare(run, a, b);
    if (op == OP_NOT_EQUAL && (a.formula || b.formula))
        return compare(run, compare(run, a, b), (item_value){0});
    return item_apply(run, (formula){op, .type = type}, a, b, (item_value){0});
}

/* Turns the outcome of a test for equality into the value of its open operand, if that follows. */
static bool unwrap(const item_run *run, uint32_t *index, int64_t *value)
{
    const formula *test = &run->path.formulas.items[*index];
    if (test->op != OP_EQUAL)
        return false;
    const formula_pin *pins = run->pins.items;
    if (pins[test->a].is_set == pins[test->b].is_set)
        return false;
    uint32_t open = pins[test->a].is_set ? test->b : test->a;
    int64_t other = pins[pins[test->a].is_set ? test->a : test->b].value;
    bool are_equal = *value != 0;
    uint8_t inner = run->path.formulas.items[open].op;
    if (!are_equal && !(opcode_has(inner, OPCODE_BOOLEAN) && (other == 0 || other == 1)))
        return false;
    *index = open;
    *value = are_equal ? other : !other;
    return true;
}

void item_assume(item_run *run, uint32_t index, int64_t value)
{
    if (run->stopped || !item_allocated(run, LIST_ADD(run->plan->scratch, run->path.constraints,
                                                      (constraint){index, true, value})))
        return;
    assert(!run->pins.items[index].is_set);
    int depth = 0;
    do
        run->pins.items[index] = (formula_pin){true, value};
    while (depth++ < MAX_UNWRAPPING && unwrap(run, &index, &value));
}

static int64_t settle_within(item_run *run, item_value value, uint32_t range)
{
    int64_t bits = 0;
    if (!item_knows(run, value, &bits)) {
        bits = item_fork(run, value.formula, range);
        item_assume(run, value.formula, bits);
    }
    run->history = hash_mix(run->history, (uint64_t)bits);
    return bits;
}

int64_t item_settle(item_run *run, item_value value)
{
    return settle_within(run, value, 0);
}

bool item_decide(item_run *run, item_value test)
{
    if (test.formula)
        test = item_compute(run, OP_NOT_EQUAL, TYPE_I64, test, (item_value){0});
    else
        test.bits = test.bits != 0;
    return settle_within(run, test, 2) != 0;
}

void item_use_bytes(item_run *run, item_value *value, fault_kind use, uint32_t bytes)
{
    bool steers = use != FAULT_USE_IN_STORE && value->taint & TAINT_OPEN;
    bool is_fault = machine_use_is_fault(use, value->taint, bytes);
    if (!value->formula && !steers && !is_fault)
        return;
    uint32_t used = item_formula_of(run, (item_value){0, value->taint, value->formula});
    item_add_note(run, (path_note){.kind = NOTE_USE,
                                   .fault = fault_of_use(use, NO_INDEX),
                                   .formula = used,
                                   .bytes = bytes});
    if (is_fault)
        value->taint = machine_taint_after_use(run->plan->known->query_vm->plan, use, value->taint);
}

void item_use(item_run *run, item_value *value, fault_kind use, uint32_t size)
{
    item_use_bytes(run, value, use, size_mask(size));
}

/* As item_apply, for an instruction whose result an open input may keep from being undefined. */
item_value item_define(item_run *run, formula node, item_value a, item_value b, item_value c)
{
    item_value result = item_apply(run, node, a, b, c);
    if (result.formula) {
        run->plan->space->has_taint |= node.op == OP_DEFINED_IF;
        item_add_note(run, (path_note){.kind = NOTE_GUESS, .formula = result.formula});
    } else if (machine_guess_defines(run->code, run->frame->step, cell_of(a), cell_of(b),
                                     cell_of(c))) {
        item_use(run, &(item_value){.taint = TAINT_OPEN}, FAULT_USE_IN_BRANCH, 0);
    }
    return result;
}

void item_scatter(item_value value, uint32_t size, item_byte *bytes)
{
    for (uint32_t i = 0; i < size; i++)
        bytes[i] = value.formula ? (item_byte){.formula = value.formula, .part = (uint8_t)i}
                                 : (item_byte){taint_with(value.taint, value.taint >> i & 1),
                                               .bits = (uint8_t)(value.bits >> (8 * i))};
}

static item_value gather_concrete(const item_byte *bytes, uint32_t size)
{
    assert(size > 0);
    cell value = {0};
    for (uint32_t i = 0; i < size; i++) {
        value.bits |= (int64_t)((uint64_t)bytes[i].bits << (8 * i));
        if (bytes[i].taint)
            value.taint =
                taint_join(value.taint, taint_with(bytes[i].taint, (bytes[i].taint & 1) << i));
    }
    value = cell_narrow(value, size);
    return (item_value){value.bits, value.taint, 0};
}

item_value item_gather(item_run *run, const item_byte *bytes, uint32_t size)
{
    item_value value = gather_concrete(bytes, size);
    for (uint32_t start = 0, end = 1; start < size; start = end++) {
        const item_byte *first = &bytes[start];
        if (!first->formula)
            continue;
        while (end < size && bytes[end].formula == first->formula &&
               bytes[end].part == first->part + (end - start))
            end++;
        item_value source = {.formula = first->formula};
        if (end - start == size && first->part == 0 &&
            program_type_size(run->path.formulas.items[first->formula].type) == size)
            return source;
        value = item_apply(run, formula_splice(size, start, first->part, end - start), value,
                           source, (item_value){0});
    }
    return value;
}
