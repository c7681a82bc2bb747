/* Parses a module's directives, variables and functions. */
#include "worker/front/ptx/private.h"

enum { MOST_DIMENSIONS = 16, MOST_INITIAL_BITS = 28 };

typedef struct {
    ptx_variable variable; /* with the size of one element */
    uint32_t lanes;
    uint64_t lengths[MOST_DIMENSIONS + 1]; /* a vector's is the last; 0 if it is left out */
    uint32_t dimensions;
} declaration;

/* The next directive without its dot, or "". */
static const char *next_directive(ptx_reader *self)
{
    if (self->next.kind != PTX_DIRECTIVE)
        return "";
    uint32_t name = ptx_intern(self, self->next.text + 1, self->next.length - 1);
    return self->names.items[name].text;
}

static void skip_brackets(ptx_reader *self)
{
    ptx_expect(self, "(");
    for (size_t open = 1; open > 0; ptx_take_token(self)) {
        if (self->next.kind == PTX_END)
            ptx_expected(self, "`)`");
        open += ptx_sees(self, "(");
        open -= ptx_sees(self, ")");
    }
}

static void parse_linkage(ptx_reader *self, ptx_variable *variable)
{
    while (ptx_is_among(next_directive(self), "extern visible weak common")) {
        variable->is_extern |= ptx_sees(self, ".extern");
        variable->is_visible = true;
        ptx_take_token(self);
    }
}

/* All that stands between a state space and the names. */
static void parse_qualifiers(ptx_reader *self, declaration *made)
{
    ptx_variable *variable = &made->variable;
    bool is_opaque = false;
    made->lanes = 1;
    while (self->next.kind == PTX_DIRECTIVE) {
        const char *word = next_directive(self);
        ptx_take_token(self);
        if (strcmp(word, "align") == 0)
            ptx_parse_count(self);
        else if (strcmp(word, "attribute") == 0)
            skip_brackets(self);
        else if (strcmp(word, "ptr") == 0)
            variable->is_pointer = true;
        else if (ptx_is_among(word, "v2 v4 v8"))
            made->lanes = (uint32_t)(word[1] - '0');
        else if (ptx_is_among(word, "texref samplerref surfref"))
            is_opaque = true;
        else if (strcmp(word, "b128") == 0)
            variable->type = ptx_bits_type(64), made->lanes = 2;
        else if (ptx_type_named(word) && ptx_type_named(word)->bits >= 8)
            variable->type = ptx_type_named(word);
        else if (!variable->is_pointer || !ptx_space_named(word))
            ptx_fail(self, ERROR_UNSUPPORTED, "`.%.80s` is not supported in a declaration", word);
    }
    if (!variable->type && (!is_opaque || variable->space == STATE_REGISTER))
        ptx_expected(self, "a type");
    variable->size = variable->type ? variable->type->bits / 8 : 0;
}

/* The bytes of one element of dimension `level`. */
static uint64_t stride_at(const declaration *made, uint32_t level)
{
    uint64_t stride = made->variable.type ? made->variable.type->bits / 8 : 0;
    for (uint32_t i = level + 1; i < made->dimensions; i++)
        stride *= made->lengths[i];
    return stride;
}

static void parse_dimensions(ptx_reader *self, declaration *made)
{
    uint64_t size = made->variable.size * made->lanes;
    while (ptx_accept(self, "[")) {
        uint64_t length = ptx_sees(self, "]") ? 0 : (uint64_t)ptx_parse_integer(self);
        if (made->dimensions == MOST_DIMENSIONS || length >> PTX_MAX_VARIABLE_BITS ||
            (size *= length ? length : 1) >> PTX_MAX_VARIABLE_BITS)
            ptx_fail(self, ERROR_LIMIT, "a variable must be below 4 GiB, in at most %d dimensions",
                     MOST_DIMENSIONS);
        made->lengths[made->dimensions++] = length;
        ptx_expect(self, "]");
    }
    if (made->lanes > 1)
        made->lengths[made->dimensions++] = made->lanes;
    made->variable.is_array = made->dimensions > 0;
    if (made->dimensions)
        made->variable.size = made->lengths[0] * stride_at(made, 0);
}

typedef struct {
    declaration *made;
    LIST(uint8_t) bytes;
} initializer;

