/* Follows addresses through a module, whose registers have no pointer type.
 *
 * The nodes of a graph are the registers, the variables' addresses, and the fixed places in local
 * and parameter memory. It ignores the order of statements, and where a function is called from.
 * Going forwards, it finds the variable that a value leads into, and how likely the value is to be
 * a pointer. Going backwards from each access, along the likelier side of each sum, it finds the
 * parameters that are pointers and the types that they point to. The facts of a node change only a
 * few times, so this takes linear time. */
#include "worker/front/ptx/private.h"

#include <assert.h>

enum { NO_TARGET = 0, MANY_TARGETS = NO_INDEX }; /* otherwise 1 plus a variable */
enum { MOST_ELEMENTS = 512 };
typedef enum { RANK_NUMBER, RANK_POSSIBLE, RANK_POINTER } pointer_rank;

static const int64_t OWN_ADDRESS = INT64_MIN; /* in place of an offset */

typedef struct {
    uint32_t target;
    bool may_be_other; /* than an address that derives from a variable's name */
    bool is_declared, is_scaled, is_pending;
    bool is_only_stored; /* a place that is given 64 bits which have no other use */
    pointer_rank rank;
    ptx_use use;
} flow_node;

/* A value that comes through memory keeps its rank, but its target is no longer certain. */
typedef enum { EDGE_COPY, EDGE_LOAD, EDGE_SUM, EDGE_DIFFERENCE } edge_kind;

typedef struct {
    edge_kind kind;
    uint32_t to, from[2];
    uint32_t next_maker, next_user[2]; /* the lists of each node's edges, by 1 plus their index */
} flow_edge;

struct ptx_flow {
    index_map places;
    LIST(flow_node) nodes; /* the registers, a node for all numbers, and the places */
    LIST(flow_edge) edges;
    uint32_t *formals; /* for each variable: 1 plus the parameter that it is passed as, or 0 */
    uint32_t *first_maker, *first_user;
    ptx_indices pending;
};

static uint32_t number_node(const ptx_reader *self)
{
    return (uint32_t)self->registers.count;
}

static void key_of(const ptx_reader *self, ptx_place place, int64_t key[2])
{
    uint32_t formal = self->flow->formals[place.variable];
    key[0] = formal && place.offset != OWN_ADDRESS ? formal - 1 : place.variable;
    key[1] = place.offset;
}

static uint32_t find_node(const ptx_reader *self, ptx_place place)
{
    int64_t key[2];
    key_of(self, place, key);
    assert(self->variables.items);
    if (self->variables.items[key[0]].reg != NO_INDEX && place.offset != OWN_ADDRESS)
        return self->variables.items[key[0]].reg;
    uint32_t index = index_map_find(&self->flow->places, key, sizeof key);
    return index == NO_INDEX ? NO_INDEX : number_node(self) + 1 + index;
}

static uint32_t place_node(ptx_reader *self, ptx_place place)
{
    uint32_t node = find_node(self, place);
    if (node != NO_INDEX)
        return node;
    int64_t key[2];
    key_of(self, place, key);
    ptx_index(self, &self->flow->places, key, sizeof key);
    flow_node added = {0};
    if (place.offset == OWN_ADDRESS)
        added = (flow_node){place.variable + 1, .rank = RANK_POINTER};
    PTX_ADD(self, self->flow->nodes, added);
    return (uint32_t)self->flow->nodes.count - 1;
}

static uint32_t node_of(ptx_reader *self, const ptx_argument *value)
{
    if (value->kind == ARGUMENT_VARIABLE)
        return place_node(self, (ptx_place){value->index, OWN_ADDRESS});
    return value->kind == ARGUMENT_REGISTER ? value->index : number_node(self);
}

static flow_node *at(const ptx_reader *self, uint32_t node)
{
    return &self->flow->nodes.items[node];
}

static void connect(ptx_reader *self, edge_kind kind, uint32_t to, uint32_t a, uint32_t b)
{
    if (to != number_node(self))
        PTX_ADD(self, self->flow->edges, (flow_edge){kind, to, {a, b}});
}

static void copy(ptx_reader *self, edge_kind kind, uint32_t to, uint32_t from)
{
    connect(self, kind, to, from, number_node(self));
}

static void give_other_values(ptx_reader *self, const ptx_argument *target)
{
    if (target->kind == ARGUMENT_REGISTER)
        at(self, target->index)->may_be_other = true;
    for (uint32_t i = 0; target->parts && i < target->index; i++)
        give_other_values(self, &target->parts[i]);
}

