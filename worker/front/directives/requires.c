/* The grammar of @Requires. Numbers and conditions share it, since a bracket may open either, and
 * each operator checks what its operands are. A function that gives NULL has failed the reader. */
#include "worker/front/directives/requires.h"

#include "worker/ir/data.h"

#include <ctype.h>

#define LARGEST_NUMBER ((__int128)1 << 64)
enum { LONGEST_SHIFT = 64 };

typedef struct {
    contract_node node; /* first, so that an operand's node leads back to this */
    const char *at;
    uint32_t height;
} expression;

typedef struct {
    binder *binder;
    line_reader *in;
    argument_names names;
} parser;

typedef struct {
    const char *text;
    contract_operator op;
} spelling;

/* Each ends in a row with no text. */
static const spelling PRODUCTS[] = {
    {"*", CONTRACT_MULTIPLY}, {"/", CONTRACT_DIVIDE}, {"%", CONTRACT_REMAINDER}, {NULL}};
static const spelling SUMS[] = {{"+", CONTRACT_ADD}, {"-", CONTRACT_SUBTRACT}, {NULL}};
static const spelling COMPARISONS[] = {{"==", CONTRACT_EQUAL},      {"!=", CONTRACT_NOT_EQUAL},
                                       {"<=", CONTRACT_LESS_EQUAL}, {">=", CONTRACT_GREATER_EQUAL},
                                       {"<", CONTRACT_LESS},        {">", CONTRACT_GREATER},
                                       {"=", CONTRACT_EQUAL},       {NULL}};
static const spelling CONJUNCTIONS[] = {{"and", CONTRACT_AND}, {"&&", CONTRACT_AND}, {NULL}};
static const spelling DISJUNCTIONS[] = {{"or", CONTRACT_OR}, {"||", CONTRACT_OR}, {NULL}};
static const spelling FUNCTIONS[] = {{"local_size", CONTRACT_LOCAL_SIZE},
                                     {"get_local_size", CONTRACT_LOCAL_SIZE},
                                     {"global_size", CONTRACT_GLOBAL_SIZE},
                                     {"get_global_size", CONTRACT_GLOBAL_SIZE},
                                     {"num_groups", CONTRACT_GROUP_COUNT},
                                     {"get_num_groups", CONTRACT_GROUP_COUNT},
                                     {"group_count", CONTRACT_GROUP_COUNT},
                                     {"sub_group_size", CONTRACT_SUB_GROUP_SIZE},
                                     {"get_sub_group_size", CONTRACT_SUB_GROUP_SIZE},
                                     {"subgroup_size", CONTRACT_SUB_GROUP_SIZE},
                                     {"length", CONTRACT_LENGTH},
                                     {"each", CONTRACT_EACH},
                                     {"distinct", CONTRACT_DISTINCT},
                                     {"increasing", CONTRACT_INCREASING},
                                     {"min", CONTRACT_MIN},
                                     {"max", CONTRACT_MAX},
                                     {"power_of_two", CONTRACT_POWER_OF_TWO},
                                     {NULL}};

static const spelling CUDA_SIZES[] = {{"blockDim", CONTRACT_LOCAL_SIZE},
                                      {"gridDim", CONTRACT_GROUP_COUNT},
                                      {"warpSize", CONTRACT_SUB_GROUP_SIZE},
                                      {"shared_bytes", CONTRACT_LENGTH},
                                      {NULL}};

static const spelling *accept_any(line_reader *in, const spelling *table)
{
    while (table->text && !reader_accept(in, table->text))
        table++;
    return table->text ? table : NULL;
}

static const expression *expression_of(const contract_node *node)
{
    return (const expression *)node;
}

static expression *make(parser *self, contract_node node, const char *at)
{
    line_reader *in = self->in;
    expression *made = in->failed ? NULL : ARENA_NEW(in->mem, expression, 1);
    reader_allocated(in, made != NULL);
    if (made)
        *made = (expression){node, at, 0};
    return made;
}

static const expression *make_number(parser *self, __int128 number, const char *at)
{
    return make(self, (contract_node){CONTRACT_NUMBER, .number = number}, at);
}

static bool is_literal(const expression *read)
{
    return read && contract_is_literal(&read->node);
}

