/* Runs instructions, blocks and calls. Blocks run in reverse postorder, so each runs once, after
 * all the states that lead to it have been merged. */
#include "worker/search/prove/summary/executor.h"

#include "common/base/deadline.h"
#include "worker/ir/number.h"

#include <assert.h>

enum { MOST_STEPS = 6000000, STEPS_PER_CLOCK = 1 << 12, WIDEST = 64 };

routine *executor_routine(executor *self, uint32_t function)
{
    routine *code = &self->routines[function];
    if (code->function)
        return code;
    const program_function *body = &self->code->functions.items[function];
    code->live = (live_sets){body, &code->graph};
    if (!flow_build(&code->graph, body, self->mem) || !live_sets_solve(&code->live, self->mem) ||
        (self->made->request.bound->base.lanes_converge &&
         !convergence_build(&code->convergence, &code->graph, self->mem))) {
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
        return definedness_test(self, at, step);
    case OP_UNDEFINED:
        return definedness_none(self, step);
    case OP_QUERY:
        return group_query(self, at);
    case OP_COLLECTIVE:
        return step->meeting ? meeting_collective(self, at) : collective_result(self, at);
    default:
        if (opcode_has(step->op, OPCODE_BINARY))
            return arithmetic_binary(self, step, registers[step->a], registers[step->b]);
        record_unsupported(self, at->way->guard, opcode_table[step->op].name);
        return value_opaque(self, LEVEL_ITEM);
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
        (step->meeting ? meeting_barrier : group_barrier)(self, at);
        return true;
    case OP_SYNCHRONIZE:
        meeting_synchronize(self, at);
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
        definedness_assume(self, at, at->registers[step->a]);
        return true;
    case OP_ASYNC_COPY:
        async_start(self, at);
        return true;
    case OP_ASYNC_WAIT:
        async_wait(self, at);
        return true;
    case OP_UNREACHABLE:
        if (instruction_fails_assertion(step))
            definedness_assert(self, at, TERM_FALSE);
        else
            record_unsupported(self, at->way->guard, "code that is marked as unreachable");
        return false;
    default:
        at->registers[step->result] = group_name_lanes(self, compute(self, at, step));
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

/* The failed assertion that is all that the block leads to, or NULL. */
static const instruction *failure_at(const routine *code, uint32_t index)
{
    const flow_block *block = &code->graph.blocks[index];
    for (uint32_t i = block->first; i < block->end; i++) {
        const instruction *step = &code->function->code[i];
        if (instruction_fails_assertion(step))
            return step;
        if (!opcode_has(step->op, OPCODE_PURE | OPCODE_CONSTANT))
            break;
    }
    return NULL;
}

static void branch(executor *self, region *where, state *at, const flow_block *block)
{
    term_store *terms = self->terms;
    symbolic tested = at->registers[self->step->a];
    record_use(self, at->way->guard, tested.undefined, NO_INDEX);
    term test = path_test(self, at->way, value_is_true(self, tested));
    bool may_stay = term_and(terms, at->way->guard, test) != TERM_FALSE;
    bool may_jump = term_and(terms, at->way->guard, term_not(terms, test)) != TERM_FALSE;
    for (int side = 0; may_stay && may_jump && side < 2; side++) {
        const instruction *failure = failure_at(where->call->code, block->successors[side]);
        if (!failure)
            continue;
        self->step = failure;
        definedness_assert(self, at, side ? test : term_not(terms, test));
        *(side ? &may_jump : &may_stay) = false;
    }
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

static void enter_scope(executor *self, const routine *code, uint32_t loop, term turn)
{
    const summary_scope *outer = self->scope;
    summary_scope *inner = executor_new(self, 1, sizeof *inner);
    if (!inner)
        return;
    *inner = (summary_scope){outer,
                             outer ? outer->depth + 1 : 0,
                             code->function->code,
                             &code->convergence,
                             outer && loop == NO_INDEX ? self->step : NULL,
                             loop,
                             turn};
    self->scope = inner;
}

region_ends executor_run_region(executor *self, const frame *call, uint32_t loop, term turn,
                                state *start)
{
    const summary_scope *outer = self->scope;
    if (self->made->request.bound->base.lanes_converge && !self->probing)
        enter_scope(self, call->code, loop, turn);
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
    self->scope = outer;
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
    state *ends = executor_run_region(self, &own, NO_INDEX, NO_TERM, entry).exits;
    return --self->calls > 0 ? state_merge(self, &own, ends) : ends;
}
