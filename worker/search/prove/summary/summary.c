/* Makes passes over a kernel until one corrects none of its beliefs. */
#include "worker/search/prove/summary/executor.h"

#include "worker/ir/data.h"
#include "worker/ir/number.h"

enum { WIDEST = 64, MOST_NARROWINGS = 4, MOST_PASSES = 40 };

static symbolic argument(executor *self, uint32_t index, uint32_t component)
{
    const binding *bound = self->made->request.bound;
    const bound_parameter *parameter = &bound->parameters[index];
    const data_type *type = parameter->declared->type;
    const data_type *scalar = type->kind == DATA_VECTOR ? type->element : type;
    int64_t stated =
        bound->base.arguments.items[parameter->declared->first_register + component].bits;
    symbolic made = value_of(term_number(self->terms, stated), WIDEST);
    if (scalar->kind != DATA_SCALAR && scalar->kind != DATA_SAMPLER)
        return value_as_pointer(self, made);
    if (parameter->is_stated)
        return made;
    if (scalar->kind == DATA_SAMPLER) {
        made.bits = executor_unknown(self, LEVEL_LAUNCH, (term_range){0, UINT8_MAX});
    } else if (number_is_float(scalar->scalar)) {
        made = value_opaque(self, LEVEL_LAUNCH);
        made.is_float = made.is_given = true;
    } else {
        uint32_t size = program_type_size(scalar->scalar);
        made = value_of(inputs_argument(self->made, index, (uint64_t)component * size, size),
                        8 * size);
    }
    made.is_open = !made.bits || !term_is_number(self->terms, made.bits, NULL);
    return made;
}

static void start_pass(executor *self)
{
    summary *made = self->made;
    made->loops.count = made->accesses.count = made->rendezvous.count = made->faults.count = 0;
    made->marks.count = made->uses.count = self->barriers.count = self->assumptions.count = 0;
    made->asyncs.count = made->sums.count = made->meetings.count = made->votes.count = 0;
    made->lane_functions = (term_map){0};
    made->atomic_results = self->copied_values = self->carried_values = (term_map){0};
    made->asks_local_id = made->asks_group_id = made->asks_global_id = made->asks_anything = 0;
    for (size_t i = 0; i < self->code->objects.count; i++)
        made->is_trusted[i] = self->objects[i].was_loaded = self->objects[i].was_stored = false;
    for (size_t i = 0; i < self->variables.count; i++)
        self->variables.items[i].initial = NULL;
    self->assumed = self->promised = TERM_TRUE;
    self->loop = NO_INDEX;
    self->meets = LEVEL_ITEM;
    self->has_learnt = self->is_tentative = self->has_loaded_written = false;
    self->steps = 0;
    self->least_refused = TERM_UNBOUNDED;
    inputs_start_pass(made);
}

static void run_pass(executor *self)
{
    static const path start = {.condition = TERM_TRUE, .guard = TERM_TRUE};
    const binding *bound = self->made->request.bound;
    start_pass(self);
    routine *code = executor_routine(self, bound->base.kernel->function);
    state *entry = code ? state_create(self, code) : NULL;
    if (!entry)
        return;
    self->step = code->function->code;
    entry->way = self->loop_head = &start;
    memset(entry->blocks, 0, self->variables.count * sizeof *entry->blocks);
    term launched = record_barrier(self);
    for (int track = 0; track < TRACK_COUNT; track++)
        entry->barriers[track] = launched;
    for (uint32_t i = 0; i < code->function->register_count; i++)
        entry->registers[i] = value_of(TERM_ZERO, WIDEST);
    for (uint32_t i = 0; i < bound->parameter_count; i++) {
        const kernel_parameter *declared = bound->parameters[i].declared;
        uint32_t count = declared->type->kind == DATA_VECTOR ? declared->type->count : 1;
        for (uint32_t j = 0; !declared->variable && j < count; j++)
            entry->registers[declared->first_register + j] = argument(self, i, j);
    }
    if (bound->base.lanes_converge || (self->code->family == FAMILY_PTX && self->has_lanes))
        group_assume_lock_step(self);
    self->ends = executor_call(self, code, entry, 0);
}

