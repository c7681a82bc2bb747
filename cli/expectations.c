#include "cli/expectations.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static size_t path_key(const expectations *all, const char *path, char key[PATH_MAX])
{
    snprintf(key, PATH_MAX, "%s/%s", path[0] == '/' ? "" : all->folder, path);
    source_normalize_path(key);
    return strlen(key);
}

static size_t member_key(const char *path, char key[PATH_MAX])
{
    snprintf(key, PATH_MAX, "=%s", path);
    return strlen(key);
}

/* It starts with a space, as no absolute path does. herd drops a title's `.litmus`. */
static size_t name_key(const char *name, char key[PATH_MAX])
{
    snprintf(key, PATH_MAX, " %s", name);
    return strlen(key) - (source_has_extension(key, ".litmus") ? strlen(".litmus") : 0);
}

static bool link_row(expectations *all, const char *key, size_t size)
{
    uint32_t index = index_map_add(&all->keys, all->mem, key, size);
    if (index == NO_INDEX ||
        (index == all->first_links.count && !LIST_ADD(all->mem, all->first_links, NO_INDEX)))
        return false;
    expectation_link link = {(uint32_t)all->rows.count, all->first_links.items[index]};
    all->first_links.items[index] = (uint32_t)all->links.count;
    return LIST_ADD(all->mem, all->links, link);
}

bool expectations_add(expectations *all, expectation row, const char *path)
{
    char key[PATH_MAX];
    /* A file in an archive goes by its path in there, wherever the table is. */
    bool ok = path ? link_row(all, key, path_key(all, path, key)) &&
                         link_row(all, key, member_key(row.file, key))
                   : link_row(all, key, name_key(row.name, key));
    return ok && LIST_ADD(all->mem, all->rows, row);
}

static bool has_name(const expectation *row, const check_result *result)
{
    char wanted[PATH_MAX];
    char actual[PATH_MAX];
    size_t size = row->name ? name_key(row->name, wanted) : 0;
    return !row->name || (result->name && name_key(result->name, actual) == size &&
                          memcmp(wanted, actual, size) == 0);
}

/* A file that could not be read has no model, and so is held against every row about it. */
static bool applies(const expectation *row, const check_result *result)
{
    if (!has_name(row, result))
        return false;
    if (row->model_hash)
        return result->model_hash && strcmp(row->model_hash, result->model_hash) == 0;
    return !row->model || !result->model || strcmp(row->model, result->model) == 0;
}

static bool has_race(const check_result *result)
{
    return result_finding_kinds(result) >> FINDING_DATA_RACE & 1;
}

/* Something that was found stands even if the search was cut. That nothing was found does not. */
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
    switch (row->check) {
    case EXPECT_CONDITION:
        if (!condition->text)
            return "no condition";
        return condition->holds == (row->value ? ANSWER_YES : ANSWER_NO)
                   ? NULL
                   : answers[condition->holds];
    case EXPECT_RACE:
        return has_race(result) == row->value ? NULL : answers[ANSWER_NO + has_race(result)];
    case EXPECT_COMPLETE:
        return result->complete == row->value ? NULL : answers[ANSWER_NO + result->complete];
    case EXPECT_STATUS:
        return result->status == row->value ? NULL : result_status_name(result->status);
    case EXPECT_KIND:
        return holds_kind[row->value] ? NULL : result_observation(condition);
    default:
        return NULL;
    }
}

typedef struct {
    const file_report *report;
    bool *is_covered, *may_be_cut;
    change_log *log;
} hearing;

static void deviate(const hearing *case_of, const expectation *row, size_t index,
                    const char *actual)
{
    static const char *const subjects[] = {"condition: ", "race: ", "complete: ", "", "", ""};
    changes_add(case_of->log, change_of_result(CHANGE_CHANGED, true, case_of->report, index),
                "%s:%u expects %s%s, and got: %s", row->at.file, row->at.line, subjects[row->check],
                row->words, actual);
}

