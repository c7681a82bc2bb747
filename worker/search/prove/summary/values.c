/* From the contents of registers to the integers that they stand for. */
#include "worker/search/prove/summary/executor.h"

/* A hash or a long recurrence soon passes these, and nothing can be proved of it anyway. */
enum { DEEPEST_TERM = 96, MOST_MONOMIALS = 48, HIGHEST_DEGREE = 7, WIDEST = 64 };

void *executor_new(executor *self, size_t count, size_t size)
{
    void *made = arena_alloc(self->mem, count ? count : 1, size);
    self->terms->failed |= !made;
    return made;
}

symbolic value_of(term bits, unsigned width)
{
    return (symbolic){.bits = bits, .undefined = TERM_FALSE, .width = (uint8_t)width};
}

symbolic value_opaque(executor *self, term_level level)
{
    return (symbolic){
        .undefined = TERM_FALSE, .serial = ++self->serials, .width = WIDEST, .level = level};
}

symbolic value_pointer(executor *self, uint32_t object, term offset)
{
    symbolic made = value_of(offset, WIDEST);
    made.object = term_number(self->terms, object);
    return made;
}

term_level value_level(const executor *self, symbolic any)
{
    term_level level = any.bits ? term_at(self->terms, any.bits)->level : any.level;
    return any.object ? (term_level)wide_max(level, term_at(self->terms, any.object)->level)
                      : level;
}

bool value_is_same(symbolic a, symbolic b)
{
    return a.bits == b.bits && a.object == b.object && a.undefined == b.undefined &&
           a.serial == b.serial && a.width == b.width && a.is_open == b.is_open &&
           a.is_given == b.is_given;
}

void value_inherit(executor *self, symbolic *result, symbolic operand)
{
    result->undefined = term_or(self->terms, result->undefined, operand.undefined);
    result->is_open |= operand.is_open;
}

term executor_symbol(executor *self, term_symbol symbol)
{
    symbol.step = self->step;
    return term_apply(self->terms, term_declare(self->terms, symbol), self->counters, self->depth);
}

term executor_unknown(executor *self, term_level level, term_range range)
{
    return executor_symbol(self, (term_symbol){ROLE_UNKNOWN, level, range});
}

/* The integer that the bits stand for, as `detail` describes it. */
static term view(executor *self, term bits, unsigned detail)
{
    term_store *terms = self->terms;
    unsigned width = detail & WRAP_WIDTH;
    term_range range = term_range_of(terms, bits);
    if (term_range_within(range, term_range_of_width(detail)))
        return bits;
    if (!term_range_within(range, term_range_of_width(width)) &&
        !overflow_is_assumed_away(self, bits, width))
        return term_wrap(terms, bits, detail);
    return detail & WRAP_UNSIGNED ? term_wrap(terms, bits, detail | WRAP_NEAR) : bits;
}

term value_bits(executor *self, symbolic any, unsigned width)
{
    term_store *terms = self->terms;
    if (!any.bits)
        return executor_unknown(self, value_level(self, any), term_range_of_width(width));
    if (any.object) {
        wide object = OBJECT_UNKNOWN;
        term is_null = term_is_number(terms, any.object, &object) && object >= 0
                           ? inputs_is_null(self->made, (uint32_t)object)
                           : TERM_FALSE;
        term base = term_choice(terms, is_null, TERM_ZERO, term_shift(terms, any.object, 1));
        return term_add(terms, any.bits, term_scale(terms, base, (wide)1 << POINTER_OFFSET_BITS));
    }
    return any.width < width ? view(self, any.bits, any.width) : any.bits;
}

unsigned value_width_held(const executor *self, symbolic any, unsigned width)
{
    bool fits = !any.object && (!any.bits || term_range_within(term_range_of(self->terms, any.bits),
                                                               term_range_of_width(width)));
    return fits || any.width < width ? width : any.width;
}

static term narrowed(executor *self, symbolic any, unsigned width)
{
    term bits = value_bits(self, any, width);
    return any.width > width ? term_congruent(self->terms, bits, width) : bits;
}

term value_signed(executor *self, symbolic any, unsigned width)
{
    return view(self, narrowed(self, any, width), width);
}

term value_unsigned(executor *self, symbolic any, unsigned width)
{
    return view(self, narrowed(self, any, width), width | WRAP_UNSIGNED);
}

term value_is_true(executor *self, symbolic any)
{
    term_store *terms = self->terms;
    if (!any.bits)
        return term_at_least_zero(
            terms, executor_unknown(self, value_level(self, any), (term_range){-1, 0}));
    if (any.object)
        return term_not(terms, arithmetic_equality(self, any, value_of(TERM_ZERO, WIDEST), WIDEST));
    term bits = value_bits(self, any, any.width);
    wide period = (wide)1 << any.width;
    if (!term_range_within(term_range_of(terms, bits), (term_range){1 - period, period - 1}))
        bits = view(self, bits, any.width);
    return term_not(terms, term_is_zero(terms, bits));
}

