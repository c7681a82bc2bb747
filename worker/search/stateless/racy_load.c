/* Distinguishes a racing load whose value is used from one that a compiler has only hoisted.
 *
 * A load's race may be found long after the load ran. So the execution is run again with the same
 * choices, and this time the load gives an unwritten value, any use of which the machine
 * reports. */
#include "worker/search/stateless/run.h"
#include "worker/search/stateless/thread.h"

typedef struct {
    uint32_t group, item, tick;
} load_key;

static load_key key_of(const trace *load)
{
    return (load_key){load->group, load->item, load->tick};
}

static bool is_plain_load(const trace *access)
{
    return access->kind == EVENT_READ && access->order == ORDER_NONE &&
           access->item < FIRST_COPIER && access->step->op == OP_LOAD;
}

bool racy_load_excuses(run_state *run, const trace *earlier, const trace *later)
{
    const trace *load = is_plain_load(earlier) ? earlier : later;
    if (!run->racy_load_mem || !is_plain_load(load))
        return false;
    load_key key = key_of(load);
    run->now.has_new_racy_load = true;
    run->unit.racy_load = load->step;
    run_allocated(run, index_map_add(&run->racy_loads, run->racy_load_mem, &key, sizeof key) !=
                           NO_INDEX);
    return true;
}

bool racy_load_is_tracked(const run_state *run, const trace *access)
{
    load_key key = key_of(access);
    return run->racy_loads.keys.count > 0 && is_plain_load(access) &&
           index_map_find(&run->racy_loads, &key, sizeof key) != NO_INDEX;
}

/* The machine lets a copy store unwritten bytes to global memory, since they may be padding. A
 * racing load's value must be reported even then. */
void racy_load_check_store(run_state *run, run_thread *self, const machine_request *request)
{
    machine_value value = request->operands[0];
    if (request->stop != WANTS_STORE || !value.unwritten || request->step->stores_padding ||
        run->setting->code->objects.items[request->object].space != SPACE_GLOBAL)
        return;
    item_fault fault = fault_of_use(FAULT_USE_IN_STORE, value.origin);
    run_report_fault(run, self, &fault);
}

void racy_load_execute(run_state *run)
{
    uint64_t random = run->random;
    arena_reset(run->racy_load_mem);
    run->racy_loads = (index_map){0};
    do {
        run->random = random;
        run_execute(run);
    } while (run->now.has_new_racy_load && run->now.status <= RUN_ENDLESS);
}
