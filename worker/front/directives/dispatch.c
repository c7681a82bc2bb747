/* What Vulkan demands of a shader's launch. */
#include "worker/front/directives/binding.h"

#include <inttypes.h>
#include <string.h>

enum { LARGEST_SUB_GROUP = 128 };

/* An open size can only be 1 where the whole launch is one item thick. */
static option_sizes implied_local(const binding *bound, const kernel_entry *kernel)
{
    option_sizes local = {1, {1, 1, 1}};
    for (uint32_t i = 0; i < 3; i++) {
        if (kernel->open_local[i] && !(bound->global.dimensions && bound->global.sizes[i] == 1))
            return (option_sizes){0};
        local.sizes[i] = kernel->open_local[i] ? 1 : kernel->required_local[i];
        local.dimensions = local.sizes[i] > 1 ? i + 1 : local.dimensions;
    }
    return local;
}

static bool settle_local(binding *bound, const kernel_entry *kernel, error_info *err)
{
    const uint32_t *sizes = kernel->required_local;
    if (!sizes[0])
        return true;
    if (!bound->local.dimensions) {
        bound->local = implied_local(bound, kernel);
        return true;
    }
    return memcmp(bound->local.sizes, sizes, sizeof bound->local.sizes) == 0 ||
           error_set(err, ERROR_USAGE, bound->sizes_at,
                     "the shader `%s` requires local=%" PRIu32 ",%" PRIu32 ",%" PRIu32
                     " (its local_size)",
                     kernel->name, sizes[0], sizes[1], sizes[2]);
}

static bool check_whole_groups(const binding *bound, const kernel_entry *kernel, error_info *err)
{
    for (uint32_t i = 0; bound->global.dimensions && i < 3; i++) {
        uint32_t global = bound->global.sizes[i];
        uint32_t local = bound->local.dimensions ? bound->local.sizes[i]
                         : kernel->open_local[i] ? 0
                                                 : kernel->required_local[i];
        if (local && global % local != 0)
            return error_set(err, ERROR_USAGE, bound->sizes_at,
                             "Vulkan dispatches whole work-groups, and the global size %" PRIu32
                             " in %c is no multiple of the local size %" PRIu32
                             "; the next that is, is %" PRIu64,
                             global, "xyz"[i], local, ((uint64_t)global / local + 1) * local);
    }
    return true;
}

bool binder_settle_dispatch(binder *self, error_info *err)
{
    binding *bound = self->bound;
    const kernel_entry *kernel = self->request->kernel;
    /* Published tests have sub-groups of any size. */
    if (!binder_is_for_assembly(self) &&
        (bound->sub_group > LARGEST_SUB_GROUP || bound->sub_group & (bound->sub_group - 1)))
        return error_set(err, ERROR_USAGE, bound->sizes_at,
                         "in Vulkan, the size of a sub-group is a power of two up to %d",
                         LARGEST_SUB_GROUP);
    return settle_local(bound, kernel, err) && check_whole_groups(bound, kernel, err);
}
