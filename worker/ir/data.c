#include "worker/ir/data.h"

#include "worker/ir/number.h"

#include <assert.h>
#include <math.h>

const data_type *data_pointee(const data_type *pointer)
{
    static const data_type byte = {
        .kind = DATA_SCALAR, .size = 1, .scalar = TYPE_I8, .is_unsigned = true};
    return pointer->element && pointer->element->size ? pointer->element : &byte;
}

bool data_has_parts(const data_type *type)
{
    return type->kind == DATA_VECTOR || type->kind == DATA_ARRAY || type->kind == DATA_STRUCT;
}

const data_type *data_part(const data_type *type, uint32_t index, uint64_t *offset)
{
    bool is_struct = type->kind == DATA_STRUCT;
    assert(!is_struct || index < type->count);
    *offset = is_struct ? type->members[index].offset : index * data_stride(type);
    return is_struct ? type->members[index].type : type->element;
}

uint8_t data_smallest_scalar(const data_type *type)
{
    if (!type || type->kind == DATA_POINTER || type->kind >= DATA_IMAGE)
        return sizeof(int64_t);
    if (type->kind == DATA_SCALAR)
        return (uint8_t)program_type_size(type->scalar);
    return type->kind == DATA_STRUCT ? sizeof(int64_t) : data_smallest_scalar(type->element);
}

bool data_is_real(const data_type *scalar)
{
    return number_is_float(scalar->scalar) || scalar->is_bfloat;
}

numeral_format data_format(const data_type *scalar)
{
    if (scalar->is_bfloat)
        return NUMERAL_BF16;
    if (number_is_float(scalar->scalar))
        return NUMERAL_F16 + (scalar->scalar - TYPE_F16);
    return scalar->is_unsigned && scalar->scalar <= TYPE_I64 ? NUMERAL_U8 + scalar->scalar
                                                             : NUMERAL_SIGNED;
}

bool data_holds(const data_type *scalar, long double value)
{
    long double range = ldexpl(1, (int)number_width(scalar->scalar));
    return data_is_real(scalar) || (value == truncl(value) && value >= -range / 2 && value < range);
}

/* Rounds to 8 significant bits, which leaves the lower half of a float's bits 0. */
static int64_t bfloat_bits(long double value)
{
    enum { FRACTION_BITS = 7, LEAST_EXPONENT = -126 };
    if (isfinite(value) && value != 0) {
        int unit =
            (ilogbl(value) > LEAST_EXPONENT ? ilogbl(value) : LEAST_EXPONENT) - FRACTION_BITS;
        value = ldexpl(rintl(ldexpl(value, -unit)), unit);
    }
    return number_round(value, TYPE_F32, ROUND_TO_EVEN) >> 16;
}

int64_t data_bits(const data_type *scalar, long double value)
{
    if (scalar->is_bfloat)
        return bfloat_bits(value);
    if (number_is_float(scalar->scalar))
        return number_round(value, scalar->scalar, ROUND_TO_EVEN);
    if (!(value >= INT64_MIN && value <= UINT64_MAX))
        return 0;
    return number_wrap(value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value, scalar->scalar);
}

static size_t scalar_size(const data_type *scalar)
{
    return scalar->size < sizeof(int64_t) ? scalar->size : sizeof(int64_t);
}

void data_fill(const data_type *type, long double value, uint8_t *bytes)
{
    if (type->kind == DATA_SCALAR) {
        int64_t bits = type->is_boolean ? value != 0 : data_bits(type, value);
        memcpy(bytes, &bits, scalar_size(type));
    }
    for (uint32_t i = 0; type->size && data_has_parts(type) && i < type->count; i++) {
        uint64_t offset = 0;
        const data_type *part = data_part(type, i, &offset);
        data_fill(part, value, bytes + offset);
    }
}

int64_t data_load(const data_type *scalar, const uint8_t *bytes)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes, scalar_size(scalar));
    return number_wrap(bits, scalar->scalar);
}

static bool is_unpadded(const data_type *type, uint64_t offset)
{
    if (!type || offset >= type->size)
        return false;
    if (type->kind == DATA_VECTOR || type->kind == DATA_ARRAY)
        return type->element && type->element->size && offset / data_stride(type) < type->count &&
               is_unpadded(type->element, offset % data_stride(type));
    if (type->kind != DATA_STRUCT)
        return true;
    if (type->count > 1 && type->members[type->count - 1].offset == 0)
        return false;
    for (uint32_t i = type->count; i-- > 0;) {
        const data_member *member = &type->members[i];
        if (member->offset <= offset)
            return (member->name || member->is_declared) &&
                   is_unpadded(member->type, offset - member->offset);
    }
    return false;
}

uint32_t data_unpadded_mask(const program_object *object, int64_t offset, uint32_t size)
{
    uint32_t mask = 0;
    const data_type *type = object->type;
    for (uint32_t i = 0; type && type->size && i < size; i++)
        mask |=
            (uint32_t)(offset + i >= 0 && is_unpadded(type, (uint64_t)(offset + i) % type->size))
            << i;
    return mask;
}

bool data_holds_structs(const program_object *object)
{
    const data_type *type = object->type;
    while (type && type->kind == DATA_ARRAY)
        type = type->element;
    return type && type->kind == DATA_STRUCT;
}

uint32_t data_stored_members(const program_object *object, int64_t offset, uint32_t size)
{
    uint32_t members = data_holds_structs(object) ? data_unpadded_mask(object, offset, size) : 0;
    return members ? members : (1U << size) - 1;
}
