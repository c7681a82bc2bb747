/* Runs instructions, blocks and calls. Blocks run in reverse postorder, so each runs once, after
 * all the states that lead to it have been merged. */
#include "worker/search/prove/summary/executor.h"

#include "common/base/deadline.h"
#include "worker/ir/fault.h"
#include "worker/ir/number.h"

#include <assert.h>

enum { MOST_STEPS = 6000000, STEPS_PER_CLOCK = 1 << 12, WIDEST = 64, DEEPEST_DIVISOR = 6 };

routine *executor_routine(executor *self, uint32_t function)
{
    routine *code = &self->routines[function];
    if (code->function)
        return code;
    const program_function *body = &self->code->functions.items[function];
    code->live = (live_sets){body, &code->graph};
    if (!flow_build(&code->graph, body, self->mem) || !live_sets_solve(&code->live, self->mem)) {
        self->terms->failed = true;
        return NULL;
    }
    uint32_t count = code->graph.block_count;
    code->live_at = executor_new(self, count, sizeof(const register_list *));
    code->none_omitted = executor_new(self, body->register_count + 1, sizeof(bool));
    code->by_rank = executor_new(self, count, sizeof *code->by_rank);
    code->loops = executor_new(self, code->graph.loops.count, sizeof *code->loops);
    if (self->terms->failed)
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        code->rank_count += code->graph.blocks[i].is_reachable;
    for (uint32_t i = 0; i < count; i++)
        if (code->graph.blocks[i].is_reachable)
            code->by_rank[code->graph.blocks[i].rank - (count - code->rank_count)] = i;
    code->function = body;
    return code;
}

static void give_up(executor *self, const char *why)
{
    if (!self->failed)
        error_set(self->err, ERROR_LIMIT, program_position(self->code, self->step), "%s", why);
    self->failed = true;
}

static symbolic constant(executor *self, const instruction *step)
{
    unsigned width = number_width(step->type);
    bool fits = number_wrap((uint64_t)step->immediate, step->type) == step->immediate;
    symbolic made = value_of(term_number(self->terms, step->immediate), fits ? width : WIDEST);
    return step->type == TYPE_POINTER ? value_as_pointer(self, made) : made;
}

static symbolic offset_pointer(executor *self, const instruction *step, symbolic base,
                               symbolic index)
{
    term_store *terms = self->terms;
    base = value_as_pointer(self, base);
    term distance = term_scale(terms, value_signed(self, index, WIDEST), step->immediate);
    symbolic made = value_bounded(self, term_add(terms, base.bits, distance), WIDEST);
    made.object = base.object;
    value_inherit(self, &made, base);
    value_inherit(self, &made, index);
    return made;
}

static symbolic undefined(executor *self, const instruction *step)
{
    uint32_t origin = (uint32_t)step->immediate - 1;
    symbolic made = value_opaque(self, LEVEL_ITEM);
    made.undefined = record_mark(
        self, origin_is_undefined(origin) ? FINDING_UNDEFINED_VALUE : FINDING_UNINITIALIZED_READ,
        NO_INDEX, origin < self->code->objects.count ? origin : NO_INDEX);
    return made;
}

/* Whether some input could meet the test, for the first item as for any other. */
static bool is_left_to_inputs(executor *self, symbolic tested, term test)
{
    term_store *terms = self->terms;
    const term_node *node = term_at(terms, test);
    const uint32_t data = ROLE_BIT(ROLE_CONTENT) | ROLE_BIT(ROLE_UNKNOWN) | ROLE_BIT(ROLE_TICKET);
    const uint32_t varying = ROLE_BIT(ROLE_LOCAL_ID) | ROLE_BIT(ROLE_GROUP_ID) |
                             ROLE_BIT(ROLE_LANE) | ROLE_BIT(ROLE_SUB_GROUP_ID) |
                             ROLE_BIT(ROLE_COUNTER);
    if (!tested.is_open || test == TERM_FALSE)
        return false;
    term_list found = {0};
    term_map zeros = {0};
    term_collect(terms, test, varying, &(term_map){0}, &found);
    for (size_t i = 0; i < found.count; i++)
        term_map_set(terms, &zeros, found.items[i], TERM_ZERO);
    return term_replace(terms, test, &zeros, varying) != TERM_FALSE &&
           node->roles & (data | ROLE_BIT(ROLE_ARGUMENT) | ROLE_BIT(ROLE_LENGTH));
}

