/* The pure operations. Those on integers become terms, and those on floats opaque values. */
#include "worker/search/prove/summary/executor.h"

#include "worker/ir/number.h"
#include "worker/ir/scalar.h"
#include "worker/ir/short_address.h"

#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>

enum { WIDEST = 64, SHORT_WIDTH = 32, MOST_PRODUCTS = 64, LARGEST_PRODUCT_BITS = 100 };

static symbolic of_condition(executor *self, term condition)
{
    return value_of(term_flag(self->terms, condition), WIDEST);
}

static symbolic of_bits(executor *self, term bits, unsigned width)
{
    return value_bounded(self, term_congruent(self->terms, bits, width), width);
}

static bool as_constant(executor *self, symbolic any, int64_t *bits)
{
    wide number = 0;
    if (!any.bits || any.object || !term_is_number(self->terms, any.bits, &number))
        return false;
    *bits = sign_extend((int64_t)number, any.width / 8);
    return true;
}

/* NO_TERM if it would be too large. */
static term product(executor *self, term a, term b)
{
    term_polynomial left = term_as_polynomial(self->terms, a);
    term_polynomial right = term_as_polynomial(self->terms, b);
    wide largest;
    if (left.count * right.count > MOST_PRODUCTS ||
        __builtin_mul_overflow(term_largest_coefficient(left), term_largest_coefficient(right),
                               &largest) ||
        largest >> LARGEST_PRODUCT_BITS)
        return NO_TERM;
    return term_multiply(self->terms, a, b);
}

static term either_bits(executor *self, opcode op, term a, term b)
{
    term_store *terms = self->terms;
    if (term_is_number(terms, a, NULL) && !term_is_number(terms, b, NULL))
        return either_bits(self, op, b, a);
    term both = term_bits_and(terms, a, b);
    if (both == TERM_ZERO)
        return term_add(terms, a, b);
    term_range left = term_range_of(terms, a), right = term_range_of(terms, b);
    if (left.least >= 0 && right.least >= 0 && left.most <= 1 && right.most <= 1) {
        term first = term_less(terms, TERM_ZERO, a), second = term_less(terms, TERM_ZERO, b);
        return term_choice(terms, first,
                           op == OP_OR ? TERM_ONE : term_flag(terms, term_not(terms, second)),
                           term_flag(terms, second));
    }
    wide mask = 0;
    if (term_is_number(terms, b, &mask) && mask == -1 && op == OP_XOR)
        return term_subtract(terms, b, a);
    if (term_is_number(terms, b, &mask))
        return term_add(terms, term_bits_and(terms, a, term_number(terms, ~mask)),
                        op == OP_OR ? b : term_subtract(terms, b, both));
    term sum =
        term_subtract(terms, term_add(terms, a, b), term_scale(terms, both, op == OP_OR ? 1 : 2));
    if (left.least < 0 || right.least < 0 || wide_max(left.most, right.most) >= INDEX_LIMIT / 2)
        return sum;
    /* The remainder changes nothing, but shows the range. */
    wide above = 1;
    while (above <= wide_max(left.most, right.most))
        above *= 2;
    return term_remainder(terms, sum, term_number(terms, above));
}

/* An open pointer argument may be null, as far as a test of it goes. */
static term is_null(executor *self, symbolic pointer)
{
    term_store *terms = self->terms;
    term is_zero = term_is_zero(terms, pointer.bits);
    term any = term_and(terms, term_equal(terms, pointer.object, term_number(terms, OBJECT_NULL)),
                        is_zero);
    for (uint32_t i = 0; i < self->code->objects.count; i++) {
        term is_there = term_equal(terms, pointer.object, term_number(terms, i));
        if (is_there == TERM_FALSE)
            continue;
        /* Any of an array's pointers may be null. */
        const pointee *behind = inputs_pointee(self->made, i);
        term lacks = behind && behind->stride
                         ? value_is_true(self, value_opaque(self, value_level(self, pointer)))
                         : inputs_is_null(self->made, i);
        any = term_or(terms, any, term_and(terms, is_there, lacks));
    }
    return any;
}

