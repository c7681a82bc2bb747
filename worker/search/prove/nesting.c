#include "worker/search/prove/nesting.h"

#include "worker/search/prove/estimates.h"

enum { MOST_PLACES = 12, MOST_TERMS = 24, MOST_MEMBERS = 64, MOST_ENDS = 3, USUAL_SIZE = 6 };

/* An access whose offset differs by a fixed amount from that of one of the two. */
typedef struct {
    term offset, guard;
    wide size;
    term digits[MOST_PLACES];
} member;

typedef struct {
    analysis *on;
    term_store *terms;
    nesting made;
    /* Each stride has no number and no size of the launch as a factor. The first is 1. */
    term strides[MOST_PLACES];
    size_t stride_count;
    member members[MOST_MEMBERS];
    size_t member_count;
    bool is_too_complex;
} nester;

/* A sum of varying monomials, each with a fixed factor. */
typedef struct {
    term varying[MOST_TERMS], factors[MOST_TERMS];
    size_t count;
} linear_form;

static linear_form linear_form_of(nester *self, term sum)
{
    term_store *terms = self->terms;
    term_polynomial parts = term_as_polynomial(terms, sum);
    linear_form form = {0};
    for (uint32_t i = 0; i < parts.count; i++) {
        term varying = estimate_factors(terms, parts.monomials[i], false);
        size_t at = 0;
        while (at < form.count && form.varying[at] != varying)
            at++;
        self->is_too_complex |= at == MOST_TERMS;
        if (varying == TERM_ONE || self->is_too_complex)
            continue;
        term factor = term_scale(terms, estimate_factors(terms, parts.monomials[i], true),
                                 parts.coefficients[i]);
        form.factors[at] = at < form.count ? term_add(terms, form.factors[at], factor) : factor;
        form.varying[at] = varying;
        form.count += at == form.count;
    }
    return form;
}

/* Writes a fixed term as `*scale * stride`, where the scale does not depend on the inputs. */
static term stride_of(term_store *terms, term factor, term *scale)
{
    *scale = factor;
    if (!(term_at(terms, factor)->roles & INPUT_ROLES))
        return TERM_ONE;
    term_polynomial parts = term_as_polynomial(terms, factor);
    wide content = wide_gcd(term_content(terms, factor), parts.constant);
    content = parts.coefficients[parts.count - 1] < 0 ? -content : content;
    *scale = term_number(terms, content);
    factor = term_quotient(terms, factor, *scale);
    term_span atoms = term_factors(terms, parts.monomials[0]);
    for (uint32_t i = 0; i < atoms.count; i++) {
        term cofactor, rest;
        term_split(terms, factor, atoms.items[i], &cofactor, &rest);
        const term_node *atom = term_at(terms, atoms.items[i]);
        /* A size of group that is clamped to an argument is still a step of the launch. */
        bool is_clamped = atom->kind == TERM_CHOICE && atom->roles & ROLE_BIT(ROLE_LOCAL_SIZE);
        if (rest != TERM_ZERO || (atom->roles & INPUT_ROLES && !is_clamped))
            continue;
        *scale = term_multiply(terms, *scale, atoms.items[i]);
        factor = cofactor;
    }
    return factor;
}

static size_t find_stride(const nester *self, term stride)
{
    size_t at = 0;
    while (at < self->stride_count && self->strides[at] != stride)
        at++;
    return at;
}

static void add_digit(nester *self, member *to, term stride, term digit)
{
    size_t at = find_stride(self, stride);
    self->is_too_complex |= at == MOST_PLACES;
    if (self->is_too_complex)
        return;
    self->strides[at] = stride;
    self->stride_count += at == self->stride_count;
    to->digits[at] = term_add(self->terms, to->digits[at], digit);
}

