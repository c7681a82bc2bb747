/* An item does the same to shared memory, and makes the same fault, with and without the optimizer.
 * PHASECHECK_OPTIMIZER_COUNT sets how many random programs are tried. */
#include "worker/interp/machine.h"
#include "worker/ir/builder/builder.h"
#include "worker/ir/number.h"
#include "worker/ir/optimizer/optimizer.h"
#include "worker/ir/verify.h"

#include <math.h>
#include <spirv/unified1/spirv.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { FUNCTIONS = 4, VARIABLES = 4, POINTERS = 5, OBJECT_SIZE = 16, MOST_EVENTS = 1 << 14 };
enum { BUFFER, TABLE, FIRST_PRIVATE };

static const data_type byte_type = {DATA_SCALAR, 1, TYPE_I8};
static const data_type word_type = {DATA_SCALAR, 4, TYPE_I32};
static const data_type wide_type = {DATA_SCALAR, 8, TYPE_I64};
static const data_member members[] = {
    {"a", 0, &byte_type}, {"b", 4, &word_type}, {"c", 8, &wide_type}};
static const data_type padded_type = {DATA_STRUCT, OBJECT_SIZE, .count = 3, .members = members};

typedef struct {
    ir_builder ir;
    uint64_t state;
    uint32_t function;
    uint32_t variables[VARIABLES], pointers[POINTERS], holder;
    uint32_t objects[2];
} generator;

static uint32_t below(generator *self, uint32_t limit)
{
    self->state = self->state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(self->state >> 33) % limit;
}

static uint32_t any_value(generator *self)
{
    return below(self, 3) ? self->variables[below(self, VARIABLES)]
                          : ir_constant(&self->ir, (int64_t)below(self, 5) - 1);
}

static void assign(generator *self, uint32_t value)
{
    ir_move(&self->ir, TYPE_I64, self->variables[below(self, VARIABLES)], value);
}

/* Now and then it is out of bounds, misaligned, or known only at run time. */
static uint32_t any_address(generator *self, uint32_t size, uint32_t alignment)
{
    ir_builder *ir = &self->ir;
    uint32_t base = self->pointers[below(self, POINTERS)];
    int64_t offset = (int64_t)below(self, (OBJECT_SIZE - size) / alignment + 1) * alignment;
    uint32_t kind = below(self, 200);
    if (kind < 2)
        return ir_advance(ir, base, kind ? OBJECT_SIZE : offset + 1);
    if (kind < 10 && size <= OBJECT_SIZE / 2) {
        uint32_t item = ir_query_in(ir, QUERY_LOCAL_ID, TYPE_I64, 0);
        uint32_t index = ir_binary_with(ir, OP_AND, TYPE_I64, item, 1);
        return ir_binary(ir, OP_ADD, TYPE_I64, base,
                         ir_binary_with(ir, OP_MULTIPLY, TYPE_I64, index, 8));
    }
    return kind < 50 ? ir_binary_with(ir, OP_ADD, TYPE_I64, base, offset)
                     : ir_advance(ir, base, offset);
}

static void add_access(generator *self, opcode op)
{
    value_type type = (value_type)below(self, TYPE_I64 + 1);
    uint32_t size = program_type_size(type), length = size * (1 + below(self, OBJECT_SIZE / size));
    instruction step = {op, .type = type, .alignment = size};
    step.a = any_address(self, op == OP_COPY ? length : size, size);
    step.b = op == OP_COPY ? any_address(self, length, size) : any_value(self);
    step.c = ir_constant(&self->ir, length);
    if (op == OP_LOAD)
        assign(self, ir_convert(&self->ir, below(self, 2) ? SpvOpUConvert : SpvOpSConvert, TYPE_I64,
                                type, ir_compute(&self->ir, step)));
    else
        ir_emit(&self->ir, step);
}

static uint32_t any_test(generator *self)
{
    uint32_t a = any_value(self),
             test = ir_binary(&self->ir, OP_LESS, TYPE_I64, a, any_value(self));
    if (below(self, 2))
        return test;
    test = ir_convert(&self->ir, SpvOpUConvert, TYPE_I32, TYPE_I8, test);
    return ir_binary_with(&self->ir, OP_NOT_EQUAL, TYPE_I32,
                          ir_binary_with(&self->ir, OP_AND, TYPE_I32, test, 1), 0);
}

