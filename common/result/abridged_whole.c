/* Reads the whole text of what is abridged, a little at a time. */
#include "common/result/abridged.h"

#include <string.h>

enum { SLICE_VALUES = 16 << 10, MOST_DIGITS = 18 };

static FILE *open_whole(const result_whole *whole)
{
    whole_source *source = whole->source;
    return source->failure.code ? NULL : source->open(source->context, whole, &source->failure);
}

static void note_damage(const result_whole *whole, const char *reason)
{
    error_set(&whole->source->failure, ERROR_SYSTEM, NO_POS, "cannot read a large result: %s",
              reason);
}

void whole_write(FILE *out, const result_whole *whole)
{
    if (whole->source->writes_marks) {
        fprintf(out, "%c%s", WHOLE_MARK, whole->id);
        whole->source->has_written_mark = true;
        return;
    }
    FILE *file = open_whole(whole);
    if (!file)
        return;
    char block[BUFSIZ];
    json_spacing spacing = {.is_spaced = true};
    byte_buffer spaced = {0};
    for (uint64_t left = whole->bytes - 1, size = 0; left > 0; left -= size) {
        size = fread(block, 1, left < sizeof block ? left : sizeof block, file);
        spaced.size = 0;
        json_respace(&spacing, (byte_span){block, size}, &spaced);
        if (size == 0 || spaced.failed) {
            note_damage(whole, size ? "out of memory" : "it is cut short");
            break;
        }
        fwrite(spaced.data, 1, spaced.size, out);
    }
    bytes_free(&spaced);
    fclose(file);
}

/* What is left of a row. */
typedef struct {
    const char *at, *end;
} row_text;

static bool takes(row_text *row, const char *wanted)
{
    const char *at = row->at;
    for (; *wanted; wanted++, at++)
        if (at == row->end || *at != *wanted)
            return false;
    row->at = at;
    return true;
}

/* Skips the space that a report has after a comma or colon, and that a stored text lacks. */
static bool takes_separator(row_text *row, const char *wanted)
{
    bool is_there = takes(row, wanted);
    takes(row, " ");
    return is_there;
}

static bool takes_key(row_text *row, const char *key)
{
    return takes(row, "\"") && takes(row, key) && takes_separator(row, "\":");
}

static bool takes_integer(row_text *row, int64_t *value)
{
    int64_t sign = takes(row, "-") ? -1 : 1;
    *value = 0;
    if (takes(row, "0"))
        return true;
    const char *start = row->at;
    while (row->at < row->end && *row->at >= '0' && *row->at <= '9' &&
           row->at - start < MOST_DIGITS)
        *value = *value * 10 + sign * (*row->at++ - '0');
    return row->at > start;
}

/* Whether the row is as phasecheck writes one, with the slice's terms and an integer for each.
 * Nearly all are, and jansson takes ten times as long over them. */
static bool read_plain_row(row_text row, const check_result *slice, int64_t *values,
                           result_outcome *outcome)
{
    bool ok = takes(&row, "{") && takes_key(&row, "state") && takes(&row, "{");
    for (size_t i = 0; ok && i < slice->term_count; i++)
        ok = (i == 0 || takes_separator(&row, ",")) && takes_key(&row, slice->terms[i].name) &&
             takes_integer(&row, &values[i]);
    int64_t executions = 0;
    ok = ok && takes_separator(&row, "},") && takes_key(&row, "executions") &&
         takes_integer(&row, &executions) && takes_separator(&row, ",") &&
         takes_key(&row, "satisfies");
    *outcome = (result_outcome){values, (uint64_t)executions, takes(&row, "true}")};
    return ok && (outcome->satisfies || takes(&row, "false}"));
}

typedef struct {
    json_stream *in;
    outcome_visitor *visit;
    void *context;
    arena *mem;
    json_t *pattern; /* a list of the last row that jansson read, which has the terms' names */
    check_result slice;
    size_t room; /* for rows in the next two; 0 unless the terms are plain */
    result_outcome *rows;
    int64_t *values;
} outcome_reader;

static void flush_slice(outcome_reader *self)
{
    if (self->slice.outcome_count > 0)
        self->visit(self->context, &self->slice);
    self->slice.outcome_count = 0;
}

static bool read_any_row(outcome_reader *self, byte_span text)
{
    flush_slice(self);
    arena_reset(self->mem);
    self->room = 0;
    json_decref(self->pattern);
    self->pattern = json_pack("[o]", json_stream_load(self->in, text));
    if (!self->pattern || !result_outcomes_from_json(&self->slice, self->pattern, self->mem))
        return false;
    flush_slice(self);
    return true;
}

/* The buffers are allocated only once a row may be plain, since each other row resets the arena. */
static bool make_room(outcome_reader *self)
{
    self->room = SLICE_VALUES / (self->slice.term_count + 1) + 1;
    self->slice.outcomes = self->rows = ARENA_NEW(self->mem, result_outcome, self->room);
    self->values = ARENA_NEW(self->mem, int64_t, self->room * self->slice.term_count);
    return self->rows && self->values;
}

static bool read_row(outcome_reader *self)
{
    byte_span text = json_stream_look(self->in, SIZE_MAX);
    check_result *slice = &self->slice;
    if (!text.data || (!self->room && !(self->pattern && result_has_plain_terms(slice))))
        return read_any_row(self, text);
    if (!self->room && !make_room(self))
        return false;
    if (!read_plain_row((row_text){text.data, text.data + text.size}, slice,
                        self->values + slice->outcome_count * slice->term_count,
                        &self->rows[slice->outcome_count]))
        return read_any_row(self, text);
    json_stream_pass(self->in, text);
    if (++slice->outcome_count == self->room)
        flush_slice(self);
    return true;
}

void whole_read_outcomes(json_stream *in, bool is_kernel, outcome_visitor *visit, void *context)
{
    outcome_reader self = {in, visit, context, arena_create(NULL), .slice.is_kernel = is_kernel};
    for (size_t count = 0; json_stream_next_element(in, &count);)
        if ((!self.mem || !read_row(&self)) && !in->failed)
            in->failed = !error_no_memory(in->err);
    flush_slice(&self);
    json_decref(self.pattern);
    arena_destroy(self.mem);
}

void whole_visit_outcomes(const check_result *result, outcome_visitor *visit, void *context)
{
    if (result->omitted_outcomes == 0) {
        visit(context, result);
        return;
    }
    error_info err;
    json_stream in = {open_whole(&result->whole), &err};
    if (!in.file)
        return;
    size_t count = 0;
    json_t *key = NULL;
    while (json_stream_next_member(&in, &count, &key) &&
           strcmp(json_string_value(key), "outcomes") != 0)
        json_stream_skip(&in);
    whole_read_outcomes(&in, result->is_kernel, visit, context);
    if (in.failed)
        note_damage(&result->whole, err.message);
    json_decref(key);
    json_stream_release(&in);
    fclose(in.file);
}
