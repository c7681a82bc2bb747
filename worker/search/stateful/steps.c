/* An item's steps. Each checks that the weak model allows nothing there that interleavings miss. */
#include "worker/ir/spinloop.h"
#include "worker/search/stateful/parts.h"
#include "worker/search/stateless/graph.h"

/* This many steps with no choice are taken to be a loop that never ends. */
enum { MOST_STEPS_AT_ONCE = 1 << 22, STEPS_PER_LOOK_AT_CLOCK = 1 << 12, STEPS_PER_MOVE = 16 };

/* What an access does if it finds a certain value. */
typedef struct {
    uint32_t next;
    uint32_t written; /* or NO_INDEX */
    bool is_wait;     /* it comes back to where it was, and has changed nothing */
} reaction;

static uint32_t point_number(const state_search *self, uint32_t item)
{
    return self->now.points[item] & ~POINT_HAS_MOVED;
}

static uint32_t value_at(const state_search *self, uint32_t location)
{
    return self->now.memory[location] ^ self->locations.items[location].initial;
}

static bool react(state_search *self, uint32_t point, uint32_t found, reaction *does)
{
    const machine_request *request = self->points.items[point].request;
    machine_stop stop = request->stop;
    if (stop == WANTS_STORE)
        found = VALUE_UNWRITTEN;
    else if (found == VALUE_UNWRITTEN || found == NO_INDEX)
        return false;
    machine_value old = self->values.items[found];
    machine_value value = request->operands[stop == WANTS_COMPARE_EXCHANGE];
    if (stop == WANTS_UPDATE)
        value = graph_updated(request->step, old, value);
    bool writes = stop == WANTS_COMPARE_EXCHANGE
                      ? old.bits == sign_extend(request->operands[0].bits, request->size)
                      : stop != WANTS_LOAD;
    does->written = writes ? stateful_value(self, value, request->size) : NO_INDEX;
    does->next = stateful_next_point(self, point, found, writes);
    does->is_wait =
        does->next == point &&
        !(writes && spinloop_write_is_effect(stop != WANTS_STORE, does->written == found));
    self->saw_wait |= does->is_wait;
    if (does->is_wait)
        stateful_note_wait(self, point);
    if (does->is_wait && writes && stop == WANTS_COMPARE_EXCHANGE)
        self->locations.items[self->points.items[point].location].has_writing_wait = true;
    /* A weak compare-exchange that fails for no reason must only wait. */
    if (writes && stop == WANTS_COMPARE_EXCHANGE && request->step->may_fail) {
        self->saw_wait = true;
        stateful_note_wait(self, point);
        if (stateful_next_point(self, point, found, false) != point)
            return false;
    }
    return does->next != NO_INDEX && (!writes || does->written != NO_INDEX);
}

static const fact *fact_at(const state_search *self, uint32_t number)
{
    return self->facts.keys.items[number].bytes;
}

/* Each older value that the item could still read must only make it wait, or make it update a write
 * that another update has taken. The second is the order in which it goes first, which is
 * explored. */
static bool has_no_older_source(state_search *self, uint32_t item, uint32_t location)
{
    bool always_writes = stateful_point_of(self, item)->request->stop == WANTS_UPDATE;
    for (fact_kind kind = always_writes ? FACT_OVERWRITTEN : FACT_UPDATED; kind <= FACT_OVERWRITTEN;
         kind++) {
        for (size_t i = 0; i < self->locations.items[location].facts[kind].count; i++) {
            uint32_t number = self->locations.items[location].facts[kind].items[i];
            reaction does;
            if (!stateful_knows(self, item, number) &&
                !(react(self, point_number(self, item), fact_at(self, number)->subject, &does) &&
                  (does.is_wait || (kind == FACT_UPDATED && does.written != NO_INDEX))))
                return false;
        }
    }
    return true;
}

static memory_ordering order_of_read(const instruction *step)
{
    return step->op == OP_COMPARE_EXCHANGE ? step->failure_order : step->order;
}

/* Each earlier read that could take this write instead must then go on as it did, and acquire at
 * least as much. An update ensures the last, but a store ends the release sequence. A
 * compare-exchange may also wait, since the order in which it comes later is explored. A load may
 * not: it would perhaps wait for ever, and no other order shows that. */
