/* The index shapes of real kernels. Each is impossible as written, and possible with one change. */
#include "worker/search/prove/decide/decide.h"

#include <ctype.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

/* A condition is a list, joined by commas, of comparisons that | may join. In dimension d, l_d and
 * g_d are an item's ids and L_d and N_d the sizes; x, y and z are its global ids. Names that start
 * with k are counters, and other names are arguments. A term followed by ' is the second item's.
 * The text in [a;b] is `a` in the impossible form and `b` in the possible one. */
typedef struct {
    const char *at;
    term_store store;
    index_map names;
    LIST(uint32_t) symbols;
    term_map second;
} parser;

static uint32_t symbol_named(parser *self, const char *name, size_t length)
{
    uint32_t index = index_map_add(&self->names, self->store.mem, name, length);
    if (index < self->symbols.count)
        return self->symbols.items[index];
    term_symbol symbol = {ROLE_ARGUMENT, LEVEL_LAUNCH, {INT32_MIN, INT32_MAX}};
    bool is_dimensional = length == 2 && isdigit(name[1]);
    if (is_dimensional && *name == 'l')
        symbol = (term_symbol){ROLE_LOCAL_ID, LEVEL_ITEM, {0, INT32_MAX}};
    else if (is_dimensional && *name == 'g')
        symbol = (term_symbol){ROLE_GROUP_ID, LEVEL_GROUP, {0, INT32_MAX}};
    else if (is_dimensional && (*name == 'L' || *name == 'N'))
        symbol = (term_symbol){
            *name == 'L' ? ROLE_LOCAL_SIZE : ROLE_GROUP_COUNT, LEVEL_LAUNCH, {1, INT32_MAX}};
    else if (*name == 'k')
        symbol = (term_symbol){ROLE_COUNTER, LEVEL_LAUNCH, {0, INT32_MAX}};
    else if (length == 2 && *name == 'i')
        symbol.role = ROLE_CONTENT;
    symbol.name = arena_string(self->store.mem, name, length);
    assert_true(LIST_ADD(self->store.mem, self->symbols, term_declare(&self->store, symbol)));
    return self->symbols.items[index];
}

static term dimensional(parser *self, char letter, int dimension)
{
    const char name[] = {letter, (char)('0' + dimension)};
    return term_apply(&self->store, symbol_named(self, name, 2), NULL, 0);
}

static term global_id(parser *self, int dimension)
{
    term group = dimensional(self, 'g', dimension), size = dimensional(self, 'L', dimension);
    return term_add(&self->store, term_multiply(&self->store, group, size),
                    dimensional(self, 'l', dimension));
}

static term of_second(parser *self, term made)
{
    return term_for_copy(&self->store, made, LEVEL_LAUNCH, 1, &self->second);
}

static bool accept(parser *self, const char *text)
{
    self->at += strspn(self->at, " ");
    bool is_there = strncmp(self->at, text, strlen(text)) == 0;
    self->at += is_there ? strlen(text) : 0;
    return is_there;
}

static term parse_list(parser *self);

static term parse_enclosed(parser *self)
{
    term inner = parse_list(self);
    assert_true(accept(self, ")"));
    return inner;
}

static term parse_call(parser *self)
{
    term_store *store = &self->store;
    if (accept(self, "pow("))
        return term_power(store, parse_enclosed(self));
    if (accept(self, "ispow("))
        return term_is_power_of_two(store, parse_enclosed(self));
    if (accept(self, "u32("))
        return term_wrap(store, parse_enclosed(self), 32 | WRAP_UNSIGNED);
    if (accept(self, "u8("))
        return term_wrap(store, parse_enclosed(self), 8 | WRAP_UNSIGNED);
    bool is_both = accept(self, "both(");
    if (!is_both && !accept(self, "same("))
        return NO_TERM;
    term first = parse_enclosed(self), second = of_second(self, first);
    return is_both ? term_and(store, first, second) : term_equal(store, first, second);
}

