/* Leaves out the failed tries of a loop that retries a compare-exchange.
 *
 * A read *starts a try* on a write if, with that write's value, the item comes straight to a
 * compare-exchange of the same location that expects the value. Copies of the item's machine show
 * where it does. If each way for such a try to fail leaves the item as the read would have, had it
 * taken the later write at once, or as it was before the read, then the failure adds no outcome. So
 * the read and the compare-exchange act as one update.
 *
 * The reads that the failed tries would have made go into the shadow as probes. If a probe races,
 * or another condition fails, the unit starts again without the shortcut, so every finding still
 * comes from a real run. docs/internals/stateless.md has the argument. */
#include "worker/search/stateless/graph.h"
#include "worker/search/stateless/run.h"
#include "worker/search/stateless/thread.h"

enum {
    MOST_WRITES = 16, /* that one read may take; more have too many orders anyway */
    MOST_LOADS_PER_TRY = 8,
    MOST_PROBES = 64,
    MOST_LOOKS_IN_VAIN = 256,
    FUEL_PER_TRIAL = 4096,
    FUEL_PER_COPY = 8,
};

/* Where the read leads with one write. */
typedef struct {
    machine *vm;
    uint64_t first_stop, last_stop; /* digests; the last is after the plain loads on the way */
    bool tries;
} trial;

typedef struct {
    run_state *run;
    run_thread *self;
    graph_event *const *writes; /* that coherence lets the read take */
    uint32_t count;
    trial trials[MOST_WRITES];
    const instruction *exchange;
    uint64_t before; /* the digest at the read */
    trace probes[MOST_PROBES];
    uint32_t probe_count;
} examination;

static void start_again(run_state *run)
{
    run->unit.outcomes = (outcome_set){run->unit_mem};
    run->unit.runs = run->unit.stuck_runs = 0;
    run_stop(run, RUN_NEEDS_ORDER);
}

void retry_give_up(run_state *run)
{
    run->unit.keeps_tries = true;
    start_again(run);
}

/* NULL if memory is out. */
static retry_site *site_of(run_state *run, const instruction *step)
{
    for (size_t i = 0; i < run->unit.retry_sites.count; i++)
        if (run->unit.retry_sites.items[i].step == step)
            return &run->unit.retry_sites.items[i];
    return run_allocated(run, LIST_ADD(run->unit_mem, run->unit.retry_sites, (retry_site){step}))
               ? &run->unit.retry_sites.items[run->unit.retry_sites.count - 1]
               : NULL;
}

/* Earlier runs may have left out tries that only this one could have checked. */
static void refuse(run_state *run, retry_site *site)
{
    site->is_refused = true;
    if (site->is_used)
        start_again(run);
}

static trace probe_of(const examination *look, const machine_request *request)
{
    trace probe = run_trace(look->run, look->self, EVENT_READ);
    probe.step = request->step;
    probe.order = request->step->order ? ORDER_RELAXED : ORDER_NONE;
    probe.scope = request->step->scope;
    probe.object = request->object;
    probe.offset = request->offset;
    probe.size = (uint8_t)request->size;
    probe.regions = program_region_of(&look->run->setting->code->objects.items[request->object]);
    probe.is_probe = true;
    return probe;
}

static bool add_probe(examination *look, const machine_request *request)
{
    for (const trace *known = look->probes; known < look->probes + look->probe_count; known++)
        if (known->step == request->step && known->object == request->object &&
            known->offset == request->offset)
            return true;
    if (look->probe_count == MOST_PROBES)
        return false;
    look->probes[look->probe_count++] = probe_of(look, request);
    return true;
}

/* Answers a copy's plain load of memory that is not in the graph. False for any other request. */
static bool answer_load(examination *look, machine *vm)
{
    run_state *run = look->run;
    const machine_request *request = machine_last_request(vm);
    if (request->stop != WANTS_LOAD || request->step->op != OP_LOAD || request->step->order)
        return false;
    uint32_t object = request->object;
    object_facts facts = run->setting->facts[object];
    if (!facts.is_written) {
        machine_answer(vm, memory_initial(run->setting, object, request->offset, request->size),
                       false);
        return true;
    }
    memory_space *space = memory_space_of(run, look->self, object);
    if (((uint64_t)request->offset | request->size) % facts.granule != 0)
        return false;
    for (uint32_t at = 0; at < request->size; at += facts.granule) {
        const cell *place = memory_cell(run, space, object, request->offset + at);
        if (!place || place->joined_size || (place->location && !place->location->is_dropped))
            return false;
    }
    if (!add_probe(look, request))
        return false;
    machine_answer(vm, memory_read(run, space, object, request->offset, request->size), false);
    return true;
}

