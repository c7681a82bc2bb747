#include "worker/check/guess/shapes.h"

#include "worker/check/guess/open_groups.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { LARGEST_GROUP = 1024 };

typedef struct {
    uint32_t sides[3];
} group_shape;

typedef struct {
    const binding *bound;
    uint32_t dimensions;
    uint32_t group_dimensions; /* in the rest, a guessed group is one item thick */
    shape_list list;
} chooser;

static uint32_t volume(const uint32_t sides[3])
{
    uint64_t items = (uint64_t)sides[0] * sides[1] * sides[2];
    return items < UINT32_MAX ? (uint32_t)items : UINT32_MAX;
}

void shapes_set_sub_group(launch_sizes *sizes, const binding *bound, uint32_t size)
{
    const program *code = &bound->base.code;
    bool is_exact = (size && code->family == FAMILY_VULKAN) || code->family == FAMILY_PTX;
    size = size ? size : USUAL_SUB_GROUP;
    sizes->sub_group = is_exact || size < volume(sizes->local) ? size : volume(sizes->local);
}

static uint32_t power_below(uint32_t count)
{
    return 1U << (31 - __builtin_clz(count));
}

/* Equal sides, since kernels in two dimensions often swap them. */
static group_shape cube_of(uint32_t items, uint32_t dimensions)
{
    if (dimensions == 1)
        return (group_shape){{items, 1, 1}};
    uint32_t side = power_below((uint32_t)(pow(items, 1.0 / dimensions) + 0.01));
    return (group_shape){{side, side, dimensions > 2 ? side : 1}};
}

static uint32_t divisor_below(uint32_t whole, uint32_t most)
{
    while (whole % most)
        most--;
    return most;
}

static size_t add_shape(chooser *self, group_shape group, uint32_t groups)
{
    const binding *bound = self->bound;
    launch_sizes sizes = {self->dimensions, {1, 1, 1}, {1, 1, 1}, 0};
    const uint32_t *global = bound->global.dimensions ? bound->global.sizes : NULL;
    for (uint32_t i = 0; i < self->dimensions; i++)
        sizes.local[i] = global && !bound->local.dimensions
                             ? divisor_below(global[i], group.sides[i])
                             : group.sides[i];
    if (!bound->local.dimensions)
        open_groups_fit(bound->base.kernel, global, sizes.local);
    for (uint32_t i = 0; i < self->dimensions; i++)
        sizes.global[i] = global ? global[i] : groups * sizes.local[i];
    shapes_set_sub_group(&sizes, bound, bound->sub_group);
    size_t index = 0;
    while (index < self->list.count && memcmp(&self->list.sizes[index], &sizes, sizeof sizes) != 0)
        index++;
    if (index == self->list.count && index < MOST_SHAPES)
        self->list.sizes[self->list.count++] = sizes;
    return index;
}

/* An array a little longer than a power of two has a halo or padding. */
static uint32_t without_halo(uint32_t count)
{
    uint32_t power = power_below(count);
    return count - power <= power / 4 ? power : count;
}

static group_shape fit_array(const program_object *object, uint32_t dimensions)
{
    uint64_t lengths[8];
    uint32_t rank = 0;
    if (object->is_array && object->type->size)
        lengths[rank++] = object->size / object->type->size;
    for (const data_type *type = object->type; type->kind == DATA_ARRAY && rank < 8;
         type = type->element)
        lengths[rank++] = type->count;
    group_shape group = {{1, 1, 1}};
    for (uint32_t i = 0; i < rank; i++)
        if (lengths[i] == 0 || lengths[i] > LARGEST_GROUP + LARGEST_GROUP / 4)
            return group;
    if (rank > 0 && rank < dimensions)
        return cube_of(without_halo((uint32_t)lengths[rank - 1]), dimensions);
    for (uint32_t i = 0; rank > 0 && i < dimensions; i++)
        group.sides[i] = without_halo((uint32_t)lengths[rank - 1 - i]);
    return group;
}

/* The group that the kernel's largest local array seems made for; one item if there is none. */
static group_shape fit_arrays(const chooser *self, const shared_accesses *shared)
{
    const program *code = &self->bound->base.code;
    group_shape best = {{1, 1, 1}};
    for (size_t i = 0; i < code->objects.count; i++) {
        const program_object *object = &code->objects.items[i];
        if (!shared->is_used[i] || object->space != SPACE_LOCAL || !object->type)
            continue;
        group_shape fit = fit_array(object, self->group_dimensions);
        if (volume(fit.sides) > volume(best.sides) && volume(fit.sides) <= LARGEST_GROUP)
            best = fit;
    }
    return best;
}

static bool has_stated_buffer(const binding *bound)
{
    for (size_t i = 0; i < bound->parameter_count; i++)
        if (bound->parameters[i].is_stated && bound->parameters[i].object != NO_INDEX)
            return true;
    return false;
}

