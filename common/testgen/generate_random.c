/* Random tests. Accesses that fall at random nearly always race, so most tests follow one of the
 * two disciplines of real kernels, with lapses: phases between barriers, or data behind a flag. */
#include "common/testgen/generate_parts.h"

enum { MOST_PHASES = 3 };

typedef enum { RULE_NONE, RULE_OWNED, RULE_READ_ONLY, RULE_ATOMIC } phase_rule;

typedef struct {
    drafting *draft;
    unsigned accesses;
    uint8_t writes[SMALL_TEST_NAMES];
    bool has_overflowed;
} builder;

static small_test_step add(builder *self, small_test_thread *thread, small_test_step step)
{
    self->accesses += step_is_access(&step);
    if (step_writes(&step))
        step.value = ++self->writes[step.location];
    const small_test_step *added = small_test_append(thread, step);
    self->has_overflowed |= !added || self->accesses > SMALL_TEST_ACCESSES;
    return added ? *added : step;
}

static small_test_step add_access(builder *self, small_test_thread *thread, unsigned location,
                                  phase_rule rule)
{
    static const unsigned plain_percent[] = {35, 65, 60, 0};
    bool is_plain = draft_chance(self->draft, plain_percent[rule]);
    step_kind kind = rule == RULE_READ_ONLY ? STEP_LOAD
                     : is_plain             ? DRAFT_PICK(self->draft, 1, 1)
                                            : DRAFT_PICK(self->draft, 4, 4, 1);
    return add(self, thread, draft_access(self->draft, kind, location, is_plain));
}

/* A branch or a fence, or neither. The value of a branch is chosen once all writes are known. */
static void add_link(builder *self, small_test_thread *thread)
{
    const small_test_step *last = thread->length ? &thread->steps[thread->length - 1] : NULL;
    if (!last || !step_is_access(last))
        return;
    if (last->target && draft_chance(self->draft, 25))
        add(self, thread, (small_test_step){STEP_IF, .source = last->target});
    if (draft_chance(self->draft, self->draft->orders == ORDERS_RELAXED ? 45 : 12))
        add(self, thread, draft_fence(self->draft));
}

static void add_phase(builder *self, unsigned accesses, bool has_rules)
{
    drafting *draft = self->draft;
    small_test *test = draft->test;
    phase_rule rules[SMALL_TEST_NAMES] = {RULE_NONE};
    unsigned owners[SMALL_TEST_NAMES] = {0};
    for (size_t i = 0; has_rules && i < test->location_count; i++) {
        rules[i] = DRAFT_PICK(draft, 0, 4, 1, 5);
        owners[i] = draft_roll(draft, test->thread_count);
    }
    for (unsigned i = 0, turn = draft_roll(draft, test->thread_count); i < accesses; i++) {
        unsigned location = draft_roll(draft, test->location_count);
        unsigned who = rules[location] == RULE_OWNED ? owners[location] : turn++;
        small_test_thread *thread = &test->threads[who % test->thread_count];
        add_link(self, thread);
        add_access(self, thread, location, rules[location]);
    }
}

static void build_phases(builder *self, bool has_rules)
{
    drafting *draft = self->draft;
    small_test *test = draft->test;
    unsigned phases = 1 + (has_rules ? DRAFT_PICK(draft, 2, 5, 3) : DRAFT_PICK(draft, 8, 2));
    unsigned accesses[MOST_PHASES] = {0};
    for (unsigned i = 0, count = 4 + DRAFT_PICK(draft, 3, 4, 4, 3, 1); i < count; i++)
        accesses[i < phases ? i : draft_roll(draft, phases)]++;
    bool gathers = phases > 1 && draft_chance(draft, 70);
    EACH_THREAD (test, thread)
        if (gathers)
            thread->group = thread->device = 0;
    for (unsigned phase = 0; phase < phases; phase++) {
        small_test_step barrier = {STEP_BARRIER, .regions = draft_regions(draft), .value = phase};
        EACH_THREAD (test, thread)
            if (phase > 0)
                add(self, thread, barrier);
        add_phase(self, accesses[phase], has_rules);
    }
    EACH_THREAD (test, thread) {
        EACH_STEP (thread, step) {
            const small_test_step *read = small_test_setter(thread, step->source);
            unsigned writes = step->kind == STEP_IF && read ? self->writes[read->location] : 0;
            if (writes > 0 && draft_chance(draft, 85))
                step->value = (uint8_t)(1 + draft_roll(draft, writes));
        }
    }
}

