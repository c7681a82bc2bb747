#include "worker/refine/paired_launch.h"

#include "worker/check/guess/shapes.h"
#include "worker/ir/data.h"
#include "worker/ir/number.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

bool paired_launch_bind(binding *bound, const compilation_unit *unit, const kernel_entry *kernel,
                        arena *mem, error_info *err)
{
    static const configuration no_directives;
    check_options *options = ARENA_NEW(mem, check_options, 1);
    if (!options)
        return error_no_memory(err);
    *options = options_default();
    return directives_bind(
        bound,
        &(binding_request){&unit->module, kernel, &no_directives, options, mem, &unit->index}, err);
}

static bool needs_whole_groups(const binding *bound)
{
    return bound->base.code.family == FAMILY_VULKAN || bound->request.module->uniform_groups_reason;
}

bool paired_launch_sizes(launch_sizes sizes[2], const binding *const bounds[2], error_info *err)
{
    launch_sizes *first = &sizes[0];
    launch_sizes *second = &sizes[1];
    const kernel_entry *kernel = bounds[1]->base.kernel;
    *second = *first;
    for (uint32_t i = 0; i < 3; i++) {
        if (kernel->required_local[i] && !kernel->open_local[i])
            second->local[i] = kernel->required_local[i];
        else if (kernel->open_local[i])
            second->local[i] = second->local[kernel->open_local[i] - 1];
        else if (bounds[1]->local.dimensions)
            second->local[i] = bounds[1]->local.sizes[i];
        uint32_t step = first->global[i];
        while (!bounds[0]->global.dimensions && first->global[i] % second->local[i] != 0)
            first->global[i] += step;
        second->global[i] = first->global[i];
        if (second->local[i] > 1 && i >= second->dimensions)
            first->dimensions = second->dimensions = i + 1;
        if (second->global[i] % second->local[i] != 0 && needs_whole_groups(bounds[1]))
            return error_set(err, ERROR_USAGE, kernel->at,
                             "`%.100s` runs in whole groups of %" PRIu32
                             " in %c, which do not divide the global size %" PRIu32 " of %s",
                             kernel->name, second->local[i], "xyz"[i], first -> global[i],
                             bounds[0] -> base.code.file);
    }
    shapes_set_sub_group(second, bounds[1], bounds[1]->sub_group);
    return true;
}

bool paired_launch_meets(const launch *whole, const binding *bound, arena *mem, error_info *err)
{
    launch chosen = *whole;
    chosen.sizes.sub_group = bound->sub_group;
    return directives_check_launch(&chosen, bound->requires.items, bound->requires.count, mem, err);
}

final_condition paired_launch_no_final_condition(void)
{
    static const proposition always = {PROP_TRUE};
    return (final_condition){.claim = &always, .quantifier = QUANTIFIER_FORALL};
}

typedef struct {
    LIST(condition_term) terms;
    uint32_t object;
    arena *mem;
} observer;

static bool observe_value(observer *self, const data_type *type, uint64_t offset)
{
    if (type->kind == DATA_SCALAR || type->kind == DATA_POINTER) {
        bool is_number = type->kind == DATA_SCALAR;
        value_type pointer = type->size == sizeof(int64_t) ? TYPE_POINTER : TYPE_I32;
        condition_term term = {
            {""}, NO_INDEX, self->object, offset, is_number ? type->scalar : pointer};
        if (is_number)
            term.shown_as.format = data_format(type);
        return LIST_ADD(self->mem, self->terms, term);
    }
    for (uint32_t i = 0; type->size && data_has_parts(type) && i < type->count; i++) {
        uint64_t inner = 0;
        const data_type *part = data_part(type, i, &inner);
        if (!observe_value(self, part, offset + inner))
            return false;
    }
    return true;
}

static bool observe_object(observer *self, const program_object *object)
{
    static const data_type byte = {DATA_SCALAR, 1, TYPE_I8, .is_unsigned = true};
    const data_type *type = object->type;
    if (!type || type->size == 0 || object->image.width > 0)
        type = &byte;
    uint64_t offset = 0;
    for (; offset + type->size <= object->size; offset += type->size)
        if (!observe_value(self, type, offset))
            return false;
    for (; offset < object->size; offset++)
        if (!observe_value(self, &byte, offset))
            return false;
    return true;
}

bool paired_launch_observe(launch *whole, const object_pairing *pairing, arena *mem)
{
    observer self = {.mem = mem};
    for (size_t i = 0; i < whole->asked.term_count; i++)
        if (!LIST_ADD(mem, self.terms, whole->asked.terms[i]))
            return false;
    for (; self.object < whole->code.objects.count; self.object++) {
        const program_object *object = &whole->code.objects.items[self.object];
        bool is_compared = !pairing || pairing->places[self.object] != NO_INDEX;
        if (object->space == SPACE_GLOBAL && is_compared && !observe_object(&self, object))
            return false;
    }
    whole->asked.terms = self.terms.items;
    whole->asked.term_count = whole->asked.shown_count = self.terms.count;
    return true;
}

