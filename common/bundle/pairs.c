/* Pairs each file with the earlier version that `refine` compares it to. */
#include "common/bundle/private.h"

#include "common/base/index_map.h"

#include <assert.h>
#include <string.h>

enum { BEFORE, AFTER, SIDE_COUNT };

/* Files are matched by their path below their side's root; then by that path without the extension,
 * since compiling changes it. */
typedef enum { BY_PATH, BY_STEM } match_rule;

typedef struct {
    const bundle_input *inputs;
    size_t count;
    size_t root_length;
    const bundle_input **partners;
} side;

/* The length of `root` and the slashes after it, if `name` lies in that folder; or else 0. */
static size_t length_below(const char *name, const char *root)
{
    size_t length = root ? strlen(root) : 0;
    while (length > 0 && root[length - 1] == '/')
        length--;
    return length > 0 && strncmp(name, root, length) == 0 && name[length] == '/'
               ? length + strspn(name + length, "/")
               : 0;
}

/* An archive or a list has no root of its own, so the folder that holds all its files serves. */
static size_t find_root(const side *self, const char *root)
{
    assert(self->count > 0);
    const char *first = self->inputs[0].source.name;
    size_t length = length_below(first, root);
    if (length == 0)
        length = (size_t)(basename(first) - first);
    for (size_t i = 1; i < self->count; i++)
        while (length > 0 && (first[length - 1] != '/' ||
                              strncmp(first, self->inputs[i].source.name, length) != 0))
            length--;
    return length;
}

static byte_span key_of(const side *self, size_t index, match_rule rule)
{
    const char *path = self->inputs[index].source.name + self->root_length;
    const char *dot = strrchr(basename(path), '.');
    return (byte_span){path, rule == BY_STEM && dot ? (size_t)(dot - path) : strlen(path)};
}

/* One earlier version may have several later ones, but not the other way round. */
static bool match(side *sides, match_rule rule, arena *mem)
{
    index_map keys = {0};
    LIST(size_t) owners = {0};
    for (size_t i = 0; i < sides[BEFORE].count; i++) {
        byte_span key = key_of(&sides[BEFORE], i, rule);
        uint32_t number = index_map_add(&keys, mem, key.data, key.size);
        if (number < owners.count)
            owners.items[number] = SIZE_MAX;
        else if (number == NO_INDEX || !LIST_ADD(mem, owners, i))
            return false;
    }
    for (size_t i = 0; i < sides[AFTER].count; i++) {
        byte_span key = key_of(&sides[AFTER], i, rule);
        uint32_t number = index_map_find(&keys, key.data, key.size);
        if (sides[AFTER].partners[i] || number >= owners.count || owners.items[number] == SIZE_MAX)
            continue;
        sides[AFTER].partners[i] = &sides[BEFORE].inputs[owners.items[number]];
        sides[BEFORE].partners[owners.items[number]] = &sides[AFTER].inputs[i];
    }
    return true;
}

static bool keep_lone(bundle *files, const bundle_input *input, const char *lacking,
                      error_info *err)
{
    error_info problem;
    error_set(&problem, ERROR_USAGE, NO_POS,
              "%s has no one file of this name, with this extension or another", lacking);
    return bundle_keep_problem(files, input->source.name,
                               input->problem ? input->problem : &problem, err);
}

static bool keep_pair(bundle *files, const bundle_input *before, const bundle_input *after,
                      byte_buffer *packed, error_info *err)
{
    if (!before)
        return keep_lone(files, after, "BEFORE", err);
    if (before->problem || after->problem)
        return keep_lone(files, before->problem ? before : after, "", err);
    bundle_input pair = *after;
    pair.may_lack_kernels &= before->may_lack_kernels;
    bundle_note_read(files, before->source.size + after->source.size);
    task_pack_pair(packed, &(source_header){before->source, before->archive}, &after->source);
    return bundle_keep_task(files, pair, packed, err);
}