/* Memory keeps only whole bytes as unwritten, so these keep to whole bytes too. */
static uint32_t any_result(generator *self)
{
    ir_builder *ir = &self->ir;
    uint32_t a = any_value(self), b = any_value(self);
    value_type narrow = (value_type)below(self, TYPE_I64);
    switch (below(self, 6)) {
    case 0:
        return ir_binary(ir, OP_XOR, TYPE_I64, a, b);
    case 1:
        return ir_binary_with(ir, OP_AND, TYPE_I64, a, below(self, 2) ? -1 : 0xff00);
    case 2:
        return ir_convert(ir, below(self, 2) ? SpvOpUConvert : SpvOpSConvert, TYPE_I64, narrow,
                          ir_convert(ir, SpvOpUConvert, narrow, TYPE_I64, a));
    case 3:
        return ir_select(ir, TYPE_I64, any_test(self), a, b);
    case 4:
        return below(self, 4) ? a : ir_defined_if(ir, TYPE_I64, a, b, CAUSE_WIDE_SHIFT);
    default:
        return ir_shift(ir, SpvOpShiftRightLogical, TYPE_I64, a, 8);
    }
}

static void add_call(generator *self)
{
    ir_builder *ir = &self->ir;
    if (self->function + 1 == FUNCTIONS)
        return;
    uint32_t arguments[] = {self->pointers[below(self, POINTERS)], 0};
    arguments[1] = any_value(self);
    instruction call = {OP_CALL, .a = ir_gather(ir, arguments, 2), .b = 2, .c = 1};
    call.immediate = self->function + 1 + below(self, FUNCTIONS - self->function - 1);
    assign(self, ir_compute(ir, call));
}

static uint32_t declare(generator *self, uint32_t object)
{
    return ir_compute(&self->ir,
                      (instruction){OP_PRIVATE, true, TYPE_POINTER, .immediate = object});
}

/* The last pointer gets another's value by way of memory, as a reference does. */
static void pass_pointer(generator *self)
{
    ir_emit(&self->ir, (instruction){OP_STORE, .type = TYPE_POINTER, .a = self->holder,
                                     .b = self->pointers[below(self, POINTERS)]});
    ir_emit(&self->ir, (instruction){OP_LOAD, .type = TYPE_POINTER, .a = self->holder,
                                     .result = self->pointers[POINTERS - 1]});
}

static void add_return(generator *self)
{
    ir_emit(&self->ir, (instruction){OP_RETURN, .a = any_value(self), .b = 1});
}

static void add_statements(generator *self, uint32_t count, uint32_t depth);

static void add_control(generator *self, uint32_t depth)
{
    ir_builder *ir = &self->ir;
    if (below(self, 3) == 0) {
        ir_loop loop = ir_begin_loop(ir, ir_constant(ir, below(self, 4)));
        assign(self, loop.index);
        add_statements(self, 4, depth + 1);
        ir_end_loop(ir, loop);
        return;
    }
    uint32_t otherwise = ir_label(ir), end = ir_label(ir);
    ir_jump_if_zero(ir, any_test(self), otherwise);
    if (below(self, 3) == 0)
        ir_move(ir, TYPE_POINTER, self->pointers[POINTERS - 1], any_address(self, OBJECT_SIZE, 1));
    add_statements(self, 2, depth + 1);
    if (below(self, 6) == 0)
        add_return(self);
    ir_jump(ir, end);
    ir_place_label(ir, otherwise);
    add_statements(self, below(self, 3), depth + 1);
    ir_place_label(ir, end);
}

static void add_statements(generator *self, uint32_t count, uint32_t depth)
{
    static const opcode accesses[] = {OP_LOAD, OP_LOAD, OP_STORE, OP_STORE, OP_STORE, OP_COPY};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t kind = below(self, 50);
        self->ir.place.line++;
        if (kind < 24)
            add_access(self, accesses[kind / 4]);
        else if (kind < 34)
            assign(self, any_result(self));
        else if (kind < 39)
            add_call(self);
        else if (kind < 42)
            pass_pointer(self);
        else if (kind < 43)
            declare(self, self->objects[below(self, 2)]);
        else if (depth < 2)
            add_control(self, depth);
    }
}

static uint32_t add_object(generator *self, address_space space, bool has_initial)
{
    static const data_type *const types[] = {NULL, &word_type, &padded_type};
    program_object object = {"v", .space = space, .size = OBJECT_SIZE, .type = &word_type};
    if (space == SPACE_PRIVATE)
        object.type = types[below(self, 3)];
    object.initial = has_initial ? IR_NEW(&self->ir, uint8_t, OBJECT_SIZE) : NULL;
    for (int i = 0; has_initial && i < OBJECT_SIZE; i++)
        object.initial[i] = (uint8_t)below(self, 256);
    IR_ADD(&self->ir, self->ir.code->objects, object);
    return (uint32_t)self->ir.code->objects.count - 1;
}

