/* Types as the source declares them: from debug information where that agrees with the module's
 * own types, which know no signs, member names or unions. Only a parameter's own pointer says what
 * it points to, so that no type contains itself. */
#include "worker/front/spirv/debug.h"

enum { VARIABLE_TYPE = 1, COMPOSITE_SIZE = 7, FIRST_MEMBER = 9, MEMBER_OFFSET = 6, ENUM_SIZE = 6 };

static data_type *copy_type(lowering *self, data_type type)
{
    return ir_allocated(self->ir, arena_copy(self->mem, &type, 1, sizeof type));
}

static const data_type *plain_data(lowering *self, const spirv_type *type);

static const data_member *plain_members(lowering *self, const spirv_type *type)
{
    data_member *members = SPIRV_NEW(self, data_member, type->count);
    for (uint32_t i = 0; i < type->count; i++)
        members[i] = (data_member){spirv_member(self, type->op, i).name, type->members[i].offset,
                                   plain_data(self, type->members[i].type),
                                   !spirv_may_be_padding(self, type, i)};
    return members;
}

static uint32_t image_dimensions(lowering *self, const spirv_op *image)
{
    SpvDim shape = spirv_word(self, image, 3);
    if (shape == SpvDim3D || spirv_word(self, image, 5))
        return 3;
    return shape == SpvDim2D ? 2 : 1;
}

static const data_type *plain_data(lowering *self, const spirv_type *type)
{
    spirv_id *entry = spirv_entry(self, type->op->result);
    if (entry->data)
        return entry->data;
    if (type->count > UINT32_MAX)
        spirv_fail(self, ERROR_LIMIT, "an array has more than %u elements", UINT32_MAX);
    spirv_descend(self);
    data_type data = {.size = type->size, .scalar = type->scalar, .count = (uint32_t)type->count};
    if (type->element) {
        data.kind = type->kind == SpvOpTypeVector ? DATA_VECTOR : DATA_ARRAY;
        data.element = plain_data(self, type->element);
        data.stride = type->stride == type->element->size ? 0 : type->stride;
    } else if (type->members || !type->size) {
        data.kind = DATA_STRUCT;
        data.members = type->members ? plain_members(self, type) : NULL;
        data.is_open_ended = type->members && type->count > 0 &&
                             type->members[type->count - 1].type->kind == SpvOpTypeRuntimeArray;
    } else if (type->kind == SpvOpTypeInt && self->is_shader) {
        data.is_unsigned = spirv_word(self, type->op, 3) == 0 && !self->reflection.count;
    } else if (type->kind == SpvOpTypePointer) {
        data.kind = DATA_POINTER;
        data.space = spirv_space(spirv_storage(self, type));
    } else if (type->kind == SpvOpTypeImage) {
        data.kind = DATA_IMAGE;
        data.count = image_dimensions(self, type->op);
    } else if (type->kind == SpvOpTypeSampler) {
        data.kind = DATA_SAMPLER;
    }
    self->depth--;
    return entry->data = copy_type(self, data);
}

/* From here on, NULL means that the debug information does not tell. */
static const data_type *declared_data(lowering *self, const spirv_op *debug);

/* -1 if the operand is no count. */
static int64_t declared_number(lowering *self, const spirv_op *debug, uint32_t operand)
{
    const spirv_id *entry = spirv_known(self, spirv_debug_word(debug, operand));
    const spirv_op *op = entry ? entry->op : NULL;
    if (!op || op->code != SpvOpConstant || op->count < 4 || (op->count > 4 && op->words[4]))
        return -1;
    return op->words[3];
}

static const data_type *declared_number_type(lowering *self, int64_t bits, uint32_t encoding)
{
    bool is_float = encoding == OpenCLDebugInfo100Float;
    data_type data = {.size = (uint64_t)bits / 8,
                      .is_boolean = encoding == OpenCLDebugInfo100Boolean,
                      .is_unsigned = encoding == OpenCLDebugInfo100Unsigned ||
                                     encoding == OpenCLDebugInfo100UnsignedChar ||
                                     encoding == OpenCLDebugInfo100Boolean};
    return spirv_number_type(bits, is_float, &data.scalar) ? copy_type(self, data) : NULL;
}

