/* The one bytecode that every input is lowered to.
 *
 * A program is memory objects, functions, and threads that each run a function. A function works
 * on its own registers, which start at 0 and hold one scalar each; a vector or struct value takes
 * neighbouring registers. Memory is typed by the access and addressed by the byte: a pointer is an
 * object and an offset, so that an access can always be checked against its object's bounds and
 * knows its region. A program lives in an arena and never changes, so threads may share it. */
#ifndef WORKER_PROGRAM_PROGRAM_H
#define WORKER_PROGRAM_PROGRAM_H

#include "common/arena.h"
#include "common/error.h"

typedef enum {
    TYPE_I8,
    TYPE_I16,
    TYPE_I32,
    TYPE_I64,
    TYPE_INTEGER, /* a litmus test's: 8 bytes that never wrap; an overflow is an error */
    TYPE_POINTER,
} value_type;

typedef enum {
    ORDER_NONE, /* a plain access */
    ORDER_RELAXED,
    ORDER_CONSUME,
    ORDER_ACQUIRE,
    ORDER_RELEASE,
    ORDER_ACQ_REL,
    ORDER_SEQ_CST,
    ORDER_COUNT
} memory_ordering;

typedef enum {
    SCOPE_NONE,
    SCOPE_WORK_ITEM,
    SCOPE_WORK_GROUP,
    SCOPE_DEVICE,
    SCOPE_ALL_DEVICES,
    SCOPE_COUNT
} memory_scope;

enum { REGION_GLOBAL = 1, REGION_LOCAL = 2 };

/* `result`, `a`, `b` and `c` are registers. */
typedef enum {
    /* result = a OP b, in `type`. Integers are signed, and a test gives 0 or 1. */
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_AND,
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

    OP_LOAD,   /* result = *a */
    OP_STORE,  /* *a = b */
    OP_UPDATE, /* result = *a, and at once *a = result `update` b; OP_MOVE there is an exchange */
    /* result = *a, and at once *a = c if it was b. The register after `result` says if it wrote. */
    OP_COMPARE_EXCHANGE,
    OP_FENCE,
    OP_BARRIER, /* `immediate` is its label */

    OP_JUMP,         /* to instruction `immediate` */
    OP_JUMP_IF_ZERO, /* likewise, if a is 0 */
    /* A loop is ENTER, guard, BODY, body, REPEAT, EXIT. REPEAT jumps back to the guard, which
     * leaves through EXIT. The marks let a search count iterations and recognise a wait. */
    OP_LOOP_ENTER,
    OP_LOOP_BODY,
    OP_LOOP_REPEAT,
    OP_LOOP_EXIT,
    OP_CALL,   /* result = function `immediate`, whose first b registers are copies of those at a */
    OP_RETURN, /* gives a */
} opcode;

typedef struct {
    uint8_t op, update;                  /* opcode */
    uint8_t type;                        /* value_type */
    uint8_t order, failure_order, scope; /* memory_ordering, memory_scope */
    uint8_t regions;                     /* that a fence or barrier orders */
    bool may_fail;                       /* a weak compare-exchange */
    uint32_t result, a, b, c;
    uint32_t line, column;
    int64_t immediate;
} instruction;

typedef struct {
    const instruction *code; /* ends in OP_RETURN */
    uint32_t length, register_count;
} program_function;

typedef struct {
    const char *name;
    value_type element_type;
    uint32_t element_count;
    uint32_t first_location; /* the elements of all objects are numbered in a row */
    uint8_t regions;
    bool declared_plain;
    bool is_array;
    uint8_t *initial; /* its bytes */
} program_object;

typedef struct {
    const char *name;
    uint32_t function;
    int32_t device, work_group;
} program_thread;

typedef struct {
    const char *file;
    LIST(program_object) objects;
    LIST(program_function) functions;
    LIST(program_thread) threads;
    LIST(const char *) barrier_labels;
    uint32_t location_count;
    bool has_placement; /* whether the source speaks of work-groups, scopes and regions at all */
} program;

uint32_t program_type_size(value_type type);

/* Applies one of the two-operand opcodes. False if a TYPE_INTEGER overflows. */
bool program_compute(opcode op, value_type type, int64_t a, int64_t b, int64_t *result);

const program_object *program_object_at(const program *code, uint32_t location);
int64_t program_initial_value(const program_object *object, uint32_t element);

/* "x" or "y[1]". NULL if memory is out. */
const char *program_location_name(const program *code, uint32_t location, arena *mem);

static inline source_pos program_position(const program *code, const instruction *at)
{
    return (source_pos){code->file, at->line, at->column};
}

/* As OpenCL C spells them, without their prefixes; NULL for none. */
const char *program_order_name(memory_ordering order);
const char *program_scope_name(memory_scope scope);
const char *program_regions_name(unsigned regions);

#endif
