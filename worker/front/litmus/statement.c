/* The statements of a thread's body, and its names and registers. */
#include "worker/front/litmus/parser.h"

#include <assert.h>

uint32_t litmus_emit(litmus_parser *p, source_pos at, instruction step)
{
    step.type = step.op == OP_ADDRESS || step.op == OP_OFFSET ? TYPE_POINTER : TYPE_INTEGER;
    step.line = at.line;
    step.column = at.column;
    scanner_allocated(&p->scan, LIST_ADD(p->mem, p->code, step));
    return (uint32_t)p->code.count - 1;
}

void litmus_land_jump(litmus_parser *p, uint32_t jump)
{
    assert(p->scan.failed || p->code.items[jump].op == OP_JUMP ||
           p->code.items[jump].op == OP_JUMP_IF_ZERO);
    if (!p->scan.failed)
        p->code.items[jump].immediate = (int64_t)p->code.count;
}

uint32_t litmus_temporary(litmus_parser *p)
{
    if (p->temporaries_in_use == p->temporaries.count) {
        if (!scanner_allocated(&p->scan, LIST_ADD(p->mem, p->temporaries, p->register_count)))
            return 0;
        p->register_count += 2;
    }
    return p->temporaries.items[p->temporaries_in_use++];
}

const binding *litmus_lookup(const thread_scope *scope, token name)
{
    uint32_t index = index_map_find(&scope->names, name.text, (size_t)name.length);
    if (index == NO_INDEX)
        return NULL;
    assert(index < scope->bindings.count && scope->bindings.items);
    return &scope->bindings.items[index];
}

void litmus_bind(litmus_parser *p, token name, binding meaning)
{
    thread_scope *scope = &p->scope;
    if (!p->scan.failed)
        scanner_allocated(&p->scan, LIST_ADD(p->mem, scope->bindings, meaning) &&
                                        index_map_add(&scope->names, p->mem, name.text,
                                                      (size_t)name.length) != NO_INDEX);
    assert(p->scan.failed || scope->names.keys.count == scope->bindings.count);
}

/* A register belongs to its whole thread, since the condition may name one from an inner block. */
uint32_t litmus_register(litmus_parser *p, token name)
{
    const binding *known = litmus_lookup(&p->scope, name);
    if (!known) {
        litmus_bind(p, name, (binding){NO_INDEX, p->register_count});
        return p->register_count++;
    }
    if (known->object != NO_INDEX)
        scanner_fail(&p->scan, ERROR_SYNTAX, name.at,
                     "`%.*s` is a pointer, not a register; to store to it, write `*%.*s`",
                     TOKEN_TEXT(name), TOKEN_TEXT(name));
    return known->reg;
}

const char **litmus_register_names(const litmus_test *test, uint32_t thread, arena *mem)
{
    const thread_scope *scope = &test->scopes[thread];
    const char **names =
        ARENA_NEW(mem, const char *, test->code.functions.items[thread].register_count);
    for (size_t i = 0; names && i < scope->bindings.count; i++) {
        const index_key *key = &scope->names.keys.items[i];
        if (scope->bindings.items[i].object == NO_INDEX &&
            !(names[scope->bindings.items[i].reg] = arena_string(mem, key->bytes, key->size)))
            return NULL;
    }
    return names;
}

static void parse_assigned_value(litmus_parser *p, token name)
{
    uint32_t reg = litmus_register(p, name);
    uint32_t value = litmus_integer_operand(p, litmus_expression(p));
    litmus_emit(p, name.at, (instruction){OP_MOVE, .result = reg, .a = value});
}

/* declaration = type name (= expression)? (, name (= expression)?)* */
static void parse_declaration(litmus_parser *p)
{
    scanner *scan = &p->scan;
    source_pos at = scan->next.at;
    if (litmus_parse_type(p).regions)
        scanner_fail(scan, ERROR_UNSUPPORTED, at,
                     "shared memory cannot be declared in a body; make it a parameter");
    do {
        if (scanner_sees(scan, "*"))
            scanner_fail(scan, ERROR_UNSUPPORTED, scan->next.at,
                         "a register that holds a pointer is not supported");
        token name = scanner_expect_kind(scan, TOKEN_WORD, "a register's name");
        if (scanner_accept(scan, "="))
            parse_assigned_value(p, name);
        else
            litmus_register(p, name);
    } while (scanner_accept(scan, ","));
}

