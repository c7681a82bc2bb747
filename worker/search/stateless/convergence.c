/* --lock-step: the lanes of a sub-group run each instruction together, and reconverge.
 *
 * A lane is held at each join: where paths meet, before the first access of a block, and after each
 * access. The lanes at one join are a cohort. They go on together once no other lane can still
 * come, and all that they did before the join then happens before all that they do after it.
 *
 * The cohorts on the sides of a branch run side by side, which covers either order. A device may
 * also run one side to its end first. That adds only deadlocks, so it is tried only once some run
 * has shown a wait on one of the sides, and such a run is dropped if the sides do meet again. */
#include "common/base/hash.h"
#include "worker/search/stateless/graph.h"
#include "worker/search/stateless/run.h"
#include "worker/search/stateless/thread.h"

enum { ENTRIES_AT_ONCE = 128, MOST_POLLS = 20000 };

/* A lane's last visit to the head of a loop. */
typedef struct loop_turn {
    const instruction *head;
    struct loop_turn *next;
    graph_event *last_event;
    uint64_t state_hash, effects; /* of its whole cohort */
    uint32_t polls;
} loop_turn;

typedef struct {
    run_thread *first, *end;
    rendezvous_place *place;
} lane_row;

#define EACH_IN_ROW(lane, row) for (run_thread * (lane) = (row).first; (lane) < (row).end; (lane)++)

static lane_row row_of(const run_state *run, const run_thread *self)
{
    group_state *group = self->group;
    uint32_t size = run->setting->sub_group_size, first = self->sub_group * size;
    return (lane_row){group->threads + first,
                      group->threads + (group->size - first < size ? group->size : first + size),
                      &group->sub_groups[self->sub_group]};
}

/* A lane at a barrier that others have passed by has diverged, so they need not wait for it. */
static bool is_at_barrier(const run_thread *lane)
{
    return lane->state == THREAD_SYNCHRONIZING ||
           (lane->state == THREAD_AT_RENDEZVOUS && !shuffles_holds(lane));
}

/* Links the lanes that are held at the same join as `head`, and sees whether any is missing. */
static void gather_cohort(lane_row row, run_thread *head)
{
    run_thread *last = head;
    head->joins.gathered = 1;
    head->joins.is_free = true;
    EACH_IN_ROW (lane, row) {
        if (lane == head || lane->state == THREAD_FINISHED || is_at_barrier(lane))
            continue;
        machine_approach approach = machine_approach_join(lane->vm, head->vm);
        if (approach == HAS_COME && lane->state == THREAD_HELD) {
            last = last->joins.next = lane;
            lane->joins.gathered = ++head->joins.gathered;
        } else if (approach != CANNOT_COME) {
            head->joins.is_free = false;
        }
    }
}

/* Returns how many cohorts can go on. The first lane of each `is_free`. */
static uint32_t gather_cohorts(run_state *run, lane_row row)
{
    uint32_t count = 0;
    EACH_IN_ROW (lane, row) {
        lane->joins.is_free = false;
        lane->joins.gathered = 0;
        if (lane->state == THREAD_HELD)
            lane->joins.next = NULL;
    }
    EACH_IN_ROW (lane, row) {
        if (lane->state != THREAD_HELD || lane->joins.gathered)
            continue;
        gather_cohort(row, lane);
        count += lane->joins.is_free;
        run->fuel_used += (uint64_t)(row.end - row.first);
    }
    return count;
}

/* Lanes that are stuck at a barrier count too, so that divergence brings no false race. */
static bool takes_part(const run_thread *lane, const run_thread *head)
{
    return lane->joins.cohort == head->joins.cohort ||
           (is_at_barrier(lane) && machine_approach_join(lane->vm, head->vm) == MAY_COME);
}

