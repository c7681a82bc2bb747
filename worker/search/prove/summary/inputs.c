#include "worker/search/prove/summary/inputs.h"

#include "worker/ir/data.h"
#include "worker/ir/number.h"

#include <assert.h>

#include "worker/search/prove/summary/leaders.h"

/* CUDA's limits. */
enum { LARGEST_BLOCK = 1024, DEEPEST_BLOCK = 64, TALLEST_GRID = 65535 };

static const term_range SIZES = {1, INDEX_LIMIT - 1};

/* Declares the symbol once in each pass, within what earlier passes have learnt of its range. */
static uint32_t declare(summary *self, term_symbol symbol)
{
    struct summary_inputs *inputs = self->inputs;
    term_store *terms = self->terms;
    const uint64_t key[] = {symbol.role, symbol.subject, symbol.offset, symbol.size};
    uint32_t index = index_map_add(&inputs->keys, terms->mem, key, sizeof key);
    if (index >= inputs->all.count &&
        (index == NO_INDEX ||
         !LIST_ADD(terms->mem, inputs->all, (summary_input){symbol.range, .symbol = NO_INDEX}))) {
        terms->failed = true;
        return 0;
    }
    summary_input *input = &inputs->all.items[index];
    if (input->symbol == NO_INDEX) {
        symbol.range = input->range;
        input->symbol = term_declare(terms, symbol);
        term_map_set(terms, &inputs->by_symbol, input->symbol + 1, index + 1);
    }
    return input->symbol;
}

static term variable(summary *self, term_symbol symbol)
{

    return term_apply(self->terms, declare(self, symbol), NULL, 0);
}

summary_input *inputs_find(const summary *self, term atom)
{
    const term_node *node = term_at(self->terms, atom);
    uint32_t index =
        node->kind == TERM_APPLY ? term_map_get(&self->inputs->by_symbol, node->detail + 1) : 0;
    return index ? &self->inputs->all.items[index - 1] : NULL;
}

static void require(summary *self, term *facts, term condition)
{
    *facts = term_and(self->terms, *facts, condition);
}

static term id_below(summary *self, term_symbol symbol, term count)
{
    symbol.range = (term_range){0, term_range_of(self->terms, count).most - 1};
    term id = term_apply(self->terms, term_declare(self->terms, symbol), NULL, 0);
    require(self, &self->item_facts, term_less(self->terms, id, count));
    return id;
}

/* The most items that a device lets a group of the kernel have. */
static wide largest_group(const summary *self)
{
    uint32_t stated = self->request.bound->base.kernel->largest_group;
    if (self->request.code->family != FAMILY_PTX)
        return SIZES.most;
    return stated ? wide_min(stated, LARGEST_BLOCK) : LARGEST_BLOCK;
}

/* The sizes that a device allows in one dimension, up to `global` unless that is 0. */
static term_range side_range(const summary *self, symbol_role role, uint32_t d, wide global)
{
    const program *code = self->request.code;
    bool is_nvidia = code->family == FAMILY_PTX && code->language != LANGUAGE_HIP;
    wide most = global ? global : SIZES.most;
    if (role == ROLE_GROUP_COUNT)
        return (term_range){1, is_nvidia && d > 0 ? wide_min(most, TALLEST_GRID) : most};
    most = wide_min(most, largest_group(self));
    return (term_range){1, is_nvidia && d == 2 ? wide_min(most, DEEPEST_BLOCK) : most};
}

