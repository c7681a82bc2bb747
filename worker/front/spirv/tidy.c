/* Removes the moves and unused values that lowering leaves. No access that the source makes is
 * removed or moved. A stretch is the code from one label to the next: it is entered only at its
 * top. */
#include "worker/front/spirv/private.h"

static spirv_reads singles(instruction *step, uint32_t count)
{
    return (spirv_reads){.single = {&step->a, &step->b, &step->c}, .single_count = count};
}

spirv_reads spirv_reads_of(spirv_draft *draft)
{
    instruction *step = &draft->step;
    switch (step->op) {
    case OP_CONSTANT:
    case OP_ADDRESS:
    case OP_UNDEFINED:
    case OP_PRIVATE:
    case OP_FENCE:
    case OP_BARRIER:
    case OP_JUMP:
    case OP_UNREACHABLE:
        return singles(step, 0);
    case OP_MOVE:
    case OP_LOAD:
    case OP_JUMP_IF_ZERO:
    case OP_QUERY:
    case OP_ASYNC_WAIT:
        return singles(step, 1);
    case OP_COMPARE_EXCHANGE:
    case OP_FUNCTION:
    case OP_SELECT:
    case OP_CHECK_INDEX:
    case OP_COPY:
        return singles(step, 3);
    case OP_CALL:
    case OP_RETURN:
    case OP_PRINT:
        return (spirv_reads){.first = {&step->a}, .length = {step->b}, .row_count = step->b > 0};
    case OP_ASYNC_COPY:
        return (spirv_reads){{&step->a, &step->b}, 2, {&step->c}, {3}, 1};
    case OP_IMAGE_READ:
        return (spirv_reads){{&step->a, &step->c}, 2, {&step->b}, {3}, 1};
    case OP_IMAGE_WRITE:
        return (spirv_reads){{&step->a}, 1, {&step->b, &step->c}, {3, 4}, 2};
    default:
        return singles(step, 2);
    }
}

bool spirv_is_jump(const spirv_draft *draft)
{
    return draft->step.op == OP_JUMP || draft->step.op == OP_JUMP_IF_ZERO;
}

static bool is_pure(const spirv_draft *draft)
{
    opcode op = draft->step.op;
    return op <= OP_OFFSET || op == OP_FUNCTION || op == OP_SELECT || op == OP_UNDEFINED ||
           op == OP_DEFINED_IF || op == OP_QUERY || (op == OP_PRIVATE && !draft->step.update);
}

typedef struct {
    uint32_t reads, writes;
    uint32_t copy_of;               /* the register whose value it was given, ... */
    uint32_t copied_at, written_at; /* ... and when; times count instructions from 1 */
    uint32_t dead_in;               /* the run of code in which it is about to be overwritten */
    bool is_invariant;
} register_facts;

typedef struct {
    lowering *owner;
    spirv_draft *code;
    size_t length;
    register_facts *facts;
} tidying;

static void compact(tidying *work)
{
    size_t kept = 0;
    for (size_t i = 0; i < work->length; i++)
        if (!work->code[i].is_dropped)
            work->code[kept++] = work->code[i];
    work->length = kept;
}

static void count_reads(tidying *work, spirv_draft *draft, int change)
{
    spirv_reads reads = spirv_reads_of(draft);
    for (uint32_t i = 0; i < reads.single_count; i++)
        work->facts[*reads.single[i]].reads += change;
    for (uint32_t i = 0; i < reads.row_count; i++)
        for (uint32_t k = 0; k < reads.length[i]; k++)
            work->facts[*reads.first[i] + k].reads += change;
}

static void survey(tidying *work)
{
    const spirv_body *body = &work->owner->body;
    compact(work);
    for (size_t i = 0; i < body->is_pinned.count; i++)
        work->facts[i] = (register_facts){.is_invariant = i < body->parameter_registers};
    for (size_t i = 0; i < body->prologue.count; i++)
        work->facts[body->prologue.items[i].step.result].is_invariant = true;
    for (size_t i = 0; i < work->length; i++) {
        count_reads(work, &work->code[i], 1);
        for (uint32_t k = 0; k < work->code[i].result_count; k++)
            work->facts[work->code[i].step.result + k].writes++;
    }
}

