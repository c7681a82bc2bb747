/* Terms over the mathematical integers, and conditions on them.
 *
 * Each term is made once, so equal terms have equal numbers. An integer term is a polynomial in
 * normal form, whose variables are atoms: the kinds from TERM_APPLY to TERM_CHOICE. Every
 * constructor simplifies, so its result may be of another kind than its name suggests. */
#ifndef WORKER_SEARCH_PROVE_TERMS_TERM_H
#define WORKER_SEARCH_PROVE_TERMS_TERM_H

#include "common/base/index_map.h"
#include "worker/ir/program.h"

typedef __int128 wide;
typedef uint32_t term;
typedef LIST(term) term_list;

enum { NO_TERM, TERM_FALSE, TERM_TRUE, TERM_ZERO, TERM_ONE };

/* A bound of this magnitude stands for none. */
#define TERM_UNBOUNDED ((wide)1 << 120)

typedef struct {
    wide least, most;
} term_range;

typedef enum {
    /* `constant`, plus each operand times its coefficient. The operands are monomials (products or
     * atoms) in ascending order. A number has none. */
    TERM_SUM,
    TERM_PRODUCT, /* of two or more atoms, in ascending order and with repeats */
    TERM_APPLY,   /* the symbol `detail` at its operands; a variable has none */
    /* Euclidean, as in SMT-LIB: a = b * quotient + remainder, and 0 <= remainder < |b|. If b is 0,
     * the quotient is 0 and the remainder is a. */
    TERM_QUOTIENT,
    TERM_REMAINDER,
    TERM_WRAP,     /* its operand as the machine integer that `detail` describes */
    TERM_POWER,    /* 2 to the power of its operand, or 1 if that is negative */
    TERM_BITS_AND, /* of two operands in two's complement */
    TERM_CHOICE,   /* operands[0] ? operands[1] : operands[2] */

    TERM_AT_LEAST_ZERO, /* from here, conditions */
    TERM_IS_ZERO,
    TERM_NOT, /* never of a TERM_AT_LEAST_ZERO, whose negation is another */
    TERM_ALL, /* a conjunction, in ascending order; TERM_TRUE has no operands */
} term_kind;

/* The `detail` of a TERM_WRAP is a width in bits, and these. */
enum {
    WRAP_WIDTH = 0xff,
    WRAP_UNSIGNED = 0x100,
    /* The operand is assumed not to overflow, so the result is the operand, plus 2 to the width if
     * that is negative. Only with WRAP_UNSIGNED. */
    WRAP_NEAR = 0x200,
};

/* Who is sure to agree on a value, given the same iteration of each loop. */
typedef enum { LEVEL_LAUNCH, LEVEL_GROUP, LEVEL_SUB_GROUP, LEVEL_ITEM } term_level;

typedef enum {
    ROLE_LOCAL_ID, /* these four are in the dimension `subject` */
    ROLE_GROUP_ID,
    ROLE_LOCAL_SIZE,
    ROLE_GROUP_COUNT,
    ROLE_SUB_GROUP_ID,
    ROLE_LANE,
    /* The integer of `size` bytes at `offset` in the parameter `subject`, as CONTRACT_SCALAR has
     * it. */
    ROLE_ARGUMENT,
    ROLE_LENGTH, /* of the object `subject`, in elements; of an image, its side `offset` */
    /* The integer of `size` bytes in the object `subject` as the kernel starts, at the offset in
     * bytes that is its operand. */
    ROLE_CONTENT,
    ROLE_FUNCTION, /* the pure function that `step` applies to its three operands */
    ROLE_COUNTER,  /* the iteration, from 0, of the summary's loop `subject` */
    /* From here, the operands are the counters of the loops around it, the outermost first. */
    ROLE_TRIPS,   /* the iteration in which the loop `subject` is left */
    ROLE_UNKNOWN, /* such as a float's bits, or a value from memory that the kernel writes */
    ROLE_TICKET,  /* the result of the atomic update that is the summary's access `subject` */
    ROLE_MARK,    /* 0 or 1; see `undefined_mark` in summary.h */
    /* Names the start of a barrier interval, and is in no formula. If it is one of the summary's
     * meetings, `subject` is 1 plus that. */
    ROLE_BARRIER,
    ROLE_CARRIED, /* a value at the head of a loop while that is analysed; in no formula */
} symbol_role;

#define ROLE_BIT(role) (1U << (role))

