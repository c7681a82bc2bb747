/* The walk starts at the loop's header with any values, so what holds between the two tries of each
 * path holds between any two tries in a row. */
#include "worker/ir/retry_loop.h"

#include "worker/ir/number.h"
#include "worker/ir/retry/walk.h"
#include "worker/ir/scalar.h"

#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>

/* The loop's one compare-exchange, or NO_INDEX if it has none, more, or what no retry loop has. */
static uint32_t only_exchange(const program_function *function, const flow_graph *graph,
                              uint32_t loop)
{
    uint32_t found = NO_INDEX;
    for (size_t i = loop; i < graph->loops.count; i++)
        if (graph->loops.items[i].parent == loop || graph->loops.items[loop].has_side_entry)
            return NO_INDEX;
    for (const flow_block *block = graph->blocks; block < graph->blocks + graph->block_count;
         block++) {
        for (uint32_t at = block->first; block->loop == loop && at < block->end; at++) {
            uint8_t op = function->code[at].op;
            if (op == OP_CALL || opcode_has(op, OPCODE_RENDEZVOUS | OPCODE_LOOP_MARK) ||
                (op == OP_COMPARE_EXCHANGE && found != NO_INDEX))
                return NO_INDEX;
            found = op == OP_COMPARE_EXCHANGE ? at : found;
        }
    }
    return found;
}

static const retry_term *term_at(const retry_walk *walk, uint32_t term)
{
    return retry_terms_get(&walk->terms, term);
}

static bool is_load_of(const retry_walk *walk, uint32_t term, uint32_t address, value_type type)
{
    const retry_term *load = term_at(walk, term);
    return load->kind == RETRY_LOADED && load->operands[0] == address &&
           program_type_size(load->type) == program_type_size(type);
}

static bool path_retries(const retry_walk *walk, value_type type)
{
    const retry_path *path = &walk->path;
    const retry_try *first = &path->tries[0];
    const retry_try *second = &path->tries[1];
    if (path->end != RETRY_TRIES)
        return path->end == RETRY_LEAVES;
    if (first->has_succeeded || path->has_effect || first->address != second->address)
        return false;
    for (uint32_t i = path->first_reload; i < path->load_count; i++)
        if (path->loads[i] == second->expected)
            return is_load_of(walk, second->expected, first->address, type);
    return second->expected == first->result;
}

/* An update, and what it is applied to. The terms are NO_INDEX until a path shows them. */
typedef struct {
    opcode op;
    value_type type;
    uint32_t address, operand;
    bool subtracts;
} update_guess;

static bool is_extremum(opcode op)
{
    return op == OP_MIN || op == OP_MAX || op == OP_UNSIGNED_MIN || op == OP_UNSIGNED_MAX;
}

static opcode update_of(const retry_term *term, value_type type)
{
    if (term->kind != RETRY_OPERATION || term->type != type)
        return OPCODE_COUNT;
    if (term->op != OP_FUNCTION)
        return term->op;
    switch (term->value - SCALAR_OPENCL) {
    case OpenCLstd_SMin:
        return OP_MIN;
    case OpenCLstd_SMax:
        return OP_MAX;
    case OpenCLstd_UMin:
        return OP_UNSIGNED_MIN;
    case OpenCLstd_UMax:
        return OP_UNSIGNED_MAX;
    default:
        return OPCODE_COUNT;
    }
}

/* The `x` of a term that is `old OP x`, or NO_INDEX. */
static uint32_t operand_in(const retry_walk *walk, const update_guess *guess, uint32_t index,
                           uint32_t old)
{
    const retry_term *term = term_at(walk, index);
    if (update_of(term, guess->type) != (guess->subtracts ? OP_SUBTRACT : guess->op))
        return NO_INDEX;
    if (term->operands[0] == old)
        return term->operands[1];
    return term->operands[1] == old && !guess->subtracts ? term->operands[0] : NO_INDEX;
}