static void make_sizes(summary *self, uint32_t d)
{
    static const char *const names[][3] = {{"L0", "L1", "L2"}, {"N0", "N1", "N2"}};
    term_store *terms = self->terms;
    const binding *bound = self->request.bound;
    const kernel_entry *kernel = bound->base.kernel;
    bool is_used = self->inputs->dimensions >> d & 1;
    uint32_t global = bound->global.dimensions ? bound->global.sizes[d] : 0;
    uint32_t local = bound->local.dimensions ? bound->local.sizes[d] : kernel->required_local[d];
    /* These are no symbols, whose ranges would last into a pass that finds the dimension used. */
    if (!global && !is_used) {
        global = local = local ? local : 1;
        self->assumes |= ASSUMES_UNUSED_DIMENSIONS;
    }
    term_range range = side_range(self, ROLE_LOCAL_SIZE, d, global);
    term size = local ? term_number(terms, local)
                      : variable(self, (term_symbol){ROLE_LOCAL_SIZE, .range = range,
                                                     .name = names[0][d], .subject = d});
    if (global && local) {
        self->group_count[d] = term_number(terms, ((wide)global + local - 1) / local);
    } else {
        range = side_range(self, ROLE_GROUP_COUNT, d,
                           wide_max((global ? global : SIZES.most) / wide_max(local, 1), 1));
        self->group_count[d] = variable(self, (term_symbol){ROLE_GROUP_COUNT, .range = range,
                                                            .name = names[1][d], .subject = d});
    }
    term whole = term_multiply(terms, size, self->group_count[d]);
    self->local_size[d] = size;
    self->global_size[d] = global ? term_number(terms, global) : whole;
    if (global && local)
        return;
    require(self, &self->launch_facts,
            global ? term_equal(terms, whole, self->global_size[d])
                   : term_less(terms, whole, term_number(terms, INDEX_LIMIT)));
    if (size != TERM_ONE && bound->base.code.family == FAMILY_OPENCL &&
        !bound->request.module->uniform_groups_reason)
        self->assumes |= ASSUMES_WHOLE_GROUPS;
}

static void make_ids(summary *self, uint32_t d)
{
    static const char *const names[][3] = {{"l0", "l1", "l2"}, {"g0", "g1", "g2"}};
    term_store *terms = self->terms;
    self->local_id[d] =
        id_below(self, (term_symbol){ROLE_LOCAL_ID, LEVEL_ITEM, .name = names[0][d], .subject = d},
                 self->local_size[d]);
    self->group_id[d] =
        id_below(self, (term_symbol){ROLE_GROUP_ID, LEVEL_GROUP, .name = names[1][d], .subject = d},
                 self->group_count[d]);
    term global_id = term_add(terms, term_multiply(terms, self->group_id[d], self->local_size[d]),
                              self->local_id[d]);
    require(self, &self->item_facts, term_less(terms, global_id, self->global_size[d]));
}

void inputs_start_pass(summary *self)
{
    const binding *bound = self->request.bound;
    for (size_t i = 0; i < self->inputs->all.count; i++) {
        summary_input *each = &self->inputs->all.items[i];
        *each = (summary_input){each->range, each->is_exact, NO_INDEX};
    }
    self->item_facts = self->launch_facts = TERM_TRUE;
    self->sub_group_id = self->lane = self->partner = NO_TERM;
    self->assumes = 0;
    self->dimensions =
        bound->global.dimensions ? bound->global.dimensions : bound->local.dimensions;
    for (uint32_t d = 0; d < 3; d++) {
        make_sizes(self, d);
        make_ids(self, d);
        if (d >= self->dimensions && (d == 0 || self->global_size[d] != TERM_ONE))
            self->dimensions = d + 1;
    }
    if (self->request.code->family == FAMILY_PTX && !bound->local.dimensions)
        require(self, &self->launch_facts,
                term_at_most(self->terms, group_item_count(self, LEVEL_GROUP),
                             term_number(self->terms, largest_group(self))));
    require(self, &self->launch_facts, clauses_condition(self));
    for (uint32_t i = 0; i < self->request.code->objects.count; i++) {
        const bound_parameter *parameter = inputs_parameter_of(self, i);
        const data_type *type = parameter ? parameter->declared->type : NULL;
        bool is_open = parameter && !parameter->is_stated &&
                       (type->kind == DATA_POINTER || type->is_open_ended);
        bool has_none = is_open ? !self->inputs->has_length[i] : type && type->kind == DATA_IMAGE;
        self->sizes[i] = has_none || inputs_pointee(self, i) ? NO_TERM : inputs_size(self, i);
    }
}

/* `sum` is at least 0. */
static bool narrow_by(summary *self, term sum)
{
    term_store *terms = self->terms;
    term_polynomial parts = term_as_polynomial(terms, sum);
    bool changes = false;
    for (uint32_t i = 0; i < parts.count; i++) {
        summary_input *input = inputs_find(self, parts.monomials[i]);
        if (!input || term_at(terms, parts.monomials[i])->count > 0)
            continue;
        wide factor = parts.coefficients[i];
        term rest = term_subtract(terms, sum, term_scale(terms, parts.monomials[i], factor));
        wide slack = wide_floor_divide(term_range_of(terms, rest).most, wide_max(factor, -factor));
        term_range range = input->range;
        if (factor > 0)
            range.least = wide_max(range.least, -slack);
        else
            range.most = wide_min(range.most, slack);
        /* A bound that only comes from the end of another input's type is not worth a pass. */
        bool is_telling = wide_max(slack, -slack) < INDEX_LIMIT / 2 || parts.count == 1;
        if (is_telling && range.least <= range.most && !term_range_within(input->range, range)) {
            input->range = range;
            changes = true;
        }
    }
    return changes;
}

