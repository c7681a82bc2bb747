/* Lowers functions, each after those that it calls. */
#include "worker/front/ptx/private.h"
#include "worker/ir/live_sets.h"

static void declare(ptx_reader *self, uint32_t index)
{
    const ptx_variable *variable = &self->variables.items[index];
    bool is_private =
        variable->space == STATE_LOCAL ||
        (variable->space == STATE_PARAMETER && (variable->is_array || variable->is_address_taken));
    if (!is_private || !variable->is_used || !variable->size || variable->pointer != NO_INDEX)
        return;
    for (uint32_t i = 0; i < variable->piece_count; i++)
        declare(self, variable->first_piece + i);
    if (!variable->piece_count)
        ir_compute(self->ir, (instruction){.op = OP_PRIVATE,
                                           .update = true,
                                           .type = TYPE_POINTER,
                                           .immediate = ptx_object_of(self, index)});
}

void ptx_declare_variables(ptx_reader *self, const ptx_function *function)
{
    for (size_t i = 0; i < function->variables.count; i++)
        declare(self, function->variables.items[i]);
}

void ptx_take_parameter(ptx_reader *self, uint32_t variable, uint32_t value)
{
    const ptx_variable *parameter = &self->variables.items[variable];
    if (parameter->is_address_taken)
        ptx_store(self, parameter->type->held, ptx_variable_pointer(self, (ptx_place){variable, 0}),
                  1, 0, value);
    else
        ir_move(self->ir, parameter->type->held, ptx_register_number(self, parameter->reg), value);
}

/* The parameters take the first registers, in their order. */
static void begin_function(ptx_reader *self, const ptx_function *function)
{
    for (size_t i = 0; i < function->parameters.count + function->results.count; i++) {
        bool is_result = i >= function->parameters.count;
        ptx_variable *each =
            &self->variables
                 .items[is_result ? function->results.items[i - function->parameters.count]
                                  : function->parameters.items[i]];
        if (!each->type)
            ptx_fail(self, ERROR_UNSUPPORTED, "the parameter `%.200s` is not supported",
                     each->name);
        if (each->is_array)
            each->pointer = ir_register(self->ir);
        else if (!is_result)
            ir_register(self->ir);
    }
    ir_end_parameters(self->ir);
    ptx_declare_variables(self, function);
    for (uint32_t i = 0; i < function->parameters.count; i++)
        if (!self->variables.items[function->parameters.items[i]].is_array)
            ptx_take_parameter(self, function->parameters.items[i], i);
}

/* A register of PTX starts with no value, and one of the bytecode with 0. So those that some path
 * reads before it writes them are made unwritten first. */
static void clear_registers(ptx_reader *self, program_function *function, uint32_t parameters)
{
    ir_builder *ir = self->ir;
    flow_graph graph;
    live_sets sets = {function, &graph};
    if (!flow_build(&graph, function, ir->mem) || !live_sets_solve(&sets, ir->mem))
        ir_allocated(ir, NULL);
    LIST(instruction) code = {0};
    const instruction *first = function->code;
    for (uint32_t reg = parameters; reg < function->register_count; reg++)
        if (live_sets_at_start(&sets, reg))
            PTX_ADD(self, code,
                    (instruction){OP_UNDEFINED, .type = TYPE_I64, .result = reg,
                                  .line = first->line, .column = first->column,
                                  .file = first->file});
    size_t added = code.count;
    for (uint32_t i = 0; added && i < function->length; i++) {
        instruction step = function->code[i];
        step.immediate += opcode_jumps(step.op) ? (int64_t)added : 0;
        PTX_ADD(self, code, step);
    }
    function->code = added ? code.items : function->code;
    function->length += (uint32_t)added;
}

static void lower_body(ptx_reader *self, uint32_t index)
{
    ir_builder *ir = self->ir;
    const ptx_function *function = &self->functions.items[index];
    self->function = index;
    self->carry = self->selector = NO_INDEX;
    self->at = function->at;
    ir->place = ptx_function_place(self, function);
    ir_begin(ir);
    if (function->is_kernel)
        ptx_begin_kernel(self, function, &self->module->kernels.items[function->kernel]);
    else
        begin_function(self, function);
    for (uint32_t i = 0; i < function->statement_count; i++) {
        const ptx_statement *statement = &self->statements.items[function->first_statement + i];
        ptx_locate(self, statement);
        ptx_lower_statement(self, statement);
    }
    ptx_return(self, false);
    ir_simplify(ir, false);
    program_function *made = &ir->code->functions.items[function->index];
    ir_finish(ir, made);
    clear_registers(self, made, ir->body.parameter_registers);
}

static void visit(ptx_reader *self, uint32_t index, uint32_t depth);

static void visit_callee(ptx_reader *self, ptx_function *caller, uint32_t index, uint32_t depth)
{
    const ptx_function *callee = &self->functions.items[index];
    if (!callee->is_defined || callee->is_kernel || depth == PTX_MAX_CALL_DEPTH)
        return;
    visit(self, index, depth + 1);
    caller->may_exit |= callee->may_exit;
    if (callee->visit == FUNCTION_DONE && callee->height >= caller->height)
        caller->height = callee->height + 1;
}

static void visit_callees(ptx_reader *self, ptx_function *function, uint32_t depth)
{
    for (uint32_t i = 0; i < function->statement_count; i++) {
        const ptx_statement *statement = &self->statements.items[function->first_statement + i];
        function->may_exit |= ptx_is(statement, "exit");
        if (!ptx_is(statement, "call"))
            continue;
        ptx_call call = ptx_call_of(self, statement);
        if (call.function != NO_INDEX)
            visit_callee(self, function, call.function, depth);
        for (size_t k = 0;
             call.target->kind == ARGUMENT_REGISTER && k < self->indirect_targets.count; k++) {
            uint32_t target = self->indirect_targets.items[k];
            ir_step(self->ir);
            if (ptx_call_fits(self, &call, &self->functions.items[target]))
                visit_callee(self, function, target, depth);
        }
    }
}

static void visit(ptx_reader *self, uint32_t index, uint32_t depth)
{
    static const instruction no_code[] = {{.op = OP_UNREACHABLE}, {.op = OP_RETURN}};
    program *code = self->ir->code;
    ptx_function *function = &self->functions.items[index];
    if (function->visit != FUNCTION_UNSEEN)
        return;
    function->visit = FUNCTION_OPEN;
    visit_callees(self, function, depth);
    function->index = (uint32_t)code->functions.count;
    program_function made = {.name = ptx_demangle(self, function->name).name,
                             .is_library = ptx_is_library(self, function)};
    PTX_ADD(self, code->functions, made);
    const error_info *problem = ptx_try(self, lower_body, index);
    function->problem = function->problem ? function->problem : problem;
    function->visit = FUNCTION_DONE;
    if (!function->problem)
        return;
    made.code = no_code;
    made.length = sizeof no_code / sizeof *no_code;
    made.register_count = (uint32_t)(function->parameters.count + function->results.count) + 1;
    made.problem = function->problem;
    code->functions.items[function->index] = made;
}

void ptx_lower_function(ptx_reader *self, uint32_t function)
{
    visit(self, function, 0);
}