/* The bytes and their layout are the host's, and how the code may access them is the version's. */
static void bind_object(program_object *own, const program_object *given)
{
    program_object declared = *own;
    *own = *given;
    own->name = declared.name;
    own->id = declared.id;
    own->is_incoherent = declared.is_incoherent;
}

/* An input that a directive gave a variable is the second version's too. */
static bool copy_objects(program *code, const launch *original, const object_pairing *pairing,
                         uint32_t *places, arena *mem)
{
    code->objects.capacity = code->objects.count;
    code->objects.items =
        arena_copy(mem, code->objects.items, code->objects.count, sizeof(program_object));
    for (uint32_t i = 0; code->objects.items && i < original->code.objects.count; i++) {
        const program_object *object = &original->code.objects.items[i];
        places[i] = pairing->places[i];
        if (places[i] == PAIRED_WITH_NONE) {
            places[i] = (uint32_t)code->objects.count;
            if (!LIST_ADD(mem, code->objects, *object))
                return false;
        } else if (pairing->is_given[i] && places[i] != NO_INDEX) {
            bind_object(&code->objects.items[places[i]], object);
        }
    }
    return code->objects.items != NULL;
}

static bool copy_arguments(launch *copy, const launch *original, const uint32_t *places, arena *mem)
{
    copy->arguments.capacity = copy->arguments.count;
    copy->arguments.items =
        arena_copy(mem, copy->arguments.items, copy->arguments.count, sizeof(launch_argument));
    if (!copy->arguments.items || copy->code.family == FAMILY_VULKAN)
        return copy->arguments.items != NULL;
    assert(copy->kernel->parameters.count == original->kernel->parameters.count);
    for (size_t i = 0; i < copy->kernel->parameters.count; i++) {
        const kernel_parameter *from = &original->kernel->parameters.items[i];
        int kind = from->type->kind;
        uint32_t count = kind == DATA_VECTOR ? from->type->count : 1;
        launch_argument *own =
            &copy->arguments.items[copy->kernel->parameters.items[i].first_register];
        memcpy(own, &original->arguments.items[from->first_register], count * sizeof *own);
        bool is_value = kind == DATA_SCALAR || kind == DATA_VECTOR || kind == DATA_SAMPLER;
        if (!is_value && pointer_object(own->bits) < original->code.objects.count)
            own->bits = pointer_make(places[pointer_object(own->bits)], pointer_offset(own->bits));
    }
    return true;
}

bool paired_launch(launch *copy, const launch *original, const binding *after,
                   const object_pairing *pairing, arena *mem)
{
    *copy = after->base;
    copy->asked = original->asked;
    uint32_t *places = ARENA_NEW(mem, uint32_t, original->code.objects.count);
    condition_term *terms =
        arena_copy(mem, original->asked.terms, original->asked.term_count, sizeof *terms);
    if (!places || !terms || !copy_objects(&copy->code, original, pairing, places, mem) ||
        !copy_arguments(copy, original, places, mem))
        return false;
    for (size_t i = 0; i < original->asked.term_count; i++) {
        terms[i].index = places[terms[i].index];
        assert(terms[i].index < copy->code.objects.count);
    }
    copy->asked.terms = terms;
    return true;
}

bool paired_launch_search(const kernel_case *job, const launch *whole, step_budget *steps,
                          launch_coverage *coverage, arena *report, check_result *result)
{
    launch_coverage unused = {0};
    kernel_task task = {whole,
                        job->model,
                        job->options,
                        job->limits,
                        arena_create(job->limits.budget),
                        report,
                        coverage ? coverage : &unused};
    task.limits.steps = steps;
    *result = (check_result){.file = whole->code.file};
    bool ok = task.work && trial_search(job, &task, result);
    arena_destroy(task.work);
    return ok;
}

int64_t paired_launch_value(const launch *whole, const binding *own, size_t term, int64_t bits)
{
    value_type type = whole->asked.terms[term].type;
    if (number_is_float(type) && isnan(number_real(bits, type)))
        return number_bits(NAN, type);
    uint32_t object = pointer_object(bits);
    if (type != TYPE_POINTER || object >= whole->code.objects.count)
        return bits;
    const char *name = whole->code.objects.items[object].name;
    size_t variables = own->request.module->code.objects.count;
    uint32_t number = object - (uint32_t)variables;
    if (object < variables)
        for (number = 0; name && *name; name++)
            number = 31 * number + (uint8_t)*name;
    return pointer_make(number, pointer_offset(bits));
}
