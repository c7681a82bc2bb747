/* Walking a folder. Links are followed, since suites are often put together from them; fts(3)
 * notices the ones that lead back up. */
#include "common/bundle/private.h"

#include <errno.h>
#include <fts.h>
#include <string.h>

static int byte_after(const FTSENT *entry, size_t length)
{
    if (length < entry->fts_namelen)
        return (unsigned char)entry->fts_name[length];
    return entry->fts_info == FTS_D ? '/' : '\0';
}

/* Sorting a folder as `NAME/` makes the walk visit whole paths in byte order, as an archive of the
 * same files gives them. */
static int compare_entries(const FTSENT **left, const FTSENT **right)
{
    const FTSENT *a = *left;
    const FTSENT *b = *right;
    size_t shorter = a->fts_namelen < b->fts_namelen ? a->fts_namelen : b->fts_namelen;
    int order = memcmp(a->fts_name, b->fts_name, shorter);
    return order ? order : byte_after(a, shorter) - byte_after(b, shorter);
}

static bool add_member(bundle *files, const FTSENT *entry, error_info *err)
{
    file_kind kind = bundle_member_kind(entry->fts_name);
    if (kind == KIND_INPUT && entry->fts_info == FTS_SLNONE)
        return bundle_add_unreadable(files, entry->fts_path, ENOENT, err);
    if (kind == KIND_INPUT)
        return bundle_add_disk(files, entry->fts_path, entry->fts_statp, err);
    if (!bundle_count_file(files, err))
        return false;
    /* A model that cannot be read matters only to a check that asks for it, which then fails. */
    error_info problem;
    source_text source = {entry->fts_path};
    bool is_wanted = kind == KIND_SUPPORT ||
                     bundle_needs_content(entry->fts_name, (uint64_t)entry->fts_statp->st_size);
    if (is_wanted && !bundle_read_disk(files, entry->fts_path, entry->fts_statp, &source, &problem))
        source = (source_text){entry->fts_path};
    return (kind != KIND_SUPPORT || !source.text || bundle_keep(files, kind, &source, err)) &&
           bundle_note_non_input(files, &source, entry->fts_info == FTS_SLNONE, err);
}

static bool visit(bundle *files, const FTSENT *entry, error_info *err)
{
    switch (entry->fts_info) {
    case FTS_D:
        return bundle_count_container(files, err);
    case FTS_DP:
    case FTS_DC:
        return true;
    case FTS_DNR:
    case FTS_ERR:
    case FTS_NS: /* whatever its name, it may be a folder of tests */
        return bundle_add_unreadable(files, entry->fts_path, entry->fts_errno, err);
    default:
        return add_member(files, entry, err);
    }
}

bool bundle_add_folder(bundle *files, const char *path, error_info *err)
{
    char *const roots[] = {(char *)path, NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, compare_entries);
    if (!walk)
        return bundle_add_unreadable(files, path, errno, err);
    bool ok = true;
    files->is_in_folder = true;
    while (ok) {
        errno = 0;
        const FTSENT *entry = fts_read(walk);
        if (!entry) {
            ok = !errno || bundle_add_unreadable(files, path, errno, err);
            break;
        }
        ok = visit(files, entry, err);
    }
    files->is_in_folder = false;
    fts_close(walk);
    return ok;
}
