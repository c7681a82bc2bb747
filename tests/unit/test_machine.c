/* The interpreter, on bytecode that is written by hand. */
#include "worker/interp/machine.h"
#include "worker/ir/image.h"
#include "worker/ir/number.h"
#include "worker/ir/scalar.h"

#include <setjmp.h>
#include <spirv/unified1/spirv.h>
#include <stdarg.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define CODE(...)                                                                                  \
    {                                                                                              \
        (const instruction[]){__VA_ARGS__}, COUNT(((const instruction[]){__VA_ARGS__})), REGISTERS \
    }
#define SET(to, value)                                                                             \
    {                                                                                              \
        OP_CONSTANT, .result = (to), .immediate = (value)                                          \
    }
#define ADDRESS(to, object)                                                                        \
    {                                                                                              \
        OP_ADDRESS, .result = (to), .immediate = (object)                                          \
    }
#define DECLARE(to, object)                                                                        \
    {                                                                                              \
        OP_PRIVATE, true, .result = (to), .immediate = (object)                                    \
    }
#define BINARY(op, to, left, right)                                                                \
    {                                                                                              \
        op, .type = TYPE_I32, .result = (to), .a = (left), .b = (right)                            \
    }
#define APPLY(function, to, left, right)                                                           \
    {                                                                                              \
        OP_FUNCTION, .type = TYPE_I32, .operand_type = TYPE_I32, .result = (to), .a = (left),      \
                     .b = (right), .c = (left), .immediate = (function)                            \
    }
#define OFFSET(to, pointer, index)                                                                 \
    {                                                                                              \
        OP_OFFSET, .result = (to), .a = (pointer), .b = (index), .immediate = 4                    \
    }
#define LOAD(to, pointer) BINARY(OP_LOAD, to, pointer, 0)
#define STORE(pointer, value) BINARY(OP_STORE, 0, pointer, value)
#define JUMP(target)                                                                               \
    {                                                                                              \
        OP_JUMP, .immediate = (target)                                                             \
    }
#define UNLESS(test, target)                                                                       \
    {                                                                                              \
        OP_JUMP_IF_ZERO, .a = (test), .immediate = (target)                                        \
    }
#define CALL(function)                                                                             \
    {                                                                                              \
        OP_CALL, .immediate = (function)                                                           \
    }
#define ITEM_ID(to)                                                                                \
    {                                                                                              \
        OP_QUERY, .result = (to), .immediate = QUERY_LOCAL_LINEAR_ID                               \
    }
#define BARRIER                                                                                    \
    {                                                                                              \
        .op = OP_BARRIER                                                                           \
    }
#define RETURN                                                                                     \
    {                                                                                              \
        .op = OP_RETURN                                                                            \
    }

enum { REGISTERS = 16, PLENTY = 10000 };
enum { GLOBAL, LOCAL, PRIVATE, TABLE, ENDLESS, PICTURE };

typedef struct {
    arena *mem;
    launch kernel;
    kernel_entry entry;
    const machine_plan *plan;
} rig;

static int set_up(void **state)
{
    static uint8_t table[8] = {1, 0, 0, 0, 2};
    static const data_type plane = {DATA_IMAGE, .count = 2};
    static program_object objects[] = {
        {"global", .space = SPACE_GLOBAL, .size = 16},
        {"local", .space = SPACE_LOCAL, .size = 16},
        {"private", .space = SPACE_PRIVATE, .size = 16},
        {"table", .initial = table, .space = SPACE_CONSTANT, .size = 8},
        {"endless", .initial = table, .space = SPACE_CONSTANT, .size = 8, .is_open = true,
         .is_unbounded = true},
        {"picture", .size = 16, .type = &plane, .image = {2, 2, 1, CL_R, CL_FLOAT, 4}},
    };
    arena *mem = arena_create(NULL);
    rig *self = *state = ARENA_NEW(mem, rig, 1);
    self->mem = mem;
    self->kernel = (launch){.code.objects = {objects, COUNT(objects)},
                            .kernel = &self->entry,
                            .sizes = {1, {8, 1, 1}, {4, 1, 1}, 2}};
    return 0;
}

