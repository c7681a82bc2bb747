#include "server/http/transfer_encoding.h"

#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

enum { BASE64_BITS = 6, HEX_BITS = 4 };

bool transfer_decoder_start(transfer_decoder *decoder, const char *name)
{
    *decoder = (transfer_decoder){0};
    if (strcasecmp(name, "base64") == 0)
        decoder->encoding = TRANSFER_BASE64;
    else if (strcasecmp(name, "quoted-printable") == 0)
        decoder->encoding = TRANSFER_QUOTED_PRINTABLE;
    return decoder->encoding != TRANSFER_IDENTITY || strcasecmp(name, "binary") == 0 ||
           strcasecmp(name, "8bit") == 0 || strcasecmp(name, "7bit") == 0;
}

static bool add_digit(transfer_decoder *decoder, const char *alphabet, unsigned width, char digit,
                      byte_buffer *out)
{
    const char *found = memchr(alphabet, digit, (size_t)1 << width);
    if (!found)
        return false;
    decoder->bits = decoder->bits << width | (unsigned)(found - alphabet);
    decoder->bit_count += width;
    if (decoder->bit_count >= CHAR_BIT) {
        decoder->bit_count -= CHAR_BIT;
        bytes_add(out, &(uint8_t){(uint8_t)(decoder->bits >> decoder->bit_count)}, 1);
        decoder->is_escaped = false;
    }
    return true;
}

static bool decode_base64(transfer_decoder *decoder, char next, byte_buffer *out)
{
    if (next == '=' && transfer_is_whole(decoder)) {
        decoder->bit_count = 0;
        return true;
    }
    return isspace((unsigned char)next) ||
           add_digit(decoder, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
                     BASE64_BITS, next, out);
}

static bool decode_quoted_printable(transfer_decoder *decoder, char next, byte_buffer *out)
{
    if (!decoder->is_escaped) {
        decoder->is_escaped = next == '=';
        bytes_add(out, &next, !decoder->is_escaped);
        return true;
    }
    /* A `=` at the end of a line joins that line to the next. */
    if (decoder->bit_count == 0 && isspace((unsigned char)next)) {
        decoder->is_escaped = next != '\n';
        return true;
    }
    return add_digit(decoder, "0123456789ABCDEF", HEX_BITS, (char)toupper((unsigned char)next),
                     out);
}

bool transfer_decode(transfer_decoder *decoder, byte_span text, byte_buffer *out)
{
    assert(decoder->encoding != TRANSFER_IDENTITY);
    bool ok = true;
    for (size_t i = 0; ok && i < text.size; i++)
        ok = decoder->encoding == TRANSFER_BASE64
                 ? decode_base64(decoder, text.data[i], out)
                 : decode_quoted_printable(decoder, text.data[i], out);
    return ok;
}

bool transfer_is_whole(const transfer_decoder *decoder)
{
    return decoder->bit_count < (decoder->encoding == TRANSFER_BASE64 ? BASE64_BITS : HEX_BITS);
}
