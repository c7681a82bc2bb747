/* Bundles made from bytes, as the server makes them. test_cli_inputs.py has those made
 * from folders and lists, and archives that other programs wrote. */
#include "common/bundle/bundle.h"
#include "common/protocol/task.h"

#include <archive.h>
#include <archive_entry.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { MIB = 1 << 20, ARCHIVE_ROOM = 64 << 10 };

typedef enum { ZIP, TAR, TAR_GZ } packing;

typedef struct {
    const char *name;
    const char *text; /* if NULL, `zeros` zero bytes */
    size_t zeros;
    const char *link;
} entry;

typedef struct {
    char bytes[ARCHIVE_ROOM];
    size_t size;
} packed;

static const char *const archive_names[] = {[ZIP] = "s.ZIP", [TAR] = "s.tar", [TAR_GZ] = "s.tgz"};

static void write_entry(struct archive *writer, const entry *each)
{
    size_t size = each->text ? strlen(each->text) : each->zeros;
    struct archive_entry *header = archive_entry_new();
    archive_entry_set_pathname(header, each->name);
    archive_entry_set_mode(header, (each->link ? AE_IFLNK : AE_IFREG) | 0644);
    archive_entry_set_symlink(header, each->link);
    archive_entry_set_size(header, (la_int64_t)size);
    assert_int_equal(archive_write_header(writer, header), ARCHIVE_OK);
    char *zeros = calloc(size + 1, 1);
    assert_int_equal(archive_write_data(writer, each->text ? each->text : zeros, size), size);
    free(zeros);
    archive_entry_free(header);
}

/* `entries` ends in one with no name. */
static packed pack(packing kind, const entry *entries)
{
    packed result = {.size = 0};
    struct archive *writer = archive_write_new();
    archive_write_set_format(writer, kind == ZIP ? ARCHIVE_FORMAT_ZIP : ARCHIVE_FORMAT_TAR_USTAR);
    archive_write_add_filter(writer, kind == TAR_GZ ? ARCHIVE_FILTER_GZIP : ARCHIVE_FILTER_NONE);
    assert_int_equal(archive_write_open_memory(writer, result.bytes, ARCHIVE_ROOM, &result.size),
                     ARCHIVE_OK);
    for (; entries->name; entries++)
        write_entry(writer, entries);
    assert_int_equal(archive_write_free(writer), ARCHIVE_OK);
    return result;
}

static bundle *create(const char *limit, const char *value)
{
    bundle_limits limits = bundle_default_limits();
    error_info err;
    assert_true(!limit || bundle_set_limit(&limits, limit, value, &err));
    return bundle_create(&limits);
}

static bool add_archive(bundle *files, packing kind, const entry *entries, error_info *err)
{
    packed archive = pack(kind, entries);
    return bundle_add_bytes(files, archive_names[kind], archive.bytes, archive.size, err);
}

static void expect_input(const bundle *files, size_t index, const char *name, const char *text)
{
    const bundle_input *input = bundle_input_at(files, index);
    assert_string_equal(input->source.name, name);
    assert_null(input->problem);
    assert_int_equal(input->source.size, strlen(text));
    assert_memory_equal(input->source.text, text, strlen(text));
}

static void expect_problem(const bundle *files, size_t index, const char *name, const char *words)
{
    const bundle_input *input = bundle_input_at(files, index);
    assert_string_equal(input->source.name, name);
    assert_true(input->problem && strstr(input->problem->message, words));
    assert_int_equal(input->source.size, 0);
}

static void named_files_keep_their_order_and_are_never_skipped(void **state)
{
    (void)state;
    bundle *files = create(NULL, NULL);
    error_info err;
    assert_true(bundle_add_bytes(files, "z.LITMUS", "z", 1, &err));
    assert_true(bundle_add_bytes(files, "notes.txt", "n", 1, &err));
    assert_true(bundle_add_bytes(files, "./m.cat", "m", 1, &err));
    assert_true(bundle_add_bytes(files, "a\033\xff.cl", NULL, 0, &err));
    assert_int_equal(bundle_input_count(files), 3);
    expect_input(files, 0, "z.LITMUS", "z");
    expect_problem(files, 1, "notes.txt", ".litmus");
    expect_input(files, 2, "a??.cl", "");
    assert_ptr_equal(bundle_find_support(files, "m.cat"), bundle_support_at(files, 0));
    assert_int_equal(bundle_skipped_count(files), 0);
    bundle_destroy(files);
}

