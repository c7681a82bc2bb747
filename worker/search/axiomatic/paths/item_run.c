/* Runs a work-item's bytecode on values that may be formulas. */
#include "worker/search/axiomatic/paths/item.h"

#include "common/base/deadline.h"

/* Tracing an instruction takes about as long as running several. */
enum { STEPS_PER_LOOK_AT_CLOCK = 4096, COST_OF_TRACING = 8 };

bool item_goes_on(item_run *run)
{
    const path_rules *rules = run->plan->rules;
    bool looks = ++run->steps % STEPS_PER_LOOK_AT_CLOCK == 0;
    if (!run->failed && (!steps_spend(rules->steps, COST_OF_TRACING, run->err) ||
                         (looks && !deadline_check(rules->deadline, run->err))))
        run->failed = run->stopped = true;
    if (run->steps > run->plan->known->fuel || run->path.events.count > rules->max_events)
        item_end(run, PATH_OUT_OF_FUEL);
    return !run->stopped;
}

void item_mark_reached(item_run *run)
{
    const program_function *function = &run->code->functions.items[run->frame->function];
    bool **reached = &run->plan->space->reached[run->frame->function];
    if (!*reached)
        *reached = ARENA_NEW(run->plan->mem, bool, function->length);
    item_allocated(run, *reached != NULL);
    if (*reached)
        (*reached)[run->frame->step - function->code] = true;
}

/* NULL if memory is out. */
static item_frame *open_frame(item_run *run, uint32_t index)
{
    const program_function *function = &run->code->functions.items[index];
    item_frame *frame = &run->frames[index];
    if (!frame->flow) {
        frame->function = index;
        item_flow *flow = &run->plan->known->flows[index];
        if (!item_allocated(run, flow->loop_at ||
                                     item_find_loops(flow, function, run->plan->known->mem)))
            return NULL;
        frame->flow = flow;
        frame->registers = ARENA_NEW(run->plan->scratch, item_value, function->register_count + 1);
        frame->loops = ARENA_NEW(run->plan->scratch, loop_turn, frame->flow->graph.loops.count);
        if (!item_allocated(run, frame->registers && frame->loops))
            return NULL;
    }
    memset(frame->registers, 0, function->register_count * sizeof *frame->registers);
    for (size_t loop = 0; loop < frame->flow->graph.loops.count; loop++)
        frame->loops[loop].has_registers = false;
    frame->caller = run->frame;
    frame->step = function->code;
    return frame;
}

/* What a function leaves in its variables must not look like a change to a loop that calls it. */
static void reset_privates(item_run *run, uint32_t owner)
{
    const machine_plan *plan = run->plan->known->query_vm->plan;
    for (size_t i = 0; i < plan->privates.count; i++)
        if (owner == NO_INDEX || plan->objects[plan->privates.items[i]].owner == owner)
            item_reset_private(run, plan->privates.items[i]);
}

static void run_function(item_run *run);

static void call(item_run *run, const instruction *step)
{
    kernel_knowledge *known = run->plan->known;
    item_frame *caller = run->frame;
    call_context link = {step, run->context};
    uint32_t context = index_map_add(&known->contexts, known->mem, &link, sizeof link);
    item_frame *callee = open_frame(run, (uint32_t)step->immediate);
    if (!callee || !item_allocated(run, context != NO_INDEX))
        return;
    memcpy(callee->registers, caller->registers + step->a, step->b * sizeof(item_value));
    run->frame = callee;
    run->context = context + 1;
    run_function(run);
    if (run->stopped)
        return;
    memcpy(caller->registers + step->result, callee->registers + callee->step->a,
           callee->step->b * sizeof(item_value));
    reset_privates(run, callee->function);
    run->frame = caller;
    run->context = (uint32_t)link.caller;
}

