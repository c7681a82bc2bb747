/* If-conversion: a short branch whose arms only compute values becomes selections.
 *
 * A reduction by shuffles often has `v = u > v ? u : v`, where `u` is undefined in lanes whose
 * result nobody uses. To branch on `u` would be a finding, while a selection only passes it on.
 * A front end asks for this only where a program may shuffle, since a model may tell a control
 * dependency from one of data. */
#include "worker/ir/builder/passes.h"

#include <assert.h>

enum { LONGEST_ARM = 16 };

typedef struct {
    const ir_draft *first;
    size_t length;
} arm;

/* A register that an arm writes, and where each arm leaves its value. */
typedef struct {
    uint32_t target, values[2];
} choice;

typedef struct {
    ir_builder *owner;
    uint32_t *jumps_to; /* each label */
    uint32_t *writes;   /* of each register */
    choice choices[2 * LONGEST_ARM];
    size_t choice_count;
} conversion;

/* Whether it is harmless to run an instruction in lanes that would have skipped it. */
static bool may_speculate(const ir_draft *draft)
{
    return opcode_has(draft->step.op, OPCODE_SPECULATES) && draft->step.type != TYPE_POINTER;
}

/* A function ends in a return, so an arm ends before the code does. */
static arm arm_at(const ir_draft *first)
{
    arm found = {first, 0};
    while (found.length < LONGEST_ARM && may_speculate(&first[found.length]))
        found.length++;
    return found;
}

static bool is_target_of(const ir_draft *label, const ir_draft *jump)
{
    return label->is_label && label->step.immediate == jump->step.immediate;
}

/* The label at which the branch's arms meet, or NULL if it cannot be converted. */
static const ir_draft *find_arms(const conversion *work, const ir_draft *branch, arm arms[2])
{
    if (branch->is_label || branch->step.op != OP_JUMP_IF_ZERO)
        return NULL;
    arms[0] = arm_at(branch + 1);
    const ir_draft *end = arms[0].first + arms[0].length;
    arms[1] = (arm){end, 0};
    if (is_target_of(end, branch))
        return end;
    if (end->is_label || end->step.op != OP_JUMP || !is_target_of(end + 1, branch) ||
        work->jumps_to[branch->step.immediate] != 1)
        return NULL;
    arms[1] = arm_at(end + 2);
    const ir_draft *join = arms[1].first + arms[1].length;
    return is_target_of(join, end) ? join : NULL;
}

static choice *find_choice(conversion *work, uint32_t target)
{
    for (size_t i = 0; i < work->choice_count; i++)
        if (work->choices[i].target == target)
            return &work->choices[i];
    return NULL;
}

/* Emits an arm so that it changes no register which the other arm or later code reads. */
static void speculate(conversion *work, arm each, size_t side)
{
    ir_body *body = &work->owner->body;
    for (size_t i = 0; i < each.length; i++) {
        ir_draft draft = each.first[i];
        assert(instruction_writes(&draft.step).count == 1);
        for (int operand = 0; operand < OPERAND_COUNT; operand++) {
            uint32_t *reg = ir_operand(&draft.step, operand);
            const choice *renamed =
                ir_reads_one(&draft.step, operand) ? find_choice(work, *reg) : NULL;
            if (renamed)
                *reg = renamed->values[side];
        }
        uint32_t target = draft.step.result;
        /* A register that is written once is a temporary of this arm, and needs no selection. A
         * variable is also written where it is declared. */
        if (work->writes[target] > 1 || body->is_pinned.items[target]) {
            choice *written = find_choice(work, target);
            if (!written) {
                written = &work->choices[work->choice_count++];
                *written = (choice){target, {target, target}};
            }
            draft.step.result = written->values[side] = ir_register(work->owner);
        }
        IR_ADD(work->owner, body->code, draft);
    }
}

static void convert(conversion *work, const instruction *branch, const arm arms[2])
{
    ir_builder *self = work->owner;
    self->place = (ir_place){branch->line, branch->column, branch->file};
    /* A selection may overwrite the register that is tested. */
    uint32_t test = ir_binary(self, OP_MOVE, TYPE_I64, branch->a, 0);
    work->choice_count = 0;
    speculate(work, arms[0], 0);
    speculate(work, arms[1], 1);
    for (const choice *each = work->choices; each < work->choices + work->choice_count; each++)
        ir_emit(self, (instruction){OP_SELECT, .type = TYPE_I64, .result = each->target, .a = test,
                                    .b = each->values[0], .c = each->values[1]});
}

bool ir_convert_branches(ir_builder *self)
{
    ir_body *body = &self->body;
    const ir_draft *code = body->code.items, *end = code + body->code.count;
    conversion work = {.owner = self};
    work.jumps_to = IR_NEW(self, uint32_t, body->label_count);
    work.writes = IR_NEW(self, uint32_t, body->is_pinned.count);
    for (const ir_draft *at = code; at < end; at++) {
        if (opcode_jumps(at->step.op))
            work.jumps_to[at->step.immediate]++;
        for (uint32_t k = 0; k < instruction_writes(&at->step).count; k++)
            work.writes[at->step.result + k]++;
    }
    body->code.items = NULL;
    body->code.count = body->code.capacity = 0;
    bool has_changed = false;
    for (const ir_draft *at = code; at < end; at++) {
        arm arms[2];
        const ir_draft *join = find_arms(&work, at, arms);
        if (join) {
            convert(&work, &at->step, arms);
            has_changed = true;
            at = join;
        }
        IR_ADD(self, body->code, *at);
    }
    return has_changed;
}
