#include "worker/search/prove/infer.h"

#include "worker/search/prove/attempts.h"
#include "worker/search/prove/clauses.h"
#include "worker/search/prove/examples.h"
#include "worker/search/prove/gaps.h"

enum {
    WORK_OF_OTHER_GOALS = 1500 * WORK_MILLISECOND,
    WORK_OF_EXAMPLES = 1500 * WORK_MILLISECOND,
    WORK_OF_USUAL_EXAMPLE = 500 * WORK_MILLISECOND,
    WORK_OF_WEAKENING = 1500 * WORK_MILLISECOND,
    WORK_OF_MORE_SIZES = 700 * WORK_MILLISECOND,
    WORK_OF_MORE_LENGTHS = 6 * WORK_SECOND,
    WORK_OF_VERIFYING = 15 * WORK_SECOND,
    WORK_OF_LESSER_KINDS = 2 * WORK_SECOND,

    MOST_FAILURES = 48,
    MOST_EXAMPLES = 10,
    MOST_EXAMPLES_OF_OBJECT = 2,
    CORE_KINDS = RACES | LOCAL_RACES | DIVERGENCE,
};

contract infer_clauses(prover *owner, const proof *made)
{
    contract clauses = {0};
    for (size_t i = 0; i < made->requires.count; i++)
        PROVER_ADD(owner, clauses, made->requires.items[i].clause);
    return clauses;
}

static void require(prover *owner, proof *made, const contract_node *condition, proof_gap without)
{
    if (condition)
        prover_check(owner, LIST_ADD(owner->task->mem, made->requires,
                                     (proof_requirement){{condition}, .without = without}));
}

/* The first failure of a kind may be one that cannot be replayed, so the search goes on until it
 * has a sure one. */
static unsigned kinds_to_seek(attempt *best, unsigned sought)
{
    const failure *last = &best->failures.items[best->failures.count - 1];
    bool is_sure = analysis_is_refuted(best->chosen.on, last->failed, last->given) &&
                   examples_own_fault(&best->chosen, last->failed) == last->failed->asked.violation;
    if (last->failed->asked.unsupported)
        return sought & ~(unsigned)VALUES;
    if (is_sure || best->failures.count >= MOST_FAILURES ||
        !prover_may_work(best->chosen.on->owner))
        sought &= ~(last->failed->kinds & RACES ? RACES | LOCAL_RACES : last->failed->kinds);
    return sought & (best->hoped | ~(unsigned)VALUES);
}

static void finish(prover *owner, attempt *best, unsigned sought)
{
    prover_allow(owner, WORK_OF_OTHER_GOALS);
    for (bool goes_on = !best->is_finished; goes_on;) {
        sought = kinds_to_seek(best, sought);
        /* The goals that it now skips are not proved. */
        best->hoped = analysis_kinds_left(best->hoped, best->hoped & ~sought & CORE_KINDS);
        goes_on = attempt_advance(best, sought);
    }
}

static bool repeats_gap(const proof *made, const proof_gap *gap)
{
    for (size_t i = 0; i < made->gaps.count; i++) {
        const proof_gap *other = &made->gaps.items[i];
        if (other->kind == gap->kind && other->object == gap->object && !gap->example &&
            (gap->blames_inputs ||
             (other->steps[0] == gap->steps[0] && other->steps[1] == gap->steps[1])))
            return true;
    }
    return false;
}

static size_t count_examples(const proof *made, const proof_gap *like)
{
    size_t count = 0;
    for (size_t i = 0; i < made->gaps.count; i++) {
        const proof_gap *each = &made->gaps.items[i];
        count += each->example && each->kind == like->kind && each->object == like->object;
    }
    return count;
}

static void add_gaps(prover *owner, attempt *best, proof *made)
{
    selection *chosen = &best->chosen;
    const goal *first_own = NULL;
    size_t with_example = 0, unanswered = 0;
    prover_allow(owner, WORK_OF_EXAMPLES);
    for (size_t i = 0; i < best->failures.count; i++) {
        const failure *each = &best->failures.items[i];
        proof_gap gap = gap_of_goal(chosen->on, each->failed, each->given);
        term own = examples_own_fault(chosen, each->failed);
        if (with_example < MOST_EXAMPLES && count_examples(made, &gap) < MOST_EXAMPLES_OF_OBJECT &&
            (each->given.model || unanswered++ == 0))
            gap.example = examples_find(chosen, each->failed, own);
        with_example += gap.example != NULL;
        gap.blames_inputs = !gap.example && own != each->failed->asked.violation;
        first_own = first_own || gap.blames_inputs ? first_own : each->failed;
        if (!repeats_gap(made, &gap))
            prover_check(owner, LIST_ADD(owner->task->mem, made->gaps, gap));
    }
    prover_allow(owner, WORK_OF_USUAL_EXAMPLE);
    const proof_example *usual = first_own ? examples_find_usual(chosen, first_own) : NULL;
    if (usual)
        prover_check(owner, LIST_ADD(owner->task->mem, made->examples, *usual));
}