static term parse_primary(parser *self)
{
    term made = accept(self, "(") ? parse_enclosed(self) : parse_call(self);
    const char *start = self->at;
    while (!made && isalnum(*self->at))
        self->at++;
    size_t length = (size_t)(self->at - start);
    if (!made && isdigit(*start)) {
        made = term_number(&self->store, strtoll(start, NULL, 0));
    } else if (!made && length == 1 && *start >= 'x') {
        made = global_id(self, *start - 'x');
    } else if (!made) {
        assert_true(length > 0);
        uint32_t symbol = symbol_named(self, start, length);
        term operand = accept(self, "(") ? parse_enclosed(self) : NO_TERM;
        made = term_apply(&self->store, symbol, &operand, operand != NO_TERM);
    }
    return accept(self, "'") ? of_second(self, made) : made;
}

static term exclusive_or(term_store *store, term a, term b)
{
    return term_subtract(store, term_add(store, a, b),
                         term_scale(store, term_bits_and(store, a, b), 2));
}

static term minimum(term_store *store, term a, term b)
{
    return term_choice(store, term_less(store, a, b), a, b);
}

static term unequal(term_store *store, term a, term b)
{
    return term_not(store, term_equal(store, a, b));
}

static term parse_binary(parser *self, int level)
{
    static const struct {
        int level;
        const char *sign;
        term (*apply)(term_store *, term, term);
    } operators[] = {{0, ",", term_and},
                     {1, "|", term_or},
                     {2, "<=", term_at_most},
                     {2, "<", term_less},
                     {2, "=", term_equal},
                     {2, "!=", unequal},
                     {3, "&", term_bits_and},
                     {3, "^", exclusive_or},
                     {3, "min", minimum},
                     {4, "+", term_add},
                     {4, "-", term_subtract},
                     {5, "*", term_multiply},
                     {5, "/", term_truncated_quotient},
                     {5, "%", term_truncated_remainder}};
    if (level > 5)
        return parse_primary(self);
    term left = parse_binary(self, level + 1);
    for (size_t i = 0; i < sizeof operators / sizeof *operators;) {
        if (operators[i].level == level && accept(self, operators[i].sign)) {
            left = operators[i].apply(&self->store, left, parse_binary(self, level + 1));
            i = 0;
        } else {
            i++;
        }
    }
    return left;
}

static term parse_list(parser *self)
{
    return parse_binary(self, 0);
}

static term parse(parser *self, const char *shape, bool is_possible, arena *mem)
{
    char *text = arena_alloc(mem, strlen(shape) + 1, 1), *end = text;
    for (bool keeps = true; *shape; shape++) {
        if (strchr("[;]", *shape))
            keeps = *shape == ']' || (*shape == ';') == is_possible;
        else if (keeps)
            *end++ = *shape;
    }
    *self = (parser){text};
    term_store *store = &self->store;
    assert_true(term_store_start(store, mem));
    term condition = parse_list(self);
    assert_string_equal(self->at, "");
    for (int d = 0; d < 3; d++) {
        term inside =
            term_and(store, term_less(store, dimensional(self, 'l', d), dimensional(self, 'L', d)),
                     term_less(store, dimensional(self, 'g', d), dimensional(self, 'N', d)));
        condition = term_all(store, (term[]){condition, inside, of_second(self, inside)}, 3);
    }
    return condition;
}

#define DIFFER_1 "(l0 != l0' | g0 != g0')"
#define DIFFER_2 "(l0 != l0' | g0 != g0' | l1 != l1' | g1 != g1')"
#define DIFFER_3 "(l0 != l0' | g0 != g0' | l1 != l1' | g1 != g1' | l2 != l2' | g2 != g2')"
#define BYTES "(g2*nb3 + g1*nb2 + g0*nb1 + (l0 + k*L0)*nb0)"

