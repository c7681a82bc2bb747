/* Spells an example's inputs. */
#include "worker/check/example/example.h"

#include "worker/check/guess/clauses.h"
#include "worker/ir/data.h"
#include "worker/ir/number.h"

#include <inttypes.h>

enum { LONGEST_LIST = 12, MOST_EXCEPTIONS = 1024, LARGE_NUMBER = 100 };

/* One parameter. */
typedef struct {
    explainer *out;
    const example *whole;
    uint32_t parameter;
    example_content content;
    element_layout layout;
    bool is_distinct, is_increasing;
    int64_t usual; /* the element wherever the buffer does not count up */
} speller;

/* The example's next value for the parameter, or with NULL its first. NULL after the last. */
static const example_value *next_named(const speller *self, const example_value *after)
{
    const proof_example *given = self->whole->given;
    for (size_t i = after ? (size_t)(after - given->values.items) + 1 : 0; i < given->values.count;
         i++)
        if (given->values.items[i].parameter == self->parameter)
            return &given->values.items[i];
    return NULL;
}

/* Loops over those, as `value`. */
#define EACH_NAMED(self)                                                                           \
    for (const example_value *value = next_named(self, NULL); value;                               \
         value = next_named(self, value))

static bool is_named(const speller *self, uint64_t offset, uint64_t size)
{
    EACH_NAMED (self) {
        if (value->offset < offset + size && offset < value->offset + value->size)
            return true;
    }
    return false;
}

/* A kernel may read an input through another type, so the named values are laid over its bytes. */
static const char *scalar_text(speller *self, const data_type *type, uint64_t offset,
                               int64_t number)
{
    uint8_t bytes[sizeof(int64_t)] = {0};
    data_fill(type, number, bytes);
    EACH_NAMED (self) {
        for (uint64_t i = 0; i < value->size && i < sizeof value->bits; i++)
            if (value->offset + i - offset < sizeof bytes)
                bytes[value->offset + i - offset] = (uint8_t)((uint64_t)value->bits >> 8 * i);
    }
    return explain_text(self->out, numeral_spell(data_format(type), data_load(type, bytes)).text);
}

/* Each scalar that the example does not name is `number`, or 0 at the end of an array. */
static const char *value_text(speller *self, const data_type *type, uint64_t offset, int64_t number)
{
    if (type->kind == DATA_SCALAR)
        return scalar_text(self, type, offset, number);
    if (!data_has_parts(type))
        return "0";
    if (!is_named(self, offset, type->size))
        return EXPLAIN(self->out, "%" PRId64, number);
    const char *parts = NULL;
    for (uint32_t i = 0; i < type->count && i < MOST_EXCEPTIONS; i++) {
        uint64_t at = 0;
        const data_type *part = data_part(type, i, &at);
        if (type->kind == DATA_ARRAY && !is_named(self, offset + at, type->size - at))
            break;
        parts = explain_list(self->out, parts, ", ", value_text(self, part, offset + at, number));
    }
    return EXPLAIN(self->out, "{%s}", parts);
}

static int64_t index_of(const speller *self, const example_value *value)
{
    return ((int64_t)value->offset - (int64_t)self->layout.start) / (int64_t)self->layout.stride;
}

/* Its own index, unless a named element has that value and leaves another free. */
static int64_t distinct_element(const speller *self, int64_t index)
{
    for (size_t turn = 0; turn < self->whole->given->values.count; turn++) {
        EACH_NAMED (self) {
            index = value->bits == index ? index_of(self, value) : index;
        }
    }
    return index;
}

static bool counts_up(const speller *self)
{
    return self->content == CONTENT_IOTA || self->is_distinct;
}

