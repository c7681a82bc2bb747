/* What the parts of the SPIR-V front end share.
 *
 * A module is indexed once. Its types, constants and functions are then worked out when a kernel
 * first needs them, so that what no kernel reaches cannot be an error. Nearly every step reads an
 * untrusted word, so a failure does not return: it jumps to the innermost `spirv_attempt`. All
 * memory is in arenas, and nothing needs undoing. */
#ifndef WORKER_FRONT_SPIRV_PRIVATE_H
#define WORKER_FRONT_SPIRV_PRIVATE_H

#include "worker/front/builtins/builtins.h"
#include "worker/front/builtins/integers.h"
#include "worker/front/spirv/spirv.h"
#include "worker/ir/builder/call_graph.h"

#include <spirv/unified1/spirv.h>

enum { SPIRV_MAX_DEPTH = 256, SPIRV_MAX_LANES = 4096, SPIRV_MAX_COMPONENTS = 16 };

typedef struct {
    const uint32_t *words;
    uint32_t count;
    SpvOp code;
    uint32_t type, result; /* ids, or 0 */
    ir_place place;
} spirv_op;

/* A lane is one of the scalars that a value is made of. */
typedef struct {
    uint64_t offset;
    value_type scalar;
} spirv_lane;

typedef struct spirv_type spirv_type;

typedef struct {
    const spirv_type *type;
    uint64_t offset, first_lane;
} spirv_part;

struct spirv_type {
    const spirv_op *op;
    SpvOp kind;
    value_type scalar; /* its own, or its components' */
    uint64_t size, alignment, lane_count;
    uint64_t count;            /* of components, elements or members */
    const spirv_type *element; /* of a vector or array */
    const spirv_part *members;
    const spirv_lane *lanes; /* NULL if it has more than SPIRV_MAX_LANES */
    bool holds_pointer;
    uint64_t stride;   /* of a vector's or an array's elements */
    uint8_t odd_width; /* of an integer, or a vector's, that is not that of `scalar`; or 0 */
};

/* The register of each lane. Values share registers, so taking one apart costs nothing. */
typedef struct {
    const spirv_type *type;
    uint32_t *registers;
    uint32_t count;
} spirv_value;

/* A private variable of the function that is being lowered. */
typedef struct {
    const spirv_op *op;
    const spirv_type *type;
    bool escapes;         /* so that it is an object, and not registers */
    spirv_value contents; /* if it does not escape */
    uint32_t object;      /* NO_INDEX until it has one */
    uint32_t subscript;   /* 0, or two registers with the subscript that a pointer came from */
} spirv_variable;

typedef struct {
    const char *name;
    uint32_t offset;
    bool has_offset, is_coherent, is_read_only;
} spirv_member_notes;

typedef struct {
    bool is_builtin, is_packed, is_by_value, is_returned, is_constant, is_unsigned, must_not_wrap;
    SpvBuiltIn builtin;
    uint8_t conversion; /* as in scalar.h */
    const char *linkage_name;
    /* In shaders. */
    bool is_coherent, is_specializable, has_binding, is_block, is_read_only;
    bool is_given;     /* a specialisation constant that an input sets */
    bool is_open_size; /* of a group, and neither the inputs nor the launch give it a value */
    uint32_t stride, set, binding, specialization;
    LIST(spirv_member_notes) members;
} spirv_decorations;

typedef struct {
    const spirv_op *op; /* that defines it */
    const char *name;   /* from OpName; or the text of an OpString or OpExtInstImport */
    spirv_decorations decorated;
    LIST(const spirv_op *) decorations; /* which a group passes on to its members */
    const spirv_op *debug; /* the debug instruction that describes this variable or function */
    bool is_declared;      /* a debug instruction or lifetime mark says where its life starts */
    const spirv_type *type;
    const data_type *data;
    bool has_bits;
    int64_t bits;      /* of a scalar constant */
    uint8_t undefined; /* the finding_cause, if a specialisation leaves it so; or CAUSE_NONE */
    uint32_t number;   /* 1 plus its index as an object, function, block or header; or 0 */
    uint64_t users; /* of a shader's variable or function: its entry points, by `spirv_user_bit` */

    /* The rest holds only within the function that `owner` numbers. */
    uint32_t owner;
    spirv_value value;
    spirv_variable *variable; /* that it points into, at `offset` */
    int64_t offset;
    bool is_used, is_tested; /* tested: a compare-exchange whose success is asked for */
    uint32_t wrote;          /* the register that says whether a compare-exchange did */
} spirv_id;

