/* The report formats on results built by hand, for what real tests seldom produce. */
#include "common/report/herd.h"
#include "common/report/terminal.h"
#include "common/result/status.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { ROOM = 1024 };

/* The caller frees the result. */
static char *quote(const char *text, uint32_t line, uint32_t column)
{
    char *written = calloc(ROOM, 1);
    source_text source = {"t", text, strlen(text)};
    terminal_writer terminal = {fmemopen(written, ROOM, "w"), false, &source};
    terminal_quote(&terminal, (source_pos){"t", line, column}, NULL);
    fclose(terminal.out);
    return written;
}

static void the_caret_stands_under_its_character(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        uint32_t line, column;
        const char *expected;
    } cases[] = {
        {"a\r\nb x\r\n", 2, 3, "    2 | b x\n      |   ^\n"},
        {"a\rb x\rc", 2, 3, "    2 | b x\n      |   ^\n"},
        {"\xef\xbb\xbfx", 1, 1, "    1 | x\n      | ^\n"},
        {"a\tx", 1, 3, "    1 | a       x\n      |         ^\n"},
        {"é漢x", 1, 3, "    1 | é漢x\n      |    ^\n"},
        {"\033[2J\xe9\xc2\x9bx", 1, 7, "    1 | ?[2J??x\n      |       ^\n"},
        {"ab", 1, 3, "    1 | ab\n      |   ^\n"},
        {"ab\n", 2, 1, "    2 | \n      | ^\n"},
        {"ab", 2, 1, ""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char *written = quote(cases[i].text, cases[i].line, cases[i].column);
        assert_string_equal(written, cases[i].expected);
        free(written);
    }
}

static void a_long_line_is_cut_around_the_caret(void **state)
{
    (void)state;
    char text[2001] = "";
    memset(text, 'a', 2000);
    text[999] = 'x';
    char *written = quote(text, 1, 1000);
    const char *second_line = strchr(written, '\n') + 1;
    assert_true(second_line - written < 200);
    assert_int_equal(strchr(written, 'x') - written, strchr(written, '^') - second_line);
    free(written);
}

static check_result sample_result(void)
{
    static const result_term terms[] = {
        {"0:r0", true, NULL}, {"0:p", true, "x"}, {"x", false, NULL}, {"y[1]", false, NULL}};
    static const int64_t values[] = {INT64_MIN, 0, 2, -1};
    static const result_outcome outcome = {values, 3, false};
    return (check_result){
        .file = "t.litmus",
        .name = "T.litmus",
        .covered = COVERS_ALL,
        .condition = {.quantifier = QUANTIFIER_NOT_EXISTS, .text = "[x]=1", .negative = 3},
        .seconds = 1.046,
        .terms = terms,
        .term_count = 4,
        .outcomes = &outcome,
        .outcome_count = 1,
    };
}

/* The caller frees the result. */
static char *herd_block(const check_result *result)
{
    char *written = calloc(ROOM, 1);
    FILE *out = fmemopen(written, ROOM, "w");
    bool has_block = report_herd(out, result);
    fclose(out);
    assert_int_equal(has_block, written[0] != '\0');
    return written;
}

static void a_herd_block_has_every_line_in_order(void **state)
{
    (void)state;
    static const result_finding findings[] = {
        {.kind = FINDING_FLAG, .name = "b"},
        {.kind = FINDING_DATA_RACE, .name = "Dr", .undefined = true},
        {.kind = FINDING_FLAG, .name = "a"},
        {.kind = FINDING_FLAG, .name = "b"},
    };
    check_result result = sample_result();
    result.findings = findings;
    result.finding_count = 4;
    char *written = herd_block(&result);
    assert_string_equal(written, "Test T Forbidden\n"
                                 "States 1\n"
                                 "0:r0=-9223372036854775808; 0:p=x; [x]=2; y[1]=-1;\n"
                                 "Undef\n"
                                 "Witnesses\n"
                                 "Positive: 3 Negative: 0\n"
                                 "Flag *undef*\n"
                                 "Flag a\n"
                                 "Flag b\n"
                                 "Condition ~exists ([x]=1)\n"
                                 "Observation T Never 0 3\n"
                                 "Time T 1.05\n"
                                 "Hash=NOHASH\n"
                                 "\n");
    free(written);
}

static void a_cut_search_never_gives_a_plain_herd_block(void **state)
{
    (void)state;
    static const limit_kind limits[] = {LIMIT_BOUND, LIMIT_TIMEOUT, LIMIT_MEMORY};
    check_result result = sample_result();
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        result_set_limit(&result, limits[i], "");
        char *written = herd_block(&result);
        if (i == 0)
            assert_non_null(strstr(written, "\nLoop Ok\n"));
        else
            assert_string_equal(written, "");
        free(written);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_caret_stands_under_its_character),
        cmocka_unit_test(a_long_line_is_cut_around_the_caret),
        cmocka_unit_test(a_herd_block_has_every_line_in_order),
        cmocka_unit_test(a_cut_search_never_gives_a_plain_herd_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