static bool is_known_pointer(const executor *self, symbolic any)
{
    return any.object && term_range_of(self->terms, any.object).least >= OBJECT_NULL;
}

/* A signed remainder is 0 just where the Euclidean one is, which is the simpler term. */
static term without_sign(term_store *terms, term made)
{
    const term_node *node = term_at(terms, made);
    const term_node *rest = node->kind == TERM_CHOICE ? term_at(terms, node->operands[1]) : node;
    return rest->kind == TERM_REMAINDER && rest != node &&
                   made == term_truncated_remainder(terms, rest->operands[0], rest->operands[1])
               ? rest->self
               : made;
}

term arithmetic_equality(executor *self, symbolic a, symbolic b, unsigned width)
{
    term_store *terms = self->terms;
    for (int side = 0; side < 2; side++) {
        symbolic pointer = side ? b : a, other = side ? a : b;
        if (is_known_pointer(self, pointer) && other.bits == TERM_ZERO &&
            value_as_pointer(self, other).object == term_number(terms, OBJECT_NULL))
            return is_null(self, pointer);
    }
    if (is_known_pointer(self, a) && is_known_pointer(self, b))
        return term_and(terms,
                        term_or(terms, term_equal(terms, a.object, b.object),
                                term_and(terms, is_null(self, a), is_null(self, b))),
                        term_equal(terms, a.bits, b.bits));
    symbolic left = value_of(value_bits(self, a, width), width);
    symbolic right = value_of(value_bits(self, b, width), width);
    term difference = term_subtract(terms, left.bits, right.bits);
    wide period = (wide)1 << width;
    if (term_range_within(term_range_of(terms, difference), (term_range){1 - period, period - 1}))
        return term_is_zero(terms, without_sign(terms, difference));
    /* In `parent + 1 == 0` the argument is a sentinel, even if it is an index elsewhere. */
    term_polynomial parts = term_as_polynomial(terms, difference);
    const term_node *only = parts.count == 1 ? term_at(terms, parts.monomials[0]) : NULL;
    if (only && only->kind == TERM_APPLY && only->roles == ROLE_BIT(ROLE_ARGUMENT) &&
        term_content(terms, difference) == 1) {
        unsigned detail = width | (only->range.least >= 0 ? WRAP_UNSIGNED : 0);
        term other = term_number(terms, -parts.constant * parts.coefficients[0]);
        if (term_range_within(only->range, term_range_of_width(detail)))
            return term_equal(terms, only->self, term_wrap(terms, other, detail));
    }
    term_range whole = term_range_of_width(width | WRAP_UNSIGNED);
    if (term_range_within(term_range_of(terms, left.bits), whole) ||
        term_range_within(term_range_of(terms, right.bits), whole))
        return term_equal(terms, value_unsigned(self, left, width),
                          value_unsigned(self, right, width));
    return term_equal(terms, value_signed(self, left, width), value_signed(self, right, width));
}

/* `a - a / b * b` as the remainder, whose range is known. */
static term as_remainder(term_store *terms, term difference)
{
    term_polynomial parts = term_as_polynomial(terms, difference);
    for (uint32_t i = 0; i < parts.count; i++) {
        term_span factors = term_factors(terms, parts.monomials[i]);
        for (uint32_t j = 0; parts.coefficients[i] < 0 && j < factors.count; j++) {
            term atom = factors.items[j], divisor, dividend;
            const term_node *node = term_at(terms, atom);
            if (node->kind != TERM_QUOTIENT && node->kind != TERM_CHOICE)
                continue;
            term_split(terms, difference, atom, &divisor, &dividend);
            divisor = term_scale(terms, divisor, -1);
            if (node->kind == TERM_QUOTIENT && term_quotient(terms, dividend, divisor) == atom)
                return term_remainder(terms, dividend, divisor);
            if (node->kind == TERM_CHOICE &&
                term_truncated_quotient(terms, dividend, divisor) == atom)
                return term_truncated_remainder(terms, dividend, divisor);
        }
    }
    return difference;
}