static bool changes_no_read(state_search *self, uint32_t item, uint32_t location, uint32_t value,
                            bool is_store)
{
    for (size_t i = 0; i < self->locations.items[location].facts[FACT_ATOMIC_READ].count; i++) {
        uint32_t number = self->locations.items[location].facts[FACT_ATOMIC_READ].items[i];
        if (stateful_knows(self, item, number))
            continue;
        const fact *read = fact_at(self, number);
        const instruction *step = self->points.items[read->subject].request->step;
        reaction does;
        if ((is_store && stateful_may_acquire(self, order_of_read(step))) ||
            !react(self, read->subject, value, &does) ||
            !(does.is_wait ? step->op == OP_COMPARE_EXCHANGE
                           : does.next == read->successor && does.written == NO_INDEX))
            return false;
    }
    return true;
}

static bool is_free_of_races(const state_search *self, const item_point *at, bool writes)
{
    uint32_t item = at->item;
    return stateful_knows_all(self, item, at->location, FACT_PLAIN_WRITE) &&
           (!writes || stateful_knows_all(self, item, at->location, FACT_PLAIN_READ)) &&
           (at->is_atomic ||
            (stateful_knows_all(self, item, at->location, FACT_ATOMIC_WRITE) &&
             (!writes || stateful_knows_all(self, item, at->location, FACT_ATOMIC_READ))));
}

static bool read_atomically(state_search *self, const item_point *at, const reaction *does)
{
    const instruction *step = at->request->step;
    bool writes = does->written != NO_INDEX;
    if (!has_no_older_source(self, at->item, at->location))
        return false;
    stateful_learn_all(self, at->item, at->location, FACT_UPDATED);
    stateful_learn_all(self, at->item, at->location, FACT_OVERWRITTEN);
    if (!(step->tags & TAG_REDUCTION))
        stateful_acquire(self, at->item, at->location, writes ? step->order : order_of_read(step));
    return writes || stateful_renew(self, at->item,
                                    (fact){at->location, FACT_ATOMIC_READ,
                                           point_number(self, at->item), does->next});
}

static bool write_atomically(state_search *self, const item_point *at, uint32_t value)
{
    bool is_store = at->request->stop == WANTS_STORE;
    assert(at->is_atomic && value < self->values.count);
    fact replaced = {at->location, is_store ? FACT_OVERWRITTEN : FACT_UPDATED,
                     value_at(self, at->location)};
    /* A store that has not seen the last write could go before it in `co`. */
    if (!stateful_knows_all(self, at->item, at->location, FACT_UPDATED) ||
        !stateful_knows_all(self, at->item, at->location, FACT_OVERWRITTEN) ||
        !changes_no_read(self, at->item, at->location, value, is_store) ||
        !stateful_renew(self, at->item, replaced) ||
        !stateful_renew(self, at->item, (fact){at->location, FACT_ATOMIC_WRITE, at->item}))
        return false;
    stateful_release(self, at->item, at->location, at->request->step);
    if (is_store)
        stateful_note_store(self, at);
    return true;
}

static bool move_to(state_search *self, uint32_t item, uint32_t point)
{
    assert(point == NO_INDEX ||
           (point < POINT_HAS_MOVED && self->points.items[point].item == item));
    self->points.items[point_number(self, item)].was_passed = true;
    self->now.points[item] = point | (self->now.points[item] & POINT_HAS_MOVED);
    return point != NO_INDEX;
}

static bool access_location(state_search *self, uint32_t item, const reaction *does)
{
    item_point at = *stateful_point_of(self, item);
    bool writes = does->written != NO_INDEX;
    assert(at.location < self->room.locations && !does->is_wait);
    if (!is_free_of_races(self, &at, writes))
        return false;
    fact plain = {at.location, writes ? FACT_PLAIN_WRITE : FACT_PLAIN_READ, writes ? 0 : item};
    if (!at.is_atomic ? !stateful_renew(self, item, plain)
                      : (at.request->stop != WANTS_STORE && !read_atomically(self, &at, does)) ||
                            (writes && !write_atomically(self, &at, does->written)))
        return false;
    if (writes)
        self->now.memory[at.location] = does->written ^ self->locations.items[at.location].initial;
    return move_to(self, item, does->next);
}

static bool has_room_for(state_search *self, const item_point *at)
{
    if (at->location >= self->room.locations)
        self->wanted.locations = 2 * at->location;
    else if (at->is_atomic &&
             self->locations.items[at->location].message >= stateful_holder_count(self))
        self->wanted.messages = 2 * self->message_count;
    else
        return true;
    return false;
}

static move_status look_ahead(state_search *self, uint32_t item, reaction *does)
{
    item_point at = *stateful_point_of(self, item);
    if (!has_room_for(self, &at) ||
        !react(self, point_number(self, item), value_at(self, at.location), does))
        return MOVE_REFUSED;
    if (!does->is_wait)
        return MOVE_POSSIBLE;
    self->has_blocked_update = true;
    return at.is_atomic ? MOVE_BLOCKED : MOVE_REFUSED;
}