typedef struct {
    const spirv_op *label;
    bool is_reached, is_lowered;
} spirv_block;

/* The function that is being lowered. Block n has label n. */
typedef struct {
    uint32_t function;
    const spirv_op *start, *end;
    ir_place place; /* of its head, for code that has none */
    LIST(spirv_block) blocks;
    uint32_t block, first_waiting;
    uint32_t undefined; /* a register that is never written */
} spirv_body;

typedef struct {
    const spirv_binary *binary;
    kernel_module *module;
    arena *mem;
    error_info *err;
    ir_builder *ir;
    uint32_t depth;

    LIST(spirv_op) ops;
    spirv_id **ids;
    uint32_t bound;
    bool has_short_addresses; /* Physical32 */
    bool has_shuffles;
    LIST(const spirv_op *) functions;
    LIST(ir_call_node) graph;          /* beside `functions` */
    bool is_shader, has_old_model;     /* GLSL450, and not Vulkan */
    const spirv_op *launch_group_size; /* a WorkgroupSize constant that has no value of its own */
    LIST(const spirv_op *) reflection; /* clspv's */
    uint32_t fence_semantics;          /* those of all its memory barriers */
    uint32_t access_tags;              /* for the loads and stores that are being emitted */

    const spirv_op *op; /* the current one, where an error is reported */
    spirv_body body;
} lowering;

