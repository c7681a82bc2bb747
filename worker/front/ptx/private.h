/* What the parts of the PTX reader share. The text is parsed whole, then surveyed for addresses,
 * and then each function that a kernel reaches is lowered. A failure jumps to the builder's
 * `escape`. */
#ifndef WORKER_FRONT_PTX_PRIVATE_H
#define WORKER_FRONT_PTX_PRIVATE_H

#include "worker/front/cuda/operations.h"
#include "worker/front/ptx/syntax.h"
#include "worker/ir/number.h"
#include "worker/ir/scalar.h"

#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>

typedef struct ptx_flow ptx_flow;
typedef struct ptx_debug ptx_debug;
typedef struct ptx_sources ptx_sources;

struct ptx_reader {
    ir_builder *ir;
    kernel_module *module; /* NULL for inline assembly */
    ptx_position at;       /* that a failure names */

    /* The lexer. */
    ptx_token next;
    const char *cursor, *end;
    ptx_position cursor_at;
    uint32_t depth;

    /* What has been parsed. Each map numbers the list after it. */
    index_map name_indices;
    LIST(ptx_name) names;
    index_map register_indices; /* by binding, number and lane */
    LIST(ptx_register) registers;
    index_map label_indices; /* by block and name */
    LIST(ptx_label) labels;
    index_map file_indices; /* by number */
    LIST(const char *) files;
    index_map location_indices; /* by file, line and column */
    ptx_indices latest_locations;
    LIST(ptx_location) locations;
    LIST(ptx_binding) bindings;
    ptx_indices open_bindings, outer_blocks;
    LIST(ptx_variable) variables;
    LIST(ptx_function) functions;
    LIST(ptx_statement) statements;
    ptx_section sections[SECTION_COUNT];
    uint32_t function, block, location; /* that the parser is in; each may be NO_INDEX */
    uint32_t unused;                    /* for the next instruction */

    /* What is known of the whole module. */
    bool is_short[STATE_COUNT]; /* addresses in that space are those of short_address.h */
    ptx_indices indirect_targets;
    uint32_t dynamic_shared, reserved_shared, grid_workspace; /* objects, or NO_INDEX */
    ptx_flow *flow;
    ptx_debug *debug;
    ptx_sources *sources;

    /* The statement that is being lowered. */
    const ptx_statement *statement;
    uint32_t taken;    /* a bit for each modifier that has been understood */
    uint32_t selector; /* the register of a pure statement's guard, or NO_INDEX */
    uint32_t carry;    /* the register of the carry flag, or NO_INDEX */
};

#define PTX_NEW(self, type, count) IR_NEW((self)->ir, type, count)
#define PTX_ADD(self, list, ...) IR_ADD((self)->ir, list, __VA_ARGS__)
#define PTX_FORMAT(self, ...)                                                                      \
    ((char *)ir_allocated((self)->ir, arena_format((self)->ir->mem, __VA_ARGS__)))
/* The start of the shared memory that the driver keeps for cooperative groups. */
#define PTX_RESERVED_SHARED "%reserved_smem_offset_1"
#define OPENCL(name) (SCALAR_OPENCL + OpenCLstd_##name)

