#include "worker/refine/inputs.h"

#include "common/base/hash.h"
#include "worker/ir/data.h"
#include "worker/ir/image.h"
#include "worker/ir/number.h"

#include <float.h>
#include <math.h>

/* A guessed buffer has at least SHUFFLED_RUN elements. Most fractions are eighths, so that sums and
 * short products of them are exact in any order. */
enum { SHUFFLED_RUN = 256, LARGEST_MODERATE = 999, EIGHTHS = 8 };

typedef enum {
    STYLE_KEPT,     /* an integer stays as the filling of `check` has it */
    STYLE_SHUFFLED, /* each run of elements holds its own indexes, in some order */
    STYLE_ABOVE,    /* distinct, and a little above the launch's width */
    STYLE_BELOW,
    STYLE_SIGNED,
    STYLE_TINY, /* so that many are equal, or zero */
    STYLE_CONSTANT,
    STYLE_ANY_BITS,
    STYLE_EXTREME,
} value_style;

#define WIDTH "scalars equal to the launch's width"

static const struct {
    filling base;
    value_style scalars, elements;
    const char *words; /* NULL for the base as it is */
} sets[INPUT_SET_COUNT] = {
    [INPUTS_COUNTING] = {FILL_MATCHING},
    [INPUTS_ZEROED] = {FILL_ZEROED},
    [INPUTS_SPREAD] = {FILL_SPREAD},
    [INPUTS_SHUFFLED] = {FILL_MATCHING, STYLE_KEPT, STYLE_SHUFFLED,
                         WIDTH " and buffers that are each shuffled in their own way"},
    [INPUTS_SIGNED] = {FILL_MATCHING, STYLE_ABOVE, STYLE_SIGNED,
                       "scalars above the launch's width and buffers of either sign"},
    [INPUTS_SHORT_SIZES] = {FILL_MATCHING, STYLE_BELOW, STYLE_SHUFFLED,
                            "scalars below the launch's width and shuffled buffers"},
    [INPUTS_TINY] = {FILL_MATCHING, STYLE_TINY, STYLE_TINY, "scalars and buffers near zero"},
    [INPUTS_SIGNED_SCALARS] = {FILL_MATCHING, STYLE_SIGNED, STYLE_SHUFFLED,
                               "scalars of either sign and shuffled buffers"},
    [INPUTS_CONSTANT_ELEMENTS] = {FILL_MATCHING, STYLE_KEPT, STYLE_CONSTANT,
                                  WIDTH " and buffers near the constants of the code"},
    [INPUTS_CONSTANT_SCALARS] = {FILL_MATCHING, STYLE_CONSTANT, STYLE_SHUFFLED,
                                 "scalars near the constants of the code and shuffled buffers"},
    [INPUTS_ANY_BITS] = {FILL_MATCHING, STYLE_KEPT, STYLE_ANY_BITS,
                         WIDTH " and buffers of values that use all their bits"},
    [INPUTS_EXTREME_ELEMENTS] = {FILL_MATCHING, STYLE_KEPT, STYLE_EXTREME,
                                 WIDTH " and buffers of extreme values"},
    [INPUTS_EXTREME_SCALARS] = {FILL_MATCHING, STYLE_EXTREME, STYLE_TINY,
                                "extreme scalars and buffers near zero"},
};

typedef struct {
    const input_choice *choice;
    uint64_t parameter;
    uint64_t element, member; /* the place of the next value in a buffer */
    uint64_t scalars;         /* that have been filled outside buffers, in all parameters */
} filler;

const char *inputs_describe(input_set set)
{
    return sets[set].words ? sets[set].words : filling_text(sets[set].base);
}

bool inputs_are_modest(input_set set)
{
    return sets[set].scalars <= STYLE_BELOW && sets[set].elements <= STYLE_BELOW;
}

/* Bits that look random, for a member of the parameter's elements. */
static uint64_t draw(const filler *self, uint64_t element)
{
    const uint64_t parts[] = {self->choice->set, self->parameter, self->member, element, 0};
    uint64_t bits = 0;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        bits = hash_round(bits + parts[i] + 1, HASH_GOLDEN_RATIO, 31);
    return bits;
}

/* An odd step visits each index of a run once. */
static uint64_t shuffled(const filler *self)
{
    uint64_t key = draw(self, UINT64_MAX);
    uint64_t place = self->element % SHUFFLED_RUN;
    return self->element - place + (place * (key | 1) + key / SHUFFLED_RUN) % SHUFFLED_RUN;
}

static int64_t around_zero(uint64_t bits, int64_t largest)
{
    return (int64_t)(bits % (uint64_t)(2 * largest + 1)) - largest;
}

