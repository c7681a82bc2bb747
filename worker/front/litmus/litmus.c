/* The top level of a litmus test: its header, initial state and thread declarations. */
#include "worker/front/litmus/parser.h"
#include "worker/ir/verify.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>

static const char SIGN_PAIRS[] = "==!=<=>=&&||/\\\\/=>++--+=-=*=&=|=^=<<>>";
static const scanner_syntax TOP_LEVEL = {SIGN_PAIRS, .ml_comments = true, .hash_comments = true};
/* In a body `(*` starts `(*x)`. */
static const scanner_syntax BODY = {SIGN_PAIRS, .ml_comments = false};

int64_t litmus_integer(litmus_parser *p, bool negative)
{
    token number = scanner_expect_kind(&p->scan, TOKEN_NUMBER, "an integer");
    char digits[32] = "-";
    bool fits = (size_t)number.length < sizeof digits - 1;
    if (fits)
        memcpy(digits + 1, number.text, (size_t)number.length);
    char *rest = NULL;
    errno = 0;
    int64_t value = strtoll(digits + !negative, &rest, 0);
    if (!fits || errno == ERANGE)
        scanner_fail(&p->scan, ERROR_UNSUPPORTED, number.at, "`%.*s` does not fit in 64 bits",
                     TOKEN_TEXT(number));
    else if (*rest)
        scanner_fail(&p->scan, ERROR_SYNTAX, number.at, "`%.*s` is not an integer",
                     TOKEN_TEXT(number));
    return value;
}

int64_t litmus_value(litmus_parser *p)
{
    int64_t value = litmus_integer(p, scanner_accept(&p->scan, "-"));
    scanner_allocated(&p->scan, LIST_ADD(p->mem, p->test->literals, value));
    return value;
}

/* The number in `3` or `P3`, or NO_INDEX. */
static uint32_t thread_number_of(token name)
{
    int start = name.length > 1 && name.text[0] == 'P';
    if (name.length == 0 || name.length > 8)
        return NO_INDEX;
    uint32_t number = 0;
    for (int i = start; i < name.length; i++) {
        if (name.text[i] < '0' || name.text[i] > '9')
            return NO_INDEX;
        number = number * 10 + (uint32_t)(name.text[i] - '0');
    }
    return number;
}

uint32_t litmus_thread_number(litmus_parser *p)
{
    uint32_t number = thread_number_of(p->scan.next);
    if (number == NO_INDEX)
        scanner_fail_expected(&p->scan, "a thread, such as `0` or `P0`");
    scanner_take(&p->scan);
    return number;
}

static bool sees_thread(const litmus_parser *p)
{
    return p->scan.next.kind == TOKEN_WORD && thread_number_of(p->scan.next) != NO_INDEX;
}

typedef struct {
    const char *word;
    litmus_type adds;
    bool is_base;
} type_word;

static const type_word *find_type_word(token word)
{
    static const type_word words[] = {
        {"int", {false, 0}, true},
        {"atomic_int", {true, 0}, true},
        {"volatile", {false, 0}, false},
        {"global", {false, REGION_GLOBAL}, false},
        {"local", {false, REGION_LOCAL}, false},
        {"__global", {false, REGION_GLOBAL}, false},
        {"__local", {false, REGION_LOCAL}, false},
        {"long", {false, 0}, true},
        {"atomic_long", {true, 0}, true},
        {"_Atomic", {true, 0}, false},
        {"const", {false, 0}, false},
    };
    if (word.kind != TOKEN_WORD)
        return NULL;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (words[i].word[0] == word.text[0] && token_is(word, words[i].word))
            return &words[i];
    return NULL;
}

bool litmus_sees_type(const litmus_parser *p)
{
    return find_type_word(p->scan.next) != NULL;
}

litmus_type litmus_parse_type(litmus_parser *p)
{
    litmus_type type = {false, 0};
    bool has_base = false;
    for (const type_word *word = NULL; (word = find_type_word(p->scan.next));) {
        if (word->adds.regions && p->test->dialect == DIALECT_C)
            scanner_fail(&p->scan, ERROR_SYNTAX, p->scan.next.at,
                         "the C dialect has no address spaces; start the file with OPENCL");
        type.is_atomic |= word->adds.is_atomic;
        type.regions |= word->adds.regions;
        has_base |= word->is_base;
        scanner_take(&p->scan);
    }
    if (!has_base && p->scan.next.kind == TOKEN_WORD)
        scanner_fail(&p->scan, ERROR_UNSUPPORTED, p->scan.next.at,
                     "the type `%.*s` is not supported; use `int` or `atomic_int`",
                     TOKEN_TEXT(p->scan.next));
    else if (!has_base)
        scanner_fail_expected(&p->scan, "`int` or `atomic_int`");
    return type;
}

