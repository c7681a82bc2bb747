/* How a run departs from a baseline, or from the verdicts that were expected. */
#ifndef COMMON_RESULT_CHANGES_H
#define COMMON_RESULT_CHANGES_H

#include "common/result/launch_numbers.h"
#include "common/result/result.h"

typedef enum {
    CHANGE_NEW, /* a finding, or a result that is no pass */
    CHANGE_FIXED,
    CHANGE_CHANGED, /* a verdict, or the outcomes */
    CHANGE_MISSING,
    CHANGE_ADDED, /* a result that passes */
    CHANGE_KIND_COUNT
} change_kind;

typedef struct {
    change_kind kind;
    bool is_deviation;
    const char *file, *name, *model; /* the last two may be NULL */
    const char *message;
    source_pos at;
    const char *finding, *finding_id; /* a finding's kind; both NULL if it is about none */
    size_t result;                    /* its index in the file's report, unless it is missing */
    uint32_t launch; /* its number; if it is left 0, the log takes that of `result` */
} change;

/* Start with `mem` set. Running out of memory sticks in `failed`. */
typedef struct {
    arena *mem;
    LIST(change) list;
    size_t deviations;
    launch_counter counter;
    LIST(uint32_t) launches; /* the number of each result of the current file */
    bool failed;
} change_log;

/* Numbers the results of the next file, before any gate judges it. False if memory is out. */
bool changes_start_file(change_log *log, const file_report *report);

/* Copies every string. */
void changes_add(change_log *log, change entry, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A change that concerns a whole result. */
change change_of_result(change_kind kind, bool is_deviation, const file_report *report,
                        size_t index);

/* A failure that is new. */
change change_of_finding(const file_report *report, size_t index, const result_finding *finding);
change change_of_false_claim(const file_report *report, size_t index);

const char *change_kind_name(change_kind kind);

/* {"deviations", "new": [], "fixed": [], ...}. The caller owns it; NULL if memory is out. */
json_t *changes_to_json(const change_log *log);

/* A baseline or a table of expectations, with which a run is compared. */
typedef struct {
    void *context;
    /* Gets the files that have results, in order. It sets `is_excused` for a result whose `error`
     * or `incomplete` is as it should be. */
    void (*judge)(void *context, const file_report *report, bool *is_excused, change_log *log);
    void (*finish)(void *context, change_log *log);
} report_gate;

#endif
