/* Splits a module into instructions, and indexes its ids with their names and decorations. */
#define SPV_ENABLE_UTILITY_CODE
#include "worker/front/spirv/private.h"

#include <string.h>

/* The header defines it inline, and leaves the external definition to its user. */
/* NOLINTNEXTLINE(readability-redundant-declaration) */
extern inline void SpvHasResultAndType(SpvOp opcode, bool *hasResult, bool *hasResultType);

enum { HEADER_WORDS = 5, BOUND_WORD = 3, MAX_BOUND = 4194303 };

uint32_t spirv_word(lowering *self, const spirv_op *op, uint32_t index)
{
    if (index >= op->count)
        spirv_malformed(self, "an operand is missing");
    return op->words[index];
}

const char *spirv_text(lowering *self, const spirv_op *op, uint32_t index)
{
    spirv_word(self, op, index);
    size_t room = (size_t)(op->count - index) * 4;
    char *text = SPIRV_NEW(self, char, room);
    for (size_t i = 0; i < room; i++)
        text[i] = (char)(op->words[index + i / 4] >> (i % 4 * 8));
    source_make_printable(text);
    return text;
}

spirv_id *spirv_entry(lowering *self, uint32_t id)
{
    ir_step(self->ir);
    if (id == 0 || id >= self->bound)
        spirv_malformed(self, "an id is outside the module's bound");
    if (!self->ids[id])
        self->ids[id] = ir_allocated(self->ir, ARENA_NEW(self->mem, spirv_id, 1));
    return self->ids[id];
}

spirv_id *spirv_known(const lowering *self, uint32_t id)
{
    return id < self->bound && self->ids[id] && self->ids[id]->op ? self->ids[id] : NULL;
}

const spirv_op *spirv_definition(lowering *self, uint32_t id)
{
    const spirv_op *op = spirv_entry(self, id)->op;
    if (!op)
        spirv_fail(self, ERROR_SYNTAX, "malformed SPIR-V: %s is used but never defined",
                   spirv_assembly_name(self, id));
    return op;
}

const spirv_op *spirv_source_of(lowering *self, const spirv_op *op, uint32_t index)
{
    return spirv_definition(self, spirv_word(self, op, index));
}

uint16_t spirv_file(lowering *self, uint32_t string)
{
    spirv_id *entry = spirv_entry(self, string);
    program *code = &self->module->code;
    if (self->binary->has_one_file || !entry->op || entry->op->code != SpvOpString ||
        !entry->name[0] || strcmp(entry->name, code->file) == 0)
        return 0;
    if (entry->number)
        return (uint16_t)entry->number;
    if (code->headers.count == UINT16_MAX)
        spirv_fail(self, ERROR_LIMIT, "the module names more than %d source files", UINT16_MAX);
    SPIRV_ADD(self, code->headers, entry->name);
    entry->number = (uint32_t)code->headers.count;
    return (uint16_t)entry->number;
}

static const uint32_t *native_words(lowering *self)
{
    const spirv_binary *binary = self->binary;
    if (binary->word_count < HEADER_WORDS)
        spirv_malformed(self, "the module is shorter than its header");
    if (binary->words[0] == SpvMagicNumber)
        return binary->words;
    if (__builtin_bswap32(binary->words[0]) != SpvMagicNumber)
        spirv_malformed(self, "the module does not start with the magic number");
    uint32_t *words = SPIRV_NEW(self, uint32_t, binary->word_count);
    for (size_t i = 0; i < binary->word_count; i++)
        words[i] = __builtin_bswap32(binary->words[i]);
    return words;
}

static void split(lowering *self, const uint32_t *words)
{
    size_t total = self->binary->word_count;
    for (size_t at = HEADER_WORDS; at < total;) {
        spirv_op op = {.words = words + at,
                       .count = words[at] >> SpvWordCountShift,
                       .code = words[at] & SpvOpCodeMask};
        if (op.count == 0 || op.count > total - at)
            spirv_fail(self, ERROR_SYNTAX,
                       "malformed SPIR-V: the instruction at word %zu is empty or cut short", at);
        if (self->binary->lines)
            op.place.line = self->binary->lines[self->ops.count];
        SPIRV_ADD(self, self->ops, op);
        at += op.count;
    }
}

static void define(lowering *self, spirv_op *op)
{
    bool has_result, has_type;
    SpvHasResultAndType(op->code, &has_result, &has_type);
    if (has_type)
        op->type = spirv_word(self, op, 1);
    if (!has_result)
        return;
    op->result = spirv_word(self, op, has_type ? 2 : 1);
    spirv_id *entry = spirv_entry(self, op->result);
    if (entry->op)
        spirv_malformed(self, "its id is defined twice");
    entry->op = op;
    if (op->code == SpvOpString || op->code == SpvOpExtInstImport)
        entry->name = spirv_text(self, op, 2);
}