static bool is_choice(const item_point *at)
{
    return at->is_atomic && at->request->stop >= WANTS_UPDATE;
}

move_status stateful_can_update(state_search *self, uint32_t item)
{
    reaction does;
    return is_choice(stateful_point_of(self, item)) ? look_ahead(self, item, &does) : MOVE_BLOCKED;
}

bool stateful_update(state_search *self, uint32_t item)
{
    reaction does;
    assert(is_choice(stateful_point_of(self, item)));
    return look_ahead(self, item, &does) == MOVE_POSSIBLE && access_location(self, item, &does);
}

static bool pass(state_search *self, uint32_t item, uint32_t answer)
{
    return move_to(self, item, stateful_next_point(self, point_number(self, item), answer, false));
}

/* Whether the barrier goes on without the item. */
static bool is_excused(const item_point *at, const instruction *barrier)
{
    return barrier->meeting != MEETING_OF_ALL && at->request->stop == FINISHED;
}

static bool is_at_same_barrier(const item_point *at, const item_point *first)
{
    const instruction *step = first->request->step;
    if (step->meeting == MEETING_UNALIGNED)
        return at->request->stop == WANTS_BARRIER && at->request->step->meeting == step->meeting;
    return at->request->step == step && machine_context(at->vm) == machine_context(first->vm) &&
           machine_iterations(at->vm) == machine_iterations(first->vm);
}

/* Only the first item that takes part tries the barrier, and it moves them all. */
static move_status try_barrier(state_search *self, uint32_t item)
{
    uint32_t group = self->groups[item];
    uint32_t end = self->group_starts[group + 1];
    const item_point *first = stateful_point_of(self, item);
    const instruction *step = first->request->step;
    for (uint32_t other = item; other-- > self->group_starts[group];)
        if (!is_excused(stateful_point_of(self, other), step))
            return MOVE_BLOCKED;
    for (uint32_t other = item + 1; other < end; other++) {
        const item_point *at = stateful_point_of(self, other);
        if (!is_excused(at, step) && !is_at_same_barrier(at, first))
            return MOVE_BLOCKED;
    }
    assert(first->request->stop == WANTS_BARRIER && step->group != SCOPE_SUB_GROUP);
    stateful_barrier(self, item, step->regions);
    for (uint32_t other = item; other < end; other++)
        if (!is_excused(stateful_point_of(self, other), step) &&
            !pass(self, other, VALUE_UNWRITTEN))
            return MOVE_REFUSED;
    return MOVE_POSSIBLE;
}

static move_status try_step(state_search *self, uint32_t item)
{
    const item_point *at = stateful_point_of(self, item);
    const machine_request *request = at->request;
    if (request->stop == FINISHED || is_choice(at))
        return MOVE_BLOCKED;
    if (request->stop == WANTS_BARRIER)
        return try_barrier(self, item);
    bool ok = false;
    if (request->stop == WANTS_FENCE) {
        stateful_fence(self, item, request->step);
        ok = pass(self, item, VALUE_UNWRITTEN);
    } else if (at->location == NO_INDEX) {
        assert(request->stop == WANTS_LOAD && !self->setting->facts[request->object].is_written);
        uint32_t value = stateful_value(
            self, memory_initial(self->setting, request->object, request->offset, request->size),
            request->size);
        ok = value != NO_INDEX && pass(self, item, value);
    } else {
        reaction does;
        move_status status = look_ahead(self, item, &does);
        if (status != MOVE_POSSIBLE)
            return status;
        ok = access_location(self, item, &does);
    }
    return ok ? MOVE_POSSIBLE : MOVE_REFUSED;
}

bool stateful_come_to_rest(state_search *self)
{
    uint32_t steps = 0;
    for (uint32_t item = 0, idle = 0; idle < self->item_count;) {
        move_status status = try_step(self, item);
        if (status == MOVE_REFUSED)
            return false;
        if (status == MOVE_BLOCKED) {
            idle++;
            item = item + 1 == self->item_count ? 0 : item + 1;
            continue;
        }
        idle = 0;
        self->work +=
            STEPS_PER_MOVE + (uint64_t)stateful_holder_count(self) * self->room.fact_words;
        if (++steps % STEPS_PER_LOOK_AT_CLOCK == 0 &&
            (steps >= MOST_STEPS_AT_ONCE || !stateful_may_go_on(self)))
            return false;
    }
    return true;
}