static void parse_dialect(litmus_parser *p)
{
    token word = p->scan.next;
    p->test->dialect = litmus_dialect_named(word.text, (size_t)word.length);
    if (p->test->dialect != DIALECT_UNKNOWN)
        return;
    if (word.kind == TOKEN_WORD)
        scanner_fail(
            &p->scan, ERROR_UNSUPPORTED, word.at,
            "the dialect `%.*s` is not supported; a test starts with OPENCL, C, PTX or Vulkan",
            TOKEN_TEXT(word));
    scanner_fail_expected(&p->scan, "OPENCL, C, PTX or Vulkan, the test's dialect");
}

/* header = dialect title (rest of the line | string | Key=value line)* */
static void parse_header(litmus_parser *p)
{
    scanner *scan = &p->scan;
    parse_dialect(p);
    if (scan->failed)
        return;
    token title = scanner_take_with_raw_word(scan);
    char *name = title.length > 0 ? arena_string(p->mem, title.text, (size_t)title.length)
                                  : arena_format(p->mem, "%s", basename(scan->file));
    if (!scanner_allocated(scan, name != NULL))
        return;
    source_make_printable(name);
    if (source_has_extension(name, ".litmus"))
        *strrchr(name, '.') = '\0';
    p->test->title = name;
    p->test->code.has_placement = p->test->dialect != DIALECT_C;
    if (litmus_has_rows(p->test->dialect))
        p->test->code.family = p->test->dialect == DIALECT_PTX ? FAMILY_PTX : FAMILY_VULKAN;

    /* Published tests with rows have notes here whose quotes do not pair up. */
    bool takes_notes = litmus_has_rows(p->test->dialect);
    while (scan->next.kind != TOKEN_END && !scanner_sees(scan, "{") && !sees_thread(p)) {
        if (scan->next.kind == TOKEN_STRING || (takes_notes && scan->next.at.line > title.at.line))
            scanner_take(scan);
        else if (scan->next.at.line == title.at.line ||
                 (scan->next.kind == TOKEN_WORD && token_is(scanner_peek(scan), "=")))
            scanner_skip_line(scan);
        else
            scanner_fail_expected(scan, "the initial state, in `{ }`");
    }
}

/* NULL after a failure. */
static program_object *add_object(litmus_parser *p, token name, int64_t element_count)
{
    program *code = &p->test->code;
    if (element_count > p->max_events - code->location_count)
        scanner_fail(&p->scan, ERROR_LIMIT, name.at,
                     "the test has more locations than the limit of %u events (max-events)",
                     p->max_events);
    if (p->scan.failed)
        return NULL;
    program_object object = {
        .name = arena_string(p->mem, name.text, (size_t)name.length),
        .element_type = TYPE_INTEGER,
        .element_count = (uint32_t)element_count,
        .first_location = code->location_count,
        /* The other dialects have one memory, which the OpenCL models see as the global region. */
        .regions = p->test->dialect == DIALECT_OPENCL ? 0 : REGION_GLOBAL,
        .initial = arena_alloc(p->mem, (size_t)element_count, sizeof(int64_t)),
    };
    bool added =
        object.name && object.initial && LIST_ADD(p->mem, code->objects, object) &&
        index_map_add(&p->object_names, p->mem, name.text, (size_t)name.length) != NO_INDEX;
    if (!scanner_allocated(&p->scan, added))
        return NULL;
    assert(p->object_names.keys.count == code->objects.count); /* they share their indices */
    code->location_count += object.element_count;
    return &code->objects.items[code->objects.count - 1];
}

location_alias litmus_find_location(const litmus_parser *p, token name)
{
    uint32_t alias = index_map_find(&p->alias_names, name.text, (size_t)name.length);
    if (alias < p->aliases.count)
        return p->aliases.items[alias];
    return (location_alias){index_map_find(&p->object_names, name.text, (size_t)name.length), 0};
}