static symbolic ring_operation(executor *self, opcode op, symbolic a, symbolic b, unsigned width)
{
    term_store *terms = self->terms;
    /* A pointer that moves as an integer stays a pointer. */
    if (width == WIDEST && !a.object != !b.object &&
        (op == OP_ADD || (op == OP_SUBTRACT && a.object))) {
        symbolic pointer = a.object ? a : b;
        term distance = value_signed(self, a.object ? b : a, width);
        symbolic moved = value_bounded(
            self, term_add(terms, pointer.bits, term_scale(terms, distance, op == OP_ADD ? 1 : -1)),
            width);
        moved.object = pointer.object;
        return moved;
    }
    term left = value_bits(self, a, width), right = value_bits(self, b, width);
    term result = op == OP_ADD        ? term_add(terms, left, right)
                  : op == OP_SUBTRACT ? as_remainder(terms, term_subtract(terms, left, right))
                  : op == OP_MULTIPLY ? product(self, left, right)
                  : op == OP_AND      ? term_bits_and(terms, left, right)
                                      : either_bits(self, op, left, right);
    if (!result)
        result =
            executor_unknown(self, (term_level)wide_max(value_level(self, a), value_level(self, b)),
                             term_range_of_width(width));
    return of_bits(self, result, width);
}

static symbolic binary(executor *self, const instruction *step, symbolic a, symbolic b)
{
    term_store *terms = self->terms;
    unsigned width = number_width(step->type);
    int64_t left, right, result;
    if (as_constant(self, a, &left) && as_constant(self, b, &right) &&
        program_compute(step->op, step->type, left, right, &result))
        return value_of(term_number(terms, result), width);
    if (number_is_float(step->type)) {
        symbolic made =
            value_opaque(self, (term_level)wide_max(value_level(self, a), value_level(self, b)));
        made.is_float = true;
        return made;
    }
    if (step->op == OP_AND && step->update && as_constant(self, b, &right)) {
        term whole = value_bits(self, a, width);
        if (overflow_fits_mask(self, whole, right))
            return value_of(whole, width);
    }
    /* A test looks at whole registers, which may hold more than `type`.
     */
    unsigned compared = value_width_held(self, b, value_width_held(self, a, width));
    switch (step->op) {
    case OP_EQUAL:
        return of_condition(self, arithmetic_equality(self, a, b, compared));
    case OP_NOT_EQUAL:
        return of_condition(self, term_not(terms, arithmetic_equality(self, a, b, compared)));
    case OP_LESS:
    case OP_LESS_EQUAL: {
        term low = value_signed(self, a, compared), high = value_signed(self, b, compared);
        return of_condition(self, step->op == OP_LESS ? term_less(terms, low, high)
                                                      : term_at_most(terms, low, high));
    }
    case OP_BOTH:
        return of_condition(self, term_and(terms, value_is_true(self, a), value_is_true(self, b)));
    case OP_EITHER:
        return of_condition(self, term_or(terms, value_is_true(self, a), value_is_true(self, b)));
    default:
        return ring_operation(self, step->op, a, b, width);
    }
}

symbolic arithmetic_binary(executor *self, const instruction *step, symbolic a, symbolic b)
{
    symbolic result = binary(self, step, a, b);
    value_inherit(self, &result, a);
    value_inherit(self, &result, b);
    return result;
}

typedef struct {
    executor *run;
    const instruction *step;
    const symbolic *operands;
    unsigned width; /* of the operands */
} application;

static term operand(const application *call, int index, bool is_signed)
{
    return is_signed ? value_signed(call->run, call->operands[index], call->width)
                     : value_unsigned(call->run, call->operands[index], call->width);
}

static bool varies(const executor *self, term made)
{
    const term_node *node = term_at(self->terms, made);
    return node->level > LEVEL_LAUNCH ||
           node->roles & (ROLE_BIT(ROLE_COUNTER) | ROLE_BIT(ROLE_CARRIED));
}

/* Whether operand `low` is less than the other. An id that is compared with a signed size, as
 * unsigned numbers, takes that size to be below 2^31. */
static term is_less(const application *call, int low, bool is_signed)
{
    term a = operand(call, low, is_signed), b = operand(call, 1 - low, is_signed);
    if (!is_signed && varies(call->run, a))
        b = overflow_as_size(call->run, b);
    else if (!is_signed && varies(call->run, b))
        a = overflow_as_size(call->run, a);
    return term_less(call->run->terms, a, b);
}

