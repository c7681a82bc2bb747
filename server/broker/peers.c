#include "server/broker/peers.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool is_valid_id(byte_span id)
{
    for (size_t i = 0; i < id.size; i++)
        if (!isascii(id.data[i]) || !isgraph(id.data[i]))
            return false;
    return id.size > 0 && id.size <= PEER_ID_BYTES;
}

peer *peers_get(peer_list *peers, byte_span id)
{
    if (!is_valid_id(id))
        return NULL;
    for (peer *known = LIST_FIRST(peers); known; known = LIST_NEXT(known, link))
        if (known->id[id.size] == '\0' && memcmp(known->id, id.data, id.size) == 0)
            return known;
    peer *added = calloc(1, sizeof *added);
    if (added) {
        memcpy(added->id, id.data, id.size);
        LIST_INSERT_HEAD(peers, added, link);
    }
    return added;
}

void peers_drop_silent(peer_list *peers, double since)
{
    for (peer *known = LIST_FIRST(peers), *next = NULL; known; known = next) {
        next = LIST_NEXT(known, link);
        if (known->heard_at < since) {
            LIST_REMOVE(known, link);
            free(known);
        }
    }
}