static void extend(ptx_reader *self, initializer *into, uint64_t size)
{
    if (size >> MOST_INITIAL_BITS)
        ptx_fail(self, ERROR_LIMIT, "a variable with an initializer must be below 256 MiB");
    while (into->bytes.count < size)
        PTX_ADD(self, into->bytes, 0);
}

/* address = ["generic" "("] name [")"] ["+" constant] */
static void parse_initial_address(ptx_reader *self, initializer *into, ptx_relocation added)
{
    added.is_generic = ptx_accept(self, "generic");
    if (added.is_generic)
        ptx_expect(self, "(");
    if (self->next.kind != PTX_WORD)
        ptx_expected(self, "a name");
    added.at = self->next.at;
    added.target = ptx_resolve(self, ptx_take_token(self));
    if (added.target.kind == ARGUMENT_NAME)
        self->names.items[added.target.index].is_address_taken = true;
    if (added.is_generic)
        ptx_expect(self, ")");
    if (ptx_sees(self, "+") || ptx_sees(self, "-"))
        added.target.number = ptx_parse_integer(self);
    PTX_ADD(self, into->made->variable.relocations, added);
}

/* scalar = constant | address | mask "(" (address | constant) ")" */
static void parse_initial_scalar(ptx_reader *self, initializer *into, uint64_t offset)
{
    const ptx_type *type = into->made->variable.type;
    ptx_relocation relocation = {.offset = offset, .size = type->bits / 8};
    extend(self, into, offset + relocation.size);
    if (self->next.kind == PTX_WORD && !ptx_sees(self, "WARP_SZ")) {
        parse_initial_address(self, into, relocation);
        return;
    }
    ptx_argument value = ptx_parse_constant(self);
    if (value.kind == ARGUMENT_INTEGER && value.number && ptx_accept(self, "(")) {
        relocation.shift = (uint8_t)__builtin_ctzll((uint64_t)value.number);
        relocation.size = 1;
        value.number = 0;
        if (self->next.kind == PTX_WORD)
            parse_initial_address(self, into, relocation);
        else
            value.number = ptx_parse_integer(self) >> relocation.shift & 0xff;
        ptx_expect(self, ")");
    }
    int64_t bits = value.kind == ARGUMENT_INTEGER && number_is_float(type->held)
                       ? number_bits((double)value.number, type->held)
                       : ptx_literal_bits(&value, type);
    memcpy(into->bytes.items + offset, &bits, type->bits / 8);
}

static void parse_initial_list(ptx_reader *self, initializer *into, uint32_t level, uint64_t offset)
{
    const declaration *made = into->made;
    if (level == made->dimensions) {
        parse_initial_scalar(self, into, offset);
        return;
    }
    ptx_expect(self, "{");
    uint64_t stride = stride_at(made, level);
    for (uint64_t i = 0; !ptx_accept(self, "}"); i++) {
        if (i > 0)
            ptx_expect(self, ",");
        if (i == made->lengths[level] && (i > 0 || level > 0))
            ptx_fail(self, ERROR_SYNTAX, "the initializer is longer than its array");
        extend(self, into, offset + (i + 1) * stride);
        parse_initial_list(self, into, level + 1, offset + i * stride);
    }
}

static void parse_initializer(ptx_reader *self, declaration *made)
{
    ptx_variable *variable = &made->variable;
    if (!variable->type) {
        while (!ptx_sees(self, ";") && self->next.kind != PTX_END)
            ptx_take_token(self);
        return;
    }
    if (variable->space != STATE_GLOBAL && variable->space != STATE_CONSTANT)
        ptx_fail(self, ERROR_SYNTAX, "only a `.global` or `.const` variable has an initializer");
    initializer into = {made};
    parse_initial_list(self, &into, 0, 0);
    extend(self, &into, variable->size);
    variable->size = into.bytes.count;
    variable->initial = into.bytes.items;
}

