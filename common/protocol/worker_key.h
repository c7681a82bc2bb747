/* The file that admits a worker: its own CURVE pair, and the public key of the servers. */
#ifndef COMMON_PROTOCOL_WORKER_KEY_H
#define COMMON_PROTOCOL_WORKER_KEY_H

#include "common/base/error.h"

enum { CURVE_KEY_LENGTH = 40 }; /* in Z85 */

typedef struct {
    char public_key[CURVE_KEY_LENGTH + 1], secret_key[CURVE_KEY_LENGTH + 1];
} curve_pair;

typedef struct {
    curve_pair own;
    char server_key[CURVE_KEY_LENGTH + 1];
} worker_key;

bool worker_key_write(const worker_key *key, int descriptor, error_info *err);

/* No message quotes the file. */
bool worker_key_read(worker_key *key, const char *path, error_info *err);

#endif
