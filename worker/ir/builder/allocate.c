/* Turns a draft into a function: numbers its registers closely, and resolves its labels. A value
 * that lives only between two labels shares its register with others of its kind: numbers with
 * numbers, and addresses with those that derive from the same pointer, so that an analysis can
 * tell from a register alone which memory it may reach. */
#include "worker/ir/builder/passes.h"

#include <assert.h>

typedef LIST(uint32_t) register_pool;

typedef struct {
    uint32_t stretch; /* of its latest mention, counted from 1; see tidy.c */
    size_t last;      /* the instruction that mentions it last */
    bool is_lasting, is_placed;
    uint32_t place;
    register_pool *pool;   /* that it is taken from, unless it lasts */
    register_pool derived; /* for addresses that derive from it */
} register_life;

typedef struct {
    ir_builder *owner;
    register_life *lives;
    uint32_t count;
    register_pool numbers;
} allocation;

static void mention(allocation *work, uint32_t reg, uint32_t stretch, size_t at, bool is_read)
{
    register_life *life = &work->lives[reg];
    life->is_lasting |= work->owner->body.is_pinned.items[reg] ||
                        (life->stretch ? life->stretch != stretch : is_read);
    life->stretch = stretch;
    life->last = at;
}

/* The interpreter sets a constant only once if nothing else writes its register. */
static bool needs_own_register(const instruction *step)
{
    return step->op == OP_CONSTANT || (step->type == TYPE_POINTER && step->op != OP_OFFSET);
}

static void measure_lives(allocation *work)
{
    const ir_body *body = &work->owner->body;
    uint32_t stretch = 1;
    for (size_t i = 0; i < body->code.count; i++) {
        ir_draft *draft = &body->code.items[i];
        stretch += draft->is_label;
        EACH_READ (reg, &draft->step)
            mention(work, reg, stretch, i, true);
        for (uint32_t k = 0; k < instruction_writes(&draft->step).count; k++)
            mention(work, draft->step.result + k, stretch, i, false);
        if (instruction_writes(&draft->step).count && needs_own_register(&draft->step))
            work->lives[draft->step.result].is_lasting = true;
    }
}

/* Registers that last keep their order, so parameters stay first and neighbours stay together. */
static void place_lasting(allocation *work)
{
    const ir_body *body = &work->owner->body;
    for (size_t i = 0; i < body->is_pinned.count; i++) {
        register_life *life = &work->lives[i];
        life->is_lasting |= i < body->parameter_registers;
        life->is_placed = life->is_lasting;
        if (life->is_lasting)
            life->place = work->count++;
    }
}

static void release(allocation *work, register_life *life, size_t at)
{
    if (life->is_lasting || !life->is_placed || life->last != at)
        return;
    life->is_placed = false;
    IR_ADD(work->owner, *life->pool, life->place);
}

static register_pool *pool_for(allocation *work, const instruction *step)
{
    if (step->op != OP_OFFSET)
        return &work->numbers;
    register_life *base = &work->lives[step->a];
    return base->is_lasting ? &base->derived : base->pool;
}

static void place_registers(allocation *work, ir_draft *draft, size_t at)
{
    register_range written = instruction_writes(&draft->step);
    register_life *result = &work->lives[written.first];
    if (written.count && !result->is_placed) {
        register_pool *pool = result->pool = pool_for(work, &draft->step);
        result->place = pool->count ? pool->items[--pool->count] : work->count++;
        result->is_placed = true;
    }
    assert(written.count <= 1 || result->is_lasting);
    draft->step.result = written.count ? result->place : 0;
    for (int operand = 0; operand < OPERAND_COUNT; operand++) {
        register_range read = instruction_reads(&draft->step, operand);
        if (read.count == 0)
            continue;
        register_life *life = &work->lives[read.first];
        assert(read.count == 1 || work->owner->body.is_pinned.items[read.first + read.count - 1]);
        *ir_operand(&draft->step, operand) = life->place;
        release(work, life, at);
    }
    if (written.count)
        release(work, result, at);
}

static void resolve_labels(ir_builder *self, program_function *function)
{
    const ir_body *body = &self->body;
    uint32_t *targets = IR_NEW(self, uint32_t, body->label_count), length = 0;
    for (size_t i = 0; i < body->code.count; i++) {
        if (body->code.items[i].is_label)
            targets[body->code.items[i].step.immediate] = length + 1;
        else
            length++;
    }
    instruction *code = IR_NEW(self, instruction, length);
    function->code = code;
    function->length = length;
    for (size_t i = 0; i < body->code.count; i++) {
        const ir_draft *draft = &body->code.items[i];
        if (draft->is_label)
            continue;
        *code = draft->step;
        if (opcode_jumps(draft->step.op))
            code->immediate =
                (int64_t)targets[code->immediate] - 1; /* the verifier refuses an unplaced label */
        code++;
    }
}

void ir_finish(ir_builder *self, program_function *function)
{
    ir_body *body = &self->body;
    allocation work = {self, IR_NEW(self, register_life, body->is_pinned.count)};
    measure_lives(&work);
    place_lasting(&work);
    for (size_t i = 0; i < body->code.count; i++)
        place_registers(&work, &body->code.items[i], i);
    function->register_count = work.count ? work.count : 1;
    resolve_labels(self, function);
}
