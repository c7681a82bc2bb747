/* Races that are allowed. A read that races may take any value, so its site is no longer exact.
 * Each site has a shadow of its own here, since each pair of sites that race is a finding. */
#include "worker/search/lockstep/order_parts.h"

static bool writes(const order_site *site)
{
    return site->step->op != OP_LOAD;
}

/* A compare-exchange counts, since its retry loop may be taken for an addition. */
static bool updates(const order_site *site)
{
    return writes(site) && site->step->op != OP_STORE;
}

static bool reads_value(const order_site *site)
{
    return site->step->op != OP_STORE &&
           !(site->step->op == OP_UPDATE && site->step->result_unused);
}

/* A usage that two sites have in common only if they cannot race. */
static uint8_t scope_usage(const order_site *site)
{
    uint8_t size = (uint8_t)program_type_size(site->step->type);
    return site->atomic ? USE_FIRST_CLASS + size * SCOPE_COUNT + site->step->scope : USE_EXCLUSIVE;
}

static bool conflicts(order_cell known, const order_site *other, uint8_t other_usage,
                      const order_access *what, uint8_t usage)
{
    order_visitor visitor = what->visitor;
    order_set_uses(&visitor, other->step, other_usage);
    memcpy(known.uses, visitor.uses, sizeof known.uses);
    order_set_uses(&visitor, what->site->step, usage);
    return order_visit(&known, &visitor) == CELL_CONFLICT;
}

static int64_t stored_value(lockstep_machine *self, const order_access *what)
{
    return sign_extend(lockstep_value_at(self, what->op->b, what->lane), what->op->size);
}

/* Whether the store is of one known value, to a place that no store of its size overlaps in part.
 */
static bool is_plain_value(lockstep_machine *self, const order_access *what)
{
    return what->op->kind == DO_STORE && !order_taint(self, what->op->b, what->lane) &&
           what->offset % what->op->size == 0;
}

static bool has_same_value(lockstep_machine *self, const order_access *what,
                           const order_site *other, const order_site_cell *known)
{
    return is_plain_value(self, what) && !known->stored_differs &&
           program_type_size(other->step->type) == what->op->size &&
           known->stored == stored_value(self, what);
}

static bool add_race(lockstep_machine *self, const order_access *what, const order_site *other,
                     const order_site_cell *known)
{
    order_launch *order = self->order->order;
    const instruction *first = other->step, *second = what->site->step;
    for (size_t i = 0; i < order->races.count; i++) {
        const lockstep_race *each = &order->races.items[i];
        if (each->object == what->object &&
            ((each->steps[0] == first && each->steps[1] == second) ||
             (each->steps[0] == second && each->steps[1] == first)))
            return true;
    }
    bool is_mine = known->groups[0] == self->group + 1 && known->groups[1];
    lockstep_race race = {what->object, {first, second}, {known->groups[is_mine] - 1, self->group}};
    return order_may_change(order) && LIST_ADD(order->mem, order->races, race);
}

static bool compare(lockstep_machine *self, const order_access *what, order_site *other,
                    const order_site_cell *known)
{
    order_launch *order = self->order->order;
    order_site *site = what->site;
    /* An unordered plain and atomic read are no race, but break the location's phases. */
    if (!writes(site) && !writes(other))
        return !site->atomic == !other->atomic ||
               !conflicts(known->who, other, USE_EXCLUSIVE, what, USE_EXCLUSIVE);
    if (!conflicts(known->who, other, scope_usage(other), what, scope_usage(site)))
        return !conflicts(known->who, other, other->usage, what, site->usage) ||
               order_raise_either(order, site, other);
    if (!launch_allows(&order->code.kernel, FINDING_DATA_RACE, what->object) &&
        !has_same_value(self, what, other, known))
        return false;
    /* Updates of different sizes need not commute, though they are of one kind. */
    if (updates(site) && updates(other) && program_type_size(other->step->type) != what->op->size)
        return false;
    if (reads_value(site) && writes(other) && site->mode != AS_ANY)
        return order_raise(order, site, AS_ANY);
    if (reads_value(other) && writes(site) && other->mode != AS_ANY)
        return order_raise(order, other, AS_ANY);
    return add_race(self, what, other, known);
}

static void record(lockstep_machine *self, const order_access *what, order_site_cell *own)
{
    bool is_first = own->who.owner == 0;
    order_visitor reader = what->visitor;
    order_set_uses(&reader, what->site->step, USAGE_READ);
    order_visit(&own->who, &reader);
    if (is_first || own->groups[0] != self->group + 1)
        own->groups[!is_first] = self->group + 1;
    bool is_plain = is_plain_value(self, what);
    own->stored_differs |= !is_plain || (!is_first && own->stored != stored_value(self, what));
    own->stored = is_plain ? stored_value(self, what) : 0;
}

/* Gives a shadow to a site, and to all others that seem to use the object. */
static bool add_sites(order_launch *order, uint32_t index, const order_site *needed)
{
    order_object *object = &order->objects[index];
    bool is_first = object->racing_count == 0;
    if (!order_may_change(order))
        return false;
    for (size_t i = 0; i < order->code.sites.count; i++) {
        order_site *site = order->code.sites.items[i];
        if (site != needed && !(is_first && site->likely_object == index))
            continue;
        if (object->racing_count == MOST_RACING_SITES)
            return false;
        object->racing[object->racing_count++] = site;
    }
    return order_corrected(order);
}

bool order_races_note(lockstep_machine *self, const order_access *what, size_t index)
{
    order_thread *thread = self->order;
    order_object *object = &thread->order->objects[what->object];
    order_site_cell *row = what->memory->site_cells + index * object->racing_count, *own = NULL;
    for (uint32_t i = 0; i < object->racing_count; i++) {
        order_site *other = object->racing[i];
        if (what->is_local && row[i].who.owner != thread->stamp)
            row[i] = (order_site_cell){0};
        own = other == what->site ? &row[i] : own;
        if (row[i].who.owner && !compare(self, what, other, &row[i]))
            return false;
    }
    if (!own)
        return add_sites(thread->order, what->object, what->site);
    record(self, what, own);
    return true;
}
