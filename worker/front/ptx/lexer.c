/* Splits PTX into tokens. */
#include "worker/front/ptx/private.h"

#include <ctype.h>

static char peek(const ptx_reader *self, size_t ahead)
{
    return *((size_t)(self->end - self->cursor) > ahead ? &self->cursor[ahead] : "");
}

static void advance(ptx_reader *self)
{
    char passed = *self->cursor++;
    if (passed == '\n' || (passed == '\r' && peek(self, 0) != '\n'))
        self->cursor_at = (ptx_position){self->cursor_at.line + 1, 1};
    else if ((passed & 0xc0) != 0x80)
        self->cursor_at.column++;
}

static bool is_at_line_end(const ptx_reader *self)
{
    return self->cursor == self->end || *self->cursor == '\n' || *self->cursor == '\r';
}

static void skip_block_comment(ptx_reader *self)
{
    ptx_position start = self->cursor_at;
    advance(self);
    advance(self);
    while (peek(self, 0) != '*' || peek(self, 1) != '/') {
        if (self->cursor == self->end) {
            self->at = start;
            ptx_fail(self, ERROR_SYNTAX, "this comment never ends");
        }
        advance(self);
    }
    advance(self);
    advance(self);
}

static void skip_blanks(ptx_reader *self)
{
    while (self->cursor < self->end) {
        if (isspace((unsigned char)*self->cursor)) {
            advance(self);
        } else if (*self->cursor == '/' && peek(self, 1) == '/') {
            while (!is_at_line_end(self))
                advance(self);
        } else if (*self->cursor == '/' && peek(self, 1) == '*') {
            skip_block_comment(self);
        } else {
            return;
        }
    }
}

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$';
}

static void scan_word(ptx_reader *self, bool has_dots)
{
    advance(self);
    for (;;) {
        char byte = peek(self, 0);
        if (byte == ':' && peek(self, 1) == ':')
            advance(self);
        else if (!is_word_byte(byte) && !(has_dots && byte == '.' && is_word_byte(peek(self, 1))))
            return;
        advance(self);
    }
}

static void scan_number(ptx_reader *self)
{
    bool is_decimal = !isalpha((unsigned char)peek(self, 1)) || tolower(peek(self, 1)) == 'e';
    is_decimal |= peek(self, 0) != '0';
    while (is_word_byte(peek(self, 0)) || peek(self, 0) == '.') {
        bool is_exponent = is_decimal && tolower(peek(self, 0)) == 'e';
        advance(self);
        if (is_exponent && (peek(self, 0) == '-' || peek(self, 0) == '+'))
            advance(self);
    }
}

static void scan_string(ptx_reader *self)
{
    for (advance(self); peek(self, 0) != '"'; advance(self)) {
        if (peek(self, 0) == '\\')
            advance(self);
        if (is_at_line_end(self)) {
            self->at = self->next.at;
            ptx_fail(self, ERROR_SYNTAX, "this string never ends");
        }
    }
    advance(self);
}

static void scan_sign(ptx_reader *self)
{
    static const char pairs[] = "<<>><=>===!=&&||";
    char first = *self->cursor;
    if (!ispunct((unsigned char)first)) {
        self->at = self->next.at;
        ptx_fail(self, ERROR_SYNTAX, "the byte 0x%02x is not PTX", (unsigned char)first);
    }
    advance(self);
    for (const char *pair = pairs; *pair; pair += 2) {
        if (pair[0] == first && pair[1] == peek(self, 0)) {
            advance(self);
            return;
        }
    }
}

static ptx_token_kind scan_token(ptx_reader *self)
{
    char first = peek(self, 0), second = peek(self, 1);
    if (self->cursor == self->end)
        return PTX_END;
    if (isdigit((unsigned char)first)) {
        scan_number(self);
        return PTX_NUMBER;
    }
    if (is_word_byte(first) || ((first == '%' || first == '.') && is_word_byte(second))) {
        scan_word(self, first != '.');
        return first == '.' ? PTX_DIRECTIVE : PTX_WORD;
    }
    if (first == '"') {
        scan_string(self);
        return PTX_STRING;
    }
    scan_sign(self);
    return PTX_SIGN;
}

ptx_token ptx_take_token(ptx_reader *self)
{
    ptx_token taken = self->next;
    ir_step(self->ir);
    skip_blanks(self);
    self->next = (ptx_token){.text = self->cursor, .at = self->cursor_at};
    self->next.kind = scan_token(self);
    self->next.length = (size_t)(self->cursor - self->next.text);
    if (self->next.length > PTX_MAX_NAME) {
        self->at = self->next.at;
        ptx_fail(self, ERROR_LIMIT, "a token is longer than %d bytes", PTX_MAX_NAME);
    }
    self->at = taken.at;
    return taken;
}

void ptx_scan(ptx_reader *self, const char *text, size_t size)
{
    self->cursor = text;
    self->end = text + size;
    self->cursor_at = (ptx_position){1, 1};
    ptx_take_token(self);
}

bool ptx_sees(const ptx_reader *self, const char *text)
{
    const ptx_token *next = &self->next;
    return next->length && next->text[0] == text[0] && next->length == strlen(text) &&
           memcmp(next->text, text, next->length) == 0;
}

bool ptx_accept(ptx_reader *self, const char *text)
{
    if (!ptx_sees(self, text))
        return false;
    ptx_take_token(self);
    return true;
}

void ptx_expected(ptx_reader *self, const char *what)
{
    enum { LONGEST_QUOTE = 80 };
    const ptx_token *next = &self->next;
    self->at = next->at;
    if (next->kind == PTX_END)
        ptx_fail(self, ERROR_SYNTAX, "expected %s, but the text ends", what);
    ptx_fail(self, ERROR_SYNTAX, "expected %s, found `%.*s`", what,
             next->length < LONGEST_QUOTE ? (int)next->length : LONGEST_QUOTE, next->text);
}

void ptx_expect(ptx_reader *self, const char *text)
{
    if (!ptx_accept(self, text))
        ptx_expected(self, PTX_FORMAT(self, "`%s`", text));
}

uint32_t ptx_expect_name(ptx_reader *self)
{
    if (self->next.kind != PTX_WORD)
        ptx_expected(self, "a name");
    ptx_token word = ptx_take_token(self);
    return ptx_intern(self, word.text, word.length);
}

void ptx_enter(ptx_reader *self)
{
    if (++self->depth > PTX_MAX_DEPTH)
        ptx_fail(self, ERROR_LIMIT, "this is nested more than %d deep", PTX_MAX_DEPTH);
}
