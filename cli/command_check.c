#include "cli/commands.h"

#include "cli/console.h"
#include "cli/suite.h"

static bool gather_inputs(const request *asked, bundle *files, error_info *err)
{
    for (size_t i = 0; i < asked->paths.count; i++)
        if (!bundle_add_path(files, asked->paths.items[i], err))
            return false;
    if (bundle_input_count(files) > 0)
        return bundle_settle_headers(files, err);
    size_t skipped = bundle_skipped_count(files);
    if (skipped == 0)
        return error_set(
            err, ERROR_USAGE, NO_POS, "no input file was found%s",
            bundle_support_count(files) ? ": a .cat file is a model, and goes after --model" : "");
    return error_set(err, ERROR_USAGE, NO_POS,
                     "no input file was found: an input's name ends in .litmus, .cl, .spv, "
                     ".spvasm, .ll or .bc (%zu other file%s "
                     "skipped)",
                     skipped, pen_plural(skipped));
}

static int exit_status(const request *asked, const report_totals *totals)
{
    if (asked->action == COMMAND_CHECK)
        return result_exit_code(totals->results);
    if (totals->diffs[ANSWER_NO])
        return EXIT_DIFFERENT;
    if (totals->results[STATUS_ERROR])
        return EXIT_ERROR;
    /* Not the count of `incomplete`: a search that was cut after a finding is a `fail`. */
    return totals->diffs[ANSWER_UNKNOWN] ? EXIT_INCOMPLETE : 0;
}

static void show_model_errors(const renderer *render, const suite_tally *tally, model_files *models)
{
    for (size_t i = 0; i < render->asked->models.count; i++) {
        const error_info *error = &tally->model_errors[i];
        if (error->code != ERROR_NONE)
            render_model_error(render, render->asked->models.items[i], error,
                               model_files_source(models, error->at));
    }
}

static int check_and_report(const request *asked, const checker *check, model_files *models)
{
    error_info err;
    renderer render;
    if (!render_open(&render, asked, &err))
        return console_fail(&err, NULL);
    suite_tally tally;
    bool ok = suite_run(check, models->files, &render, models->mem, &tally, &err);
    if (ok && !tally.write_error) {
        show_model_errors(&render, &tally, models);
        ok = render_close(&render, &tally.totals, &err);
    }
    render_release(&render);
    if (tally.write_error)
        return console_fail_to_write(tally.write_error);
    if (ok && tally.totals.files == 0)
        ok = error_set(&err, ERROR_USAGE, NO_POS,
                       "no input file was found: no file has a kernel to check");
    return ok ? exit_status(asked, &tally.totals) : console_fail(&err, NULL);
}

int command_check(const request *asked, model_files *models)
{
    error_info err;
    if (!gather_inputs(asked, models->files, &err))
        return console_fail(&err, NULL);
    source_finder finder = model_files_finder(models);
    checker *check =
        checker_create(asked->models.items, asked->models.count, &asked->options, &finder, &err);
    int status = 0;
    if (models->failure.code != ERROR_NONE)
        status = console_fail(&models->failure, NULL);
    else if (!check)
        status = console_fail(&err, NULL);
    else
        status = check_and_report(asked, check, models);
    checker_destroy(check);
    return status;
}