/* A stated local(N) says as much about the group as a fixed array does. */
static group_shape fit_stated(const chooser *self, group_shape best)
{
    const binding *bound = self->bound;
    for (size_t i = 0; volume(best.sides) == 1 && i < bound->parameter_count; i++) {
        const bound_parameter *each = &bound->parameters[i];
        const program_object *object = each->is_stated && each->object != NO_INDEX
                                           ? &bound->base.code.objects.items[each->object]
                                           : NULL;
        if (object && object->space == SPACE_LOCAL)
            best = fit_array(object, self->group_dimensions);
    }
    return best;
}

static group_shape guess_groups(chooser *self, const shared_accesses *shared, bool is_general)
{
    const binding *bound = self->bound;
    uint32_t side = self->group_dimensions == 1 && !is_general ? 4 : 2;
    group_shape small = {
        {side, self->group_dimensions > 1 ? side : 1, self->group_dimensions > 2 ? side : 1}};
    if (bound->global.dimensions && bound->global.sizes[0] <= side)
        small.sides[0] = (bound->global.sizes[0] + 1) / 2;
    add_shape(self, small, 2);
    group_shape fit = fit_stated(self, fit_arrays(self, shared));
    if (volume(fit.sides) > 1)
        self->list.fitted = add_shape(self, fit, 2);
    uint32_t sub_group =
        bound->sub_group && bound->sub_group < LARGEST_GROUP ? bound->sub_group : USUAL_SUB_GROUP;
    for (uint32_t items = 2 * sub_group; volume(fit.sides) <= sub_group; items *= 2) {
        group_shape wide = cube_of(items, self->group_dimensions);
        if (volume(wide.sides) > sub_group) {
            add_shape(self, wide, 2);
            break;
        }
    }
    return volume(fit.sides) > 1 ? fit : small;
}

bool shapes_are_open(const binding *bound)
{
    return !bound->global.dimensions ||
           (!bound->local.dimensions && volume(bound->global.sizes) > 1);
}

shape_list shapes_choose(const binding *bound, const shared_accesses *shared, bool is_general)
{
    chooser self = {bound, bound->global.dimensions, .list = {.fitted = MOST_SHAPES}};
    if (!self.dimensions) {
        uint32_t asked = bound->base.kernel->dimensions;
        self.dimensions = bound->local.dimensions > asked ? bound->local.dimensions : asked;
    }
    /* A group stays one item thick in a dimension where the kernel reads only the group id, since
     * its items there would all do the same work and race. */
    self.group_dimensions = self.dimensions;
    while (shared->asks_items && self.group_dimensions > 1 &&
           shared->asks_items >> (self.group_dimensions - 1) == 0 &&
           shared->asks_groups >> (self.group_dimensions - 1) & 1)
        self.group_dimensions--;
    group_shape likely;
    memcpy(likely.sides, bound->local.sizes, sizeof likely.sides);
    if (bound->local.dimensions)
        add_shape(&self, likely, 2);
    else
        likely = guess_groups(&self, shared, is_general);
    self.list.usual_count = self.list.count;
    if (has_stated_buffer(bound))
        add_shape(&self, likely, 1);
    static const uint32_t spares[] = {256, 128, 64, 32, 16, 8, 512, 1024, 4, 2};
    for (size_t i = 0; !bound->local.dimensions && i < sizeof spares / sizeof *spares; i++)
        add_shape(&self, cube_of(spares[i], self.group_dimensions), 2);
    return self.list;
}

const char *shapes_spell_list(explainer *out, const uint32_t sides[3], uint32_t dimensions)
{
    const char *text = NULL;
    for (uint32_t i = 0; i < dimensions; i++)
        text = explain_list(out, text, ",", EXPLAIN(out, "%" PRIu32, sides[i]));
    return text;
}

const char *shapes_spell_as(explainer *out, const launch_sizes *sizes, uint32_t global_dimensions,
                            uint32_t local_dimensions, bool may_have_grid)
{
    bool is_cuda = out->code && out->code->family == FAMILY_PTX,
         has_grid = is_cuda && may_have_grid;
    uint32_t grid[3];
    for (uint32_t i = 0; has_grid && i < global_dimensions; i++) {
        has_grid = sizes->global[i] % sizes->local[i] == 0;
        grid[i] = sizes->global[i] / sizes->local[i];
    }
    return EXPLAIN(out, "%s=%s %s=%s", has_grid ? "grid" : "global",
                   shapes_spell_list(out, has_grid ? grid : sizes->global, global_dimensions),
                   is_cuda ? "block" : "local",
                   shapes_spell_list(out, sizes->local, local_dimensions));
}

const char *shapes_spell(explainer *out, const launch_sizes *sizes)
{
    return shapes_spell_as(out, sizes, sizes->dimensions, sizes->dimensions, true);
}

uint32_t shapes_widest_side(const launch_sizes *sizes)
{
    uint32_t width = sizes->global[0] > sizes->global[1] ? sizes->global[0] : sizes->global[1];
    return width > sizes->global[2] ? width : sizes->global[2];
}
