/* Tests from cycles of relaxations, after diy7 (Alglave et al., CAV 2010). Each edge joins an
 * access to the next, and the condition asks for the outcome that closes the cycle. No interleaving
 * has it, so a model that allows it relaxes one of the edges. */
#include "common/testgen/generate_parts.h"

#include <assert.h>

enum { MOST_NODES = 8 };

typedef enum {
    EDGE_ORDER, /* these four stay in a thread */
    EDGE_FENCE,
    EDGE_CONTROL,
    EDGE_DATA,
    EDGE_BARRIER,
    EDGE_MEMORY /* rf, fr or co, as the two ends demand */
} edge_kind;

/* An access, and the edge that leaves it. */
typedef struct {
    small_test_step step;
    unsigned thread;
    edge_kind edge;
    bool moves_on; /* to another location */
    uint8_t sees;  /* the value that it reads */
} node;

typedef struct {
    drafting *draft;
    node nodes[MOST_NODES];
    unsigned count;
} cycle;

static node *at(cycle *self, unsigned index)
{
    return &self->nodes[index % self->count];
}

static void choose_nodes(cycle *self)
{
    drafting *draft = self->draft;
    unsigned threads = draft->test->thread_count;
    for (unsigned thread = 0; thread < threads; thread++) {
        unsigned length = 1 + (threads == 2 ? DRAFT_PICK(draft, 1, 7, 2) : DRAFT_PICK(draft, 2, 5));
        for (unsigned i = 1; i <= length; i++) {
            assert(self->count < MOST_NODES);
            node *next = &self->nodes[self->count++];
            *next = (node){.thread = thread, .edge = i == length ? EDGE_MEMORY : EDGE_ORDER};
            next->step.kind = DRAFT_PICK(draft, 5, 6, 1);
        }
    }
}

static bool choose_edges(cycle *self)
{
    drafting *draft = self->draft;
    bool wants_barrier = draft_chance(draft, 20);
    for (unsigned i = 0; i < self->count; i++) {
        node *from = at(self, i);
        const node *to = at(self, i + 1);
        if (from->edge == EDGE_ORDER) {
            bool reads = step_reads(&from->step);
            from->edge = DRAFT_PICK(draft, 6, draft->orders == ORDERS_RELAXED ? 12 : 4, 4 * reads,
                                    2 * (reads && to->step.kind == STEP_STORE));
        } else if (wants_barrier) {
            from->edge = EDGE_BARRIER;
            wants_barrier = false;
        } else if (!step_writes(&from->step) && !step_writes(&to->step)) {
            return false;
        }
        from->moves_on = from->edge != EDGE_MEMORY && draft_chance(draft, 85);
    }
    return true;
}

/* Where the first location starts: after an edge that changes location, or else after any edge that
 * is not rf, fr or co. More than MOST_NODES if there is none. */
static unsigned find_start(const cycle *self)
{
    unsigned start = MOST_NODES + 1;
    for (unsigned i = 0; i < self->count; i++) {
        if (self->nodes[i].moves_on)
            return i + 1;
        if (self->nodes[i].edge != EDGE_MEMORY)
            start = i + 1;
    }
    return start;
}

/* Values rise along the cycle. The final value tells the order of two stores, but not of three. */
static bool choose_values(cycle *self, unsigned start)
{
    small_test *test = self->draft->test;
    bool is_plain = false;
    uint8_t value = 0;
    unsigned stores = 0;
    unsigned mixing = DRAFT_PICK(self->draft, 5, 2, 3);
    for (unsigned i = 0; i < self->count; i++) {
        node *each = at(self, start + i);
        if (i == 0 || at(self, start + i - 1)->moves_on) {
            if (test->location_count++ == SMALL_TEST_NAMES)
                return false;
            value = stores = 0;
            is_plain = mixing == 1 && draft_chance(self->draft, 50);
        }
        is_plain = mixing == 2 ? draft_chance(self->draft, 30) : is_plain;
        step_kind kind = each->step.kind;
        each->step = draft_access(self->draft, kind, test->location_count - 1U,
                                  is_plain && kind != STEP_EXCHANGE);
        each->sees = value;
        each->step.wanted = step_reads(&each->step) ? value + 1 : 0;
        each->step.value = step_writes(&each->step) ? ++value : 0;
        test->locations[each->step.location].wanted = value > 1 ? value + 1 : 0;
        if (kind == STEP_STORE && ++stores > 2)
            return false;
    }
    return true;
}

/* The barrier opens the thread that its edge enters, and ends the others of the work-group. */
static void add_barrier(cycle *self, unsigned from, unsigned to)
{
    small_test *test = self->draft->test;
    small_test_step barrier = {STEP_BARRIER, .regions = draft_regions(self->draft), .value = 1};
    small_test_thread *entered = &test->threads[to];
    entered->group = test->threads[from].group;
    entered->device = test->threads[from].device;
    EACH_THREAD (test, thread)
        if (thread->group == entered->group)
            small_test_append(thread, barrier);
    for (size_t i = entered->length - 1U; i > 0; i--)
        entered->steps[i] = entered->steps[i - 1];
    entered->steps[0] = barrier;
}

static void lay_out(cycle *self)
{
    for (unsigned i = 0; i < self->count; i++) {
        const node *each = at(self, i);
        small_test_thread *thread = &self->draft->test->threads[each->thread];
        uint8_t target = small_test_append(thread, each->step)->target;
        if (each->edge == EDGE_FENCE)
            small_test_append(thread, draft_fence(self->draft));
        else if (each->edge == EDGE_CONTROL)
            small_test_append(thread,
                              (small_test_step){STEP_IF, .value = each->sees, .source = target});
        else if (each->edge == EDGE_DATA)
            at(self, i + 1)->step.source = target;
    }
    for (unsigned i = 0; i < self->count; i++)
        if (at(self, i)->edge == EDGE_BARRIER)
            add_barrier(self, at(self, i)->thread, at(self, i + 1)->thread);
}

static void name_edges(cycle *self, byte_buffer *names)
{
    static const char *const stems[] = {"Po", "Fence", "DpCtrl", "DpData", "Barrier"};
    bytes_add_text(names, "Cycle:");
    for (unsigned i = 0; i < self->count; i++) {
        const node *from = at(self, i);
        const small_test_step *to = &at(self, i + 1)->step;
        if (from->edge != EDGE_MEMORY)
            bytes_add_format(names, " %s%c%c%c", stems[from->edge], from->moves_on ? 'd' : 's',
                             "RWU"[from->step.kind], "RWU"[to->kind]);
        else if (step_writes(&from->step))
            bytes_add_text(names, step_reads(to) ? " Rfe" : " Coe");
        else
            bytes_add_text(names, " Fre");
    }
}

bool draft_cycle(drafting *self, byte_buffer *names)
{
    cycle built = {self};
    draft_threads(self, 2 + DRAFT_PICK(self, 5, 4, 2));
    choose_nodes(&built);
    if (!choose_edges(&built))
        return false;
    unsigned start = find_start(&built);
    if (start > MOST_NODES || !choose_values(&built, start))
        return false;
    for (unsigned i = 0; self->test->location_count == 1 && i < built.count; i++)
        built.nodes[i].moves_on = false;
    lay_out(&built);
    draft_declare(self);
    if (names)
        name_edges(&built, names);
    return true;
}
