/* Accesses to surfaces, which move the bytes of an image whatever its format is. */
#include "worker/front/cuda/operations.h"
#include "worker/ir/image.h"
#include "worker/ir/scalar.h"

#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>

enum { CHANNELS = 4, AXES = 3 };

static uint32_t in_pixels(ir_builder *self, uint32_t bytes, uint32_t size)
{
    return ir_shift(self, SpvOpShiftRightArithmetic, TYPE_I32, bytes, __builtin_ctz(size));
}

static void check_alignment(ir_builder *self, uint32_t bytes, uint32_t size)
{
    uint32_t aligned = ir_label(self);
    ir_jump_if_zero(self, ir_binary_with(self, OP_AND, TYPE_I32, bytes, size - 1), aligned);
    cuda_fail_assertion(self,
                        "a surface's x, which counts bytes, is a multiple of the size accessed");
    ir_place_label(self, aligned);
}

/* Clamps the coordinates, or jumps to `dropped` if they are outside. */
static void confine(ir_builder *self, cuda_surface_place *place, uint32_t dropped)
{
    static const work_item_query extents[] = {QUERY_IMAGE_ROW_SIZE, QUERY_IMAGE_HEIGHT,
                                              QUERY_IMAGE_DEPTH};
    for (uint32_t i = 0; i < AXES; i++) {
        uint32_t extent = ir_query(self, extents[i], TYPE_I32, place->image);
        if (i == 0)
            extent = in_pixels(self, extent, image_raw_size(place->pixel));
        uint32_t below = ir_function(self, SCALAR_OPENCL + OpenCLstd_SMin, TYPE_I32, place->at[i],
                                     ir_binary_with(self, OP_SUBTRACT, TYPE_I32, extent, 1));
        uint32_t inside = ir_function(self, SCALAR_OPENCL + OpenCLstd_SMax, TYPE_I32, below,
                                      ir_constant(self, 0));
        if (place->outside == SURFACE_DROPS)
            ir_jump_if_zero(self, ir_binary(self, OP_EQUAL, TYPE_I32, inside, place->at[i]),
                            dropped);
        else
            place->at[i] = inside;
    }
}

void cuda_access_surface(ir_builder *self, cuda_surface_place place, bool reads, uint32_t channels)
{
    uint32_t done = ir_label(self), size = image_raw_size(place.pixel);
    check_alignment(self, place.at[0], size);
    place.at[0] = in_pixels(self, place.at[0], size);
    for (uint32_t i = 0; reads && i < CHANNELS; i++)
        ir_move(self, TYPE_I32, channels + i, ir_constant(self, 0));
    if (place.outside != SURFACE_TRAPS)
        confine(self, &place, done);
    instruction step = {OP_IMAGE_WRITE,
                        .type = TYPE_I32,
                        .operand_type = TYPE_I32,
                        .a = place.image,
                        .b = ir_gather(self, place.at, AXES),
                        .c = channels,
                        .immediate = place.pixel};
    if (reads) {
        step.op = OP_IMAGE_READ;
        step.result = channels;
        step.c = ir_constant(self, SAMPLER_FILTER_NEAREST);
        step.origin = ir_origin(self, CAUSE_UNFENCED_PIXEL);
    }
    ir_emit(self, step);
    ir_place_label(self, done);
}
