/* What is particular to a shader's accesses: their tags, and the values that come from its launch.
 *
 * A module of the GLSL450 memory model is read as the Vulkan one would have it. Accesses to shared
 * and to coherent variables are available and visible, and a control barrier acquires whatever a
 * memory barrier of the group has released before it. That is how GLSL orders a buffer within a
 * group: `memoryBarrierBuffer(); barrier();` needs no second memory barrier. */
#include "worker/front/spirv/private.h"

#include <spirv/unified1/NonSemanticClspvReflection.h>

enum { MOST_STEPS = 64 };

typedef struct {
    const spirv_op *base;  /* a variable, or whatever else the pointer comes from */
    const spirv_op *chain; /* the one that starts there, or NULL */
} pointer_origin;

static pointer_origin origin_of(lowering *self, uint32_t pointer)
{
    pointer_origin found = {spirv_definition(self, pointer)};
    for (int i = 0; i < MOST_STEPS && spirv_derives_pointer(found.base->code); i++)
        found = (pointer_origin){spirv_source_of(self, found.base, 3),
                                 spirv_is_chain(found.base->code) ? found.base : found.chain};
    return found;
}

static SpvStorageClass storage_at(lowering *self, pointer_origin origin)
{
    return spirv_storage(self, spirv_type_of_value(self, origin.base->result));
}

static uint32_t class_tag(SpvStorageClass storage)
{
    if (storage == SpvStorageClassWorkgroup)
        return TAG_CLASS_0 << 1;
    return storage == SpvStorageClassOutput ? TAG_CLASS_0 << 3 : TAG_CLASS_0;
}

/* The member of its block that a pointer leads into, with the variable's own qualifiers. */
static spirv_member_notes qualifiers_at(lowering *self, pointer_origin origin)
{
    const spirv_type *block = spirv_pointee(self, spirv_type_of_value(self, origin.base->result));
    uint32_t word = 4;
    for (; block->element; block = block->element) /* an array of descriptors */
        word++;
    const spirv_op *chain = origin.chain;
    bool has_index = chain && chain->count > word && spirv_is_constant(self, chain->words[word]);
    spirv_member_notes notes = spirv_member(
        self, block->op, has_index ? (uint32_t)spirv_constant_bits(self, chain->words[word]) : 0);
    const spirv_decorations *whole = &spirv_entry(self, origin.base->result)->decorated;
    notes.is_coherent |= whole->is_coherent;
    notes.is_read_only |= whole->is_read_only;
    return notes;
}

/* glslang refuses such a write itself, but a module need not come from there. */
static void check_writable(lowering *self, uint32_t pointer)
{
    pointer_origin origin = origin_of(self, pointer);
    SpvStorageClass storage = storage_at(self, origin);
    if (storage == SpvStorageClassPushConstant ||
        (spirv_space(storage) == SPACE_GLOBAL && qualifiers_at(self, origin).is_read_only))
        spirv_fail(self, ERROR_SYNTAX, "this writes to `%s`, which is read-only",
                   spirv_source_name(self, origin.base->result));
}

/* A pointer that does not come straight from a variable may reach any. */
static void note_private_access(lowering *self, pointer_origin origin, SpvStorageClass storage)
{
    const program *code = &self->module->code;
    uint32_t number = spirv_entry(self, origin.base->result)->number;
    if (origin.base->code == SpvOpVariable && number)
        code->objects.items[program_holder(code, number - 1)].is_incoherent = true;
    else if (spirv_space(storage) != SPACE_PRIVATE)
        for (size_t i = 0; i < code->objects.count; i++, ir_step(self->ir))
            code->objects.items[i].is_incoherent |=
                code->objects.items[i].space == spirv_space(storage);
}

void spirv_tag_access(lowering *self, uint32_t pointer, uint32_t first_operand)
{
    pointer_origin origin = origin_of(self, pointer);
    SpvStorageClass storage = storage_at(self, origin);
    uint32_t mask = first_operand < self->op->count ? self->op->words[first_operand] : 0;
    memory_scope domain = SCOPE_NONE;
    if (mask & (SpvMemoryAccessMakePointerAvailableMask | SpvMemoryAccessMakePointerVisibleMask))
        domain = spirv_scope_of(spirv_constant_operand(
            self, first_operand + 1 + !!(mask & SpvMemoryAccessAlignedMask)));
    else if (self->has_old_model && storage == SpvStorageClassWorkgroup)
        domain = SCOPE_WORK_GROUP;
    else if (self->has_old_model && qualifiers_at(self, origin).is_coherent)
        domain = SCOPE_DEVICE;
    self->access_tags = class_tag(storage) | domain * TAG_DOMAIN;
    if (domain > SCOPE_WORK_ITEM)
        self->access_tags |= TAG_AVAILABLE | TAG_VISIBLE;
    if (domain || mask & SpvMemoryAccessNonPrivatePointerMask)
        self->access_tags |= TAG_NON_PRIVATE;
    else
        note_private_access(self, origin, storage);
}