/* Of two types with which one buffer is accessed, the finer tells more. */
static bool demand(flow_node *node, const ptx_type *element)
{
    const ptx_type *known = node->use.element;
    bool is_finer =
        element && (!known || element->bits < known->bits ||
                    (element->bits == known->bits && ptx_is_real(element) && !ptx_is_real(known)));
    bool changes = is_finer || !node->use.is_pointer;
    node->use.is_pointer = true;
    node->use.element = is_finer ? element : known;
    return changes;
}

static const ptx_argument *first_lane(const ptx_argument *value)
{
    return value->kind == ARGUMENT_VECTOR && value->index ? value->parts : value;
}

static void add_addresses(ptx_reader *self, const ptx_statement *statement)
{
    const ptx_mnemonic *mnemonic = statement->mnemonic;
    const ptx_type *type = mnemonic->type_count ? mnemonic->types[mnemonic->type_count - 1] : NULL;
    for (uint32_t i = 0; i < statement->count; i++) {
        const ptx_argument *address = &statement->arguments[i];
        if (address->kind != ARGUMENT_ADDRESS || !address->index)
            continue;
        const ptx_argument *value =
            first_lane(&statement->arguments[i == 0 && statement->count > 1]);
        uint32_t base = node_of(self, address->parts);
        at(self, base)->use.is_handle |= ptx_takes_handle(statement);
        demand(at(self, base),
               type && type->bits >= 8 ? ptx_accessed_type(self, type, value) : NULL);
    }
}

/* nvcc copies a parameter to the frame before it indexes an array in it. That array is taken to
 * hold all the later values that are there for no other purpose. */
static void add_copied_array(ptx_reader *self, uint32_t value, ptx_place start)
{
    ptx_place within = ptx_piece_of(self, start);
    uint64_t room = self->variables.items[within.variable].size - (uint64_t)within.offset;
    for (uint64_t i = 0; i < MOST_ELEMENTS && i < room / sizeof(int64_t); i++) {
        uint32_t cell = find_node(self, (ptx_place){start.variable, start.offset + 8 * (int64_t)i});
        ir_step(self->ir);
        if (cell == NO_INDEX)
            return;
        if (at(self, cell)->is_only_stored && !at(self, cell)->use.type)
            copy(self, EDGE_LOAD, value, cell);
    }
}

/* An array in a parameter has the use of its first element. */
static void add_indexed_load(ptx_reader *self, const ptx_statement *statement)
{
    const ptx_type *type = statement->mnemonic->types[0];
    ptx_place start = ptx_array_of(self, &statement->arguments[1]);
    if (start.variable == NO_INDEX || statement->arguments[0].kind != ARGUMENT_REGISTER)
        return;
    const ptx_variable *variable = &self->variables.items[start.variable];
    assert(variable);
    if (!variable->is_array || type->bits < 8 || (uint64_t)start.offset >= variable->size)
        return;
    if (variable->space == STATE_LOCAL && type->bits == 64 && type->kind != KIND_FLOAT)
        add_copied_array(self, statement->arguments[0].index, start);
    if (variable->space != STATE_PARAMETER)
        return;
    uint32_t cell = place_node(self, start);
    copy(self, EDGE_LOAD, statement->arguments[0].index, cell);
    at(self, cell)->use.is_array = true;
    if (!at(self, cell)->use.type)
        at(self, cell)->use.type = ptx_accessed_type(self, type, statement->arguments);
}