static bool is_bound(const contract_node *condition)
{
    return condition->op == CONTRACT_LESS_EQUAL || condition->op == CONTRACT_GREATER_EQUAL;
}

/* Makes one equation of an upper and a lower bound that meet. */
static bool join_bounds(prover *owner, proof *made, const contract_node *next)
{
    for (size_t i = 0; i < made->requires.count; i++) {
        const contract_node **other = &made->requires.items[i].clause.condition;
        bool is_swapped = (*other)->op == next->op;
        if (!is_bound(*other) || !is_bound(next) ||
            !contract_equal((*other)->left, is_swapped ? next->right : next->left) ||
            !contract_equal((*other)->right, is_swapped ? next->left : next->right))
            continue;
        const contract_node *both = clause_binary(owner, next->left, CONTRACT_EQUAL, next->right);
        *other = both ? both : *other;
        return true;
    }
    return false;
}

static void add_requirements(prover *owner, attempt *best, unsigned kinds, proof *made)
{
    selection *chosen = &best->chosen;
    prover_allow(owner, WORK_OF_WEAKENING);
    selection_weaken(chosen, kinds);
    prover_allow(owner, WORK_OF_WEAKENING);
    if (chosen->active &&
        !reasonable_keeps_accesses(&chosen->limits, selection_contract(chosen, chosen->active)))
        return;
    for (size_t i = 0; i < best->fixed.count; i++)
        require(owner, made, best->fixed.items[i].clause.condition, best->fixed.items[i].without);
    for (size_t i = 0; i < chosen->choice_count; i++) {
        const choice *each = &chosen->choices[i];
        if (chosen->active >> i & 1 && !join_bounds(owner, made, each->taken.condition))
            require(owner, made, each->taken.condition,
                    gap_of_goal(chosen->on, each->blamed, each->without));
    }
}

/* One requirement, which gives a size or an argument a single power of two. */
typedef struct {
    size_t index;
    wide value, ceiling;
    bool ceiling_is_known; /* to every host, so it needs no clause */
} fixed_power;

static bool holds_at(prover *owner, verify_request request, uint32_t sub_group, size_t index,
                     wide value)
{
    const contract_node **clause = &request.clauses.items[index].condition;
    const contract_node *other = clause_compare(owner, (*clause)->left, CONTRACT_EQUAL, value);
    *clause = other ? other : *clause;
    return prover_may_work(owner) && other &&
           verify_sub_group(owner, request, sub_group).kinds == request.kinds;
}

/* A kernel that works with one power of two often works with others. */
static void widen_power(prover *owner, verify_request request, uint32_t sub_group,
                        fixed_power fixed, proof *made)
{
    wide least = fixed.value, most = fixed.value;
    while (!prover_has_failed(owner) && most < fixed.ceiling &&
           holds_at(owner, request, sub_group, fixed.index, 2 * most))
        most *= 2;
    while (!prover_has_failed(owner) && least > 1 &&
           holds_at(owner, request, sub_group, fixed.index, least / 2))
        least /= 2;
    if (least == most)
        return;
    proof_requirement *single = &made->requires.items[fixed.index];
    proof_gap without = single->without;
    const contract_node *subject = single->clause.condition->left;
    const contract_node *is_power = clause_unary(owner, CONTRACT_POWER_OF_TWO, subject);
    single->clause.condition = is_power ? is_power : single->clause.condition;
    if (least > 1)
        require(owner, made, clause_compare(owner, subject, CONTRACT_GREATER_EQUAL, least),
                without);
    if (most < fixed.ceiling || !fixed.ceiling_is_known)
        require(owner, made, clause_compare(owner, subject, CONTRACT_LESS_EQUAL, most), without);
}

static void add_more_sizes(prover *owner, const attempt *best, unsigned kinds, proof *made)
{
    const uint32_t *sides = best->size.sides;
    bool fixes_width = sides[0] && !(sides[0] & (sides[0] - 1)) && !sides[1] && !sides[2] &&
                       !best->size.is_sub_group;
    if (!fixes_width && !best->fixes_argument)
        return;
    fixed_power fixed = {0, sides[0], LARGEST_GROUP, owner->task->code->family == FAMILY_PTX};
    if (best->fixes_argument) {
        size_t last = best->fixed.count - 1;
        fixed = (fixed_power){last, best->fixed.items[last].clause.condition->right->number,
                              1 << (MOST_VERIFIED_CASES - 1)};
    }
    prover_allow(owner, best->fixes_argument ? WORK_OF_MORE_LENGTHS : WORK_OF_MORE_SIZES);
    verify_request request = {infer_clauses(owner, made), kinds, .needs_all = true};
    if (fixed.index < request.clauses.count)
        widen_power(owner, request, best->chosen.on->setting.sub_group, fixed, made);
}

