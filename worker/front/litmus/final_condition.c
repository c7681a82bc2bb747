/* What follows the threads: `locations`, `filter` and the final condition. */
#include "worker/front/litmus/parser.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

/* A term while the list still grows. `position` is settled at the end, when the list is sorted. */
typedef struct {
    condition_term term;
    const char *sort_name;
    bool shown;
    uint32_t position;
} pending_term;

typedef struct {
    litmus_parser *p;
    scanner *scan;
    index_map names;
    LIST(pending_term *) terms;
    bool showing; /* false inside the filter */
} condition_parser;

/* A proposition with what it takes to print it. */
typedef struct {
    proposition prop;
    const char *text; /* an atom's */
    bool is_implication;
} parsed_proposition;

static pending_term *intern_term(condition_parser *q, condition_term term, const char *sort_name)
{
    arena *mem = q->p->mem;
    const char *name = term.shown_as.name;
    uint32_t index = name ? index_map_add(&q->names, mem, name, strlen(name)) : NO_INDEX;
    if (!scanner_allocated(q->scan, index != NO_INDEX) || q->scan->failed)
        return NULL;
    if (index >= q->terms.count) {
        pending_term *fresh = arena_copy(mem, &(pending_term){term, sort_name}, 1, sizeof *fresh);
        if (!fresh || !LIST_ADD(mem, q->terms, fresh)) {
            scanner_fail_for_memory(q->scan);
            return NULL;
        }
    }
    q->terms.items[index]->shown |= q->showing;
    return q->terms.items[index];
}

static void warn_unused(condition_parser *q, const char *name, const char *consequence,
                        source_pos at)
{
    result_warning warning = {
        name ? arena_format(q->p->mem, "the test never uses `%s`, so %s", name, consequence) : NULL,
        at};
    scanner_allocated(q->scan,
                      warning.message && LIST_ADD(q->p->mem, q->p->test->warnings, warning));
}

/* Such a term is 0 by the dialect's defaults, but it is more often a typing mistake. */
static pending_term *intern_unused(condition_parser *q, condition_term term, source_pos at)
{
    size_t known = q->terms.count;
    pending_term *unused = intern_term(q, term, term.shown_as.name);
    if (unused && q->terms.count > known)
        warn_unused(q, term.shown_as.name, "it is 0", at);
    return unused;
}

static pending_term *intern_register(condition_parser *q, condition_term term, const binding *known)
{
    term.index = known->reg;
    if (known->object != NO_INDEX)
        term.shown_as.address_of = q->p->test->code.objects.items[known->object].name;
    return intern_term(q, term, term.shown_as.name);
}

/* register = thread : name */
static pending_term *parse_register(condition_parser *q)
{
    litmus_parser *p = q->p;
    source_pos at = q->scan->next.at;
    uint32_t thread = litmus_thread_number(p);
    scanner_expect(q->scan, ":");
    token name = scanner_expect_kind(q->scan, TOKEN_WORD, "a register");
    if (thread >= p->scopes.count)
        scanner_fail(q->scan, ERROR_SYNTAX, at, "there is no thread P%u", thread);
    if (q->scan->failed)
        return NULL;
    const char *shown = arena_format(p->mem, "%u:%.*s", thread, name.length, name.text);
    condition_term term = {{shown, true, NULL}, thread, .index = NO_INDEX};
    const binding *known = litmus_lookup(&p->scopes.items[thread], name);
    return known ? intern_register(q, term, known) : intern_unused(q, term, at);
}

static pending_term *intern_element(condition_parser *q, const program_object *object,
                                    uint32_t element)
{
    uint32_t location = object->first_location + element;
    const char *name = program_location_name(&q->p->test->code, location, q->p->mem);
    return intern_term(q, (condition_term){{name, false, NULL}, NO_INDEX, .index = location},
                       object->name);
}

/* location = name ([ index ])? | [ location ]. In a list, an array stands for its elements. */
static pending_term *parse_location(condition_parser *q, bool in_list)
{
    litmus_parser *p = q->p;
    bool bracketed = scanner_accept(q->scan, "[");
    token name =
        scanner_expect_kind(q->scan, TOKEN_WORD, "a register, such as 0:r0, or a location");
    bool indexed = scanner_accept(q->scan, "[");
    int64_t element = indexed ? litmus_integer(p, false) : 0;
    for (int open = bracketed + indexed; open > 0; open--)
        scanner_expect(q->scan, "]");
    uint32_t index = litmus_find_location(p, name).object;
    if (index == NO_INDEX && !indexed) {
        const char *shown = arena_string(p->mem, name.text, (size_t)name.length);
        return intern_unused(q, (condition_term){{shown, false, NULL}, NO_INDEX, .index = NO_INDEX},
                             name.at);
    }
    const program_object *object = index == NO_INDEX ? NULL : &p->test->code.objects.items[index];
    if (!object || element >= object->element_count) {
        scanner_fail(q->scan, ERROR_SYNTAX, name.at, "`%.*s` has no element %" PRId64,
                     TOKEN_TEXT(name), element);
        return NULL;
    }
    if (!indexed && object->element_count > 1 && !in_list)
        scanner_fail(q->scan, ERROR_SYNTAX, name.at, "`%s` is an array; name one element, as %s[0]",
                     object->name, object->name);
    for (uint32_t further = 1; !indexed && further < object->element_count; further++)
        intern_element(q, object, further);
    return intern_element(q, object, (uint32_t)element);
}

