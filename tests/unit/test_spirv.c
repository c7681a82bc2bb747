/* Lowering takes any words: a damaged module gives an error, or a program that can be trusted. */
#include "common/base/deadline.h"
#include "worker/front/spirv/spirv.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { HEADER_WORDS = 5, BOUND_WORD = 3, DAMAGED_MODULES = 4000, MEMORY_LIMIT = 16 << 20 };

typedef struct {
    arena *mem;
    spirv_binary binary;
} sample;

static int read_sample(void **state)
{
    enum { MOST_WORDS = 1 << 14 };
    arena *mem = arena_create(NULL);
    sample *made = ARENA_NEW(mem, sample, 1);
    uint32_t *words = ARENA_NEW(mem, uint32_t, MOST_WORDS);
    FILE *file = fopen("tests/data/compiled/sample.spv", "re");
    if (!file)
        return 1;
    *made = (sample){mem, {"sample.spv", words, fread(words, sizeof *words, MOST_WORDS, file)}};
    *state = made;
    return fclose(file);
}

static int free_sample(void **state)
{
    arena_destroy(((sample *)*state)->mem);
    return 0;
}

/* ERROR_NONE if the words give one kernel, and that is usable. */
static error_code lower(const uint32_t *words, size_t count, size_t memory)
{
    memory_budget budget = {.limit = memory};
    arena *mem = arena_create(&budget);
    if (!mem)
        return ERROR_MEMORY;
    spirv_binary binary = {"sample.spv", words, count};
    kernel_module module;
    error_info err = {0};
    if (spirv_lower(&module, &binary, INFINITY, mem, &err)) {

        if (module.kernels.count != 1)
            error_set(&err, ERROR_USAGE, NO_POS, "no kernel");
        else if (module.kernels.items[0].problem)
            err = *module.kernels.items[0].problem;
    } else {
        assert_int_not_equal(err.code, ERROR_NONE);
        assert_int_not_equal(err.code, ERROR_SYSTEM); /* which would come from the verifier */
    }
    assert_true(err.code == ERROR_NONE || err.message[0]);
    arena_destroy(mem);
    return err.code;
}

/* On the heap and with no room to spare, so that a sanitizer sees a read past the end. */
static uint32_t *copy_of(const spirv_binary *binary, size_t count)
{
    uint32_t *words = malloc(count * sizeof *words);
    assert_non_null(words);
    return memcpy(words, binary->words, count * sizeof *words);
}

static void either_byte_order_is_read(void **state)
{
    const spirv_binary *binary = &((sample *)*state)->binary;
    uint32_t *words = copy_of(binary, binary->word_count);
    assert_int_equal(lower(words, binary->word_count, MEMORY_LIMIT), ERROR_NONE);
    for (size_t i = 0; i < binary->word_count; i++)
        words[i] = __builtin_bswap32(words[i]);
    assert_int_equal(lower(words, binary->word_count, MEMORY_LIMIT), ERROR_NONE);
    free(words);
}

static void a_truncated_module_has_no_usable_kernel(void **state)
{
    const spirv_binary *binary = &((sample *)*state)->binary;
    for (size_t count = 1; count < binary->word_count; count++) {
        uint32_t *words = copy_of(binary, count);
        assert_int_not_equal(lower(words, count, MEMORY_LIMIT), ERROR_NONE);
        free(words);
    }
}

static uint32_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)(*seed >> 32);
}

static uint32_t damaged(uint32_t word, uint32_t bound, uint64_t *seed)
{
    switch (next_random(seed) % 4) {
    case 0:
        return word ^ 1U << next_random(seed) % 32;
    case 1:
        return word + next_random(seed) % 9 - 4;
    default: /* another id, or another opcode */
        return (word & 0xffff0000) | next_random(seed) % bound;
    }
}

static void a_damaged_module_is_refused_or_sound(void **state)
{
    const spirv_binary *binary = &((sample *)*state)->binary;
    uint64_t seed = 1;
    size_t refused = 0;
    for (size_t round = 0; round < DAMAGED_MODULES; round++) {
        uint32_t *words = copy_of(binary, binary->word_count);
        for (size_t i = 0; i <= round % 3; i++) {
            size_t at = HEADER_WORDS + next_random(&seed) % (binary->word_count - HEADER_WORDS);
            words[at] = damaged(words[at], words[BOUND_WORD], &seed);
        }
        refused += lower(words, binary->word_count, MEMORY_LIMIT) != ERROR_NONE;
        free(words);
    }
    assert_in_range(refused, 1, DAMAGED_MODULES - 1);
}

static void running_out_of_memory_is_reported(void **state)
{
    const spirv_binary *binary = &((sample *)*state)->binary;
    size_t memory = 1 << 10;
    error_code outcome;
    while ((outcome = lower(binary->words, binary->word_count, memory)) == ERROR_MEMORY)
        memory += memory / 4;
    assert_int_equal(outcome, ERROR_NONE);
    assert_true(memory > 1 << 10);
}

static void a_shader_with_physical_addresses_is_unsupported(void **state)
{
    (void)state;
    /* The header, and OpMemoryModel Physical64 GLSL450. */
    const uint32_t words[] = {0x07230203, 0x10000, 0, 1, 0, 3 << 16 | 14, 2, 1};
    assert_int_equal(lower(words, sizeof words / sizeof *words, MEMORY_LIMIT), ERROR_UNSUPPORTED);
}

static void lowering_stops_at_its_deadline(void **state)
{
    sample *made = *state;
    kernel_module module;
    error_info err = {0};
    assert_false(spirv_lower(&module, &made->binary, deadline_now(), made->mem, &err));
    assert_int_equal(err.code, ERROR_TIMEOUT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(either_byte_order_is_read),
        cmocka_unit_test(a_truncated_module_has_no_usable_kernel),
        cmocka_unit_test(a_damaged_module_is_refused_or_sound),
        cmocka_unit_test(running_out_of_memory_is_reported),
        cmocka_unit_test(lowering_stops_at_its_deadline),
        cmocka_unit_test(a_shader_with_physical_addresses_is_unsupported),
    };
    return cmocka_run_group_tests(tests, read_sample, free_sample);
}
