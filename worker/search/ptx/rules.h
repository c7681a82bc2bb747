/* What the fast search must know of a kernel's code in order to follow PTX's memory model.
 * docs/internals/ptx-model.md has the reasoning. */
#ifndef WORKER_SEARCH_PTX_RULES_H
#define WORKER_SEARCH_PTX_RULES_H

#include "common/base/index_map.h"
#include "worker/interp/machine.h"

/* An atomic instruction, and how the writes that may follow its read are tied to that read. */
typedef struct {
    uint64_t bit;     /* not 0 if it reads; several sites may share one */
    uint64_t follows; /* if it writes, the bits of the reads that may come before it */
    /* Some later atomic write has no dependency on the read, so PTX lets it take effect first. */
    bool may_be_overtaken;
    bool is_unfenced; /* some later atomic write is not behind an acquire and a release */
} ptx_site;

typedef struct {
    unsigned acquire_scopes; /* as a set of bits, none above SCOPE_DEVICE */
    /* An access of a location may release through a later write of it, or acquire through an
     * earlier read, which would not by itself. */
    bool releases_early, acquires_late;
    bool may_buffer_loads; /* some site may be overtaken */
    bool passes_values;    /* between the items of a group, other than across its barriers */
    /* Only fence.sc releases and acquires, so a fence and its atomic may be those of two items with
     * a barrier between them. */
    bool pools_fences;
    index_map site_numbers;
    LIST(ptx_site) sites;
} ptx_rules;

/* NULL if memory is out. */
const ptx_rules *ptx_rules_find(const machine_plan *plan, arena *mem);

/* Fills `may_buffer_loads` and the sites. False if memory is out. */
bool ptx_sites_find(ptx_rules *rules, const machine_plan *plan, arena *mem);

/* For an instruction that was not analysed, it assumes the worst. */
ptx_site ptx_site_of(const ptx_rules *rules, const instruction *step);

/* A launch has one device, so in code that names both, the system's scope becomes the device's.
 * That lets the shortcuts and the prover, which compare scopes, see them as one. False if memory is
 * out. */
bool ptx_rules_unify_scopes(program *code, arena *mem);

#endif
