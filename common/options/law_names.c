#include "common/options/law_names.h"

#include <string.h>
#include <strings.h>

#define SAFE " adds no outcome or race to a race-free program"

static const struct {
    const char *name, *statement;
} laws[LAW_COUNT] = {
    {"has-execution", "each program has a consistent execution"},
    {"allows-sc", "each SC outcome is allowed, in racy programs too"},
    {"hides-no-race", "a race under sc is a race under the model"},
    {"drf-sc", "a program with no race under sc, whose atomics are all seq_cst at one scope, has "
               "just its SC outcomes"},
    {"monotone", "making a plain access a relaxed atomic" SAFE},
    {"conservative", "with one kind of access per location and no race under opencl, the model "
                     "allows no outcome that opencl forbids"},
    {"phased", "a race-free program whose mixed locations are phased has the outcomes of its "
               "rewriting with a location for each phase"},
    {"strengthen-order", "strengthening the order of an atomic or a fence" SAFE},
    {"widen-scope", "widening the scope of an atomic or a fence" SAFE},
    {"reorder", "swapping adjacent plain or relaxed accesses to different locations" SAFE},
    {"reorder-plain", "swapping adjacent plain accesses to different locations" SAFE},
    {"move-in", "moving a plain access down past an acquire, or up past a release," SAFE},
    {"move-out", "moving a plain access up past an acquire, or down past a release," SAFE},
    {"cross-barrier", "moving a plain access across a barrier" SAFE},
    {"remove-load", "reusing a load's value for an equal load right after it" SAFE},
    {"remove-store", "removing a store right before an equal one" SAFE},
    {"no-extra-outcome", "the model allows no outcome that the other forbids"},
    {"no-extra-race-free-outcome",
     "where neither finds a race, the model allows no outcome that the other forbids"},
    {"no-extra-finding", "the model finds no race, and raises no flag, where the other does not"},
};

const char *law_name(law_id law)
{
    return laws[law].name;
}

const char *law_statement(law_id law)
{
    return laws[law].statement;
}

static bool is_named(const char *name, const char *text, size_t length)
{
    return strlen(name) == length && strncasecmp(name, text, length) == 0;
}

static law_set find_laws(const char *text, size_t length)
{
    law_set soundness = (1 << LAW_STRENGTHEN_ORDER) - 1;
    for (law_id law = 0; law < LAW_NO_EXTRA_OUTCOME; law++)
        if (is_named(laws[law].name, text, length))
            return 1U << law;
    if (is_named("soundness", text, length))
        return soundness;
    if (is_named("transformations", text, length))
        return LAWS_OF_ONE_MODEL & ~soundness;
    return is_named("all", text, length) ? LAWS_OF_ONE_MODEL : 0;
}

bool law_set_add(law_set *chosen, const char *names, error_info *err)
{
    do {
        names += strspn(names, ", ");
        size_t length = strcspn(names, ", ");
        law_set found = find_laws(names, length);
        if (!found) {
            char known[320] = "";
            char *end = known;
            for (law_id law = 0; law < LAW_NO_EXTRA_OUTCOME; law++)
                end = stpcpy(stpcpy(end, laws[law].name), ", ");
            return error_set(err, ERROR_USAGE, NO_POS,
                             "there is no law '%.*s'; the laws are %sand the groups soundness, "
                             "transformations and all",
                             (int)(length < 80 ? length : 80), names, known);
        }
        *chosen |= found;
        names += length;
    } while (names[strspn(names, ", ")]);
    return true;
}
