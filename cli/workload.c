#include "cli/workload.h"

#include "cli/fragments.h"

#include <strings.h>

static bool refuse_empty(const workload *load, error_info *err)
{
    const bundle *files = load->models.files;
    size_t skipped = bundle_skipped_count(files);
    source_pos at = {load->from->title};
    if (skipped == 0)
        return error_set(
            err, ERROR_USAGE, at, "no input file was found%s",
            bundle_support_count(files) ? ": a .cat file is a model, and goes after --model" : "");
    return error_set(err, ERROR_USAGE, at,
                     "no input file was found: an input's name ends in .litmus, .cl, .spv, "
                     ".spvasm, .comp, .ll or .bc (%zu other file%s skipped)",
                     skipped, pen_plural(skipped));
}

/* One path, under two models, is held against itself. */
static bool gather_pairs(bundle *files, const name_list *paths, error_info *err)
{
    const char *const roots[] = {paths->items[0], paths->items[paths->count - 1]};
    if (!bundle_add_path(files, roots[0], err))
        return false;
    size_t split = bundle_input_count(files);
    return bundle_add_path(files, roots[1], err) && bundle_pair(files, split, roots, err);
}

static bool is_directive(const char *name)
{
    return strcasecmp(name, "input") == 0 || strcasecmp(name, "output") == 0 ||
           strcasecmp(name, "filter") == 0 || strcasecmp(name, "allow") == 0;
}

/* A project's section with no kernel also inherits the directives that are meant for the others. */
static bool apply_settings(workload *load, error_info *err)
{
    const setting_list *settings = &load->from->settings;
    bool takes_directives = !load->from->title || bundle_may_have_kernel(load->models.files);
    for (size_t i = 0; i < settings->count; i++)
        if ((takes_directives || !is_directive(settings->items[i].name)) &&
            !options_set(&load->options, settings->items[i].name, settings->items[i].value, err))
            return false;
    return true;
}

bool workload_gather(workload *load, const section *from, const request *asked, arena *mem,
                     error_info *err)
{
    bundle *files = bundle_create(&asked->limits);
    *load = (workload){from, options_default(), {files, mem}};
    bool ok = files || error_no_memory(err);
    for (size_t i = 0; ok && !asked->pairs_paths && i < from->paths.count; i++)
        ok = bundle_add_path(files, from->paths.items[i], err);
    if (!ok || (asked->pairs_paths && !gather_pairs(files, &from->paths, err)) ||
        (from->fragments.count > 0 && !fragments_join(from, files, mem, err)) ||
        !apply_settings(load, err))
        return false;
    if (bundle_input_count(files) == 0 && !asked->makes_tests)
        return refuse_empty(load, err);
    /* A server makes a job's tasks itself. */
    return bundle_settle_headers(files, err) &&
           (asked->server || bundle_make_tasks(files, &load->options, false, err));
}

void workload_release(workload *load)
{
    bundle_destroy(load->models.files);
}
