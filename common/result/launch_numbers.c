#include "common/result/launch_numbers.h"

#include "common/base/source.h"

#include <inttypes.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

uint32_t launch_number_next(launch_counter *counter, arena *mem, const char *file, const char *name,
                            const char *model)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", file);
    source_normalize_path(path);
    /* A sweep has millions of results, so the map keeps a hash and not the names. */
    uint8_t key[crypto_generichash_BYTES_MIN];
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof key);
    const char *parts[] = {path, name ? name : "", model ? model : ""};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        crypto_generichash_update(&state, (const uint8_t *)parts[i], strlen(parts[i]) + 1);
    crypto_generichash_final(&state, key, sizeof key);
    uint32_t index = index_map_add(&counter->keys, mem, key, sizeof key);
    if (index > counter->counts.count ||
        (index == counter->counts.count && !LIST_ADD(mem, counter->counts, 0)))
        return 0;
    return ++counter->counts.items[index];
}

launch_suffix launch_number_suffix(uint32_t number)
{
    launch_suffix suffix = {""};
    if (number > 1)
        snprintf(suffix.text, sizeof suffix.text, " #%" PRIu32, number);
    return suffix;
}