static term comparison(const application *call, int64_t function)
{
    term_store *terms = call->run->terms;
    const symbolic *operands = call->operands;
    switch (function) {
    case SpvOpIEqual:
    case SpvOpPtrEqual:
        return arithmetic_equality(call->run, operands[0], operands[1], call->width);
    case SpvOpINotEqual:
    case SpvOpPtrNotEqual:
        return term_not(terms,
                        arithmetic_equality(call->run, operands[0], operands[1], call->width));
    case SpvOpULessThan:
    case SpvOpSLessThan:
        return is_less(call, 0, function == SpvOpSLessThan);
    case SpvOpUGreaterThan:
    case SpvOpSGreaterThan:
        return is_less(call, 1, function == SpvOpSGreaterThan);
    case SpvOpULessThanEqual:
    case SpvOpSLessThanEqual:
        return term_not(terms, is_less(call, 1, function == SpvOpSLessThanEqual));
    case SpvOpUGreaterThanEqual:
    case SpvOpSGreaterThanEqual:
        return term_not(terms, is_less(call, 0, function == SpvOpSGreaterThanEqual));
    case SpvOpLogicalNot:
        return term_not(terms, value_is_true(call->run, operands[0]));
    default:
        return NO_TERM;
    }
}

static term shift_factor(const application *call)
{
    term_store *terms = call->run->terms;
    term amount = value_bits(call->run, call->operands[1], call->operands[1].width);
    return term_power(terms, term_remainder(terms, amount, term_number(terms, call->width)));
}

static term divided(const application *call, int64_t function)
{
    term_store *terms = call->run->terms;
    bool is_signed = function != SpvOpUDiv && function != SpvOpUMod;
    term a = operand(call, 0, is_signed), b = operand(call, 1, is_signed);
    b = is_signed ? b : overflow_as_size(call->run, b);
    switch (function) {
    case SpvOpUDiv:
        return term_quotient(terms, a, b);
    case SpvOpUMod:
        return term_remainder(terms, a, b);
    case SpvOpSDiv:
        return term_truncated_quotient(terms, a, b);
    case SpvOpSRem:
        return term_truncated_remainder(terms, a, b);
    default:
        return term_choice(
            terms, term_at_least_zero(terms, b), term_remainder(terms, a, b),
            term_scale(terms, term_remainder(terms, term_scale(terms, a, -1), b), -1));
    }
}

/* Each of these gives NO_TERM for a function that it does not follow. */
static term core_function(const application *call, int64_t function)
{
    executor *self = call->run;
    term_store *terms = self->terms;
    bool narrows = number_width(call->step->type) <= call->width;
    switch (function) {
    case SpvOpSNegate:
        return term_scale(terms, value_bits(self, call->operands[0], call->width), -1);
    case SpvOpNot:
        return term_subtract(terms, term_number(terms, -1),
                             value_bits(self, call->operands[0], call->width));
    case SpvOpUDiv:
    case SpvOpUMod:
    case SpvOpSDiv:
    case SpvOpSRem:
    case SpvOpSMod:
        return divided(call, function);
    case SpvOpShiftLeftLogical:
        return product(self, value_bits(self, call->operands[0], call->width), shift_factor(call));
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
        return term_quotient(terms, operand(call, 0, function == SpvOpShiftRightArithmetic),
                             shift_factor(call));
    case SpvOpUConvert:
    case SpvOpSConvert:
    case SpvOpBitcast:
        if (call->step->update & SCALAR_SATURATES)
            return NO_TERM;
        return narrows ? value_bits(self, call->operands[0], number_width(call->step->type))
                       : operand(call, 0, function == SpvOpSConvert);
    default:
        return NO_TERM;
    }
}

