/* The rows of expected verdicts, indexed by their files and by their tests' names. */
#include "cli/input/expectations.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

static size_t path_key(const expectations *all, const char *path, char key[PATH_MAX])
{
    snprintf(key, PATH_MAX, "%s/%s", path[0] == '/' ? "" : all->folder, path);
    source_normalize_path(key);
    return strlen(key);
}

static size_t member_key(const char *path, char key[PATH_MAX])
{
    snprintf(key, PATH_MAX, "=%s", path);
    return strlen(key);
}

/* The leading space keeps names apart from paths. herd drops a title's `.litmus`. */
static size_t name_key(const char *name, char key[PATH_MAX])
{
    snprintf(key, PATH_MAX, " %s", name);
    return strlen(key) - (source_has_extension(key, ".litmus") ? strlen(".litmus") : 0);
}

static bool link_row(expectations *all, const char *key, size_t size)
{
    uint32_t index = index_map_add(&all->keys, all->mem, key, size);
    if (index == NO_INDEX ||
        (index == all->first_links.count && !LIST_ADD(all->mem, all->first_links, NO_INDEX)))
        return false;
    expectation_link link = {(uint32_t)all->rows.count, all->first_links.items[index]};
    all->first_links.items[index] = (uint32_t)all->links.count;
    return LIST_ADD(all->mem, all->links, link);
}

bool expectations_add(expectations *all, expectation row)
{
    char key[PATH_MAX];
    /* A file in an archive goes by its path in there, wherever the table is. */
    bool ok = row.path ? link_row(all, key, path_key(all, row.path, key)) &&
                             link_row(all, key, member_key(row.file, key))
                       : link_row(all, key, name_key(row.name, key));
    return ok && LIST_ADD(all->mem, all->rows, row);
}

bool expectations_match_name(const expectation *row, const char *name)
{
    char wanted[PATH_MAX];
    char actual[PATH_MAX];
    size_t size = row->name ? name_key(row->name, wanted) : 0;
    return !row->name ||
           (name && name_key(name, actual) == size && memcmp(wanted, actual, size) == 0);
}

/* With `is_on_disk` the key is a path in an archive, but also that of a file in the working folder.
 * A row whose own file exists is then about that file, and not about its namesake. */
static bool add_rows(expectations *all, const char *key, size_t size, bool is_on_disk)
{
    uint32_t index = index_map_find(&all->keys, key, size);
    uint32_t at = index == NO_INDEX ? NO_INDEX : all->first_links.items[index];
    for (; at != NO_INDEX; at = all->links.items[at].next) {
        expectation *row = &all->rows.items[all->links.items[at].row];
        if (row->last_search == all->searches || (is_on_disk && access(row->path, F_OK) == 0))
            continue;
        row->last_search = all->searches;
        if (!LIST_ADD(all->mem, all->found, row))
            return false;
    }
    return true;
}

bool expectations_find(expectations *all, const check_result *result)
{
    char key[PATH_MAX];
    all->found.count = 0;
    all->searches++;
    return add_rows(all, key, path_key(all, result->file, key), false) &&
           add_rows(all, key, member_key(result->file, key), access(result->file, F_OK) == 0) &&
           (!result->name || add_rows(all, key, name_key(result->name, key), false));
}