location_alias litmus_use_location(litmus_parser *p, token name)
{
    if (litmus_find_location(p, name).object == NO_INDEX)
        add_object(p, name, 1);
    return litmus_find_location(p, name);
}

/* alias = name (@ proxy)? aliases name. Only a generic one is another address for the location. */
static void parse_alias(litmus_parser *p, token name)
{
    scanner *scan = &p->scan;
    bool is_generic = !scanner_accept(scan, "@") || scanner_accept(scan, "generic");
    if (!is_generic && !scanner_accept(scan, "surface") && !scanner_accept(scan, "texture") &&
        !scanner_accept(scan, "constant"))
        scanner_fail_expected(scan, "generic, surface, texture or constant");
    scanner_expect(scan, "aliases");
    location_alias alias =
        litmus_use_location(p, scanner_expect_kind(scan, TOKEN_WORD, "a location"));
    if (is_generic)
        alias.reference = (uint32_t)p->aliases.count + 1;
    if (!p->test->first_alias)
        p->test->first_alias = arena_string(p->mem, name.text, (size_t)name.length);
    scanner_allocated(scan, p->test->first_alias && LIST_ADD(p->mem, p->aliases, alias) &&
                                index_map_add(&p->alias_names, p->mem, name.text,
                                              (size_t)name.length) != NO_INDEX);
}

static void parse_initial_value(litmus_parser *p, program_object *object, uint32_t element)
{
    if (p->scan.next.kind == TOKEN_WORD || scanner_sees(&p->scan, "&"))
        scanner_fail(&p->scan, ERROR_UNSUPPORTED, p->scan.next.at,
                     "a location that holds a pointer is not supported; expected an integer");
    int64_t value = litmus_value(p);
    memcpy(object->initial + element * sizeof value, &value, sizeof value);
}

/* values = value | { value (, value)* } */
static void parse_initial_values(litmus_parser *p, program_object *object)
{
    scanner *scan = &p->scan;
    if (!object->is_array) {
        parse_initial_value(p, object, 0);
        return;
    }
    scanner_expect(scan, "{");
    for (uint32_t element = 0; !scan->failed && !scanner_sees(scan, "}"); element++) {
        if (element == object->element_count) {
            scanner_fail(scan, ERROR_SYNTAX, scan->next.at, "`%s` has only %u elements",
                         object->name, element);
            return;
        }
        parse_initial_value(p, object, element);
        if (!scanner_accept(scan, ","))
            break;
    }
    scanner_expect(scan, "}");
}

/* location = (name | [name] | name[count]) (= values)? */
static void parse_initial_location(litmus_parser *p)
{
    scanner *scan = &p->scan;
    bool bracketed = scanner_accept(scan, "[");
    token name = scanner_expect_kind(scan, TOKEN_WORD, "a location");
    bool is_alias = litmus_has_rows(p->test->dialect) &&
                    (scanner_sees(scan, "@") || scanner_sees(scan, "aliases"));
    if (!bracketed && !is_alias && scan->next.kind == TOKEN_WORD &&
        scan->next.at.line == name.at.line)
        scanner_fail(scan, ERROR_UNSUPPORTED, name.at,
                     "the type `%.*s` is not supported; use `int` or `atomic_int`",
                     TOKEN_TEXT(name));
    if (litmus_find_location(p, name).object != NO_INDEX)
        scanner_fail(scan, ERROR_SYNTAX, name.at, "`%.*s` already has an initial value",
                     TOKEN_TEXT(name));
    if (is_alias) {
        parse_alias(p, name);
        return;
    }
    bool is_array = !bracketed && scanner_accept(scan, "[");
    int64_t count = is_array ? litmus_integer(p, false) : 1;
    if (count == 0)
        scanner_fail(scan, ERROR_SYNTAX, name.at,
                     "an array needs a length, as in `int y[2] = {0, 0}`");
    if (bracketed || is_array)
        scanner_expect(scan, "]");
    program_object *object = add_object(p, name, count);
    if (!object)
        return;
    object->is_array = is_array;
    if (scanner_accept(scan, "="))
        parse_initial_values(p, object);
}

/* register = thread : name (= value)? */
static void parse_initial_register(litmus_parser *p)
{
    initial_register start = {.thread = litmus_thread_number(p)};
    scanner_expect(&p->scan, ":");
    start.name = scanner_expect_kind(&p->scan, TOKEN_WORD, "a register");
    if (scanner_accept(&p->scan, "="))
        start.value = litmus_value(p);
    scanner_allocated(&p->scan, LIST_ADD(p->mem, p->initial_registers, start));
}

