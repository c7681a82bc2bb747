/* Finds the variables of a shader that are the same memory: blocks with one set and binding, and
 * the blocks of shared memory. One of them holds the bytes, and the others are views of it.
 *
 * Entry points are bound separately, so variables that no entry point uses together stay apart. */
#include "worker/front/spirv/private.h"

enum { LAST_USER = 63 };

uint64_t spirv_user_bit(size_t entry_point)
{
    return 1ULL << (entry_point < LAST_USER ? entry_point : LAST_USER);
}

/* Marks the variables that a function uses. Taking a literal for an id can only mark too many. */
static void note_user(lowering *self, const spirv_op *function, uint64_t user)
{
    spirv_descend(self);
    const spirv_op *end = self->ops.items + self->ops.count;
    spirv_entry(self, function->result)->users |= user;
    for (const spirv_op *op = function + 1; op < end && op->code != SpvOpFunctionEnd; op++) {
        ir_step(self->ir);
        for (uint32_t i = 1; op->code != SpvOpLine && i < op->count; i++) {
            spirv_id *entry = spirv_known(self, op->words[i]);
            if (!entry || entry->users & user)
                continue;
            if (entry->op->code == SpvOpVariable)
                entry->users |= user;
            else if (op->code == SpvOpFunctionCall && entry->op->code == SpvOpFunction)
                note_user(self, entry->op, user);
        }
    }
    self->depth--;
}

static program_object *object_of(const lowering *self, const spirv_id *variable)
{
    return &self->module->code.objects.items[variable->number - 1];
}

static const spirv_type *type_of(lowering *self, const spirv_id *variable)
{
    return spirv_pointee(self, spirv_type_of(self, variable->op->type));
}

static bool may_be_view(lowering *self, const spirv_id *variable)
{
    if (object_of(self, variable)->space == SPACE_LOCAL)
        return spirv_entry(self, type_of(self, variable)->op->result)->decorated.is_block;
    return object_of(self, variable)->space == SPACE_GLOBAL && variable->decorated.has_binding;
}

static bool overlap(lowering *self, const spirv_id *a, const spirv_id *b)
{
    ir_step(self->ir);
    return a->users & b->users && object_of(self, a)->space == object_of(self, b)->space &&
           a->decorated.set == b->decorated.set && a->decorated.binding == b->decorated.binding;
}

/* The holder must be able to be as long as any view, and a bare array names elements best. */
static uint64_t fitness(lowering *self, const spirv_id *variable)
{
    const spirv_type *type = type_of(self, variable);
    if (type->kind == SpvOpTypeRuntimeArray)
        return UINT64_MAX;
    bool is_open_ended = type->kind == SpvOpTypeStruct && type->count > 0 &&
                         type->members[type->count - 1].type->kind == SpvOpTypeRuntimeArray;
    return is_open_ended ? UINT64_MAX - type->members[type->count - 1].offset : type->size;
}

typedef LIST(spirv_id *) variable_list;

static variable_list list_candidates(lowering *self)
{
    variable_list found = {0};
    size_t entry_points = 0;
    const spirv_op *end = self->ops.items + self->ops.count;
    for (self->op = self->ops.items; self->op < end && self->op->code != SpvOpFunction;
         self->op++) {
        const spirv_op *op = self->op;
        if (op->code == SpvOpEntryPoint)
            note_user(self, spirv_source_of(self, op, 2), spirv_user_bit(entry_points++));
        spirv_id *entry = op->code == SpvOpVariable ? spirv_entry(self, op->result) : NULL;
        if (entry && entry_points == 1)
            entry->users = spirv_user_bit(0);
        if (entry && entry->number && may_be_view(self, entry))
            SPIRV_ADD(self, found, entry);
    }
    return found;
}

/* An entry point that uses a view needs its holder too, so overlapping variables share their users.
 */
static void share_users(lowering *self, const variable_list *variables)
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t i = 0; i < variables->count; i++) {
            for (size_t k = 0; k < i; k++) {
                spirv_id *a = variables->items[i], *b = variables->items[k];
                if (a->users != b->users && overlap(self, a, b)) {
                    a->users = b->users |= a->users;
                    has_changed = true;
                }
            }
        }
    }
}

void spirv_find_views(lowering *self)
{
    variable_list variables = list_candidates(self);
    share_users(self, &variables);
    for (size_t i = 0; i < variables.count; i++) {
        const spirv_id *own = variables.items[i], *holder = NULL;
        for (size_t k = 0; k < variables.count; k++)
            if (overlap(self, own, variables.items[k]) &&
                (!holder || fitness(self, variables.items[k]) > fitness(self, holder)))
                holder = variables.items[k];
        if (holder && holder != own)
            object_of(self, own)->view_of = holder->number;
    }
}
