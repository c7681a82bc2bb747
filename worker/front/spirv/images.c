/* Reads, writes and queries of images. An array's layer is always the third coordinate. */
#include "worker/front/spirv/private.h"
#include "worker/ir/image.h"

#include <spirv/unified1/OpenCL.std.h>

enum { FLOAT_HALF_BITS = 0x3f000000 };

typedef struct {
    uint32_t pointer, sampler;
    uint32_t dimensions; /* without the layer */
    bool is_array;
} image_operand;

static image_operand image_at(lowering *self, uint32_t index)
{
    spirv_value value = spirv_operand(self, index);
    bool is_sampled = value.type->kind == SpvOpTypeSampledImage;
    const spirv_type *type = is_sampled ? value.type->element : value.type;
    if (type->kind != SpvOpTypeImage)
        spirv_malformed(self, "an image is needed");
    if (spirv_word(self, type->op, 6))
        spirv_fail(self, ERROR_UNSUPPORTED, "a multisampled OpTypeImage is not supported");
    SpvDim shape = type->op->words[3];
    return (image_operand){.pointer = value.registers[0],
                           .sampler = is_sampled ? value.registers[1]
                                                 : ir_constant(self->ir, SAMPLER_FILTER_NEAREST),
                           .dimensions = shape == SpvDim3D   ? 3
                                         : shape == SpvDim2D ? 2
                                                             : 1,
                           .is_array = type->op->words[5] && shape != SpvDim3D};
}

static uint32_t as_float(lowering *self, value_type type, uint32_t number)
{
    return ir_convert(self->ir, SpvOpConvertSToF, type, TYPE_I32, number);
}

/* An array is sampled as a volume, but its layer is rounded and clamped whatever the sampler. This
 * gives the coordinate at which that sampler takes just that slice. */
static uint32_t slice_coordinate(lowering *self, image_operand image, work_item_query extent,
                                 value_type type, uint32_t index)
{
    uint32_t count = ir_query(self->ir, extent, TYPE_I32, image.pointer);
    uint32_t zero = ir_constant(self->ir, 0), one = ir_constant(self->ir, 1);
    if (type == TYPE_F32) {
        index = ir_function(self->ir, SCALAR_OPENCL + OpenCLstd_Rint, type, index, index);
        index = ir_convert(self->ir, SpvOpConvertFToS, TYPE_I32, type, index);
    }
    index = ir_function(self->ir, SCALAR_OPENCL + OpenCLstd_SMin, TYPE_I32, index,
                        ir_binary(self->ir, OP_SUBTRACT, TYPE_I32, count, one));
    index = ir_function(self->ir, SCALAR_OPENCL + OpenCLstd_SMax, TYPE_I32, index, zero);
    if (type != TYPE_F32)
        return index;
    uint32_t is_normalized =
        ir_binary_with(self->ir, OP_AND, TYPE_I32, image.sampler, SAMPLER_NORMALIZED_COORDS);
    uint32_t scale = as_float(self, type, ir_select(self->ir, TYPE_I32, is_normalized, count, one));
    uint32_t centre = ir_function(self->ir, SpvOpFAdd, type, as_float(self, type, index),
                                  ir_constant(self->ir, FLOAT_HALF_BITS));
    return ir_function(self->ir, SpvOpFDiv, type, centre, scale);
}

static instruction access_at(lowering *self, image_operand image, uint32_t index)
{
    spirv_value given = spirv_operand(self, index);
    uint32_t coordinates[3];
    for (uint32_t i = 0; i < 3; i++)
        coordinates[i] = i < image.dimensions ? spirv_at(self, given, i) : ir_constant(self->ir, 0);
    if (image.is_array)
        coordinates[2] = spirv_at(self, given, image.dimensions);
    value_type type = given.type->scalar;
    if (image.is_array && self->op->code != SpvOpImageWrite) {
        coordinates[2] = slice_coordinate(self, image, QUERY_IMAGE_DEPTH, type, coordinates[2]);
        if (image.dimensions == 1)
            coordinates[1] =
                slice_coordinate(self, image, QUERY_IMAGE_HEIGHT, type, coordinates[1]);
    }
    return (instruction){.operand_type = given.type->scalar,
                         .a = image.pointer,
                         .b = ir_gather(self->ir, coordinates, 3)};
}

/* Whether the image's format is one for this kind of access, whose operands start at word `mask`.
 * Only a module of SPIR-V 1.4 or later tells the integer accesses apart by sign. */
static uint32_t format_suits(lowering *self, uint32_t image, value_type type, uint32_t mask)
{
    uint32_t operands = mask < self->op->count ? self->op->words[mask] : 0;
    int64_t first = operands & SpvImageOperandsZeroExtendMask ? CL_UNSIGNED_INT8 : CL_SIGNED_INT8;
    int64_t end = operands & SpvImageOperandsSignExtendMask ? CL_UNSIGNED_INT8 : CL_HALF_FLOAT;
    uint32_t format = ir_query(self->ir, QUERY_IMAGE_FORMAT, TYPE_I32, image);
    uint32_t is_among =
        ir_is_below(self->ir, ir_binary_with(self->ir, OP_SUBTRACT, TYPE_I64, format, first),
                    ir_constant(self->ir, end - first));
    return ir_binary_with(self->ir, OP_XOR, TYPE_I8, is_among, number_is_float(type));
}

static uint32_t flags_of(lowering *self, uint32_t sampler, int64_t flags)
{
    return ir_binary_with(self->ir, OP_AND, TYPE_I32, sampler, flags);
}

