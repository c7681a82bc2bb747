/* Compares results with the rows that apply to them. A row excuses what it states and nothing else,
 * so every finding and false claim of a result needs a row that expects it. */
#include "cli/input/expectations.h"

#include "common/report/text.h"
#include "common/result/status.h"
#include "worker/checker.h"

#include <stdlib.h>
#include <string.h>

/* What the rows say about one result. */
typedef struct {
    bool is_mentioned, expects_false_claim, may_be_cut;
    unsigned expected_kinds;
} expected_result;

typedef struct {
    const file_report *report;
    expected_result *expected;
    change_log *log;
} compared_file;

/* A file that could not be read has no model, so every row about it applies. */
static bool applies(const compared_file *file, const expectation *row, size_t index)
{
    const check_result *result = &file->report->results[index];
    if (!expectations_match_name(row, result->name) ||
        (row->launch && row->launch != file->log->launches.items[index]))
        return false;
    if (row->model_hash)
        return result->model_hash && strcmp(row->model_hash, result->model_hash) == 0;
    return !row->model || !result->model || strcmp(row->model, result->model) == 0;
}

static bool has_race(const check_result *result)
{
    return result_finding_kinds(result) >> FINDING_DATA_RACE & 1;
}

static bool expects_status(const expectation *row, result_status status)
{
    return row->check == EXPECT_STATUS && row->value == status;
}

/* Whether the row is confirmed even by an incomplete search. Finding something confirms a row, and
 * finding nothing does not. */
static bool is_settled(const expectation *row, const check_result *result)
{
    const result_condition *condition = &result->condition;
    if (row->check == EXPECT_RACE)
        return has_race(result);
    if (row->check == EXPECT_KIND)
        return row->value == KIND_UNKNOWN ||
               (row->value == KIND_ALLOWED && condition->positive > 0);
    if (row->check == EXPECT_CONDITION)
        return (condition->quantifier == QUANTIFIER_FORALL ? condition->negative
                                                           : condition->positive) > 0;
    return true;
}

/* NULL if the result is as expected, and otherwise what it is. */
static const char *departure(const expectation *row, const check_result *result)
{
    static const char *const answers[] = {"not settled", "no", "yes"};
    const result_condition *condition = &result->condition;
    bool holds_kind[] = {condition->positive > 0, condition->positive == 0,
                         condition->negative == 0, true};
    if ((row->check == EXPECT_CONDITION || row->check == EXPECT_KIND) && !condition->text)
        return "no condition";
    switch (row->check) {
    case EXPECT_CONDITION:
        return condition->holds == (row->value ? ANSWER_YES : ANSWER_NO)
                   ? NULL
                   : answers[condition->holds];
    case EXPECT_RACE:
        return has_race(result) == row->value ? NULL : answers[ANSWER_NO + has_race(result)];
    case EXPECT_COMPLETE:
        return result_is_complete(result) == row->value
                   ? NULL
                   : answers[ANSWER_NO + result_is_complete(result)];
    case EXPECT_STATUS:
        return result->status == row->value ? NULL : result_status_name(result->status);
    case EXPECT_KIND:
        return holds_kind[row->value] ? NULL : result_observation(condition);
    default:
        return NULL;
    }
}

static bool is_same_model(const check_result *a, const check_result *b)
{
    return a->model && b->model ? strcmp(a->model, b->model) == 0 : a->model == b->model;
}

/* A row that names no kernel is about the whole file, so its kinds of finding may be spread over
 * the file's kernels. They are compared once, at the first result under each model. */
static const char *lacking_findings(const compared_file *file, const expectation *row, size_t index)
{
    const check_result *results = file->report->results;
    unsigned found = result_finding_kinds(&results[index]);
    for (size_t i = 0; !row->name && i < file->report->result_count; i++) {
        if (!is_same_model(&results[i], &results[index]) || !applies(file, row, i))
            continue;
        if (i < index)
            return NULL;
        found |= result_finding_kinds(&results[i]);
    }
    if (!(row->value & ~found))
        return NULL;
    return found ? "other findings" : "no finding";
}

static const char *deviation_from(const compared_file *file, const expectation *row, size_t index)
{
    const check_result *result = &file->report->results[index];
    if (result->status == STATUS_ERROR)
        return expects_status(row, STATUS_ERROR) ? NULL : result->error.message;
    const char *actual =
        row->check == EXPECT_FINDINGS ? lacking_findings(file, row, index) : departure(row, result);
    if (!actual && !result_is_conclusive(result) && !file->expected[index].may_be_cut &&
        !is_settled(row, result))
        return "a search that is not complete";
    return actual;
}

static void note_row(expected_result *expected, const expectation *row)
{
    expected->is_mentioned = true;
    if (expects_status(row, STATUS_FAIL))
        expected->expected_kinds = ~0U;
    else if (row->check == EXPECT_FINDINGS)
        expected->expected_kinds |= row->value;
    else if (row->check == EXPECT_RACE)
        expected->expected_kinds |= row->value << FINDING_DATA_RACE;
    expected->expects_false_claim |= expects_status(row, STATUS_FAIL) ||
                                     row->check == EXPECT_KIND ||
                                     (row->check == EXPECT_CONDITION && !row->value);
    expected->may_be_cut |=
        expects_status(row, STATUS_INCOMPLETE) || (row->check == EXPECT_COMPLETE && !row->value);
}

