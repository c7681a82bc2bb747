/* The enums of a result, each with the one table of its names. The names are for the JSON and for
 * people: code decides by the enums. The name of a `NONE` is NULL. */
#ifndef COMMON_RESULT_NAMES_H
#define COMMON_RESULT_NAMES_H

/* The wire holds these numbers. */
typedef enum {
    STATUS_PASS,
    STATUS_FAIL,
    STATUS_INCOMPLETE,
    STATUS_ERROR,
    STATUS_COUNT
} result_status;

typedef enum {
    FINDING_DATA_RACE,
    FINDING_OUT_OF_BOUNDS,
    FINDING_NO_EXECUTION,
    FINDING_FLAG,
    FINDING_BARRIER_DIVERGENCE,
    FINDING_UNINITIALIZED_READ,
    FINDING_DEADLOCK,
    FINDING_MIXED_ATOMICITY,
    FINDING_UNDEFINED_VALUE,
    FINDING_MISALIGNED_ACCESS,
    FINDING_UNAWAITED_COPY,
    FINDING_NEW_BEHAVIOUR, /* from here, the findings of a comparison */
    FINDING_BROKEN_LAW,
    FINDING_FORBIDDEN_OUTCOME,
    FINDING_KIND_COUNT
} finding_kind;

typedef enum {
    CAUSE_NONE,
    CAUSE_NO_BARRIER, /* from here, of a race */
    CAUSE_NO_SYNCHRONISATION,
    CAUSE_DIFFERENT_WORK_GROUPS,
    CAUSE_BARRIER_REGION,
    CAUSE_OTHER_REGION,
    CAUSE_IMAGE_REGION,
    CAUSE_NO_REGION,
    CAUSE_RELAXED_ORDER,
    CAUSE_NARROW_SCOPE,
    CAUSE_UNEQUAL_SCOPES,
    CAUSE_PRIVATE_ACCESS,
    CAUSE_DIFFERENT_REFERENCES,
    CAUSE_NOT_AVAILABLE,
    CAUSE_COPY_NOT_AWAITED,
    CAUSE_ALLOWED_FAULT, /* from here, of an undefined value */
    CAUSE_DIVISION_BY_ZERO,
    CAUSE_DIVISION_OVERFLOW,
    CAUSE_NEGATIVE_REMAINDER,
    CAUSE_WIDE_SHIFT,
    CAUSE_BIT_FIELD,
    CAUSE_CLAMP_BOUNDS,
    CAUSE_CONVERSION,
    CAUSE_ID_OUTSIDE_GROUP,
    CAUSE_UNEQUAL_IDS,
    CAUSE_INACTIVE_ITEM,
    CAUSE_FOURTH_COMPONENT,
    CAUSE_UNDEFINED_PART,
    CAUSE_UNDEFINED_EXPRESSION,
    CAUSE_ZERO_STRIDE,
    CAUSE_IMAGE_FORMAT,
    CAUSE_SAMPLER,
    CAUSE_UNFENCED_PIXEL,
    CAUSE_OUTCOME,   /* from here, of new behaviour */
    CAUSE_NEW_FAULT, /* plus the fault's finding_kind, whose name it takes */
} finding_cause;

/* Why finding nothing does not show that there is nothing. */
typedef enum {
    LIMIT_NONE,
    LIMIT_TIMEOUT,
    LIMIT_MEMORY,
    LIMIT_BOUND,
    LIMIT_GUESS, /* the launch or an input was guessed, or the steps for a guess ran out */
    LIMIT_SIZE,
    LIMIT_RACE,
    LIMIT_LOOP,
    LIMIT_LOAD_BUFFERING,
    LIMIT_ALLOW,
    LIMIT_MODEL,
    LIMIT_UNDEFINED,
    LIMIT_TERMS,
    LIMIT_ERROR,
    LIMIT_CANCELLED,
    LIMIT_OTHER, /* read from a report of a later version */
} limit_kind;

typedef enum {
    SHORTCUT_NONE,
    SHORTCUT_LOCKSTEP,
    SHORTCUT_CACHED_STATES,
    SHORTCUT_MERGED_STORES
} result_shortcut;

typedef enum { EVENT_READ, EVENT_WRITE, EVENT_FENCE, EVENT_BARRIER } event_kind;

extern const char *const LIMIT_NAMES[LIMIT_OTHER + 1];
extern const char *const SHORTCUT_NAMES[SHORTCUT_MERGED_STORES + 1];
extern const char *const EVENT_NAMES[EVENT_BARRIER + 1];

/* The index of `name` in a table, or `otherwise` if it is not there or is NULL. */
#define NAMES_FIND(table, name, otherwise)                                                         \
    names_find(table, sizeof(table) / sizeof *(table), name, otherwise)
unsigned names_find(const char *const *table, unsigned count, const char *name, unsigned otherwise);

const char *result_status_name(result_status status);
const char *result_finding_name(finding_kind kind);
const char *result_cause_name(finding_cause cause);

/* If there is no such name, the first two give their enum's count, and the third CAUSE_NONE. */
result_status result_status_named(const char *name);
finding_kind result_finding_named(const char *name);
finding_cause result_cause_named(const char *name);

#endif
