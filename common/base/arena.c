#include "common/base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Under ASan, space that was not handed out is poisoned, with a gap after each piece. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { GAP = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
enum { GAP = 0 };
#endif

enum { ALIGNMENT = alignof(max_align_t), FIRST_BLOCK = 4 << 10, LARGEST_BLOCK = 1 << 20 };

typedef struct block {
    struct block *next;
    size_t size;
    alignas(ALIGNMENT) char bytes[];
} block;

struct arena {
    memory_budget *budget;
    block *used;  /* newest first; `next` and `end` lie in one of them */
    block *spare; /* kept by arena_reset */
    char *next, *end;
    size_t block_size;
};

arena *arena_create(memory_budget *budget)
{
    arena *mem = malloc(sizeof *mem);
    if (mem)
        *mem = (arena){.budget = budget, .block_size = FIRST_BLOCK};
    return mem;
}

memory_budget *arena_budget(const arena *mem)
{
    return mem->budget;
}

void memory_budget_refund(memory_budget *budget, size_t size)
{
    if (budget)
        atomic_fetch_sub_explicit(&budget->used, size, memory_order_relaxed);
}

static void free_blocks(arena *mem, block *list)
{
    while (list) {
        block *next = list->next;
        memory_budget_refund(mem->budget, list->size);
        free(list);
        list = next;
    }
}

void arena_destroy(arena *mem)
{
    if (!mem)
        return;
    free_blocks(mem, mem->used);
    free_blocks(mem, mem->spare);
    free(mem);
}

void arena_reset(arena *mem)
{
    /* Spare blocks that went unused since the last reset are freed, so that they cannot pile up. */
    free_blocks(mem, mem->spare);
    mem->spare = mem->used;
    mem->used = NULL;
    mem->next = mem->end = NULL;
    for (block *each = mem->spare; each; each = each->next)
        ASAN_POISON_MEMORY_REGION(each->bytes, each->size);
}

bool memory_budget_charge(memory_budget *budget, size_t size)
{
    if (atomic_fetch_add_explicit(&budget->used, size, memory_order_relaxed) + size <=
        budget->limit)
        return true;
    memory_budget_refund(budget, size);
    return false;
}

static block *new_block(arena *mem, size_t size)
{
    if (mem->budget && !memory_budget_charge(mem->budget, size))
        return NULL;
    block *fresh = malloc(sizeof *fresh + size);
    if (!fresh) {
        memory_budget_refund(mem->budget, size);
        return NULL;
    }
    fresh->size = size;
    ASAN_POISON_MEMORY_REGION(fresh->bytes, size);
    return fresh;
}

static char *take_from_next_block(arena *mem, size_t size)
{
    block *fresh = mem->spare;
    if (fresh && fresh->size >= size) {
        mem->spare = fresh->next;
    } else {
        fresh = new_block(mem, size > mem->block_size ? size : mem->block_size);
        if (!fresh)
            return NULL;
        if (mem->block_size < LARGEST_BLOCK)
            mem->block_size *= 2;
    }
    fresh->next = mem->used;
    mem->used = fresh;
    if (fresh->size - size >= (size_t)(mem->end - mem->next)) {
        mem->next = fresh->bytes + size;
        mem->end = fresh->bytes + fresh->size;
    }
    return fresh->bytes;
}

static char *take(arena *mem, size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4)
        return NULL;
    /* Never zero, so that an empty array is still distinct from a failure. */
    size_t padded = ((bytes ? bytes : 1) + GAP + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    char *piece = mem->next;
    if (padded <= (size_t)(mem->end - mem->next))
        mem->next += padded;
    else
        piece = take_from_next_block(mem, padded);
    if (piece)
        ASAN_UNPOISON_MEMORY_REGION(piece, bytes);
    return piece;
}

void *arena_alloc(arena *mem, size_t count, size_t size)
{
    char *piece = take(mem, count, size);
    return piece ? memset(piece, 0, count * size) : NULL;
}

void *arena_copy(arena *mem, const void *items, size_t count, size_t size)
{
    char *piece = take(mem, count, size);
    return piece && count ? memcpy(piece, items, count * size) : piece;
}

char *arena_string(arena *mem, const char *text, size_t length)
{
    char *copy = take(mem, length + 1, 1);
    if (copy) {
        if (length)
            memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return copy;
}

char *arena_vformat(arena *mem, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    char brief[512];
    size_t length = (size_t)vsnprintf(brief, sizeof brief, format, arguments);
    char *text =
        length < sizeof brief ? arena_string(mem, brief, length) : take(mem, length + 1, 1);
    if (text && length >= sizeof brief)
        vsnprintf(text, length + 1, format, again);
    va_end(again);
    return text;
}

char *arena_format(arena *mem, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(mem, format, arguments);
    va_end(arguments);
    return text;
}

bool arena_grow(arena *mem, void **items, size_t *capacity, size_t size)
{
    size_t larger = *capacity ? *capacity * 2 : 8;
    char *moved = take(mem, larger, size);
    if (!moved)
        return false;
    if (*capacity) {
        const char *old = NULL;
        memcpy(&old, items, sizeof old);
        memcpy(moved, old, *capacity * size);
    }
    /* Copied as bytes, because `items` really points at a pointer of another type. */
    memcpy(items, &moved, sizeof moved);
    *capacity = larger;
    return true;
}
