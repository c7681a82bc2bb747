#include "worker/ir/final_condition.h"

static bool compare_numbers(opcode comparison, long double a, long double b)
{
    return comparison == OP_EQUAL ? a == b : comparison == OP_LESS ? a < b : a <= b;
}

static bool compare(const proposition *prop, const int64_t *values)
{
    int64_t sides[2];
    for (int i = 0; i < 2; i++)
        sides[i] = prop->sides[i].term ? values[*prop->sides[i].term] : prop->sides[i].value;
    if (prop->sides[0].format != NUMERAL_SIGNED || prop->sides[1].format != NUMERAL_SIGNED)
        return compare_numbers(prop->comparison, numeral_value(prop->sides[0].format, sides[0]),
                               numeral_value(prop->sides[1].format, sides[1]));
    int64_t holds = 0;
    program_compute(prop->comparison, TYPE_INTEGER, sides[0], sides[1], &holds);
    return holds;
}

bool final_condition_satisfied(const proposition *prop, const int64_t *values)
{
    switch (prop->kind) {
    case PROP_COMPARE:
        return compare(prop, values);
    case PROP_NOT:
        return !final_condition_satisfied(prop->first, values);
    case PROP_AND:
    case PROP_OR:
        for (const proposition *each = prop->first; each; each = each->sibling)
            if (final_condition_satisfied(each, values) == (prop->kind == PROP_OR))
                return prop->kind == PROP_OR;
        return prop->kind == PROP_AND;
    default:
        return prop->kind == PROP_TRUE;
    }
}
