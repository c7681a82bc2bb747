/* The shared memory of one execution. Each cell holds a value, and the shadow that finds races on
 * it. Pages are made when first touched, so a run costs only what it uses. */
#ifndef WORKER_SEARCH_STATELESS_MEMORY_H
#define WORKER_SEARCH_STATELESS_MEMORY_H

#include "common/base/index_map.h"
#include "worker/ir/cell_usage.h"
#include "worker/search/stateless/trace.h"

typedef struct shadow_entry {
    trace what;
    struct shadow_entry *next;
} shadow_entry;

/* The steps in one cell's history at which the kind of access or the instruction changes. */
typedef struct phase_step {
    trace what;
    const struct phase_step *previous;
    const instruction *acquire; /* its item's last acquire */
    uint32_t length, phase_count;
} phase_step;

enum { LIST_PLAIN_WRITES, LIST_PLAIN_READS, LIST_ATOMICS, LIST_COUNT };

typedef struct {
    uint64_t bits; /* its `co`-last value */
    shadow_entry *lists[LIST_COUNT];
    graph_location *location;
    const phase_step *history;
    uint32_t epoch, origin;
    uint8_t unwritten, usage;
    uint8_t joined_size, joined_lead; /* the size of its racy range, and its offset in that */
    uint8_t kinds;                    /* of access seen: bit 0 plain, bit 1 atomic */
    bool is_open, is_written;
    bool has_copy;       /* by an asynchronous copy, which barriers do not order */
    bool mixed_atomics;  /* its atomics differ in scope instance, range or commuting class */
    bool mixed_stores;   /* its plain writes differ in value or range */
    bool has_open_store; /* one of its writes depends on an open input */
} cell;

enum { PAGE_CELLS = 16 };

typedef struct {
    int64_t number;
    uint64_t object;
} page_key;

typedef struct {
    page_key key;
    cell cells[PAGE_CELLS];
} page;

/* The cells that have been touched, of global memory or of one group's local memory. */
typedef struct {
    arena *mem;
    index_map numbers;
    LIST(page *) pages;
    page *recent[16];
    shadow_entry *spare_entries;
} memory_space;

typedef struct {
    int64_t offset;
    uint64_t object;
} cell_key;

typedef struct {
    int64_t offset;
    uint32_t size;
} joined_range;

/* memory.c */
uint64_t memory_object_size(const explore_setting *setting, uint32_t object);
machine_value memory_initial(const explore_setting *setting, uint32_t object, int64_t offset,
                             uint32_t size);
memory_space *memory_space_of(run_state *run, const run_thread *self, uint32_t object);
cell *memory_cell(run_state *run, memory_space *space, uint32_t object, int64_t offset);
const cell *memory_touched_cell(const run_state *run, uint32_t object, int64_t offset);
machine_value memory_read(run_state *run, memory_space *space, uint32_t object, int64_t offset,
                          uint32_t size);
void memory_write(run_state *run, memory_space *space, uint32_t object, int64_t offset,
                  uint32_t size, machine_value value);

machine_value memory_final(const run_state *run, uint32_t object, int64_t offset, uint32_t size);

/* access.c: false if the item must wait. A copier finds what it read in `gathered`. */
bool access_serve(run_state *run, run_thread *self);

/* shadow.c */
void shadow_record(run_state *run, const run_thread *self, const trace *access);
bool shadow_has_unfenced_write(run_state *run, const run_thread *self, const trace *read);
void shadow_order_all_updates(run_state *run);

/* racy_load.c */
void racy_load_execute(run_state *run);
bool racy_load_excuses(run_state *run, const trace *earlier, const trace *later);
void racy_load_check_store(run_state *run, run_thread *self, const machine_request *request);
bool racy_load_is_tracked(const run_state *run, const trace *access);

/* history.c */
void history_record(run_state *run, const run_thread *self, cell *place, const trace *access);
void history_break(run_state *run, const trace *first, const trace *second);

#endif
