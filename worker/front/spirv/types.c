/* Types, with OpenCL's layout. A pointer takes 8 bytes whatever the addressing model, since it
 * carries its object. */
#include "worker/front/spirv/private.h"

static const uint64_t max_size = 1ULL << (POINTER_OFFSET_BITS - 2);

static void make_scalar(spirv_type *type, value_type scalar)
{
    type->scalar = scalar;
    type->size = type->alignment = program_type_size(scalar);
    type->lane_count = 1;
    type->holds_pointer = scalar == TYPE_POINTER;
}

bool spirv_number_type(int64_t width, bool is_float, value_type *type)
{
    value_type integer = number_integer_type((uint32_t)(width / 8));
    *type = is_float && integer != TYPE_I8 ? TYPE_F16 + (integer - TYPE_I16) : integer;
    return number_width(*type) == width;
}

static void make_number(lowering *self, spirv_type *type)
{
    bool is_float = type->kind == SpvOpTypeFloat;
    uint32_t width = spirv_word(self, type->op, 2);
    value_type scalar = width < 32 ? TYPE_I32 : TYPE_I64;
    type->odd_width = spirv_odd_width(self, type->op);
    if (!type->odd_width &&
        (!spirv_number_type(width, is_float, &scalar) || number_is_float(scalar) != is_float))
        spirv_fail(self, ERROR_UNSUPPORTED, "%s of %u bits is not supported",
                   is_float ? "OpTypeFloat" : "OpTypeInt", width);
    make_scalar(type, scalar);
    if (spirv_is_wide(type)) {
        type->size *= 2;
        type->lane_count = 2;
    }
}

static _Noreturn void too_large(lowering *self)
{
    spirv_fail(self, ERROR_LIMIT, "a type is larger than %llu bytes", (unsigned long long)max_size);
}

static void make_row(lowering *self, spirv_type *type, uint64_t count)
{
    if (type->kind != SpvOpTypeVector)
        spirv_refuse_odd_width(self, spirv_word(self, type->op, 2), "in an array");
    const spirv_type *element = spirv_type_of(self, spirv_word(self, type->op, 2));
    uint32_t stride = spirv_entry(self, type->op->result)->decorated.stride;
    if (stride && stride < element->size)
        spirv_malformed(self, "an array's stride is less than the size of its elements");
    type->stride = stride ? stride : element->size;
    if (count > max_size / (type->stride ? type->stride : 1))
        too_large(self);
    type->element = element;
    type->scalar = element->scalar;
    type->count = count;
    type->size = count * type->stride;
    type->alignment = element->alignment;
    type->lane_count = count * element->lane_count;
    type->holds_pointer = element->holds_pointer;
}

static void make_vector(lowering *self, spirv_type *type)
{
    uint32_t count = spirv_word(self, type->op, 3);
    if (count == 0 || count > SPIRV_MAX_LANES)
        spirv_fail(self, ERROR_UNSUPPORTED, "OpTypeVector of %u components is not supported",
                   count);
    make_row(self, type, count);
    type->odd_width = type->element->odd_width;
    if (type->element->lane_count != 1U + spirv_is_wide(type) || type->element->count)
        spirv_malformed(self, "a vector's component is not a scalar");
    if (self->is_shader) /* where another member may follow right after three components */
        return;
    while (type->alignment < type->size)
        type->alignment *= 2;
    type->size = type->alignment;
}

