/* The formats that other programs read: JUnit XML, SARIF, CSV and Graphviz's DOT. */
#ifndef COMMON_REPORT_FORMATS_H
#define COMMON_REPORT_FORMATS_H

#include "common/base/line_index.h"
#include "common/report/omissions.h"
#include "common/result/changes.h"

/* One result, with what the run's gates made of it. */
typedef struct {
    const file_report *report;
    size_t index;
    const source_text *source;
    bool is_gated, is_excused;
    const change *changes; /* of the whole file */
    size_t change_count;
    uint32_t launch;   /* its number */
    line_index *lines; /* of the source and its headers */
} report_entry;

typedef struct {
    uint64_t tests, failures, errors, skipped;
    double seconds;
} junit_totals;

/* The functions that return a bool return false if memory is out. */
bool junit_write_case(FILE *out, const report_entry *entry, junit_totals *totals);
void junit_write_missing(FILE *out, const change *missing, junit_totals *totals);
void junit_write_opening(FILE *out, const junit_totals *totals, const omissions *omitted);
bool junit_write_closing(FILE *out, const omissions *omitted);

/* Start with `out` set, and `root` if absolute names below that folder should become relative. */
typedef struct {
    FILE *out;
    const char *root;
    uint64_t count; /* of results, with those past GitHub's limit, which are left out */
    json_t *notes;  /* for the closing, or NULL; the owner of the writer releases them */
    bool failed;
} sarif_writer;

void sarif_write_opening(sarif_writer *writer);
void sarif_write_entry(sarif_writer *writer, const report_entry *entry);
void sarif_write_missing(sarif_writer *writer, const change *missing);
void sarif_write_closing(sarif_writer *writer, const omissions *omitted, int exit_code);

void csv_write_opening(FILE *out);
bool csv_write_row(FILE *out, const report_entry *entry);
void csv_write_missing(FILE *out, const change *missing);
void csv_write_closing(FILE *out, const omissions *omitted);

/* A graph for each witness, and for each cycle of a diff. */
void dot_write_file(FILE *out, const file_report *report);

#endif
