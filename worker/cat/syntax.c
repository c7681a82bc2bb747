/* Recursive descent over the part of `.cat` that denotes sets and relations, with the precedences
 * that herd7 and Dartagnan share. After a failure the tree is not to be used. */
#include "worker/cat/syntax.h"

const scanner_syntax CAT_SCANNING = {"->++||&&", .ml_comments = true, .hash_comments = true,
                                     .dashed_words = true};

typedef struct {
    scanner scan;
    arena *mem;
    syntax spare; /* stands in for a node that could not be allocated */
} cat_parser;

static syntax *parse_expression(cat_parser *p);
static syntax *parse_statements(cat_parser *p);

static syntax *node(cat_parser *p, syntax_kind kind, token word, syntax *a, syntax *b)
{
    syntax *fresh = ARENA_NEW(p->mem, syntax, 1);
    if (!scanner_allocated(&p->scan, fresh != NULL))
        fresh = &p->spare;
    *fresh = (syntax){.kind = kind, .word = word, .a = a, .b = b};
    return fresh;
}

static bool is_test(token word)
{
    static const char *const tests[] = {"acyclic", "irreflexive", "empty", NULL};
    return token_is_among(word, tests);
}

static bool is_unsupported_keyword(token word)
{
    static const char *const keywords[] = {"match",   "forall", "enum", "instructions",
                                           "default", "assert", "when", NULL};
    return token_is_among(word, keywords);
}

static bool is_name(token word)
{
    static const char *const keywords[] = {"let",       "rec",
                                           "and",       "in",
                                           "as",        "include",
                                           "show",      "unshow",
                                           "flag",      "fun",
                                           "try",       "with",
                                           "if",        "then",
                                           "else",      "end",
                                           "call",      "from",
                                           "debug",     "begin",
                                           "procedure", "undefined_unless",
                                           "catdep",    NULL};
    return word.kind == TOKEN_WORD && !token_is_among(word, keywords) && !is_test(word) &&
           !is_unsupported_keyword(word);
}

static void fail_expected(cat_parser *p, const char *what)
{
    token next = p->scan.next;
    if (is_unsupported_keyword(next) || token_is(next, "++") || token_is(next, "'"))
        scanner_fail(&p->scan, ERROR_UNSUPPORTED, next.at,
                     "`%.*s` is not supported: a model works on sets of events and relations alone",
                     TOKEN_TEXT(next));
    scanner_fail_expected(&p->scan, what);
}

static syntax *parse_name(cat_parser *p)
{
    if (!is_name(p->scan.next))
        fail_expected(p, "a name");
    return node(p, SYNTAX_NAME, scanner_take(&p->scan), NULL, NULL);
}

/* list = item (, item)* */
static syntax *parse_list(cat_parser *p, syntax *(*parse_item)(cat_parser *), const char *separator)
{
    syntax *first = parse_item(p);
    for (syntax *last = first; scanner_accept(&p->scan, separator); last = last->next)
        last->next = parse_item(p);
    return first;
}

/* tuple = ( list? ) */
static syntax *parse_tuple(cat_parser *p, syntax *(*parse_item)(cat_parser *))
{
    scanner_expect(&p->scan, "(");
    syntax *items = scanner_sees(&p->scan, ")") ? NULL : parse_list(p, parse_item, ",");
    scanner_expect(&p->scan, ")");
    return items;
}

/* parameters = name | tuple of names */
static syntax *parse_parameters(cat_parser *p)
{
    return scanner_sees(&p->scan, "(") ? parse_tuple(p, parse_name) : parse_name(p);
}

/* definition = parameters* `sign` expression */
static syntax *parse_definition(cat_parser *p, const char *sign)
{
    token start = p->scan.next;
    if (!scanner_sees(&p->scan, "(") && !is_name(start)) {
        scanner_expect(&p->scan, sign);
        return parse_expression(p);
    }
    if (!scanner_enter(&p->scan))
        return &p->spare;
    syntax *parameters = parse_parameters(p);
    syntax *function = node(p, SYNTAX_FUNCTION, start, parameters, parse_definition(p, sign));
    scanner_leave(&p->scan);
    return function;
}

static syntax *parse_binding(cat_parser *p)
{
    token name = parse_name(p)->word;
    return node(p, SYNTAX_BINDING, name, parse_definition(p, "="), NULL);
}