bool inputs_narrow(summary *self, term condition)
{
    term_span all = term_conjuncts(self->terms, condition);
    bool changes = false;
    for (uint32_t i = 0; i < all.count; i++) {
        const term_node *node = term_at(self->terms, all.items[i]);
        if (node->kind == TERM_AT_LEAST_ZERO || node->kind == TERM_IS_ZERO)
            changes |= narrow_by(self, node->operands[0]);
        if (node->kind == TERM_IS_ZERO)
            changes |= narrow_by(self, term_scale(self->terms, node->operands[0], -1));
    }
    return changes;
}

const data_type *inputs_scalar_at(const data_type *type, uint64_t offset, uint32_t size)
{
    if (!type || type->kind == DATA_SCALAR)
        return type && offset == 0 && type->size == size ? type : NULL;
    if (type->kind == DATA_VECTOR || type->kind == DATA_ARRAY)
        return data_stride(type) ? inputs_scalar_at(type->element, offset % data_stride(type), size)
                                 : NULL;
    for (uint32_t i = type->kind == DATA_STRUCT ? type->count : 0; i-- > 0;)
        if (type->members[i].offset <= offset)
            return inputs_scalar_at(type->members[i].type, offset - type->members[i].offset, size);
    return NULL;
}

static term_range range_of_scalar(const data_type *scalar, uint32_t size)
{
    return term_range_of_width(8 * size | (scalar && scalar->is_unsigned ? WRAP_UNSIGNED : 0));
}

static wide read_number(const uint8_t *bytes, uint32_t size, const data_type *scalar)
{
    uint64_t bits = 0;
    if (bytes)
        memcpy(&bits, bytes, size);
    return scalar && scalar->is_unsigned ? (wide)bits : (wide)sign_extend((int64_t)bits, size);
}

static term open_argument(summary *self, uint32_t parameter, uint64_t offset, uint32_t size,
                          const data_type *scalar)
{
    const bound_parameter *owner = &self->request.bound->parameters[parameter];
    const char *name =
        owner->declared->type->kind == DATA_SCALAR
            ? owner->name
            : arena_format(self->terms->mem, "%s@%llu", owner->name, (unsigned long long)offset);
    return variable(self, (term_symbol){ROLE_ARGUMENT, .range = range_of_scalar(scalar, size),
                                        .name = name, .subject = parameter, .size = size,
                                        .offset = offset, .type = scalar});
}

term inputs_argument(summary *self, uint32_t parameter, uint64_t offset, uint32_t size)
{
    const binding *bound = self->request.bound;
    const bound_parameter *owner = &bound->parameters[parameter];
    const data_type *scalar = inputs_scalar_at(owner->declared->type, offset, size);
    if (!owner->is_stated)
        return open_argument(self, parameter, offset, size, scalar);
    int64_t bits =
        bound->base.arguments.items[owner->declared->first_register + offset / size].bits;
    return term_number(self->terms, read_number((const uint8_t *)&bits, size, scalar));
}

const bound_parameter *inputs_parameter_of(const summary *self, uint32_t object)
{
    const binding *bound = self->request.bound;
    for (size_t i = 0; i < bound->parameter_count; i++)
        if (bound->parameters[i].object == object && bound->parameters[i].alias_of == NO_INDEX)
            return &bound->parameters[i];
    return NULL;
}

const pointee *inputs_pointee(const summary *self, uint32_t object)
{
    size_t first = self->request.code->objects.count - self->request.pointees.count;
    return object >= first ? &self->request.pointees.items[object - first] : NULL;
}

bool inputs_are_open(const summary *self, uint32_t object)
{
    if (inputs_pointee(self, object))
        return true;
    const binding *bound = self->request.bound;
    for (size_t i = 0; i < bound->parameter_count; i++)
        if (bound->parameters[i].object == object && !bound->parameters[i].is_stated)
            return true;
    return false;
}

