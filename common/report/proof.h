/* What the reports say of a proof: what it shows, its contract, and how to reproduce a finding. */
#ifndef COMMON_REPORT_PROOF_H
#define COMMON_REPORT_PROOF_H

#include "common/base/bytes.h"
#include "common/report/terminal.h"

/* These add to `text` what the user would state: comments for the result's file, or the options for
 * a binary module. Each line ends in `newline`. */
void report_contract_lines(byte_buffer *text, const check_result *result, const char *newline);
void report_reproducing_lines(byte_buffer *text, const check_result *result,
                              const result_finding *finding, const char *newline);

/* Adds the kinds of finding as a list in words: "data race or barrier divergence". */
void report_kinds_in_words(byte_buffer *text, unsigned kinds);

/* The result has a proof. */
void report_proof(const terminal_writer *terminal, const check_result *result);

/* Writes nothing unless the finding has a launch or an input. */
void report_reproduction(const terminal_writer *terminal, const check_result *result,
                         const result_finding *finding);

#endif
