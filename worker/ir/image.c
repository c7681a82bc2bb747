#include "worker/ir/image.h"

#include "worker/ir/number.h"

#include <assert.h>
#include <math.h>

enum { ALPHA = 3 };

typedef struct {
    uint32_t count;
    uint8_t components[4]; /* of the colour, for each channel in memory */
} channel_order;

typedef struct {
    double low, high; /* of an integer in memory */
    value_type type;
    bool is_normalized;
} channel_format;

static channel_order order_of(uint32_t order)
{
    static const channel_order orders[] = {
        [0] = {1, {0}},
        [CL_A - CL_R] = {1, {3}},
        [CL_RG - CL_R] = {2, {0, 1}},
        [CL_RA - CL_R] = {2, {0, 3}},
        [CL_RGBA - CL_R] = {4, {0, 1, 2, 3}},
        [CL_BGRA - CL_R] = {4, {2, 1, 0, 3}},
        [CL_ARGB - CL_R] = {4, {3, 0, 1, 2}},
        [CL_INTENSITY - CL_R] = {1, {0}},
        [CL_LUMINANCE - CL_R] = {1, {0}},
        [CL_DEPTH - CL_R] = {1, {0}},
        [CL_ABGR - CL_R] = {4, {3, 2, 1, 0}},
    };
    uint32_t index = order - CL_R;
    return index < sizeof orders / sizeof *orders ? orders[index] : (channel_order){0};
}

/* NULL if it is not supported. */
static const channel_format *format_of(uint32_t format)
{
    static const channel_format formats[] = {
        [0] = {INT8_MIN, INT8_MAX, TYPE_I8, true},
        [CL_SNORM_INT16 - CL_SNORM_INT8] = {INT16_MIN, INT16_MAX, TYPE_I16, true},
        [CL_UNORM_INT8 - CL_SNORM_INT8] = {0, UINT8_MAX, TYPE_I8, true},
        [CL_UNORM_INT16 - CL_SNORM_INT8] = {0, UINT16_MAX, TYPE_I16, true},
        [CL_SIGNED_INT8 - CL_SNORM_INT8] = {INT8_MIN, INT8_MAX, TYPE_I8},
        [CL_SIGNED_INT16 - CL_SNORM_INT8] = {INT16_MIN, INT16_MAX, TYPE_I16},
        [CL_SIGNED_INT32 - CL_SNORM_INT8] = {INT32_MIN, INT32_MAX, TYPE_I32},
        [CL_UNSIGNED_INT8 - CL_SNORM_INT8] = {0, UINT8_MAX, TYPE_I8},
        [CL_UNSIGNED_INT16 - CL_SNORM_INT8] = {0, UINT16_MAX, TYPE_I16},
        [CL_UNSIGNED_INT32 - CL_SNORM_INT8] = {0, UINT32_MAX, TYPE_I32},
        [CL_HALF_FLOAT - CL_SNORM_INT8] = {-INFINITY, INFINITY, TYPE_F16},
        [CL_FLOAT - CL_SNORM_INT8] = {-INFINITY, INFINITY, TYPE_F32},
    };
    uint32_t index = format - CL_SNORM_INT8;
    bool is_known = index < sizeof formats / sizeof *formats && formats[index].high > 0;
    return is_known ? &formats[index] : NULL;
}

uint32_t image_pixel_size(uint32_t order, uint32_t format)
{
    const channel_format *channel = format_of(format);
    return channel ? order_of(order).count * program_type_size(channel->type) : 0;
}

bool image_has_component(const image_layout *image, uint32_t component)
{
    channel_order order = order_of(image->order);
    return memchr(order.components, (int)component, order.count) != NULL;
}

static int64_t encode_channel(const channel_format *format, double value)
{
    if (number_is_float(format->type))
        return number_bits(value, format->type);
    if (format->is_normalized)
        value = (float)(value * format->high);
    return isnan(value) ? 0 : (int64_t)rint(fmax(format->low, fmin(value, format->high)));
}

static double decode_channel(const channel_format *format, int64_t bits)
{
    if (number_is_float(format->type))
        return number_real(bits, format->type);
    double value = (double)(format->low < 0 ? number_wrap(bits, format->type) : bits);
    return format->is_normalized ? fmax(-1, value / format->high) : value;
}

