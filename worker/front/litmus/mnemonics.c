/* The instructions of the PTX and Vulkan dialects: a name, qualifiers after dots, and operands. */
#include "worker/front/litmus/parser.h"

typedef struct {
    const char *word;
    uint8_t order, scope;
    uint32_t tags;
    uint8_t operation; /* 1 plus an opcode */
} qualifier;

#define OPERATIONS                                                                                 \
    {"add", .operation = 1 + OP_ADD}, {"sub", .operation = 1 + OP_SUBTRACT},                       \
        {"mul", .operation = 1 + OP_MULTIPLY}, {"div", .operation = 1 + OP_DIVIDE},                \
        {"and", .operation = 1 + OP_AND}, {"or", .operation = 1 + OP_OR},                          \
        {"xor", .operation = 1 + OP_XOR},                                                          \
    {                                                                                              \
        "exch", .operation = 1 + OP_MOVE                                                           \
    }

static const qualifier ptx_qualifiers[] = {
    OPERATIONS,
    {"cas", .operation = 1 + OP_COMPARE_EXCHANGE},
    {"weak"},
    {"relaxed", ORDER_RELAXED},
    {"acquire", ORDER_ACQUIRE},
    {"release", ORDER_RELEASE},
    {"acq_rel", ORDER_ACQ_REL},
    {"sc", ORDER_SEQ_CST},
    {"cta", .scope = SCOPE_WORK_GROUP},
    {"gpu", .scope = SCOPE_DEVICE},
    {"sys", .scope = SCOPE_ALL_DEVICES},
    {"sync"},
    {"arrive", .tags = TAG_ARRIVES},
    {"proxy"},
    {"generic"},
    {"texture", .tags = TAG_TEXTURE},
    {"surface", .tags = TAG_SURFACE},
    {"constant", .tags = TAG_CONSTANT},
    {"alias", .tags = TAG_ALIAS},
    {NULL},
};

static const qualifier vulkan_qualifiers[] = {
    OPERATIONS,
    {"cas", .operation = 1 + OP_COMPARE_EXCHANGE},
    {"atom"},
    {"acq", ORDER_ACQUIRE},
    {"rel", ORDER_RELEASE},
    {"acq_rel", ORDER_ACQ_REL},
    {"sg", .scope = SCOPE_SUB_GROUP},
    {"wg", .scope = SCOPE_WORK_GROUP},
    {"qf", .scope = SCOPE_DEVICE, .tags = TAG_QUEUE_FAMILY},
    {"dv", .scope = SCOPE_DEVICE},
    {"nonpriv", .tags = TAG_NON_PRIVATE},
    {"av", .tags = TAG_AVAILABLE | TAG_NON_PRIVATE},
    {"vis", .tags = TAG_VISIBLE | TAG_NON_PRIVATE},
    {"semav", .tags = TAG_MAKES_AVAILABLE},
    {"semvis", .tags = TAG_MAKES_VISIBLE},
    {"sc0", .tags = TAG_CLASS_0},
    {"sc1", .tags = TAG_CLASS_0 << 1},
    {"sc2", .tags = TAG_CLASS_0 << 2},
    {"sc3", .tags = TAG_CLASS_0 << 3},
    {"semsc0", .tags = TAG_SEMANTICS_0},
    {"semsc1", .tags = TAG_SEMANTICS_0 << 1},
    {"semsc2", .tags = TAG_SEMANTICS_0 << 2},
    {"semsc3", .tags = TAG_SEMANTICS_0 << 3},
    {NULL},
};

typedef struct {
    litmus_parser *p;
    token name;
    row_step *row;
    uint8_t operation;
    bool is_atomic, is_proxy; /* it has the word `atom` or `proxy` */
} reading;

static bool lists(const char *words, token word)
{
    for (const char *at = words; (at = strchr(at, ' ')); at++)
        if (strncmp(at + 1, word.text, (size_t)word.length) == 0 && at[1 + word.length] == ' ')
            return true;
    return false;
}

static const qualifier *find_qualifier(litmus_dialect dialect, token word)
{
    const qualifier *each = dialect == DIALECT_PTX ? ptx_qualifiers : vulkan_qualifiers;
    while (each->word && !token_is(word, each->word))
        each++;
    return each;
}

