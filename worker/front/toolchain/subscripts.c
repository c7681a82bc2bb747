/* Clang folds a constant address in a `local`, `constant` or program-scope variable into one chain:
 * t[0][2] may become t[1][0], and a pointer that walks a struct may become a subscript past its
 * first member. Only its warnings tell which subscripts the source had outside their arrays. */
#include "worker/front/toolchain/private.h"

#include <spirv/unified1/spirv.h>
#include <stdlib.h>

enum { BOUND_WORD = 3, BASE = 3, FIRST_INDEX = 5 };

typedef enum { ID_OTHER, ID_SHARED_VARIABLE, ID_NOT_ZERO } id_kind;

static id_kind kind_of(const uint8_t *kinds, uint32_t bound, uint32_t id)
{
    return id < bound ? kinds[id] : ID_OTHER;
}

/* Unoptimised, only folding puts several subscripts in one chain. */
static bool is_folded(const uint32_t *words, uint32_t count, const uint8_t *kinds, uint32_t bound)
{
    SpvOp code = words[0] & SpvOpCodeMask;
    if (code == SpvOpSpecConstantOp && count > BASE) {
        code = words[BASE];
        words++;
        count--;
    }
    if ((code != SpvOpPtrAccessChain && code != SpvOpInBoundsPtrAccessChain) ||
        count <= FIRST_INDEX + 1 || kind_of(kinds, bound, words[BASE]) != ID_SHARED_VARIABLE)
        return false;
    for (uint32_t i = FIRST_INDEX; i < count; i++)
        if (kind_of(kinds, bound, words[i]) == ID_NOT_ZERO)
            return true;
    return false;
}

bool compiler_may_hide_subscripts(compilation *job, const spirv_binary *binary, bool *may_hide)
{
    uint32_t bound = binary->words[BOUND_WORD];
    uint8_t *kinds = ARENA_NEW(job->scratch, uint8_t, bound + 1UL);
    if (!kinds)
        return error_no_memory(job->err);
    *may_hide = false;
    for (size_t at = SPIRV_HEADER_WORDS; at < binary->word_count && !*may_hide;) {
        const uint32_t *words = binary->words + at;
        uint32_t count = words[0] >> SpvWordCountShift;
        SpvOp code = words[0] & SpvOpCodeMask;
        bool has_id = count > 3 && words[2] < bound;
        if (has_id && code == SpvOpVariable && words[3] != SpvStorageClassFunction)
            kinds[words[2]] = ID_SHARED_VARIABLE;
        if (has_id && code == SpvOpConstant && words[3] != 0)
            kinds[words[2]] = ID_NOT_ZERO;
        *may_hide = is_folded(words, count, kinds, bound);
        at += count;
    }
    return true;
}

/* "PLACE: warning: array index 2 is past the end of the array (which contains 2 elements)".
 * That of a negative index has no count. */
bool compiler_read_subscripts(compilation *job, spirv_binary *binary, char *messages)
{
    static const char before_index[] = ": warning: array index ", before_count[] = " contains ";
    for (char *line; (line = strsep(&messages, "\n"));) {
        char *index = strstr(line, before_index);
        if (!index)
            continue;
        const char *count = strstr(index, before_count);
        folded_subscript found = {.index = strtoll(index + strlen(before_index), NULL, 10),
                                  .count =
                                      count ? strtoll(count + strlen(before_count), NULL, 10) : 0};
        *index = '\0';
        found.at = compiler_read_place(job, line);
        if (!LIST_ADD(job->mem, binary->folded_subscripts, found))
            return error_no_memory(job->err);
    }
    return true;
}