static const data_type *row_of(lowering *self, const data_type *element, int64_t count,
                               bool is_vector)
{
    if (!element || count < 0 || element->size > UINT32_MAX ||
        (is_vector && (element->kind != DATA_SCALAR || !count || count > SPIRV_MAX_COMPONENTS)))
        return NULL;
    uint64_t room = is_vector && count == 3 ? 4 : (uint64_t)count;
    return copy_type(self, (data_type){.kind = is_vector ? DATA_VECTOR : DATA_ARRAY,
                                       .size = room * element->size,
                                       .scalar = element->scalar,
                                       .is_unsigned = element->is_unsigned,
                                       .is_atomic = element->is_atomic,
                                       .count = (uint32_t)count,
                                       .element = element});
}

/* The counts may be followed by as many lower bounds, which OpenCL C does not have. */
static const data_type *declared_array(lowering *self, const spirv_op *debug)
{
    const data_type *data = declared_data(self, spirv_debug_link(self, debug, 0));
    uint32_t rank = 0;
    while (rank < SPIRV_MAX_COMPONENTS && declared_number(self, debug, 1 + rank) > 0)
        rank++;
    if (!rank)
        return NULL;
    for (; rank > 0; rank--)
        data = row_of(self, data, declared_number(self, debug, rank), false);
    return data;
}

static const data_type *declared_struct(lowering *self, const spirv_op *debug)
{
    int64_t bits = declared_number(self, debug, COMPOSITE_SIZE);
    if (bits <= 0 || debug->count <= DEBUG_OPERANDS + FIRST_MEMBER)
        return NULL;
    data_type data = {.kind = DATA_STRUCT,
                      .size = (uint64_t)bits / 8,
                      .count = debug->count - DEBUG_OPERANDS - FIRST_MEMBER};
    data_member *members = SPIRV_NEW(self, data_member, data.count);
    for (uint32_t i = 0; i < data.count; i++) {
        const spirv_op *member = spirv_debug_link(self, debug, FIRST_MEMBER + i);
        if (!member || spirv_debug_kind(member) != OpenCLDebugInfo100DebugTypeMember)
            return NULL;
        const data_type *type = declared_data(self, spirv_debug_link(self, member, 1));
        int64_t offset = declared_number(self, member, MEMBER_OFFSET);
        if (!type || offset < 0 || type->size > data.size ||
            (uint64_t)offset / 8 > data.size - type->size)
            return NULL;
        members[i] = (data_member){spirv_debug_name(self, member), (uint64_t)offset / 8, type};
    }
    data.members = members;
    return copy_type(self, data);
}

static const data_type *declared_qualified(lowering *self, const spirv_op *debug)
{
    const data_type *base = declared_data(self, spirv_debug_link(self, debug, 0));
    if (!base || spirv_debug_word(debug, 1) != OpenCLDebugInfo100AtomicType)
        return base;
    data_type *atomic = copy_type(self, *base);
    atomic->is_atomic = true;
    return atomic;
}

static const data_type *build_declared(lowering *self, const spirv_op *debug)
{
    switch (spirv_debug_kind(debug)) {
    case OpenCLDebugInfo100DebugTypeBasic:
        return declared_number_type(self, declared_number(self, debug, 1),
                                    spirv_debug_word(debug, 2));
    case OpenCLDebugInfo100DebugTypeEnum:
        return declared_number_type(self, declared_number(self, debug, ENUM_SIZE),
                                    OpenCLDebugInfo100Signed);
    case OpenCLDebugInfo100DebugTypePointer:
        return copy_type(self,
                         (data_type){.kind = DATA_POINTER,
                                     .size = program_type_size(TYPE_POINTER),
                                     .scalar = TYPE_POINTER,
                                     .space = spirv_space(spirv_debug_word(debug, 1) & 0xff)});
    case OpenCLDebugInfo100DebugTypeQualifier:
        return declared_qualified(self, debug);
    case OpenCLDebugInfo100DebugTypedef:
        return declared_data(self, spirv_debug_link(self, debug, 1));
    case OpenCLDebugInfo100DebugTypeVector:
        return row_of(self, declared_data(self, spirv_debug_link(self, debug, 0)),
                      spirv_debug_word(debug, 1), true);
    case OpenCLDebugInfo100DebugTypeArray:
        return declared_array(self, debug);
    case OpenCLDebugInfo100DebugTypeComposite:
        return declared_struct(self, debug);
    default:
        return NULL;
    }
}

static const data_type *declared_data(lowering *self, const spirv_op *debug)
{
    if (!debug)
        return NULL;
    spirv_id *entry = spirv_entry(self, debug->result);
    if (!entry->data) {
        spirv_descend(self);
        entry->data = build_declared(self, debug);
        self->depth--;
    }
    return entry->data;
}

