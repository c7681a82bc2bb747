#include "worker/front/cuda/host_inputs.h"

#include "common/base/index_map.h"

enum { REACHES = 1, WRITES = 2, UPDATES = 4 };

/* What one kernel does with each object. A write through a pointer that was passed or stored is
 * missed, which can only make a variable an input. */
typedef struct {
    const program *code;
    uint8_t *uses;
    LIST(uint32_t) reached;
    uint32_t *visitors; /* for each function: 1 plus the last kernel that came to it */
    uint32_t *pending, *targets;
} usage;

/* The object whose address the instruction gives, or NO_INDEX. */
static uint32_t object_named(const program *code, const instruction *step)
{
    uint32_t object = step->op == OP_ADDRESS    ? (uint32_t)step->immediate
                      : step->op == OP_CONSTANT ? pointer_object(step->immediate)
                                                : NO_INDEX;
    return object < code->objects.count && (step->op == OP_ADDRESS || step->type == TYPE_POINTER)
               ? object
               : NO_INDEX;
}

static void note(usage *self, uint32_t object, uint8_t use)
{
    if (object >= self->code->objects.count)
        return;
    if (!self->uses[object])
        self->reached.items[self->reached.count++] = object;
    self->uses[object] |= use | REACHES;
}

/* Follows addresses through the registers, in the order of the code. */
static void scan_step(usage *self, const instruction *step)
{
    uint32_t object = object_named(self->code, step);
    note(self, object, REACHES);
    if (opcode_has(step->op, OPCODE_WRITES) || (step->op == OP_LOAD && step->order))
        note(self, self->targets[step->a],
             (step->op == OP_LOAD ? 0 : WRITES) | (step->order ? UPDATES : 0));
    if (step->op == OP_OFFSET || step->op == OP_MOVE)
        object = self->targets[step->a];
    EACH_REGISTER (reg, instruction_writes(step))
        self->targets[reg] = object;
}

static void note_pointers_in(usage *self, const program_object *object)
{
    for (uint64_t at = 0; object->initial && at + sizeof(int64_t) <= object->size;
         at += sizeof(int64_t)) {
        int64_t pointer = 0;
        memcpy(&pointer, object->initial + at, sizeof pointer);
        note(self, pointer_object(pointer), REACHES);
    }
}

/* `kernel` is any number that no earlier scan has had. */
static void scan_function(usage *self, uint32_t function, uint32_t kernel)
{
    while (self->reached.count)
        self->uses[self->reached.items[--self->reached.count]] = 0;
    size_t count = 0;
    self->pending[count++] = function;
    self->visitors[self->pending[0]] = kernel + 1;
    while (count > 0) {
        const program_function *body = &self->code->functions.items[self->pending[--count]];
        memset(self->targets, UINT8_MAX, body->register_count * sizeof *self->targets);
        for (const instruction *step = body->code; step < body->code + body->length; step++) {
            scan_step(self, step);
            if (step->op == OP_CALL && self->visitors[step->immediate] != kernel + 1) {
                self->visitors[step->immediate] = kernel + 1;
                self->pending[count++] = (uint32_t)step->immediate;
            }
        }
    }
    for (size_t i = 0; i < self->reached.count; i++)
        note_pointers_in(self, &self->code->objects.items[self->reached.items[i]]);
}

static void scan_kernel(usage *self, const kernel_module *module, uint32_t kernel)
{
    scan_function(self, module->kernels.items[kernel].function, kernel);
}

static bool start_usage(usage *self, const program *code, arena *mem)
{
    size_t registers = 1;
    for (size_t i = 0; i < code->functions.count; i++)
        if (code->functions.items[i].register_count > registers)
            registers = code->functions.items[i].register_count;
    *self = (usage){code,
                    ARENA_NEW(mem, uint8_t, code->objects.count + 1),
                    {ARENA_NEW(mem, uint32_t, code->objects.count + 1)},
                    ARENA_NEW(mem, uint32_t, code->functions.count + 1),
                    ARENA_NEW(mem, uint32_t, code->functions.count + 1),
                    ARENA_NEW(mem, uint32_t, registers)};
    return self->uses && self->reached.items && self->visitors && self->pending && self->targets;
}

static bool add_parameter(kernel_entry *kernel, const program *code, uint32_t object,
                          const data_type *type, arena *mem)
{
    /* Two entries may be copies of one, and then share its list. */
    kernel->parameters.capacity = kernel->parameters.count;
    kernel_parameter added = {code->objects.items[object].name, .type = type,
                              .variable = object + 1};
    return LIST_ADD(mem, kernel->parameters, added);
}

static uint32_t first_of(const uint32_t *merged, uint32_t object)
{
    while (merged[object] != object)
        object = merged[object];
    return object;
}