static void check_sort(line_reader *in, const expression *read, bool wants_condition)
{
    if (read && contract_is_condition(&read->node) != wants_condition)
        reader_fail(
            in, read->at,
            wants_condition
                ? "this is a number, where a condition is needed; compare it, as in `n != 0`"
                : "this is a condition, where a number is needed");
}

/* A promise about a whole buffer can only be used where it is sure to hold. */
static void check_not_under(line_reader *in, contract_operator op, const expression *operand)
{
    static const contract_operator about_buffers[] = {CONTRACT_DISTINCT, CONTRACT_INCREASING,
                                                      CONTRACT_EACH};
    size_t banned = op == CONTRACT_NOT ? 3 : op == CONTRACT_OR ? 2 : 0;
    for (size_t i = 0; operand && i < banned; i++) {
        const contract_node *found = contract_find(&operand->node, about_buffers[i]);
        if (found)
            reader_fail(in, expression_of(found)->at, "%s cannot stand under `%s`",
                        contract_operator_name(found->op), contract_operator_name(op));
    }
}

/* `right` is NULL for an operator of one operand. A long row of operators counts as nesting too,
 * since all that walks a condition is recursive. */
static const expression *apply(parser *self, contract_operator op, const expression *left,
                               const expression *right, const char *at)
{
    line_reader *in = self->in;
    bool is_logical = op == CONTRACT_AND || op == CONTRACT_OR || op == CONTRACT_NOT;
    check_sort(in, left, is_logical);
    check_sort(in, right, is_logical);
    check_not_under(in, op, left);
    check_not_under(in, op, right);
    if (in->failed || !left)
        return NULL;
    uint32_t height = 1 + (right && right->height > left->height ? right : left)->height;
    if (height > self->binder->request->options->max_nesting)
        reader_fail_nesting(in);
    expression *made =
        make(self, (contract_node){op, &left->node, right ? &right->node : NULL}, at);
    if (made)
        made->height = height;
    return made;
}

static int digit_value(char c)
{
    return isdigit((unsigned char)c)    ? c - '0'
           : isxdigit((unsigned char)c) ? tolower((unsigned char)c) - 'a' + 10
                                        : INT8_MAX;
}

static const expression *read_number(parser *self)
{
    line_reader *in = self->in;
    const char *start = in->at, *at = start;
    int base =
        at[0] == '0' && tolower((unsigned char)at[1]) == 'x' && digit_value(at[2]) < 16 ? 16 : 10;
    __int128 number = 0;
    for (at += base == 16 ? 2 : 0; digit_value(*at) < base; at++)
        number = number > LARGEST_NUMBER ? number : number * base + digit_value(*at);
    at += strspn(at, "uUlL");
    if (*at && strchr(".eEfF", *at))
        reader_fail(in, start, "a contract speaks only of integers, and this is none");
    else if (isalnum((unsigned char)*at) || *at == '_')
        reader_fail_expected(in, "a number");
    else if (number > LARGEST_NUMBER)
        reader_fail(in, start, "this number does not fit in 64 bits");
    else
        reader_move_to(in, at);
    return make_number(self, number, start);
}

static const expression *read_disjunction(parser *self);

/* What stands between a function's brackets. */
static const expression *read_arguments(parser *self, contract_operator op, const char *start)
{
    line_reader *in = self->in;
    if (op == CONTRACT_SUB_GROUP_SIZE)
        return make(self, (contract_node){op}, start);
    if (op == CONTRACT_LOCAL_SIZE || op == CONTRACT_GLOBAL_SIZE || op == CONTRACT_GROUP_COUNT)
        return make(self, (contract_node){op, .number = reader_count(in, 0, 2, "a dimension")},
                    start);
    if (op != CONTRACT_MIN && op != CONTRACT_MAX && op != CONTRACT_POWER_OF_TWO)
        return make(self, requires_read_buffer(self->binder, &self->names, op), start);
    const expression *first = read_disjunction(self);
    if (op == CONTRACT_POWER_OF_TWO)
        return apply(self, op, first, NULL, start);
    reader_expect(in, ",");
    return apply(self, op, first, read_disjunction(self), start);
}

