#include "worker/refine/mirror.h"

#include "worker/kernel/filling.h"
#include "worker/program/data.h"
#include "worker/program/number.h"
#include "worker/program/scalar.h"

#include <math.h>
#include <spirv/unified1/OpenCL.std.h>
#include <string.h>

static bool take_same_value(const data_type *a, const data_type *b)
{
    if (a->kind != b->kind)
        return false;
    if (a->kind == DATA_POINTER)
        return (a->space == SPACE_LOCAL) == (b->space == SPACE_LOCAL);
    if (a->kind == DATA_VECTOR)
        return a->count == b->count && take_same_value(a->element, b->element);
    return a->size == b->size && (a->kind != DATA_SCALAR || a->scalar == b->scalar);
}

/* The like of a variable in another version, or NO_INDEX. */
static uint32_t counterpart(const program_object *variable, const program *other)
{
    for (uint32_t i = 0; variable->name && i < other->objects.count; i++) {
        const program_object *each = &other->objects.items[i];
        if (each->name && strcmp(each->name, variable->name) == 0 &&
            each->space == variable->space && each->size == variable->size)
            return i;
    }
    return NO_INDEX;
}

/* A shader's inputs are its variables, which are paired by name. */
static bool is_same_resource(const kernel_version *before, const kernel_parameter *first,
                             const kernel_version *after, const kernel_parameter *second)
{
    if (!first->variable || !second->variable)
        return first->variable == second->variable;
    return first->offset == second->offset &&
           counterpart(&before->module->code.objects.items[first->variable - 1],
                       &after->module->code) == second->variable - 1;
}

bool mirror_check_arguments(const kernel_version *before, const kernel_version *after,
                            error_info *err)
{
    const kernel_entry *first = before->kernel;
    const kernel_entry *second = after->kernel;
    if (first->parameters.count != second->parameters.count)
        return error_set(err, ERROR_USAGE, second->at,
                         "`%.100s` takes %zu arguments here and %zu in %s, so the two cannot get "
                         "the same inputs",
                         second->name, second->parameters.count, first->parameters.count,
                         before->module->code.file);
    for (size_t i = 0; i < first->parameters.count; i++)
        if (!take_same_value(first->parameters.items[i].type, second->parameters.items[i].type) ||
            !is_same_resource(before, &first->parameters.items[i], after,
                              &second->parameters.items[i]))
            return error_set(
                err, ERROR_USAGE, second->at,
                "argument %zu of `%.100s` has another type or resource in %s, so the two cannot "
                "get the same inputs",
                i + 1, second->name, before->module->code.file);
    return true;
}

question mirror_no_question(void)
{
    static const proposition always = {PROP_TRUE};
    return (question){.claim = &always, .quantifier = QUANTIFIER_FORALL};
}

typedef struct {
    LIST(question_term) terms;
    uint32_t object;
    arena *mem;
} observer;