/* reader.c */
void ptx_start(ptx_reader *self, ir_builder *ir);
_Noreturn void ptx_fail(ptx_reader *self, error_code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Gives the failure of `work`, or NULL. Lack of memory or time is passed on. */
const error_info *ptx_try(ptx_reader *self, void (*work)(ptx_reader *, uint32_t), uint32_t index);
uint32_t ptx_index(ptx_reader *self, index_map *map, const void *key, size_t size);
char *ptx_copy_text(ptx_reader *self, const char *text, size_t length);
uint32_t ptx_intern(ptx_reader *self, const char *text, size_t length);
/* Whether a word is in a list that blanks separate. */
bool ptx_is_among(const char *word, const char *list);

/* lexer.c */
void ptx_scan(ptx_reader *self, const char *text, size_t size);
ptx_token ptx_take_token(ptx_reader *self);
bool ptx_sees(const ptx_reader *self, const char *text);
bool ptx_accept(ptx_reader *self, const char *text);
void ptx_expect(ptx_reader *self, const char *text);
_Noreturn void ptx_expected(ptx_reader *self, const char *what);
uint32_t ptx_expect_name(ptx_reader *self);
void ptx_enter(ptx_reader *self); /* the caller decrements `depth` again */

/* expressions.c */
ptx_argument ptx_parse_number(ptx_reader *self); /* a literal with no sign */
ptx_argument ptx_parse_constant(ptx_reader *self);
int64_t ptx_parse_integer(ptx_reader *self);
uint32_t ptx_parse_count(ptx_reader *self);
/* A literal as a register of that type holds it. */
int64_t ptx_literal_bits(const ptx_argument *literal, const ptx_type *type);

/* scopes.c */
void ptx_open_block(ptx_reader *self);
void ptx_close_block(ptx_reader *self);
void ptx_bind(ptx_reader *self, ptx_binding binding);
uint32_t ptx_add_register(ptx_reader *self, const ptx_type *type);
ptx_argument ptx_resolve(ptx_reader *self, ptx_token word);
uint32_t ptx_define_label(ptx_reader *self, uint32_t name);
ptx_label *ptx_find_label(ptx_reader *self, const ptx_argument *name);

/* declarations.c */
bool ptx_parse_declaration(ptx_reader *self); /* false if there is none */
void ptx_parse_module(ptx_reader *self);

/* statements.c */
void ptx_parse_statement(ptx_reader *self);

/* sections.c */
void ptx_parse_section(ptx_reader *self);

/* mnemonics.c */
const ptx_type *ptx_type_named(const char *name); /* NULL if there is none */
const ptx_type *ptx_bits_type(unsigned bits);
bool ptx_is_real(const ptx_type *type);
ptx_state_space ptx_space_named(const char *name); /* STATE_GENERIC if there is none */
const ptx_mnemonic *ptx_decode(ptx_reader *self, uint32_t name);
bool ptx_is(const ptx_statement *statement, const char *name);
bool ptx_has(const ptx_mnemonic *mnemonic, const char *modifier);
/* These look at the statement that is being lowered. A modifier that none has taken is refused. */
bool ptx_take(ptx_reader *self, const char *modifier);
int ptx_take_one(ptx_reader *self, const char *list); /* its place in the list, or -1 */
int ptx_require_one(ptx_reader *self, const char *list);
void ptx_take_prefixed(ptx_reader *self, const char *prefix);
const ptx_type *ptx_type_at(ptx_reader *self, uint32_t index);
_Noreturn void ptx_unsupported(ptx_reader *self);
_Noreturn void ptx_malformed(ptx_reader *self, const char *why);

/* operands.c */
void ptx_expect_operands(ptx_reader *self, uint32_t least, uint32_t most);
const ptx_argument *ptx_operand_at(ptx_reader *self, uint32_t index);
/* The parts of a vector of that length. A scalar is a vector of one. */
const ptx_argument *ptx_lanes(ptx_reader *self, const ptx_argument *vector, uint32_t count);
uint32_t ptx_register_number(ptx_reader *self, uint32_t reg);
uint32_t ptx_read(ptx_reader *self, const ptx_argument *source, const ptx_type *type);
uint32_t ptx_get(ptx_reader *self, uint32_t index, const ptx_type *type);
uint32_t ptx_get_word(ptx_reader *self, uint32_t index);
uint32_t ptx_get_predicate(ptx_reader *self, uint32_t index);
int64_t ptx_get_literal(ptx_reader *self, uint32_t index);
void ptx_assign(ptx_reader *self, value_type type, uint32_t to, uint32_t value);
void ptx_write(ptx_reader *self, const ptx_argument *target, const ptx_type *type, uint32_t value);
void ptx_give(ptx_reader *self, const ptx_type *type, uint32_t value); /* to the first operand */
/* To a first operand `d` or `d|p`. */
void ptx_give_pair(ptx_reader *self, const ptx_type *type, uint32_t value, uint32_t predicate);

/* emit.c: as the builder's functions, but they fold constants. */
uint32_t ptx_number(ptx_reader *self, value_type type, int64_t number);
uint32_t ptx_binary(ptx_reader *self, opcode op, value_type type, uint32_t a, uint32_t b);
uint32_t ptx_binary_with(ptx_reader *self, opcode op, value_type type, uint32_t a, int64_t number);
uint32_t ptx_compute(ptx_reader *self, instruction step);
uint32_t ptx_apply(ptx_reader *self, int64_t function, value_type type, uint32_t a, uint32_t b);
uint32_t ptx_apply_with(ptx_reader *self, int64_t function, value_type type, uint32_t a,
                        int64_t number);
uint32_t ptx_select(ptx_reader *self, value_type type, uint32_t test, uint32_t yes, uint32_t no);
uint32_t ptx_not(ptx_reader *self, uint32_t predicate);
uint32_t ptx_resize(ptx_reader *self, value_type to, value_type from, bool is_signed, uint32_t a);
/* The part of type `part` that starts at bit `at` of a `whole`, and the whole with it replaced. */
uint32_t ptx_extract(ptx_reader *self, value_type whole, uint32_t value, value_type part,
                     unsigned at);
uint32_t ptx_insert(ptx_reader *self, value_type whole, uint32_t value, value_type part,
                    unsigned at, uint32_t inserted);
uint32_t ptx_pack(ptx_reader *self, value_type whole, const uint32_t *parts, uint32_t count);
/* PTX's shifts, for which an amount past the width counts as the width. */
uint32_t ptx_shift(ptx_reader *self, SpvOp shift, value_type type, uint32_t a, uint32_t amount);

/* special.c */
uint32_t ptx_lane(ptx_reader *self);
uint32_t ptx_read_name(ptx_reader *self, const ptx_argument *name, const ptx_type *type);

/* floats.c: a lane of a float type is worked on as `ptx_working_type`, which is F32 for bf16. */
value_type ptx_working_type(const ptx_type *type);
uint32_t ptx_real_lane(ptx_reader *self, const ptx_type *type, uint32_t value, uint32_t lane);
uint32_t ptx_round_low_bits(ptx_reader *self, uint32_t single, unsigned bits, number_rounding mode);
uint32_t ptx_to_bfloat(ptx_reader *self, uint32_t single, number_rounding mode);
uint32_t ptx_real(ptx_reader *self, value_type type, double number);
uint32_t ptx_flush(ptx_reader *self, value_type type, uint32_t value);
uint32_t ptx_clamp_real(ptx_reader *self, value_type type, uint32_t value, bool saturates,
                        bool is_relu);

/* memory.c */
uint32_t ptx_variable_pointer(ptx_reader *self, ptx_place place);
uint32_t ptx_variable_address(ptx_reader *self, ptx_place place); /* in its own state space */
/* The pointer that an address in a state space stands for. */
uint32_t ptx_pointer(ptx_reader *self, const ptx_argument *address, ptx_state_space space);
uint32_t ptx_get_pointer(ptx_reader *self, uint32_t index, ptx_state_space space);
uint32_t ptx_get_shared_pointer(ptx_reader *self, uint32_t index); /* which may be generic */
/* A vector is atomic lane by lane, but aligned as a whole. `mark` is where its code starts. */
void ptx_align_first_access(ptx_reader *self, size_t mark, uint32_t alignment);
/* A plain access at `lead` bytes into one that is aligned to `alignment`. */
uint32_t ptx_load(ptx_reader *self, value_type type, uint32_t pointer, uint32_t alignment,
                  uint32_t lead);
void ptx_store(ptx_reader *self, value_type type, uint32_t pointer, uint32_t alignment,
               uint32_t lead, uint32_t value);
void ptx_take_cache_hints(ptx_reader *self);

/* atomics.c */
cuda_ordering ptx_take_ordering(ptx_reader *self, memory_ordering order, memory_scope scope);

/* textures.c */
bool ptx_takes_handle(const ptx_statement *statement);

/* control.c */
uint32_t ptx_label_number(ptx_reader *self, ptx_label *label);
void ptx_lower_statement(ptx_reader *self, const ptx_statement *statement);
void ptx_return(ptx_reader *self, bool exits);

/* calls.c */
typedef struct {
    const ptx_argument *results, *target, *arguments; /* the lists are never NULL */
    uint32_t function;                                /* or NO_INDEX if it is not named */
} ptx_call;

ptx_call ptx_call_of(const ptx_reader *self, const ptx_statement *statement);
bool ptx_call_fits(const ptx_reader *self, const ptx_call *call, const ptx_function *callee);
int64_t ptx_function_address(uint32_t function);
void ptx_lower_call(ptx_reader *self);

/* functions.c: lowers a function, and first those that it calls. */
void ptx_lower_function(ptx_reader *self, uint32_t function);
/* Emits what makes its private variables unwritten as it starts. */
void ptx_declare_variables(ptx_reader *self, const ptx_function *function);
/* Gives a scalar parameter the value in a register. */
void ptx_take_parameter(ptx_reader *self, uint32_t variable, uint32_t value);

/* places.c */
void ptx_survey(ptx_reader *self);
ptx_place ptx_place_of(const ptx_reader *self, const ptx_argument *address);
/* The start of the array into which an address leads by an index that is not constant. */
ptx_place ptx_array_of(const ptx_reader *self, const ptx_argument *address);
/* The place within its piece, if the variable is a frame that was split. */
ptx_place ptx_piece_of(const ptx_reader *self, ptx_place place);
bool ptx_writes_first_operand(const ptx_statement *statement);
/* The type of an access, which is a float's if it moves one as bits. */
const ptx_type *ptx_accessed_type(const ptx_reader *self, const ptx_type *type,
                                  const ptx_argument *value);
bool ptx_is_frame_base(const ptx_reader *self, const ptx_argument *argument);

/* flow.c: where addresses come from, and what they are used for. */
typedef struct {
    const ptx_type *type;    /* with which it is loaded; NULL if it never is */
    bool is_pointer;         /* it is the base of an address, ... */
    const ptx_type *element; /* ... at which these are accessed; or NULL */
    bool is_array;           /* it is loaded with an index, and so stands for those after it */
    bool is_handle;          /* of a texture or a surface */
} ptx_use;

void ptx_flow_build(ptx_reader *self);
void ptx_flow_declare(ptx_reader *self, ptx_place field, bool is_pointer);
void ptx_flow_solve(ptx_reader *self);
ptx_use ptx_flow_use(const ptx_reader *self, ptx_place field);
const ptx_type *ptx_flow_element(const ptx_reader *self, uint32_t variable);
/* The one shared or constant variable into which a register's short address leads, or NO_INDEX. */
uint32_t ptx_flow_target(const ptx_reader *self, uint32_t reg);
/* Whether there is reason to doubt that a register leads into global or shared memory. */
bool ptx_flow_may_be_outside(const ptx_reader *self, uint32_t reg, ptx_state_space space);

/* variables.c */
const data_type *ptx_scalar_data(ptx_reader *self, const ptx_type *type);
const data_type *ptx_keep_data(ptx_reader *self, data_type type);
uint32_t ptx_object_of(ptx_reader *self, uint32_t index);
uint32_t ptx_dynamic_shared(ptx_reader *self);
uint32_t ptx_grid_workspace(ptx_reader *self);
void ptx_create_objects(ptx_reader *self);

/* kernels.c */
void ptx_declare_parameters(ptx_reader *self, const ptx_function *kernel);
/* Gives the entry its parameters, and emits the code that takes them. */
void ptx_begin_kernel(ptx_reader *self, const ptx_function *kernel, kernel_entry *entry);

/* positions.c */
void ptx_parse_location(ptx_reader *self);
void ptx_parse_file(ptx_reader *self);
void ptx_resolve_sources(ptx_reader *self);
bool ptx_is_library(const ptx_reader *self, const ptx_function *function);
ir_place ptx_function_place(ptx_reader *self, const ptx_function *function);
/* Moves the builder's place to that of a statement of the current function. */
void ptx_locate(ptx_reader *self, const ptx_statement *statement);

/* names.c */
typedef struct {
    const char *name;              /* as `ns::reduce<float, 256>` */
    const char *list;              /* as `(float*, int)`; or "" */
    LIST(const char *) parameters; /* their types; none if the symbol does not tell */
} ptx_signature;

ptx_signature ptx_demangle(ptx_reader *self, const char *symbol);
const char *ptx_variable_name(ptx_reader *self, const char *symbol);

/* dwarf.c and debug.c */
typedef struct {
    const char *name;      /* or NULL */
    const data_type *type; /* or NULL */
} ptx_description;

void ptx_read_debug(ptx_reader *self);
/* Of a variable or parameter, or of the piece of a frame that starts at an offset. */
ptx_description ptx_describe(ptx_reader *self, const char *symbol, uint64_t offset);
void ptx_describe_parameters(ptx_reader *self, const ptx_function *kernel, ptx_description *all);

/* Each list ends in a rule with no name. Those for floats are tried first if the type is one. */
extern const ptx_rule ptx_float_rules[], ptx_integer_rules[], ptx_bit_rules[], ptx_video_rules[],
    ptx_comparison_rules[], ptx_conversion_rules[], ptx_memory_rules[], ptx_atomic_rules[],
    ptx_barrier_rules[], ptx_warp_rules[], ptx_matrix_rules[], ptx_control_rules[],
    ptx_texture_rules[];

#endif
