#include "common/base/scanner.h"

#include <stdio.h>
#include <unictype.h>
#include <unistr.h>

enum { NO_BREAK_SPACE = 0xa0, BYTE_ORDER_MARK = 0xfeff };

static source_pos here(const scanner *scan)
{
    return (source_pos){scan->file, scan->line, (uint32_t)(scan->at - scan->line_start) + 1};
}

static void stop(scanner *scan)
{
    scan->failed = true;
    scan->at = scan->end;
    scan->next = (token){TOKEN_END, "", 0, scan->next.at};
}

void scanner_fail(scanner *scan, error_code code, source_pos at, const char *format, ...)
{
    if (scan->failed)
        return;
    va_list args;
    va_start(args, format);
    error_vset(scan->err, code, at, format, args);
    va_end(args);
    stop(scan);
}

void scanner_fail_expected(scanner *scan, const char *what)
{
    if (scan->next.kind == TOKEN_END)
        scanner_fail(scan, ERROR_SYNTAX, scan->previous_end, "expected %s, but the file ends",
                     what);
    else
        scanner_fail(scan, ERROR_SYNTAX, scan->next.at, "expected %s, found `%.*s`", what,
                     TOKEN_TEXT(scan->next));
}

void scanner_fail_for_memory(scanner *scan)
{
    if (scan->failed)
        return;
    error_no_memory(scan->err);
    stop(scan);
}

bool scanner_enter(scanner *scan)
{
    if (scan->depth >= scan->max_depth)
        scanner_fail(scan, ERROR_LIMIT, scan->next.at,
                     "nesting is deeper than the limit of %u (max-nesting)", scan->max_depth);
    scan->depth += !scan->failed;
    return !scan->failed;
}

void scanner_leave(scanner *scan)
{
    scan->depth--;
}

static bool starts(const scanner *scan, char first, char second)
{
    return scan->end - scan->at >= 2 && scan->at[0] == first && scan->at[1] == second;
}

static bool at_line_end(const scanner *scan)
{
    return scan->at == scan->end || *scan->at == '\n' || *scan->at == '\r';
}

static void step(scanner *scan)
{
    bool ends_line = at_line_end(scan) && !starts(scan, '\r', '\n');
    if (((unsigned char)*scan->at++ & 0xc0) == 0x80)
        scan->line_start++;
    if (ends_line) {
        scan->line++;
        scan->line_start = scan->at;
    }
}

static void step_by(scanner *scan, int bytes)
{
    while (bytes-- > 0)
        step(scan);
}

static void skip_to_line_end(scanner *scan)
{
    while (!at_line_end(scan))
        step(scan);
}

/* Whether the `(*` ahead is C that a comment quotes, as in `if (*x)` or `(*(p + 1))`. */
static bool quotes_dereference(const scanner *scan)
{
    unsigned char next = scan->end - scan->at > 2 ? (unsigned char)scan->at[2] : ' ';
    return uc_is_alpha(next) || next == '_' || next == '(';
}

static void skip_block_comment(scanner *scan)
{
    source_pos start = here(scan);
    bool nests = *scan->at == '(';
    step_by(scan, 2);
    for (size_t open = 1; open > 0;) {
        if (scan->at == scan->end) {
            scanner_fail(scan, ERROR_SYNTAX, start, "this comment is never closed");
            return;
        }
        bool closes = starts(scan, '*', nests ? ')' : '/');
        bool opens = nests && starts(scan, '(', '*') && !quotes_dereference(scan);
        open = open + opens - closes;
        step_by(scan, opens || closes ? 2 : 1);
    }
}

/* The length of the character ahead, or a negative number if it is not UTF-8. */
static int decode(const scanner *scan, ucs4_t *character)
{
    return u8_mbtoucr(character, (const uint8_t *)scan->at, (size_t)(scan->end - scan->at));
}

static bool skip_wide_blank(scanner *scan)
{
    ucs4_t character = 0;
    int length = decode(scan, &character);
    if (length < 0 || (character != NO_BREAK_SPACE && character != BYTE_ORDER_MARK))
        return false;
    step_by(scan, length);
    scan->line_start += character == BYTE_ORDER_MARK; /* editors give it no column */
    return true;
}

static void skip_blanks_and_comments(scanner *scan)
{
    while (scan->at < scan->end) {
        unsigned char c = (unsigned char)*scan->at;
        if (c == ' ')
            scan->at++;
        else if (c >= '\t' && c <= '\r')
            step(scan);
        else if (starts(scan, '/', '/') || (c == '#' && scan->syntax->hash_comments))
            skip_to_line_end(scan);
        else if (starts(scan, '/', '*') || (starts(scan, '(', '*') && scan->syntax->ml_comments))
            skip_block_comment(scan);
        else if (c < 0x80 || !skip_wide_blank(scan))
            return;
    }
}

static bool is_word_byte(unsigned char c)
{
    return (unsigned)(c | 0x20) - 'a' < 26 || (unsigned)c - '0' < 10 || c == '_';
}

static bool skip_wide_letter(scanner *scan)
{
    ucs4_t character = 0;
    int length = decode(scan, &character);
    if (length < 0 || !uc_is_property_id_continue(character))
        return false;
    step_by(scan, length);
    return true;
}

