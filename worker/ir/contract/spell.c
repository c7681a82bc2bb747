/* Writes a condition as @Requires reads it, with no brackets that its value can do without. */
#include "worker/ir/contract/contract.h"

#include "common/base/bytes.h"

typedef enum {
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_COMPARISON,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_OPERAND
} precedence;

/* An operator at LEVEL_OPERAND is written as a call. */
static const struct {
    const char *text;
    precedence level;
} SPELLINGS[] = {
    [CONTRACT_NUMBER] = {NULL, LEVEL_OPERAND},
    [CONTRACT_SCALAR] = {NULL, LEVEL_OPERAND},
    [CONTRACT_EACH] = {"each", LEVEL_OPERAND},
    [CONTRACT_LENGTH] = {"length", LEVEL_OPERAND},
    [CONTRACT_LOCAL_SIZE] = {"local_size", LEVEL_OPERAND},
    [CONTRACT_GLOBAL_SIZE] = {"global_size", LEVEL_OPERAND},
    [CONTRACT_GROUP_COUNT] = {"num_groups", LEVEL_OPERAND},
    [CONTRACT_SUB_GROUP_SIZE] = {"sub_group_size", LEVEL_OPERAND},
    [CONTRACT_ADD] = {"+", LEVEL_SUM},
    [CONTRACT_SUBTRACT] = {"-", LEVEL_SUM},
    [CONTRACT_MULTIPLY] = {"*", LEVEL_PRODUCT},
    [CONTRACT_DIVIDE] = {"/", LEVEL_PRODUCT},
    [CONTRACT_REMAINDER] = {"%", LEVEL_PRODUCT},
    [CONTRACT_MIN] = {"min", LEVEL_OPERAND},
    [CONTRACT_MAX] = {"max", LEVEL_OPERAND},
    [CONTRACT_EQUAL] = {"==", LEVEL_COMPARISON},
    [CONTRACT_NOT_EQUAL] = {"!=", LEVEL_COMPARISON},
    [CONTRACT_LESS] = {"<", LEVEL_COMPARISON},
    [CONTRACT_LESS_EQUAL] = {"<=", LEVEL_COMPARISON},
    [CONTRACT_GREATER] = {">", LEVEL_COMPARISON},
    [CONTRACT_GREATER_EQUAL] = {">=", LEVEL_COMPARISON},
    [CONTRACT_AND] = {"and", LEVEL_AND},
    [CONTRACT_OR] = {"or", LEVEL_OR},
    [CONTRACT_NOT] = {"not", LEVEL_NOT},
    [CONTRACT_POWER_OF_TWO] = {"power_of_two", LEVEL_OPERAND},
    [CONTRACT_DISTINCT] = {"distinct", LEVEL_OPERAND},
    [CONTRACT_INCREASING] = {"increasing", LEVEL_OPERAND},
};

const char *contract_operator_name(contract_operator op)
{
    return SPELLINGS[op].text;
}

static bool is_negation(const contract_node *node)
{
    return node->op == CONTRACT_SUBTRACT && contract_is_literal(node->left) &&
           node->left->number == 0 && !contract_is_literal(node->right);
}

static bool ascends(const contract_node *node)
{
    return node->op == CONTRACT_LESS || node->op == CONTRACT_LESS_EQUAL;
}

/* As in `0 <= i < n`. */
static bool is_range(const contract_node *node)
{
    return node->op == CONTRACT_AND && ascends(node->left) && ascends(node->right) &&
           contract_equal(node->left->right, node->right->left);
}

static precedence level_of(const contract_node *node)
{
    return is_negation(node) ? LEVEL_OPERAND
           : is_range(node)  ? LEVEL_COMPARISON
                             : SPELLINGS[node->op].level;
}

/* Whether its text has no `/` or `%` outside brackets. */
static bool only_multiplies(const contract_node *node)
{
    while (node->op == CONTRACT_MULTIPLY)
        node = node->left;
    return level_of(node) != LEVEL_PRODUCT;
}