/* Takes the multiples of known strides out of a fixed term, and gives the rest. */
static term take_known_strides(nester *self, member *to, term fixed, term varying)
{
    term_store *terms = self->terms;
    for (size_t at = self->stride_count; at-- > 1;) {
        term_polynomial stride = term_as_polynomial(terms, self->strides[at]);
        term_polynomial parts = term_as_polynomial(terms, fixed);
        for (uint32_t i = 0; i < parts.count; i++) {
            term times =
                estimate_divide(terms, parts.monomials[i], stride.monomials[stride.count - 1]);
            wide leading = stride.coefficients[stride.count - 1];
            if (!times || term_at(terms, times)->roles & INPUT_ROLES ||
                parts.coefficients[i] % leading)
                continue;
            times = term_scale(terms, times, parts.coefficients[i] / leading);
            add_digit(self, to, self->strides[at], term_multiply(terms, times, varying));
            fixed = term_subtract(terms, fixed, term_multiply(terms, times, self->strides[at]));
        }
    }
    return fixed;
}

static bool has_both_signs(term_polynomial parts)
{
    for (uint32_t i = 1; i < parts.count; i++)
        if ((parts.coefficients[i] > 0) != (parts.coefficients[0] > 0))
            return true;
    return false;
}

static void add_product(nester *self, member *to, term factor, term varying)
{
    term scale, stride = stride_of(self->terms, factor, &scale);
    add_digit(self, to, stride, term_multiply(self->terms, scale, varying));
}

static bool has_monomial(term_polynomial parts, term monomial)
{
    for (uint32_t i = 0; i < parts.count; i++)
        if (parts.monomials[i] == monomial)
            return true;
    return false;
}

/* Whether the groups share out a row in chunks, whose end the guard tests, as in
 * `group * chunk + item < width`. */
static bool is_chunk(nester *self, const member *of, term factor, term varying)
{
    term_store *terms = self->terms;
    const summary *kernel = &self->on->kernel;
    term_polynomial start = term_as_polynomial(terms, term_multiply(terms, factor, varying));
    if (start.count != 1 || !term_contains(terms, varying, kernel->group_id[0]) ||
        !has_monomial(term_as_polynomial(terms, of->offset), kernel->local_id[0]))
        return false;
    term_span conjuncts = term_conjuncts(terms, of->guard);
    for (uint32_t i = 0; i < conjuncts.count; i++) {
        const term_node *node = term_at(terms, conjuncts.items[i]);
        if (node->kind != TERM_AT_LEAST_ZERO)
            continue;
        term_polynomial tested = term_as_polynomial(terms, node->operands[0]);
        if (has_monomial(tested, start.monomials[0]) && has_monomial(tested, kernel->local_id[0]))
            return true;
    }
    return false;
}

/* Strides that are products come first. A sum is a stride of its own, as in `row * (width + 2)`,
 * unless it is made of those, as on a diagonal. */
static void read_varying_digits(nester *self, member *to, bool of_sums)
{
    linear_form form = linear_form_of(self, to->offset);
    for (size_t i = 0; i < form.count; i++) {
        term scale, stride = stride_of(self->terms, form.factors[i], &scale);
        bool is_sum = stride != TERM_ONE && term_at(self->terms, stride)->kind == TERM_SUM;
        term factor = form.factors[i];
        if (is_sum != of_sums)
            continue;
        if (is_sum && find_stride(self, stride) == self->stride_count)
            factor = take_known_strides(self, to, factor, form.varying[i]);
        if (is_chunk(self, to, factor, form.varying[i]))
            add_digit(self, to, TERM_ONE, term_multiply(self->terms, factor, form.varying[i]));
        else
            add_product(self, to, factor, form.varying[i]);
    }
}

/* An input that a guard compares with an index is a length within a row, and no stride. */
static bool limits_index(nester *self, const member *of, term input)
{
    term_list inputs = {0};
    term_collect(self->terms, input, INPUT_ROLES, &(term_map){0}, &inputs);
    term_span conjuncts = term_conjuncts(self->terms, of->guard);
    for (uint32_t i = 0; inputs.count == 1 && i < conjuncts.count; i++)
        if (!estimate_is_fixed(self->terms, conjuncts.items[i]) &&
            term_contains(self->terms, conjuncts.items[i], inputs.items[0]))
            return true;
    return false;
}

