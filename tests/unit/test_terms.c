/* The constructors of terms simplify without changing a value, and their ranges hold. */
#include "common/base/hash.h"
#include "worker/search/prove/terms/term.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { VARIABLES = 4, MODELS = 12, ROUNDS = 3000, DEPTH = 4 };

/* A term, and the value that plain arithmetic gives it under each model. */
typedef struct {
    term made;
    wide values[MODELS];
} sample;

typedef struct {
    term_store store;
    uint64_t seed;
    sample variables[VARIABLES];
    term_model models[MODELS];
} sampler;

static wide pick(sampler *self, wide least, wide most)
{
    return least + (wide)(hash_next_random(&self->seed) % (uint64_t)(most - least + 1));
}

static wide euclidean(wide a, wide b)
{
    return b == 0 ? 0 : b > 0 ? wide_floor_divide(a, b) : -wide_floor_divide(a, -b);
}

static wide plain_integer(int operation, wide a, wide b, unsigned detail)
{
    term_range whole = term_range_of_width(detail);
    wide near = a < 0 ? a + whole.most + 1 : a;
    wide exact = ((a - whole.least) & (whole.most - whole.least)) + whole.least;
    const wide values[] = {a + b,
                           a - b,
                           a * b,
                           euclidean(a, b),
                           a - b * euclidean(a, b),
                           b ? a / b : 0,
                           b ? a % b : a,
                           a & b,
                           (wide)1 << (int)(a & 7),
                           detail & WRAP_NEAR ? near : exact,
                           a & (a - 1)};
    return values[operation];
}

static sample integer(sampler *self, int depth);

static sample condition(sampler *self, int depth)
{
    term_store *store = &self->store;
    int operation = (int)pick(self, 0, depth > 0 ? 6 : 3);
    sample a = operation < 4 ? integer(self, depth - 1) : condition(self, depth - 1);
    sample b = operation < 4 ? integer(self, depth - 2) : condition(self, depth - 1);
    term (*const make[])(term_store *, term, term) = {term_less, term_equal, NULL,        NULL,
                                                      term_and,  term_or,    term_implies};
    sample made = {make[operation]  ? make[operation](store, a.made, b.made)
                   : operation == 2 ? term_is_zero(store, a.made)
                                    : term_not(store, term_equal(store, a.made, b.made))};
    for (int m = 0; m < MODELS; m++) {
        wide x = a.values[m], y = b.values[m];
        made.values[m] =
            (bool[]){x < y, x == y, x == 0, x != y, x && y, x || y, !x || y}[operation];
        assert_true(term_evaluate(store, &self->models[m], made.made) == made.values[m]);
    }
    return made;
}

static sample leaf(sampler *self)
{
    static const int numbers[] = {0, 1, -1, 2, 3, 4, 6, 8, 12, 16, -8, 5, 255, 256};
    if (pick(self, 0, 4) < 3)
        return self->variables[pick(self, 0, VARIABLES - 1)];
    wide number = numbers[pick(self, 0, sizeof numbers / sizeof *numbers - 1)];
    sample made = {term_number(&self->store, number)};
    for (int m = 0; m < MODELS; m++)
        made.values[m] = number;
    return made;
}

static term make_integer(term_store *store, int operation, term a, term b, unsigned detail)
{
    term (*const make[])(term_store *, term, term) = {term_add,
                                                      term_subtract,
                                                      term_multiply,
                                                      term_quotient,
                                                      term_remainder,
                                                      term_truncated_quotient,
                                                      term_truncated_remainder,
                                                      term_bits_and};
    if (operation < 8)
        return make[operation](store, a, b);
    return operation == 8   ? term_power(store, term_remainder(store, a, term_number(store, 8)))
           : operation == 9 ? term_wrap(store, a, detail)
                            : term_bits_and(store, a, term_shift(store, a, -1));
}

static sample integer(sampler *self, int depth)
{
    static const unsigned details[] = {4, 8, 4 | WRAP_UNSIGNED, 8 | WRAP_UNSIGNED,
                                       8 | WRAP_UNSIGNED | WRAP_NEAR};
    if (depth <= 0)
        return leaf(self);
    int operation = (int)pick(self, -2, 12);
    operation = operation < 0 ? operation + 2 : operation;
    unsigned detail = details[pick(self, 0, 4)];
    sample a = integer(self, depth - 1), b = integer(self, depth - (int)pick(self, 1, 3)), made;
    sample test = operation > 10 ? condition(self, depth - 1) : a;
    made.made = operation > 10 ? term_choice(&self->store, test.made, a.made, b.made)
                               : make_integer(&self->store, operation, a.made, b.made, detail);
    term_range range = term_range_of(&self->store, made.made);
    for (int m = 0; m < MODELS; m++) {
        wide value = made.values[m] =
            operation > 10 ? (test.values[m] ? a : b).values[m]
                           : plain_integer(operation, a.values[m], b.values[m], detail);
        assert_true(term_evaluate(&self->store, &self->models[m], made.made) == value);
        assert_true(value >= range.least && value <= range.most);
    }
    return made;
}

static void start(sampler *self, arena *mem)
{
    assert_true(term_store_start(&self->store, mem));
    memset(self->models, 0, sizeof self->models);
    for (int v = 0; v < VARIABLES; v++) {
        term_range range = {v < 2 ? v : pick(self, -9, 0), pick(self, 2, 12)};
        uint32_t symbol = term_declare(&self->store, (term_symbol){ROLE_UNKNOWN, .range = range});
        sample *each = &self->variables[v];
        each->made = term_apply(&self->store, symbol, NULL, 0);
        for (int m = 0; m < MODELS; m++) {
            each->values[m] = pick(self, range.least, range.most);
            term_map_set(&self->store, &self->models[m], each->made,
                         term_number(&self->store, each->values[m]));
        }
    }
}

static void simplifying_keeps_values(void **state)
{
    (void)state;
    arena *mem = arena_create(NULL);
    sampler self = {.seed = 1};
    for (int round = 0; round < ROUNDS; round++) {
        arena_reset(mem);
        start(&self, mem);
        sample made = integer(&self, DEPTH);
        term_store *store = &self.store;
        term congruent = term_congruent(store, made.made, 4), folded = made.made;
        assert_true(((term_evaluate(store, &self.models[0], congruent) - made.values[0]) & 15) ==
                    0);
        for (int v = 0; v < VARIABLES; v++)
            folded = term_substitute(store, folded, self.variables[v].made,
                                     term_number(store, self.variables[v].values[0]));
        assert_int_equal(folded, term_number(store, made.values[0]));
        assert_false(store->failed);
    }
    arena_destroy(mem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(simplifying_keeps_values)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