/* failure.c */
_Noreturn void spirv_fail(lowering *self, error_code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
_Noreturn void spirv_malformed(lowering *self, const char *what);
_Noreturn void spirv_unsupported(lowering *self, const spirv_op *op);
/* False if the task failed, and then `self->err` says why. */
bool spirv_attempt(lowering *self, void (*task)(lowering *, const spirv_op *), const spirv_op *op);
/* Likewise, but running out of memory fails the caller too. */
bool spirv_try(lowering *self, void (*task)(lowering *, const spirv_op *), const spirv_op *op);
/* Counts a level of nesting. The caller takes `depth` down again. */
void spirv_descend(lowering *self);

#define SPIRV_NEW(self, type, count) IR_NEW((self)->ir, type, count)
#define SPIRV_ADD(self, list, ...) IR_ADD((self)->ir, list, __VA_ARGS__)

/* read.c */
void spirv_read(lowering *self);
uint32_t spirv_word(lowering *self, const spirv_op *op, uint32_t index);
const char *spirv_text(lowering *self, const spirv_op *op, uint32_t index);
spirv_id *spirv_entry(lowering *self, uint32_t id);
spirv_id *spirv_known(const lowering *self, uint32_t id); /* NULL if nothing defines it */
const spirv_op *spirv_definition(lowering *self, uint32_t id);
const spirv_op *spirv_source_of(lowering *self, const spirv_op *op, uint32_t index);
uint16_t spirv_file(lowering *self, uint32_t string);

/* types.c */
const spirv_type *spirv_type_of(lowering *self, uint32_t id);
const spirv_type *spirv_type_of_value(lowering *self, uint32_t id);
const spirv_type *spirv_pointee(lowering *self, const spirv_type *pointer);
uint64_t spirv_pointer_stride(lowering *self, const spirv_type *pointer);
SpvStorageClass spirv_storage(lowering *self, const spirv_type *pointer);
bool spirv_number_type(int64_t width, bool is_float, value_type *type); /* false for none */
address_space spirv_space(SpvStorageClass storage);
spirv_part spirv_part_of(lowering *self, const spirv_type *whole, int64_t index);
uint32_t spirv_lane_count(lowering *self, const spirv_type *type);

/* constants.c */
bool spirv_is_constant(lowering *self, uint32_t id);
bool spirv_is_defined_constant(lowering *self, uint32_t id); /* of a scalar */
int64_t spirv_constant_bits(lowering *self, uint32_t id);
uint8_t *spirv_constant_bytes(lowering *self, uint32_t id, const spirv_type *type);
/* The bytes that an access chain moves on, whose base is word `base`; false if they vary. */
bool spirv_chain_offset(lowering *self, const spirv_op *op, uint32_t base, int64_t *offset);
bool spirv_is_chain(SpvOp code);
bool spirv_chain_steps(SpvOp code); /* its first index moves the pointer itself */
bool spirv_is_pointer_cast(SpvOp code);
bool spirv_derives_pointer(SpvOp code); /* a chain or a cast */

/* debug.c */
bool spirv_is_debug(lowering *self, const spirv_op *op);
void spirv_read_debug(lowering *self);
uint32_t spirv_declared_variable(lowering *self, const spirv_op *op); /* or 0 */
const char *spirv_source_name(lowering *self, uint32_t id);
const char *spirv_assembly_name(lowering *self, uint32_t id);
ir_place spirv_function_place(lowering *self, const spirv_op *function);

/* data_types.c */
const data_type *spirv_variable_data(lowering *self, uint32_t id, const spirv_type *type);
const data_type *spirv_parameter_data(lowering *self, const spirv_op *parameter, bool is_unsigned);

/* values.c. An index counts the words of the current instruction. */
spirv_id *spirv_local(lowering *self, uint32_t id);
spirv_value spirv_blank(lowering *self, const spirv_type *type); /* all lanes undefined */
spirv_value spirv_fresh(lowering *self, const spirv_type *type); /* in new registers */
spirv_value spirv_value_of(lowering *self, uint32_t id);
spirv_value spirv_operand(lowering *self, uint32_t index);
spirv_value spirv_operand_like(lowering *self, uint32_t index, const spirv_type *type);
uint32_t spirv_scalar(lowering *self, uint32_t index);
uint32_t spirv_pointer(lowering *self, uint32_t index);
const spirv_type *spirv_operand_type(lowering *self, uint32_t index);
int64_t spirv_constant_operand(lowering *self, uint32_t index);
uint32_t spirv_at(lowering *self, spirv_value value, uint64_t lane);
uint32_t spirv_spread(lowering *self, spirv_value value, uint32_t lane); /* a scalar is in all */
/* It must be made of `count` scalars or more. */
builtin_vector spirv_vector(lowering *self, spirv_value value, uint32_t count);
/* The same, but a scalar stands for any number. */
builtin_vector spirv_spreadable(lowering *self, spirv_value value, uint32_t count);
/* Copies all operands from `first` on into neighbours, and gives the first of those. */
uint32_t spirv_gather_operands(lowering *self, uint32_t first, uint32_t *count);
spirv_value spirv_result(lowering *self); /* the current instruction's, to be filled */
void spirv_give(lowering *self, uint32_t scalar);
void spirv_give_all(lowering *self, spirv_value value);

/* variables.c */
void spirv_create_globals(lowering *self);
void spirv_find_variables(lowering *self);
void spirv_lower_variable(lowering *self);
/* For a variable in registers, it holds nothing, and only gives findings a name. */
uint32_t spirv_variable_object(lowering *self, spirv_variable *variable);
void spirv_declare(lowering *self, uint32_t pointer);
void spirv_take_struct(lowering *self, const spirv_op *parameter, bool is_returned);
bool spirv_is_in_registers(lowering *self, uint32_t pointer);
/* The register that holds a lane at such a pointer, or NO_INDEX for padding. */
uint32_t spirv_register_at(lowering *self, uint32_t pointer, spirv_lane lane);

/* A row of a table from opcodes to the functions that lower them. The last row has no function. */
typedef struct {
    SpvOp code;
    void (*lower)(lowering *self);
} spirv_rule;

extern const spirv_rule spirv_memory_rules[], spirv_composite_rules[], spirv_image_rules[];

/* Each of these lowers the current instruction, or gives false if it is not of its kind. */
bool spirv_lower_by(lowering *self, const spirv_rule *rules);
bool spirv_lower_odd_width(lowering *self);
bool spirv_lower_arithmetic(lowering *self);
bool spirv_lower_integer_dot(lowering *self);
bool spirv_lower_packed_dot(lowering *self, const char *name); /* a call of an import */
bool spirv_lower_pointer(lowering *self);
bool spirv_lower_atomic(lowering *self);
bool spirv_lower_group(lowering *self);
bool spirv_lower_work_item(lowering *self);
bool spirv_lower_geometry(lowering *self, uint32_t function);
bool spirv_lower_vector_access(lowering *self, uint32_t function);
void spirv_lower_library(lowering *self);
void spirv_lower_import(lowering *self, const char *name);

/* arithmetic.c: a scalar function of the `count` operands from word `first`, lane by lane. */
void spirv_map(lowering *self, int64_t function, uint32_t first, uint32_t count,
               spirv_value result);

/* A row of a table from SPIR-V's opcodes to the bytecode's. The last row has SpvOpNop. */
typedef struct {
    SpvOp code;
    opcode op;
    bool is_swapped;
} spirv_native;

extern const spirv_native spirv_natives[]; /* the binary operations */
const spirv_native *spirv_find_native(const spirv_native *table, SpvOp code); /* or NULL */
value_type spirv_integer_like(value_type type);

/* shader_notes.c */
void spirv_decorate_in_shader(lowering *self, spirv_decorations *target, const spirv_op *op);
void spirv_annotate_shader(lowering *self, const spirv_op *op);
spirv_member_notes spirv_member(lowering *self, const spirv_op *structure, uint32_t index);
void spirv_note_declarations(lowering *self);
void spirv_read_shader(lowering *self);
/* The operands of clspv's reflection, which count from 0, are constants. */
uint32_t spirv_reflected(lowering *self, const spirv_op *op, uint32_t operand);

/* specialization.c */
void spirv_specialize(lowering *self);
bool spirv_is_group_size(lowering *self, const spirv_op *op); /* the WorkgroupSize constant */
void spirv_read_group_size(lowering *self, const spirv_op *function, kernel_entry *kernel);

/* views.c */
void spirv_find_views(lowering *self);
uint64_t spirv_user_bit(size_t entry_point); /* the last entry points share one */

/* resources.c */
void spirv_add_resources(lowering *self, const spirv_op *entry_point);
bool spirv_is_open_local(lowering *self, const spirv_op *variable);

/* shader_memory.c */
void spirv_tag_access(lowering *self, uint32_t pointer, uint32_t first_operand);
void spirv_emit_in_shader(lowering *self, instruction step, uint32_t scope, uint32_t semantics);
bool spirv_shader_value(lowering *self, uint32_t id, spirv_value *value);
bool spirv_lower_in_shader(lowering *self);

/* glsl.c: false if GLSL.std.450's function is not supported. */
bool spirv_lower_glsl(lowering *self, uint32_t function);

/* odd_widths.c */
uint8_t spirv_odd_width(lowering *self, const spirv_op *type);
/* What LLVM's `with.overflow` intrinsics give: the only struct that may hold such an integer. */
bool spirv_is_overflow_pair(lowering *self, const spirv_op *type);
void spirv_refuse_odd_width(lowering *self, uint32_t type, const char *where);
int64_t spirv_literal(const spirv_type *type, uint64_t bits); /* as its last register holds it */

static inline bool spirv_is_wide(const spirv_type *type)
{
    return type->odd_width > BUILTIN_REGISTER_BITS;
}
void spirv_wide_literal(lowering *self, const spirv_op *constant, uint8_t *bytes);

/* memory.c */
/* Without debug information, whether a member may be padding or one of a union's. */
bool spirv_may_be_padding(lowering *self, const spirv_type *structure, uint32_t member);
void spirv_store(lowering *self, value_type type, uint32_t pointer, uint64_t offset,
                 uint32_t value);
void spirv_copy(lowering *self, uint32_t to, uint32_t from, uint64_t size, uint64_t alignment);

/* atomics.c */
memory_scope spirv_scope_of(int64_t operand);
memory_ordering spirv_order_of(int64_t semantics);
memory_scope spirv_group_operand(lowering *self, uint32_t index);
bool spirv_is_compare_exchange(const spirv_op *op);
/* The compare-exchange whose success this comparison asks for, or NULL. */
const spirv_op *spirv_tested_exchange(lowering *self, const spirv_op *comparison);

/* library.c */
void spirv_print(lowering *self, uint32_t first);

/* flow.c */
const spirv_op *spirv_next(lowering *self, const spirv_op *op); /* past debug information */
/* Makes it the current instruction, whose place the emitted code gets. */
void spirv_enter(lowering *self, const spirv_op *op);
uint32_t spirv_function_index(lowering *self, const spirv_op *function);
void spirv_lower_function(lowering *self, const spirv_op *function);

/* subscripts.c */
/* Whether no optimiser has changed the current function. */
bool spirv_is_as_written(lowering *self);

/* As a function starts. */
void spirv_prepare_subscripts(lowering *self);

/* Before any instruction is lowered. If it is an access, this checks each subscript on the way to
 * its address. */
void spirv_check_subscripts(lowering *self);

/* The same for the pointer at this word of a built-in function that accesses it. */
void spirv_check_pointer(lowering *self, uint32_t word, bool is_write);

/* For a component of a vector in registers. */
void spirv_check_component(lowering *self, uint32_t index, uint32_t count, bool is_write);

#endif
