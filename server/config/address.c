#include "server/config/address.h"

#include "common/options/options.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAPPED_V4_OFFSET = 12 };

bool address_is_loopback(const address *where)
{
    struct in_addr v4;
    struct in6_addr v6;
    if (where->family == AF_INET6)
        return inet_pton(AF_INET6, where->host, &v6) == 1 &&
               (IN6_IS_ADDR_LOOPBACK(&v6) ||
                (IN6_IS_ADDR_V4MAPPED(&v6) && v6.s6_addr[MAPPED_V4_OFFSET] == IN_LOOPBACKNET));
    return inet_pton(AF_INET, where->host, &v4) == 1 &&
           ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

bool address_parse(address *where, const char *flag, const char *text, error_info *err)
{
    const char *colon = strrchr(text, ':');
    uint64_t port = 0;
    if (!colon || !options_parse_count(flag, colon + 1, 0, UINT16_MAX, &port, err))
        return error_set(err, ERROR_USAGE, NO_POS,
                         "--%s needs HOST:PORT, with a port from 0 to 65535, not '%s'", flag, text);
    int length = (int)(colon - text);
    int brackets = text[0] == '[' && colon[-1] == ']';
    *where = (address){.family = brackets ? AF_INET6 : AF_INET, .port = (uint16_t)port};
    snprintf(where->host, sizeof where->host, "%.*s", length - 2 * brackets, text + brackets);
    if (strcmp(where->host, "localhost") == 0)
        snprintf(where->host, sizeof where->host, "127.0.0.1");
    if (strcmp(where->host, "*") == 0)
        snprintf(where->host, sizeof where->host, "0.0.0.0");
    struct in6_addr parsed;
    return inet_pton(where->family, where->host, &parsed) == 1 ||
           error_set(err, ERROR_USAGE, NO_POS,
                     "--%s needs localhost or an address in numbers, such as 0.0.0.0 or [::1], not "
                     "'%.*s'",
                     flag, length, text);
}

void address_format(const address *where, const char *scheme, char url[ADDRESS_URL_BYTES])
{
    bool is_v6 = where->family == AF_INET6;
    snprintf(url, ADDRESS_URL_BYTES, "%s://%s%s%s:%u", scheme, is_v6 ? "[" : "", where->host,
             is_v6 ? "]" : "", where->port);
}

int address_listen(address *where, error_info *err)
{
    bool is_v6 = where->family == AF_INET6;
    socket_address bound;
    memset(&bound, 0, sizeof bound);
    bound.any.sa_family = (sa_family_t)where->family;
    in_port_t *port = is_v6 ? &bound.v6.sin6_port : &bound.v4.sin_port;
    *port = htons(where->port);
    inet_pton(where->family, where->host,
              is_v6 ? (void *)&bound.v6.sin6_addr : (void *)&bound.v4.sin_addr);
    socklen_t size = is_v6 ? sizeof bound.v6 : sizeof bound.v4;
    int listener = socket(where->family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    int on = 1;
    if (listener >= 0 && setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(listener, &bound.any, size) == 0 && listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, &bound.any, &size) == 0) {
        where->port = ntohs(*port);
        return listener;
    }
    error_set(err, ERROR_SYSTEM, NO_POS, "cannot listen on %s port %u: %m", where->host,
              where->port);
    if (listener >= 0)
        close(listener);
    return -1;
}