static bool keep_all(bundle *files, const side *sides, error_info *err)
{
    size_t skipped = 0;
    for (size_t i = 0; i < files->inputs.count; i++)
        if (task_skip_reason(&bundle_input_at(files, i)->source))
            files->inputs.items[skipped++] = files->inputs.items[i];
    files->inputs.count = skipped;
    byte_buffer packed = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < sides[AFTER].count; i++)
        ok = keep_pair(files, sides[AFTER].partners[i], &sides[AFTER].inputs[i], &packed, err);
    for (size_t i = 0; ok && i < sides[BEFORE].count; i++)
        ok = sides[BEFORE].partners[i] || keep_lone(files, &sides[BEFORE].inputs[i], "AFTER", err);
    bytes_free(&packed);
    return ok;
}

/* Copies the inputs of one side, but for those that are skipped. False if memory is out. */
static bool gather_side(side *self, const bundle *files, bool is_before)
{
    bundle_input *inputs = ARENA_NEW(files->mem, bundle_input, files->inputs.count);
    *self = (side){inputs,
                   .partners = ARENA_NEW(files->mem, const bundle_input *, files->inputs.count)};
    for (size_t i = 0; inputs && i < files->inputs.count; i++) {
        const bundle_input *input = &files->inputs.items[i];
        if (input->is_before == is_before && !task_skip_reason(&input->source))
            inputs[self->count++] = *input;
    }
    return inputs && self->partners;
}

void bundle_mark_before(bundle *files)
{
    for (size_t i = 0; i < files->inputs.count; i++)
        files->inputs.items[i].is_before = true;
}

/* If a side has no named root, its common folder may lie deeper than the other side's root. So
 * files that are still unpaired are matched again, relative to each side's common folder. */
static bool match_below_all(side *sides, const char *const roots[2], arena *mem)
{
    bool has_roots = true;
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        has_roots &= length_below(sides[i].inputs->source.name, roots[i]) > 0;
        sides[i].root_length = find_root(&sides[i], NULL);
    }
    return has_roots || (match(sides, BY_PATH, mem) && match(sides, BY_STEM, mem));
}

bool bundle_pair(bundle *files, const char *const roots[2], error_info *err)
{
    side sides[SIDE_COUNT];
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        if (!gather_side(&sides[i], files, i == BEFORE))
            return error_no_memory(err);
        if (sides[i].count == 0)
            return error_set(err, ERROR_USAGE, NO_POS, "no input file was found in %s",
                             i == BEFORE ? "BEFORE" : "AFTER");
        sides[i].root_length = find_root(&sides[i], roots[i]);
    }
    /* Two files that were named outright belong together, whatever they are called. */
    if (sides[BEFORE].count == 1 && sides[AFTER].count == 1 &&
        !(sides[BEFORE].inputs->may_lack_kernels && sides[AFTER].inputs->may_lack_kernels)) {
        sides[BEFORE].partners[0] = sides[AFTER].inputs;
        sides[AFTER].partners[0] = sides[BEFORE].inputs;
    }
    if (!match(sides, BY_PATH, files->mem) || !match(sides, BY_STEM, files->mem) ||
        !match_below_all(sides, roots, files->mem))
        return error_no_memory(err);
    return keep_all(files, sides, err);
}

static bool is_part_of(const bundle *files, const bundle_input *input, const char *name)
{
    return strcmp(input->source.name, name) == 0 || length_below(input->source.name, name) > 0 ||
           (input->archive - 1 < files->archive_names.count &&
            strcmp(files->archive_names.items[input->archive - 1], name) == 0);
}

bool bundle_pair_by_name(bundle *files, const char *before, error_info *err)
{
    bool has_before = false;
    for (size_t i = 0; i < files->inputs.count; i++) {
        bundle_input *input = &files->inputs.items[i];
        input->is_before = is_part_of(files, input, before);
        has_before |= input->is_before;
    }
    if (!has_before)
        return error_set(
            err, ERROR_USAGE, NO_POS,
            "before names '%.200s', which is no input file, folder or archive of the job", before);
    return bundle_pair(files, (const char *const[]){before, NULL}, err);
}