static void note_unexpected_failures(const compared_file *file, size_t index)
{
    const check_result *result = &file->report->results[index];
    const expected_result *expected = &file->expected[index];
    change entry = change_of_result(CHANGE_NEW, true, file->report, index);
    if (!expected->is_mentioned) {
        changes_add(file->log, entry, "it fails, and no expectation mentions it");
        return;
    }
    for (size_t i = 0; i < result->finding_count; i++) {
        const result_finding *finding = &result->findings[i];
        if (!finding->allowed && !(expected->expected_kinds >> finding->kind & 1))
            changes_add(file->log, change_of_finding(file->report, index, finding),
                        "no row expects %s: %s", result_finding_name(finding->kind),
                        finding->message);
    }
    if (result_has_false_claim(result) && !expected->expects_false_claim)
        changes_add(file->log, change_of_false_claim(file->report, index),
                    "the condition does not hold, and no row expects that");
    if (result_ran_out(result) && !expected->may_be_cut)
        changes_add(file->log, change_of_result(CHANGE_CHANGED, true, file->report, index),
                    "other findings may have been missed: %s", result->limit_detail);
}

/* A row is about a file. It cannot expect a missing compiler, a broken model or a cancelled job. */
static bool is_expected_shortfall(const compared_file *file, size_t index)
{
    const check_result *result = &file->report->results[index];
    if (result->status == STATUS_ERROR)
        return file->expected[index].is_mentioned && result->error.code != ERROR_SYSTEM &&
               !report_is_model_error(result);
    return file->expected[index].may_be_cut && result->limit != LIMIT_CANCELLED;
}

static void compare_result(expectations *all, const compared_file *file, size_t index)
{
    static const char *const subjects[] = {"condition: ", "race: ", "complete: ", "", "", ""};
    for (size_t i = 0; i < all->found.count; i++)
        if (applies(file, all->found.items[i], index))
            note_row(&file->expected[index], all->found.items[i]);
    for (size_t i = 0; i < all->found.count; i++) {
        expectation *row = all->found.items[i];
        if (!applies(file, row, index))
            continue;
        row->is_seen = true;
        const char *actual = deviation_from(file, row, index);
        if (actual)
            changes_add(file->log, change_of_result(CHANGE_CHANGED, true, file->report, index),
                        "%s:%u expects %s%s, and got: %s", row->at.file, row->at.line,
                        subjects[row->check], row->words, actual);
    }
    if (file->report->results[index].status == STATUS_FAIL && !all->excuses_others)
        note_unexpected_failures(file, index);
}

static void note_model(expectations *all, const char *identity, change_log *log)
{
    log->failed |= identity && index_map_add(&all->models_run, all->mem, identity,
                                             strlen(identity)) == NO_INDEX;
}

static void compare_file(void *context, const file_report *report, bool *is_excused,
                         change_log *log)
{
    expectations *all = context;
    compared_file file = {report, calloc(report->result_count, sizeof(expected_result)), log};
    bool ok = file.expected && expectations_find(all, report->results);
    for (size_t i = 0; ok && i < report->result_count; i++) {
        note_model(all, report->results[i].model, log);
        note_model(all, report->results[i].model_hash, log);
        compare_result(all, &file, i);
        is_excused[i] = is_expected_shortfall(&file, i);
    }
    log->failed |= !ok;
    free(file.expected);
}

static bool is_for_other_model(const expectations *all, const expectation *row)
{
    const char *model = row->model_hash ? row->model_hash : row->model;
    return !row->is_seen && model &&
           index_map_find(&all->models_run, model, strlen(model)) == NO_INDEX;
}

/* Reports the rows that matched no result. One for a model that was not run is ignored, unless the
 * model is unknown, and so perhaps misspelt, or every row would be ignored. */
static void finish(void *context, change_log *log)
{
    const expectations *all = context;
    size_t relevant = 0;
    for (size_t i = 0; i < all->rows.count; i++) {
        const expectation *row = &all->rows.items[i];
        bool is_other = is_for_other_model(all, row);
        if (is_other && (row->model_hash || checker_has_model(row->model)))
            continue;
        relevant++;
        if (!row->is_seen)
            changes_add(log,
                        (change){CHANGE_MISSING, true, row->file ? row->file : row->name, row->name,
                                 row->model, .at = row->at,
                                 .launch = row->launch ? row->launch : 1},
                        "%s",
                        is_other ? "this model was not run, and is no built-in one or .cat file"
                                 : "a verdict is expected, and this run has none");
    }
    if (relevant == 0)
        changes_add(log, (change){CHANGE_MISSING, true, all->rows.items->at.file, .launch = 1},
                    "every row is for a model that was not run; choose it with --model");
}

report_gate expectations_gate(expectations *all)
{
    return (report_gate){all, compare_file, finish};
}
