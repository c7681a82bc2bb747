/* Terms as another lane of the item's warp has them, and the lanes that a mask names. */
#include "worker/search/prove/summary/lanes.h"

#include "worker/search/prove/summary/leaders.h"

enum { MOST_LANES = 64, DEEPEST_MASK = 8 };

static const uint32_t IDS = ROLE_BIT(ROLE_LOCAL_ID) | ROLE_BIT(ROLE_LANE);

static term linear_id_of(summary *kernel, term lane)
{
    return term_add(kernel->terms,
                    term_scale(kernel->terms, kernel->sub_group_id, summary_sub_group_size(kernel)),
                    lane);
}

term lanes_exists(summary *kernel, term lane)
{
    term_store *terms = kernel->terms;
    const term all[] = {
        term_at_least_zero(terms, lane),
        term_less(terms, lane, term_number(terms, summary_sub_group_size(kernel))),
        term_less(terms, linear_id_of(kernel, lane), group_item_count(kernel, LEVEL_GROUP))};
    return term_all(terms, all, sizeof all / sizeof *all);
}

static void map_id(term_store *terms, term_map *map, term id, term value)
{
    if (!term_is_number(terms, id, NULL))
        term_map_set(terms, map, id, value);
}

static void map_ids(summary *kernel, term_map *map, term lane)
{
    term_store *terms = kernel->terms;
    term linear = linear_id_of(kernel, lane);
    uint32_t last = 2;
    while (last > 0 && kernel->local_size[last] == TERM_ONE)
        last--;
    for (uint32_t d = 0; d < last; d++) {
        map_id(terms, map, kernel->local_id[d],
               term_remainder(terms, linear, group_own_size(kernel, d)));
        linear = term_quotient(terms, linear, group_own_size(kernel, d));
    }
    map_id(terms, map, kernel->local_id[last], linear);
    map_id(terms, map, kernel->lane, lane);
}

static bool is_at_own_counters(const term_store *terms, const term_node *applied)
{
    for (uint32_t i = 0; i < applied->count; i++)
        if (term_at(terms, applied->operands[i])->kind != TERM_APPLY ||
            term_symbol_of(terms, applied->operands[i])->role != ROLE_COUNTER)
            return false;
    return true;
}

static term at_lane(term_store *terms, uint32_t function, const term_node *applied, term_map *map,
                    term lane)
{
    term_list operands = {0};
    for (uint32_t i = 0; i <= applied->count; i++) {
        term each = i == applied->count ? lane
                    : map               ? term_replace(terms, applied->operands[i], map, UINT32_MAX)
                                        : applied->operands[i];
        terms->failed |= !LIST_ADD(terms->mem, operands, each);
    }
    return term_apply(terms, function, operands.items, (uint32_t)operands.count);
}

/* The function of the lane that stands for a value of each lane's own. */
static uint32_t stand_in(summary *kernel, const term_node *applied)
{
    term_store *terms = kernel->terms;
    term_symbol *symbol = term_symbol_of(terms, applied->self);
    uint32_t known = term_map_get(&kernel->lane_functions, applied->detail + 1);
    if (known)
        return known - 1;
    uint32_t function = term_declare(
        terms, (term_symbol){ROLE_UNKNOWN, LEVEL_SUB_GROUP, symbol->range, .step = symbol->step});
    term_map_set(terms, &kernel->lane_functions, applied->detail + 1, function + 1);
    if (symbol->fact ? symbol->formal == applied->self : is_at_own_counters(terms, applied)) {
        term same =
            term_equal(terms, applied->self, at_lane(terms, function, applied, NULL, kernel->lane));
        symbol->fact = symbol->fact ? term_and(terms, symbol->fact, same) : same;
        symbol->formal = applied->self;
    }
    return function;
}

term lanes_view(summary *kernel, term made, term lane)
{
    term_store *terms = kernel->terms;
    if (lane == kernel->lane || term_at(terms, made)->level < LEVEL_ITEM)
        return made;
    term_map map = {0};
    term_list symbols = {0};
    map_ids(kernel, &map, lane);
    term_collect(terms, made, ~(IDS | ROLE_BIT(ROLE_MARK)), &(term_map){0}, &symbols);
    for (size_t i = 0; i < symbols.count && !terms->failed; i++) {
        const term_node *applied = term_at(terms, symbols.items[i]);
        if (term_symbol_of(terms, applied->self)->level == LEVEL_ITEM)
            term_map_set(terms, &map, applied->self,
                         at_lane(terms, stand_in(kernel, applied), applied, &map, lane));
    }
    return term_replace(terms, made, &map, UINT32_MAX);
}

/* Whether the lane's bit is set in a number. */
static term is_among(summary *kernel, uint64_t bits, term lane)
{
    term_store *terms = kernel->terms;
    uint32_t size = summary_sub_group_size(kernel);
    term any = TERM_FALSE;
    for (uint32_t first = 0, end; first < size; first = end + 1) {
        for (end = first; end < size && bits >> end & 1;)
            end++;
        if (end == first)
            continue;
        term from = first ? term_at_most(terms, term_number(terms, first), lane) : TERM_TRUE;
        term to = end < size ? term_less(terms, lane, term_number(terms, end)) : TERM_TRUE;
        any = term_or(terms, any, term_and(terms, from, to));
    }
    return any;
}