/* When a term is 0 whatever the inputs are, as far as its form shows. */
static term zero_for_any_inputs(executor *self, term made, int depth)
{
    term_store *terms = self->terms;
    const uint32_t inputs = ROLE_BIT(ROLE_ARGUMENT) | ROLE_BIT(ROLE_LENGTH) |
                            ROLE_BIT(ROLE_CONTENT) | ROLE_BIT(ROLE_UNKNOWN) |
                            ROLE_BIT(ROLE_TICKET) | ROLE_BIT(ROLE_TRIPS);
    term_polynomial parts = term_as_polynomial(terms, made);
    for (uint32_t i = 0; i < parts.count; i++) {
        term_span factors = term_factors(terms, parts.monomials[i]);
        for (uint32_t j = 0; j < factors.count; j++) {
            const term_node *atom = term_at(terms, factors.items[j]);
            if (!(atom->roles & inputs))
                continue;
            if (depth == DEEPEST_DIVISOR)
                return TERM_FALSE;
            term cofactor, rest, vanishes = TERM_FALSE;
            term_split(terms, made, atom->self, &cofactor, &rest);
            if (atom->kind == TERM_WRAP)
                vanishes = zero_for_any_inputs(self, atom->operands[0], depth + 1);
            if (atom->kind != TERM_CHOICE || term_at(terms, atom->operands[0])->roles & inputs)
                return term_and(
                    terms, zero_for_any_inputs(self, rest, depth + 1),
                    term_or(terms, vanishes, zero_for_any_inputs(self, cofactor, depth + 1)));
            for (int side = 1; side <= 2; side++) {
                term taken = side == 1 ? atom->operands[0] : term_not(terms, atom->operands[0]);
                term whole =
                    term_add(terms, rest, term_multiply(terms, cofactor, atom->operands[side]));
                vanishes =
                    term_or(terms, vanishes,
                            term_and(terms, taken, zero_for_any_inputs(self, whole, depth + 1)));
            }
            return vanishes;
        }
    }
    return term_is_zero(terms, made);
}

/* Whether an id or a counter is subtracted from an argument, or the other way round. That passes 0
 * with ordinary sizes, unless the kernel sees to it. */
static bool passes_zero(const term_store *terms, term made)
{
    const uint32_t positions =
        ROLE_BIT(ROLE_LOCAL_ID) | ROLE_BIT(ROLE_GROUP_ID) | ROLE_BIT(ROLE_COUNTER);
    term_polynomial parts = term_as_polynomial(terms, made);
    const term_node *only = parts.count == 1 ? term_at(terms, parts.monomials[0]) : NULL;
    if (only && only->kind == TERM_WRAP)
        return passes_zero(terms, only->operands[0]);
    bool has_position[2] = {false}, has_argument[2] = {false};
    for (uint32_t i = 0; i < parts.count; i++) {
        uint32_t roles = term_at(terms, parts.monomials[i])->roles;
        has_position[parts.coefficients[i] > 0] |= !(roles & ~positions);
        has_argument[parts.coefficients[i] > 0] |= roles == ROLE_BIT(ROLE_ARGUMENT);
    }
    return (has_position[0] && has_argument[1]) || (has_position[1] && has_argument[0]);
}

