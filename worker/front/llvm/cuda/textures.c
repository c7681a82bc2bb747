/* Textures and surfaces, which are images. A handle is a pointer to one. */
#include "worker/front/llvm/cuda/calls.h"
#include "worker/ir/image.h"

#include <string.h>

enum { COMPONENTS = 4, AXES = 3 };

const data_type *llvm_cuda_named_type(lowering *self, const char *name)
{
    static const data_type image = {DATA_IMAGE, sizeof(int64_t), TYPE_POINTER, .count = AXES};
    static const char *const handles[] = {"cudaTextureObject_t", "cudaSurfaceObject_t",
                                          "hipTextureObject_t",  "hipSurfaceObject_t",
                                          "CUtexObject",         "CUsurfObject"};
    (void)self;
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++)
        if (strcmp(name, handles[i]) == 0)
            return &image;
    bool is_reference = strncmp(name, "texture<", strlen("texture<")) == 0 ||
                        strncmp(name, "surface<", strlen("surface<")) == 0;
    return is_reference ? &image : NULL;
}

const cuda_rule cuda_texture_rules[] = {{NULL}};
