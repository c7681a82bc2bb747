#include "cli/header_files.h"

#include <limits.h>
#include <string.h>

static bool lies_below(const char *name, const char *folder, size_t length)
{
    char root[PATH_MAX];
    snprintf(root, sizeof root, "%.*s", (int)length, folder);
    source_normalize_path(root);
    length = strlen(root);
    if (strncmp(name, root, length) != 0)
        return false;
    const char *rest = name + length;
    if (length > 0 && root[length - 1] != '/' && *rest++ != '/')
        return false;
    return *rest != '/' && strncmp(rest, "../", 3) != 0;
}

static bool may_read(const header_files *headers, const char *name)
{
    const request *asked = headers->asked;
    for (const char *folder = NULL;
         (folder = options_next_text(&asked->options, TEXT_INCLUDE, folder));)
        if (lies_below(name, folder, strlen(folder)))
            return true;
    if (headers->input->archive)
        return false;
    for (size_t i = 0; i < asked->paths.count; i++)
        if (lies_below(name, asked->paths.items[i], strlen(asked->paths.items[i])))
            return true;
    const char *source = headers->input->source.name;
    return lies_below(name, source, (size_t)(basename(source) - source));
}

static const source_text *read_from_disk(header_files *headers, const char *name)
{
    if (!may_read(headers, name))
        return NULL;
    if (!headers->read)
        headers->read = bundle_create(&headers->asked->limits);
    error_info absent; /* the compiler reports it, if it wants the file at all */
    return headers->read ? bundle_read_file(headers->read, name, &absent) : NULL;
}

static const source_text *find(void *context, const char *name)
{
    header_files *headers = context;
    uint32_t archive = headers->input->archive;
    const source_text *found = archive ? NULL : read_from_disk(headers, name);
    if (!found)
        found = source_find_header(bundle_headers(headers->files), archive, name);
    return found || !archive ? found : read_from_disk(headers, name);
}

source_finder header_files_finder(header_files *headers)
{
    return (source_finder){find, headers};
}

void header_files_release(header_files *headers)
{
    bundle_destroy(headers->read);
}
