/* Proves what follows from one contract. Every kind that a proof names has come through here. */
#ifndef WORKER_SEARCH_PROVE_VERIFY_H
#define WORKER_SEARCH_PROVE_VERIFY_H

#include "worker/search/prove/analysis.h"

/* A contract that allows no more sizes than this may get a proof for each. */
enum { MOST_VERIFIED_CASES = 12 };

typedef struct {
    contract clauses; /* besides the stated ones */
    unsigned kinds;   /* with those that they rest on */
    bool needs_all;   /* so it stops, with nothing proved, at the first goal that fails */
    bool is_hasty;    /* a race between exact offsets that has a model gets no finer summary */
} verify_request;

typedef struct {
    unsigned kinds, assumes;
    proof_gap gaps[FINDING_KIND_COUNT]; /* of each kind that is not proved */
    proof_gap first_gap;
} verification;

/* For every size of sub-group that the contract allows. Nothing is proved if it allows none. */
verification verify_contract(prover *owner, verify_request request);

/* For one size, which the contract allows. */
verification verify_sub_group(prover *owner, verify_request request, uint32_t sub_group);

/* Whether a launch and inputs meet the analysis's contract. */
decision verify_is_met(analysis *on);

#endif