static void add_transfer(ptx_reader *self, const ptx_statement *statement, bool loads)
{
    const ptx_type *type = statement->mnemonic->types[0];
    const ptx_argument *values = &statement->arguments[!loads];
    uint32_t count = values->kind == ARGUMENT_VECTOR ? values->index : 1;
    ptx_place place = ptx_place_of(self, &statement->arguments[loads]);
    const ptx_variable *variable =
        place.variable == NO_INDEX ? NULL : &self->variables.items[place.variable];
    bool is_followed = variable &&
                       (variable->space == STATE_LOCAL || variable->space == STATE_PARAMETER) &&
                       (uint64_t)place.offset < variable->size;
    if (loads)
        add_indexed_load(self, statement);
    bool is_exact = is_followed && variable->reg != NO_INDEX && !variable->is_address_taken &&
                    type->bits / 8U == variable->size;
    for (uint32_t i = 0; i < count; i++, place.offset += is_followed ? type->bits / 8 : 0) {
        const ptx_argument *lane = &first_lane(values)[i];
        uint32_t value = node_of(self, lane),
                 cell = is_followed ? place_node(self, place) : NO_INDEX;
        if (is_followed)
            copy(self, is_exact ? EDGE_COPY : EDGE_LOAD, loads ? value : cell,
                 loads ? cell : value);
        else if (loads && type->bits == 64 && lane->kind == ARGUMENT_REGISTER)
            at(self, value)->rank = RANK_POSSIBLE;
        if (!loads && is_followed && lane->kind == ARGUMENT_REGISTER)
            at(self, cell)->is_only_stored =
                type->bits == 64 && self->registers.items[lane->index].mentions == 2;
        if (loads && !is_followed)
            give_other_values(self, lane);
        const ptx_type *known = is_followed && loads ? at(self, cell)->use.type : type;
        if (type->bits >= 8 && (!known || known->bits < type->bits))
            at(self, cell)->use.type = ptx_accessed_type(self, type, lane);
    }
}

static void add_call(ptx_reader *self, const ptx_statement *statement)
{
    ptx_call call = ptx_call_of(self, statement);
    const ptx_function *callee =
        call.function == NO_INDEX ? NULL : &self->functions.items[call.function];
    bool is_followed = callee && callee->is_defined && ptx_call_fits(self, &call, callee);
    for (int is_result = 0; is_result < 2; is_result++) {
        const ptx_argument *list = is_result ? call.results : call.arguments;
        for (uint32_t i = 0; i < list->index; i++) {
            const ptx_argument *given = &list->parts[i];
            uint32_t own = given->kind == ARGUMENT_VARIABLE
                               ? self->variables.items[given->index].reg
                               : node_of(self, given);
            uint32_t formal = !is_followed
                                  ? NO_INDEX
                                  : (is_result ? callee->results : callee->parameters).items[i];
            uint32_t other = is_followed ? self->variables.items[formal].reg : number_node(self);
            if (own == NO_INDEX && is_followed && other == NO_INDEX)
                self->flow->formals[given->index] = formal + 1;
            else if (other != NO_INDEX && (own != NO_INDEX || !is_result))
                copy(self, EDGE_COPY, is_result ? own : other,
                     is_result         ? other
                     : own == NO_INDEX ? number_node(self)
                                       : own);
        }
    }
}

static bool is_wide_integer(const ptx_type *type)
{
    return type->kind >= KIND_BITS && type->kind <= KIND_SIGNED && type->bits >= 32 &&
           type->lanes == 1;
}

/* False if the statement's result cannot be an address. */
static bool add_arithmetic(ptx_reader *self, const ptx_statement *statement)
{
    const ptx_mnemonic *mnemonic = statement->mnemonic;
    const ptx_argument *arguments = statement->arguments;
    if (statement->count < 2 || arguments[0].kind != ARGUMENT_REGISTER || !mnemonic->type_count ||
        !is_wide_integer(mnemonic->types[0]))
        return false;
    const char *name = mnemonic->name;
    uint32_t to = arguments[0].index, a = node_of(self, &arguments[1]);
    uint32_t b = statement->count > 2 ? node_of(self, &arguments[2]) : number_node(self);
    if (ptx_is_among(name, "mul mad shl div"))
        at(self, a)->is_scaled = at(self, b)->is_scaled = true;
    bool aligns = statement->count > 2 && arguments[2].kind == ARGUMENT_INTEGER &&
                  number_wrap((uint64_t)arguments[2].number, mnemonic->types[0]->held) < 0;
    if (ptx_is_among(name, "add or xor") || (aligns && ptx_is(statement, "and"))) {
        connect(self, EDGE_SUM, to, a, b);
    } else if (ptx_is(statement, "sub")) {
        connect(self, EDGE_DIFFERENCE, to, a, b);
    } else if (ptx_is(statement, "mad") && statement->count == 4) {
        copy(self, EDGE_COPY, to, node_of(self, &arguments[3]));
    } else if (ptx_is_among(name, "selp slct min max")) {
        copy(self, EDGE_COPY, to, a);
        copy(self, EDGE_COPY, to, b);
    } else if (ptx_is_among(name, "mov cvta cvt") &&
               is_wide_integer(mnemonic->types[mnemonic->type_count - 1])) {
        copy(self, EDGE_COPY, to, a);
    } else {
        return false;
    }
    if (ptx_is(statement, "cvta")) {
        demand(at(self, a), NULL);
        at(self, to)->rank = RANK_POINTER;
    }
    return true;
}

