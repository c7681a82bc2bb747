/* @Launch and @Config. */
#include "worker/front/directives/binding.h"

#include <inttypes.h>
#include <string.h>

static option_sizes one_dimension(uint32_t size)
{
    return (option_sizes){1, {size, 1, 1}};
}

static option_sizes read_list(line_reader *in)
{
    option_sizes list = {0, {1, 1, 1}};
    reader_expect(in, "=");
    do {
        if (list.dimensions == 3) {
            reader_fail(in, in->at, "a launch has at most three dimensions");
            break;
        }
        list.sizes[list.dimensions++] = (uint32_t)reader_count(in, 1, UINT32_MAX, "a size");
    } while (reader_accept(in, ",") && !reader_sees_name(in));
    return list;
}

/* `last` is the line that gave the size before, and becomes this one. */
static void check_agrees(binder *self, const directive **last, bool is_same, const char *at)
{
    if (!is_same && directives_are_peers(*last, self->in.line))
        reader_fail(&self->in, at, "line %" PRIu32 " gives another size; " ANOTHER_CONFIGURATION,
                    (*last)->at.line);
    *last = self->in.line;
}

static void set_list(binder *self, option_sizes *list, const directive **last, option_sizes given,
                     const char *at)
{
    check_agrees(self, last, memcmp(list, &given, sizeof given) == 0, at);
    *list = given;
}

static void set_sub_group(binder *self, uint32_t given, const char *at)
{
    check_agrees(self, &self->sub_group_line, self->bound->sub_group == given, at);
    self->bound->sub_group = given;
}

void binder_read_sizes(binder *self)
{
    line_reader *in = &self->in;
    binding *bound = self->bound;
    bound->sizes_at = reader_position(in, in->at);
    do {
        const char *start = in->at;
        if (reader_accept(in, "global")) {
            set_list(self, &bound->global, &self->global_line, read_list(in), start);
        } else if (reader_accept(in, "local")) {
            set_list(self, &bound->local, &self->local_line, read_list(in), start);
        } else if (reader_accept(in, "subgroup")) {
            reader_expect(in, "=");
            set_sub_group(self, (uint32_t)reader_count(in, 1, INT32_MAX, "a size"), start);
            reader_accept(in, ",");
        } else {
            reader_fail_expected(in, "`global`, `local` or `subgroup`");
        }
    } while (*in->at);
}

void binder_read_config(binder *self)
{
    line_reader *in = &self->in;
    const char *start = in->at;
    uint32_t products[3];
    uint64_t product = 1;
    for (int i = 0; i < 3; i++) {
        if (i > 0)
            reader_expect(in, ",");
        product *= reader_count(in, 1, UINT32_MAX, "a size");
        if (product > UINT32_MAX)
            reader_fail(in, start, "this is more than %" PRIu32 " work-items", UINT32_MAX);
        products[i] = (uint32_t)product;
    }
    self->bound->sizes_at = reader_position(in, start);
    set_sub_group(self, products[0], start);
    set_list(self, &self->bound->local, &self->local_line, one_dimension(products[1]), start);
    set_list(self, &self->bound->global, &self->global_line, one_dimension(products[2]), start);
}

bool directives_read_sizes(binding *bound, const configuration *config, arena *mem, error_info *err)
{
    binder self = {.bound = bound};
    for (size_t i = 0; i < config->lines.count; i++) {
        const directive *line = &config->lines.items[i];
        self.in = reader_start(line, 0, mem, err);
        if (line->kind == DIRECTIVE_LAUNCH)
            binder_read_sizes(&self);
        else if (line->kind == DIRECTIVE_CONFIG)
            binder_read_config(&self);
        if (self.in.failed)
            return false;
    }
    return true;
}

option_sizes directives_local_size(const configuration *config, const check_options *options,
                                   arena *mem)
{
    binding bound = {0};
    error_info ignored;
    (void)directives_read_sizes(&bound, config, mem, &ignored);
    return options->local.dimensions ? options->local : bound.local;
}