static int compare_initial_registers(const void *left, const void *right)
{
    const initial_register *a = left;
    const initial_register *b = right;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    return (a->name.text > b->name.text) - (a->name.text < b->name.text);
}

/* The first that no thread has taken yet, or NULL. */
static const initial_register *next_initial_register(const litmus_parser *p)
{
    return p->registers_started < p->initial_registers.count
               ? &p->initial_registers.items[p->registers_started]
               : NULL;
}

/* state = { (type? (location | register) ;)* } */
static void parse_initial_state(litmus_parser *p)
{
    scanner *scan = &p->scan;
    if (!scanner_accept(scan, "{"))
        return;
    while (!scan->failed && !scanner_accept(scan, "}")) {
        if (scanner_accept(scan, ";"))
            continue;
        if (litmus_sees_type(p))
            litmus_parse_type(p);
        if (thread_number_of(scan->next) != NO_INDEX && token_is(scanner_peek(scan), ":"))
            parse_initial_register(p);
        else
            parse_initial_location(p);
        if (!scanner_sees(scan, "}"))
            scanner_expect(scan, ";");
    }
    if (!scan->failed && p->initial_registers.count > 1)
        qsort(p->initial_registers.items, p->initial_registers.count, sizeof(initial_register),
              compare_initial_registers);
}

static int32_t parse_place(litmus_parser *p, const char *keyword)
{
    scanner_expect(&p->scan, keyword);
    source_pos at = p->scan.next.at;
    int64_t number = litmus_integer(p, false);
    if (number > INT32_MAX)
        scanner_fail(&p->scan, ERROR_SYNTAX, at, "this number is too large");
    return (int32_t)number;
}

/* placement = @ (wg n , dev n | cta n , gpu n | sg n , wg n , qf n), by the dialect */
static void parse_placement(litmus_parser *p, program_thread *thread)
{
    static const struct {
        const char *group, *device, *example;
    } forms[DIALECT_COUNT] = {
        [DIALECT_OPENCL] = {"wg", "dev", "the thread's placement, such as `@wg 0, dev 0`"},
        [DIALECT_PTX] = {"cta", "gpu", "the thread's placement, such as `@cta 0, gpu 0`"},
        [DIALECT_VULKAN] = {"wg", "qf", "the thread's placement, such as `@sg 0, wg 0, qf 0`"}};
    scanner *scan = &p->scan;
    litmus_dialect dialect = p->test->dialect;
    if (!p->test->code.has_placement) {
        if (scanner_sees(scan, "@"))
            scanner_fail(scan, ERROR_SYNTAX, scan->next.at,
                         "the C dialect has no placements; start the file with OPENCL");
        thread->work_group = (int32_t)thread->function;
        return;
    }
    if (!scanner_accept(scan, "@"))
        scanner_fail_expected(scan, forms[dialect].example);
    if (dialect == DIALECT_VULKAN) {
        thread->sub_group = parse_place(p, "sg");
        scanner_expect(scan, ",");
    }
    thread->work_group = parse_place(p, forms[dialect].group);
    scanner_expect(scan, ",");
    thread->device = parse_place(p, forms[dialect].device);
}

/* head = Pn placement? */
program_thread litmus_thread_head(litmus_parser *p, uint32_t number)
{
    token name = p->scan.next;
    if (litmus_thread_number(p) != number)
        scanner_fail(&p->scan, ERROR_SYNTAX, name.at, "expected P%u here: threads count up from P0",
                     number);
    if (number >= p->max_events)
        scanner_fail(&p->scan, ERROR_LIMIT, name.at,
                     "the test has more threads than the limit of %u events (max-events)", number);
    program_thread thread = {name.kind == TOKEN_WORD
                                 ? arena_string(p->mem, name.text, (size_t)name.length)
                                 : arena_format(p->mem, "P%u", number),
                             number, .sub_group = (int32_t)number};
    parse_placement(p, &thread);
    return thread;
}

