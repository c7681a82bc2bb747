/* The functions that a litmus test may call: atomics, fences and barriers. */
#include "worker/front/litmus/parser.h"

static bool strip_prefix(token *name, const char *prefix)
{
    int length = (int)strlen(prefix);
    if (name->length < length || memcmp(name->text, prefix, (size_t)length) != 0)
        return false;
    name->text += length;
    name->length -= length;
    return true;
}

static bool strip_suffix(token *name, const char *suffix)
{
    int length = (int)strlen(suffix);
    if (name->length < length ||
        memcmp(name->text + name->length - length, suffix, (size_t)length) != 0)
        return false;
    name->length -= length;
    return true;
}

static uint8_t parse_order(litmus_parser *p)
{
    token name = p->scan.next;
    bool has_prefix = strip_prefix(&name, "memory_order_");
    for (int order = ORDER_RELAXED; has_prefix && order < ORDER_COUNT; order++) {
        bool in_dialect = order != ORDER_CONSUME || p->test->dialect == DIALECT_C;
        if (in_dialect && token_is(name, program_order_name(order))) {
            scanner_take(&p->scan);
            return (uint8_t)order;
        }
    }
    scanner_fail_expected(&p->scan,
                          "memory_order_relaxed, _acquire, _release, _acq_rel or _seq_cst");
    return ORDER_NONE;
}

static uint8_t parse_scope(litmus_parser *p)
{
    token name = p->scan.next;
    if (p->test->dialect == DIALECT_C)
        scanner_fail(&p->scan, ERROR_SYNTAX, name.at,
                     "too many arguments: the C dialect has no scopes");
    bool has_prefix = strip_prefix(&name, "memory_scope_") && !token_is(name, "sub_group");
    for (int scope = SCOPE_WORK_ITEM; has_prefix && scope < SCOPE_COUNT; scope++) {
        if (token_is(name, program_scope_name(scope)) ||
            (scope == SCOPE_ALL_DEVICES && token_is(name, "all_devices"))) {
            scanner_take(&p->scan);
            return (uint8_t)scope;
        }
    }
    if (scanner_sees(&p->scan, "memory_scope_sub_group"))
        scanner_fail(&p->scan, ERROR_UNSUPPORTED, name.at,
                     "memory_scope_sub_group is not supported: a litmus test has no sub-groups");
    scanner_fail_expected(&p->scan,
                          "memory_scope_work_item, _work_group, _device or _all_svm_devices");
    return SCOPE_NONE;
}

static uint8_t parse_fence_flags(litmus_parser *p)
{
    uint8_t regions = 0;
    do {
        if (scanner_accept(&p->scan, "CLK_GLOBAL_MEM_FENCE"))
            regions |= REGION_GLOBAL;
        else if (scanner_accept(&p->scan, "CLK_LOCAL_MEM_FENCE"))
            regions |= REGION_LOCAL;
        else if (!scanner_accept(&p->scan, "0"))
            scanner_fail_expected(&p->scan, "CLK_GLOBAL_MEM_FENCE or CLK_LOCAL_MEM_FENCE");
    } while (scanner_accept(&p->scan, "|"));
    return regions;
}

uint32_t litmus_barrier_label(litmus_parser *p, token label)
{
    program *code = &p->test->code;
    uint32_t index = index_map_add(&p->label_names, p->mem, label.text, (size_t)label.length);
    if (scanner_allocated(&p->scan, index != NO_INDEX) && index == code->barrier_labels.count) {
        const char *name = arena_string(p->mem, label.text, (size_t)label.length);
        scanner_allocated(&p->scan, name && LIST_ADD(p->mem, code->barrier_labels, name));
    }
    return index;
}

/* False if `name` is no fence or barrier of the test's dialect. */
static bool parse_fence(litmus_parser *p, token name, token label)
{
    instruction step = {OP_FENCE, .scope = SCOPE_DEVICE, .regions = REGION_GLOBAL};
    bool is_opencl = p->test->dialect == DIALECT_OPENCL;
    if (!is_opencl && token_is(name, "atomic_thread_fence")) {
        step.order = parse_order(p);
    } else if (is_opencl && token_is(name, "atomic_work_item_fence")) {
        step.regions = parse_fence_flags(p);
        scanner_expect(&p->scan, ",");
        step.order = parse_order(p);
        scanner_expect(&p->scan, ",");
        step.scope = parse_scope(p);
    } else if (is_opencl && token_is(name, "barrier")) {
        step = (instruction){OP_BARRIER, .order = ORDER_ACQ_REL, .scope = SCOPE_WORK_GROUP,
                             .immediate = litmus_barrier_label(p, label)};
        step.regions = parse_fence_flags(p);
    } else {
        return false;
    }
    litmus_emit(p, name.at, step);
    return true;
}

