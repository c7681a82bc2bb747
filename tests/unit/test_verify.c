/* The verifier accepts a small module and a small litmus test, and refuses each way of breaking
 * them, with a message that says where and why. */
#include "worker/ir/fault.h"
#include "worker/ir/verify.h"

#include <setjmp.h>
#include <spirv/unified1/spirv.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define LIST_OF(array)                                                                             \
    {                                                                                              \
        array, COUNT(array)                                                                        \
    }

/* Each instruction of the kernel, and of the litmus test, by name. */
enum {
    ADDRESS,
    PRIVATE,
    QUERY,
    FUNCTION,
    DEFINED_IF,
    UNDEFINED,
    UPDATE,
    EXCHANGE,
    BRANCH,
    BARRIER,
    SHUFFLE,
    COPY,
    CALL,
    RETURN,
    KERNEL_LENGTH
};
enum { ENTER, LOCATION, LOAD, LEAVE, BODY, MEET, REPEAT, EXIT, END, THREAD_LENGTH };

typedef struct {
    instruction kernel[KERNEL_LENGTH], callee[4], leaf[2], thread[THREAD_LENGTH];
    program_function functions[3], thread_functions[1];
    program_object objects[3], locations[2];
    undefined_source sources[1];
    kernel_parameter parameters[1];
    kernel_entry kernels[1];
    program_thread threads[1];
    const char *labels[1];
    uint8_t zeros[16];
    data_type type;
    kernel_module module;
    program litmus;
} sample;

static void make_sample(sample *s)
{
    *s = (sample){
        .kernel = {{OP_ADDRESS, .type = TYPE_POINTER, .result = 1},
                   {OP_PRIVATE, .type = TYPE_POINTER, .result = 2, .immediate = 1},
                   {OP_QUERY, .result = 3, .immediate = QUERY_OBJECT_SIZE},
                   {OP_FUNCTION, .result = 3, .immediate = SpvOpUDiv},
                   {OP_DEFINED_IF, .result = 3, .origin = ORIGIN_FIRST_SOURCE},
                   {OP_UNDEFINED, .result = 4, .immediate = 3},
                   {OP_UPDATE, OP_MAX, .order = ORDER_RELAXED, .alignment = 4,
                    .result_unused = true},
                   {OP_COMPARE_EXCHANGE, .order = ORDER_RELAXED, .result = 4},
                   {OP_JUMP_IF_ZERO, .a = 5, .immediate = QUERY, .line = 7},
                   {OP_BARRIER, .order = ORDER_ACQ_REL, .group = SCOPE_WORK_GROUP},
                   {OP_COLLECTIVE, .immediate = COLLECTIVE_SHUFFLE, .group = SCOPE_SUB_GROUP,
                    .origin = ORIGIN_FIRST_SOURCE},
                   {OP_ASYNC_COPY, .c = 3, .immediate = 4, .group = SCOPE_WORK_GROUP},
                   {OP_CALL, .result = 5, .a = 4, .b = 2, .c = 1, .immediate = 1},
                   {OP_RETURN}},
        .callee = {{OP_CALL, .immediate = 2},
                   {OP_JUMP_IF_ZERO, .immediate = 3},
                   {OP_RETURN, .b = 1},
                   {OP_RETURN, .b = 1}},
        .leaf = {{OP_MOVE}, {OP_RETURN}},
        .thread = {{OP_LOOP_ENTER},
                   {OP_ADDRESS},
                   {OP_LOAD},
                   {OP_JUMP_IF_ZERO, .immediate = EXIT},
                   {OP_LOOP_BODY},
                   {OP_BARRIER},
                   {OP_LOOP_REPEAT, .immediate = LOCATION},
                   {OP_LOOP_EXIT},
                   {OP_RETURN}},
        .functions = {{s->kernel, KERNEL_LENGTH, 6, "k"}, {s->callee, 4, 2}, {s->leaf, 2, 1}},
        .thread_functions = {{s->thread, THREAD_LENGTH, 1}},
        .objects = {{.space = SPACE_GLOBAL}, {.space = SPACE_PRIVATE}, {.view_of = 1}},
        .locations = {{"x", TYPE_INTEGER, 2, 0, .initial = s->zeros},
                      {"y", TYPE_INTEGER, 1, 2, .initial = s->zeros}},
        .parameters = {{.type = &s->type, .first_register = 5}},
        .sources = {{CAUSE_DIVISION_BY_ZERO}},
        .kernels = {{.parameters = LIST_OF(s->parameters)}},
        .module = {{"k.cl", .objects = LIST_OF(s->objects), .functions = LIST_OF(s->functions),
                    .undefined_sources = LIST_OF(s->sources)},
                   LIST_OF(s->kernels)},
        .litmus = {"t.litmus", .objects = LIST_OF(s->locations),
                   .functions = LIST_OF(s->thread_functions), .threads = LIST_OF(s->threads),
                   .barrier_labels = LIST_OF(s->labels), .location_count = 3},
    };
    for (size_t i = 0; i < THREAD_LENGTH; i++)
        s->thread[i].type = i == LOCATION ? TYPE_POINTER : TYPE_INTEGER;
}

