/* Runs a thread's bytecode on symbolic values. */
#include "worker/search/axiomatic/paths/tracer.h"

#include <string.h>

enum { MAX_CALL_DEPTH = 256, STEPS_PER_LOOK_AT_CLOCK = 1024 };

static void refuse(tracer *run, error_code code, const instruction *step, const char *message)
{
    if (!run->failed)
        error_set(run->err, code, program_position(run->rules->code, step), "%s", message);
    run->failed = run->stopped = true;
}

bool path_has_too_many_events(const path_rules *rules, source_pos at, error_info *err)
{
    return error_set(err, ERROR_LIMIT, at,
                     "an execution has more than the limit of %u events (max-events)",
                     rules->max_events);
}

static void stop(tracer *run, path_end end, const instruction *step)
{
    run->path.end = end;
    run->path.stop = step;
    run->stopped = true;
}

static const program_function *entry_of(const tracer *run)
{
    const program *code = run->rules->code;
    return &code->functions.items[code->threads.items[run->thread].function];
}

static void raise_ranks(tracer *run, const instruction *repeat)
{
    uint32_t length = entry_of(run)->length;
    if (run->rank_base > UINT32_MAX - 2 * (uint64_t)length)
        refuse(run, ERROR_LIMIT, repeat, "this loop turns too often; lower --bound");
    run->rank_base += length;
}

static void add_event(tracer *run, path_event added)
{
    if (run->ranks)
        added.what.rank = run->rank_base + run->ranks[added.what.origin - entry_of(run)->code];
    if (!run->failed && run->path.events.count >= run->rules->max_events)
        run->failed = run->stopped = !path_has_too_many_events(
            run->rules, program_position(run->rules->code, added.what.origin), run->err);
    tracer_allocated(run, LIST_ADD(run->scratch, run->path.events, added));
}

/* The element that an offset selects, forking if it is open; NO_INDEX if it is out of bounds. */
static uint32_t select_element(tracer *run, const program_object *object, uint32_t offset)
{
    int64_t size = program_type_size(object->element_type);
    int64_t bytes = 0;
    if (tracer_value(run, offset, &bytes))
        return bytes >= 0 && bytes / size < object->element_count ? (uint32_t)(bytes / size)
                                                                  : NO_INDEX;
    uint32_t element = tracer_choose(run, object->element_count + 1);
    if (element < object->element_count) {
        tracer_assume(run, (constraint){offset, true, element * size});
        return element;
    }
    for (element = 0; element < object->element_count; element++)
        tracer_assume(run, (constraint){offset, false, element * size});
    return NO_INDEX;
}

/* Fills what the events of an access share. False if the thread stops there. */
static bool locate(tracer *run, const instruction *step, symbolic pointer, path_event *access)
{
    const program_object *object =
        pointer.object ? &run->rules->code->objects.items[pointer.object - 1] : NULL;
    int64_t bytes = 0;
    if (!object || program_type_size(step->type) != program_type_size(object->element_type) ||
        (tracer_value(run, pointer.formula, &bytes) && bytes % program_type_size(step->type))) {
        refuse(run, ERROR_UNSUPPORTED, step,
               "an access that is not to one whole element of an object is not supported");
        return false;
    }
    uint32_t element = select_element(run, object, pointer.formula);
    if (element == NO_INDEX) {
        run->path.stop_object = pointer.object - 1;
        run->path.stop_offset = pointer.formula;
        stop(run, PATH_LEAVES_BOUNDS, step);
    }
    *access = (path_event){{step, run->thread, object->first_location + element,
                            .reference = (uint32_t)step->immediate, .order = step->order,
                            .scope = step->scope, .regions = object->regions,
                            .declared_plain = object->declared_plain},
                           .offset = pointer.formula};
    return !run->stopped;
}

static void add_access(tracer *run, path_event access, event_kind kind, uint32_t value)
{
    access.what.kind = kind;
    access.value = value;
    add_event(run, access);
}

static void add_update(tracer *run, path_event access, uint32_t read, uint32_t written)
{
    access.what.in_update = true;
    add_access(run, access, EVENT_READ, read);
    add_access(run, access, EVENT_WRITE, written);
}

/* Returns the formula that says whether it wrote. */
static uint32_t compare_exchange(tracer *run, const symbolic *registers, const instruction *step,
                                 path_event access, uint32_t read)
{
    uint32_t equal =
        tracer_compute(run, step, OP_EQUAL, step->type, read, registers[step->b].formula);
    bool writes = tracer_choose(run, 2) == 0;
    if (writes || !step->may_fail)
        tracer_assume(run, (constraint){equal, !writes, 0});
    if (writes) {
        add_update(run, access, read, registers[step->c].formula);
    } else if (step->tags & TAG_ALWAYS_WRITES) {
        add_update(run, access, read, read);
    } else {
        access.what.order = step->failure_order;
        add_access(run, access, EVENT_READ, read);
    }
    return tracer_add(run, (formula){OP_MOVE, .known = true, .a = equal, .value = writes});
}

