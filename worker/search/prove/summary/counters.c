/* The ranges of counters: cells that atomics add to.
 *
 * A counter lies within its first value, or one that is stored, plus all that can be added since.
 * The amounts and the loops' trips depend on such ranges in turn. So a summary takes the ranges
 * that the one before suggests, and the last is one that bears out all that it took. No counter can
 * then be the first to leave its range. */
#include "worker/search/prove/summary/executor.h"

#include "worker/ir/number.h"
#include "worker/search/prove/summary/leaders.h"
#include "worker/search/prove/summary/relations.h"

enum { ANY_CELL = -1, MOST_ROUNDS = 8, MOST_COUNTERS = 64, LARGEST_CHUNK = 1 << 12 };

static const term_range UNBOUNDED = {-TERM_UNBOUNDED, TERM_UNBOUNDED};

static counter_range *find_counter(executor *self, uint32_t object, term offset, uint32_t size)
{
    wide at = ANY_CELL;
    term_is_number(self->terms, offset, &at);
    for (size_t i = 0; i < self->counter_ranges.count; i++) {
        counter_range *each = &self->counter_ranges.items[i];
        if (each->object == object && each->offset == at && each->size == size)
            return each;
    }
    return NULL;
}

const counter_range *counters_range(executor *self, uint32_t object, term offset, uint32_t size)
{
    const counter_range *found = find_counter(self, object, offset, size);
    return found && found->is_taken ? found : NULL;
}

static term_range join(term_range a, term_range b)
{
    return (term_range){wide_min(a.least, b.least), wide_max(a.most, b.most)};
}

/* Of the counter's cells in these bytes of its object, which are zeros if NULL. */
static term_range range_in(const executor *self, const counter_range *counter, const uint8_t *bytes)
{
    uint64_t first = counter->offset < 0 ? 0 : (uint64_t)counter->offset;
    uint64_t end = self->code->objects.items[counter->object].size;
    end = counter->offset >= 0 && first + counter->size < end ? first + counter->size : end;
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (uint64_t at = first; bytes && at + counter->size <= end; at += counter->size) {
        int64_t value = 0;
        memcpy(&value, bytes + at, counter->size);
        value = sign_extend(value, counter->size);
        least = value < least ? value : least;
        most = value > most ? value : most;
    }
    return least <= most ? (term_range){least, most} : (term_range){0, 0};
}

/* The additions of one access, which are being counted. */
typedef struct {
    executor *run;
    const summary_access *add;
    bool ignores_wraps;
    uint32_t scope; /* a loop in each of whose iterations the counter starts again, or NO_INDEX */
    wide in_group;  /* the items of a group that may make it */
    wide items;     /* likewise, of all that share the counter */
} addition;

static wide most_of(const executor *self, term made)
{
    return term_range_of(self->terms, made).most;
}

/* How often those items, all together, can get to the access's part of a loop. */
static wide count_iterations(const addition *self, uint32_t index)
{
    if (index == self->scope)
        return self->items;
    executor *run = self->run;
    term_store *terms = run->terms;
    const summary_loop *loop = &run->made->loops.items[index];
    wide entries = count_iterations(self, loop->parent), trips = TERM_UNBOUNDED;
    if (term_and(terms, self->add->guard, loop->repeats) == TERM_FALSE)
        trips = 1; /* on the way out */
    else if (loop->most_trips < INDEX_LIMIT)
        trips = loop->most_trips +
                (term_substitute(terms, self->add->guard, loop->counter,
                                 term_number(terms, loop->most_trips)) != TERM_FALSE);
    wide count = wide_times(entries, trips);
    queue_draw draw = progress_find_draw(run, index, self->ignores_wraps);
    if (!draw.access)
        return count;
    const term_node *ticket = term_at(terms, draw.access->ticket);
    wide tickets = wide_max(draw.last_ticket - ticket->range.least, 0) /
                       term_range_of(terms, draw.access->increment).least +
                   1;
    /* One queue serves the whole launch, unless groups have their own or it is filled again. */
    bool is_one =
        !relation_is_local(run->made, draw.access) && term_is_fixed(terms, draw.access->offset);
    for (size_t i = 0; i < run->made->accesses.count; i++)
        is_one &= run->made->accesses.items[i].increment ||
                  !relation_may_change(run->made, &run->made->accesses.items[i], draw.access);
    wide takers = !is_one ? entries : ticket->level == LEVEL_ITEM ? 1 : self->in_group;
    bool is_tested = term_and(terms, self->add->guard, term_not(terms, draw.test)) == TERM_FALSE;
    return wide_min(count,
                    wide_times(tickets, takers) + wide_times(entries, draw.delay + !is_tested));
}

