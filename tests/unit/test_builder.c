/* The builder serves a front end that has none of the SPIR-V reader's state. */
#include "worker/interp/machine.h"
#include "worker/ir/builder/builder.h"
#include "worker/ir/builder/rewrite.h"
#include "worker/ir/verify.h"

#include <math.h>
#include <stdarg.h>

#include <cmocka.h>

/* for (i = 0, sum = 0; i < count; i++) sum += i * i; and then object 0 = sum. */
static void build_sum_of_squares(ir_builder *ir, program_function *function)
{
    ir_begin(ir);
    uint32_t count = ir_register(ir);
    ir_end_parameters(ir);
    uint32_t sum = ir_register(ir);
    ir_move(ir, TYPE_I32, sum, ir_constant(ir, 0));
    ir_loop loop = ir_begin_loop(ir, count);
    uint32_t square = ir_binary(ir, OP_MULTIPLY, TYPE_I32, loop.index, loop.index);
    ir_binary(ir, OP_XOR, TYPE_I32, square, sum); /* which nothing reads */
    ir_move(ir, TYPE_I32, sum, ir_binary(ir, OP_ADD, TYPE_I32, sum, square));
    ir_end_loop(ir, loop);
    ir->place.line = 9;
    ir_emit(ir, (instruction){OP_STORE, .type = TYPE_I32, .a = ir_address(ir, pointer_make(0, 0)),
                              .b = sum});
    ir_simplify(ir, false);
    ir_finish(ir, function);
}

/* False if the builder took its way out. */
static bool build(kernel_module *module, double deadline, arena *mem, error_info *err)
{
    jmp_buf escape;
    if (setjmp(escape))
        return false;
    ir_builder ir = {&module->code, mem, err, &escape, deadline};
    IR_ADD(&ir, module->code.objects, (program_object){"out", .size = 4});
    IR_ADD(&ir, module->code.functions, (program_function){0});
    IR_ADD(&ir, module->kernels, (kernel_entry){"sum_of_squares"});
    build_sum_of_squares(&ir, module->code.functions.items);
    return true;
}

static void move_to_line(const void *line, instruction *step)
{
    step->line = *(const uint32_t *)line;
}

static void a_rewrite_leaves_the_original_as_it_was(void **state)
{
    (void)state;
    arena *mem = arena_create(NULL);
    kernel_module module = {0};
    error_info err;
    assert_true(build(&module, INFINITY, mem, &err));
    program copy = module.code;
    assert_true(rewrite_instructions(&copy, move_to_line, &(uint32_t){77}, mem));
    for (size_t f = 0; f < module.code.functions.count; f++) {
        for (uint32_t at = 0; at < module.code.functions.items[f].length; at++) {
            assert_int_equal(copy.functions.items[f].code[at].line, 77);
            assert_int_not_equal(module.code.functions.items[f].code[at].line, 77);
        }
    }
    arena_destroy(mem);
}

static void a_built_function_verifies_and_runs(void **state)
{
    (void)state;
    arena *mem = arena_create(NULL);
    kernel_module module = {0};
    error_info err;
    assert_true(build(&module, INFINITY, mem, &err) && verify_module(&module, mem, &err));
    for (size_t f = 0; f < module.code.functions.count; f++)
        for (uint32_t at = 0; at < module.code.functions.items[f].length; at++)
            assert_int_not_equal(module.code.functions.items[f].code[at].op, OP_XOR);

    launch kernel = {module.code,
                     module.kernels.items,
                     {1, {1, 1, 1}, {1, 1, 1}, 1},
                     .arguments = {&(launch_argument){5}, 1}};
    machine *item = machine_create(machine_plan_create(&kernel.code, &kernel, mem), mem);
    machine_start(item, 0, 0);
    const machine_request *request = machine_run(item, &(int64_t){1000});
    assert_int_equal(request->stop, WANTS_STORE);
    assert_int_equal(request->operands[0].bits, 0 + 1 + 4 + 9 + 16);
    assert_int_equal(request->step->line, 9);
    arena_destroy(mem);
}

static void a_passed_deadline_leaves_through_the_escape(void **state)
{
    (void)state;
    arena *mem = arena_create(NULL);
    error_info err = {0};
    assert_false(build(&(kernel_module){0}, 0, mem, &err));
    assert_int_equal(err.code, ERROR_TIMEOUT);
    arena_destroy(mem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_built_function_verifies_and_runs),
        cmocka_unit_test(a_rewrite_leaves_the_original_as_it_was),
        cmocka_unit_test(a_passed_deadline_leaves_through_the_escape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