static uint64_t round_up(uint64_t size, uint64_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

/* No access can reach an integer of an odd width, so a struct that has one is laid out afresh. */
static bool has_explicit_layout(lowering *self, const spirv_op *structure)
{
    for (uint32_t i = 2; i < structure->count; i++)
        if (!spirv_member(self, structure, i - 2).has_offset ||
            spirv_odd_width(self, spirv_source_of(self, structure, i)))
            return false;
    return true;
}

static void make_struct(lowering *self, spirv_type *type)
{
    bool is_explicit = has_explicit_layout(self, type->op);
    bool is_packed = spirv_entry(self, type->op->result)->decorated.is_packed;
    type->count = type->op->count - 2;
    spirv_part *members = SPIRV_NEW(self, spirv_part, type->count);
    for (uint32_t i = 0; i < type->count; i++) {
        if (!self->is_shader && !spirv_is_overflow_pair(self, type->op))
            spirv_refuse_odd_width(self, type->op->words[2 + i], "in a struct");
        const spirv_type *member = spirv_type_of(self, type->op->words[2 + i]);
        uint64_t alignment = is_packed || is_explicit ? 1 : member->alignment;
        members[i] = (spirv_part){member, round_up(type->size, alignment), type->lane_count};
        if (is_explicit)
            members[i].offset = spirv_member(self, type->op, i).offset;
        if (members[i].offset + member->size > type->size)
            type->size = members[i].offset + member->size;
        type->lane_count += member->lane_count;
        type->holds_pointer |= member->holds_pointer;
        if (alignment > type->alignment)
            type->alignment = alignment;
        if (type->size > max_size)
            too_large(self);
    }
    type->size = round_up(type->size, type->alignment);
    type->members = members;
}

/* The image and its sampler. */
static void make_sampled_image(lowering *self, spirv_type *type)
{
    make_row(self, type, 2);
    if (type->element->kind != SpvOpTypeImage)
        spirv_malformed(self, "a sampled image is not of an image");
}

static void lay_out(lowering *self, spirv_type *type)
{
    switch (type->kind) {
    case SpvOpTypeVoid:
    case SpvOpTypeOpaque:
        break;
    case SpvOpTypeBool:
        make_scalar(type, TYPE_I8);
        break;
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
        make_number(self, type);
        break;
    case SpvOpTypePointer:
        spirv_refuse_odd_width(self, spirv_word(self, type->op, 3), "in memory");
        make_scalar(type, TYPE_POINTER);
        break;
    case SpvOpTypeImage:
        make_scalar(type, TYPE_POINTER);
        break;
    case SpvOpTypeSampler:
    case SpvOpTypeEvent:
        make_scalar(type, TYPE_I64);
        break;
    case SpvOpTypeSampledImage:
        make_sampled_image(self, type);
        break;
    case SpvOpTypeVector:
        make_vector(self, type);
        break;
    case SpvOpTypeArray:
        make_row(self, type, (uint64_t)spirv_constant_bits(self, spirv_word(self, type->op, 3)));
        break;
    case SpvOpTypeRuntimeArray:
        make_row(self, type, 0);
        break;
    case SpvOpTypeStruct:
        make_struct(self, type);
        break;
    default:
        if (type->op->type)
            spirv_malformed(self, "a value stands where a type must");
        spirv_unsupported(self, type->op);
    }
}

static void list_lanes(lowering *self, spirv_type *type)
{
    spirv_lane *lanes = SPIRV_NEW(self, spirv_lane, type->lane_count);
    lanes[0].scalar = type->scalar;
    if (spirv_is_wide(type))
        lanes[1] = (spirv_lane){sizeof(int64_t), TYPE_I64};
    for (uint64_t i = 0; type->lane_count && i < type->count; i++) {
        spirv_part part = spirv_part_of(self, type, (int64_t)i);
        for (uint64_t k = 0; k < part.type->lane_count; k++) {
            lanes[part.first_lane + k] = part.type->lanes[k];
            lanes[part.first_lane + k].offset += part.offset;
        }
    }
    type->lanes = lanes;
}

const spirv_type *spirv_type_of(lowering *self, uint32_t id)
{
    spirv_id *entry = spirv_entry(self, id);
    if (entry->type)
        return entry->type;
    spirv_descend(self);
    spirv_type *type = SPIRV_NEW(self, spirv_type, 0);
    type->op = spirv_definition(self, id);
    type->kind = type->op->code;
    type->alignment = 1;
    lay_out(self, type);
    if (type->lane_count <= SPIRV_MAX_LANES)
        list_lanes(self, type);
    self->depth--;
    return entry->type = type;
}

const spirv_type *spirv_type_of_value(lowering *self, uint32_t id)
{
    const spirv_op *op = spirv_definition(self, id);
    if (!op->type)
        spirv_malformed(self, "an operand is not a value");
    return spirv_type_of(self, op->type);
}

SpvStorageClass spirv_storage(lowering *self, const spirv_type *pointer)
{
    if (pointer->kind != SpvOpTypePointer)
        spirv_malformed(self, "a pointer is needed");
    return spirv_word(self, pointer->op, 2);
}

const spirv_type *spirv_pointee(lowering *self, const spirv_type *pointer)
{
    spirv_storage(self, pointer);
    return spirv_type_of(self, spirv_word(self, pointer->op, 3));
}

uint64_t spirv_pointer_stride(lowering *self, const spirv_type *pointer)
{
    uint32_t stride = spirv_entry(self, pointer->op->result)->decorated.stride;
    return stride ? stride : spirv_pointee(self, pointer)->size;
}

address_space spirv_space(SpvStorageClass storage)
{
    switch (storage) {
    case SpvStorageClassUniformConstant:
    case SpvStorageClassPushConstant:
        return SPACE_CONSTANT;
    case SpvStorageClassWorkgroup:
        return SPACE_LOCAL;
    case SpvStorageClassFunction:
    case SpvStorageClassPrivate:
    case SpvStorageClassInput:
        return SPACE_PRIVATE;
    default:
        return SPACE_GLOBAL;
    }
}

/* An element may lie outside its array, as it may for an address. */
spirv_part spirv_part_of(lowering *self, const spirv_type *whole, int64_t index)
{
    if (whole->element)
        return (spirv_part){whole->element, (uint64_t)index * whole->stride,
                            (uint64_t)index * whole->element->lane_count};
    if (!whole->members || (uint64_t)index >= whole->count)
        spirv_malformed(self, "an index names no member");
    return whole->members[index];
}

uint32_t spirv_lane_count(lowering *self, const spirv_type *type)
{
    if (!type->lanes)
        spirv_fail(self, ERROR_LIMIT, "a value has more than %d scalars", SPIRV_MAX_LANES);
    return (uint32_t)type->lane_count;
}
