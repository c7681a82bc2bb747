/* A function named `..._defect` says what is wrong, or gives NULL. */
#include "worker/ir/verify.h"

#include "worker/ir/fault.h"
#include "worker/ir/image.h"
#include "worker/ir/scalar.h"

typedef struct {
    uint32_t result_count; /* of its reachable returns, or NO_INDEX if it has none */
    uint32_t callers;      /* calls of it from functions that are not yet known to end */
} function_summary;

typedef struct {
    const program *code;
    bool is_kernel;
    error_info *err;
    function_summary *summaries;
    uint32_t *depths;  /* for each instruction: 1 plus the loops that are open, or 0 if unreached */
    uint32_t *pending; /* a stack of instructions, or of functions */
} verifier;

static bool reject_table(const verifier *self, const char *table, size_t index, const char *defect)
{
    return error_set(self->err, ERROR_SYSTEM, (source_pos){self->code->file},
                     VERIFY_FAILURE " in %s %zu: %s", table, index, defect);
}

static bool reject(const verifier *self, uint32_t index, uint32_t at, const char *defect)
{
    const program_function *function = &self->code->functions.items[index];
    instruction step = function->code[at];
    if (step.file > self->code->headers.count)
        step.file = 0;
    return error_set(self->err, ERROR_SYSTEM, program_position(self->code, &step),
                     VERIFY_FAILURE " in function %u%s%.100s, at instruction %u (%s): %s", index,
                     function->name ? " " : "", function->name ? function->name : "", at,
                     step.op < OPCODE_COUNT ? opcode_table[step.op].name : "?", defect);
}

static bool fits(register_range range, const program_function *function)
{
    return range.count == 0 || (uint64_t)range.first + range.count <= function->register_count;
}

static const char *register_defect(const program_function *function, const instruction *step)
{
    for (int operand = 0; operand < OPERAND_COUNT; operand++)
        if (!fits(instruction_reads(step, operand), function))
            return "it reads a register that the function lacks";
    return fits(instruction_writes(step), function)
               ? NULL
               : "it writes a register that the function lacks";
}

static const char *type_defect(const verifier *self, const instruction *step)
{
    if (step->type > TYPE_F64 || step->operand_type > TYPE_F64)
        return "there is no such type";
    bool gives_pointer = step->op == OP_ADDRESS || step->op == OP_OFFSET || step->op == OP_PRIVATE;
    if (gives_pointer)
        return step->type == TYPE_POINTER ? NULL : "its type is not that of a pointer";
    if (self->is_kernel ? step->type == TYPE_INTEGER || step->operand_type == TYPE_INTEGER
                        : step->type != TYPE_INTEGER)
        return "a litmus test computes in unbounded integers, and a kernel does not";
    return NULL;
}

static bool is_source(const program *code, uint64_t origin)
{
    return origin - ORIGIN_FIRST_SOURCE < code->undefined_sources.count;
}

static bool immediate_is_valid(const verifier *self, const program_function *function,
                               const instruction *step)
{
    const program *code = self->code;
    uint64_t value = (uint64_t)step->immediate;
    switch ((immediate_kind)opcode_table[step->op].immediate) {
    case IMMEDIATE_NONE:
    case IMMEDIATE_NUMBER:
        if (step->op == OP_IMAGE_READ || step->op == OP_IMAGE_WRITE)
            return value == 0 || image_is_raw_pixel(step->immediate);
        return step->op != OP_ASYNC_COPY || step->immediate > 0;
    case IMMEDIATE_TARGET:
        return value < function->length;
    case IMMEDIATE_OBJECT:
        return value < code->objects.count &&
               (step->op != OP_PRIVATE || code->objects.items[value].space == SPACE_PRIVATE);
    case IMMEDIATE_FUNCTION:
        return value < code->functions.count;
    case IMMEDIATE_BARRIER_LABEL:
        return self->is_kernel ? value == 0 : value < code->barrier_labels.count;
    case IMMEDIATE_SCALAR_FUNCTION:
        return scalar_supports(step->immediate);
    case IMMEDIATE_ORIGIN:
        return value <= code->objects.count || value - 1 == ORIGIN_ALLOWED ||
               is_source(code, value - 1);
    case IMMEDIATE_QUERY:
        return value < QUERY_COUNT;
    case IMMEDIATE_COLLECTIVE:
        return value < COLLECTIVE_COUNT;
    case IMMEDIATE_STOP_REASON:
        return value < STOP_FIRST_ASSERTION + code->assertions.count;
    case IMMEDIATE_SYNC:
        return value < SYNC_COUNT && code->family == FAMILY_PTX;
    }
    return false;
}