/* Each function takes a pointer and a number, and gives a number. */
static void add_function(generator *self)
{
    ir_builder *ir = &self->ir;
    ir_begin(ir);
    self->pointers[0] = ir_register(ir);
    uint32_t number = ir_register(ir);
    ir_end_parameters(ir);
    for (int i = 0; i < VARIABLES; i++)
        ir_move(ir, TYPE_I64, self->variables[i] = ir_register(ir),
                i ? i == 1 ? ir_query_in(ir, QUERY_LOCAL_ID, TYPE_I64, 0) : ir_constant(ir, i)
                  : number);
    for (int i = 0; i < 2; i++) {
        self->objects[i] = add_object(
            self, SPACE_PRIVATE, below(self, 4) > 0 && (self->function || i || below(self, 2)));
        self->pointers[1 + i] = declare(self, self->objects[i]);
    }
    self->holder = declare(self, add_object(self, SPACE_PRIVATE, false));
    if (self->function == 0 && below(self, 2))
        self->holder = ir_advance(ir, self->pointers[1], 8); /* as in a frame of PTX */
    self->pointers[3] = ir_address(ir, pointer_make(below(self, 20) ? BUFFER : TABLE, 0));
    ir_move(ir, TYPE_POINTER, self->pointers[4] = ir_register(ir), self->pointers[1]);
    add_statements(self, 1 + below(self, 12), 0);
    for (int i = 0; self->function == 0 && i < VARIABLES; i++)
        ir_emit(ir, (instruction){OP_STORE, .type = TYPE_I64, .a = self->pointers[0],
                                  .b = self->variables[i], .stores_padding = true});
    add_return(self);
    program_function function = {.name = "f", .is_library = self->function && below(self, 2)};
    ir_simplify(ir, false);
    ir_finish(ir, &function);
    IR_ADD(ir, ir->code->functions, function);
}

static void generate(kernel_module *module, uint64_t seed, arena *mem)
{
    static const data_type pointer = {DATA_POINTER, 8, .element = &word_type};
    static kernel_parameter parameters[] = {{"p", .type = &pointer},
                                            {"n", .type = &wide_type, .first_register = 1}};
    jmp_buf escape;
    error_info err;
    if (setjmp(escape))
        fail_msg("%s", err.message);
    generator self = {{&module->code, mem, &err, &escape, INFINITY, {1}}, seed};
    add_object(&self, SPACE_GLOBAL, false);
    add_object(&self, SPACE_CONSTANT, true);
    for (; self.function < FUNCTIONS; self.function++)
        add_function(&self);
    IR_ADD(&self.ir, module->kernels, (kernel_entry){"k", .parameters = {parameters, 2}});
}

/* Each byte that is loaded or stored, since a copy may be made in smaller pieces. */
typedef struct {
    uint32_t events[MOST_EVENTS], count;
    machine_stop stop;
    uint32_t fault, line; /* of the first fault */
} trace;

/* The line of the user's code that an instruction is or is called from. */
static uint32_t user_line(const launch *kernel, const machine_plan *plan, const machine *item)
{
    const machine_request *request = machine_last_request(item);
    const instruction *step = request->step;
    uint32_t context = machine_context(item), function = request->function;
    while (kernel->code.functions.items[function].is_library)
        step = machine_caller(plan, &context, &function);
    return step->line;
}

static void note_access(trace *seen, machine *item, const machine_request *request, uint32_t line)
{
    uint64_t bits = 0;
    for (uint32_t i = 0; i < request->size; i++) {
        uint32_t place = (uint32_t)request->offset + i;
        machine_value stored = request->operands[0];
        uint32_t byte = !request->is_write          ? 0x100
                        : stored.unwritten >> i & 1 ? 0x101
                                                    : (uint8_t)(stored.bits >> 8 * i);
        bits |= (uint64_t)(uint8_t)(place * 37 + line) << 8 * i;
        assert_true(seen->count < MOST_EVENTS);
        seen->events[seen->count++] = line << 16 | place << 9 | byte;
    }
    machine_answer(item, (machine_value){(int64_t)bits}, false);
}

