#include "cli/input/model_files.h"

#include <string.h>
#include <unistd.h>

static const source_text *find_read(const model_files *models, const char *name)
{
    for (size_t i = 0; i < models->read.count; i++)
        if (strcmp(models->read.items[i]->name, name) == 0)
            return models->read.items[i];
    return NULL;
}

static const source_text *find(void *context, const char *name)
{
    model_files *models = context;
    const source_text *source = find_read(models, name);
    if (source)
        return source;
    if (access(name, F_OK) != 0)
        return bundle_find_support(models->files, name);
    source = bundle_read_file(models->files, name, &models->failure);
    if (source && !LIST_ADD(models->mem, models->read, source))
        error_no_memory(&models->failure);
    return source;
}

source_finder model_files_finder(model_files *models)
{
    return (source_finder){find, models};
}

bool model_files_check(const model_files *models, error_info *err)
{
    if (models->failure.code != ERROR_NONE)
        *err = models->failure;
    return models->failure.code == ERROR_NONE;
}

const source_text *model_files_source(model_files *models, source_pos at)
{
    if (!at.file)
        return NULL;
    const source_text *source = find_read(models, at.file);
    return source ? source : bundle_find_support(models->files, at.file);
}
