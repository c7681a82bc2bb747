/* OpenCL's built-in functions, which arrive as calls of undefined functions with mangled names. */
#ifndef WORKER_FRONT_LLVM_OPENCL_OPENCL_H
#define WORKER_FRONT_LLVM_OPENCL_OPENCL_H

#include "worker/front/builtins/builtins.h"
#include "worker/front/llvm/private.h"

#include <string.h>

/* What only the mangled name tells of a parameter, or of what it points to. */
typedef struct {
    value_type scalar;
    uint32_t count; /* of components; 0 if it is no number */
    bool is_unsigned;
    const char *name; /* of a type such as ocl_image2d_ro, or "" */
} opencl_parameter;

enum { OPENCL_KNOWN_PARAMETERS = 2 };

typedef struct {
    const char *name; /* as the source has it */
    opencl_parameter parameters[OPENCL_KNOWN_PARAMETERS];
} opencl_call;

/* A table of these ends in a row with no name. */
typedef struct {
    const char *name;
    void (*lower)(lowering *self, const opencl_call *call, int64_t detail);
    int64_t detail;
} opencl_rule;

typedef struct {
    const char *name;
    int64_t value;
} opencl_word;

/* Moves past `start`, if the text has it there. */
static inline bool opencl_take(const char **text, const char *start)
{
    size_t length = strlen(start);
    bool matches = strncmp(*text, start, length) == 0;
    *text += matches ? length : 0;
    return matches;
}

/* Likewise for the first such word of a table that ends in one with no name, and gives its value.
 */
static inline bool opencl_take_word(const char **text, const opencl_word *words, int64_t *value)
{
    while (words->name && !opencl_take(text, words->name))
        words++;
    if (words->name)
        *value = words->value;
    return words->name != NULL;
}

/* mangling.c. False if the symbol is not a mangled name. */
bool opencl_demangle(lowering *self, const char *symbol, opencl_call *call);

/* calls.c */
bool opencl_lower_by(lowering *self, const opencl_rule *rules, const opencl_call *call);
/* An operand of `count` components, or with 0 of any number. */
builtin_vector opencl_vector(lowering *self, uint32_t index, uint32_t count);
/* The same, but a scalar stands for any number. */
builtin_vector opencl_spreadable(lowering *self, uint32_t index, uint32_t count);
builtin_vector opencl_result(lowering *self);

/* Each of these lowers the current call, or gives false if it is not of its kind. */
bool opencl_lower_work_item(lowering *self, const opencl_call *call);
bool opencl_lower_library(lowering *self, const opencl_call *call);
bool opencl_lower_conversion(lowering *self, const opencl_call *call);
bool opencl_lower_vector_access(lowering *self, const opencl_call *call);
bool opencl_lower_atomic(lowering *self, const opencl_call *call);
bool opencl_lower_group(lowering *self, const opencl_call *call);
bool opencl_lower_image(lowering *self, const opencl_call *call);

/* Likewise for SPIR-V's instructions as functions, such as __spirv_AtomicIAdd. The call's name has
 * lost its `__spirv_`. */
bool opencl_lower_spirv_work_item(lowering *self, const opencl_call *call);
bool opencl_lower_spirv_library(lowering *self, const opencl_call *call);
bool opencl_lower_spirv_scalar(lowering *self, const opencl_call *call);
bool opencl_lower_spirv_atomic(lowering *self, const opencl_call *call);
bool opencl_lower_spirv_group(lowering *self, const opencl_call *call);
bool opencl_lower_spirv_image(lowering *self, const opencl_call *call);

/* atomics.c: the group that an operand names by SPIR-V's number for its scope. */
memory_scope opencl_spirv_group(lowering *self, uint32_t index);

/* conversions.c: reads `_sat` and `_rte` and their kin, as a conversion's `update`. */
uint8_t opencl_take_modes(const char **text);

/* images.c: the shape that a name such as `image2d_array_t` tells. False if it is no image's. */
bool opencl_image_named(const char *name, builtin_image *image);
/* Likewise for a target extension type. */
bool opencl_image_typed(LLVMTypeRef type, builtin_image *image);

#endif
