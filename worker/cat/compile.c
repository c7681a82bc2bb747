/* Runs the statements of a model and of the files that it includes. */
#include "worker/cat/evaluate.h"

#include <ctype.h>
#include <sodium.h>

typedef struct {
    const source_text *source;
    bool from_library;
    bool is_open;
} included_file;

typedef struct {
    cat_evaluator eval;
    cat_model *model;
    arena *mem;
    const cat_sources *sources;
    LIST(included_file) files;
    size_t current; /* in `files` */
    token label;    /* that a `call` gives to its procedure's checks */
    crypto_hash_sha256_state hash;
} cat_compiler;

static const cat_scope *run_statements(cat_compiler *c, const cat_scope *scope, const syntax *list);

/* A copy with each run of white space as one blank. NULL if memory is out. */
static char *tidy_text(cat_compiler *c, const char *text, size_t length)
{
    char *tidy = arena_alloc(c->mem, length + 1, 1);
    if (!graph_allocated(&c->eval.graph, tidy != NULL))
        return NULL;
    size_t used = 0;
    for (size_t i = 0; i < length; i++) {
        if (!isspace((unsigned char)text[i]))
            tidy[used++] = text[i];
        else if (used > 0 && tidy[used - 1] != ' ')
            tidy[used++] = ' ';
    }
    tidy[used - (used > 0 && tidy[used - 1] == ' ')] = '\0';
    source_make_printable(tidy);
    return tidy;
}

static void hash_piece(cat_compiler *c, const char *text, size_t length)
{
    crypto_hash_sha256_update(&c->hash, (const unsigned char *)text, length);
    crypto_hash_sha256_update(&c->hash, (const unsigned char *)"", 1);
}

static void hash_tokens(cat_compiler *c, const source_text *source)
{
    error_info ignored; /* the file has been parsed */
    scanner scan;
    scanner_start(&scan, source, &CAT_SCANNING, 1, &ignored);
    while (scan.next.kind != TOKEN_END) {
        token next = scanner_take(&scan);
        hash_piece(c, next.text, (size_t)next.length);
    }
}

/* `(* @assume TEXT *)` is a comment to other tools, and an entry of `assumes` here. */
static void gather_assumptions(cat_compiler *c, const source_text *source)
{
    static const char mark[] = "(* @assume";
    const char *end = source->text + source->size;
    for (const char *at = source->text;
         (at = memmem(at, (size_t)(end - at), mark, strlen(mark)));) {
        const char *start = at + strlen(mark);
        at = memmem(start, (size_t)(end - start), "*)", 2);
        const char *text = at ? tidy_text(c, start, (size_t)(at - start)) : NULL;
        if (!text ||
            !graph_allocated(&c->eval.graph, LIST_ADD(c->mem, c->model->assumptions, text)))
            return;
        hash_piece(c, text, strlen(text));
    }
}

static const cat_scope *run_file(cat_compiler *c, const cat_scope *scope, included_file file,
                                 token *title)
{
    /* Positions must outlive the finder's files. */
    source_text source = *file.source;
    source.name = arena_string(c->mem, source.name, strlen(source.name));
    file.is_open = true;
    if (c->eval.graph.failed ||
        !graph_allocated(&c->eval.graph, source.name && LIST_ADD(c->mem, c->files, file)))
        return scope;
    syntax_file parsed;
    if (!syntax_parse(&parsed, &source, c->sources->max_nesting, c->mem, c->eval.graph.err)) {
        c->eval.graph.failed = true;
        return scope;
    }
    if (!parsed.statements && !file.from_library && title)
        evaluate_fail(&c->eval, ERROR_SYNTAX, parsed.title.at, "the model has no statements");
    if (title)
        *title = parsed.title;
    if (source.size > 0) {
        hash_tokens(c, &source);
        gather_assumptions(c, &source);
    }
    size_t outer = c->current;
    c->current = c->files.count - 1;
    scope = run_statements(c, scope, parsed.statements);
    c->files.items[c->current].is_open = false;
    c->current = outer;
    return scope;
}

