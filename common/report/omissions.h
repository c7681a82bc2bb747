/* What a run left unchecked: the files that it skipped, and each --kernel, --exclude and
 * kernel's --requires that matched nothing. A pattern is unmatched only if no file matches it, so
 * it belongs to the run and to no result. */
#ifndef COMMON_REPORT_OMISSIONS_H
#define COMMON_REPORT_OMISSIONS_H

#include "common/options/options.h"
#include "common/report/terminal.h"

typedef struct {
    option_text option; /* TEXT_KERNEL, TEXT_EXCLUDE or TEXT_REQUIRES */
    const char *text;
    const char *section; /* the one in which it must match, or NULL for the whole run */
    bool is_open, has_matched;
} selector;

typedef struct {
    terminal_severity severity;
    const char *message;
} run_notice;

/* Start with `mem` set. Running out of memory sticks in `failed`. */
typedef struct {
    arena *mem;
    LIST(skipped_file) skipped;
    LIST(selector) selectors;
    LIST(run_notice) notices; /* once it is closed */
    size_t error_count;       /* among them */
    bool was_cancelled, failed;
} omissions;

/* Ends the section whose selectors were added last. */
void omissions_end_section(omissions *self);

/* Takes any option of a check by its name, and keeps it if it is a selector. */
void omissions_add_option(omissions *self, const char *name, const char *value,
                          const char *section);

/* Adds the options of a server's job, as selectors for the whole run. */
void omissions_add_job(omissions *self, const json_t *job);

/* Files that are skipped must come in order. */
void omissions_note_file(omissions *self, const file_report *report);

void omissions_close(omissions *self, bool has_results);

/* An object with the lists `skipped_files`, `errors` and `warnings`, each unless it is empty. The
 * caller owns it; NULL if memory is out. */
json_t *omissions_to_json(const omissions *self);

void omissions_write_skipped(const terminal_writer *terminal, const omissions *self);
void omissions_write_notices(const terminal_writer *terminal, const omissions *self);

#endif