static bool sees_register(const condition_parser *q)
{
    return token_is(scanner_peek(q->scan), ":");
}

static bool sees_integer(const condition_parser *q)
{
    return !sees_register(q) && (q->scan->next.kind == TOKEN_NUMBER || scanner_sees(q->scan, "-"));
}

static pending_term *parse_term(condition_parser *q, bool in_list)
{
    return sees_register(q) ? parse_register(q) : parse_location(q, in_list);
}

static const char *term_text(condition_parser *q, const pending_term *term)
{
    const result_term *shown = &term->term.shown_as;
    if (shown->is_register || strchr(shown->name, '['))
        return shown->name;
    return arena_format(q->p->mem, "[%s]", shown->name);
}

static parsed_proposition *new_proposition(condition_parser *q, proposition_kind kind,
                                           parsed_proposition *first)
{
    parsed_proposition *fresh = ARENA_NEW(q->p->mem, parsed_proposition, 1);
    if (!scanner_allocated(q->scan, fresh != NULL) || q->scan->failed)
        return NULL;
    fresh->prop = (proposition){.kind = kind, .first = first ? &first->prop : NULL};
    return fresh;
}

/* Reads what `left` is compared with into `atom`, and returns its text. A pointer equals only the
 * name of its own location. */
static const char *parse_right_side(condition_parser *q, const pending_term *left,
                                    proposition *atom)
{
    const char *address = left->term.shown_as.address_of;
    if (address)
        atom->kind = PROP_FALSE;
    if (sees_integer(q)) {
        atom->sides[1].value = litmus_value(q->p);
        return arena_format(q->p->mem, "%" PRId64, atom->sides[1].value);
    }
    if (address && !sees_register(q)) {
        token name = scanner_expect_kind(q->scan, TOKEN_WORD, "a location");
        atom->kind = token_is(name, address) ? PROP_TRUE : PROP_FALSE;
        const char *text = arena_string(q->p->mem, name.text, (size_t)name.length);
        if (litmus_find_location(q->p, name).object == NO_INDEX)
            warn_unused(q, text, "no pointer equals it", name.at);
        return text;
    }
    if (q->scan->next.kind != TOKEN_WORD && !sees_register(q) && !scanner_sees(q->scan, "["))
        scanner_fail_expected(q->scan, "an integer");
    const pending_term *right = parse_term(q, false);
    if (!right)
        return NULL;
    if (address || right->term.shown_as.address_of)
        atom->kind = address == right->term.shown_as.address_of ? PROP_TRUE : PROP_FALSE;
    atom->sides[1].term = &right->position;
    return term_text(q, right);
}

/* atom = (term | integer) (= | == | != | < | <= | > | >=) (integer | term) */
static parsed_proposition *parse_atom(condition_parser *q)
{
    static const struct {
        const char *sign, *shown;
        opcode comparison;
        bool negated;
    } signs[] = {{"=", "=", OP_EQUAL, false},        {"==", "=", OP_EQUAL, false},
                 {"!=", "=", OP_EQUAL, true},        {"<", "<", OP_LESS, false},
                 {"<=", "<=", OP_LESS_EQUAL, false}, {">", "<=", OP_LESS_EQUAL, true},
                 {">=", "<", OP_LESS, true}};
    static const pending_term no_term;
    bool is_integer = sees_integer(q);
    int64_t value = is_integer ? litmus_value(q->p) : 0;
    const pending_term *left = is_integer ? &no_term : parse_term(q, false);
    parsed_proposition *atom = new_proposition(q, PROP_COMPARE, NULL);
    for (size_t i = 0; left && atom && i < sizeof signs / sizeof *signs; i++) {
        if (!scanner_accept(q->scan, signs[i].sign))
            continue;
        atom->prop.comparison = signs[i].comparison;
        atom->prop.sides[0].term = is_integer ? NULL : &left->position;
        atom->prop.sides[0].value = value;
        const char *left_text =
            is_integer ? arena_format(q->p->mem, "%" PRId64, value) : term_text(q, left);
        const char *right_text = parse_right_side(q, left, &atom->prop);
        if (left_text && right_text)
            atom->text = arena_format(q->p->mem, "%s%s%s", left_text, signs[i].shown, right_text);
        scanner_allocated(q->scan, atom->text != NULL);
        return signs[i].negated ? new_proposition(q, PROP_NOT, atom) : atom;
    }
    scanner_fail_expected(q->scan, "`=` or `!=`");
    return NULL;
}