static void parse_qualifiers(reading *self, const litmus_mnemonic *form)
{
    scanner *scan = &self->p->scan;
    instruction *step = &self->row->step;
    while (scanner_accept(scan, ".")) {
        token word = scanner_expect_kind(scan, TOKEN_WORD, "a qualifier");
        const qualifier *found = find_qualifier(form->dialect, word);
        if (!lists(form->qualifiers, word))
            scanner_fail(scan, ERROR_SYNTAX, word.at, "`%s` cannot have the qualifier `%.*s`",
                         form->name, TOKEN_TEXT(word));
        else if ((found->order && step->order) || (found->scope && step->scope) ||
                 (found->operation && self->operation) ||
                 (found->tags & TAG_CLASSES && step->tags & TAG_CLASSES))
            scanner_fail(scan, ERROR_SYNTAX, word.at, "`%.*s` contradicts an earlier qualifier",
                         TOKEN_TEXT(word));
        step->order |= found->order;
        step->scope |= found->scope;
        step->tags |= found->tags;
        self->operation |= found->operation;
        self->is_atomic |= token_is(word, "atom");
        self->is_proxy |= token_is(word, "proxy");
    }
}

static void demand(const reading *self, bool holds, const char *what)
{
    if (!holds)
        scanner_fail(&self->p->scan, ERROR_SYNTAX, self->name.at, "this `%.*s` needs %s",
                     TOKEN_TEXT(self->name), what);
}

static void settle_ptx(reading *self)
{
    instruction *step = &self->row->step;
    if (step->op == OP_BARRIER) {
        step->order = ORDER_ACQ_REL;
        step->scope = SCOPE_WORK_GROUP;
    }
    demand(self, !step->order == !step->scope, "both an order and a scope, or neither");
    if (step->op == OP_FENCE)
        demand(self, self->is_proxy ? !step->order : step->order && !step->tags,
               "either an order and a scope, or `proxy` and its kind");
    if (step->op == OP_UPDATE)
        demand(self, step->order && self->operation, "an order, a scope and an operation");
    if (self->operation == 1 + OP_COMPARE_EXCHANGE)
        step->tags |= TAG_ALWAYS_WRITES;
}

static void settle_vulkan(reading *self)
{
    instruction *step = &self->row->step;
    bool is_access = self->row->kind == ROW_ACCESS;
    if (step->tags & (TAG_DEVICE_AVAILABLE | TAG_DEVICE_VISIBLE))
        return;
    demand(self, !is_access || step->tags & TAG_CLASSES, "a storage class, such as `sc0`");
    demand(self, !step->order == !(step->tags & TAG_SEMANTICS),
           "both an order and a `semsc`, or neither");
    demand(self, step->order || !(step->tags & (TAG_MAKES_AVAILABLE | TAG_MAKES_VISIBLE)),
           "an order");
    demand(self, step->order || step->op != OP_FENCE, "an order");
    demand(self, self->is_atomic || !is_access || (!step->order && step->op != OP_UPDATE),
           "the qualifier `atom`");
    demand(self,
           step->scope ||
               (is_access && !self->is_atomic && !(step->tags & (TAG_AVAILABLE | TAG_VISIBLE))),
           "a scope");
    if (!self->is_atomic)
        return;
    step->tags |= TAG_NON_PRIVATE | TAG_AVAILABLE | TAG_VISIBLE;
    step->order = step->order ? step->order : ORDER_RELAXED;
}

row_value litmus_row_value(litmus_parser *p)
{
    if (p->scan.next.kind == TOKEN_WORD)
        return (row_value){litmus_register(p, scanner_take(&p->scan))};
    return (row_value){NO_INDEX, litmus_value(p)};
}

static void parse_operands(litmus_parser *p, const char *operands, row_step *row)
{
    scanner *scan = &p->scan;
    row_value *value = row->values;
    for (const char *letter = operands; *letter; letter++) {
        if (letter > operands)
            scanner_expect(scan, ",");
        if (*letter == 'v') {
            *value++ = litmus_row_value(p);
        } else if (*letter == 'r') {
            row->result = litmus_register(p, scanner_expect_kind(scan, TOKEN_WORD, "a register"));
        } else {
            location_alias place =
                litmus_use_location(p, scanner_expect_kind(scan, TOKEN_WORD, "a location"));
            row->object = place.object;
            row->step.immediate = place.reference;
        }
    }
}

