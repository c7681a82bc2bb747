/* Names this build of the checker: a hash of its sources, in hex. */
#ifndef COMMON_PROTOCOL_BUILD_ID_H
#define COMMON_PROTOCOL_BUILD_ID_H

extern const char build_id[];

#endif