static const machine_request *run_copy(run_state *run, machine *vm)
{
    int64_t fuel = FUEL_PER_TRIAL;
    const machine_request *request = machine_run(vm, &fuel);
    run->fuel_used += (uint64_t)(FUEL_PER_TRIAL - fuel) + FUEL_PER_COPY;
    return request;
}

static uint64_t digest_of(const machine *vm)
{
    return machine_last_request(vm)->stop == FINISHED ? 1 : machine_digest(vm);
}

/* Whether the compare-exchange would find what it expects in this write. */
static bool expects(const machine_request *request, const graph_event *write)
{
    return request->stop == WANTS_COMPARE_EXCHANGE && request->object == write->what.object &&
           request->offset == write->location->offset && request->size == write->location->size &&
           write->value.bits == sign_extend(request->operands[0].bits, request->size);
}

/* The digests are taken only if `compares` is set. */
static void run_trial(examination *look, uint32_t index, bool compares)
{
    const graph_event *write = look->writes[index];
    const machine_request *read = look->self->request;
    trial *made = &look->trials[index];
    *made = (trial){look->run->trial_machines[index]};
    if (expects(read, write) && !read->step->may_fail)
        return;
    uint32_t probe_count = look->probe_count;
    machine_assign(made->vm, look->self->vm);
    machine_answer(made->vm, write->value, false);
    const machine_request *request = run_copy(look->run, made->vm);
    made->first_stop = made->last_stop = compares ? digest_of(made->vm) : 0;
    uint32_t loads = 0;
    for (; loads < MOST_LOADS_PER_TRY && answer_load(look, made->vm); loads++)
        request = run_copy(look->run, made->vm);
    made->tries = expects(request, write) && !write->value.unwritten;
    if (!made->tries)
        look->probe_count = probe_count;
    else if (compares && loads > 0)
        made->last_stop = digest_of(made->vm);
}

/* Whether the try on one write, if it fails on another, leaves the item in a state that it also has
 * without that try. */
static bool failure_adds_nothing(examination *look, uint32_t tried, uint32_t found)
{
    run_state *run = look->run;
    const trial *direct = &look->trials[found];
    machine *vm = run->trial_machines[MOST_WRITES];
    machine_assign(vm, look->trials[tried].vm);
    machine_answer(vm, look->writes[found]->value, false);
    for (uint32_t loads = 0; loads <= MOST_LOADS_PER_TRY; loads++) {
        run_copy(run, vm);
        uint64_t digest = digest_of(vm);
        coverage_keep_earlier(&run->covered.open_branch, machine_open_branch(vm));
        coverage_keep_earlier(&run->covered.open_address, machine_open_address(vm));
        run->saw_wait |= digest == look->before;
        if (digest == look->before || digest == direct->first_stop || digest == direct->last_stop)
            return true;
        if (!answer_load(look, vm))
            break;
    }
    return false;
}

static bool failures_add_nothing(examination *look)
{
    look->run->saw_wait |= look->exchange->may_fail;
    for (uint32_t tried = 0; tried < look->count; tried++) {
        for (uint32_t found = tried; look->trials[tried].tries && found < look->count; found++) {
            bool differs = look->writes[found]->value.bits != look->writes[tried]->value.bits;
            if ((differs || look->exchange->may_fail) && !failure_adds_nothing(look, tried, found))
                return false;
        }
    }
    return true;
}

static int acquiring_rank(memory_ordering order)
{
    return order == ORDER_SEQ_CST ? 2 : order > ORDER_RELAXED && order != ORDER_RELEASE;
}

/* The read takes the place of the last try, so it must acquire no more than that would. The tries
 * must all be at one instruction, which has the read's scope. */
