/* Names and places from debug information. It is optional, so malformed parts of it are ignored. */
#include "worker/front/spirv/debug.h"

#include <string.h>

enum {
    NAME_OPERAND = 0,
    SOURCE_OPERAND = 2,
    LINE_OPERAND = 3,
    PARENT_OPERAND = 5,
    GLOBAL_VARIABLE_OPERAND = 7,
    ARGUMENT_NUMBER_OPERAND = 7,
    FUNCTION_OPERAND = 9,
};

static const char *set_name(const lowering *self, const spirv_op *op)
{
    bool is_extended = op->code == SpvOpExtInst && op->count >= DEBUG_OPERANDS;
    const spirv_id *set = is_extended ? spirv_known(self, op->words[3]) : NULL;
    return set && set->op->code == SpvOpExtInstImport ? set->name : "";
}

static bool is_readable(const lowering *self, const spirv_op *op)
{
    const char *set = set_name(self, op);
    return strcmp(set, "OpenCL.DebugInfo.100") == 0 || strcmp(set, "SPIRV.debug") == 0;
}

bool spirv_is_debug(lowering *self, const spirv_op *op)
{
    const char *set = set_name(self, op);
    return is_readable(self, op) || strcmp(set, "DebugInfo") == 0 ||
           strncmp(set, "NonSemantic.", strlen("NonSemantic.")) == 0;
}

uint32_t spirv_debug_word(const spirv_op *op, uint32_t operand)
{
    return DEBUG_OPERANDS + operand < op->count ? op->words[DEBUG_OPERANDS + operand] : 0;
}

const spirv_op *spirv_debug_link(lowering *self, const spirv_op *op, uint32_t operand)
{
    const spirv_id *entry = spirv_known(self, spirv_debug_word(op, operand));
    return entry && is_readable(self, entry->op) ? entry->op : NULL;
}

const char *spirv_debug_name(lowering *self, const spirv_op *op)
{
    const spirv_id *entry = spirv_known(self, spirv_debug_word(op, NAME_OPERAND));
    return entry && entry->op->code == SpvOpString && entry->name[0] ? entry->name : NULL;
}

uint32_t spirv_declared_variable(lowering *self, const spirv_op *op)
{
    if (!is_readable(self, op) || spirv_debug_kind(op) != OpenCLDebugInfo100DebugDeclare)
        return 0;
    /* A parameter is declared after it has been given its value. */
    const spirv_op *local = spirv_debug_link(self, op, 0);
    const spirv_id *variable = spirv_known(self, spirv_debug_word(op, 1));
    if (!local || spirv_debug_word(local, ARGUMENT_NUMBER_OPERAND) || !variable ||
        variable->op->code != SpvOpVariable)
        return 0;
    return variable->op->result;
}

static void attach(lowering *self, uint32_t id, const spirv_op *debug)
{
    spirv_id *entry = spirv_known(self, id);
    if (entry && !entry->debug)
        entry->debug = debug;
}

static void attach_parameter(lowering *self, const spirv_op *local)
{
    uint32_t number = spirv_debug_word(local, ARGUMENT_NUMBER_OPERAND);
    const spirv_op *parent = spirv_debug_link(self, local, PARENT_OPERAND);
    if (!number || !parent || spirv_debug_kind(parent) != OpenCLDebugInfo100DebugFunction)
        return;
    const spirv_id *function = spirv_known(self, spirv_debug_word(parent, FUNCTION_OPERAND));
    if (!function || function->op->code != SpvOpFunction)
        return;
    const spirv_op *end = self->ops.items + self->ops.count;
    for (const spirv_op *op = function->op + 1; op < end && op->code != SpvOpLabel; op++) {
        if (op->code == SpvOpFunctionParameter && --number == 0) {
            attach(self, op->result, local);
            return;
        }
    }
}

static void read_declaration(lowering *self, const spirv_op *op)
{
    attach(self, spirv_debug_word(op, 1), spirv_debug_link(self, op, 0));
    uint32_t variable = spirv_declared_variable(self, op);
    if (variable)
        spirv_entry(self, variable)->is_declared = true;
}

void spirv_read_debug(lowering *self)
{
    for (size_t i = 0; i < self->ops.count; i++) {
        const spirv_op *op = &self->ops.items[i];
        if (!is_readable(self, op))
            continue;
        uint32_t kind = spirv_debug_kind(op);
        if (kind == OpenCLDebugInfo100DebugGlobalVariable)
            attach(self, spirv_debug_word(op, GLOBAL_VARIABLE_OPERAND), op);
        else if (kind == OpenCLDebugInfo100DebugFunction)
            attach(self, spirv_debug_word(op, FUNCTION_OPERAND), op);
        else if (kind == OpenCLDebugInfo100DebugDeclare)
            read_declaration(self, op);
    }
    /* Parameters are matched by number only where nothing above has named them, because a hidden
     * parameter for a result shifts the numbers. */
    for (size_t i = 0; i < self->ops.count; i++) {
        const spirv_op *op = &self->ops.items[i];
        if (is_readable(self, op) && spirv_debug_kind(op) == OpenCLDebugInfo100DebugLocalVariable)
            attach_parameter(self, op);
    }
}

const char *spirv_assembly_name(lowering *self, uint32_t id)
{
    const char *const *names = self->binary->id_names;
    return ir_allocated(self->ir, names && names[id] ? arena_format(self->mem, "%s", names[id])
                                                     : arena_format(self->mem, "%%%u", id));
}

/* clang calls a kernel's variable `kernel.name`, and the copy of a parameter `name.addr`. */
static const char *undecorated(lowering *self, const spirv_op *variable, const char *name)
{
    const char *dot = strchr(name, '.');
    if (!dot || dot == name || !dot[1])
        return name;
    if (strcmp(dot, ".addr") == 0)
        return ir_allocated(self->ir, arena_string(self->mem, name, (size_t)(dot - name)));
    return spirv_word(self, variable, 3) == SpvStorageClassFunction ? name : dot + 1;
}

const char *spirv_source_name(lowering *self, uint32_t id)
{
    const spirv_op *op = spirv_definition(self, id);
    const spirv_id *entry = spirv_entry(self, id);
    const char *name = entry->debug ? spirv_debug_name(self, entry->debug) : NULL;
    if (name)
        return name;
    name = entry->name && entry->name[0] ? entry->name : entry->decorated.linkage_name;
    if (!name || !name[0])
        return spirv_assembly_name(self, id);
    return op->code == SpvOpVariable ? undecorated(self, op, name) : name;
}

ir_place spirv_function_place(lowering *self, const spirv_op *function)
{
    const spirv_op *debug = spirv_entry(self, function->result)->debug;
    const spirv_op *source = debug ? spirv_debug_link(self, debug, SOURCE_OPERAND) : NULL;
    if (!source || !spirv_known(self, spirv_debug_word(source, 0)))
        return function->place;
    return (ir_place){.line = spirv_debug_word(debug, LINE_OPERAND),
                      .file = spirv_file(self, spirv_debug_word(source, 0))};
}
