/* Copies of a run of bytes. */
#include "worker/search/prove/summary/memory.h"

enum { WIDEST = 64 };

/* Records some bytes of an access whose whole has been checked. */
static uint32_t record_part(executor *self, const state *at, const destination *place, wide start,
                            wide size, bool writes)
{
    return record_access(
        self, at,
        (summary_access){.object = place->object,
                         .offset = term_shift(self->terms, place->index.offset, start),
                         .size = term_number(self->terms, size),
                         .guard = place->guard,
                         .assumed = place->index.assumed,
                         .reads = !writes,
                         .writes = writes});
}

static bool has_padding(const executor *self, const private_variable *own)
{
    uint64_t size = 0;
    for (size_t i = 0; i < own->cells.count; i++)
        size += own->cells.items[i].size;
    return size < self->code->objects.items[own->object].size;
}

/* Fills the cells that a copy reaches, each from its own place in the source. */
static bool copy_to_cells(executor *self, state *at, const destination *to, const destination *from,
                          wide size, term unwritten)
{
    term_store *terms = self->terms;
    uint32_t variable = self->objects[to->object].variable;
    uint32_t source = self->objects[from->object].variable;
    const private_variable *own = &self->variables.items[variable];
    bool is_by_cell = unwritten != TERM_FALSE && has_padding(self, own);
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
            memory_spill(self, from->object);
        if (source == NO_INDEX && (bytes & (bytes - 1)) == 0)
            content = memory_value(self, from, offset, bytes, false);
        /* Unwritten padding in the source must not make the members unwritten. */
        if (is_by_cell)
            unwritten = memory_unwritten(self, from,
                                         record_part(self, at, from, first - start, bytes, false));
        content.undefined = term_or(terms, content.undefined, unwritten);
        content.is_open |= from->is_open;
        cells_store(self, at, variable, term_number(terms, first), bytes, content,
                    term_and(terms, to->condition, from->condition));
        self->steps++;
    }
    return true;
}

/* The bytes between a variable's cells were never written, and are no more so for being copied. */
static void copy_padding(executor *self, const state *at, destination to,
                         const private_variable *source, wide start, wide size)
{

    for (size_t i = 0; i < source->cells.count; i++) {
        const cell_place *cell = &source->cells.items[i];
        wide from = wide_max(cell->offset + cell->size, start);
        wide end =
            i + 1 < source->cells.count ? wide_min(cell[1].offset, start + size) : start + size;
        if (from >= end)
            continue;
        uint32_t access = record_part(self, at, &to, from - start, end - from, true);
        memory_use_stored(self, &to,
                          record_mark(self, FINDING_UNINITIALIZED_READ, NO_INDEX, source->object),
                          access);
    }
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
        places_check(self, &from, size, false);
    else
        undefined = memory_unwritten(self, &from, memory_touch(self, at, &from, size, true, false));
    uint32_t variable = self->objects[to.object].variable;
    if (variable != NO_INDEX) {
        places_check(self, &to, size, true);
        if (is_fixed ? !copy_to_cells(self, at, &to, &from, bytes, undefined)
                     : !cells_store(self, at, variable, size, 1, (symbolic){0}, TERM_TRUE))
            memory_spill(self, to.object);
        return;
    }
    bool is_placed = is_fixed && term_is_number(terms, from.index.offset, &start);
    bytes = source == NO_INDEX || is_placed ? bytes : (wide)from.memory->size;
    if (source != NO_INDEX)
        undefined = cells_undefined(self, at, source, start, bytes);
    memory_use_stored(self, &to, undefined, memory_touch(self, at, &to, size, false, true));
    if (source != NO_INDEX && to.memory->space >= SPACE_LOCAL && is_placed)
        copy_padding(self, at, to, &self->variables.items[source], start, bytes);
    bool is_zeros = from.memory->space == SPACE_CONSTANT && !from.memory->initial &&
                    !inputs_are_open(self->made, from.object);
    if (!is_zeros)
        memory_note_content(self, to.object, NULL, 0, true);
}

void memory_copy(executor *self, state *at)
{
    const instruction *step = self->step;
    destination to[MOST_TARGETS], from[MOST_TARGETS];
    size_t to_count = places_find(self, at, at->registers[step->a], to);
    size_t from_count = places_find(self, at, at->registers[step->b], from);
    record_use(self, at->way->guard, at->registers[step->c].undefined, NO_INDEX);
    term size = value_unsigned(self, at->registers[step->c], WIDEST);
    for (size_t i = 0; i < to_count * from_count; i++)
        copy_between(self, at, to[i / from_count], from[i % from_count], size);
}

term memory_read_bytes(executor *self, const state *at, symbolic pointer, term size)
{
    destination from[MOST_TARGETS];
    size_t count = places_find(self, at, pointer, from);
    term undefined = TERM_FALSE;
    for (size_t i = 0; i < count; i++) {
        term own =
            memory_unwritten(self, &from[i], memory_touch(self, at, &from[i], size, true, false));
        undefined = term_or(self->terms, undefined, term_and(self->terms, from[i].condition, own));
    }
    return undefined;
}

void memory_write_bytes(executor *self, const state *at, symbolic pointer, term size,
                        term undefined)
{
    destination to[MOST_TARGETS];
    size_t count = places_find(self, at, pointer, to);
    for (size_t i = 0; i < count; i++) {
        memory_use_stored(self, &to[i], undefined,
                          memory_touch(self, at, &to[i], size, false, true));
        memory_note_content(self, to[i].object, NULL, 0, true);
    }
}
