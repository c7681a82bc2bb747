/* Parses multipart/form-data (RFC 7578, and RFC 2046, section 5.1) as it arrives, in a fixed amount
 * of memory. How the body is cut into pieces makes no difference to what is found in it. */
#ifndef SERVER_HTTP_MULTIPART_H
#define SERVER_HTTP_MULTIPART_H

#include "common/base/bytes.h"
#include "common/base/error.h"

typedef struct multipart multipart;

/* The strings last until the part has ended. They are as sent, and so need not be UTF-8. */
typedef struct {
    const char *name;
    const char *filename; /* or NULL */
    const char *charset;  /* or NULL */
} multipart_part;

/* `data` is called with each piece of a part's decoded content, and then `end` once. A function
 * that returns false stops the parser, which then leaves its `err` alone. */
typedef struct {
    void *context;
    bool (*data)(void *context, const multipart_part *part, byte_span piece);
    bool (*end)(void *context, const multipart_part *part);
} multipart_sink;

multipart *multipart_create(const char *content_type, multipart_sink sink, error_info *err);
void multipart_destroy(multipart *form);

/* After a failure, the parser can only be destroyed. */
bool multipart_feed(multipart *form, byte_span piece, error_info *err);
bool multipart_finish(multipart *form, error_info *err);

#endif
