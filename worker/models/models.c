#include "worker/models/models.h"

#include "common/options/options.h"

#include <stdio.h>
#include <string.h>

/* Generated from the `.cat` files here and in library/. */
extern const source_text model_files[], library_files[];
extern const size_t model_files_count, library_files_count;

static const char *const NAMES[] = {"opencl", "opencl-paa", "ropencl", "opencl-phased", "rc11",
                                    "sc",     "ptx-6.0",    "ptx-7.5", "vulkan"};

const char *models_name(size_t index)
{
    return index < sizeof NAMES / sizeof *NAMES ? NAMES[index] : NULL;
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

const source_finder models_library = {find_embedded};

static void refuse_name(const char *name, error_info *err)
{
    if (source_has_extension(name, ".cat")) {
        error_set(err, ERROR_USAGE, NO_POS, "cannot find the model file %s", name);
        return;
    }
    char known[256] = "";
    for (size_t i = 0, used = 0; models_name(i); i++)
        used += (size_t)snprintf(known + used, sizeof known - used, "%s, ", NAMES[i]);
    error_set(err, ERROR_USAGE, NO_POS, "unknown model `%s`; choose %sor a .cat file", name, known);
}

const cat_model *models_compile(const char *name, const source_finder *files, uint32_t max_nesting,
                                arena *mem, error_info *err)
{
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
    return cat_compile(source, &(cat_sources){files, &models_library, max_nesting}, mem, err);
}

static const cat_model *compile_embedded(const char *file, arena *mem, error_info *err)
{
    return cat_compile(find_embedded(NULL, file),
                       &(cat_sources){NULL, &models_library, options_default().max_nesting}, mem,
                       err);
}

static bool compare_with(const chosen_model *model, const char *name, bool *is_same, arena *mem,
                         error_info *err)
{
    if (models_source(model->name)) {
        *is_same = strcmp(model->name, name) == 0;
        return true;
    }
    const cat_model *built_in = models_compile(name, NULL, options_default().max_nesting, mem, err);
    *is_same = built_in && strcmp(model->compiled->hash, built_in->hash) == 0;
    return built_in != NULL;
}

bool models_recognize(chosen_model *model, arena *mem, error_info *err)
{
    static const char *const forms[][2] = {{"ptx-7.5", "ptx-7.5-kernels.cat"},
                                           {"ptx-6.0", "ptx-6.0-kernels.cat"}};
    program_family family = cat_family(model->compiled);
    if (family == FAMILY_VULKAN)
        return compare_with(model, "vulkan", &model->is_vulkan, mem, err);
    for (size_t i = 0; family == FAMILY_PTX && i < sizeof forms / sizeof *forms; i++) {
        bool is_same = false;
        if (!compare_with(model, forms[i][0], &is_same, mem, err))
            return false;
        if (is_same)
            return (model->for_kernels = compile_embedded(forms[i][1], mem, err)) &&
                   (model->for_fast_search = compile_embedded("ptx-fast-search.cat", mem, err));
    }
    return true;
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

/* In each of these, a barrier orders what it does in opencl-phased, and two atomics that include
 * each other there do not race. The prover relies on nothing else. rc11 has no barriers. */
bool models_admit_proofs(const chosen_model *model, arena *mem)
{
    static const char *const alike[] = {"opencl", "opencl-paa", "ropencl", "sc"};
    bool admits = model->suits_explore || model->is_vulkan || model->for_kernels;
    for (size_t i = 0; !admits && i < sizeof alike / sizeof *alike; i++) {
        error_info ignored;
        const cat_model *built_in =
            models_compile(alike[i], NULL, options_default().max_nesting, mem, &ignored);
        admits = built_in && strcmp(built_in->hash, model->compiled->hash) == 0;
    }
    return admits;
}