static void read_fixed_digits(nester *self, member *to, term base, bool has_rows)
{
    term_store *terms = self->terms;
    term rest = term_subtract(terms, estimate_fixed_part(terms, to->offset), base);
    rest = take_known_strides(self, to, rest, TERM_ONE);
    term_polynomial parts = term_as_polynomial(terms, rest);
    term of_host = TERM_ZERO;
    for (uint32_t i = 0; i < parts.count; i++)
        if (term_at(terms, parts.monomials[i])->roles & INPUT_ROLES &&
            !(has_rows && (self->made.dense || limits_index(self, to, parts.monomials[i]))))
            of_host = term_add(terms, of_host,
                               term_scale(terms, parts.monomials[i], parts.coefficients[i]));
    add_digit(self, to, TERM_ONE, term_subtract(terms, rest, of_host));
    if (of_host != TERM_ZERO)
        add_product(self, to, of_host, TERM_ONE);
}

/* Each group has its own local memory, so what differs only between groups is left out. */
static term offset_of(nester *self, const summary_access *access)
{
    term offset = estimate_plain(self->terms, access->offset);
    for (int d = 0; analysis_space(self->on, access->object) == SPACE_LOCAL && d < 3; d++)
        if (!term_is_number(self->terms, self->on->kernel.group_id[d], NULL))
            offset = term_substitute(self->terms, offset, self->on->kernel.group_id[d], TERM_ZERO);
    if (self->made.dense)
        offset = term_substitute(self->terms, offset, self->made.dense,
                                 term_number(self->terms, self->made.element_size));
    return offset;
}

/* The argument by which neighbouring items step, if it counts bytes and another stride does too. */
static term inner_byte_stride(nester *self, term offset, wide size)
{
    term_store *terms = self->terms;
    term_polynomial parts = term_as_polynomial(terms, offset);
    term inner = NO_TERM, id = self->on->kernel.local_id[0];
    bool has_outer = false;
    for (uint32_t i = 0; i < parts.count; i++) {
        term stride = estimate_factors(terms, parts.monomials[i], true);
        if (parts.coefficients[i] % size == 0 || stride == parts.monomials[i] ||
            term_at(terms, stride)->roles != ROLE_BIT(ROLE_ARGUMENT) ||
            term_at(terms, stride)->kind != TERM_APPLY)
            continue;
        if (term_contains(terms, parts.monomials[i], id))
            inner = stride;
        else
            has_outer = true;
    }
    return has_outer ? inner : NO_TERM;
}

/* A kernel that steps along a row by a stride in bytes, and from there by a count of elements,
 * takes the row to be dense. */
static void find_dense_stride(nester *self, uint32_t object)
{
    term_store *terms = self->terms;
    const summary *kernel = &self->on->kernel;
    term previous = NO_TERM;
    for (size_t i = 0; i < kernel->accesses.count && !self->made.dense; i++) {
        const summary_access *each = &kernel->accesses.items[i];
        wide size;
        if (each->object != object || !each->writes || !term_is_number(terms, each->size, &size) ||
            size < 2)
            continue;
        term offset = offset_of(self, each);
        term gap = previous ? term_subtract(terms, offset, previous) : TERM_ZERO;
        if (estimate_is_fixed(terms, gap) && term_at(terms, gap)->roles & INPUT_ROLES &&
            term_content(terms, gap) % size == 0) {
            self->made.dense = inner_byte_stride(self, offset, size);
            self->made.element_size = size;
        }
        previous = offset;
    }
}

static void add_member(nester *self, const summary_access *access)
{
    member made = {offset_of(self, access), .size = 1};
    bool is_related = self->member_count < 2;
    for (size_t i = 0; !is_related && i < 2; i++)
        is_related = estimate_is_fixed(
            self->terms, term_subtract(self->terms, made.offset, self->members[i].offset));
    if (!is_related)
        return;
    made.guard = estimate_plain(self->terms, access->guard);
    term_is_number(self->terms, access->size, &made.size);
    for (size_t at = 0; at < MOST_PLACES; at++)
        made.digits[at] = TERM_ZERO;
    /* The last place is for the latest, which in an unrolled loop reaches furthest. */
    self->member_count -= self->member_count == MOST_MEMBERS;
    self->members[self->member_count++] = made;
}

static void add_margin(nester *self, term margin)
{
    term_store *terms = self->terms;
    if (!margin)
        return;
    term_polynomial parts = term_as_polynomial(terms, margin);
    term_span atoms = parts.count ? term_factors(terms, parts.monomials[0]) : (term_span){0};
    for (uint32_t i = 0; parts.count > 1 && i < atoms.count; i++) {
        term cofactor, rest;
        term_split(terms, margin, atoms.items[i], &cofactor, &rest);
        margin = rest == TERM_ZERO ? cofactor : margin;
    }
    terms->failed |= !LIST_ADD(terms->mem, self->made.margins, margin);
}

