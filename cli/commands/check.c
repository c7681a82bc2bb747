#include "cli/commands/commands.h"

#include "cli/commands/console.h"
#include "cli/commands/session.h"

int command_check(const request *asked, arena *mem)
{
    error_info err;
    session run;
    workload load = {0};
    int write_error = 0;
    bool ok =
        session_prepare(&run, asked, mem, &err) && session_check(&run, &load, &write_error, &err);
    source_finder models = model_files_finder(&load.models);
    int status = session_end(&run, ok && !write_error, &models, write_error ? NULL : &err);
    workload_release(&load);
    return write_error ? console_fail_to_write(write_error) : status;
}
