/* Arenas with their budget, and the lists and maps that live in them. */
#include "common/base/arena.h"
#include "common/base/index_map.h"

#include <setjmp.h>
#include <stdalign.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void pieces_are_aligned_zeroed_and_apart_also_after_a_reset(void **state)
{
    (void)state;
    static const size_t sizes[] = {0, 1, 17, 4096, 3, 3 << 20, 100, 70000, 5};
    enum { COUNT = sizeof sizes / sizeof *sizes };
    arena *mem = arena_create(NULL);
    for (int round = 0; round < 2; round++) {
        char *pieces[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            pieces[i] = arena_alloc(mem, sizes[i], 1);
            assert_non_null(pieces[i]);
            assert_int_equal((uintptr_t)pieces[i] % alignof(max_align_t), 0);
            for (size_t at = 0; at < sizes[i]; at++)
                pieces[i][at] = (char)(pieces[i][at] + i + 1);
        }
        for (size_t i = 0; i < COUNT; i++)
            for (size_t at = 0; at < sizes[i]; at++)
                assert_int_equal(pieces[i][at], i + 1);
        arena_reset(mem);
    }
    arena_destroy(mem);
}

static void arenas_share_a_budget_and_give_it_back(void **state)
{
    (void)state;
    memory_budget budget = {.limit = 1 << 20};
    arena *first = arena_create(&budget);
    arena *second = arena_create(&budget);
    assert_non_null(arena_alloc(first, 600, 1024));
    assert_null(arena_alloc(second, 600, 1024));
    assert_false(memory_budget_charge(&budget, 600 << 10));
    assert_non_null(arena_alloc(second, 100, 1));
    arena_destroy(first);
    assert_non_null(arena_alloc(second, 600, 1024));
    arena_destroy(second);
    assert_int_equal(budget.used, 0);
}

static void resetting_lets_no_memory_pile_up(void **state)
{
    (void)state;
    memory_budget budget = {.limit = 8 << 20};
    arena *mem = arena_create(&budget);
    for (size_t round = 0; round < 200; round++) {
        assert_non_null(arena_alloc(mem, 100 + round, 4096));
        arena_reset(mem);
    }
    arena_destroy(mem);
}

static void sizes_that_overflow_are_refused(void **state)
{
    (void)state;
    arena *mem = arena_create(NULL);
    assert_null(arena_alloc(mem, SIZE_MAX / 2 + 2, 2));
    assert_null(arena_alloc(mem, SIZE_MAX - 3, 1));
    arena_destroy(mem);
}

static void formatted_text_of_any_length_is_whole(void **state)
{
    (void)state;
    arena *mem = arena_create(NULL);
    for (int width = 1; width < 1100; width++) {
        const char *text = arena_format(mem, "%*d", width, 7);
        assert_int_equal(strlen(text), width);
        assert_int_equal(text[width - 1], '7');
    }
    arena_destroy(mem);
}

static void a_list_keeps_its_items_when_memory_runs_out(void **state)
{
    (void)state;
    memory_budget budget = {.limit = 1 << 16};
    arena *mem = arena_create(&budget);
    LIST(size_t) list = {0};
    while (LIST_ADD(mem, list, list.count * 3))
        continue;
    assert_in_range(list.count, 1000, budget.limit / sizeof(size_t));
    for (size_t i = 0; i < list.count; i++)
        assert_int_equal(list.items[i], i * 3);
    arena_destroy(mem);
}

static void a_map_tells_keys_apart_by_length(void **state)
{
    (void)state;
    static const char zeroes[40] = {0};
    arena *mem = arena_create(NULL);
    index_map map = {0};
    for (size_t size = 0; size <= sizeof zeroes; size++) {
        assert_int_equal(index_map_find(&map, zeroes, size), NO_INDEX);
        assert_int_equal(index_map_add(&map, mem, zeroes, size), size);
    }
    assert_int_equal(index_map_add(&map, mem, zeroes, 9), 9);
    arena_destroy(mem);
}

static void a_map_numbers_keys_in_order_until_memory_runs_out(void **state)
{
    (void)state;
    memory_budget budget = {.limit = 16 << 20};
    arena *mem = arena_create(&budget);
    index_map map = {0};
    uint64_t key = 0;
    for (uint32_t index = 0; (index = index_map_add(&map, mem, &key, sizeof key)) != NO_INDEX;
         key += 4096)
        assert_int_equal(index, key / 4096);
    assert_true(map.keys.count > 50000);
    assert_int_equal(index_map_find(&map, &key, sizeof key), NO_INDEX);
    for (uint64_t earlier = 0; earlier < key; earlier += 4096)
        assert_int_equal(index_map_find(&map, &earlier, sizeof earlier), earlier / 4096);
    arena_destroy(mem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_are_aligned_zeroed_and_apart_also_after_a_reset),
        cmocka_unit_test(arenas_share_a_budget_and_give_it_back),
        cmocka_unit_test(resetting_lets_no_memory_pile_up),
        cmocka_unit_test(sizes_that_overflow_are_refused),
        cmocka_unit_test(formatted_text_of_any_length_is_whole),
        cmocka_unit_test(a_list_keeps_its_items_when_memory_runs_out),
        cmocka_unit_test(a_map_tells_keys_apart_by_length),
        cmocka_unit_test(a_map_numbers_keys_in_order_until_memory_runs_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
