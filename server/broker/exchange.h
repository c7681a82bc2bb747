/* Carries out one SYNC in the database. Doing so twice is harmless. */
#ifndef SERVER_BROKER_EXCHANGE_H
#define SERVER_BROKER_EXCHANGE_H

#include "server/broker/scheduler.h"

/* A malformed report is an ERROR_SYNTAX. */
bool exchange_run(scheduler *shares, const queue_access *queue, const wire_sync *sync,
                  bool may_preempt, wire_reply *reply, error_info *err);

#endif
