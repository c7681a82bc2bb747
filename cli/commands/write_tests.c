/* `generate` and `translate`, which write litmus tests and check nothing. */
#include "cli/commands/commands.h"

#include "cli/commands/console.h"
#include "cli/commands/test_files.h"
#include "cli/input/workload.h"
#include "common/base/index_map.h"
#include "common/protocol/task.h"
#include "worker/checker.h"

#include <string.h>

typedef struct {
    const request *asked;
    const check_options *options;
    index_map written;
    arena *mem;
} translation;

/* Its path below the folder that was named, so that `refine` pairs the two folders. */
static const char *name_in_output(const request *asked, const char *name, arena *mem)
{
    for (size_t i = 0; i < asked->paths.count; i++) {
        char *root = arena_format(mem, "%s/", asked->paths.items[i]);
        if (root)
            source_normalize_path(root);
        size_t length = root ? strlen(root) : 0;
        length -= length > 0 && root[length - 1] == '/';
        if (strcmp(name, asked->paths.items[i]) == 0)
            return basename(name);
        if (length > 0 && strncmp(name, root, length) == 0 && name[length] == '/')
            return name + length + 1;
    }
    return name[0] == '/' || strstr(name, "../") ? basename(name) : name;
}

static bool translate_one(translation *self, const source_text *source, arena *mem, error_info *err)
{
    source_text made;
    source_pos start = {source->name};
    if (source_is_kernel(source->name))
        return error_set(err, ERROR_USAGE, start, "only a litmus test can be translated");
    if (!checker_translate(&made, source, self->asked->target, self->options, mem, err))
        return false;
    if (!self->asked->out) {
        fwrite(made.text, 1, made.size, stdout);
        return true;
    }
    made.name = name_in_output(self->asked, source->name, mem);
    size_t count = self->written.keys.count;
    const char *kept = arena_string(self->mem, made.name, strlen(made.name));
    uint32_t number =
        kept ? index_map_add(&self->written, self->mem, kept, strlen(kept)) : NO_INDEX;
    if (number == NO_INDEX)
        return error_no_memory(err);
    if (number < count)
        return error_set(err, ERROR_USAGE, start, "another test was already written to %.200s",
                         kept);
    return test_files_write_copy(self->asked->out, &made, source->name, err);
}

static bool translate_input(translation *self, const bundle_input *input)
{
    if (task_skip_reason(&input->source))
        return true;
    error_info err;
    opened_task task;
    arena *mem = arena_create(NULL);
    bool ok = (task_open(&task, &input->source) && mem) || error_no_memory(&err);
    if (ok && input->problem)
        error_set(&err, input->problem->code, (source_pos){input->source.name}, "%s",
                  input->problem->message);
    ok = ok && !input->problem && translate_one(self, &task.source, mem, &err);
    if (!ok)
        console_fail(&err, &task.source);
    task_close(&task);
    arena_destroy(mem);
    return ok;
}

static bool translate_all(const workload *load, const request *asked, size_t *count,
                          size_t *refused, error_info *err)
{
    const bundle *files = load->models.files;
    for (size_t i = 0; i < bundle_input_count(files); i++)
        *count += !task_skip_reason(&bundle_input_at(files, i)->source);
    if (*count == 0)
        return error_set(err, ERROR_USAGE, NO_POS,
                         "no input file was found: every file was skipped");
    if (*count > 1 && !asked->out)
        return error_set(err, ERROR_USAGE, NO_POS, "several tests need a folder: add --out FOLDER");
    translation self = {asked, &load->options, .mem = load->models.mem};
    for (size_t i = 0; i < bundle_input_count(files); i++)
        *refused += !translate_input(&self, bundle_input_at(files, i));
    *count -= *refused;
    return true;
}

static void write_summary(const request *asked, size_t count, size_t refused)
{
    terminal_writer terminal = console_terminal(stdout);
    bool is_json = asked->format == FORMAT_JSON;
    if (is_json)
        terminal_text(&terminal, COLOUR_PLAIN, "{\"tests\": %zu", count);
    else
        terminal_text(&terminal, COLOUR_PLAIN, "wrote %zu test%s to %s", count,
                      terminal_plural(count), asked->out);
    if (asked->action == COMMAND_TRANSLATE)
        terminal_text(&terminal, COLOUR_PLAIN, is_json ? ", \"refused\": %zu" : ", and refused %zu",
                      refused);
    terminal_line(&terminal, "%s", is_json ? "}" : "");
}

int command_write_tests(const request *asked, arena *mem)
{
    error_info err;
    project plan;
    workload load = {0};
    size_t count = 0, refused = 0;
    bool ok = project_make(&plan, asked, NULL, mem, &err) &&
              workload_gather(&load, &plan.sections.items[0], asked, mem, &err);
    if (ok && asked->action == COMMAND_GENERATE) {
        count = bundle_input_count(load.models.files);
        ok = test_files_write_suite(asked->out, load.models.files, &err);
    } else if (ok) {
        ok = translate_all(&load, asked, &count, &refused, &err);
    }
    if (ok && asked->out)
        write_summary(asked, count, refused);
    workload_release(&load);
    return !ok ? console_fail(&err, NULL) : refused ? EXIT_ERROR : 0;
}
