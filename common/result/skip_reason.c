#include "common/result/skip_reason.h"

#include <assert.h>
#include <string.h>

static const struct {
    const char *name, *message;
} reasons[SKIP_REASON_COUNT] = {
    [SKIP_NO_KERNEL] = {"no_kernel", "it has no kernel"},
    [SKIP_INCLUDED] = {"included", "it is checked as part of an input that includes it"},
    [SKIP_OTHER_KERNELS] = {"other_kernels", "it has no kernel that --kernel names"},
    [SKIP_EXCLUDED] = {"excluded", "--exclude leaves it out"},
    [SKIP_ARCHIVE] = {"archive", "an archive is opened only if it is named itself"},
    [SKIP_LINK] = {"link", "it is a link that cannot be followed"},
};

const char *skip_reason_name(skip_reason reason)
{
    assert(reason > SKIP_NONE && reason < SKIP_REASON_COUNT);
    return reasons[reason].name;
}

const char *skip_reason_message(skip_reason reason)
{
    assert(reason > SKIP_NONE && reason < SKIP_REASON_COUNT);
    return reasons[reason].message;
}

skip_reason skip_reason_named(const char *name)
{
    for (skip_reason reason = SKIP_NONE + 1; name && reason < SKIP_REASON_COUNT; reason++)
        if (strcmp(reasons[reason].name, name) == 0)
            return reason;
    return SKIP_NONE;
}
