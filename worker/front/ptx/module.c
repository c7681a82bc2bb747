/* Lowers a whole module. */
#include "worker/front/ptx/private.h"
#include "worker/ir/verify.h"

static void add_kernel(ptx_reader *self, ptx_function *function)
{
    kernel_entry entry = {.name = ptx_demangle(self, function->name).name,
                          .at = ir_position(self->ir, ptx_function_place(self, function)),
                          .dimensions = 1,
                          .largest_group = function->largest_size,
                          .sub_group_sizes = PTX_WARP_SIZE};
    memcpy(entry.required_local, function->required_size, sizeof entry.required_local);
    entry.symbol = strcmp(entry.name, function->name) != 0 ? function->name : NULL;
    function->kernel = (uint32_t)self->module->kernels.count;
    PTX_ADD(self, self->module->kernels, entry);
    ptx_declare_parameters(self, function);
}

/* Kernels of one name get their parameters' types, or with `by_symbol` their symbols. */
static void tell_apart(ptx_reader *self, bool by_symbol)
{
    size_t count = self->module->kernels.count;
    kernel_entry *kernels = self->module->kernels.items;
    index_map names = {0};
    uint32_t *indices = PTX_NEW(self, uint32_t, count), *uses = PTX_NEW(self, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        uses[indices[i] = ptx_index(self, &names, kernels[i].name, strlen(kernels[i].name))]++;
    for (size_t i = 0; i < count; i++)
        if (uses[indices[i]] > 1 && kernels[i].symbol)
            kernels[i].name = by_symbol ? kernels[i].symbol
                                        : PTX_FORMAT(self, "%s%s", kernels[i].name,
                                                     ptx_demangle(self, kernels[i].symbol).list);
}

static void lower_module(ptx_reader *self, const source_text *source)
{
    ptx_scan(self, source->text, source->size);
    ptx_parse_module(self);
    ptx_resolve_sources(self);
    ptx_read_debug(self);
    ptx_survey(self);
    ptx_flow_build(self);
    for (size_t i = 0; i < self->functions.count; i++)
        if (self->functions.items[i].is_kernel && self->functions.items[i].is_defined)
            add_kernel(self, &self->functions.items[i]);
    tell_apart(self, false);
    tell_apart(self, true);
    ptx_flow_solve(self);
    ptx_create_objects(self);
    for (uint32_t i = 0; i < self->functions.count; i++) {
        const ptx_function *function = &self->functions.items[i];
        if (!function->is_kernel || !function->is_defined)
            continue;
        ptx_lower_function(self, i);
        self->module->kernels.items[function->kernel].function = function->index;
        self->module->kernels.items[function->kernel].problem = function->problem;
    }
}

static bool attempt(ir_builder *ir, kernel_module *module, const source_text *source)
{
    if (setjmp(*ir->escape))
        return false;
    ptx_reader reader;
    ptx_start(&reader, ir);
    reader.module = module;
    lower_module(&reader, source);
    return true;
}

bool ptx_lower(kernel_module *module, const source_text *source, double deadline, arena *mem,
               error_info *err)
{
    *module = (kernel_module){.code = {.file = source->name,
                                       .family = FAMILY_PTX,
                                       .language = LANGUAGE_PTX,
                                       .has_placement = true},
                              .uniform_groups_reason = "PTX"};
    error_info failure = {0};
    jmp_buf escape;
    ir_builder builder = {&module->code, mem, &failure, &escape, deadline};
    source_text text = source_without_bom(source);
    if (attempt(&builder, module, &text))
        return verify_module(module, mem, err);
    *err = failure;
    return false;
}
