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

int command_translate(const request *asked, arena *mem)
{
    error_info err;
    project plan;
    workload load = {0};
    bool ok = project_make(&plan, asked, NULL, mem, &err) &&
              workload_gather(&load, &plan.sections.items[0], asked, mem, &err);
    size_t files = ok ? bundle_input_count(load.models.files) : 0, count = 0, refused = 0;
    for (size_t i = 0; i < files; i++)
        count += !task_skip_reason(&bundle_input_at(load.models.files, i)->source);
    if (ok && count == 0)
        ok =
            error_set(&err, ERROR_USAGE, NO_POS, "no input file was found: every file was skipped");
    if (count > 1 && !asked->out)
        ok = error_set(&err, ERROR_USAGE, NO_POS, "several tests need a folder: add --out FOLDER");
    translation self = {asked, &load.options, .mem = mem};
    for (size_t i = 0; ok && i < files; i++)
        refused += !translate_input(&self, bundle_input_at(load.models.files, i));
    terminal_writer terminal = console_terminal(stdout);
    if (ok && asked->out && asked->format == FORMAT_JSON)
        terminal_line(&terminal, "{\"tests\": %zu, \"refused\": %zu}", count - refused, refused);
    else if (ok && asked->out)
        terminal_line(&terminal, "wrote %zu test%s to %s, and refused %zu", count - refused,
                      terminal_plural(count - refused), asked->out, refused);
    workload_release(&load);
    return !ok ? console_fail(&err, NULL) : refused ? EXIT_ERROR : 0;
}
