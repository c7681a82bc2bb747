/* Parses the statements of a function or of inline assembly. All instructions share one grammar,
 * so one that is not supported fails only where it is lowered. */
#include "worker/front/ptx/private.h"

#include <stdlib.h>

static ptx_argument parse_argument(ptx_reader *self, bool has_lists);

/* The arguments up to `closing`. Most lists are short, so they are gathered on the stack. */
static ptx_argument parse_list(ptx_reader *self, ptx_argument_kind kind, const char *closing,
                               bool has_lists)
{
    enum { USUAL = 8 };
    ptx_argument first[USUAL];
    ptx_argument *items = first;
    uint32_t count = 0;
    ptx_enter(self);
    for (uint32_t room = USUAL; !ptx_accept(self, closing); count++) {
        if (count > 0 && !ptx_accept(self, ","))
            ptx_expected(self, PTX_FORMAT(self, "`,` or `%s`", closing));
        if (count == PTX_MAX_OPERANDS)
            ptx_fail(self, ERROR_LIMIT, "a list has more than %d operands", PTX_MAX_OPERANDS);
        if (count == room)
            items = memcpy(PTX_NEW(self, ptx_argument, room *= 2), items, count * sizeof *items);
        items[count] = parse_argument(self, has_lists);
    }
    self->depth--;
    if (items == first)
        items = count
                    ? ir_allocated(self->ir, arena_copy(self->ir->mem, first, count, sizeof *items))
                    : NULL;
    return (ptx_argument){kind, count, .parts = items};
}

/* named = word ["[" constant "]"] [("+" | "-") constant] */
static ptx_argument parse_named(ptx_reader *self)
{
    ptx_argument named = ptx_resolve(self, ptx_take_token(self));
    if (named.kind == ARGUMENT_VARIABLE && ptx_accept(self, "[")) {
        const ptx_type *type = self->variables.items[named.index].type;
        named.number = (int64_t)((uint64_t)ptx_parse_integer(self) * (type ? type->bits / 8 : 0));
        ptx_expect(self, "]");
    }
    if (ptx_sees(self, "+") || ptx_sees(self, "-"))
        named.number = (int64_t)((uint64_t)named.number + (uint64_t)ptx_parse_integer(self));
    return named;
}

static bool sees_name(const ptx_reader *self)
{
    return self->next.kind == PTX_WORD && !ptx_sees(self, "WARP_SZ");
}

/* A sign before a register belongs to the operand, and one before a number to the constant. */
static bool sees_negated_name(ptx_reader *self)
{
    if (!ptx_sees(self, "!") && !ptx_sees(self, "-"))
        return false;
    ptx_token next = self->next;
    const char *cursor = self->cursor;
    ptx_position cursor_at = self->cursor_at;
    ptx_take_token(self);
    bool is_so = sees_name(self);
    self->next = next;
    self->cursor = cursor;
    self->cursor_at = cursor_at;
    return is_so;
}

static ptx_argument parse_term(ptx_reader *self, bool has_lists)
{
    if (ptx_accept(self, "{"))
        return parse_list(self, ARGUMENT_VECTOR, "}", false);
    if (has_lists && ptx_accept(self, "("))
        return parse_list(self, ARGUMENT_LIST, ")", false);
    if (ptx_accept(self, "[")) {
        ptx_argument address = parse_list(self, ARGUMENT_ADDRESS, "]", false);
        ptx_accept(self, ".unified");
        return address;
    }
    if (sees_negated_name(self)) {
        ptx_take_token(self);
        ptx_argument negated = parse_named(self);
        negated.is_negated = true;
        return negated;
    }
    if (sees_name(self))
        return parse_named(self);
    if (self->next.kind != PTX_NUMBER && self->next.kind != PTX_WORD &&
        !(self->next.kind == PTX_SIGN && strchr("-+~!(", self->next.text[0])))
        ptx_expected(self, "an operand");
    return ptx_parse_constant(self);
}

/* argument = term ["|" term] */
static ptx_argument parse_argument(ptx_reader *self, bool has_lists)
{
    ptx_argument first = parse_term(self, has_lists);
    if (!ptx_accept(self, "|"))
        return first;
    ptx_argument *both = PTX_NEW(self, ptx_argument, 2);
    both[0] = first;
    both[1] = parse_term(self, false);
    return (ptx_argument){ARGUMENT_PAIR, 2, .parts = both};
}

