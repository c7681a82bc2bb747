/* Walks over terms, to replace or to find their parts. */
#include "worker/search/prove/terms/parts.h"

#include <assert.h>

term term_rebuild(term_store *store, term made, const term *operands)
{
    const term_node *node = term_at(store, made);
    switch ((term_kind)node->kind) {
    case TERM_SUM: {
        sum_builder sum = sum_begin(store);
        sum.constant = node->constant;
        for (uint32_t i = 0; i < node->count; i++)
            sum_add(&sum, operands[i], node->coefficients[i]);
        return sum_end(&sum);
    }
    case TERM_PRODUCT:
        made = operands[0];
        for (uint32_t i = 1; i < node->count; i++)
            made = term_multiply(store, made, operands[i]);
        return made;
    case TERM_APPLY:
        return term_apply(store, node->detail, operands, node->count);
    case TERM_QUOTIENT:
        return term_quotient(store, operands[0], operands[1]);
    case TERM_REMAINDER:
        return term_remainder(store, operands[0], operands[1]);
    case TERM_WRAP:
        return term_wrap(store, operands[0], node->detail);
    case TERM_POWER:
        return term_power(store, operands[0]);
    case TERM_BITS_AND:
        return term_bits_and(store, operands[0], operands[1]);
    case TERM_CHOICE:
        return term_choice(store, operands[0], operands[1], operands[2]);
    case TERM_AT_LEAST_ZERO:
        return term_at_least_zero(store, operands[0]);
    case TERM_IS_ZERO:
        return term_is_zero(store, operands[0]);
    case TERM_NOT:
        return term_not(store, operands[0]);
    case TERM_ALL:
        break;
    }
    return term_all(store, operands, node->count);
}

typedef struct {
    term_store *store;
    term_map *memo;
    uint32_t roles;
    /* If `copy` is not 0, counters and the symbols finer than `shared` become copies. */
    term_level shared;
    uint32_t copy;
} rewriting;

static term rewrite(const rewriting *how, term made)
{
    term_store *store = how->store;
    const term_node *node = term_at(store, made);
    if (!(node->roles & how->roles) && (!how->copy || node->level <= how->shared))
        return made;
    term known = term_map_get(how->memo, made);
    if (known)
        return known;
    term few[FEW_TERMS] = {0}, *operands = term_room(store, few, node->count);
    if (!operands)
        return made;
    bool changes = false;
    for (uint32_t i = 0; i < node->count; i++) {
        operands[i] = rewrite(how, node->operands[i]);
        changes |= operands[i] != node->operands[i];
    }
    const term_symbol *symbol = node->kind == TERM_APPLY ? term_symbol_of(store, made) : NULL;
    if (how->copy && symbol && (symbol->role == ROLE_COUNTER || symbol->level > how->shared))
        known = term_apply(store, term_copy_symbol(store, node->detail, how->copy), operands,
                           node->count);
    else
        known = changes ? term_rebuild(store, made, operands) : made;
    term_map_set(store, how->memo, made, known);
    return known;
}

term term_replace(term_store *store, term made, term_map *map, uint32_t roles)
{
    return rewrite(&(rewriting){store, map, roles}, made);
}

term term_substitute(term_store *store, term made, term atom, term replacement)
{
    uint32_t roles = term_at(store, atom)->roles;
    if ((term_at(store, made)->roles & roles) != roles)
        return made;
    term_map map = {0};
    term_map_set(store, &map, atom, replacement);
    if (term_at(store, atom)->kind == TERM_APPLY)
        roles = ROLE_BIT(term_symbol_of(store, atom)->role);
    return term_replace(store, made, &map, roles);
}

term term_for_copy(term_store *store, term made, term_level shared, uint32_t copy, term_map *memo)
{
    assert(copy > 0);
    return rewrite(&(rewriting){store, memo, ROLE_BIT(ROLE_COUNTER), shared, copy}, made);
}

void term_collect(term_store *store, term made, uint32_t roles, term_map *seen, term_list *found)
{
    const term_node *node = term_at(store, made);
    if (!(node->roles & roles) || term_map_get(seen, made) || store->failed)
        return;
    term_map_set(store, seen, made, made);
    for (uint32_t i = 0; i < node->count; i++)
        term_collect(store, node->operands[i], roles, seen, found);
    if (node->kind == TERM_APPLY && ROLE_BIT(term_symbol_of(store, made)->role) & roles)
        store->failed |= !LIST_ADD(store->mem, *found, made);
}

/* A term is made after its parts, so it has a higher number than they have. */
static bool contains(term_store *store, term made, const term_node *atom, term_map *seen)
{
    const term_node *node = term_at(store, made);
    if (made <= atom->self || (node->roles & atom->roles) != atom->roles || store->failed)
        return made == atom->self;
    if (node->depth > 2) {
        if (term_map_get(seen, made))
            return false;
        term_map_set(store, seen, made, made);
    }
    for (uint32_t i = 0; i < node->count; i++)
        if (contains(store, node->operands[i], atom, seen))
            return true;
    return false;
}

bool term_contains(term_store *store, term made, term atom)
{
    return contains(store, made, term_at(store, atom), &(term_map){0});
}
