#include "worker/program/question.h"

static bool compare(const proposition *prop, const int64_t *values)
{
    int64_t sides[2];
    for (int i = 0; i < 2; i++)
        sides[i] = prop->sides[i].term ? values[*prop->sides[i].term] : prop->sides[i].value;
    int64_t holds = 0;
    program_compute(prop->comparison, TYPE_INTEGER, sides[0], sides[1], &holds);
    return holds;
}

bool question_satisfied(const proposition *prop, const int64_t *values)
{
    switch (prop->kind) {
    case PROP_COMPARE:
        return compare(prop, values);
    case PROP_NOT:
        return !question_satisfied(prop->first, values);
    case PROP_AND:
    case PROP_OR:
        for (const proposition *each = prop->first; each; each = each->sibling)
            if (question_satisfied(each, values) == (prop->kind == PROP_OR))
                return prop->kind == PROP_OR;
        return prop->kind == PROP_AND;
    default:
        return prop->kind == PROP_TRUE;
    }
}