/* The instruction for what stands between `atomic_` and `_explicit`, or NULL. */
static const instruction *find_atomic(token stem)
{
    static const struct {
        const char *stem;
        instruction step;
    } atomics[] = {
        {"load", {.op = OP_LOAD}},
        {"store", {.op = OP_STORE}},
        {"exchange", {OP_UPDATE, .update = OP_MOVE}},
        {"fetch_add", {OP_UPDATE, .update = OP_ADD}},
        {"fetch_sub", {OP_UPDATE, .update = OP_SUBTRACT}},
        {"fetch_and", {OP_UPDATE, .update = OP_AND}},
        {"fetch_or", {OP_UPDATE, .update = OP_OR}},
        {"fetch_xor", {OP_UPDATE, .update = OP_XOR}},
        {"compare_exchange_strong", {.op = OP_COMPARE_EXCHANGE}},
        {"compare_exchange_weak", {OP_COMPARE_EXCHANGE, .may_fail = true}},
    };
    for (size_t i = 0; i < sizeof atomics / sizeof *atomics; i++)
        if (token_is(stem, atomics[i].stem))
            return &atomics[i].step;
    return NULL;
}

/* `start` is the first instruction of the call's arguments. */
static uint32_t next_argument(litmus_parser *p, uint32_t start,
                              uint32_t (*convert)(litmus_parser *, operand))
{
    uint32_t middle = litmus_here(p);
    scanner_expect(&p->scan, ",");
    uint32_t reg = convert(p, litmus_expression(p));
    litmus_leave_unsequenced(p, start, middle);
    return reg;
}

static void parse_orders_and_scope(litmus_parser *p, instruction *step)
{
    scanner_expect(&p->scan, ",");
    step->order = parse_order(p);
    if (step->op == OP_COMPARE_EXCHANGE) {
        scanner_expect(&p->scan, ",");
        step->failure_order = parse_order(p);
    }
    if (scanner_accept(&p->scan, ","))
        step->scope = parse_scope(p);
}

/* The published OpenCL models are stated over a compare-exchange that is always strong, ignores its
 * failure order and lends its scope to the plain accesses of `*expected`. C's does none of that. */
static operand emit_compare_exchange(litmus_parser *p, source_pos at, instruction step,
                                     uint32_t expected)
{
    uint8_t plain_scope = SCOPE_NONE;
    if (p->test->dialect == DIALECT_OPENCL) {
        plain_scope = step.scope;
        step.failure_order = step.order;
        step.may_fail = false;
    }
    step.c = step.b;
    step.b = litmus_temporary(p);
    uint32_t succeeded = step.result + 1;
    litmus_emit(p, at,
                (instruction){OP_LOAD, .scope = plain_scope, .result = step.b, .a = expected});
    litmus_emit(p, at, step);
    uint32_t on_failure = litmus_emit(p, at, (instruction){OP_JUMP_IF_ZERO, .a = succeeded});
    uint32_t on_success = litmus_emit(p, at, (instruction){.op = OP_JUMP});
    litmus_land_jump(p, on_failure);
    litmus_emit(p, at,
                (instruction){OP_STORE, .scope = plain_scope, .a = expected, .b = step.result});
    litmus_land_jump(p, on_success);
    return (operand){OPERAND_INTEGER, succeeded, at};
}

static operand parse_atomic(litmus_parser *p, source_pos at, instruction step, bool is_explicit)
{
    step.order = step.failure_order = ORDER_SEQ_CST;
    step.scope = SCOPE_DEVICE;
    uint32_t start = litmus_here(p);
    step.a = litmus_pointer_operand(p, litmus_expression(p));
    uint32_t expected = 0;
    if (step.op == OP_COMPARE_EXCHANGE)
        expected = next_argument(p, start, litmus_pointer_operand);
    if (step.op != OP_LOAD)
        step.b = next_argument(p, start, litmus_integer_operand);
    if (is_explicit)
        parse_orders_and_scope(p, &step);
    step.result = litmus_temporary(p);
    if (step.op == OP_COMPARE_EXCHANGE)
        return emit_compare_exchange(p, at, step, expected);
    litmus_emit(p, at, step);
    return (operand){step.op == OP_STORE ? OPERAND_NOTHING : OPERAND_INTEGER, step.result, at};
}

operand litmus_call(litmus_parser *p, token name, token label)
{
    operand value = {OPERAND_NOTHING, 0, name.at};
    scanner_expect(&p->scan, "(");
    token stem = name;
    bool is_explicit = strip_suffix(&stem, "_explicit");
    const instruction *atomic = strip_prefix(&stem, "atomic_") ? find_atomic(stem) : NULL;
    if (atomic)
        value = parse_atomic(p, name.at, *atomic, is_explicit);
    else if (!parse_fence(p, name, label))
        scanner_fail(&p->scan, ERROR_UNSUPPORTED, name.at,
                     "the function `%.*s` is not supported in the %s dialect", TOKEN_TEXT(name),
                     litmus_dialect_name(p->test->dialect));
    scanner_expect(&p->scan, ")");
    return value;
}
