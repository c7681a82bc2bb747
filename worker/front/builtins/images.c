/* Reads, writes and queries of images. An array's layer is always the third coordinate. */
#include "worker/front/builtins/builtins.h"
#include "worker/ir/image.h"

#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>

enum { FLOAT_HALF_BITS = 0x3f000000 };

static uint32_t as_float(ir_builder *self, value_type type, uint32_t number)
{
    return ir_convert(self, SpvOpConvertSToF, type, TYPE_I32, number);
}

/* An array is sampled as a volume, but its layer is rounded and clamped whatever the sampler. This
 * gives the coordinate at which that sampler takes just that slice. */
static uint32_t slice_coordinate(ir_builder *self, builtin_image image, uint32_t sampler,
                                 work_item_query extent, value_type type, uint32_t index)
{
    uint32_t count = ir_query(self, extent, TYPE_I32, image.pointer);
    uint32_t zero = ir_constant(self, 0), one = ir_constant(self, 1);
    if (type == TYPE_F32) {
        index = ir_function(self, SCALAR_OPENCL + OpenCLstd_Rint, type, index, index);
        index = ir_convert(self, SpvOpConvertFToS, TYPE_I32, type, index);
    }
    index = ir_function(self, SCALAR_OPENCL + OpenCLstd_SMin, TYPE_I32, index,
                        ir_binary(self, OP_SUBTRACT, TYPE_I32, count, one));
    index = ir_function(self, SCALAR_OPENCL + OpenCLstd_SMax, TYPE_I32, index, zero);
    if (type != TYPE_F32)
        return index;
    uint32_t is_normalized =
        ir_binary_with(self, OP_AND, TYPE_I32, sampler, SAMPLER_NORMALIZED_COORDS);
    uint32_t scale = as_float(self, type, ir_select(self, TYPE_I32, is_normalized, count, one));
    uint32_t centre = ir_function(self, SpvOpFAdd, type, as_float(self, type, index),
                                  ir_constant(self, FLOAT_HALF_BITS));
    return ir_function(self, SpvOpFDiv, type, centre, scale);
}

static instruction access_at(ir_builder *self, builtin_image image, uint32_t sampler,
                             builtin_vector at)
{
    uint32_t coordinates[3];
    for (uint32_t i = 0; i < 3; i++)
        coordinates[i] = i < image.dimensions ? at.registers[i] : ir_constant(self, 0);
    if (image.is_array)
        coordinates[2] = at.registers[image.dimensions];
    if (image.is_array && sampler != NO_INDEX) {
        coordinates[2] =
            slice_coordinate(self, image, sampler, QUERY_IMAGE_DEPTH, at.type, coordinates[2]);
        if (image.dimensions == 1)
            coordinates[1] =
                slice_coordinate(self, image, sampler, QUERY_IMAGE_HEIGHT, at.type, coordinates[1]);
    }
    return (instruction){
        .operand_type = at.type, .a = image.pointer, .b = ir_gather(self, coordinates, 3)};
}

builtin_pixels builtin_pixels_of(int64_t operands)
{
    if (operands & SpvImageOperandsZeroExtendMask)
        return PIXELS_UNSIGNED;
    return operands & SpvImageOperandsSignExtendMask ? PIXELS_SIGNED : PIXELS_OF_ANY_SIGN;
}

/* Whether the image's format is one for this kind of access. */
static uint32_t format_suits(ir_builder *self, uint32_t image, value_type type,
                             builtin_pixels pixels)
{
    int64_t first = pixels == PIXELS_UNSIGNED ? CL_UNSIGNED_INT8 : CL_SIGNED_INT8;
    int64_t end = pixels == PIXELS_SIGNED ? CL_UNSIGNED_INT8 : CL_HALF_FLOAT;
    uint32_t format = ir_query(self, QUERY_IMAGE_FORMAT, TYPE_I32, image);
    uint32_t is_among =
        ir_is_below(self, ir_binary_with(self, OP_SUBTRACT, TYPE_I64, format, first),
                    ir_constant(self, end - first));
    return ir_binary_with(self, OP_XOR, TYPE_I8, is_among, number_is_float(type));
}

static uint32_t flags_of(ir_builder *self, uint32_t sampler, int64_t flags)
{
    return ir_binary_with(self, OP_AND, TYPE_I32, sampler, flags);
}

