/* A set of names, with a number for each. Zeroed, a table is empty. */
#ifndef COMMON_BASE_NAME_TABLE_H
#define COMMON_BASE_NAME_TABLE_H

#include "common/base/index_map.h"

typedef struct {
    index_map names;
    LIST(uint32_t) numbers;
} name_table;

/* NO_INDEX if the name is absent. */
uint32_t name_table_find(const name_table *table, const char *name);

/* Adds the name, or replaces its number. False if memory is out. */
bool name_table_set(name_table *table, const char *name, uint32_t number, arena *mem);

#endif
