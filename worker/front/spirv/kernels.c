/* Finds a module's kernels, and lowers all that they reach. */
#include "worker/front/spirv/private.h"
#include "worker/ir/verify.h"

static const error_info *keep_error(lowering *self)
{
    return ir_allocated(self->ir, arena_copy(self->mem, self->err, 1, sizeof *self->err));
}

/* llvm-spirv makes each entry point a wrapper, with no debug information, around the kernel. */
static const spirv_op *unwrapped(lowering *self, const spirv_op *function)
{
    const spirv_op *first = spirv_next(self, function), *label = first;
    uint32_t count = 0;
    for (; label->code == SpvOpFunctionParameter; label = spirv_next(self, label))
        count++;
    if (label->code != SpvOpLabel || spirv_entry(self, function->result)->debug)
        return function;
    const spirv_op *call = spirv_next(self, label);
    if (call->code != SpvOpFunctionCall || call->count != 4 + count ||
        spirv_next(self, call)->code != SpvOpReturn)
        return function;
    for (uint32_t i = 0; i < count; i++, first = spirv_next(self, first))
        if (call->words[4 + i] != first->result)
            return function;
    const spirv_op *callee = spirv_source_of(self, call, 3);
    bool is_same = callee->code == SpvOpFunction &&
                   spirv_word(self, callee, 4) == spirv_word(self, function, 4);
    return is_same ? callee : function;
}

static kernel_entry *last_kernel(const lowering *self)
{
    return &self->module->kernels.items[self->module->kernels.count - 1];
}

/* llvm-spirv can list a kernel's types in a string, as in "kernel_arg_type.k.int,uint*,". This
 * gives what follows the kernel's name, or "". */
static const char *listed_types(const lowering *self, const char *kernel)
{
    static const char prefix[] = "kernel_arg_type.";
    size_t length = strlen(kernel);
    for (size_t i = 0; i < self->ops.count && !self->ops.items[i].type; i++) {
        const spirv_op *op = &self->ops.items[i];
        const char *text = op->code == SpvOpString ? spirv_known(self, op->result)->name : "";
        if (strncmp(text, prefix, strlen(prefix)) != 0)
            continue;
        text += strlen(prefix);
        if (strncmp(text, kernel, length) == 0 && text[length] == '.')
            return text + length + 1;
    }
    return "";
}

/* Whether the next type of such a list is unsigned, or a vector of or pointer to such a type. */
static bool take_listed_sign(const char **list)
{
    static const char *const names[] = {"uchar", "ushort", "uint", "ulong", "unsigned"};
    const char *type = *list;
    *list += strcspn(type, ",");
    *list += **list == ',';
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strncmp(type, names[i], strlen(names[i])) != 0)
            continue;
        type += strlen(names[i]);
        return strchr(" *,", type[strspn(type, "0123456789")]) != NULL;
    }
    return false;
}

static void read_parameters(lowering *self, const spirv_op *entry_function)
{
    kernel_entry *kernel = last_kernel(self);
    const spirv_op *outer = spirv_next(self, entry_function);
    const spirv_op *inner = spirv_next(self, self->functions.items[kernel->function]);
    uint32_t first_register = 0;
    const char *types = listed_types(self, kernel->name);
    for (; inner->code == SpvOpFunctionParameter; inner = spirv_next(self, inner)) {
        if (outer->code != SpvOpFunctionParameter)
            spirv_malformed(self, "its parameters do not match its type");
        const spirv_id *named = spirv_entry(self, inner->result);
        kernel_parameter parameter = {
            .name = spirv_source_name(self, (named->debug || named->name ? inner : outer)->result),
            .id = spirv_assembly_name(self, outer->result),
            .type = spirv_parameter_data(self, inner, take_listed_sign(&types)),
            .first_register = first_register};
        uint32_t count = spirv_lane_count(self, spirv_type_of(self, inner->type));
        if (!count)
            spirv_malformed(self, "a parameter has no size");
        SPIRV_ADD(self, kernel->parameters, parameter);
        first_register += count;
        outer = spirv_next(self, outer);
    }
}

