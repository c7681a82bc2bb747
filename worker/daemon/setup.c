#include "worker/daemon/setup.h"

#include <string.h>

static void read_options(job_setup *setup)
{
    setup->options = options_default();
    json_t *object = json_loads(setup->fields.options, 0, NULL);
    if (object)
        options_from_json(&setup->options, object, &setup->problem);
    else
        error_set(&setup->problem, ERROR_SYSTEM, NO_POS, "the job's options cannot be read");
    json_decref(object);
}

job_setup *setup_create(byte_span message)
{
    arena *mem = arena_create(NULL);
    job_setup *setup = mem ? ARENA_NEW(mem, job_setup, 1) : NULL;
    message.data = setup ? arena_copy(mem, message.data, message.size, 1) : NULL;
    if (!message.data || !wire_decode_setup(message, mem, &setup->fields)) {
        arena_destroy(mem);
        return NULL;
    }
    setup->mem = mem;
    setup->message = message;
    read_options(setup);
    return setup;
}

void setup_destroy(job_setup *setup)
{
    if (setup)
        arena_destroy(setup->mem);
}

/* The last of a name wins, as in a bundle. */
static const source_text *find_file(void *context, const char *name)
{
    const wire_setup *fields = context;
    for (size_t i = fields->files.count; i-- > 0;)
        if (strcmp(fields->files.items[i].name, name) == 0)
            return &fields->files.items[i];
    return NULL;
}

source_finder setup_finder(job_setup *setup)
{
    return (source_finder){find_file, &setup->fields};
}
