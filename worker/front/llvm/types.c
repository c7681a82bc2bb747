/* Types, with the module's own layout. */
#include "worker/front/llvm/parts.h"

static const uint64_t max_size = 1ULL << (POINTER_OFFSET_BITS - 2);

static _Noreturn void refuse(lowering *self, LLVMTypeRef code)
{
    llvm_fail(self, ERROR_UNSUPPORTED, "the type %.100s is not supported",
              llvm_take_message(self, LLVMPrintTypeToString(code)));
}

static _Noreturn void too_large(lowering *self)
{
    llvm_fail(self, ERROR_LIMIT, "a type is larger than %llu bytes", (unsigned long long)max_size);
}

static void make_scalar(llvm_type *type, value_type scalar)
{
    type->scalar = scalar;
    type->width = number_width(scalar);
    type->lane_count = 1;
}

static void make_integer(lowering *self, llvm_type *type)
{
    unsigned width = LLVMGetIntTypeWidth(type->code);
    if (width > 2 * READER_REGISTER_BITS)
        refuse(self, type->code);
    make_scalar(type, number_integer_type((width + 7) / 8));
    type->width = width;
    type->lane_count += llvm_is_wide(type);
}

static void make_row(lowering *self, llvm_type *type, uint64_t count)
{
    const llvm_type *element = llvm_type_of(self, LLVMGetElementType(type->code));
    if (count > max_size / (element->size ? element->size : 1))
        too_large(self);
    type->element = element;
    type->scalar = element->scalar;
    type->width = element->width;
    type->is_bfloat = element->is_bfloat;
    type->count = count;
    type->lane_count = count * element->lane_count;
    type->is_bit_packed = element->is_bit_packed ||
                          (type->kind == LLVMVectorTypeKind && element->width < 8 * element->size);
}

static void make_struct(lowering *self, llvm_type *type)
{
    type->count = LLVMCountStructElementTypes(type->code);
    llvm_part *members = READER_NEW(self, llvm_part, type->count);
    for (unsigned i = 0; i < type->count; i++) {
        members[i].type = llvm_type_of(self, LLVMStructGetTypeAtIndex(type->code, i));
        members[i].first_lane = type->lane_count;
        type->lane_count += members[i].type->lane_count;
        type->is_bit_packed |= members[i].type->is_bit_packed;
    }
    for (unsigned i = 0; LLVMTypeIsSized(type->code) && i < type->count; i++)
        members[i].offset = LLVMOffsetOfElement(self->layout, type->code, i);
    type->members = members;
}

static void lay_out(lowering *self, llvm_type *type)
{
    switch (type->kind) {
    case LLVMVoidTypeKind:
    case LLVMMetadataTypeKind:
    case LLVMTokenTypeKind:
        break;
    case LLVMIntegerTypeKind:
        make_integer(self, type);
        break;
    case LLVMBFloatTypeKind:
        make_scalar(type, TYPE_I16);
        type->is_bfloat = true;
        break;
    case LLVMHalfTypeKind:
        make_scalar(type, TYPE_F16);
        break;
    case LLVMFloatTypeKind:
        make_scalar(type, TYPE_F32);
        break;
    case LLVMDoubleTypeKind:
        make_scalar(type, TYPE_F64);
        break;
    case LLVMPointerTypeKind:
        make_scalar(type, TYPE_POINTER);
        break;
    case LLVMTargetExtTypeKind:
        make_scalar(type, strcmp(LLVMGetTargetExtTypeName(type->code), "spirv.Image") == 0
                              ? TYPE_POINTER
                              : TYPE_I64);
        break;
    case LLVMVectorTypeKind:
        make_row(self, type, LLVMGetVectorSize(type->code));
        break;
    case LLVMArrayTypeKind:
        make_row(self, type, LLVMGetArrayLength2(type->code));
        break;
    case LLVMStructTypeKind:
        make_struct(self, type);
        break;
    default:
        refuse(self, type->code);
    }
}

static void list_lanes(lowering *self, llvm_type *type)
{
    llvm_lane *lanes = READER_NEW(self, llvm_lane, type->lane_count);
    uint32_t rest = type->width;
    for (uint64_t i = 0; !type->count && i < type->lane_count; i++, rest -= READER_REGISTER_BITS) {
        uint8_t width = rest < READER_REGISTER_BITS ? (uint8_t)rest : READER_REGISTER_BITS;
        uint64_t size = type->kind == LLVMIntegerTypeKind ? (width + 7U) / 8 : type->size;
        lanes[i] = (llvm_lane){i * sizeof(int64_t), type->scalar, (uint8_t)size, width};
    }
    for (uint64_t i = 0; type->lane_count && i < type->count; i++) {
        llvm_part part = llvm_part_of(type, (int64_t)i);
        for (uint64_t k = 0; k < part.type->lane_count; k++) {
            lanes[part.first_lane + k] = part.type->lanes[k];
            lanes[part.first_lane + k].offset += part.offset;
        }
    }
    type->lanes = lanes;
}

