/* Surveys a module: which registers hold one known address, and how its stack frames divide.
 *
 * LLVM's back end, which is also nvcc's, puts all of a function's variables into one array. It
 * takes the address of each by adding a constant to the start of that array, and reaches further
 * into a variable only from there. So each such constant starts a piece that can be an object of
 * its own, which lets the optimizer keep most of them in registers. */
#include "worker/front/ptx/private.h"

#include <stdlib.h>

#define EACH_STATEMENT(each, self)                                                                 \
    for (const ptx_statement *(each) = (self)->statements.items,                                   \
                             *end_ = (each) ? (each) + (self)->statements.count : NULL;            \
         (each) != end_; (each)++)

static const char FRAME_PREFIX[] = "__local_depot";

bool ptx_writes_first_operand(const ptx_statement *statement)
{
    if (!statement->count || statement->arguments[0].kind == ARGUMENT_ADDRESS)
        return false;
    if (ptx_is(statement, "bar") || ptx_is(statement, "barrier"))
        return ptx_has(statement->mnemonic, "red");
    return !ptx_is(statement, "call") && !ptx_is(statement, "brx") &&
           !ptx_is(statement, "nanosleep");
}

ptx_place ptx_place_of(const ptx_reader *self, const ptx_argument *address)
{
    if (address->kind == ARGUMENT_ADDRESS && address->index == 1)
        address = address->parts;
    if (address->kind == ARGUMENT_VARIABLE)
        return (ptx_place){address->index, address->number};
    if (address->kind != ARGUMENT_REGISTER)
        return (ptx_place){NO_INDEX};
    ptx_place held = self->registers.items[address->index].holds;
    held.offset = (int64_t)((uint64_t)held.offset + (uint64_t)address->number);
    return held;
}

static bool names_frame(const ptx_reader *self, const ptx_argument *argument)
{
    return argument->kind == ARGUMENT_REGISTER &&
           self->registers.items[argument->index].is_frame_base;
}

bool ptx_is_frame_base(const ptx_reader *self, const ptx_argument *argument)
{
    return names_frame(self, argument) &&
           self->variables.items[ptx_place_of(self, argument).variable].piece_count > 0;
}

ptx_place ptx_piece_of(const ptx_reader *self, ptx_place place)
{
    const ptx_variable *frame = &self->variables.items[place.variable];
    if (!frame->piece_count)
        return place;
    uint32_t low = frame->first_piece;
    for (uint32_t high = low + frame->piece_count; high - low > 1;) {
        uint32_t middle = (low + high) / 2;
        *((int64_t)self->variables.items[middle].start <= place.offset ? &low : &high) = middle;
    }
    return (ptx_place){low, (int64_t)((uint64_t)place.offset - self->variables.items[low].start)};
}

const ptx_type *ptx_accessed_type(const ptx_reader *self, const ptx_type *type,
                                  const ptx_argument *value)
{
    if (value->kind != ARGUMENT_REGISTER || type->kind != KIND_BITS || type->bits < 32 ||
        !self->registers.items[value->index].is_float)
        return type;
    return ptx_type_named(type->bits == 32 ? "f32" : "f64");
}

static void count_writes(ptx_reader *self, const ptx_argument *target)
{
    if (target->kind == ARGUMENT_REGISTER)
        self->registers.items[target->index].writes++;
    for (uint32_t i = 0; target->parts && i < target->index; i++)
        count_writes(self, &target->parts[i]);
}

static void count_mentions(ptx_reader *self, const ptx_argument *arguments, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (arguments[i].kind == ARGUMENT_REGISTER)
            self->registers.items[arguments[i].index].mentions++;
        else if (arguments[i].parts)
            count_mentions(self, arguments[i].parts, arguments[i].index);
    }
}

/* The register of the scalar parameter that a statement stores to, or NO_INDEX. */
static uint32_t stored_parameter(const ptx_reader *self, const ptx_statement *statement)
{
    const ptx_argument *address = statement->arguments;
    if (statement->count != 2 || !ptx_is(statement, "st") || address->kind != ARGUMENT_ADDRESS ||
        address->index != 1 || address->parts->kind != ARGUMENT_VARIABLE)
        return NO_INDEX;
    return self->variables.items[address->parts->index].reg;
}

static void note_floats(ptx_reader *self, const ptx_statement *statement)
{
    const ptx_mnemonic *mnemonic = statement->mnemonic;
    for (uint32_t i = 0; mnemonic->type_count && i < statement->count; i++) {
        const ptx_type *type = mnemonic->types[i > 0 && mnemonic->type_count == 2];
        const ptx_argument *each = &statement->arguments[i];
        if (each->kind == ARGUMENT_REGISTER && type->kind == KIND_FLOAT && type->lanes == 1)
            self->registers.items[each->index].is_float = true;
    }
}