/* let = let rec? binding (and binding)* */
static syntax *parse_let(cat_parser *p)
{
    syntax *let = node(p, SYNTAX_LET, scanner_take(&p->scan), NULL, NULL);
    let->is_recursive = scanner_accept(&p->scan, "rec");
    let->a = parse_list(p, parse_binding, "and");
    return let;
}

static bool starts_simple(token next)
{
    return is_name(next) || token_is(next, "(") || token_is(next, "[") || token_is(next, "{") ||
           token_is(next, "0") || token_is(next, "begin");
}

/* simple = name | 0 | {} | ( expression ) | begin expression end | [ expression ] */
static syntax *parse_simple(cat_parser *p)
{
    scanner *scan = &p->scan;
    if (!starts_simple(scan->next))
        fail_expected(p, "a set or a relation");
    token start = scanner_take(scan);
    if (is_name(start))
        return node(p, SYNTAX_NAME, start, NULL, NULL);
    if (token_is(start, "{") && !scanner_accept(scan, "}"))
        scanner_fail(scan, ERROR_UNSUPPORTED, start.at,
                     "a set written with `{ }` is not supported, except the empty one");
    if (token_is(start, "{") || token_is(start, "0") || scan->failed)
        return node(p, SYNTAX_NOTHING, start, NULL, NULL);
    syntax *inner = parse_expression(p);
    bool is_identity = token_is(start, "[");
    scanner_expect(scan, is_identity ? "]" : (token_is(start, "(") ? ")" : "end"));
    return is_identity ? node(p, SYNTAX_IDENTITY, start, inner, NULL) : inner;
}

static syntax *parse_arguments(cat_parser *p)
{
    return scanner_sees(&p->scan, "(") ? parse_tuple(p, parse_expression) : parse_simple(p);
}

/* application = simple arguments*, where a bare argument is on its function's line, so that a
 * misspelt keyword is reported as that. */
static syntax *parse_application(cat_parser *p)
{
    scanner *scan = &p->scan;
    syntax *value = parse_simple(p);
    while ((value->kind == SYNTAX_NAME || value->kind == SYNTAX_APPLY) &&
           starts_simple(scan->next) &&
           (scanner_sees(scan, "(") || scan->next.at.line == scan->previous_end.line))
        value = node(p, SYNTAX_APPLY, value->word, value, parse_arguments(p));
    return value;
}

/* Whether the `*` ahead is a product, and not a closure. */
static bool sees_product(const cat_parser *p)
{
    if (!scanner_sees(&p->scan, "*"))
        return false;
    error_info ignored;
    scanner ahead = p->scan;
    ahead.err = &ignored;
    scanner_take(&ahead);
    if (scanner_accept(&ahead, "~"))
        return !is_test(ahead.next);
    return starts_simple(ahead.next);
}

/* postfix = application (^? (+ | * | -1) | ?)* */
static syntax *parse_postfix(cat_parser *p)
{
    scanner *scan = &p->scan;
    syntax *value = parse_application(p);
    for (;;) {
        token sign = scan->next;
        bool raised = scanner_accept(scan, "^");
        if (scanner_accept(scan, "+")) {
            value = node(p, SYNTAX_PLUS, sign, value, NULL);
        } else if (scanner_accept(scan, "?")) {
            value = node(p, SYNTAX_OPTIONAL, sign, value, NULL);
        } else if ((raised || !sees_product(p)) && scanner_accept(scan, "*")) {
            value = node(p, SYNTAX_STAR, sign, value, NULL);
        } else if (scanner_accept(scan, "-")) {
            scanner_expect(scan, "1");
            value = node(p, SYNTAX_INVERSE, sign, value, NULL);
        } else {
            if (raised)
                scanner_fail_expected(scan, "`-1`, `+` or `*` after `^`");
            return value;
        }
    }
}

/* product = ~ product | postfix (* product)? */
static syntax *parse_product(cat_parser *p)
{
    scanner *scan = &p->scan;
    syntax *left = scanner_sees(scan, "~") ? NULL : parse_postfix(p);
    if (left && !scanner_sees(scan, "*"))
        return left;
    token sign = scanner_take(scan);
    if (!scanner_enter(scan))
        return &p->spare;
    syntax *right = parse_product(p);
    scanner_leave(scan);
    return left ? node(p, SYNTAX_PRODUCT, sign, left, right)
                : node(p, SYNTAX_COMPLEMENT, sign, right, NULL);
}