/* The nearest named element before it decides, or else the first one. */
static int64_t increasing_element(const speller *self, int64_t index)
{
    const example_value *before = NULL, *first = NULL;
    EACH_NAMED (self) {
        if (index_of(self, value) <= index && (!before || value->offset > before->offset))
            before = value;
        first = !first || value->offset < first->offset ? value : first;
    }
    before = before ? before : first;
    if (!before)
        return counts_up(self) ? index : self->usual;
    uint64_t step = self->is_distinct ? (uint64_t)(index - index_of(self, before)) : 0;
    return (int64_t)((uint64_t)before->bits + step);
}

static const char *element_text(speller *self, uint64_t index)
{
    int64_t number = counts_up(self) ? (int64_t)index : self->usual;
    if (self->is_increasing)
        number = increasing_element(self, (int64_t)index);
    else if (self->is_distinct)
        number = distinct_element(self, (int64_t)index);
    return value_text(self, self->layout.element, self->layout.start + index * self->layout.stride,
                      number);
}

static int64_t content_number(example_content content, const data_type *type)
{
    while (type->kind == DATA_VECTOR || type->kind == DATA_ARRAY)
        type = type->element;
    static const int64_t numbers[CONTENT_COUNT] = {0, 0, 1, -1, LARGE_NUMBER};
    return type->kind == DATA_POINTER                  ? 0
           : type->is_unsigned && numbers[content] < 0 ? 2
                                                       : numbers[content];
}

/* A named element meets the buffer's clauses, so copies of it do too. */
static void heed_clauses(speller *self)
{
    const example *whole = self->whole;
    self->is_distinct = example_has_clause(whole, self->parameter, CONTRACT_DISTINCT);
    self->is_increasing = example_has_clause(whole, self->parameter, CONTRACT_INCREASING);
    bool has_range = example_has_clause(whole, self->parameter, CONTRACT_EACH);
    if (has_range) {
        self->usual = clauses_least_element(&whole->bound->requires, self->parameter, 0);
        self->usual = clauses_least_element(&whole->given->contents, self->parameter, self->usual);
        self->content = CONTENT_ZEROS;
    }
    uint64_t last = self->layout.start;
    EACH_NAMED (self) {
        if ((has_range || self->is_increasing) && value->offset >= last) {
            last = value->offset;
            self->usual = value->bits;
            self->content = CONTENT_ZEROS;
        }
    }
}

/* The elements that differ from the rest, as in "3: 7, 9: 1", or NULL. */
static const char *exceptions_text(speller *self, uint64_t length)
{
    bool has_order = self->is_distinct || self->is_increasing;
    uint64_t end = self->is_distinct ? MOST_EXCEPTIONS : 0;
    EACH_NAMED (self) {
        uint64_t after = (value->offset + value->size) / self->layout.stride + 1;
        end = after > end ? after : end;
    }
    const char *text = NULL;
    for (uint64_t i = 0, count = 0; i < end && i < length && count < MOST_EXCEPTIONS; i++) {
        uint64_t offset = self->layout.start + i * self->layout.stride;
        if (!is_named(self, offset, self->layout.stride) && !(has_order && i < MOST_EXCEPTIONS))
            continue;
        const char *own = element_text(self, i);
        int64_t usual = counts_up(self) ? (int64_t)i : self->usual;
        if (strcmp(own, numeral_spell(NUMERAL_SIGNED, usual).text) == 0)
            continue;
        text = explain_list(self->out, text, ", ", EXPLAIN(self->out, "%" PRIu64 ": %s", i, own));
        count++;
    }
    return text;
}

static const char *buffer_text(speller *self, uint64_t length)
{
    explainer *out = self->out;
    self->usual = content_number(self->content, self->layout.element);
    heed_clauses(self);
    const char *exceptions = exceptions_text(self, length);
    if (exceptions && length <= LONGEST_LIST) {
        const char *all = NULL;
        for (uint64_t i = 0; i < length; i++)
            all = explain_list(out, all, ", ", element_text(self, i));
        return EXPLAIN(out, "{%s}", all);
    }
    const char *rest = counts_up(self) ? EXPLAIN(out, "iota(%" PRIu64 ")", length)
                       : self->usual
                           ? EXPLAIN(out, "fill(%" PRIu64 ", %" PRId64 ")", length, self->usual)
                           : EXPLAIN(out, "zeros(%" PRIu64 ")", length);
    return exceptions ? EXPLAIN(out, "%s with {%s}", rest, exceptions) : rest;
}

