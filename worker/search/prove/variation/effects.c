#include "worker/search/prove/variation/effects.h"

#include "worker/ir/number.h"

/* Private variables may be many, and are kept from sharing bits with other objects. */
enum { SHARED_BITS = 48, PRIVATE_BITS = 16 };

bool effects_start(variation_map *map, const launch *kernel, arena *mem)
{
    size_t count = kernel->code.objects.count;
    *map = (variation_map){kernel, ARENA_NEW(mem, bit_set, count + 1)};
    for (uint32_t i = 0, shared = 0, own = 0; map->bits && i < count; i++) {
        address_space space = kernel->code.objects.items[i].space;
        if (space == SPACE_PRIVATE) {
            map->bits[i] = 1ULL << (SHARED_BITS + own++ % PRIVATE_BITS);
            continue;
        }
        map->is_shared |= map->bits[i] = 1ULL << shared++ % SHARED_BITS;
        map->is_global |= space == SPACE_LOCAL ? 0 : map->bits[i];
        map->may_race |= launch_allows(kernel, FINDING_DATA_RACE, i) ? map->bits[i] : 0;
    }
    return map->bits != NULL;
}

tracked_value effects_number(const variation_map *map, int64_t number)
{
    uint32_t object = pointer_object(number);
    return (tracked_value){.objects =
                               object < map->kernel->code.objects.count ? map->bits[object] : 0,
                           .number = number,
                           .is_number = true};
}

bool effects_join(tracked_value *into, tracked_value more)
{
    tracked_value old = *into;
    if (!old.source.step)
        into->source = more.source;
    into->objects |= more.objects;
    into->is_number &= more.is_number && more.number == old.number;
    return into->source.step != old.source.step || into->objects != old.objects ||
           into->is_number != old.is_number;
}

/* The objects in which the two may use the same bytes. A pointer of no known origin reaches all. */
static bit_set common_objects(const tracked_access *a, const tracked_access *b)
{
    int64_t distance = (int64_t)((uint64_t)a->address.number - (uint64_t)b->address.number);
    if (a->address.is_number && b->address.is_number && a->size && b->size &&
        (distance >= b->size || distance <= -(int64_t)a->size))
        return 0;
    return (a->address.objects ? a->address.objects : UINT64_MAX) &
           (b->address.objects ? b->address.objects : UINT64_MAX);
}

static bool is_atomic(const tracked_access *access)
{
    return access->step && opcode_has(access->step->op, OPCODE_ACCESS) &&
           access->step->order != ORDER_NONE;
}

/* Whether two items may make the two accesses to the same bytes in either order. */
static bool may_contend(const variation_map *map, const tracked_access *a, const tracked_access *b)
{
    bit_set objects =
        common_objects(a, b) & (is_atomic(a) && is_atomic(b) ? map->is_shared : map->may_race);
    return objects & (a->intervals & b->intervals ? UINT64_MAX : map->is_global);
}

/* OP_MOVE for a store, and OPCODE_COUNT for a write that commutes with none. */
static opcode operation_of(const instruction *step)
{
    if (step->op == OP_STORE || (step->op == OP_UPDATE && step->update == OP_MOVE))
        return OP_MOVE;
    if (step->op != OP_UPDATE || number_is_float(step->type))
        return OPCODE_COUNT;
    return step->update == OP_SUBTRACT ? OP_ADD : step->update;
}

static bool commute(const tracked_access *a, const tracked_access *b)
{
    opcode operation = operation_of(a->step);
    if (operation == OPCODE_COUNT || operation != operation_of(b->step) || a->size != b->size)
        return false;
    return operation != OP_MOVE ||
           (a->data.is_number && b->data.is_number && a->data.number == b->data.number);
}

static variation_source source_of_write(const variation_map *map, const tracked_access *write)
{
    for (size_t i = 0; i < map->writes.count; i++) {
        const tracked_access *other = &map->writes.items[i];
        if (may_contend(map, write, other) && !commute(write, other))
            return (variation_source){write->step, is_atomic(write) && is_atomic(other)
                                                       ? VARIATION_ORDER
                                                       : VARIATION_RACE};
    }
    return write->data.source;
}

tracked_value effects_load(const variation_map *map, const tracked_access *load)
{
    tracked_value loaded = {0};
    for (size_t i = 0; i < map->writes.count; i++) {
        const tracked_access *write = &map->writes.items[i];
        if (!common_objects(load, write))
            continue;
        loaded.objects |= write->data.objects;
        if (load->step && may_contend(map, load, write))
            loaded.source = (variation_source){load->step, is_atomic(load) && is_atomic(write)
                                                               ? VARIATION_TICKET
                                                               : VARIATION_RACE};
        else if (!loaded.source.step)
            loaded.source = source_of_write(map, write);
    }
    return loaded;
}

variation_source variation_of(const variation_map *map, uint32_t object, uint64_t offset,
                              uint64_t size)
{
    tracked_access end = {.address = effects_number(map, pointer_make(object, (int64_t)offset)),
                          .size = size > UINT32_MAX ? 0 : (uint32_t)size};
    return effects_load(map, &end).source;
}

bool variation_is_added_to(const variation_map *map, uint32_t object)
{
    tracked_access whole = {.address = effects_number(map, pointer_make(object, 0))};
    for (size_t i = 0; i < map->writes.count; i++) {
        const tracked_access *write = &map->writes.items[i];
        if (operation_of(write->step) == OP_ADD && !write->step->result_unused &&
            common_objects(&whole, write))
            return true;
    }
    return false;
}
