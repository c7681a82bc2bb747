#include "common/protocol/worker_key.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

bool worker_key_write(const worker_key *key, int descriptor, error_info *err)
{
    /* Z85 has neither quotes nor backslashes. */
    return dprintf(descriptor, "{\"public\": \"%s\", \"secret\": \"%s\", \"server\": \"%s\"}\n",
                   key->own.public_key, key->own.secret_key, key->server_key) > 0 ||
           error_set(err, ERROR_SYSTEM, NO_POS, "cannot write the key: %m");
}

static bool take(const json_t *file, const char *name, char key[CURVE_KEY_LENGTH + 1])
{
    const json_t *text = json_object_get(file, name);
    if (json_string_length(text) != CURVE_KEY_LENGTH)
        return false;
    memcpy(key, json_string_value(text), CURVE_KEY_LENGTH + 1);
    return true;
}

bool worker_key_read(worker_key *key, const char *path, error_info *err)
{
    FILE *stream = fopen(path, "re");
    if (!stream)
        return error_set(err, ERROR_USAGE, NO_POS, "cannot read the key %s: %m", path);
    json_t *file = json_loadf(stream, 0, NULL);
    fclose(stream);
    bool ok = take(file, "public", key->own.public_key) &&
              take(file, "secret", key->own.secret_key) && take(file, "server", key->server_key);
    json_decref(file);
    return ok ||
           error_set(err, ERROR_USAGE, NO_POS,
                     "%s is not a key file as `phasecheck-server key create` writes it", path);
}