static uint32_t sampler_suits(ir_builder *self, const instruction *read)
{
    bool is_exact = !number_is_float(read->operand_type);
    int64_t banned = is_exact ? SAMPLER_NORMALIZED_COORDS | SAMPLER_FILTER_LINEAR
                              : (number_is_float(read->type) ? 0 : SAMPLER_FILTER_LINEAR);
    uint32_t never_repeats = ir_is_below(self, flags_of(self, read->c, SAMPLER_ADDRESS_MASK),
                                         ir_constant(self, SAMPLER_ADDRESS_REPEAT));
    uint32_t addresses = ir_binary(self, OP_OR, TYPE_I8, never_repeats,
                                   flags_of(self, read->c, SAMPLER_NORMALIZED_COORDS));
    uint32_t is_allowed =
        ir_binary_with(self, OP_EQUAL, TYPE_I32, flags_of(self, read->c, banned), 0);
    return ir_binary(self, OP_AND, TYPE_I8, addresses, is_allowed);
}

/* A negative coordinate is outside an image even if its size is not stated. */
static void check_coordinate(ir_builder *self, uint32_t image, uint32_t coordinate, bool is_write)
{
    builtin_check_index(self, image, TYPE_I8, coordinate, ir_constant(self, ANY_LENGTH), is_write);
}

/* This check comes after the access, whose own finding is more precise if the size is stated. */
static void check_coordinates(ir_builder *self, builtin_image image, const instruction *access)
{
    for (uint32_t i = 0; i < image.dimensions; i++)
        check_coordinate(self, image.pointer, access->b + i, access->op == OP_IMAGE_WRITE);
}

/* A sampler with an addressing mode brings any coordinate back into the image. */
static void check_sampled_coordinates(ir_builder *self, builtin_image image,
                                      const instruction *read)
{
    uint32_t has_no_mode =
        ir_binary_with(self, OP_EQUAL, TYPE_I32, flags_of(self, read->c, SAMPLER_ADDRESS_MASK), 0);
    for (uint32_t i = 0; i < image.dimensions; i++)
        check_coordinate(self, image.pointer,
                         ir_binary(self, OP_MULTIPLY, read->operand_type, read->b + i, has_no_mode),
                         false);
}

void builtin_read_image(ir_builder *self, builtin_image image, uint32_t sampler, builtin_vector at,
                        builtin_pixels pixels, builtin_vector result)
{
    bool is_sampled = sampler != NO_INDEX;
    if (!is_sampled)
        sampler = ir_constant(self, SAMPLER_FILTER_NEAREST);
    instruction step = access_at(self, image, sampler, at);
    step.op = OP_IMAGE_READ;
    step.type = result.type;
    step.c = sampler;
    step.result = ir_neighbours(self, 4);
    step.origin = ir_origin(self, CAUSE_UNFENCED_PIXEL);
    ir_emit(self, step);
    if (!is_sampled)
        check_coordinates(self, image, &step);
    else if (!number_is_float(step.operand_type))
        check_sampled_coordinates(self, image, &step);
    uint32_t format = format_suits(self, step.a, step.type, pixels);
    uint32_t suits = is_sampled ? sampler_suits(self, &step) : ir_constant(self, 1);
    for (uint32_t i = 0; i < result.count; i++)
        result.registers[i] = ir_defined_if(
            self, step.type,
            ir_defined_if(self, step.type, step.result + i, format, CAUSE_IMAGE_FORMAT), suits,
            CAUSE_SAMPLER);
}

void builtin_write_image(ir_builder *self, builtin_image image, builtin_vector at,
                         builtin_pixels pixels, builtin_vector pixel)
{
    instruction step = access_at(self, image, NO_INDEX, at);
    uint32_t components[4];
    step.op = OP_IMAGE_WRITE;
    step.type = pixel.type;
    uint32_t format = format_suits(self, step.a, step.type, pixels);
    for (uint32_t i = 0; i < 4; i++)
        components[i] =
            ir_defined_if(self, step.type, builtin_spread(pixel, i), format, CAUSE_IMAGE_FORMAT);
    step.c = ir_gather(self, components, 4);
    ir_emit(self, step);
    check_coordinates(self, image, &step);
}

uint32_t builtin_image_size(ir_builder *self, builtin_image image, uint32_t dimension,
                            value_type type)
{
    work_item_query query =
        dimension < image.dimensions ? QUERY_IMAGE_WIDTH + dimension : QUERY_IMAGE_DEPTH;
    return ir_query(self, query, type, image.pointer);
}
