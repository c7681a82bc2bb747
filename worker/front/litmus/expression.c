/* Expressions, with C's precedence. In the OPENCL dialect, operands run from left to right and none
 * is skipped. The C dialect has C's rules: operands are unsequenced, except that `&&` and `||` test
 * the left one first, and skip the right one if that settles the value. */
#include "worker/front/litmus/parser.h"

#include <assert.h>

typedef struct {
    const char *sign;
    int precedence;
    opcode op;
    bool swapped;
} binary_operator;

static const binary_operator *find_operator(token sign)
{
    static const binary_operator operators[] = {
        {"||", 1, OP_EITHER, false},     {"&&", 2, OP_BOTH, false},
        {"|", 3, OP_OR, false},          {"^", 4, OP_XOR, false},
        {"&", 5, OP_AND, false},         {"==", 6, OP_EQUAL, false},
        {"!=", 6, OP_NOT_EQUAL, false},  {"<", 7, OP_LESS, false},
        {"<=", 7, OP_LESS_EQUAL, false}, {">", 7, OP_LESS, true},
        {">=", 7, OP_LESS_EQUAL, true},  {"+", 8, OP_ADD, false},
        {"-", 8, OP_SUBTRACT, false},    {"*", 9, OP_MULTIPLY, false},
    };
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
        if (token_is(sign, operators[i].sign))
            return &operators[i];
    return NULL;
}

static void refuse_other_operator(litmus_parser *p)
{
    static const char *const signs[] = {"/",  "%",  "<<", ">>", "?",  "++", "--",
                                        "+=", "-=", "*=", "&=", "|=", "^=", NULL};
    if (token_is_among(p->scan.next, signs))
        scanner_fail(&p->scan, ERROR_UNSUPPORTED, p->scan.next.at,
                     "the operator `%.*s` is not supported in a litmus test",
                     TOKEN_TEXT(p->scan.next));
}

static operand emit_value(litmus_parser *p, source_pos at, instruction step)
{
    step.result = litmus_temporary(p);
    litmus_emit(p, at, step);
    bool is_pointer = step.op == OP_ADDRESS || step.op == OP_OFFSET;
    return (operand){is_pointer ? OPERAND_POINTER : OPERAND_INTEGER, step.result, at};
}

operand litmus_constant(litmus_parser *p, source_pos at, int64_t value)
{
    return emit_value(p, at, (instruction){OP_CONSTANT, .immediate = value});
}

static operand read_if_place(litmus_parser *p, operand value)
{
    if (value.kind != OPERAND_PLACE)
        return value;
    return emit_value(p, value.at, (instruction){OP_LOAD, .a = value.reg});
}

uint32_t litmus_integer_operand(litmus_parser *p, operand value)
{
    if (value.kind == OPERAND_POINTER)
        scanner_fail(&p->scan, ERROR_SYNTAX, value.at,
                     "this is a pointer, where an integer is needed; read it with `*` or "
                     "atomic_load");
    if (value.kind == OPERAND_NOTHING)
        scanner_fail(&p->scan, ERROR_SYNTAX, value.at, "this call gives no value");
    return read_if_place(p, value).reg;
}

uint32_t litmus_pointer_operand(litmus_parser *p, operand value)
{
    if (value.kind != OPERAND_POINTER)
        scanner_fail(&p->scan, ERROR_SYNTAX, value.at,
                     "expected a pointer here: a parameter, or a parameter plus an index");
    return value.reg;
}

static operand emit_offset(litmus_parser *p, operand pointer, operand index, int64_t direction)
{
    instruction step = {OP_OFFSET, .a = litmus_pointer_operand(p, pointer),
                        .immediate = direction * program_type_size(TYPE_INTEGER)};
    step.b = litmus_integer_operand(p, index);
    return emit_value(p, pointer.at, step);
}

static operand parse_name(litmus_parser *p)
{
    token name = scanner_take(&p->scan);
    if (scanner_sees(&p->scan, "("))
        return litmus_call(p, name, (token){TOKEN_END, "", 0, name.at});
    const binding *known = litmus_lookup(&p->scope, name);
    if (known && known->object != NO_INDEX)
        return emit_value(p, name.at, (instruction){OP_ADDRESS, .immediate = known->object});
    if (known)
        return (operand){OPERAND_INTEGER, known->reg, name.at};
    if (!token_is(name, "true") && !token_is(name, "false"))
        scanner_fail(&p->scan, ERROR_SYNTAX, name.at,
                     "`%.*s` is not a register or a parameter of this thread", TOKEN_TEXT(name));
    return litmus_constant(p, name.at, token_is(name, "true"));
}

/* primary = (integer | name | call | ( expression )) ([ expression ])? */
static operand parse_primary(litmus_parser *p)
{
    scanner *scan = &p->scan;
    uint32_t start = litmus_here(p);
    operand value = {OPERAND_INTEGER, 0, scan->next.at};
    if (scan->next.kind == TOKEN_NUMBER) {
        value = litmus_constant(p, value.at, litmus_value(p));
    } else if (scan->next.kind == TOKEN_WORD) {
        value = parse_name(p);
    } else if (scanner_accept(scan, "(")) {
        if (litmus_sees_type(p))
            scanner_fail(scan, ERROR_UNSUPPORTED, value.at,
                         "a cast is not supported in a litmus test");
        value = litmus_expression(p);
        scanner_expect(scan, ")");
    } else {
        refuse_other_operator(p);
        scanner_fail_expected(scan, "an expression");
    }
    if (scanner_accept(scan, "[") && scanner_enter(scan)) {
        uint32_t middle = litmus_here(p);
        operand index = read_if_place(p, litmus_expression(p));
        litmus_leave_unsequenced(p, start, middle);
        value = emit_offset(p, value, index, 1);
        value.kind = OPERAND_PLACE;
        scanner_expect(scan, "]");
        scanner_leave(scan);
    }
    return value;
}