static int tear_down(void **state)
{
    arena_destroy(((rig *)*state)->mem);
    return 0;
}

static machine *another(rig *self, uint32_t item)
{
    machine *made = machine_create(self->plan, self->mem);
    assert_non_null(made);
    machine_start(made, 0, item);
    return made;
}

static machine *start(rig *self, program_function *functions, size_t count)
{
    self->kernel.code.functions.items = functions;
    self->kernel.code.functions.count = count;
    self->plan = machine_plan_create(&self->kernel.code, &self->kernel, self->mem);
    assert_non_null(self->plan);
    return another(self, 0);
}

static const machine_request *expect(machine *item, machine_stop stop)
{
    int64_t fuel = PLENTY;
    const machine_request *request = machine_run(item, &fuel);
    assert_int_equal(request->stop, stop);
    return request;
}

static void answer(machine *item, int64_t bits)
{
    machine_answer(item, (machine_value){bits, NO_INDEX}, false);
}

static void shared_accesses_stop_and_resume(void **state)
{
    program_function code = CODE(ADDRESS(1, GLOBAL), SET(2, 3), OFFSET(3, 1, 2), LOAD(4, 3),
                                 BINARY(OP_ADD, 5, 4, 2), STORE(1, 5), RETURN);
    machine *item = start(*state, &code, 1);
    const machine_request *load = expect(item, WANTS_LOAD);
    assert_true(load->object == GLOBAL && load->offset == 12 && load->size == 4 && !load->is_write);
    assert_ptr_equal(load->step, &code.code[3]);
    answer(item, 0x12fffffffbLL);
    assert_int_equal(expect(item, WANTS_STORE)->operands[0].bits, -2);
    expect(item, FINISHED);
}

static void a_restart_forgets_the_last_item(void **state)
{
    program_function code = CODE(SET(1, 1), BINARY(OP_ADD, 2, 2, 1), ADDRESS(3, GLOBAL),
                                 STORE(3, 2), {OP_PRIVATE, .result = 4, .immediate = PRIVATE},
                                 LOAD(5, 4), STORE(4, 1), STORE(3, 5), RETURN);
    machine *item = start(*state, &code, 1);
    for (int round = 0; round < 2; round++) {
        assert_int_equal(expect(item, WANTS_STORE)->operands[0].bits, 1);
        assert_int_equal(expect(item, FAULT_NOTICED)->fault.origin, PRIVATE);
        assert_int_equal(expect(item, WANTS_STORE)->operands[0].unwritten, 0);
        machine_start(item, 1, 1);
    }
}

static void every_space_has_bounds(void **state)
{
    const int64_t indexes[] = {-1, 4, 1LL << 38, INT64_MIN};
    for (uint32_t object = GLOBAL; object <= TABLE; object++) {
        for (size_t i = 0; i < COUNT(indexes); i++) {
            program_function code = CODE(ADDRESS(1, object), SET(2, indexes[i]), OFFSET(3, 1, 2),
                                         LOAD(4, 3), UNLESS(4, 5), STORE(3, 4), RETURN);
            machine *item = start(*state, &code, 1);
            assert_int_equal(expect(item, FAULT_OUT_OF_BOUNDS)->fault.object, object);
            assert_true(expect(item, FAULT_OUT_OF_BOUNDS)->fault.is_write);
            expect(item, FINISHED);
        }
    }
}

static void null_and_constant_memory_take_no_writes(void **state)
{
    program_function code = CODE(STORE(0, 0), ADDRESS(1, TABLE), STORE(1, 0), RETURN);
    machine *item = start(*state, &code, 1);
    assert_int_equal(expect(item, FAULT_OUT_OF_BOUNDS)->fault.object, NO_INDEX);
    assert_int_equal(expect(item, FAULT_OUT_OF_BOUNDS)->fault.object, TABLE);
}

