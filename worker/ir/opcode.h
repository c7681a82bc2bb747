/* The opcodes, and the one table that describes them. Their order means nothing: code that treats a
 * class of opcodes alike asks for a trait. */
#ifndef WORKER_IR_OPCODE_H
#define WORKER_IR_OPCODE_H

#include <stdbool.h>
#include <stdint.h>

/* `result`, `a`, `b`, `c`, `immediate` and the other names are fields of an `instruction`. */
typedef enum {
    /* result = a OP b, in `type`. Integers are signed, and a test gives 0 or 1. */
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE, /* only in a litmus test; by 0, it gives -1 */
    OP_AND,    /* with `update` set, the mask b narrows a factor that is meant to fit it */
    OP_OR,
    OP_XOR,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_BOTH,
    OP_EITHER,

    OP_CONSTANT, /* result = immediate */
    OP_MOVE,     /* result = a */
    OP_ADDRESS,  /* result = the start of object `immediate` */
    OP_OFFSET,   /* result = pointer a, plus b times `immediate` bytes */

    /* In a litmus test, an access's `immediate` is 0, or numbers the alias that it goes through. */
    OP_LOAD,   /* result = *a */
    OP_STORE,  /* *a = b */
    OP_UPDATE, /* result = *a, and at once *a = result `update` b; OP_MOVE there is an exchange */
    /* result = *a, and at once *a = c if it was b. The register after `result` says if it wrote. */
    OP_COMPARE_EXCHANGE,
    OP_FENCE,
    OP_BARRIER, /* `immediate` is its label; c is the mask of a MEETING_MASKED */

    OP_JUMP,         /* to instruction `immediate` */
    OP_JUMP_IF_ZERO, /* likewise, if a is 0 */
    /* A loop is ENTER, guard, BODY, body, REPEAT, EXIT. REPEAT jumps back to the guard, which
     * leaves through EXIT. The marks let a search count iterations and recognise a wait.
     * REPEAT's b is no register; see spinloop_guard_may_skip. */
    OP_LOOP_ENTER,
    OP_LOOP_BODY,
    OP_LOOP_REPEAT,
    OP_LOOP_EXIT,
    /* The c registers at `result` = function `immediate`, whose first b registers are copies of
     * those at a. */
    OP_CALL,
    OP_RETURN, /* gives the b registers at a */

    OP_FUNCTION,   /* result = the pure function `immediate` of a, b and c; see scalar.h */
    OP_SELECT,     /* result = a != 0 ? b : c, which uses only the side that it takes */
    OP_DEFINED_IF, /* result = a, which is an undefined value from `origin` if b is 0 */
    /* A fault unless index b is below c, as unsigned numbers. a is the address that is accessed
     * through it, and `update` is set for a write. c may be ANY_LENGTH. */
    OP_CHECK_INDEX,
    OP_UNDEFINED, /* result = an unwritten value; `immediate` is 0, or 1 plus its origin */
    /* result = the work_item_query `immediate` in dimension a; of an image query, a is the image.
     * With `update` set it is part of a linear id or size, and gives a launch no dimension. */
    OP_QUERY,
    /* result = a pointer to this item's private object `immediate`. With `update` set, the object
     * also gets its initial bytes again, or none: it is the variable's declaration. */
    OP_PRIVATE,
    OP_COPY, /* c bytes from *b to *a, in plain accesses of `type`'s size */
    /* result = the collective_kind `immediate` of a over the group that `group` names. It combines
     * with `update`; b is the linear id of the item that a broadcast or shuffle takes from; c is
     * the mask of a MEETING_MASKED. */
    OP_COLLECTIVE,
    /* The group copies elements of `immediate` bytes to *a from *b. At c are the count, the stride
     * on the global side, and an event to share or 0. result = the event. */
    OP_ASYNC_COPY,
    OP_ASYNC_WAIT, /* the group waits for the event a */
    /* The four components, of `type`, at `result` = image a at the three coordinates at b, of
     * `operand_type`, through the sampler c (its CLK_ flags). A pixel that the item has written
     * since its last image fence is an undefined value from `origin`. For both, an `immediate` is
     * from image_raw_pixel. */
    OP_IMAGE_READ,
    OP_IMAGE_WRITE, /* image a at the three coordinates at b = the four components at c */
    OP_PRINT,       /* uses the b registers at a, and prints nothing */
    OP_UNREACHABLE, /* `immediate` is a stop_reason */
    /* The kernel's author promises that a is not 0. This is no use of a, and says nothing of an
     * unwritten value. */
    OP_ASSUME,
    /* result = the sync_kind `immediate` of a, b and c. Only the PTX family has it. */
    OP_SYNCHRONIZE,

    /* Only as an `update`. */
    OP_MIN,
    OP_MAX,
    OP_UNSIGNED_MIN,
    OP_UNSIGNED_MAX,
    OP_WRAPPING_INCREMENT, /* 0 if a is b or more, as unsigned numbers, and else a + 1 */
    OP_WRAPPING_DECREMENT, /* b if a is 0 or above b, and else a - 1 */
    OP_COMMON,             /* a if both are equal, and else -1 */
    OPCODE_COUNT
} opcode;