static void drop_unread(tidying *work, bool (*may_drop)(const spirv_draft *))
{
    survey(work);
    for (size_t i = work->length; i-- > 0;) {
        spirv_draft *draft = &work->code[i];
        if (may_drop(draft) && !work->facts[draft->step.result].reads) {
            draft->is_dropped = true;
            count_reads(work, draft, -1);
        }
    }
}

/* A move into a variable counts as a use here, so that `t = v[i]` reads all of the vector. */
static bool is_unnamed_component(const spirv_draft *draft)
{
    return draft->only_if_used;
}

static void join_stretches(tidying *work)
{
    bool *is_target = SPIRV_NEW(work->owner, bool, work->owner->body.label_count);
    for (size_t i = 0; i < work->length; i++) {
        spirv_draft *draft = &work->code[i];
        if (!spirv_is_jump(draft))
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
        spirv_draft *draft = &work->code[i];
        spirv_reads reads = spirv_reads_of(draft);
        if (spirv_is_jump(draft))
            run++;
        if (is_pure(draft) && work->facts[draft->step.result].dead_in == run) {
            draft->is_dropped = true;
            continue;
        }
        if (draft->result_count)
            work->facts[draft->step.result].dead_in = run;
        for (uint32_t k = 0; k < reads.single_count; k++)
            work->facts[*reads.single[k]].dead_in = 0;
        for (uint32_t row = 0; row < reads.row_count; row++)
            for (uint32_t k = 0; k < reads.length[row]; k++)
                work->facts[*reads.first[row] + k].dead_in = 0;
    }
}

/* Reads a value from where it was copied from, while that still holds it. A register that is only
 * ever a copy of a parameter or constant is that everywhere. */
static void read_originals(tidying *work)
{
    survey(work);
    uint32_t stretch = 0;
    for (uint32_t now = 1; now <= work->length; now++) {
        spirv_draft *draft = &work->code[now - 1];
        if (draft->is_label)
            stretch = now;
        spirv_reads reads = spirv_reads_of(draft);
        for (uint32_t i = 0; i < reads.single_count; i++) {
            const register_facts *copy = &work->facts[*reads.single[i]];
            const register_facts *original = &work->facts[copy->copy_of];
            if ((copy->copied_at > stretch && original->written_at < copy->copied_at) ||
                (copy->copied_at && copy->writes == 1 && original->is_invariant))
                *reads.single[i] = copy->copy_of;
        }
        for (uint32_t k = 0; k < draft->result_count; k++) {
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
        spirv_draft *move = &work->code[i], *maker = move - 1;
        if (move->step.op != OP_MOVE || maker->is_dropped || maker->result_count != 1)
            continue;
        uint32_t between = maker->step.result;
        if (move->step.a == between && !is_pinned[between] && work->facts[between].reads == 1 &&
            work->facts[between].writes == 1) {
            maker->step.result = move->step.result;
            move->is_dropped = true;
        }
    }
}

/* Once the moves are gone, it no longer shows which components the source reads. */
static void tidy(lowering *self, spirv_draft *code, size_t length, bool has_all_moves)
{
    spirv_body *body = &self->body;
    tidying work = {self, code, length, SPIRV_NEW(self, register_facts, body->is_pinned.count)};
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

void spirv_tidy(lowering *self)
{
    spirv_body *body = &self->body;
    size_t length = body->prologue.count + body->code.count;
    spirv_draft *code = SPIRV_NEW(self, spirv_draft, length);
    for (size_t i = 0; i < length; i++)
        code[i] = i < body->prologue.count ? body->prologue.items[i]
                                           : body->code.items[i - body->prologue.count];
    tidy(self, code, length, true);
    /* Each round converts the innermost branches. The limit on an arm's length ends the rounds. */
    while (self->has_shuffles && spirv_convert_branches(self))
        tidy(self, body->code.items, body->code.count, false);
}
