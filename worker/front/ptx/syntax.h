/* PTX as the parser leaves it: declarations, and statements whose operands are resolved. */
#ifndef WORKER_FRONT_PTX_SYNTAX_H
#define WORKER_FRONT_PTX_SYNTAX_H

#include "worker/front/ptx/ptx.h"

enum {
    PTX_MAX_DEPTH = 64, /* of braces and brackets */
    PTX_MAX_CALL_DEPTH = 256,
    PTX_MAX_NAME = 65536,
    PTX_MAX_OPERANDS = 1024, /* in one list */
    PTX_MAX_MODIFIERS = 16,
    PTX_MAX_VARIABLE_BITS = 32, /* of its size in bytes */
    PTX_WARP_SIZE = 32,
};

typedef struct ptx_reader ptx_reader;

typedef struct {
    uint32_t line, column;
} ptx_position;

/* A word that starts with a dot is a directive. Other words include their dots, as `ld.u32`. */
typedef enum { PTX_END, PTX_WORD, PTX_DIRECTIVE, PTX_NUMBER, PTX_STRING, PTX_SIGN } ptx_token_kind;

typedef struct {
    ptx_token_kind kind;
    const char *text;
    size_t length;
    ptx_position at;
} ptx_token;

typedef enum {
    KIND_PREDICATE,
    KIND_BITS,
    KIND_UNSIGNED,
    KIND_SIGNED,
    KIND_FLOAT,
    KIND_BFLOAT,
    KIND_OTHER_FLOAT, /* which only conversions and matrices have */
} ptx_type_kind;

typedef struct {
    const char *name;
    ptx_type_kind kind;
    uint8_t bits;    /* of the whole */
    uint8_t lanes;   /* 2 if it is packed */
    value_type held; /* how a register holds the whole */
} ptx_type;

typedef enum {
    STATE_GENERIC,
    STATE_GLOBAL,
    STATE_SHARED,
    STATE_LOCAL,
    STATE_CONSTANT,
    STATE_PARAMETER,
    STATE_REGISTER,
    STATE_COUNT
} ptx_state_space;

typedef struct {
    const char *name;
    void (*lower)(ptx_reader *self);
    bool is_pure; /* so that under a guard it can run in any case, and its results be selected */
} ptx_rule;

/* An instruction's name with its suffixes, decoded once for all statements that spell it alike. */
typedef struct {
    const char *text, *name;
    const char *modifiers[PTX_MAX_MODIFIERS]; /* without their dots, apart from the types */
    const ptx_type *types[PTX_MAX_MODIFIERS];
    uint32_t modifier_count, type_count;
    uint32_t lanes; /* as in `.v4`; or 1 */
    bool is_b128;   /* which is taken as `.v2.b64` */
    ptx_state_space space;
    const ptx_rule *rule; /* NULL if there is none */
} ptx_mnemonic;

typedef enum {
    ARGUMENT_REGISTER,
    ARGUMENT_INTEGER,
    ARGUMENT_FLOAT,  /* `number` has the bits of a float, ... */
    ARGUMENT_DOUBLE, /* ... or of a double */
    ARGUMENT_VARIABLE,
    ARGUMENT_NAME, /* of a label, a function or a special register */
    ARGUMENT_SINK,
    ARGUMENT_VECTOR,  /* {a, b} */
    ARGUMENT_ADDRESS, /* [a+4] */
    ARGUMENT_LIST,    /* (a, b) */
    ARGUMENT_PAIR,    /* a|b */
} ptx_argument_kind;

typedef struct ptx_argument {
    ptx_argument_kind kind;
    uint32_t index; /* of a register, variable or name; or the count of `parts` */
    int64_t number; /* a literal, or what is added to an address */
    const struct ptx_argument *parts;
    const char *selector; /* of a video instruction, as `b0`; or NULL */
    bool is_negated;      /* by `!` or `-` */
} ptx_argument;

