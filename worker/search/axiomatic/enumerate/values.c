#include "worker/search/axiomatic/enumerate/values.h"

#include "worker/search/axiomatic/paths/formula.h"

/* A formula's state is the highest of its operands'. */
enum { KNOWN, OVERFLOWED, OPEN, VISITING };

bool values_create(value_solver *solver, const search_space *space, arena *mem)
{
    *solver = (value_solver){
        .space = space,
        .formulas = ARENA_NEW(mem, formula, space->max_formulas),
        .constraints = ARENA_NEW(mem, constraint, space->max_constraints),
        .of_event = ARENA_NEW(mem, uint32_t, space->max_events),
        .sources = ARENA_NEW(mem, uint32_t, space->max_events),
        .memos = ARENA_NEW(mem, formula_memo, space->max_formulas),
        .stack = ARENA_NEW(mem, uint32_t, space->max_formulas + 1),
        .cyclic = ARENA_NEW(mem, uint32_t, space->max_events),
        .guessed = ARENA_NEW(mem, uint32_t, space->max_events),
    };
    return solver->formulas && solver->constraints && solver->of_event && solver->sources &&
           solver->memos && solver->stack && solver->cyclic && solver->guessed;
}

/* The formulas that one takes its value from. Returns how many. */
static int inputs_of(const value_solver *solver, uint32_t index, uint32_t inputs[3])
{
    const formula *node = &solver->formulas[index];
    if (node->known)
        return 0;
    if (node->op != OP_LOAD) {
        inputs[0] = node->a;
        inputs[1] = node->b;
        inputs[2] = node->c;
        return opcode_has(node->op, OPCODE_IN_LITMUS) ? 2 : 3;
    }
    if (solver->sources[node->a] == NO_INDEX)
        return 0;
    inputs[0] = inputs[1] = solver->of_event[solver->sources[node->a]];
    return 1;
}

/* An input that is still being visited lies on a cycle with its user, which leaves both open. */
static void settle(value_solver *solver, uint32_t index, const uint32_t *inputs, int count)
{
    const formula *node = &solver->formulas[index];
    formula_memo *memo = &solver->memos[index];
    if (count == 0) {
        memo->state = node->known || memo->guess ? KNOWN : OPEN;
        memo->value = memo->guess ? solver->space->thin_air.items[memo->guess - 1] : node->value;
        return;
    }
    const formula_memo *a = &solver->memos[inputs[0]];
    const formula_memo *b = &solver->memos[inputs[1]];
    uint8_t worst = a->state > b->state ? a->state : b->state;
    if (count == 3 && solver->memos[inputs[2]].state > worst)
        worst = solver->memos[inputs[2]].state;
    memo->state = worst == VISITING ? OPEN : worst;
    memo->value = a->value;
    if (worst == KNOWN && count == 3)
        memo->value = formula_apply(node, a->value, b->value, solver->memos[inputs[2]].value);
    if (worst == KNOWN && count == 2 &&
        !program_compute(node->op, node->type, a->value, b->value, &memo->value)) {
        memo->state = OVERFLOWED;
        solver->overflow = node->origin;
    }
}

/* Uses an explicit stack, because a chain of formulas can be as long as the program. */
static const formula_memo *evaluate(value_solver *solver, uint32_t root)
{
    formula_memo *memos = solver->memos;
    size_t depth = 0;
    if (memos[root].stamp != solver->stamp)
        solver->stack[depth++] = root;
    while (depth > 0) {
        assert(!COSTLY_CHECKS || depth <= solver->space->max_formulas);
        uint32_t index = solver->stack[depth - 1];
        memos[index].stamp = solver->stamp;
        memos[index].state = VISITING;
        uint32_t inputs[3];
        int count = memos[index].guess ? 0 : inputs_of(solver, index, inputs);
        if (count > 0 && memos[inputs[0]].stamp != solver->stamp) {
            solver->stack[depth++] = inputs[0];
        } else if (count > 1 && memos[inputs[1]].stamp != solver->stamp) {
            solver->stack[depth++] = inputs[1];
        } else if (count > 2 && memos[inputs[2]].stamp != solver->stamp) {
            solver->stack[depth++] = inputs[2];
        } else {
            settle(solver, index, inputs, count);
            depth--;
        }
    }
    return &memos[root];
}

