/* The tasks of a job that is not a plain check of its files. */
#include "common/bundle/private.h"

#include "common/options/kernel_scope.h"

#include <inttypes.h>

enum { USUAL_COUNT = 100 };

bool bundle_hold_task(bundle *files, bundle_input *input, byte_buffer *packed, error_info *err)
{
    if (packed->failed || !input->source.name)
        return error_no_memory(err);
    input->source.text = bundle_hold(files, packed->data, packed->size, err);
    input->source.size = packed->size;
    packed->size = 0;
    return input->source.text != NULL;
}

bool bundle_keep_task(bundle *files, bundle_input input, byte_buffer *packed, error_info *err)
{
    return bundle_hold_task(files, &input, packed, err) &&
           (HEAP_LIST_ADD(files->inputs, input) || error_no_memory(err));
}

static void list_contracts(byte_buffer *list, const char *file, const char *const *values,
                           size_t count)
{
    for (size_t i = 0; i < count; i++) {
        kernel_scope scope;
        if (kernel_scope_read(&scope, values[i]) && kernel_scope_names_file(&scope, file))
            task_add_file(list, &(source_text){values[i], "", 0});
    }
}

bool bundle_add_contracts(bundle *files, const char *const *values, size_t count, error_info *err)
{
    byte_buffer list = {0};
    byte_buffer packed = {0};
    bool ok = true;
    for (size_t i = 0; ok && count > 0 && i < files->inputs.count; i++) {
        bundle_input *input = &files->inputs.items[i];
        if (input->problem || !source_is_kernel(input->source.name) ||
            task_skip_reason(&input->source))
            continue;
        list.size = 0;
        list_contracts(&list, input->source.name, values, count);
        if (list.size == 0 && !list.failed)
            continue;
        task_pack_with_contracts(&packed, bytes_span(&list), &input->source);
        packed.failed |= list.failed;
        ok = bundle_hold_task(files, input, &packed, err);
    }
    bytes_free(&list);
    bytes_free(&packed);
    return ok && bundle_flush(files, err);
}

/* A suite drops repeated tests, so a test depends on all before it, and generating starts at 0. */
static bool add_recipes(bundle *files, const check_options *options, byte_buffer *packed,
                        error_info *err)
{
    uint64_t first = option_or(options->first, 0);
    uint64_t end = first + option_or(options->count, USUAL_COUNT);
    if (first == end)
        return error_set(err, ERROR_USAGE, NO_POS, "a generated suite needs a count above 0");
    if (end > files->limits.files)
        return error_set(err, ERROR_LIMIT, NO_POS,
                         "the range goes past %" PRIu64 " tests; take another seed for more, or "
                         "raise the setting max-files",
                         files->limits.files);
    test_suite suite;
    if (!suite_open(&suite, suite_start(options), end, (test_vocabulary){0}, NULL, err))
        return false;
    bool ok = true;
    for (uint64_t number = 0; ok && number < end; number++) {
        small_test test;
        test_recipe recipe = suite_next(&suite, &test);
        if (number < first)
            continue;
        task_pack_recipe(packed, &recipe);
        const char *name = arena_format(files->mem, "%s.litmus", recipe_title(&recipe).text);
        ok = bundle_keep_task(files, (bundle_input){{name}}, packed, err);
    }
    suite_close(&suite);
    return ok;
}

static bool add_laws(bundle *files, const check_options *options, bool splits, byte_buffer *packed,
                     error_info *err)
{
    law_set laws = options->mode == MODE_SEARCH ? LAWS_OF_TWO_MODELS : 0;
    for (const char *names = NULL; (names = options_next_text(options, TEXT_LAW, names));)
        if (!law_set_add(&laws, names, err))
            return false;
    while (laws) {
        law_id first = (law_id)__builtin_ctz(laws);
        law_set taken = splits ? 1U << first : laws;
        task_pack_laws(packed, taken);
        if (!bundle_keep_task(files, (bundle_input){{law_name(first)}}, packed, err))
            return false;
        laws &= ~taken;
    }
    return true;
}

static bool tries_laws(const check_options *options)
{
    return options->mode == MODE_LAWS || options->mode == MODE_SEARCH;
}

bool bundle_needs_no_input(const check_options *options)
{
    return tries_laws(options) || options->generator.is_given;
}

bool bundle_may_have_kernel(const bundle *files)
{
    for (size_t i = 0; i < files->inputs.count; i++) {
        const bundle_input *input = bundle_input_at(files, i);
        if (input->problem || source_is_kernel(input->source.name) ||
            task_skip_reason(&input->source) == SKIP_EXCLUDED)
            return true;
    }
    return false;
}

static bool has_directives(const check_options *options)
{
    return options_last_text(options, TEXT_INPUT) || options_last_text(options, TEXT_OUTPUT) ||
           options_last_text(options, TEXT_FILTER) || options_last_text(options, TEXT_ALLOW) ||
           options_last_text(options, TEXT_REQUIRES) || options->checks;
}

static const char *find_fault(const bundle *files, const check_options *options)
{
    bool generates = bundle_needs_no_input(options);
    bool has_before = options_last_text(options, TEXT_BEFORE);
    if (generates && files->inputs.count > 0)
        return "law, search and generator make their own tests, and take no input file";
    if (has_directives(options) && !bundle_may_have_kernel(files))
        return "input, requires, output, filter, allow and checks are for kernels, and no file is "
               "one";
    if (options->searches && options_last_text(options, TEXT_LAW))
        return "give either law or search";
    if (generates + has_before + options->optimize.is_given +
            (options_last_text(options, TEXT_PASSES) != NULL) >
        1)
        return "give only one of optimize, passes, before, and the options that make tests";
    if (options->mode == MODE_DEVICE &&
        (options->optimize.is_given || options_last_text(options, TEXT_PASSES)))
        return "optimize and passes are for kernels, and only a litmus test can be run on a device";
    if (!generates && (options->seed.is_given || options->count.is_given))
        return "seed and count are for laws and generated tests; name a generator";
    if (options->first.is_given && (!generates || tries_laws(options)))
        return "first is for a generated suite";
    return options->size.is_given && !tries_laws(options)
               ? "size is for laws, and for diff --search"
               : NULL;
}

bool bundle_make_tasks(bundle *files, const check_options *options, bool splits_laws,
                       error_info *err)
{
    const char *fault = find_fault(files, options);
    if (fault)
        return error_set(err, ERROR_USAGE, NO_POS, "%s", fault);
    const char *before = options_last_text(options, TEXT_BEFORE);
    byte_buffer packed = {0};
    bool ok = tries_laws(options)           ? add_laws(files, options, splits_laws, &packed, err)
              : options->generator.is_given ? add_recipes(files, options, &packed, err)
                                            : !before || bundle_pair_by_name(files, before, err);
    bytes_free(&packed);
    return ok && bundle_flush(files, err);
}
