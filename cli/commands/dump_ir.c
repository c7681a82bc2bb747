#include "cli/commands/commands.h"

#include "cli/commands/console.h"
#include "cli/commands/session.h"
#include "cli/input/header_files.h"
#include "worker/checker.h"

/* It shows its own error. */
static bool dump_file(const workload *load, const request *asked, const bundle_input *input)
{
    if (input->problem)
        return !console_fail(input->problem, NULL);
    header_files headers = {load, &asked->limits, input, NULL};
    source_finder finder = header_files_finder(&headers);
    source_text listing = {.text = ""};
    opened_task task;
    error_info err;
    arena *mem = arena_create(NULL);
    bool ok = (task_open(&task, &input->source) && mem) || error_no_memory(&err);
    checker_input whole = {&task.source, &finder, input->may_lack_kernels, .others = task.others};
    if (ok && !task.skipped && source_is_kernel(input->source.name))
        ok = checker_dump_ir(&listing, &whole, &load->options, mem, &err);
    fwrite(listing.text, 1, listing.size, stdout);
    if (!ok)
        console_fail(&err, &task.source);
    task_close(&task);
    header_files_release(&headers);
    arena_destroy(mem);
    return ok;
}

int command_dump_ir(const request *asked, arena *mem)
{
    error_info err;
    session run;
    workload load = {0};
    bool ok = session_prepare(&run, asked, mem, &err), is_clean = true;
    for (size_t i = 0; ok && i < run.plan.sections.count; i++) {
        workload_release(&load);
        ok = workload_gather(&load, &run.plan.sections.items[i], asked, mem, &err);
        for (size_t k = 0; ok && k < bundle_input_count(load.models.files); k++)
            is_clean &= dump_file(&load, asked, bundle_input_at(load.models.files, k));
    }
    source_finder models = model_files_finder(&load.models);
    session_end(&run, false, &models, ok ? NULL : &err); /* there is no report to end */
    workload_release(&load);
    return ok && is_clean ? 0 : EXIT_ERROR;
}