static void an_open_input_is_followed_through_private_memory(void **state)
{
    program_function code =
        CODE(ADDRESS(1, ENDLESS), SET(2, 5), OFFSET(3, 1, 2), LOAD(4, 3), DECLARE(5, PRIVATE),
             STORE(5, 4), LOAD(6, 5), BARRIER, UNLESS(6, 9), OFFSET(7, 5, 6), STORE(7, 2), RETURN);
    machine *item = start(*state, &code, 1);
    expect(item, WANTS_BARRIER);
    assert_true(!machine_open_branch(item) && !machine_open_address(item));
    expect(item, FINISHED);
    assert_int_equal(machine_register(item, 6), 2);
    assert_ptr_equal(machine_open_branch(item), &code.code[8]);
    assert_ptr_equal(machine_open_address(item), &code.code[10]);
}

static void unwritten_bytes_spread_only_where_they_matter(void **state)
{
    static const struct {
        instruction step;
        int64_t operand;
        uint8_t before, after;
    } cases[] = {
        {BINARY(OP_AND, 4, 2, 3), 0, 0xf, 0},
        {BINARY(OP_AND, 4, 2, 3), 0xff00, 0xf, 0x2},
        {BINARY(OP_OR, 4, 2, 3), 0xff, 0x3, 0x2},
        {APPLY(SpvOpShiftLeftLogical, 4, 2, 3), 8, 0x9, 0x2},
        {APPLY(SpvOpShiftRightLogical, 4, 2, 3), 4, 0x2, 0x3},
        {APPLY(SpvOpShiftRightArithmetic, 4, 2, 3), 24, 0x8, 0xf},
        {BINARY(OP_ADD, 4, 2, 3), 0x100, 0x1, 0x1},
        {BINARY(OP_ADD, 4, 2, 3), 1, 0x1, 0x3},
        {BINARY(OP_MULTIPLY, 4, 2, 3), 0, 0xf, 0},
        {BINARY(OP_MULTIPLY, 4, 2, 3), 3, 0x2, 0xe},
        {APPLY(SpvOpUMod, 4, 2, 3), 256, 0xe, 0},
        {APPLY(SpvOpIEqual, 4, 2, 3), 1, 0xe, 0},
        {APPLY(SpvOpIEqual, 4, 2, 3), 0, 0xe, 0x1},
        {APPLY(SpvOpSDiv, 4, 2, 3), 3, 0x1, 0xf},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        program_function code = CODE(ADDRESS(1, LOCAL), LOAD(2, 1), SET(3, cases[i].operand),
                                     cases[i].step, STORE(1, 4), RETURN);
        machine *item = start(*state, &code, 1);
        expect(item, WANTS_LOAD);
        machine_answer(item, (machine_value){0, LOCAL, cases[i].before}, false);
        machine_value stored = expect(item, WANTS_STORE)->operands[0];
        assert_int_equal(stored.unwritten, cases[i].after);
        assert_int_equal(stored.origin, cases[i].after ? LOCAL : NO_INDEX);
    }
}

static void a_value_may_be_put_together_bit_by_bit(void **state)
{
    for (int shifts = 31; shifts <= 32; shifts++) {
        program_function code = CODE({OP_UNDEFINED, .result = 1}, SET(2, 1), SET(3, shifts),
                                     APPLY(SpvOpShiftLeftLogical, 1, 1, 2), BINARY(OP_ADD, 4, 4, 2),
                                     BINARY(OP_EQUAL, 5, 4, 3), UNLESS(5, 3), UNLESS(1, 8), RETURN);
        expect(start(*state, &code, 1), shifts == 32 ? FINISHED : FAULT_NOTICED);
    }
}

