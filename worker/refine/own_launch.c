#include "worker/refine/own_launch.h"

#include "worker/front/directives/forms.h"

#include <inttypes.h>
#include <string.h>

static bool warn(binding *second, source_pos at, const char *message, error_info *err)
{
    return (message &&
            LIST_ADD(second->request.mem, second->warnings, (result_warning){message, at})) ||
           error_no_memory(err);
}

static bool take_sizes(binding *second, const binding *stated, const binding *first,
                       error_info *err)
{
    const check_options *options = first->request.options;
    if (!second->sub_group && !options->sub_group)
        second->sub_group = stated->sub_group;
    second->base.lanes_converge |= stated->base.lanes_converge;
    if (stated->base.resident && !options->resident)
        second->base.resident = stated->base.resident;
    bool takes_local = !second->base.kernel->required_local[0] && !options->local.dimensions;
    if (takes_local)
        second->local = stated->local;
    bool is_overruled =
        stated->local.dimensions && second->local.dimensions && !options->local.dimensions &&
        memcmp(stated->local.sizes, second->local.sizes, sizeof second->local.sizes) != 0;
    if (is_overruled &&
        !warn(second, stated->sizes_at,
              "this local size is not used, since the kernel requires another", err))
        return false;
    if (!stated->global.dimensions || options->global.dimensions ||
        (first->global.dimensions &&
         memcmp(stated->global.sizes, first->global.sizes, sizeof first->global.sizes) == 0))
        return true;
    for (uint32_t i = 0; takes_local && first->global.dimensions && i < stated->local.dimensions;
         i++)
        if (first->global.sizes[i] % stated->local.sizes[i] != 0 &&
            (!first->local.dimensions || first->local.sizes[i] != stated->local.sizes[i]))
            return error_set(err, ERROR_USAGE, stated->sizes_at,
                             "groups of %" PRIu32 " do not divide the global size %" PRIu32
                             " of %s; give both versions one global size",
                             stated->local.sizes[i], first->global.sizes[i], first->base.code.file);
    return warn(second, stated->sizes_at,
                arena_format(second->request.mem,
                             "this global size is not used, since both versions get that of %s",
                             first->base.code.file),
                err);
}

/* Rejects the sizes that `check` would. Those that no directive gives are passed as options. */
static bool check_sizes(const binding *second, const configuration *own, const binding *first,
                        error_info *err)
{
    binding_request request = second->request;
    check_options *options = arena_copy(request.mem, request.options, 1, sizeof *options);
    configuration sizes = {own->kernel, own->at};
    bool ok = options != NULL;
    for (size_t i = 0; ok && i < own->lines.count; i++) {
        const directive *line = &own->lines.items[i];
        ok = (line->kind != DIRECTIVE_LAUNCH && line->kind != DIRECTIVE_CONFIG) ||
             LIST_ADD(request.mem, sizes.lines, *line);
    }
    if (!ok)
        return error_no_memory(err);
    const check_options *given = first->request.options;
    options->max_work_items = given->max_work_items;
    options->global = first->global;
    options->sub_group = second->sub_group ? second->sub_group : given->sub_group;
    options->local = second->local.dimensions ? second->local : given->local;
    if (request.kernel->required_local[0] && options->local.dimensions)
        options->local.dimensions = 3;
    request.config = &sizes;
    request.options = options;
    return sizes.lines.count == 0 || directives_bind(&(binding){0}, &request, err);
}

static bool has_line(const configuration *config, const directive *wanted)
{
    for (size_t i = 0; i < config->lines.count; i++)
        if (config->lines.items[i].kind == wanted->kind &&
            strcmp(config->lines.items[i].text, wanted->text) == 0)
            return true;
    return false;
}

static bool is_local_buffer(const bound_parameter *parameter)
{
    const data_type *type = parameter->declared->type;
    return type->kind == DATA_POINTER && type->space == SPACE_LOCAL;
}

static void take_local_buffers(binding *second, const binding *stated, const binding *first)
{
    for (size_t i = 0; i < second->parameter_count && i < first->parameter_count; i++) {
        const bound_parameter *own = &stated->parameters[i];
        const bound_parameter *other = &first->parameters[i];
        bool is_option = other->is_stated && other->stated_at.line == 0;
        if (!own->is_stated || !is_local_buffer(own) || own->alias_of != NO_INDEX ||
            own->object == NO_INDEX || is_option)
            continue;
        second->parameters[i].is_stated = true;
        second->base.code.objects.items[own->object] = stated->base.code.objects.items[own->object];
    }
}

/* Directives that only repeat the first version's are ignored: they may use its argument names. */
static bool take_inputs(binding *second, const configuration *own, const binding *first,
                        error_info *err)
{
    arena *mem = second->request.mem;
    configuration inputs = {own->kernel, own->at};
    const directive *changed = NULL;
    for (size_t i = 0; i < own->lines.count; i++) {
        const directive *line = &own->lines.items[i];
        if (line->kind != DIRECTIVE_INPUT || line->option)
            continue;
        changed = changed || has_line(first->request.config, line) ? changed : line;
        if (!LIST_ADD(mem, inputs.lines, *line))
            return error_no_memory(err);
    }
    if (!changed)
        return true;
    binding_request request = second->request;
    request.config = &inputs;
    binding stated;
    if (!directives_bind(&stated, &request, err))
        return false;
    take_local_buffers(second, &stated, first);
    return warn(second, changed->at,
                arena_format(mem,
                             "of these inputs only local(N) and specialisation constants are used, "
                             "since both versions get the others from %s",
                             first->base.code.file),
                err);
}

bool own_launch_apply(binding *second, const configuration *own, const binding *first,
                      error_info *err)
{
    for (size_t i = 0; i < own->lines.count; i++)
        if (!directive_check_unwrapped(&own->lines.items[i], second->request.file, err))
            return false;
    binding stated = {0};
    return directives_read_sizes(&stated, own, second->request.mem, err) &&
           take_sizes(second, &stated, first, err) && check_sizes(second, own, first, err) &&
           take_inputs(second, own, first, err);
}