static void add_statement(ptx_reader *self, const ptx_statement *statement)
{
    bool loads = ptx_is(statement, "ld") || ptx_is(statement, "ldu");
    ir_step(self->ir);
    add_addresses(self, statement);
    if ((loads || ptx_is(statement, "st")) && statement->count >= 2 &&
        statement->mnemonic->type_count)
        add_transfer(self, statement, loads);
    else if (ptx_writes_first_operand(statement) && !add_arithmetic(self, statement))
        give_other_values(self, statement->arguments);
}

static void open_parameters(ptx_reader *self, const ptx_function *function)
{
    for (size_t i = 0; i < function->parameters.count; i++) {
        uint32_t reg = self->variables.items[function->parameters.items[i]].reg;
        if (reg != NO_INDEX)
            at(self, reg)->may_be_other = true;
    }
}

void ptx_flow_build(ptx_reader *self)
{
    ptx_flow *flow = self->flow = PTX_NEW(self, ptx_flow, 0);
    flow->formals = PTX_NEW(self, uint32_t, self->variables.count);
    for (size_t i = 0; i <= self->registers.count; i++)
        PTX_ADD(self, flow->nodes, (flow_node){.may_be_other = i == self->registers.count});
    const ptx_statement *statements = self->statements.items;
    for (size_t i = 0; i < self->statements.count; i++)
        if (ptx_is(&statements[i], "call"))
            add_call(self, &statements[i]);
    for (size_t i = 0; i < self->statements.count; i++)
        if (statements[i].mnemonic)
            add_statement(self, &statements[i]);
    for (size_t i = 0; i < self->functions.count; i++)
        if (self->functions.items[i].is_kernel)
            open_parameters(self, &self->functions.items[i]);
    for (size_t i = 0; i < self->indirect_targets.count; i++)
        open_parameters(self, &self->functions.items[self->indirect_targets.items[i]]);
}

void ptx_flow_declare(ptx_reader *self, ptx_place field, bool is_pointer)
{
    uint32_t node = find_node(self, field);
    if (node == NO_INDEX)
        return;
    at(self, node)->is_declared = true;
    at(self, node)->rank = is_pointer ? RANK_POINTER : RANK_NUMBER;
}

static void schedule(ptx_reader *self, uint32_t node)
{
    if (at(self, node)->is_pending || node == number_node(self))
        return;
    at(self, node)->is_pending = true;
    PTX_ADD(self, self->flow->pending, node);
}

static void settle(ptx_reader *self, void (*visit)(ptx_reader *, uint32_t))
{
    ptx_flow *flow = self->flow;
    for (uint32_t i = 0; i < flow->nodes.count; i++)
        schedule(self, i);
    while (flow->pending.count) {
        uint32_t node = flow->pending.items[--flow->pending.count];
        ir_step(self->ir);
        at(self, node)->is_pending = false;
        visit(self, node);
    }
}

#define EACH_MAKER(edge, flow, node)                                                               \
    for (const flow_edge *(edge) = edge_at(flow, (flow)->first_maker[node]); (edge);               \
         (edge) = edge_at(flow, (edge)->next_maker))

static const flow_edge *edge_at(const ptx_flow *flow, uint32_t number)
{
    return number ? &flow->edges.items[number - 1] : NULL;
}

/* What is multiplied is no pointer, and neither are the terms of its sum. */
static void spread_scaling(ptx_reader *self, uint32_t node)
{
    if (!at(self, node)->is_scaled)
        return;
    EACH_MAKER(edge, self->flow, node)
    for (int side = 0; side < 2 && edge->kind != EDGE_DIFFERENCE; side++)
        if (!at(self, edge->from[side])->is_scaled) {
            at(self, edge->from[side])->is_scaled = true;
            schedule(self, edge->from[side]);
        }
}

static uint32_t either_target(uint32_t a, uint32_t b)
{
    return a == NO_TARGET ? b : b == NO_TARGET || a == b ? a : MANY_TARGETS;
}

