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
    const section *from = headers->load->from;
    for (const char *folder = NULL;
         (folder = options_next_text(&headers->load->options, TEXT_INCLUDE, folder));)
        if (lies_below(name, folder, strlen(folder)))
            return true;
    if (headers->input->archive)
        return false;
    for (size_t i = 0; i < from->paths.count; i++)
        if (lies_below(name, from->paths.items[i], strlen(from->paths.items[i])))
            return true;
    for (size_t i = 0; i < from->fragments.count; i++) {
        const char *fragment = from->fragments.items[i];
        if (lies_below(name, fragment, (size_t)(basename(fragment) - fragment)))
            return true;
    }
    const char *source = headers->input->source.name;
    return lies_below(name, source, (size_t)(basename(source) - source));
}

static const source_text *read_from_disk(header_files *headers, const char *name)
{
    if (!may_read(headers, name))
        return NULL;
    if (!headers->read)
        headers->read = bundle_create(headers->limits);
    error_info absent; /* the compiler reports it, if it wants the file at all */
    return headers->read ? bundle_read_file(headers->read, name, &absent) : NULL;
}

static const source_text *find(void *context, const char *name)
{
    header_files *headers = context;
    uint32_t archive = headers->input->archive;
    /* On disk, a fragment is still wrapped. */
    bool prefers_bundle = archive || headers->load->from->fragments.count > 0;
    const source_text *found = prefers_bundle ? NULL : read_from_disk(headers, name);
    if (!found)
        found = source_find_header(bundle_headers(headers->load->models.files), archive, name);
    return found || !prefers_bundle ? found : read_from_disk(headers, name);
}

source_finder header_files_finder(header_files *headers)
{
    return (source_finder){find, headers};
}

void header_files_release(header_files *headers)
{
    bundle_destroy(headers->read);
}
