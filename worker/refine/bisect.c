#include "worker/refine/bisect.h"

#include "common/base/deadline.h"
#include "worker/refine/paired_launch.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

typedef enum { STAGE_SOUND, STAGE_BROKEN, STAGE_UNKNOWN } stage_verdict;

/* The kernel after some of the passes. */
typedef struct {
    uint32_t passes_run;
    arena *work, *mem;
    const kernel_module *module;
} stage;

static void stage_destroy(stage *self)
{
    arena_destroy(self->work);
    arena_destroy(self->mem);
}

static stage_verdict stage_try(stage *self, const bisect_request *request, uint32_t passes_run)
{
    kernel_pair rules = request->rules;
    *self = (stage){passes_run, arena_create(rules.cases[AFTER].limits.budget), arena_create(NULL)};
    const compilation_unit_maker *whole = request->compiled.maker;
    compile_passes passes = *whole->passes;
    passes.limit = (int)passes_run;
    compilation_unit_maker maker = {whole->source, whole->files, whole->options,   whole->deadline,
                                    self->work,    self->mem,    .passes = &passes};
    const compilation_unit *unit =
        self->work && self->mem ? compilation_unit_make(&maker, request->compiled.config) : NULL;
    const kernel_entry *kernel = NULL;
    const char *name = rules.cases[AFTER].bound->base.kernel->name;
    for (size_t i = 0; unit && i < unit->module.kernels.count; i++)
        if (strcmp(unit->module.kernels.items[i].name, name) == 0)
            kernel = &unit->module.kernels.items[i];
    binding bound;
    error_info ignored;
    if (!unit || !kernel || kernel->problem ||
        !paired_launch_bind(&bound, unit, kernel, self->work, &ignored))
        return STAGE_UNKNOWN;
    self->module = &unit->module;
    bound.sub_group = rules.cases[AFTER].bound->sub_group;
    bound.base.lanes_converge = rules.cases[AFTER].bound->base.lanes_converge;
    bound.base.resident = rules.cases[AFTER].bound->base.resident;
    rules.cases[AFTER].bound = &bound;
    rules.reached = NULL;
    rules.wants_witness = false;
    refinement_result verdict = {.out.mem = self->mem, .names = {"", ""}, .is_compiled = true};
    uint64_t executions = 0;
    if (kernel_pair_compare(&rules, &verdict, &executions, &ignored) != KERNEL_PAIR_COMPARED)
        return STAGE_UNKNOWN;
    if (verdict.has_new_behaviour)
        return STAGE_BROKEN;
    return verdict.limit ? STAGE_UNKNOWN : STAGE_SOUND;
}

/* Moves one end of the range to its middle. The code after some passes cannot be lowered,
 * so the nearest stage that can is used. False if there is none between the ends. */
static bool narrow(const bisect_request *request, stage *sound, stage *broken)
{
    uint32_t width = broken->passes_run - sound->passes_run;
    assert(sound->passes_run + 1 < broken->passes_run);
    double deadline = request->rules.cases[AFTER].limits.deadline;
    for (uint32_t i = 0; i < width && deadline_now() < deadline; i++) {
        uint32_t step = i % 2 ? width / 2 + (i + 1) / 2 : width / 2 - i / 2;
        if (step == 0 || step >= width)
            continue;
        stage middle;
        stage_verdict verdict = stage_try(&middle, request, sound->passes_run + step);
        stage *end = verdict == STAGE_SOUND ? sound : broken;
        stage_destroy(verdict == STAGE_UNKNOWN ? &middle : end);
        if (verdict != STAGE_UNKNOWN) {
            *end = middle;
            return true;
        }
    }
    return false;
}

/* A hash of the instructions of one kind at one place, and of how many barriers, fences and atomics
 * precede each. It changes if one is dropped, repeated or moved across a barrier. */
static uint64_t signature(const program *code, const instruction *like, source_pos at)
{
    uint64_t sum = 0;
    for (size_t f = 0; f < code->functions.count; f++) {
        const program_function *function = &code->functions.items[f];
        uint64_t sync_count = 1;
        for (const instruction *step = function->code; step < function->code + function->length;
             step++) {
            sync_count +=
                step->op == OP_BARRIER || step->op == OP_FENCE || step->order != ORDER_NONE;
            if (step->op == like->op && step->line == at.line &&
                source_same_position(program_position(code, step), at))
                sum += sync_count << 24 | 1;
        }
    }
    return sum;
}

/* The place that the pass most likely broke. It prefers accesses to arithmetic, then what the pass
 * dropped to what it moved, then the nearest line at or before the symptom. */
static source_pos find_affected(const program *sound, const program *broken, source_pos symptom)
{
    enum { FAR = 1 << 24, COUNT_MASK = FAR - 1 };
    source_pos best = NO_POS;
    uint64_t least = UINT64_MAX;
    for (size_t f = 0; f < sound->functions.count; f++) {
        const program_function *function = &sound->functions.items[f];
        for (const instruction *step = function->code; step < function->code + function->length;
             step++) {
            source_pos at = program_position(sound, step);
            uint64_t rank = at.line <= symptom.line ? symptom.line - at.line : FAR + at.line;
            rank += opcode_has(step->op, OPCODE_INTERACTS) ? 0 : 8 * FAR;
            if (at.line == 0 || rank >= least)
                continue;
            uint64_t change = signature(sound, step, at) ^ signature(broken, step, at);
            rank += change & COUNT_MASK ? 0 : 4 * FAR;
            if (change && rank < least) {
                least = rank;
                best = at;
            }
        }
    }
    return best;
}

void bisect_find(const bisect_request *request, refinement_result *verdict,
                 result_refinement *found)
{
    explainer *out = &verdict->out;
    const binding_request *compiled = &request->rules.cases[AFTER].bound->request;
    source_pos kernel_at = compiled->kernel->at;
    stage broken = {(uint32_t)request->compiled.passes->count, .module = compiled->module};
    stage sound;
    stage_verdict start = stage_try(&sound, request, 0);
    bool goes_on = start != STAGE_BROKEN;
    while (goes_on && broken.passes_run - sound.passes_run > 1)
        goes_on = narrow(request, &sound, &broken);
    if (start == STAGE_BROKEN || broken.passes_run == 0) {
        explain_warn(&verdict->out, kernel_at,
                     "the new behaviour is there before any pass has run");
    } else if (!goes_on || !sound.module) {
        explain_warn(
            &verdict->out, kernel_at,
            EXPLAIN(out,
                    "one of the passes %u to %u adds the behaviour, but the code between them "
                    "could not be checked, or not in time",
                    sound.passes_run + 1, broken.passes_run));
    } else {
        found->pass = explain_text(out, request->compiled.passes->items[sound.passes_run]);
        found->pass_number = broken.passes_run;
        found->affected =
            find_affected(&sound.module->code, &broken.module->code, request->symptom);
        if (found->affected.file)
            found->affected.file = explain_text(out, found->affected.file);
    }
    stage_destroy(&sound);
    stage_destroy(&broken);
}