/* The one that is no less than the other while no size is negative; else NO_TERM. */
static term dominant(term_store *terms, term a, term b)
{
    term_polynomial parts = term_as_polynomial(terms, term_subtract(terms, a, b));
    if (parts.count == 0)
        return estimate_greater(terms, a, b);
    bool is_first = parts.coefficients[0] > 0;
    if (has_both_signs(parts) || (is_first ? parts.constant < 0 : parts.constant > 0))
        return NO_TERM;
    return is_first ? a : b;
}

/* Ends of which none is plainly the greatest are all kept. */
typedef struct {
    term items[MOST_ENDS];
    size_t count;
} end_list;

static void add_end(term_store *terms, end_list *list, term end)
{
    for (size_t i = 0; end && i < list->count; i++) {
        term greater = dominant(terms, list->items[i], end);
        list->items[i] = greater ? greater : list->items[i];
        end = greater ? NO_TERM : end;
    }
    if (end && list->count < MOST_ENDS)
        list->items[list->count++] = end;
}

static wide content_of_place(const nester *self, size_t at)
{
    wide content = 0;
    for (size_t i = 0; i < self->member_count; i++) {
        term digit = self->members[i].digits[at];
        content = wide_gcd(content, wide_gcd(term_content(self->terms, digit),
                                             term_as_polynomial(self->terms, digit).constant));
    }
    return content;
}

/* An item's own element that nothing else limits stands for itself, so that a margin speaks of
 * `each`. One that a whole group shares is likelier to be the start of a region. */
static term upper_end(estimate_context within, term made)
{
    term end = estimate_most(within, made);
    within.keeps_elements = term_at(within.kernel->terms, made)->level == LEVEL_ITEM;
    return end ? end : estimate_most(within, made);
}

/* Such an element is taken not to be negative. */
static term lower_end(estimate_context within, term made)
{
    term_store *terms = within.kernel->terms;
    term end = estimate_least(within, made);
    within.keeps_elements = true;
    end = end ? end : estimate_least(within, made);
    return end ? estimate_fixed_part(terms, end) : NO_TERM;
}

/* For `d * (n / d) + 1` where the guard says that `n` leaves a remainder, `n`, which is no less. */
static term without_rounding(term_store *terms, term end, term guard)
{
    term_polynomial parts = term_as_polynomial(terms, end);
    const term_node *node = parts.count == 1 ? term_at(terms, parts.monomials[0]) : NULL;
    wide divisor;
    if (!node || node->kind != TERM_QUOTIENT ||
        !term_is_number(terms, node->operands[1], &divisor) || parts.constant <= 0 ||
        parts.coefficients[0] != divisor * parts.constant)
        return end;
    term remainder = term_remainder(terms, node->operands[0], node->operands[1]);
    return term_and(terms, guard, term_is_zero(terms, remainder)) == TERM_FALSE
               ? term_scale(terms, node->operands[0], parts.constant)
               : end;
}

/* The bytes that a place's digits span. */
static end_list measure_place(nester *self, size_t at, bool avoids_rounding)
{
    term_store *terms = self->terms;
    wide content = at == 0 ? 1 : content_of_place(self, at);
    end_list highs = {0}, lows = {0}, extents = {0};
    for (size_t i = 0; i < self->member_count; i++) {
        const member *each = &self->members[i];
        estimate_context within = {&self->on->kernel, each->guard, avoids_rounding};
        term digit = term_quotient(terms, each->digits[at], term_number(terms, content));
        term high = upper_end(within, term_shift(terms, digit, at == 0 ? each->size : 1));
        term low = lower_end(within, digit);
        add_end(terms, &highs, high);
        add_end(terms, &lows, low ? term_scale(terms, low, -1) : NO_TERM);
    }
    term unit = term_scale(terms, self->strides[at], content);
    term guards = term_and(terms, self->members[0].guard, self->members[1].guard);
    for (size_t i = 0; i < highs.count * lows.count; i++) {
        term span = term_add(terms, highs.items[i / lows.count], lows.items[i % lows.count]);
        add_end(terms, &extents, term_multiply(terms, unit, without_rounding(terms, span, guards)));
    }
    return extents;
}