/* The impossible forms of these need no solver. */
static const char *const plain_shapes[] = {
    "same(x[;/2]), " DIFFER_1,
    "same(y*w + x), both(x [<;<=] w), " DIFFER_2,
    "same(y*(w - 1) + x), both(x < w[ - 1;]), " DIFFER_2,
    "same((z*h + y)*w + x), both(x < w, y [<;<=] h), " DIFFER_3,
    "same(y*(N0*L0[; - 1]) + x), " DIFFER_2,
    "same(x + k*(N0*L0[; - 1])), both(x + k*N0*L0 < n), " DIFFER_1,
    "same(x*n + k), both(k [<;<=] n), " DIFFER_1,
    "same(y*p + x), both(x < w), w <= p[; + 1], " DIFFER_2,
    "same(z*p + y*w + x), both(x < w, y < h), w*h <= p[; + 1], " DIFFER_3,
    "same(l1*[17;15] + l0), L0 = 16, L1 = 16, (l0 != l0' | l1 != l1')",
    "same(l0 % 16*[17;15] + l0/16), L0 = 256, l0 != l0'",
    "w*h <= y*w + x, x < w, y [<;<=] h",
    "(i0*nb0 + i1*nb1) % 4 != 0, nb0 % 4 = 0, nb1 % [4;2] = 0, 0 < nb0, 0 < nb1, 0 <= i0, 0 <= i1",
    "same(k), l0 = l0' + L0/2/pow(k), both(l0 [<;<=] L0/2/pow(k))",
    "same(k), 2*pow(k)*l0 = [2;1]*pow(k)*l0' + pow(k)",
    "same(k), both(l0 % ([2;1]*pow(k)) = 0), l0 = l0' + pow(k)",
    BYTES " < " BYTES "' + 4, " BYTES "' < " BYTES " + 4, both(2*(l0 + k*L0) < ne0), 4 <= nb0, "
          "nb0*((ne0[ + 1;])/2) <= nb1, nb1*N0 <= nb2, nb2*N1 <= nb3, "
          "(l0 != l0' | g0 != g0' | g1 != g1' | g2 != g2')",
    "same(x min n), both(x min n [<;<=] n), " DIFFER_1,
};

static const char *const hard_shapes[] = {
    "same((x % w*h + x/w % h)*d + x/(w*h)), 0 < w, 0 < h, both(x [<;<=] w*h*d), " DIFFER_1,
    "same(x/w + x % w*p + y*p*q), 0 < w, (N0*L0 - 1)/w [<;<=] p, w <= q, " DIFFER_2,
    "same(x + w*h*(y % n*a + y/n*b)), 0 < n, 0 < a, a*n <= b, both(x [<;<=] w*h), " DIFFER_2,
    "same(x % w*h + x/w), 0 < w, both(x [<;<=] w*h), " DIFFER_1,
    "same(2*s*(x/s) + x % s[; - x/s*(s + 1)]), 0 < s, " DIFFER_1,
    "2*s*(x/s) + x % s + s[; - 1] = (2*s*(x/s) + x % s)', 0 < s",
    "same(x/(a*b)*p + x/a % b*q + x % a), 0 < a, 0 < b, a <= q, q*b <= p[; + 1], " DIFFER_1,
    BYTES " < " BYTES "' + 4, " BYTES "' < " BYTES " + 4, both(l0 + k*L0 < ne0), [4;3] <= nb0, "
          "nb0*ne0 <= nb1, nb1*N0 <= nb2, nb2*N1 <= nb3, "
          "(l0 != l0' | g0 != g0' | g1 != g1' | g2 != g2')",
    "(k' = k | k' = k + 1), l0 + 128/pow(k) = l0', L0 = 256, both(l0 [<;<=] 128/pow(k))",
    "same(k), (l0 ^ pow(k)) = l0', both(l0 [<;!=] (l0 ^ pow(k)))",
    "same(k), same(l0 ^ pow(k)[; & 6]), l0 != l0', L0 = 512, k < 9",
    "L0 <= (l0 ^ pow(k)), pow(k) < L0[, ispow(L0);]",
    "L0 <= (l0 ^ L0/2/pow(k))[, ispow(L0);]",
    "same(k), 2*l0 - (l0 & L0/pow(k) - 1) + L0/pow(k)[; - 1] = (2*l0 - (l0 & L0/pow(k) - 1))', "
    "0 < L0/pow(k), ispow(L0)",
    "n [<;<=] pow(k)*(2*l0 + 2), l0 < n/2/pow(k), 0 < n",
    "same(l0 & n - 1), ispow(n), L0 <= n[; + 1], l0 != l0'",
    "same(l0 [^;&] l0/8), L0 = 256, l0 != l0'",
    "same((l0 [^;&] m) + 1), L0 = 64, 0 <= m, m < 64, l0 != l0'",
    "same(u8(l0*[5;6])), L0 = 256, l0 != l0'",
    "same(u32(x - 1)), both(x < [0x100000000;0x100000001]), " DIFFER_1,
    "same(in(x)), " DIFFER_1 "[, (same(x) | in(x) != in(x)');]",
    "same(in(x) + k), both(in(x) + k [<;<=] in(x + 1)), (x' <= x | in(x + 1) <= in(x)'), "
    "(x <= x' | in(x + 1)' <= in(x)), " DIFFER_1,
    "u32(in(x)*[2654435760;2654435761]) = 0x12345679",
    "(2*y + 1)*w + x = (2*y*w + x)', both(x [<;<=] w)",
    "same((y min h - 1)*w + (x min w - 1)), both(x < w, y < h | [y < 0;y = h]), " DIFFER_2,
    "same(g0*n + l0 + k*L0), both(k [<;<=] n/L0), 0 < n, " DIFFER_1,
    "same(g0*n + l0 + k*L0), both(k < (n + L0 - 1)/L0), 0 < n, [n % L0 = 0, ;]" DIFFER_1,
    "w*h*d <= (z*h + y)*w + x, x < w, y < h, z [<;<=] d",
    "same(y*w + x), 1000 < w, 300 < L0, both(x [<;<=] w), " DIFFER_2,
};

