#include "common/result/baseline.h"

#include "common/base/index_map.h"
#include "common/result/abridged.h"
#include "common/result/status.h"

#include <limits.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *finding_id, *message;
    finding_kind kind;
    source_pos at;
    bool is_seen;
} known_finding;

typedef struct known_result {
    const char *file, *name, *model, *model_hash;
    result_status status;
    bool is_conclusive, has_false_claim, ran_out, was_cancelled, is_seen;
    uint32_t launch;
    result_answer holds;
    baseline_outcomes outcomes;
    LIST(known_finding) findings; /* but for allowed ones */
    bool has_proof, needs_contract;
    unsigned proved;               /* kinds of finding */
    LIST(const char *) conditions; /* that its proof requires */
    uint32_t next;                 /* of the same file and name, or NO_INDEX */
} known_result;

typedef struct {
    uint32_t first, last;
} chain;

struct baseline {
    bool (*is_built_in)(const char *model);
    arena *mem;
    LIST(known_result) results;
    index_map keys;
    LIST(chain) chains; /* for each key */
    launch_counter counter;
    bool failed;
};

baseline *baseline_create(bool (*is_built_in)(const char *model), arena *mem)
{
    baseline *base = ARENA_NEW(mem, baseline, 1);
    if (base)
        *base = (baseline){is_built_in, mem};
    return base;
}

/* The key of a result: its normalised path, so that `./a.cl` is `a.cl`, and its name. */
static size_t key_of(const check_result *result, char key[2 * PATH_MAX])
{
    snprintf(key, PATH_MAX, "%s", result->file);
    source_normalize_path(key);
    char *name = strchr(key, '\0') + 1;
    snprintf(name, PATH_MAX, "%s", result->name ? result->name : "");
    return (size_t)(strchr(name, '\0') - key);
}

static uint64_t hash_of(const void *bytes, size_t size, uint64_t seed)
{
    uint64_t key[crypto_shorthash_KEYBYTES / sizeof(uint64_t)] = {seed};
    uint64_t hash = 0;
    crypto_shorthash((uint8_t *)&hash, bytes, size, (const uint8_t *)key);
    return hash;
}

static uint64_t hash_term(const result_term *term, int64_t bits)
{
    numeral_text number = numeral_spell(term->format, bits);
    const char *value = term->address_of ? term->address_of : number.text;
    return hash_of(value, strlen(value), hash_of(term->name, strlen(term->name), 0));
}

/* Outcomes are hashed by their spelling, which is the same in the checker and in JSON. The hashes
 * are added up, since a tool may have sorted the JSON's members. Only the terms that differ from
 * the previous outcome are hashed again. */
void baseline_add_outcomes(void *outcomes, const check_result *slice)
{
    baseline_outcomes *all = outcomes;
    uint64_t state = 0;
    for (size_t i = 0; i < slice->outcome_count; i++) {
        const int64_t *values = slice->outcomes[i].values;
        const int64_t *before = i > 0 ? slice->outcomes[i - 1].values : NULL;
        for (size_t k = 0; k < slice->term_count; k++)
            if (!before || before[k] != values[k])
                state += hash_term(&slice->terms[k], values[k]) -
                         (before ? hash_term(&slice->terms[k], before[k]) : 0);
        all->hash += hash_of(&state, sizeof state, 0);
    }
    all->count += slice->outcome_count;
}

static baseline_outcomes outcomes_of(const check_result *result)
{
    baseline_outcomes all = {0};
    whole_visit_outcomes(result, baseline_add_outcomes, &all);
    return all;
}

static result_answer answer_of(const check_result *result)
{
    return result->condition.text ? result->condition.holds : ANSWER_UNKNOWN;
}

/* A result that was stored before there were fingerprints has only its message to go by. */
static const char *finding_id_of(const result_finding *finding)
{
    return finding->finding_id ? finding->finding_id : finding->message;
}

