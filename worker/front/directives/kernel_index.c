#include "worker/front/directives/kernel_index.h"

#include <string.h>

/* Adds each spelling that `binder_is_called` takes. */
static bool add_spellings(name_table *table, const char *name, const char *id, uint32_t number,
                          arena *mem)
{
    const char *dot = name ? strchr(name, '.') : NULL;
    return (!id || name_table_set(table, id, number, mem)) &&
           (!name || name_table_set(table, name, number, mem)) &&
           (!dot || name_table_set(table, dot + 1, number, mem));
}

static uint32_t find_spelling(const name_table *table, const char *name)
{
    uint32_t by_id = name_table_find(table, name);
    uint32_t by_name = name[0] == '%' ? name_table_find(table, name + 1) : NO_INDEX;
    return by_id < by_name ? by_id : by_name;
}

static bool add_module(kernel_index *index, const kernel_module *module, arena *mem)
{
    bool ok = true;
    for (size_t i = 0; ok && i < module->code.objects.count; i++) {
        const program_object *each = &module->code.objects.items[i];
        ok = add_spellings(&index->variables, each->name, each->id, 0, mem);
    }
    for (size_t i = 0; ok && i < module->kernels.count; i++)
        ok = LIST_ADD(mem, index->kernels, (indexed_kernel){module, &module->kernels.items[i]});
    return ok;
}

static bool add_names(kernel_index *index, uint32_t number, arena *mem)
{
    const kernel_entry *kernel = index->kernels.items[number].entry;
    index->kernels.items[number].next_namesake = name_table_find(&index->first_named, kernel->name);
    bool ok = name_table_set(&index->first_named, kernel->name, number, mem);
    for (size_t i = 0; ok && i < kernel->parameters.count; i++) {
        const kernel_parameter *each = &kernel->parameters.items[i];
        ok = add_spellings(&index->first_with_argument, each->name, each->id, number, mem);
    }
    return ok;
}

bool kernel_index_make(kernel_index *index, const kernel_module *const *modules, size_t count,
                       arena *mem)
{
    *index = (kernel_index){0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = add_module(index, modules[i], mem);
    /* Backwards, so that the first kernel sets each name last. */
    for (size_t i = index->kernels.count; ok && i-- > 0;)
        ok = add_names(index, (uint32_t)i, mem);
    return ok;
}

uint32_t kernel_index_first_with_argument(const kernel_index *index, const char *name)
{
    return find_spelling(&index->first_with_argument, name);
}

bool kernel_index_has_variable(const kernel_index *index, const char *name)
{
    return find_spelling(&index->variables, name) != NO_INDEX;
}