static void pass_forwards(ptx_reader *self, const flow_edge *edge)
{
    const flow_node *a = at(self, edge->from[0]), *b = at(self, edge->from[1]);
    flow_node *to = at(self, edge->to), before = *to;
    bool is_sum = edge->kind == EDGE_SUM;
    uint32_t target =
        b->target && (a->target || !is_sum) ? MANY_TARGETS : either_target(a->target, b->target);
    pointer_rank rank = is_sum && b->rank > a->rank ? b->rank : a->rank;
    if (edge->kind == EDGE_DIFFERENCE && b->rank > RANK_NUMBER && rank > RANK_POSSIBLE)
        rank = RANK_POSSIBLE;
    if (edge->kind != EDGE_LOAD)
        to->target = either_target(to->target, target);
    to->may_be_other |=
        edge->kind == EDGE_LOAD || (a->may_be_other && (!is_sum || b->may_be_other));
    to->rank = rank > to->rank ? rank : to->rank;
    if (to->target != before.target || to->may_be_other != before.may_be_other ||
        to->rank != before.rank)
        schedule(self, edge->to);
}

static void spread_forwards(ptx_reader *self, uint32_t node)
{
    for (const flow_edge *edge = edge_at(self->flow, self->flow->first_user[node]); edge;
         edge = edge_at(self->flow, edge->next_user[edge->from[0] != node]))
        pass_forwards(self, edge);
}

static void spread_demand(ptx_reader *self, uint32_t node)
{
    if (!at(self, node)->use.is_pointer)
        return;
    EACH_MAKER(edge, self->flow, node)
    {
        bool is_second =
            edge->kind == EDGE_SUM && at(self, edge->from[1])->rank > at(self, edge->from[0])->rank;
        flow_node *source = at(self, edge->from[is_second]);
        bool is_new_handle = at(self, node)->use.is_handle && !source->use.is_handle;
        source->use.is_handle |= is_new_handle;
        if (demand(source, at(self, node)->use.element) || is_new_handle)
            schedule(self, edge->from[is_second]);
    }
}

static void link_edges(ptx_reader *self)
{
    ptx_flow *flow = self->flow;
    flow->first_maker = PTX_NEW(self, uint32_t, flow->nodes.count);
    flow->first_user = PTX_NEW(self, uint32_t, flow->nodes.count);
    for (uint32_t i = 0; i < flow->edges.count; i++) {
        flow_edge *edge = &flow->edges.items[i];
        edge->next_maker = flow->first_maker[edge->to];
        flow->first_maker[edge->to] = i + 1;
        for (int side = 0; side < (edge->from[0] == edge->from[1] ? 1 : 2); side++) {
            edge->next_user[side] = flow->first_user[edge->from[side]];
            flow->first_user[edge->from[side]] = i + 1;
        }
    }
}

void ptx_flow_solve(ptx_reader *self)
{
    ptx_flow *flow = self->flow;
    link_edges(self);
    settle(self, spread_scaling);
    for (uint32_t i = 0; i < flow->nodes.count; i++) {
        flow_node *node = at(self, i);
        bool is_given = node->use.type && node->use.type->bits == 64 && !flow->first_maker[i];
        if (!node->is_declared && node->rank < RANK_POINTER && (is_given || node->rank))
            node->rank = node->is_scaled ? RANK_NUMBER : RANK_POSSIBLE;
    }
    spread_forwards(self, number_node(self));
    settle(self, spread_forwards);
    settle(self, spread_demand);
}

ptx_use ptx_flow_use(const ptx_reader *self, ptx_place field)
{
    uint32_t node = find_node(self, field);
    return node == NO_INDEX ? (ptx_use){0} : at(self, node)->use;
}

const ptx_type *ptx_flow_element(const ptx_reader *self, uint32_t variable)
{
    return self->flow ? ptx_flow_use(self, (ptx_place){variable, OWN_ADDRESS}).element : NULL;
}

uint32_t ptx_flow_target(const ptx_reader *self, uint32_t reg)
{
    const flow_node *node = self->flow ? at(self, reg) : NULL;
    if (!node || node->may_be_other || node->target == NO_TARGET || node->target == MANY_TARGETS)
        return NO_INDEX;
    ptx_state_space space = self->variables.items[node->target - 1].space;
    return self->is_short[space] && space != STATE_LOCAL ? node->target - 1 : NO_INDEX;
}

bool ptx_flow_may_be_outside(const ptx_reader *self, uint32_t reg, ptx_state_space space)
{
    uint32_t target = self->flow ? at(self, reg)->target : MANY_TARGETS;
    return target == MANY_TARGETS ||
           (target == NO_TARGET ? STATE_GLOBAL : self->variables.items[target - 1].space) != space;
}