/* Which of its two operands an order test takes for the lower if it holds, or -1 if it is no such
 * test. */
static int lower_side(const retry_term *test, bool is_unsigned)
{
    if (test->op != OP_FUNCTION)
        return !is_unsigned && (test->op == OP_LESS || test->op == OP_LESS_EQUAL) ? 0 : -1;
    if (test->value == (is_unsigned ? SpvOpULessThan : SpvOpSLessThan) ||
        test->value == (is_unsigned ? SpvOpULessThanEqual : SpvOpSLessThanEqual))
        return 0;
    if (test->value == (is_unsigned ? SpvOpUGreaterThan : SpvOpSGreaterThan) ||
        test->value == (is_unsigned ? SpvOpUGreaterThanEqual : SpvOpSGreaterThanEqual))
        return 1;
    return -1;
}

/* Whether the path's tests show that the minimum or maximum of the two terms is `kept`. */
static bool prevails(const retry_walk *walk, const update_guess *guess, uint32_t kept,
                     uint32_t other)
{
    bool is_unsigned = guess->op == OP_UNSIGNED_MIN || guess->op == OP_UNSIGNED_MAX;
    bool is_maximum = guess->op == OP_MAX || guess->op == OP_UNSIGNED_MAX;
    for (uint32_t i = 0; is_extremum(guess->op) && i < walk->path.choice_count; i++) {
        if (walk->path.choices[i].test == NO_INDEX)
            continue;
        const retry_term *test = term_at(walk, walk->path.choices[i].test);
        bool holds = walk->path.choices[i].holds;
        int side = lower_side(test, is_unsigned);
        if (side >= 0) {
            side ^= !holds ^ is_maximum;
            if (test->operands[side] == kept && test->operands[!side] == other)
                return true;
        }
        for (side = 0; test->op == (holds ? OP_EQUAL : OP_NOT_EQUAL) && side < 2; side++)
            if (test->operands[side] == kept &&
                operand_in(walk, guess, test->operands[!side], kept) == other)
                return true;
    }
    return false;
}

static bool try_updates(const retry_walk *walk, const update_guess *guess, const retry_try *made)
{
    if (made->address != guess->address)
        return false;
    if (made->desired == made->expected)
        return prevails(walk, guess, made->expected, guess->operand);
    if (made->desired == guess->operand)
        return prevails(walk, guess, guess->operand, made->expected);
    return operand_in(walk, guess, made->desired, made->expected) == guess->operand;
}

/* Whether the path has read a value at the address that the update would leave as it is. */
static bool has_seen_enough(const retry_walk *walk, const update_guess *guess)
{
    const retry_path *path = &walk->path;
    for (uint32_t i = 0; i < path->load_count; i++)
        if (is_load_of(walk, path->loads[i], guess->address, guess->type) &&
            prevails(walk, guess, path->loads[i], guess->operand))
            return true;
    return path->try_count > 0 && prevails(walk, guess, path->tries[0].result, guess->operand);
}

/* Takes the operand from some try. False if none shows it. */
static bool guess_operand(retry_walk *walk, uint32_t start, update_guess *guess)
{
    retry_walk_first(walk, start);
    do {
        const retry_try *made = &walk->path.tries[0];
        if (walk->path.try_count == 0 || made->desired == made->expected)
            continue;
        guess->address = made->address;
        guess->operand = operand_in(walk, guess, made->desired, made->expected);
        if (guess->operand == NO_INDEX && is_extremum(guess->op))
            guess->operand = made->desired;
        return guess->operand != NO_INDEX;
    } while (retry_walk_next(walk));
    return false;
}

/* Whether the term is made of what a register held at the header, and the loop sets that register.
 */
