/* Types as the source declares them: from debug information where that agrees with the module's
 * own types, which know no signs, member names or unions. Only a parameter's own pointer says what
 * it points to, so that no type contains itself. */
#include "worker/front/llvm/parts.h"

/* DWARF's tags. */
enum {
    DWARF_ARRAY = 0x01,
    DWARF_ENUMERATION = 0x04,
    DWARF_MEMBER = 0x0d,
    DWARF_POINTER = 0x0f,
    DWARF_REFERENCE = 0x10,
    DWARF_TYPEDEF = 0x16,
    DWARF_INHERITANCE = 0x1c,
    DWARF_POINTER_TO_MEMBER = 0x1f,
    DWARF_RVALUE_REFERENCE = 0x42,
    DWARF_ATOMIC = 0x47,
};

enum { MOST_TYPEDEFS = 16 };

typedef struct {
    const data_type *type;
    bool is_made;
} made_type;

typedef LIST(data_member) member_list;

data_type *llvm_copy_data(lowering *self, data_type type)
{
    return ir_allocated(self->ir, arena_copy(self->mem, &type, 1, sizeof type));
}

static const data_type *row_of(lowering *self, const data_type *element, uint64_t count)
{
    if (!element || count > UINT32_MAX || element->size > UINT32_MAX)
        return NULL;
    return llvm_copy_data(self, (data_type){.kind = DATA_ARRAY,
                                            .size = count * element->size,
                                            .scalar = element->scalar,
                                            .is_unsigned = element->is_unsigned,
                                            .is_atomic = element->is_atomic,
                                            .count = (uint32_t)count,
                                            .element = element});
}

/* For what the bytecode has no type: an unsigned integer, or a row of them. */
static const data_type *opaque_data(lowering *self, uint64_t size)
{
    uint64_t piece = (size | sizeof(int64_t)) & -(size | sizeof(int64_t));
    const data_type *word =
        llvm_copy_data(self, (data_type){.size = piece,
                                         .scalar = number_integer_type((uint32_t)piece),
                                         .is_unsigned = true});
    return size == piece ? word : row_of(self, word, size / piece);
}

static const data_type *plain_data(lowering *self, const llvm_type *type);

static const data_member *plain_members(lowering *self, const llvm_type *type)
{
    data_member *members = READER_NEW(self, data_member, type->count);
    for (uint64_t i = 0; i < type->count; i++)
        members[i] =
            (data_member){NULL, type->members[i].offset, plain_data(self, type->members[i].type),
                          !llvm_may_be_padding(type, i)};
    return members;
}

static const data_type *build_plain(lowering *self, const llvm_type *type)
{
    if (type->count > UINT32_MAX)
        llvm_fail(self, ERROR_LIMIT, "an array has more than %u elements", UINT32_MAX);
    data_type data = {.size = type->size, .scalar = type->scalar, .count = (uint32_t)type->count};
    if (type->kind == LLVMTargetExtTypeKind) {
        const data_type *known = llvm_opencl_opaque_data(self, type->code);
        return known ? known : opaque_data(self, type->size);
    }
    if (type->members || (!type->size && !type->element)) {
        data.kind = DATA_STRUCT;
        data.members = type->members ? plain_members(self, type) : NULL;
    } else if (type->element && (type->kind == LLVMArrayTypeKind || !type->is_bit_packed)) {
        data.element = plain_data(self, type->element);
        bool is_vector = type->kind == LLVMVectorTypeKind && data.element->kind == DATA_SCALAR;
        data.kind = is_vector ? DATA_VECTOR : DATA_ARRAY;
    } else if (type->element || type->size != program_type_size(type->scalar)) {
        return opaque_data(self, type->size);
    } else if (type->kind == LLVMPointerTypeKind) {
        data.kind = DATA_POINTER;
    } else {
        data.is_boolean = data.is_unsigned = type->width == 1;
    }
    return llvm_copy_data(self, data);
}

static const data_type *plain_data(lowering *self, const llvm_type *type)
{
    made_type *made = READER_RECORD(self, &self->declared_types, made_type, type);
    if (!made->type)
        made->type = build_plain(self, type);
    return made->type;
}

/* From here on, NULL means that the debug information does not tell. */

static uint64_t size_of(LLVMValueRef node)
{
    return LLVMDITypeGetSizeInBits(LLVMValueAsMetadata(node)) / 8;
}

static bool has_flag(LLVMValueRef node, LLVMDIFlags flag)
{
    return LLVMDITypeGetFlags(LLVMValueAsMetadata(node)) & flag;
}

static uint16_t tag_of(LLVMValueRef node)
{
    return LLVMGetDINodeTag(LLVMValueAsMetadata(node));
}

static const char *name_of(lowering *self, LLVMValueRef node)
{
    size_t length = 0;
    const char *name = LLVMDITypeGetName(LLVMValueAsMetadata(node), &length);
    return length ? llvm_keep_text(self, name, length) : NULL;
}

