#include "worker/check/variations.h"

#include "worker/check/coverage.h"

void variations_report(explainer *out, const launch *kernel, const variation_map *map,
                       check_result *result)
{
    const program *code = &kernel->code;
    result_variation *all = map ? explain_array(out, code->objects.count + 1, sizeof *all) : NULL;
    result->variations = all;
    result->variation_count = 0;
    for (uint32_t i = 0; all && i < code->objects.count; i++) {
        const program_object *object = &code->objects.items[i];
        if (object->space != SPACE_GLOBAL || !object->name || object->view_of)
            continue;
        variation_source source = variation_of(map, i, 0, UINT64_MAX);
        if (source.step)
            all[result->variation_count++] = (result_variation){
                explain_text(out, object->name), source.cause, program_position(code, source.step)};
    }
}

const char *variations_explain_terms(explainer *out, const launch *kernel, const variation_map *map)
{
    if (!map && kernel->asked.term_count > 0)
        return "the kernel is too large to tell whether the condition's values vary from run to "
               "run";
    for (size_t i = 0; i < kernel->asked.term_count; i++) {
        const condition_term *each = &kernel->asked.terms[i];
        if (each->index == NO_INDEX)
            continue;
        variation_source source = variation_of(map, program_holder(&kernel->code, each->index),
                                               each->offset, program_type_size(each->type));
        if (source.step)
            return EXPLAIN(out, "`%s` may differ from run to run, because of the %s at %s",
                           each->shown_as.name,
                           source.cause == VARIATION_RACE ? "allowed race" : "atomic",
                           coverage_line_text(out, &kernel->code,
                                              program_position(&kernel->code, source.step)));
    }
    return NULL;
}