static void add_own_accesses(run_state *run, lane_row row, const run_thread *head,
                             const vector_clock **clock)
{
    clock_entry entries[ENTRIES_AT_ONCE];
    size_t count = 0;
    EACH_IN_ROW (lane, row) {
        if (lane->tick > 0 && takes_part(lane, head))
            entries[count++] =
                (clock_entry){clock_key(CLOCK_ITEM, lane->group->id, lane->item), lane->tick};
        if (count == ENTRIES_AT_ONCE || lane + 1 == row.end) {
            run_allocated(run, clock_raise(clock, entries, count, run->now.view_mem));
            count = 0;
        }
    }
}

/* A whole sub-group starts a new epoch, as at its own barrier, and a part of one needs clocks. */
static void share_views(run_state *run, lane_row row, run_thread *head)
{
    const vector_clock *shared[FENCED_REGION_COUNT] = {NULL};
    for (int region = 0; region < FENCED_REGION_COUNT; region++)
        EACH_IN_ROW (lane, row)
            if (lane->knows.clocks[region] && takes_part(lane, head))
                run_allocated(run, clock_join(&shared[region], lane->knows.clocks[region],
                                              run->now.view_mem));
    bool is_whole = head->joins.gathered == row.end - row.first;
    bool are_alike = shared[0] == shared[1];
    for (int region = 0; region < FENCED_REGION_COUNT; region++) {
        if (is_whole)
            row.place->epochs[region]++;
        else if (region > 0 && are_alike)
            shared[region] = shared[0];
        else
            add_own_accesses(run, row, head, &shared[region]);
        EACH_IN_COHORT (lane, head)
            lane->knows.clocks[region] = shared[region];
    }
}

static loop_turn *turn_of(run_state *run, run_thread *lane)
{
    loop_turn *turn = lane->joins.turns;
    while (turn && turn->head != lane->request->step)
        turn = turn->next;
    if (turn)
        return turn;
    turn = ARENA_NEW(lane->group->mem, loop_turn, 1);
    if (!run_allocated(run, turn != NULL))
        return NULL;
    *turn = (loop_turn){lane->request->step, lane->joins.turns};
    return lane->joins.turns = turn;
}

/* A loop that polls and also counts is not a wait, and has no end of executions. */
static void count_polls(run_state *run, const run_thread *head, loop_turn *turn, bool is_idle)
{
    const graph_event *now = head->last_event, *before = turn->last_event;
    bool polls = is_idle && before && now != before && now->source && now->source == before->source;
    turn->polls = polls ? turn->polls + head->joins.gathered : 0;
    run->now.yields += polls;
    if (turn->polls > MOST_POLLS) {
        run_leave_gap(run, GAP_ENDLESS, now->what.step);
        run_stop(run, RUN_ENDLESS);
    }
}

/* At the head of a loop: whether the turn was a wait for all lanes of the cohort. A turn in which
 * only some of them fail is no wait, since the others cannot run without them. */
static bool has_waited(run_state *run, run_thread *head)
{
    uint64_t state_hash = run->now.changes, effects = 0;
    EACH_IN_COHORT (lane, head) {
        state_hash =
            hash_mix_strong(hash_mix_strong(state_hash, lane->item), machine_state_hash(lane->vm));
        effects += lane->effects;
    }
    loop_turn *own = turn_of(run, head);
    if (!own)
        return false;
    bool is_idle = machine_turn_at_join(head->vm) > 1 && own->effects == effects;
    bool waits = is_idle && own->state_hash == state_hash;
    count_polls(run, head, own, is_idle && !waits);
    EACH_IN_COHORT (lane, head) {
        loop_turn *turn = turn_of(run, lane);
        if (!turn)
            return false;
        lane->cycle = turn->last_event;
        turn->last_event = lane->last_event;
        turn->effects = effects;
        turn->state_hash = waits ? 0 : state_hash; /* so that it goes on when it is woken */
    }
    return waits;
}

