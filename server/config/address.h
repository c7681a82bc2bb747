/* An address to listen on. */
#ifndef SERVER_CONFIG_ADDRESS_H
#define SERVER_CONFIG_ADDRESS_H

#include "common/base/error.h"

#include <netinet/in.h>

enum { ADDRESS_URL_BYTES = INET6_ADDRSTRLEN + 24 };

typedef struct {
    int family;
    char host[INET6_ADDRSTRLEN]; /* in numbers */
    uint16_t port;               /* 0 for any free one */
} address;

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} socket_address;

/* Reads HOST:PORT. A failure is an ERROR_USAGE that names `flag`. */
bool address_parse(address *where, const char *flag, const char *text, error_info *err);

bool address_is_loopback(const address *where);

void address_format(const address *where, const char *scheme, char url[ADDRESS_URL_BYTES]);

/* Gives a listening socket, or -1, and puts the real port in `*where`. */
int address_listen(address *where, error_info *err);

#endif