/* What follows `blockDim`, `gridDim` or `warpSize`. */
static const expression *read_cuda_size(parser *self, contract_operator op, const char *start)
{
    static const char *const axes[] = {"x", "y", "z"};
    contract_node node = {op};
    if (op == CONTRACT_SUB_GROUP_SIZE)
        return make(self, node, start);
    reader_expect(self->in, ".");
    while (node.number < 3 && !reader_accept(self->in, axes[node.number]))
        node.number++;
    if (node.number == 3)
        reader_fail_expected(self->in, "`x`, `y` or `z`");
    return make(self, node, start);
}

static const expression *shared_bytes(parser *self, const char *start)
{
    const binding *bound = self->binder->bound;
    for (uint32_t i = 0; i < bound->parameter_count; i++) {
        const kernel_parameter *declared = bound->parameters[i].declared;
        if (!parameter_is_dynamic_shared(declared))
            continue;
        contract_node length = {CONTRACT_LENGTH, .parameter = i,
                                .type = data_pointee(declared->type),
                                .name = bound->parameters[i].name};
        return apply(self, CONTRACT_MULTIPLY, make_number(self, length.type->size, start),
                     make(self, length, start), start);
    }
    reader_fail(self->in, start, "`%s` has no dynamic shared memory",
                self->binder->request->kernel->name);
    return NULL;
}

/* An argument may have the name of a function, which is then only meant before a bracket. */
static const expression *read_named(parser *self)
{
    line_reader *in = self->in;
    const char *start = in->at;
    line_reader ahead = *in;
    const spelling *function = accept_any(&ahead, FUNCTIONS);
    if (function && reader_accept(&ahead, "(")) {
        *in = ahead;
        const expression *call = read_arguments(self, function->op, start);
        reader_expect(in, ")");
        return call;
    }
    if (function && function->op == CONTRACT_SUB_GROUP_SIZE &&
        !binder_has_parameter(self->binder->request->kernel, function->text) &&
        !binder_find_constant(self->binder, function->text)) {
        *in = ahead;
        return make(self, (contract_node){CONTRACT_SUB_GROUP_SIZE}, start);
    }
    ahead = *in;
    const spelling *size = accept_any(&ahead, CUDA_SIZES);
    if (size && self->binder->request->module->code.family == FAMILY_PTX &&
        !binder_has_parameter(self->binder->request->kernel, size->text)) {
        *in = ahead;
        return size->op == CONTRACT_LENGTH ? shared_bytes(self, start)
                                           : read_cuda_size(self, size->op, start);
    }
    ahead = *in;
    int length = (int)reader_skip_name(&ahead);
    if (*ahead.at == '(')
        reader_fail(in, start,
                    "a contract has no function `%.*s`; there are local_size, global_size, "
                    "num_groups, sub_group_size, length, each, distinct, increasing, min, max and "
                    "power_of_two",
                    length < 80 ? length : 80, start);
    return make(self, requires_read_scalar(self->binder, &self->names), start);
}

/* operand = NUMBER | NAME selectors | NAME "(" arguments ")" | "(" disjunction ")" | "-" operand */
static const expression *read_operand(parser *self)
{
    line_reader *in = self->in;
    const char *start = in->at;
    const expression *read = NULL;
    if (!reader_enter(in))
        return NULL;
    if (reader_accept(in, "(")) {
        read = read_disjunction(self);
        reader_expect(in, ")");
    } else if (reader_accept(in, "-")) {
        read = read_operand(self);
        read = is_literal(read)
                   ? make_number(self, -read->node.number, start)
                   : apply(self, CONTRACT_SUBTRACT, make_number(self, 0, start), read, start);
    } else if (reader_accept(in, "true") || reader_accept(in, "false")) {
        read = make_number(self, *start == 't', start);
    } else if (isdigit((unsigned char)*start) ||
               (*start == '.' && isdigit((unsigned char)start[1]))) {
        read = read_number(self);
    } else if (reader_sees_name(in)) {
        read = read_named(self);
    } else {
        reader_fail_expected(in, "a number or a name");
    }
    reader_leave(in);
    return in->failed ? NULL : read;
}

/* Operands with operators of one precedence between them, which group from the left. */
static const expression *read_row(parser *self, const spelling *operators,
                                  const expression *(*read_part)(parser *self))
{
    const char *start = self->in->at;
    const expression *row = read_part(self);
    for (const spelling *sign; (sign = accept_any(self->in, operators));)
        row = apply(self, sign->op, row, read_part(self), start);
    return row;
}