static LLVMValueRef base_of(lowering *self, LLVMValueRef node)
{
    return llvm_debug_link(self, node, llvm_base_type_operand());
}

static llvm_node elements_of(lowering *self, LLVMValueRef node)
{
    return llvm_operands_of(self, llvm_debug_link(self, node, llvm_base_type_operand() + 1));
}

static const data_type *declared_number(lowering *self, LLVMValueRef node)
{
    uint64_t size = size_of(node);
    if (size != 1 && size != 2 && size != 4 && size != 8)
        return size ? opaque_data(self, size) : NULL;
    data_type data = {.size = size, .scalar = number_integer_type((uint32_t)size)};
    if (llvm_debug_says(node, "encoding: DW_ATE_float") && size > 1) {
        if (!llvm_debug_says(node, "name: \"__bf16\""))
            data.scalar += TYPE_F16 - TYPE_I16;
    } else if (!llvm_debug_says(node, "encoding: DW_ATE_signed")) {
        data.is_boolean = llvm_debug_says(node, "encoding: DW_ATE_boolean");
        data.is_unsigned = true;
    }
    return llvm_copy_data(self, data);
}

static bool points_to_function(lowering *self, LLVMValueRef node)
{
    LLVMValueRef base = base_of(self, node);
    for (int i = 0; i < MOST_TYPEDEFS && llvm_debug_is(base, LLVMDIDerivedTypeMetadataKind) &&
                    tag_of(base) == DWARF_TYPEDEF;
         i++)
        base = base_of(self, base);
    return llvm_debug_is(base, LLVMDISubroutineTypeMetadataKind);
}

/* A function's address is a number, so as an input it needs no buffer. */
static const data_type *declared_pointer(lowering *self, LLVMValueRef node)
{
    if (size_of(node) == sizeof(int64_t) && points_to_function(self, node))
        return opaque_data(self, sizeof(int64_t));
    data_type data = {.kind = DATA_POINTER, .size = sizeof(int64_t), .scalar = TYPE_POINTER};
    const data_type *pointer = size_of(node) == sizeof(int32_t) ? opaque_data(self, sizeof(int32_t))
                                                                : llvm_copy_data(self, data);
    *READER_RECORD(self, &self->pointees, LLVMValueRef, pointer) = node;
    return pointer;
}

const data_type *llvm_declared_pointee(lowering *self, const data_type *pointer)
{
    const LLVMValueRef *node = llvm_find_record(&self->pointees, pointer);
    const data_type *pointee = node ? llvm_declared_data(self, base_of(self, *node)) : NULL;
    return pointee && pointee->size ? pointee : NULL;
}

static const data_type *declared_array(lowering *self, LLVMValueRef node)
{
    const data_type *data = llvm_declared_data(self, base_of(self, node));
    llvm_node ranges = elements_of(self, node);
    for (unsigned i = ranges.count; i-- > 0;) {
        LLVMValueRef length = llvm_debug_link(self, ranges.items[i], 0);
        int64_t count = 0;
        if (length && !llvm_integer_constant(length, &count))
            return NULL;
        data = row_of(self, data, count > 0 ? (uint64_t)count : 0);
    }
    if (!data || !ranges.count || !has_flag(node, LLVMDIFlagVector))
        return ranges.count ? data : NULL;
    if (data->element->kind != DATA_SCALAR || !data->count || data->size > size_of(node))
        return NULL;
    data_type *vector = llvm_copy_data(self, *data);
    vector->kind = DATA_VECTOR;
    vector->size = size_of(node);
    return vector;
}

/* Bit-fields that share bytes are one member, with the name of the first. */
static void add_bit_field(lowering *self, member_list *members, LLVMValueRef node)
{
    LLVMMetadataRef field = LLVMValueAsMetadata(node);
    uint64_t first = LLVMDITypeGetOffsetInBits(field);
    uint64_t end = (first + LLVMDITypeGetSizeInBits(field) + 7) / 8;
    data_member last = members->count ? members->items[members->count - 1] : (data_member){0};
    if (end == first / 8)
        return;
    data_member made = {name_of(self, node), first / 8};
    if (last.type && first % 8 && last.offset + last.type->size == first / 8 + 1) {
        made = last;
        members->count--;
    }
    made.type = opaque_data(self, end - made.offset);
    READER_ADD(self, *members, made);
    *READER_RECORD(self, &self->bit_fields, const data_type *, made.type) = made.type;
}