static void skip_word(scanner *scan)
{
    bool dashed = scan->syntax->dashed_words;
    for (;;) {
        const char *at = scan->at;
        while (at < scan->end && is_word_byte((unsigned char)*at))
            at++;
        scan->at = at;
        if (at == scan->end)
            return;
        if (dashed && (*at == '-' || *at == '.' || *at == '\'') && !starts(scan, '-', '>'))
            scan->at++;
        else if ((unsigned char)*at < 0x80 || !skip_wide_letter(scan))
            return;
    }
}

static void skip_string(scanner *scan)
{
    source_pos start = here(scan);
    do
        step(scan);
    while (scan->at < scan->end && *scan->at != '"');
    if (scan->at == scan->end)
        scanner_fail(scan, ERROR_SYNTAX, start, "this string is never closed");
    else
        step(scan);
}

static void skip_sign(scanner *scan)
{
    char first = *scan->at++;
    if (scan->at == scan->end || is_word_byte((unsigned char)*scan->at) || *scan->at <= ' ')
        return;
    for (const char *pair = scan->syntax->sign_pairs; *pair; pair += 2) {
        if (pair[0] == first && pair[1] == *scan->at) {
            scan->at++;
            return;
        }
    }
}

static void refuse_character(scanner *scan)
{
    ucs4_t character = 0;
    if (decode(scan, &character) < 0 || character == 0)
        scanner_fail(scan, ERROR_SYNTAX, here(scan),
                     "this is not UTF-8 text (byte 0x%02X): save the file as UTF-8, not UTF-16 "
                     "or a code page",
                     (unsigned char)*scan->at);
    else
        scanner_fail(scan, ERROR_SYNTAX, here(scan), "unexpected character U+%04X", character);
}

static token_kind skip_token(scanner *scan)
{
    if (scan->at == scan->end)
        return TOKEN_END;
    unsigned char c = (unsigned char)*scan->at;
    if (is_word_byte(c) || (c >= 0x80 && skip_wide_letter(scan))) {
        skip_word(scan);
        return c >= '0' && c <= '9' ? TOKEN_NUMBER : TOKEN_WORD;
    }
    if (c == '"') {
        skip_string(scan);
        return TOKEN_STRING;
    }
    if (c > ' ' && c < 0x7f)
        skip_sign(scan);
    else
        refuse_character(scan);
    return TOKEN_SIGN;
}

static void read_token(scanner *scan)
{
    skip_blanks_and_comments(scan);
    const char *text = scan->at;
    source_pos at = here(scan);
    token_kind kind = skip_token(scan);
    if (!scan->failed)
        scan->next = (token){kind, text, (int)(scan->at - text), at};
}

void scanner_start(scanner *scan, const source_text *source, const scanner_syntax *syntax,
                   uint32_t max_depth, error_info *err)
{
    const char *text = source->size ? source->text : "";
    *scan = (scanner){.syntax = syntax,
                      .file = source->name,
                      .at = text,
                      .end = text + source->size,
                      .line_start = text,
                      .line = 1,
                      .max_depth = max_depth,
                      .err = err};
    scan->previous_end = here(scan);
    error_info pointer;
    if (source_check_fetched(source, &pointer))
        read_token(scan);
    else
        scanner_fail(scan, pointer.code, pointer.at, "%s", pointer.message);
}

token scanner_take(scanner *scan)
{
    token taken = scan->next;
    if (taken.kind != TOKEN_END) {
        scan->previous_end = here(scan);
        read_token(scan);
    }
    return taken;
}

token scanner_take_with_raw_word(scanner *scan)
{
    while (!at_line_end(scan) && (*scan->at == ' ' || *scan->at == '\t' || skip_wide_blank(scan)))
        scan->at += scan->at < scan->end && (*scan->at == ' ' || *scan->at == '\t');
    token word = {TOKEN_WORD, scan->at, 0, here(scan)};
    while (scan->at < scan->end && (unsigned char)*scan->at > ' ' && *scan->at != '{' &&
           *scan->at != '"' && !starts(scan, '(', '*'))
        step(scan);
    word.length = (int)(scan->at - word.text);
    scanner_take(scan);
    return word;
}

void scanner_skip_line(scanner *scan)
{
    skip_to_line_end(scan);
    scanner_take(scan);
}

token scanner_peek(const scanner *scan)
{
    error_info ignored;
    scanner ahead = *scan;
    ahead.err = &ignored;
    scanner_take(&ahead);
    return ahead.next;
}

void scanner_expect(scanner *scan, const char *text)
{
    if (scanner_accept(scan, text))
        return;
    /* A missing `;` belongs at the end of its own line, not at the start of a later one. */
    if (strcmp(text, ";") == 0 && scan->next.at.line > scan->previous_end.line)
        scanner_fail(scan, ERROR_SYNTAX, scan->previous_end, "expected `;` at the end of the line");
    char quoted[32];
    snprintf(quoted, sizeof quoted, "`%s`", text);
    scanner_fail_expected(scan, quoted);
}

token scanner_expect_kind(scanner *scan, token_kind kind, const char *what)
{
    if (scan->next.kind != kind)
        scanner_fail_expected(scan, what);
    return scanner_take(scan);
}