/* Whether a right operand of its own level gives the same value without brackets. */
static bool associates(const contract_node *node)
{
    return node->op == CONTRACT_ADD || node->op == CONTRACT_AND || node->op == CONTRACT_OR ||
           (node->op == CONTRACT_MULTIPLY && only_multiplies(node->right));
}

static void write_number(byte_buffer *out, __int128 number)
{
    char digits[41];
    char *first = digits + sizeof digits;
    unsigned __int128 rest = number < 0 ? -(unsigned __int128)number : (unsigned __int128)number;
    do
        *--first = (char)('0' + rest % 10);
    while ((rest /= 10) > 0);
    if (number < 0)
        *--first = '-';
    bytes_add(out, first, (size_t)(digits + sizeof digits - first));
}

typedef struct {
    byte_buffer text;
    bool is_cuda;
} speller;

static void write_node(speller *out, const contract_node *node, precedence least);

/* CUDA has no word for the global size, so that is a product. */
static void write_cuda_size(speller *out, const contract_node *node, precedence least)
{
    char axis = (char)('x' + node->number);
    if (node->op == CONTRACT_SUB_GROUP_SIZE)
        bytes_add_text(&out->text, "warpSize");
    else if (node->op != CONTRACT_GLOBAL_SIZE)
        bytes_add_format(&out->text, "%s.%c",
                         node->op == CONTRACT_LOCAL_SIZE ? "blockDim" : "gridDim", axis);
    else
        bytes_add_format(&out->text, "%sgridDim.%c * blockDim.%c%s",
                         least > LEVEL_PRODUCT ? "(" : "", axis, axis,
                         least > LEVEL_PRODUCT ? ")" : "");
}

static void write_operand(speller *out, const contract_node *node)
{
    if (!SPELLINGS[node->op].text) {
        if (node->name)
            bytes_add_text(&out->text, node->name);
        else
            write_number(&out->text, node->number);
        return;
    }
    bytes_add_format(&out->text, "%s(", SPELLINGS[node->op].text);
    if (node->op >= CONTRACT_LOCAL_SIZE && node->op <= CONTRACT_GROUP_COUNT)
        write_number(&out->text, node->number);
    else if (node->left)
        write_node(out, node->left, LEVEL_SUM);
    else if (node->op != CONTRACT_SUB_GROUP_SIZE)
        bytes_add_text(&out->text, node->name);
    if (node->right) {
        bytes_add_text(&out->text, ", ");
        write_node(out, node->right, LEVEL_SUM);
    }
    bytes_add_text(&out->text, ")");
}

static void write_bare(speller *out, const contract_node *node, precedence level)
{
    if (is_negation(node)) {
        bytes_add_text(&out->text, "-");
        write_node(out, node->right, level);
    } else if (level == LEVEL_OPERAND) {
        write_operand(out, node);
    } else if (level == LEVEL_NOT) {
        bytes_add_text(&out->text, "not ");
        write_node(out, node->left, level);
    } else {
        const contract_node *last = is_range(node) ? node->right : node;
        write_node(out, node->left, level);
        bytes_add_format(&out->text, " %s ", SPELLINGS[last->op].text);
        write_node(out, last->right, associates(last) ? level : level + 1);
    }
}

static void write_node(speller *out, const contract_node *node, precedence least)
{
    if (out->is_cuda && node->op >= CONTRACT_LOCAL_SIZE && node->op <= CONTRACT_SUB_GROUP_SIZE) {
        write_cuda_size(out, node, least);
        return;
    }
    precedence level = level_of(node);
    bytes_add_text(&out->text, level < least ? "(" : "");
    write_bare(out, node, level);
    bytes_add_text(&out->text, level < least ? ")" : "");
}

const char *contract_spell(const contract_node *condition, program_family family, arena *mem)
{
    speller out = {.is_cuda = family == FAMILY_PTX};
    write_node(&out, condition, LEVEL_OR);
    return bytes_move_to_arena(&out.text, mem).data;
}
