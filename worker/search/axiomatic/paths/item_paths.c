/* Runs an item once for each list of choices, and keeps the paths of each run. */
#include "worker/search/axiomatic/paths/item.h"

#include "common/base/deadline.h"

bool item_allocated(item_run *run, bool ok)
{
    if (!ok && !run->failed)
        run->failed = run->stopped = !error_no_memory(run->err);
    return ok;
}

void item_add_event(item_run *run, path_event added)
{
    added.context = run->context;
    item_allocated(run, LIST_ADD(run->plan->scratch, run->path.events, added));
    run->stopped |= item_repeats_wait(run);
}

void item_add_note(item_run *run, path_note note)
{
    if (!note.step) {
        note.step = run->frame->step;
        note.context = run->context;
    }
    if (note.kind == NOTE_FAULT)
        fault_note_overrun(run->plan->known->kernel, &note.fault);
    path_note key = note;
    /* Equal findings are reported once, so one access out of bounds stands for a loop of them. */
    key.fault.offset = key.fault.index = 0;
    uint32_t index = index_map_add(&run->note_indices, run->plan->scratch, &key, sizeof key);
    if (item_allocated(run, index != NO_INDEX) && index == run->notes.count)
        item_allocated(run, LIST_ADD(run->plan->scratch, run->notes, note));
}

void item_may_end(item_run *run, path_end end, path_extra extra)
{
    /* An earlier run has already given the paths that end within the replayed choices. */
    if (run->stopped || run->choices.made < run->choices_replayed)
        return;
    item_ending ending = {run->path, extra};
    ending.path.end = end;
    ending.path.stop = run->frame->step;
    ending.extra.context = run->context;
    ending.extra.note_count = run->notes.count;
    ending.extra.order_count = run->orders.count;
    ending.extra.meeting_count = run->meetings.count;
    ending.extra.offer_count = run->offers.count;
    item_allocated(run, LIST_ADD(run->plan->scratch, run->endings, ending));
}

void item_end(item_run *run, path_end end)
{
    item_may_end(run, end, run->extra);
    run->stopped = true;
}

void item_refuse(item_run *run, const char *obstacle)
{
    run->extra.obstacle = obstacle;
    item_end(run, PATH_FAILS);
}

uint32_t item_choose(item_run *run, uint32_t options)
{
    const path_choice *made =
        run->stopped ? NULL : path_choose(&run->choices, options, run->plan->mem);
    if (run->stopped || !item_allocated(run, made != NULL))
        return 0;
    /* A change of layout can make a replay differ, but then every item is traced again. */
    assert(made->options == options || run->plan->known->layout.has_changed);
    return made->taken < options ? made->taken : 0;
}

static fork_options options_at(const item_run *run, uint64_t fork)
{
    const kernel_knowledge *known = run->plan->known;
    uint32_t index = index_map_find(&known->forks, &fork, sizeof fork);
    return index == NO_INDEX ? (fork_options){0} : known->options.items[index];
}

int64_t item_fork(item_run *run, uint32_t chosen, uint32_t range)
{
    path_extra extra = run->extra;
    extra.fork = hash_mix(run->history, range);
    extra.chosen = chosen;
    fork_options options = options_at(run, extra.fork);
    assert(range == 0 || options.count == 0 ||
           (options.items[0] >= 0 && options.items[options.count - 1] < range));
    if (range == 0 || options.count < range)
        item_may_end(run, PATH_UNEXPLORED, extra);
    if (options.count > 0)
        return options.items[item_choose(run, (uint32_t)options.count)];
    run->stopped = true;
    return 0;
}

/* An unexplored path has the constraints so far, and one against each option that is explored. */
static bool exclude_options(const item_run *run, const item_ending *ending, thread_path *path)
{
    fork_options options = options_at(run, ending->extra.fork);
    size_t shared = path->constraints.count;
    constraint *all = ARENA_NEW(run->plan->mem, constraint, shared + options.count);
    if (!all)
        return false;
    memcpy(all, path->constraints.items, shared * sizeof *all);
    for (size_t i = 0; i < options.count; i++)
        all[path->constraints.count++] =
            (constraint){ending->extra.chosen, false, options.items[i]};
    path->constraints.items = all;
    return true;
}

/* The paths of one run share its arrays. */
static bool keep_paths(item_run *run, thread_paths *out)
{
    thread_path *whole = &run->path;
    arena *mem = run->plan->mem;
    if (!PATH_KEEP(mem, whole->events) || !PATH_KEEP(mem, whole->formulas) ||
        !PATH_KEEP(mem, whole->constraints) || !PATH_KEEP(mem, whole->branches) ||
        !PATH_KEEP(mem, run->notes) || !PATH_KEEP(mem, run->offers) ||
        !PATH_KEEP(mem, run->meetings) || !PATH_KEEP(mem, run->orders) ||
        !PATH_KEEP(mem, run->endings))
        return false;
    for (size_t i = 0; i < run->endings.count; i++) {
        item_ending *ending = &run->endings.items[i];
        thread_path path = ending->path;
        assert(path.events.count <= whole->events.count &&
               path.formulas.count <= whole->formulas.count);
        path.events.items = whole->events.items;
        path.formulas.items = whole->formulas.items;
        path.constraints.items = whole->constraints.items;
        path.branches.items = whole->branches.items;
        path.extra = &ending->extra;
        ending->extra.notes = run->notes.items;
        ending->extra.orders = run->orders.items;
        ending->extra.meetings = run->meetings.items;
        ending->extra.offers = run->offers.items;
        if ((path.end == PATH_UNEXPLORED && !exclude_options(run, ending, &path)) ||
            !LIST_ADD(run->plan->mem, out->paths, path))
            return false;
    }
    return true;
}

static void trace_one(item_run *run)
{
    arena_reset(run->plan->scratch);
    size_t kept = offsetof(item_run, path);
    memset((char *)run + kept, 0, sizeof *run - kept);
    run->choices_replayed = run->choices.list.count;
    run->history = hash_mix(0, run->thread);
    item_add_formula(run, (formula){OP_CONSTANT, .known = true});
    if (run->failed)
        return;
    if (is_copier(&run->code->threads.items[run->thread]))
        item_run_copier(run);
    else
        item_run_kernel(run);
    if (!run->failed && run->endings.count > 0)
        item_allocated(run, keep_paths(run, &run->plan->space->base.threads[run->thread]));
}

bool item_enumerate(item_plan *plan, uint32_t thread, error_info *err)
{
    item_run run = {plan, &plan->space->code, thread, .err = err};
    do {
        if (!deadline_check(plan->rules->deadline, err))
            return false;
        trace_one(&run);
    } while (!run.failed && path_next_choices(&run.choices));
    assert(run.failed || plan->space->base.threads[thread].paths.count > 0 ||
           plan->known->layout.has_changed); /* or the kernel would pass with no execution */
    return !run.failed;
}
