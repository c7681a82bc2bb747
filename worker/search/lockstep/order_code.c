/* Inlines a kernel, and finds its sites, its live registers and where its branches join. */
#include "worker/search/lockstep/order_parts.h"

enum { MOST_INSTRUCTIONS = 1 << 15, MOST_ATOMICS = USE_EXCLUSIVE - USE_FIRST_CLASS - 1 };

void order_code_count_writes(const order_code *code, uint32_t first, uint32_t end, uint8_t *counts)
{
    for (uint32_t at = first; at < end; at++)
        EACH_REGISTER (reg, live_sets_results(&code->body->code[at]))
            counts[reg] += counts[reg] < 2;
}

bool order_code_list(const order_code *code, const uint8_t *counts, register_list *list, arena *mem)
{
    LIST(uint32_t) found = {0};
    for (uint32_t reg = 0; reg < code->body->register_count; reg++)
        if (counts[reg] && !LIST_ADD(mem, found, reg))
            return false;
    *list = (register_list){found.items, (uint32_t)found.count};
    return true;
}

uint32_t order_code_between(const order_code *code, uint32_t from, uint32_t end, uint32_t **blocks,
                            arena *mem)
{
    const flow_graph *graph = &code->routine->graph;
    uint32_t count = graph->block_count, first = count;
    /* The walk starts at one more block, which has the successors of `from`. */
    uint32_t *path = ARENA_NEW(mem, uint32_t, count + 1), *listed = ARENA_NEW(mem, uint32_t, count);
    uint8_t *edges_taken = ARENA_NEW(mem, uint8_t, count + 1);
    if (!path || !listed || !edges_taken)
        return NO_INDEX;
    path[0] = count;
    for (size_t depth = 1; depth > 0;) {
        uint32_t block = path[depth - 1];
        if (edges_taken[block] == 2) {
            if (--depth > 0)
                listed[--first] = block;
            continue;
        }
        uint32_t next =
            graph->blocks[block == count ? from : block].successors[edges_taken[block]++];
        if (next != NO_INDEX && next != end && edges_taken[next] == 0)
            path[depth++] = next;
    }
    *blocks = listed + first;
    return count - first;
}

static bool list_live_registers(order_code *code, arena *mem)
{
    const program_function *body = code->body;
    const flow_graph *graph = &code->routine->graph;
    live_sets sets = {body, graph};
    uint8_t *writes = ARENA_NEW(mem, uint8_t, body->register_count);
    bool *is_fixed = ARENA_NEW(mem, bool, body->register_count);
    code->live = ARENA_NEW(mem, const register_list *, body->length);
    if (!writes || !is_fixed || !code->live || !live_sets_solve(&sets, mem))
        return false;
    order_code_count_writes(code, 0, body->length, writes);
    for (uint32_t reg = 0; reg < body->register_count; reg++)
        is_fixed[reg] = writes[reg] == 0;
    for (size_t i = 0; i < code->plan->constants.count; i++)
        is_fixed[code->plan->constants.items[i].reg] = true;
    for (uint32_t block = 0; block < graph->block_count; block++) {
        live_sets_seek_end(&sets, block);
        for (uint32_t at = graph->blocks[block].end; at-- > graph->blocks[block].first;) {
            live_sets_drop_results(&sets, &body->code[at]);
            live_sets_add_operands(&sets, &body->code[at]);
            if (!(code->live[at] = live_sets_list(&sets, is_fixed, mem)))
                return false;
        }
    }
    return true;
}

static bool find_joins(order_code *code, arena *mem)
{
    const flow_graph *graph = &code->routine->graph;
    uint32_t *after = code->postdominators = flow_find_postdominators(graph, code->body, mem);
    code->block_ops = ARENA_NEW(mem, const operation *, graph->block_count);
    if (!after || !code->block_ops)
        return false;
    const instruction *last = &code->body->code[code->body->length - 1];
    for (const operation *op = code->routine->code; !code->last_op; op++) {
        if (!code->block_ops[order_block_of(code, op)])
            code->block_ops[order_block_of(code, op)] = op;
        code->last_op = op->step == last && op->kind == DO_RETURN ? op : NULL;
    }
    for (uint32_t block = 0; block < graph->block_count; block++)
        while (after[block] != NO_INDEX && !code->block_ops[after[block]])
            after[block] = after[after[block]];
    return true;
}

/* Only a guess, since it follows the nearest assignment above, whatever the path. */
static uint32_t likely_object(const order_code *code, const instruction *user)
{
    uint32_t reg = user->a;
    while ((user = program_maker_of(code->body, user, reg))) {
        if (user->op == OP_ADDRESS)
            return (uint32_t)user->immediate;
        if (user->op != OP_OFFSET && user->op != OP_MOVE)
            return NO_INDEX;
        reg = user->a;
    }
    uint32_t object = reg < code->kernel.arguments.count
                          ? pointer_object(code->kernel.arguments.items[reg].bits)
                          : NO_INDEX;
    return object < code->plan->object_count ? object : NO_INDEX;
}

static uint32_t resume_after(const order_code *code, uint32_t at)
{
    at++;
    for (uint32_t i = 0; i < code->body->length && code->body->code[at].op == OP_JUMP; i++)
        at = (uint32_t)code->body->code[at].immediate;
    return at;
}

/* A queue's loop often takes its first ticket in one place and the next in another. Such updates
 * lead to the same code, and are one site. */