static item_value query(item_run *run, const instruction *step)
{
    bool has_operand = step->immediate < QUERY_DIMENSIONS || step->immediate >= QUERY_IMAGE_WIDTH;
    item_value operand = has_operand ? run->frame->registers[step->a] : (item_value){0};
    cell answer = machine_query(run->plan->known->query_vm, (work_item_query)step->immediate,
                                (cell){item_settle(run, operand), operand.taint});
    return (item_value){answer.bits, answer.taint, 0};
}

static item_value choose(item_run *run, const item_value *registers, const instruction *step)
{
    item_value test = registers[step->a];
    if (!test.formula && !test.taint)
        return registers[test.bits ? step->b : step->c];
    return item_define(run, (formula){OP_SELECT, .type = TYPE_I64}, test, registers[step->b],
                       registers[step->c]);
}

/* The result of an instruction that only sets a register. */
static item_value evaluate(item_run *run, const item_value *registers, const instruction *step)
{
    switch (step->op) {
    case OP_CONSTANT:
        return (item_value){.bits = step->immediate};
    case OP_MOVE:
        return registers[step->a];
    case OP_PRIVATE:
    case OP_ADDRESS:
        if (step->op == OP_PRIVATE && step->update)
            item_reset_private(run, (uint32_t)step->immediate);
        return (item_value){.bits = pointer_make((uint32_t)step->immediate, 0)};
    case OP_OFFSET:
        return item_apply(run, (formula){FORMULA_OFFSET, TYPE_POINTER, .value = step->immediate},
                          registers[step->a], registers[step->b], (item_value){0});
    case OP_FUNCTION:
        return (machine_may_mask(step) ? item_define : item_apply)(
            run, (formula){OP_FUNCTION, step->type, .origin = step}, registers[step->a],
            registers[step->b], registers[step->c]);
    case OP_SELECT:
        return choose(run, registers, step);
    case OP_DEFINED_IF:
        if (!registers[step->b].formula && !registers[step->b].taint && registers[step->b].bits)
            return registers[step->a];
        return item_define(run, (formula){OP_DEFINED_IF, step->type, .origin = step},
                           registers[step->a], registers[step->b], (item_value){0});
    case OP_UNDEFINED:
        return (item_value){.taint = TAINT_UNWRITTEN | (uint32_t)step->immediate
                                                           << TAINT_ORIGIN_SHIFT};
    case OP_QUERY:
        return query(run, step);
    default:
        if (machine_may_mask(step))
            return item_define(run, (formula){step->op, .type = step->type}, registers[step->a],
                               registers[step->b], (item_value){0});
        return item_compute(run, step->op, step->type, registers[step->a], registers[step->b]);
    }
}

static bool is_zero(item_run *run, item_value *test)
{
    if (run->frame->step->is_in_assumption) {
        run->skips_assumption |= (test->taint & TAINT_UNWRITTEN) != 0;
        return !item_decide(run, *test);
    }
    item_use(run, test, FAULT_USE_IN_BRANCH, sizeof test->bits);
    path_branch branch = {test->formula, (uint32_t)run->path.events.count};
    if (test->formula)
        item_allocated(run, LIST_ADD(run->plan->scratch, run->path.branches, branch));
    return !item_decide(run, *test);
}

static void assume(item_run *run, item_value test)
{
    if (!run->skips_assumption && !(test.taint & TAINT_UNWRITTEN) && !item_decide(run, test))
        item_refuse(run, program_stop_message(run->frame->step));
    run->skips_assumption = false;
}

static void stop(item_run *run, const instruction *step)
{
    if (!instruction_fails_assertion(step)) {
        item_refuse(run, program_stop_message(step));
        return;
    }
    item_add_note(run, (path_note){.fault = {FAULT_ASSERTION, NO_INDEX, NO_INDEX}});
    item_end(run, PATH_TRAPS);
}

