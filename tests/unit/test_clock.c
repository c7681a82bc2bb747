/* Clocks that are folded into chains, against plain ones. */
#include "common/base/hash.h"
#include "worker/search/clock.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { ITEMS = 12, PLACES = 5, STEPS = 300, SEEDS = 20 };

typedef struct {
    const vector_clock *plain, *folded;
} clock_pair;

static uint64_t key_of(uint32_t item)
{
    return clock_key(CLOCK_ITEM, item % 3, item);
}

static void join(clock_pair *pair, clock_pair other, arena *mem)
{
    assert_true(clock_join(&pair->plain, other.plain, mem));
    assert_true(clock_join(&pair->folded, other.folded, mem));
}

static void assert_same_meaning(clock_pair pair, const clock_chains *chains)
{
    for (uint32_t item = 0; item < ITEMS; item++) {
        uint32_t time = clock_time(pair.plain, key_of(item));
        assert_true(clock_reaches(pair.folded, chains, key_of(item), time));
        assert_false(clock_reaches(pair.folded, chains, key_of(item), time + 1));
    }
}

static void folding_keeps_the_meaning_of_every_clock(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        arena *mem = arena_create(NULL);
        uint64_t random = seed;
        clock_chains chains = {0};
        clock_pair items[ITEMS] = {0}, places[PLACES] = {0};
        for (uint32_t step = 1; step <= STEPS; step++) {
            uint64_t choice = hash_next_random(&random);
            uint32_t item = (uint32_t)(choice >> 8) % ITEMS;
            uint32_t place = (uint32_t)(choice >> 32) % PLACES;
            if (choice & 1)
                join(&items[item], places[place], mem);
            clock_pair sent = items[item];
            clock_entry own = {key_of(item), step};
            assert_true(clock_raise(&sent.plain, &own, 1, mem));
            assert_true(clock_raise(&sent.folded, &own, 1, mem));
            if (choice & 2)
                join(&sent, places[place], mem);
            clock_source source = {place, !places[place].plain};
            assert_true(clock_fold(&sent.folded, &chains, source, mem));
            places[place] = sent;
            for (uint32_t i = 0; i < ITEMS; i++)
                assert_same_meaning(items[i], &chains);
            assert_same_meaning(sent, &chains);
        }
        arena_destroy(mem);
    }
}

static void a_counter_and_a_relay_each_need_one_entry(void **state)
{
    (void)state;
    for (uint32_t is_relay = 0; is_relay < 2; is_relay++) {
        arena *mem = arena_create(NULL);
        clock_chains chains = {0};
        const vector_clock *clock = NULL;
        for (uint32_t item = 0; item < STEPS; item++) {
            clock_source source = {is_relay ? item : 0, is_relay || item == 0};
            assert_true(clock_raise(&clock, &(clock_entry){key_of(item), 1}, 1, mem));
            assert_true(clock_fold(&clock, &chains, source, mem));
            assert_int_equal(clock->count, 1);
        }
        assert_true(clock_reaches(clock, &chains, key_of(0), 1));
        arena_destroy(mem);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folding_keeps_the_meaning_of_every_clock),
        cmocka_unit_test(a_counter_and_a_relay_each_need_one_entry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