/* The innermost loop in which a leader is sure to store to the counter before the addition. */
static uint32_t find_scope(executor *self, const summary_access *add)
{
    summary *made = self->made;
    uint32_t scope = NO_INDEX;
    for (const summary_access *each = made->accesses.items; each < add; each++) {
        if (each->step->op != OP_STORE || each->object != add->object ||
            each->offset != add->offset || each->size != add->size ||
            !relation_is_local(made, each) ||
            term_at(self->terms, add->offset)->level > LEVEL_GROUP ||
            !relation_is_within(made, add->loop, each->loop) ||
            relation_shares_interval(made, each, add, LEVEL_GROUP))
            continue;
        term passes = leader_passes(made, each->guard, LEVEL_GROUP);
        if (passes && relation_is_within(made, each->loop, scope) &&
            term_and(self->terms, add->guard, term_not(self->terms, passes)) == TERM_FALSE)
            scope = each->loop;
    }
    return scope;
}

static addition addition_of(executor *self, const summary_access *add, bool ignores_wraps)
{
    summary *made = self->made;
    term_level level = leader_level(made, add->guard);
    wide volume = 1, groups = 1, width = summary_sub_group_size(made);
    for (int d = 0; d < 3; d++) {
        volume = wide_times(volume, most_of(self, made->local_size[d]));
        groups = wide_times(groups, most_of(self, made->group_count[d]));
    }
    wide in_group = level == LEVEL_GROUP       ? 1
                    : level == LEVEL_SUB_GROUP ? (volume + width - 1) / wide_max(width, 1)
                                               : volume;
    return (addition){
        self,          add,
        ignores_wraps, find_scope(self, add),
        in_group,      relation_is_local(made, add) ? in_group : wide_times(in_group, groups)};
}

/* What a counter starts from, and what is added to it from there. */
typedef struct {
    term_range start, added;
    bool is_stored, is_undone;
} counter_sum;

/* A queue's counter passes the last ticket that is of use, and then each item draws few more. */
static void add_to(counter_sum *sum, const addition *self)
{
    const summary_access *add = self->add;
    term_range amount = term_range_of(self->run->terms, add->increment);
    queue_draw draw = add->loop == self->scope
                          ? (queue_draw){0}
                          : progress_find_draw(self->run, add->loop, self->ignores_wraps);
    wide count = count_iterations(self, add->loop);
    if (draw.access == add && draw.last_ticket < INDEX_LIMIT) {
        sum->start.most = wide_max(sum->start.most, draw.last_ticket + amount.most);
        count = wide_times(count_iterations(self, self->run->made->loops.items[add->loop].parent),
                           draw.delay + 1);
    }
    sum->added = (term_range){
        wide_max(sum->added.least + wide_times(count, wide_min(amount.least, 0)), -TERM_UNBOUNDED),
        wide_min(sum->added.most + wide_times(count, wide_max(amount.most, 0)), TERM_UNBOUNDED)};
}

/* If the additions are the same in every execution and all go one way, the counter never passes
 * what one execution leaves in it. */