static bool redirect(program *code, const uint32_t *merged, arena *mem)
{
    for (size_t f = 0; f < code->functions.count; f++) {
        program_function *body = &code->functions.items[f];
        instruction *copy = NULL;
        for (uint32_t i = 0; i < body->length; i++) {
            uint32_t object = object_named(code, &body->code[i]);
            if (object == NO_INDEX || merged[object] == object)
                continue;
            if (!copy && !(copy = arena_copy(mem, body->code, body->length, sizeof *copy)))
                return false;
            body->code = copy;
            object = first_of(merged, object);
            copy[i].immediate = copy[i].op == OP_ADDRESS
                                    ? object
                                    : pointer_make(object, pointer_offset(copy[i].immediate));
        }
    }
    return true;
}

static bool give_dynamic_shared(kernel_entry *kernel, program *code, uint32_t index, arena *mem)
{
    static const data_type byte = {DATA_SCALAR, 1, TYPE_I8, .is_unsigned = true};
    program_object *object = &code->objects.items[index];
    if (!object->type || !object->type->size)
        object->type = &byte;
    object->is_array = object->has_any_length = true;
    object->size = 0;
    data_type pointer = {DATA_POINTER, sizeof(int64_t), TYPE_POINTER, .space = SPACE_LOCAL,
                         .element = object->type};
    const data_type *type = arena_copy(mem, &pointer, 1, sizeof pointer);
    return type && add_parameter(kernel, code, index, type, mem);
}

bool cuda_add_dynamic_shared(kernel_module *module, arena *mem)
{
    program *code = &module->code;
    usage found;
    uint32_t *merged = ARENA_NEW(mem, uint32_t, code->objects.count + 1);
    uint32_t *arrays = ARENA_NEW(mem, uint32_t, module->kernels.count + 1);
    if (!merged || !arrays || !start_usage(&found, code, mem))
        return false;
    for (uint32_t i = 0; i < code->objects.count; i++)
        merged[i] = i;
    for (uint32_t k = 0; k < module->kernels.count; k++) {
        scan_kernel(&found, module, k);
        arrays[k] = NO_INDEX;
        for (size_t i = 0; i < found.reached.count; i++) {
            uint32_t object = found.reached.items[i];
            if (!code->objects.items[object].is_dynamic_shared)
                continue;
            arrays[k] = arrays[k] == NO_INDEX ? object : arrays[k];
            merged[first_of(merged, object)] = first_of(merged, arrays[k]);
        }
    }
    for (uint32_t k = 0; k < module->kernels.count; k++)
        if (arrays[k] != NO_INDEX &&
            !give_dynamic_shared(&module->kernels.items[k], code, first_of(merged, arrays[k]), mem))
            return false;
    return redirect(code, merged, mem);
}

static bool is_zeros(const program_object *object)
{
    for (uint64_t i = 0; object->initial && i < object->size; i++)
        if (object->initial[i])
            return false;
    return true;
}

static bool is_input(const program_object *object, uint8_t use, uint32_t writers)
{
    bool has_other_writer = writers > ((use & WRITES) != 0);
    return object->symbol && object->type && object->size && object->space < SPACE_LOCAL &&
           (object->is_named_by_host || object->type->kind == DATA_IMAGE ||
            (has_other_writer && !(use & UPDATES)) || (!(use & WRITES) && is_zeros(object)));
}

bool cuda_add_host_variables(kernel_module *module, arena *mem)
{
    const program *code = &module->code;
    usage found;
    uint32_t *writers = ARENA_NEW(mem, uint32_t, code->objects.count + 1);
    if (!writers || !start_usage(&found, code, mem))
        return false;
    for (uint32_t k = 0; k < module->kernels.count; k++) {
        scan_kernel(&found, module, k);
        for (size_t i = 0; i < found.reached.count; i++)
            writers[found.reached.items[i]] += (found.uses[found.reached.items[i]] & WRITES) != 0;
    }
    memset(found.visitors, 0, code->functions.count * sizeof *found.visitors);
    for (uint32_t k = 0; k < module->kernels.count; k++) {
        scan_kernel(&found, module, k);
        for (size_t i = 0; i < found.reached.count; i++) {
            uint32_t index = found.reached.items[i];
            const program_object *object = &code->objects.items[index];
            if (is_input(object, found.uses[index], writers[index]) &&
                !add_parameter(&module->kernels.items[k], code, index, object->type, mem))
                return false;
        }
    }
    return true;
}

bool cuda_find_reached(const uint8_t **found, const kernel_module *module,
                       const kernel_entry *kernel, arena *mem)
{
    usage scanned;
    if (!start_usage(&scanned, &module->code, mem))
        return false;
    scan_function(&scanned, kernel->function, 0);
    *found = scanned.uses;
    return true;
}
