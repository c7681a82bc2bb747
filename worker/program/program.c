#include "worker/program/program.h"

#include <assert.h>
#include <string.h>

uint32_t program_type_size(value_type type)
{
    static const uint8_t sizes[] = {1, 2, 4, 8, 8, 8, 2, 4, 8};
    return sizes[type];
}

static int64_t wrap(int64_t value, value_type type)
{
    uint32_t unused_bits = 64 - 8 * program_type_size(type);
    return (int64_t)((uint64_t)value << unused_bits) >> unused_bits;
}

static int64_t compute_exact(opcode op, int64_t a, int64_t b)
{
    switch (op) {
    case OP_AND:
        return a & b;
    case OP_OR:
        return a | b;
    case OP_XOR:
        return a ^ b;
    case OP_EQUAL:
        return a == b;
    case OP_NOT_EQUAL:
        return a != b;
    case OP_LESS:
        return a < b;
    case OP_LESS_EQUAL:
        return a <= b;
    case OP_BOTH:
        return a && b;
    default:
        assert(op == OP_EITHER);
        return a || b;
    }
}

bool program_compute(opcode op, value_type type, int64_t a, int64_t b, int64_t *result)
{
    bool overflows = false;
    if (op == OP_ADD)
        overflows = __builtin_add_overflow(a, b, result);
    else if (op == OP_SUBTRACT)
        overflows = __builtin_sub_overflow(a, b, result);
    else if (op == OP_MULTIPLY)
        overflows = __builtin_mul_overflow(a, b, result);
    else
        *result = compute_exact(op, a, b);
    if (type == TYPE_INTEGER)
        return !overflows;
    *result = wrap(*result, type);
    return true;
}

const program_object *program_object_at(const program *code, uint32_t location)
{
    size_t low = 0;
    size_t high = code->objects.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (code->objects.items[middle].first_location <= location)
            low = middle;
        else
            high = middle;
    }
    return &code->objects.items[low];
}

int64_t program_initial_value(const program_object *object, uint32_t element)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
                   "memory is little-endian, as on GPUs");
    size_t size = program_type_size(object->element_type);
    int64_t value = 0;
    memcpy(&value, object->initial + element * size, size);
    return wrap(value, object->element_type);
}

const char *program_location_name(const program *code, uint32_t location, arena *mem)
{
    const program_object *object = program_object_at(code, location);
    if (!object->is_array)
        return object->name;
    return arena_format(mem, "%s[%u]", object->name, location - object->first_location);
}

const char *program_order_name(memory_ordering order)
{
    static const char *const names[ORDER_COUNT] = {NULL,      "relaxed", "consume", "acquire",
                                                   "release", "acq_rel", "seq_cst"};
    return names[order];
}

const char *program_scope_name(memory_scope scope)
{
    static const char *const names[SCOPE_COUNT] = {NULL,         "work_item", "sub_group",
                                                   "work_group", "device",    "all_svm_devices"};
    return names[scope];
}

const char *program_regions_name(unsigned regions)
{
    static const char *const names[] = {NULL, "global", "local", "global|local"};
    return names[regions];
}
