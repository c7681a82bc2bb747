/* Keeps a thread from forking on what it already knows, as when it tests one register against
 * several values. Missing an implication costs only time: the search checks every constraint. */
#include "worker/search/axiomatic/paths/tracer.h"

#include "common/base/deadline.h"

enum { LOOK_DEPTH = 4, LOOK_BACK = 256 };

bool tracer_allocated(tracer *run, bool ok)
{
    if (!ok && !run->failed)
        run->failed = run->stopped = !error_no_memory(run->err);
    return ok;
}

bool tracer_in_time(tracer *run)
{
    if (!run->failed && !deadline_check(run->rules->deadline, run->err))
        run->failed = run->stopped = true;
    return !run->failed;
}

uint32_t tracer_add(tracer *run, formula value)
{
    bool added = run->path.formulas.count < NO_INDEX / 2 &&
                 LIST_ADD(run->scratch, run->path.formulas, value);
    return tracer_allocated(run, added) ? (uint32_t)run->path.formulas.count - 1 : 0;
}

uint32_t tracer_constant(tracer *run, int64_t value)
{
    return value ? tracer_add(run, (formula){OP_CONSTANT, .known = true, .value = value}) : 0;
}

uint32_t tracer_compute(tracer *run, const instruction *origin, opcode op, value_type type,
                        uint32_t a, uint32_t b)
{
    const formula *left = &run->path.formulas.items[a];
    const formula *right = &run->path.formulas.items[b];
    formula result = {op, type, .a = a, .b = b, .origin = origin};
    result.known = left->known && right->known &&
                   program_compute(op, type, left->value, right->value, &result.value);
    return tracer_add(run, result);
}

uint32_t tracer_choose(tracer *run, uint32_t options)
{
    const path_choice *made = path_choose(&run->choices, options, run->mem);
    assert(!made || made->options == options || run->failed);
    return tracer_allocated(run, made != NULL) ? made->taken : 0;
}

/* Turns `x OP constant == value` into a statement about x, or returns false. */
static bool unwrap(const formula *formulas, constraint *fact)
{
    const formula *outer = &formulas[fact->formula];
    if (!opcode_has(outer->op, OPCODE_BINARY) ||
        formulas[outer->a].known == formulas[outer->b].known)
        return false;
    uint32_t inner = formulas[outer->a].known ? outer->b : outer->a;
    int64_t constant = formulas[formulas[outer->a].known ? outer->a : outer->b].value;
    bool is_exact = outer->type == TYPE_INTEGER;
    int64_t value = 0;
    if ((outer->op == OP_EQUAL || outer->op == OP_NOT_EQUAL) && fact->value == 0) {
        *fact = (constraint){inner, fact->equal == (outer->op == OP_NOT_EQUAL), constant};
        return true;
    }
    if (outer->op == OP_MULTIPLY && is_exact && constant > 0 && fact->value % constant == 0)
        value = fact->value / constant;
    else if (outer->op != OP_ADD || !is_exact ||
             __builtin_sub_overflow(fact->value, constant, &value))
        return false;
    *fact = (constraint){inner, fact->equal, value};
    return true;
}

static constraint simplified(const tracer *run, constraint fact)
{
    for (int depth = 0; depth < LOOK_DEPTH * 2 && unwrap(run->path.formulas.items, &fact);)
        depth++;
    return fact;
}

/* The latest constraint on a formula that pins it, or else that rules out `*unlike`. */
static const constraint *find_fact(const tracer *run, uint32_t index, const int64_t *unlike)
{
    size_t count = run->path.constraints.count;
    for (size_t back = 1; back <= count && back <= LOOK_BACK; back++) {
        const constraint *fact = &run->path.constraints.items[count - back];
        if (fact->formula == index && (fact->equal || (unlike && fact->value == *unlike)))
            return fact;
    }
    return NULL;
}

static bool implied_value(const tracer *run, uint32_t index, int depth, int64_t *value)
{
    const formula *node = &run->path.formulas.items[index];
    const constraint *pin = node->known ? NULL : find_fact(run, index, NULL);
    *value = pin ? pin->value : node->value;
    if (node->known || pin)
        return true;
    int64_t a = 0;
    int64_t b = 0;
    return depth > 0 && opcode_has(node->op, OPCODE_BINARY) &&
           implied_value(run, node->a, depth - 1, &a) &&
           implied_value(run, node->b, depth - 1, &b) &&
           program_compute(node->op, node->type, a, b, value);
}

bool tracer_value(const tracer *run, uint32_t index, int64_t *value)
{
    return implied_value(run, index, LOOK_DEPTH, value);
}

/* Whether it is settled if a simplified constraint holds, and if so the answer. */
static bool is_settled(const tracer *run, constraint fact, bool *holds)
{
    int64_t value = 0;
    if (tracer_value(run, fact.formula, &value)) {
        *holds = (value == fact.value) == fact.equal;
        return true;
    }
    *holds = !fact.equal;
    return find_fact(run, fact.formula, &fact.value) != NULL;
}

void tracer_assume(tracer *run, constraint fact)
{
    fact = simplified(run, fact);
    bool holds = false;
    if (!is_settled(run, fact, &holds))
        tracer_allocated(run, LIST_ADD(run->scratch, run->path.constraints, fact));
    else if (!holds)
        run->impossible = run->stopped = true;
}

bool tracer_decide(tracer *run, constraint asked)
{
    asked = simplified(run, asked);
    bool holds = false;
    if (is_settled(run, asked, &holds))
        return holds;
    holds = tracer_choose(run, 2) == 0;
    asked.equal = asked.equal == holds;
    tracer_allocated(run, LIST_ADD(run->scratch, run->path.constraints, asked));
    return holds;
}
