/* The relations `data`, `addr` and `ctrl`: from a read to each event whose value, address or
 * presence mentions it. They are syntactic, so `r - r` still depends on r. And `casdep`: from a
 * read to that of a compare-exchange whose expected value mentions it. */
#include "worker/search/axiomatic/enumerate/pre_execution.h"
#include "worker/search/axiomatic/paths/formula.h"

#include <string.h>

static int operand_count(const formula *node)
{
    if (!opcode_has(node->op, OPCODE_IN_LITMUS))
        return 3;
    return opcode_has(node->op, OPCODE_BINARY) ? 2 : node->op == OP_MOVE;
}

/* Relates each read that a formula mentions to the events in [from, to). It borrows the solver's
 * stack and stamps, which hold nothing between choices. */
static void relate(pre_execution *self, dependency_kind kind, uint32_t root, uint32_t from,
                   uint32_t to)
{
    value_solver *solver = &self->values;
    size_t depth = 0;
    solver->stamp++;
    solver->stack[depth++] = root;
    while (depth > 0) {
        const formula *node = &solver->formulas[solver->stack[--depth]];
        if (node->op == OP_LOAD)
            set_add_range(self->graph.dependencies[kind] + matrix_row(self->graph.shape, node->a),
                          from, to);
        uint32_t operands[] = {node->a, node->b, node->c};
        for (int i = operand_count(node); i-- > 0;) {
            if (solver->memos[operands[i]].stamp != solver->stamp)
                solver->stack[depth++] = operands[i];
            solver->memos[operands[i]].stamp = solver->stamp;
        }
    }
}

/* `old` is what a compare-exchange read, which in a kernel may be joined from several events. */
static void relate_comparison(pre_execution *self, const formula *test, uint32_t old)
{
    const formula *node = &self->values.formulas[old];
    if (node->op == OP_LOAD && self->events[node->a].origin == test->origin) {
        relate(self, DEPENDS_COMPARISON, test->b, node->a, node->a + 1);
    } else if (node->op == FORMULA_SPLICE) {
        relate_comparison(self, test, node->a);
        relate_comparison(self, test, node->b);
    }
}

/* A branch within one operand does not control the other. */
static void drop_unsequenced_control(pre_execution *self)
{
    matrix_shape shape = self->graph.shape;
    for (uint32_t read = self->thread_starts[0]; read < shape.events; read++) {
        if (!self->events[read].rank)
            continue;
        word *row = self->graph.dependencies[DEPENDS_CONTROL] + matrix_row(shape, read);
        EACH_IN (shape, later, row)
            if (!event_is_sequenced(&self->events[read], &self->events[later]))
                set_flip(row, later);
    }
}

void pre_execution_fill_dependencies(pre_execution *self)
{
    for (int kind = 0; kind < DEPENDS_COUNT; kind++)
        memset(self->graph.dependencies[kind], 0, matrix_size(self->graph.shape) * sizeof(word));
    for (uint32_t i = 0; i < self->values.formula_count; i++) {
        const formula *node = &self->values.formulas[i];
        if (node->op == OP_EQUAL && node->origin && node->origin->op == OP_COMPARE_EXCHANGE)
            relate_comparison(self, node, node->a);
    }
    for (uint32_t t = 0; t < self->graph.thread_count; t++) {
        const thread_path *path = self->paths[t];
        uint32_t first_formula = self->formula_starts[t];
        uint32_t first = self->thread_starts[t];
        for (uint32_t i = 0; i < path->events.count; i++) {
            const path_event *step = &path->events.items[i];
            relate(self, DEPENDS_ADDRESS, first_formula + step->offset, first + i, first + i + 1);
            if (step->what.kind == EVENT_WRITE)
                relate(self, DEPENDS_DATA, first_formula + step->value, first + i, first + i + 1);
        }
        for (size_t i = 0; i < path->branches.count; i++)
            relate(self, DEPENDS_CONTROL, first_formula + path->branches.items[i].test,
                   first + path->branches.items[i].first_event, self->thread_starts[t + 1]);
    }
    drop_unsequenced_control(self);
}
