/* A result or diff with long lists has two forms in the service. The whole one is text, which is
 * stored and sent in parts. The abridged one has only the rows that the text and CSV formats show,
 * and says how many it omits; it serves all who do not need every outcome. */
#ifndef COMMON_RESULT_ABRIDGED_H
#define COMMON_RESULT_ABRIDGED_H

#include "common/base/json_stream.h"
#include "common/result/result.h"

/* Past the first rows, a table still shows a few of the outcomes that settle the condition.
 * The migration that abridged the results of older databases has these numbers too. */
enum { ABRIDGED_FIRST_ROWS = 64, ABRIDGED_LATE_ROWS = 8 };

/* How many first rows a list of outcomes keeps, which is fewer if they have very many terms. */
size_t abridged_first_rows(size_t term_count);

typedef struct {
    const result_outcome *rows[ABRIDGED_FIRST_ROWS + ABRIDGED_LATE_ROWS];
    size_t count;
} abridged_rows;

abridged_rows abridged_choose_rows(const check_result *result);

bool abridged_is_long_result(const check_result *result);
bool abridged_is_long_diff(const check_diff *diff);

/* The caller owns these; NULL if memory is out. `mem` is for scratch. */
json_t *abridged_result_to_json(const check_result *result, arena *mem);
json_t *abridged_diff_to_json(const check_diff *diff, arena *mem);

/* Within a server, this character and an id stand for a whole text without its closing brace, until
 * the answer is sent. JSON never has the character. */
enum { WHOLE_MARK = 1, WHOLE_ID_LENGTH = 64 };

struct whole_source {
    void *context;
    FILE *(*open)(void *context, const result_whole *whole, error_info *err); /* NULL on failure */
    bool writes_marks, has_written_mark;
    error_info failure; /* of the functions below, which whoever calls a format must test */
};

/* Writes the whole JSON, spaced as a report is, without its closing brace. */
void whole_write(FILE *out, const result_whole *whole);

/* `slice` has only terms and outcomes. */
typedef void outcome_visitor(void *context, const check_result *slice);

/* Gives all the outcomes of a result, whether or not it is abridged, in slices. */
void whole_visit_outcomes(const check_result *result, outcome_visitor *visit, void *context);

/* The same for the list that comes next in a stream. */
void whole_read_outcomes(json_stream *in, bool is_kernel, outcome_visitor *visit, void *context);

#endif