/* An integer that was made from a pointer still has the object's number in its constant. */
symbolic value_as_pointer(executor *self, symbolic any)
{
    term_store *terms = self->terms;
    if (any.object)
        return any;
    any.bits = value_bits(self, any, WIDEST);
    any.width = WIDEST;
    /* It is to be accessed, so the argument that it was made from is not null. */
    for (uint32_t i = 0;
         term_at(terms, any.bits)->roles & ROLE_BIT(ROLE_UNKNOWN) && i < self->code->objects.count;
         i++)
        if (inputs_is_null(self->made, i) != TERM_FALSE)
            any.bits = term_substitute(terms, any.bits, inputs_is_null(self->made, i), TERM_FALSE);
    int64_t constant = (int64_t)term_as_polynomial(terms, any.bits).constant;
    uint32_t object = pointer_object(constant);
    if (object < self->code->objects.count) {
        any.bits = term_shift(terms, any.bits, -(wide)pointer_make(object, 0));
        any.object = term_number(terms, object);
    } else {
        bool is_null = object == NO_INDEX && term_is_number(terms, any.bits, NULL);
        any.object = term_number(terms, is_null ? OBJECT_NULL : OBJECT_UNKNOWN);
        /* So that value_bits gives the same integer back. */
        any.bits = term_shift(terms, any.bits, is_null ? 0 : (wide)1 << POINTER_OFFSET_BITS);
    }
    return any;
}

symbolic value_bounded(executor *self, term bits, unsigned width)
{
    term_polynomial parts = term_as_polynomial(self->terms, bits);
    const term_node *node = term_at(self->terms, bits);
    bool is_large = node->depth > DEEPEST_TERM || parts.count > MOST_MONOMIALS;
    for (uint32_t i = 0; i < parts.count; i++)
        is_large |= term_factors(self->terms, parts.monomials[i]).count > HIGHEST_DEGREE;
    if (!is_large)
        return value_of(bits, width);
    term_range whole = term_range_of_width(width);
    return value_of(executor_unknown(self, node->level,
                                     term_range_within(node->range, whole) ? node->range : whole),
                    width);
}

static bool is_never_written(const executor *self, symbolic any)
{
    const term_node *node = term_at(self->terms, any.undefined);
    return !any.bits && !any.is_float && node->kind == TERM_AT_LEAST_ZERO &&
           node->roles == ROLE_BIT(ROLE_MARK) && !any.is_open;
}

static symbolic choose_pointer(executor *self, term condition, symbolic then, symbolic otherwise)
{
    /* An unwritten pointer is a fault wherever it is used, so it may point where the other does. */
    if (is_never_written(self, then))
        then = otherwise;
    if (is_never_written(self, otherwise))
        otherwise = then;
    then = value_as_pointer(self, then);
    otherwise = value_as_pointer(self, otherwise);
    symbolic made =
        value_bounded(self, term_choice(self->terms, condition, then.bits, otherwise.bits), WIDEST);
    made.object = term_choice(self->terms, condition, then.object, otherwise.object);
    return made;
}

static symbolic choose_number(executor *self, term condition, symbolic then, symbolic otherwise)
{
    unsigned width = then.width < otherwise.width ? then.width : otherwise.width;
    symbolic wider = then.width > width ? then : otherwise;
    if (wider.width > width && wider.bits &&
        !term_range_within(term_range_of(self->terms, wider.bits), term_range_of_width(width)))
        width = wider.width;
    /* No term says that an opaque value fits the other's width, but an unwritten one may be any. */
    if (!then.bits || !otherwise.bits)
        width = !is_never_written(self, then.bits ? otherwise : then) ? WIDEST
                : then.bits                                           ? then.width
                                                                      : otherwise.width;
    term first = value_bits(self, then, width), second = value_bits(self, otherwise, width);
    return value_bounded(self, term_choice(self->terms, condition, first, second), width);
}

symbolic value_choice(executor *self, term condition, symbolic then, symbolic otherwise)
{
    term_store *terms = self->terms;
    if (condition == TERM_TRUE || condition == TERM_FALSE || value_is_same(then, otherwise))
        return condition == TERM_TRUE ? then : otherwise;
    symbolic made = then;
    if (then.object || otherwise.object) {
        made = choose_pointer(self, condition, then, otherwise);
    } else if (then.is_float || otherwise.is_float || (!then.bits && !otherwise.bits)) {
        if (then.bits || otherwise.bits || then.serial != otherwise.serial)
            made = value_opaque(self, (term_level)wide_max(term_at(terms, condition)->level,
                                                           wide_max(value_level(self, then),
                                                                    value_level(self, otherwise))));
        made.is_float = then.is_float || otherwise.is_float;
    } else {
        made = choose_number(self, condition, then, otherwise);
    }
    made.is_open = then.is_open || otherwise.is_open;
    made.is_given = then.is_given && otherwise.is_given;
    made.undefined =
        then.undefined == otherwise.undefined
            ? then.undefined
            : term_or(terms, term_and(terms, condition, then.undefined),
                      term_and(terms, term_not(terms, condition), otherwise.undefined));
    return made;
}
