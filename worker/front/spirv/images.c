/* Reads, writes and queries of images. */
#include "worker/front/spirv/private.h"
#include "worker/ir/image.h"

static builtin_image image_at(lowering *self, uint32_t index)
{
    spirv_value value = spirv_operand(self, index);
    bool is_sampled = value.type->kind == SpvOpTypeSampledImage;
    const spirv_type *type = is_sampled ? value.type->element : value.type;
    if (type->kind != SpvOpTypeImage)
        spirv_malformed(self, "an image is needed");
    if (spirv_word(self, type->op, 6))
        spirv_fail(self, ERROR_UNSUPPORTED, "a multisampled OpTypeImage is not supported");
    SpvDim shape = type->op->words[3];
    return (builtin_image){.pointer = value.registers[0],
                           .dimensions = shape == SpvDim3D   ? 3
                                         : shape == SpvDim2D ? 2
                                                             : 1,
                           .is_array = type->op->words[5] && shape != SpvDim3D};
}

static builtin_vector coordinates_at(lowering *self, builtin_image image, uint32_t index)
{
    return spirv_vector(self, spirv_operand(self, index), image.dimensions + image.is_array);
}

/* Only a module of SPIR-V 1.4 or later tells the integer accesses apart by sign, in the operands
 * that start at word `mask`. */
static builtin_pixels pixels_at(const lowering *self, uint32_t mask)
{
    return builtin_pixels_of(mask < self->op->count ? self->op->words[mask] : 0);
}

static void lower_read(lowering *self)
{
    builtin_image image = image_at(self, 3);
    uint32_t sampler =
        self->op->code == SpvOpImageRead ? NO_INDEX : spirv_at(self, spirv_operand(self, 3), 1);
    builtin_vector at = coordinates_at(self, image, 4),
                   result = spirv_vector(self, spirv_result(self), 1);
    if (result.count > 4)
        spirv_malformed(self, "a pixel has at most four components");
    builtin_read_image(self->ir, image, sampler, at, pixels_at(self, 5), result);
}

static void lower_write(lowering *self)
{
    builtin_image image = image_at(self, 1);
    builtin_vector at = coordinates_at(self, image, 2);
    builtin_write_image(self->ir, image, at, pixels_at(self, 4),
                        spirv_spreadable(self, spirv_operand(self, 3), 4));
}

static void lower_size(lowering *self)
{
    builtin_image image = image_at(self, 3);
    spirv_value result = spirv_result(self);
    for (uint32_t i = 0; i < result.count; i++)
        result.registers[i] = builtin_image_size(self->ir, image, i, result.type->scalar);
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