/* A variable may be declared before it is defined, as where initializers name each other. */
static uint32_t add_variable(ptx_reader *self, uint32_t name, const ptx_variable *variable)
{
    uint32_t binding = self->names.items[name].binding;
    uint32_t index = binding == NO_INDEX ? NO_INDEX : self->bindings.items[binding].variable;
    if (self->block == 0 && index != NO_INDEX && self->variables.items[index].is_extern)
        return index;
    index = (uint32_t)self->variables.count;
    PTX_ADD(self, self->variables, *variable);
    ptx_bind(self, (ptx_binding){name, .variable = index});
    if (self->function != NO_INDEX)
        PTX_ADD(self, self->functions.items[self->function].variables, index);
    return index;
}

static uint32_t parse_variable(ptx_reader *self, declaration made)
{
    ptx_variable *variable = &made.variable;
    uint32_t name = ptx_expect_name(self);
    variable->name = self->names.items[name].text;
    variable->at = self->at;
    variable->function = self->function;
    variable->reg = variable->object = variable->pointer = NO_INDEX;
    parse_dimensions(self, &made);
    if (variable->space == STATE_REGISTER && variable->is_array)
        ptx_fail(self, ERROR_UNSUPPORTED, "a `.reg` parameter must be a scalar");
    if (variable->space >= STATE_PARAMETER && variable->type && !variable->is_array)
        variable->reg = ptx_add_register(self, variable->type);
    uint32_t index = add_variable(self, name, variable);
    if (ptx_accept(self, "="))
        parse_initializer(self, &made);
    variable->is_used = self->variables.items[index].is_used;
    self->variables.items[index] = *variable;
    return index;
}

static void parse_registers(ptx_reader *self, const declaration *made)
{
    ptx_binding binding = {ptx_expect_name(self), .variable = NO_INDEX, .type = made->variable.type,
                           .lanes = made->lanes};
    bool is_range = ptx_accept(self, "<");
    if (is_range) {
        binding.count = ptx_parse_count(self);
        ptx_expect(self, ">");
    }
    if (!is_range || binding.count)
        ptx_bind(self, binding);
}

static bool parse_variables(ptx_reader *self, declaration made)
{
    made.variable.space = ptx_space_named(next_directive(self));
    if (!made.variable.space)
        return false;
    if (self->module && self->function == NO_INDEX && made.variable.space > STATE_SHARED &&
        made.variable.space != STATE_CONSTANT)
        ptx_expected(self, "`.global`, `.const` or `.shared` outside a function");
    ptx_take_token(self);
    parse_qualifiers(self, &made);
    do {
        if (made.variable.space == STATE_REGISTER)
            parse_registers(self, &made);
        else
            parse_variable(self, made);
    } while (ptx_accept(self, ","));
    ptx_expect(self, ";");
    return true;
}

bool ptx_parse_declaration(ptx_reader *self)
{
    declaration made = {0};
    parse_linkage(self, &made.variable);
    return parse_variables(self, made);
}

static ptx_indices parse_parameters(ptx_reader *self)
{
    ptx_indices list = {0};
    if (!ptx_accept(self, "("))
        return list;
    while (!ptx_accept(self, ")")) {
        if (list.count > 0)
            ptx_expect(self, ",");
        declaration made = {.variable.space = ptx_space_named(next_directive(self))};
        if (made.variable.space < STATE_PARAMETER)
            ptx_expected(self, "`.param` or `.reg`");
        ptx_take_token(self);
        parse_qualifiers(self, &made);
        uint32_t index = parse_variable(self, made);
        PTX_ADD(self, list, index);
    }
    return list;
}

static void refuse_clusters(ptx_reader *self, uint32_t unused)
{
    (void)unused;
    ptx_fail(self, ERROR_UNSUPPORTED, "clusters of blocks are not supported");
}

static void parse_tuning(ptx_reader *self, ptx_function *function)
{
    const char *word = next_directive(self);
    if (!ptx_is_among(word, "maxntid reqntid maxnreg minnctapersm maxnctapersm maxclusterrank "
                            "reqnctapercluster explicitcluster blocksareclusters noreturn "
                            "abi_preserve abi_preserve_control pragma"))
        ptx_expected(self, "a function's body");
    ptx_take_token(self);
    uint32_t sizes[3] = {1, 1, 1};
    for (int i = 0; i < 3 && self->next.kind == PTX_NUMBER; i++) {
        sizes[i] = ptx_parse_count(self);
        ptx_accept(self, ",");
    }
    while (self->next.kind == PTX_STRING) {
        ptx_take_token(self);
        if (!ptx_accept(self, ","))
            ptx_expect(self, ";");
    }
    double product = (double)sizes[0] * sizes[1] * sizes[2];
    if (strcmp(word, "reqntid") == 0)
        memcpy(function->required_size, sizes, sizeof sizes);
    else if (strcmp(word, "maxntid") == 0)
        function->largest_size = product < UINT32_MAX ? (uint32_t)product : UINT32_MAX;
    else if (strcmp(word, "blocksareclusters") == 0 ||
             (strcmp(word, "reqnctapercluster") == 0 && product > 1))
        function->problem = ptx_try(self, refuse_clusters, 0);
}

