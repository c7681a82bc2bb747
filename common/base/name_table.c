#include "common/base/name_table.h"

#include <string.h>

uint32_t name_table_find(const name_table *table, const char *name)
{
    uint32_t index = index_map_find(&table->names, name, strlen(name));
    return index == NO_INDEX ? NO_INDEX : table->numbers.items[index];
}

bool name_table_set(name_table *table, const char *name, uint32_t number, arena *mem)
{
    uint32_t index = index_map_add(&table->names, mem, name, strlen(name));
    if (index == table->numbers.count)
        return LIST_ADD(mem, table->numbers, number);
    if (index != NO_INDEX)
        table->numbers.items[index] = number;
    return index != NO_INDEX;
}
