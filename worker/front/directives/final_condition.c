/* @Output and @Filter. */
#include "worker/front/directives/binding.h"

#include "worker/front/directives/selectors.h"
#include "worker/ir/data.h"
#include "worker/ir/number.h"

#include <ctype.h>

typedef struct {
    binder *binder;
    line_reader *in;
    LIST(condition_term) terms;
    LIST(uint32_t *) slots; /* where each term's index is kept */
    argument_names names;
} condition_reader;

/* One side of a comparison. */
typedef struct {
    const data_type *type; /* NULL for a literal */
    const uint32_t *term;  /* NULL for a literal, and for an argument's value */
    int64_t bits;
    long double literal;
} operand;

/* One of a shader's blocks may be longer than the buffer that another with its binding states. */
static uint32_t holder_of(condition_reader *self, uint32_t object, const selected_part *at)
{
    const binding *bound = self->binder->bound;
    uint32_t holder = program_holder(&bound->base.code, object);
    for (size_t i = 0; holder != object && i < bound->parameter_count; i++)
        if (bound->parameters[i].object == holder && bound->parameters[i].is_stated &&
            at->offset + at->type->size > bound->base.code.objects.items[holder].size)
            reader_fail(self->in, self->in->at, "`%s` lies past the end of `%s`", at->name,
                        bound->parameters[i].name);
    return holder;
}

static const uint32_t *add_term(condition_reader *self, uint32_t object, const selected_part *at)
{
    object = holder_of(self, object, at);
    for (size_t i = 0; i < self->terms.count; i++)
        if (strcmp(self->terms.items[i].shown_as.name, at->name) == 0)
            return self->slots.items[i];
    condition_term term = {{.name = at->name, .format = data_format(at->type)},
                           NO_INDEX,
                           object,
                           at->offset,
                           at->type->scalar};
    uint32_t *slot = ARENA_NEW(self->in->mem, uint32_t, 1);
    if (!reader_allocated(self->in, slot && LIST_ADD(self->in->mem, self->slots, slot) &&
                                        LIST_ADD(self->in->mem, self->terms, term)))
        return NULL;
    *slot = (uint32_t)self->terms.count - 1;
    return slot;
}

/* With no index, a buffer stands for its first element. */
static void read_element(line_reader *in, selected_part *at, uint64_t size)
{
    uint64_t count = size > at->offset && at->type->size ? (size - at->offset) / at->type->size : 0;
    if (reader_accept(in, "["))
        at->offset += selectors_read_index(in, at, count) * at->type->size;
    else if (count == 0)
        reader_fail(in, in->at, "`%s` has no elements", at->name);
}

static operand read_location(condition_reader *self, const named_thing *thing, uint32_t index,
                             bound_parameter *parameter)
{
    binding *bound = self->binder->bound;
    const program_object *object = &bound->base.code.objects.items[index];
    bound_parameter *owner = parameter && parameter->alias_of != NO_INDEX
                                 ? &bound->parameters[parameter->alias_of]
                                 : parameter;
    selected_part at = {parameter ? data_pointee(parameter->declared->type) : object->type,
                        parameter ? parameter->offset : 0, thing->name};
    if (object->space == SPACE_LOCAL || !at.type) {
        reader_fail(self->in, thing->at, "`%s` is not in global memory, so it has no final value",
                    thing->name);
        return (operand){0};
    }
    const char *wrapper = parameter ? parameter->declared->wrapped_as : NULL;
    if (wrapper && thing->name[0] == '%' && reader_accept(self->in, "["))
        selectors_read_index(self->in, &at, 1);
    else if (wrapper && *wrapper && reader_accept(self->in, "."))
        reader_expect(self->in, wrapper);
    /* Published tests write a variable that is no array as its element 0. */
    if (object->is_array || (!data_has_parts(at.type) && *self->in->at == '['))
        read_element(self->in, &at,
                     !owner || owner->is_stated ? object->size : SELECTORS_MOST_OPEN_BYTES);
    if (!selectors_read_scalar(self->in, thing->at, &at))
        return (operand){0};
    if (owner && owner->asked_length < at.offset + at.type->size)
        owner->asked_length = at.offset + at.type->size;
    return (operand){.type = at.type, .term = add_term(self, index, &at)};
}

static operand read_argument(condition_reader *self, const named_thing *thing)
{
    bound_parameter *parameter = &self->binder->bound->parameters[thing->index];
    selected_part at = {parameter->declared->type, 0, thing->name};
    if (at.type->kind == DATA_POINTER)
        return read_location(self, thing, parameter->object, parameter);
    if (parameter->declared->variable && !parameter->declared->is_part)
        return read_location(self, thing, parameter->object, NULL);
    if (parameter->declared->is_part) {
        at.offset = parameter->declared->offset;
        return selectors_read_scalar(self->in, thing->at, &at)
                   ? (operand){.type = at.type, .term = add_term(self, parameter->object, &at)}
                   : (operand){0};
    }
    if (at.type->kind == DATA_IMAGE || at.type->kind == DATA_SAMPLER)
        reader_fail(self->in, thing->at, "a condition cannot read the image or sampler `%s`",
                    thing->name);
    else if (!parameter->value)
        reader_fail(self->in, thing->at, "`%s` has no value; give it one in an @Input",
                    thing->name);
    else if (selectors_read_scalar(self->in, thing->at, &at))
        return (operand){.type = at.type, .bits = data_load(at.type, parameter->value + at.offset)};
    return (operand){0};
}

