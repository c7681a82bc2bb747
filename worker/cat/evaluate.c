#include "worker/cat/evaluate.h"

#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

/* A call or an operator costs many steps, and comparing a name costs one, in line with their
 * times. */
enum { MAX_DEPTH = 4096, MAX_STEPS = 100000000, STEPS_TO_ENTER = 200 };

static const cat_value NOTHING = {.kind = VALUE_NOTHING};

void evaluate_fail(cat_evaluator *eval, error_code code, source_pos at, const char *format, ...)
{
    if (eval->graph.failed)
        return;
    va_list args;
    va_start(args, format);
    eval->graph.failed = !error_vset(eval->graph.err, code, at, format, args);
    va_end(args);
}

bool evaluate_enter(cat_evaluator *eval, source_pos at)
{
    eval->steps += STEPS_TO_ENTER;
    if (eval->depth >= MAX_DEPTH || eval->steps > MAX_STEPS)
        evaluate_fail(eval, ERROR_LIMIT, at,
                      "the model is too large: expanding it takes more than %d operations, or "
                      "nests more than %d deep",
                      MAX_STEPS / STEPS_TO_ENTER, MAX_DEPTH);
    eval->depth += !eval->graph.failed;
    return !eval->graph.failed;
}

void evaluate_leave(cat_evaluator *eval)
{
    eval->depth--;
}

static cat_value node_value(uint32_t node)
{
    return (cat_value){.kind = VALUE_NODE, .node = node};
}

static bool is_set_value(const cat_evaluator *eval, cat_value value)
{
    return value.kind == VALUE_NODE && graph_is_set(&eval->graph, value.node);
}

const cat_scope *evaluate_bind(cat_evaluator *eval, const cat_scope *scope, token name,
                               cat_value value)
{
    cat_scope *inner = ARENA_NEW(eval->graph.mem, cat_scope, 1);
    if (!graph_allocated(&eval->graph, inner != NULL))
        return scope;
    *inner = (cat_scope){scope, name, value};
    return inner;
}

static token word_for(const char *name)
{
    return (token){TOKEN_WORD, name, (int)strlen(name), NO_POS};
}

const cat_scope *evaluate_primitives(cat_evaluator *eval)
{
    const cat_scope *scope = evaluate_bind(eval, NULL, word_for("domain"),
                                           (cat_value){VALUE_PRIMITIVE, .node = MATRIX_DOMAIN});
    scope = evaluate_bind(eval, scope, word_for("range"),
                          (cat_value){VALUE_PRIMITIVE, .node = MATRIX_RANGE});
    cat_graph *graph = &eval->graph;
    for (base_id base = 0; base < BASE_COUNT; base++) {
        uint32_t node = graph_base(graph, base);
        if (base == BASE_FENCE_ORDER)
            node = graph_apply(
                graph, MATRIX_SEQUENCE,
                graph_apply(graph, MATRIX_IDENTITY, graph_base(graph, BASE_FENCES), 0), node);
        scope = evaluate_bind(eval, scope, word_for(base_name(base)), node_value(node));
    }
    return scope;
}

const cat_value *evaluate_lookup(cat_evaluator *eval, const cat_scope *scope, token name)
{
    for (; scope; scope = scope->outer, eval->steps++)
        if (scope->name.length == name.length &&
            memcmp(scope->name.text, name.text, (size_t)name.length) == 0)
            return &scope->value;
    return NULL;
}

static cat_value evaluate_name(cat_evaluator *eval, const cat_scope *scope, token name)
{
    const cat_value *value = evaluate_lookup(eval, scope, name);
    if (value)
        return *value;
    for (; scope; scope = scope->outer)
        if (scope->name.length == name.length &&
            strncasecmp(scope->name.text, name.text, (size_t)name.length) == 0)
            evaluate_fail(eval, ERROR_SYNTAX, name.at,
                          "`%.*s` is not defined; did you mean `%.*s`?", TOKEN_TEXT(name),
                          TOKEN_TEXT(scope->name));
    evaluate_fail(eval, ERROR_SYNTAX, name.at, "`%.*s` is not defined", TOKEN_TEXT(name));
    return NOTHING;
}

uint32_t evaluate_as(cat_evaluator *eval, cat_value value, bool is_set, token user)
{
    if (value.kind == VALUE_NODE && is_set_value(eval, value) == is_set)
        return value.node;
    if (value.kind != VALUE_NOTHING) {
        const char *given = is_set ? "a relation" : "a set; `[S]` makes a relation of a set S";
        evaluate_fail(eval, ERROR_SYNTAX, user.at, "`%.*s` needs a %s here, but has %s",
                      TOKEN_TEXT(user), is_set ? "set" : "relation",
                      value.kind == VALUE_NODE ? given : "a function");
    }
    return is_set ? GRAPH_EMPTY_SET : GRAPH_EMPTY_RELATION;
}