static operand apply_prefix(litmus_parser *p, token sign, operand value)
{
    if (token_is(sign, "*"))
        return (operand){OPERAND_PLACE, litmus_pointer_operand(p, value), sign.at};
    if (token_is(sign, "&")) {
        if (value.kind != OPERAND_PLACE)
            scanner_fail(&p->scan, ERROR_UNSUPPORTED, sign.at,
                         "`&` is supported only on an array element; a parameter is a pointer "
                         "already");
        return (operand){OPERAND_POINTER, value.reg, sign.at};
    }
    instruction step = {.op = token_is(sign, "!") ? OP_EQUAL : OP_SUBTRACT};
    step.b = litmus_integer_operand(p, value);
    step.a = litmus_constant(p, sign.at, token_is(sign, "~") ? -1 : 0).reg;
    return emit_value(p, sign.at, step);
}

/* unary = (! | - | ~ | * | &) unary | primary */
static operand parse_unary(litmus_parser *p)
{
    scanner *scan = &p->scan;
    token sign = scan->next;
    operand value = {OPERAND_INTEGER, 0, sign.at};
    if (!scanner_enter(scan))
        return value;
    if (token_is(sign, "-") && scanner_peek(scan).kind == TOKEN_NUMBER) {
        value = litmus_constant(p, sign.at, litmus_value(p));
    } else if (sign.kind == TOKEN_SIGN && sign.length == 1 && strchr("!-~*&", sign.text[0])) {
        scanner_take(scan);
        value = apply_prefix(p, sign, parse_unary(p));
    } else {
        value = parse_primary(p);
    }
    scanner_leave(scan);
    return value;
}

static operand combine(litmus_parser *p, const binary_operator *sign, source_pos at, operand left,
                       operand right)
{
    if (left.kind == OPERAND_POINTER && (sign->op == OP_ADD || sign->op == OP_SUBTRACT))
        return emit_offset(p, left, right, sign->op == OP_ADD ? 1 : -1);
    if (right.kind == OPERAND_POINTER && sign->op == OP_ADD)
        return emit_offset(p, right, left, 1);
    uint32_t a = litmus_integer_operand(p, left);
    uint32_t b = litmus_integer_operand(p, right);
    return emit_value(
        p, at, (instruction){sign->op, .a = sign->swapped ? b : a, .b = sign->swapped ? a : b});
}

static operand parse_binary(litmus_parser *p, int lowest);

static uint32_t emit_test(litmus_parser *p, source_pos at, opcode op, uint32_t result, uint32_t reg)
{
    uint32_t zero = litmus_constant(p, at, 0).reg;
    litmus_emit(p, at, (instruction){op, .result = result, .a = reg, .b = zero});
    return result;
}

/* Removes the instructions from `start` to `end`. Those after them move, so none may be a jump. */
static void remove_code(litmus_parser *p, uint32_t start, uint32_t end)
{
    for (size_t i = end; i < p->code.count; i++)
        assert(p->code.items[i].op != OP_JUMP && p->code.items[i].op != OP_JUMP_IF_ZERO);
    memmove(p->code.items + start, p->code.items + end,
            (p->code.count - end) * sizeof *p->code.items);
    p->code.count -= end - start;
}

/* A right operand with no access needs no branch, which would double the thread's paths. */
static operand parse_short_circuit(litmus_parser *p, const binary_operator *sign, source_pos at,
                                   operand left)
{
    uint32_t first = litmus_integer_operand(p, left);
    uint32_t start = litmus_here(p);
    uint32_t result = emit_test(p, at, OP_NOT_EQUAL, litmus_temporary(p), first);
    uint32_t goes_on = emit_test(p, at, sign->op == OP_BOTH ? OP_NOT_EQUAL : OP_EQUAL,
                                 litmus_temporary(p), result);
    uint32_t skip = litmus_emit(p, at, (instruction){OP_JUMP_IF_ZERO, .a = goes_on});
    uint32_t second = litmus_integer_operand(p, parse_binary(p, sign->precedence + 1));
    if (!p->scan.failed && !litmus_has_access(p, skip, litmus_here(p))) {
        remove_code(p, start, skip + 1);
        return emit_value(p, at, (instruction){sign->op, .a = first, .b = second});
    }
    emit_test(p, at, OP_NOT_EQUAL, result, second);
    litmus_land_jump(p, skip);
    p->short_circuits++;
    return (operand){OPERAND_INTEGER, result, at};
}

static operand parse_binary(litmus_parser *p, int lowest)
{
    scanner *scan = &p->scan;
    uint32_t start = litmus_here(p);
    operand left = parse_unary(p);
    while (scan->next.kind == TOKEN_SIGN && !strchr(",;)", scan->next.text[0])) {
        const binary_operator *sign = find_operator(scan->next);
        if (!sign)
            refuse_other_operator(p);
        if (!sign || sign->precedence < lowest)
            break;
        source_pos at = scanner_take(scan).at;
        if (p->test->dialect == DIALECT_C && (sign->op == OP_BOTH || sign->op == OP_EITHER)) {
            left = parse_short_circuit(p, sign, at, left);
            continue;
        }
        left = read_if_place(p, left);
        uint32_t middle = litmus_here(p);
        operand right = read_if_place(p, parse_binary(p, sign->precedence + 1));
        litmus_leave_unsequenced(p, start, middle);
        left = combine(p, sign, at, left, right);
    }
    return left;
}

operand litmus_expression(litmus_parser *p)
{
    return parse_binary(p, 0);
}
