/* Expected verdicts, from herd's kinds files and from tables. */
#ifndef CLI_INPUT_EXPECTATIONS_H
#define CLI_INPUT_EXPECTATIONS_H

#include "common/base/index_map.h"
#include "common/result/changes.h"

typedef enum {
    EXPECT_CONDITION,
    EXPECT_RACE,
    EXPECT_COMPLETE,
    EXPECT_STATUS,
    EXPECT_FINDINGS,
    EXPECT_KIND
} expectation_check;
typedef enum { KIND_ALLOWED, KIND_FORBIDDEN, KIND_REQUIRED, KIND_UNKNOWN } herd_kind;

typedef struct {
    source_pos at;
    const char *file, *name, *model; /* each may be NULL for any; `file` is as it was written */
    const char *model_hash;          /* of a user's model, which goes by this and not by its name */
    expectation_check check;
    unsigned value; /* a boolean, a status, a set of kinds of finding, or a herd_kind */
    const char *words;
    const char *path; /* `file` as seen from the working folder */
    uint32_t launch;  /* its number, or 0 for any */
    bool is_seen;
    size_t last_search; /* that found it, since two keys can lead to one row */
} expectation;

typedef struct {
    uint32_t row, next;
} expectation_link;

/* Start with `mem`, `folder` and `models` set. */
typedef struct {
    arena *mem;
    const char *folder; /* the working one, absolute */
    const source_finder *models;
    bool excuses_others; /* a failure that no row covers is left to a baseline */
    LIST(expectation) rows;
    index_map keys;             /* absolute paths, and tests' names */
    LIST(uint32_t) first_links; /* for each key */
    LIST(expectation_link) links;
    LIST(expectation *) found; /* by the last search */
    size_t searches;
    index_map models_run; /* their names and hashes */
} expectations;

/* expectations_read.c */
bool expectations_read(expectations *all, const source_text *source, error_info *err);

/* expectations.c. These two are false if memory is out. The second leaves in `found` the rows about
 * the result's file. */
bool expectations_add(expectations *all, expectation row);
bool expectations_find(expectations *all, const check_result *result);
bool expectations_match_name(const expectation *row, const char *name);

/* expectations_compare.c */
report_gate expectations_gate(expectations *all);

#endif
