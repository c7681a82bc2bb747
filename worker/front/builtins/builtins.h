/* What the operations and built-in functions of OpenCL are in bytecode. The readers of SPIR-V and
 * of LLVM IR both emit them through these functions, so that they mean the same in both.
 *
 * Operands and results are registers. The caller has checked that they have the shapes that an
 * operation needs, and makes a `result` for the function to fill. */
#ifndef WORKER_FRONT_BUILTINS_BUILTINS_H
#define WORKER_FRONT_BUILTINS_BUILTINS_H

#include "worker/ir/builder/builder.h"
#include "worker/ir/number.h"
#include "worker/ir/scalar.h"

#include <stddef.h>

/* A scalar is a vector of one component. */
typedef struct {
    uint32_t *registers;
    uint32_t count;
    value_type type;
} builtin_vector;

/* A scalar stands for each component. */
static inline uint32_t builtin_spread(builtin_vector vector, uint32_t lane)
{
    return vector.registers[vector.count == 1 ? 0 : lane];
}

/* domains.c: results that are undefined for some operands. */
typedef enum {
    DOMAINS_OF_KERNELS,
    DOMAINS_OF_SHADERS,    /* also a negative remainder, and a float that no integer holds */
    DOMAINS_WITH_ANY_SHIFT /* as for kernels, but a shift may be by the whole width or more */
} builtin_domains;

/* Emits the OP_FUNCTION `step`, and gives its result, undefined outside the function's domain. */
uint32_t builtin_apply(ir_builder *self, builtin_domains domains, instruction step);
/* Why an operation on constants is undefined, or CAUSE_NONE. */
finding_cause builtin_domain_fault(builtin_domains domains, const instruction *step, int64_t a,
                                   int64_t b);

/* vectors.c */
/* A function of scalar.h, lane by lane, of one to three operands. `update` is as it says. */
void builtin_map(ir_builder *self, builtin_domains domains, int64_t function, uint8_t update,
                 const builtin_vector *operands, uint32_t count, builtin_vector result);
/* The component at an index that is known only at run time. */
uint32_t builtin_pick(ir_builder *self, builtin_vector from, uint32_t index);
/* Its tests, joined by OP_AND or OP_OR. */
uint32_t builtin_join(ir_builder *self, opcode op, builtin_vector tests);
void builtin_select(ir_builder *self, builtin_vector no, builtin_vector yes, builtin_vector tests,
                    builtin_vector result);
void builtin_bitselect(ir_builder *self, builtin_vector no, builtin_vector yes, builtin_vector mask,
                       builtin_vector result);
/* `sources` are one or two vectors of the same length. */
void builtin_shuffle(ir_builder *self, const builtin_vector *sources, uint32_t count,
                     builtin_vector mask, builtin_vector result);

/* geometry.c */
uint32_t builtin_dot(ir_builder *self, builtin_vector a, builtin_vector b);
/* How many operands a function of OpenCL.std has if it is a geometric one, and else 0. */
uint32_t builtin_geometry_operands(uint32_t function);
/* False if the operands or the result have the wrong lengths. */
bool builtin_geometry(ir_builder *self, uint32_t function, const builtin_vector *operands,
                      builtin_vector result);

/* integer_dot.c */
typedef struct {
    int64_t signs;        /* SpvOpSDot, SpvOpUDot or SpvOpSUDot */
    builtin_vector a, b;  /* a scalar is four packed bytes */
    uint32_t accumulator; /* to which it is added with saturation; or NO_INDEX */
    value_type type;      /* of the result */
} builtin_dot_product;

uint32_t builtin_integer_dot(ir_builder *self, const builtin_dot_product *dot);
/* Whether it is one of OpenCL C's dot_4x8packed_* or dot_acc_sat_4x8packed_*, by its plain name. */
typedef struct {
    int64_t signs;
    bool accumulates, is_swapped;
} builtin_dot_form;

bool builtin_find_packed_dot(const char *name, size_t length, builtin_dot_form *form);

/* memory.c: plain accesses. */
uint32_t builtin_load(ir_builder *self, value_type type, uint32_t pointer, uint64_t offset);
void builtin_store(ir_builder *self, value_type type, uint32_t pointer, uint64_t offset,
                   uint32_t value);
/* Demands an alignment of an access that lies `offset` bytes into the one that the source makes. */
void builtin_align(instruction *step, uint64_t alignment, uint64_t offset);
/* An OP_CHECK_INDEX. */
void builtin_check_index(ir_builder *self, uint32_t address, value_type type, uint32_t index,
                         uint32_t count, bool is_write);

/* vload, vstore and their forms for halves. */
typedef struct {
    uint32_t pointer, offset;
    bool of_halves;
    bool is_aligned;  /* so that a 3-vector steps as a 4-vector */
    uint8_t rounding; /* as a conversion's `update` */
} builtin_vector_access;

void builtin_vload(ir_builder *self, builtin_vector_access how, builtin_vector result);
void builtin_vstore(ir_builder *self, builtin_vector_access how, builtin_vector data);
/* How many operands a function of OpenCL.std has before the pointer through which it gives a second
 * result, as fract does; or 0 if it gives none. */
