/* Names this build of the checker: a hash of its sources, in hex. */
#ifndef WORKER_NODE_BUILD_ID_H
#define WORKER_NODE_BUILD_ID_H

extern const char build_id[];

#endif
