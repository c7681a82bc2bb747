/* Turns variables into objects. */
#include "worker/front/ptx/private.h"
#include "worker/ir/short_address.h"

enum { RESERVED_SHARED_SIZE = 1024 };

const data_type *ptx_keep_data(ptx_reader *self, data_type type)
{
    return ir_allocated(self->ir, arena_copy(self->ir->mem, &type, 1, sizeof type));
}

/* Compilers load signed and unsigned integers alike as `.u32`, so that tells no sign. */
const data_type *ptx_scalar_data(ptx_reader *self, const ptx_type *type)
{
    value_type scalar = type->kind == KIND_FLOAT ? ptx_working_type(type)
                                                 : ptx_bits_type(type->bits / type->lanes)->held;
    return ptx_keep_data(self,
                         (data_type){DATA_SCALAR, program_type_size(scalar), scalar,
                                     .is_unsigned = type->bits == 8 && type->kind != KIND_SIGNED});
}

static uint32_t add_object(ptx_reader *self, program_object object)
{
    program *code = self->ir->code;
    object.regions = object.space == SPACE_LOCAL     ? REGION_LOCAL
                     : object.space == SPACE_PRIVATE ? 0
                                                     : REGION_GLOBAL;
    PTX_ADD(self, code->objects, object);
    return (uint32_t)code->objects.count - 1;
}

uint32_t ptx_dynamic_shared(ptx_reader *self)
{
    if (self->dynamic_shared == NO_INDEX)
        self->dynamic_shared =
            add_object(self, (program_object){"dynamic_shared", .is_array = true,
                                              .space = SPACE_LOCAL, .is_dynamic_shared = true});
    return self->dynamic_shared;
}

uint32_t ptx_grid_workspace(ptx_reader *self)
{
    if (self->grid_workspace == NO_INDEX)
        self->grid_workspace =
            add_object(self, (program_object){"grid_barrier", .is_array = true,
                                              .space = SPACE_GLOBAL, .size = 2 * sizeof(uint32_t),
                                              .type = ptx_scalar_data(self, ptx_bits_type(32))});
    return self->grid_workspace;
}

/* A compiler declares every array and struct as bytes, so its accesses say more. */
static void give_type(ptx_reader *self, program_object *object, uint32_t index,
                      const data_type *described)
{
    const ptx_variable *variable = &self->variables.items[index];
    if (described && described->kind == DATA_ARRAY &&
        (!variable->size || described->size == variable->size)) {
        object->is_array = true;
        object->type = described->element;
        return;
    }
    if (described && described->size == variable->size) {
        object->type = described;
        return;
    }
    const ptx_type *accessed = variable->type->bits == 8 ? ptx_flow_element(self, index) : NULL;
    if (variable->space == STATE_LOCAL || variable->space == STATE_PARAMETER || !accessed ||
        variable->size % (accessed->bits / 8U))
        accessed = variable->type;
    object->type = ptx_scalar_data(self, accessed);
    object->is_array = variable->size != object->type->size;
}

static const char *name_of(ptx_reader *self, const ptx_variable *variable, const char *described)
{
    if (described)
        return described;
    return variable->start
               ? PTX_FORMAT(self, "%s+%llu", variable->name, (unsigned long long)variable->start)
               : ptx_variable_name(self, variable->name);
}