static int64_t near_constant(const filler *self, uint64_t bits)
{
    const constant_list *constants = &self->choice->constants;
    if (constants->count == 0)
        return around_zero(bits, LARGEST_MODERATE);
    return (int64_t)((uint64_t)constants->items[bits / 3 % constants->count] + bits % 3 - 1);
}

static int64_t integer_bits(const filler *self, value_style style, const data_type *scalar,
                            int64_t kept)
{
    uint64_t bits = draw(self, self->element);
    int64_t largest = INT64_MAX >> (64 - number_width(scalar->scalar));
    const int64_t extremes[] = {largest, -largest - 1, largest - 1, -largest, -1, 0, 1};
    int64_t moderate = around_zero(bits, style == STYLE_TINY ? 2 : LARGEST_MODERATE);
    int64_t distance = 1 + (int64_t)self->scalars;
    switch (style) {
    case STYLE_SHUFFLED:
        return (int64_t)shuffled(self) & largest;
    case STYLE_ABOVE:
        return kept + distance;
    case STYLE_BELOW:
        return kept > distance ? kept - distance : 1;
    case STYLE_SIGNED:
    case STYLE_TINY:
        return scalar->is_unsigned && moderate < 0 ? -moderate : moderate;
    case STYLE_CONSTANT:
        return near_constant(self, bits);
    case STYLE_ANY_BITS:
        return (int64_t)bits;
    case STYLE_EXTREME:
        return extremes[bits % (sizeof extremes / sizeof *extremes)];
    default:
        return kept;
    }
}

/* Devices may flush subnormal numbers, and compilers may be told to expect no infinity or NaN. So
 * these are the largest and the smallest normal number, and the last that is sure to be whole. */
static double extreme_real(value_type type, uint64_t bits)
{
    static const double extremes[][4] = {
        {65504, 0x1p-14, 0x1p11, 0}, {FLT_MAX, FLT_MIN, 0x1p24, 0}, {DBL_MAX, DBL_MIN, 0x1p53, 0}};
    double size = extremes[type - TYPE_F16][bits % 4];
    return bits & 4 && size > 0 ? -size : size;
}

static double real_value(const filler *self, value_style style, value_type type)
{
    uint64_t bits = draw(self, self->element);
    if (style == STYLE_EXTREME && !self->choice->spares_floats)
        return extreme_real(type, bits);
    double constant = number_real(near_constant(self, bits), type);
    if (style == STYLE_CONSTANT && fabs(constant) >= 0x1p-14 && fabs(constant) <= 0x1p15)
        return constant;
    if (style == STYLE_ANY_BITS)
        return ldexp((double)(int64_t)bits, (int)(bits % 12) - 66);
    if (style == STYLE_TINY)
        return (double)around_zero(bits, 4) / 2;
    if (style <= STYLE_BELOW)
        return (double)(shuffled(self) + 1) / EIGHTHS;
    return (double)around_zero(bits, LARGEST_MODERATE) / EIGHTHS;
}

/* An atomic is most often a lock or a counter, which has to start as 0. */
static void fill_scalar(filler *self, const data_type *scalar, bool is_element, uint8_t *bytes)
{
    input_set set = self->choice->set;
    value_style style = is_element ? sets[set].elements : sets[set].scalars;
    int64_t bits = 0;
    if (number_is_float(scalar->scalar))
        bits = number_bits(real_value(self, style, scalar->scalar), scalar->scalar);
    else if (scalar->is_boolean)
        bits = (int64_t)(draw(self, self->element) % 2);
    else
        bits = integer_bits(self, style, scalar, data_load(scalar, bytes));
    if (scalar->is_atomic && set != INPUTS_TINY)
        bits = 0;
    memcpy(bytes, &bits, program_type_size(scalar->scalar));
    self->member++;
    self->scalars += !is_element;
}

static void fill_value(filler *self, const data_type *type, bool is_element, uint8_t *bytes);

static void fill_elements(filler *self, const data_type *element, uint64_t count, uint64_t stride,
                          uint8_t *bytes)
{
    uint64_t first_member = self->member;
    for (self->element = 0; self->element < count; self->element++) {
        self->member = first_member;
        fill_value(self, element, true, bytes + self->element * stride);
    }
}

/* An array in a struct or a shader's block counts as a buffer. */
static void fill_value(filler *self, const data_type *type, bool is_element, uint8_t *bytes)
{
    if (type->kind == DATA_SCALAR) {
        fill_scalar(self, type, is_element, bytes);
    } else if (type->kind == DATA_ARRAY && !is_element) {
        fill_elements(self, type->element, type->count, data_stride(type), bytes);
    } else {
        for (uint32_t i = 0; type->size && data_has_parts(type) && i < type->count; i++) {
            uint64_t offset = 0;
            const data_type *part = data_part(type, i, &offset);
            fill_value(self, part, is_element, bytes + offset);
        }
    }
}

