/* Differences between two versions that the language allows. */
#include "worker/ir/builder/rewrite.h"
#include "worker/ir/data.h"
#include "worker/ir/number.h"
#include "worker/ir/scalar.h"
#include "worker/refine/kernel_pair_parts.h"
#include "worker/refine/overflow.h"

#include <math.h>
#include <spirv/unified1/OpenCL.std.h>
#include <stdlib.h>
#include <string.h>

/* In the kernel, or in what it calls. */
typedef struct {
    bool has_mad, has_fma, has_print;
} code_features;

static bool applies(const instruction *step, uint32_t function)
{
    return step->op == OP_FUNCTION && step->immediate == SCALAR_OPENCL + function;
}

static bool find_features(const launch *whole, code_features *found, arena *mem)
{
    shared_accesses reached;
    *found = (code_features){0};
    if (!shared_access_find(&reached, whole, mem))
        return false;
    for (size_t f = 0; f < whole->code.functions.count; f++) {
        const program_function *body = &whole->code.functions.items[f];
        for (uint32_t i = 0; reached.is_shared[f] && i < body->length; i++) {
            found->has_mad |= applies(&body->code[i], OpenCLstd_Mad);
            found->has_fma |= applies(&body->code[i], OpenCLstd_Fma);
            found->has_print |= body->code[i].op == OP_PRINT;
        }
    }
    return true;
}

static kernel_case fast_case(const pair_run *self, size_t side)
{
    kernel_case fast = self->rules->cases[side];
    fast.model = self->rules->fast_model;
    fast.is_general = false;
    return fast;
}

static const result_event *racing_load(const result_finding *race)
{
    for (size_t i = 0; i < race->access_count; i++)
        if (!race->accesses[i].atomic && race->accesses[i].operation == EVENT_READ)
            return &race->accesses[i];
    return NULL;
}

/* Only the fast search can track where a racy load's value goes. Under another model it is used for
 * that alone, and the outcomes remain those of the model. */
bool pair_run_excuse_hoisted_loads(pair_run *self)
{
    check_result *after = &self->results[AFTER];
    code_features features;
    if (!pair_run_has_memory(self, find_features(&self->launches[AFTER], &features, self->mem)))
        return false;
    /* The tracking follows OpenCL's rules, and does not follow a value into printf. */
    if (self->launches[AFTER].code.family != FAMILY_OPENCL || features.has_print)
        return true;
    for (size_t i = 0; i < after->finding_count; i++)
        if (after->findings[i].kind == FINDING_DATA_RACE && !racing_load(&after->findings[i]))
            return true;
    kernel_case fast = fast_case(self, AFTER);
    launch tracked = self->launches[AFTER];
    tracked.tracks_racy_loads = true;
    check_result excused;
    if (!pair_run_search(self, &fast, &tracked, &excused))
        return false;
    if (!result_is_complete(&excused) || excused.finding_count > 0)
        return true;
    /* The fast search can excuse only the races that it sees too. */
    if (self->rules->cases[AFTER].is_general) {
        check_result plain;
        if (!pair_run_search(self, &fast, &self->launches[AFTER], &plain))
            return false;
        for (size_t i = 0; i < after->finding_count; i++)
            if (after->findings[i].kind == FINDING_DATA_RACE &&
                !trial_find_like(plain.findings, plain.finding_count, &after->findings[i]))
                return true;
    }
    result_finding *others = (result_finding *)after->findings;
    size_t count = 0;
    for (size_t i = 0; i < after->finding_count; i++) {
        if (others[i].kind != FINDING_DATA_RACE)
            others[count++] = others[i];
        else
            explain_warn(&self->verdict->out, racing_load(&others[i])->at,
                         EXPLAIN(&self->verdict->out,
                                 "a load of %s races in %s, but its value is then never used, as "
                                 "when a compiler has hoisted it",
                                 others[i].location, self->verdict->names[AFTER]));
    }
    after->finding_count = count;
    self->launches[AFTER] = tracked;
    if (!self->rules->cases[AFTER].is_general)
        *after = excused;
    return true;
}