/* A serial run tries its waiting items again by itself. */
static void wait_in_loop(run_state *run, run_thread *head)
{
    run->saw_wait = true;
    convergence_note_wait(run, head);
    EACH_IN_COHORT (lane, head) {
        lane->state = THREAD_WAITING;
        if (run_starts(run) && !run->order) {
            run_starts(run)->note_wait(run, lane, lane->cycle);
            run_starts(run)->note_turn(run, lane);
        }
    }
    if (!run->order)
        spinloop_wait_together(run, head);
}

static void release(run_state *run, lane_row row, run_thread *head)
{
    uint32_t size = head->joins.gathered, cohort = ++run->now.cohort_count;
    if (size > 1 && machine_turn_at_join(head->vm) > 0 && has_waited(run, head)) {
        wait_in_loop(run, head);
        return;
    }
    EACH_IN_COHORT (lane, head) {
        lane->joins.cohort = cohort;
        lane->joins.company = size;
        lane->joins.first_event = (uint32_t)run->now.events.count;
    }
    if (size > 1)
        share_views(run, row, head);
    for (run_thread *lane = head, *next; lane; lane = next) {
        next = lane->joins.next;
        lane->joins.next = NULL;
        lane->request = NULL;
        if (size > 1)
            spinloop_forget_visits(lane);
        run_make_ready(run, lane);
    }
}

static void open_fork(run_state *run, lane_row row)
{
    lane_fork *fork = &row.place->fork;
    *fork = (lane_fork){true, .choice = NO_INDEX};
    EACH_IN_ROW (lane, row)
        lane->joins.is_forked = false;
    EACH_IN_ROW (head, row)
        EACH_IN_COHORT (lane, head->joins.is_free ? head : NULL)
            lane->joins.is_forked = true;
    /* A launch may hang only if many sub-groups agree, so a sample may have one rule for all. */
    if (run->order)
        run->now.sides = run->order->is_backward ? SIDES_LAST_FIRST : SIDES_IN_ORDER;
    else if (run->is_sampling && !run->now.sides)
        run->now.sides = SIDES_AT_RANDOM + hash_next_random(&run->random) % 3;
    fork->is_one_sided = run->now.sides > SIDES_AT_RANDOM ||
                         run_choose(run, row.first, run->is_sampling ? 2 : 1, &fork->choice);
}

/* With at most one cohort that can go on: whether that has all the lanes that parted. */
static bool have_met(lane_row row)
{
    uint32_t missing = 0;
    bool goes_on = false;
    EACH_IN_ROW (head, row) {
        missing += head->joins.is_forked;
        goes_on |= head->joins.is_free;
        EACH_IN_COHORT (lane, head->joins.is_free ? head : NULL)
            missing -= lane->joins.is_forked;
    }
    return missing == 0 || !goes_on;
}

static void close_fork(run_state *run, lane_fork *fork)
{
    if (fork->is_one_sided && !run->is_sampling && !run->order)
        run_stop(run, RUN_DEAD_END);
    *fork = (lane_fork){0};
}

static uint32_t last_run(run_thread *head)
{
    uint32_t latest = 0;
    EACH_IN_COHORT (lane, head)
        latest = lane->joins.cohort > latest ? lane->joins.cohort : latest;
    return latest;
}

/* The side that ran last goes on. Where it has parted again, any of its parts may be first. */
static run_thread *choose_side(run_state *run, lane_row row)
{
    uint32_t latest = 0, count = 0, choice = NO_INDEX;
    EACH_IN_ROW (lane, row)
        if (lane->joins.is_free && last_run(lane) > latest)
            latest = last_run(lane);
    EACH_IN_ROW (lane, row)
        count += lane->joins.is_free && last_run(lane) == latest;
    uint32_t skipped = run->now.sides == SIDES_LAST_FIRST ? count - 1 : 0;
    if (count > 1 && run->now.sides <= SIDES_AT_RANDOM)
        skipped = run_choose(run, row.first, count, &choice);
    run_thread *head = row.first;
    while (!head->joins.is_free || last_run(head) != latest || skipped-- > 0)
        head++;
    return head;
}

