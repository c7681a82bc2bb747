#include "worker/search/stateless/inter_group_shadow.h"

void inter_group_shadow_create(inter_group_shadow *self)
{
    for (shadow_shard *each = self->shards; each < self->shards + SHADOW_SHARDS; each++) {
        *each = (shadow_shard){0};
        pthread_mutex_init(&each->lock, NULL);
    }
}

void inter_group_shadow_destroy(inter_group_shadow *self)
{
    for (shadow_shard *each = self->shards; each < self->shards + SHADOW_SHARDS; each++) {
        pthread_mutex_destroy(&each->lock);
        arena_destroy(each->mem);
    }
}

static void add_page(shadow_shard *part, run_state *run, const page *touched)
{
    if (!run_allocated(run, part->mem || (part->mem = arena_create(run->setting->budget))))
        return;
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
        shadow_shard *part =
            &self->shards[((uint64_t)touched->key.number / 1024 + touched->key.object) %
                          SHADOW_SHARDS];
        pthread_mutex_lock(&part->lock);
        add_page(part, run, touched);
        pthread_mutex_unlock(&part->lock);
    }
}