/* Where each access of an unrolled loop has its own guard, their ends agree only unrounded. */
static end_list extents_of_place(nester *self, size_t at)
{
    end_list rounded = measure_place(self, at, false);
    return rounded.count > 1 && !self->made.dense ? measure_place(self, at, true) : rounded;
}

/* The last parameter in a stride, or minus the first. A stride's factors thus never follow it. */
static int64_t order_of(nester *self, term stride, bool descends)
{
    term_list found = {0};
    term_collect(self->terms, stride, INPUT_ROLES, &(term_map){0}, &found);
    int64_t order = INT32_MIN;
    for (size_t i = 0; i < found.count; i++) {
        const term_symbol *symbol = term_symbol_of(self->terms, found.items[i]);
        int64_t place = ((int64_t)symbol->subject << 10) + (int64_t)(symbol->offset % 1024);
        place = descends ? -place : place;
        order = place > order ? place : order;
    }
    term_polynomial parts = term_as_polynomial(self->terms, stride);
    if (has_both_signs(parts))
        order = INT32_MAX;
    term leading = parts.monomials[parts.count - 1];
    /* A fraction of a size comes before the size itself. */
    bool is_fraction = term_at(self->terms, leading)->kind == TERM_QUOTIENT;
    return order * MOST_PLACES + (is_fraction ? 0 : term_factors(self->terms, leading).count);
}

static void sort_places(nester *self, size_t *places, bool descends)
{
    int64_t orders[MOST_PLACES];
    places[0] = 0;
    for (size_t at = 1; at < self->stride_count; at++) {
        orders[at] = order_of(self, self->strides[at], descends);
        size_t to = at;
        for (; to > 1 && orders[places[to - 1]] > orders[at]; to--)
            places[to] = places[to - 1];
        places[to] = at;
    }
}

/* Whether one digit is a remainder, and the other its quotient. */
static bool is_lower_part(nester *self, term digit, term other)
{
    const term_node *node = term_at(self->terms, digit);
    return node->kind == TERM_REMAINDER &&
           other == term_quotient(self->terms, node->operands[0], node->operands[1]);
}

/* Whether a stride is the side of a tile, as in `(group * side + item) * pitch`, and yet comes
 * after that pitch. */
static bool has_late_tile(nester *self, const size_t *places)
{
    const summary *kernel = &self->on->kernel;
    const term *digits = self->members[0].digits;
    for (size_t pitch = 1; pitch < self->stride_count; pitch++)
        for (size_t side = pitch + 1; side < self->stride_count; side++) {
            size_t both = find_stride(self, term_multiply(self->terms, self->strides[places[pitch]],
                                                          self->strides[places[side]]));
            for (int d = 0; both < self->stride_count && d < 3; d++)
                if (!term_is_number(self->terms, kernel->local_id[d], NULL) &&
                    !term_is_number(self->terms, kernel->group_id[d], NULL) &&
                    term_contains(self->terms, digits[both], kernel->group_id[d]) &&
                    !term_contains(self->terms, digits[both], kernel->local_id[d]) &&
                    term_contains(self->terms, digits[places[pitch]], kernel->local_id[d]))
                    return true;
        }
    return false;
}

/* Strides grow with the order of the parameters, unless neighbouring items step by the last. */
static void order_places(nester *self, size_t *places)
{
    sort_places(self, places, false);
    if (has_late_tile(self, places)) {
        sort_places(self, places, true);
        return;
    }
    const member *first = &self->members[0];
    term id = self->on->kernel.local_id[0];
    if (!term_is_number(self->terms, id, NULL) &&
        estimate_is_fixed(self->terms, first->digits[0]) &&
        term_contains(self->terms, first->digits[places[self->stride_count - 1]], id) &&
        (self->stride_count < 3 || !term_contains(self->terms, first->digits[places[1]], id)))
        sort_places(self, places, true);
    for (size_t at = 2; at < self->stride_count; at++) {
        size_t upper = places[at - 1], lower = places[at];
        term scale = term_number(self->terms, content_of_place(self, lower));
        if (is_lower_part(self, term_quotient(self->terms, first->digits[lower], scale),
                          term_quotient(self->terms, first->digits[upper], scale))) {
            places[at - 1] = lower;
            places[at] = upper;
        }
    }
}