/* From the loosest: | ; \ & */
static syntax *parse_infix(cat_parser *p, size_t level)
{
    static const struct {
        const char *sign;
        syntax_kind kind;
    } levels[] = {{"|", SYNTAX_UNION},
                  {";", SYNTAX_SEQUENCE},
                  {"\\", SYNTAX_DIFFERENCE},
                  {"&", SYNTAX_INTERSECTION}};
    if (level == sizeof levels / sizeof *levels)
        return parse_product(p);
    syntax *value = parse_infix(p, level + 1);
    while (scanner_sees(&p->scan, levels[level].sign)) {
        token sign = scanner_take(&p->scan);
        value = node(p, levels[level].kind, sign, value, parse_infix(p, level + 1));
    }
    return value;
}

/* variants = term ((&& | ||) term)*;  term = not term | ( variants ) | variant? string.
 * They name herd7's -variant switches, of which none is ever on. */
static bool parse_variants(cat_parser *p)
{
    scanner *scan = &p->scan;
    bool any = false;
    do {
        bool all = true;
        do {
            bool holds = false;
            while (scanner_accept(scan, "not"))
                holds = !holds;
            if (scanner_accept(scan, "(") && scanner_enter(scan)) {
                holds ^= parse_variants(p);
                scanner_leave(scan);
                scanner_expect(scan, ")");
            } else {
                scanner_accept(scan, "variant");
                scanner_expect_kind(scan, TOKEN_STRING,
                                    "a variant's name in quotes, the only test that `if` supports");
            }
            all &= holds;
        } while (scanner_accept(scan, "&&"));
        any |= all;
    } while (scanner_accept(scan, "||"));
    return any;
}

/* expression = let in expression | fun definition | try expression with expression
 *            | if variants then expression else expression | infix */
static syntax *parse_expression(cat_parser *p)
{
    scanner *scan = &p->scan;
    token start = scan->next;
    if (!scanner_enter(scan))
        return &p->spare;
    syntax *value = NULL;
    if (scanner_sees(scan, "let")) {
        value = parse_let(p);
        scanner_expect(scan, "in");
        value->b = parse_expression(p);
    } else if (scanner_accept(scan, "fun")) {
        value = parse_definition(p, "->");
    } else if (scanner_accept(scan, "try")) {
        value = node(p, SYNTAX_TRY, start, parse_expression(p), NULL);
        scanner_expect(scan, "with");
        value->b = parse_expression(p);
    } else if (scanner_accept(scan, "if")) {
        bool holds = parse_variants(p);
        scanner_expect(scan, "then");
        value = parse_expression(p);
        scanner_expect(scan, "else");
        syntax *otherwise = parse_expression(p);
        value = holds ? value : otherwise;
    } else {
        value = parse_infix(p, 0);
    }
    scanner_leave(scan);
    return value;
}

/* label = (as name)?, where the name may be any word */
static syntax *parse_label(cat_parser *p)
{
    if (!scanner_accept(&p->scan, "as"))
        return NULL;
    if (p->scan.next.kind != TOKEN_WORD && p->scan.next.kind != TOKEN_NUMBER)
        scanner_fail_expected(&p->scan, "a name after `as`");
    return node(p, SYNTAX_NAME, scanner_take(&p->scan), NULL, NULL);
}

/* check = (flag | undefined_unless)? ~? (acyclic | irreflexive | empty) expression label */
static syntax *parse_check(cat_parser *p)
{
    scanner *scan = &p->scan;
    token start = scan->next;
    syntax *check = node(p, SYNTAX_CHECK, start, NULL, NULL);
    if (scanner_accept(scan, "flag"))
        check->role = CHECK_FLAG;
    else if (scanner_accept(scan, "undefined_unless"))
        check->role = CHECK_UNDEFINED_UNLESS;
    check->is_negated = scanner_accept(scan, "~");
    if (!is_test(scan->next))
        fail_expected(p, scan->next.text == start.text
                             ? "`let`, `include`, `acyclic`, `irreflexive`, `empty` or `flag`"
                             : "`acyclic`, `irreflexive` or `empty`");
    check->word = scanner_take(scan);
    check->a = parse_expression(p);
    check->b = parse_label(p);
    return check;
}

