/* Turns what a run saw into the plain data of a result. The run must still be as it ended. */
#ifndef WORKER_SEARCH_STATELESS_EXPLAIN_H
#define WORKER_SEARCH_STATELESS_EXPLAIN_H

#include "worker/findings/finding.h"
#include "worker/search/stateless/run.h"

/* explain.c */
program_thread stateless_explain_thread(explainer *out, const explore_setting *setting,
                                        const trace *at);
call_path stateless_explain_calls(explainer *out, const explore_setting *setting, const trace *at);
result_event stateless_explain_event(explainer *out, const explore_setting *setting,
                                     const trace *at);
result_finding stateless_explain_finding(explainer *out, const run_state *run,
                                         const sighting *seen);
void stateless_explain_phases(explainer *out, const explore_setting *setting,
                              const phase_step *last, result_phasing *phasing);

/* witness.c */
result_witness stateless_explain_witness(explainer *out, const run_state *run,
                                         const sighting *seen);

/* cause.c: adds the events around the race to its record, and words it. */
result_finding stateless_explain_race(explainer *out, const run_state *run, const sighting *race,
                                      finding_record record);

#endif