static cat_value evaluate_binary(cat_evaluator *eval, const syntax *code, cat_value a, cat_value b)
{
    static const matrix_op ops[] = {
        [SYNTAX_UNION] = MATRIX_UNION,           [SYNTAX_INTERSECTION] = MATRIX_INTERSECTION,
        [SYNTAX_DIFFERENCE] = MATRIX_DIFFERENCE, [SYNTAX_SEQUENCE] = MATRIX_SEQUENCE,
        [SYNTAX_PRODUCT] = MATRIX_PRODUCT,
    };
    matrix_op op = ops[code->kind];
    bool on_sets = op == MATRIX_PRODUCT;
    if (op <= MATRIX_DIFFERENCE) {
        if (a.kind == VALUE_NOTHING && b.kind == VALUE_NOTHING)
            return NOTHING;
        on_sets = is_set_value(eval, a.kind == VALUE_NOTHING ? b : a);
    }
    uint32_t left = evaluate_as(eval, a, on_sets, code->word);
    uint32_t right = evaluate_as(eval, b, on_sets, code->word);
    return node_value(graph_apply(&eval->graph, op, left, right));
}

static uint32_t evaluate_unary(cat_evaluator *eval, const syntax *code, cat_value value)
{
    cat_graph *graph = &eval->graph;
    bool on_set = code->kind == SYNTAX_IDENTITY;
    /* herd7 reads `0` as a relation and `{}` as a set. */
    if (code->kind == SYNTAX_COMPLEMENT)
        on_set = value.kind == VALUE_NOTHING ? value.node : is_set_value(eval, value);
    uint32_t node = evaluate_as(eval, value, on_set, code->word);
    switch (code->kind) {
    case SYNTAX_IDENTITY:
        return graph_apply(graph, MATRIX_IDENTITY, node, 0);
    case SYNTAX_COMPLEMENT:
        return graph_complement(graph, node);
    case SYNTAX_INVERSE:
        return graph_apply(graph, MATRIX_INVERSE, node, 0);
    case SYNTAX_PLUS:
        return graph_apply(graph, MATRIX_CLOSURE, node, 0);
    case SYNTAX_STAR:
        return graph_optional(graph, graph_apply(graph, MATRIX_CLOSURE, node, 0));
    default:
        return graph_optional(graph, node);
    }
}

static uint32_t list_length(const syntax *list)
{
    uint32_t length = 0;
    for (; list; list = list->next)
        length++;
    return length;
}

static bool has_arguments(cat_evaluator *eval, const syntax *call, uint32_t wanted)
{
    if (list_length(call->b) != wanted)
        evaluate_fail(eval, ERROR_SYNTAX, call->a->word.at, "`%.*s` takes %u argument%s, not %u",
                      TOKEN_TEXT(call->a->word), wanted, wanted == 1 ? "" : "s",
                      list_length(call->b));
    return !eval->graph.failed;
}

const cat_scope *evaluate_arguments(cat_evaluator *eval, const cat_scope *scope, const syntax *call,
                                    cat_value closure)
{
    const cat_scope *inner = closure.scope;
    if (!has_arguments(eval, call, list_length(closure.code->a)))
        return inner;
    const syntax *argument = call->b;
    for (const syntax *name = closure.code->a; name && argument; name = name->next) {
        inner = evaluate_bind(eval, inner, name->word, evaluate_expression(eval, scope, argument));
        argument = argument->next;
    }
    return inner;
}

static cat_value evaluate_application(cat_evaluator *eval, const cat_scope *scope,
                                      const syntax *call)
{
    cat_value function = evaluate_expression(eval, scope, call->a);
    if (function.kind == VALUE_CLOSURE && function.code->kind == SYNTAX_FUNCTION) {
        const cat_scope *inner = evaluate_arguments(eval, scope, call, function);
        bool failed_before = eval->graph.failed;
        cat_value result = evaluate_expression(eval, inner, function.code->b);
        /* A wrong argument to another file's function is the caller's mistake. */
        if (!failed_before && eval->graph.failed && eval->graph.err->at.file != call->word.at.file)
            eval->graph.err->at = call->word.at;
        return result;
    }
    if (function.kind != VALUE_PRIMITIVE)
        evaluate_fail(eval, ERROR_SYNTAX, call->word.at,
                      "`%.*s` is not a function; is an operator missing after it?",
                      TOKEN_TEXT(call->word));
    if (!has_arguments(eval, call, 1))
        return NOTHING;
    uint32_t relation =
        evaluate_as(eval, evaluate_expression(eval, scope, call->b), false, call->word);
    return node_value(graph_apply(&eval->graph, function.node, relation, 0));
}

