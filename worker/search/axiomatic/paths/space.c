#include "worker/search/axiomatic/paths/space.h"

#include <stdlib.h>
#include <sys/param.h>

static int compare_integers(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* 0, the literals, and one value above them all, which stands for every other. */
static bool list_thin_air(search_space *space, const int64_t *literals, size_t count, arena *mem)
{
    int64_t *values = ARENA_NEW(mem, int64_t, count + 2);
    if (!values)
        return false;
    for (size_t i = 0; i < count; i++)
        values[i + 1] = literals[i];
    qsort(values, count + 1, sizeof *values, compare_integers);
    size_t distinct = 1;
    for (size_t i = 1; i <= count; i++)
        if (values[i] != values[distinct - 1])
            values[distinct++] = values[i];
    if (values[distinct - 1] < INT64_MAX) {
        values[distinct] = values[distinct - 1] + 1;
        distinct++;
    }
    space->thin_air.items = values;
    space->thin_air.count = space->thin_air.capacity = distinct;
    return true;
}

static void find_labels(const program *code, uint32_t function, uint32_t stamp, uint32_t *visited,
                        word *labels)
{
    if (visited[function] == stamp)
        return;
    visited[function] = stamp;
    const program_function *body = &code->functions.items[function];
    for (const instruction *step = body->code; step < body->code + body->length; step++) {
        if (step->op == OP_BARRIER)
            set_add(labels, (size_t)step->immediate);
        if (step->op == OP_CALL)
            find_labels(code, (uint32_t)step->immediate, stamp, visited, labels);
    }
}

static bool prepare_threads(search_space *space, arena *mem)
{
    const program *code = space->code;
    space->label_words = matrix_shape_for(code->barrier_labels.count).words;
    space->threads = ARENA_NEW(mem, thread_paths, code->threads.count);
    space->labels = ARENA_NEW(mem, word, code->threads.count * space->label_words);
    uint32_t *visited = ARENA_NEW(mem, uint32_t, code->functions.count);
    if (!space->threads || !space->labels || !visited)
        return false;
    for (uint32_t t = 0; code->barrier_labels.count > 0 && t < code->threads.count; t++)
        find_labels(code, code->threads.items[t].function, t + 1, visited,
                    space->labels + t * space->label_words);
    for (uint32_t i = 0; i < space->asked->term_count; i++) {
        const condition_term *term = &space->asked->terms[i];
        if (term->thread != NO_INDEX && term->index != NO_INDEX &&
            !LIST_ADD(mem, space->threads[term->thread].terms, i))
            return false;
    }
    return true;
}

bool space_add_sizes(search_space *space, const thread_paths *thread, error_info *err)
{
    size_t events = 0;
    size_t formulas = 0;
    size_t constraints = 0;
    for (size_t i = 0; i < thread->paths.count; i++) {
        const thread_path *path = &thread->paths.items[i];
        events = MAX(events, path->events.count);
        formulas = MAX(formulas, path->formulas.count);
        constraints = MAX(constraints, path->constraints.count);
    }
    space->max_events += events;
    space->max_formulas += formulas;
    space->max_constraints += constraints;
    return space->max_formulas < NO_INDEX || error_no_memory(err);
}

bool space_build(search_space *space, const path_rules *rules, const int64_t *literals,
                 size_t literal_count, arena *mem, memory_budget *budget, error_info *err)
{
    const program *code = rules->code;
    *space = (search_space){code, rules->asked, .max_events = code->location_count,
                            .max_formulas = code->location_count};
    arena *scratch = arena_create(budget);
    bool ok = (scratch && prepare_threads(space, mem) &&
               list_thin_air(space, literals, literal_count, mem)) ||
              error_no_memory(err);
    for (uint32_t t = 0; ok && t < code->threads.count; t++) {
        ok = path_enumerate(&space->threads[t], rules, t, mem, scratch, err) &&
             space_add_sizes(space, &space->threads[t], err);
        const program_function *entry = &code->functions.items[code->threads.items[t].function];
        if (ok && space->max_events > rules->max_events)
            ok = path_has_too_many_events(rules, program_position(code, entry->code), err);
    }
    arena_destroy(scratch);
    return ok;
}

double space_combinations(const search_space *space)
{
    double combinations = 1;
    for (size_t t = 0; t < space->code->threads.count; t++) {
        size_t count = 0;
        for (size_t i = 0; i < space->threads[t].paths.count; i++)
            count += space->threads[t].paths.items[i].end != PATH_BLOCKS;
        combinations *= (double)count;
    }
    return combinations;
}

static bool blocks_at(const thread_path *path, uint32_t label)
{
    return path->end == PATH_BLOCKS && path->stop->immediate == label;
}

static bool label_agrees(const search_space *space, const thread_path *const *paths, uint32_t last,
                         uint32_t label)
{
    const program_thread *threads = space->code->threads.items;
    bool all_wait = blocks_at(paths[last], label);
    for (uint32_t t = 0; t < space->code->threads.count; t++) {
        if (!set_has(space->labels + t * space->label_words, label) ||
            !same_work_group(&threads[t], &threads[last]))
            continue;
        if (t > last)
            return true;
        if (paths[t]->passes[label] != paths[last]->passes[label])
            return false;
        all_wait &= blocks_at(paths[t], label);
    }
    return !all_wait;
}

bool space_barriers_agree(const search_space *space, const thread_path *const *paths,
                          uint32_t count)
{
    if (space->code->family != FAMILY_OPENCL)
        return space->code->barrier_labels.count == 0 || named_barriers_agree(space, paths, count);
    const word *labels = space->labels + (count - 1) * space->label_words;
    for (uint32_t label = 0; label < space->code->barrier_labels.count; label++)
        if (set_has(labels, label) && !label_agrees(space, paths, count - 1, label))
            return false;
    return true;
}