static void parse_body(ptx_reader *self, ptx_function *function)
{
    uint32_t outer = self->outer_blocks.items[self->block];
    size_t first_location = self->locations.count;
    function->is_defined = true;
    function->first_statement = (uint32_t)self->statements.count;
    self->location = NO_INDEX;
    while (self->block != outer)
        ptx_parse_statement(self);
    function->statement_count = (uint32_t)self->statements.count - function->first_statement;
    if (self->locations.count > first_location)
        function->first_location = (uint32_t)first_location;
}

/* function = (".entry" | ".func" [results]) name [parameters] {tuning} (";" | "{" body "}") */
static void parse_function(ptx_reader *self)
{
    self->function = (uint32_t)self->functions.count;
    PTX_ADD(self, self->functions,
            (ptx_function){.is_kernel = ptx_sees(self, ".entry"), .first_location = NO_INDEX});
    ptx_function *function = &self->functions.items[self->function];
    ptx_take_token(self);
    if (ptx_accept(self, ".attribute"))
        skip_brackets(self);
    ptx_open_block(self);
    if (!function->is_kernel)
        function->results = parse_parameters(self);
    uint32_t name = ptx_expect_name(self), known = self->names.items[name].function;
    function->name = self->names.items[name].text;
    function->at = self->at;
    function->parameters = parse_parameters(self);
    while (self->next.kind == PTX_DIRECTIVE &&
           !ptx_is_among(next_directive(self), "extern func "
                                               "entry visible weak global"))
        parse_tuning(self, function);
    if (ptx_accept(self, "{")) {
        parse_body(self, function);
    } else {
        ptx_accept(self, ";");
        ptx_close_block(self);
    }
    self->at = function->at;
    if (known == NO_INDEX || !self->functions.items[known].is_defined)
        self->names.items[name].function = self->function;
    else if (function->is_defined)
        ptx_fail(self, ERROR_SYNTAX, "`%.200s` is defined twice", function->name);
    self->function = NO_INDEX;
}

static void parse_alias(ptx_reader *self)
{
    uint32_t alias = ptx_expect_name(self);
    ptx_expect(self, ",");
    uint32_t target = ptx_expect_name(self);
    self->names.items[alias].function = self->names.items[target].function;
    ptx_expect(self, ";");
}

/* header = ".version" number ".target" name {"," name} ".address_size" "64" */
static void parse_header(ptx_reader *self)
{
    ptx_expect(self, ".version");
    ptx_parse_number(self);
    ptx_expect(self, ".target");
    do
        ptx_expect_name(self);
    while (ptx_accept(self, ","));
    if (!ptx_accept(self, ".address_size") || ptx_parse_count(self) != 64)
        ptx_fail(self, ERROR_UNSUPPORTED, "only a module with `.address_size 64` is supported");
}

void ptx_parse_module(ptx_reader *self)
{
    parse_header(self);
    while (self->next.kind != PTX_END) {
        declaration made = {0};
        parse_linkage(self, &made.variable);
        if (ptx_sees(self, ".entry") || ptx_sees(self, ".func"))
            parse_function(self);
        else if (ptx_accept(self, ".file"))
            ptx_parse_file(self);
        else if (ptx_accept(self, ".section"))
            ptx_parse_section(self);
        else if (ptx_accept(self, ".alias"))
            parse_alias(self);
        else if (ptx_sees(self, ".pragma") || ptx_sees(self, ".loc"))
            ptx_parse_statement(self);
        else if (!parse_variables(self, made))
            ptx_expected(self, "a function, a variable or a directive");
    }
}