uint32_t builtin_operands_before_pointer(uint32_t function);
/* Such a function. `stored` is the type of the second result's components. */
void builtin_with_second_result(ir_builder *self, uint32_t function, const builtin_vector *operands,
                                uint32_t pointer, value_type stored, builtin_vector result);

/* addresses.c */
/* A pointer as a 32-bit integer, and back. An item stops with an error at one that does not fit. */
uint32_t builtin_shorten_address(ir_builder *self, uint32_t pointer);
uint32_t builtin_widen_address(ir_builder *self, uint32_t address);
/* The same for constants. False if it does not fit. */
bool builtin_short_address(int64_t pointer, uint32_t *address);
int64_t builtin_long_address(uint32_t address);
/* to_global and its kin. The register `space` holds the address_space that the pointer reaches. */
uint32_t builtin_pointer_into(ir_builder *self, address_space wanted, uint32_t space,
                              uint32_t pointer);

/* work_item.c. The drafts of these queries tell how many dimensions a launch needs. */
uint32_t builtin_ask_in(ir_builder *self, work_item_query query, value_type type,
                        uint32_t dimension);
uint32_t builtin_ask_at(ir_builder *self, work_item_query query, value_type type, uint32_t reg);
uint32_t builtin_enqueued_sub_groups(ir_builder *self, value_type type);

/* ordering.c. The bytecode fixes the order, scope and regions of an atomic, a fence or a barrier,
 * so one that is only known at run time becomes a branch over all that it can be. */

/* The first row that an operand matches gives its meaning. The last row matches anything. */
typedef struct {
    uint32_t mask, bits;
    uint8_t meaning;
} builtin_meaning;

/* A field of the instruction that an operand decides. A list of them ends in one with no rows. */
typedef struct {
    const builtin_meaning *rows;
    uint32_t operand;
    size_t field;
} builtin_setting;

#define BUILTIN_SETTING(rows, operand, field)                                                      \
    ((builtin_setting){rows, operand, offsetof(instruction, field)})

/* Of SPIR-V's scopes, and of its memory semantics. */
extern const builtin_meaning builtin_spirv_scopes[], builtin_spirv_orders[],
    builtin_spirv_regions[];

uint8_t builtin_meaning_of(const builtin_meaning *rows, int64_t operand);
/* A work-group's barrier orders the regions in `unscoped` whatever its scope. */
void builtin_emit_ordered(ir_builder *self, instruction step, const builtin_setting *open,
                          uint8_t unscoped);

/* groups.c: what a work-group or sub-group does together. */
void builtin_combine(ir_builder *self, memory_scope group, opcode update, collective_kind kind,
                     builtin_vector value, builtin_vector result);
/* `id` has a component for each dimension. */
void builtin_broadcast(ir_builder *self, memory_scope group, builtin_vector value,
                       builtin_vector id, builtin_vector result);
/* With OP_MOVE, `id` names the item to take from. With OP_ADD, OP_SUBTRACT or OP_XOR, it is applied
 * to the item's own. */
void builtin_exchange(ir_builder *self, memory_scope group, opcode op, builtin_vector value,
                      builtin_vector id, builtin_vector result);

typedef struct {
    memory_scope group;
    uint32_t to, from, count, stride, event;
    value_type type;
    uint64_t size, alignment; /* of an element */
    bool has_padding;
} builtin_copy;

uint32_t builtin_async_copy(ir_builder *self, const builtin_copy *copy); /* gives the event */
/* `events` points to `count` of them, each held as a `type`. */
void builtin_wait(ir_builder *self, memory_scope group, uint32_t count, uint32_t events,
                  value_type type);

/* images.c */
typedef struct {
    uint32_t pointer;
    uint32_t dimensions; /* without the layer */
    bool is_array;
} builtin_image;

/* Which formats of integers an access is for. */
typedef enum { PIXELS_OF_ANY_SIGN, PIXELS_SIGNED, PIXELS_UNSIGNED } builtin_pixels;

builtin_pixels builtin_pixels_of(int64_t operands); /* SPIR-V's mask of image operands */
/* `at` has the layer after the coordinates. `sampler` is NO_INDEX for none. */
void builtin_read_image(ir_builder *self, builtin_image image, uint32_t sampler, builtin_vector at,
                        builtin_pixels pixels, builtin_vector result);
void builtin_write_image(ir_builder *self, builtin_image image, builtin_vector at,
                         builtin_pixels pixels, builtin_vector pixel);
/* The size in a dimension, or past those the number of layers. */
uint32_t builtin_image_size(ir_builder *self, builtin_image image, uint32_t dimension,
                            value_type type);

/* vectors.c: a cast between components that fill their registers, and have different sizes. */
typedef struct {
    const uint32_t *registers;
    value_type from, to; /* integers */
    uint32_t undefined;  /* the register that stands for a component with no value */
    bool is_as_written;  /* no optimiser has changed the function */
} builtin_cast;

uint32_t builtin_cast_lane(ir_builder *self, builtin_cast cast, uint32_t lane);

#endif