static term_range narrow_by_run(executor *self, const counter_range *counter, counter_sum sum,
                                term_range range)
{
    const summary_run *run = self->made->request.run;
    uint64_t size = self->code->objects.items[counter->object].size;
    if (!run || !run->varies || !run->buffers[counter->object] || sum.is_stored || sum.is_undone ||
        variation_of(run->varies, counter->object,
                     counter->offset < 0 ? 0 : (uint64_t)counter->offset,
                     counter->offset < 0 ? size : counter->size)
            .step)
        return range;
    term_range end = range_in(self, counter, run->buffers[counter->object]);
    if (sum.added.least == 0)
        range.most = wide_min(range.most, end.most);
    else if (sum.added.most == 0)
        range.least = wide_max(range.least, end.least);
    return range;
}

/* False unless only additions and stores reach the access's cell. With `is_per_item`, each addition
 * is counted for one item only. */
static bool add_up(executor *self, const summary_access *used, bool ignores_wraps, bool is_per_item,
                   counter_sum *sum)
{
    summary *made = self->made;
    for (size_t i = 0; i < made->accesses.count; i++) {
        const summary_access *each = &made->accesses.items[i];
        if (!relation_may_change(made, each, used))
            continue;
        bool stores =
            each->stored && (each->step->op != OP_UPDATE || each->step->update == OP_MOVE);
        if (each->size != used->size || !relation_is_cell(made, each) ||
            (!each->increment && !stores))
            return false;
        if (relation_undoes_from(made, each)) {
            sum->is_undone = true;
        } else if (each->increment) {
            addition counted = addition_of(self, each, ignores_wraps);
            if (is_per_item)
                counted.items = counted.in_group = 1;
            add_to(sum, &counted);
        } else {
            sum->start = join(sum->start, term_range_of(self->terms, each->stored));
            sum->is_stored = true;
        }
    }
    return relation_is_cell(made, used);
}

static counter_sum first_sum(const executor *self, const counter_range *counter)
{
    const program_object *memory = &self->code->objects.items[counter->object];
    bool is_open = memory->space != SPACE_LOCAL && inputs_are_open(self->made, counter->object);
    return (counter_sum){is_open ? UNBOUNDED : range_in(self, counter, memory->initial)};
}

/* The range of what an access finds, if the ranges that were taken hold until then. */
static term_range derive(executor *self, counter_range *counter, const summary_access *used,
                         bool ignores_wraps)
{
    counter_sum sum = first_sum(self, counter);
    if (!add_up(self, used, ignores_wraps, false, &sum) || (sum.is_undone && sum.start.least < 0))
        return UNBOUNDED;
    term_range range = {sum.start.least + sum.added.least, sum.start.most + sum.added.most};
    term_range whole = term_range_of_width(8 * counter->size);
    if (term_range_within(range, whole))
        return narrow_by_run(self, counter, sum, range);
    queue_draw draw =
        used->loop == NO_INDEX ? (queue_draw){0} : progress_find_draw(self, used->loop, true);
    bool may_assume = !self->made->request.run && !sum.is_stored && sum.added.least == 0 &&
                      counter->size == sizeof(int32_t) &&
                      inputs_are_open(self->made, counter->object);
    counter->is_assumed |= may_assume && draw.access == used && draw.is_unsigned &&
                           term_range_of(self->terms, used->increment).least <= LARGEST_CHUNK;
    return counter->is_assumed && may_assume ? (term_range){0, whole.most} : UNBOUNDED;
}

/* Where the size of a group is open, a local counter is bounded by a multiple of that. */
static void bound_by_group(executor *self, const counter_range *counter, const summary_access *used)
{
    summary *made = self->made;
    term_store *terms = self->terms;
    counter_sum sum = first_sum(self, counter);
    term volume = group_item_count(made, LEVEL_GROUP);
    if (term_is_number(terms, volume, NULL) || !relation_is_local(made, used) ||
        term_at(terms, used->found)->level != (used->writes ? LEVEL_ITEM : LEVEL_GROUP) ||
        !add_up(self, used, false, true, &sum) || sum.added.least < 0 ||
        wide_max(sum.added.most, sum.start.most) > LARGEST_CHUNK)
        return;
    term most = term_shift(terms, term_scale(terms, volume, sum.added.most), sum.start.most);
    term left = term_add(terms, used->found, used->increment ? used->increment : TERM_ZERO);
    record_fact(self, used->found,
                term_implies(terms, used->guard, term_at_most(terms, left, most)));
    made->is_trusted[used->object] = true;
}

