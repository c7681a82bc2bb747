#include "cli/commands/commands.h"

#include "cli/commands/console.h"
#include "cli/input/model_files.h"
#include "worker/checker.h"

#include <string.h>

static void write_joined(const terminal_writer *terminal, const json_t *words,
                         const char *separator)
{
    for (size_t i = 0; i < json_array_size(words); i++)
        terminal_text(terminal, COLOUR_PLAIN, "%s%s", i ? separator : "",
                      json_string_value(json_array_get(words, i)));
}

static void write_listing(const json_t *models)
{
    terminal_writer terminal = console_terminal(stdout);
    for (size_t i = 0; i < json_array_size(models); i++) {
        const json_t *model = json_array_get(models, i);
        const json_t *dialects = json_object_get(model, "default_for");
        terminal_text(&terminal, COLOUR_BOLD, "%-15s", member_text(model, "name"));
        terminal_text(&terminal, COLOUR_PLAIN, "%s", member_text(model, "title"));
        if (json_array_size(dialects)) {
            terminal_text(&terminal, COLOUR_PLAIN, " (the default for ");
            write_joined(&terminal, dialects, ", ");
            terminal_text(&terminal, COLOUR_PLAIN, ")");
        }
        terminal_end(&terminal);
    }
}

static void write_capabilities(json_t *lists)
{
    terminal_writer terminal = console_terminal(stdout);
    const char *kind = NULL;
    json_t *names = NULL;
    terminal_end(&terminal);
    json_object_foreach (lists, kind, names) {
        terminal_text(&terminal, COLOUR_BOLD, "%s: ", kind);
        write_joined(&terminal, names, ", ");
        terminal_end(&terminal);
    }
}

/* The user has the text of a model of their own: what they lack is how it was understood. */
static void write_description(const json_t *model)
{
    static const char *const lists[] = {"axioms", "flags", "assumes"};
    terminal_writer terminal = console_terminal(stdout);
    terminal_text(&terminal, COLOUR_BOLD, "%s: ", member_text(model, "name"));
    terminal_line(&terminal, "%s", member_text(model, "title"));
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        const json_t *words = json_object_get(model, lists[i]);
        terminal_text(&terminal, COLOUR_PLAIN, "  %s: %s", lists[i],
                      json_array_size(words) ? "" : "none");
        write_joined(&terminal, words, ", ");
        terminal_end(&terminal);
    }
    terminal_line(&terminal, "  hash: %s", member_text(model, "hash"));
}

static bool list_models(report_format format, error_info *err)
{
    json_t *document = json_pack("{so so}", "models", checker_describe_models(), "capabilities",
                                 checker_describe_capabilities());
    json_t *models = json_object_get(document, "models");
    bool ok = models || error_no_memory(err);
    if (ok && format == FORMAT_JSON)
        ok = console_write_json(document, err);
    if (ok && format != FORMAT_JSON) {
        write_listing(models);
        write_capabilities(json_object_get(document, "capabilities"));
    }
    json_decref(document);
    return ok;
}

static bool write_model(json_t *model, const source_text *builtin, report_format format,
                        error_info *err)
{
    if (format == FORMAT_JSON) {
        if (builtin &&
            json_object_set_new(model, "source", json_stringn(builtin->text, builtin->size)) != 0)
            return error_no_memory(err);
        return console_write_json(model, err);
    }
    if (builtin)
        fwrite(builtin->text, 1, builtin->size, stdout);
    else
        write_description(model);
    return true;
}

static bool show_model(const char *name, report_format format, model_files *files, error_info *err)
{
    source_finder finder = model_files_finder(files);
    json_t *model = checker_describe_model(name, &finder, NULL, err);
    bool ok = model_files_check(files, err) && model &&
              write_model(model, checker_built_in_model(name), format, err);
    json_decref(model);
    return ok;
}

int command_models(const request *asked, arena *mem)
{
    error_info err;
    model_files models = {bundle_create(&asked->limits), mem};
    bool ok = !models.files        ? error_no_memory(&err)
              : asked->paths.count ? show_model(asked->paths.items[0], asked->format, &models, &err)
                                   : list_models(asked->format, &err);
    int status = ok ? 0 : console_fail(&err, model_files_source(&models, err.at));
    bundle_destroy(models.files);
    return status;
}
