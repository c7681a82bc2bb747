/* The built-in models, and what can be said of any model without running it. */
#ifndef WORKER_MODELS_MODELS_H
#define WORKER_MODELS_MODELS_H

#include "common/base/error.h"
#include "common/base/source.h"
#include "worker/cat/model.h"
#include "worker/front/litmus/litmus.h"

typedef struct {
    const char *name;
    const cat_model *compiled; /* NULL if it has a mistake */
    error_info mistake;
    bool suits_explore; /* its hash is that of the built-in opencl-phased */
    bool is_vulkan;     /* its hash is that of the built-in vulkan */
    /* If its hash is that of a built-in PTX model: its form for kernels, which defines races, and
     * what the fast search checks in its place. Otherwise NULL. */
    const cat_model *for_kernels, *for_fast_search;
} chosen_model;

/* Fills the fields that say which built-in model of PTX or Vulkan it is. False if memory is out. */
bool models_recognize(chosen_model *model, arena *mem, error_info *err);

static inline const cat_model *models_for_kernels(const chosen_model *model)
{
    return model->for_kernels ? model->for_kernels : model->compiled;
}

/* False if the model uses tags that programs of this family do not have. */
bool models_suit(const chosen_model *model, program_family family, const char *file,
                 error_info *err);

/* Whether a kernel that the prover has cleared is clean under the model, whose content must be that
 * of a built-in one. For `vulkan` that is so of a shader restated in OpenCL's terms. `mem` is for
 * scratch. */
bool models_admit_proofs(const chosen_model *model, arena *mem);

/* A built-in model's name, or NULL past the last. */
const char *models_name(size_t index);

/* Finds the files of the built-in models, and the library that any model may include. */
extern const source_finder models_library;

/* A built-in model's text, or NULL if none has that name. */
const source_text *models_source(const char *name);

/* The name of the model that a dialect gets when none is chosen. */
const char *models_default(litmus_dialect dialect);

/* The dialect whose default model is also that of a kernel of this family, or DIALECT_UNKNOWN. */
static inline litmus_dialect models_dialect_of(program_family family)
{
    return family == FAMILY_PTX      ? DIALECT_PTX
           : family == FAMILY_VULKAN ? DIALECT_VULKAN
                                     : DIALECT_UNKNOWN;
}

/* Compiles a built-in model, or a `.cat` file that `files` finds, into `mem`. An unknown name is an
 * ERROR_USAGE. `files` may be NULL. */
const cat_model *models_compile(const char *name, const source_finder *files, uint32_t max_nesting,
                                arena *mem, error_info *err);

#endif