static const source_text *find_in(const source_finder *finder, const char *name)
{
    return finder ? finder->find(finder->context, name) : NULL;
}

static const included_file *find_included(const cat_compiler *c, included_file file)
{
    for (size_t i = 0; file.source && i < c->files.count; i++)
        if (c->files.items[i].from_library == file.from_library &&
            strcmp(c->files.items[i].source->name, file.source->name) == 0)
            return &c->files.items[i];
    return NULL;
}

/* herd7's files of these names build `co` themselves, so ours win even where those are at hand. */
static bool is_engine_file(const char *name)
{
    return strcmp(name, "cos.cat") == 0 || strcmp(name, "cos-opt.cat") == 0 ||
           strcmp(name, "stdlib.cat") == 0;
}

/* Looks beside the including file, then in the library. A user's `opencl.cat` may so include the
 * built-in one. */
static included_file resolve(cat_compiler *c, const char *name)
{
    included_file from = c->files.items[c->current];
    included_file library = {find_in(c->sources->library, name), true, false};
    if (from.from_library || is_engine_file(name))
        return library;
    const char *slash = name[0] == '/' ? NULL : strrchr(from.source->name, '/');
    int folder = slash ? (int)(slash + 1 - from.source->name) : 0;
    char *path = arena_format(c->mem, "%.*s%s", folder, from.source->name, name);
    if (!graph_allocated(&c->eval.graph, path != NULL))
        return library;
    source_normalize_path(path);
    included_file beside = {find_in(c->sources->user, path), false, false};
    const included_file *known = find_included(c, beside);
    return !beside.source || (known && known->is_open && library.source) ? library : beside;
}

static const cat_scope *run_include(cat_compiler *c, const cat_scope *scope, token quoted)
{
    const char *name = tidy_text(c, quoted.text + 1, (size_t)quoted.length - 2);
    if (!name)
        return scope;
    included_file file = resolve(c, name);
    if (!file.source) {
        bool builds_orders = strstr(name, "cross") || strstr(name, "cos");
        evaluate_fail(&c->eval, ERROR_SYNTAX, quoted.at, "cannot find \"%s\"%s", name,
                      builds_orders ? "; the engine supplies `co`, so include \"cos.cat\" instead"
                                    : " beside this file or among the built-in ones");
        return scope;
    }
    c->eval.steps += c->files.count;
    const included_file *known = find_included(c, file);
    if (known && known->is_open)
        evaluate_fail(&c->eval, ERROR_SYNTAX, quoted.at, "\"%s\" includes itself", name);
    /* As in herd7, a file counts once however often it is included. */
    return known ? scope : run_file(c, scope, file, NULL);
}

static uint32_t check_node(cat_compiler *c, const cat_scope *scope, const syntax *check)
{
    cat_graph *graph = &c->eval.graph;
    cat_value value = evaluate_expression(&c->eval, scope, check->a);
    bool is_empty_test = token_is(check->word, "empty");
    bool is_set = is_empty_test && value.kind == VALUE_NODE && graph_is_set(graph, value.node);
    uint32_t node = evaluate_as(&c->eval, value, is_set, check->word);
    if (is_empty_test)
        return node;
    graph->at = check->word.at;
    if (token_is(check->word, "acyclic"))
        return graph_apply(graph, MATRIX_CYCLIC, node, 0);
    return graph_reflexive_part(graph, node);
}

static void run_check(cat_compiler *c, const cat_scope *scope, const syntax *code)
{
    token label = code->b && c->label.length == 0 ? code->b->word : c->label;
    cat_check check = {
        .name = label.length > 0 ? arena_string(c->mem, label.text, (size_t)label.length)
                                 : arena_format(c->mem, "%.*s at line %u", TOKEN_TEXT(code->word),
                                                code->word.at.line),
        .node = check_node(c, scope, code),
        /* `flag` reports a test that holds; the others object to one that does not. */
        .wants_empty = code->is_negated == (code->role == CHECK_FLAG),
        .is_race =
            token_is(label, "data-race") || token_is(label, "data_race") || token_is(label, "Dr"),
        .is_undefined = code->role == CHECK_UNDEFINED_UNLESS,
    };
    if (code->role == CHECK_AXIOM)
        graph_allocated(&c->eval.graph, check.name && LIST_ADD(c->mem, c->model->axioms, check));
    else
        graph_allocated(&c->eval.graph, check.name && LIST_ADD(c->mem, c->model->flags, check));
}

