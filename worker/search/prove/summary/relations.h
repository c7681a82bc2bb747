/* How two accesses of a finished summary stand to each other, as far as their forms show. */
#ifndef WORKER_SEARCH_PROVE_SUMMARY_RELATIONS_H
#define WORKER_SEARCH_PROVE_SUMMARY_RELATIONS_H

#include "worker/search/prove/summary/summary.h"

static inline bool relation_is_atomic(const summary_access *access)
{
    return access->step->order != ORDER_NONE && opcode_has(access->step->op, OPCODE_ACCESS);
}

static inline bool relation_is_local(const summary *kernel, const summary_access *access)
{
    return kernel->request.code->objects.items[access->object].space == SPACE_LOCAL;
}

/* A load, or an update that stands for one, as `atomic_or(p, 0)` does. */
static inline bool relation_only_reads(const summary_access *access)
{
    return !access->writes || access->increment == TERM_ZERO ||
           (access->step->op == OP_UPDATE && access->step->update == OP_OR &&
            access->stored == TERM_ZERO);
}

/* Whether `loop` is `outer` or lies inside it. NO_INDEX is the whole kernel. */
bool relation_is_within(const summary *kernel, uint32_t loop, uint32_t outer);

/* The outermost loop around `loop`, or that loop, which is not around `other`; or NO_INDEX. */
uint32_t relation_loop_apart(const summary *kernel, uint32_t loop, uint32_t other);

/* Whether `write` writes, and some items make it to bytes that the other access uses. */
bool relation_may_change(summary *kernel, const summary_access *write, const summary_access *used);

/* Whether it has a scalar's size, and an offset that is a multiple of that. */
bool relation_is_cell(summary *kernel, const summary_access *access);

/* Whether an item may exit without passing a barrier that another of its group or sub-group passes,
 * and whether any such barrier may begin the access's interval. */
bool relation_may_be_missed(const summary *kernel, term barrier, term_level level);
bool relation_follows_exit(const summary *kernel, const summary_access *access, term_level level);

static inline interval_starts relation_starts(const summary_access *access, term_level level)
{
    return level == LEVEL_SUB_GROUP ? access->in_sub_group
           : level == LEVEL_GROUP   ? access->in_group
                                    : access->in_grid;
}

/* Whether no barrier of a group, or of a sub-group, need lie between them. */
bool relation_shares_interval(const summary *kernel, const summary_access *a,
                              const summary_access *b, term_level level);

/* Whether two items that make them to the same bytes do so in the order of the code, given that the
 * kernel has no race and no divergence. */
bool relation_is_ordered(const summary *kernel, const summary_access *a, const summary_access *b);

/* Whether it is an atomic addition, to cells like the other's, of amounts with this sign or 0. */
bool relation_counts(summary *kernel, const summary_access *write, const summary_access *used,
                     wide sign);

/* Whether both are compare-exchanges on like cells that all items make with one expected value. */
bool relation_claims_alike(summary *kernel, const summary_access *a, const summary_access *b);

/* The access if it is a compare-exchange, and for a load the first on its cell; or NULL. */
const summary_access *relation_first_claim(summary *kernel, const summary_access *access);

/* If the write takes back an item's own addition because the ticket has reached a capacity, that
 * capacity; else NO_TERM. The counter then never falls below it again. */
term relation_undoes_from(summary *kernel, const summary_access *write);

#endif
