#include "common/result/wording.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

/* The first row that fits is taken, and an `s` may follow. A row may keep a phrase as it is. */
static const struct {
    const char *opencl, *cuda, *hip; /* the last only where it differs */
} TERMS[] = {
    {"an item", "a thread"},
    {"item", "thread"},
    {"work-item", "thread"},
    {"sub-group", "warp", "wavefront"},
    {"warp", "warp", "wavefront"},
    {"work-group", "block"},
    {"group function", "collective"},
    {"cooperative group", "cooperative group"},
    {"committed group", "committed group"},
    {"group", "block"},
    {"local and private memory", "shared and local memory"},
    {"local memory", "shared memory"},
    {"private memory", "local memory"},
    {"private variable", "local variable"},
    {"memory barrier", "fence"},
    {"local size", "block size"},
    {"shared access", "access to memory"},
    {"images and samplers", "textures and surfaces"},
};

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '-';
}

/* The translation of the term at the start of a word, or NULL. */
static const char *term_at(program_language language, const char *word, size_t *length)
{
    for (size_t i = 0; i < sizeof TERMS / sizeof *TERMS; i++) {
        *length = strlen(TERMS[i].opencl);
        if (strncmp(word, TERMS[i].opencl, *length) == 0 &&
            !is_in_word(word[*length + (word[*length] == 's')]))
            return language == LANGUAGE_HIP && TERMS[i].hip ? TERMS[i].hip : TERMS[i].cuda;
    }
    return NULL;
}

/* Of a word, of what stands between backquotes, or of any other character. */
static size_t token_length(const char *text)
{
    const char *end = *text == '`' ? strchr(text + 1, '`') : NULL;
    if (end)
        return (size_t)(end + 1 - text);
    size_t length = 1;
    while (is_in_word(*text) && is_in_word(text[length]))
        length++;
    return length;
}

const char *wording_translate(program_language language, const char *text,
                              char room[static WORDING_ROOM])
{
    if (language == LANGUAGE_OF_FAMILY)
        return text;
    size_t used = 0;
    for (size_t length; *text; text += length) {
        const char *term = term_at(language, text, &length);
        length = term ? length : token_length(text);
        size_t size = term ? strlen(term) : length;
        if (size >= WORDING_ROOM - used)
            break;
        memcpy(room + used, term ? term : text, size);
        used += size;
    }
    room[used] = '\0';
    return room;
}