bool convergence_arrive(run_state *run, run_thread *self)
{
    self->state = THREAD_HELD;
    if (self->joins.company != 1)
        return false;
    /* A lane that stays alone goes straight on, so that its waits are those of any item. */
    lane_row row = row_of(run, self);
    uint32_t count = gather_cohorts(run, row);
    if (!self->joins.is_free || self->joins.gathered > 1 || (count > 1 && !row.place->fork.is_open))
        return false;
    self->state = THREAD_READY;
    return true;
}

void convergence_after_turn(run_state *run, run_thread *self)
{
    lane_row row = row_of(run, self);
    bool is_busy = false;
    /* Lanes run in order, so the next is the likeliest to be ready. */
    for (run_thread *lane = self, *start = NULL; lane != start;
         start = self, lane = lane + 1 < row.end ? lane + 1 : row.first) {
        if (lane->state == THREAD_READY)
            return;
        is_busy |=
            lane->state == THREAD_PARKED || lane->state == THREAD_WAITING || shuffles_holds(lane);
    }
    lane_fork *fork = &row.place->fork;
    uint32_t count = gather_cohorts(run, row);
    if (count > 1 && !fork->is_open)
        open_fork(run, row);
    if (fork->is_open && count <= 1 && !is_busy && have_met(row))
        close_fork(run, fork);
    if (fork->is_one_sided) {
        if (!is_busy)
            release(run, row, choose_side(run, row));
        return;
    }
    EACH_IN_ROW (lane, row)
        if (lane->joins.is_free)
            release(run, row, lane);
}

void convergence_note_wait(run_state *run, const run_thread *self)
{
    const lane_fork *fork = &self->group->sub_groups[self->sub_group].fork;
    if (fork->is_open && fork->choice != NO_INDEX)
        run->unit.choices.items[fork->choice].may_postpone = true;
}

const run_thread *convergence_find_leader(const run_state *run, const run_thread *self,
                                          const graph_location *location)
{
    if (self->joins.company <= 1 || self->request->stop != WANTS_LOAD)
        return NULL;
    const run_thread *postponed = NULL;
    EACH_IN_ROW (lane, row_of(run, self)) {
        const graph_event *last = lane->last_event;
        if (lane == self || lane->joins.cohort != self->joins.cohort)
            continue;
        if (lane->state == THREAD_PARKED && lane->parked_on == location)
            postponed = lane;
        else if (lane->state != THREAD_PARKED && last && last->index >= self->joins.first_event &&
                 last->location == location && last->source)
            return lane;
    }
    return postponed;
}

/* The lane of its sub-group that wrote what it waits on, or else any that has code left to run. */
static const run_thread *find_held(const run_state *run, const run_thread *self)
{
    const graph_event *read = self->last_event;
    while (read && !read->source)
        read = read->previous;
    const graph_event *write = read ? read->source : NULL;
    /* An update that puts back what it read only passes that write on. */
    while (write && write->what.in_update &&
           write->previous->source->what.value == write->what.value)
        write = write->previous->source;
    const run_thread *found = NULL;
    EACH_IN_ROW (lane, row_of(run, self)) {
        if (lane->state != THREAD_HELD ||
            (lane->request->step->op == OP_RETURN && machine_context(lane->vm) == 0))
            continue;
        if (!found || (write && write->what.step && write->what.group == lane->group->id &&
                       write->what.item == lane->item))
            found = lane;
    }
    return found;
}

void convergence_sight_deadlock(run_state *run, const run_thread *self, const trace *at)
{
    const run_thread *held = find_held(run, self);
    trace other = held ? run_trace(run, held, EVENT_BARRIER) : *at;
    other.last_barrier = other.step; /* the join; without a step, it is no access of the finding */
    other.step = NULL;
    run_sight(run, FINDING_DEADLOCK, at->object, at, held ? &other : NULL);
}
