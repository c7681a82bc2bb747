/* Small private variables, which have a value for each of their scalars, as registers do. */
#include "worker/search/prove/summary/executor.h"

#include "worker/ir/data.h"
#include "worker/ir/number.h"

enum { MOST_CELLS = 256, MOST_CHOSEN = 64, MOST_STORED = 8, WIDEST = 64 };

/* False if the scalars are too many, or overlap as in a union. */
static bool add_cells(executor *self, private_variable *made, const data_type *type, uint64_t start)
{
    if (data_has_parts(type)) {
        for (uint32_t i = 0; i < type->count && type->size > 0; i++) {
            uint64_t offset = 0;
            const data_type *part = data_part(type, i, &offset);
            if (!add_cells(self, made, part, start + offset))
                return false;
        }
        return true;
    }
    const cell_place *last = made->cells.count ? &made->cells.items[made->cells.count - 1] : NULL;
    if (made->cells.count == MOST_CELLS || type->size == 0 || type->size > sizeof(int64_t) ||
        (last && start < last->offset + last->size))
        return false;
    EXECUTOR_ADD(self, made->cells, (cell_place){(uint32_t)start, (uint32_t)type->size});
    return !self->terms->failed;
}

void cells_lay_out(executor *self)
{
    for (uint32_t i = 0; i < self->code->objects.count; i++) {
        const program_object *object = &self->code->objects.items[i];
        self->objects[i].variable = NO_INDEX;
        if (object->space != SPACE_PRIVATE || !object->type || object->type->size == 0 ||
            object->size > MOST_CELLS * sizeof(int64_t))
            continue;
        private_variable made = {i};
        bool fits = true;
        for (uint64_t at = 0; fits && at < object->size; at += object->type->size)
            fits = add_cells(self, &made, object->type, at);
        if (!fits && object->size <= MOST_CELLS * sizeof(int32_t) &&
            object->size % sizeof(int32_t) == 0) {
            made.cells.count = 0;
            for (uint32_t at = 0; at < object->size; at += sizeof(int32_t))
                EXECUTOR_ADD(self, made.cells, (cell_place){at, sizeof(int32_t)});
            fits = true;
        }
        if (fits && made.cells.count > 0) {
            self->objects[i].variable = (uint32_t)self->variables.count;
            EXECUTOR_ADD(self, self->variables, made);
        }
    }
}

static symbolic unwritten(executor *self, uint32_t object)
{
    /* It is the same in every iteration of every loop, so its mark takes no counter. */
    uint32_t depth = self->depth;
    self->depth = 0;
    symbolic made = value_opaque(self, LEVEL_ITEM);
    made.undefined = record_mark(self, FINDING_UNINITIALIZED_READ, NO_INDEX, object);
    self->depth = depth;
    return made;
}

const symbolic *cells_initial(executor *self, uint32_t variable)
{
    private_variable *own = &self->variables.items[variable];
    const program_object *object = &self->code->objects.items[own->object];
    if (own->initial || !(own->initial = executor_new(self, own->cells.count, sizeof(symbolic))))
        return own->initial;
    symbolic none = object->initial ? (symbolic){0} : unwritten(self, own->object);
    for (size_t i = 0; i < own->cells.count; i++) {
        cell_place cell = own->cells.items[i];
        int64_t bits = 0;
        if (object->initial)
            memcpy(&bits, object->initial + cell.offset, cell.size);
        own->initial[i] =
            object->initial
                ? value_of(term_number(self->terms, sign_extend(bits, cell.size)), 8 * cell.size)
                : none;
    }
    return own->initial;
}

static wide overlap(cell_place cell, wide offset, wide size)
{
    return wide_min(offset + size, cell.offset + cell.size) - wide_max(offset, cell.offset);
}

term cells_undefined(executor *self, const state *at, uint32_t variable, wide offset, wide size)
{
    const private_variable *own = &self->variables.items[variable];
    term undefined = TERM_FALSE;
    for (uint32_t i = 0; i < own->cells.count; i++)
        if (overlap(own->cells.items[i], offset, size) > 0)
            undefined =
                term_or(self->terms, undefined, state_get(self, at, (slot){variable, i}).undefined);
    return undefined;
}

/* The bytes of `whole` from `start`, counted in bytes, as a value of `size` bytes. */
static symbolic part_of(executor *self, symbolic whole, uint32_t whole_size, wide start,
                        uint32_t size)
{
    term_store *terms = self->terms;
    symbolic made = value_opaque(self, value_level(self, whole));
    if (whole.bits && !whole.object) {
        term bits = term_quotient(terms, value_bits(self, whole, 8 * whole_size),
                                  term_number(terms, (wide)1 << (int)(8 * start)));
        made = value_bounded(self, term_congruent(terms, bits, 8 * size), 8 * size);
    }
    value_inherit(self, &made, whole);
    return made;
}