/* barrier = instance (, name (, quorum)?)? */
static void parse_barrier(litmus_parser *p, row_step *row)
{
    static const uint32_t tags[] = {TAG_NAMED, TAG_QUORUM};
    scanner *scan = &p->scan;
    instruction *step = &row->step;
    token instance = scanner_expect_kind(scan, TOKEN_NUMBER, "the number of the barrier");
    for (size_t i = 0; i < 2 && scanner_accept(scan, ","); i++) {
        row->values[i] = litmus_row_value(p);
        step->tags |= tags[i];
    }
    if (step->tags & TAG_NAMED && row->values[0].reg == NO_INDEX) {
        step->tags |= TAG_NAME_IS_FIXED;
        step->c = (uint32_t)row->values[0].constant;
        if ((uint64_t)row->values[0].constant >= BARRIER_NAMES)
            scanner_fail(scan, ERROR_SYNTAX, row->at, "a barrier's name is from 0 to %d",
                         BARRIER_NAMES - 1);
    }
    const char *label = arena_format(p->mem, "%.*s%s", TOKEN_TEXT(instance),
                                     step->tags & TAG_NAMED ? " (named)" : "");
    if (scanner_allocated(scan, label != NULL))
        step->immediate = litmus_barrier_label(p, (token){TOKEN_WORD, label, (int)strlen(label)});
}

/* computation = ld register , value | operation register , value , value */
static bool parse_computation(litmus_parser *p, token name, row_step *row)
{
    uint8_t operation = find_qualifier(p->test->dialect, name)->operation;
    bool is_move = token_is(name, "ld") || token_is(name, "mov");
    if (scanner_sees(&p->scan, ".") ||
        !(is_move || (operation && opcode_has(operation - 1, OPCODE_BINARY))))
        return false;
    row->kind = ROW_COMPUTE;
    row->step.op = is_move ? OP_MOVE : operation - 1;
    bool names_location = is_move && p->scan.next.kind == TOKEN_WORD;
    if (names_location) {
        scanner ahead = p->scan;
        scanner_take(&ahead);
        names_location = litmus_find_location(p, scanner_peek(&ahead)).object != NO_INDEX;
    }
    if (names_location)
        scanner_fail(&p->scan, ERROR_SYNTAX, name.at,
                     "a load from a location needs a qualifier, as in `%s`",
                     p->test->dialect == DIALECT_PTX ? "ld.weak" : "ld.sc0");
    parse_operands(p, is_move ? "rv" : "rvv", row);
    return true;
}

void litmus_parse_instruction(litmus_parser *p, token name, row_step *row)
{
    if (parse_computation(p, name, row))
        return;
    litmus_dialect dialect = p->test->dialect;
    const litmus_mnemonic *form = litmus_mnemonics;
    while (form->name && (form->dialect != dialect || !token_is(name, form->name)))
        form++;
    if (!form->name) {
        scanner_fail(&p->scan, ERROR_UNSUPPORTED, name.at,
                     "the instruction `%.*s` is not supported in the %s dialect", TOKEN_TEXT(name),
                     litmus_dialect_name(dialect));
        return;
    }
    instruction *step = &row->step;
    *step = (instruction){form->op, .tags = form->tags};
    row->kind = opcode_has(form->op, OPCODE_ACCESS) ? ROW_ACCESS : ROW_FENCE;
    reading self = {p, name, row};
    parse_qualifiers(&self, form);
    (dialect == DIALECT_PTX ? settle_ptx : settle_vulkan)(&self);
    step->update = self.operation ? self.operation - 1 : OP_MOVE;
    step->regions = row->kind == ROW_FENCE && step->order ? REGION_GLOBAL : 0;
    if (step->update == OP_COMPARE_EXCHANGE) {
        step->op = OP_COMPARE_EXCHANGE;
        step->failure_order = step->order;
    }
    if (step->op == OP_BARRIER)
        parse_barrier(p, row);
    else
        parse_operands(p, step->op == OP_COMPARE_EXCHANGE ? "rlvv" : form->operands, row);
}