static bool observe_value(observer *self, const data_type *type, uint64_t offset)
{
    if (type->kind == DATA_SCALAR || type->kind == DATA_POINTER) {
        bool is_number = type->kind == DATA_SCALAR;
        value_type pointer = type->size == sizeof(int64_t) ? TYPE_POINTER : TYPE_I32;
        question_term term = {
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

bool mirror_observe(launch *whole, const kernel_version *own, const kernel_version *other,
                    arena *mem)
{
    observer self = {.mem = mem};
    for (; self.object < whole->code.objects.count; self.object++) {
        const program_object *object = &whole->code.objects.items[self.object];
        bool is_shared = self.object >= own->module->code.objects.count ||
                         counterpart(&own->module->code.objects.items[self.object],
                                     &other->module->code) != NO_INDEX;
        if (object->space == SPACE_GLOBAL && is_shared && !observe_object(&self, object))
            return false;
    }
    whole->asked = mirror_no_question();
    whole->asked.terms = self.terms.items;
    whole->asked.term_count = whole->asked.shown_count = self.terms.count;
    return true;
}

/* An input that a directive gave a variable is the second version's too. */
static bool copy_objects(launch *copy, const launch *original, const program *before,
                         uint32_t *places, arena *mem)
{
    program *code = &copy->code;
    const program unbound = *code;
    code->objects.capacity = code->objects.count;
    code->objects.items =
        arena_copy(mem, code->objects.items, code->objects.count, sizeof(program_object));
    for (uint32_t i = 0; code->objects.items && i < original->code.objects.count; i++) {
        const program_object *object = &original->code.objects.items[i];
        if (i >= before->objects.count) {
            places[i] = (uint32_t)code->objects.count;
            if (!LIST_ADD(mem, code->objects, *object))
                return false;
        } else if ((places[i] = counterpart(&before->objects.items[i], &unbound)) != NO_INDEX &&
                   (object->initial != before->objects.items[i].initial ||
                    object->size != before->objects.items[i].size)) {
            program_object *own = &code->objects.items[places[i]];
            if (code->family == FAMILY_VULKAN)
                *own = *object;
            own->initial = object->initial;
        }
    }
    return code->objects.items != NULL;
}

static bool copy_arguments(launch *copy, const launch *original, const uint32_t *places, arena *mem)
{
    for (size_t i = 0; i < copy->kernel->parameters.count; i++) {
        const kernel_parameter *from = &original->kernel->parameters.items[i];
        if (from->variable)
            continue;
        uint32_t first = copy->kernel->parameters.items[i].first_register;
        int kind = from->type->kind;
        uint32_t count = kind == DATA_VECTOR ? from->type->count : 1;
        while (copy->arguments.count < first + count)
            if (!LIST_ADD(mem, copy->arguments, (launch_argument){0, false}))
                return false;
        launch_argument *own = &copy->arguments.items[first];
        memcpy(own, &original->arguments.items[from->first_register], count * sizeof *own);
        bool is_value = kind == DATA_SCALAR || kind == DATA_VECTOR || kind == DATA_SAMPLER;
        if (!is_value && pointer_object(own->bits) < original->code.objects.count)
            own->bits = pointer_make(places[pointer_object(own->bits)], pointer_offset(own->bits));
    }
    return true;
}

bool mirror_launch(launch *copy, const launch *original, const kernel_version *before,
                   const kernel_version *after, arena *mem)
{
    *copy = (launch){after->module->code, after->kernel, original->sizes, .asked = original->asked};
    uint32_t *places = ARENA_NEW(mem, uint32_t, original->code.objects.count);
    question_term *terms =
        arena_copy(mem, original->asked.terms, original->asked.term_count, sizeof *terms);
    if (!places || !terms || !copy_objects(copy, original, &before->module->code, places, mem) ||
        !copy_arguments(copy, original, places, mem))
        return false;
    for (size_t i = 0; i < original->asked.term_count; i++)
        terms[i].index = places[terms[i].index];
    copy->asked.terms = terms;
    return true;
}

int64_t mirror_value(const launch *whole, const kernel_version *own, size_t term, int64_t bits)
{
    value_type type = whole->asked.terms[term].type;
    if (number_is_float(type) && isnan(number_real(bits, type)))
        return number_bits(NAN, type);
    uint32_t object = pointer_object(bits);
    if (type != TYPE_POINTER || object >= whole->code.objects.count)
        return bits;
    const char *name = whole->code.objects.items[object].name;
    uint32_t number = object - (uint32_t)own->module->code.objects.count;
    if (object < own->module->code.objects.count)
        for (number = 0; name && *name; name++)
            number = 31 * number + (uint8_t)*name;
    return pointer_make(number, pointer_offset(bits));
}

static bool applies(const instruction *step, uint32_t function)
{
    return step->op == OP_FUNCTION && step->immediate == SCALAR_OPENCL + function;
}

static void survey_products(const program *code, uint32_t function, bool *is_seen,
                            fused_products *found)
{
    const program_function *body = &code->functions.items[function];
    is_seen[function] = true;
    for (const instruction *step = body->code; step < body->code + body->length; step++) {
        found->has_mad |= applies(step, OpenCLstd_Mad);
        found->has_fma |= applies(step, OpenCLstd_Fma);
        if (step->op == OP_CALL && !is_seen[step->immediate])
            survey_products(code, (uint32_t)step->immediate, is_seen, found);
    }
}

bool mirror_find_products(const launch *whole, fused_products *found, arena *mem)
{
    bool *is_seen = ARENA_NEW(mem, bool, whole->code.functions.count);
    *found = (fused_products){0};
    if (is_seen)
        survey_products(&whole->code, whole->kernel->function, is_seen, found);
    return is_seen != NULL;
}

bool mirror_unfuse(program *code, bool includes_fma, arena *mem)
{
    code->functions.items =
        arena_copy(mem, code->functions.items, code->functions.count, sizeof(program_function));
    for (size_t f = 0; code->functions.items && f < code->functions.count; f++) {
        program_function *function = &code->functions.items[f];
        instruction *steps = arena_copy(mem, function->code, function->length, sizeof *steps);
        if (!steps)
            return false;
        for (uint32_t i = 0; i < function->length; i++)
            if (applies(&steps[i], OpenCLstd_Mad) ||
                (includes_fma && applies(&steps[i], OpenCLstd_Fma)))
                steps[i].update = SCALAR_ROUNDS_PRODUCT;
        function->code = steps;
    }
    return code->functions.items != NULL;
}
