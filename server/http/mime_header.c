#include "server/http/mime_header.h"

#include "server/http/transfer_encoding.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistr.h>

#define BLANKS " \t"

static bool equals(const char *text, size_t length, const char *word)
{
    return length == strlen(word) && strncasecmp(text, word, length) == 0;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

bool mime_has_type(const char *header, const char *type)
{
    return header && equals(header, strcspn(header, ";" BLANKS), type);
}

/* Returns where the value ends, or NULL if it has no closing quote. Any backslash but these two is
 * kept, since browsers do not escape one in a filename. */
static const char *read_quoted(const char *text, byte_buffer *value)
{
    for (text++; *text && *text != '"'; text++) {
        text += text[0] == '\\' && (text[1] == '"' || text[1] == '\\');
        bytes_add(value, text, 1);
    }
    return *text ? text + 1 + strspn(text + 1, BLANKS) : NULL;
}

/* More than a token is taken, since senders leave boundaries with `=` or `/` unquoted. */
static const char *read_unquoted(const char *text, byte_buffer *value)
{
    const char *end = text + strcspn(text, ";");
    size_t length = (size_t)(end - text);
    while (length > 0 && isblank((unsigned char)text[length - 1]))
        length--;
    bytes_add(value, text, length);
    return end;
}

static const char *read_value(const char *text, byte_buffer *value)
{
    text += strspn(text, BLANKS);
    if (*text != '=')
        return text + strcspn(text, ";");
    text += 1 + strspn(text + 1, BLANKS);
    return *text == '"' ? read_quoted(text, value) : read_unquoted(text, value);
}

bool mime_parameter(const char *header, const char *name, arena *mem, const char **value,
                    error_info *err)
{
    *value = NULL;
    bool ok = true;
    for (const char *next = header + strcspn(header, ";"); ok && next && *next;) {
        const char *key = next + 1 + strspn(next + 1, BLANKS);
        size_t length = strcspn(key, "=;" BLANKS);
        byte_buffer text = {0};
        next = read_value(key + length, &text);
        if (!next || (*next && *next != ';'))
            ok = error_set(err, ERROR_SYNTAX, NO_POS, "the quotes in '%.200s' do not pair up",
                           header);
        else if (equals(key, length, name) && *value)
            ok = error_set(err, ERROR_SYNTAX, NO_POS, "'%.200s' has %s twice", header, name);
        else if (equals(key, length, name))
            ok = (*value = bytes_move_to_arena(&text, mem).data) || error_no_memory(err);
        bytes_free(&text);
    }
    return ok;
}

bool mime_is_latin1(const char *charset)
{
    return charset && equals(charset, strcspn(charset, "'"), "iso-8859-1");
}

void mime_latin1_to_utf8(byte_buffer *text)
{
    byte_buffer wide = {.failed = text->failed};
    for (size_t i = 0; i < text->size; i++) {
        uint8_t unit[2];
        bytes_add(&wide, unit, (size_t)u8_uctomb(unit, (uint8_t)text->data[i], sizeof unit));
    }
    bytes_free(text);
    *text = wide;
}

/* charset'language'percent-encoded, as in RFC 8187. */
static bool decode_extended(const char *value, byte_buffer *text)
{
    if (!starts_with(value, "utf-8'") && !mime_is_latin1(value))
        return false;
    const char *language = strchr(value, '\'');
    const char *next = language ? strchr(language + 1, '\'') : NULL;
    if (!next)
        return false;
    for (next++; *next; next += *next == '%' ? 3 : 1) {
        char byte = *next;
        if (byte == '%' && !(isxdigit((unsigned char)next[1]) && isxdigit((unsigned char)next[2])))
            return false;
        if (byte == '%')
            byte = (char)strtol((char[]){next[1], next[2], '\0'}, NULL, 16);
        bytes_add(text, &byte, 1);
    }
    if (mime_is_latin1(value))
        mime_latin1_to_utf8(text);
    return bytes_are_text(bytes_span(text));
}

/* The encoded word of RFC 2047, in the one form that .NET writes. */
static bool decode_word(const char *value, byte_buffer *text)
{
    static const char opening[] = "=?utf-8?B?";
    if (!starts_with(value, opening))
        return false;
    value += strlen(opening);
    size_t length = strcspn(value, "?");
    transfer_decoder decoder = {TRANSFER_BASE64};
    return strcmp(value + length, "?=") == 0 &&
           transfer_decode(&decoder, (byte_span){value, length}, text) &&
           bytes_are_text(bytes_span(text));
}

/* Browsers and curl write a quote as %22, and leave any other percent sign as it is. */
static void decode_plain(const char *value, byte_buffer *text)
{
    for (const char *quote = NULL; (quote = strstr(value, "%22")); value = quote + strlen("%22")) {
        bytes_add(text, value, (size_t)(quote - value));
        bytes_add_text(text, "\"");
    }
    bytes_add_text(text, value);
}

bool mime_text_parameter(const char *header, const char *name, arena *mem, const char **value,
                         error_info *err)
{
    const char *starred = arena_format(mem, "%s*", name);
    const char *extended = NULL;
    if (!starred)
        return error_no_memory(err);
    if (!mime_parameter(header, name, mem, value, err) ||
        !mime_parameter(header, starred, mem, &extended, err))
        return false;
    byte_buffer text = {0};
    bool is_decoded = extended && decode_extended(extended, &text);
    if (!is_decoded)
        bytes_free(&text);
    if (!is_decoded && !*value)
        return !extended || error_set(err, ERROR_SYNTAX, NO_POS,
                                      "%s must be UTF-8'' and percent-encoded text, not '%.200s'",
                                      starred, extended);
    if (!is_decoded && !decode_word(*value, &text)) {
        bytes_free(&text);
        decode_plain(*value, &text);
    }
    *value = bytes_move_to_arena(&text, mem).data;
    return *value || error_no_memory(err);
}
