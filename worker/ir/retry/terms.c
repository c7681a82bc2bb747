#include "worker/ir/retry/terms.h"

#include "worker/ir/scalar.h"

#include <assert.h>
#include <spirv/unified1/spirv.h>

enum { MOST_TERMS = 4096, MOST_DEPTH = 200 };

static_assert(sizeof(retry_term) == 32, "a term has padding");

uint32_t retry_terms_add(retry_terms *terms, retry_term term)
{
    terms->is_full |= terms->known.keys.count >= MOST_TERMS || term.depth > MOST_DEPTH;
    if (terms->is_full)
        return 0;
    uint32_t index = index_map_add(&terms->known, terms->mem, &term, sizeof term);
    if (index != NO_INDEX)
        return index;
    terms->is_full = terms->lacks_memory = true;
    return 0;
}

uint32_t retry_terms_constant(retry_terms *terms, int64_t value)
{
    return retry_terms_add(terms, (retry_term){value, .is_decidable = true});
}

bool retry_terms_start(retry_terms *terms, arena *mem)
{
    *terms = (retry_terms){.mem = mem};
    retry_terms_constant(terms, 0);
    return !terms->lacks_memory;
}

/* A term's operands come before it. */
bool retry_terms_contains(const retry_terms *terms, uint32_t whole, uint32_t part)
{
    bool is_inside[MOST_TERMS] = {0};
    is_inside[whole] = true;
    for (uint32_t index = whole; index > part; index--) {
        const retry_term *term = retry_terms_get(terms, index);
        bool has_operands = term->kind == RETRY_OPERATION || term->kind == RETRY_LOADED;
        for (int i = 0; is_inside[index] && has_operands && i < OPERAND_COUNT; i++)
            is_inside[term->operands[i]] = true;
    }
    return is_inside[part];
}

bool retry_terms_is_test(const retry_term *term)
{
    if (term->kind != RETRY_OPERATION)
        return false;
    if (term->op != OP_FUNCTION)
        return opcode_has(term->op, OPCODE_COMPARES);
    return (term->value >= SpvOpIEqual && term->value <= SpvOpFUnordGreaterThanEqual) ||
           (term->value >= SpvOpIsNan && term->value <= SpvOpIsNormal);
}

int64_t retry_terms_compute(const retry_term *term, const int64_t values[OPERAND_COUNT])
{
    int64_t result = 0;
    if (term->op == OP_OFFSET)
        return pointer_move(values[0], values[1], term->value);
    if (term->op == OP_FUNCTION)
        return scalar_apply(&(instruction){OP_FUNCTION, term->update, term->type,
                                           .immediate = term->value,
                                           .operand_type = term->operand_type},
                            values[0], values[1], values[2]);
    if (term->op == OP_SELECT)
        return values[0] ? values[1] : values[2];
    program_compute(term->op, term->type, values[0], values[1], &result);
    return result;
}

static bool converts_integer(const retry_term *term)
{
    return term->kind == RETRY_OPERATION && term->op == OP_FUNCTION && !term->update &&
           (term->value == SpvOpUConvert || term->value == SpvOpSConvert);
}

static bool widens(const retry_term *term)
{
    return converts_integer(term) &&
           program_type_size(term->type) > program_type_size(term->operand_type);
}

/* 1 or 0 if the terms are known to be equal or to differ, and else -1. */
static int compare(const retry_terms *terms, uint32_t a, uint32_t b)
{
    const retry_term *left = retry_terms_get(terms, a);
    const retry_term *right = retry_terms_get(terms, b);
    if (a == b)
        return 1;
    if ((left->kind == RETRY_MISMATCH && left->operands[0] == b) ||
        (right->kind == RETRY_MISMATCH && right->operands[0] == a))
        return 0;
    if (widens(left) && widens(right) && left->value == right->value &&
        left->operand_type == right->operand_type)
        return compare(terms, left->operands[0], right->operands[0]);
    return -1;
}

/* A plainer term of the same value, or NO_INDEX. */
static uint32_t simplify(retry_terms *terms, const retry_term *term)
{
    const uint32_t *operands = term->operands;
    const retry_term *first = retry_terms_get(terms, operands[0]);
    bool is_function = term->op == OP_FUNCTION;
    if (term->op == OP_SELECT && first->kind == RETRY_CONSTANT)
        return operands[first->value ? 1 : 2];
    if (is_function && term->value == SpvOpBitcast &&
        program_type_size(term->type) == program_type_size(term->operand_type))
        return operands[0];
    if (converts_integer(term) && widens(first) && first->operand_type == term->type)
        return first->operands[0];
    bool asks_equal = term->op == OP_EQUAL || (is_function && term->value == SpvOpIEqual);
    int are_equal =
        asks_equal || term->op == OP_NOT_EQUAL ? compare(terms, operands[0], operands[1]) : -1;
    return are_equal < 0 ? NO_INDEX : retry_terms_constant(terms, are_equal == asks_equal);
}

uint32_t retry_terms_apply(retry_terms *terms, const instruction *step,
                           const uint32_t operands[OPERAND_COUNT])
{
    retry_term term = {step->immediate,
                       {operands[0], operands[1], operands[2]},
                       .kind = RETRY_OPERATION,
                       .op = step->op,
                       .update = step->op == OP_FUNCTION ? step->update : 0,
                       .type = step->type,
                       .operand_type = step->operand_type,
                       .is_decidable = step->op != OP_QUERY};
    uint32_t simpler = simplify(terms, &term);
    if (simpler != NO_INDEX)
        return simpler;
    bool is_constant = step->op != OP_QUERY;
    int64_t values[OPERAND_COUNT];
    for (int i = 0; i < OPERAND_COUNT; i++) {
        const retry_term *operand = retry_terms_get(terms, operands[i]);
        values[i] = operand->value;
        is_constant &= operand->kind == RETRY_CONSTANT;
        term.is_decidable &= operand->is_decidable;
        term.has_shared_load |= operand->has_shared_load;
        term.depth = operand->depth < term.depth ? term.depth : (uint8_t)(operand->depth + 1);
    }
    if (is_constant)
        return retry_terms_constant(terms, retry_terms_compute(&term, values));
    term.is_decidable |= retry_terms_is_test(&term);
    return retry_terms_add(terms, term);
}
