/* The kinds of finding, which both options and results name. */
#ifndef COMMON_OPTIONS_FINDING_KINDS_H
#define COMMON_OPTIONS_FINDING_KINDS_H

#define NAMES_ENUM(constant, name) constant,
#define NAMES_ROW(constant, name) [constant] = (name),

#define FINDING_KINDS(X)                                                                           \
    X(FINDING_DATA_RACE, "data_race")                                                              \
    X(FINDING_OUT_OF_BOUNDS, "out_of_bounds")                                                      \
    X(FINDING_NO_EXECUTION, "no_execution")                                                        \
    X(FINDING_FLAG, "flag")                                                                        \
    X(FINDING_BARRIER_DIVERGENCE, "barrier_divergence")                                            \
    X(FINDING_UNINITIALIZED_READ, "uninitialized_read")                                            \
    X(FINDING_DEADLOCK, "deadlock")                                                                \
    X(FINDING_MIXED_ATOMICITY, "mixed_atomicity")                                                  \
    X(FINDING_UNDEFINED_VALUE, "undefined_value")                                                  \
    X(FINDING_MISALIGNED_ACCESS, "misaligned_access")                                              \
    X(FINDING_UNAWAITED_COPY, "unawaited_copy")                                                    \
    X(FINDING_ASSERTION_FAILURE, "assertion_failure")                                              \
    X(FINDING_NEW_BEHAVIOUR, "new_behaviour") /* from here, the findings of a comparison */        \
    X(FINDING_BROKEN_LAW, "broken_law")                                                            \
    X(FINDING_FORBIDDEN_OUTCOME, "forbidden_outcome")
typedef enum { FINDING_KINDS(NAMES_ENUM) FINDING_KIND_COUNT } finding_kind;

#endif
