#include "worker/models/models.h"

#include <stdio.h>
#include <string.h>

/* Generated from the `.cat` files here and in library/. */
extern const source_text model_files[], library_files[];
extern const size_t model_files_count, library_files_count;

static const char *const NAMES[] = {"opencl", "opencl-paa", "ropencl", "opencl-phased", "rc11",
                                    "sc",     "ptx-6.0",    "ptx-7.5", "vulkan"};

size_t models_count(void)
{
    return sizeof NAMES / sizeof *NAMES;
}

const char *models_name(size_t index)
{
    return NAMES[index];
}

const char *models_default(litmus_dialect dialect)
{
    static const char *const defaults[DIALECT_COUNT] = {[DIALECT_OPENCL] = "opencl-paa",
                                                        [DIALECT_C] = "rc11",
                                                        [DIALECT_PTX] = "ptx-7.5",
                                                        [DIALECT_VULKAN] = "vulkan"};
    return defaults[dialect];
}

const source_text *models_source(const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < model_files_count; i++)
        if (strncmp(model_files[i].name, name, length) == 0 &&
            strcmp(model_files[i].name + length, ".cat") == 0)
            return &model_files[i];
    return NULL;
}

static const source_text *find_embedded(void *context, const char *name)
{
    (void)context;
    for (size_t i = 0; i < library_files_count + model_files_count; i++) {
        const source_text *file =
            i < library_files_count ? &library_files[i] : &model_files[i - library_files_count];
        if (strcmp(file->name, name) == 0)
            return file;
    }
    return NULL;
}

static void refuse_name(const char *name, error_info *err)
{
    if (source_has_extension(name, ".cat")) {
        error_set(err, ERROR_USAGE, NO_POS, "cannot find the model file %s", name);
        return;
    }
    char known[256] = "";
    for (size_t i = 0, used = 0; i < models_count(); i++)
        used += (size_t)snprintf(known + used, sizeof known - used, "%s, ", NAMES[i]);
    error_set(err, ERROR_USAGE, NO_POS, "unknown model `%s`; choose %sor a .cat file", name, known);
}

const cat_model *models_compile(const char *name, const source_finder *files, uint32_t max_nesting,
                                arena *mem, error_info *err)
{
    static const source_finder library = {find_embedded, NULL};
    const source_text *source = models_source(name);
    if (!source && files) {
        char *path = arena_string(mem, name, strlen(name));
        if (!path) {
            error_no_memory(err);
            return NULL;
        }
        source_normalize_path(path);
        source = files->find(files->context, path);
    }
    if (!source) {
        refuse_name(name, err);
        return NULL;
    }
    return cat_compile(source, &(cat_sources){files, &library, max_nesting}, mem, err);
}

static json_t *check_names(const cat_check *checks, size_t count)
{
    json_t *names = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(names, json_string(checks[i].name));
    return names;
}

static json_t *describe(const char *name, const cat_model *model)
{
    json_t *assumes = json_array();
    for (size_t i = 0; i < model->assumptions.count; i++)
        json_array_append_new(assumes, json_string(model->assumptions.items[i]));
    json_t *dialects = json_array();
    for (litmus_dialect dialect = DIALECT_UNKNOWN + 1; dialect < DIALECT_COUNT; dialect++)
        if (strcmp(models_default(dialect), name) == 0)
            json_array_append_new(dialects, json_string(litmus_dialect_name(dialect)));
    return json_pack("{ss ss ss sb so so so so}", "name", name, "title", model->title, "hash",
                     model->hash, "builtin", models_source(name) != NULL, "axioms",
                     check_names(model->axioms.items, model->axioms.count), "flags",
                     check_names(model->flags.items, model->flags.count), "assumes", assumes,
                     "default_for", dialects);
}

json_t *models_describe(const char *name, const source_finder *files, memory_budget *budget,
                        error_info *err)
{
    arena *mem = arena_create(budget);
    error_no_memory(err);
    const cat_model *model =
        mem ? models_compile(name, files, options_default().max_nesting, mem, err) : NULL;
    json_t *description = model ? describe(name, model) : NULL;
    if (!model && err->at.file) {
        const source_text *culprit = files ? files->find(files->context, err->at.file) : NULL;
        culprit = culprit ? culprit : find_embedded(NULL, err->at.file);
        err->at.file = culprit ? culprit->name : name;
    }
    arena_destroy(mem);
    return description;
}

bool models_is_built_in(const char *name)
{
    return models_source(name) != NULL;
}

bool models_suit(const chosen_model *model, program_family family, const char *file,
                 error_info *err)
{
    program_family needed = cat_family(model->compiled);
    return needed == FAMILY_OPENCL || needed == family ||
           error_set(err, ERROR_UNSUPPORTED, (source_pos){file, 0, 0},
                     "the model %s speaks of %s; a litmus test can be translated with `phasecheck "
                     "translate --to %s`",
                     model->name,
                     needed == FAMILY_PTX ? "proxies, which only PTX has"
                                          : "storage classes, which only Vulkan has",
                     needed == FAMILY_PTX ? "ptx" : "vulkan");
}
