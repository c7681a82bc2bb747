/* Paths as users give them, among which are herd's lists.
 *
 * To herd7 a list is a file whose own name starts with `@`. It holds one path a line, relative to
 * the list; empty lines and lines that start with `#` are ignored. Users of compilers also write
 * `@PATH` for a list that is stored at PATH, so that is tried when no file has the name given. */
#include "common/bundle/private.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

enum { DEEPEST_LIST = 256 };

/* A list that is being read, and those that led to it. */
typedef struct open_list {
    const struct open_list *parent;
    const char *path;
    const struct stat *status;
    unsigned depth;
} open_list;

static bool add_named(bundle *files, const open_list *within, const char *name, error_info *err);

static bool may_enter(const open_list *list, error_info *problem)
{
    for (const open_list *outer = list->parent; outer; outer = outer->parent)
        if (outer->status->st_dev == list->status->st_dev &&
            outer->status->st_ino == list->status->st_ino)
            return error_set(problem, ERROR_SYNTAX, NO_POS, "the list includes itself, through %s",
                             list->parent->path);
    if (list->depth > DEEPEST_LIST)
        return error_set(problem, ERROR_LIMIT, NO_POS, "lists are nested more than %d deep",
                         DEEPEST_LIST);
    return true;
}

static bool is_text(const source_text *source, error_info *problem)
{
    return !memchr(source->text, '\0', source->size) ||
           error_set(problem, ERROR_SYNTAX, NO_POS,
                     "the list holds NUL bytes, as UTF-16 does; save it as UTF-8");
}

static bool add_line(bundle *files, const open_list *list, const char *start, const char *end,
                     error_info *err)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    if (start == end || *start == '#')
        return true;
    const char *name = arena_string(files->mem, start, (size_t)(end - start));
    return name ? add_named(files, list, name, err) : error_no_memory(err);
}

static bool add_list(bundle *files, const open_list *list, error_info *err)
{
    if (!bundle_count_container(files, err))
        return false;
    error_info problem;
    source_text source = {0};
    if (!may_enter(list, &problem) ||
        !bundle_read_disk(files, list->path, list->status, &source, &problem) ||
        !source_check_fetched(&source, &problem) || !is_text(&source, &problem))
        return bundle_keep_problem(files, list->path, &problem, err);
    const char *end = source.text + source.size;
    for (const char *at = source_without_bom(&source).text; at < end;
         at = source_next_line(at, end))
        if (!add_line(files, list, at, source_line_end(at, end), err))
            return false;
    return true;
}

/* NULL if memory is out. */
static const char *resolve(bundle *files, const open_list *within, const char *name)
{
    if (!within || name[0] == '/')
        return name;
    int folder_length = (int)(basename(within->path) - within->path);
    if (folder_length == 2 && within->path[0] == '.')
        return name;
    return arena_format(files->mem, "%.*s%s", folder_length, within->path, name);
}

static bool add_named(bundle *files, const open_list *within, const char *name, error_info *err)
{
    struct stat status;
    open_list list = {within, resolve(files, within, name), &status,
                      within ? within->depth + 1 : 1};
    if (!list.path)
        return error_no_memory(err);
    if (stat(list.path, &status) == 0) {
        bool is_list = basename(list.path)[0] == '@' && !S_ISDIR(status.st_mode);
        return is_list ? add_list(files, &list, err)
                       : bundle_add_disk(files, list.path, &status, err);
    }
    int error_number = errno;
    const char *as_given = list.path;
    if (name[0] == '@') {
        list.path = resolve(files, within, name + 1);
        if (!list.path)
            return error_no_memory(err);
        if (stat(list.path, &status) == 0)
            return add_list(files, &list, err);
    }
    return bundle_add_unreadable(files, as_given, error_number, err);
}

bool bundle_add_path(bundle *files, const char *path, error_info *err)
{
    return add_named(files, NULL, path, err);
}
