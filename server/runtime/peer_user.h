/* Which user of this machine owns the other end of a TCP connection, by Linux's sock_diag. */
#ifndef SERVER_RUNTIME_PEER_USER_H
#define SERVER_RUNTIME_PEER_USER_H

#include "common/base/error.h"

/* Whether it is this process's user, or root. If it is another, or if the kernel does not tell,
 * `why_not` says so. */
bool peer_user_is_trusted(int connection, error_info *why_not);

#endif