static uint32_t semantics_tags(uint32_t semantics)
{
    static const uint32_t tags[][2] = {
        {SpvMemorySemanticsUniformMemoryMask, TAG_SEMANTICS_0},
        {SpvMemorySemanticsWorkgroupMemoryMask, TAG_SEMANTICS_0 << 1},
        {SpvMemorySemanticsImageMemoryMask, TAG_SEMANTICS_0 << 2},
        {SpvMemorySemanticsOutputMemoryMask, TAG_SEMANTICS_0 << 3},
        {SpvMemorySemanticsMakeAvailableMask, TAG_MAKES_AVAILABLE},
        {SpvMemorySemanticsMakeVisibleMask, TAG_MAKES_VISIBLE},
    };
    uint32_t found = 0;
    for (size_t i = 0; i < sizeof tags / sizeof *tags; i++)
        found |= semantics & tags[i][0] ? tags[i][1] : 0;
    return found;
}

/* Vulkan takes seq_cst as acq_rel. */
static uint8_t order_of(uint32_t semantics)
{
    memory_ordering order = spirv_order_of(semantics);
    return order == ORDER_SEQ_CST ? ORDER_ACQ_REL : order;
}

static uint8_t regions_of(uint32_t tags)
{
    return (tags & TAG_SEMANTICS_0 ? REGION_GLOBAL : 0) |
           (tags & TAG_SEMANTICS_0 << 1 ? REGION_LOCAL : 0);
}

static void acquire_after(lowering *self, const instruction *barrier)
{
    uint32_t tags =
        semantics_tags(self->fence_semantics) & (TAG_SEMANTICS_0 | TAG_SEMANTICS_0 << 1);
    uint32_t own = barrier->order == ORDER_ACQ_REL ? barrier->tags & TAG_SEMANTICS : 0;
    /* It names the barrier's own classes too, so that one chain of happens-before can order both.
     */
    if (tags & ~own)
        ir_emit(self->ir, (instruction){OP_FENCE, .order = ORDER_ACQUIRE, .scope = barrier->group,
                                        .regions = regions_of(tags | own), .tags = tags | own});
}

/* `scope` and `semantics` index the instruction's words. An atomic's pointer comes before them. */
void spirv_emit_in_shader(lowering *self, instruction step, uint32_t scope, uint32_t semantics)
{
    uint32_t bits = (uint32_t)spirv_constant_operand(self, semantics);
    step.scope = spirv_scope_of(spirv_constant_operand(self, scope));
    step.order = order_of(bits);
    step.tags = semantics_tags(bits);
    if (step.op == OP_COMPARE_EXCHANGE)
        step.failure_order = order_of((uint32_t)spirv_constant_operand(self, semantics + 1));
    if (opcode_has(step.op, OPCODE_WRITES))
        check_writable(self, self->op->words[scope - 1]);
    if (opcode_has(step.op, OPCODE_ACCESS))
        step.tags |= class_tag(storage_at(self, origin_of(self, self->op->words[scope - 1]))) |
                     TAG_NON_PRIVATE | TAG_AVAILABLE | TAG_VISIBLE;
    else if (step.order != ORDER_RELAXED)
        step.regions = regions_of(step.tags);
    if (step.op != OP_FENCE || step.order != ORDER_RELAXED)
        ir_emit(self->ir, step);
    if (step.op == OP_BARRIER && self->has_old_model)
        acquire_after(self, &step);
}

/* A private variable's address and the launch's group size are no constants of the bytecode, so
 * they are computed at each use. */
bool spirv_shader_value(lowering *self, uint32_t id, spirv_value *value)
{
    const spirv_id *entry = spirv_entry(self, id);
    const spirv_op *size = self->launch_group_size;
    bool is_private = entry->op->code == SpvOpVariable && entry->number &&
                      self->module->code.objects.items[entry->number - 1].space == SPACE_PRIVATE;
    if (!is_private && (!size || entry->op != size))
        return false;
    *value = spirv_blank(self, spirv_type_of_value(self, id));
    for (uint32_t i = 0; i < value->count; i++)
        value->registers[i] =
            is_private ? ir_compute(self->ir, (instruction){OP_PRIVATE, .type = TYPE_POINTER,
                                                            .immediate = entry->number - 1})
                       : ir_query_in(self->ir, QUERY_ENQUEUED_LOCAL_SIZE, TYPE_I32, i);
    return true;
}