static int compare_findings(const void *left, const void *right)
{
    return strcmp(((const known_finding *)left)->finding_id,
                  ((const known_finding *)right)->finding_id);
}

static void keep_proof(baseline *base, known_result *known, const check_result *result)
{
    known->has_proof = true;
    known->needs_contract = result_needs_contract(result);
    known->proved = result->proof->kinds;
    for (size_t i = 0; i < result->proof->require_count; i++) {
        const char *text = arena_keep(base->mem, result->proof->requires[i].text, &base->failed);
        base->failed |= !LIST_ADD(base->mem, known->conditions, text);
    }
}

bool baseline_add(baseline *base, const check_result *result)
{
    return baseline_add_with(base, result, outcomes_of(result));
}

bool baseline_add_with(baseline *base, const check_result *result, baseline_outcomes outcomes)
{
    known_result known = {arena_keep(base->mem, result->file, &base->failed),
                          arena_keep(base->mem, result->name, &base->failed),
                          arena_keep(base->mem, result->model, &base->failed),
                          arena_keep(base->mem, result->model_hash, &base->failed),
                          result->status,
                          result_is_conclusive(result),
                          result_has_false_claim(result),
                          result_ran_out(result),
                          result->limit == LIMIT_CANCELLED,
                          .holds = answer_of(result),
                          .outcomes = outcomes,
                          .next = NO_INDEX};
    known.launch =
        launch_number_next(&base->counter, base->mem, result->file, result->name, result->model);
    base->failed |= known.launch == 0;
    if (result->proof)
        keep_proof(base, &known, result);
    for (size_t i = 0; i < result->finding_count; i++) {
        const result_finding *finding = &result->findings[i];
        known_finding kept = {arena_keep(base->mem, finding_id_of(finding), &base->failed),
                              arena_keep(base->mem, finding->message, &base->failed), finding->kind,
                              finding->accesses[0].at};
        kept.at.file = arena_keep(base->mem, kept.at.file, &base->failed);
        base->failed |= !finding->allowed && !LIST_ADD(base->mem, known.findings, kept);
    }
    char key[2 * PATH_MAX];
    uint32_t index = (uint32_t)base->results.count;
    uint32_t number = index_map_add(&base->keys, base->mem, key, key_of(result, key));
    if (base->failed || number == NO_INDEX || !LIST_ADD(base->mem, base->results, known))
        return false;
    if (known.findings.count > 1)
        qsort(known.findings.items, known.findings.count, sizeof(known_finding), compare_findings);
    if (number == base->chains.count)
        return LIST_ADD(base->mem, base->chains, (chain){index, index});
    base->results.items[base->chains.items[number].last].next = index;
    base->chains.items[number].last = index;
    return true;
}

static bool are_equal(const char *left, const char *right)
{
    return left && right ? strcmp(left, right) == 0 : left == right;
}

/* A file that could not be read, or a model with a mistake, leaves no hash. */
static bool is_same_model(const baseline *base, const known_result *known,
                          const check_result *result)
{
    if (known->model_hash && result->model_hash &&
        strcmp(known->model_hash, result->model_hash) == 0)
        return true;
    return are_equal(known->model, result->model) &&
           (!known->model_hash || !result->model_hash || base->is_built_in(result->model));
}

static uint32_t first_with_key(const baseline *base, const check_result *result)
{
    char key[2 * PATH_MAX];
    uint32_t number = index_map_find(&base->keys, key, key_of(result, key));
    return number == NO_INDEX ? NO_INDEX : base->chains.items[number].first;
}

/* A cancelled job has a nameless placeholder for each file that it did not check. That matches none
 * of the file's real results, but it is not missing, since this run has the file. */
static void dismiss_stand_ins(const baseline *base, const char *file)
{
    for (uint32_t at = first_with_key(base, &(check_result){file}); at != NO_INDEX;
         at = base->results.items[at].next)
        base->results.items[at].is_seen |= base->results.items[at].was_cancelled;
}

