#include "cli/commands/commands.h"

#include "cli/commands/console.h"
#include "cli/commands/session.h"
#include "cli/commands/suite.h"

static bool check_workload(session *run, workload *load, int *write_error, error_info *err)
{
    source_finder finder = model_files_finder(&load->models);
    const name_list *models = &load->from->models;
    checker *check = checker_create(models->items, models->count, &load->options, &finder, err);
    bool ok = model_files_check(&load->models, err) && check && session_open(run, err);
    if (ok)
        session_start_section(run, load->from);
    ok = ok && suite_run(check, load, run->asked, &run->out, write_error, err);
    checker_destroy(check);
    return ok;
}

int command_check(const request *asked, arena *mem)
{
    error_info err;
    session run;
    workload load = {0};
    int write_error = 0;
    bool ok = session_prepare(&run, asked, mem, &err);
    for (size_t i = 0; ok && !write_error && i < run.plan.sections.count; i++) {
        workload_release(&load);
        ok = workload_gather(&load, &run.plan.sections.items[i], asked, mem, &err) &&
             check_workload(&run, &load, &write_error, &err);
    }
    source_finder models = model_files_finder(&load.models);
    int status = session_end(&run, ok && !write_error, &models, write_error ? NULL : &err);
    workload_release(&load);
    return write_error ? console_fail_to_write(write_error) : status;
}