/* What is known of the inputs has grown, so weaker beliefs may no longer be needed. */
static void forget(executor *self)
{
    for (size_t i = 0; i < self->code->objects.count; i++) {
        self->objects[i] = (object_notes){NO_INDEX};
        self->made->is_written[i] = false;
    }
    for (uint32_t i = 0; i < self->variables.count; i++)
        self->objects[self->variables.items[i].object].variable = i;
    self->pass = 0;
}

/* Whether the pass has taken an input for a size, or a dimension for used, that is none. */
static bool correct_inputs(executor *self, bool is_first)
{
    struct summary_inputs *inputs = self->made->inputs;
    unsigned used = self->made->asks_anything | clauses_dimensions(self->made);
    used = (is_first ? 0 : inputs->dimensions) | (self->made->asks_anything ? used : used | 1);
    bool changes = used != inputs->dimensions && !self->made->request.bound->global.dimensions;
    inputs->dimensions = used;
    if (changes) {
        forget(self);
        return true;
    }
    for (size_t i = 0; i < inputs->all.count; i++) {
        summary_input *each = &inputs->all.items[i];
        changes |= each->was_taken_for_size && !each->is_size && !each->is_exact;
        each->is_exact |= each->was_taken_for_size && !each->is_size;
    }
    return changes;
}

static void run_passes(executor *self)
{
    summary *made = self->made;
    /* The clauses narrow the inputs before any pass. The first takes only the first dimension to be
     * used, and a query of another corrects that. */
    made->inputs->dimensions = clauses_dimensions(made) | 1;
    for (int i = 0; i < MOST_NARROWINGS; i++) {
        inputs_start_pass(made);
        if (!inputs_narrow(made, made->launch_facts))
            break;
    }
    for (int passes = 0, narrowings = 0; executor_is_sound(self); passes++) {
        if (passes == MOST_PASSES) {
            self->failed = !error_set(self->err, ERROR_LIMIT, made->request.bound->base.kernel->at,
                                      "the prover's analysis of the kernel does not settle");
            return;
        }
        run_pass(self);
        self->pass++;
        bool corrects = correct_inputs(self, passes == 0);
        if (!corrects && narrowings < MOST_NARROWINGS && inputs_narrow(made, self->promised)) {
            narrowings++;
            forget(self);
        } else if (!corrects && !self->has_learnt) {
            return;
        }
    }
}

static void run_rounds(executor *self)
{
    for (int round = 0;; round++) {
        run_passes(self);
        if (executor_is_sound(self))
            records_finish(self);
        if (!executor_is_sound(self))
            return;
        forwarding_state_facts(self);
        if (!counters_learn(self, round))
            break;
        forget(self);
    }
    progress_settle(self);
    keys_survey(self);
    if (self->made->request.run)
        self->made->assumes &= ~(unsigned)ASSUMES_SMALL_INDICES;
}

bool summary_make(summary *made, const summary_request *request, arena *mem, error_info *err)
{
    size_t objects = request->code->objects.count + 1;
    *made = (summary){.request = *request,
                      .terms = ARENA_NEW(mem, term_store, 1),
                      .is_written = ARENA_NEW(mem, bool, objects),
                      .is_trusted = ARENA_NEW(mem, bool, objects),
                      .sizes = ARENA_NEW(mem, term, objects),
                      .inputs = ARENA_NEW(mem, struct summary_inputs, 1)};
    executor self = {made,
                     made->terms,
                     request->code,
                     mem,
                     err,
                     .routines = ARENA_NEW(mem, routine, request->code->functions.count),
                     .objects = ARENA_NEW(mem, object_notes, objects)};
    if (!made->terms || !made->is_written || !made->is_trusted || !made->sizes || !made->inputs ||
        !self.routines || !self.objects || !term_store_start(made->terms, mem) ||
        !(made->inputs->has_length = ARENA_NEW(mem, bool, objects)))
        return error_no_memory(err);
    source_pos at = request->bound->base.kernel->at;
    if (request->bound->spans.count > 0)
        return error_set(err, ERROR_UNSUPPORTED, at,
                         "the prover does not follow stated blocks that share a binding");
    cells_lay_out(&self);
    run_rounds(&self);
    for (size_t i = 0; i + 1 < objects; i++)
        made->is_trusted[i] &=
            made->is_written[i] && request->code->objects.items[i].space != SPACE_PRIVATE;
    if (!self.failed && made->terms->failed)
        return error_set(err, ERROR_LIMIT, at,
                         "the kernel's indices are too large for the prover, or for its memory");
    return !self.failed;
}