/* parameter = type * name */
static void parse_parameter(litmus_parser *p)
{
    scanner *scan = &p->scan;
    litmus_type type = litmus_parse_type(p);
    scanner_expect(scan, "*");
    if (scanner_sees(scan, "*"))
        scanner_fail(scan, ERROR_UNSUPPORTED, scan->next.at,
                     "a location that holds a pointer is not supported");
    token name = scanner_expect_kind(scan, TOKEN_WORD, "the parameter's name");
    if (litmus_lookup(&p->scope, name))
        scanner_fail(scan, ERROR_SYNTAX, name.at, "the thread already has a parameter `%.*s`",
                     TOKEN_TEXT(name));
    program *code = &p->test->code;
    uint32_t index = litmus_use_location(p, name).object;
    if (scan->failed)
        return;
    code->objects.items[index].regions |= type.regions;
    code->objects.items[index].declared_plain |= !type.is_atomic;
    litmus_bind(p, name, (binding){index, NO_INDEX});
}

void litmus_start_code(litmus_parser *p, uint32_t thread)
{
    p->code.count = p->temporaries.count = p->temporaries_in_use = 0;
    for (const initial_register *start = NULL;
         (start = next_initial_register(p)) && start->thread == thread; p->registers_started++)
        litmus_emit(p, start->name.at,
                    (instruction){OP_CONSTANT, .result = litmus_register(p, start->name),
                                  .immediate = start->value});
}

void litmus_finish_thread(litmus_parser *p, program_thread thread)
{
    program *code = &p->test->code;
    program_function function = {
        arena_copy(p->mem, p->code.items, p->code.count, sizeof *p->code.items),
        (uint32_t)p->code.count, p->register_count, NULL};
    scanner_allocated(&p->scan, thread.name && function.code &&
                                    LIST_ADD(p->mem, code->functions, function) &&
                                    LIST_ADD(p->mem, p->scopes, p->scope) &&
                                    LIST_ADD(p->mem, code->threads, thread));
}

static void parse_body(litmus_parser *p, uint32_t thread)
{
    scanner *scan = &p->scan;
    litmus_start_code(p, thread);
    scan->syntax = &BODY;
    scanner_expect(scan, "{");
    while (!scan->failed && !scanner_sees(scan, "}"))
        litmus_statement(p);
    litmus_emit(p, scan->next.at, (instruction){OP_RETURN, .a = litmus_temporary(p)});
    scan->syntax = &TOP_LEVEL;
    scanner_expect(scan, "}");
}

/* thread = head ( parameter,* ) { statement* } */
static void parse_thread(litmus_parser *p)
{
    scanner *scan = &p->scan;
    uint32_t number = (uint32_t)p->test->code.threads.count;
    program_thread thread = litmus_thread_head(p, number);
    p->scope = (thread_scope){0};
    p->register_count = 0;
    scanner_expect(scan, "(");
    if (!scanner_accept(scan, "void") && !scanner_sees(scan, ")")) {
        do
            parse_parameter(p);
        while (scanner_accept(scan, ","));
    }
    scanner_expect(scan, ")");
    parse_body(p, number);
    litmus_keep_ranks(p);
    litmus_finish_thread(p, thread);
}

bool litmus_parse(litmus_test *test, const source_text *source, const check_options *options,
                  arena *mem, error_info *err)
{
    return litmus_parse_observing(test, source, NULL, options, mem, err);
}

bool litmus_parse_observing(litmus_test *test, const source_text *source,
                            const final_condition *other, const check_options *options, arena *mem,
                            error_info *err)
{
    *test = (litmus_test){.code.file = source->name};
    litmus_parser p = {.mem = mem, .test = test, .max_events = options->max_events};
    scanner_start(&p.scan, source, &TOP_LEVEL, options->max_nesting, err);
    parse_header(&p);
    parse_initial_state(&p);
    if (litmus_has_rows(test->dialect))
        litmus_parse_rows(&p);
    else if (!sees_thread(&p))
        scanner_fail_expected(&p.scan, "the first thread, P0");
    while (!litmus_has_rows(test->dialect) && sees_thread(&p))
        parse_thread(&p);
    const initial_register *stray = next_initial_register(&p);
    if (stray)
        scanner_fail(&p.scan, ERROR_SYNTAX, stray->name.at, "there is no thread P%u",
                     stray->thread);
    test->scopes = p.scopes.items;
    test->final_condition_start =
        p.scan.next.kind == TOKEN_END ? source->size : (size_t)(p.scan.next.text - source->text);
    litmus_final_condition(&p, other);
    return !p.scan.failed && verify_litmus(&test->code, mem, err);
}
