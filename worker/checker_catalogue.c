/* What the checker accepts. The server links this file, so it must call no reader of programs. */
#include "worker/checker.h"

#include "worker/front/capabilities.h"
#include "worker/front/spirv/supported.h"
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

static bool list(json_t *lists, const char *key, const char *name)
{
    return (json_object_get(lists, key) || json_object_set_new(lists, key, json_array()) == 0) &&
           json_array_append_new(json_object_get(lists, key), json_string(name)) == 0;
}

json_t *checker_describe_capabilities(void)
{
    json_t *lists = json_object();
    bool ok = true;
    for (int dialect = DIALECT_UNKNOWN + 1; dialect < DIALECT_COUNT; dialect++)
        ok &= list(lists, "dialects", litmus_dialect_name(dialect));
    for (int order = ORDER_RELAXED; order < ORDER_COUNT; order++)
        ok &= list(lists, "orders", program_order_name(order));
    for (int scope = SCOPE_WORK_ITEM; scope < SCOPE_COUNT; scope++)
        ok &= list(lists, "scopes", program_scope_name(scope));
    ok &= list(lists, "scopes", CAPABILITY_QUEUE_FAMILY);
    for (const spirv_feature *each = spirv_capabilities; each->name; each++)
        ok &= list(lists, "spirv_capabilities", each->name);
    for (size_t i = 0; spirv_extensions[i]; i++)
        ok &= list(lists, "spirv_extensions", spirv_extensions[i]);
    for (const spirv_feature *each = spirv_builtins; each->name; each++)
        ok &= list(lists, "builtins", each->name);
    for (const litmus_mnemonic *each = litmus_mnemonics; each->name; each++)
        ok &= list(lists, each->dialect == DIALECT_PTX ? "ptx_instructions" : "vulkan_instructions",
                   each->name);
    if (ok)
        return lists;
    json_decref(lists);
    return NULL;
}
