/* Shared by the wire protocol's unit test and its fuzz target. */
#ifndef TESTS_UNIT_RECODE_H
#define TESTS_UNIT_RECODE_H

#include "common/protocol/wire.h"

/* Offers a message to every decoder, and encodes what they accept. */
static inline void recode(byte_span message, arena *mem, byte_buffer *out)
{
    const char *reason = NULL;
    wire_setup setup;
    wire_task task;
    wire_report report;
    wire_part part;
    wire_sync sync;
    wire_reply reply;
    if (wire_decode_refusal(message, &reason))
        wire_encode_refusal(out, reason);
    if (wire_decode_setup(message, mem, &setup))
        wire_encode_setup(out, &setup);
    if (wire_decode_task(message, &task))
        wire_encode_task(out, &task);
    if (wire_decode_report(message, mem, &report))
        wire_encode_report(out, &report);
    if (wire_decode_part(message, &part))
        wire_encode_part(out, &part);
    if (wire_decode_sync(message, mem, &sync))
        wire_encode_sync(out, &sync);
    if (wire_decode_reply(message, mem, &reply))
        wire_encode_reply(out, &reply);
}

#endif
