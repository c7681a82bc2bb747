/* A run's report in the format asked for: an opening, a piece for each file, and a closing. */
#ifndef CLI_RENDER_H
#define CLI_RENDER_H

#include "cli/request.h"
#include "common/report_text.h"

typedef enum {
    CHANNEL_REPORT,   /* for stdout */
    CHANNEL_NOTES,    /* for stderr: what the format has no place for */
    CHANNEL_DEFERRED, /* for stdout after the last file: JSON's diffs */
    CHANNEL_COUNT
} render_channel;

typedef struct {
    const request *asked;
    report_pen report, notes; /* on stdout and stderr */
    FILE *deferred;           /* a temporary file, or NULL if there is nothing to defer */
} renderer;

/* After a success, call render_release in the end. */
bool render_open(renderer *render, const request *asked, error_info *err);
void render_release(renderer *render);

/* Writes one file's piece to `streams` and nowhere else, so any thread may call it. False if memory
 * is out. */
bool render_file(const renderer *render, FILE *const streams[CHANNEL_COUNT],
                 const file_report *report, const source_text *source);

/* Each piece of a report or of its diffs starts with a separator, which the first must drop. */
size_t render_separator_size(const renderer *render);

/* Shows the mistake in a model, which render_file leaves out unless the format is JSON. */
void render_model_error(const renderer *render, const char *model, const error_info *error,
                        const source_text *source);

bool render_close(const renderer *render, const report_totals *totals, error_info *err);

#endif
