/* Where a pointer leads, and whether that is within bounds and aligned. */
#include "worker/search/prove/summary/memory.h"

enum { WIDEST = 64 };

typedef struct {
    wide items[MOST_TARGETS];
    size_t count;
} number_set;

static bool add_number(number_set *set, wide number)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->items[i] == number)
            return true;
    if (set->count == MOST_TARGETS)
        return false;
    set->items[set->count++] = number;
    return true;
}

/* The numbers that a sum of choices between numbers may be. False if it is no such sum. */
static bool find_numbers(const term_store *terms, term sum, number_set *set, int depth)
{
    term_polynomial parts = term_as_polynomial(terms, sum);
    number_set sums = {{parts.constant}, 1};
    for (uint32_t i = 0; i < parts.count; i++) {
        const term_node *node = term_at(terms, parts.monomials[i]);
        number_set sides = {0}, longer = {0};
        if (node->kind != TERM_CHOICE || depth > MOST_TARGETS ||
            !find_numbers(terms, node->operands[1], &sides, depth + 1) ||
            !find_numbers(terms, node->operands[2], &sides, depth + 1))
            return false;
        for (size_t j = 0; j < sums.count * sides.count; j++)
            if (!add_number(&longer, sums.items[j % sums.count] +
                                         parts.coefficients[i] * sides.items[j / sums.count]))
                return false;
        sums = longer;
    }
    for (size_t i = 0; i < sums.count; i++)
        if (!add_number(set, sums.items[i]))
            return false;
    return true;
}

size_t memory_targets(executor *self, const state *at, symbolic pointer,
                      pointer_target targets[MOST_TARGETS])
{
    static const char unknown[] = "a pointer whose target the prover cannot tell";
    term_store *terms = self->terms;
    number_set objects = {0};
    size_t count = 0;
    record_use(self, at->way->guard, pointer.undefined, NO_INDEX);
    if (!find_numbers(terms, pointer.object, &objects, 0)) {
        record_unsupported(self, at->way->guard, unknown);
        return 0;
    }
    for (size_t i = 0; i < objects.count; i++) {
        wide object = objects.items[i];
        term condition = term_equal(terms, pointer.object, term_number(terms, object));
        term guard = term_and(terms, at->way->guard, condition);
        if (guard == TERM_FALSE)
            continue;
        if (object == OBJECT_NULL)
            record_fault(self, guard, FINDING_OUT_OF_BOUNDS, NO_INDEX, TERM_TRUE);
        else if (object < 0 || object >= self->code->objects.count)
            record_unsupported(self, guard, unknown);
        else
            targets[count++] = (pointer_target){(uint32_t)object, condition};
    }
    return count;
}

size_t places_find(executor *self, const state *at, symbolic pointer,
                   destination found[MOST_TARGETS])
{
    term_store *terms = self->terms;
    pointer_target targets[MOST_TARGETS];
    pointer = value_as_pointer(self, pointer);
    size_t count = memory_targets(self, at, pointer, targets);
    for (size_t i = 0; i < count; i++) {
        term offset = pointer.bits, condition = targets[i].condition;
        term guard = term_and(terms, at->way->guard, condition);
        if (condition != TERM_TRUE) {
            term_map known = {0};
            term_map_set(terms, &known, condition, TERM_TRUE);
            term_map_set(terms, &known, term_not(terms, condition), TERM_FALSE);
            offset = term_replace(terms, offset, &known, term_at(terms, condition)->roles);
        }
        /* An open buffer is taken to be there, unless the kernel has just found that it is not. */
        if (term_at(terms, guard)->roles & ROLE_BIT(ROLE_UNKNOWN) &&
            term_and(terms, guard,
                     term_not(terms, inputs_is_null(self->made, targets[i].object))) == TERM_FALSE)
            record_fault(self, guard, FINDING_OUT_OF_BOUNDS, NO_INDEX, TERM_TRUE);
        /* The distance between two objects takes a pointer from one to the other. */
        if (pointer.is_open && term_largest_coefficient(term_as_polynomial(terms, offset)) >>
                                   (POINTER_OFFSET_BITS - 1))
            record_unsupported(self, guard, "a pointer that may move to another object");
        found[i] =
            (destination){targets[i].object,
                          &self->code->objects.items[targets[i].object],
                          condition,
                          guard,
                          overflow_strip(self, guard, path_settle_choices(self, guard, offset)),
                          pointer.is_open};
    }
    return count;
}

/* When an index lies below memory whose length is not stated, or has wrapped far above it. That is
 * no fault if it takes a negative argument, or if the contents of a buffer decide it. */
