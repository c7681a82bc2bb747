#include "worker/check/guess/open_groups.h"

#include "worker/front/spirv/spirv.h"

#include <inttypes.h>
#include <string.h>

void open_groups_fit(const kernel_entry *kernel, const uint32_t *global, uint32_t local[3])
{
    if (!kernel_has_open_local(kernel))
        return;
    /* Dimensions that share a constant take a size that suits them all. */
    for (uint32_t i = 0; global && i < 3; i++)
        for (uint32_t k = 0; kernel->open_local[i] == i + 1 && k < 3; k++)
            while (kernel->open_local[k] == i + 1 && (global[i] % local[i] || global[k] % local[i]))
                local[i]--;
    for (uint32_t i = 0; i < 3; i++)
        local[i] =
            kernel->open_local[i] ? local[kernel->open_local[i] - 1] : kernel->required_local[i];
}

static const binding *blame_guess(const launch_sizes *sizes, error_info *err)
{
    error_info cause = *err;
    if (cause.code != ERROR_TIMEOUT && cause.code != ERROR_MEMORY)
        error_set(err, cause.code, cause.at,
                  "with the guess local=%" PRIu32 ",%" PRIu32 ",%" PRIu32 ", %s; state `local`",
                  sizes->local[0], sizes->local[1], sizes->local[2], cause.message);
    return NULL;
}

const binding *open_groups_specialize(const binding *bound, const launch_sizes *sizes,
                                      double deadline, arena *mem, error_info *err)
{
    binding_request request = bound->request;
    if (!kernel_has_open_local(request.kernel))
        return bound;
    kernel_module *module = ARENA_NEW(mem, kernel_module, 1);
    binding *special = ARENA_NEW(mem, binding, 1);
    if (!module || !special) {
        error_no_memory(err);
        return NULL;
    }
    spirv_binary binary = *request.module->binary;
    memcpy(binary.local, sizes->local, sizeof binary.local);
    binary.entry_point = request.kernel->name;
    if (!spirv_lower(module, &binary, deadline, mem, err))
        return blame_guess(sizes, err);
    /* Results borrow the names of files, which must outlive `mem`. */
    module->code.file = request.module->code.file;
    if (module->code.headers.count <= request.module->code.headers.count)
        module->code.headers = request.module->code.headers;
    request.kernel = &module->kernels.items[request.kernel - request.module->kernels.items];
    request.module = module;
    request.mem = mem;
    if (request.kernel->problem)
        *err = *request.kernel->problem;
    if (!request.kernel->problem && directives_bind(special, &request, err))
        return special;
    err->at.file = module->code.file;
    return blame_guess(sizes, err);
}

static bool is_alike(const instruction *a, const instruction *b)
{
    return a->op == b->op && a->file == b->file && a->line == b->line && a->column == b->column;
}

static void map_function(bool *to, const program_function *own, const bool *from,
                         const program_function *other)
{
    for (uint32_t i = 0; i < other->length; i++)
        for (uint32_t k = 0; from[i] && k < own->length; k++)
            to[k] |= is_alike(&own->code[k], &other->code[i]);
}

/* Functions are matched by name. Their indices differ if another entry point of the module can be
 * lowered with only one of the two sizes. */
void open_groups_map_coverage(bool *const *to, const program *base, bool *const *from,
                              const program *variant)
{
    for (size_t f = 0; f < base->functions.count; f++)
        for (size_t v = 0; v < variant->functions.count; v++)
            if (strcmp(base->functions.items[f].name, variant->functions.items[v].name) == 0)
                map_function(to[f], &base->functions.items[f], from[v],
                             &variant->functions.items[v]);
}
