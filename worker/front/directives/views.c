/* Makes one buffer of the inputs for a shader's blocks that share a binding.
 *
 * Each input has been read into its own block's object, with that block's type. Here it becomes a
 * span of bytes of the object that holds them all. */
#include "worker/front/directives/binding.h"

#include "worker/ir/data.h"

#include <inttypes.h>
#include <string.h>

static bool has_any_length(const program_object *object)
{
    return object->type->is_open_ended || (object->is_array && object->has_any_length);
}

static bool has_views(const program *code, uint32_t holder)
{
    for (size_t i = 0; i < code->objects.count; i++)
        if (code->objects.items[i].view_of == holder + 1)
            return true;
    return false;
}

static stated_span span_of(const binding *bound, const struct given_input *given)
{
    const bound_parameter *parameter = given->is_variable ? NULL : &bound->parameters[given->index];
    uint32_t index = parameter ? parameter->object : given->index;
    const program_object *object = &bound->base.code.objects.items[index];
    stated_span span = {.object = program_holder(&bound->base.code, index),
                        .size = object->size,
                        .bytes = object->initial,
                        .sets_length = has_any_length(object),
                        .name = parameter ? parameter->name : object->name,
                        .line = given->line};
    if (parameter && parameter->declared->is_part) {
        span.offset = parameter->declared->offset;
        span.size = parameter->declared->type->size;
        span.bytes += span.offset;
    }
    return span;
}

static uint8_t byte_at(const stated_span *span, uint64_t offset)
{
    return span->bytes ? span->bytes[offset - span->offset] : 0;
}

static bool check_agree(const stated_span *a, const stated_span *b, error_info *err)
{
    if (a->object != b->object || !directives_are_peers(a->line, b->line))
        return true;
    if (a->sets_length && b->sets_length && a->size != b->size)
        return error_set(err, ERROR_USAGE, b->line->at,
                         "`%s` and `%s` have one set and binding, so they are one buffer, which "
                         "cannot have both %" PRIu64 " and %" PRIu64 " bytes; state only one",
                         a->name, b->name, a->size, b->size);
    for (uint64_t at = a->offset > b->offset ? a->offset : b->offset;
         at < a->offset + a->size && at < b->offset + b->size; at++)
        if (byte_at(a, at) != byte_at(b, at))
            return error_set(err, ERROR_USAGE, b->line->at,
                             "`%s` and `%s` have one set and binding, so they are one buffer, but "
                             "their values differ at byte %" PRIu64 "; state only one",
                             a->name, b->name, at);
    return true;
}

static bool add_span(binder *self, const struct given_input *given, error_info *err)
{
    binding *bound = self->bound;
    stated_span span = span_of(bound, given);
    if (!has_views(&bound->base.code, span.object))
        return true;
    for (size_t i = 0; i < bound->spans.count; i++)
        if (!check_agree(&bound->spans.items[i], &span, err))
            return false;
    return LIST_ADD(self->request->mem, bound->spans, span) || error_no_memory(err);
}

static bool set_length(program_object *object, uint64_t size, arena *mem)
{
    if (object->type->is_open_ended) {
        const data_member *tail = &object->type->members[object->type->count - 1];
        uint64_t stride = data_stride(tail->type);
        uint64_t count = size > tail->offset && stride ? (size - tail->offset) / stride : 0;
        if (!binding_size_block(object, count, mem))
            return false;
    } else if (object->type->size) {
        binding_size_buffer(object, size / object->type->size);
    }
    object->size = size;
    return true;
}

/* The length that counts is the last one stated. */
static bool apply_length(binding *bound, const stated_span *span, arena *mem)
{
    program *code = &bound->base.code;
    code->objects.items[span->object].initial = NULL;
    for (uint32_t i = 0; span->sets_length && i < code->objects.count; i++) {
        program_object *object = &code->objects.items[i];
        if (program_holder(code, i) == span->object && has_any_length(object) &&
            !set_length(object, span->size, mem))
            return false;
    }
    return true;
}

static bool is_covered(const binding *bound, const bound_parameter *parameter)
{
    const kernel_parameter *declared = parameter->declared;
    bool needs_length = has_any_length(&bound->base.code.objects.items[parameter->object]);
    for (size_t i = 0; i < bound->spans.count; i++) {
        const stated_span *span = &bound->spans.items[i];
        bool holds_it = span->offset <= declared->offset &&
                        declared->offset + declared->type->size <= span->offset + span->size;
        if (span->object == parameter->object && (needs_length ? span->sets_length : holds_it))
            return true;
    }
    return false;
}

/* A view gets no content of its own. If its holder's length is open, the guess must cover it. */
static void tie_to_holder(binding *bound, bound_parameter *view)
{
    const program_object *object = &bound->base.code.objects.items[view->object];
    view->is_stated = true;
    for (uint32_t i = 0; i < bound->parameter_count; i++) {
        bound_parameter *holder = &bound->parameters[i];
        if (holder->object + 1 != object->view_of)
            continue;
        view->alias_of = i;
        if (holder->asked_length < object->size)
            holder->asked_length = object->size;
    }
}

static bool check_fits(const binding *bound, const stated_span *span, error_info *err)
{
    for (size_t i = 0; !span->sets_length && i < bound->parameter_count; i++) {
        const bound_parameter *holder = &bound->parameters[i];
        if (holder->object == span->object && holder->is_stated &&
            span->offset + span->size > bound->base.code.objects.items[span->object].size)
            return error_set(err, ERROR_USAGE, span->line->at,
                             "`%s` lies past the end of `%s`, which has the same set and binding",
                             span->name, holder->name);
    }
    return true;
}

bool binder_settle_views(binder *self, error_info *err)
{
    binding *bound = self->bound;
    const directive_list *lines = &self->request->config->lines;
    if (bound->base.code.family != FAMILY_VULKAN)
        return true;
    for (size_t line = 0; line < lines->count; line++)
        for (size_t i = 0; i < self->inputs.count; i++)
            if (self->inputs.items[i].line == &lines->items[line] &&
                !add_span(self, &self->inputs.items[i], err))
                return false;
    for (size_t i = 0; i < bound->spans.count; i++)
        if (!apply_length(bound, &bound->spans.items[i], self->request->mem))
            return error_no_memory(err);
    for (size_t i = 0; i < bound->parameter_count; i++) {
        bound_parameter *each = &bound->parameters[i];
        if (bound->base.code.objects.items[each->object].view_of)
            tie_to_holder(bound, each);
        else
            each->is_stated |= is_covered(bound, each);
    }
    for (size_t i = 0; i < bound->spans.count; i++)
        if (!check_fits(bound, &bound->spans.items[i], err))
            return false;
    return true;
}

bool binding_merge_views(const binding *bound, program *code, arena *mem)
{
    for (size_t i = 0; i < bound->spans.count; i++) {
        const stated_span *span = &bound->spans.items[i];
        program_object *holder = &code->objects.items[span->object];
        /* apply_length has dropped the binding's own bytes, so writing here changes only the copy.
         */
        if (!holder->initial && !(holder->initial = ARENA_NEW(mem, uint8_t, holder->size + 1)))
            return false;
        for (uint64_t at = span->offset; at < span->offset + span->size && at < holder->size; at++)
            holder->initial[at] = byte_at(span, at);
    }
    for (size_t i = 0; i < code->objects.count; i++)
        if (code->objects.items[i].view_of)
            code->objects.items[i].size = 0;
    return true;
}