static void run(const kernel_module *module, uint32_t id, trace *seen, arena *mem)
{
    launch_argument arguments[] = {{pointer_make(BUFFER, 0)}, {(int64_t)id - 1}};
    launch kernel = {module->code,
                     module->kernels.items,
                     {1, {4, 1, 1}, {4, 1, 1}, 1},
                     .arguments = {arguments, 2}};
    const machine_plan *plan = machine_plan_create(&kernel.code, &kernel, mem);
    machine *item = machine_create(plan, mem);
    machine_start(item, 0, id);
    const machine_request *request;
    seen->count = seen->fault = seen->line = 0;
    while ((request = machine_run(item, &(int64_t){INT32_MAX}))->stop <= WANTS_STORE)
        note_access(seen, item, request, user_line(&kernel, plan, item));
    seen->stop = request->stop;
    if (request->stop != FINISHED) {
        seen->fault = request->fault.kind;
        seen->line = user_line(&kernel, plan, item);
    }
}

static size_t count_steps(const program *code, opcode op)
{
    size_t count = 0;
    for (size_t f = 0; f < code->functions.count; f++)
        for (uint32_t at = 0; at < code->functions.items[f].length; at++)
            count += code->functions.items[f].code[at].op == op;
    return count;
}

/* Where a piece of a copy is a fault, the smaller pieces before it may have been made. A copy finds
 * a misaligned address before an unwritten value, and a store finds it after. */
static bool traces_agree(const trace *plain, const trace *optimized)
{
    uint32_t slack = plain->stop == FINISHED ? 0 : sizeof(int64_t) - 1;
    bool is_swapped = plain->fault == FAULT_MISALIGNED && optimized->fault == FAULT_USE_IN_STORE;
    return plain->stop == optimized->stop && (plain->fault == optimized->fault || is_swapped) &&
           plain->line == optimized->line && optimized->count - plain->count <= slack &&
           memcmp(plain->events, optimized->events, plain->count * sizeof *plain->events) == 0;
}

static void random_programs_keep_their_accesses_and_faults(void **state)
{
    (void)state;
    const char *given = getenv("PHASECHECK_OPTIMIZER_COUNT");
    uint64_t count = given ? strtoull(given, NULL, 10) : 400, finished = 0, promoted = 0;
    trace *traces = test_malloc(2 * sizeof *traces);
    for (uint64_t seed = 0; seed < count; seed++) {
        arena *mem = arena_create(NULL);
        kernel_module plain = {0}, optimized = {0};
        error_info err;
        generate(&plain, seed, mem);
        generate(&optimized, seed, mem);
        if (!verify_module(&plain, mem, &err) || !optimizer_run(&optimized, INFINITY, mem, &err) ||
            !verify_module(&optimized, mem, &err))
            fail_msg("seed %llu: %s", (unsigned long long)seed, err.message);
        promoted += count_steps(&optimized.code, OP_PRIVATE) == 0;
        for (uint32_t id = 0; id < 4; id++) {
            run(&plain, id, &traces[0], mem);
            run(&optimized, id, &traces[1], mem);
            if (!traces_agree(&traces[0], &traces[1]))
                fail_msg(
                    "seed %llu, item %u: fault %u on line %u after %u bytes, or %u on %u after %u",
                    (unsigned long long)seed, id, traces[0].fault, traces[0].line, traces[0].count,
                    traces[1].fault, traces[1].line, traces[1].count);
            finished += traces[0].stop == FINISHED;
        }
        arena_destroy(mem);
    }
    test_free(traces);
    assert_in_range(finished, count, 4 * count - count / 4);
    assert_in_range(promoted, count / 4, count - count / 10);
}

static void a_passed_deadline_is_an_error(void **state)
{
    (void)state;
    arena *mem = arena_create(NULL);
    kernel_module module = {0};
    error_info err = {0};
    generate(&module, 1, mem);
    assert_false(optimizer_run(&module, 0, mem, &err));
    assert_int_equal(err.code, ERROR_TIMEOUT);
    arena_destroy(mem);
}

static void lack_of_memory_is_an_error(void **state)
{
    (void)state;
    bool ok = false;
    for (size_t room = 0; !ok; room += 4096) {
        memory_budget budget = {SIZE_MAX};
        arena *mem = arena_create(&budget);
        kernel_module module = {0};
        error_info err = {0};
        generate(&module, 2, mem);
        budget.limit = budget.used + room;
        ok = optimizer_run(&module, INFINITY, mem, &err);
        assert_true(ok ? room > 0 : err.code == ERROR_MEMORY);
        arena_destroy(mem);
        assert_int_equal(budget.used, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_keep_their_accesses_and_faults),
        cmocka_unit_test(a_passed_deadline_is_an_error),
        cmocka_unit_test(lack_of_memory_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
