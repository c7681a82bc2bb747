/* Lays numbers out in the bytes of a declared type. */
#ifndef WORKER_IR_DATA_H
#define WORKER_IR_DATA_H

#include "common/base/numeral.h"
#include "worker/ir/program.h"

/* What a pointer points to; bytes, for `void`. */
const data_type *data_pointee(const data_type *pointer);

static inline uint64_t data_stride(const data_type *array)
{
    return array->stride ? array->stride : array->element->size;
}

bool data_has_parts(const data_type *type);

/* A component, element or member, and its offset. */
const data_type *data_part(const data_type *type, uint32_t index, uint64_t *offset);

/* A first guess at the size of the accesses to a value of this type, which may be NULL. */
uint8_t data_smallest_scalar(const data_type *type);

/* Whether users see a scalar as a float. */
bool data_is_real(const data_type *scalar);

numeral_format data_format(const data_type *scalar);

/* Whether a scalar can hold a number. An integer takes the signed and the unsigned range alike,
 * since SPIR-V does not tell them apart. */
bool data_holds(const data_type *scalar, long double value);

/* The number as a register of that type holds it. An integer wraps. */
int64_t data_bits(const data_type *scalar, long double value);

/* Gives every scalar in a value the same number. Pointers and padding stay as they are. */
void data_fill(const data_type *type, long double value, uint8_t *bytes);

/* The register for the scalar at `bytes`. */
int64_t data_load(const data_type *scalar, const uint8_t *bytes);

/* A bit for each of these bytes of an object that is sure to be no padding. Any byte of a union may
 * be padding, and so may those of a struct that the module does not tell from a union. */
uint32_t data_unpadded_mask(const program_object *object, int64_t offset, uint32_t size);

/* A bit for each byte of a store that counts as used. An optimiser turns a short copy of a struct
 * into a store, so in a struct only the members' bytes count, unless the store covers none. */
uint32_t data_stored_members(const program_object *object, int64_t offset, uint32_t size);

bool data_holds_structs(const program_object *object);

#endif