static bool apply_required(binding *bound, const kernel_entry *kernel, error_info *err)
{
    if (kernel->required_sub_group && bound->sub_group &&
        bound->sub_group != kernel->required_sub_group)
        return error_set(err, ERROR_USAGE, bound->sizes_at,
                         "the kernel `%s` requires sub-groups of %" PRIu32, kernel->name,
                         kernel->required_sub_group);
    if (!bound->sub_group)
        bound->sub_group = kernel->required_sub_group;
    const uint32_t *required = kernel->required_local;
    if (!required[0] || bound->base.code.family == FAMILY_VULKAN)
        return true;
    option_sizes local = one_dimension(required[0]);
    for (uint32_t i = 1; i < 3; i++) {
        if (required[i] > 1) {
            local.sizes[i] = required[i];
            local.dimensions = i + 1;
        }
    }
    if (!bound->local.dimensions)
        bound->local = local;
    return memcmp(bound->local.sizes, local.sizes, sizeof local.sizes) == 0 ||
           error_set(err, ERROR_USAGE, bound->sizes_at,
                     "the kernel `%s` requires local=%" PRIu32 ",%" PRIu32 ",%" PRIu32
                     " (reqd_work_group_size)",
                     kernel->name, local.sizes[0], local.sizes[1], local.sizes[2]);
}

static bool is_within_limit(const binding *bound, const option_sizes *list, uint64_t most,
                            error_info *err)
{
    long double count = (long double)list->sizes[0] * list->sizes[1] * list->sizes[2];
    return count <= most || error_set(err, ERROR_LIMIT, bound->sizes_at,
                                      "%.0Lf work-items are more than the limit of %" PRIu64
                                      "; the setting max-work-items raises it",
                                      count, most);
}

/* Whether `list` has a size above 1 in a dimension that `other` leaves out. */
static bool has_more_dimensions(const option_sizes *list, const option_sizes *other)
{
    for (uint32_t i = other->dimensions; i > 0 && i < list->dimensions; i++)
        if (list->sizes[i] > 1)
            return true;
    return false;
}

/* clEnqueueNDRangeKernel takes one number of dimensions for both sizes. */
static bool check_local_dimensions(const binding *bound, error_info *err)
{
    return bound->base.code.family == FAMILY_VULKAN ||
           !has_more_dimensions(&bound->global, &bound->local) ||
           error_set(err, ERROR_USAGE, bound->sizes_at,
                     "the local size has fewer dimensions than the global size; give it a size "
                     "for each, as in local=%" PRIu32 ",1",
                     bound->local.sizes[0]);
}

static bool check_uniform(const binding *bound, const char *reason, error_info *err)
{
    for (uint32_t i = 0; reason && bound->local.dimensions && i < bound->global.dimensions; i++)
        if (bound->global.sizes[i] % bound->local.sizes[i] != 0)
            return error_set(err, ERROR_USAGE, bound->sizes_at,
                             "the global size %" PRIu32 " is no multiple of the local size %" PRIu32
                             ", which %s requires (CL_INVALID_WORK_GROUP_SIZE)",
                             bound->global.sizes[i], bound->local.sizes[i], reason);
    return true;
}

bool binder_settle_sizes(binder *self, error_info *err)
{
    binding *bound = self->bound;
    const check_options *options = self->request->options;
    if (options->global.dimensions || options->local.dimensions)
        bound->sizes_at = (source_pos){bound->base.code.file, 0, 0};
    if (options->global.dimensions)
        bound->global = options->global;
    if (options->local.dimensions)
        bound->local = options->local;
    if (options->sub_group)
        bound->sub_group = options->sub_group;
    if (!check_local_dimensions(bound, err) || !apply_required(bound, self->request->kernel, err))
        return false;
    if (bound->base.code.family == FAMILY_VULKAN && !binder_settle_dispatch(self, err))
        return false;
    bound->allows_any_input = self->uses_ids && bound->base.code.family == FAMILY_VULKAN;
    if (self->uses_ids && !bound->global.dimensions && !bound->local.dimensions) {
        bound->global = bound->local = one_dimension(1);
        if (!LIST_ADD(self->request->mem, bound->assumes,
                      "the test has no @Config, so it runs one work-item"))
            return error_no_memory(err);
    }
    if (has_more_dimensions(&bound->local, &bound->global))
        return error_set(err, ERROR_USAGE, bound->sizes_at,
                         "the local size has more dimensions than the global size");
    return check_uniform(bound, self->request->module->uniform_groups_reason, err) &&
           is_within_limit(bound, &bound->global, options->max_work_items, err) &&
           is_within_limit(bound, &bound->local, options->max_work_items, err);
}