void image_encode(const image_layout *image, const double colour[4], uint8_t *pixel)
{
    channel_order order = order_of(image->order);
    const channel_format *format = format_of(image->format);
    assert(format && order.count > 0);
    size_t size = program_type_size(format->type);
    for (uint32_t i = 0; i < order.count; i++) {
        int64_t bits = encode_channel(format, colour[order.components[i]]);
        memcpy(pixel + i * size, &bits, size);
    }
}

double image_component_value(const image_layout *image, int64_t bits, value_type type)
{
    if (number_is_float(type))
        return number_real(bits, type);
    bool is_unsigned = image->format >= CL_UNSIGNED_INT8 && image->format <= CL_UNSIGNED_INT32;
    return is_unsigned ? (double)number_unsigned(bits, type) : (double)bits;
}

int64_t image_component_bits(double value, value_type type)
{
    return number_is_float(type) ? number_bits(value, type)
                                 : number_wrap(fabs(value) < 0x1p62 ? (int64_t)value : 0, type);
}

bool image_is_raw_pixel(int64_t number)
{
    int64_t count = number >> 4, size = number & 15;
    return (count == 1 || count == 2 || count == 4) && (size == 1 || size == 2 || size == 4);
}

image_layout image_as_accessed(const image_layout *image, const instruction *step)
{
    static const uint32_t orders[] = {[1] = CL_R, [2] = CL_RG, [4] = CL_RGBA};
    static const uint32_t formats[] = {
        [1] = CL_UNSIGNED_INT8, [2] = CL_UNSIGNED_INT16, [4] = CL_UNSIGNED_INT32};
    image_layout seen = *image;
    if (step->immediate) {
        seen.order = orders[step->immediate >> 4];
        seen.format = formats[step->immediate & 15];
        seen.pixel_size = image_raw_size(step->immediate);
    }
    return seen;
}

bool image_locate(const image_layout *image, const instruction *step, const int64_t place[3],
                  uint64_t *offset)
{
    uint64_t x = place[0], y = place[1], z = place[2];
    uint64_t row = (uint64_t)image->width * image->pixel_size;
    uint64_t size = step->immediate ? image_raw_size(step->immediate) : image->pixel_size;
    *offset = (z * image->height + y) * row + x * size;
    return x < row / size && y < image->height && z < image->depth;
}

/* A NULL pixel decodes as the border. */
static void decode(const image_layout *image, const uint8_t *pixel, double colour[4])
{
    channel_order order = order_of(image->order);
    const channel_format *format = format_of(image->format);
    assert(format && order.count > 0);
    size_t size = program_type_size(format->type);
    colour[0] = colour[1] = colour[2] = 0;
    colour[ALPHA] = 1;
    for (uint32_t i = 0; i < order.count; i++) {
        int64_t bits = 0;
        if (pixel)
            memcpy(&bits, pixel + i * size, size);
        colour[order.components[i]] = decode_channel(format, bits);
    }
    if (image->order == CL_INTENSITY || image->order == CL_LUMINANCE)
        colour[1] = colour[2] = colour[0];
    if (image->order == CL_INTENSITY)
        colour[ALPHA] = colour[0];
}

void image_blend(const image_layout *image, const image_tap *taps, uint64_t tap,
                 const uint8_t *pixel, double blend[4])
{
    double colour[4];
    decode(image, taps[tap].offset < 0 ? NULL : pixel, colour);
    for (int i = 0; i < 4; i++)
        blend[i] = tap ? blend[i] + taps[tap].weight * colour[i] : taps[tap].weight * colour[i];
}

/* The one or two pixels along an axis. An index is negative for the border. */
typedef struct {
    int64_t index[2];
    double weight[2];
} axis_taps;

static int64_t clamp_index(double index, uint32_t length)
{
    return (int64_t)fmin(fmax(index, 0), length - 1);
}

static int64_t address(double index, uint32_t length, uint32_t mode)
{
    if (mode == SAMPLER_ADDRESS_CLAMP && !(index >= 0 && index < length))
        return -1;
    if (mode == SAMPLER_ADDRESS_REPEAT)
        index -= length * floor(index / length);
    return clamp_index(index, length);
}

