#include "common/result/names.h"

#include <string.h>

static const char *const STATUS_NAMES[STATUS_COUNT] = {"pass", "fail", "incomplete", "error"};

static const char *const FINDING_NAMES[FINDING_KIND_COUNT] = {
    [FINDING_DATA_RACE] = "data_race",
    [FINDING_OUT_OF_BOUNDS] = "out_of_bounds",
    [FINDING_NO_EXECUTION] = "no_execution",
    [FINDING_FLAG] = "flag",
    [FINDING_BARRIER_DIVERGENCE] = "barrier_divergence",
    [FINDING_UNINITIALIZED_READ] = "uninitialized_read",
    [FINDING_DEADLOCK] = "deadlock",
    [FINDING_MIXED_ATOMICITY] = "mixed_atomicity",
    [FINDING_UNDEFINED_VALUE] = "undefined_value",
    [FINDING_MISALIGNED_ACCESS] = "misaligned_access",
    [FINDING_UNAWAITED_COPY] = "unawaited_copy",
    [FINDING_NEW_BEHAVIOUR] = "new_behaviour",
    [FINDING_BROKEN_LAW] = "broken_law",
    [FINDING_FORBIDDEN_OUTCOME] = "forbidden_outcome",
};

static const char *const CAUSE_NAMES[CAUSE_NEW_FAULT] = {
    [CAUSE_NO_BARRIER] = "no_barrier",
    [CAUSE_NO_SYNCHRONISATION] = "no_synchronisation",
    [CAUSE_DIFFERENT_WORK_GROUPS] = "different_work_groups",
    [CAUSE_BARRIER_REGION] = "barrier_region",
    [CAUSE_OTHER_REGION] = "other_region",
    [CAUSE_IMAGE_REGION] = "image_region",
    [CAUSE_NO_REGION] = "no_region",
    [CAUSE_RELAXED_ORDER] = "relaxed_order",
    [CAUSE_NARROW_SCOPE] = "narrow_scope",
    [CAUSE_UNEQUAL_SCOPES] = "unequal_scopes",
    [CAUSE_PRIVATE_ACCESS] = "private_access",
    [CAUSE_DIFFERENT_REFERENCES] = "different_references",
    [CAUSE_NOT_AVAILABLE] = "not_available",
    [CAUSE_COPY_NOT_AWAITED] = "copy_not_awaited",
    [CAUSE_ALLOWED_FAULT] = "allowed_fault",
    [CAUSE_DIVISION_BY_ZERO] = "division_by_zero",
    [CAUSE_DIVISION_OVERFLOW] = "division_overflow",
    [CAUSE_NEGATIVE_REMAINDER] = "negative_remainder",
    [CAUSE_WIDE_SHIFT] = "wide_shift",
    [CAUSE_BIT_FIELD] = "bit_field",
    [CAUSE_CLAMP_BOUNDS] = "clamp_bounds",
    [CAUSE_CONVERSION] = "conversion",
    [CAUSE_ID_OUTSIDE_GROUP] = "id_outside_group",
    [CAUSE_UNEQUAL_IDS] = "unequal_ids",
    [CAUSE_INACTIVE_ITEM] = "inactive_item",
    [CAUSE_FOURTH_COMPONENT] = "fourth_component",
    [CAUSE_UNDEFINED_PART] = "undefined_part",
    [CAUSE_UNDEFINED_EXPRESSION] = "undefined_expression",
    [CAUSE_ZERO_STRIDE] = "zero_stride",
    [CAUSE_IMAGE_FORMAT] = "image_format",
    [CAUSE_SAMPLER] = "sampler",
    [CAUSE_UNFENCED_PIXEL] = "unfenced_pixel",
    [CAUSE_OUTCOME] = "outcome",
};

const char *const LIMIT_NAMES[] = {
    [LIMIT_TIMEOUT] = "timeout",     [LIMIT_MEMORY] = "memory",
    [LIMIT_BOUND] = "bound",         [LIMIT_GUESS] = "guess",
    [LIMIT_SIZE] = "size",           [LIMIT_RACE] = "race",
    [LIMIT_LOOP] = "loop",           [LIMIT_LOAD_BUFFERING] = "load_buffering",
    [LIMIT_ALLOW] = "allow",         [LIMIT_MODEL] = "model",
    [LIMIT_UNDEFINED] = "undefined", [LIMIT_TERMS] = "terms",
    [LIMIT_ERROR] = "error",         [LIMIT_CANCELLED] = "cancelled",
    [LIMIT_OTHER] = "other",
};

const char *const SHORTCUT_NAMES[] = {NULL, "batches", "merged_states", "merged_stores"};
const char *const EVENT_NAMES[] = {"read", "write", "fence", "barrier"};

unsigned names_find(const char *const *table, unsigned count, const char *name, unsigned otherwise)
{
    for (unsigned i = 0; name && i < count; i++)
        if (table[i] && strcmp(table[i], name) == 0)
            return i;
    return otherwise;
}

const char *result_status_name(result_status status)
{
    return STATUS_NAMES[status];
}

const char *result_finding_name(finding_kind kind)
{
    return FINDING_NAMES[kind];
}

const char *result_cause_name(finding_cause cause)
{
    return cause < CAUSE_NEW_FAULT ? CAUSE_NAMES[cause] : FINDING_NAMES[cause - CAUSE_NEW_FAULT];
}

result_status result_status_named(const char *name)
{
    return NAMES_FIND(STATUS_NAMES, name, STATUS_COUNT);
}

finding_kind result_finding_named(const char *name)
{
    return NAMES_FIND(FINDING_NAMES, name, FINDING_KIND_COUNT);
}

finding_cause result_cause_named(const char *name)
{
    finding_kind fault = result_finding_named(name);
    return fault < FINDING_KIND_COUNT ? CAUSE_NEW_FAULT + fault
                                      : NAMES_FIND(CAUSE_NAMES, name, CAUSE_NONE);
}
