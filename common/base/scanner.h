/* Splits source text into words, numbers, strings and signs, and keeps their positions.
 *
 * Only the first failure fills `err`, and every token after it is TOKEN_END. So a parser may
 * report a mistake and carry on, provided that each of its loops stops at the end of the input. */
#ifndef COMMON_BASE_SCANNER_H
#define COMMON_BASE_SCANNER_H

#include "common/base/error.h"
#include "common/base/source.h"

#include <string.h>

typedef enum { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_STRING, TOKEN_SIGN } token_kind;

typedef struct {
    token_kind kind;
    const char *text; /* in the source; a string's has its quotes */
    int length;
    source_pos at;
} token;

/* For a `%.*s` in a message. */
#define TOKEN_TEXT(t) ((t).length < 80 ? (t).length : 80), (t).text

/* What differs between languages. It may be changed between tokens. */
typedef struct {
    const char *sign_pairs; /* the two-character signs, run together */
    bool ml_comments;       /* `(* ... *)`, which nest; the two kinds of C are always known */
    bool hash_comments;
    bool dashed_words; /* `-`, `.` and `'` may be inside a word */
} scanner_syntax;

typedef struct {
    token next; /* the token that the parser is looking at */
    source_pos previous_end;
    const scanner_syntax *syntax;
    const char *file, *at, *end;
    const char *line_start; /* moved on by each continuation byte, to count characters */
    uint32_t line, depth, max_depth;
    bool failed;
    error_info *err;
} scanner;

/* Reads the first token. Positions and tokens borrow from `source`. */
void scanner_start(scanner *scan, const source_text *source, const scanner_syntax *syntax,
                   uint32_t max_depth, error_info *err);

/* Returns the current token and reads the next one. */
token scanner_take(scanner *scan);

/* Like scanner_take, but first passes over the raw text that follows on the same line: one run of
 * non-blank characters, which is returned and may be empty. */
token scanner_take_with_raw_word(scanner *scan);

/* Drops the current token and the rest of its line. */
void scanner_skip_line(scanner *scan);

/* The token after the current one. */
token scanner_peek(const scanner *scan);

static inline bool token_is(token t, const char *text)
{
    return (size_t)t.length == strlen(text) && memcmp(t.text, text, strlen(text)) == 0;
}

/* `words` ends in NULL. */
static inline bool token_is_among(token t, const char *const *words)
{
    while (*words && !token_is(t, *words))
        words++;
    return *words != NULL;
}

static inline bool scanner_sees(const scanner *scan, const char *text)
{
    return token_is(scan->next, text);
}

static inline bool scanner_accept(scanner *scan, const char *text)
{
    if (!scanner_sees(scan, text))
        return false;
    scanner_take(scan);
    return true;
}

void scanner_expect(scanner *scan, const char *text);

/* Takes a token of the given kind, or fails with "expected `what`". */
token scanner_expect_kind(scanner *scan, token_kind kind, const char *what);

void scanner_fail(scanner *scan, error_code code, source_pos at, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
void scanner_fail_expected(scanner *scan, const char *what);
void scanner_fail_for_memory(scanner *scan);

/* Fails with ERROR_MEMORY unless `allocated`, which it returns. */
static inline bool scanner_allocated(scanner *scan, bool allocated)
{
    if (!allocated)
        scanner_fail_for_memory(scan);
    return allocated;
}

/* Brackets each recursive step of a parser. Past the limit on nesting, entering fails. */
bool scanner_enter(scanner *scan);
void scanner_leave(scanner *scan);

#endif