/* Results name the needs of OpenCL as SPIR-V does, in whatever form it came. */
static void note_needs(lowering *self, const llvm_type *type)
{
    static const char *const needs[] = {
        [TYPE_I8] = "spirv:Int8",     [TYPE_I16] = "spirv:Int16",   [TYPE_I64] = "spirv:Int64",
        [TYPE_F16] = "spirv:Float16", [TYPE_F64] = "spirv:Float64",
    };
    if (self->target != TARGET_SPIR || !type->lane_count || type->members ||
        type->kind == LLVMTargetExtTypeKind)
        return;
    if (needs[type->scalar] && type->width > 1)
        llvm_declare_need(self, needs[type->scalar]);
    if (type->kind == LLVMVectorTypeKind && type->count >= 8)
        llvm_declare_need(self, "spirv:Vector16");
}

static bool has_padding(const llvm_type *type)
{
    uint64_t filled = type->element ? type->count * type->element->size : 0;
    bool found = type->element && type->element->has_padding;
    for (uint64_t i = 0; type->members && i < type->count; i++) {
        found |= llvm_may_be_padding(type, i) || type->members[i].type->has_padding;
        filled += type->members[i].type->size;
    }
    return found || ((type->element || type->members) && filled != type->size);
}

const llvm_type *llvm_type_of(lowering *self, LLVMTypeRef code)
{
    llvm_type *known = READER_RECORD(self, &self->types, llvm_type, code);
    if (known->code)
        return known;
    llvm_descend(self);
    llvm_type type = {.code = code, .kind = LLVMGetTypeKind(code), .alignment = 1};
    lay_out(self, &type);
    if (LLVMTypeIsSized(code)) {
        type.size = LLVMABISizeOfType(self->layout, code);
        type.alignment = LLVMABIAlignmentOfType(self->layout, code);
    }
    if (type.size > max_size)
        too_large(self);
    if (type.kind == LLVMPointerTypeKind && type.size != 4 && type.size != 8)
        refuse(self, code);
    if (type.lane_count <= READER_MAX_LANES)
        list_lanes(self, &type);
    type.has_padding = has_padding(&type);
    note_needs(self, &type);
    self->depth--;
    *known = type;
    return known;
}

const llvm_type *llvm_type_of_value(lowering *self, LLVMValueRef value)
{
    return llvm_type_of(self, LLVMTypeOf(value));
}

/* An element may lie outside its array, as it may for an address. */
llvm_part llvm_part_of(const llvm_type *whole, int64_t index)
{
    if (whole->element)
        return (llvm_part){whole->element, (uint64_t)index * whole->element->size,
                           (uint64_t)index * whole->element->lane_count};
    return whole->members[index];
}

uint32_t llvm_lane_count(lowering *self, const llvm_type *type)
{
    if (!type->lanes)
        llvm_fail(self, ERROR_LIMIT, "a value has more than %d scalars", READER_MAX_LANES);
    return (uint32_t)type->lane_count;
}

bool llvm_space_of(const lowering *self, unsigned number, address_space *space)
{
    bool is_spir = self->target == TARGET_SPIR;
    *space = SPACE_GLOBAL;
    if (number == 3)
        *space = SPACE_LOCAL;
    else if (number == (is_spir ? 0 : 5))
        *space = SPACE_PRIVATE;
    else if (number == (is_spir ? 2 : 4))
        *space = SPACE_CONSTANT;
    return number != (is_spir ? 4 : 0);
}

static bool is_named(const char *name, const char *prefix)
{
    return name && strncmp(name, prefix, strlen(prefix)) == 0;
}

/* Clang spells out an empty struct, and the padding before an over-aligned member, as bytes. Only
 * the name of its type tells a union. */
bool llvm_may_be_padding(const llvm_type *structure, uint64_t member)
{
    const char *name = LLVMGetStructName(structure->code);
    const llvm_type *type = structure->members[member].type;
    if (type->kind == LLVMArrayTypeKind)
        type = type->element;
    return !(is_named(name, "struct.") || is_named(name, "class.")) ||
           (type->size == 1 && (member > 0 || structure->count == 1));
}
