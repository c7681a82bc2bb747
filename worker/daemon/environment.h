/* What a worker's children get of its environment, which often holds a cluster's secrets. */
#ifndef WORKER_DAEMON_ENVIRONMENT_H
#define WORKER_DAEMON_ENVIRONMENT_H

enum { ENVIRONMENT_ROOM = 32 };

/* Fills `chosen` with entries of the environment, and ends it in NULL. */
void environment_choose(const char *chosen[ENVIRONMENT_ROOM]);

#endif