static int check_shapes(const char *const *shapes, size_t count, size_t step)
{
    int wrong = 0;
    error_info err;
    arena *mem = arena_create(NULL);
    decider *solver = decider_create(INFINITY, 1024, mem, &err);
    assert_non_null(solver);
    for (size_t i = 0; i < 2 * count; i += step) {
        parser text;
        term_model model = {0};
        term condition = parse(&text, shapes[i / 2], i % 2, mem);
        decision answer = decide(solver, &text.store, condition, &model);
        if (i % 2 ? answer == DECISION_POSSIBLE && term_evaluate(&text.store, &model, condition)
                  : answer == DECISION_IMPOSSIBLE)
            continue;
        print_error("form %zu has the answer %d: %s\n", i % 2, answer, shapes[i / 2]);
        wrong++;
    }
    decider_destroy(solver);
    arena_destroy(mem);
    return wrong;
}

static void plain_shapes_need_no_solver(void **state)
{
    (void)state;
    setenv("PHASECHECK_Z3", "/bin/false", 1);
    int wrong = check_shapes(plain_shapes, sizeof plain_shapes / sizeof *plain_shapes, 2);
    unsetenv("PHASECHECK_Z3");
    assert_int_equal(wrong, 0);
}

static void shapes_and_their_variants_are_decided(void **state)
{
    (void)state;
    assert_int_equal(check_shapes(plain_shapes, sizeof plain_shapes / sizeof *plain_shapes, 1), 0);
    assert_int_equal(check_shapes(hard_shapes, sizeof hard_shapes / sizeof *hard_shapes, 1), 0);
}

/* The condition has a model, and the small one meets `expected`. */
static void assert_small(decider *solver, const char *shape, const char *expected, arena *mem)
{
    parser text;
    term_model model = {0};
    term condition = parse(&text, shape, false, mem);
    assert_int_equal(decide_small(solver, &text.store, condition, &model), DECISION_POSSIBLE);
    text.at = expected;
    assert_true(term_evaluate(&text.store, &model, condition));
    assert_true(term_evaluate(&text.store, &model, parse_list(&text)));
}

static void small_models_have_small_launches_and_positive_arguments(void **state)
{
    (void)state;
    error_info err;
    arena *mem = arena_create(NULL);
    decider *solver = decider_create(INFINITY, 1024, mem, &err);
    assert_small(solver, "same(x/2 + n), l0 != l0'", "N0 = 1, L0 = 2, N1*L1*N2*L2 = 1", mem);
    assert_small(solver, "same(y*w + x), " DIFFER_2, "w = 1, N0*L0*N1*L1 = 4", mem);
    assert_small(solver, "same(u8(x)), l0 != l0', x < n, x' < n", "N0*L0 <= 1024, n <= 512", mem);
    assert_small(solver, "u32(in(x)*2654435761) = 0x12345678", "N0*L0 = 1", mem);
    assert_small(solver, "x + n < 0", "N0*L0 = 1, n + 1 = 0", mem);
    decider_destroy(solver);
    arena_destroy(mem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_shapes_need_no_solver),
        cmocka_unit_test(shapes_and_their_variants_are_decided),
        cmocka_unit_test(small_models_have_small_launches_and_positive_arguments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
