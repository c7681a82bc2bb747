/* The dialects and their instructions. They stand apart from the parser, so that the server can
 * list them without linking it. */
#include "worker/front/litmus/litmus.h"

#include <strings.h>

const char *litmus_dialect_name(litmus_dialect dialect)
{
    static const char *const names[DIALECT_COUNT] = {NULL, "OPENCL", "C", "PTX", "Vulkan"};
    return names[dialect];
}

litmus_dialect litmus_dialect_named(const char *text, size_t length)
{
    for (int dialect = DIALECT_UNKNOWN + 1; dialect < DIALECT_COUNT; dialect++) {
        const char *name = litmus_dialect_name(dialect);
        if (strlen(name) == length && strncasecmp(text, name, length) == 0)
            return dialect;
    }
    return DIALECT_UNKNOWN;
}

#define SCOPED " relaxed cta gpu sys "
#define UPDATING " add sub mul div and or xor "
#define PTX_LOAD SCOPED "weak acquire "
#define PTX_STORE SCOPED "weak release "
#define PTX_UPDATE SCOPED "acquire release acq_rel" UPDATING
#define SEMANTICS " sg wg qf dv semsc0 semsc1 semsc2 semsc3 "
#define ACCESS SEMANTICS "atom sc0 sc1 sc2 sc3 "
#define BOTH_WAYS "acq rel acq_rel semav semvis "

const litmus_mnemonic litmus_mnemonics[] = {
    {"ld", DIALECT_PTX, OP_LOAD, "rl", PTX_LOAD},
    {"tld", DIALECT_PTX, OP_LOAD, "rl", PTX_LOAD, TAG_TEXTURE},
    {"suld", DIALECT_PTX, OP_LOAD, "rl", PTX_LOAD, TAG_SURFACE},
    {"cold", DIALECT_PTX, OP_LOAD, "rl", PTX_LOAD, TAG_CONSTANT},
    {"st", DIALECT_PTX, OP_STORE, "lv", PTX_STORE},
    {"sust", DIALECT_PTX, OP_STORE, "lv", PTX_STORE, TAG_SURFACE},
    {"atom", DIALECT_PTX, OP_UPDATE, "rlv", PTX_UPDATE "exch cas "},
    {"suatom", DIALECT_PTX, OP_UPDATE, "rlv", PTX_UPDATE "exch cas ", TAG_SURFACE},
    {"red", DIALECT_PTX, OP_UPDATE, "lv", PTX_UPDATE},
    {"sured", DIALECT_PTX, OP_UPDATE, "lv", PTX_UPDATE, TAG_SURFACE},
    {"fence", DIALECT_PTX, OP_FENCE, "",
     " acq_rel sc cta gpu sys proxy generic texture surface constant alias "},
    {"bar", DIALECT_PTX, OP_BARRIER, "", " cta sync arrive "},
    {"ld", DIALECT_VULKAN, OP_LOAD, "rl", ACCESS "nonpriv vis acq semvis "},
    {"st", DIALECT_VULKAN, OP_STORE, "lv", ACCESS "nonpriv av rel semav "},
    {"rmw", DIALECT_VULKAN, OP_UPDATE, "rlv", ACCESS BOTH_WAYS "exch cas" UPDATING},
    {"membar", DIALECT_VULKAN, OP_FENCE, "", SEMANTICS BOTH_WAYS},
    {"cbar", DIALECT_VULKAN, OP_BARRIER, "", SEMANTICS BOTH_WAYS},
    {"avdevice", DIALECT_VULKAN, OP_FENCE, "", "", TAG_DEVICE_AVAILABLE},
    {"visdevice", DIALECT_VULKAN, OP_FENCE, "", "", TAG_DEVICE_VISIBLE},
    {NULL},
};
