/* The entries of a module's DWARF, with the attributes that give names and types. */
#ifndef WORKER_FRONT_PTX_DWARF_H
#define WORKER_FRONT_PTX_DWARF_H

#include "worker/front/ptx/private.h"

typedef struct {
    uint32_t tag;
    uint64_t offset;                /* in the section */
    uint32_t parent, end;           /* indices; its descendants lie between it and `end` */
    uint64_t type, origin;          /* offsets of other entries, or 0 */
    const char *name, *linkage;     /* or NULL */
    uint64_t size, count, encoding; /* or 0 */
    uint64_t displacement;          /* of a member in its struct, or of a variable from `symbol` */
    uint32_t symbol;                /* the name at which it lies, or NO_INDEX */
    bool is_declaration;
} dwarf_entry;

typedef LIST(dwarf_entry) dwarf_entries;

/* They are in the order of their offsets. There are none if the sections are malformed, since the
 * module means the same without them. */
dwarf_entries dwarf_read(ptx_reader *reader);

#endif
