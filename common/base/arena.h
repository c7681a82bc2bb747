/* Memory that is handed out piece by piece and freed all at once.
 *
 * An arena belongs to one thread. Several arenas, on several threads, may draw on one budget,
 * which is how a memory limit becomes a reported outcome and not a crash. */
#ifndef COMMON_BASE_ARENA_H
#define COMMON_BASE_ARENA_H

#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct {
    size_t limit;
    atomic_size_t used;
} memory_budget;

/* Counts memory that is taken elsewhere against a budget. False, and nothing is counted, if that
 * would pass its limit. */
bool memory_budget_charge(memory_budget *budget, size_t size);

void memory_budget_refund(memory_budget *budget, size_t size); /* `budget` may be NULL */

typedef struct arena arena;

/* `budget` may be NULL for no limit, and must outlive the arena. NULL if memory is out. */
arena *arena_create(memory_budget *budget);
void arena_destroy(arena *mem);
memory_budget *arena_budget(const arena *mem); /* that it was created with */

/* Takes back all that was handed out, and keeps the memory for reuse. */
void arena_reset(arena *mem);

/* All of these return NULL when the budget or the machine's memory is out. */
void *arena_alloc(arena *mem, size_t count, size_t size); /* zeroed */
void *arena_copy(arena *mem, const void *items, size_t count, size_t size);
char *arena_string(arena *mem, const char *text, size_t length);
char *arena_vformat(arena *mem, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
char *arena_format(arena *mem, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A copy of `text`, or NULL for NULL. Sets `*failed` if memory is out, for one test at the end. */
static inline char *arena_keep(arena *mem, const char *text, bool *failed)
{
    char *copy = text ? arena_string(mem, text, strlen(text)) : NULL;
    *failed |= text && !copy;
    return copy;
}

#define ARENA_NEW(mem, type, count) ((type *)arena_alloc(mem, count, sizeof(type)))

/* A growing array in an arena; zeroed, it is empty. Growing moves the items. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

/* Appends a value, or gives false if memory is out. `list` is evaluated more than once. */
#define LIST_ADD(mem, list, ...)                                                                   \
    (((list).count < (list).capacity ||                                                            \
      arena_grow(mem, (void **)&(list).items, &(list).capacity, sizeof *(list).items)) &&          \
     ((list).items[(list).count] = (__VA_ARGS__), (list).count++, true))

bool arena_grow(arena *mem, void **items, size_t *capacity, size_t size);

#endif
