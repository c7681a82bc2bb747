#include "worker/ir/live_sets.h"

#include <string.h>

register_range live_sets_results(const instruction *step)
{

    bool is_dropped = step->op == OP_UPDATE && step->result_unused;
    return is_dropped ? (register_range){0, 0} : instruction_writes(step);
}

static void give_bit(live_sets *sets, uint32_t reg, uint32_t *count)
{
    if (sets->bit_of[reg] != NO_INDEX)
        return;
    sets->register_of[*count] = reg;
    sets->bit_of[reg] = (*count)++;
}

static void number_registers(live_sets *sets, uint32_t *written_in)
{
    const program_function *function = sets->function;
    uint32_t count = 0;
    for (uint32_t reg = 0; reg < function->register_count; reg++)
        sets->bit_of[reg] = written_in[reg] = NO_INDEX;
    for (uint32_t at = 0; at < function->length; at++) {
        uint32_t block = sets->graph->block_of[at];
        EACH_READ (reg, &function->code[at])
            if (written_in[reg] != block)
                give_bit(sets, reg, &count);
        EACH_REGISTER (reg, live_sets_results(&function->code[at]))
            written_in[reg] = block;
    }
    sets->block_words = count / 64 + 1;
    for (uint32_t reg = 0; reg < function->register_count; reg++)
        give_bit(sets, reg, &count);
}

/* The words past `block_words` are clear whenever a whole block has been passed. */
void live_sets_seek_end(live_sets *sets, uint32_t block)
{
    memset(sets->current, 0, sets->block_words * sizeof *sets->current);
    for (int side = 0; side < 2; side++) {
        uint32_t next = sets->graph->blocks[block].successors[side];
        for (size_t i = 0; next != NO_INDEX && i < sets->block_words; i++)
            sets->current[i] |= sets->at_entry[next * sets->block_words + i];
    }
}

void live_sets_drop_results(live_sets *sets, const instruction *step)
{
    EACH_REGISTER (reg, live_sets_results(step))
        sets->current[sets->bit_of[reg] / 64] &= ~(1ULL << sets->bit_of[reg] % 64);
}

void live_sets_add_operands(live_sets *sets, const instruction *step)
{
    EACH_READ (reg, step)
        sets->current[sets->bit_of[reg] / 64] |= 1ULL << sets->bit_of[reg] % 64;
}

void live_sets_seek_start(live_sets *sets, uint32_t index)
{
    const flow_block *block = &sets->graph->blocks[index];
    live_sets_seek_end(sets, index);
    for (uint32_t at = block->end; at-- > block->first;) {
        live_sets_drop_results(sets, &sets->function->code[at]);
        live_sets_add_operands(sets, &sets->function->code[at]);
    }
}

static bool block_changes(live_sets *sets, uint32_t index)
{
    live_sets_seek_start(sets, index);
    uint64_t *kept = &sets->at_entry[index * sets->block_words];
    bool changes = memcmp(kept, sets->current, sets->block_words * sizeof *kept) != 0;
    memcpy(kept, sets->current, sets->block_words * sizeof *kept);
    return changes;
}

bool live_sets_solve(live_sets *sets, arena *mem)
{
    size_t count = (size_t)sets->function->register_count + 1;
    uint32_t *written_in = ARENA_NEW(mem, uint32_t, count);
    sets->bit_of = ARENA_NEW(mem, uint32_t, count);
    sets->register_of = ARENA_NEW(mem, uint32_t, count);
    sets->words = count / 64 + 1;
    sets->current = ARENA_NEW(mem, uint64_t, sets->words);
    if (!written_in || !sets->bit_of || !sets->register_of || !sets->current)
        return false;
    number_registers(sets, written_in);
    sets->at_entry = ARENA_NEW(mem, uint64_t, sets->graph->block_count * sets->block_words);
    if (!sets->at_entry)
        return false;
    for (bool changes = true; changes;) {
        changes = false;
        for (uint32_t block = sets->graph->block_count; block-- > 0;)
            changes |= block_changes(sets, block);
    }
    return true;
}

bool live_sets_at_start(const live_sets *sets, uint32_t reg)
{
    uint32_t bit = sets->bit_of[reg];
    return bit / 64 < sets->block_words && sets->at_entry[bit / 64] >> bit % 64 & 1;
}

/* Counts them, and lists them too unless `items` is NULL. */
static uint32_t collect(const live_sets *sets, const bool *omitted, uint32_t *items)
{
    uint32_t count = 0;
    for (size_t i = 0; i < sets->words; i++) {
        for (uint64_t rest = sets->current[i]; rest; rest &= rest - 1) {
            uint32_t reg = sets->register_of[i * 64 + __builtin_ctzll(rest)];
            if (!omitted[reg] && items)
                items[count] = reg;
            count += !omitted[reg];
        }
    }
    return count;
}

const register_list *live_sets_list(const live_sets *sets, const bool *omitted, arena *mem)
{
    register_list *list = ARENA_NEW(mem, register_list, 1);
    uint32_t *items = ARENA_NEW(mem, uint32_t, collect(sets, omitted, NULL) + 1);
    if (!list || !items)
        return NULL;
    *list = (register_list){items, collect(sets, omitted, items)};
    return list;
}
