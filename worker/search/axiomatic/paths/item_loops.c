/* Counts the turns of loops, and recognises a wait as ir/spinloop.h defines it.
 *
 * A finding has at most one access of an item, so one wait on a path is enough. The path may end
 * after it, which is how a deadlock shows. Or it goes on, and is dropped if it waits again or makes
 * the same accesses again. */
#include "worker/ir/spinloop.h"
#include "worker/search/axiomatic/paths/item.h"

bool item_find_loops(item_flow *flow, const program_function *function, arena *mem)
{
    live_sets sets = {function, &flow->graph};
    if (!flow_build(&flow->graph, function, mem) || !live_sets_solve(&sets, mem))
        return false;
    const bool *none = ARENA_NEW(mem, bool, function->register_count + 1);
    flow->live = ARENA_NEW(mem, const register_list *, flow->graph.loops.count);
    flow->loop_at = ARENA_NEW(mem, uint32_t, function->length);
    if (!none || !flow->live || !flow->loop_at)
        return false;
    memset(flow->loop_at, 0xff, function->length * sizeof *flow->loop_at);
    for (uint32_t loop = 0; loop < flow->graph.loops.count; loop++) {
        uint32_t header = flow->graph.loops.items[loop].header;
        flow->loop_at[flow->graph.blocks[header].first] = loop;
        live_sets_seek_start(&sets, header);
        flow->live[loop] = live_sets_list(&sets, none, mem);
        if (!flow->live[loop])
            return false;
    }
    return true;
}

static bool surely_differ(const item_run *run, item_value a, item_value b)
{
    return item_knows(run, a, &a.bits) && item_knows(run, b, &b.bits) &&
           (a.bits != b.bits || ((a.taint ^ b.taint) & TAINT_UNWRITTEN));
}

static bool registers_may_agree(const item_run *run, const loop_turn *turn,
                                const register_list *live)
{
    for (uint32_t i = 0; i < live->count; i++)
        if (surely_differ(run, turn->registers[i], run->frame->registers[live->items[i]]))
            return false;
    return true;
}

/* Adds to the condition `*same`. False if that can no longer hold. */
static bool require_equal(item_run *run, item_value *same, item_value a, item_value b)
{
    if (surely_differ(run, a, b))
        return false;
    if (a.formula != b.formula) {
        item_value equal = item_compute(run, OP_EQUAL, TYPE_I64, a, b);
        *same = same->formula ? item_compute(run, OP_BOTH, TYPE_I64, *same, equal) : equal;
    }
    return true;
}

static bool require_no_effect(item_run *run, const loop_turn *turn, item_value *same)
{
    const path_event *events = run->path.events.items;
    for (size_t e = turn->first_event; e < run->path.events.count; e++) {
        const event *what = &events[e].what;
        if (what->kind == EVENT_BARRIER ||
            (what->kind == EVENT_WRITE && spinloop_write_is_effect(what->in_update, true)))
            return false;
        if (what->kind == EVENT_WRITE &&
            !require_equal(run, same, (item_value){.formula = events[e - 1].value},
                           (item_value){.formula = events[e].value}))
            return false;
    }
    return true;
}

static bool changed_nothing(item_run *run, const loop_turn *turn, const register_list *live)
{
    item_value same = {.bits = 1};
    bool may_hold = require_no_effect(run, turn, &same);
    for (size_t i = 0; may_hold && i < run->plan->known->query_vm->plan->private_size; i++) {
        const item_byte *before = &turn->memory[i];
        const item_byte *after = &run->memory[i];
        if (before->formula != after->formula || before->part != after->part ||
            before->bits != after->bits || before->taint != after->taint)
            may_hold =
                require_equal(run, &same, item_gather(run, before, 1), item_gather(run, after, 1));
    }
    for (uint32_t i = 0; may_hold && i < live->count; i++)
        may_hold =
            require_equal(run, &same, turn->registers[i], run->frame->registers[live->items[i]]);
    return may_hold && item_decide(run, same);
}

static void take_wait(item_run *run, const loop_turn *turn)
{
    /* A second wait drops the path. A wait nested in this turn does not count, since the turn may
     * be impossible without it. */
    if (run->waited_at && run->waited_at <= turn->start_step) {
        run->stopped = true;
        return;
    }
    run->waited_at = run->steps;
    run->wait_start = turn->first_event;
    run->wait_end = (uint32_t)run->path.events.count;
    path_extra extra = run->extra;
    extra.turn_start = turn->first_event;
    /* A weak compare-exchange does not fail for ever. */
    if (run->failed_weakly_at <= turn->start_step)
        item_may_end(run, PATH_WAITS, extra);
}

/* Whether the path has just repeated the accesses of its wait. It then adds no race: one with the
 * wait shows in the path that ends there, or with the repeat too, unless it follows a write of the
 * repeat. Under a filter a path that ends at a wait may not count, so this one is kept. */
bool item_repeats_wait(const item_run *run)
{
    const path_event *events = run->path.events.items;
    uint32_t count = run->wait_end - run->wait_start;
    if (count == 0 || run->path.events.count != run->wait_end + count ||
        run->plan->known->kernel->asked.filter)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const event *before = &events[run->wait_start + i].what;
        const event *again = &events[run->wait_end + i].what;
        if (before->origin != again->origin || before->location != again->location ||
            before->kind != again->kind || (again->kind == EVENT_WRITE && i + 1 < count))
            return false;
    }
    return true;
}

/* Private memory can be large, so it is not copied while a loop's registers keep changing. If the
 * loop then does begin to wait, that shows one turn later. */
static void keep_state(item_run *run, loop_turn *turn, const register_list *live, bool with_memory)
{
    size_t size = run->plan->known->query_vm->plan->private_size;
    if (!turn->registers) {
        turn->registers = ARENA_NEW(run->plan->scratch, item_value, live->count);
        turn->memory = ARENA_NEW(run->plan->scratch, item_byte, size);
    }
    if (!item_allocated(run, turn->registers && turn->memory))
        return;
    for (uint32_t i = 0; i < live->count; i++)
        turn->registers[i] = run->frame->registers[live->items[i]];
    turn->has_registers = true;
    turn->has_memory = with_memory || size == 0;
    if (with_memory)
        memcpy(turn->memory, run->memory, size * sizeof *turn->memory);
    turn->start_step = run->steps;
    turn->first_event = (uint32_t)run->path.events.count;
}

void item_start_turn(item_run *run, uint32_t loop, bool is_repeat)
{
    loop_turn *turn = &run->frame->loops[loop];
    const register_list *live = run->frame->flow->live[loop];
    bool compares = is_repeat && turn->has_registers;
    bool may_wait = !compares || registers_may_agree(run, turn, live);
    if (compares && may_wait && turn->has_memory && changed_nothing(run, turn, live))
        take_wait(run, turn);
    turn->turns = is_repeat ? turn->turns + 1 : 0;
    keep_state(run, turn, live, may_wait || turn->first_event < run->path.events.count);
}

uint64_t item_iterations(const item_run *run)
{
    uint64_t hash = 0;
    for (const item_frame *frame = run->frame; frame; frame = frame->caller) {
        const flow_graph *graph = &frame->flow->graph;
        size_t at = (size_t)(frame->step - run->code->functions.items[frame->function].code);
        for (uint32_t loop = graph->blocks[graph->block_of[at]].loop; loop != NO_INDEX;
             loop = graph->loops.items[loop].parent)
            hash = hash_mix(hash, frame->loops[loop].turns);
    }
    return hash;
}