static known_result *find_unseen(const baseline *base, const check_result *result)
{
    for (uint32_t at = first_with_key(base, result); at != NO_INDEX;
         at = base->results.items[at].next)
        if (!base->results.items[at].is_seen &&
            is_same_model(base, &base->results.items[at], result))
            return &base->results.items[at];
    return NULL;
}

static void note_new_findings(known_result *known, const file_report *report, size_t index,
                              change_log *log)
{
    const check_result *result = &report->results[index];
    for (size_t i = 0; i < result->finding_count; i++) {
        const result_finding *finding = &result->findings[i];
        known_finding wanted = {finding_id_of(finding)};
        known_finding *match = known->findings.count
                                   ? bsearch(&wanted, known->findings.items, known->findings.count,
                                             sizeof wanted, compare_findings)
                                   : NULL;
        if (match)
            match->is_seen = true;
        else if (!finding->allowed)
            changes_add(log, change_of_finding(report, index, finding), "%s", finding->message);
    }
    if (result_has_false_claim(result) && !known->has_false_claim)
        changes_add(log, change_of_false_claim(report, index), "the condition does not hold");
}

/* Only a complete search shows that something is gone. */
static void note_fixes(const known_result *known, const file_report *report, size_t index,
                       change_log *log)
{
    const check_result *result = &report->results[index];
    change entry = change_of_result(CHANGE_FIXED, false, report, index);
    if (known->has_false_claim && !result_has_false_claim(result))
        changes_add(log, entry, "the condition no longer fails");
    if (!known->is_conclusive && known->status != STATUS_FAIL)
        changes_add(log, entry, "it was %s, and is now complete",
                    known->status == STATUS_ERROR ? "an error" : "incomplete");
    for (size_t i = 0; i < known->findings.count; i++) {
        const known_finding *finding = &known->findings.items[i];
        entry.at = finding->at;
        entry.finding = result_finding_name(finding->kind);
        entry.finding_id = finding->finding_id;
        if (!finding->is_seen)
            changes_add(log, entry, "%s", finding->message);
    }
}

static void note_shortfall(change entry, const check_result *result, const char *lead,
                           change_log *log)
{
    bool is_error = result->status == STATUS_ERROR;
    entry.at = is_error ? result->error.at : NO_POS;
    changes_add(log, entry, "%s %s: %s", lead, is_error ? "an error" : "incomplete",
                is_error ? result->error.message : result->limit_detail);
}

static void note_outcomes(change entry, size_t count, size_t known_count, change_log *log)
{
    if (count == known_count)
        changes_add(log, entry, "it has other outcomes: %zu, as before, but not the same", count);
    else
        changes_add(log, entry, "it has other outcomes: %zu, where there were %zu", count,
                    known_count);
}

static bool was_required(const known_result *known, const char *condition)
{
    for (size_t i = 0; i < known->conditions.count; i++)
        if (strcmp(known->conditions.items[i], condition) == 0)
            return true;
    return false;
}

static bool is_required(const result_proof *proof, const char *condition)
{
    for (size_t i = 0; i < proof->require_count; i++)
        if (strcmp(proof->requires[i].text, condition) == 0)
            return true;
    return false;
}

/* A contract asks more of the host than a `pass` did, and tells more than any other `incomplete`.
 */
static void note_contract(const known_result *known, const result_proof *proof, change entry,
                          change_log *log)
{
    entry.is_deviation = known->status != STATUS_INCOMPLETE || known->needs_contract;
    for (size_t i = 0; i < proof->require_count; i++) {
        entry.at = proof->requires[i].at;
        if (!known->needs_contract || !was_required(known, proof->requires[i].text))
            changes_add(log, entry, "%s `%s`",
                        known->needs_contract ? "its contract now also requires"
                                              : "it is now proved only if the host keeps",
                        proof->requires[i].text);
    }
    entry.kind = CHANGE_FIXED;
    entry.is_deviation = false;
    entry.at = proof->kernel_at;
    for (size_t i = 0; known->needs_contract && i < known->conditions.count; i++)
        if (!is_required(proof, known->conditions.items[i]))
            changes_add(log, entry, "its contract no longer requires `%s`",
                        known->conditions.items[i]);
}