/* guard = ( expression ), and a jump for when it is false */
static uint32_t parse_guard(litmus_parser *p, source_pos at)
{
    scanner_expect(&p->scan, "(");
    uint32_t test = litmus_integer_operand(p, litmus_expression(p));
    scanner_expect(&p->scan, ")");
    return litmus_emit(p, at, (instruction){OP_JUMP_IF_ZERO, .a = test});
}

/* if = guard statement (else statement)? */
static void parse_if(litmus_parser *p, source_pos at)
{
    uint32_t skip = parse_guard(p, at);
    litmus_statement(p);
    if (scanner_accept(&p->scan, "else")) {
        uint32_t skip_else = litmus_emit(p, at, (instruction){.op = OP_JUMP});
        litmus_land_jump(p, skip);
        skip = skip_else;
        litmus_statement(p);
    }
    litmus_land_jump(p, skip);
}

/* while = guard statement */
static void parse_while(litmus_parser *p, source_pos at)
{
    uint32_t guard = litmus_emit(p, at, (instruction){.op = OP_LOOP_ENTER}) + 1;
    size_t short_circuits = p->short_circuits;
    uint32_t leave = parse_guard(p, at);
    bool guard_may_skip = p->short_circuits > short_circuits;
    litmus_emit(p, at, (instruction){.op = OP_LOOP_BODY});
    litmus_statement(p);
    litmus_emit(p, at, (instruction){OP_LOOP_REPEAT, .b = guard_may_skip, .immediate = guard});
    litmus_land_jump(p, leave);
    litmus_emit(p, at, (instruction){.op = OP_LOOP_EXIT});
}

/* effect = expression | place = expression */
static void parse_effect(litmus_parser *p)
{
    uint32_t start = litmus_here(p);
    operand target = litmus_expression(p);
    if (target.kind != OPERAND_PLACE)
        return;
    if (!scanner_accept(&p->scan, "=")) {
        litmus_integer_operand(p, target);
        return;
    }
    uint32_t middle = litmus_here(p);
    uint32_t value = litmus_integer_operand(p, litmus_expression(p));
    litmus_leave_unsequenced(p, start, middle);
    litmus_emit(p, target.at, (instruction){OP_STORE, .a = target.reg, .b = value});
}

static void refuse_other_statement(litmus_parser *p, token word, token after)
{
    static const char *const keywords[] = {"for",   "do",       "switch", "goto",
                                           "break", "continue", "return", NULL};
    if (word.length > (int)strlen("continue"))
        return;
    if (token_is_among(word, keywords))
        scanner_fail(&p->scan, ERROR_UNSUPPORTED, word.at,
                     "`%.*s` is not supported in a litmus test; use `if` and `while`",
                     TOKEN_TEXT(word));
    if (after.kind == TOKEN_WORD && after.at.line == word.at.line && !token_is(word, "else"))
        scanner_fail(&p->scan, ERROR_UNSUPPORTED, word.at,
                     "the type `%.*s` is not supported; use `int`", TOKEN_TEXT(word));
}

/* simple = declaration | name = expression | label : barrier | effect */
static void parse_simple(litmus_parser *p)
{
    scanner *scan = &p->scan;
    token word = scan->next;
    if (litmus_sees_type(p)) {
        parse_declaration(p);
        return;
    }
    token after = word.kind == TOKEN_WORD ? scanner_peek(scan) : word;
    if (word.kind == TOKEN_WORD && (token_is(after, "=") || token_is(after, ":"))) {
        scanner_take(scan);
        scanner_take(scan);
        if (token_is(after, "="))
            parse_assigned_value(p, word);
        else if (scanner_sees(scan, "barrier"))
            litmus_call(p, scanner_take(scan), word);
        else
            scanner_fail_expected(scan, "`barrier` after a label");
        return;
    }
    refuse_other_statement(p, word, after);
    parse_effect(p);
}

void litmus_statement(litmus_parser *p)
{
    scanner *scan = &p->scan;
    if (!scanner_enter(scan))
        return;
    p->temporaries_in_use = 0;
    source_pos at = scan->next.at;
    if (scanner_accept(scan, "{")) {
        while (!scan->failed && !scanner_accept(scan, "}"))
            litmus_statement(p);
    } else if (scanner_accept(scan, "if")) {
        parse_if(p, at);
    } else if (scanner_accept(scan, "while")) {
        parse_while(p, at);
    } else if (scan->next.kind == TOKEN_END) {
        scanner_fail_expected(scan, "`}`");
    } else if (!scanner_accept(scan, ";")) {
        parse_simple(p);
        scanner_expect(scan, ";");
    }
    scanner_leave(scan);
}