typedef struct {
    const ptx_mnemonic *mnemonic; /* NULL if it only places `label` */
    const ptx_argument *arguments, *guard;
    uint32_t count, label;
    uint32_t block;    /* the braces around it */
    uint32_t location; /* of the `.loc` before it, or NO_INDEX */
    uint32_t unused;   /* a bit for each byte of a load that a `.pragma` says is not used */
    ptx_position at;
} ptx_statement;

typedef struct {
    uint32_t number;             /* the builder's, or NO_INDEX until it is needed */
    const ptx_argument *targets; /* the list of a `.branchtargets`, or NULL */
} ptx_label;

/* A place in a variable. `variable` is NO_INDEX if it is not known. */
typedef struct {
    uint32_t variable;
    int64_t offset;
} ptx_place;

typedef struct {
    const ptx_type *type;
    uint32_t number; /* the builder's, or NO_INDEX until it is needed */
    uint32_t writes, mentions;
    ptx_place holds;    /* the one address that it is ever given */
    ptx_place indexes;  /* the start of the array to which its one value adds an index */
    bool is_frame_base; /* it was given a stack frame's own name */
    bool is_float;      /* by its declaration or by its use */
} ptx_register;

/* An address, or one byte of it, in an initializer. */
typedef struct {
    ptx_argument target;
    uint64_t offset;
    uint8_t size, shift;
    bool is_generic;
    ptx_position at;
} ptx_relocation;

typedef struct {
    const char *name;
    ptx_state_space space;
    const ptx_type *type; /* NULL for a texture, a sampler or a surface */
    uint64_t size;
    bool is_array, is_extern, is_visible;
    bool is_pointer;       /* a parameter with `.ptr` */
    bool is_used;          /* some operand or initializer names it */
    bool is_address_taken; /* other than to load or store there and then */
    uint32_t function;     /* that declares it, or NO_INDEX */
    uint32_t reg;          /* that holds a `.reg` or a scalar `.param`; or NO_INDEX */
    uint32_t object;       /* or NO_INDEX */
    uint32_t pointer;      /* the builder's register with which a function was passed it */
    uint8_t *initial;
    LIST(ptx_relocation) relocations;
    /* A stack frame is split into variables of their own, which lie in a row from `first_piece`. */
    uint32_t first_piece, piece_count;
    uint64_t start; /* of a piece in its frame */
    ptx_position at;
} ptx_variable;

typedef LIST(uint32_t) ptx_indices;

typedef struct {
    const char *name;
    bool is_kernel, is_defined;
    ptx_indices parameters, results, variables;
    uint32_t first_statement, statement_count;
    uint32_t first_location; /* or NO_INDEX */
    uint32_t required_size[3], largest_size;
    ptx_position at;

    enum { FUNCTION_UNSEEN, FUNCTION_OPEN, FUNCTION_DONE } visit;
    uint32_t index;  /* among the program's functions */
    uint32_t kernel; /* among the module's kernels, if it is one */
    uint32_t height; /* of the calls below it */
    bool may_exit;   /* so it has a last result, which says whether the thread ends */
    const error_info *problem;
} ptx_function;

typedef struct {
    uint32_t file, line, column;
    uint32_t caller; /* the location that it was inlined at, or NO_INDEX */
} ptx_location;

/* All that a word stands for. Each index is NO_INDEX for none. */
typedef struct {
    const char *text;
    const ptx_mnemonic *mnemonic;
    uint32_t binding, range; /* the latter of the registers that start with it, as in `%r<9>` */
    uint32_t function;
    uint32_t data_offset; /* of a label in a section */
    bool is_address_taken;
} ptx_name;

typedef struct {
    uint32_t name, shadowed;
    uint32_t variable;    /* NO_INDEX for registers, which have the rest */
    const ptx_type *type; /* of one lane */
    uint32_t lanes, count;
} ptx_binding;

typedef struct {
    LIST(uint8_t) bytes;
    index_map referring; /* the offsets at which a name is added to the bytes, ... */
    ptx_indices names;   /* ... and that name */
} ptx_section;

typedef enum { SECTION_INFO, SECTION_ABBREVIATIONS, SECTION_STRINGS, SECTION_COUNT } ptx_section_id;

#endif
