/* Names a range of an object's bytes as the source would. */
#include "worker/interp/machine.h"
#include "worker/ir/data.h"

#include <inttypes.h>

typedef struct {
    const char *name;
    const data_type *type;
    int64_t offset; /* of the bytes, within it */
    uint32_t size;
} part;

/* An index may lie outside the array: that is how an access out of bounds is shown. */
static bool enter_element(part *at, const data_type *element, bool is_component, arena *mem)
{
    int64_t stride = element ? (int64_t)element->size : at->size;
    if (element != at->type && at->type->stride)
        stride = (int64_t)at->type->stride;
    if (stride <= 0)
        return false;
    int64_t index = at->offset / stride - (at->offset % stride < 0);
    at->offset -= index * stride;
    if (!is_component)
        at->name = arena_format(mem, "%s[%" PRId64 "]", at->name, index);
    else if (at->type->count <= 4 && index < 4)
        at->name = arena_format(mem, "%s.%c", at->name, "xyzw"[index]);
    else
        at->name = arena_format(mem, "%s.s%" PRIx64, at->name, (uint64_t)index);
    at->type = element;
    return true;
}

static bool holds(const data_type *type, int64_t offset, uint32_t size)
{
    return type && offset >= 0 && (uint64_t)offset + size <= type->size;
}

/* Of a union's members, the smallest that holds the bytes. */
static bool enter_member(part *at, arena *mem)
{
    const data_member *found = NULL;
    for (const data_member *each = at->type->members; each < at->type->members + at->type->count;
         each++)
        if (holds(each->type, at->offset - (int64_t)each->offset, at->size) &&
            (!found || each->type->size < found->type->size))
            found = each;
    if (!found)
        return false;
    at->name = found->name ? arena_format(mem, "%s.%s", at->name, found->name)
                           : arena_format(mem, "%s.%td", at->name, found - at->type->members);
    at->offset -= (int64_t)found->offset;
    at->type = found->type;
    return true;
}

static bool enter(part *at, bool is_whole, arena *mem)
{
    const data_type *type = at->type;
    if (type->kind == DATA_STRUCT)
        return type->count > 0 && enter_member(at, mem);
    if (type->kind == DATA_ARRAY && is_whole)
        return enter_element(at, type->element, false, mem);
    if ((type->kind != DATA_ARRAY && type->kind != DATA_VECTOR) || !type->element ||
        type->element->size == 0 || !holds(type, at->offset, at->size))
        return false;
    return holds(type->element, at->offset % (int64_t)data_stride(type), at->size) &&
           enter_element(at, type->element, type->kind == DATA_VECTOR, mem);
}

static const char *pixel_name(const program_object *object, int64_t offset, arena *mem)
{
    const image_layout *image = &object->image;
    if (offset < 0 || (uint64_t)offset >= object->size)
        return object->name;
    int64_t pixel = offset / image->pixel_size;
    int64_t row = pixel / image->width;
    if (image->depth > 1)
        return arena_format(mem, "%s(%" PRId64 ", %" PRId64 ", %" PRId64 ")", object->name,
                            pixel % image->width, row % image->height, row / image->height);
    return arena_format(mem, "%s(%" PRId64 ", %" PRId64 ")", object->name, pixel % image->width,
                        row);
}

const char *launch_element_name(const program_object *object, int64_t offset, uint32_t size,
                                arena *mem)
{
    if (object->image.width > 0)
        return pixel_name(object, offset, mem);
    part at = {object->name, object->type, offset, size};
    if (object->is_array && !enter_element(&at, object->type, false, mem))
        return at.name;
    bool is_whole = !object->is_array;
    while (at.name && at.type && enter(&at, is_whole, mem))
        is_whole = false;
    return at.name;
}
