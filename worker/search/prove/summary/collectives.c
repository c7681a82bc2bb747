/* Reductions, scans and shuffles. Their results are unknowns, apart from sums of counts and a
 * ticket that one item passes on, but it is followed when they are undefined. */
#include "worker/search/prove/summary/executor.h"

#include "worker/ir/number.h"
#include "worker/search/prove/summary/leaders.h"

enum { WIDEST = 64 };

static const uint32_t IDS =
    ROLE_BIT(ROLE_LOCAL_ID) | ROLE_BIT(ROLE_SUB_GROUP_ID) | ROLE_BIT(ROLE_LANE);

/* Whether some other item of the group meets a condition: the one with the id `source`, or any if
 * that is NO_TERM. What is not known of that item is free to make it true. */
static term holds_of_other(executor *self, term condition, term_level level, term source)
{
    term_store *terms = self->terms;
    summary *made = self->made;
    if (condition == TERM_FALSE)
        return TERM_FALSE;
    term own_id = group_position(made, level);
    bool is_lane = source && term_at(terms, own_id)->kind == TERM_APPLY;
    term_map other = {0};
    if (is_lane)
        term_map_set(terms, &other, own_id, source);
    term facts =
        is_lane && !(term_at(terms, condition)->roles & IDS & ~term_at(terms, own_id)->roles)
            ? TERM_TRUE
            : made->item_facts;
    const uint32_t roles = IDS | ROLE_BIT(ROLE_UNKNOWN) | ROLE_BIT(ROLE_TRIPS) |
                           ROLE_BIT(ROLE_TICKET) | ROLE_BIT(ROLE_CARRIED);
    term_list symbols = {0};
    term_map seen = {0};
    const term parts[] = {condition, facts, own_id};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        term_collect(terms, parts[i], roles, &seen, &symbols);
    for (size_t i = 0; i < symbols.count; i++) {
        const term_node *node = term_at(terms, symbols.items[i]);
        if (node->level > level && !term_map_get(&other, node->self))
            term_map_set(terms, &other, node->self,
                         executor_unknown(self, LEVEL_ITEM, node->range));
    }
    term is_source = TERM_TRUE;
    if (source) {
        term_range range = term_range_of(terms, own_id);
        is_source =
            term_all(terms,
                     (term[]){term_equal(terms, term_replace(terms, own_id, &other, roles), source),
                              term_at_least_zero(terms, source),
                              term_at_most(terms, source, term_number(terms, range.most))},
                     3);
    }
    return term_and(terms, is_source,
                    term_replace(terms, term_and(terms, condition, facts), &other, roles));
}

/* Whether it rests on what a load has read, which is only followed for the item's own loads. */
static bool has_load_mark(executor *self, term undefined)
{
    term_list marks = {0};
    term_collect(self->terms, undefined, ROLE_BIT(ROLE_MARK), &(term_map){0}, &marks);
    for (size_t i = 0; i < marks.count && !self->terms->failed; i++)
        if (self->made->marks.items[term_symbol_of(self->terms, marks.items[i])->subject].access !=
            NO_INDEX)
            return true;
    return false;
}

/* The condition, with each value that a loop carries taken to be undefined where `then` holds. */
static term with_carried(executor *self, term undefined, term then)
{
    term_list carried = {0};
    term_map values = {0};
    term_collect(self->terms, undefined, ROLE_BIT(ROLE_CARRIED), &(term_map){0}, &carried);
    for (size_t i = 0; !self->probing && i < carried.count; i++)
        term_map_set(self->terms, &values, carried.items[i], term_flag(self->terms, then));
    return term_replace(self->terms, undefined, &values, ROLE_BIT(ROLE_CARRIED));
}

/* When the operand that the item gets from others is undefined. Where that cannot be followed, the
 * collective counts as a use of each item's own. */
static term undefined_result(executor *self, const state *at, term_level level, term source)
{
    term_store *terms = self->terms;
    term undefined = at->registers[self->step->a].undefined;
    if (!(term_at(terms, with_carried(self, undefined, TERM_TRUE))->roles & IDS) ||
        has_load_mark(self, undefined)) {
        record_use(self, at->way->guard, undefined, NO_INDEX);
        return TERM_FALSE;
    }
    /* The other item's carried values may be undefined in either way. */
    term either = term_or(terms, record_mark(self, FINDING_UNINITIALIZED_READ, NO_INDEX, NO_INDEX),
                          record_mark(self, FINDING_UNDEFINED_VALUE, NO_INDEX, NO_INDEX));
    return holds_of_other(self, with_carried(self, undefined, either), level, source);
}

static symbolic unknown_result(executor *self, symbolic operand, term_level level)
{
    const instruction *step = self->step;
    symbolic result = value_opaque(self, level);
    unsigned width = number_width(step->type);
    if ((result.is_float = number_is_float(step->type)))
        return result;
    term_range range = term_range_of(self->terms, value_signed(self, operand, width));
    bool is_flag = range.least == 0 && range.most == 1;
    bool picks = step->update == OP_MIN || step->update == OP_MAX ||
                 (is_flag && (step->update == OP_AND || step->update == OP_OR));
    bool keeps_range = step->immediate >= COLLECTIVE_SHUFFLE ||
                       (step->immediate != COLLECTIVE_EXCLUSIVE_SCAN && picks);
    return value_of(executor_unknown(self, level, keeps_range ? range : term_range_of_width(width)),
                    width);
}