static bool verify(const sample *s, error_info *err)
{
    arena *mem = arena_create(NULL);
    bool is_valid = verify_module(&s->module, mem, err) && verify_litmus(&s->litmus, mem, err);
    arena_destroy(mem);
    return is_valid;
}

/* It also mends the sample. */
static void assert_refused(sample *s, const char *change, const char *words)
{
    error_info err = {0};
    if (verify(s, &err) || !strstr(err.message, words))
        fail_msg("after `%s`, expected \"%s\" in \"%s\"", change, words, err.message);
    assert_int_equal(err.code, ERROR_SYSTEM);
    make_sample(s);
}

#define BREAK(change, words) (s.change, assert_refused(&s, #change, words))

static void the_samples_are_valid(void **state)
{
    (void)state;
    sample s;
    error_info err = {0};
    make_sample(&s);
    if (!verify(&s, &err))
        fail_msg("%s", err.message);
}

static void a_failure_names_the_instruction_and_its_line(void **state)
{
    (void)state;
    sample s;
    error_info err;
    make_sample(&s);
    s.kernel[BRANCH].a = 6;
    assert_false(verify(&s, &err));
    assert_string_equal(err.message,
                        VERIFY_FAILURE " in function 0 k, at instruction 8 (jump_if_zero): it "
                                       "reads a register that the function lacks");
    assert_string_equal(err.at.file, "k.cl");
    assert_int_equal(err.at.line, 7);
}

static void opcodes_and_registers_are_in_range(void **state)
{
    (void)state;
    sample s;
    make_sample(&s);
    BREAK(kernel[QUERY].op = OPCODE_COUNT, "no such instruction");
    BREAK(kernel[QUERY].op = OP_MIN, "no such instruction");
    BREAK(kernel[QUERY].op = OP_LOOP_BODY, "no such instruction");
    BREAK(kernel[QUERY].op = OP_DIVIDE, "no such instruction");
    BREAK(thread[LOAD].op = OP_SELECT, "no such instruction");
    BREAK(kernel[QUERY].file = 1, "no such source file");
    BREAK(kernel[FUNCTION].b = 6, "reads a register");
    BREAK(kernel[COPY].c = 4, "reads a register");
    BREAK(kernel[CALL].b = UINT32_MAX, "reads a register");
    BREAK(kernel[EXCHANGE].result = 5, "writes a register");
    BREAK(kernel[CALL].c = 2, "writes a register");
}

static void immediates_are_in_range(void **state)
{
    (void)state;
    sample s;
    make_sample(&s);
    BREAK(kernel[BRANCH].immediate = KERNEL_LENGTH, "(jump_if_zero): its immediate");
    BREAK(kernel[BRANCH].immediate = -1, "(jump_if_zero): its immediate");
    BREAK(kernel[ADDRESS].immediate = 3, "(address): its immediate");
    BREAK(kernel[PRIVATE].immediate = 0, "(private): its immediate");
    BREAK(kernel[QUERY].immediate = QUERY_COUNT, "(query): its immediate");
    BREAK(kernel[FUNCTION].immediate = SpvOpLoad, "(function): its immediate");
    BREAK(kernel[UNDEFINED].immediate = 4, "(undefined): its immediate");
    BREAK(kernel[SHUFFLE].immediate = COLLECTIVE_COUNT, "(collective): its immediate");
    BREAK(kernel[COPY].immediate = 0, "(async_copy): its immediate");
    BREAK(kernel[CALL].immediate = 3, "(call): its immediate");
    BREAK(kernel[BARRIER].immediate = 1, "(barrier): its immediate");
    BREAK(thread[MEET].immediate = 1, "(barrier): its immediate");
    BREAK(kernel[CALL] = ((instruction){OP_UNREACHABLE, .immediate = STOP_FIRST_ASSERTION}),
          "(unreachable): its immediate");
}

