/* The wire protocol: messages survive the trip, and damaged ones are refused without harm. */
#include "tests/unit/recode.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define SPAN(literal) ((byte_span){literal, sizeof(literal) - 1})
#define LIST_OF(array)                                                                             \
    {                                                                                              \
        array, sizeof(array) / sizeof *(array), 0                                                  \
    }

static const wire_lease lease = {UINT64_C(1) << 40, 7, 3};

static void sample_refusal(byte_buffer *out)
{
    wire_encode_refusal(out, "too old");
}

static void sample_setup(byte_buffer *out)
{
    const char *models[] = {"rc11", "m\xc3\xa9.cat"};
    source_text files[] = {{"m\xc3\xa9.cat", "a\0\xff", 3}, {"empty.cat", "", 0}};
    wire_encode_setup(out,
                      &(wire_setup){lease.job, "{}", LIST_OF(models), LIST_OF(files), .id = "id"});
}

static void sample_task(byte_buffer *out)
{
    wire_task task = {lease, {"a.litmus", "C\0\xff", 3}, {ERROR_LIMIT, {"a.litmus", 1, 2}, "big"}};
    wire_encode_task(out, &task);
}

static void sample_report(byte_buffer *out)
{
    wire_result results[] = {
        {NULL, STATUS_ERROR, "", SPAN("{\"a\":1}"), ANSWER_UNKNOWN, SPAN("")},
        {"sc", STATUS_FAIL, "data_race,flag", SPAN("{\"b\":2}"), ANSWER_NO, SPAN("{\"c\":3}")}};
    wire_encode_report(out, &(wire_report){lease, true, 1500, LIST_OF(results)});
}

static void sample_sync(byte_buffer *out)
{
    uint64_t jobs[] = {1, 2};
    wire_lease held[] = {lease, {1, 2, 3}};
    wire_lease released[] = {{4, 5, 6}};
    byte_span reports[] = {SPAN("one"), SPAN("")};
    wire_encode_sync(out,
                     &(wire_sync){9, "host", "1.0", "build", 11, 12, 13, true, 14, LIST_OF(jobs),
                                  LIST_OF(held), LIST_OF(released), LIST_OF(reports)});
}

static void sample_reply(byte_buffer *out)
{
    wire_lease forget[] = {lease};
    byte_span tasks[] = {SPAN("one"), SPAN("two")};
    wire_encode_reply(out, &(wire_reply){9, LIST_OF(forget), SPAN("setup"), LIST_OF(tasks)});
}

static void (*const samples[])(byte_buffer *) = {sample_refusal, sample_setup, sample_task,
                                                 sample_report,  sample_sync,  sample_reply};

enum { SAMPLE_COUNT = sizeof samples / sizeof *samples };

/* Decodes a copy of exactly `size` bytes, so that ASan sees any read past them. */
static byte_buffer recoded(const char *data, size_t size)
{
    char *copy = malloc(size ? size : 1);
    arena *mem = arena_create(NULL);
    byte_buffer out = {0};
    if (copy && mem) {
        memcpy(copy, data, size);
        recode((byte_span){copy, size}, mem, &out);
    }
    arena_destroy(mem);
    free(copy);
    return out;
}

static size_t recoded_size(const char *data, size_t size)
{
    byte_buffer out = recoded(data, size);
    size = out.size;
    bytes_free(&out);
    return size;
}

static void every_message_survives_the_trip(void **state)
{
    (void)state;
    for (size_t i = 0; i < SAMPLE_COUNT; i++) {
        byte_buffer message = {0};
        samples[i](&message);
        byte_buffer again = recoded(message.data, message.size);
        assert_int_equal(again.size, message.size);
        assert_memory_equal(again.data, message.data, message.size);
        bytes_free(&again);
        bytes_free(&message);
    }
}

static void a_task_keeps_its_bytes_and_its_problem(void **state)
{
    (void)state;
    byte_buffer message = {0};
    sample_task(&message);
    wire_task task;
    assert_true(wire_decode_task(bytes_span(&message), &task));
    assert_int_equal(wire_compare_leases(&task.lease, &lease), 0);
    assert_int_equal(task.source.size, 3);
    assert_memory_equal(task.source.text, "C\0\xff", 3);
    assert_int_equal(task.problem.code, ERROR_LIMIT);
    assert_int_equal(task.problem.at.column, 2);
    assert_string_equal(task.problem.message, "big");
    bytes_free(&message);
}

static void a_message_cut_short_or_padded_is_refused(void **state)
{
    (void)state;
    for (size_t i = 0; i < SAMPLE_COUNT; i++) {
        byte_buffer message = {0};
        samples[i](&message);
        for (size_t size = 0; size < message.size; size++)
            assert_int_equal(recoded_size(message.data, size), 0);
        bytes_add(&message, "", 1);
        assert_int_equal(recoded_size(message.data, message.size), 0);
        bytes_free(&message);
    }
}

static void a_changed_byte_is_refused_or_read_in_full(void **state)
{
    (void)state;
    static const uint8_t flips[] = {0x01, 0x80, 0xff};
    for (size_t i = 0; i < SAMPLE_COUNT; i++) {
        byte_buffer message = {0};
        samples[i](&message);
        uint8_t *bytes = (uint8_t *)message.data;
        for (size_t step = 0; step < message.size * sizeof flips; step++) {
            bytes[step / sizeof flips] ^= flips[step % sizeof flips];
            size_t size = recoded_size(message.data, message.size);
            assert_true(size == 0 || size == message.size);
            bytes[step / sizeof flips] ^= flips[step % sizeof flips];
        }
        bytes_free(&message);
    }
}

static void strings_must_be_text(void **state)
{
    (void)state;
    const char *reason = NULL;
    assert_true(wire_decode_refusal(SPAN("PCW\1\1\0\0\0\3ab\0"), &reason));
    assert_false(wire_decode_refusal(SPAN("PCW\1\1\0\0\0\3abc"), &reason));
    assert_false(wire_decode_refusal(SPAN("PCW\1\1\0\0\0\3a\0\0"), &reason));
    assert_false(wire_decode_refusal(SPAN("PCW\1\1\0\0\0\3a\xff\0"), &reason));
}

static void only_a_refusal_crosses_versions(void **state)
{
    (void)state;
    assert_int_equal(wire_type_of(SPAN("PCW\1\2")), WIRE_SYNC);
    assert_int_equal(wire_type_of(SPAN("PCW\2\2")), WIRE_OTHER_VERSION);
    assert_int_equal(wire_type_of(SPAN("PCW\2\1")), WIRE_REFUSAL);
    assert_int_equal(wire_type_of(SPAN("GET / HTTP/1.1")), WIRE_UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_message_survives_the_trip),
        cmocka_unit_test(a_task_keeps_its_bytes_and_its_problem),
        cmocka_unit_test(a_message_cut_short_or_padded_is_refused),
        cmocka_unit_test(a_changed_byte_is_refused_or_read_in_full),
        cmocka_unit_test(strings_must_be_text),
        cmocka_unit_test(only_a_refusal_crosses_versions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
