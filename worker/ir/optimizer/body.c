/* The form in which the optimizer holds a function. */
#include "worker/ir/number.h"
#include "worker/ir/optimizer/parts.h"

operand body_intern(optimizer *self, known_value value)
{
    uint32_t index = index_map_add(&self->constants, self->lasting, &value, sizeof value);
    if (index >= OPERAND_CONSTANT)
        ir_allocated(&self->ir, NULL);
    return index | OPERAND_CONSTANT;
}

operand body_number(optimizer *self, int64_t bits)
{
    return body_intern(self, (known_value){bits, false});
}

operand body_pointer(optimizer *self, int64_t bits)
{
    return body_intern(self, (known_value){bits, pointer_object(bits) < self->code->objects.count});
}

const known_value *body_constant(const optimizer *self, operand any)
{
    return operand_is_constant(any) ? self->constants.keys.items[any & ~OPERAND_CONSTANT].bytes
                                    : NULL;
}

const program_object *body_pointee(const optimizer *self, operand any)
{
    const known_value *value = body_constant(self, any);
    return value && value->is_pointer ? &self->code->objects.items[pointer_object(value->bits)]
                                      : NULL;
}

bool body_is_private(const optimizer *self, operand any)
{
    const program_object *object = body_pointee(self, any);
    return object && object->space == SPACE_PRIVATE;
}

bool body_access_is_sound(const program_object *object, const instruction *step, int64_t offset,
                          uint64_t size)
{
    return offset >= 0 && size <= object->size && (uint64_t)offset <= object->size - size &&
           (step->alignment ? offset % step->alignment : 0) == step->alignment_lead;
}

operand body_initial_value(optimizer *self, const program_object *object, uint64_t offset,
                           value_type type)
{
    uint64_t bits = 0;
    memcpy(&bits, object->initial + offset, program_type_size(type));
    return (type == TYPE_POINTER ? body_pointer : body_number)(self, number_wrap(bits, type));
}

node *body_add(optimizer *self, instruction step, uint32_t reads, uint32_t writes)
{
    ir_step(&self->ir);
    operand *operands = OPTIMIZER_NEW(self, function_mem, operand, (size_t)reads + writes);
    OPTIMIZER_ADD(self, function_mem, self->body->nodes,
                  (node){step, operands, .reads = reads, .writes = writes});
    return &self->body->nodes.items[self->body->nodes.count - 1];
}

operand body_add_value(optimizer *self, instruction step, const operand *operands, uint32_t count)
{
    operand *own = memcpy(body_add(self, step, count, 1)->operands, operands, count * sizeof *own);
    return own[count] = self->body->register_count++;
}

void body_add_label(optimizer *self, uint32_t label)
{
    body_add(self, (instruction){OP_UNREACHABLE, .immediate = label}, 0, 0)->is_label = true;
}

instruction body_step_at(const instruction *place, opcode op, value_type type)
{
    return (instruction){op,
                         .type = type,
                         .line = place->line,
                         .column = place->column,
                         .file = place->file,
                         .site = place->site};
}

void body_add_move(optimizer *self, const instruction *place, value_type type, operand to,
                   operand from)
{
    operand *operands = body_add(self, body_step_at(place, OP_MOVE, type), 1, 1)->operands;
    operands[0] = from;
    operands[1] = to;
}

function_body body_take(optimizer *self)
{
    function_body old = *self->body;
    self->body->nodes.items = NULL;
    self->body->nodes.count = self->body->nodes.capacity = 0;
    return old;
}

uint32_t *body_new_sets(optimizer *self, size_t count)
{
    uint32_t *parents = OPTIMIZER_NEW(self, scratch, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        parents[i] = i;
    return parents;
}

uint32_t body_find_root(uint32_t *parents, uint32_t member)
{
    while (parents[member] != member) {
        parents[member] = parents[parents[member]];
        member = parents[member];
    }
    return member;
}

void body_join_sets(uint32_t *parents, uint32_t a, uint32_t b)
{
    uint32_t root = body_find_root(parents, b);
    parents[body_find_root(parents, a)] = root;
}

static operand constant_of(optimizer *self, const instruction *step)
{
    if (step->op != OP_CONSTANT)
        return body_pointer(self, pointer_make((uint32_t)step->immediate, 0));
    return (step->type == TYPE_POINTER ? body_pointer : body_number)(self, step->immediate);
}

static void import_step(optimizer *self, instruction step)
{
    uint32_t first = self->body->parameter_count;
    if (opcode_has(step.op, OPCODE_CONSTANT)) {
        if (step.op == OP_PRIVATE && step.update)
            body_add(self, step, 0, 0);
        body_add_move(self, &step, step.type, first + step.result, constant_of(self, &step));
        return;
    }
    uint32_t reads = 0;
    for (int i = 0; i < OPERAND_COUNT; i++)
        reads += instruction_reads(&step, i).count;
    step.result_unused = false;
    operand *next = body_add(self, step, reads, instruction_writes(&step).count)->operands;
    EACH_READ (reg, &step)
        *next++ = first + reg;
    EACH_REGISTER (reg, instruction_writes(&step))
        *next++ = first + reg;
}

/* Library code loses its lines, which marks it as waiting for those of a call. */
static instruction placed(const optimizer *self, const program_function *function, uint32_t at)
{
    instruction step = function->code[at];
    if (function->is_library && !self->body->kernel)
        step.line = step.column = step.file = 0;
    return step;
}

void body_import(optimizer *self, const program_function *function)
{
    function_body *body = self->body;
    body->is_in_source_order = function->is_in_source_order;
    if ((uint64_t)body->parameter_count + function->register_count >= OPERAND_CONSTANT / 2)
        ir_allocated(&self->ir, NULL);
    body->register_count = body->parameter_count + function->register_count;
    instruction start = placed(self, function, 0);
    for (uint32_t reg = 0; reg < function->register_count; reg++)
        body_add_move(self, &start, TYPE_I64, body->parameter_count + reg,
                      reg < body->parameter_count ? reg : body_number(self, 0));
    uint32_t *labels = OPTIMIZER_NEW(self, function_mem, uint32_t, function->length); /* plus 1 */
    for (const instruction *step = function->code; step < function->code + function->length; step++)
        if (opcode_jumps(step->op) && !labels[step->immediate])
            labels[step->immediate] = ++body->label_count;
    for (uint32_t at = 0; at < function->length; at++) {
        instruction step = placed(self, function, at);
        if (labels[at])
            body_add_label(self, labels[at] - 1);
        if (opcode_jumps(step.op))
            step.immediate = labels[step.immediate] - 1;
        import_step(self, step);
    }
}

function_body body_copy(optimizer *self, arena *mem)
{
    function_body copy = *self->body;
    node *nodes = ir_allocated(&self->ir, ARENA_NEW(mem, node, copy.nodes.count + 1));
    size_t count = 0;
    for (size_t i = 0; i < copy.nodes.count; i++)
        count += copy.nodes.items[i].reads + copy.nodes.items[i].writes;
    operand *operands = ir_allocated(&self->ir, ARENA_NEW(mem, operand, count + 1));
    for (size_t i = 0; i < copy.nodes.count; i++) {
        nodes[i] = copy.nodes.items[i];
        count = nodes[i].reads + nodes[i].writes;
        nodes[i].operands = memcpy(operands, nodes[i].operands, count * sizeof *operands);
        nodes[i].values = NULL;
        operands += count;
    }
    copy.nodes.items = nodes;
    copy.nodes.capacity = copy.nodes.count;
    return copy;
}
