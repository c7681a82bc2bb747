#include "worker/ir/builder/call_graph.h"

enum { DEEPEST_CALL = 256 };

static const error_info *call_problem(ir_builder *self, ir_call call, bool is_recursive)
{
    error_info *problem = IR_NEW(self, error_info, 0);
    source_pos at = ir_position(self, call.place);
    if (is_recursive)
        error_set(problem, ERROR_UNSUPPORTED, at, "this call of %s is recursive, which %s",
                  self->code->functions.items[call.function].name,
                  self->code->family == FAMILY_PTX ? "is not supported" : "OpenCL does not allow");
    else
        error_set(problem, ERROR_LIMIT, at, "calls are nested more than %d deep", DEEPEST_CALL);
    return problem;
}

/* A problem in library code has no line, and so belongs at the call. */
static const error_info *passed_on(ir_builder *self, const error_info *problem, ir_call call)
{
    if (!problem || problem->at.line || !call.place.line)
        return problem;
    error_info *moved = ir_allocated(self, arena_copy(self->mem, problem, 1, sizeof *problem));
    moved->at = ir_position(self, call.place);
    return moved;
}

static void visit(ir_builder *self, ir_call_node *nodes, ir_call_node *node, uint32_t depth)
{
    if (node->visit != CALLS_UNSEEN)
        return;
    node->visit = CALLS_OPEN;
    for (size_t i = 0; i < node->calls.count && !node->problem; i++) {
        ir_call call = node->calls.items[i];
        ir_call_node *callee = &nodes[call.function];
        if (callee->visit == CALLS_OPEN || depth + callee->height >= DEEPEST_CALL) {
            node->problem = call_problem(self, call, callee->visit == CALLS_OPEN);
            break;
        }
        visit(self, nodes, callee, depth + 1);
        if (self->code->family != FAMILY_PTX)
            node->problem = passed_on(self, callee->problem, call);
        if (callee->dimensions > node->dimensions)
            node->dimensions = callee->dimensions;
        if (callee->height >= node->height)
            node->height = callee->height + 1;
    }
    node->visit = CALLS_CHECKED;
}

/* No usable kernel runs a function that has a problem, but all must verify. */
static void empty_function(const ir_builder *self, program_function *function,
                           const ir_call_node *node)
{
    static const instruction code[] = {{.op = OP_UNREACHABLE}, {.op = OP_RETURN}};
    function->code = code;
    function->length = sizeof code / sizeof *code;
    function->register_count = node->parameter_registers + 1;
    function->problem = self->code->family == FAMILY_PTX ? node->problem : NULL;
}

void ir_check_calls(ir_builder *self, ir_call_node *nodes)
{
    for (size_t i = 0; i < self->code->functions.count; i++) {
        visit(self, nodes, &nodes[i], 0);
        if (nodes[i].problem)
            empty_function(self, &self->code->functions.items[i], &nodes[i]);
    }
}
