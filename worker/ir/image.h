/* Pixels, and where an image access finds them. */
#ifndef WORKER_IR_IMAGE_H
#define WORKER_IR_IMAGE_H

#include "worker/ir/program.h"

enum { IMAGE_MAX_PIXEL_SIZE = 16, IMAGE_MAX_TAPS = 8 };

/* OpenCL's numbers: CL_R is IMAGE_R, and so on. */
enum {
    IMAGE_R = 0x10B0,
    IMAGE_A,
    IMAGE_RG,
    IMAGE_RA,
    IMAGE_RGB,
    IMAGE_RGBA,
    IMAGE_BGRA,
    IMAGE_ARGB,
    IMAGE_INTENSITY,
    IMAGE_LUMINANCE,
    IMAGE_DEPTH = 0x10BD,
    IMAGE_ABGR = 0x10C3,
};

enum {
    IMAGE_SNORM_INT8 = 0x10D0,
    IMAGE_SNORM_INT16,
    IMAGE_UNORM_INT8,
    IMAGE_UNORM_INT16,
    IMAGE_SIGNED_INT8 = 0x10D7,
    IMAGE_SIGNED_INT16,
    IMAGE_SIGNED_INT32,
    IMAGE_UNSIGNED_INT8,
    IMAGE_UNSIGNED_INT16,
    IMAGE_UNSIGNED_INT32,
    IMAGE_HALF_FLOAT,
    IMAGE_FLOAT,
};

/* A sampler's CLK_ flags, as clang defines them. */
enum {
    SAMPLER_NORMALIZED_COORDS = 1,
    SAMPLER_ADDRESS_CLAMP_TO_EDGE = 2,
    SAMPLER_ADDRESS_CLAMP = 4,
    SAMPLER_ADDRESS_REPEAT = 6,
    SAMPLER_ADDRESS_MIRRORED_REPEAT = 8,
    SAMPLER_ADDRESS_MASK = 14,
    SAMPLER_FILTER_NEAREST = 0x10,
    SAMPLER_FILTER_LINEAR = 0x20,
};

/* 0 for an order or format that is not supported. */
uint32_t image_pixel_size(uint32_t order, uint32_t format);

/* A colour is red, green, blue and alpha, as read_image and write_image have them: whole numbers
 * in an integer format. Encoding rounds and saturates. A NULL pixel decodes as the border. */
void image_encode(const image_layout *image, const double colour[4], uint8_t *pixel);
void image_decode(const image_layout *image, const uint8_t *pixel, double colour[4]);

/* Whether a pixel keeps this component of a colour. */
bool image_has_component(const image_layout *image, uint32_t component);

/* One of the pixels that a read blends. */
typedef struct {
    int64_t offset; /* in bytes; negative for the border */
    double weight;
} image_tap;

/* Gives how many taps a read has. Only the first `dimensions` coordinates are sampled; one after
 * them picks an image of an array. `is_exact` is for integer coordinates. */
uint32_t image_sample(const image_layout *image, uint32_t dimensions, const double at[3],
                      bool is_exact, uint32_t sampler, image_tap taps[IMAGE_MAX_TAPS]);

#endif
