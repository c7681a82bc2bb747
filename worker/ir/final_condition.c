#include "worker/ir/final_condition.h"

/* A long double holds every value of every format exactly. */
static bool compare(const proposition *prop, const int64_t *values)
{
    long double sides[2];
    for (int i = 0; i < 2; i++) {
        int64_t bits = prop->sides[i].term ? values[*prop->sides[i].term] : prop->sides[i].value;
        numeral_format format = prop->sides[i].format;
        sides[i] = format == NUMERAL_SIGNED ? (long double)bits : numeral_value(format, bits);
    }
    opcode op = prop->comparison;
    return op == OP_EQUAL  ? sides[0] == sides[1]
           : op == OP_LESS ? sides[0] < sides[1]
                           : sides[0] <= sides[1];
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