/* The kinds of finding that a row lists may be spread over a file's kernels. */
static void judge_row(const hearing *case_of, expectation *row)
{
    unsigned found = 0;
    size_t first = SIZE_MAX;
    for (size_t i = 0; i < case_of->report->result_count; i++) {
        const check_result *result = &case_of->report->results[i];
        if (!applies(row, result))
            continue;
        row->is_seen = case_of->is_covered[i] = true;
        first = first < i ? first : i;
        found |= result_finding_kinds(result);
        const char *actual = departure(row, result);
        if (result->status == STATUS_ERROR && (row->check != EXPECT_STATUS || actual))
            actual = result->error.message;
        else if (!actual && !result_is_conclusive(result) && !case_of->may_be_cut[i] &&
                 !is_settled(row, result))
            actual = "a search that is not complete";
        if (actual)
            deviate(case_of, row, i, actual);
    }
    if (row->check == EXPECT_FINDINGS && first != SIZE_MAX && (row->value & ~found))
        deviate(case_of, row, first, found ? "other findings" : "no finding");
}

static void note_leave_to_be_cut(const hearing *case_of, expectation *row)
{
    bool allows = (row->check == EXPECT_COMPLETE && !row->value) ||
                  (row->check == EXPECT_STATUS && row->value == STATUS_INCOMPLETE);
    for (size_t i = 0; allows && i < case_of->report->result_count; i++)
        case_of->may_be_cut[i] |= applies(row, &case_of->report->results[i]);
}

static bool visit_rows(expectations *all, const hearing *case_of, const char *key, size_t size)
{
    uint32_t index = index_map_find(&all->keys, key, size);
    for (int pass = 0; index != NO_INDEX && pass < 2; pass++)
        for (uint32_t at = all->first_links.items[index]; at != NO_INDEX;
             at = all->links.items[at].next)
            (pass ? judge_row : note_leave_to_be_cut)(case_of,
                                                      &all->rows.items[all->links.items[at].row]);
    return index != NO_INDEX;
}

static void note_model(expectations *all, const char *identity, change_log *log)
{
    log->failed |= identity && index_map_add(&all->models_run, all->mem, identity,
                                             strlen(identity)) == NO_INDEX;
}

static void judge(void *context, const file_report *report, bool *is_excused, change_log *log)
{
    expectations *all = context;
    hearing case_of = {report, NULL, calloc(report->result_count + 1, sizeof(bool)), log};
    case_of.is_covered = is_excused;
    log->failed |= !case_of.may_be_cut;
    if (case_of.may_be_cut && report->result_count > 0) {
        char key[PATH_MAX];
        const check_result *first = report->results;
        bool is_listed = visit_rows(all, &case_of, key, path_key(all, first->file, key)) ||
                         visit_rows(all, &case_of, key, member_key(first->file, key));
        is_listed |= first->name && visit_rows(all, &case_of, key, name_key(first->name, key));
        for (size_t i = 0; i < report->result_count; i++) {
            note_model(all, report->results[i].model, log);
            note_model(all, report->results[i].model_hash, log);
            if (!is_listed && !all->excuses_others && report->results[i].status == STATUS_FAIL)
                changes_add(log, change_of_result(CHANGE_NEW, true, report, i),
                            "it fails, and no expectation mentions it");
        }
    }
    free(case_of.may_be_cut);
}

/* Rows for models that were not run are no concern of this run, unless that is all of them. */
static void finish(void *context, change_log *log)
{
    const expectations *all = context;
    size_t relevant = 0;
    for (size_t i = 0; i < all->rows.count; i++) {
        const expectation *row = &all->rows.items[i];
        const char *model = row->model_hash ? row->model_hash : row->model;
        if (!row->is_seen && model &&
            index_map_find(&all->models_run, model, strlen(model)) == NO_INDEX)
            continue;
        relevant++;
        if (!row->is_seen)
            changes_add(log,
                        (change){CHANGE_MISSING, true, row->file ? row->file : row->name, row->name,
                                 row->model, .at = row->at},
                        "a verdict is expected, and this run has none");
    }
    if (relevant == 0)
        changes_add(log, (change){CHANGE_MISSING, true, all->rows.items->at.file},
                    "every row is for a model that was not run; choose it with --model");
}

report_gate expectations_gate(expectations *all)
{
    return (report_gate){all, judge, finish};
}
