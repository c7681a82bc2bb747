/* The state that the parts of the litmus parser share. Private to this folder.
 *
 * It is one pass of recursive descent that emits bytecode as it goes. The scanner records
 * the first failure; the parser then runs on to the end, and what it emits is thrown away. */
#ifndef WORKER_FRONT_LITMUS_PARSER_H
#define WORKER_FRONT_LITMUS_PARSER_H

#include "common/base/scanner.h"
#include "worker/front/litmus/litmus.h"
#include "worker/front/litmus/rows.h"

/* What a name means in a thread: a pointer parameter, or else a register. */
typedef struct {
    uint32_t object; /* or NO_INDEX */
    uint32_t reg;
} binding;

typedef struct thread_scope {
    index_map names;
    LIST(binding) bindings;
} thread_scope;

typedef struct {
    uint32_t thread;
    token name;
    int64_t value;
} initial_register;

typedef struct {
    uint32_t object, reference;
} location_alias;

/* The instructions of two neighbouring operands. */
typedef struct {
    uint32_t start, middle, end;
} operand_pair;

typedef struct {
    scanner scan;
    arena *mem;
    litmus_test *test;
    uint32_t max_events;
    index_map object_names, label_names, alias_names;
    LIST(location_alias) aliases;
    LIST(initial_register) initial_registers; /* sorted by thread */
    size_t registers_started;                 /* how many of them the threads so far have taken */
    LIST(thread_scope) scopes;                /* one per thread */

    /* The thread being read. Temporary registers are handed out afresh for each statement. */
    thread_scope scope;
    LIST(instruction) code;
    LIST(uint32_t) temporaries; /* each is the first of two neighbours */
    size_t temporaries_in_use;
    uint32_t register_count;
    LIST(operand_pair) unsequenced;
    size_t short_circuits; /* how many `&&` and `||` so far may skip an access */
} litmus_parser;

/* The index of the next instruction. */
static inline uint32_t litmus_here(const litmus_parser *p)
{
    return (uint32_t)p->code.count;
}

typedef struct {
    enum { OPERAND_INTEGER, OPERAND_POINTER, OPERAND_PLACE, OPERAND_NOTHING } kind;
    uint32_t reg; /* a place is `*p` before it is read or assigned, and this holds p */
    source_pos at;
} operand;

/* litmus.c */
int64_t litmus_integer(litmus_parser *p, bool negative); /* takes a number token */
int64_t litmus_value(litmus_parser *p);                  /* -? number, kept among the literals */
uint32_t litmus_thread_number(litmus_parser *p);         /* takes `0` or `P0` */
program_thread litmus_thread_head(litmus_parser *p, uint32_t number);
/* The object of a location or an alias, or NO_INDEX. */
location_alias litmus_find_location(const litmus_parser *p, token name);
location_alias litmus_use_location(litmus_parser *p, token name); /* declares it if it is new */
void litmus_start_code(litmus_parser *p, uint32_t thread);        /* with its initial registers */
/* Keeps the code and the scope that have been read, as the next thread's. */
void litmus_finish_thread(litmus_parser *p, program_thread thread);
bool litmus_sees_type(const litmus_parser *p);
typedef struct {
    bool is_atomic;
    uint8_t regions;
} litmus_type;
litmus_type litmus_parse_type(litmus_parser *p);

/* statement.c */
void litmus_statement(litmus_parser *p);
uint32_t litmus_emit(litmus_parser *p, source_pos at, instruction step); /* returns its index */
uint32_t litmus_temporary(litmus_parser *p);
void litmus_land_jump(litmus_parser *p, uint32_t jump); /* aims it at the next instruction */
const binding *litmus_lookup(const thread_scope *scope, token name);
void litmus_bind(litmus_parser *p, token name, binding meaning);
uint32_t litmus_register(litmus_parser *p, token name); /* declares it if it is new */

/* rows.c: all the threads of a PTX or Vulkan test. */
void litmus_parse_rows(litmus_parser *p);

/* mnemonics.c: an instruction other than a label or a jump. */
void litmus_parse_instruction(litmus_parser *p, token name, row_step *row);
row_value litmus_row_value(litmus_parser *p);

/* jumps.c: emits a thread's rows, with the marks of the loops that its jumps make. */
void litmus_emit_rows(litmus_parser *p, const row_thread *rows);

/* expression.c */
operand litmus_expression(litmus_parser *p);
uint32_t litmus_integer_operand(litmus_parser *p, operand value); /* reads a place */
uint32_t litmus_pointer_operand(litmus_parser *p, operand value);
operand litmus_constant(litmus_parser *p, source_pos at, int64_t value);

/* sequencing.c */
bool litmus_has_access(const litmus_parser *p, uint32_t start, uint32_t end);
/* For the operand from `start` to `middle`, and the one from there to the last instruction. */
void litmus_leave_unsequenced(litmus_parser *p, uint32_t start, uint32_t middle);
void litmus_keep_ranks(litmus_parser *p); /* before the thread is finished */

/* call.c: the arguments of the function `name`, from the `(`. `label` may be empty. */
operand litmus_call(litmus_parser *p, token name, token label);
uint32_t litmus_barrier_label(litmus_parser *p, token label);

/* final_condition.c: everything after the threads. `other` is as in litmus_parse_observing. */
void litmus_final_condition(litmus_parser *p, const final_condition *other);

#endif
