#include "cli/input/compile_commands.h"

#include "cli/input/lines.h"
#include "common/base/bytes.h"
#include "common/base/name_table.h"
#include "common/report/terminal.h"

#include <assert.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { DEEPEST_RESPONSE_FILE = 8 };

/* The inputs that share one list of options. */
typedef struct {
    const char *words; /* each with a newline after it */
    name_list files;
} file_group;

typedef struct {
    const char *path;
    bundle *files;
    arena *mem;
    error_info *err;
    name_table inputs; /* by their real paths */
    bool *is_listed;
    name_table group_numbers;
    LIST(file_group) groups;
    const char *directory; /* of the entry that is being read */
} database;

/* As a shell splits a command, with no expansion. It overwrites the text. */
static bool split_command(name_list *words, char *text, arena *mem)
{
    while (*(text += strspn(text, " \t\r\n"))) {
        char *word = text, *end = text, quote = 0;
        for (; *text && (quote || !strchr(" \t\r\n", *text)); text++) {
            if (*text == '\\' && text[1] && quote != '\'' && (!quote || strchr("\"\\$`", text[1])))
                *end++ = *++text;
            else if (quote ? *text == quote : *text == '"' || *text == '\'')
                quote = (char)(quote ? 0 : *text);
            else
                *end++ = *text;
        }
        text += *text != '\0';
        *end = '\0';
        if (!LIST_ADD(mem, *words, word))
            return false;
    }
    return true;
}

static char *from_directory(const database *self, const char *name)
{
    char *path = name[0] == '/' ? arena_format(self->mem, "%s", name)
                                : arena_format(self->mem, "%s/%s", self->directory, name);
    if (path)
        source_normalize_path(path);
    return path;
}

/* A folder below the working one is named from there, so that reports are the same on any machine.
 */
static const char *folder_from_here(const database *self, const char *name)
{
    char here[PATH_MAX];
    const char *path = from_directory(self, name);
    size_t length = realpath(".", here) ? strlen(here) : 0;
    if (!path || length < 2 || strncmp(path, here, length) != 0)
        return path;
    return !path[length] ? "." : path[length] == '/' ? path + length + 1 : path;
}

/* The value of the option at `*at`, if it is one of these. `*at` is then its last word. */
static const char *value_of(const name_list *words, size_t *at, const char *const *spellings)
{
    assert(words->items[*at]);
    for (const char *word = words->items[*at]; *spellings; spellings++) {
        size_t length = strlen(*spellings);
        if (strncmp(word, *spellings, length) != 0)
            continue;
        if (word[length])
            return word + length + (word[length] == '=');
        return *at + 1 < words->count ? words->items[++*at] : NULL;
    }
    return NULL;
}

static bool has_effect(const char *word, const char *file)
{
    if (source_is_cuda(file))
        return strcmp(word, "-std=c++20") == 0;
    return source_is_opencl(file) && strncmp(word, "-cl-", strlen("-cl-")) == 0;
}

static bool take_words(database *self, byte_buffer *out, const name_list *words, const char *file,
                       unsigned depth);

static bool take_response_file(database *self, byte_buffer *out, const char *name, const char *file,
                               unsigned depth)
{
    const char *path = from_directory(self, name);
    if (depth == DEEPEST_RESPONSE_FILE)
        return error_set(self->err, ERROR_LIMIT, (source_pos){self->path},
                         "files of options are nested more than %d deep", DEEPEST_RESPONSE_FILE);
    const source_text *read = path ? bundle_read_file(self->files, path, self->err) : NULL;
    if (!read)
        return path ? false : error_no_memory(self->err);
    source_text plain = source_without_bom(read);
    char *text = arena_string(self->mem, plain.text, plain.size);
    name_list words = {0};
    return ((text && split_command(&words, text, self->mem)) || error_no_memory(self->err)) &&
           take_words(self, out, &words, file, depth + 1);
}

static bool take_words(database *self, byte_buffer *out, const name_list *words, const char *file,
                       unsigned depth)
{
    static const char *const folders[] = {
        "-I", "-isystem", "-iquote", "-idirafter", "--include-path", "--system-include", NULL};
    static const char *const macros[] = {"-D", "--define-macro", NULL};
    static const char *const removals[] = {"-U", "--undefine-macro", NULL};
    static const char *const responses[] = {"@", "--options-file", "-optf", NULL};
    static const char *const forced[] = {"-include", "--pre-include", NULL};
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i], *value = NULL, *option = "";
        if ((value = value_of(words, &i, responses))) {
            if (!take_response_file(self, out, value, file, depth))
                return false;
            continue;
        }
        /* CMake forces only its precompiled header, which changes no meaning. */
        if ((value = value_of(words, &i, forced)) && !strstr(value, "pch"))
            return error_set(self->err, ERROR_UNSUPPORTED, (source_pos){self->path},
                             "the command for %.200s has -include, which is not supported; put an "
                             "#include in the file",
                             file);
        if ((value = value_of(words, &i, folders))) {
            option = "-I";
            value = folder_from_here(self, value);
            out->failed |= !value;
        } else if ((value = value_of(words, &i, macros))) {
            option = "-D";
        } else if ((value = value_of(words, &i, removals))) {
            option = "-U";
        } else {
            if (strcmp(word, "-std=gnu++20") == 0 || strcmp(word, "--std=c++20") == 0)
                word = "-std=c++20";
            value = has_effect(word, file) ? word : NULL;
        }
        if (value && strpbrk(value, "\r\n"))
            return error_set(self->err, ERROR_UNSUPPORTED, (source_pos){self->path},
                             "an option for %.200s has a line break in it", file);
        if (value)
            bytes_add_format(out, "%s%s\n", option, value);
    }
    return true;
}

