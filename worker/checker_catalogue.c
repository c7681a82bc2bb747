/* What the checker accepts. The server links this file, so it must call no reader of programs. */
#include "worker/checker.h"

#include "worker/front/capabilities.h"
#include "worker/models/models.h"

#include <string.h>

const source_text *checker_built_in_model(const char *name)
{
    return models_source(name);
}

bool checker_has_model(const char *name)
{
    return models_source(name) != NULL;
}

const char *checker_hash_model(const char *name, const source_finder *files, uint32_t max_nesting,
                               arena *mem, error_info *err)
{
    const cat_model *model = models_compile(name, files, max_nesting, mem, err);
    return model ? model->hash : NULL;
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

json_t *checker_describe_model(const char *name, const source_finder *files, memory_budget *budget,
                               error_info *err)
{
    arena *mem = arena_create(budget);
    error_no_memory(err);
    const cat_model *model =
        mem ? models_compile(name, files, options_default().max_nesting, mem, err) : NULL;
    json_t *description = model ? describe(name, model) : NULL;
    if (!model && err->at.file) {
        const source_text *file = files ? files->find(files->context, err->at.file) : NULL;
        file = file ? file : models_library.find(NULL, err->at.file);
        err->at.file = file ? file->name : name;
    }
    arena_destroy(mem);
    return description;
}

json_t *checker_describe_models(void)
{
    error_info err;
    json_t *models = json_array();
    for (size_t i = 0; models_name(i); i++) {
        if (json_array_append_new(models,
                                  checker_describe_model(models_name(i), NULL, NULL, &err))) {
            json_decref(models);
            return NULL;
        }
    }
    return models;
}

json_t *checker_describe_capabilities(void)
{
    return capabilities_describe();
}
