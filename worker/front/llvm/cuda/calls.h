/* The calls of undefined functions in CUDA and HIP: the markers of phasecheck's own headers, and
 * the intrinsics of both targets. A name is words joined by dots. */
#ifndef WORKER_FRONT_LLVM_CUDA_CALLS_H
#define WORKER_FRONT_LLVM_CUDA_CALLS_H

#include "worker/front/cuda/operations.h"
#include "worker/front/llvm/private.h"

typedef struct {
    const char *words; /* what follows the rule's stem and its dot; perhaps "" */
    int64_t argument;  /* the rule's */
} cuda_call;

/* The first rule whose stem starts a name lowers the call. A table ends in a rule with no stem. */
typedef struct {
    const char *stem;
    void (*lower)(lowering *self, cuda_call call);
    int64_t argument;
} cuda_rule;

extern const cuda_rule cuda_marker_rules[], cuda_atomic_rules[], cuda_texture_rules[],
    cuda_synchronization_rules[], cuda_nvvm_rules[], cuda_amdgcn_rules[];

/* calls.c */

typedef struct {
    const char *word;
    int64_t meaning;
} cuda_word;

bool cuda_has_word(cuda_call call, const char *word);
/* The meaning of the first of `known`, which ends in NULL, that the call has. With none, this
 * gives the meaning of that last row, or fails if that is negative. */
int64_t cuda_word_among(lowering *self, cuda_call call, const cuda_word *known);
/* An operand or the result that must be a scalar. The others also need it to be an integer. */
value_type cuda_operand_type(lowering *self, uint32_t index);
value_type cuda_result_type(lowering *self);
uint32_t cuda_integer(lowering *self, uint32_t index, value_type type); /* zero-extended or cut */
uint32_t cuda_predicate(lowering *self, uint32_t index);                /* 0 or 1 */
void cuda_give_integer(lowering *self, value_type type, uint32_t value);

/* Rules that several tables have. */
void cuda_lower_nothing(lowering *self, cuda_call call);
void cuda_lower_unknown(lowering *self, cuda_call call);
void cuda_lower_query(lowering *self,
                      cuda_call call); /* the argument, in the dimension x, y or z */
void cuda_lower_number(lowering *self, cuda_call call); /* the argument, a query of no dimension */
void cuda_lower_block_barrier(lowering *self, cuda_call call); /* the argument: is it aligned? */
void cuda_lower_fence(lowering *self, cuda_call call);         /* the argument is the scope */
void cuda_lower_space_test(lowering *self, cuda_call call);    /* or the address_space */
void cuda_lower_trap(lowering *self, cuda_call call);
void cuda_lower_assertion(lowering *self, cuda_call call);

/* lanes.c. These take a mask as their first operand, unless the call has the word `active`. */
uint32_t cuda_lane(lowering *self);
uint32_t cuda_warp_size(lowering *self);
/* The value of an operand, which has one lane or several, as the lane `source` has it. */
void cuda_give_shuffled(lowering *self, cuda_shuffle_mode mode, uint32_t mask, uint32_t operand,
                        uint32_t source);
void cuda_lower_warp_size(lowering *self, cuda_call call);
void cuda_lower_warp_barrier(lowering *self, cuda_call call);
void cuda_lower_active_mask(lowering *self, cuda_call call);
void cuda_lower_lane_mask(lowering *self, cuda_call call);
void cuda_lower_vote(lowering *self, cuda_call call);
void cuda_lower_block_vote(lowering *self, cuda_call call);
void cuda_lower_reduce(lowering *self, cuda_call call);
void cuda_lower_match(lowering *self, cuda_call call);
void cuda_lower_shuffle(lowering *self, cuda_call call);        /* its last operand is a width */
void cuda_lower_packed_shuffle(lowering *self, cuda_call call); /* or PTX's clamp and segment */

/* atomics.c */
extern const cuda_word cuda_operation_words[]; /* an opcode for `add`, `umin` and so on */
void cuda_lower_relaxed_atomic(lowering *self, cuda_call call);

/* textures.c. Makes the barrier that was just emitted order surfaces too. */
void cuda_order_surfaces(lowering *self);
bool cuda_writes_surfaces(const lowering *self);

/* math.c */
void cuda_lower_math(lowering *self, cuda_call call);        /* the first word names the function */
void cuda_lower_function(lowering *self, cuda_call call);    /* the argument does */
void cuda_lower_rounded(lowering *self, cuda_call call);     /* as in `add.rz` */
void cuda_lower_multiply_24(lowering *self, cuda_call call); /* the argument: is it signed? */
/* A function of C's math.h, libdevice or AMD's ocml. False if it is none. */
bool cuda_lower_library_math(lowering *self, const char *name);

#endif