static void a_copy_keeps_unwritten_bytes_and_their_origin(void **state)
{
    program_function code =
        CODE(ADDRESS(1, LOCAL), DECLARE(2, PRIVATE), ADDRESS(3, GLOBAL), SET(4, 6),
             {OP_COPY, .type = TYPE_I32, .a = 2, .b = 1, .c = 4},
             {OP_COPY, .type = TYPE_I32, .a = 3, .b = 2, .c = 4}, LOAD(5, 2), UNLESS(5, 8), RETURN);
    machine *item = start(*state, &code, 1);
    expect(item, WANTS_LOAD);
    machine_answer(item, (machine_value){7, LOCAL, 0xc}, false);
    assert_int_equal(expect(item, WANTS_LOAD)->size, 2);
    answer(item, 9);
    assert_int_equal(expect(item, WANTS_STORE)->operands[0].unwritten, 0xc);
    const machine_request *rest = expect(item, WANTS_STORE);
    assert_true(rest->offset == 4 && rest->size == 2 && rest->operands[0].bits == 9);
    assert_int_equal(expect(item, FAULT_NOTICED)->fault.origin, LOCAL);
    expect(item, FINISHED);
}

static void a_spin_through_a_call_repeats_its_state_hash(void **state)
{
    program_function code[] = {
        CODE(ADDRESS(1, GLOBAL), {OP_CALL, .result = 2, .a = 1, .b = 1, .c = 1, .immediate = 1},
             SET(3, 5), BINARY(OP_EQUAL, 4, 2, 3), UNLESS(4, 1), STORE(1, 2), RETURN),
        CODE(DECLARE(2, PRIVATE), LOAD(1, 0), STORE(2, 1), {OP_RETURN, .a = 1, .b = 1}),
    };
    machine *item = start(*state, code, COUNT(code));
    expect(item, WANTS_LOAD);
    uint64_t first = machine_state_hash(item);
    assert_int_not_equal(first, 0);
    answer(item, 3);
    expect(item, WANTS_LOAD);
    assert_int_equal(machine_state_hash(item), first);
    answer(item, 5);
    expect(item, WANTS_STORE);
    assert_int_equal(machine_state_hash(item), 0);
}

static void progress_changes_the_state_hash(void **state)
{
    program_function in_register[] = {
        CODE(SET(1, 1), BINARY(OP_ADD, 2, 2, 1), CALL(1), JUMP(1), RETURN), CODE(BARRIER, RETURN)};
    program_function in_memory[] = {CODE(DECLARE(3, PRIVATE), SET(1, 1), STORE(3, 1), LOAD(2, 3),
                                         BINARY(OP_ADD, 2, 2, 1), STORE(3, 2), CALL(1), JUMP(3),
                                         RETURN),
                                    CODE(BARRIER, RETURN)};
    for (int i = 0; i < 2; i++) {
        machine *item = start(*state, i ? in_memory : in_register, 2);
        expect(item, WANTS_BARRIER);
        uint64_t first = machine_state_hash(item);
        expect(item, WANTS_BARRIER);
        assert_int_not_equal(machine_state_hash(item), first);
    }
}

static void fuel_ends_an_empty_loop(void **state)
{
    program_function code = CODE(JUMP(0), RETURN);
    machine *item = start(*state, &code, 1);
    expect(item, OUT_OF_FUEL);
    uint64_t first = machine_state_hash(item);
    expect(item, OUT_OF_FUEL);
    assert_true(first != 0 && machine_state_hash(item) == first);
}

static uint64_t iterations_at_barrier(machine *item)
{
    expect(item, WANTS_BARRIER);
    return machine_iterations(item);
}

static void a_barrier_in_another_iteration_differs(void **state)
{
    /* for (i = 0;; i++) if (i == id) barrier(); with the header placed last. */
    program_function code[] = {CODE(ITEM_ID(1), SET(2, 1), JUMP(5), CALL(1),
                                    BINARY(OP_ADD, 3, 3, 2), BINARY(OP_EQUAL, 4, 3, 1),
                                    UNLESS(4, 4), JUMP(3), RETURN),
                               CODE(BARRIER, RETURN)};
    uint64_t first = iterations_at_barrier(start(*state, code, COUNT(code)));
    assert_int_not_equal(iterations_at_barrier(another(*state, 1)), first);
    assert_int_equal(iterations_at_barrier(another(*state, 0)), first);
}

