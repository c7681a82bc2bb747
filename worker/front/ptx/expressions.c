/* Literals and constant expressions. Integers have 64 bits, and floats take only a sign. */
#include "worker/front/ptx/private.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

static ptx_argument integer(uint64_t bits)
{
    return (ptx_argument){ARGUMENT_INTEGER, .number = (int64_t)bits};
}

static bool read_digits(const char *text, int base, uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, base);
    return isxdigit((unsigned char)*text) && !errno && end > text && !end[*end == 'U'];
}

static bool read_literal(const char *text, ptx_argument *literal)
{
    int prefix = text[0] == '0' ? tolower(text[1]) : 0;
    uint64_t bits = 0;
    bool ok;
    if (prefix == 'f' || prefix == 'd') {
        ok = read_digits(text + 2, 16, &bits) && strlen(text) == (prefix == 'f' ? 10 : 18);
        *literal = integer(bits);
        literal->kind = prefix == 'f' ? ARGUMENT_FLOAT : ARGUMENT_DOUBLE;
    } else if (prefix != 'x' && strpbrk(text, ".eE")) {
        char *end;
        *literal =
            (ptx_argument){ARGUMENT_DOUBLE, .number = number_bits(strtod(text, &end), TYPE_F64)};
        ok = !*end;
    } else {
        ok = prefix == 'b' ? read_digits(text + 2, 2, &bits) : read_digits(text, 0, &bits);
        *literal = integer(bits);
    }
    return ok;
}

ptx_argument ptx_parse_number(ptx_reader *self)
{
    enum { LONGEST_LITERAL = 127 };
    char text[LONGEST_LITERAL + 1] = "";
    ptx_argument literal;
    if (self->next.kind == PTX_NUMBER && self->next.length <= LONGEST_LITERAL)
        memcpy(text, self->next.text, self->next.length);
    if (!read_literal(text, &literal))
        ptx_expected(self, "a number of up to 64 bits");
    ptx_take_token(self);
    return literal;
}

static int64_t as_integer(ptx_reader *self, ptx_argument value)
{
    if (value.kind != ARGUMENT_INTEGER)
        ptx_fail(self, ERROR_SYNTAX, "expected an integer, found a float");
    return value.number;
}

static ptx_argument negated(ptx_argument value)
{
    uint64_t bits = (uint64_t)value.number;
    value.number = (int64_t)(value.kind == ARGUMENT_INTEGER ? -bits
                             : value.kind == ARGUMENT_FLOAT ? bits ^ 1ULL << 31
                                                            : bits ^ 1ULL << 63);
    return value;
}

/* unary = ("-" | "+" | "~" | "!") unary | "(" constant ")" | "WARP_SZ" | number */
static ptx_argument parse_unary(ptx_reader *self)
{
    ptx_argument value;
    ptx_enter(self);
    if (ptx_accept(self, "-")) {
        value = negated(parse_unary(self));
    } else if (ptx_accept(self, "+")) {
        value = parse_unary(self);
    } else if (ptx_accept(self, "~")) {
        value = integer(~(uint64_t)as_integer(self, parse_unary(self)));
    } else if (ptx_accept(self, "!")) {
        value = integer(!as_integer(self, parse_unary(self)));
    } else if (ptx_accept(self, "(")) {
        value = ptx_parse_constant(self);
        ptx_expect(self, ")");
    } else {
        value = ptx_accept(self, "WARP_SZ") ? integer(PTX_WARP_SIZE) : ptx_parse_number(self);
    }
    self->depth--;
    return value;
}

typedef struct {
    const char *sign;
    int precedence;
    opcode op;
    SpvOp function; /* if `op` is OP_FUNCTION */
} binary_operator;

static const binary_operator *next_operator(const ptx_reader *self)
{
    static const binary_operator operators[] = {
        {"||", 1, OP_EITHER},
        {"&&", 2, OP_BOTH},
        {"|", 3, OP_OR},
        {"^", 4, OP_XOR},
        {"&", 5, OP_AND},
        {"==", 6, OP_EQUAL},
        {"!=", 6, OP_NOT_EQUAL},
        {"<", 7, OP_LESS},
        {"<=", 7, OP_LESS_EQUAL},
        {">", 7, OP_FUNCTION, SpvOpSGreaterThan},
        {">=", 7, OP_FUNCTION, SpvOpSGreaterThanEqual},
        {"<<", 8, OP_FUNCTION, SpvOpShiftLeftLogical},
        {">>", 8, OP_FUNCTION, SpvOpShiftRightArithmetic},
        {"+", 9, OP_ADD},
        {"-", 9, OP_SUBTRACT},
        {"*", 10, OP_MULTIPLY},
        {"/", 10, OP_FUNCTION, SpvOpSDiv},
        {"%", 10, OP_FUNCTION, SpvOpUMod},
    };
    for (size_t i = 0; self->next.kind == PTX_SIGN && i < sizeof operators / sizeof *operators; i++)
        if (ptx_sees(self, operators[i].sign))
            return &operators[i];
    return NULL;
}

static ptx_argument parse_binary(ptx_reader *self, int precedence)
{
    ptx_argument left = parse_unary(self);
    for (const binary_operator *how; (how = next_operator(self)) && how->precedence > precedence;) {
        ptx_take_token(self);
        int64_t a = as_integer(self, left);
        int64_t b = as_integer(self, parse_binary(self, how->precedence));
        instruction step = {.type = TYPE_I64, .operand_type = TYPE_I64, .immediate = how->function};
        if (!b && (how->function == SpvOpSDiv || how->function == SpvOpUMod))
            ptx_fail(self, ERROR_SYNTAX, "a constant is divided by zero");
        if (how->op == OP_FUNCTION)
            left.number = scalar_apply(&step, a, b, a);
        else
            program_compute(how->op, TYPE_I64, a, b, &left.number);
    }
    return left;
}

/* constant = binary ["?" constant ":" constant] */
ptx_argument ptx_parse_constant(ptx_reader *self)
{
    ptx_argument value = parse_binary(self, 0);
    if (!ptx_accept(self, "?"))
        return value;
    ptx_enter(self);
    ptx_argument yes = ptx_parse_constant(self);
    ptx_expect(self, ":");
    ptx_argument no = ptx_parse_constant(self);
    self->depth--;
    return as_integer(self, value) ? yes : no;
}

int64_t ptx_parse_integer(ptx_reader *self)
{
    return as_integer(self, ptx_parse_constant(self));
}

uint32_t ptx_parse_count(ptx_reader *self)
{
    uint64_t count = (uint64_t)as_integer(self, ptx_parse_number(self));
    if (count > INT32_MAX)
        ptx_fail(self, ERROR_LIMIT, "this number is above %d", INT32_MAX);
    return (uint32_t)count;
}

int64_t ptx_literal_bits(const ptx_argument *literal, const ptx_type *type)
{
    if (type->kind == KIND_PREDICATE)
        return literal->number != 0;
    value_type given = literal->kind == ARGUMENT_FLOAT ? TYPE_F32 : TYPE_F64;
    if (literal->kind == ARGUMENT_INTEGER || type->bits == number_width(given) || type->bits < 16)
        return number_wrap((uint64_t)literal->number, type->held);
    value_type wanted = type->bits == 16 ? TYPE_F16 : type->bits == 32 ? TYPE_F32 : TYPE_F64;
    return number_bits(number_real(literal->number, given), wanted);
}