uint32_t ptx_object_of(ptx_reader *self, uint32_t index)
{
    static const address_space spaces[STATE_COUNT] = {
        [STATE_GLOBAL] = SPACE_GLOBAL,     [STATE_SHARED] = SPACE_LOCAL,
        [STATE_CONSTANT] = SPACE_CONSTANT, [STATE_LOCAL] = SPACE_PRIVATE,
        [STATE_PARAMETER] = SPACE_PRIVATE, [STATE_REGISTER] = SPACE_PRIVATE};
    ptx_variable *variable = &self->variables.items[index];
    if (variable->object != NO_INDEX)
        return variable->object;
    if (!variable->type)
        ptx_fail(self, ERROR_UNSUPPORTED,
                 "the texture, sampler or surface `%.200s` is not supported", variable->name);
    bool is_dynamic = variable->space == STATE_SHARED && !variable->size;
    if (is_dynamic && self->dynamic_shared != NO_INDEX)
        return variable->object = self->dynamic_shared;
    if (!is_dynamic && !variable->size)
        ptx_fail(self, ERROR_UNSUPPORTED, "the size of `%.200s` is not known", variable->name);
    ptx_description described = ptx_describe(self, variable->name, variable->start);
    program_object object = {name_of(self, variable, described.name), .initial = variable->initial,
                             .space = spaces[variable->space], .size = variable->size,
                             .is_dynamic_shared = is_dynamic};
    give_type(self, &object, index, described.type);
    if (strcmp(object.name, variable->name) != 0 && object.space != SPACE_PRIVATE)
        object.id = variable->name;
    if (object.space == SPACE_CONSTANT && !object.initial)
        object.initial = PTX_NEW(self, uint8_t, object.size);
    /* A compiler's own variables have a `$`, and the host has nothing to put in an empty struct. */
    bool is_nameable =
        !strchr(variable->name, '$') && (object.type->kind != DATA_STRUCT || object.type->count);
    if (object.space < SPACE_LOCAL && variable->function == NO_INDEX &&
        !variable->relocations.count && is_nameable)
        object.symbol = variable->name;
    object.is_named_by_host = object.symbol && variable->is_extern;
    variable->object = add_object(self, object);
    if (is_dynamic)
        self->dynamic_shared = variable->object;
    return variable->object;
}

static int64_t relocated_value(ptx_reader *self, const ptx_relocation *relocation)
{
    const ptx_argument *target = &relocation->target;
    if (target->kind == ARGUMENT_NAME && self->names.items[target->index].function != NO_INDEX)
        return ptx_function_address(self->names.items[target->index].function);
    ptx_state_space space = target->kind == ARGUMENT_VARIABLE
                                ? self->variables.items[target->index].space
                                : STATE_GENERIC;
    if (space != STATE_GLOBAL && space != STATE_CONSTANT && space != STATE_SHARED)
        ptx_fail(
            self, ERROR_SYNTAX,
            "an initializer can name only a function or a variable that is declared before it");
    int64_t pointer =
        pointer_move(pointer_make(ptx_object_of(self, target->index), 0), target->number, 1);
    return self->is_short[space] && !relocation->is_generic ? short_address_from_pointer(pointer)
                                                            : pointer;
}

static void relocate(ptx_reader *self, const ptx_variable *variable)
{
    for (size_t i = 0; i < variable->relocations.count; i++) {
        const ptx_relocation *each = &variable->relocations.items[i];
        self->at = each->at;
        int64_t value = relocated_value(self, each) >> each->shift;
        memcpy(variable->initial + each->offset, &value, each->size);
    }
}

/* Those that have short addresses come first. A compiler also declares many variables that nothing
 * uses, which get no object. */
void ptx_create_objects(ptx_reader *self)
{
    static const ptx_state_space order[] = {STATE_SHARED, STATE_CONSTANT, STATE_GLOBAL};
    if (index_map_find(&self->name_indices, PTX_RESERVED_SHARED, strlen(PTX_RESERVED_SHARED)) !=
        NO_INDEX)
        self->reserved_shared = add_object(
            self, (program_object){
                      "reserved_shared", .initial = PTX_NEW(self, uint8_t, RESERVED_SHARED_SIZE),
                      .is_array = true, .space = SPACE_LOCAL, .size = RESERVED_SHARED_SIZE,
                      .type = ptx_scalar_data(self, ptx_bits_type(32))});
    for (size_t k = 0; k < sizeof order / sizeof *order; k++) {
        for (uint32_t i = 0; i < self->variables.count; i++) {
            const ptx_variable *each = &self->variables.items[i];
            self->at = each->at;
            if (each->space == order[k] && each->is_used && each->type &&
                (each->size || each->space == STATE_SHARED))
                ptx_object_of(self, i);
        }
    }
    for (uint32_t i = 0; i < self->variables.count; i++)
        if (self->variables.items[i].object != NO_INDEX)
            relocate(self, &self->variables.items[i]);
}