static void loops_that_were_left_do_not_count(void **state)
{
    /* for (;;) { for (i = 0; i != id; i++) if (0) barrier(); barrier(); } */
    program_function code =
        CODE(ITEM_ID(1), SET(2, 1), SET(3, 0), BINARY(OP_NOT_EQUAL, 4, 3, 1), UNLESS(4, 9),
             BINARY(OP_ADD, 3, 3, 2), UNLESS(0, 3), BARRIER, JUMP(3), BARRIER, JUMP(2), RETURN);
    machine *quick = start(*state, &code, 1);
    machine *slow = another(*state, 3);
    for (int round = 0; round < 3; round++)
        assert_int_equal(iterations_at_barrier(quick), iterations_at_barrier(slow));
}

static void a_context_leads_back_through_its_calls(void **state)
{
    program_function code[] = {CODE(CALL(1), CALL(2), CALL(1), RETURN),
                               CODE(CALL(2), CALL(2), RETURN), CODE(BARRIER, RETURN)};
    const int outer[] = {0, 0, 1, 2, 2};
    const int inner[] = {0, 1, -1, 0, 1};
    machine *item = start(*state, code, COUNT(code));
    const machine_plan *plan = ((rig *)*state)->plan;
    for (size_t i = 0; i < COUNT(outer); i++) {
        uint32_t function = expect(item, WANTS_BARRIER)->function;
        uint32_t context = machine_context(item);
        assert_int_equal(function, 2);
        if (inner[i] >= 0)
            assert_ptr_equal(machine_caller(plan, &context, &function), &code[1].code[inner[i]]);
        assert_ptr_equal(machine_caller(plan, &context, &function), &code[0].code[outer[i]]);
        assert_true(function == 0 && !machine_caller(plan, &context, &function));
    }
}

static void a_scan_gives_each_item_its_own_sum(void **state)
{
    program_function code = CODE(ITEM_ID(1),
                                 {OP_COLLECTIVE, OP_ADD, TYPE_I32, .result = 2, .a = 1,
                                  .immediate = COLLECTIVE_EXCLUSIVE_SCAN},
                                 RETURN);
    machine *items[4] = {start(*state, &code, 1)};
    for (uint32_t i = 0; i < COUNT(items); i++)
        expect(items[i] = another(*state, i), WANTS_COLLECTIVE);
    machine_collective(items, COUNT(items));
    for (int i = 0; i < 4; i++) {
        expect(items[i], FINISHED);
        assert_int_equal(machine_register(items[i], 2), i * (i - 1) / 2);
    }
}

static void an_image_blends_with_its_border_and_has_bounds(void **state)
{
    program_function code = CODE(
        ADDRESS(0, PICTURE), SET(1, number_bits(2, TYPE_F32)), SET(2, number_bits(1.5, TYPE_F32)),
        SET(4, SAMPLER_ADDRESS_CLAMP | SAMPLER_FILTER_LINEAR),
        {OP_IMAGE_READ, .type = TYPE_F32, .operand_type = TYPE_F32, .result = 5, .b = 1, .c = 4},
        SET(9, 2), {OP_IMAGE_WRITE, .type = TYPE_F32, .b = 9, .c = 5}, RETURN);
    machine *item = start(*state, &code, 1);
    assert_int_equal(expect(item, WANTS_LOAD)->offset, 12);
    answer(item, number_bits(6, TYPE_F32));
    assert_int_equal(expect(item, FAULT_OUT_OF_BOUNDS)->fault.object, PICTURE);
    expect(item, FINISHED);
    assert_int_equal(machine_register(item, 5), number_bits(3, TYPE_F32));
}