static const ptx_argument *keep(ptx_reader *self, ptx_argument argument)
{
    return ir_allocated(self->ir, arena_copy(self->ir->mem, &argument, 1, sizeof argument));
}

static void note_taken_addresses(ptx_reader *self, const ptx_argument *arguments, uint32_t count)
{
    for (const ptx_argument *each = arguments; count-- > 0; each++) {
        if (each->kind == ARGUMENT_NAME)
            self->names.items[each->index].is_address_taken = true;
        else if (each->kind == ARGUMENT_VARIABLE)
            self->variables.items[each->index].is_address_taken = true;
    }
}

/* A label may also name a list, which an indirect branch or call refers to. */
static void parse_labelled(ptx_reader *self, ptx_statement statement, uint32_t name)
{
    statement.label = ptx_define_label(self, name);
    if (ptx_accept(self, ".branchtargets")) {
        const ptx_argument *targets = keep(self, parse_list(self, ARGUMENT_LIST, ";", false));
        self->labels.items[statement.label].targets = targets;
    } else if (ptx_accept(self, ".calltargets")) {
        ptx_argument targets = parse_list(self, ARGUMENT_LIST, ";", false);
        note_taken_addresses(self, targets.parts, targets.index);
    } else if (ptx_accept(self, ".callprototype")) {
        while (!ptx_sees(self, ";") && self->next.kind != PTX_END)
            ptx_take_token(self);
        ptx_expect(self, ";");
    } else {
        PTX_ADD(self, self->statements, statement);
    }
}

/* Blanks may stand before a modifier. */
static uint32_t join_modifiers(ptx_reader *self, uint32_t name)
{
    for (int i = 0; self->next.kind == PTX_DIRECTIVE && i < PTX_MAX_MODIFIERS; i++) {
        ptx_token more = ptx_take_token(self);
        const char *whole = PTX_FORMAT(self, "%.200s%.*s", self->names.items[name].text,
                                       (int)more.length, more.text);
        name = ptx_intern(self, whole, strlen(whole));
    }
    return name;
}

/* instruction = name ":" | ["@" ["!"] name] mnemonic [argument {"," argument}] ";" */
static void parse_instruction(ptx_reader *self)
{
    ptx_statement statement = {.block = self->block, .location = self->location};
    statement.unused = self->unused;
    self->unused = 0;
    if (ptx_accept(self, "@"))
        statement.guard = keep(self, parse_term(self, false));
    if (self->next.kind != PTX_WORD)
        ptx_expected(self, "an instruction");
    uint32_t name = ptx_expect_name(self);
    statement.at = self->at;
    if (!statement.guard && ptx_accept(self, ":")) {
        parse_labelled(self, statement, name);
        return;
    }
    statement.mnemonic = ptx_decode(self, join_modifiers(self, name));
    bool is_call = ptx_is(&statement, "call");
    ptx_argument all = parse_list(self, ARGUMENT_LIST, ";", is_call);
    statement.arguments = all.parts;
    statement.count = all.index;
    if (!is_call)
        note_taken_addresses(self, all.parts, all.index);
    PTX_ADD(self, self->statements, statement);
}

/* Only `used_bytes_mask` means something here. */
static void parse_pragma(ptx_reader *self)
{
    static const char name[] = "used_bytes_mask ";
    while (self->next.kind == PTX_STRING || ptx_sees(self, ",")) {
        ptx_token each = ptx_take_token(self);
        const char *found = strstr(ptx_copy_text(self, each.text, each.length), name);
        if (found)
            self->unused = ~(uint32_t)strtoul(found + strlen(name), NULL, 0);
    }
    ptx_expect(self, ";");
}

void ptx_parse_statement(ptx_reader *self)
{
    if (ptx_accept(self, "{")) {
        ptx_open_block(self);
    } else if (ptx_accept(self, "}")) {
        ptx_close_block(self);
    } else if (ptx_accept(self, ".loc")) {
        ptx_parse_location(self);
    } else if (ptx_accept(self, ".file")) {
        ptx_parse_file(self);
    } else if (ptx_accept(self, ".pragma")) {
        parse_pragma(self);
    } else if (!ptx_accept(self, ";") && !ptx_parse_declaration(self)) {
        parse_instruction(self);
    }
}