/* A shader's block has members before its array. */
static const char *block_text(speller *self, const data_type *block, uint64_t length)
{
    const char *head = "";
    for (const data_member *each = block->members; each + 1 < block->members + block->count; each++)
        head = EXPLAIN(
            self->out, "%s%s, ", head,
            value_text(self, each->type, each->offset, content_number(self->content, each->type)));
    return EXPLAIN(self->out, "{%s%s}", head, buffer_text(self, length));
}

static const char *channel_type(const program *code)
{
    for (size_t f = 0; f < code->functions.count; f++) {
        const program_function *function = &code->functions.items[f];
        for (const instruction *step = function->code; step < function->code + function->length;
             step++)
            if ((step->op == OP_IMAGE_READ || step->op == OP_IMAGE_WRITE) && !step->immediate)
                return number_is_float(step->type) ? "CL_FLOAT" : "CL_UNSIGNED_INT32";
    }
    return "CL_FLOAT";
}

static const char *image_text(speller *self, const data_type *type, uint64_t factor)
{
    static const char *const fills[CONTENT_COUNT] = {"0", "iota", "1", "2", "100"};
    const char *sides = "";
    for (uint32_t i = 0; i < type->count; i++)
        sides = EXPLAIN(self->out, "%s%" PRIu64 ", ", sides,
                        self->whole->given->sizes.global[i] * factor);
    return EXPLAIN(self->out, "image(%sCL_RGBA %s, %s)", sides,
                   channel_type(&self->whole->bound->base.code), fills[self->content]);
}

static const char *parameter_text(explainer *out, const example *whole, uint32_t parameter)
{
    const kernel_parameter *declared = whole->bound->parameters[parameter].declared;
    const data_type *type = declared->type;
    uint64_t length = whole->lengths[parameter];
    speller self = {out, whole, parameter, whole->contents[parameter], example_layout(declared)};
    if (type->kind == DATA_POINTER && type->space == SPACE_LOCAL)
        return EXPLAIN(out, "local(%" PRIu64 ")", length);
    if (self.layout.stride)
        return type->is_open_ended ? block_text(&self, type, length) : buffer_text(&self, length);
    if (type->kind == DATA_IMAGE)
        return image_text(&self, type, length);
    if (type->kind == DATA_SAMPLER)
        return "CLK_ADDRESS_CLAMP_TO_EDGE";
    /* A shader's variable is a buffer, even if it holds one value. */
    bool is_buffer = declared->variable && !declared->is_part;
    if (is_buffer && type->kind == DATA_ARRAY && !type->stride && type->element->size) {
        self.layout = (element_layout){type->element, 0, type->element->size};
        return buffer_text(&self, type->count);
    }
    if (is_buffer)
        return value_text(&self, type, 0, content_number(self.content, type));
    /* These differ from the elements, so that a comparison of the two goes each way. */
    static const int64_t floats[CONTENT_COUNT] = {1, 1, 0, 2, 1};
    return value_text(&self, type, 0,
                      example_chooses_content(whole, parameter) ? floats[self.content] : 1);
}

const char *example_input_text(explainer *out, const example *self)
{
    const char *text = NULL;
    for (uint32_t i = 0; i < self->bound->parameter_count; i++)
        if (example_states(self, i) &&
            !parameter_is_dynamic_shared(self->bound->parameters[i].declared))
            text = explain_list(out, text, ", ",
                                EXPLAIN(out, "%s = %s", self->bound->parameters[i].name,
                                        parameter_text(out, self, i)));
    return text;
}
