#include "worker/daemon/setup.h"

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
