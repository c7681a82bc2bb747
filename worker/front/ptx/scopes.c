/* What the names in a pair of braces stand for. A register exists from its first mention, so that
 * `%r<1000000>` costs nothing. */
#include "worker/front/ptx/private.h"

#include <ctype.h>

enum { MOST_DIGITS = 9 };

void ptx_open_block(ptx_reader *self)
{
    ptx_enter(self);
    PTX_ADD(self, self->outer_blocks, self->block);
    self->block = (uint32_t)self->outer_blocks.count - 1;
    PTX_ADD(self, self->open_bindings, NO_INDEX);
}

static uint32_t *slot_of(ptx_reader *self, const ptx_binding *binding)
{
    ptx_name *name = &self->names.items[binding->name];
    return binding->count ? &name->range : &name->binding;
}

void ptx_close_block(ptx_reader *self)
{
    if (self->block == 0)
        ptx_fail(self, ERROR_SYNTAX, "this `}` closes nothing");
    for (uint32_t index;
         (index = self->open_bindings.items[--self->open_bindings.count]) != NO_INDEX;)
        *slot_of(self, &self->bindings.items[index]) = self->bindings.items[index].shadowed;
    self->block = self->outer_blocks.items[self->block];
    self->depth--;
}

void ptx_bind(ptx_reader *self, ptx_binding binding)
{
    uint32_t index = (uint32_t)self->bindings.count;
    binding.shadowed = *slot_of(self, &binding);
    *slot_of(self, &binding) = index;
    PTX_ADD(self, self->bindings, binding);
    PTX_ADD(self, self->open_bindings, index);
}

static uint32_t register_at(ptx_reader *self, const uint32_t key[3], const ptx_type *type)
{
    uint32_t index = ptx_index(self, &self->register_indices, key, 3 * sizeof *key);
    if (index == self->registers.count)
        PTX_ADD(self, self->registers,
                (ptx_register){type, NO_INDEX, .holds = {NO_INDEX}, .indexes = {NO_INDEX},
                               .is_float = type->kind == KIND_FLOAT});
    return index;
}

uint32_t ptx_add_register(ptx_reader *self, const ptx_type *type)
{
    return register_at(self, (uint32_t[]){NO_INDEX, (uint32_t)self->registers.count, 0}, type);
}

/* The innermost binding of a word, which may be the number `*number` of a range. */
static uint32_t find_binding(const ptx_reader *self, const char *text, size_t length,
                             uint32_t *number)
{
    uint32_t name = index_map_find(&self->name_indices, text, length);
    uint32_t found = name == NO_INDEX ? NO_INDEX : self->names.items[name].binding;
    uint32_t value = 0;
    uint32_t scale = 1;
    *number = 0;
    for (size_t digits = 1; digits <= MOST_DIGITS && digits < length; digits++, scale *= 10) {
        char digit = text[length - digits];
        if (!isdigit((unsigned char)digit))
            break;
        value += (uint32_t)(digit - '0') * scale;
        name = index_map_find(&self->name_indices, text, length - digits);
        uint32_t range = name == NO_INDEX ? NO_INDEX : self->names.items[name].range;
        for (int i = 0; range != NO_INDEX && value >= self->bindings.items[range].count; i++)
            range = i < PTX_MAX_DEPTH ? self->bindings.items[range].shadowed : NO_INDEX;
        if (range != NO_INDEX && (digit != '0' || digits == 1) &&
            (found == NO_INDEX || range > found)) {
            found = range;
            *number = value;
        }
    }
    return found;
}

static ptx_argument lane_of(ptx_reader *self, uint32_t binding, uint32_t number, uint32_t lane)
{
    const ptx_type *type = self->bindings.items[binding].type;
    return (ptx_argument){ARGUMENT_REGISTER,
                          register_at(self, (uint32_t[]){binding, number, lane}, type)};
}

static ptx_argument resolve_vector(ptx_reader *self, uint32_t binding, uint32_t number,
                                   const char *selector)
{
    static const char letters[] = "xyzwrgba";
    uint32_t lanes = self->bindings.items[binding].lanes;
    if (selector) {
        const char *letter = selector[1] ? NULL : strchr(letters, selector[0]);
        if (!letter || (uint32_t)(letter - letters) % 4 >= lanes)
            ptx_fail(self, ERROR_SYNTAX, "the vector has no component `%.20s`", selector);
        return lane_of(self, binding, number, (uint32_t)(letter - letters) % 4);
    }
    ptx_argument *parts = PTX_NEW(self, ptx_argument, lanes);
    for (uint32_t i = 0; i < lanes; i++)
        parts[i] = lane_of(self, binding, number, i);
    return (ptx_argument){ARGUMENT_VECTOR, lanes, .parts = parts};
}

ptx_argument ptx_resolve(ptx_reader *self, ptx_token word)
{
    const char *dot = memchr(word.text, '.', word.length);
    size_t length = dot ? (size_t)(dot - word.text) : word.length;
    if (word.length == 1 && word.text[0] == '_')
        return (ptx_argument){ARGUMENT_SINK};
    uint32_t number;
    uint32_t index = find_binding(self, word.text, length, &number);
    if (index == NO_INDEX)
        return (ptx_argument){ARGUMENT_NAME, ptx_intern(self, word.text, word.length)};
    ptx_binding binding = self->bindings.items[index];
    const char *selector = dot ? ptx_copy_text(self, dot + 1, word.length - length - 1) : NULL;
    if (binding.variable == NO_INDEX && binding.lanes > 1)
        return resolve_vector(self, index, number, selector);
    ptx_argument found = {ARGUMENT_VARIABLE, binding.variable};
    if (binding.variable == NO_INDEX)
        found = lane_of(self, index, number, 0);
    else if (self->variables.items[binding.variable].space == STATE_REGISTER)
        found = (ptx_argument){ARGUMENT_REGISTER, self->variables.items[binding.variable].reg};
    else
        self->variables.items[binding.variable].is_used = true;
    found.selector = selector;
    return found;
}

uint32_t ptx_define_label(ptx_reader *self, uint32_t name)
{
    const uint32_t key[] = {self->block, name};
    uint32_t index = ptx_index(self, &self->label_indices, key, sizeof key);
    if (index < self->labels.count)
        ptx_fail(self, ERROR_SYNTAX, "the label `%.80s` is defined twice",
                 self->names.items[name].text);
    PTX_ADD(self, self->labels, (ptx_label){NO_INDEX, NULL});
    return index;
}

ptx_label *ptx_find_label(ptx_reader *self, const ptx_argument *name)
{
    if (name->kind != ARGUMENT_NAME)
        ptx_malformed(self, "it needs a label");
    for (uint32_t block = self->statement->block; block != NO_INDEX;
         block = self->outer_blocks.items[block]) {
        const uint32_t key[] = {block, name->index};
        uint32_t index = index_map_find(&self->label_indices, key, sizeof key);
        if (index != NO_INDEX)
            return &self->labels.items[index];
    }
    ptx_fail(self, ERROR_SYNTAX, "there is no label `%.80s`", self->names.items[name->index].text);
}