/* When the test that a divisor is not 0 fails through the kernel's own doing. */
static term fails_by_itself(executor *self, term test)
{
    const term_node *fails = term_at(self->terms, term_not(self->terms, test));
    bool is_plain = fails->kind == TERM_IS_ZERO || fails->kind == TERM_AT_LEAST_ZERO;
    if (!is_plain)
        return TERM_FALSE;
    return passes_zero(self->terms, fails->operands[0])
               ? fails->self
               : zero_for_any_inputs(self, fails->operands[0], 0);
}

static symbolic defined_if(executor *self, const state *at, const instruction *step)
{
    term_store *terms = self->terms;
    symbolic made = at->registers[step->a], tested = at->registers[step->b];
    term test = value_is_true(self, tested);
    value_inherit(self, &made, tested);
    if (test == TERM_TRUE || term_and(terms, at->way->guard, term_not(terms, test)) == TERM_FALSE)
        return made;
    finding_cause cause =
        self->code->undefined_sources.items[step->origin - ORIGIN_FIRST_SOURCE].cause;
    if (fault_assumption(self->code, step) && term_and(terms, at->way->guard, test) != TERM_FALSE &&
        is_left_to_inputs(self, tested, test)) {
        bool divides = cause == CAUSE_DIVISION_BY_ZERO || cause == CAUSE_DIVISION_OVERFLOW;
        self->made->assumes |= divides ? ASSUMES_DIVISORS : ASSUMES_IMAGES;
        if (cause != CAUSE_DIVISION_BY_ZERO)
            return made;
        term fails = fails_by_itself(self, test);
        record_assumption(self, at->way, term_or(terms, test, fails));
        if (term_and(terms, at->way->guard, fails) == TERM_FALSE)
            return made;
        test = term_not(terms, fails);
    }
    term mark = record_mark(self, FINDING_UNDEFINED_VALUE, NO_INDEX, NO_INDEX);
    made.undefined = term_or(terms, made.undefined, term_and(terms, mark, term_not(terms, test)));
    return made;
}

static void assume(executor *self, const state *at, symbolic promise)
{
    term condition = value_is_true(self, promise);
    self->made->assumes |= ASSUMES_SOURCE;
    overflow_note_sizes(self, condition);
    record_assumption(self, at->way, condition);
    /* Every launch has a first item, so a promise that fails for it is one that nothing meets. */
    if (self->depth == 0)
        record_first_item(self, term_implies(self->terms, at->way->guard, condition));
    if (at->way->guard == TERM_TRUE && self->depth == 0 && !self->is_tentative &&
        term_at(self->terms, condition)->level == LEVEL_LAUNCH)
        self->promised = term_and(self->terms, self->promised, condition);
}

static void take_shared(const executor *self, state *to, const state *from)
{
    to->way = from->way;
    to->id = from->id;
    memcpy(to->blocks, from->blocks, self->variables.count * sizeof(cell_block));
    memcpy(to->barriers, from->barriers, sizeof to->barriers);
}

/* False if the callee never returns. */
static bool call(executor *self, state *at, const instruction *step)
{
    routine *callee = executor_routine(self, (uint32_t)step->immediate);
    state *entry = callee ? state_create(self, callee) : NULL;
    if (!entry)
        return false;
    take_shared(self, entry, at);
    for (uint32_t i = 0; i < callee->function->register_count; i++)
        entry->registers[i] =
            i < step->b ? at->registers[step->a + i] : value_of(TERM_ZERO, WIDEST);
    state *end = executor_call(self, callee, entry, step->c);
    if (!end)
        return false;
    take_shared(self, at, end);
    for (uint32_t i = 0; i < step->c; i++)
        at->registers[step->result + i] = end->registers[i];
    state_discard(callee, end);
    return true;
}

static symbolic select_value(executor *self, const state *at, const instruction *step)
{
    symbolic test = at->registers[step->a];
    symbolic made = value_choice(self, value_is_true(self, test), at->registers[step->b],
                                 at->registers[step->c]);
    made.undefined = term_or(self->terms, made.undefined, test.undefined);
    return made;
}

