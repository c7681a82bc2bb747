#include "worker/search/prove/summary/pointees.h"

#include "worker/ir/data.h"

enum { MOST_POINTEES = 96, MOST_HOPS = 3 };

typedef struct {
    pointee_list *list;
    program *code;
    arena *mem;
} finder;

static bool add_within(finder *self, const data_type *type, pointee at, int hops)
{
    if (type && type->kind == DATA_ARRAY) {
        at.stride = data_stride(type);
        return add_within(self, type->element, at, hops);
    }
    for (uint32_t i = 0; type && type->kind == DATA_STRUCT && i < type->count; i++) {
        pointee member = {at.holder, at.offset + type->members[i].offset, at.stride};
        if (!add_within(self, type->members[i].type, member, hops))
            return false;
    }
    if (!type || type->kind != DATA_POINTER || hops == MOST_HOPS ||
        self->list->count == MOST_POINTEES)
        return true;
    program_object buffer = {.name = self->code->objects.items[at.holder].name,
                             .regions = REGION_GLOBAL,
                             .is_array = true,
                             .space = SPACE_GLOBAL,
                             .type = data_pointee(type),
                             .is_open = true,
                             .is_unbounded = true};
    pointee inner = {(uint32_t)self->code->objects.count, 0, buffer.type->size};
    return LIST_ADD(self->mem, *self->list, at) &&
           LIST_ADD(self->mem, self->code->objects, buffer) &&
           add_within(self, buffer.type, inner, hops + 1);
}

bool pointees_add(pointee_list *list, program *code, const binding *bound, arena *mem)
{
    finder self = {list, code, mem};
    code->objects.capacity = code->objects.count;
    for (size_t i = 0; code->family == FAMILY_PTX && i < bound->parameter_count; i++) {
        const bound_parameter *each = &bound->parameters[i];
        const program_object *holder =
            each->object == NO_INDEX ? NULL : &code->objects.items[each->object];
        if (!holder || each->is_stated || holder->space == SPACE_LOCAL || !holder->type)
            continue;
        pointee whole = {each->object, 0, holder->is_array ? holder->type->size : 0};
        if (!add_within(&self, holder->type, whole, 0))
            return false;
    }
    return true;
}

/* The same place in the first element of each array around it. */
static uint64_t in_first_elements(const data_type *type, uint64_t offset)
{
    if (type && type->kind == DATA_ARRAY && data_stride(type))
        return in_first_elements(type->element, offset % data_stride(type));
    for (uint32_t i = type && type->kind == DATA_STRUCT ? type->count : 0; i-- > 0;) {
        const data_member *member = &type->members[i];
        if (member->offset <= offset)
            return member->offset + in_first_elements(member->type, offset - member->offset);
    }
    return offset;
}

uint32_t pointees_find(const pointee_list *list, const program *code, const term_store *terms,
                       uint32_t holder, term offset)
{
    const data_type *type = code->objects.items[holder].type;
    wide start = term_as_polynomial(terms, offset).constant, step = term_content(terms, offset);
    for (uint32_t i = 0; i < list->count; i++) {
        const pointee *each = &list->items[i];
        if (each->holder != holder || type->size == 0)
            continue;
        wide within = start - type->size * wide_floor_divide(start, type->size);
        if (each->offset == in_first_elements(type, (uint64_t)within) &&
            (each->stride ? step % each->stride == 0 : step == 0))
            return i;
    }
    return NO_INDEX;
}

/* That the offset lies in the same members as `first`, in any element of each array. */
static term is_like(term_store *terms, const data_type *type, uint64_t first, term offset)
{
    term inside = term_and(terms, term_at_least_zero(terms, offset),
                           term_less(terms, offset, term_number(terms, type->size)));
    if (type->kind == DATA_ARRAY && data_stride(type)) {
        term within = term_remainder(terms, offset, term_number(terms, data_stride(type)));
        return term_and(terms, inside, is_like(terms, type->element, first, within));
    }
    for (uint32_t i = type->kind == DATA_STRUCT ? type->count : 0; i-- > 0;) {
        const data_member *member = &type->members[i];
        if (member->offset <= first)
            return is_like(terms, member->type, first - member->offset,
                           term_shift(terms, offset, -(wide)member->offset));
    }
    return inside;
}

term pointees_may_be_other(const pointee_list *list, const program *code, term_store *terms,
                           uint32_t index, term offset)
{
    const pointee *found = &list->items[index];
    const data_type *type = code->objects.items[found->holder].type;
    bool has_others = false;
    for (uint32_t i = 0; i < list->count; i++)
        has_others |= i != index && list->items[i].holder == found->holder;
    if (!has_others || term_content(terms, offset) % type->size == 0)
        return TERM_FALSE;
    term within = term_remainder(terms, offset, term_number(terms, type->size));
    return term_not(terms, is_like(terms, type, found->offset, within));
}