static void run_call(cat_compiler *c, const cat_scope *scope, const syntax *call)
{
    cat_value procedure = evaluate_expression(&c->eval, scope, call->a);
    if (procedure.kind != VALUE_CLOSURE || procedure.code->kind != SYNTAX_PROCEDURE) {
        evaluate_fail(&c->eval, ERROR_SYNTAX, call->a->word.at, "`%.*s` is not a procedure",
                      TOKEN_TEXT(call->a->word));
        return;
    }
    token outer = c->label;
    if (outer.length == 0)
        c->label = call->word;
    run_statements(c, evaluate_arguments(&c->eval, scope, call, procedure), procedure.code->b);
    c->label = outer;
}

static const cat_scope *run_statement(cat_compiler *c, const cat_scope *scope, const syntax *code)
{
    switch (code->kind) {
    case SYNTAX_LET:
        return evaluate_let(&c->eval, scope, code);
    case SYNTAX_INCLUDE:
        return run_include(c, scope, code->word);
    case SYNTAX_PROCEDURE:
        return evaluate_bind(&c->eval, scope, code->word,
                             (cat_value){VALUE_CLOSURE, .code = code, .scope = scope});
    case SYNTAX_BLOCK:
        return run_statements(c, scope, code->a);
    case SYNTAX_CALL:
        run_call(c, scope, code);
        return scope;
    default:
        run_check(c, scope, code);
        return scope;
    }
}

static const cat_scope *run_statements(cat_compiler *c, const cat_scope *scope, const syntax *list)
{
    for (; list && evaluate_enter(&c->eval, list->word.at); list = list->next) {
        scope = run_statement(c, scope, list);
        evaluate_leave(&c->eval);
    }
    return scope;
}

static uint32_t relation_named(cat_compiler *c, const cat_scope *scope, const char *name)
{
    const cat_value *value =
        evaluate_lookup(&c->eval, scope, (token){TOKEN_WORD, name, (int)strlen(name), NO_POS});
    bool is_relation =
        value && value->kind == VALUE_NODE && !graph_is_set(&c->eval.graph, value->node);
    return is_relation ? value->node : NO_INDEX;
}

const cat_model *cat_compile(const source_text *source, const cat_sources *sources, arena *mem,
                             error_info *err)
{
    cat_compiler c = {.model = ARENA_NEW(mem, cat_model, 1), .mem = mem, .sources = sources};
    if (!c.model || !graph_start(&c.eval.graph, c.model, mem, err)) {
        error_no_memory(err);
        return NULL;
    }
    crypto_hash_sha256_init(&c.hash);
    included_file prelude = {find_in(sources->library, "stdlib.cat"), true, false};
    included_file top = {source, source == find_in(sources->library, source->name), false};
    assert(source && prelude.source);
    token title = {TOKEN_END, "", 0, NO_POS};
    const cat_scope *scope = run_file(&c, evaluate_primitives(&c.eval), prelude, NULL);
    scope = run_file(&c, scope, top, &title);

    c.model->title = tidy_text(&c, title.text, (size_t)title.length);
    c.model->hb = relation_named(&c, scope, "hb");
    c.model->sw = relation_named(&c, scope, "sw");
    unsigned char digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256_final(&c.hash, digest);
    sodium_bin2hex(c.model->hash, sizeof c.model->hash, digest, sizeof digest);
    return !c.eval.graph.failed && graph_finish(&c.eval.graph) ? c.model : NULL;
}