/* One side of message passing: an atomic that is strong enough, or a relaxed one and a fence. */
static small_test_step add_signal(builder *self, small_test_thread *thread, unsigned flag,
                                  bool releases)
{
    drafting *draft = self->draft;
    step_kind usual = releases ? STEP_STORE : STEP_LOAD;
    step_order needed = releases ? AS_RELEASE : AS_ACQUIRE;
    step_kind kind = draft_chance(draft, 15) ? STEP_EXCHANGE : usual;
    small_test_step signal = draft_access(draft, kind, flag, false);
    small_test_step fence = draft_fence(draft);
    bool needs_fence =
        signal.order != needed && signal.order < AS_ACQ_REL && draft_chance(draft, 90);
    fence.order = fence.order < AS_ACQ_REL ? needed : fence.order;
    if (needs_fence && releases)
        add(self, thread, fence);
    signal = add(self, thread, signal);
    if (needs_fence && !releases)
        add(self, thread, fence);
    return signal;
}

static void build_message_passing(builder *self)
{
    drafting *draft = self->draft;
    small_test *test = draft->test;
    unsigned flag = test->location_count - 1U;
    uint8_t awaited = 0;
    EACH_THREAD (test, thread) {
        if (draft_chance(draft, 15))
            add_access(self, thread, draft_roll(draft, flag + 1), RULE_NONE);
        if (thread > test->threads) {
            uint8_t seen = add_signal(self, thread, flag, false).target;
            add(self, thread, (small_test_step){STEP_IF, .value = awaited, .source = seen});
        }
        for (unsigned i = 1 + DRAFT_PICK(draft, 3, 2); i > 0; i--)
            add_access(self, thread, draft_roll(draft, flag + draft_chance(draft, 15)), RULE_OWNED);
        if (thread + 1 < test->threads + test->thread_count)
            awaited = add_signal(self, thread, flag, true).value;
        if (draft_chance(draft, 15))
            add_access(self, thread, draft_roll(draft, flag + 1), RULE_NONE);
    }
}

/* The condition asks for a random outcome, which may be impossible. */
static void choose_condition(drafting *draft)
{
    small_test *test = draft->test;
    unsigned writes[SMALL_TEST_NAMES] = {0};
    EACH_THREAD (test, thread)
        EACH_STEP (thread, step)
            writes[step->location] += step_writes(step);
    EACH_THREAD (test, thread)
        EACH_STEP (thread, step)
            if (step->target)
                step->wanted = (uint8_t)(1 + draft_roll(draft, writes[step->location] + 1));
    for (size_t i = 0; i < test->location_count; i++)
        if (writes[i] > 1)
            test->locations[i].wanted = (uint8_t)(2 + draft_roll(draft, writes[i]));
}

bool draft_random(drafting *self)
{
    enum { FREE, PHASES, MESSAGES };
    small_test *test = self->test;
    builder build = {self};
    unsigned shape = DRAFT_PICK(self, 3, 4, 3);
    draft_threads(self,
                  2 + (shape == MESSAGES ? DRAFT_PICK(self, 3, 1) : DRAFT_PICK(self, 6, 3, 1)));
    test->location_count =
        (uint8_t)(shape == MESSAGES ? 2 + DRAFT_PICK(self, 3, 1) : 1 + DRAFT_PICK(self, 2, 6, 2));
    if (shape == MESSAGES)
        build_message_passing(&build);
    else
        build_phases(&build, shape == PHASES);
    if (build.has_overflowed)
        return false;
    small_test_tidy(test);
    draft_declare(self);
    choose_condition(self);
    return test->thread_count > 1;
}
