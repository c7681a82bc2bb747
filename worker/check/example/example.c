/* The lengths of an example's buffers, and its launch. */
#include "worker/check/example/example.h"

#include "worker/check/guess/clauses.h"
#include "worker/check/guess/shapes.h"
#include "worker/ir/data.h"
#include "worker/ir/number.h"

#include <inttypes.h>

/* Beyond this many items, a search in which every access overruns takes too long. */
enum { LARGEST_MEASURED_LAUNCH = 4096, PIXEL_SIZE = 16, LARGEST_FACTOR = 32 };

static const uint64_t WRAPPED_INDEX = 1ULL << 31;

element_layout example_layout(const kernel_parameter *declared)
{
    const data_type *type = declared->type;
    if (type->kind == DATA_POINTER)
        return (element_layout){data_pointee(type), 0, data_pointee(type)->size};
    if (!type->is_open_ended)
        return (element_layout){0};
    const data_member *tail = &type->members[type->count - 1];
    return (element_layout){tail->type->element, tail->offset, data_stride(tail->type)};
}

bool example_states(const example *self, uint32_t parameter)
{
    const bound_parameter *each = &self->bound->parameters[parameter];
    return !each->is_stated && (each->object == NO_INDEX ||
                                !self->bound->base.code.objects.items[each->object].view_of);
}

bool example_has_clause(const example *self, uint32_t parameter, contract_operator op)
{
    return clauses_mention(&self->bound->requires, op, parameter) ||
           clauses_mention(&self->given->contents, op, parameter);
}

static bool is_image(const example *self, uint32_t parameter)
{
    return self->bound->parameters[parameter].declared->type->kind == DATA_IMAGE;
}

bool example_chooses_length(const example *self, uint32_t parameter)
{
    return example_states(self, parameter) &&
           !(self->given->lengths && self->given->lengths[parameter]) &&
           (is_image(self, parameter) ||
            example_layout(self->bound->parameters[parameter].declared).stride);
}

bool example_chooses_content(const example *self, uint32_t parameter)
{
    const kernel_parameter *declared = self->bound->parameters[parameter].declared;
    const data_type *type = declared->type;
    if (!example_states(self, parameter) || type->kind == DATA_SAMPLER)
        return false;
    if (type->kind == DATA_POINTER && type->space == SPACE_LOCAL)
        return false;
    if (type->kind == DATA_POINTER || type->kind == DATA_IMAGE ||
        (declared->variable && !declared->is_part))
        return true;
    type = type->kind == DATA_VECTOR ? type->element : type;
    return type->kind == DATA_SCALAR && data_is_real(type);
}

static bool cover(example *self, uint32_t parameter, uint64_t end)
{
    element_layout layout = example_layout(self->bound->parameters[parameter].declared);
    if (layout.stride == 0 || end <= layout.start + self->lengths[parameter] * layout.stride)
        return false;
    self->lengths[parameter] = (end - layout.start + layout.stride - 1) / layout.stride;
    return true;
}

static bool is_large(const example *self)
{
    return launch_item_count(&self->given->sizes) > LARGEST_MEASURED_LAUNCH;
}

static void start_length(example *self, uint32_t parameter)
{
    const binding *bound = self->bound;
    const proof_example *given = self->given;
    self->lengths[parameter] =
        is_large(self) && !is_image(self, parameter) ? launch_item_count(&given->sizes) : 1;
    cover(self, parameter, bound->parameters[parameter].asked_length);
    for (size_t i = 0; i < bound->parameter_count; i++)
        if (bound->parameters[i].alias_of == parameter)
            cover(self, parameter, bound->parameters[i].offset);
    for (size_t i = 0; i < given->values.count; i++) {
        const example_value *each = &given->values.items[i];
        if (each->parameter == parameter && each->offset < WRAPPED_INDEX)
            cover(self, parameter, each->offset + each->size);
    }
}