static const char *memory_defect(const verifier *self, const instruction *step)
{
    if (step->order >= ORDER_COUNT || step->failure_order >= ORDER_COUNT ||
        step->scope >= SCOPE_COUNT)
        return "there is no such order or scope";
    if ((step->regions | step->narrowed) & ~(REGION_GLOBAL | REGION_LOCAL | REGION_IMAGE))
        return "there is no such region";
    if (step->order != ORDER_NONE && !opcode_has(step->op, OPCODE_ORDERED))
        return "only an access, a fence or a barrier has an order";
    if (self->is_kernel && step->order == ORDER_NONE &&
        (step->op == OP_UPDATE || step->op == OP_COMPARE_EXCHANGE))
        return "an atomic operation has no order";
    if (step->alignment & (step->alignment - 1) ||
        (step->alignment_lead && step->alignment_lead >= step->alignment))
        return "its alignment is no power of two, or is not above its lead";
    if (self->is_kernel && opcode_has(step->op, OPCODE_RENDEZVOUS) &&
        step->group != SCOPE_WORK_GROUP && step->group != SCOPE_SUB_GROUP)
        return "only a work-group or a sub-group can meet";
    return NULL;
}

static const char *meeting_defect(const verifier *self, const instruction *step)
{
    bool is_collective = step->op == OP_COLLECTIVE;
    bool gives_mask = is_collective &&
                      (step->immediate == COLLECTIVE_BALLOT || step->immediate == COLLECTIVE_MATCH);
    if (self->is_kernel && (is_collective || step->op == OP_BARRIER) &&
        (step->meeting == MEETING_OF_ALL) == (self->code->family == FAMILY_PTX))
        return "its meeting does not suit the program's family";
    if (step->meeting == MEETING_OF_ALL)
        return gives_mask ? "only the lanes of a warp vote for a mask" : NULL;
    if (step->meeting >= MEETING_COUNT || !self->is_kernel ||
        (!is_collective && step->op != OP_BARRIER))
        return "it can have no such meeting";
    bool is_of_lanes = step->meeting >= MEETING_MASKED;
    if (step->group != (is_of_lanes ? SCOPE_SUB_GROUP : SCOPE_WORK_GROUP))
        return "its meeting does not suit its group";
    if (is_collective && step->immediate != COLLECTIVE_REDUCE &&
        !(is_of_lanes && (gives_mask || step->immediate == COLLECTIVE_SHUFFLE)))
        return "its meeting does not suit its collective";
    if (step->meeting == MEETING_OPPORTUNISTIC &&
        !(is_collective && step->immediate == COLLECTIVE_BALLOT))
        return "only a ballot can be opportunistic";
    return gives_mask && step->type != TYPE_I64 ? "a mask has 64 bits" : NULL;
}

static const char *value_defect(const verifier *self, const instruction *step)
{
    if ((step->op == OP_UPDATE || step->op == OP_COLLECTIVE) &&
        !opcode_has(step->update, OPCODE_COMBINES))
        return "its update combines no values";
    bool needs_origin = step->op == OP_DEFINED_IF || step->op == OP_IMAGE_READ ||
                        (step->op == OP_COLLECTIVE && step->immediate == COLLECTIVE_SHUFFLE);
    bool is_excused = step->origin == ORIGIN_ALLOWED && step->op != OP_DEFINED_IF;
    if (needs_origin && !is_excused && !is_source(self->code, step->origin))
        return "its origin is no source of undefined values";
    if (step->is_asynchronous && step->op != OP_COPY && step->op != OP_STORE)
        return "only a copy or a store can be asynchronous";
    return step->result_unused && step->op != OP_UPDATE ? "only an update can drop its result"
                                                        : NULL;
}