static const expression *read_product(parser *self)
{
    return read_row(self, PRODUCTS, read_operand);
}

static const expression *shift(parser *self, const expression *value, const expression *distance)
{
    if (!value || !distance)
        return NULL;
    __int128 places = is_literal(distance) ? distance->node.number : -1;
    if (places < 0 || places > LONGEST_SHIFT) {
        reader_fail(self->in, distance->at, "`<<` needs a number from 0 to %d on its right",
                    LONGEST_SHIFT);
        return NULL;
    }
    __int128 factor = (__int128)1 << places;
    if (is_literal(value) && value->node.number >= 0 &&
        value->node.number <= LARGEST_NUMBER / factor)
        return make_number(self, value->node.number * factor, value->at);
    return apply(self, CONTRACT_MULTIPLY, value, make_number(self, factor, distance->at),
                 value->at);
}

/* shifted = sum ("<<" sum)* */
static const expression *read_shifted(parser *self)
{
    line_reader *in = self->in;
    const expression *value = read_row(self, SUMS, read_product);
    while (reader_accept(in, "<<"))
        value = shift(self, value, read_row(self, SUMS, read_product));
    bool is_doubled = in->at[0] && in->at[1] == in->at[0];
    if (is_doubled ? in->at[0] == '>' : in->at[0] && strchr("&|^", in->at[0]))
        reader_fail(in, in->at,
                    "a contract has no operations on bits but `<<`; use `/`, `%%` or power_of_two");
    return in->failed ? NULL : value;
}

/* comparison = shifted (SIGN shifted)*, where `a < b < c` is `a < b and b < c` */
static const expression *read_comparison(parser *self)
{
    const expression *left = read_shifted(self);
    const expression *chain = NULL;
    for (const spelling *sign; left && (sign = accept_any(self->in, COMPARISONS));) {
        const expression *right = read_shifted(self);
        const expression *link = apply(self, sign->op, left, right, left->at);
        chain = chain ? apply(self, CONTRACT_AND, chain, link, chain->at) : link;
        left = right;
    }
    return self->in->failed ? NULL : chain ? chain : left;
}

/* negation = ("not" | "!") negation | comparison */
static const expression *read_negation(parser *self)
{
    line_reader *in = self->in;
    const char *start = in->at;
    if (!reader_accept(in, "not") && !reader_accept(in, "!"))
        return read_comparison(self);
    if (!reader_enter(in))
        return NULL;
    const expression *negated = apply(self, CONTRACT_NOT, read_negation(self), NULL, start);
    reader_leave(in);
    return negated;
}

static const expression *read_conjunction(parser *self)
{
    return read_row(self, CONJUNCTIONS, read_negation);
}

static const expression *read_disjunction(parser *self)
{
    return read_row(self, DISJUNCTIONS, read_conjunction);
}

static void check_one_buffer(line_reader *in, const contract_node *node, const contract_node *first)
{
    if (!node)
        return;
    if (node->op == CONTRACT_EACH && node->parameter != first->parameter)
        reader_fail(in, expression_of(node)->at,
                    "a clause can have `each` of only one buffer, and this has each(%s) already",
                    first->name);
    check_one_buffer(in, node->left, first);
    check_one_buffer(in, node->right, first);
}

static void add_clauses(parser *self, const contract_node *condition)
{
    line_reader *in = self->in;
    if (condition->op == CONTRACT_AND) {
        add_clauses(self, condition->left);
        add_clauses(self, condition->right);
        return;
    }
    const contract_node *each = contract_find(condition, CONTRACT_EACH);
    if (each)
        check_one_buffer(in, condition, each);
    contract_clause clause = {condition, reader_position(in, expression_of(condition)->at)};
    reader_allocated(in, LIST_ADD(in->mem, self->binder->bound->requires, clause));
}

/* A line that names another kernel's argument is skipped whole, since what else it says may be a
 * promise about that kernel alone. */
void binder_read_requires(binder *self)
{
    parser reading = {self, &self->in};
    const expression *line = read_disjunction(&reading);
    reader_expect_end(&self->in);
    check_sort(&self->in, line, true);
    if (!line || self->in.failed)
        return;
    if (reading.names.foreign.name)
        binder_check_taken_elsewhere(self, &reading.names);
    else
        add_clauses(&reading, &line->node);
    binder_assume_site(self);
}
