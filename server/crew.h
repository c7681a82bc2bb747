/* The server's local workers. They end when the thread that created the crew does. */
#ifndef SERVER_CREW_H
#define SERVER_CREW_H

#include "server/settings.h"

typedef struct crew crew;

/* Starts copies of the phasecheck-worker that lies beside this program. */
crew *crew_create(const settings *config, const char *endpoint, error_info *err);

/* Replaces the workers that have died. To be called often. */
void crew_supervise(crew *team);

/* Lets them finish what they are running, and hand the rest back. */
void crew_destroy(crew *team);

#endif