static syntax *parse_shown(cat_parser *p)
{
    syntax *shown = parse_expression(p);
    parse_label(p);
    return shown;
}

/* procedure = procedure name parameters = statement* end */
static syntax *parse_procedure(cat_parser *p)
{
    token name = parse_name(p)->word;
    syntax *procedure = node(p, SYNTAX_PROCEDURE, name, parse_parameters(p), NULL);
    scanner_expect(&p->scan, "=");
    procedure->b = parse_statements(p);
    scanner_expect(&p->scan, "end");
    return procedure;
}

/* call = call name arguments label */
static syntax *parse_call(cat_parser *p)
{
    syntax *name = parse_name(p);
    syntax *call = node(p, SYNTAX_CALL, (token){.at = name->word.at}, name, parse_arguments(p));
    const syntax *label = parse_label(p);
    if (label)
        call->word = label->word;
    return call;
}

/* choice = if variants statement* (else statement*)? end */
static syntax *parse_choice(cat_parser *p, token start)
{
    bool holds = parse_variants(p);
    syntax *then = parse_statements(p);
    syntax *otherwise = scanner_accept(&p->scan, "else") ? parse_statements(p) : NULL;
    scanner_expect(&p->scan, "end");
    return node(p, SYNTAX_BLOCK, start, holds ? then : otherwise, NULL);
}

static syntax *parse_statement(cat_parser *p)
{
    scanner *scan = &p->scan;
    token start = scan->next;
    if (scanner_sees(scan, "let")) {
        syntax *let = parse_let(p);
        scanner_accept(scan, "in");
        return let;
    }
    if (scanner_accept(scan, "include"))
        return node(p, SYNTAX_INCLUDE,
                    scanner_expect_kind(scan, TOKEN_STRING, "a file's name in quotes"), NULL, NULL);
    if (scanner_accept(scan, "procedure"))
        return parse_procedure(p);
    if (scanner_accept(scan, "call"))
        return parse_call(p);
    if (scanner_accept(scan, "if"))
        return parse_choice(p, start);
    if (scanner_accept(scan, "show") || scanner_accept(scan, "unshow") ||
        scanner_accept(scan, "debug")) {
        parse_list(p, parse_shown, ",");
        return node(p, SYNTAX_BLOCK, start, NULL, NULL);
    }
    if (scanner_sees(scan, "with"))
        scanner_fail(scan, ERROR_UNSUPPORTED, start.at,
                     "`with ... from` is not supported: the engine supplies `co`, a total order on "
                     "each location's writes, so define the order from that, as in `let mo = co`");
    return parse_check(p);
}

static syntax *parse_statements(cat_parser *p)
{
    scanner *scan = &p->scan;
    syntax *first = NULL;
    if (!scanner_enter(scan))
        return NULL;
    for (syntax **link = &first;
         scan->next.kind != TOKEN_END && !scanner_sees(scan, "end") && !scanner_sees(scan, "else");
         link = &(*link)->next)
        *link = parse_statement(p);
    scanner_leave(scan);
    return first;
}

/* file = word* string? statement*, where the words are on one line */
bool syntax_parse(syntax_file *file, const source_text *source, uint32_t max_nesting, arena *mem,
                  error_info *err)
{
    cat_parser p = {.mem = mem};
    scanner *scan = &p.scan;
    scanner_start(scan, source, &CAT_SCANNING, max_nesting, err);
    token title = {TOKEN_WORD, scan->next.text, 0, scan->next.at};
    while ((is_name(scan->next) || scan->next.kind == TOKEN_NUMBER) &&
           scan->next.at.line == title.at.line) {
        token last = scanner_take(scan);
        title.length = (int)(last.text + last.length - title.text);
    }
    if (title.length > 0 && scan->next.kind == TOKEN_SIGN && scan->next.at.line == title.at.line)
        scanner_fail(scan, ERROR_SYNTAX, title.at,
                     "expected `let`, `include`, a check, or a title in quotes, found `%.*s`",
                     TOKEN_TEXT(title));
    if (scan->next.kind == TOKEN_STRING) {
        title = scanner_take(scan);
        title.text++;
        title.length -= 2;
    }
    scanner_accept(scan, "catdep");
    *file = (syntax_file){title, parse_statements(&p)};
    if (scan->next.kind != TOKEN_END)
        scanner_fail_expected(scan, "a statement");
    return !scan->failed;
}