/* In single precision, as OpenCL's formulas are: it decides the pixel at an edge between two. */
static float unnormalize(float at, uint32_t length, uint32_t mode)
{
    if (mode == SAMPLER_ADDRESS_REPEAT)
        at -= floorf(at);
    else if (mode == SAMPLER_ADDRESS_MIRRORED_REPEAT)
        at = fabsf(at - 2 * rintf(at / 2));
    return at * (float)length;
}

static axis_taps sample_axis(double at, uint32_t length, uint32_t sampler)
{
    uint32_t mode = sampler & SAMPLER_ADDRESS_MASK;
    if (sampler & SAMPLER_NORMALIZED_COORDS)
        at = unnormalize((float)at, length, mode);
    if (!(sampler & SAMPLER_FILTER_LINEAR))
        return (axis_taps){{address(floor(at), length, mode)}, {1}};
    double low = floor(at - 0.5);
    double part = isfinite(at) ? at - 0.5 - low : 0;
    return (axis_taps){{address(low, length, mode), address(low + 1, length, mode)},
                       {1 - part, part}};
}

/* With no addressing mode such a read is undefined, so it is sent past the image's end. */
static bool misses_image(const uint32_t lengths[3], uint32_t dimensions, const double at[3],
                         uint32_t sampler)
{
    for (uint32_t i = 0; !(sampler & SAMPLER_ADDRESS_MASK) && i < dimensions && i < 3; i++)
        if (!(at[i] >= 0 && at[i] < (sampler & SAMPLER_NORMALIZED_COORDS ? 1 : lengths[i])))
            return true;
    return false;
}

static uint32_t dimensions_of(const program_object *object)
{
    if (object->type && object->type->kind == DATA_IMAGE)
        return object->type->count;
    return object->image.depth > 1 ? 3 : 2;
}

uint32_t image_sample(const program_object *object, const instruction *step, const int64_t place[3],
                      uint32_t sampler, image_tap taps[IMAGE_MAX_TAPS])
{
    const image_layout *image = &object->image;
    if (step->immediate) {
        uint64_t offset = 0;
        bool is_inside = image_locate(image, step, place, &offset);
        taps[0] = (image_tap){(int64_t)(is_inside ? offset : object->size), 1};
        return 1;
    }
    value_type type = step->operand_type;
    uint32_t dimensions = dimensions_of(object);
    if (sampler >= SAMPLER_OWN_AXES) {
        dimensions = sampler / SAMPLER_OWN_AXES;
        sampler &= image->sampler & SAMPLER_ADDRESS_MASK ? SAMPLER_NORMALIZED_COORDS : UINT8_MAX;
        sampler |= image->sampler;
    }
    double at[3];
    for (int i = 0; i < 3; i++)
        at[i] = number_is_float(type) ? number_real(place[i], type) : (double)place[i];
    if (!number_is_float(type))
        sampler &= SAMPLER_ADDRESS_MASK;
    uint32_t lengths[3] = {image->width, image->height, image->depth};
    axis_taps axes[3];
    for (uint32_t i = 0; i < 3; i++)
        axes[i] = i < dimensions ? sample_axis(at[i], lengths[i], sampler)
                                 : (axis_taps){{clamp_index(rint(at[i]), lengths[i])}, {1}};
    if (misses_image(lengths, dimensions, at, sampler)) {
        taps[0] = (image_tap){(int64_t)lengths[0] * lengths[1] * lengths[2] * image->pixel_size, 1};
        return 1;
    }
    uint32_t count = 0;
    for (uint32_t corner = 0; corner < IMAGE_MAX_TAPS; corner++) {
        image_tap tap = {0, 1};
        bool is_border = false;
        for (int i = 2; i >= 0; i--) {
            uint32_t side = corner >> i & 1;
            tap.offset = tap.offset * lengths[i] + axes[i].index[side];
            tap.weight *= axes[i].weight[side];
            is_border |= axes[i].index[side] < 0;
        }
        tap.offset = is_border ? -1 : tap.offset * image->pixel_size;
        if (tap.weight > 0)
            taps[count++] = tap;
    }
    return count;
}