/* The register for a push constant in which clspv's runtime describes the launch, or NO_INDEX. */
static uint32_t launch_constant(lowering *self, uint64_t offset)
{
    for (size_t i = 0; i < self->reflection.count; i++) {
        const spirv_op *field = self->reflection.items[i];
        uint32_t kind = field->words[4];
        if (kind < NonSemanticClspvReflectionPushConstantGlobalOffset ||
            kind > NonSemanticClspvReflectionPushConstantRegionGroupOffset)
            continue;
        uint64_t within = offset - spirv_reflected(self, field, 0);
        uint32_t dimension = (uint32_t)(within / sizeof(uint32_t));
        if (within >= spirv_reflected(self, field, 1))
            continue;
        if (kind == NonSemanticClspvReflectionPushConstantEnqueuedLocalSize)
            return ir_query_in(self->ir, QUERY_ENQUEUED_LOCAL_SIZE, TYPE_I32, dimension);
        if (kind == NonSemanticClspvReflectionPushConstantGlobalSize)
            return ir_query_in(self->ir, QUERY_GLOBAL_SIZE, TYPE_I32, dimension);
        if (kind == NonSemanticClspvReflectionPushConstantNumWorkgroups)
            return ir_query_in(self->ir, QUERY_GROUP_COUNT, TYPE_I32, dimension);
        return ir_constant(self->ir, 0);
    }
    return NO_INDEX;
}

static bool lower_push_constant(lowering *self)
{
    const spirv_op *pointer = spirv_source_of(self, self->op, 3);
    uint64_t offset = 0;
    for (int i = 0; i < MOST_STEPS && spirv_is_chain(pointer->code); i++) {
        int64_t step = 0;
        if (!spirv_chain_offset(self, pointer, 3, &step))
            return false;
        offset += (uint64_t)step;
        pointer = spirv_source_of(self, pointer, 3);
    }
    if (pointer->code != SpvOpVariable || pointer->words[3] != SpvStorageClassPushConstant)
        return false;
    uint32_t address = spirv_pointer(self, 3);
    spirv_value result = spirv_result(self);
    for (uint32_t i = 0; i < result.count; i++) {
        spirv_lane lane = result.type->lanes[i];
        result.registers[i] = launch_constant(self, offset + lane.offset);
        if (result.registers[i] == NO_INDEX)
            result.registers[i] = builtin_load(self->ir, lane.scalar, address, lane.offset);
    }
    return true;
}

static void lower_array_length(lowering *self)
{
    const spirv_id *variable = spirv_entry(self, spirv_word(self, self->op, 3));
    if (!variable->op || variable->op->code != SpvOpVariable || !variable->number)
        spirv_unsupported(self, self->op);
    spirv_part array = spirv_part_of(self, spirv_pointee(self, spirv_operand_type(self, 3)),
                                     spirv_word(self, self->op, 4));
    uint32_t offset = ir_constant(self->ir, (int64_t)array.offset);
    uint32_t size = ir_query(self->ir, QUERY_OBJECT_SIZE, TYPE_I64, spirv_pointer(self, 3));
    /* Another block with the same binding may have made the buffer shorter than this one's head. */
    uint32_t bytes = ir_select(
        self->ir, TYPE_I64, ir_binary(self->ir, OP_LESS, TYPE_I64, offset, size),
        ir_binary(self->ir, OP_SUBTRACT, TYPE_I64, size, offset), ir_constant(self->ir, 0));
    uint32_t count = ir_function(self->ir, SpvOpUDiv, TYPE_I64, bytes,
                                 ir_constant(self->ir, (int64_t)array.type->stride));
    spirv_give(self, ir_convert(self->ir, SpvOpUConvert, TYPE_I32, TYPE_I64, count));
}

/* Each side has its own storage class, so it is a load and a store. */
static void lower_copy(lowering *self)
{
    const spirv_op *op = self->op;
    const spirv_type *from = spirv_pointee(self, spirv_operand_type(self, 2));
    if (op->count > 3 && op->words[3] & ~(SpvMemoryAccessAlignedMask | SpvMemoryAccessVolatileMask))
        spirv_fail(self, ERROR_UNSUPPORTED,
                   "OpCopyMemory with availability or visibility is not supported");
    for (uint32_t i = 0; i < spirv_lane_count(self, from); i++) {
        spirv_lane lane = from->lanes[i];
        spirv_tag_access(self, op->words[2], op->count);
        uint32_t value = builtin_load(self->ir, lane.scalar, spirv_pointer(self, 2), lane.offset);
        spirv_tag_access(self, op->words[1], op->count);
        spirv_store(self, lane.scalar, spirv_pointer(self, 1), lane.offset, value);
    }
}

bool spirv_lower_in_shader(lowering *self)
{
    const spirv_op *op = self->op;
    self->access_tags = 0;
    switch (op->code) {
    case SpvOpLoad:
        spirv_tag_access(self, spirv_word(self, op, 3), 4);
        return self->reflection.count > 0 && lower_push_constant(self);
    case SpvOpStore:
        check_writable(self, spirv_word(self, op, 1));
        spirv_tag_access(self, spirv_word(self, op, 1), 3);
        return false;
    case SpvOpArrayLength:
        lower_array_length(self);
        return true;
    case SpvOpCopyMemory:
        check_writable(self, spirv_word(self, op, 1));
        lower_copy(self);
        return true;
    case SpvOpCopyLogical: {
        spirv_value from = spirv_operand(self, 3), result = spirv_result(self);
        for (uint32_t i = 0; i < result.count; i++)
            result.registers[i] = spirv_at(self, from, i);
        return true;
    }
    default:
        return false;
    }
}
