/* Which bytes of a kernel's shared memory are locations, learnt from the accesses of its paths.
 *
 * A byte is tracked once some path writes it, or reads it atomically; any other is a constant.
 * Tracked bytes are split into locations wherever an access starts or ends. A change to the layout
 * can change how items run, so they are traced again until it is stable. */
#ifndef WORKER_SEARCH_AXIOMATIC_PATHS_LAYOUT_H
#define WORKER_SEARCH_AXIOMATIC_PATHS_LAYOUT_H

#include "worker/search/axiomatic/paths/formula.h"

typedef struct {
    uint32_t object;
    uint32_t group; /* that owns it, in local memory; else 0 */
    int64_t offset;
} memory_place;

enum { MANY_WRITERS = NO_INDEX - 1 };

typedef struct {
    uint32_t writer;   /* a thread, MANY_WRITERS, or NO_INDEX for none */
    uint32_t location; /* as of the last layout_number */
    bool starts, ends; /* some access starts, or ends, at this byte */
} tracked_byte;

/* Zeroed but for `mem`, it is empty. */
typedef struct {
    arena *mem;
    index_map places;
    LIST(tracked_byte) bytes; /* numbered as the places are */
    bool has_changed;
} memory_layout;

typedef struct {
    memory_place start;
    uint32_t size;
    bool declared_plain;
    /* For plain and then atomic accesses: one that some path makes, or NULL. */
    const path_event *accesses[2];
} kernel_location;

typedef LIST(kernel_location) location_list;

/* Takes note of an access of up to 8 bytes, and gives the index of each, or NO_INDEX for one that
 * is not tracked. `writer` is NO_INDEX for a read. False if memory is out. */
bool layout_touch(memory_layout *self, memory_place start, uint32_t size, uint32_t writer,
                  bool is_atomic, uint32_t *indices);

/* Of two memory_places, as qsort wants it. */
int layout_compare_places(const void *left, const void *right);

/* Lists the locations in `mem`, in the order of their places, and clears `has_changed`. */
bool layout_number(memory_layout *self, location_list *locations, arena *mem);

/* A byte as the kernel starts, in the low 8 bits. It must be in bounds. */
cell layout_initial_byte(const program *code, uint32_t object, int64_t offset);

/* Whether the type that holds a byte is declared atomic. */
bool layout_is_declared_atomic(const data_type *type, int64_t offset);

#endif
