#include "common/result/names.h"

#include <string.h>

static const char *const STATUS_NAMES[STATUS_COUNT] = {"pass", "fail", "incomplete", "error"};
static const char *const FINDING_NAMES[FINDING_KIND_COUNT] = {FINDING_KINDS(NAMES_ROW)};
static const char *const CAUSE_NAMES[CAUSE_NEW_FAULT] = {FINDING_CAUSES(NAMES_ROW)};
const char *const LIMIT_NAMES[] = {LIMIT_KINDS(NAMES_ROW)};
const char *const SHORTCUT_NAMES[] = {NULL, "batches", "merged_states", "merged_stores"};
const char *const VARIATION_NAMES[] = {"ticket", "order", "race", "other"};
const char *const QUANTIFIER_NAMES[] = {"exists", "~exists", "forall"};
const char *const LANGUAGE_NAMES[] = {NULL, "cuda", "hip", "ptx"};
const char *const EVENT_NAMES[] = {"read", "write", "fence", "barrier"};

const char *const SKIP_NAMES[] = {NULL,       "no_kernel", "included", "other_kernels",
                                  "excluded", "archive",   "link"};
const char *const SKIP_MESSAGES[] = {
    [SKIP_NO_KERNEL] = "it has no kernel",
    [SKIP_INCLUDED] = "it is checked as part of an input that includes it",
    [SKIP_OTHER_KERNELS] = "it has no kernel that --kernel names",
    [SKIP_EXCLUDED] = "--exclude leaves it out",
    [SKIP_ARCHIVE] = "an archive is opened only if it is named itself",
    [SKIP_LINK] = "it is a link that cannot be followed",
};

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