static void a_litmus_thread_marks_loops_and_never_wraps(void **state)
{
    rig *self = *state;
    program_function code = CODE(
        ADDRESS(1, 0), {.op = OP_LOOP_ENTER}, {OP_LOAD, .type = TYPE_INTEGER, .result = 2, .a = 1},
        {OP_ADD, .type = TYPE_INTEGER, .result = 3, .a = 2, .b = 2}, UNLESS(2, 7),
        {OP_MOVE, .result = 4, .a = 2}, {OP_LOOP_REPEAT, .immediate = 2}, RETURN);
    program test = {.objects = {&(program_object){"x", TYPE_INTEGER, 1}, 1},
                    .functions = {&code, 1},
                    .threads = {&(program_thread){"P0"}, 1}};
    self->plan = machine_plan_create(&test, NULL, self->mem);
    machine *thread = another(self, 0);
    expect(thread, WANTS_LOOP_MARK);
    expect(thread, WANTS_LOAD);
    uint64_t unseen = machine_state_hash(thread);
    answer(thread, 1);
    expect(thread, WANTS_LOOP_MARK);
    expect(thread, WANTS_LOAD);
    assert_int_equal(machine_state_hash(thread), unseen);
    answer(thread, INT64_MAX);
    expect(thread, FAULT_OVERFLOW);
}

static void groups_at_an_edge_are_smaller(void **state)
{
    (void)state;
    launch_sizes sizes = {2, {10, 5, 1}, {4, 2, 1}, 2};
    assert_int_equal(launch_group_count(&sizes), 9);
    assert_int_equal(launch_group_size(&sizes, 8), 2);
    result_item ids;
    launch_locate(&sizes, 5, 3, &ids);
    assert_true(ids.global_id[0] == 9 && ids.global_id[1] == 3 && ids.sub_group == 1);
}

static void elements_are_named_as_in_the_source(void **state)
{
    arena *mem = ((rig *)*state)->mem;
    data_type real = {DATA_SCALAR, 4};
    data_type pair = {DATA_VECTOR, 8, .count = 2, .element = &real};
    data_type row = {DATA_ARRAY, 24, .count = 3, .element = &pair};
    data_member members[] = {{"count", 0, &real}, {"at", 8, &row}};
    data_type record = {DATA_STRUCT, 32, .count = 2, .members = members};
    program_object object = {"list", .is_array = true, .size = 64, .type = &record};
    assert_string_equal(launch_element_name(&object, 52, 4, mem), "list[1].at[1].y");
    assert_string_equal(launch_element_name(&object, 8, 8, mem), "list[0].at[0]");
    assert_string_equal(launch_element_name(&object, 0, 8, mem), "list[0]");
    assert_string_equal(launch_element_name(&object, -32, 4, mem), "list[-1].count");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(shared_accesses_stop_and_resume),
        TEST(a_restart_forgets_the_last_item),
        TEST(every_space_has_bounds),
        TEST(null_and_constant_memory_take_no_writes),
        TEST(an_open_input_is_followed_through_private_memory),
        TEST(unwritten_bytes_spread_only_where_they_matter),
        TEST(a_value_may_be_put_together_bit_by_bit),
        TEST(a_copy_keeps_unwritten_bytes_and_their_origin),
        TEST(a_spin_through_a_call_repeats_its_state_hash),
        TEST(progress_changes_the_state_hash),
        TEST(fuel_ends_an_empty_loop),
        TEST(a_barrier_in_another_iteration_differs),
        TEST(loops_that_were_left_do_not_count),
        TEST(a_context_leads_back_through_its_calls),
        TEST(a_scan_gives_each_item_its_own_sum),
        TEST(an_image_blends_with_its_border_and_has_bounds),
        TEST(a_litmus_thread_marks_loops_and_never_wraps),
        TEST(groups_at_an_edge_are_smaller),
        TEST(elements_are_named_as_in_the_source),

    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
