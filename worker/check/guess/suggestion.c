#include "worker/check/guess/suggestion.h"

#include "worker/check/guess/shapes.h"
#include "worker/ir/data.h"
#include "worker/ir/number.h"

#include <inttypes.h>

/* Beyond this many items, a search in which every access overruns takes too long. */
enum { LARGEST_MEASURED_LAUNCH = 4096 };

/* Where a buffer's elements lie in its object. `stride` is 0 for any other parameter. */
typedef struct {
    uint64_t start, stride;
} element_layout;

static element_layout layout_of(const bound_parameter *parameter)
{
    const data_type *type = parameter->declared->type;
    if (parameter->is_stated || (type->kind != DATA_POINTER && !type->is_open_ended))
        return (element_layout){0};
    if (type->kind == DATA_POINTER)
        return (element_layout){0, data_pointee(type)->size};
    const data_member *tail = &type->members[type->count - 1];
    return (element_layout){tail->offset, data_stride(tail->type)};
}

static bool is_open_image(const bound_parameter *parameter)
{
    return !parameter->is_stated && parameter->declared->type->kind == DATA_IMAGE;
}

static bool cover(uint64_t *length, element_layout layout, uint64_t end)
{
    if (layout.stride == 0 || end <= layout.start + *length * layout.stride)
        return false;
    *length = (end - layout.start + layout.stride - 1) / layout.stride;
    return true;
}

/* A kernel that asks for its buffers' lengths stays within any length, so its overruns cannot show
 * which one it is made for. */
static bool asks_lengths(const program *code)
{
    for (size_t f = 0; f < code->functions.count; f++) {
        const program_function *function = &code->functions.items[f];
        for (const instruction *step = function->code; step < function->code + function->length;
             step++)
            if (step->op == OP_QUERY && step->immediate == QUERY_OBJECT_SIZE)
                return true;
    }
    return false;
}

bool suggestion_start(suggestion *self, const binding *bound, arena *mem)
{
    self->lengths = ARENA_NEW(mem, uint64_t, bound->parameter_count);
    self->is_read = ARENA_NEW(mem, bool, bound->parameter_count);
    uint64_t items = launch_item_count(&self->sizes);
    bool is_measured = items <= LARGEST_MEASURED_LAUNCH && !asks_lengths(&bound->base.code);
    for (size_t i = 0; self->lengths && self->is_read && i < bound->parameter_count; i++) {
        const bound_parameter *each = &bound->parameters[i];
        self->lengths[i] = is_measured || is_open_image(each) ? 1 : items;
        self->is_read[i] = !is_measured;
        cover(&self->lengths[i], layout_of(each), each->asked_length);
        for (size_t other = 0; other < bound->parameter_count; other++)
            if (bound->parameters[other].alias_of == i)
                cover(&self->lengths[i], layout_of(each), bound->parameters[other].offset);
    }
    return self->lengths && self->is_read;
}

bool suggestion_grow(suggestion *self, const binding *bound, const launch_overrun *overruns)
{
    bool has_grown = false;
    for (size_t i = 0; i < bound->parameter_count; i++) {
        const bound_parameter *each = &bound->parameters[i];
        if (each->object == NO_INDEX || overruns[each->object].end == 0)
            continue;
        self->is_read[i] |= overruns[each->object].is_read;
        has_grown |= cover(&self->lengths[i], layout_of(each), overruns[each->object].end);
        if (is_open_image(each)) {
            self->lengths[i] *= 2;
            has_grown = true;
        }
    }
    return has_grown;
}

uint64_t suggestion_bytes(const suggestion *self, const binding *bound)
{
    enum { PIXEL_SIZE = 16 };
    uint64_t bytes = 0;
    for (size_t i = 0; i < bound->parameter_count; i++) {
        const bound_parameter *each = &bound->parameters[i];
        uint64_t pixels = is_open_image(each) ? launch_item_count(&self->sizes) : 0;
        for (uint32_t side = 0; pixels && side < each->declared->type->count; side++)
            pixels *= self->lengths[i];
        bytes += self->lengths[i] * layout_of(each).stride + pixels * PIXEL_SIZE;
    }
    return bytes;
}

const char *suggestion_launch_text(explainer *out, const suggestion *self, const binding *bound)
{
    const char *sizes = shapes_are_open(bound) ? shapes_spell(out, &self->sizes) : "";
    if (!self->sizes.sub_group)
        return sizes;
    return EXPLAIN(out, "%s%ssubgroup=%" PRIu32, sizes, *sizes ? " " : "", self->sizes.sub_group);
}