static void nest_places(nester *self)
{
    term_store *terms = self->terms;
    size_t places[MOST_PLACES];
    order_places(self, places);
    end_list below = extents_of_place(self, 0);
    for (size_t i = 1; i < self->stride_count; i++) {
        wide content = content_of_place(self, places[i]);
        if (content == 0)
            continue;
        term stride = term_scale(terms, self->strides[places[i]], content);
        if (below.count > 0 && has_both_signs(term_as_polynomial(terms, stride))) {
            self->made.distance = stride;
            self->made.extent = below.items[0];
            return;
        }
        for (size_t k = 0; k < below.count; k++) {
            term margin = term_subtract(terms, stride, below.items[k]);
            self->made.overlaps |= term_at_least_zero(terms, margin) == TERM_FALSE;
            add_margin(self, margin);
        }
        below = extents_of_place(self, places[i]);
    }
}

static wide usual_magnitude(nester *self, term factor)
{
    term_store *terms = self->terms;
    term_model usual = {0};
    if (term_at(terms, factor)->roles & INPUT_ROLES)
        return TERM_UNBOUNDED - 1;
    for (int d = 0; d < 3; d++) {
        term_map_set(terms, &usual, self->on->kernel.local_size[d], term_number(terms, USUAL_SIZE));
        term_map_set(terms, &usual, self->on->kernel.group_count[d], term_number(terms, INT16_MAX));
    }
    wide value = term_evaluate(terms, &usual, factor);
    return value < 0 ? -value : value;
}

/* The same within one digit, whose own strides are numbers and sizes, as in `256 * group + item`.
 * The other access lies `apart` from this one. */
static void nest_within(nester *self, const member *of, size_t at, term apart)
{
    term_store *terms = self->terms;
    linear_form form = linear_form_of(self, of->digits[at]);
    if (apart != TERM_ZERO && form.count < MOST_TERMS) {
        form.varying[form.count] = TERM_ZERO;
        form.factors[form.count++] = apart;
    }
    wide sizes[MOST_TERMS] = {0}, unit = at == 0 ? of->size : 1;
    for (size_t i = 0; i < form.count; i++)
        sizes[i] = usual_magnitude(self, form.factors[i]);
    estimate_context within = {&self->on->kernel, of->guard};
    term below = TERM_ZERO, extra = term_number(terms, unit), last = TERM_ZERO, previous = NO_TERM;
    for (size_t round = 0; round < form.count; round++) {
        size_t next = 0;
        for (size_t i = 1; i < form.count; i++)
            next = sizes[i] < sizes[next] ? i : next;
        sizes[next] = TERM_UNBOUNDED;
        term_polynomial parts = term_as_polynomial(terms, form.factors[next]);
        bool is_negative = (parts.count ? parts.coefficients[0] : parts.constant) < 0;
        term stride = term_scale(terms, form.factors[next], is_negative ? -1 : 1);
        term high = upper_end(within, below), low = lower_end(within, below);
        /* Equal strides need a digit with one value, which only a sub-group's id may be. */
        if (round > 0 && high && low && stride != last)
            add_margin(self, term_subtract(terms, term_add(terms, stride, low),
                                           term_add(terms, high, extra)));
        term sub_group = self->on->kernel.sub_group_id;
        if (stride == last && sub_group &&
            (form.varying[next] == sub_group || previous == sub_group))
            add_margin(self, estimate_least(within, term_scale(terms, sub_group, -1)));
        previous = form.varying[next];
        if (form.varying[next] == TERM_ZERO)
            extra = term_add(terms, extra, stride);
        below =
            term_add(terms, below, term_multiply(terms, form.factors[next], form.varying[next]));
        last = stride;
    }
}

static void nest_digits(nester *self)
{
    const member *first = &self->members[0], *second = &self->members[1];
    for (size_t at = 0; at < self->stride_count; at++) {
        term apart = term_subtract(self->terms, second->digits[at], first->digits[at]);
        term fixed = estimate_fixed_part(self->terms, apart);
        nest_within(self, first, at, TERM_ZERO);
        /* Unlike accesses to a dense row are kept apart by their guards. */
        if (self->made.dense && fixed != apart)
            continue;
        if (fixed != TERM_ZERO)
            nest_within(self, first, at, fixed);
        if (fixed != apart)
            nest_within(self, second, at, fixed);
    }
}