bool example_start(example *self, const binding *bound, const proof_example *given, arena *mem)
{
    *self = (example){bound, given, ARENA_NEW(mem, example_content, bound->parameter_count),
                      ARENA_NEW(mem, uint64_t, bound->parameter_count)};
    if (!self->contents || !self->lengths)
        return false;
    for (uint32_t i = 0; i < bound->parameter_count; i++) {
        if (example_chooses_length(self, i))
            start_length(self, i);
        else if (given->lengths)
            self->lengths[i] = given->lengths[i];
    }
    return true;
}

bool example_copy(example *copy, const example *self, arena *mem)
{
    size_t count = self->bound->parameter_count;
    *copy = (example){self->bound, self->given,
                      arena_copy(mem, self->contents, count, sizeof *self->contents),
                      arena_copy(mem, self->lengths, count, sizeof *self->lengths)};
    return copy->contents && copy->lengths;
}

example_growth example_grow(example *self, const launch_overrun *overruns)
{
    example_growth growth = GROWTH_NONE;
    bool is_endless = false;
    for (uint32_t i = 0; i < self->bound->parameter_count; i++) {
        const bound_parameter *each = &self->bound->parameters[i];
        uint64_t end = example_chooses_length(self, i) ? overruns[each->object].end : 0;
        if (end >= WRAPPED_INDEX ||
            (end && is_image(self, i) && self->lengths[i] >= LARGEST_FACTOR)) {
            is_endless = true;
        } else if (end && (is_image(self, i) || cover(self, i, end))) {
            /* The search of a large launch stops long before it has seen the furthest access. */
            self->lengths[i] *= is_image(self, i) || is_large(self) ? 2 : 1;
            growth = GROWTH_DONE;
        }
    }
    return is_endless && growth == GROWTH_NONE ? GROWTH_ENDLESS : growth;
}

uint64_t example_bytes(const example *self)
{
    long double bytes = 0;
    for (uint32_t i = 0; i < self->bound->parameter_count; i++) {
        const kernel_parameter *declared = self->bound->parameters[i].declared;
        long double pixels = is_image(self, i) ? 1 : 0;
        for (uint32_t side = 0; is_image(self, i) && side < declared->type->count; side++)
            pixels *= (long double)self->given->sizes.global[side] * self->lengths[i];
        if (example_states(self, i))
            bytes += (long double)self->lengths[i] * example_layout(declared).stride +
                     pixels * PIXEL_SIZE;
    }
    return bytes < (long double)INT64_MAX ? (uint64_t)bytes : INT64_MAX;
}

/* A size that a line states is spelt as it is there, since the two must agree. Where the size of a
 * group is fixed, that of a sub-group stays open, so that the fault must show with each. */
static const char *sizes_text(explainer *out, const example *self)
{
    const binding *bound = self->bound;
    const launch_sizes *sizes = &self->given->sizes;
    if (!shapes_are_open(bound))
        return NULL;
    uint32_t global = bound->global.dimensions ? bound->global.dimensions : sizes->dimensions;
    uint32_t local =
        directives_local_size(bound->request.config, bound->request.options, out->mem).dimensions;
    const char *text =
        shapes_spell_as(out, sizes, global, local ? local : global, !bound->global.dimensions);
    if (!sizes->sub_group || bound->sub_group || bound->local.dimensions)
        return text;
    return EXPLAIN(out, "%s subgroup=%" PRIu32, text, sizes->sub_group);
}

const char *example_launch_text(explainer *out, const example *self)
{
    const char *text = sizes_text(out, self);
    for (uint32_t i = 0; i < self->bound->parameter_count; i++) {
        const kernel_parameter *declared = self->bound->parameters[i].declared;
        if (example_states(self, i) && parameter_is_dynamic_shared(declared))
            return explain_list(out, text, " ",
                                EXPLAIN(out, "shared=%" PRIu64,
                                        self->lengths[i] * example_layout(declared).stride));
    }
    return text;
}