int64_t values_compute(value_solver *solver, uint32_t index)
{
    return evaluate(solver, index)->value;
}

bool values_admit(value_solver *solver, uint32_t first, uint32_t end)
{
    solver->stamp++;
    for (const constraint *each = solver->constraints + first; each < solver->constraints + end;
         each++) {
        const formula_memo *memo = evaluate(solver, each->formula);
        if (memo->state == KNOWN && (memo->value == each->value) != each->equal)
            return false;
    }
    return true;
}

static bool reaches_itself(value_solver *solver, uint32_t read)
{
    size_t depth = 0;
    solver->stamp++;
    solver->stack[depth++] = read;
    while (depth > 0) {
        uint32_t inputs[3];
        for (int i = inputs_of(solver, solver->stack[--depth], inputs); i-- > 0;) {
            if (inputs[i] == read)
                return true;
            if (solver->memos[inputs[i]].stamp != solver->stamp)
                solver->stack[depth++] = inputs[i];
            solver->memos[inputs[i]].stamp = solver->stamp;
        }
    }
    return false;
}

static void find_cyclic_reads(value_solver *solver)
{
    uint32_t open_count = 0;
    for (uint32_t i = 0; i < solver->formula_count; i++)
        if (solver->formulas[i].op == OP_LOAD && evaluate(solver, i)->state == OPEN)
            solver->cyclic[open_count++] = i;
    solver->cyclic_count = 0;
    for (uint32_t i = 0; i < open_count; i++)
        if (reaches_itself(solver, solver->cyclic[i]))
            solver->cyclic[solver->cyclic_count++] = solver->cyclic[i];
}

static bool is_listed(const value_solver *solver, int64_t value)
{
    for (size_t i = 0; i < solver->space->thin_air.count; i++)
        if (solver->space->thin_air.items[i] == value)
            return true;
    return false;
}

/* False if the guesses so far cannot be part of a solution. Gives a read that still needs one. */
static bool guesses_fit(value_solver *solver, uint32_t *open_read)
{
    if (!values_admit(solver, 0, solver->constraint_count))
        return false;
    *open_read = NO_INDEX;
    for (uint32_t i = solver->cyclic_count; i-- > 0;) {
        uint32_t read = solver->cyclic[i];
        const formula_memo *taken = evaluate(solver, read);
        const formula_memo *written =
            evaluate(solver, solver->of_event[solver->sources[solver->formulas[read].a]]);
        if (taken->state == OPEN)
            *open_read = read;
        else if (written->state == OVERFLOWED || !is_listed(solver, taken->value) ||
                 (written->state == KNOWN && written->value != taken->value))
            return false;
    }
    return true;
}

static bool take_next_guess(value_solver *solver)
{
    for (; solver->guessed_count > 0; solver->guessed_count--) {
        formula_memo *last = &solver->memos[solver->guessed[solver->guessed_count - 1]];
        if (last->guess++ < solver->space->thin_air.count)
            return true;
        last->guess = 0;
    }
    return false;
}

void values_forget(value_solver *solver)
{
    while (solver->guessed_count > 0)
        solver->memos[solver->guessed[--solver->guessed_count]].guess = 0;
}

values_answer values_attempt(value_solver *solver, uint32_t attempt)
{
    if (attempt > 0 && !take_next_guess(solver))
        return VALUES_EXHAUSTED;
    solver->stamp++;
    if (solver->is_direct)
        return VALUES_SOLVED;
    if (attempt == 0)
        find_cyclic_reads(solver);
    if (solver->cyclic_count > 0 && solver->space->thin_air.count == 0)
        return VALUES_EXHAUSTED;
    for (uint32_t open_read = 0; solver->cyclic_count > 0;) {
        if (!guesses_fit(solver, &open_read))
            return VALUES_REJECTED;
        if (open_read == NO_INDEX)
            break;
        solver->guessed[solver->guessed_count++] = open_read;
        solver->memos[open_read].guess = 1;
    }
    for (uint32_t i = 0; i < solver->formula_count; i++) {
        if (!solver->formulas[i].known && evaluate(solver, i)->state == OVERFLOWED)
            return VALUES_OVERFLOW;
        assert(!COSTLY_CHECKS || solver->formulas[i].known || solver->memos[i].state == KNOWN);
    }
    return VALUES_SOLVED;
}