/* A compiler may give local and constant addresses 32 bits too, and then does so throughout. */
static void note_short_addresses(ptx_reader *self, const ptx_statement *statement)
{
    const ptx_mnemonic *mnemonic = statement->mnemonic;
    for (uint32_t i = 0; mnemonic->type_count && i < statement->count; i++) {
        const ptx_argument *each = &statement->arguments[i];
        ptx_state_space space = STATE_GENERIC;
        if (each->kind == ARGUMENT_VARIABLE && mnemonic->types[0]->bits == 32)
            space = self->variables.items[each->index].space;
        else if (each->kind == ARGUMENT_ADDRESS && each->index &&
                 each->parts->kind == ARGUMENT_REGISTER &&
                 self->registers.items[each->parts->index].type->bits == 32)
            space = mnemonic->space;
        self->is_short[space] |= space == STATE_LOCAL || space == STATE_CONSTANT;
    }
}

static void note_statement(ptx_reader *self, const ptx_statement *statement)
{
    if (ptx_writes_first_operand(statement))
        count_writes(self, statement->arguments);
    else if (ptx_is(statement, "call"))
        count_writes(self, ptx_call_of(self, statement).results);
    else if (stored_parameter(self, statement) != NO_INDEX)
        self->registers.items[stored_parameter(self, statement)].writes++;
    count_mentions(self, statement->arguments, statement->count);
    note_floats(self, statement);
    note_short_addresses(self, statement);
}

static bool adds_constant(const ptx_statement *statement)
{
    return statement->count == 3 && ptx_is(statement, "add") &&
           statement->arguments[2].kind == ARGUMENT_INTEGER;
}

static bool is_frame(const ptx_reader *self, const ptx_argument *argument)
{
    const ptx_variable *named =
        argument->kind == ARGUMENT_VARIABLE ? &self->variables.items[argument->index] : NULL;
    return named && named->space == STATE_LOCAL && !argument->number &&
           !self->is_short[STATE_LOCAL] &&
           strncmp(named->name, FRAME_PREFIX, strlen(FRAME_PREFIX)) == 0;
}

static void follow_address(ptx_reader *self, const ptx_statement *statement)
{
    uint32_t index = stored_parameter(self, statement);
    bool copies = statement->count == 2 && (ptx_is(statement, "mov") || ptx_is(statement, "cvta"));
    if ((copies || adds_constant(statement)) && statement->arguments[0].kind == ARGUMENT_REGISTER)
        index = statement->arguments[0].index;
    if (index == NO_INDEX || self->registers.items[index].writes != 1 || statement->guard)
        return;
    ptx_register *target = &self->registers.items[index];
    const ptx_argument *source = &statement->arguments[1];
    ptx_place place = ptx_place_of(self, source);
    if (adds_constant(statement))
        place.offset = (int64_t)((uint64_t)place.offset + (uint64_t)statement->arguments[2].number);
    target->is_frame_base =
        copies && (ptx_is(statement, "mov") ? is_frame(self, source) : names_frame(self, source));
    target->holds = place;
}

ptx_place ptx_array_of(const ptx_reader *self, const ptx_argument *address)
{
    if (address->kind == ARGUMENT_ADDRESS && address->index == 1)
        address = address->parts;
    if (address->kind != ARGUMENT_REGISTER)
        return (ptx_place){NO_INDEX};
    ptx_place start = self->registers.items[address->index].indexes;
    start.offset = (int64_t)((uint64_t)start.offset + (uint64_t)address->number);
    return start;
}

static void follow_index(ptx_reader *self, const ptx_statement *statement)
{
    const ptx_argument *arguments = statement->arguments;
    uint32_t first = ptx_is(statement, "mad") ? 3 : 1;
    if (statement->count < 3 || (first == 1 && !ptx_is(statement, "add")) ||
        arguments[0].kind != ARGUMENT_REGISTER)
        return;
    ptx_register *target = &self->registers.items[arguments[0].index];
    for (uint32_t i = first; i < statement->count && target->holds.variable == NO_INDEX; i++) {
        ptx_place start = ptx_place_of(self, &arguments[i]);
        start = start.variable != NO_INDEX ? start : ptx_array_of(self, &arguments[i]);
        if (adds_constant(statement))
            start.offset = (int64_t)((uint64_t)start.offset + (uint64_t)arguments[2].number);
        if (start.variable != NO_INDEX && target->writes == 1)
            target->indexes = start;
    }
}

typedef struct {
    LIST(int64_t) starts;
    bool stays_whole;
} frame_plan;

/* A variable whose address is never taken is known only from the debug information. */
static void note_described_start(ptx_reader *self, frame_plan *plans, ptx_place place)
{
    const ptx_variable *frame = &self->variables.items[place.variable];
    if ((uint64_t)place.offset < frame->size &&
        ptx_describe(self, frame->name, (uint64_t)place.offset).type)
        PTX_ADD(self, plans[place.variable].starts, place.offset);
}

