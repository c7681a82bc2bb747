/* Loads, stores, atomics and copies. */
#include "worker/search/prove/summary/executor.h"

#include "worker/ir/number.h"

/* After this many passes, what an object may hold no longer grows by small steps. */
enum { PASSES_BEFORE_WIDENING = 3, WIDEST = 64 };

/* One object that an instruction may access. */
typedef struct {
    uint32_t object;
    const program_object *memory;
    term condition; /* that the pointer reaches this object */
    term guard;
    plain_index index;
    bool is_open; /* an open input decides the offset */
} destination;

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

static size_t find_destinations(executor *self, const state *at, symbolic pointer,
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

static void check_place(executor *self, const destination *to, term size, bool writes)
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

void memory_note_store(executor *self, uint32_t object)
{
    self->first_stores += !self->objects[object].was_stored;
    self->objects[object].was_stored = true;
    if (!self->probing && !self->made->is_written[object]) {
        self->made->is_written[object] = true;
        self->has_learnt |= self->objects[object].was_loaded;
    }
}

/* Records an access to memory, with its checks, and gives its index. */
static uint32_t touch(executor *self, const state *at, const destination *to, term size, bool reads,
                      bool writes)
{
    summary_access access = {.object = to->object,
                             .offset = to->index.offset,
                             .size = size,
                             .guard = to->guard,
                             .assumed = to->index.assumed,
                             .reads = reads,
                             .writes = writes};
    uint32_t index = record_access(self, at, access);
    check_place(self, to, size, writes);
    if (writes)
        memory_note_store(self, to->object);
    return index;
}

static bool may_race(const executor *self, uint32_t object)
{
    const summary_request *request = &self->made->request;
    return (request->may_race && request->may_race[object]) ||
           launch_allows(&request->bound->base, FINDING_DATA_RACE, object);
}

/* Notes what a later load may give. `range` is NULL if the integers could be any. */
static void note_content(executor *self, uint32_t object, const term_range *range, uint32_t size,
                         bool is_open)
{
    object_notes *notes = &self->objects[object], old = *notes;
    if (self->probing)
        return;
    notes->holds_open |= is_open;
    if (!range || (old.stored_size && old.stored_size != size)) {
        notes->stored_size = NO_INDEX;
    } else if (!old.stored_size) {
        notes->stored_size = size;
        notes->stored = (term_range){wide_min(range->least, 0), wide_max(range->most, 0)};
    } else {
        term_range whole = term_range_of_width(8 * size);
        bool widens = self->pass >= PASSES_BEFORE_WIDENING;
        if (range->least < old.stored.least)
            notes->stored.least = widens ? whole.least : range->least;
        if (range->most > old.stored.most)
            notes->stored.most = widens ? whole.most : range->most;
    }
    self->has_learnt |=
        old.was_loaded &&
        (notes->holds_open != old.holds_open ||
         (old.stored_size != NO_INDEX && (notes->stored_size != old.stored_size ||
                                          !term_range_within(notes->stored, old.stored))));
}

/* An integer elsewhere takes its bytes from two of those that were stored. */
static bool is_aligned(executor *self, term offset, uint32_t size)
{
    return term_remainder(self->terms, offset, term_number(self->terms, size)) == TERM_ZERO;
}

static void note_stored(executor *self, const destination *to, symbolic stored, uint32_t size)
{
    term_range range = {0};
    bool is_known = stored.bits && !stored.object && !number_is_float(self->step->type) &&
                    to->memory->space >= SPACE_LOCAL && is_aligned(self, to->index.offset, size);
    if (is_known) {
        range = term_range_of(self->terms, value_bits(self, stored, 8 * size));
        /* Atomic additions are taken not to overflow, which needs a start that is not huge. */
        is_known = term_range_within(range, term_range_of_width(8 * size)) &&
                   range.least < INDEX_LIMIT / 2;
        /* A size that is not negative stays so, though its range has no end. */
        if (!is_known && range.least >= 0 && range.least < INDEX_LIMIT / 2 &&
            overflow_is_assumed_away(self, value_bits(self, stored, 8 * size), 8 * size)) {
            range.most = term_range_of_width(8 * size).most;
            is_known = true;
        }
    }
    note_content(self, to->object, is_known ? &range : NULL, size, stored.is_open);
}

/* A value from memory that the kernel writes. Without a race, the items that load one address here
 * all get the same. */
static symbolic written_value(executor *self, const destination *from, term offset, uint32_t size,
                              bool is_atomic)
{
    object_notes *notes = &self->objects[from->object];
    address_space space = from->memory->space;
    term_level level = term_at(self->terms, offset)->level;
    if (is_atomic || space == SPACE_PRIVATE || may_race(self, from->object))
        level = LEVEL_ITEM;
    else if (space == SPACE_LOCAL && level < LEVEL_GROUP)
        level = LEVEL_GROUP;
    self->made->is_trusted[from->object] |= level < LEVEL_ITEM;
    symbolic made = value_opaque(self, level);
    made.is_float = number_is_float(self->step->type);
    made.is_open = notes->holds_open || inputs_are_open(self->made, from->object);
    notes->was_loaded |= !made.is_float || !made.is_open;
    if (made.is_float)
        return made;
    bool is_bounded = space >= SPACE_LOCAL && !from->memory->initial &&
                      notes->stored_size == size && is_aligned(self, offset, size);
    self->is_tentative |= is_bounded;
    term_range range = is_bounded ? notes->stored : term_range_of_width(8 * size);
    /* A range of one value would hide an unwritten cell's use from the proof of races. */
    range.most += range.least == range.most;
    made.bits = executor_unknown(self, level, range);
    made.width = (uint8_t)(8 * size);
    made.serial = 0;
    return made;
}

/* What a load gives, apart from whether it was written. */
static symbolic memory_value(executor *self, const destination *from, term offset, uint32_t size,
                             bool is_atomic)
{
    object_notes *notes = &self->objects[from->object];
    bool is_written = self->made->is_written[from->object];
    bool has_start = from->memory->space <= SPACE_CONSTANT ||
                     (from->memory->space == SPACE_PRIVATE && from->memory->initial);
    /* Only a race could bring it a store that comes later in the code. */
    bool is_initial = has_start && !notes->was_stored &&
                      !(is_written && (is_atomic || may_race(self, from->object)));
    if (!is_initial)
        return written_value(self, from, offset, size, is_atomic);
    notes->was_loaded |= is_atomic || may_race(self, from->object);
    self->is_tentative |= is_atomic || may_race(self, from->object);
    self->made->is_trusted[from->object] = true;
    symbolic made = value_opaque(self, term_at(self->terms, offset)->level);
    made.is_float = number_is_float(self->step->type);
    made.is_open = inputs_are_open(self->made, from->object);
    if (made.is_float && (made.is_open || !term_is_number(self->terms, offset, NULL)))
        return made;
    bool is_open;
    made = value_bounded(self, inputs_content(self->made, from->object, offset, size, &is_open),
                         8 * size);
    made.is_open = is_open;
    return made;
}

static term may_be_unwritten(executor *self, const destination *from, uint32_t access)
{
    return from->memory->space < SPACE_LOCAL || from->memory->initial
               ? TERM_FALSE
               : record_mark(self, FINDING_UNINITIALIZED_READ, access, from->object);
}

/* From the next pass on, the variable is in memory. */
static void spill(executor *self, uint32_t object)
{
    self->objects[object].variable = NO_INDEX;
    self->has_learnt = self->is_tentative = true;
}

static symbolic load(executor *self, const state *at, const destination *from, uint32_t size)
{
    term bytes = term_number(self->terms, size);
    uint32_t variable = self->objects[from->object].variable;
    symbolic made;
    if (variable != NO_INDEX) {
        check_place(self, from, bytes, false);
        if (!cells_load(self, at, variable, from->index.offset, size, &made))
            spill(self, from->object);
        if (!made.bits && !made.is_float && !number_is_float(self->step->type)) {
            made.bits = value_bits(self, made, 8 * size);
            made.width = (uint8_t)(8 * size);
            made.serial = 0;
        }
        return made;
    }
    uint32_t access = touch(self, at, from, bytes, true, false);
    made = memory_value(self, from, from->index.offset, size, self->step->order != ORDER_NONE);
    made.undefined = may_be_unwritten(self, from, access);
    made.is_open |= from->is_open;
    return made;
}

/* Storing a value to global memory uses it, and storing it elsewhere only copies it. */
static void use_stored(executor *self, const destination *to, term undefined, uint32_t access)
{
    size_t index = self->made->uses.count;
    if (!self->step->stores_padding)
        record_use(self, to->guard, undefined,
                   to->memory->space >= SPACE_LOCAL ? access : NO_INDEX);
    if (index < self->made->uses.count)
        self->made->uses.items[index].is_stored = true;
}

static void store(executor *self, state *at, const destination *to, symbolic stored, uint32_t size)
{
    term bytes = term_number(self->terms, size);
    uint32_t variable = self->objects[to->object].variable;
    if (variable != NO_INDEX) {
        check_place(self, to, bytes, true);
        if (!cells_store(self, at, variable, to->index.offset, size, stored, to->condition))
            spill(self, to->object);
        return;
    }
    uint32_t access = touch(self, at, to, bytes, false, true);
    note_stored(self, to, stored, size);
    if (self->step->stores_padding && to->memory->space >= SPACE_LOCAL)
        record_use(self, to->guard, stored.undefined, access);
    use_stored(self, to, stored.undefined, access);
}

/* What an atomic addition adds, or NO_TERM. */
static term increment_of(executor *self, symbolic operand, unsigned width)
{
    const instruction *step = self->step;
    if (step->op != OP_UPDATE || number_is_float(step->type) ||
        (step->update != OP_ADD && step->update != OP_SUBTRACT))
        return NO_TERM;
    return term_scale(self->terms, value_signed(self, operand, width),
                      step->update == OP_ADD ? 1 : -1);
}

static symbolic update(executor *self, state *at, const destination *to, uint32_t size)
{
    term_store *terms = self->terms;
    const instruction *step = self->step;
    symbolic operand = at->registers[step->op == OP_UPDATE ? step->b : step->c];
    if (self->objects[to->object].variable != NO_INDEX && !self->probing)
        spill(self, to->object);
    uint32_t index = touch(self, at, to, term_number(terms, size), true, true);
    term increment = increment_of(self, operand, 8 * size);
    bool counts_up = increment && size >= sizeof(int32_t) &&
                     term_range_of(terms, increment).least >= 0 &&
                     term_range_of(terms, increment).most <= UINT16_MAX;
    term_range counts = {0, term_range_of_width(8 * size).most};
    note_content(self, to->object, counts_up ? &counts : NULL, size, operand.is_open);
    self->made->assumes |= counts_up && (!step->result_unused || to->memory->space >= SPACE_LOCAL)
                               ? ASSUMES_SMALL_INDICES
                               : 0;
    term unwritten = may_be_unwritten(self, to, index);
    bool exchanges = step->op == OP_UPDATE && step->update == OP_MOVE;
    use_stored(self, to,
               exchanges ? operand.undefined : term_or(terms, unwritten, operand.undefined), index);
    if (index != NO_INDEX)
        self->made->accesses.items[index].increment = increment;
    if (step->result_unused)
        return value_of(TERM_ZERO, WIDEST);
    symbolic old = written_value(self, to, to->index.offset, size, true);
    old.undefined = unwritten;
    if (increment && index != NO_INDEX && size >= sizeof(int32_t) && !may_race(self, to->object)) {
        old.bits =
            executor_symbol(self, (term_symbol){ROLE_TICKET, LEVEL_ITEM,
                                                term_range_of(terms, old.bits), .subject = index});
        self->made->accesses.items[index].ticket = old.bits;
        self->made->is_trusted[to->object] = true;
    }
    return old;
}

/* Whether the term is what this iteration has loaded, or has unchanged from the one before. */
static bool is_just_read(executor *self, term expected)
{
    const term_node *node = term_at(self->terms, expected);
    if (node->kind != TERM_APPLY ||
        !term_contains(self->terms, expected, self->counters[self->depth - 1]))
        return false;
    const term_symbol *symbol = term_symbol_of(self->terms, expected);
    return symbol->role == ROLE_UNKNOWN && !term_map_get(&self->reworked, node->detail + 1);
}

/* An amount that the host or memory gives is taken to count, as a loop's open step is. */
static bool adds_nothing(executor *self, symbolic amount)
{
    if (!amount.bits || amount.is_open)
        return amount.bits == TERM_ZERO;
    return !(term_at(self->terms, amount.bits)->roles & ROLE_BIT(ROLE_UNKNOWN)) &&
           term_is_zero(self->terms, amount.bits) != TERM_FALSE;
}

/* Whether a loop could wait for this atomic's result to change. One that counts, or that retries
 * with the value that it has just read, makes progress. */
static bool polls(executor *self, const state *at)
{
    const instruction *step = self->step;
    symbolic operand = at->registers[step->b];
    if (self->probing || self->depth == 0)
        return false;
    if (step->op == OP_COMPARE_EXCHANGE)
        return operand.bits && !is_just_read(self, operand.bits);
    if (step->op != OP_UPDATE)
        return step->op == OP_LOAD && step->order != ORDER_NONE;
    bool adds = step->update == OP_ADD || step->update == OP_SUBTRACT;
    return !step->result_unused && (!adds || adds_nothing(self, operand));
}

void memory_access(executor *self, state *at)
{
    const instruction *step = self->step;
    uint32_t size = program_type_size(step->type);
    destination found[MOST_TARGETS];
    size_t count = find_destinations(self, at, at->registers[step->a], found);
    symbolic result = value_opaque(self, LEVEL_ITEM);
    self->polls += polls(self, at);
    for (size_t i = 0; i < count; i++) {
        if (step->op == OP_STORE) {
            store(self, at, &found[i], at->registers[step->b], size);
            continue;
        }
        symbolic each = step->op == OP_LOAD ? load(self, at, &found[i], size)
                                            : update(self, at, &found[i], size);
        result = i == 0 ? each : value_choice(self, found[i].condition, each, result);
    }
    if (step->op == OP_COMPARE_EXCHANGE) {
        term compared = term_or(self->terms, result.undefined, at->registers[step->b].undefined);
        record_use(self, at->way->guard, compared, NO_INDEX);
        at->registers[step->result + 1] =
            value_of(executor_unknown(self, LEVEL_ITEM, (term_range){0, 1}), WIDEST);
    }
    if (step->op != OP_STORE && !step->result_unused)
        at->registers[step->result] = result;
}

/* Fills the cells that a copy reaches, each from its own place in the source. */
static bool copy_to_cells(executor *self, state *at, const destination *to, const destination *from,
                          wide size, term unwritten)
{
    term_store *terms = self->terms;
    uint32_t variable = self->objects[to->object].variable;
    uint32_t source = self->objects[from->object].variable;
    const private_variable *own = &self->variables.items[variable];
    wide start = 0;
    if (!term_is_number(terms, to->index.offset, &start))
        return cells_store(self, at, variable, to->index.offset, 1, (symbolic){0}, TERM_TRUE);
    for (uint32_t i = 0; i < own->cells.count; i++) {
        wide first = wide_max(own->cells.items[i].offset, start);
        wide end = wide_min(own->cells.items[i].offset + own->cells.items[i].size, start + size);
        if (first >= end)
            continue;
        term offset = term_shift(terms, from->index.offset, first - start);
        uint32_t bytes = (uint32_t)(end - first);
        symbolic content = value_opaque(self, LEVEL_ITEM);
        if (source != NO_INDEX && !cells_load(self, at, source, offset, bytes, &content))
            spill(self, from->object);
        if (source == NO_INDEX && (bytes & (bytes - 1)) == 0)
            content = memory_value(self, from, offset, bytes, false);
        content.undefined = term_or(terms, content.undefined, unwritten);
        content.is_open |= from->is_open;
        cells_store(self, at, variable, term_number(terms, first), bytes, content,
                    term_and(terms, to->condition, from->condition));
        self->steps++;
    }
    return true;
}

static void copy_between(executor *self, state *at, destination to, destination from, term size)
{
    term_store *terms = self->terms;
    to.guard = from.guard =
        term_all(terms, (term[]){to.guard, from.guard, term_less(terms, TERM_ZERO, size)}, 3);
    uint32_t source = self->objects[from.object].variable;
    wide bytes = 0, start = 0;
    bool is_fixed = term_is_number(terms, size, &bytes);
    term undefined = TERM_FALSE;
    if (source != NO_INDEX)
        check_place(self, &from, size, false);
    else
        undefined = may_be_unwritten(self, &from, touch(self, at, &from, size, true, false));
    uint32_t variable = self->objects[to.object].variable;
    if (variable != NO_INDEX) {
        check_place(self, &to, size, true);
        if (is_fixed ? !copy_to_cells(self, at, &to, &from, bytes, undefined)
                     : !cells_store(self, at, variable, size, 1, (symbolic){0}, TERM_TRUE))
            spill(self, to.object);
        return;
    }
    if (source != NO_INDEX && !(is_fixed && term_is_number(terms, from.index.offset, &start)))
        bytes = from.memory->size;
    if (source != NO_INDEX)
        undefined = cells_undefined(self, at, source, start, bytes);
    use_stored(self, &to, undefined, touch(self, at, &to, size, false, true));
    bool is_zeros = from.memory->space == SPACE_CONSTANT && !from.memory->initial &&
                    !inputs_are_open(self->made, from.object);
    if (!is_zeros)
        note_content(self, to.object, NULL, 0, true);
}

void memory_copy(executor *self, state *at)
{
    const instruction *step = self->step;
    destination to[MOST_TARGETS], from[MOST_TARGETS];
    size_t to_count = find_destinations(self, at, at->registers[step->a], to);
    size_t from_count = find_destinations(self, at, at->registers[step->b], from);
    record_use(self, at->way->guard, at->registers[step->c].undefined, NO_INDEX);
    term size = value_unsigned(self, at->registers[step->c], WIDEST);
    for (size_t i = 0; i < to_count * from_count; i++)
        copy_between(self, at, to[i / from_count], from[i % from_count], size);
}

term memory_read_bytes(executor *self, const state *at, symbolic pointer, term size)
{
    destination from[MOST_TARGETS];
    size_t count = find_destinations(self, at, pointer, from);
    term undefined = TERM_FALSE;
    for (size_t i = 0; i < count; i++) {
        term own = may_be_unwritten(self, &from[i], touch(self, at, &from[i], size, true, false));
        undefined = term_or(self->terms, undefined, term_and(self->terms, from[i].condition, own));
    }
    return undefined;
}

void memory_write_bytes(executor *self, const state *at, symbolic pointer, term size,
                        term undefined)
{
    destination to[MOST_TARGETS];
    size_t count = find_destinations(self, at, pointer, to);
    for (size_t i = 0; i < count; i++) {
        use_stored(self, &to[i], undefined, touch(self, at, &to[i], size, false, true));
        note_content(self, to[i].object, NULL, 0, true);
    }
}

void memory_check_address(executor *self, const state *at, symbolic pointer)
{
    destination to[MOST_TARGETS];
    size_t count = find_destinations(self, at, pointer, to);
    for (size_t i = 0; i < count && !self->probing; i++) {
        term guard = term_and(self->terms, to[i].guard, to[i].index.assumed);
        check_alignment(self, &to[i], guard);
        if (to[i].memory->is_unbounded)
            record_fault(self, guard, FINDING_OUT_OF_BOUNDS, to[i].object,
                         leaves_open_buffer(self, &to[i].index, to[i].is_open,
                                            program_type_size(self->step->type)));
    }
}

void memory_declare(executor *self, state *at, uint32_t object)
{
    const program_object *memory = &self->code->objects.items[object];
    if (self->objects[object].variable != NO_INDEX) {
        at->blocks[self->objects[object].variable] = (cell_block){0};
        return;
    }
    if (!memory->initial)
        record_access(self, at,
                      (summary_access){.object = object,
                                       .offset = TERM_ZERO,
                                       .size = term_number(self->terms, memory->size),
                                       .guard = at->way->guard,
                                       .assumed = TERM_TRUE,
                                       .forgets = true});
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