static symbolic load_at(executor *self, const state *at, uint32_t variable, wide offset,
                        uint32_t size)
{
    const private_variable *own = &self->variables.items[variable];
    symbolic made = value_opaque(self, LEVEL_LAUNCH);
    wide covered = 0;
    for (uint32_t i = 0; i < own->cells.count; i++) {
        cell_place cell = own->cells.items[i];
        wide shared = overlap(cell, offset, size);
        if (shared <= 0)
            continue;
        symbolic content = state_get(self, at, (slot){variable, i});
        if (shared == size)
            return cell.size == size
                       ? content
                       : part_of(self, content, cell.size, offset - cell.offset, size);
        covered += shared;
        made.level = (uint8_t)wide_max(made.level, value_level(self, content));
        value_inherit(self, &made, content);
    }
    if (covered < size)
        value_inherit(self, &made, unwritten(self, own->object));
    made.level = covered < size ? LEVEL_ITEM : made.level;
    return made;
}

bool cells_load(executor *self, const state *at, uint32_t variable, term offset, uint32_t size,
                symbolic *loaded)
{
    term_store *terms = self->terms;
    const private_variable *own = &self->variables.items[variable];
    wide fixed = 0;
    if (term_is_number(terms, offset, &fixed)) {
        *loaded = load_at(self, at, variable, fixed, size);
        return true;
    }
    *loaded = value_opaque(self, LEVEL_ITEM);
    wide step = term_content(terms, offset), end = self->code->objects.items[own->object].size;
    wide first = term_as_polynomial(terms, offset).constant % step;
    first += first < 0 ? step : 0;
    if ((end - first) / step > MOST_CHOSEN)
        return self->probing > 0;
    bool has_one = false;
    for (wide each = first; each + size <= end; each += step) {
        term is_there = term_equal(terms, offset, term_number(terms, each));
        if (is_there == TERM_FALSE)
            continue;
        symbolic content = load_at(self, at, variable, each, size);
        *loaded = has_one ? value_choice(self, is_there, content, *loaded) : content;
        has_one = true;
        self->steps++;
    }
    return true;
}

/* A store to whichever cell the offset chooses. False unless it fills exactly one. */
static bool store_chosen(executor *self, state *at, uint32_t variable, term offset, uint32_t size,
                         symbolic stored, term condition)
{
    term_store *terms = self->terms;
    const private_variable *own = &self->variables.items[variable];
    bool is_whole = own->cells.count <= MOST_STORED &&
                    term_remainder(terms, offset, term_number(terms, size)) == TERM_ZERO;
    for (uint32_t i = 0; i < own->cells.count; i++)
        is_whole &= own->cells.items[i].size == size && own->cells.items[i].offset == i * size;
    for (uint32_t i = 0; is_whole && i < own->cells.count; i++) {
        term place = term_number(terms, own->cells.items[i].offset);
        cells_store(self, at, variable, place, size, stored,
                    term_and(terms, condition, term_equal(terms, offset, place)));
    }
    return is_whole;
}

bool cells_store(executor *self, state *at, uint32_t variable, term offset, uint32_t size,
                 symbolic stored, term condition)
{
    const private_variable *own = &self->variables.items[variable];
    wide fixed = 0;
    if (!term_is_number(self->terms, offset, &fixed)) {
        /* In memory, nothing would tell which copy an event belongs to. */
        if (async_is_event(self, stored) &&
            store_chosen(self, at, variable, offset, size, stored, condition))
            return true;
        /* In a probe the offset may only seem to vary, so any cell may change. */
        for (uint32_t i = 0; self->probing && i < own->cells.count; i++)
            state_set(self, at, (slot){variable, i}, value_opaque(self, LEVEL_LAUNCH));
        return self->probing > 0;
    }
    for (uint32_t i = 0; i < own->cells.count; i++) {
        cell_place cell = own->cells.items[i];
        wide shared = overlap(cell, fixed, size);
        if (shared <= 0)
            continue;
        symbolic old = state_get(self, at, (slot){variable, i}), content = stored;
        if (shared < cell.size) {
            content = value_opaque(
                self, (term_level)wide_max(value_level(self, old), value_level(self, stored)));
            value_inherit(self, &content, old);
            value_inherit(self, &content, stored);
        } else if (cell.size < size) {
            content = part_of(self, stored, size, cell.offset - fixed, cell.size);
        } else if (stored.bits && !stored.object && stored.width != 8 * size) {
            content.bits = value_bits(self, stored, 8 * size);
            content.width = (uint8_t)(8 * size);
        }
        state_set(self, at, (slot){variable, i}, value_choice(self, condition, content, old));
    }
    return true;
}