typedef struct {
    symbol_role role;
    term_level level;
    term_range range;
    const char *name; /* for people; may be NULL */
    uint32_t subject, size;
    uint64_t offset;
    const data_type *type;   /* the scalar of an argument or a content, if it is declared */
    const instruction *step; /* that made it, or NULL */
    const uint8_t *table;    /* of a content that is stated: `table_size` bytes; else NULL */
    uint64_t table_size;
    /* If not NO_TERM, a condition that holds of `formal`, which is this symbol at its counters. It
     * holds at any other operands too, with those in place of the counters. */
    term fact, formal;
    uint32_t original; /* the symbol that this one is a copy of, or its own index */
    uint32_t copy;     /* 0 for an original */
} term_symbol;

typedef struct {
    wide constant;    /* of a sum */
    term_range range; /* from the ranges of its symbols alone; of an integer */
    const term *operands;
    const wide *coefficients; /* of a sum */
    term self;
    uint32_t count, detail;
    uint32_t roles; /* a bit for that of each symbol in it */
    uint32_t depth;
    uint8_t kind;  /* term_kind */
    uint8_t level; /* the finest of its symbols' */
} term_node;

struct term_summand {
    wide coefficient;
    term monomial;
};

/* Once memory is out or a number overflows, `failed` is set and constructors give arbitrary terms,
 * so nothing may be concluded from them. Nodes and symbols never move. */
typedef struct {
    arena *mem;
    LIST(term_node *) nodes;
    LIST(term_symbol *) symbols;
    term *slots; /* open addressing */
    size_t slot_count;
    index_map copies; /* of symbols, by original and copy */
    LIST(uint32_t) copy_symbols;
    LIST(struct term_summand) summands; /* of the sums that are being made, as a stack */
    bool failed;
} term_store;

/* False if memory is out. */
bool term_store_start(term_store *store, arena *mem);

static inline const term_node *term_at(const term_store *store, term made)
{
    return store->nodes.items[made];
}

static inline term_range term_range_of(const term_store *store, term integer)
{
    return term_at(store, integer)->range;
}

static inline bool term_range_within(term_range inner, term_range outer)
{
    return inner.least >= outer.least && inner.most <= outer.most;
}

/* The values of a machine integer that a TERM_WRAP's `detail` describes. */
static inline term_range term_range_of_width(unsigned detail)
{
    wide count = (wide)1 << (detail & WRAP_WIDTH);
    return detail & WRAP_UNSIGNED ? (term_range){0, count - 1}
                                  : (term_range){-count / 2, count / 2 - 1};
}

/* Of a TERM_APPLY. */
static inline term_symbol *term_symbol_of(const term_store *store, term applied)
{
    return store->symbols.items[term_at(store, applied)->detail];
}

static inline bool term_is_condition(const term_store *store, term made)
{
    return term_at(store, made)->kind >= TERM_AT_LEAST_ZERO;
}

/* Whether all items have the same value for it, in all iterations. */
static inline bool term_is_fixed(const term_store *store, term made)
{
    const term_node *node = term_at(store, made);
    return node->level == LEVEL_LAUNCH &&
           !(node->roles & (ROLE_BIT(ROLE_COUNTER) | ROLE_BIT(ROLE_CARRIED)));
}

/* `value` may be NULL. */
bool term_is_number(const term_store *store, term made, wide *value);

/* Any integer term as a sum, and any monomial as a product. They point into the store. */
typedef struct {
    const term *monomials;
    const wide *coefficients;
    uint32_t count;
    wide constant;
} term_polynomial;

typedef struct {
    const term *items;
    uint32_t count;
} term_span;

term_polynomial term_as_polynomial(const term_store *store, term integer);
term_span term_factors(const term_store *store, term monomial);
term_span term_conjuncts(const term_store *store, term condition);

/* Gives a new symbol's index. Its `original` and `copy` are set here. */
uint32_t term_declare(term_store *store, term_symbol symbol);

/* The same symbol for another item or iteration, without its fact. `copy` is above 0, and the same
 * number gives the same symbol. */
uint32_t term_copy_symbol(term_store *store, uint32_t symbol, uint32_t copy);

