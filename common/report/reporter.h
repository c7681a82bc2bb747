/* A run's report in any format: an opening, a piece for each file in order, and a closing.
 * The command line, its client and the server's /report all write through this. */
#ifndef COMMON_REPORT_REPORTER_H
#define COMMON_REPORT_REPORTER_H

#include "common/report/formats.h"
#include "common/report/text.h"

typedef enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_HERD,
    FORMAT_JUNIT,
    FORMAT_SARIF,
    FORMAT_CSV,
    FORMAT_DOT,
    FORMAT_COUNT
} report_format;

#define REPORT_FORMAT_NAMES "text, json, herd, junit, sarif, csv or dot"

/* An unknown name is an ERROR_USAGE. */
bool report_format_named(const char *name, report_format *format, error_info *err);
const char *report_media_type(report_format format);

typedef enum {
    CHANNEL_REPORT,
    CHANNEL_NOTES,    /* what the format has no place for */
    CHANNEL_DEFERRED, /* for the report, after the last file: JSON's diffs, and JUnit's cases */
    CHANNEL_COUNT
} report_channel;

typedef struct {
    char *texts[CHANNEL_COUNT];
    size_t sizes[CHANNEL_COUNT];
} report_piece;

/* Memory streams, which write into `rendered`. Zeroed, it is ready. */
typedef struct {
    FILE *streams[CHANNEL_COUNT];
    report_piece rendered;
} report_buffers;

void report_buffers_release(report_buffers *buffers);

enum { REPORT_MOST_GATES = 2 };

typedef struct {
    report_format format;
    bool only_differences;         /* as `diff` reports */
    terminal_writer report, notes; /* the second may have no stream */
    report_gate gates[REPORT_MOST_GATES];
    size_t gate_count;
    const char *root; /* as in a sarif_writer */
} report_plan;

typedef struct {
    const char *model;
    error_info error;
} model_mistake;

typedef struct {
    report_plan plan;
    report_totals totals;
    arena *mem;
    FILE *deferred;
    bool has_written[CHANNEL_COUNT];
    LIST(model_mistake) mistakes;
    json_t *laws; /* a list, or NULL while there are none */
    change_log changes;
    omissions omitted;
    uint64_t unexcused[STATUS_COUNT];
    junit_totals junit;
    sarif_writer sarif;
} reporter;

/* Release it even if this fails. It must not move afterwards. */
bool reporter_open(reporter *self, const report_plan *plan, error_info *err);
void reporter_release(reporter *self);

/* Takes the next file. `source` is for quoting, and may be NULL. */
bool reporter_add(reporter *self, const file_report *report, const source_text *source,
                  error_info *err);

/* The same in three steps, where the reporter `is_piecewise` and the file is not skipped. Any
 * thread may render, in any order. The other two need a lock, and pieces are written in order.
 * False if memory is out. */
bool reporter_is_piecewise(const reporter *self);
bool reporter_render(const reporter *self, report_buffers *buffers, const file_report *report,
                     const source_text *source);
bool reporter_count(reporter *self, const file_report *report);
void reporter_write(reporter *self, const report_piece *piece);

/* `models` finds the files of users' models, to quote their mistakes. */
bool reporter_close(reporter *self, const source_finder *models, error_info *err);

/* Once it is closed. */
int reporter_exit_code(const reporter *self);

#endif