static const char *instruction_defect(const verifier *self, const program_function *function,
                                      uint32_t at)
{
    const instruction *step = &function->code[at];
    if (!opcode_has(step->op, self->is_kernel ? OPCODE_IN_KERNEL : OPCODE_IN_LITMUS))
        return "this kind of program has no such instruction";
    if (step->file > self->code->headers.count)
        return "there is no such source file";
    if (!immediate_is_valid(self, function, step))
        return "its immediate is out of range";
    if (!self->is_kernel && opcode_jumps(step->op) &&
        (step->immediate <= at) != (step->op == OP_LOOP_REPEAT))
        return "a litmus test jumps back exactly where it repeats a loop";
    if (at + 1 == function->length && step->op != OP_RETURN)
        return "a function must end in a return";
    const char *defect = register_defect(function, step);
    defect = defect ? defect : type_defect(self, step);
    defect = defect ? defect : memory_defect(self, step);
    defect = defect ? defect : meeting_defect(self, step);
    return defect ? defect : value_defect(self, step);
}

/* Adds an instruction to the walk. False if it was reached before with other loops open. */
static bool reach(verifier *self, size_t *count, uint32_t at, uint32_t depth)
{
    if (self->depths[at])
        return self->depths[at] == depth;
    self->depths[at] = depth;
    self->pending[(*count)++] = at;
    return true;
}

/* Walks the reachable code, whose loop marks must nest and whose returns must agree. */
static bool verify_paths(verifier *self, uint32_t index)
{
    const instruction *code = self->code->functions.items[index].code;
    uint32_t *result_count = &self->summaries[index].result_count;
    size_t count = 0;
    *result_count = NO_INDEX;
    reach(self, &count, 0, 1);
    while (count > 0) {
        uint32_t at = self->pending[--count];
        const instruction *step = &code[at];
        uint32_t depth = self->depths[at] + (step->op == OP_LOOP_ENTER);
        if (step->op == OP_RETURN ? depth > 1
                                  : depth == 1 && opcode_has(step->op, OPCODE_LOOP_MARK))
            return reject(self, index, at, "the loop marks do not nest");
        if (step->op == OP_RETURN && *result_count != NO_INDEX && *result_count != step->b)
            return reject(self, index, at, "another return gives another number of registers");
        if (step->op == OP_RETURN)
            *result_count = step->b;
        depth -= step->op == OP_LOOP_EXIT;
        if ((opcode_jumps(step->op) && !reach(self, &count, (uint32_t)step->immediate, depth)) ||
            (!opcode_has(step->op, OPCODE_NO_FALL_THROUGH) && !reach(self, &count, at + 1, depth)))
            return reject(self, index, at, "paths with different loops open meet after it");
    }
    return true;
}

static bool verify_function(verifier *self, uint32_t index)
{
    const program_function *function = &self->code->functions.items[index];
    if (!function->code || function->length == 0)
        return reject_table(self, "function", index, "it has no code");
    for (uint32_t at = 0; at < function->length; at++) {
        const char *defect = instruction_defect(self, function, at);
        if (defect)
            return reject(self, index, at, defect);
        if (function->code[at].op == OP_CALL)
            self->summaries[function->code[at].immediate].callers++;
        self->depths[at] = 0;
    }
    return verify_paths(self, index);
}

static const char *call_defect(const verifier *self, const instruction *call)
{
    uint32_t result_count = self->summaries[call->immediate].result_count;
    if (call->b > self->code->functions.items[call->immediate].register_count)
        return "it passes more registers than the callee has";
    return result_count == NO_INDEX || result_count == call->c
               ? NULL
               : "it takes another number of registers than the callee gives";
}

/* Each function that still has callers is called by another such. So going from each to one of its
 * callers, as often as there are functions, ends on a cycle. */
static bool reject_recursion(verifier *self, uint32_t callee)
{
    const program_function *functions = self->code->functions.items;
    uint32_t count = (uint32_t)self->code->functions.count, *caller_of = self->pending;
    for (uint32_t index = 0; index < count; index++)
        for (uint32_t at = 0; self->summaries[index].callers && at < functions[index].length; at++)
            if (functions[index].code[at].op == OP_CALL)
                caller_of[functions[index].code[at].immediate] = index;
    for (uint32_t i = 0; i < count; i++)
        callee = caller_of[callee];
    const instruction *code = functions[caller_of[callee]].code;
    uint32_t at = 0;
    while (code[at].op != OP_CALL || code[at].immediate != callee)
        at++;
    return reject(self, caller_of[callee], at, "the call is recursive");
}

/* Visits the functions in topological order, callers first. One that is left over is recursive, or
 * is called from one that is. */