term inputs_is_null(summary *self, uint32_t object)
{
    const bound_parameter *owner = inputs_parameter_of(self, object);
    const pointee *behind = inputs_pointee(self, object);
    if (behind ? behind->stride != 0
               : !owner || owner->is_stated || owner->declared->type->kind != DATA_POINTER ||
                     parameter_is_dynamic_shared(owner->declared))
        return TERM_FALSE;
    return term_less(
        self->terms, TERM_ZERO,
        variable(self, (term_symbol){ROLE_UNKNOWN, .range = {0, 1}, .subject = object}));
}

/* The type of the scalars of this size in an object, if they are all alike; else NULL. */
static const data_type *element_scalar(const data_type *type, uint32_t size)
{
    while (type && data_has_parts(type) && (type->kind != DATA_STRUCT || type->count == 1))
        type = type->kind == DATA_STRUCT ? type->members[0].type : type->element;
    return inputs_scalar_at(type && type->kind == DATA_SCALAR ? type : NULL, 0, size);
}

static term open_content(summary *self, uint32_t object, term offset, uint32_t size)
{
    const program_object *memory = &self->request.code->objects.items[object];
    const data_type *scalar = element_scalar(memory->type, size);
    uint32_t symbol = declare(
        self, (term_symbol){ROLE_CONTENT, .range = range_of_scalar(scalar, size),
                            .name = memory->name, .subject = object, .size = size, .type = scalar});
    return term_apply(self->terms, symbol, &offset, 1);
}

/* A stated table that counts in equal steps is a polynomial, and any other a function. */
static term stated_content(summary *self, uint32_t object, term offset, uint32_t size)
{
    term_store *terms = self->terms;
    const program_object *memory = &self->request.code->objects.items[object];
    const data_type *scalar = element_scalar(memory->type, size);
    wide at;
    if (!memory->initial || memory->size < size)
        return TERM_ZERO;
    if (term_is_number(terms, offset, &at))
        return at < 0 || at + size > memory->size
                   ? TERM_ZERO
                   : term_number(terms, read_number(memory->initial + (size_t)at, size, scalar));
    if (term_remainder(terms, offset, term_number(terms, size)) != TERM_ZERO)
        return open_content(self, object, offset, size);
    term_symbol symbol = {ROLE_CONTENT,
                          .name = memory->name,
                          .subject = object,
                          .size = size,
                          .table = memory->initial,
                          .table_size = memory->size,
                          .type = scalar,
                          .offset = 1};
    const uint64_t key[] = {symbol.role, symbol.subject, symbol.offset, symbol.size};
    wide first = read_number(memory->initial, size, scalar);
    term known_step = term_map_get(&self->inputs->table_steps, size + 16 * object);
    if (!known_step && index_map_find(&self->inputs->keys, key, sizeof key) == NO_INDEX) {
        wide step = 0;
        bool counts = true;
        symbol.range = (term_range){first, first};
        for (uint64_t i = 1; i < memory->size / size; i++) {
            wide each = read_number(memory->initial + i * size, size, scalar);
            step = i == 1 ? each - first : step;
            counts &= each == first + step * i;
            symbol.range =
                (term_range){wide_min(symbol.range.least, each), wide_max(symbol.range.most, each)};
        }
        if (counts)
            term_map_set(terms, &self->inputs->table_steps, size + 16 * object,
                         known_step = term_number(terms, step));
    }
    if (known_step)
        return term_shift(terms,
                          term_multiply(terms,
                                        term_quotient(terms, offset, term_number(terms, size)),
                                        known_step),
                          first);
    return term_apply(terms, declare(self, symbol), &offset, 1);
}

/* The parameter that a byte of an object belongs to, or NO_INDEX. */
static uint32_t parameter_at(const summary *self, uint32_t object, wide offset)
{
    const binding *bound = self->request.bound;
    for (uint32_t i = 0; i < bound->parameter_count; i++) {
        const kernel_parameter *each = bound->parameters[i].declared;
        if (bound->parameters[i].object == object && bound->parameters[i].alias_of == NO_INDEX &&
            (!each->is_part ||
             (offset >= each->offset && offset < each->offset + each->type->size)))
            return i;
    }
    return NO_INDEX;
}

