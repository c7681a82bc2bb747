/* Removes the moves and unused values that a front end leaves. No access that the source makes is
 * removed or moved. A stretch is the code from one label to the next: it is entered only at its
 * top. */
#include "worker/ir/builder/passes.h"

static bool is_pure(const ir_draft *draft)
{
    return opcode_has(draft->step.op, OPCODE_PURE) ||
           (draft->step.op == OP_PRIVATE && !draft->step.update);
}

typedef struct {
    uint32_t reads, writes;
    uint32_t copy_of;               /* the register whose value it was given, ... */
    uint32_t copied_at, written_at; /* ... and when; times count instructions from 1 */
    uint32_t dead_in;               /* the run of code in which it is about to be overwritten */
    bool is_invariant;
} register_facts;

typedef struct {
    ir_builder *owner;
    ir_draft *code;
    size_t length;
    register_facts *facts;
} tidying;

/* Closes the gaps that dropped drafts leave, and counts the uses of each register. */
static void survey(tidying *work)
{
    const ir_body *body = &work->owner->body;
    size_t kept = 0;
    for (size_t i = 0; i < work->length; i++)
        if (!work->code[i].is_dropped)
            work->code[kept++] = work->code[i];
    work->length = kept;
    for (size_t i = 0; i < body->is_pinned.count; i++)
        work->facts[i] = (register_facts){.is_invariant = i < body->parameter_registers};
    for (size_t i = 0; i < body->prologue.count; i++)
        work->facts[body->prologue.items[i].step.result].is_invariant = true;
    for (size_t i = 0; i < work->length; i++) {
        EACH_READ (reg, &work->code[i].step)
            work->facts[reg].reads++;
        for (uint32_t k = 0; k < instruction_writes(&work->code[i].step).count; k++)
            work->facts[work->code[i].step.result + k].writes++;
    }
}

static void drop_unread(tidying *work, bool (*may_drop)(const ir_draft *))
{
    survey(work);
    for (size_t i = work->length; i-- > 0;) {
        ir_draft *draft = &work->code[i];
        if (may_drop(draft) && !work->facts[draft->step.result].reads) {
            draft->is_dropped = true;
            EACH_READ (reg, &draft->step)
                work->facts[reg].reads--;
        }
    }
}

/* A move into a variable counts as a use here, so that `t = v[i]` reads all of the vector. */
static bool is_unnamed_component(const ir_draft *draft)
{
    return draft->only_if_used;
}

static void join_stretches(tidying *work)
{
    bool *is_target = IR_NEW(work->owner, bool, work->owner->body.label_count);
    for (size_t i = 0; i < work->length; i++) {
        ir_draft *draft = &work->code[i];
        if (!opcode_jumps(draft->step.op))
            continue;
        draft->is_dropped = draft->step.op == OP_JUMP && draft[1].is_label &&
                            draft[1].step.immediate == draft->step.immediate;
        is_target[draft->step.immediate] |= !draft->is_dropped;
    }
    for (size_t i = 0; i < work->length; i++)
        if (work->code[i].is_label && !is_target[work->code[i].step.immediate])
            work->code[i].is_dropped = true;
}

/* Drops a value that is overwritten before anything can read it. */
static void drop_overwritten(tidying *work)
{
    survey(work);
    uint32_t run = 1;
    for (size_t i = work->length; i-- > 0;) {
        ir_draft *draft = &work->code[i];
        if (opcode_jumps(draft->step.op))
            run++;
        if (is_pure(draft) && work->facts[draft->step.result].dead_in == run) {
            draft->is_dropped = true;
            continue;
        }
        if (instruction_writes(&draft->step).count)
            work->facts[draft->step.result].dead_in = run;
        EACH_READ (reg, &draft->step)
            work->facts[reg].dead_in = 0;
    }
}

/* Copy propagation within a stretch. A register whose only write copies a parameter or a constant
 * is replaced in later stretches too. */
static void read_originals(tidying *work)
{
    survey(work);
    uint32_t stretch = 0;
    for (uint32_t now = 1; now <= work->length; now++) {
        ir_draft *draft = &work->code[now - 1];
        if (draft->is_label)
            stretch = now;
        for (int operand = 0; operand < OPERAND_COUNT; operand++) {
            uint32_t *reg = ir_operand(&draft->step, operand);
            if (!ir_reads_one(&draft->step, operand))
                continue;
            const register_facts *copy = &work->facts[*reg];
            const register_facts *original = &work->facts[copy->copy_of];
            if ((copy->copied_at > stretch && original->written_at < copy->copied_at) ||
                (copy->copied_at && copy->writes == 1 && original->is_invariant))
                *reg = copy->copy_of;
        }
        for (uint32_t k = 0; k < instruction_writes(&draft->step).count; k++) {
            register_facts *written = &work->facts[draft->step.result + k];
            written->written_at = now;
            written->copied_at = draft->step.op == OP_MOVE ? now : 0;
            written->copy_of = draft->step.op == OP_MOVE ? draft->step.a : 0;
        }
    }
}

/* Turns `t = a + b; x = t` into `x = a + b`. */
static void write_directly(tidying *work)
{
    survey(work);
    const bool *is_pinned = work->owner->body.is_pinned.items;
    for (size_t i = 1; i < work->length; i++) {
        ir_draft *move = &work->code[i], *maker = move - 1;
        if (move->step.op != OP_MOVE || maker->is_dropped ||
            instruction_writes(&maker->step).count != 1)
            continue;
        uint32_t between = maker->step.result;
        if (move->step.a == between && !is_pinned[between] && work->facts[between].reads == 1 &&
            work->facts[between].writes == 1) {
            maker->step.result = move->step.result;
            move->is_dropped = true;
        }
    }
}

/* Only the first round drops unnamed components: without the moves, the code no longer shows which
 * components the source reads. */
static void tidy(ir_builder *self, ir_draft *code, size_t length, bool has_all_moves)
{
    ir_body *body = &self->body;
    tidying work = {self, code, length, IR_NEW(self, register_facts, body->is_pinned.count)};
    join_stretches(&work);
    if (has_all_moves)
        drop_unread(&work, is_unnamed_component);
    drop_overwritten(&work);
    drop_unread(&work, is_pure);
    write_directly(&work);
    read_originals(&work);
    drop_unread(&work, is_pure);
    write_directly(&work);
    survey(&work);
    for (size_t i = 0; i < work.length; i++) {
        instruction *step = &work.code[i].step;
        step->result_unused = step->op == OP_UPDATE && !work.facts[step->result].reads;
    }
    body->code.items = work.code;
    body->code.count = body->code.capacity = work.length;
}

void ir_simplify(ir_builder *self, bool converts_branches)
{
    ir_emit(self, (instruction){.op = OP_RETURN});
    ir_body *body = &self->body;
    size_t length = body->prologue.count + body->code.count;
    ir_draft *code = IR_NEW(self, ir_draft, length);
    for (size_t i = 0; i < length; i++)
        code[i] = i < body->prologue.count ? body->prologue.items[i]
                                           : body->code.items[i - body->prologue.count];
    tidy(self, code, length, true);
    /* Each round converts the innermost branches. The limit on an arm's length ends the rounds. */
    while (converts_branches && ir_convert_branches(self))
        tidy(self, body->code.items, body->code.count, false);
    ir_mark_assumptions(self);
}