static void types_and_qualifiers_suit_the_instruction(void **state)
{
    (void)state;
    sample s;
    make_sample(&s);
    BREAK(kernel[QUERY].type = TYPE_F64 + 1, "no such type");
    BREAK(kernel[FUNCTION].operand_type = TYPE_F64 + 1, "no such type");
    BREAK(kernel[ADDRESS].type = TYPE_I64, "not that of a pointer");
    BREAK(kernel[QUERY].type = TYPE_INTEGER, "unbounded integers");
    BREAK(thread[LOAD].type = TYPE_I32, "unbounded integers");
    BREAK(kernel[UPDATE].order = ORDER_COUNT, "no such order");
    BREAK(kernel[EXCHANGE].failure_order = ORDER_COUNT, "no such order");
    BREAK(kernel[UPDATE].scope = SCOPE_COUNT, "no such order or scope");
    BREAK(kernel[BARRIER].regions = 8, "no such region");
    BREAK(kernel[COPY].order = ORDER_RELAXED, "only an access");
    BREAK(kernel[UPDATE].order = ORDER_NONE, "has no order");
    BREAK(kernel[UPDATE].alignment = 6, "alignment");
    BREAK(kernel[UPDATE].alignment_lead = 4, "alignment");
    BREAK(kernel[BARRIER].group = SCOPE_DEVICE, "can meet");
    BREAK(kernel[UPDATE].update = OP_LOAD, "combines no values");
    BREAK(kernel[DEFINED_IF].origin++, "its origin");
    BREAK(kernel[SHUFFLE].origin = 0, "its origin");
    BREAK(kernel[EXCHANGE].result_unused = true, "drop its result");
}

static void functions_end_and_calls_match(void **state)
{
    (void)state;
    sample s;
    make_sample(&s);
    BREAK(functions[2].length = 0, "function 2: it has no code");
    BREAK(functions[0].length--, "must end in a return");
    BREAK(callee[3].b = 2, "another return");
    BREAK(kernel[CALL].c = 0, "than the callee gives");
    BREAK(functions[1].register_count = 1, "than the callee has");
    BREAK(leaf[0] = ((instruction){OP_CALL, .immediate = 2}),
          "function 2, at instruction 0 (call): the call is recursive");
    BREAK(callee[0].immediate = 0, "the call is recursive");
}

static void loop_marks_nest(void **state)
{
    (void)state;
    sample s;
    make_sample(&s);
    BREAK(thread[ENTER].op = OP_FENCE, "do not nest");
    BREAK(thread[EXIT].op = OP_FENCE, "(return): the loop marks do not nest");
    BREAK(thread[LEAVE].immediate = END, "do not nest");
    BREAK(thread[REPEAT].immediate = ENTER, "different loops open");
    BREAK(thread[REPEAT].immediate = EXIT, "jumps back exactly");
    BREAK(thread[REPEAT].op = OP_JUMP, "jumps back exactly");
}

static void tables_are_consistent(void **state)
{
    (void)state;
    sample s;
    make_sample(&s);
    BREAK(objects[0].size = 1ULL << 39, "object 0: a pointer");
    BREAK(objects[1].space = SPACE_PRIVATE + 1, "object 1: there is no such address space");
    BREAK(objects[2].view_of = 4, "object 2: it is a view");
    BREAK(objects[2].view_of = 3, "object 2: it is a view");
    BREAK(sources[0].cause = CAUSE_NO_BARRIER, "undefined source 0");
    BREAK(sources[0].file = 1, "undefined source 0");
    BREAK(kernels[0].function = 3, "kernel 0: there is no such function");
    BREAK(parameters[0].type = NULL, "kernel 0: a parameter");
    BREAK(parameters[0].first_register = 6, "kernel 0: a parameter");
    BREAK(parameters[0].variable = 4, "kernel 0: a parameter");
    BREAK(locations[1].initial = NULL, "object 1: it has no integers");
    BREAK(locations[1].first_location = 1, "object 1: its locations");
    BREAK(litmus.location_count = 4, "location 3");
    BREAK(threads[0].function = 1, "thread 0");
}

static void each_opcode_is_in_the_table(void **state)
{
    (void)state;
    for (int op = 0; op < OPCODE_COUNT; op++) {
        assert_non_null(opcode_table[op].name);
        assert_true(opcode_has(op, OPCODE_IN_LITMUS | OPCODE_IN_KERNEL | OPCODE_COMBINES));
        assert_int_equal(opcode_has(op, OPCODE_BINARY), opcode_table[op].sign != NULL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_samples_are_valid),
        cmocka_unit_test(a_failure_names_the_instruction_and_its_line),
        cmocka_unit_test(opcodes_and_registers_are_in_range),
        cmocka_unit_test(immediates_are_in_range),
        cmocka_unit_test(types_and_qualifiers_suit_the_instruction),
        cmocka_unit_test(functions_end_and_calls_match),
        cmocka_unit_test(loop_marks_nest),
        cmocka_unit_test(tables_are_consistent),
        cmocka_unit_test(each_opcode_is_in_the_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
