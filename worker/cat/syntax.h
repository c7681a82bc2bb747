/* The syntax tree of a `.cat` file. */
#ifndef WORKER_CAT_SYNTAX_H
#define WORKER_CAT_SYNTAX_H

#include "common/base/arena.h"
#include "common/base/scanner.h"

typedef enum {
    /* Expressions. Operands are `a` and `b`. */
    SYNTAX_NAME,
    SYNTAX_NOTHING, /* `0` or `{}` */
    SYNTAX_UNION,
    SYNTAX_INTERSECTION,
    SYNTAX_DIFFERENCE,
    SYNTAX_SEQUENCE,
    SYNTAX_PRODUCT,
    SYNTAX_IDENTITY,
    SYNTAX_COMPLEMENT,
    SYNTAX_INVERSE,
    SYNTAX_PLUS,
    SYNTAX_STAR,
    SYNTAX_OPTIONAL,
    SYNTAX_APPLY,    /* function a to the list b */
    SYNTAX_FUNCTION, /* from the list of names a to b */
    SYNTAX_TRY,      /* a, or else b */
    SYNTAX_LET,      /* the list of bindings a, in b; as a statement it has no b */
    SYNTAX_BINDING,  /* of `word` to a */

    /* Statements. */
    SYNTAX_CHECK,     /* `word` is the test, of a, under the name b */
    SYNTAX_INCLUDE,   /* `word` is the string */
    SYNTAX_PROCEDURE, /* `word`, from the list of names a to the statements b */
    SYNTAX_CALL,      /* procedure a, with the list b; `word` is the name given to its checks */
    SYNTAX_BLOCK,     /* the statements a */
} syntax_kind;

typedef enum { CHECK_AXIOM, CHECK_FLAG, CHECK_UNDEFINED_UNLESS } check_role;

typedef struct syntax {
    syntax_kind kind;
    token word; /* its name or sign, which gives its position */
    struct syntax *a, *b;
    struct syntax *next; /* in a list */
    bool is_recursive;   /* a let */
    bool is_negated;     /* a check */
    check_role role;
} syntax;

typedef struct {
    token title; /* of length 0 if there is none */
    const syntax *statements;
} syntax_file;

extern const scanner_syntax CAT_SCANNING;

/* The tree lives in `mem` and borrows from `source`. */
bool syntax_parse(syntax_file *file, const source_text *source, uint32_t max_nesting, arena *mem,
                  error_info *err);

#endif
