/* Kernels pair by name, or as each file's only one. The launches of a kernel pair in their order,
 * and the second file's last one serves for any further ones of the first. */
#include "worker/refine/counterparts.h"

#include "worker/refine/pairing.h"

#include <string.h>

typedef struct {
    counterpart_list *found;
    compilation_unit_maker *first, *second;
    configured_kernel_list firsts;
    configured_kernel_list written; /* the second file's, if it has directives */
} matcher;

static bool has_one_kernel(const compilation_unit *unit)
{
    return unit && unit->module.kernels.count == 1;
}

static size_t count_named(const configured_kernel_list *list, size_t end, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < end; i++)
        count += same_name(list->items[i].name, name);
    return count;
}

static bool has_written_lines(const configuration *config)
{
    return config->lines.count > 0 && !config->lines.items[0].option;
}

/* An entry with no name stands for a whole file that does not compile. */
static const configured_kernel *find_written(const matcher *self, size_t index)
{
    const configured_kernel *first = &self->firsts.items[index];
    bool is_renamed = count_named(&self->written, self->written.count, first->name) == 0;
    size_t earlier = count_named(&self->firsts, index, first->name);
    const configured_kernel *found = NULL;
    for (size_t i = 0; i < self->written.count; i++) {
        const configured_kernel *each = &self->written.items[i];
        bool is_only = each->kernel && has_one_kernel(each->unit) && has_one_kernel(first->unit);
        if (is_renamed ? each->name && !is_only : !same_name(each->name, first->name))
            continue;
        found = each;
        if (earlier-- == 0)
            break;
    }
    return found;
}

/* A host sets a specialisation constant by its SpecId, whatever a version calls it. */
static const configuration *borrow_configuration(const configured_kernel *first, arena *mem)
{
    configuration *config = arena_copy(mem, first->config, 1, sizeof *config);
    if (config)
        config->constants = &first->unit->module.given_constants;
    return config;
}

static bool find_second(const matcher *self, counterparts *pair, const configured_kernel *written)
{
    const configured_kernel *first = &pair->first;
    configured_kernel *second = &pair->second;
    pair->has_own_directives = written && has_written_lines(written->config);
    second->config = pair->has_own_directives ? written->config
                                              : borrow_configuration(first, self->second->report);
    if (second->config)
        second->unit = pair->has_own_directives
                           ? written->unit
                           : compilation_unit_make(self->second, second->config);
    if (!second->unit)
        return false;
    const kernel_module *module = &second->unit->module;
    bool is_only = has_one_kernel(second->unit) && has_one_kernel(first->unit);
    const kernel_entry *kernel = NULL;
    for (size_t i = 0; i < module->kernels.count; i++)
        if (is_only || same_name(module->kernels.items[i].name, first->name))
            kernel = &module->kernels.items[i];
    second->name = kernel ? kernel->name : first->name;
    second->problem = kernel && kernel->problem ? *kernel->problem : second->unit->problem;
    if (second->problem.code == ERROR_NONE && !(second->kernel = kernel))
        error_set(&second->problem, ERROR_USAGE, NO_POS,
                  "there is no kernel `%.100s`, which %s has", first->name,
                  self->first->source.name);
    return true;
}

static size_t count_paired(const matcher *self, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < self->found->count; i++) {
        const counterparts *each = &self->found->items[i];
        count += same_name(each->second.name ? each->second.name : each->first.name, name);
    }
    return count;
}

static bool add_lone_kernel(const matcher *self, const compilation_unit *unit,
                            const kernel_entry *kernel)
{
    counterparts lone = {.second = {.unit = unit, .name = kernel->name}};
    error_set(&lone.second.problem, ERROR_USAGE, kernel->at,
              "%s has no kernel `%.100s` to hold this one against; to leave it out, name the "
              "others with --kernel",
              self->first->source.name, kernel->name);
    return LIST_ADD(self->second->report, *self->found, lone);
}

static bool add_lone_launches(const matcher *self)
{
    for (size_t i = 0; i < self->written.count; i++) {
        counterparts lone = {.second = self->written.items[i]};
        const char *name = lone.second.name;
        size_t paired = count_paired(self, name);
        /* add_lone_kernels reports a kernel that has no launch of its own. */
        if (!name || paired > count_named(&self->written, i, name) ||
            lone.second.config->at.line == 0)
            continue;
        if (lone.second.kernel)
            error_set(&lone.second.problem, ERROR_USAGE, lone.second.config->at,
                      "%s has no %s `%.100s` to hold this one against; add it there, or name the "
                      "other kernels with --kernel",
                      self->first->source.name,
                      count_named(&self->firsts, self->firsts.count, name) ? "further launch of"
                                                                           : "kernel",
                      name);
        lone.second.kernel = NULL;
        if (!LIST_ADD(self->second->report, *self->found, lone))
            return false;
    }
    return true;
}

static bool is_chosen(const check_options *options, const char *kernel)
{
    const char *chosen = options_next_text(options, TEXT_KERNEL, NULL);
    bool takes_all = !chosen;
    while (chosen && strcmp(chosen, kernel) != 0)
        chosen = options_next_text(options, TEXT_KERNEL, chosen);
    return takes_all || chosen;
}

static bool add_lone_kernels(const matcher *self)
{
    for (size_t i = 0; i < self->second->units.count; i++) {
        const compilation_unit *unit = self->second->units.items[i];
        for (size_t k = 0; k < unit->module.kernels.count; k++) {
            const kernel_entry *kernel = &unit->module.kernels.items[k];
            if (is_chosen(self->second->options, kernel->name) &&
                count_paired(self, kernel->name) == 0 && !add_lone_kernel(self, unit, kernel))
                return false;
        }
    }
    return true;
}

static bool pair_configurations(const matcher *self)
{
    /* Without the first file's kernels, nothing is known to be new. */
    bool knows_firsts = self->firsts.count > 0;
    for (size_t i = 0; i < self->firsts.count; i++) {
        counterparts pair = {self->firsts.items[i]};
        knows_firsts &= pair.first.unit && pair.first.unit->module.kernels.count > 0;
        if ((pair.first.kernel && !find_second(self, &pair, find_written(self, i))) ||
            !LIST_ADD(self->second->report, *self->found, pair))
            return false;
    }
    return !knows_firsts || (add_lone_launches(self) && add_lone_kernels(self));
}

bool counterparts_find(counterpart_list *found, compilation_unit_maker *first,
                       compilation_unit_maker *second, bool may_lack_kernels)
{
    matcher self = {found, first, second};
    configuration_list configs = {0};
    counterparts unreadable = {0};
    if (!directives_find_written(&configs, &second->source, second->work,
                                 &unreadable.second.problem))
        return LIST_ADD(second->report, *found, unreadable);
    bool has_directives = configs.items[0].kernel || configs.items[0].lines.count > 0;
    return configurations_find(&self.firsts, first, may_lack_kernels) &&
           (!has_directives || configurations_find(&self.written, second, true)) &&
           pair_configurations(&self);
}