/* A guessed image holds floats, which a kernel may also read as integers of either kind. */
static void fill_image(filler *self, program_object *object)
{
    const image_layout *image = &object->image;
    bool is_signed = sets[self->choice->set].elements == STYLE_SIGNED;
    for (self->element = 0; self->element < object->size / image->pixel_size; self->element++) {
        double colour[4];
        for (self->member = 0; self->member < 4; self->member++)
            colour[self->member] =
                real_value(self, is_signed ? STYLE_SIGNED : STYLE_SHUFFLED, TYPE_F32);
        image_encode(image, colour, object->initial + self->element * image->pixel_size);
    }
}

static void fill_registers(filler *self, const kernel_parameter *declared, launch *whole)
{
    bool is_vector = declared->type->kind == DATA_VECTOR;
    const data_type *scalar = is_vector ? declared->type->element : declared->type;
    for (uint32_t i = 0; i < (is_vector ? declared->type->count : 1); i++) {
        int64_t *bits = &whole->arguments.items[declared->first_register + i].bits;
        fill_scalar(self, scalar, false, (uint8_t *)bits);
        *bits = number_wrap((uint64_t)*bits, scalar->scalar);
    }
}

/* The filling of `check` has given the launch its own copy of each open object's bytes. */
static void fill_parameter(filler *self, const bound_parameter *parameter, launch *whole)
{
    const kernel_parameter *declared = parameter->declared;
    if (parameter->object == NO_INDEX) {
        if (declared->type->kind != DATA_SAMPLER)
            fill_registers(self, declared, whole);
        return;
    }
    program_object *object = &whole->code.objects.items[parameter->object];
    const data_type *type = object->type;
    if (object->size == 0)
        return;
    if (declared->is_part)
        fill_value(self, declared->type, false, object->initial + declared->offset);
    else if (declared->type->kind == DATA_IMAGE)
        fill_image(self, object);
    else if (declared->type->kind == DATA_POINTER)
        fill_elements(self, type, object->size / type->size, type->size, object->initial);
    else
        fill_value(self, type, false, object->initial);
}

/* The searches do not report an undefined result that an open input causes, but a comparison needs
 * it. Only images and samplers stay open, since their guessed formats may not suit their use. */
static void close_inputs(launch *whole, const binding *bound)
{
    for (size_t i = 0; i < whole->code.objects.count; i++)
        whole->code.objects.items[i].is_open &= whole->code.objects.items[i].image.width > 0;
    for (size_t i = 0; i < whole->arguments.count; i++)
        whole->arguments.items[i].is_open = false;
    for (size_t i = 0; i < bound->parameter_count; i++) {
        const bound_parameter *each = &bound->parameters[i];
        if (each->declared->type->kind == DATA_SAMPLER)
            whole->arguments.items[each->declared->first_register].is_open = !each->is_stated;
    }
}

bool inputs_apply(launch *whole, const binding *bound, const input_choice *choice, arena *mem)
{
    filling base = sets[choice->set].base;
    if (!filling_apply(whole, bound, &(guess){choice->sizes, base}, mem))
        return false;
    filler self = {choice};
    for (; sets[choice->set].words && self.parameter < bound->parameter_count; self.parameter++) {
        self.element = self.member = 0;
        if (filling_is_open(&bound->parameters[self.parameter]))
            fill_parameter(&self, &bound->parameters[self.parameter], whole);
    }
    close_inputs(whole, bound);
    return binding_merge_views(bound, &whole->code, mem);
}

static bool gather_constants(index_map *known, const program *code, arena *mem)
{
    for (size_t f = 0; f < code->functions.count; f++) {
        const program_function *function = &code->functions.items[f];
        for (const instruction *step = function->code; step < function->code + function->length;
             step++)
            if (step->op == OP_CONSTANT &&
                index_map_add(known, mem, &step->immediate, sizeof step->immediate) == NO_INDEX)
                return false;
    }
    return true;
}

bool inputs_find_constants(constant_list *found, const program *first, const program *second,
                           arena *mem)
{
    index_map known[2] = {0};
    if (!gather_constants(&known[0], first, mem) || !gather_constants(&known[1], second, mem))
        return false;
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < known[side].keys.count; i++) {
            int64_t value = 0;
            memcpy(&value, known[side].keys.items[i].bytes, sizeof value);
            if (index_map_find(&known[!side], &value, sizeof value) == NO_INDEX &&
                !LIST_ADD(mem, *found, value))
                return false;
        }
    }
    return true;
}
