/* The contents that open inputs are given when two versions or two models are compared.
 *
 * The fillings of `check` give all buffers the same values, so that an exchange of two operands
 * does not show. These start from such a filling, and give each scalar a value of its own. */
#ifndef WORKER_REFINE_INPUTS_H
#define WORKER_REFINE_INPUTS_H

#include "worker/check/guess/filling.h"

/* In the order in which they are tried, from the likeliest to suit a kernel. */
typedef enum {
    INPUTS_COUNTING,
    INPUTS_SHUFFLED,
    INPUTS_ZEROED,
    INPUTS_SPREAD,
    INPUTS_SIGNED,
    INPUTS_SHORT_SIZES,
    INPUTS_TINY,
    INPUTS_SIGNED_SCALARS,
    INPUTS_CONSTANT_ELEMENTS,
    INPUTS_CONSTANT_SCALARS,
    INPUTS_ANY_BITS,
    INPUTS_EXTREME_ELEMENTS,
    INPUTS_EXTREME_SCALARS,
    INPUT_SET_COUNT
} input_set;

typedef LIST(int64_t) constant_list;

typedef struct {
    launch_sizes sizes;
    input_set set;
    constant_list constants; /* near which the two versions may behave differently */
    bool spares_floats;      /* from values so large or small that arithmetic on them overflows */
} input_choice;

/* Makes a binding a whole launch. The values depend on nothing but the arguments. False if memory
 * is out. */
bool inputs_apply(launch *whole, const binding *bound, const input_choice *choice, arena *mem);

/* "scalars equal to the launch's width and buffers of extreme values". */
const char *inputs_describe(input_set set);

/* Whether no value is negative or large, so that an index made of them is likely to be valid. */
bool inputs_are_modest(input_set set);

/* Adds each constant that only one of the two programs has. False if memory is out. */
bool inputs_find_constants(constant_list *found, const program *first, const program *second,
                           arena *mem);

#endif