static void archives_give_inputs_in_name_order(void **state)
{
    (void)state;
    static const entry entries[] = {
        {.name = "./d/b.litmus", .text = "old"}, {.name = "d/m.cat", .text = "model"},
        {.name = "d-e.litmus", .text = "e"},     {.name = "__MACOSX/d/._b.litmus", .text = "x"},
        {.name = "inner.zip", .text = "x"},      {.name = "d/b.litmus", .text = "new"},
        {.name = "empty.litmus", .text = ""},    {0},
    };
    for (packing kind = ZIP; kind <= TAR_GZ; kind++) {
        bundle *files = create(NULL, NULL);
        error_info err;
        assert_true(add_archive(files, kind, entries, &err));
        assert_int_equal(bundle_input_count(files), 5);
        expect_input(files, 0, "d-e.litmus", "e");
        expect_input(files, 1, "d/b.litmus", "old");
        expect_input(files, 2, "d/b.litmus", "new");
        expect_input(files, 3, "empty.litmus", "");
        assert_int_equal(task_skip_reason(&bundle_input_at(files, 4)->source), SKIP_ARCHIVE);
        assert_int_equal(bundle_support_count(files), 1);
        assert_non_null(bundle_find_support(files, "d/m.cat"));
        assert_int_equal(bundle_skipped_count(files), 2);
        bundle_destroy(files);
    }
}

static void links_and_escaping_names_are_problems(void **state)
{
    (void)state;
    static const entry entries[] = {
        {.name = "../up.litmus", .text = "x"},  {.name = "/root.litmus", .text = "x"},
        {.name = "a/../../m.cat", .text = "x"}, {.name = "link.litmus", .link = "ok..litmus"},
        {.name = "ok..litmus", .text = "ok"},   {0},
    };
    for (packing kind = ZIP; kind <= TAR_GZ; kind++) {
        bundle *files = create(NULL, NULL);
        error_info err;
        assert_true(add_archive(files, kind, entries, &err));
        assert_int_equal(bundle_input_count(files), 4);
        expect_problem(files, 0, "../up.litmus", "..");
        expect_problem(files, 1, "/root.litmus", "absolute");
        expect_problem(files, 2, "link.litmus", "link");
        expect_input(files, 3, "ok..litmus", "ok");
        assert_int_equal(bundle_support_count(files), 0);
        bundle_destroy(files);
    }
}

static void a_cut_archive_is_whole_or_one_problem(void **state)
{
    (void)state;
    static const entry entries[] = {
        {.name = "a.litmus", .text = "first"}, {.name = "b.litmus", .text = "second"}, {0}};
    for (packing kind = ZIP; kind <= TAR_GZ; kind++) {
        packed archive = pack(kind, entries);
        for (size_t size = 0; size < archive.size; size += kind == TAR ? 64 : 1) {
            bundle *files = create(NULL, NULL);
            error_info err;
            assert_true(bundle_add_bytes(files, archive_names[kind], archive.bytes, size, &err));
            if (bundle_input_count(files) == 2) {
                expect_input(files, 1, "b.litmus", "second");
            } else {
                assert_int_equal(bundle_input_count(files), 1);
                expect_problem(files, 0, archive_names[kind], "cannot unpack");
            }
            bundle_destroy(files);
        }
    }
}

static void an_oversized_file_costs_only_itself(void **state)
{
    (void)state;
    static const entry entries[] = {
        {.name = "big.litmus", .zeros = MIB + 1}, {.name = "fits.litmus", .zeros = MIB}, {0}};
    bundle *files = create("max-file-mib", "1");
    error_info err;
    assert_true(add_archive(files, TAR_GZ, entries, &err));
    expect_problem(files, 0, "big.litmus", "max-file-mib");
    assert_int_equal(bundle_input_at(files, 1)->source.size, MIB);
    bundle_destroy(files);
}

static void unpacked_bytes_count_over_all_archives_and_skipped_files(void **state)
{
    (void)state;
    static const entry test[] = {{.name = "a.litmus", .zeros = MIB / 2 + 1}, {0}};
    static const entry other[] = {{.name = "data.bin", .zeros = MIB / 2 + 1}, {0}};
    bundle *files = create("max-unpacked-mib", "1");
    error_info err;
    assert_true(add_archive(files, ZIP, test, &err));
    assert_false(add_archive(files, TAR_GZ, other, &err));
    assert_int_equal(err.code, ERROR_LIMIT);
    assert_non_null(strstr(err.message, "max-unpacked-mib"));
    bundle_destroy(files);
}

static void the_file_after_the_limit_refuses_the_bundle(void **state)
{
    (void)state;
    static const entry entries[] = {
        {.name = "a.litmus", .text = "a"}, {.name = "README", .text = "b"}, {0}};
    bundle *files = create("max-files", "2");
    error_info err;
    assert_true(add_archive(files, ZIP, entries, &err));
    assert_false(bundle_add_bytes(files, "c.litmus", "c", 1, &err));
    assert_int_equal(err.code, ERROR_LIMIT);
    assert_non_null(strstr(err.message, "max-files"));
    bundle_destroy(files);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(named_files_keep_their_order_and_are_never_skipped),
        cmocka_unit_test(archives_give_inputs_in_name_order),
        cmocka_unit_test(links_and_escaping_names_are_problems),
        cmocka_unit_test(a_cut_archive_is_whole_or_one_problem),
        cmocka_unit_test(an_oversized_file_costs_only_itself),
        cmocka_unit_test(unpacked_bytes_count_over_all_archives_and_skipped_files),
        cmocka_unit_test(the_file_after_the_limit_refuses_the_bundle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