static bool add_to_group(database *self, const char *words, const char *file)
{
    uint32_t number = name_table_find(&self->group_numbers, words);
    if (number >= self->groups.count) {
        number = (uint32_t)self->groups.count;
        if (!name_table_set(&self->group_numbers, words, number, self->mem) ||
            !LIST_ADD(self->mem, self->groups, (file_group){words}))
            return false;
    }
    return LIST_ADD(self->mem, self->groups.items[number].files, file);
}

static bool read_words(const database *self, name_list *words, const json_t *entry)
{
    const char *line = json_string_value(json_object_get(entry, "command"));
    const json_t *listed = json_object_get(entry, "arguments");
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const char *word = json_string_value(json_array_get(listed, i));
        if (word && !LIST_ADD(self->mem, *words, word))
            return false;
    }
    char *copy = arena_format(self->mem, "%s", line && !words->count ? line : "");
    return copy && split_command(words, copy, self->mem);
}

static bool read_entry(database *self, const json_t *entry, size_t number)
{
    const char *name = json_string_value(json_object_get(entry, "file"));
    const char *directory = json_string_value(json_object_get(entry, "directory"));
    if (!name || !directory ||
        !(json_is_string(json_object_get(entry, "command")) ||
          json_is_array(json_object_get(entry, "arguments"))))
        return error_set(self->err, ERROR_SYNTAX, (source_pos){self->path},
                         "entry %zu needs `directory`, `file`, and `command` or `arguments`",
                         number + 1);
    self->directory =
        directory[0] == '/' ? directory : lines_path(self->path, directory, self->mem);
    const char *path = self->directory ? from_directory(self, name) : NULL;
    char real[PATH_MAX];
    if (!path)
        return error_no_memory(self->err);
    uint32_t input = realpath(path, real) ? name_table_find(&self->inputs, real) : NO_INDEX;
    if (input == NO_INDEX)
        return true;
    self->is_listed[input] = true;
    const char *file = bundle_input_at(self->files, input)->source.name;
    name_list words = {0};
    byte_buffer kept = {0};
    bool ok = (read_words(self, &words, entry) || error_no_memory(self->err)) &&
              take_words(self, &kept, &words, file, 0);
    const char *text = bytes_move_to_arena(&kept, self->mem).data;
    return ok && ((text && add_to_group(self, text, file)) || error_no_memory(self->err));
}

static bool takes_options(const bundle_input *input)
{
    return !input->problem &&
           (source_may_include(input->source.name) || source_is_glsl(input->source.name));
}

static bool index_inputs(database *self)
{
    size_t count = bundle_input_count(self->files);
    self->is_listed = ARENA_NEW(self->mem, bool, count + 1);
    for (size_t i = 0; self->is_listed && i < count; i++) {
        const bundle_input *input = bundle_input_at(self->files, i);
        char real[PATH_MAX];
        if (takes_options(input) && !input->archive && realpath(input->source.name, real) &&
            !name_table_set(&self->inputs, real, (uint32_t)i, self->mem))
            return false;
    }
    return self->is_listed != NULL;
}

static bool set_options(const database *self, check_options *options)
{
    bool ok = true;
    for (size_t i = 0; ok && i < self->groups.count; i++) {
        const file_group *group = &self->groups.items[i];
        byte_buffer text = {0};
        bytes_add_text(&text, group->words);
        for (size_t k = 0; k < group->files.count; k++)
            bytes_add_format(&text, "%s%s", k ? "\n" : "", group->files.items[k]);
        const char *value = bytes_move_to_arena(&text, self->mem).data;
        ok =
            value ? options_set(options, "per-file", value, self->err) : error_no_memory(self->err);
    }
    return ok;
}

static void warn_of_unlisted(const database *self)
{
    terminal_writer terminal = {stderr};
    for (size_t i = 0; i < bundle_input_count(self->files); i++) {
        const bundle_input *input = bundle_input_at(self->files, i);
        if (takes_options(input) && !self->is_listed[i])
            terminal_message(&terminal, SEVERITY_WARNING, (source_pos){input->source.name},
                             "the compilation database has no command for this file, so it gets no "
                             "options from there");
    }
}

bool compile_commands_apply(check_options *options, bundle *files, const char *path, arena *mem,
                            error_info *err)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        path = arena_format(mem, "%s/compile_commands.json", path);
    database self = {path, files, mem, err};
    if (!path || !index_inputs(&self))
        return error_no_memory(err);
    const source_text *read = bundle_read_file(files, path, err);
    if (!read)
        return false;
    source_text plain = source_without_bom(read);
    json_error_t fault;
    json_t *entries = json_loadb(plain.text, plain.size, 0, &fault);
    bool ok = json_is_array(entries) ||
              (entries ? error_set(err, ERROR_SYNTAX, (source_pos){path, 1, 1},
                                   "a compilation database is a list of commands")
                       : error_set(err, ERROR_SYNTAX,
                                   (source_pos){path, (uint32_t)fault.line, (uint32_t)fault.column},
                                   "%s", fault.text));
    for (size_t i = 0; ok && i < json_array_size(entries); i++)
        ok = read_entry(&self, json_array_get(entries, i), i);
    json_decref(entries);
    if (ok)
        warn_of_unlisted(&self);
    return ok && set_options(&self, options);
}
