#include "worker/kernel/subjects.h"

#include <string.h>
#include <strings.h>

typedef struct {
    unit_maker *maker;
    bool may_lack_kernels;
    subject_list *subjects;
} finder;

static bool add_subject(finder *self, subject next)
{
    arena *report = self->maker->report;
    if (next.name && !(next.name = arena_string(report, next.name, strlen(next.name))))
        return false;
    return LIST_ADD(report, *self->subjects, next);
}

static void refuse_name(subject *next, const kernel_module *module, arena *mem)
{
    const char *names = "";
    for (size_t i = 0; names && i < module->kernels.count; i++)
        names =
            arena_format(mem, "%.300s%s%s", names, i ? ", " : "", module->kernels.items[i].name);
    error_set(&next->problem, ERROR_USAGE, next->config->at,
              "there is no kernel `%.100s`; the file has %s", next->name, names ? names : "others");
}

/* A file that is only ever included need not compile by itself. */
static bool is_fragment(const source_text *source)
{
    static const char keyword[] = "kernel";
    for (size_t i = 0; i + strlen(keyword) <= source->size; i++)
        if (strncasecmp(source->text + i, keyword, strlen(keyword)) == 0)
            return false;
    return source_has_extension(source->name, ".cl");
}

static bool add_configuration(finder *self, const configuration *config)
{
    const kernel_unit *unit = unit_make(self->maker, config);
    if (!unit)
        return false;
    subject next = {config, unit, NULL, config->kernel, unit->problem};
    size_t before = self->subjects->count;
    for (size_t i = 0; i < unit->module.kernels.count; i++) {
        const kernel_entry *each = &unit->module.kernels.items[i];
        if (config->kernel && strcmp(config->kernel, each->name) != 0)
            continue;
        subject found = {config, unit, each->problem ? NULL : each, each->name,
                         each->problem ? *each->problem : unit->problem};
        if (!add_subject(self, found))
            return false;
    }
    if (self->subjects->count > before)
        return true;
    bool is_built = unit->problem.code == ERROR_NONE;
    /* Across a folder, --kernel picks the files that have that kernel. */
    if (self->may_lack_kernels && config->at.line == 0 && is_built)
        return true;
    if (is_built && unit->module.kernels.count > 0)
        refuse_name(&next, &unit->module, self->maker->work);
    else if (is_built)
        error_set(&next.problem, ERROR_USAGE, NO_POS, "there is no kernel in this file");
    else if (self->may_lack_kernels && unit->problem.code == ERROR_SYNTAX &&
             is_fragment(&self->maker->source))
        return true;
    return add_subject(self, next);
}

bool subjects_find(subject_list *found, unit_maker *maker, bool may_lack_kernels)
{
    finder self = {maker, may_lack_kernels, found};
    configuration_list configs = {0};
    subject whole_file = {0};
    if (!directives_find(&configs, &maker->source, maker->options, maker->work,
                         &whole_file.problem))
        return add_subject(&self, whole_file);
    for (size_t i = 0; i < configs.count; i++)
        if (!add_configuration(&self, &configs.items[i]))
            return false;
    return true;
}

bool subject_bind(subject *checked, const check_options *options, binding *bound,
                  kernel_reach *reach, arena *work)
{
    if (!checked->kernel)
        return false;
    if (!work)
        return error_no_memory(&checked->problem);
    binding_request request = {&checked->unit->module, checked->kernel, checked->config, options,
                               work};
    return directives_bind(bound, &request, &checked->problem) &&
           (reach_find(reach, &bound->base, work) || error_no_memory(&checked->problem));
}
