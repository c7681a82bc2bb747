/* Finding a user's models and what they include: on disk, and then among a bundle's files. */
#ifndef CLI_INPUT_MODEL_FILES_H
#define CLI_INPUT_MODEL_FILES_H

#include "common/base/arena.h"
#include "common/bundle/bundle.h"

/* Start with `files` and `mem` set and the rest zeroed. It belongs to one thread. */
typedef struct {
    bundle *files;
    arena *mem;
    LIST(const source_text *) read;
    error_info failure;
} model_files;

source_finder model_files_finder(model_files *models);

/* False if the finder met a file that it could not read. Test it after compiling: a finder can only
 * answer "none", so a built-in file of that name would silently have taken its place. */
bool model_files_check(const model_files *models, error_info *err);

/* The file that a position lies in, or NULL. */
const source_text *model_files_source(model_files *models, source_pos at);

#endif