static order_site *twin_of(const order_code *code, const order_site *site)
{
    const instruction *step = site->step;
    for (size_t i = 0; step->op == OP_UPDATE && i < code->atomics.count; i++) {
        const instruction *other = code->atomics.items[i]->step;
        if (code->atomics.items[i]->resume == site->resume && other->op == step->op &&
            other->update == step->update && other->type == step->type &&
            other->order == step->order && other->scope == step->scope &&
            code->atomics.items[i]->sentinel == site->sentinel && other->result == step->result &&
            other->result_unused == step->result_unused)
            return code->atomics.items[i];
    }
    return NULL;
}

static bool is_live_after(const order_code *code, const flow_block *block, uint32_t reg)
{
    bool is_live = false;
    for (int side = 0; side < 2; side++) {
        uint32_t next = block->successors[side];
        const register_list *live =
            next == NO_INDEX ? NULL : code->live[code->routine->graph.blocks[next].first];
        for (uint32_t i = 0; live && i < live->count; i++)
            is_live |= live->items[i] == reg;
    }
    return is_live;
}

/* The one register with which an exchange's old value is compared, if nothing else reads that
 * value; or NO_INDEX. */
static uint32_t sentinel_of(const order_code *code, const instruction *step)
{
    const flow_graph *graph = &code->routine->graph;
    const flow_block *block = &graph->blocks[graph->block_of[order_index_of(code, step)]];
    bool compares = step->op == OP_COMPARE_EXCHANGE;
    uint32_t sentinel = compares ? step->b : NO_INDEX;
    if (!compares && (step->op != OP_UPDATE || step->update != OP_MOVE))
        return NO_INDEX;
    for (const instruction *user = step + 1; user < code->body->code + block->end; user++) {
        bool reads = false;
        EACH_READ (reg, user)
            reads |= reg == step->result;
        if (reads) {
            uint32_t other = user->a == step->result ? user->b : user->a;
            const instruction *maker = program_maker_of(code->body, user, other);
            if ((user->op != OP_EQUAL && user->op != OP_NOT_EQUAL) || user->type != step->type ||
                (sentinel != NO_INDEX && sentinel != other) || (maker && maker >= step))
                return NO_INDEX;
            sentinel = other;
        }
        if (register_range_has(instruction_writes(user), step->result))
            return sentinel;
    }
    return is_live_after(code, block, step->result) ? NO_INDEX : sentinel;
}

static bool find_sites(order_code *code, arena *mem)
{
    code->site_of = ARENA_NEW(mem, order_site *, code->body->length);
    for (uint32_t at = 0; code->site_of && at < code->body->length; at++) {
        const instruction *step = &code->body->code[at];
        if (!opcode_has(step->op, OPCODE_ACCESS))
            continue;
        order_site made = {step, .likely_object = likely_object(code, step),
                           .resume = resume_after(code, at), .sentinel = sentinel_of(code, step)};
        if ((code->site_of[at] = twin_of(code, &made)))
            continue;
        order_site *site = code->site_of[at] = arena_copy(mem, &made, 1, sizeof made);
        if (!site || !LIST_ADD(mem, code->sites, site))
            return false;
        if (step->order == ORDER_NONE)
            continue;
        if (code->atomics.count == MOST_ATOMICS || !LIST_ADD(mem, code->atomics, site))
            return false;
        site->atomic = (uint8_t)code->atomics.count;
    }
    return code->site_of != NULL;
}

static bool list_invariants(order_code *code, uint32_t loop, order_site *site, arena *mem)
{
    const flow_graph *graph = &code->routine->graph;
    uint8_t *writes = ARENA_NEW(mem, uint8_t, code->body->register_count);
    uint8_t *is_invariant = ARENA_NEW(mem, uint8_t, code->body->register_count);
    if (!writes || !is_invariant)
        return false;
    for (const flow_block *each = graph->blocks; each < graph->blocks + graph->block_count; each++)
        if (each->loop == loop)
            order_code_count_writes(code, each->first, each->end, writes);
    site->adds = true;
    for (uint32_t at = 0; at < code->body->length; at++) {
        const instruction *step = &code->body->code[at];
        if (graph->blocks[graph->block_of[at]].loop != loop)
            continue;
        /* The taint of what it loads could not be told from that of the value that it expects. */
        site->adds &= step->op != OP_LOAD || step->order != ORDER_NONE;
        EACH_READ (reg, step)
            is_invariant[reg] = !writes[reg];
    }
    return order_code_list(code, is_invariant, &site->invariants, mem);
}

static bool find_retry_loops(order_code *code, arena *mem)
{
    const flow_graph *graph = &code->routine->graph;
    code->retries = ARENA_NEW(mem, retry_loop, graph->loops.count + 1);
    for (uint32_t loop = 0; code->retries && loop < graph->loops.count; loop++) {
        retry_loop *found = &code->retries[loop];
        if (!retry_loop_find(&code->kernel.code, code->body, graph, loop, found, mem))
            return false;
        if (found->is_retry && found->commutes_as == OP_ADD &&
            !list_invariants(code, loop, code->site_of[found->exchange], mem))
            return false;
    }
    return code->retries != NULL;
}

bool order_code_prepare(order_code *code, const machine_plan *plan, arena *mem)
{
    uint32_t function = plan->kernel->kernel->function;
    code->kernel = *plan->kernel;
    code->original = plan->code;
    code->origins = inline_kernel(&code->kernel.code, function, MOST_INSTRUCTIONS, mem);
    if (!code->origins ||
        !(code->plan = machine_plan_create(&code->kernel.code, &code->kernel, mem)))
        return false;
    code->routine = &code->plan->routines[function];
    code->body = code->routine->source;
    assert(code->routine->frame == 0); /* so instructions and operations number registers alike */
    return list_live_registers(code, mem) && find_joins(code, mem) && find_sites(code, mem) &&
           find_retry_loops(code, mem);
}