static const data_type *best_data(lowering *self, const spirv_op *debug, const spirv_type *type)
{
    const data_type *plain = plain_data(self, type);
    if (plain->kind == DATA_IMAGE || plain->kind == DATA_SAMPLER)
        return plain;
    const data_type *declared = declared_data(self, debug);
    return declared && declared->size == type->size ? declared : plain;
}

static const spirv_op *debug_type_of(lowering *self, uint32_t id)
{
    const spirv_op *debug = spirv_entry(self, id)->debug;
    return debug ? spirv_debug_link(self, debug, VARIABLE_TYPE) : NULL;
}

const data_type *spirv_variable_data(lowering *self, uint32_t id, const spirv_type *type)
{
    return best_data(self, debug_type_of(self, id), type);
}

static const spirv_op *declared_pointee(lowering *self, const spirv_op *debug)
{
    for (int depth = 0; debug && depth < SPIRV_MAX_DEPTH; depth++) {
        uint32_t kind = spirv_debug_kind(debug);
        if (kind == OpenCLDebugInfo100DebugTypePointer)
            return spirv_debug_link(self, debug, 0);
        debug = spirv_debug_link(self, debug, kind == OpenCLDebugInfo100DebugTypedef ? 1 : 0);
    }
    return NULL;
}

/* Follows a pointer to bytes through casts and through its variable, to the first other type. */
static const spirv_type *type_cast_to(lowering *self, const spirv_op *parameter,
                                      const spirv_type *bytes)
{
    index_map copies = {0};
    const spirv_op *end = self->ops.items + self->ops.count;
    for (const spirv_op *op = parameter; op < end && op->code != SpvOpFunctionEnd; op++) {
        bool is_store = op->code == SpvOpStore;
        bool passes_on = is_store || op->code == SpvOpLoad || spirv_is_pointer_cast(op->code) ||
                         op->code == SpvOpGenericCastToPtrExplicit;
        uint32_t from = passes_on ? spirv_word(self, op, is_store ? 2 : 3) : 0;
        if (op != parameter && index_map_find(&copies, &from, sizeof from) == NO_INDEX)
            continue;
        const spirv_type *type = spirv_type_of_value(self, is_store ? from : op->result);
        if (type->kind != SpvOpTypePointer)
            continue;
        if (op->code == SpvOpBitcast && spirv_pointee(self, type)->size > 1)
            return spirv_pointee(self, type);
        uint32_t to = is_store ? op->words[1] : op->result;
        if (index_map_add(&copies, self->mem, &to, sizeof to) == NO_INDEX)
            ir_allocated(self->ir, NULL);
    }
    return bytes;
}

/* Marks an integer, or a vector of them, as unsigned. */
static const data_type *with_sign(lowering *self, const data_type *type, bool is_unsigned)
{
    if (!is_unsigned || (type->kind != DATA_SCALAR && type->kind != DATA_VECTOR))
        return type;
    data_type *data = copy_type(self, *type);
    data->is_unsigned = true;
    data->element = type->element ? with_sign(self, type->element, true) : NULL;
    return data;
}

const data_type *spirv_parameter_data(lowering *self, const spirv_op *parameter, bool is_unsigned)
{
    const spirv_type *type = spirv_type_of(self, parameter->type);
    const spirv_op *debug = debug_type_of(self, parameter->result);
    spirv_decorations decorated = spirv_entry(self, parameter->result)->decorated;
    if (type->kind == SpvOpTypeStruct || type->kind == SpvOpTypeArray)
        spirv_fail(self, ERROR_UNSUPPORTED, "a kernel's struct parameter must be a ByVal pointer");
    if (type->kind != SpvOpTypePointer)
        return with_sign(self, best_data(self, debug, type), is_unsigned || decorated.is_unsigned);
    const spirv_type *pointee = spirv_pointee(self, type);
    if (decorated.is_by_value)
        return best_data(self, debug, pointee);
    debug = declared_pointee(self, debug);
    const spirv_type *written = pointee;
    if (pointee->kind == SpvOpTypeInt && pointee->size == 1 && !declared_data(self, debug))
        pointee = type_cast_to(self, parameter, pointee);
    data_type *pointer = copy_type(self, *plain_data(self, type));
    pointer->element = pointee->size ? with_sign(self, best_data(self, debug, pointee),
                                                 is_unsigned && pointee == written)
                                     : NULL;
    return pointer;
}
