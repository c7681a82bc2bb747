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

static void write_node(byte_buffer *out, const contract_node *node, precedence least);

static void write_operand(byte_buffer *out, const contract_node *node)
{
    if (!SPELLINGS[node->op].text) {
        if (node->name)
            bytes_add_text(out, node->name);
        else
            write_number(out, node->number);
        return;
    }
    bytes_add_format(out, "%s(", SPELLINGS[node->op].text);
    if (node->op >= CONTRACT_LOCAL_SIZE && node->op <= CONTRACT_GROUP_COUNT)
        write_number(out, node->number);
    else if (node->left)
        write_node(out, node->left, LEVEL_SUM);
    else if (node->op != CONTRACT_SUB_GROUP_SIZE)
        bytes_add_text(out, node->name);
    if (node->right) {
        bytes_add_text(out, ", ");
        write_node(out, node->right, LEVEL_SUM);
    }
    bytes_add_text(out, ")");
}

static void write_bare(byte_buffer *out, const contract_node *node, precedence level)
{
    if (is_negation(node)) {
        bytes_add_text(out, "-");
        write_node(out, node->right, level);
    } else if (level == LEVEL_OPERAND) {
        write_operand(out, node);
    } else if (level == LEVEL_NOT) {
        bytes_add_text(out, "not ");
        write_node(out, node->left, level);
    } else {
        const contract_node *last = is_range(node) ? node->right : node;
        write_node(out, node->left, level);
        bytes_add_format(out, " %s ", SPELLINGS[last->op].text);
        write_node(out, last->right, associates(last) ? level : level + 1);
    }
}

static void write_node(byte_buffer *out, const contract_node *node, precedence least)
{
    precedence level = level_of(node);
    bytes_add_text(out, level < least ? "(" : "");
    write_bare(out, node, level);
    bytes_add_text(out, level < least ? ")" : "");
}

const char *contract_spell(const contract_node *condition, arena *mem)
{
    byte_buffer out = {0};
    write_node(&out, condition, LEVEL_OR);
    return bytes_move_to_arena(&out, mem).data;
}
