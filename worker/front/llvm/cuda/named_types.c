/* The types of our headers that inputs and conditions take for something simpler than they are. */
#include "worker/front/llvm/private.h"

#include <string.h>

static const data_type IMAGE = {DATA_IMAGE, sizeof(int64_t), TYPE_POINTER, .count = 3};
static const data_type HALF = {DATA_SCALAR, sizeof(int16_t), TYPE_F16};
static const data_type BFLOAT = {DATA_SCALAR, sizeof(int16_t), TYPE_I16, .is_unsigned = true,
                                 .is_bfloat = true};

const data_type *llvm_cuda_named_type(lowering *self, const char *name)
{
    static const struct {
        const char *name;
        const data_type *type;
    } known[] = {{"cudaTextureObject_t", &IMAGE},
                 {"cudaSurfaceObject_t", &IMAGE},
                 {"hipTextureObject_t", &IMAGE},
                 {"hipSurfaceObject_t", &IMAGE},
                 {"CUtexObject", &IMAGE},
                 {"CUsurfObject", &IMAGE},
                 {"texture<", &IMAGE},
                 {"surface<", &IMAGE},
                 {"__half", &HALF},
                 {"__nv_bfloat16", &BFLOAT},
                 {"__hip_bfloat16", &BFLOAT},
                 {"hip_bfloat16", &BFLOAT}};
    (void)self;
    /* A template's name is compared up to its bracket, and any other whole. */
    size_t length = strcspn(name, "<") + 1;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strncmp(name, known[i].name, length) == 0)
            return known[i].type;
    return NULL;
}