static operand read_operand(condition_reader *self)
{
    line_reader *in = self->in;
    error_info ignored;
    line_reader ahead = *in;
    ahead.err = &ignored;
    reader_number(&ahead);
    if (!reader_sees_name(in) || (!ahead.failed && *ahead.at != '['))
        return (operand){.literal = reader_number(in).value};
    named_thing thing = binder_read_name(self->binder);
    binder_note_argument(self->binder, &self->names, &thing);
    if (thing.kind == NAMES_PARAMETER)
        return read_argument(self, &thing);
    if (thing.kind == NAMES_VARIABLE)
        return read_location(self, &thing, thing.index, NULL);
    reader_skip_selectors(in);
    return (operand){0};
}

/* A literal becomes a value of the other side's type, so that `0.1` is the nearest float and `-1`
 * equals an unsigned integer of all ones. Order between integers is that of the numbers. */
static void set_side(proposition *prop, int side, const operand *own, const operand *other)
{
    static const data_type whole = {.size = 8, .scalar = TYPE_I64};
    static const data_type large = {.size = 8, .scalar = TYPE_I64, .is_unsigned = true};
    static const data_type real = {.size = 8, .scalar = TYPE_F64};
    const data_type *type = own->type;
    if (!type && other->type && data_holds(other->type, own->literal) &&
        (prop->comparison == OP_EQUAL || data_is_real(other->type)))
        type = other->type;
    else if (!type)
        type = !data_holds(&whole, own->literal) ? &real
               : own->literal > INT64_MAX        ? &large
                                                 : &whole;
    prop->sides[side].term = own->term;
    prop->sides[side].value = own->type ? own->bits : data_bits(type, own->literal);
    prop->sides[side].format = data_format(type);
}

static proposition *new_proposition(line_reader *in, proposition_kind kind,
                                    const proposition *first)
{
    proposition *prop = ARENA_NEW(in->mem, proposition, 1);
    if (reader_allocated(in, prop != NULL))
        *prop = (proposition){.kind = kind, .first = first};
    return prop;
}

static proposition *read_comparison(condition_reader *self)
{
    static const struct {
        const char *sign;
        opcode op;
        bool is_swapped, is_negated;
    } signs[] = {{"==", OP_EQUAL, false, false},      {"!=", OP_EQUAL, false, true},
                 {"<=", OP_LESS_EQUAL, false, false}, {">=", OP_LESS_EQUAL, true, false},
                 {"<", OP_LESS, false, false},        {">", OP_LESS, true, false},
                 {"=", OP_EQUAL, false, false}};
    operand left = read_operand(self);
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++) {
        if (!reader_accept(self->in, signs[i].sign))
            continue;
        operand right = read_operand(self);
        proposition *prop = new_proposition(self->in, PROP_COMPARE, NULL);
        if (!prop)
            return NULL;
        prop->comparison = signs[i].op;
        set_side(prop, signs[i].is_swapped, &left, &right);
        set_side(prop, !signs[i].is_swapped, &right, &left);
        return signs[i].is_negated ? new_proposition(self->in, PROP_NOT, prop) : prop;
    }
    reader_fail_expected(self->in, "a comparison, such as `==`");
    return NULL;
}

static proposition *read_chain(condition_reader *self, proposition_kind kind);

static proposition *read_factor(condition_reader *self)
{
    line_reader *in = self->in;
    if (!reader_enter(in))
        return NULL;
    proposition *prop = NULL;
    if (reader_accept(in, "not") || reader_accept(in, "!") || reader_accept(in, "~")) {
        prop = new_proposition(in, PROP_NOT, read_factor(self));
    } else if (reader_accept(in, "(")) {
        prop = read_chain(self, PROP_OR);
        reader_expect(in, ")");
    } else if (reader_accept(in, "true")) {
        prop = new_proposition(in, PROP_TRUE, NULL);
    } else if (reader_accept(in, "false")) {
        prop = new_proposition(in, PROP_FALSE, NULL);
    } else {
        prop = read_comparison(self);
    }
    reader_leave(in);
    return prop;
}

static bool accept_joiner(line_reader *in, proposition_kind kind)
{
    if (kind == PROP_AND)
        return reader_accept(in, "and") || reader_accept(in, "&&") || reader_accept(in, "/\\");
    return reader_accept(in, "or") || reader_accept(in, "||") || reader_accept(in, "\\/");
}

static void join(proposition *chain, proposition *part)
{
    part->sibling = chain->first;
    chain->first = part;
}

static proposition *read_chain(condition_reader *self, proposition_kind kind)
{
    proposition *chain = new_proposition(self->in, kind, NULL);
    do {
        proposition *part = kind == PROP_OR ? read_chain(self, PROP_AND) : read_factor(self);
        if (!chain || !part)
            return NULL;
        join(chain, part);
    } while (accept_joiner(self->in, kind));
    return chain;
}