/* Makes a mad, and if wanted an fma, round its product. */
static void round_product(const void *context, instruction *step)
{
    const bool *includes_fma = context;
    if (applies(step, OpenCLstd_Mad) || (*includes_fma && applies(step, OpenCLstd_Fma)))
        step->update = SCALAR_ROUNDS_PRODUCT;
}

/* The interpreter fuses every mad, which is what clang makes of `a * b + c`. So both versions run
 * again with rounded products: first keeping the first version's own fma, and then not. */
bool pair_run_differs_by_contraction(pair_run *self)
{
    code_features before;
    code_features after;
    if (!pair_run_has_memory(self, find_features(&self->launches[BEFORE], &before, self->mem)) ||
        !pair_run_has_memory(self, find_features(&self->launches[AFTER], &after, self->mem)))
        return false;
    int tries =
        before.has_fma && after.has_fma ? 2 : before.has_mad || after.has_mad || after.has_fma;
    pair_run rounded = *self;
    bool is_explained = false;
    for (int i = 0; i < tries && !is_explained; i++) {
        for (size_t side = 0; side < SIDE_COUNT; side++)
            if (pair_run_has_memory(
                    &rounded, rewrite_instructions(&rounded.launches[side].code, round_product,
                                                   &(bool){side == AFTER || i > 0}, self->mem)))
                pair_run_search(&rounded, &self->rules->cases[side], &rounded.launches[side],
                                &rounded.results[side]);
        is_explained = !rounded.has_failed && result_is_complete(&rounded.results[BEFORE]) &&
                       result_is_complete(&rounded.results[AFTER]) &&
                       !pair_run_find_new_outcome(&rounded);
    }
    self->has_failed = rounded.has_failed;
    return is_explained;
}

/* The error that OpenCL allows its least exact functions, such as pow. */
enum { MOST_ULPS = 16 };

static bool are_close(const launch *first, const condition_term *term, int64_t before,
                      int64_t after)
{
    (void)first;
    return number_is_float(term->type) && isfinite(number_real(before, term->type)) &&
           isfinite(number_real(after, term->type)) && (before < 0) == (after < 0) &&
           llabs(before - after) <= MOST_ULPS;
}

bool pair_run_differs_by_rounding(const pair_run *self)
{
    return pair_run_differs_only_by(self, are_close);
}

static bool may_be_in_union(const launch *first, const condition_term *term, int64_t before,
                            int64_t after)
{
    (void)before, (void)after;
    const program_object *object = &first->code.objects.items[term->index];
    return data_holds_structs(object) && !data_unpadded_mask(object, (int64_t)term->offset, 1);
}

/* While it tracks racy loads, the fast search reports each unwritten byte stored to global
 * memory. */
bool pair_run_differs_in_unwritten_bytes(pair_run *self)
{
    launch strict = self->launches[BEFORE];
    if (strict.code.family != FAMILY_OPENCL || !pair_run_differs_only_by(self, may_be_in_union))
        return false;
    strict.tracks_racy_loads = true;
    strict.asked = paired_launch_no_final_condition();
    kernel_case fast = fast_case(self, BEFORE);
    check_result result;
    return pair_run_search(self, &fast, &strict, &result) &&
           result_find_kind(&result, FINDING_UNINITIALIZED_READ);
}

bool pair_run_overflows(pair_run *self, source_pos *at)
{
    launch guarded = self->launches[BEFORE];
    guarded.asked = paired_launch_no_final_condition();
    check_result result;
    if (!pair_run_has_memory(self, overflow_add_traps(&guarded.code, self->mem)) ||
        !pair_run_try_search(self, &self->rules->cases[BEFORE], &guarded, &result))
        return false;
    /* The same launch had no error without the traps. */
    *at = result.error.at;
    return result.status == STATUS_ERROR;
}