term inputs_content(summary *self, uint32_t object, term offset, uint32_t size, bool *is_open)
{
    term_store *terms = self->terms;
    wide at = 0;
    bool is_fixed = term_is_number(terms, offset, &at) && at >= 0 && at < INDEX_LIMIT;
    uint32_t index = is_fixed ? parameter_at(self, object, at) : NO_INDEX;
    const bound_parameter *owner =
        index != NO_INDEX ? &self->request.bound->parameters[index] : NULL;
    *is_open = owner ? !owner->is_stated : inputs_are_open(self, object);
    if (!*is_open)
        return stated_content(self, object, offset, size);
    if (!owner)
        return open_content(self, object, offset, size);
    const data_type *type = owner->declared->type;
    uint64_t within = (uint64_t)at - (owner->declared->is_part ? owner->declared->offset : 0);
    bool repeats = type->kind == DATA_POINTER && data_pointee(type)->size > 0;
    const data_type *scalar =
        repeats ? inputs_scalar_at(data_pointee(type), within % data_pointee(type)->size, size)
                : inputs_scalar_at(type, within, size);
    term made = open_argument(self, index, within, size, scalar);
    /* A clause about all elements speaks of this one too. */
    if (!element_scalar(self->request.code->objects.items[object].type, size))
        return made;
    term same = term_equal(terms, made, open_content(self, object, offset, size));
    if (term_at(terms, made)->kind == TERM_APPLY) {
        term_symbol_of(terms, made)->fact = same;
        term_symbol_of(terms, made)->formal = made;
    } else if (same != TERM_FALSE) {
        /* A promise has made it a number, which an index that varies must find there too. */
        self->launch_facts = term_and(terms, self->launch_facts, same);
    }
    return made;
}

/* Where a buffer's elements start, and how far apart they are. */
static uint64_t element_layout(const bound_parameter *parameter, uint64_t *head)
{
    const data_type *type = parameter->declared->type;
    *head = 0;
    if (type->kind == DATA_STRUCT && type->count > 0) {
        *head = type->members[type->count - 1].offset;
        type = type->members[type->count - 1].type;
    }
    uint64_t stride = type->kind == DATA_POINTER ? data_pointee(type)->size
                      : type->kind == DATA_ARRAY ? data_stride(type)
                                                 : type->size;
    return stride ? stride : 1;
}

term inputs_length(summary *self, uint32_t parameter)
{
    const bound_parameter *owner = &self->request.bound->parameters[parameter];
    const data_type *type = owner->declared->type;
    if (owner->object == NO_INDEX)
        return TERM_ZERO;
    uint32_t object = program_holder(self->request.code, owner->object);
    uint64_t head = 0, stride = element_layout(owner, &head);
    const bound_parameter *first = inputs_parameter_of(self, object);
    assert(first);
    self->inputs->has_length[object] = true;
    if (first != owner || owner->is_stated || (type->kind != DATA_POINTER && !type->is_open_ended))
        return term_quotient(
            self->terms,
            term_shift(self->terms, inputs_size(self, object), -(wide)(head + owner->offset)),
            term_number(self->terms, stride));
    return variable(
        self, (term_symbol){ROLE_LENGTH, .range = SIZES, .subject = object,
                            .name = arena_format(self->terms->mem, "length(%s)", owner->name)});
}

term inputs_size(summary *self, uint32_t object)
{
    const bound_parameter *owner = inputs_parameter_of(self, object);
    const data_type *type = owner ? owner->declared->type : NULL;
    if (!owner || owner->is_stated || (type->kind != DATA_POINTER && !type->is_open_ended))
        return term_number(self->terms, self->request.code->objects.items[object].size);
    uint64_t head = 0, stride = element_layout(owner, &head);
    term length = inputs_length(self, (uint32_t)(owner - self->request.bound->parameters));
    return term_shift(self->terms, term_scale(self->terms, length, stride), head);
}

term inputs_image_side(summary *self, uint32_t object, uint32_t side)
{
    const program_object *image = &self->request.code->objects.items[object];
    const uint32_t sides[] = {image->image.width, image->image.height, image->image.depth};
    if (!inputs_are_open(self, object))
        return term_number(self->terms, sides[side]);
    return variable(
        self,
        (term_symbol){ROLE_LENGTH, .range = SIZES, .subject = object, .offset = side,
                      .name = arena_format(self->terms->mem, "side%u(%s)", side, image->name)});
}