static term library_function(const application *call, int64_t function)
{
    executor *self = call->run;
    term_store *terms = self->terms;
    bool is_signed = function == OpenCLstd_SMin || function == OpenCLstd_SMax ||
                     function == OpenCLstd_SClamp || function == OpenCLstd_SAbs ||
                     function == OpenCLstd_SAbs_diff || function == OpenCLstd_SMul_hi ||
                     function == OpenCLstd_SHadd;
    if (function == OpenCLstd_SMul24 || function == OpenCLstd_UMul24 ||
        function == OpenCLstd_SMad24 || function == OpenCLstd_UMad24) {
        term made = product(self, value_bits(self, call->operands[0], call->width),
                            value_bits(self, call->operands[1], call->width));
        return made && (function == OpenCLstd_SMad24 || function == OpenCLstd_UMad24)
                   ? term_add(terms, made, value_bits(self, call->operands[2], call->width))
                   : made;
    }
    term a = operand(call, 0, is_signed), b = operand(call, 1, is_signed);
    switch (function) {
    case OpenCLstd_SMin:
    case OpenCLstd_UMin:
        return term_least(terms, a, b);
    case OpenCLstd_SMax:
    case OpenCLstd_UMax:
        return term_greatest(terms, a, b);
    case OpenCLstd_SClamp:
    case OpenCLstd_UClamp:
        return term_least(terms, term_greatest(terms, a, b), operand(call, 2, is_signed));
    case OpenCLstd_SAbs:
    case OpenCLstd_UAbs:
        return term_greatest(terms, a, term_scale(terms, a, -1));
    case OpenCLstd_SAbs_diff:
    case OpenCLstd_UAbs_diff:
        return term_greatest(terms, term_subtract(terms, a, b), term_subtract(terms, b, a));
    case OpenCLstd_SHadd:
    case OpenCLstd_UHadd:
        return term_quotient(terms, term_add(terms, a, b), term_number(terms, 2));
    case OpenCLstd_USub_sat:
        return term_greatest(terms, term_subtract(terms, a, b), TERM_ZERO);
    case OpenCLstd_SMul_hi:
    case OpenCLstd_UMul_hi:
        a = call->width < WIDEST ? product(self, a, b) : NO_TERM;
        return a ? term_quotient(terms, a, term_number(terms, (wide)1 << call->width)) : NO_TERM;
    default:
        return NO_TERM;
    }
}

/* Any other function of integers is known only to give equal results for equal operands. */
static term uninterpreted(const application *call)
{
    executor *self = call->run;
    const instruction *step = call->step;
    const int64_t key[] = {step->immediate, step->type, step->operand_type, step->update};
    uint32_t index = index_map_add(&self->functions, self->mem, key, sizeof key);
    bool counts_bits = step->immediate == SpvOpBitCount ||
                       step->immediate == SCALAR_OPENCL + OpenCLstd_Clz ||
                       step->immediate == SCALAR_OPENCL + OpenCLstd_Ctz ||
                       step->immediate == SCALAR_OPENCL + OpenCLstd_Popcount;
    term_symbol symbol = {ROLE_FUNCTION, .name = scalar_name(step->immediate), .step = step,
                          .range = counts_bits ? (term_range){0, call->width}
                                               : term_range_of_width(number_width(step->type))};
    if (index == self->function_symbols.count)
        EXECUTOR_ADD(self, self->function_symbols, term_declare(self->terms, symbol));
    if (index >= self->function_symbols.count) {
        self->terms->failed = true;
        return TERM_ZERO;
    }
    term operands[OPERAND_COUNT];
    for (int i = 0; i < OPERAND_COUNT; i++)
        operands[i] = value_signed(self, call->operands[i], call->operands[i].width);
    return term_apply(self->terms, self->function_symbols.items[index], operands, OPERAND_COUNT);
}

static bool tests_floats(int64_t function)
{
    return function >= SpvOpIsNan && function <= SpvOpFUnordGreaterThanEqual;
}

static bool are_given(executor *self, const symbolic operands[3])
{
    bool has_one = false;
    for (int i = 0; i < OPERAND_COUNT; i++) {
        int64_t constant;
        if (!operands[i].is_given && !as_constant(self, operands[i], &constant))
            return false;
        has_one |= operands[i].is_given;
    }
    return has_one;
}