static parsed_proposition *parse_chain(condition_parser *q, proposition_kind kind);

/* simple = (~ | not | !) simple | ( or ) | true | false | atom */
static parsed_proposition *parse_simple(condition_parser *q)
{
    scanner *scan = q->scan;
    if (!scanner_enter(scan))
        return NULL;
    parsed_proposition *simple = NULL;
    if (scanner_accept(scan, "~") || scanner_accept(scan, "not") || scanner_accept(scan, "!")) {
        simple = new_proposition(q, PROP_NOT, parse_simple(q));
    } else if (scanner_accept(scan, "(")) {
        simple = parse_chain(q, PROP_OR);
        scanner_expect(scan, ")");
    } else if (scanner_accept(scan, "true")) {
        simple = new_proposition(q, PROP_TRUE, NULL);
    } else if (scanner_accept(scan, "false")) {
        simple = new_proposition(q, PROP_FALSE, NULL);
    } else {
        simple = parse_atom(q);
    }
    scanner_leave(scan);
    return simple;
}

/* implication = simple (=> implication)?, which binds tighter than `/\`, as in herd7 */
static parsed_proposition *parse_implication(condition_parser *q)
{
    parsed_proposition *premise = parse_simple(q);
    if (!scanner_accept(q->scan, "=>") || !scanner_enter(q->scan))
        return premise;
    parsed_proposition *conclusion = parse_implication(q);
    scanner_leave(q->scan);
    parsed_proposition *denial = new_proposition(q, PROP_NOT, premise);
    parsed_proposition *either = new_proposition(q, PROP_OR, denial);
    if (!either || !denial || !conclusion)
        return NULL;
    denial->prop.sibling = &conclusion->prop;
    either->is_implication = true;
    return either;
}

/* or = and (\/ and)*;  and = implication (/\ implication)* */
static parsed_proposition *parse_chain(condition_parser *q, proposition_kind kind)
{
    bool is_or = kind == PROP_OR;
    parsed_proposition *first = NULL;
    parsed_proposition *last = NULL;
    do {
        parsed_proposition *next = is_or ? parse_chain(q, PROP_AND) : parse_implication(q);
        if (!next)
            return NULL;
        if (last)
            last->prop.sibling = &next->prop;
        else
            first = next;
        last = next;
    } while (scanner_accept(q->scan, is_or ? "\\/" : "/\\") ||
             scanner_accept(q->scan, is_or ? "||" : "&&"));
    return first == last ? first : new_proposition(q, kind, first);
}

/* With a NULL `out` it only measures. Returns the length so far. */
static size_t put(char *out, size_t length, const char *text)
{
    if (out)
        return (size_t)(stpcpy(out + length, text) - out);
    return length + strlen(text);
}

static size_t print_proposition(char *out, size_t length, const proposition *prop, int outer)
{
    const parsed_proposition *parsed = (const parsed_proposition *)prop;
    if (parsed->text || !prop->first)
        return put(out, length,
                   parsed->text ? parsed->text : (prop->kind == PROP_TRUE ? "true" : "false"));
    if (prop->kind == PROP_NOT)
        return put(out, print_proposition(out, put(out, length, "not ("), prop->first, 0), ")");
    int precedence = parsed->is_implication ? 3 : (prop->kind == PROP_AND ? 2 : 1);
    static const char *const joints[] = {"", " \\/ ", " /\\ ", " => "};
    length = put(out, length, precedence < outer ? "(" : "");
    for (const proposition *each = prop->first; each; each = each->sibling) {
        bool is_premise = parsed->is_implication && each == prop->first;
        length = print_proposition(out, length, is_premise ? each->first : each,
                                   precedence + is_premise);
        length = put(out, length, each->sibling ? joints[precedence] : "");
    }
    return put(out, length, precedence < outer ? ")" : "");
}