/* The members of a base class count as the class's own. False if their place is not fixed. */
static bool add_member(lowering *self, member_list *members, LLVMValueRef node)
{
    bool is_base = tag_of(node) == DWARF_INHERITANCE;
    if ((!is_base && tag_of(node) != DWARF_MEMBER) || has_flag(node, LLVMDIFlagStaticMember))
        return true;
    if (has_flag(node, LLVMDIFlagBitField)) {
        add_bit_field(self, members, node);
        return true;
    }
    const data_type *type = llvm_declared_data(self, base_of(self, node));
    uint64_t offset = LLVMDITypeGetOffsetInBits(LLVMValueAsMetadata(node)) / 8;
    if (!type && size_of(node))
        type = opaque_data(self, size_of(node));
    if (!type || has_flag(node, LLVMDIFlagVirtual))
        return false;
    bool is_spliced = is_base && type->kind == DATA_STRUCT;
    for (uint32_t i = 0; is_spliced && i < type->count; i++) {
        data_member member = type->members[i];
        member.offset += offset;
        READER_ADD(self, *members, member);
    }
    if (!is_spliced && type->size)
        READER_ADD(self, *members, (data_member){name_of(self, node), offset, type});
    return true;
}

static const data_type *declared_struct(lowering *self, LLVMValueRef node)
{
    llvm_node elements = elements_of(self, node);
    member_list members = {0};
    uint64_t size = size_of(node);
    if (!size || has_flag(node, LLVMDIFlagFwdDecl))
        return NULL;
    for (unsigned i = 0; i < elements.count; i++)
        if (llvm_debug_is(elements.items[i], LLVMDIDerivedTypeMetadataKind) &&
            !add_member(self, &members, elements.items[i]))
            return NULL;
    for (size_t i = 0; i < members.count; i++) {
        const data_member *member = &members.items[i];
        if (!member->type || member->type->size > size ||
            member->offset > size - member->type->size)
            return NULL;
    }
    return llvm_copy_data(self, (data_type){.kind = DATA_STRUCT,
                                            .size = size,
                                            .count = (uint32_t)members.count,
                                            .members = members.items});
}

static const data_type *declared_derived(lowering *self, LLVMValueRef node)
{
    uint16_t tag = tag_of(node);
    if (tag == DWARF_POINTER || tag == DWARF_REFERENCE || tag == DWARF_RVALUE_REFERENCE)
        return declared_pointer(self, node);
    if (tag == DWARF_POINTER_TO_MEMBER)
        return NULL;
    const data_type *base = llvm_declared_data(self, base_of(self, node));
    if (!base || tag != DWARF_ATOMIC)
        return base;
    data_type *atomic = llvm_copy_data(self, *base);
    atomic->is_atomic = true;
    return atomic;
}

static const data_type *build_declared(lowering *self, LLVMValueRef node)
{
    if (llvm_debug_is(node, LLVMDIBasicTypeMetadataKind))
        return declared_number(self, node);
    bool is_derived = llvm_debug_is(node, LLVMDIDerivedTypeMetadataKind);
    if (!is_derived && !llvm_debug_is(node, LLVMDICompositeTypeMetadataKind))
        return NULL;
    const char *name = self->target != TARGET_SPIR ? name_of(self, node) : NULL;
    const data_type *special = name ? llvm_cuda_named_type(self, name) : NULL;
    if (special)
        return special;
    if (is_derived)
        return declared_derived(self, node);
    if (tag_of(node) == DWARF_ARRAY)
        return declared_array(self, node);
    if (tag_of(node) != DWARF_ENUMERATION)
        return declared_struct(self, node);
    const data_type *base = llvm_declared_data(self, base_of(self, node));
    return base || size_of(node) != sizeof(int32_t)
               ? base
               : llvm_copy_data(self, (data_type){.size = sizeof(int32_t), .scalar = TYPE_I32});
}

const data_type *llvm_declared_data(lowering *self, LLVMValueRef debug_type)
{
    if (!debug_type)
        return NULL;
    made_type *made = READER_RECORD(self, &self->declared_types, made_type, debug_type);
    if (!made->is_made) {
        llvm_descend(self);
        made->is_made = true;
        made->type = build_declared(self, debug_type);
        self->depth--;
    }
    return made->type;
}

const data_type *llvm_best_data(lowering *self, LLVMValueRef debug_type, const llvm_type *type)
{
    const data_type *declared =
        type->kind == LLVMTargetExtTypeKind ? NULL : llvm_declared_data(self, debug_type);
    if (!declared || declared->size != type->size)
        return plain_data(self, type);
    if (type->members && llvm_has_bit_field(self, declared, 0, declared->size))
        *READER_RECORD(self, &self->bit_fields, const data_type *, type) = declared;
    return declared;
}

bool llvm_has_bit_field(const lowering *self, const data_type *type, uint64_t start, uint64_t end)
{
    if (!self->bit_fields.records.count || llvm_find_record(&self->bit_fields, type))
        return self->bit_fields.records.count > 0;
    uint64_t stride = type->kind == DATA_ARRAY ? type->element->size : 0;
    if (stride)
        return llvm_has_bit_field(self, type->element, start % stride,
                                  start % stride + end - start);
    for (uint32_t i = 0; type->kind == DATA_STRUCT && i < type->count; i++) {
        data_member member = type->members[i];
        if (member.offset < end && start < member.offset + member.type->size &&
            llvm_has_bit_field(self, member.type, start > member.offset ? start - member.offset : 0,
                               end - member.offset))
            return true;
    }
    return false;
}
