#include "server/http/access.h"

#include "server/runtime/peer_user.h"
#include "server/store/jobs.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* The port is ignored, since a tunnel changes it. */
static bool names_loopback(const char *host)
{
    char text[ADDRESS_URL_BYTES];
    size_t length = host[0] == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":");
    snprintf(text, sizeof text, "%.*s:0", (int)length, host);
    address named;
    error_info unused;
    return strcasecmp(text, "localhost:0") == 0 ||
           (address_parse(&named, "", text, &unused) && address_is_loopback(&named));
}

/* With no tokens, a request is trusted for the user who sends it. A page on another site can make
 * that user's browser send one, even under that site's own name if it resolves to loopback, and a
 * proxy sends them for anyone. Gives the header that reveals either case, or NULL. */
static const char *foreign_header(const request *call)
{
    const char *host = request_header(call, MHD_HTTP_HEADER_HOST);
    const char *origin = request_header(call, "Origin");
    const char *authority = origin ? strstr(origin, "://") : NULL;
    if (host && !names_loopback(host))
        return "Host";
    if (origin && (!authority || !host || strcasecmp(authority + strlen("://"), host) != 0))
        return "Origin";
    static const char *const proxied[] = {"Forwarded",         "Via",
                                          "X-Forwarded-For",   "X-Forwarded-Host",
                                          "X-Forwarded-Proto", "X-Real-IP"};
    for (size_t i = 0; i < sizeof proxied / sizeof *proxied; i++)
        if (request_header(call, proxied[i]))
            return proxied[i];
    return NULL;
}

static const char *bearer_of(const request *call)
{
    static const char scheme[] = "Bearer ";
    const char *header = request_header(call, MHD_HTTP_HEADER_AUTHORIZATION);
    if (!header || strncasecmp(header, scheme, strlen(scheme)) != 0)
        return NULL;
    return header + strlen(scheme) + strspn(header + strlen(scheme), " ");
}

static bool refuse_unauthorized(request *call)
{
    reply_header(call, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer realm=\"phasecheck\"");
    return reply_problem(call, PROBLEM_UNAUTHORIZED, "%s",
                         bearer_of(call)
                             ? "the token is unknown or revoked"
                             : "send a token, as the header `Authorization: Bearer TOKEN`");
}

static bool admit_token(request *call, token_role needed)
{
    const token *caller = &call->caller;
    if (caller->number == 0)
        return refuse_unauthorized(call);
    double wait = rates_take(call->context->token_rates, caller);
    if (wait > 0) {
        reply_header(call, MHD_HTTP_HEADER_RETRY_AFTER, "%.0f", ceil(wait));
        return reply_problem(call, PROBLEM_TOO_MANY,
                             "the token '%s' may make %" PRIu64 " requests a minute (its rate)",
                             caller->name, caller->limits.rate);
    }
    return caller->role >= needed ||
           reply_problem(call, PROBLEM_FORBIDDEN,
                         "this needs the role %s, and the token '%s' has the role %s",
                         tokens_role_name(needed), caller->name, tokens_role_name(caller->role));
}

#define HOW_TO_GET_A_TOKEN                                                                         \
    "The server's user can make a token with `phasecheck-server token create NAME`, given the "    \
    "server's --data or --database; put it in PHASECHECK_TOKEN, or send it as the header "         \
    "`Authorization: Bearer TOKEN`"

static bool admit_without_token(request *call, const char *foreign)
{
    if (foreign)
        return reply_problem(call, PROBLEM_FORBIDDEN,
                             "the header %s shows that this request comes from elsewhere, and a "
                             "server with no tokens takes only local ones. " HOW_TO_GET_A_TOKEN,
                             foreign);
    error_info why_not;
    int connection =
        MHD_get_connection_info(call->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    return peer_user_is_trusted(connection, &why_not) ||
           reply_problem(call, PROBLEM_FORBIDDEN,
                         "a server with no tokens serves only its own user and root, and "
                         "%s. " HOW_TO_GET_A_TOKEN,
                         why_not.message);
}

/* On failure it has answered. */
static bool identify(request *call, token *holder)
{
    error_info err;
    bool ok = request_db(call, &err) && tokens_identify(call->db, bearer_of(call), holder, &err);
    request_return_db(call);
    return ok || reply_error(call, &err);
}

bool access_admit(request *call, token_role needed)
{
    bool is_exposed = settings_is_exposed(call->context->config);
    const char *foreign = foreign_header(call);
    if (needed == ROLE_NONE && (is_exposed || !foreign))
        return true;
    if (is_exposed && !bearer_of(call))
        return refuse_unauthorized(call);
    if (!identify(call, &call->caller))
        return false;
    if (!is_exposed && call->caller.number == 0 && call->caller.role != ROLE_NONE)
        return admit_without_token(call, foreign);
    return needed == ROLE_NONE || admit_token(call, needed);
}

bool access_confirm(request *call)
{
    token holder = {.role = ROLE_NONE};
    return identify(call, &holder) && (holder.role != ROLE_NONE || refuse_unauthorized(call));
}

bool access_find_job(request *call, const char *id)
{
    error_info err;
    bool is_visible = false;
    bool ok = !jobs_is_id(id) || (request_db(call, &err) &&
                                  jobs_is_visible(call->db, &call->caller, id, &is_visible, &err));
    request_return_db(call);
    return ok ? is_visible || reply_no_job(call, id) : reply_error(call, &err);
}

bool access_may_change(request *call, const json_t *job)
{
    const char *owner = json_string_value(json_object_get(job, "owner"));
    return call->caller.role == ROLE_ADMIN || (owner && strcmp(owner, call->caller.name) == 0) ||
           reply_problem(call, PROBLEM_FORBIDDEN, "only the job's owner or an admin may do this");
}