static void note_frame_uses(ptx_reader *self, frame_plan *plans, const ptx_statement *statement,
                            const ptx_argument *argument)
{
    for (uint32_t i = 0;
         argument->parts && argument->kind != ARGUMENT_ADDRESS && i < argument->index; i++)
        note_frame_uses(self, plans, statement, &argument->parts[i]);
    if (argument->kind == ARGUMENT_ADDRESS && argument->index == 1 && argument->parts &&
        names_frame(self, argument->parts))
        note_described_start(self, plans, ptx_place_of(self, argument));
    if (!names_frame(self, argument) ||
        (argument == statement->arguments && ptx_writes_first_operand(statement)))
        return;
    uint32_t frame = ptx_place_of(self, argument).variable;
    int64_t start = adds_constant(statement) ? statement->arguments[2].number : -1;
    if ((uint64_t)start < self->variables.items[frame].size)
        PTX_ADD(self, plans[frame].starts, start);
    else if (!names_frame(self, statement->arguments))
        plans[frame].stays_whole = true;
}

static int compare_starts(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

/* Padding follows a variable, and so may others whose addresses are never taken. Only the debug
 * information tells where it ends. The starts are sorted, and the last is the end of the frame. */
static void add_ends(ptx_reader *self, const char *frame, frame_plan *plan)
{
    for (size_t i = 0, count = plan->starts.count; i + 1 < count; i++) {
        int64_t start = plan->starts.items[i];
        const data_type *type = ptx_describe(self, frame, (uint64_t)start).type;
        if (type && type->size < (uint64_t)(plan->starts.items[i + 1] - start))
            PTX_ADD(self, plan->starts, start + (int64_t)type->size);
    }
}

static void split_frame(ptx_reader *self, uint32_t index, frame_plan *plan)
{
    PTX_ADD(self, plan->starts, (int64_t)self->variables.items[index].size);
    qsort(plan->starts.items, plan->starts.count, sizeof(int64_t), compare_starts);
    add_ends(self, self->variables.items[index].name, plan);
    PTX_ADD(self, plan->starts, 0);
    qsort(plan->starts.items, plan->starts.count, sizeof(int64_t), compare_starts);
    ptx_variable piece = self->variables.items[index];
    uint32_t first = (uint32_t)self->variables.count;
    for (size_t i = 0; i + 1 < plan->starts.count; i++) {
        piece.start = (uint64_t)plan->starts.items[i];
        piece.size = (uint64_t)plan->starts.items[i + 1] - piece.start;
        if (piece.size)
            PTX_ADD(self, self->variables, piece);
    }
    self->variables.items[index].first_piece = first;
    self->variables.items[index].piece_count = (uint32_t)self->variables.count - first;
}

/* The frame stays whole if an access would cross the end of a piece. */
static void check_pieces(ptx_reader *self, const ptx_statement *statement)
{
    const ptx_mnemonic *mnemonic = statement->mnemonic;
    for (uint32_t i = 0; mnemonic->type_count && i < statement->count; i++) {
        ptx_place place = ptx_place_of(self, &statement->arguments[i]);
        if (statement->arguments[i].kind != ARGUMENT_ADDRESS || place.variable == NO_INDEX ||
            !self->variables.items[place.variable].piece_count)
            continue;
        uint64_t size = (uint64_t)mnemonic->lanes * ((mnemonic->types[0]->bits + 7U) / 8);
        ptx_place within = ptx_piece_of(self, place);
        const ptx_variable *piece = &self->variables.items[within.variable];
        if ((uint64_t)within.offset + size > piece->size)
            self->variables.items[place.variable].piece_count = 0;
    }
}

static void split_frames(ptx_reader *self)
{
    uint32_t count = (uint32_t)self->variables.count;
    frame_plan *plans = PTX_NEW(self, frame_plan, count);
    EACH_STATEMENT(each, self)
    for (uint32_t i = 0; i < each->count; i++)
        note_frame_uses(self, plans, each, &each->arguments[i]);
    for (uint32_t i = 0; i < count; i++)
        if (plans[i].starts.count && !plans[i].stays_whole)
            split_frame(self, i, &plans[i]);
    EACH_STATEMENT(each, self)
    if (each->mnemonic)
        check_pieces(self, each);
}

void ptx_survey(ptx_reader *self)
{
    for (size_t f = 0; f < self->functions.count; f++) {
        const ptx_indices *parameters = &self->functions.items[f].parameters;
        for (size_t i = 0; i < parameters->count; i++)
            if (self->variables.items[parameters->items[i]].reg != NO_INDEX)
                self->registers.items[self->variables.items[parameters->items[i]].reg].writes++;
    }
    for (size_t i = 0; i < self->names.count; i++) {
        const ptx_name *name = &self->names.items[i];
        const ptx_function *function =
            name->function == NO_INDEX ? NULL : &self->functions.items[name->function];
        if (name->is_address_taken && function && function->is_defined && !function->is_kernel)
            PTX_ADD(self, self->indirect_targets, name->function);
    }
    EACH_STATEMENT(each, self)
    if (each->mnemonic)
        note_statement(self, each);
    EACH_STATEMENT(each, self)
    if (each->mnemonic)
        follow_address(self, each);
    EACH_STATEMENT(each, self)
    if (each->mnemonic)
        follow_index(self, each);
    split_frames(self);
}
