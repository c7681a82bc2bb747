#include "worker/search/stateless/inter_group_shadow.h"

#include <pthread.h>

enum { SHARDS = 16 };

/* For each cell, 0 if it is unused, or else the group in the high bits and the usage in the low. */
typedef struct {
    uint32_t cells[PAGE_CELLS];
} page_usage;

typedef struct {
    pthread_mutex_t lock;
    arena *mem;
    index_map numbers;
    LIST(page_usage) pages;
} shard;

struct inter_group_shadow {
    arena *mem;
    shard shards[SHARDS];
};

inter_group_shadow *inter_group_shadow_create(memory_budget *budget)
{
    arena *mem = arena_create(budget);
    inter_group_shadow *self = mem ? ARENA_NEW(mem, inter_group_shadow, 1) : NULL;
    if (!self) {
        arena_destroy(mem);
        return NULL;
    }
    self->mem = mem;
    bool ok = true;
    for (shard *each = self->shards; each < self->shards + SHARDS; each++) {
        pthread_mutex_init(&each->lock, NULL);
        each->mem = arena_create(budget);
        ok &= each->mem != NULL;
    }
    if (ok)
        return self;
    inter_group_shadow_destroy(self);
    return NULL;
}

void inter_group_shadow_destroy(inter_group_shadow *self)
{
    if (!self)
        return;
    for (shard *each = self->shards; each < self->shards + SHARDS; each++) {
        pthread_mutex_destroy(&each->lock);
        arena_destroy(each->mem);
    }
    arena_destroy(self->mem);
}

static void add_page(shard *part, run_state *run, const page *touched)
{
    uint32_t index = index_map_add(&part->numbers, part->mem, &touched->key, sizeof touched->key);
    if (!run_allocated(run, index < part->pages.count ||
                                (index == part->pages.count &&
                                 LIST_ADD(part->mem, part->pages, (page_usage){{0}}))))
        return;
    for (size_t i = 0; i < PAGE_CELLS; i++)
        if (touched->cells[i].usage != USAGE_NONE &&
            !cell_usage_add_group(&part->pages.items[index].cells[i],
                                  run->unit.first_group << USAGE_BITS | touched->cells[i].usage))
            run_stop(run, RUN_NEEDS_OTHERS);
}

void inter_group_shadow_add(inter_group_shadow *self, run_state *run)
{
    assert(!run->setting->together && run->unit.group_count == 1);
    if (run->unit.first_group >= USAGE_SEVERAL_GROUPS) /* its number does not fit in a cell */
        run_stop(run, RUN_NEEDS_OTHERS);
    for (size_t i = 0; i < run->now.global.pages.count; i++) {
        const page *touched = run->now.global.pages.items[i];
        /* Neighbouring pages go to one shard, which keeps a group's work in one place. */
        shard *part =
            &self->shards[((uint64_t)touched->key.number / 1024 + touched->key.object) % SHARDS];
        pthread_mutex_lock(&part->lock);
        add_page(part, run, touched);
        pthread_mutex_unlock(&part->lock);
    }
}