enum {
    OPCODE_IN_LITMUS = 1 << 0,   /* a litmus test may have it as an instruction */
    OPCODE_IN_KERNEL = 1 << 1,   /* likewise, a kernel */
    OPCODE_COMBINES = 1 << 2,    /* it may be an `update`, which program_compute applies */
    OPCODE_BINARY = 1 << 3,      /* result = a OP b, by program_compute */
    OPCODE_ARITHMETIC = 1 << 4,  /* a binary one that can overflow */
    OPCODE_COMPARES = 1 << 5,    /* a binary one that compares a with b */
    OPCODE_BOOLEAN = 1 << 6,     /* a binary one that gives 0 or 1 */
    OPCODE_PURE = 1 << 7,        /* it has no effect besides its result */
    OPCODE_SPECULATES = 1 << 8,  /* a pure one that an item may run where the source would not */
    OPCODE_ACCESS = 1 << 9,      /* one access to *a, which is atomic if it has an `order` */
    OPCODE_TRANSFER = 1 << 10,   /* a series of plain accesses */
    OPCODE_WRITES = 1 << 11,     /* an access or a transfer that may write */
    OPCODE_FENCES = 1 << 12,     /* it orders accesses, and makes none */
    OPCODE_RENDEZVOUS = 1 << 13, /* the items of a group reach it together */
    OPCODE_LOOP_MARK = 1 << 14,
    OPCODE_NO_FALL_THROUGH = 1 << 15,
    OPCODE_CONSTANT = 1 << 16, /* its result is the same each time that it runs */

    /* These are unions: an opcode that has any of their traits has them. */
    OPCODE_ORDERED = OPCODE_ACCESS | OPCODE_FENCES, /* its `order` and `scope` mean something */
    OPCODE_INTERACTS = OPCODE_ORDERED | OPCODE_TRANSFER | OPCODE_RENDEZVOUS, /* with other items */
};

typedef enum {
    IMMEDIATE_NONE,
    IMMEDIATE_NUMBER,
    IMMEDIATE_TARGET, /* an index into the function's code */
    IMMEDIATE_OBJECT,
    IMMEDIATE_FUNCTION,
    IMMEDIATE_BARRIER_LABEL,
    IMMEDIATE_SCALAR_FUNCTION, /* see scalar.h */
    IMMEDIATE_ORIGIN,          /* plus 1, or 0 for none; see fault.h */
    IMMEDIATE_QUERY,
    IMMEDIATE_COLLECTIVE,
    IMMEDIATE_STOP_REASON,
    IMMEDIATE_SYNC,
} immediate_kind;

/* An operand names the first of a row of registers. The row's length is fixed, or is one of these
 * fields, which then holds a count and no register. ONE_IF_MASKED is 1 in a MEETING_MASKED, and
 * otherwise 0. */
enum { OPERAND_COUNT = 3, ONE_IF_MASKED = 0xfd, LENGTH_IN_B, LENGTH_IN_C };

typedef struct {
    const char *name;
    uint8_t writes;               /* how many registers, from `result` */
    uint8_t reads[OPERAND_COUNT]; /* how many, from each of a, b and c */
    uint32_t traits;
    uint8_t immediate; /* immediate_kind */
    const char *sign;  /* of a binary one, in C */
} opcode_info;

/* It has a row for every byte, so that a look-up needs no test. Those past the opcodes are empty.
 */
extern const opcode_info opcode_table[UINT8_MAX + 1];

/* Whether it has any of these traits. A number that is no opcode has none. */
static inline bool opcode_has(uint8_t op, unsigned traits)
{
    return opcode_table[op].traits & traits;
}

static inline bool opcode_jumps(opcode op)
{
    return opcode_table[op].immediate == IMMEDIATE_TARGET;
}

#endif