static int compare_terms(const void *left, const void *right)
{
    const pending_term *a = *(pending_term *const *)left;
    const pending_term *b = *(pending_term *const *)right;
    if (a->shown != b->shown)
        return a->shown ? -1 : 1;
    if (a->term.thread != b->term.thread)
        return a->term.thread < b->term.thread ? -1 : 1;
    int by_name = strcmp(a->sort_name, b->sort_name);
    return by_name ? by_name : (a->term.index > b->term.index) - (a->term.index < b->term.index);
}

static void finish(condition_parser *q, final_condition *asked)
{
    char *text = arena_alloc(q->p->mem, print_proposition(NULL, 0, asked->claim, 0) + 1, 1);
    condition_term *terms = ARENA_NEW(q->p->mem, condition_term, q->terms.count);
    if (!scanner_allocated(q->scan, text && terms))
        return;
    print_proposition(text, 0, asked->claim, 0);
    if (q->terms.count > 1)
        qsort(q->terms.items, q->terms.count, sizeof *q->terms.items, compare_terms);
    for (uint32_t i = 0; i < q->terms.count; i++) {
        q->terms.items[i]->position = i;
        terms[i] = q->terms.items[i]->term;
        assert(!q->terms.items[i]->shown || i == asked->shown_count); /* shown terms come first */
        asked->shown_count += q->terms.items[i]->shown;
    }
    asked->text = text;
    asked->terms = terms;
    asked->term_count = q->terms.count;
}

/* locations = locations [ (term ;)* ] */
static void parse_locations(condition_parser *q)
{
    if (!scanner_accept(q->scan, "locations"))
        return;
    scanner_expect(q->scan, "[");
    while (!q->scan->failed && !scanner_accept(q->scan, "]")) {
        parse_term(q, true);
        if (!scanner_sees(q->scan, "]"))
            scanner_expect(q->scan, ";");
    }
}

static result_quantifier parse_quantifier(scanner *scan)
{
    if (scanner_accept(scan, "forall"))
        return QUANTIFIER_FORALL;
    bool negated = scanner_accept(scan, "~") || scanner_accept(scan, "not");
    if (!scanner_accept(scan, "exists"))
        scanner_fail_expected(scan, "a thread, or a condition: exists, ~exists or forall");
    return negated ? QUANTIFIER_NOT_EXISTS : QUANTIFIER_EXISTS;
}

static void observe_if_present(condition_parser *q, const condition_term *foreign)
{
    const litmus_parser *p = q->p;
    const char *name = foreign->shown_as.name;
    if (foreign->thread != NO_INDEX) {
        const char *own = strchr(name, ':') + 1;
        const binding *known = foreign->thread < p->scopes.count
                                   ? litmus_lookup(&p->scopes.items[foreign->thread],
                                                   (token){TOKEN_WORD, own, (int)strlen(own)})
                                   : NULL;
        if (known)
            intern_register(q, (condition_term){{name, true, NULL}, foreign->thread}, known);
        return;
    }
    size_t length = strcspn(name, "[");
    uint32_t index = index_map_find(&p->object_names, name, length);
    uint64_t element = name[length] ? strtoull(name + length + 1, NULL, 10) : 0;
    if (index != NO_INDEX && element < p->test->code.objects.items[index].element_count)
        intern_element(q, &p->test->code.objects.items[index], (uint32_t)element);
}

/* ending = locations? (filter or)? (quantifier or)? */
void litmus_final_condition(litmus_parser *p, const final_condition *other)
{
    condition_parser q = {.p = p, .scan = &p->scan, .showing = true};
    final_condition *asked = &p->test->asked;
    parse_locations(&q);
    if (scanner_accept(q.scan, "filter")) {
        q.showing = false;
        asked->filter_at = q.scan->next.at;
        const parsed_proposition *filter = parse_chain(&q, PROP_OR);
        scanner_accept(q.scan, ";");
        asked->filter = filter ? &filter->prop : NULL;
        q.showing = true;
    }
    parse_locations(&q);
    bool is_absent = q.scan->next.kind == TOKEN_END;
    asked->at = is_absent ? q.scan->previous_end : q.scan->next.at;
    asked->quantifier = is_absent ? QUANTIFIER_FORALL : parse_quantifier(q.scan);
    const parsed_proposition *claim =
        is_absent ? new_proposition(&q, PROP_TRUE, NULL) : parse_chain(&q, PROP_OR);
    scanner_accept(q.scan, ";");
    parse_locations(&q);
    if (q.scan->next.kind != TOKEN_END)
        scanner_fail_expected(q.scan, "the end of the test");
    for (size_t i = 0; other && !q.scan->failed && i < other->shown_count; i++)
        observe_if_present(&q, &other->terms[i]);
    if (!claim || q.scan->failed)
        return;
    asked->claim = &claim->prop;
    finish(&q, asked);
}
