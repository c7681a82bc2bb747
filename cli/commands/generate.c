#include "cli/commands/commands.h"

#include "cli/commands/console.h"
#include "cli/commands/test_files.h"
#include "cli/input/workload.h"

int command_generate(const request *asked, arena *mem)
{
    error_info err;
    project plan;
    workload load = {0};
    bool ok = project_make(&plan, asked, NULL, mem, &err) &&
              workload_gather(&load, &plan.sections.items[0], asked, mem, &err) &&
              test_files_write_suite(asked->out, load.models.files, &err);
    if (ok) {
        size_t count = bundle_input_count(load.models.files);
        terminal_writer terminal = console_terminal(stdout);
        if (asked->format == FORMAT_JSON)
            terminal_line(&terminal, "{\"tests\": %zu}", count);
        else
            terminal_line(&terminal, "wrote %zu test%s to %s", count, terminal_plural(count),
                          asked->out);
    }
    workload_release(&load);
    return ok ? 0 : console_fail(&err, NULL);
}
