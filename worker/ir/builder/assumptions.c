/* Marks the branches that `&&`, `||` and `?:` make inside an assumption. They decide nothing else,
 * so an open input that takes one does not steer the kernel. */
#include "worker/ir/builder/passes.h"

/* The first and the last draft that mention a register or a label. */
typedef struct {
    size_t first, last;
    bool is_used;
} mentions;

typedef struct {
    ir_body *body;
    mentions *registers, *labels;
} marker;

static void mention(mentions *known, size_t at)
{
    *known = (mentions){known->is_used ? known->first : at, at, true};
}

static void find_mentions(marker *self)
{
    for (size_t at = 0; at < self->body->code.count; at++) {
        const ir_draft *draft = &self->body->code.items[at];
        if (draft->is_label || opcode_jumps(draft->step.op))
            mention(&self->labels[draft->step.immediate], at);
        EACH_READ (reg, &draft->step)
            mention(&self->registers[reg], at);
        EACH_REGISTER (reg, instruction_writes(&draft->step))
            mention(&self->registers[reg], at);
    }
}

/* The label or register by which the draft could affect other code. NULL if it has other effects,
 * or is part of a loop. */
static const mentions *effect_of(const marker *self, size_t at)
{
    const ir_draft *draft = &self->body->code.items[at];
    if (draft->is_label || opcode_jumps(draft->step.op)) {
        const mentions *label = &self->labels[draft->step.immediate];
        return self->body->code.items[label->last].is_label ? label : NULL;
    }
    return opcode_has(draft->step.op, OPCODE_PURE) ? &self->registers[draft->step.result] : NULL;
}

/* The start of the longest run of code that ends at an assumption and affects nothing else. Code on
 * an earlier line is another statement. */
static size_t start_of_condition(const marker *self, size_t end)
{
    const ir_draft *code = self->body->code.items;
    size_t start = end, needed = end;
    for (size_t at = end; at-- > 0;) {
        const mentions *effect = effect_of(self, at);
        bool is_earlier =
            code[at].step.op == OP_JUMP_IF_ZERO && code[at].step.line < code[end].step.line;
        if (!effect || effect->last > end || is_earlier)
            break;
        needed = effect->first < needed ? effect->first : needed;
        start = at == needed ? at : start;
    }
    return start;
}

void ir_mark_assumptions(ir_builder *self)
{
    ir_body *body = &self->body;
    marker work = {body};
    for (size_t end = 0; end < body->code.count; end++) {
        if (body->code.items[end].step.op != OP_ASSUME)
            continue;
        if (!work.registers) {
            work.registers = IR_NEW(self, mentions, body->is_pinned.count);
            work.labels = IR_NEW(self, mentions, body->label_count);
            find_mentions(&work);
        }
        for (size_t at = start_of_condition(&work, end); at < end; at++) {
            instruction *step = &body->code.items[at].step;
            step->is_in_assumption = step->op == OP_JUMP_IF_ZERO;
        }
    }
}
