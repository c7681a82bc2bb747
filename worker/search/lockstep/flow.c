/* Branches, loops and calls. Within a call, the lanes at the lowest operation run first, so lanes
 * that have diverged reconverge where their paths join. */
#include "common/base/deadline.h"
#include "worker/search/lockstep/order.h"

/* A loop that runs this long may be a spinloop, which only the stateless search recognises. */
enum { MOST_TURNS = 1 << 20, TURNS_PER_LOOK_AT_CLOCK = 1 << 8 };

typedef struct {
    const operation *at; /* NULL once every lane has returned */
    size_t first_waiting;
    waiting_lanes parked; /* the lanes at a rendezvous, which wait for any that may still come */
} call_state;

static size_t words_in_use(const lockstep_machine *self)
{
    return (self->size + 63) / 64;
}

void lockstep_activate(lockstep_machine *self, const lane_mask *mask)
{
    lane_set *active = &self->active;
    size_t first = 0;
    size_t last = 0;
    uint32_t count = 0;
    for (size_t w = 0; w < words_in_use(self); w++) {
        uint64_t bits = active->mask.words[w] = mask->words[w];
        if (bits && count == 0)
            first = 64 * w + (size_t)__builtin_ctzll(bits);
        if (bits)
            last = 64 * w + 63 - (size_t)__builtin_clzll(bits);
        count += (uint32_t)__builtin_popcountll(bits);
    }
    assert(count > 0 && last < self->size);
    active->count = count;
    active->is_range = last - first + 1 == count;
    active->list = active->is_range ? self->every_lane + first : self->some_lanes;
    uint16_t *next = self->some_lanes;
    for (size_t w = 0; !active->is_range && w < words_in_use(self); w++)
        for (uint64_t bits = mask->words[w]; bits; bits &= bits - 1)
            *next++ = (uint16_t)(64 * w + (size_t)__builtin_ctzll(bits));
}

static void add_lanes(const lockstep_machine *self, lane_mask *mask, const lane_mask *more)
{
    for (size_t w = 0; w < words_in_use(self); w++) {
        assert(!(mask->words[w] & more->words[w])); /* a lane is in one place at a time */
        mask->words[w] |= more->words[w];
    }
}

static void make_wait(lockstep_machine *self, const call_state *call, const operation *at,
                      const lane_mask *mask)
{
    size_t place = self->waiting_count;
    while (place > call->first_waiting && self->waiting[place - 1].at < at)
        place--;
    if (place > call->first_waiting && self->waiting[place - 1].at == at) {
        add_lanes(self, &self->waiting[place - 1].mask, mask);
        return;
    }
    assert(self->waiting_count < self->size);
    memmove(self->waiting + place + 1, self->waiting + place,
            (self->waiting_count++ - place) * sizeof *self->waiting);
    self->waiting[place] = (waiting_lanes){at, *mask};
}

static void take_next(lockstep_machine *self, call_state *call)
{
    bool any_waits = self->waiting_count > call->first_waiting;
    waiting_lanes *next = any_waits ? &self->waiting[--self->waiting_count] : &call->parked;
    call->at = next->at;
    if (next->at)
        lockstep_activate(self, &next->mask);
    next->at = NULL;
}

static bool may_iterate(lockstep_machine *self)
{
    const lockstep_setting *setting = self->setting;
    return ++self->turns % TURNS_PER_LOOK_AT_CLOCK != 0 ||
           (self->turns < MOST_TURNS && self->work - self->work_before_group < setting->most_work &&
            deadline_now() < setting->deadline &&
            !atomic_load_explicit(setting->cancelled, memory_order_relaxed));
}

static void split(lockstep_machine *self, call_state *call, const operation *op)
{
    const int64_t *test = lockstep_values(self, op->a);
    lane_mask going_on = self->active.mask;
    lane_mask jumping = {0};
    for (size_t w = 0; w < words_in_use(self); w++) {
        for (uint64_t bits = going_on.words[w]; bits; bits &= bits - 1)
            jumping.words[w] |= bits & -bits & -(uint64_t)!test[64 * w + __builtin_ctzll(bits)];
        going_on.words[w] ^= jumping.words[w];
    }
    make_wait(self, call, op->target, &jumping);
    lockstep_activate(self, &going_on);
}