/* Returns whether the instruction jumps. */
static bool execute(item_run *run, item_value *registers, const instruction *step)
{
    switch (step->op) {
    case OP_JUMP:
        return true;
    case OP_JUMP_IF_ZERO:
        return is_zero(run, &registers[step->a]);
    case OP_LOAD:
    case OP_STORE:
    case OP_UPDATE:
    case OP_COMPARE_EXCHANGE:
        item_access(run);
        break;
    case OP_COPY:
        item_copy(run);
        break;
    case OP_CHECK_INDEX:
        item_check_index(run);
        break;
    case OP_FENCE:
        item_add_fence(run, EVENT_FENCE, NO_INDEX);
        break;
    case OP_BARRIER:
        if (step->meeting == MEETING_OF_ALL)
            item_rendezvous(run, 0);
        else
            item_live_barrier(run);
        break;
    case OP_COLLECTIVE:
        (step->meeting == MEETING_OF_ALL ? item_collective : item_live_collective)(run);
        break;
    case OP_CALL:
        call(run, step);
        break;
    case OP_ASYNC_COPY:
        item_start_copy(run);
        break;
    case OP_ASYNC_WAIT:
        item_await_copies(run);
        break;
    case OP_IMAGE_READ:
    case OP_IMAGE_WRITE:
        item_access_image(run);
        break;
    case OP_UNREACHABLE:
        stop(run, step);
        break;
    case OP_SYNCHRONIZE:
        if (step->immediate == SYNC_GRID)
            item_grid_barrier(run);
        else
            item_refuse(run, "only the fast search follows named barriers, mbarriers and cp.async, "
                             "under ptx-7.5, ptx-6.0 or opencl-phased");
        break;
    case OP_ASSUME:
        assume(run, registers[step->a]);
        break;
    case OP_PRINT:
        break;
    default:
        registers[step->result] = evaluate(run, registers, step);
    }
    return false;
}

/* Leaves the frame at its return, unless the run stops. */
static void run_function(item_run *run)
{
    item_frame *frame = run->frame;
    const instruction *code = frame->step;
    const flow_graph *graph = &frame->flow->graph;
    for (uint32_t at = 0, from = NO_INDEX; !run->stopped;) {
        uint32_t loop = frame->flow->loop_at[at];
        if (loop != NO_INDEX)
            item_start_turn(run, loop,
                            from != NO_INDEX &&
                                flow_loop_contains(graph, loop, graph->block_of[from]));
        frame->step = &code[at];
        if (!item_goes_on(run) || frame->step->op == OP_RETURN)
            return;
        from = at;
        at = execute(run, frame->registers, frame->step) ? (uint32_t)code[at].immediate : at + 1;
    }
}

bool item_begin(item_run *run, uint32_t function)
{
    size_t private_size = run->plan->known->query_vm->plan->private_size;
    run->frames = ARENA_NEW(run->plan->scratch, item_frame, run->code->functions.count);
    run->memory = ARENA_NEW(run->plan->scratch, item_byte, private_size);
    if (!item_allocated(run, run->frames && run->memory))
        return false;
    reset_privates(run, NO_INDEX);
    run->frame = open_frame(run, function);
    return run->frame != NULL;
}

void item_run_kernel(item_run *run)
{
    const kernel_knowledge *known = run->plan->known;
    const launch *kernel = known->kernel;
    if (!item_begin(run, kernel->kernel->function))
        return;
    for (size_t i = 0; i < kernel->arguments.count; i++)
        run->frame->registers[i] =
            (item_value){kernel->arguments.items[i].bits,
                         kernel->arguments.items[i].is_open ? TAINT_OPEN : 0, 0};
    machine_start(known->query_vm, (uint32_t)run->code->threads.items[run->thread].work_group,
                  run->thread - item_first_of(run, MEETS_GROUP));
    run_function(run);
    for (uint32_t i = 0; !run->stopped && i < run->copies.count; i++)
        if (!(run->awaited_copies >> i & 1))
            item_add_note(run, run->copies.items[i].unawaited);
    item_end(run, PATH_FINISHES);
}