static bool verify_calls(verifier *self)
{
    size_t count = 0;
    for (uint32_t index = 0; index < self->code->functions.count; index++)
        if (self->summaries[index].callers == 0)
            self->pending[count++] = index;
    while (count > 0) {
        uint32_t index = self->pending[--count];
        const program_function *function = &self->code->functions.items[index];
        for (uint32_t at = 0; at < function->length; at++) {
            const instruction *step = &function->code[at];
            const char *defect = step->op == OP_CALL ? call_defect(self, step) : NULL;
            if (defect)
                return reject(self, index, at, defect);
            if (step->op == OP_CALL && --self->summaries[step->immediate].callers == 0)
                self->pending[count++] = (uint32_t)step->immediate;
        }
    }
    for (uint32_t index = 0; index < self->code->functions.count; index++)
        if (self->summaries[index].callers > 0)
            return reject_recursion(self, index);
    return true;
}

static bool verify_code(verifier *self, arena *scratch)
{
    size_t count = self->code->functions.count, room = count;
    for (size_t i = 0; i < count; i++)
        if (self->code->functions.items[i].length > room)
            room = self->code->functions.items[i].length;
    self->summaries = ARENA_NEW(scratch, function_summary, count + 1);
    self->depths = ARENA_NEW(scratch, uint32_t, 2 * room + 1);
    if (!self->summaries || !self->depths)
        return error_no_memory(self->err);
    self->pending = self->depths + room;
    for (uint32_t index = 0; index < count; index++)
        if (!verify_function(self, index))
            return false;
    return verify_calls(self);
}

bool verify_kernel_code(const program *code, arena *scratch, error_info *err)
{
    return verify_code(&(verifier){code, true, err}, scratch);
}

bool verify_litmus(const program *code, arena *scratch, error_info *err)
{
    verifier self = {code, false, err};
    uint64_t locations = 0;
    for (size_t i = 0; i < code->objects.count; i++) {
        const program_object *object = &code->objects.items[i];
        if (object->element_type != TYPE_INTEGER || !object->element_count || !object->initial)
            return reject_table(&self, "object", i, "it has no integers with initial values");
        if (object->first_location != locations)
            return reject_table(&self, "object", i, "its locations do not follow those before it");
        locations += object->element_count;
    }
    if (locations != code->location_count)
        return reject_table(&self, "location", locations, "the objects do not end at the last one");
    for (size_t i = 0; i < code->threads.count; i++)
        if (code->threads.items[i].function >= code->functions.count)
            return reject_table(&self, "thread", i, "there is no such function");
    return verify_code(&self, scratch);
}

static const char *object_defect(const program *code, size_t index)
{
    const program_object *object = &code->objects.items[index];
    if (index >= ORIGIN_ALLOWED || object->size >> (POINTER_OFFSET_BITS - 1))
        return "a pointer or an origin cannot name all of it";
    if (object->space > SPACE_PRIVATE)
        return "there is no such address space";
    if (object->view_of > code->objects.count ||
        code->objects.items[program_holder(code, (uint32_t)index)].view_of)
        return "it is a view of no object that holds bytes";
    return NULL;
}

static const char *kernel_defect(const program *code, const kernel_entry *kernel)
{
    if (kernel->function >= code->functions.count)
        return "there is no such function";
    uint32_t registers = code->functions.items[kernel->function].register_count;
    for (size_t i = 0; !kernel->problem && i < kernel->parameters.count; i++) {
        const kernel_parameter *each = &kernel->parameters.items[i];
        if (!each->type || (each->variable ? each->variable > code->objects.count
                                           : each->first_register >= registers))
            return "a parameter has no type, or no register or object";
    }
    return NULL;
}

bool verify_module(const kernel_module *module, arena *scratch, error_info *err)
{
    const program *code = &module->code;
    verifier self = {code, true, err};
    const char *defect = NULL;
    for (size_t i = 0; i < code->objects.count; i++)
        if ((defect = object_defect(code, i)))
            return reject_table(&self, "object", i, defect);
    for (size_t i = 0; i < code->undefined_sources.count; i++) {
        undefined_source source = code->undefined_sources.items[i];
        if ((int)source.cause < CAUSE_FIRST_UNDEFINED || (int)source.cause > CAUSE_LAST_UNDEFINED ||
            source.file > code->headers.count || ORIGIN_FIRST_SOURCE + i >= ORIGIN_END)
            return reject_table(&self, "undefined source", i, "it is out of range");
    }
    for (size_t i = 0; i < module->kernels.count; i++)
        if ((defect = kernel_defect(code, &module->kernels.items[i])))
            return reject_table(&self, "kernel", i, defect);
    return verify_code(&self, scratch);
}