static bool orders_agree(const examination *look)
{
    const instruction *read = look->self->request->step;
    const instruction *exchange = look->exchange;
    int rank = acquiring_rank(read->op == OP_LOAD ? read->order : read->failure_order);
    bool follows_try = false;
    for (uint32_t i = 0; i < look->count; i++) {
        const trial *each = &look->trials[i];
        const graph_event *write = look->writes[i];
        if (write->value.unwritten ||
            (each->tries && machine_last_request(each->vm)->step != exchange) ||
            (follows_try && write->messages &&
             rank > acquiring_rank(each->tries ? exchange->order : exchange->failure_order)))
            return false;
        follows_try |= each->tries;
    }
    return read->order == ORDER_NONE || read->scope == exchange->scope;
}

static bool create_machines(run_state *run)
{
    machine **made = ARENA_NEW(run->lasting, machine *, MOST_WRITES + 1);
    for (uint32_t i = 0; made && i <= MOST_WRITES; i++)
        if (!(made[i] = machine_create(run->setting->plan, run->lasting)))
            return false;
    run->trial_machines = made;
    return made != NULL;
}

static bool may_start_try(const run_state *run, const run_thread *self,
                          const graph_location *location)
{
    const machine_request *request = self->request;
    return !run->is_sampling && !run->unit.keeps_tries &&
           (request->step->op == OP_LOAD || request->step->op == OP_COMPARE_EXCHANGE) &&
           request->offset == location->offset && request->size == location->size;
}

/* Returns whether the tries may be left out. A replay has compared their states before, and does so
 * again only to leave the probes. */
static bool examine(examination *look, retry_options *options)
{
    run_state *run = look->run;
    const machine_request *read = look->self->request;
    bool compares = run->now.choices_made >= run->unit.replayed || run->unit.has_loading_tries ||
                    read->step->may_fail;
    look->before = compares ? machine_digest(look->self->vm) : 0;
    const machine_request *exchange = NULL;
    for (uint32_t i = 0; i < look->count; i++) {
        const trial *made = &look->trials[i];
        run_trial(look, i, compares);
        if (!made->tries)
            continue;
        exchange = machine_last_request(made->vm);
        options->tries |= 1U << i;
        if (look->writes[i]->is_taken || (compares && made->last_stop == look->before))
            options->skipped |= 1U << i;
    }
    if (!exchange)
        return true;
    look->exchange = exchange->step;
    if (!orders_agree(look) || (compares && !failures_add_nothing(look)))
        return false;
    run->unit.has_loading_tries |= look->probe_count > 0;
    return add_probe(look, exchange);
}

retry_options retry_examine(run_state *run, run_thread *self, graph_location *location,
                            size_t floor)
{
    retry_site *site =
        may_start_try(run, self, location) ? site_of(run, self->request->step) : NULL;
    if (!site || site->is_refused ||
        (!run->trial_machines && !run_allocated(run, create_machines(run))))
        return (retry_options){0};
    examination look; /* not zeroed, since it is large and this is a hot path */
    look.run = run;
    look.self = self;
    look.writes = location->writes.items + floor;
    look.count = (uint32_t)(location->writes.count - floor);
    look.probe_count = 0;
    retry_options options = {0};
    if (look.count > MOST_WRITES || !examine(&look, &options) ||
        (!options.tries && !site->is_used && ++site->looks_in_vain > MOST_LOOKS_IN_VAIN)) {
        refuse(run, site);
        return (retry_options){0};
    }
    site->is_used |= options.tries != 0;
    location->has_merged_tries |= options.tries != 0;
    for (uint32_t i = 0; i < look.probe_count; i++)
        shadow_record(run, self, &look.probes[i]);
    return options;
}

bool retry_finish_try(run_state *run, run_thread *self, const graph_location *location,
                      size_t *position)
{
    const graph_event *write = self->tried_write;
    self->tried_write = NULL;
    if (write->location != location || write->is_taken || !expects(self->request, write) ||
        !self->last_event || self->last_event->source != write) {
        retry_give_up(run);
        return false;
    }
    for (*position = location->writes.count - 1; location->writes.items[*position] != write;)
        --*position;
    return true;
}