static term leaves_open_buffer(executor *self, const plain_index *index, bool is_open, wide size)
{
    term_store *terms = self->terms;
    const uint32_t data = ROLE_BIT(ROLE_CONTENT) | ROLE_BIT(ROLE_UNKNOWN) | ROLE_BIT(ROLE_TICKET) |
                          ROLE_BIT(ROLE_FUNCTION);
    term below = term_or(terms, term_less(terms, index->offset, TERM_ZERO), index->underrun);
    if (index->may_be_huge && !is_open)
        below = term_or(terms, below,
                        term_at_most(terms, term_number(terms, INDEX_LIMIT * size), index->offset));
    if (below == TERM_FALSE || self->probing)
        return TERM_FALSE;
    if (below == TERM_TRUE)
        return below;
    self->made->assumes |= is_open ? ASSUMES_OPEN_INDICES : 0;
    if (is_open && term_at(terms, index->offset)->roles & data)
        return TERM_FALSE;
    term_list arguments = {0};
    term_collect(terms, index->offset, ROLE_BIT(ROLE_ARGUMENT), &(term_map){0}, &arguments);
    for (size_t i = 0; i < arguments.count; i++) {
        term each = arguments.items[i];
        /* A contract that has a negative bound for it says that the host passes such values. */
        term_range range = term_range_of(terms, each);
        if (range.most >= 0 &&
            range.least == term_range_of_width(8 * term_symbol_of(terms, each)->size).least)
            below = term_and(terms, below, term_at_least_zero(terms, each));
        if (term_range_of(terms, each).most >= INDEX_LIMIT)
            below = term_and(terms, below, term_less(terms, each, term_number(terms, INDEX_LIMIT)));
    }
    return below;
}

static void check_alignment(executor *self, const destination *to, term guard)
{
    term_store *terms = self->terms;
    const instruction *step = self->step;
    if (step->alignment > 1) {
        term rest =
            term_remainder(terms, term_shift(terms, to->index.offset, -step->alignment_lead),
                           term_number(terms, step->alignment));
        record_fault(self, guard, FINDING_MISALIGNED_ACCESS, to->object,
                     term_not(terms, term_is_zero(terms, rest)));
    }
}

void places_check(executor *self, const destination *to, term size, bool writes)
{
    term_store *terms = self->terms;
    const instruction *step = self->step;
    if (self->probing)
        return;
    term guard = term_and(terms, to->guard, to->index.assumed), offset = to->index.offset;
    term end = self->made->sizes[to->object];
    term below =
        end ? term_or(terms, term_less(terms, offset, TERM_ZERO), to->index.underrun)
            : leaves_open_buffer(self, &to->index, to->is_open, program_type_size(step->type));
    record_fault(self, guard, FINDING_OUT_OF_BOUNDS, to->object,
                 writes && to->memory->space == SPACE_CONSTANT ? TERM_TRUE : below);
    if (end)
        record_fault(self, guard, FINDING_OUT_OF_BOUNDS, to->object,
                     term_less(terms, end, term_add(terms, offset, size)));
    check_alignment(self, to, guard);
}

void memory_check_index(executor *self, const state *at)
{
    term_store *terms = self->terms;
    const instruction *step = self->step;
    if (self->probing)
        return;
    symbolic subscript = at->registers[step->b];
    plain_index index = overflow_strip(self, at->way->guard, value_signed(self, subscript, WIDEST));
    term count = value_signed(self, at->registers[step->c], WIDEST);
    term guard = term_and(terms, at->way->guard, index.assumed);
    wide object = 0;
    term target = value_as_pointer(self, at->registers[step->a]).object;
    uint32_t subject =
        term_is_number(terms, target, &object) && object >= 0 ? (uint32_t)object : NO_INDEX;
    if (count == term_number(terms, ANY_LENGTH)) {
        record_fault(self, guard, FINDING_OUT_OF_BOUNDS, subject,
                     leaves_open_buffer(self, &index, subscript.is_open, 1));
        return;
    }
    record_fault(self, guard, FINDING_OUT_OF_BOUNDS, subject,
                 term_or(terms, term_less(terms, index.offset, TERM_ZERO), index.underrun));
    record_fault(self, guard, FINDING_OUT_OF_BOUNDS, subject,
                 term_at_most(terms, count, index.offset));
}

void memory_check_address(executor *self, const state *at, symbolic pointer)
{
    destination to[MOST_TARGETS];
    size_t count = places_find(self, at, pointer, to);
    for (size_t i = 0; i < count && !self->probing; i++) {
        term guard = term_and(self->terms, to[i].guard, to[i].index.assumed);
        check_alignment(self, &to[i], guard);
        if (to[i].memory->is_unbounded)
            record_fault(self, guard, FINDING_OUT_OF_BOUNDS, to[i].object,
                         leaves_open_buffer(self, &to[i].index, to[i].is_open,
                                            program_type_size(self->step->type)));
    }
}