static bool jump(lockstep_machine *self, call_state *call, const operation *op)
{
    uint32_t going_on = 0;
    if (op->kind == DO_BRANCH) {
        lockstep_sighting ignored = {0};
        if (!lockstep_use(self, op->a, op->step,
                          op->step->is_in_assumption ? &ignored : &self->open_branch))
            return false;
        going_on = lockstep_count_true(self, op->a);
    }
    call->at = going_on > 0 ? op + 1 : op->target;
    if (going_on > 0 && going_on < self->active.count)
        split(self, call, op);
    return op->target > op || may_iterate(self);
}

static bool enter(lockstep_machine *self, const operation *op)
{
    const routine *callee = op->callee;
    for (size_t i = 0; i < callee->zeroed.count; i++)
        lockstep_set(self, callee->zeroed.items[i], 0, 0);
    for (uint32_t i = 0; i < op->step->b; i++)
        lockstep_move(self, callee->frame + i, op->a + i);
    const routine *caller = self->running;
    lane_mask calling = self->active.mask;
    if (!lockstep_run_routine(self, callee, op))
        return false;
    self->running = caller;
    lockstep_activate(self, &calling);
    return true;
}

/* The lanes at a rendezvous go on once no other lane of their call can come to it. */
static bool come_to_rendezvous(lockstep_machine *self, call_state *call, const operation *op)
{
    bool are_others = call->parked.at || self->waiting_count > call->first_waiting;
    if (are_others && !lockstep_is_complete(self, op)) {
        if (call->parked.at && call->parked.at != op)
            return false;
        if (!call->parked.at)
            call->parked = (waiting_lanes){.at = op};
        add_lanes(self, &call->parked.mask, &self->active.mask);
        take_next(self, call);
        return true;
    }
    call->at = op + 1;
    return lockstep_in_step(self, op) &&
           (op->kind == DO_CALL ? enter(self, op) : lockstep_rendezvous(self, op));
}

static bool perform(lockstep_machine *self, call_state *call, const operation *op)
{
    const operation *next = NULL;
    if (self->order && !order_perform(self, op, &call->parked, &next))
        return false;
    call->at = next ? next : op + 1;
    if (next)
        return next > op || may_iterate(self);
    switch (op->kind) {
    case DO_JUMP:
    case DO_BRANCH:
        return jump(self, call, op);
    case DO_CALL:
        return op->callee->has_rendezvous ? come_to_rendezvous(self, call, op) : enter(self, op);
    case DO_LOAD:
    case DO_STORE:
    case DO_ATOMIC:
        return lockstep_access(self, op);
    case DO_COPY:
        return lockstep_copy(self, op);
    case DO_GROUP:
        return op->step->op == OP_COLLECTIVE && come_to_rendezvous(self, call, op);
    case DO_STOP:
        /* A fence only adds ordering, so a run that is clean without it is clean with it. */
        if (op->immediate == WANTS_FENCE)
            lockstep_note_site(self, op->step);
        return op->immediate == WANTS_FENCE ||
               (op->immediate == WANTS_BARRIER && come_to_rendezvous(self, call, op));
    default:
        return op->kind < DO_JUMP && lockstep_compute(self, op);
    }
}

bool lockstep_run_routine(lockstep_machine *self, const routine *callee, const operation *call)
{
    call_state state = {callee->code, self->waiting_count};
    self->running = callee;
    while (state.at) {
        const operation *op = state.at;
        self->work += self->active.count;
        if (self->waiting_count > state.first_waiting &&
            op >= self->waiting[self->waiting_count - 1].at) {
            make_wait(self, &state, op, &self->active.mask);
            take_next(self, &state);
        } else if (op->kind == DO_RETURN) {
            for (uint32_t i = 0; call && i < op->step->b; i++)
                lockstep_move(self, call->result + i, op->a + i);
            take_next(self, &state);
        } else if (!perform(self, &state, op)) {
            return false;
        }
    }
    assert(self->waiting_count == state.first_waiting && !state.parked.at);
    /* A call counts as a turn, since calls alone can multiply the work without end. */
    return may_iterate(self);
}