static symbolic compute(executor *self, state *at, const instruction *step)
{
    const symbolic *registers = at->registers;
    switch (step->op) {
    case OP_CONSTANT:
        return constant(self, step);
    case OP_MOVE:
        return registers[step->a];
    case OP_PRIVATE:
        if (step->update)
            memory_declare(self, at, (uint32_t)step->immediate);
        return value_pointer(self, (uint32_t)step->immediate, TERM_ZERO);
    case OP_ADDRESS:
        return value_pointer(self, (uint32_t)step->immediate, TERM_ZERO);
    case OP_OFFSET:
        return offset_pointer(self, step, registers[step->a], registers[step->b]);
    case OP_FUNCTION:
        return arithmetic_function(
            self, step, (symbolic[]){registers[step->a], registers[step->b], registers[step->c]});
    case OP_SELECT:
        return select_value(self, at, step);
    case OP_DEFINED_IF:
        return defined_if(self, at, step);
    case OP_UNDEFINED:
        return undefined(self, step);
    case OP_QUERY:
        return group_query(self, at);
    case OP_COLLECTIVE:
        return collective_result(self, at);
    default:
        assert(opcode_has(step->op, OPCODE_BINARY));
        return arithmetic_binary(self, step, registers[step->a], registers[step->b]);
    }
}

/* Runs an instruction that is no jump or return. False if the item cannot get past it. */
static bool perform(executor *self, state *at, const instruction *step)
{
    if (opcode_has(step->op, OPCODE_ACCESS)) {
        memory_access(self, at);
        return true;
    }
    switch (step->op) {
    case OP_FENCE:
    case OP_PRINT:
        return true;
    case OP_BARRIER:
        group_barrier(self, at);
        return true;
    case OP_CALL:
        return call(self, at, step);
    case OP_CHECK_INDEX:
        memory_check_index(self, at);
        return true;
    case OP_COPY:
        memory_copy(self, at);
        return true;
    case OP_IMAGE_READ:
    case OP_IMAGE_WRITE:
        image_access(self, at);
        return true;
    case OP_ASSUME:
        assume(self, at, at->registers[step->a]);
        return true;
    case OP_ASYNC_COPY:
        async_start(self, at);
        return true;
    case OP_ASYNC_WAIT:
        async_wait(self, at);
        return true;
    case OP_UNREACHABLE:
        record_unsupported(self, at->way->guard, "code that is marked as unreachable");
        return false;
    default:
        at->registers[step->result] = compute(self, at, step);
        return true;
    }
}

typedef struct {
    const frame *call;
    uint32_t loop;
    region_ends ends;
} region;

static void push(state **list, state *added)
{
    added->next = *list;
    *list = added;
}

/* Whether the block is run as part of the region, as one of its own or as an inner loop's head. */
static bool is_part(const flow_graph *graph, uint32_t loop, uint32_t block)
{
    uint32_t own = graph->blocks[block].loop;
    return own == loop || (own != NO_INDEX && graph->loops.items[own].header == block &&
                           graph->loops.items[own].parent == loop);
}

/* `from` is the rank of the block that is running. */
static void send(executor *self, region *where, state *at, uint32_t target, uint32_t from)
{
    const flow_graph *graph = &where->call->code->graph;
    at->target = target;
    at->next = NULL;
    if (target == graph->block_count || !flow_loop_contains(graph, where->loop, target)) {
        push(&where->ends.exits, at);
    } else if (where->loop != NO_INDEX && target == graph->loops.items[where->loop].header) {
        push(&where->ends.repeats, at);
    } else if (is_part(graph, where->loop, target) && graph->blocks[target].rank > from) {
        push(&where->call->waiting[target], at);
    } else {
        record_unsupported(self, at->way->guard, "a jump into the middle of a loop");
        state_discard(where->call->code, at);
    }
}