/* Whether each name is a set or a relation shows when its definition is expanded with the names
 * standing for nothing. One name may get its type from another, hence the rounds. */
static void infer_types(cat_evaluator *eval, const cat_scope *scope, const syntax *let,
                        cat_value *types)
{
    for (bool learnt = true; learnt && !eval->graph.failed;) {
        learnt = false;
        const cat_scope *inner = scope;
        cat_value *type = types;
        for (const syntax *each = let->a; each; each = each->next)
            inner = evaluate_bind(eval, inner, each->word, *type++);
        type = types;
        for (const syntax *each = let->a; each; each = each->next, type++) {
            if (each->a->kind == SYNTAX_FUNCTION)
                evaluate_fail(eval, ERROR_UNSUPPORTED, each->word.at,
                              "a recursive function is not supported; `let rec` defines sets and "
                              "relations");
            cat_value value = evaluate_expression(eval, inner, each->a);
            if (type->kind == VALUE_NOTHING && value.kind == VALUE_NODE) {
                *type =
                    node_value(is_set_value(eval, value) ? GRAPH_EMPTY_SET : GRAPH_EMPTY_RELATION);
                learnt = true;
            }
        }
    }
}

static const cat_scope *evaluate_let_rec(cat_evaluator *eval, const cat_scope *scope,
                                         const syntax *let)
{
    cat_graph *graph = &eval->graph;
    uint32_t count = list_length(let->a);
    cat_value *types = ARENA_NEW(graph->mem, cat_value, count);
    uint32_t *definitions = ARENA_NEW(graph->mem, uint32_t, count);
    if (!graph_allocated(graph, types && definitions))
        return scope;
    infer_types(eval, scope, let, types);
    uint32_t first = (uint32_t)graph->model->nodes.count;
    uint32_t i = 0;
    for (const syntax *each = let->a; each; each = each->next, i++) {
        uint32_t name = graph_add_recursive(graph, is_set_value(eval, types[i]));
        scope = evaluate_bind(eval, scope, each->word, node_value(name));
    }
    i = 0;
    for (const syntax *each = let->a; each; each = each->next, i++)
        definitions[i] = evaluate_as(eval, evaluate_expression(eval, scope, each->a),
                                     is_set_value(eval, types[i]), each->word);
    graph->at = let->word.at;
    eval->steps += 10 * graph->model->nodes.count * count;
    if (evaluate_enter(eval, let->word.at)) {
        graph_close_recursive(graph, first, definitions, count);
        evaluate_leave(eval);
    }
    return scope;
}

const cat_scope *evaluate_let(cat_evaluator *eval, const cat_scope *scope, const syntax *let)
{
    if (let->is_recursive)
        return evaluate_let_rec(eval, scope, let);
    const cat_scope *inner = scope;
    for (const syntax *each = let->a; each; each = each->next)
        inner = evaluate_bind(eval, inner, each->word, evaluate_expression(eval, scope, each->a));
    return inner;
}

static cat_value evaluate_try(cat_evaluator *eval, const cat_scope *scope, const syntax *code)
{
    cat_value value = evaluate_expression(eval, scope, code->a);
    if (!eval->graph.failed || eval->graph.err->code != ERROR_SYNTAX)
        return value;
    eval->graph.failed = false;
    return evaluate_expression(eval, scope, code->b);
}

static cat_value evaluate_by_kind(cat_evaluator *eval, const cat_scope *scope, const syntax *code)
{
    switch (code->kind) {
    case SYNTAX_NAME:
        return evaluate_name(eval, scope, code->word);
    case SYNTAX_NOTHING:
        return (cat_value){VALUE_NOTHING, .node = token_is(code->word, "{")};
    case SYNTAX_APPLY:
        return evaluate_application(eval, scope, code);
    case SYNTAX_FUNCTION:
        return (cat_value){VALUE_CLOSURE, .code = code, .scope = scope};
    case SYNTAX_TRY:
        return evaluate_try(eval, scope, code);
    case SYNTAX_LET:
        return evaluate_expression(eval, evaluate_let(eval, scope, code), code->b);
    default:
        break;
    }
    cat_value a = evaluate_expression(eval, scope, code->a);
    cat_value b = code->b ? evaluate_expression(eval, scope, code->b) : NOTHING;
    eval->graph.at = code->word.at;
    return code->b ? evaluate_binary(eval, code, a, b) : node_value(evaluate_unary(eval, code, a));
}

cat_value evaluate_expression(cat_evaluator *eval, const cat_scope *scope, const syntax *code)
{
    if (!evaluate_enter(eval, code->word.at))
        return NOTHING;
    cat_value value = evaluate_by_kind(eval, scope, code);
    evaluate_leave(eval);
    return value;
}
