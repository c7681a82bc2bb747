/* If-conversion: a short branch whose arms only compute values becomes selections.
 *
 * A reduction by shuffles often has `v = u > v ? u : v`, where `u` is undefined in lanes whose
 * result nobody uses. To branch on `u` would be a finding, while a selection only passes it on.
 * Other modules keep their branches, since a model may tell a control dependency from one of data.
 */
#include "worker/front/spirv/private.h"

#include <assert.h>

enum { LONGEST_ARM = 16 };

typedef struct {
    const spirv_draft *first;
    size_t length;
} arm;

/* A register that an arm writes, and where each arm leaves its value. */
typedef struct {
    uint32_t target, values[2];
} choice;

typedef struct {
    lowering *owner;
    uint32_t *jumps_to; /* each label */
    uint32_t *writes;   /* of each register */
    choice choices[2 * LONGEST_ARM];
    size_t choice_count;
} conversion;

/* Whether it is harmless to run an instruction in lanes that would have skipped it. */
static bool may_speculate(const spirv_draft *draft)
{
    const instruction *step = &draft->step;
    bool computes = step->op <= OP_MOVE || step->op == OP_FUNCTION || step->op == OP_SELECT ||
                    step->op == OP_UNDEFINED;
    return !draft->is_label && computes && step->type != TYPE_POINTER;
}

/* A function ends in a return, so an arm ends before the code does. */
static arm arm_at(const spirv_draft *first)
{
    arm found = {first, 0};
    while (found.length < LONGEST_ARM && may_speculate(&first[found.length]))
        found.length++;
    return found;
}

static bool is_target_of(const spirv_draft *label, const spirv_draft *jump)
{
    return label->is_label && label->step.immediate == jump->step.immediate;
}

/* The label at which the branch's arms meet, or NULL if it cannot be converted. */
static const spirv_draft *find_arms(const conversion *work, const spirv_draft *branch, arm arms[2])
{
    if (branch->is_label || branch->step.op != OP_JUMP_IF_ZERO)
        return NULL;
    arms[0] = arm_at(branch + 1);
    const spirv_draft *end = arms[0].first + arms[0].length;
    arms[1] = (arm){end, 0};
    if (is_target_of(end, branch))
        return end;
    if (end->is_label || end->step.op != OP_JUMP || !is_target_of(end + 1, branch) ||
        work->jumps_to[branch->step.immediate] != 1)
        return NULL;
    arms[1] = arm_at(end + 2);
    const spirv_draft *join = arms[1].first + arms[1].length;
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
    spirv_body *body = &work->owner->body;
    for (size_t i = 0; i < each.length; i++) {
        spirv_draft draft = each.first[i];
        spirv_reads reads = spirv_reads_of(&draft);
        assert(reads.row_count == 0 && draft.result_count == 1);
        for (uint32_t k = 0; k < reads.single_count; k++) {
            const choice *renamed = find_choice(work, *reads.single[k]);
            if (renamed)
                *reads.single[k] = renamed->values[side];
        }
        uint32_t target = draft.step.result;
        /* A variable is also written where it is declared, so this is a temporary otherwise. */
        if (work->writes[target] > 1 || body->is_pinned.items[target]) {
            choice *written = find_choice(work, target);
            if (!written) {
                written = &work->choices[work->choice_count++];
                *written = (choice){target, {target, target}};
            }
            draft.step.result = written->values[side] = spirv_register(work->owner);
        }
        SPIRV_ADD(work->owner, body->code, draft);
    }
}

static void convert(conversion *work, const spirv_draft *branch, const arm arms[2])
{
    lowering *self = work->owner;
    instruction at = {.type = TYPE_I64,
                      .file = branch->step.file,
                      .line = branch->step.line,
                      .column = branch->step.column};
    /* A selection may overwrite the register that is tested. */
    spirv_draft test = {.step = at, .result_count = 1};
    test.step.op = OP_MOVE;
    test.step.a = branch->step.a;
    test.step.result = spirv_register(self);
    SPIRV_ADD(self, self->body.code, test);
    work->choice_count = 0;
    speculate(work, arms[0], 0);
    speculate(work, arms[1], 1);
    for (size_t i = 0; i < work->choice_count; i++) {
        const choice *each = &work->choices[i];
        spirv_draft selection = {.step = at, .result_count = 1};
        selection.step.op = OP_SELECT;
        selection.step.result = each->target;
        selection.step.a = test.step.result;
        selection.step.b = each->values[0];
        selection.step.c = each->values[1];
        SPIRV_ADD(self, self->body.code, selection);
    }
}

bool spirv_convert_branches(lowering *self)
{
    spirv_body *body = &self->body;
    const spirv_draft *code = body->code.items, *end = code + body->code.count;
    conversion work = {.owner = self};
    work.jumps_to = SPIRV_NEW(self, uint32_t, body->label_count);
    work.writes = SPIRV_NEW(self, uint32_t, body->is_pinned.count);
    for (const spirv_draft *at = code; at < end; at++) {
        if (spirv_is_jump(at))
            work.jumps_to[at->step.immediate]++;
        for (uint32_t k = 0; k < at->result_count; k++)
            work.writes[at->step.result + k]++;
    }
    body->code.items = NULL;
    body->code.count = body->code.capacity = 0;
    bool has_changed = false;
    for (const spirv_draft *at = code; at < end; at++) {
        arm arms[2];
        const spirv_draft *join = find_arms(&work, at, arms);
        if (join) {
            convert(&work, at, arms);
            has_changed = true;
            at = join;
        }
        SPIRV_ADD(self, body->code, *at);
    }
    return has_changed;
}