static void branch(executor *self, region *where, state *at, const flow_block *block)
{
    term_store *terms = self->terms;
    symbolic tested = at->registers[self->step->a];
    record_use(self, at->way->guard, tested.undefined, NO_INDEX);
    term test = path_test(self, at->way, value_is_true(self, tested));
    bool may_stay = term_and(terms, at->way->guard, test) != TERM_FALSE;
    bool may_jump = term_and(terms, at->way->guard, term_not(terms, test)) != TERM_FALSE;
    state *other = may_stay && may_jump ? state_copy(self, where->call->code, at) : NULL;
    if (other) {
        other->way = path_extend(self, at->way, term_not(terms, test));
        at->way = path_extend(self, at->way, test);
        send(self, where, other, block->successors[1], block->rank);
    }
    send(self, where, at, block->successors[!may_stay], block->rank);
}

static bool may_go_on(executor *self)
{
    if (++self->steps > MOST_STEPS)
        give_up(self, "the kernel is too large for the prover");
    if (self->steps % STEPS_PER_CLOCK == 0 && !self->failed)
        self->failed = !deadline_check(self->made->request.deadline, self->err);
    return executor_is_sound(self);
}

static void run_block(executor *self, region *where, uint32_t index, state *at)
{
    routine *code = where->call->code;
    const flow_block *block = &code->graph.blocks[index];
    for (uint32_t i = block->first; i < block->end; i++) {
        const instruction *step = self->step = &code->function->code[i];
        if (step->op == OP_JUMP_IF_ZERO) {
            branch(self, where, at, block);
            return;
        }
        if (step->op == OP_RETURN)
            memmove(at->registers, at->registers + (step->b ? step->a : 0),
                    step->b * sizeof(symbolic));
        if (step->op == OP_RETURN || step->op == OP_JUMP) {
            send(self, where, at,
                 step->op == OP_JUMP ? block->successors[1] : code->graph.block_count, block->rank);
            return;
        }
        if (!may_go_on(self) || !perform(self, at, step)) {
            state_discard(code, at);
            return;
        }
    }
    send(self, where, at, block->successors[0], block->rank);
}

region_ends executor_run_region(executor *self, const frame *call, uint32_t loop, state *start)
{
    const flow_graph *graph = &call->code->graph;
    region where = {call, loop};
    start->target = loop == NO_INDEX ? 0 : graph->loops.items[loop].header;
    start->next = NULL;
    call->waiting[start->target] = start;
    uint32_t first =
        graph->blocks[start->target].rank - (graph->block_count - call->code->rank_count);
    for (uint32_t i = first; i < call->code->rank_count; i++) {
        uint32_t index = call->code->by_rank[i];
        const flow_block *block = &graph->blocks[index];
        state *at = call->waiting[index];
        if (!at || !is_part(graph, loop, index))
            continue;
        call->waiting[index] = NULL;
        self->step = &call->code->function->code[block->first];
        if (!(at = state_merge(self, call, at)))
            continue;
        if (block->loop == loop) {
            run_block(self, &where, index, at);
            continue;
        }
        for (state *next, *left = loop_run(self, call, block->loop, at); left; left = next) {
            next = left->next;
            send(self, &where, left, left->target, block->rank);
        }
    }
    return executor_is_sound(self) ? where.ends : (region_ends){0};
}

state *executor_call(executor *self, routine *code, state *entry, uint32_t result_count)
{
    frame own = {code, executor_new(self, code->graph.block_count, sizeof(state *)), result_count};
    if (self->calls >= DEEPEST_CALL)
        give_up(self, "calls nest too deeply for the prover");
    if (!executor_is_sound(self))
        return NULL;
    self->calls++;
    state *ends = executor_run_region(self, &own, NO_INDEX, entry).exits;
    return --self->calls > 0 ? state_merge(self, &own, ends) : NULL;
}
