#include "cli/workload.h"

#include "cli/fragments.h"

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
                     ".spvasm, .ll or .bc (%zu other file%s skipped)",
                     skipped, pen_plural(skipped));
}

bool workload_gather(workload *load, const section *from, const bundle_limits *limits, arena *mem,
                     error_info *err)
{
    bundle *files = bundle_create(limits);
    *load = (workload){from, options_default(), {files, mem}};
    bool ok = files || error_no_memory(err);
    for (size_t i = 0; ok && i < from->settings.count; i++)
        ok = options_set(&load->options, from->settings.items[i].name,
                         from->settings.items[i].value, err);
    for (size_t i = 0; ok && i < from->paths.count; i++)
        ok = bundle_add_path(files, from->paths.items[i], err);
    if (!ok || (from->fragments.count > 0 && !fragments_join(from, files, mem, err)))
        return false;
    return bundle_input_count(files) > 0 ? bundle_settle_headers(files, err)
                                         : refuse_empty(load, err);
}

void workload_release(workload *load)
{
    bundle_destroy(load->models.files);
}