/* The sign of the one input that stands by itself in the fixed part of a gap; else 0. */
static int lone_input(term_store *terms, term gap, term *input)
{
    term_polynomial parts = term_as_polynomial(terms, estimate_fixed_part(terms, gap));
    int sign = 0;
    for (uint32_t i = 0; i < parts.count; i++) {
        if (parts.count > 1 && term_at(terms, parts.monomials[i])->kind != TERM_APPLY)
            continue;
        if (sign || !(term_at(terms, parts.monomials[i])->roles & INPUT_ROLES))
            return 0;
        *input = parts.monomials[i];
        sign = parts.coefficients[i] > 0 ? 1 : -1;
    }
    return sign;
}

/* For an offset that the host passes, and that only one of two unlike accesses adds. */
static void set_apart(nester *self)
{
    term_store *terms = self->terms;
    term gap = term_subtract(terms, self->members[1].offset, self->members[0].offset);
    term input = NO_TERM;
    int sign = lone_input(terms, gap, &input);
    if (estimate_is_fixed(terms, gap) || sign == 0)
        return;
    /* Accesses that share a row lie apart within it. */
    term_polynomial first = term_as_polynomial(terms, self->members[0].offset);
    for (uint32_t i = 0; i < first.count; i++) {
        term each = first.monomials[i];
        if (!estimate_is_fixed(terms, each) &&
            term_at(terms, estimate_factors(terms, each, true))->roles & INPUT_ROLES &&
            !term_contains(terms, gap, each))
            return;
    }
    const member *low = &self->members[sign < 0];
    const member *high = &self->members[sign > 0];
    for (int i = 0; i < 2; i++) {
        term offset = self->members[i].offset;
        if (term_contains(terms, term_subtract(terms, offset, estimate_fixed_part(terms, offset)),
                          input))
            return;
    }
    term end = estimate_most((estimate_context){&self->on->kernel, low->guard}, low->offset);
    term start = estimate_least((estimate_context){&self->on->kernel, high->guard}, high->offset);
    if (end && start)
        self->made.apart = term_subtract(terms, start, term_shift(terms, end, low->size));
}

static bool has_strides(nester *self, const member *of)
{
    linear_form form = linear_form_of(self, of->offset);
    for (size_t i = 0; i < form.count; i++)
        if (term_at(self->terms, form.factors[i])->roles & INPUT_ROLES)
            return true;
    return false;
}

static void read_digits(nester *self)
{
    for (int of_sums = 0; of_sums < 2; of_sums++)
        for (size_t i = 0; i < self->member_count; i++)
            read_varying_digits(self, &self->members[i], of_sums);

    term base = estimate_fixed_part(self->terms, self->members[0].offset);
    bool has_rows = false;
    for (size_t i = 0; self->stride_count > 1 && i < 2; i++)
        has_rows |= !estimate_is_fixed(self->terms, self->members[i].digits[0]);
    for (size_t i = 0; i < self->member_count; i++)
        read_fixed_digits(self, &self->members[i], base, has_rows);
}

nesting nesting_of(analysis *on, const summary_access *first, const summary_access *second)
{
    nester self = {on, on->terms, .strides = {TERM_ONE}, .stride_count = 1};
    find_dense_stride(&self, first->object);
    add_member(&self, first);
    add_member(&self, second);
    set_apart(&self);
    /* Regions with strides of their own have no layout in common. */
    if (self.made.apart && has_strides(&self, &self.members[0]) &&
        has_strides(&self, &self.members[1]))
        return self.made;
    for (size_t i = 0; i < on->kernel.accesses.count; i++) {
        const summary_access *each = &on->kernel.accesses.items[i];
        if (each->object == first->object && each->writes && each != first && each != second)
            add_member(&self, each);
    }
    read_digits(&self);

    if (!self.is_too_complex && !on->terms->failed) {
        nest_places(&self);
        nest_digits(&self);
    }
    return self.made;
}