/* One number stands for every scalar of a value, so it must suit them all. */
static uint32_t number_for(const data_type *type, uint32_t wanted)
{
    if (type->kind == DATA_POINTER)
        return 0;
    if (type->kind == DATA_SCALAR)
        return number_is_float(type->scalar) || !data_holds(type, 2.0L * wanted) ? wanted > 0
                                                                                 : wanted;
    return type->kind == DATA_VECTOR || type->kind == DATA_ARRAY ? number_for(type->element, wanted)
                                                                 : wanted;
}

static const char *buffer_text(explainer *out, buffer_content content, uint64_t length)
{
    if (content == CONTENT_ONES)
        return EXPLAIN(out, "fill(%" PRIu64 ", 1)", length);
    return EXPLAIN(out, "%s(%" PRIu64 ")", content == CONTENT_IOTA ? "iota" : "zeros", length);
}

/* A shader's block has members before its array. */
static const char *block_text(explainer *out, const data_type *block, uint32_t scalar,
                              const char *array)
{
    const char *head = "";
    for (uint32_t i = 0; i + 1 < block->count; i++)
        head = EXPLAIN(out, "%s%" PRIu32 ", ", head, number_for(block->members[i].type, scalar));
    return EXPLAIN(out, "{%s%s}", head, array);
}

static const char *channel_type(const program *code)
{
    for (size_t f = 0; f < code->functions.count; f++) {
        const program_function *function = &code->functions.items[f];
        for (const instruction *step = function->code; step < function->code + function->length;
             step++)
            if (step->op == OP_IMAGE_READ || step->op == OP_IMAGE_WRITE)
                return number_is_float(step->type) ? "CL_FLOAT" : "CL_UNSIGNED_INT32";
    }
    return "CL_FLOAT";
}

static const char *image_text(explainer *out, const suggestion *self, const binding *bound,
                              size_t index)
{
    const char *sides = "";
    for (uint32_t i = 0; i < bound->parameters[index].declared->type->count; i++)
        sides =
            EXPLAIN(out, "%s%" PRIu64 ", ", sides, self->sizes.global[i] * self->lengths[index]);
    static const char *const fills[] = {
        [CONTENT_IOTA] = "iota", [CONTENT_ZEROS] = "0", [CONTENT_ONES] = "1"};
    return EXPLAIN(out, "image(%sCL_RGBA %s, %s)", sides, channel_type(&bound->base.code),
                   fills[self->content]);
}

static const char *value_text(explainer *out, const suggestion *self, const binding *bound,
                              size_t index)
{
    const kernel_parameter *declared = bound->parameters[index].declared;
    const data_type *type = declared->type;
    uint32_t scalar = index == self->exception ? self->excepted : self->scalar;
    uint64_t length = self->lengths[index];
    buffer_content content =
        self->content == CONTENT_IOTA && !self->is_read[index] ? CONTENT_ZEROS : self->content;
    if (type->kind == DATA_POINTER && type->space == SPACE_LOCAL)
        return EXPLAIN(out, "local(%" PRIu64 ")", length);
    if (type->kind == DATA_POINTER)
        return buffer_text(out, content, length);
    if (type->is_open_ended)
        return block_text(out, type, scalar, buffer_text(out, content, length));
    if (type->kind == DATA_IMAGE)
        return image_text(out, self, bound, index);
    if (type->kind == DATA_SAMPLER)
        return "CLK_ADDRESS_CLAMP_TO_EDGE";
    if (type->kind == DATA_ARRAY && declared->variable && !declared->is_part && !type->stride)
        return buffer_text(out, self->content, type->count);
    /* A shader's variable is a buffer, even if it holds one value. */
    bool is_buffer = declared->variable && !declared->is_part;
    return EXPLAIN(out, "%" PRIu32,
                   is_buffer && self->content == CONTENT_ZEROS ? 0 : number_for(type, scalar));
}

const char *suggestion_input_text(explainer *out, const suggestion *self, const binding *bound)
{
    const char *text = "";
    for (size_t i = 0; i < bound->parameter_count; i++)
        if (!bound->parameters[i].is_stated)
            text = EXPLAIN(out, "%s%s%s = %s", text, *text ? ", " : "", bound->parameters[i].name,
                           value_text(out, self, bound, i));
    return text;
}