/* The sides of a group come first, then the other clauses about the launch alone. */
static int place_of(const proof_requirement *each)
{
    const contract_node *condition = each->clause.condition;
    if (clause_parameters(condition))
        return INT32_MAX;
    const contract_node *size = condition->left;
    bool is_size = size->op >= CONTRACT_LOCAL_SIZE && size->op <= CONTRACT_GROUP_COUNT;
    return is_size ? 3 * (int)size->op + (int)size->number : 0;
}

static void sort_requirements(proof *made)
{
    proof_requirement *all = made->requires.items;
    for (size_t i = 1; i < made->requires.count; i++) {
        proof_requirement moved = all[i];
        size_t at = i;
        for (; at > 0 && place_of(&all[at - 1]) > place_of(&moved); at--)
            all[at] = all[at - 1];
        all[at] = moved;
    }
}

/* Requires one of the sizes of sub-group for which the other requirements suffice. */
static void limit_sub_groups(prover *owner, verify_request request, proof_gap without, proof *made)
{
    const contract_node *size = clause_size(owner, CONTRACT_SUB_GROUP_SIZE, 0), *any = NULL;
    uint32_t least = UINT32_MAX, most = 0, least_failing = UINT32_MAX, most_failing = 0;
    for (size_t i = 0; i < owner->sub_groups.count; i++) {
        uint32_t each = owner->sub_groups.items[i];
        bool works = verify_sub_group(owner, request, each).kinds == request.kinds;
        uint32_t *low = works ? &least : &least_failing, *high = works ? &most : &most_failing;
        *low = each < *low ? each : *low;
        *high = each > *high ? each : *high;
        const contract_node *is_this =
            works ? clause_compare(owner, size, CONTRACT_EQUAL, each) : NULL;
        any = any && is_this ? clause_binary(owner, any, CONTRACT_OR, is_this)
              : any          ? any
                             : is_this;
    }
    if (least < most && least_failing > most)
        any = clause_compare(owner, size, CONTRACT_LESS_EQUAL, most);
    else if (least < most && most_failing < least)
        any = clause_compare(owner, size, CONTRACT_GREATER_EQUAL, least);
    if (most_failing > 0)
        require(owner, made, any, without);
}

/* The contract was chosen with one size of sub-group, and with summaries that knew less of it. */
static verification confirm(prover *owner, unsigned kinds, proof *made)
{
    prover_allow(owner, WORK_OF_VERIFYING);
    verify_request request = {infer_clauses(owner, made), kinds, .needs_all = true};
    verification found = verify_contract(owner, request);
    if (found.kinds == kinds || owner->sub_groups.count == 1 || !found.first_gap.reason)
        return found;
    size_t before = made->requires.count;
    limit_sub_groups(owner, request, found.first_gap, made);
    request.clauses = infer_clauses(owner, made);
    return made->requires.count > before ? verify_contract(owner, request) : found;
}

/* Gives nothing proved, and leaves no requirement, unless they prove all of these kinds. */
static verification prove_by_contract(prover *owner, attempt *best, unsigned kinds, proof *made)
{
    add_requirements(owner, best, kinds, made);
    if (kinds == owner->kinds)
        add_more_sizes(owner, best, kinds, made);
    sort_requirements(made);
    verification found = confirm(owner, kinds, made);
    if (found.kinds == kinds)
        return found;
    made->requires.count = 0;
    return found;
}

verification infer_contract(prover *owner, unsigned given, proof *made)
{
    unsigned hoped = owner->kinds, sought = owner->kinds & ~given;
    attempt *best = attempts_find_best(owner, sought);
    verification found = {0};
    if (best) {
        finish(owner, best, sought);
        add_gaps(owner, best, made);
        hoped = best->hoped | given;
        /* Where a gap stays, a contract is worth its keeping only to rule out races. */
        if (hoped == owner->kinds)
            found = prove_by_contract(owner, best, hoped, made);
        else if (hoped & sought & RACES)
            found = prove_by_contract(owner, best, hoped & CORE_KINDS, made);
        analysis_close(best->chosen.on);
    }
    if (found.kinds == hoped)
        return found;
    prover_allow(owner, WORK_OF_LESSER_KINDS);
    verification rest = verify_contract(owner, (verify_request){infer_clauses(owner, made), hoped});
    rest.kinds |= found.kinds;
    rest.assumes |= found.assumes;
    return rest;
}
