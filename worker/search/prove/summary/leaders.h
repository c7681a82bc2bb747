/* A leader is the one item of a group or a sub-group that a guard lets through, as `lid == 0` does.
 * What it reads or draws is the same for all the others, who may be told of it later. */
#ifndef WORKER_SEARCH_PROVE_SUMMARY_LEADERS_H
#define WORKER_SEARCH_PROVE_SUMMARY_LEADERS_H

#include "worker/search/prove/summary/summary.h"

/* The widest level at which the guard has a leader, or LEVEL_ITEM. */
term_level leader_level(summary *kernel, term guard);

/* A term as the guard's leader at that level has it, and whether that item exists and passes the
 * guard. Each is NO_TERM if the other items cannot name it. LEVEL_ITEM means the item itself. */
term leader_view(summary *kernel, term guard, term_level level, term made);
term leader_passes(summary *kernel, term guard, term_level level);

/* A term as the item with this id in the group or sub-group has it. NO_TERM also if there may be no
 * such item. */
term leader_view_of(summary *kernel, term id, term_level level, term made);

/* groups.c: the item's place in its group or sub-group, and the number of items there. */
term group_position(summary *made, term_level level);
term group_item_count(summary *made, term_level level);
term group_linear_id(summary *made, bool is_global);
term group_own_size(const summary *made, uint32_t d);

#endif
