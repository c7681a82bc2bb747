/* Decodes a part's Content-Transfer-Encoding (RFC 2045, section 6), in pieces of any size. */
#ifndef SERVER_HTTP_TRANSFER_ENCODING_H
#define SERVER_HTTP_TRANSFER_ENCODING_H

#include "common/base/bytes.h"

typedef enum { TRANSFER_IDENTITY, TRANSFER_BASE64, TRANSFER_QUOTED_PRINTABLE } transfer_encoding;

/* All but `encoding` starts as zero. */
typedef struct {
    transfer_encoding encoding;
    unsigned bits, bit_count; /* of a byte that is not yet whole */
    bool is_escaped;          /* after the `=` of quoted-printable */
} transfer_decoder;

/* False if the name is unknown. */
bool transfer_decoder_start(transfer_decoder *decoder, const char *name);

/* Appends to `out`. False if the text is not in the encoding, which is not TRANSFER_IDENTITY. */
bool transfer_decode(transfer_decoder *decoder, byte_span text, byte_buffer *out);

/* Whether the text may end here. */
bool transfer_is_whole(const transfer_decoder *decoder);

#endif