static result_quantifier read_quantifier(line_reader *in)
{
    if (reader_accept(in, "forall"))
        return QUANTIFIER_FORALL;
    bool is_negated = reader_accept(in, "not") || reader_accept(in, "~");
    if (!reader_accept(in, "exists"))
        reader_fail_expected(in, "`forall`, `exists` or `not exists`");
    return is_negated ? QUANTIFIER_NOT_EXISTS : QUANTIFIER_EXISTS;
}

typedef struct {
    proposition *prop;
    result_quantifier quantifier;
    const char *text;
    source_pos at;
} clause;

typedef LIST(clause) clause_list;

/* Without the blanks and the one pair of brackets that may be around all of it. */
static const char *bare_text(line_reader *in, const char *text)
{
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    size_t close = 0;
    for (long open = 0;
         close < length && (open += (text[close] == '(') - (text[close] == ')')) > 0;)
        close++;
    bool is_wrapped = text[0] == '(' && close + 1 == length;
    char *bare = arena_string(in->mem, text + is_wrapped, is_wrapped ? length - 2 : length);
    if (!bare) {
        reader_allocated(in, false);
        return "";
    }
    for (char *at = bare; (at = strpbrk(at, "\t\r\n"));)
        *at = ' ';
    source_make_printable(bare);
    return bare;
}

static bool read_clauses(condition_reader *self, directive_kind kind, clause_list *clauses,
                         error_info *err)
{
    const binding_request *request = self->binder->request;
    line_reader *in = self->in;
    for (size_t i = 0; i < request->config->lines.count; i++) {
        if (request->config->lines.items[i].kind != kind)
            continue;
        *in = reader_start(&request->config->lines.items[i], request->options->max_nesting,
                           request->mem, err);
        size_t term_count = self->terms.count;
        const char *start = in->at;
        clause read = {.at = reader_position(in, start)};
        read.quantifier = kind == DIRECTIVE_OUTPUT ? read_quantifier(in) : QUANTIFIER_FORALL;
        read.text = bare_text(in, in->at);
        self->names = (argument_names){0};
        read.prop = read_chain(self, PROP_OR);
        reader_expect_end(in);
        if (self->names.foreign.name) {
            self->terms.count = self->slots.count = term_count;
            binder_check_taken_elsewhere(self->binder, &self->names);
        } else if (clauses->count && (read.quantifier == QUANTIFIER_EXISTS) !=
                                         (clauses->items[0].quantifier == QUANTIFIER_EXISTS))
            reader_fail(in, start,
                        "`exists` cannot be combined with `forall` or `not exists`; give each its "
                        "own @Kernel");
        else
            reader_allocated(in, LIST_ADD(in->mem, *clauses, read));
        if (in->failed)
            return false;
    }
    return true;
}

/* Every line must hold, so among several a `not exists` is a `forall` of its opposite. */
static bool combine(const clause_list *clauses, clause *all, arena *mem)
{
    if (clauses->count == 1) {
        *all = clauses->items[0];
        return true;
    }
    proposition *props = ARENA_NEW(mem, proposition, clauses->count + 1);
    if (!props)
        return false;
    *all = (clause){.prop = &props[clauses->count], .quantifier = QUANTIFIER_FORALL};
    all->prop->kind = clauses->count ? PROP_AND : PROP_TRUE;
    for (size_t i = 0; i < clauses->count; i++) {
        const clause *each = &clauses->items[i];
        bool is_negated = each->quantifier == QUANTIFIER_NOT_EXISTS;
        props[i] = (proposition){.kind = PROP_NOT, .first = each->prop};
        join(all->prop, is_negated ? &props[i] : each->prop);
        all->text = arena_format(mem, "%s%s%s(%s)", i ? all->text : "", i ? " and " : "",
                                 is_negated ? "not " : "", each->text);
        if (!all->text)
            return false;
        all->at = clauses->items[0].at;
        all->quantifier = is_negated ? QUANTIFIER_FORALL : each->quantifier;
    }
    return true;
}

bool binder_read_final_condition(binder *self, error_info *err)
{
    condition_reader reading = {.binder = self, .in = &self->in};
    clause_list outputs = {0};
    clause_list filters = {0};
    if (!read_clauses(&reading, DIRECTIVE_OUTPUT, &outputs, err))
        return false;
    size_t shown_count = reading.terms.count;
    if (!read_clauses(&reading, DIRECTIVE_FILTER, &filters, err))
        return false;
    clause claim;
    clause filter;
    if (!combine(&outputs, &claim, self->request->mem) ||
        !combine(&filters, &filter, self->request->mem))
        return error_no_memory(err);
    self->bound->base.asked = (final_condition){reading.terms.items,
                                                reading.terms.count,
                                                shown_count,
                                                claim.prop,
                                                filters.count ? filter.prop : NULL,
                                                claim.quantifier,
                                                claim.text,
                                                claim.at,
                                                filter.at};
    return true;
}