/* The mask of each lane. */
typedef struct {
    uint64_t of_lane[MOST_LANES];
    uint32_t count;
} mask_table;

/* False unless the lane alone decides the mask. */
static bool tabulate(summary *kernel, term mask, mask_table *table)
{
    term_store *terms = kernel->terms;
    term id = kernel->local_id[0];
    term others = term_subtract(terms, group_linear_id(kernel, false), id);
    table->count = summary_sub_group_size(kernel);
    for (uint32_t i = 0; i < table->count; i++) {
        term_map ids = {0};
        term lane = term_number(terms, i);
        wide bits = 0;
        map_id(terms, &ids, kernel->lane, lane);
        map_id(terms, &ids, id, term_subtract(terms, linear_id_of(kernel, lane), others));
        if (i == MOST_LANES || !term_is_number(terms, term_replace(terms, mask, &ids, IDS), &bits))
            return false;
        table->of_lane[i] = (uint64_t)bits;
    }
    return true;
}

/* The width of the aligned tiles that the masks are, or 0. Lanes that no group has do not count. */
static uint32_t tile_width(const summary *kernel, const mask_table *table)
{
    uint32_t width = (uint32_t)__builtin_popcountll(table->of_lane[0]);
    if (width == 0 || width & (width - 1))
        return 0;
    for (uint32_t i = 0; i <= term_range_of(kernel->terms, kernel->lane).most; i++)
        if (table->of_lane[i] != UINT64_MAX >> (MOST_LANES - width) << (i & -width))
            return 0;
    return width;
}

static mask_lanes of_table(summary *kernel, const mask_table *table, term lane)
{
    term_store *terms = kernel->terms;
    uint32_t width = tile_width(kernel, table);
    if (width) {
        term tile = term_quotient(terms, kernel->lane, term_number(terms, width));
        term other = term_quotient(terms, lane, term_number(terms, width));
        return width == table->count ? (mask_lanes){TERM_TRUE, TERM_ZERO}
                                     : (mask_lanes){term_equal(terms, tile, other), tile};
    }
    mask_lanes made = {TERM_FALSE, TERM_ZERO};
    for (uint32_t i = 0; i < table->count; i++) {
        uint64_t alike = 0;
        for (uint32_t k = 0; k < table->count; k++)
            alike |= (uint64_t)(table->of_lane[k] == table->of_lane[i]) << k;
        if ((uint32_t)__builtin_ctzll(alike) != i)
            continue;
        term has_it = is_among(kernel, alike, kernel->lane);
        made.key = term_add(terms, made.key, term_scale(terms, term_flag(terms, has_it), i));
        made.has = term_or(terms, made.has,
                           term_and(terms, has_it, is_among(kernel, table->of_lane[i], lane)));
    }
    return made;
}

const summary_vote *lanes_find_vote(const summary *kernel, term mask)
{
    for (size_t i = kernel->votes.count; i-- > 0;)
        if (kernel->votes.items[i].result == mask)
            return &kernel->votes.items[i];
    return NULL;
}

static mask_lanes of_mask(summary *kernel, term mask, term lane, int depth);

static mask_lanes of_vote(summary *kernel, const summary_vote *vote, term lane, int depth)
{
    term_store *terms = kernel->terms;
    term takes_part = vote->mask ? of_mask(kernel, vote->mask, lane, depth + 1).has
                                 : lanes_view(kernel, vote->guard, lane);
    term value = lanes_view(kernel, vote->operand, lane);
    term counts =
        vote->step->immediate == COLLECTIVE_MATCH ? term_equal(terms, value, vote->operand) : value;
    return (mask_lanes){term_and(terms, takes_part, counts), vote->result};
}

static mask_lanes of_mask(summary *kernel, term mask, term lane, int depth)
{
    term_store *terms = kernel->terms;
    const summary_vote *vote = lanes_find_vote(kernel, mask);
    const term_node *node = term_at(terms, mask);
    mask_table table = {0};
    if (tabulate(kernel, mask, &table))
        return of_table(kernel, &table, lane);
    if (vote && vote->step->meeting != MEETING_OPPORTUNISTIC && depth < DEEPEST_MASK)
        return of_vote(kernel, vote, lane, depth);
    if (node->kind == TERM_CHOICE && depth < DEEPEST_MASK) {
        term test = node->operands[0];
        term then = of_mask(kernel, node->operands[1], lane, depth + 1).has;
        term otherwise = of_mask(kernel, node->operands[2], lane, depth + 1).has;
        return (mask_lanes){term_or(terms, term_and(terms, test, then),
                                    term_and(terms, term_not(terms, test), otherwise)),
                            mask};
    }
    term bit = term_bits_and(terms, term_quotient(terms, mask, term_power(terms, lane)), TERM_ONE);
    return (mask_lanes){term_less(terms, TERM_ZERO, bit), mask};
}

mask_lanes lanes_of_mask(summary *kernel, term mask, term lane)
{
    return of_mask(kernel, mask, lane, 0);
}