/* A run with fewer `checks` may pass, and still show less than the baseline did. */
static void note_lost_kinds(const known_result *known, const result_proof *proof, change entry,
                            change_log *log)
{
    entry.at = proof->kernel_at;
    for (finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
        if ((known->proved & ~proof->kinds) >> kind & 1)
            changes_add(log, entry, "it is no longer proved free of %s", result_finding_name(kind));
}

static void compare(known_result *known, const file_report *report, size_t index, change_log *log)
{
    const check_result *result = &report->results[index];
    change changed = change_of_result(CHANGE_CHANGED, true, report, index);
    known->is_seen = true;
    note_new_findings(known, report, index, log);
    if (known->was_cancelled && result->limit == LIMIT_CANCELLED) {
        changed.is_deviation = false;
        changes_add(log, changed,
                    "it cannot be compared: both jobs were cancelled before it was checked");
        return;
    }
    if (result->proof && result->status != STATUS_FAIL)
        note_lost_kinds(known, result->proof, changed, log);
    if (result_needs_contract(result) && result->status != STATUS_FAIL) {
        note_contract(known, result->proof, changed, log);
        return;
    }
    if (!result_is_conclusive(result)) {
        if (known->is_conclusive || result->limit == LIMIT_CANCELLED ||
            (known->needs_contract && result->status != STATUS_FAIL) ||
            (result_ran_out(result) && !known->ran_out) ||
            (result->status != known->status && result->status != STATUS_FAIL))
            note_shortfall(changed, result, "it is now", log);
        return;
    }
    size_t before = log->list.count;
    note_fixes(known, report, index, log);
    /* A fix is meant to change the outcomes. */
    changed.is_deviation = log->list.count == before;
    /* A proof needs no execution, so it may lack the one outcome of a kernel that has no terms. */
    bool has_outcomes = result->term_count > 0 || !(result->proof || known->has_proof);
    if (known->is_conclusive && has_outcomes && outcomes_of(result).hash != known->outcomes.hash)
        note_outcomes(changed, result_count_outcomes(result), known->outcomes.count, log);
    else if (known->is_conclusive && known->holds != answer_of(result))
        changes_add(log, changed, "the condition has another answer");
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is a report_gate's
static void judge(void *context, const file_report *report, bool *is_excused, change_log *log)
{
    (void)is_excused;
    for (size_t i = 0; i < report->result_count; i++) {
        const check_result *result = &report->results[i];
        known_result *known = find_unseen(context, result);
        if (known)
            compare(known, report, i, log);
        else if (result->status == STATUS_PASS)
            changes_add(log, change_of_result(CHANGE_ADDED, false, report, i), "it passes");
        else if (result->status == STATUS_FAIL)
            note_new_findings(&(known_result){0}, report, i, log);
        else
            note_shortfall(change_of_result(CHANGE_NEW, true, report, i), result, "it is", log);
    }
    if (report->result_count > 0)
        dismiss_stand_ins(context, report->results[0].file);
}

static void finish(void *context, change_log *log)
{
    const baseline *base = context;
    for (size_t i = 0; i < base->results.count; i++) {
        const known_result *known = &base->results.items[i];
        /* A file that could not be read had no name to go missing. */
        bool was_unread = known->status == STATUS_ERROR && !known->name;
        if (!known->is_seen)
            changes_add(log,
                        (change){was_unread ? CHANGE_FIXED : CHANGE_MISSING, !was_unread,
                                 known->file, known->name, known->model, .launch = known->launch},
                        "%s",
                        was_unread ? "its error is gone"
                                   : "the baseline has this result, and this run does not");
    }
}

report_gate baseline_gate(baseline *base)
{
    return (report_gate){base, judge, finish};
}