static void access_memory(tracer *run, symbolic *registers, const instruction *step)
{
    path_event access;
    if (!locate(run, step, registers[step->a], &access))
        return;
    if (step->op == OP_STORE) {
        add_access(run, access, EVENT_WRITE, registers[step->b].formula);
        return;
    }
    uint32_t read = tracer_add(run, (formula){OP_LOAD, .a = (uint32_t)run->path.events.count});
    if (step->op == OP_LOAD) {
        add_access(run, access, EVENT_READ, read);
    } else if (step->op == OP_UPDATE) {
        uint32_t written = registers[step->b].formula;
        if (step->update != OP_MOVE)
            written = tracer_compute(run, step, step->update, step->type, read, written);
        add_update(run, access, read, written);
    } else {
        registers[step->result + 1] =
            (symbolic){compare_exchange(run, registers, step, access, read), 0};
    }
    registers[step->result] = (symbolic){read, 0};
}

/* False if the thread stops there. */
static bool name_barrier(tracer *run, const symbolic *registers, const instruction *step,
                         path_event *barrier)
{
    static const program_object names = {.element_type = TYPE_I8, .element_count = BARRIER_NAMES};
    uint32_t name =
        step->tags & TAG_NAMED ? select_element(run, &names, registers[step->a].formula) : 0;
    if (name == NO_INDEX) {
        run->path.stop_offset = registers[step->a].formula;
        stop(run, PATH_LEAVES_BOUNDS, step);
    }
    barrier->what.name = (uint8_t)name;
    int64_t quorum = 0;
    if (step->tags & TAG_QUORUM && !tracer_value(run, registers[step->b].formula, &quorum))
        refuse(run, ERROR_UNSUPPORTED, step, "a quorum that depends on a read is not supported");
    barrier->value = tracer_constant(run, quorum);
    return !run->stopped;
}

/* Whether the others arrive is not known here, so a barrier forks: pass it, or block before it.
 * One with a quorum may also be passed late. */
static void fence(tracer *run, const symbolic *registers, const instruction *step)
{
    path_event added = {{step, run->thread, NO_INDEX, .kind = EVENT_FENCE, step->order, step->scope,
                         step->regions}};
    if (step->op == OP_BARRIER) {
        enum { PASSES, BLOCKS, IS_LATE };
        added.what.kind = EVENT_BARRIER;
        added.what.location = (uint32_t)step->immediate;
        added.what.passes = run->path.passes[added.what.location];
        if (!name_barrier(run, registers, step, &added))
            return;
        uint32_t way =
            step->tags & TAG_ARRIVES ? PASSES : tracer_choose(run, step->tags & TAG_QUORUM ? 3 : 2);
        if (way == BLOCKS) {
            run->path.arrival = added;
            stop(run, PATH_BLOCKS, step);
            return;
        }
        added.what.is_late = way == IS_LATE;
        run->path.passes[added.what.location]++;
    }
    add_event(run, added);
}

static bool is_zero(tracer *run, uint32_t test)
{
    path_branch branch = {test, (uint32_t)run->path.events.count};
    tracer_allocated(run, LIST_ADD(run->scratch, run->path.branches, branch));
    return !tracer_decide(run, (constraint){test, false, 0});
}

static symbolic offset_pointer(tracer *run, const symbolic *registers, const instruction *step)
{
    symbolic pointer = registers[step->a];
    uint32_t bytes =
        tracer_compute(run, step, OP_MULTIPLY, TYPE_INTEGER, registers[step->b].formula,
                       tracer_constant(run, step->immediate));
    pointer.formula = tracer_compute(run, step, OP_ADD, TYPE_INTEGER, pointer.formula, bytes);
    return pointer;
}

static symbolic run_function(tracer *run, const call_frame *frame);

static symbolic call(tracer *run, const symbolic *registers, const instruction *step)
{
    call_frame callee = {&run->rules->code->functions.items[step->immediate], NULL, false};
    callee.registers = ARENA_NEW(run->scratch, symbolic, callee.function->register_count);
    if (run->call_depth == MAX_CALL_DEPTH)
        refuse(run, ERROR_LIMIT, step, "calls nest too deep; recursion is not supported");
    if (!tracer_allocated(run, callee.registers != NULL) || run->stopped)
        return (symbolic){0, 0};
    memcpy(callee.registers, registers + step->a, step->b * sizeof *registers);
    run->call_depth++;
    symbolic result = run_function(run, &callee);
    run->call_depth--;
    return result;
}