static symbolic of_floats(executor *self, const instruction *step, const symbolic operands[3])
{
    term_level level = LEVEL_LAUNCH;
    for (int i = 0; i < OPERAND_COUNT; i++)
        level = (term_level)wide_max(level, value_level(self, operands[i]));
    if (step->immediate == SpvOpBitcast &&
        number_width(step->type) == number_width(step->operand_type))
        return operands[0];
    symbolic made = value_opaque(self, level);
    made.is_float = number_is_float(step->type);
    made.is_given = are_given(self, operands);
    if (tests_floats(step->immediate)) {
        term test = value_is_true(self, made);
        if (made.is_given && !self->has_loaded_written)
            term_collect(self->terms, test, ROLE_BIT(ROLE_UNKNOWN), &self->tests_of_inputs,
                         &(term_list){0});
        return of_condition(self, test);
    }
    unsigned width = number_width(step->type);
    return made.is_float ? made : value_of(value_bits(self, made, width), width);
}

/* A short address is a number whose constant names its object. An offset that is out of its reach
 * is out of bounds too, so that its saturating need not be followed. */
static symbolic shortened(executor *self, symbolic any)
{
    term_store *terms = self->terms;
    symbolic pointer = value_as_pointer(self, any);
    if (!term_range_within(term_range_of(terms, pointer.object),
                           (term_range){0, SHORT_ADDRESS_OBJECTS - 1}))
        return value_opaque(self, value_level(self, any));
    term start =
        term_scale(terms, term_shift(terms, pointer.object, 1), short_address_of_object(0));
    return of_bits(self, term_add(terms, start, pointer.bits), SHORT_WIDTH);
}

static symbolic widened(executor *self, symbolic any)
{
    term_store *terms = self->terms;
    symbolic pointer = value_as_pointer(self, any);
    if (is_known_pointer(self, pointer))
        return pointer;
    term bits = term_congruent(terms, value_bits(self, any, SHORT_WIDTH), SHORT_WIDTH);
    int64_t constant = (int32_t)term_as_polynomial(terms, bits).constant;
    uint32_t object = pointer_object(short_address_to_pointer(constant));
    if (object >= self->code->objects.count)
        return value_as_pointer(self, value_opaque(self, value_level(self, any)));
    term offset = term_shift(terms, bits, -short_address_of_object(object));
    return value_pointer(self, object,
                         value_signed(self, value_of(offset, SHORT_WIDTH), SHORT_WIDTH));
}

static symbolic function(executor *self, const instruction *step, const symbolic operands[3])
{
    int64_t a, b, c;
    unsigned width = number_width(step->type);
    if (step->immediate == SpvOpConvertPtrToU)
        return shortened(self, operands[0]);
    if (step->immediate == SpvOpConvertUToPtr)
        return widened(self, operands[0]);
    if (as_constant(self, operands[0], &a) && as_constant(self, operands[1], &b) &&
        as_constant(self, operands[2], &c))
        return value_of(term_number(self->terms, scalar_apply(step, a, b, c)), width);
    if (number_is_float(step->type) || number_is_float(step->operand_type))
        return of_floats(self, step, operands);
    application call = {self, step, operands, number_width(step->operand_type)};
    if (operands[0].object && width == WIDEST && call.width == WIDEST &&
        (step->immediate == SpvOpBitcast || step->immediate == SpvOpUConvert))
        return operands[0];
    term made = comparison(&call, step->immediate);
    if (made)
        return of_condition(self, made);
    bool counts_ones =
        step->immediate == SpvOpBitCount || step->immediate == SCALAR_OPENCL + OpenCLstd_Popcount;
    if (counts_ones && self->made->votes.count > 0 &&
        (made = meeting_count_bits(self, operand(&call, 0, false))))
        return value_of(made, width);
    made = step->immediate < SCALAR_OPENCL
               ? core_function(&call, step->immediate)
               : library_function(&call, step->immediate - SCALAR_OPENCL);
    return of_bits(self, made ? made : uninterpreted(&call), width);
}

symbolic arithmetic_function(executor *self, const instruction *step, const symbolic operands[3])
{
    symbolic result = function(self, step, operands);
    for (int i = 0; i < OPERAND_COUNT; i++)
        value_inherit(self, &result, operands[i]);
    return result;
}
