/* Turns what a run saw into the plain data of a result. The run must still be as it ended. */
#ifndef WORKER_SEARCH_STATELESS_EXPLAIN_H
#define WORKER_SEARCH_STATELESS_EXPLAIN_H

#include "worker/findings/explain.h"
#include "worker/search/stateless/run.h"

/* narrate.c */
const char *narrate_item(explainer *out, const explore_setting *setting, const trace *at);
result_event narrate_event(explainer *out, const explore_setting *setting, const trace *at);
result_finding narrate_finding(explainer *out, const run_state *run, const sighting *seen);
void narrate_phases(explainer *out, const explore_setting *setting, const phase_step *last,
                    result_phasing *phasing);

/* witness.c */
result_witness narrate_witness(explainer *out, const run_state *run, const sighting *seen);

/* cause.c: fills `cause`, `why` and `fix` */
void narrate_race_cause(explainer *out, const run_state *run, const sighting *race,
                        result_finding *finding);

#endif
