#include "worker/search/axiomatic/enumerate/nogoods.h"

#include "common/base/deadline.h"

#include <string.h>

/* For a read and its source, the writes that must not be at each place in `co`. */
typedef struct {
    word earlier, later; /* than the source */
    word between;        /* the source and the write of the read's update */
} misplaced_writes;

typedef struct {
    word rf[2][WORD_BITS], co[2][WORD_BITS];
} bounds;

struct nogoods {
    consistency *verdicts;
    candidate graph;
    bounds tried; /* those of `graph` */
    bounds widest;
    word reads;
    word sources[WORD_BITS];
    misplaced_writes misplaced[WORD_BITS][WORD_BITS];
};

#define EACH_BIT(member, set)                                                                      \
    for (word rest_##member = (set), (member) = 0;                                                 \
         rest_##member && ((member) = (word)__builtin_ctzll(rest_##member), true);                 \
         rest_##member &= rest_##member - 1)

static word only(word event_number)
{
    return (word)1 << event_number;
}

static word writes_at(const pre_execution *shape, uint32_t location)
{
    word writes = only(location);
    EACH_BIT (e, shape->accesses[location])
        writes |= shape->events[e].kind == EVENT_WRITE ? only(e) : 0;
    return writes;
}

size_t nogoods_cost(const pre_execution *shape)
{
    if (shape->graph.shape.words > 1 || shape->has_unsequenced_writes)
        return SIZE_MAX;
    size_t cost = 0;
    for (uint32_t e = 0; e < shape->graph.shape.events; e++)
        if (shape->events[e].kind == EVENT_READ)
            cost += (size_t)3 * (size_t)__builtin_popcountll(shape->possible_sources[e]) *
                    (size_t)__builtin_popcountll(writes_at(shape, shape->events[e].location));
    return cost;
}

nogoods *nogoods_create(const cat_model *model, arena *mem)
{
    nogoods *self = ARENA_NEW(mem, nogoods, 1);
    return self && (self->verdicts = consistency_create(model, WORD_BITS, mem)) ? self : NULL;
}

static void find_widest_bounds(nogoods *self, const pre_execution *shape)
{
    bounds *widest = &self->widest;
    *widest = (bounds){0};
    self->reads = 0;
    for (uint32_t e = 0; e < shape->graph.shape.events; e++) {
        const event *access = &shape->events[e];
        if (access->kind == EVENT_READ) {
            self->reads |= only(e);
            EACH_BIT (write, shape->possible_sources[e])
                widest->rf[BOUND_MAY][write] |= only(e);
        } else if (access->kind == EVENT_WRITE) {
            EACH_BIT (other, writes_at(shape, access->location) & ~only(access->location)) {
                bool is_fixed =
                    e == access->location || event_same_strand(&shape->events[other], access);
                widest->co[BOUND_MUST][e] |= is_fixed && e < other ? only(other) : 0;
                widest->co[BOUND_MAY][e] |= !is_fixed || e < other ? only(other) : 0;
            }
        } else if (shape->orders_fences) {
            for (uint32_t other = 0; other < shape->graph.shape.events; other++)
                widest->co[BOUND_MAY][e] |=
                    event_is_access(&shape->events[other]) ? 0 : only(other);
        }
    }
}

static consistency *checker_for_tried(nogoods *self)
{
    self->graph.rf.version++;
    self->graph.co.version++;
    return self->verdicts;
}

/* Whether no execution has the `rf` that is being tried, and has these writes in this order. */
static bool refutes_order(nogoods *self, const word *writes, size_t count)
{
    word(*co)[WORD_BITS] = self->tried.co;
    memcpy(co, self->widest.co, sizeof self->widest.co);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i + 1; j < count; j++) {
            if (!(co[BOUND_MAY][writes[i]] & only(writes[j])))
                return true;
            co[BOUND_MUST][writes[i]] |= only(writes[j]);
            co[BOUND_MAY][writes[j]] &= ~only(writes[i]);
        }
    }
    return !consistency_may_allow(checker_for_tried(self));
}

static void learn_source(nogoods *self, const pre_execution *shape, word read, word source)
{
    memcpy(self->tried.rf, self->widest.rf, sizeof self->widest.rf);
    self->tried.rf[BOUND_MUST][source] = only(read);
    EACH_BIT (other, shape->possible_sources[read] & ~only(source))
        self->tried.rf[BOUND_MAY][other] &= ~only(read);
    if (refutes_order(self, NULL, 0))
        return;
    self->sources[read] |= only(source);
    misplaced_writes *found = &self->misplaced[read][source];
    *found = (misplaced_writes){0};
    EACH_BIT (other, writes_at(shape, shape->events[read].location) & ~only(source)) {
        if (refutes_order(self, (word[]){other, source}, 2))
            found->earlier |= only(other);
        if (refutes_order(self, (word[]){source, other}, 2))
            found->later |= only(other);
        else if (shape->events[read].in_update && other != read + 1 &&
                 refutes_order(self, (word[]){source, other, read + 1}, 3))
            found->between |= only(other);
    }
}

bool nogoods_learn(nogoods *self, const pre_execution *shape, double deadline)
{
    assert(shape->graph.shape.words == 1 && !shape->has_unsequenced_writes);
    find_widest_bounds(self, shape);
    bounds *tried = &self->tried;
    *tried = self->widest;
    self->graph = shape->graph;
    self->graph.rf = (chosen_relation){{tried->rf[BOUND_MUST], tried->rf[BOUND_MAY]}};
    self->graph.co = (chosen_relation){{tried->co[BOUND_MUST], tried->co[BOUND_MAY]}};
    consistency_begin(self->verdicts, &self->graph, deadline);
    EACH_BIT (read, self->reads) {
        assert(!shape->events[read].in_update || shape->events[read + 1].kind == EVENT_WRITE);
        self->sources[read] = 0;
        EACH_BIT (source, shape->possible_sources[read])
            learn_source(self, shape, read, source);
        if (deadline_now() > deadline)
            return false;
    }
    return !consistency_expired(self->verdicts);
}

word nogoods_sources(const nogoods *self, const pre_execution *shape, uint32_t read)
{
    const word *must = shape->graph.co.bounds[BOUND_MUST];
    const word *may = shape->graph.co.bounds[BOUND_MAY];
    /* `co` is total, so a write that cannot come after another comes before it. */
    word before_update = shape->events[read].in_update ? ~may[read + 1] : 0;
    word kept = 0;
    EACH_BIT (source, self->sources[read]) {
        const misplaced_writes *bad = &self->misplaced[read][source];
        word refuting = (bad->earlier & ~may[source]) |
                        ((bad->later | (bad->between & before_update)) & must[source]);
        kept |= (word)!refuting << source;
    }
    return kept;
}

bool nogoods_allows_all(nogoods *self, const pre_execution *shape)
{
    size_t size = shape->graph.shape.events * sizeof(word);
    for (int side = BOUND_MUST; side <= BOUND_MAY; side++) {
        memcpy(self->tried.rf[side], shape->graph.rf.bounds[side], size);
        memcpy(self->tried.co[side], shape->graph.co.bounds[side], size);
    }
    EACH_BIT (read, self->reads)
        if (shape->values.sources[read] == NO_INDEX)
            EACH_BIT (refuted,
                      shape->possible_sources[read] & ~nogoods_sources(self, shape, (uint32_t)read))
                self->tried.rf[BOUND_MAY][refuted] &= ~only(read);
    return consistency_must_allow(checker_for_tried(self));
}
