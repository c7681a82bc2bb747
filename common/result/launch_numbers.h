/* Tells apart the results of a run that have the same file, name and model, such as two launches of
 * one kernel. They are numbered from 1, in the order of the report. */
#ifndef COMMON_RESULT_LAUNCH_NUMBERS_H
#define COMMON_RESULT_LAUNCH_NUMBERS_H

#include "common/base/index_map.h"

/* Zeroed, it has counted nothing. */
typedef struct {
    index_map keys;
    LIST(uint32_t) counts;
} launch_counter;

/* Counts one more result, and gives its number; 0 if memory is out. `name` and `model` may be NULL.
 */
uint32_t launch_number_next(launch_counter *counter, arena *mem, const char *file, const char *name,
                            const char *model);

typedef struct {
    char text[sizeof " #4294967295"];
} launch_suffix;

/* What follows the name in a report: " #2", or nothing for the first. */
launch_suffix launch_number_suffix(uint32_t number);

#endif