static bool uses_assigned(const retry_walk *walk, uint32_t term)
{
    const flow_graph *graph = walk->graph;
    for (const flow_block *block = graph->blocks; block < graph->blocks + graph->block_count;
         block++)
        for (uint32_t at = block->first; block->loop == walk->loop && at < block->end; at++)
            EACH_REGISTER (reg, instruction_writes(&walk->function->code[at]))
                if (walk->at_start[reg] != NO_INDEX &&
                    term_at(walk, walk->at_start[reg])->kind == RETRY_AT_START &&
                    retry_terms_contains(&walk->terms, term, walk->at_start[reg]))
                    return true;
    return false;
}

/* Every try makes the update, and after a failed one the loop ends only if none is needed. The
 * operand is the same term at both tries, so nothing in the loop changes it. */
static bool turns_update(retry_walk *walk, uint32_t header, update_guess guess)
{
    if (!guess_operand(walk, header, &guess) || term_at(walk, guess.operand)->has_shared_load ||
        uses_assigned(walk, guess.operand))
        return false;
    const retry_path *path = &walk->path;
    retry_walk_first(walk, header);
    do {
        for (uint32_t i = 0; i < path->try_count; i++)
            if (!try_updates(walk, &guess, &path->tries[i]))
                return false;
        bool gives_up = path->try_count == 1 && !path->tries[0].has_succeeded;
        if (path->has_effect || (gives_up && !has_seen_enough(walk, &guess)))
            return false;
    } while (retry_walk_next(walk));
    return true;
}

/* The loop ends before its first try only if no update is needed. */
static bool start_updates(retry_walk *walk, update_guess guess)
{
    uint32_t start = retry_walk_approach(walk);
    bool is_known = guess_operand(walk, start, &guess);
    const retry_path *path = &walk->path;
    bool may_skip = false;
    bool tries_agree = is_known;
    retry_walk_first(walk, start);
    do {
        if (path->try_count > 0) {
            tries_agree = tries_agree && try_updates(walk, &guess, &path->tries[0]);
        } else if (path->end != RETRY_MISSES) {
            may_skip = true;
            if (!is_known || !has_seen_enough(walk, &guess))
                return false;
        }
    } while (retry_walk_next(walk));
    return !may_skip || tries_agree;
}

static bool is_conclusive(const retry_walk *walk)
{
    return !walk->is_too_long && !walk->terms.is_full;
}

static opcode find_update(retry_walk *walk, uint32_t header, value_type type)
{
    static const uint8_t updates[] = {OP_ADD, OP_SUBTRACT, OP_AND,          OP_OR,          OP_XOR,
                                      OP_MIN, OP_MAX,      OP_UNSIGNED_MIN, OP_UNSIGNED_MAX};
    for (size_t i = 0; !number_is_float(type) && i < sizeof updates; i++) {
        bool subtracts = updates[i] == OP_SUBTRACT;
        update_guess guess = {subtracts ? OP_ADD : updates[i], type, NO_INDEX, NO_INDEX, subtracts};
        if (turns_update(walk, header, guess) && start_updates(walk, guess) && is_conclusive(walk))
            return guess.op;
    }
    return OPCODE_COUNT;
}

bool retry_loop_find(const program *code, const program_function *function, const flow_graph *graph,
                     uint32_t loop, retry_loop *found, arena *mem)
{
    *found = (retry_loop){false, only_exchange(function, graph, loop), OPCODE_COUNT};
    if (found->exchange == NO_INDEX)
        return true;
    retry_walk walk = {code, function, graph, loop};
    if (!retry_walk_prepare(&walk, mem))
        return false;
    uint32_t header = graph->loops.items[loop].header;
    value_type type = function->code[found->exchange].type;
    retry_walk_first(&walk, header);
    do
        found->is_retry = path_retries(&walk, type);
    while (found->is_retry && retry_walk_next(&walk));
    found->is_retry &= is_conclusive(&walk);
    if (found->is_retry)
        found->commutes_as = find_update(&walk, header, type);
    return !walk.terms.lacks_memory;
}