term term_number(term_store *store, wide value);
term term_apply(term_store *store, uint32_t symbol, const term *operands, uint32_t count);
term term_add(term_store *store, term a, term b);
term term_subtract(term_store *store, term a, term b);
term term_shift(term_store *store, term a, wide addend);
term term_scale(term_store *store, term a, wide factor);
term term_multiply(term_store *store, term a, term b);
term term_quotient(term_store *store, term a, term b);
term term_remainder(term_store *store, term a, term b);
term term_wrap(term_store *store, term a, unsigned detail);
term term_power(term_store *store, term exponent);
term term_bits_and(term_store *store, term a, term b);
term term_choice(term_store *store, term condition, term then, term otherwise);

term term_least(term_store *store, term a, term b);
term term_greatest(term_store *store, term a, term b);

/* 1 if the condition holds, and else 0. */
term term_flag(term_store *store, term condition);

/* As C divides. */
term term_truncated_quotient(term_store *store, term a, term b);
term term_truncated_remainder(term_store *store, term a, term b);

/* A simpler term that is congruent to `a` modulo 2 to the `width`. */
term term_congruent(term_store *store, term a, unsigned width);

/* Writes `a` as `atom * *cofactor + *rest`, where no monomial of the rest has the atom. */
void term_split(term_store *store, term a, term atom, term *cofactor, term *rest);

/* The greatest number that divides each coefficient of `a`, but perhaps not its constant. 0 for a
 * number. */
wide term_content(const term_store *store, term a);
/* In magnitude, and the constant counts as one. */
wide term_largest_coefficient(term_polynomial parts);

term term_at_least_zero(term_store *store, term a);
term term_is_zero(term_store *store, term a);
term term_less(term_store *store, term a, term b);
term term_at_most(term_store *store, term a, term b);
term term_equal(term_store *store, term a, term b);
term term_is_power_of_two(term_store *store, term a);
term term_not(term_store *store, term condition);
term term_and(term_store *store, term a, term b);
term term_or(term_store *store, term a, term b);
term term_implies(term_store *store, term a, term b);
term term_all(term_store *store, const term *conditions, size_t count);
term term_any(term_store *store, const term *conditions, size_t count);

/* The term of `made`'s kind with other operands, simplified. */
term term_rebuild(term_store *store, term made, const term *operands);

/* A map from terms to terms. Zeroed, it is empty. It lives in the store's arena. */
typedef struct {
    term *pairs;
    size_t count, capacity;
} term_map;

term term_map_get(const term_map *map, term key); /* or NO_TERM */
void term_map_set(term_store *store, term_map *map, term key, term value);

/* Replaces each atom or condition that is a key of the map, without looking into its replacement.
 * The map gains what is worked out on the way, so it serves for further terms, but its keys may
 * not be changed afterwards. Only terms with one of `roles` are looked into. */
term term_replace(term_store *store, term made, term_map *map, uint32_t roles);

/* Replaces one atom. */
term term_substitute(term_store *store, term made, term atom, term replacement);

/* The term as another item has it: each counter, and each symbol finer than `shared`, becomes its
 * `copy`. `memo` starts empty, and serves for further terms with the same `shared` and `copy`. */
term term_for_copy(term_store *store, term made, term_level shared, uint32_t copy, term_map *memo);

/* Adds each TERM_APPLY with one of `roles` in it that `seen` does not have yet, operands first. */
void term_collect(term_store *store, term made, uint32_t roles, term_map *seen, term_list *found);

bool term_contains(term_store *store, term made, term atom);

/* A model maps each TERM_APPLY to a number. One that it lacks has the value of a stated table or
 * a pure function, and otherwise the one nearest to 0 in its range. A condition gives 0 or 1. */
typedef term_map term_model;
wide term_evaluate(term_store *store, const term_model *model, term made);

/* For messages and tests. Never NULL. */
const char *term_spell(term_store *store, term made);

static inline wide wide_floor_divide(wide a, wide positive)
{
    return a / positive - (a % positive < 0);
}

static inline wide wide_min(wide a, wide b)
{
    return a < b ? a : b;
}

static inline wide wide_max(wide a, wide b)
{
    return a > b ? a : b;
}

static inline wide term_range_magnitude(term_range range)
{
    return wide_max(-range.least, range.most);
}

/* The product, which saturates at TERM_UNBOUNDED or its negation. */
static inline wide wide_times(wide a, wide b)
{
    wide product;
    if (__builtin_mul_overflow(a, b, &product))
        return (a < 0) == (b < 0) ? TERM_UNBOUNDED : -TERM_UNBOUNDED;
    return wide_max(-TERM_UNBOUNDED, wide_min(product, TERM_UNBOUNDED));
}

wide wide_gcd(wide a, wide b);

#endif
