#include "server/runtime/peer_user.h"

#include "server/config/address.h"

#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <string.h>
#include <unistd.h>

enum { LOOPBACK_INTERFACE = 1 }; /* its index in every network namespace */

typedef struct {
    struct nlmsghdr header;
    struct inet_diag_req_v2 body;
} diag_request;

typedef struct {
    struct nlmsghdr header;
    union {
        struct inet_diag_msg socket;
        struct nlmsgerr failure;
    };
} diag_reply;

static void copy_end(const socket_address *end, uint32_t host[4], uint16_t *port)
{
    bool is_v6 = end->any.sa_family == AF_INET6;
    *port = is_v6 ? end->v6.sin6_port : end->v4.sin_port;
    if (is_v6)
        memcpy(host, &end->v6.sin6_addr, sizeof end->v6.sin6_addr);
    else
        memcpy(host, &end->v4.sin_addr, sizeof end->v4.sin_addr);
}

/* Names the socket whose source is this connection's destination. The kernel takes an IPv4 address
 * and its mapped form as one, whichever family that socket has. */
static bool name_other_end(int connection, struct inet_diag_req_v2 *wanted)
{
    socket_address own = {0};
    socket_address other = {0};
    if (getsockname(connection, &own.any, &(socklen_t){sizeof own}) != 0 ||
        getpeername(connection, &other.any, &(socklen_t){sizeof other}) != 0)
        return false;
    *wanted =
        (struct inet_diag_req_v2){.sdiag_family = (uint8_t)own.any.sa_family,
                                  .sdiag_protocol = IPPROTO_TCP,
                                  .idiag_states = UINT32_MAX,
                                  .id.idiag_if = LOOPBACK_INTERFACE,
                                  .id.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}};
    copy_end(&other, wanted->id.idiag_src, &wanted->id.idiag_sport);
    copy_end(&own, wanted->id.idiag_dst, &wanted->id.idiag_dport);
    return true;
}

/* A netlink socket that is connected to the kernel takes messages from nobody else. */
static bool ask_kernel(const diag_request *request, diag_reply *reply)
{
    const struct sockaddr_nl kernel = {.nl_family = AF_NETLINK};
    int link = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (link < 0)
        return false;
    bool ok = connect(link, (const struct sockaddr *)&kernel, sizeof kernel) == 0 &&
              send(link, request, sizeof *request, 0) >= 0 &&
              recv(link, reply, sizeof *reply, MSG_DONTWAIT) >= 0;
    int cause = ok && reply->header.nlmsg_type == NLMSG_ERROR ? -reply->failure.error : errno;
    close(link);
    errno = cause;
    return ok && reply->header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
}

static bool find_user(int connection, uid_t *user)
{
    diag_request request = {.header = {.nlmsg_len = sizeof request,
                                       .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                                       .nlmsg_flags = NLM_F_REQUEST}};
    diag_reply reply = {0};
    /* Checking the connection again shows that it was still open after the query, so the answer is
     * not about a later connection between the same ports. */
    if (!name_other_end(connection, &request.body) || !ask_kernel(&request, &reply) ||
        !name_other_end(connection, &request.body))
        return false;
    /* A socket that was closed has no inode, and may read as root's. Where no connection matches,
     * the kernel answers with a listener on that port. */
    if (reply.socket.idiag_inode == 0 ||
        reply.socket.id.idiag_dport != request.body.id.idiag_dport) {
        errno = ENOTCONN;
        return false;
    }
    *user = reply.socket.idiag_uid;
    return true;
}

bool peer_user_is_trusted(int connection, error_info *why_not)
{
    uid_t user = 0;
    if (!find_user(connection, &user))
        return error_set(why_not, ERROR_SYSTEM, NO_POS,
                         "the kernel does not tell whose connection this is (sock_diag: %m)");
    return user == 0 || user == geteuid() ||
           error_set(why_not, ERROR_USAGE, NO_POS, "this connection is from uid %u", user);
}