static void read_modes(lowering *self, const spirv_op *entry_function, kernel_entry *kernel)
{
    for (const spirv_op *op = self->ops.items; op < entry_function && !op->type; op++) {
        if (op->code != SpvOpExecutionMode || spirv_word(self, op, 1) != entry_function->result)
            continue;
        if (spirv_word(self, op, 2) == SpvExecutionModeSubgroupSize)
            kernel->required_sub_group = spirv_word(self, op, 3);
        for (uint32_t i = 0; op->words[2] == SpvExecutionModeLocalSize && i < 3; i++)
            kernel->required_local[i] = spirv_word(self, op, 3 + i);
    }
}

static void add_kernel(lowering *self, const spirv_op *entry_point)
{
    self->op = entry_point;
    if (spirv_word(self, entry_point, 1) !=
        (self->is_shader ? SpvExecutionModelGLCompute : SpvExecutionModelKernel))
        spirv_fail(self, ERROR_UNSUPPORTED,
                   "of a Shader module's entry points, only GLCompute is supported");
    const spirv_op *entry_function = spirv_source_of(self, entry_point, 2);
    const spirv_op *function = self->is_shader ? entry_function : unwrapped(self, entry_function);
    kernel_entry kernel = {.name = spirv_text(self, entry_point, 3),
                           .function = spirv_function_index(self, function),
                           .at = ir_position(self->ir, spirv_function_place(self, function))};
    const spirv_id *described = spirv_entry(self, function->result);
    if (!described->debug && !described->name)
        self->module->code.functions.items[kernel.function].name = kernel.name;
    read_modes(self, entry_function, &kernel);
    if (self->is_shader)
        spirv_read_group_size(self, entry_function, &kernel);
    SPIRV_ADD(self, self->module->kernels, kernel);
    if (self->is_shader ? !spirv_try(self, spirv_add_resources, entry_point)
                        : !spirv_try(self, read_parameters, entry_function))
        last_kernel(self)->problem = keep_error(self);
}

static void lower_functions(lowering *self)
{
    for (size_t i = 0; i < self->functions.count; i++)
        if (!spirv_try(self, spirv_lower_function, self->functions.items[i]))
            self->graph.items[i].problem = keep_error(self);
    ir_check_calls(self->ir, self->graph.items);
}

/* A guessed launch must have each dimension in which the shader fixes a size, or ties one. */
static void prepare_for_guesses(lowering *self, kernel_entry *kernel)
{
    for (uint32_t i = kernel->dimensions; i < 3; i++)
        if (kernel->open_local[i] ? kernel->open_local[i] <= i : kernel->required_local[i] > 1)
            kernel->dimensions = i + 1;
    self->module->binary =
        ir_allocated(self->ir, arena_copy(self->mem, self->binary, 1, sizeof *self->binary));
}

static void lower_module(lowering *self, const spirv_op *none)
{
    (void)none;
    spirv_read(self);
    spirv_read_debug(self);
    if (self->is_shader)
        spirv_read_shader(self);
    spirv_note_declarations(self);
    spirv_create_globals(self);
    if (self->is_shader)
        spirv_find_views(self);
    for (size_t i = 0; i < self->ops.count; i++)
        if (self->ops.items[i].code == SpvOpEntryPoint)
            add_kernel(self, &self->ops.items[i]);
    lower_functions(self);
    for (size_t i = 0; i < self->module->kernels.count; i++) {
        kernel_entry *kernel = &self->module->kernels.items[i];
        const ir_call_node *function = &self->graph.items[kernel->function];
        kernel->dimensions = function->dimensions ? function->dimensions : 1;
        if (!kernel->problem)
            kernel->problem = function->problem;
        if (kernel_has_open_local(kernel))
            prepare_for_guesses(self, kernel);
    }
}

bool spirv_lower(kernel_module *module, const spirv_binary *binary, double deadline, arena *mem,
                 error_info *err)
{
    *module = (kernel_module){.code = {.file = binary->file, .has_placement = true}};
    module->uniform_groups_reason = binary->uniform_groups_reason;
    error_info failure = {0};
    ir_builder builder = {&module->code, mem, &failure, .deadline = deadline};
    lowering self = {binary, module, mem, &failure, &builder};
    if (spirv_attempt(&self, lower_module, NULL))
        return verify_module(module, mem, err);
    *err = failure;
    return false;
}