static uint32_t sampler_suits(lowering *self, const instruction *read)
{
    bool is_exact = !number_is_float(read->operand_type);
    int64_t banned = is_exact ? SAMPLER_NORMALIZED_COORDS | SAMPLER_FILTER_LINEAR
                              : (number_is_float(read->type) ? 0 : SAMPLER_FILTER_LINEAR);
    uint32_t never_repeats = ir_is_below(self->ir, flags_of(self, read->c, SAMPLER_ADDRESS_MASK),
                                         ir_constant(self->ir, SAMPLER_ADDRESS_REPEAT));
    uint32_t addresses = ir_binary(self->ir, OP_OR, TYPE_I8, never_repeats,
                                   flags_of(self, read->c, SAMPLER_NORMALIZED_COORDS));
    uint32_t is_allowed =
        ir_binary_with(self->ir, OP_EQUAL, TYPE_I32, flags_of(self, read->c, banned), 0);
    return ir_binary(self->ir, OP_AND, TYPE_I8, addresses, is_allowed);
}

/* This check comes after the access, whose own finding is more precise if the size is stated. */
static void check_coordinates(lowering *self, image_operand image, const instruction *access)
{
    for (uint32_t i = 0; i < image.dimensions; i++)
        spirv_check_coordinate(self, image.pointer, access->b + i, access->op == OP_IMAGE_WRITE);
}

/* A sampler with an addressing mode brings any coordinate back into the image. */
static void check_sampled_coordinates(lowering *self, image_operand image, const instruction *read)
{
    uint32_t has_no_mode = ir_binary_with(self->ir, OP_EQUAL, TYPE_I32,
                                          flags_of(self, read->c, SAMPLER_ADDRESS_MASK), 0);
    for (uint32_t i = 0; i < image.dimensions; i++)
        spirv_check_coordinate(
            self, image.pointer,
            ir_binary(self->ir, OP_MULTIPLY, read->operand_type, read->b + i, has_no_mode), false);
}

static void lower_read(lowering *self)
{
    image_operand image = image_at(self, 3);
    instruction step = access_at(self, image, 4);
    spirv_value result = spirv_result(self);
    if (result.count > 4)
        spirv_malformed(self, "a pixel has at most four components");
    step.op = OP_IMAGE_READ;
    step.type = result.type->scalar;
    step.c = image.sampler;
    step.result = ir_neighbours(self->ir, 4);
    step.origin = ir_origin(self->ir, CAUSE_UNFENCED_PIXEL);
    ir_emit(self->ir, step);
    if (self->op->code == SpvOpImageRead)
        check_coordinates(self, image, &step);
    else if (!number_is_float(step.operand_type))
        check_sampled_coordinates(self, image, &step);
    uint32_t format = format_suits(self, step.a, step.type, 5);
    uint32_t sampler =
        self->op->code == SpvOpImageRead ? ir_constant(self->ir, 1) : sampler_suits(self, &step);
    for (uint32_t i = 0; i < result.count; i++)
        result.registers[i] = ir_defined_if(
            self->ir, step.type,
            ir_defined_if(self->ir, step.type, step.result + i, format, CAUSE_IMAGE_FORMAT),
            sampler, CAUSE_SAMPLER);
}

static void lower_write(lowering *self)
{
    image_operand image = image_at(self, 1);
    instruction step = access_at(self, image, 2);
    spirv_value pixel = spirv_operand(self, 3);
    uint32_t components[4];
    step.op = OP_IMAGE_WRITE;
    step.type = pixel.type->scalar;
    uint32_t format = format_suits(self, step.a, step.type, 4);
    for (uint32_t i = 0; i < 4; i++)
        components[i] = ir_defined_if(self->ir, step.type, spirv_spread(self, pixel, i), format,
                                      CAUSE_IMAGE_FORMAT);
    step.c = ir_gather(self->ir, components, 4);
    ir_emit(self->ir, step);
    check_coordinates(self, image, &step);
}

static void lower_size(lowering *self)
{
    image_operand image = image_at(self, 3);
    spirv_value result = spirv_result(self);
    for (uint32_t i = 0; i < result.count; i++) {
        work_item_query query = i < image.dimensions ? QUERY_IMAGE_WIDTH + i : QUERY_IMAGE_DEPTH;
        result.registers[i] = ir_query(self->ir, query, result.type->scalar, image.pointer);
    }
}

/* SPIR-V counts orders and formats from 0, and OpenCL from CL_R and CL_SNORM_INT8. */
static void lower_channels(lowering *self)
{
    bool is_order = self->op->code == SpvOpImageQueryOrder;
    uint32_t number = ir_query(self->ir, is_order ? QUERY_IMAGE_ORDER : QUERY_IMAGE_FORMAT,
                               TYPE_I32, image_at(self, 3).pointer);
    spirv_give(self, ir_binary_with(self->ir, OP_SUBTRACT, TYPE_I32, number,
                                    is_order ? CL_R : CL_SNORM_INT8));
}

static void lower_image(lowering *self)
{
    spirv_give(self, image_at(self, 3).pointer);
}

const spirv_rule spirv_image_rules[] = {
    {SpvOpImage, lower_image},
    {SpvOpImageRead, lower_read},
    {SpvOpImageSampleExplicitLod, lower_read},
    {SpvOpImageWrite, lower_write},
    {SpvOpImageQuerySize, lower_size},
    {SpvOpImageQuerySizeLod, lower_size},
    {SpvOpImageQueryOrder, lower_channels},
    {SpvOpImageQueryFormat, lower_channels},
    {SpvOpNop},
};
