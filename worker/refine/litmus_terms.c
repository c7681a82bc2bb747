#include "worker/refine/litmus_terms.h"

#include <assert.h>
#include <string.h>

bool litmus_observes_something(const litmus_test *test)
{
    for (size_t i = 0; i < test->asked.shown_count; i++)
        if (test->asked.terms[i].index != NO_INDEX)
            return true;
    return false;
}

bool litmus_observe_memory(final_condition *wider, const litmus_test *test, arena *mem)
{
    const final_condition *asked = &test->asked;
    uint32_t locations = test->code.location_count;
    condition_term *terms = ARENA_NEW(mem, condition_term, asked->term_count + locations);
    bool *is_named = ARENA_NEW(mem, bool, locations);
    if (!terms || !is_named)
        return false;
    size_t count = 0;
    for (; count < asked->term_count; count++) {
        terms[count] = asked->terms[count];
        if (terms[count].thread == NO_INDEX && terms[count].index != NO_INDEX)
            is_named[terms[count].index] = true;
    }
    for (uint32_t i = 0; i < locations; i++) {
        if (is_named[i])
            continue;
        terms[count] = (condition_term){{program_location_name(&test->code, i, mem)}, NO_INDEX, i};
        if (!terms[count++].shown_as.name)
            return false;
    }
    *wider = *asked;
    wider->terms = terms;
    wider->term_count = wider->shown_count = count;
    return true;
}

uint32_t litmus_term_named(const final_condition *asked, const char *name)
{
    for (uint32_t i = 0; i < asked->term_count; i++)
        if (strcmp(asked->terms[i].shown_as.name, name) == 0)
            return i;
    return NO_INDEX;
}

static proposition *move(const proposition *prop, const final_condition *from,
                         const final_condition *to, arena *mem)
{
    proposition *copy = arena_copy(mem, prop, 1, sizeof *prop);
    for (size_t i = 0; copy && i < 2; i++) {
        if (!prop->sides[i].term)
            continue;
        uint32_t index = litmus_term_named(to, from->terms[*prop->sides[i].term].shown_as.name);
        assert(index != NO_INDEX);
        if (!(copy->sides[i].term = arena_copy(mem, &index, 1, sizeof index)))
            return NULL;
    }
    if (!copy)
        return NULL;
    const proposition **link = &copy->first;
    for (const proposition *each = prop->first; each; each = each->sibling) {
        proposition *operand = move(each, from, to, mem);
        if (!operand)
            return NULL;
        *link = operand;
        link = &operand->sibling;
    }
    return copy;
}

const proposition *litmus_move_filter(const final_condition *from, const final_condition *to,
                                      arena *mem)
{
    return move(from->filter, from, to, mem);
}