/* A stated counter that only moves by multiples of a number keeps its remainder, so a chunk that
 * starts below the end of a queue may be known to lie within it. */
static void keep_remainder(executor *self, const counter_range *counter, const summary_access *used)
{
    summary *made = self->made;
    term_store *terms = self->terms;
    if (!made->request.run || !used->is_bounded || relation_is_local(made, used))
        return;
    term_range start = first_sum(self, counter).start;
    wide step = 0;
    for (size_t i = 0; i < made->accesses.count; i++) {
        const summary_access *each = &made->accesses.items[i];
        if (!relation_may_change(made, each, used))
            continue;
        if (!each->increment)
            return;
        step = wide_gcd(wide_gcd(step, term_content(terms, each->increment)),
                        term_as_polynomial(terms, each->increment).constant);
    }
    term moved = term_shift(terms, used->found, -start.least);
    if (step > 1 && start.least == start.most)
        record_fact(self, used->found,
                    term_is_zero(terms, term_remainder(terms, moved, term_number(terms, step))));
}

static bool is_counter(summary *made, const summary_access *used)
{
    for (size_t i = 0; used->found && i < made->accesses.count; i++)
        if (made->accesses.items[i].increment &&
            relation_may_change(made, &made->accesses.items[i], used))
            return true;
    return false;
}

static void note_access(executor *self, const summary_access *used)
{
    uint32_t size = program_type_size(used->step->type);
    counter_range *counter = find_counter(self, used->object, used->offset, size);
    if (!counter && self->counter_ranges.count < MOST_COUNTERS && is_counter(self->made, used)) {
        counter_range made = {used->object, size, ANY_CELL};
        term_is_number(self->terms, used->offset, &made.offset);
        EXECUTOR_ADD(self, self->counter_ranges, made);
        counter = find_counter(self, used->object, used->offset, size);
    }
    if (!counter)
        return;
    bound_by_group(self, counter, used);
    keep_remainder(self, counter, used);
    term_range guess = derive(self, counter, used, true);
    counter->guess = counter->is_seen ? join(counter->guess, guess) : guess;
    counter->is_seen = true;
    counter->is_broken |=
        counter->is_taken && !term_range_within(derive(self, counter, used, false), counter->range);
}

bool counters_learn(executor *self, int round)
{
    bool changes = false, holds = true;
    for (size_t i = 0; i < self->counter_ranges.count; i++)
        self->counter_ranges.items[i].is_seen = self->counter_ranges.items[i].is_broken = false;
    for (size_t i = 0; i < self->made->accesses.count; i++)
        if (self->made->accesses.items[i].found)
            note_access(self, &self->made->accesses.items[i]);
    for (size_t i = 0; i < self->counter_ranges.count; i++) {
        counter_range *each = &self->counter_ranges.items[i];
        /* A range of one value would make its tickets numbers. */
        each->guess.most += each->guess.least == each->guess.most;
        bool is_same = each->is_taken && each->guess.least == each->range.least &&
                       each->guess.most == each->range.most;
        each->is_refused |= each->is_broken && (is_same || round >= MOST_ROUNDS);
        bool takes = each->is_seen && !each->is_refused &&
                     term_range_within(each->guess, term_range_of_width(8 * each->size));
        holds &= !each->is_broken;
        if (round >= MOST_ROUNDS) {
            each->is_taken &= !each->is_refused;
            continue;
        }
        changes |= takes ? !is_same : each->is_taken;
        each->is_taken = takes;
        each->range = each->guess;
    }
    return changes || !holds;
}