/* The result of an instruction that only sets a register. */
static symbolic evaluate(tracer *run, const symbolic *registers, const instruction *step)
{
    switch (step->op) {
    case OP_CONSTANT:
        return (symbolic){tracer_constant(run, step->immediate), 0};
    case OP_MOVE:
        return registers[step->a];
    case OP_ADDRESS:
        return (symbolic){0, (uint32_t)step->immediate + 1};
    case OP_OFFSET:
        return offset_pointer(run, registers, step);
    case OP_CALL:
        return call(run, registers, step);
    default:
        return (symbolic){tracer_compute(run, step, step->op, step->type,
                                         registers[step->a].formula, registers[step->b].formula),
                          0};
    }
}

/* Returns whether the instruction jumps. */
static bool execute(tracer *run, const call_frame *frame, const instruction *step)
{
    switch (step->op) {
    case OP_LOAD:
    case OP_STORE:
    case OP_UPDATE:
    case OP_COMPARE_EXCHANGE:
        access_memory(run, frame->registers, step);
        return false;
    case OP_FENCE:
    case OP_BARRIER:
        fence(run, frame->registers, step);
        return false;
    case OP_JUMP:
        return true;
    case OP_JUMP_IF_ZERO:
        return is_zero(run, frame->registers[step->a].formula);
    case OP_LOOP_ENTER:
        tracer_enter_loop(run, frame);
        return false;
    case OP_LOOP_BODY:
        run->loops.items[run->loops.count - 1].current.body_event =
            (uint32_t)run->path.events.count;
        return false;
    case OP_LOOP_REPEAT:
        tracer_repeat_loop(run, frame, step);
        if (run->ranks)
            raise_ranks(run, step);
        return true;
    case OP_LOOP_EXIT:
        tracer_leave_loop(run);
        return false;
    default:
        frame->registers[step->result] = evaluate(run, frame->registers, step);
        return false;
    }
}

static symbolic run_function(tracer *run, const call_frame *frame)
{
    const instruction *step = frame->function->code;
    while (!run->stopped && step->op != OP_RETURN) {
        if (++run->steps % STEPS_PER_LOOK_AT_CLOCK == 0 && !tracer_in_time(run))
            break;
        step = execute(run, frame, step) ? &frame->function->code[step->immediate] : step + 1;
    }
    return run->stopped ? (symbolic){0, 0} : frame->registers[step->a];
}

static void keep_path(tracer *run, const symbolic *registers, thread_paths *out)
{
    thread_path path = run->path;
    path.passes = arena_copy(run->mem, path.passes, run->rules->code->barrier_labels.count,
                             sizeof *path.passes);
    path.observed = ARENA_NEW(run->mem, uint32_t, out->terms.count);
    for (size_t i = 0; path.observed && i < out->terms.count; i++)
        path.observed[i] = registers[run->rules->asked->terms[out->terms.items[i]].index].formula;
    tracer_allocated(
        run, path.passes && path.observed && PATH_KEEP(run->mem, path.events) &&
                 PATH_KEEP(run->mem, path.formulas) && PATH_KEEP(run->mem, path.constraints) &&
                 PATH_KEEP(run->mem, path.branches) && PATH_KEEP(run->mem, path.waits) &&
                 LIST_ADD(run->mem, out->paths, path));
}

static void trace_one(tracer *run, thread_paths *out)
{
    const program *code = run->rules->code;
    arena_reset(run->scratch);
    size_t kept = offsetof(tracer, path);
    memset((char *)run + kept, 0, sizeof *run - kept);
    call_frame entry = {entry_of(run), NULL, true};
    entry.registers = ARENA_NEW(run->scratch, symbolic, entry.function->register_count);
    run->path.passes = ARENA_NEW(run->scratch, uint32_t, code->barrier_labels.count);
    tracer_add(run, (formula){OP_CONSTANT, .known = true});
    if (!tracer_allocated(run, entry.registers && run->path.passes) || run->failed)
        return;
    run_function(run, &entry);
    assert(run->failed || run->choices.made == run->choices.list.count);
    if (!run->failed && !run->impossible)
        keep_path(run, entry.registers, out);
}

const path_choice *path_choose(path_choices *choices, uint32_t options, arena *mem)
{
    if (choices->made == choices->list.count &&
        !LIST_ADD(mem, choices->list, (path_choice){0, options}))
        return NULL;
    return &choices->list.items[choices->made++];
}

bool path_next_choices(path_choices *choices)
{
    for (choices->made = 0; choices->list.count > 0; choices->list.count--) {
        path_choice *last = &choices->list.items[choices->list.count - 1];
        if (++last->taken < last->options)
            return true;
    }
    return false;
}

bool path_enumerate(thread_paths *out, const path_rules *rules, uint32_t thread, arena *mem,
                    arena *scratch, error_info *err)
{
    tracer run = {
        rules,   thread,     mem,
        scratch, .err = err, .ranks = thread < rules->ranked_threads ? rules->ranks[thread] : NULL};
    do
        trace_one(&run, out);
    while (!run.failed && path_next_choices(&run.choices));
    assert(run.failed || out->paths.count > 0); /* or the test would pass with no execution */
    return !run.failed;
}