/* The sum of these amounts in this iteration, which a scan and a reduction share. NULL unless they
 * are counts, whose sum does not overflow or is assumed not to. */
static const summary_sum *sum_of(executor *self, symbolic operand, term_level level)
{
    term_store *terms = self->terms;
    summary *made = self->made;
    unsigned width = number_width(self->step->type);
    if (!operand.bits || operand.object || width < 32)
        return NULL;
    term amount = value_bits(self, operand, width), count = group_item_count(made, level);
    term counter = self->depth ? self->counters[self->depth - 1] : NO_TERM;
    for (size_t i = 0; i < made->sums.count; i++)
        if (made->sums.items[i].amount == amount && made->sums.items[i].level == level &&
            made->sums.items[i].counter == counter)
            return &made->sums.items[i];
    term_range range = term_range_of(terms, amount), whole = term_range_of_width(width);
    wide most = wide_times(range.most, term_range_of(terms, count).most);
    /* An open sum leaves room for what is added to it. */
    wide limit = made->request.run ? whole.most : whole.most / 2;
    if (range.least < 0 || range.most == 0 ||
        (most > limit && (made->request.run || range.most > UINT16_MAX)))
        return NULL;
    made->assumes |= most > limit ? ASSUMES_SMALL_INDICES : 0;
    range = (term_range){0, wide_min(most, limit)};
    summary_sum sum = {amount, executor_unknown(self, LEVEL_ITEM, range),
                       executor_unknown(self, level, range), level, counter};
    term through = term_add(terms, sum.before, amount);
    term is_last = term_equal(terms, term_shift(terms, group_position(made, level), 1), count);
    record_fact(self, sum.before,
                term_and(terms, term_at_most(terms, through, sum.total),
                         term_implies(terms, is_last, term_equal(terms, through, sum.total))));
    EXECUTOR_ADD(self, made->sums, sum);
    return terms->failed ? NULL : &made->sums.items[made->sums.count - 1];
}

/* The result's bits, or NO_TERM. */
static term known_result(executor *self, const state *at, term_level level, term source)
{
    term_store *terms = self->terms;
    const instruction *step = self->step;
    symbolic operand = at->registers[step->a];
    if (number_is_float(step->type) || !operand.bits || operand.object)
        return NO_TERM;
    if (source) {
        bool all_come = term_at(terms, path_since(self, at->way, self->loop_head))->level <= level;
        bool is_drawn = term_at(terms, operand.bits)->roles & ROLE_BIT(ROLE_TICKET) ||
                        self->made->sums.count > 0;
        return all_come && is_drawn
                   ? leader_view_of(self->made, source, level,
                                    value_bits(self, operand, number_width(step->type)))
                   : NO_TERM;
    }
    const summary_sum *sum = step->update == OP_ADD ? sum_of(self, operand, level) : NULL;
    if (!sum)
        return NO_TERM;
    return step->immediate == COLLECTIVE_REDUCE ? sum->total
           : step->immediate == COLLECTIVE_EXCLUSIVE_SCAN
               ? sum->before
               : term_add(terms, sum->before, sum->amount);
}

symbolic collective_result(executor *self, const state *at)
{
    term_store *terms = self->terms;
    const instruction *step = self->step;
    term_level level = group_level(self, step);
    symbolic operand = at->registers[step->a];
    bool takes = step->immediate >= COLLECTIVE_SHUFFLE,
         shuffles = step->immediate == COLLECTIVE_SHUFFLE;
    term source = takes ? value_signed(self, at->registers[step->b], WIDEST) : NO_TERM;
    /* Not all items need reach a shuffle, but they must be in the same iterations of its loops. */
    record_rendezvous(self, shuffles ? self->loop_head : at->way, level, NULL, 0);
    bool picks = takes || (step->immediate == COLLECTIVE_REDUCE && step->update != OP_ADD &&
                           step->update != OP_MULTIPLY && step->update != OP_XOR &&
                           step->update != OP_BOTH && step->update != OP_EITHER);
    term_level shared = takes ? (term_level)wide_max(level, term_at(terms, source)->level)
                        : step->immediate == COLLECTIVE_REDUCE ? level
                                                               : LEVEL_ITEM;
    bool is_own = picks && value_level(self, operand) <= level;
    term known = is_own ? NO_TERM : known_result(self, at, level, source);
    symbolic result = is_own  ? operand
                      : known ? value_of(known, number_width(step->type))
                              : unknown_result(self, operand, shared);
    result.is_open = operand.is_open;
    result.undefined = undefined_result(self, at, level, source);
    if (takes)
        result.undefined = term_or(terms, result.undefined, at->registers[step->b].undefined);
    term reaches = path_since(self, at->way, self->loop_head);
    if (shuffles && term_at(terms, reaches)->level > level)
        result.undefined =
            term_or(terms, result.undefined,
                    term_and(terms, record_mark(self, FINDING_UNDEFINED_VALUE, NO_INDEX, NO_INDEX),
                             holds_of_other(self, term_not(terms, reaches), level, source)));
    return result;
}