/* Applies an OpDecorate to an id, which is its own target or a member of the group that is. */
static void decorate(lowering *self, uint32_t id, const spirv_op *op)
{
    spirv_decorations *target = &spirv_entry(self, id)->decorated;
    SpvDecoration kind = spirv_word(self, op, 2);
    target->is_builtin |= kind == SpvDecorationBuiltIn;
    target->is_packed |= kind == SpvDecorationCPacked;
    target->is_constant |= kind == SpvDecorationConstant;
    target->must_not_wrap |= kind == SpvDecorationNoSignedWrap;
    target->conversion |= kind == SpvDecorationSaturatedConversion ? SCALAR_SATURATES : 0;
    if (kind == SpvDecorationBuiltIn) {
        target->builtin = spirv_word(self, op, 3);
    } else if (kind == SpvDecorationFuncParamAttr) {
        target->is_by_value |= spirv_word(self, op, 3) == SpvFunctionParameterAttributeByVal;
        target->is_returned |= op->words[3] == SpvFunctionParameterAttributeSret;
        target->is_unsigned |= op->words[3] == SpvFunctionParameterAttributeZext;
    } else if (kind == SpvDecorationFPRoundingMode) {
        if (spirv_word(self, op, 3) > SpvFPRoundingModeRTN)
            spirv_malformed(self, "there is no such rounding mode");
        target->conversion = (target->conversion & SCALAR_SATURATES) | (op->words[3] + 1);
    } else if (kind == SpvDecorationLinkageAttributes) {
        target->linkage_name = spirv_text(self, op, 3);
    }
    if (self->is_shader)
        spirv_decorate_in_shader(self, target, op);
}

static void decorate_as_group(lowering *self, const spirv_op *op)
{
    const spirv_id *group = spirv_entry(self, spirv_word(self, op, 1));
    for (uint32_t i = 2; i < op->count; i++)
        for (size_t k = 0; k < group->decorations.count; k++)
            decorate(self, op->words[i], group->decorations.items[k]);
}

static void read_memory_model(lowering *self, const spirv_op *op)
{
    self->is_shader = spirv_word(self, op, 2) != SpvMemoryModelOpenCL;
    self->has_old_model = op->words[2] != SpvMemoryModelVulkan;
    self->module->code.family = self->is_shader ? FAMILY_VULKAN : FAMILY_OPENCL;
    if (self->is_shader && op->words[1] != SpvAddressingModelLogical)
        spirv_fail(self, ERROR_UNSUPPORTED, "a shader with physical addresses is not supported");
    self->has_short_addresses = op->words[1] == SpvAddressingModelPhysical32;
}

static bool allows_shuffles(uint32_t capability)
{
    return capability == SpvCapabilityGroupNonUniformShuffle ||
           capability == SpvCapabilityGroupNonUniformShuffleRelative ||
           capability == SpvCapabilitySubgroupShuffleINTEL;
}

static void annotate(lowering *self, const spirv_op *op)
{
    if (op->code == SpvOpName)
        spirv_entry(self, spirv_word(self, op, 1))->name = spirv_text(self, op, 2);
    else if (op->code == SpvOpDecorate)
        decorate(self, spirv_word(self, op, 1), op);
    else if (op->code == SpvOpGroupDecorate)
        decorate_as_group(self, op);
    else if (op->code == SpvOpMemoryModel)
        read_memory_model(self, op);
    else if (op->code == SpvOpCapability)
        self->has_shuffles |= allows_shuffles(spirv_word(self, op, 1));
    if (op->code == SpvOpDecorate)
        SPIRV_ADD(self, spirv_entry(self, op->words[1])->decorations, op);
    if (self->is_shader)
        spirv_annotate_shader(self, op);
}

/* Code that a compiler adds has no line of its own. Unless the assembly can supply one, it takes
 * that of the code before it. */
static ir_place follow_lines(lowering *self, const spirv_op *op, ir_place current)
{
    if (op->code == SpvOpLine && spirv_word(self, op, 2))
        return (ir_place){op->words[2], spirv_word(self, op, 3), spirv_file(self, op->words[1])};
    if (op->code == SpvOpFunctionEnd || (op->code == SpvOpNoLine && self->binary->lines))
        return (ir_place){0};
    return current;
}

void spirv_read(lowering *self)
{
    const uint32_t *words = native_words(self);
    self->bound = words[BOUND_WORD];
    if (self->bound > MAX_BOUND)
        spirv_fail(self, ERROR_LIMIT, "the module has more than %d ids", MAX_BOUND);
    self->ids = SPIRV_NEW(self, spirv_id *, self->bound);
    split(self, words);
    ir_place place = {0};
    bool in_function = false;
    for (size_t i = 0; i < self->ops.count; i++) {
        spirv_op *op = &self->ops.items[i];
        self->op = op;
        place = follow_lines(self, op, place);
        if (place.line)
            op->place = place;
        define(self, op);
        annotate(self, op);
        in_function = op->code == SpvOpFunction || (in_function && op->code != SpvOpFunctionEnd);
    }
    if (in_function)
        spirv_malformed(self, "the module ends inside a function");
    self->op = NULL;
}
