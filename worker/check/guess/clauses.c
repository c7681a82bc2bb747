#include "worker/check/guess/clauses.h"

#include "worker/ir/contract/evaluate.h"

#include <string.h>

bool clauses_allow(const binding *bound, launch_sizes sizes)
{
    bool *is_known = ARENA_NEW(bound->request.mem, bool, bound->parameter_count);
    for (size_t i = 0; is_known && i < bound->parameter_count; i++)
        is_known[i] = bound->parameters[i].is_stated && bound->parameters[i].alias_of == NO_INDEX &&
                      bound->spans.count == 0;
    launch known = bound->base;
    known.sizes = sizes;
    if (bound->global.dimensions)
        memcpy(known.sizes.global, bound->global.sizes, sizeof sizes.global);
    if (bound->local.dimensions)
        memcpy(known.sizes.local, bound->local.sizes, sizeof sizes.local);
    error_info broken;
    return !is_known ||
           contract_check(&(contract_inputs){&known, is_known}, bound->requires.items,
                          bound->requires.count, bound->request.mem, &broken) ||
           broken.code != ERROR_CONTRACT;
}

static bool mentions(const contract_node *node, contract_operator op, uint32_t parameter)
{
    return node && ((node->op == op && node->parameter == parameter) ||
                    mentions(node->left, op, parameter) || mentions(node->right, op, parameter));
}

bool clauses_mention(const contract *clauses, contract_operator op, uint32_t parameter)
{
    for (size_t i = 0; i < clauses->count; i++)
        if (mentions(clauses->items[i].condition, op, parameter))
            return true;
    return false;
}

static int64_t raise_to_bound(const contract_node *node, uint32_t parameter, int64_t least)
{
    if (node->op == CONTRACT_AND)
        return raise_to_bound(node->right, parameter, raise_to_bound(node->left, parameter, least));
    if (node->op < CONTRACT_EQUAL || node->op > CONTRACT_GREATER_EQUAL)
        return least;
    bool is_swapped = node->op == CONTRACT_LESS || node->op == CONTRACT_LESS_EQUAL;
    const contract_node *element = is_swapped ? node->right : node->left;
    const contract_node *bound = is_swapped ? node->left : node->right;
    if (element->op != CONTRACT_EACH || element->parameter != parameter ||
        bound->op != CONTRACT_NUMBER || bound->number < least || bound->number >= INT64_MAX)
        return least;
    if (node->op == CONTRACT_NOT_EQUAL)
        return least + (bound->number == least);
    return (int64_t)bound->number + (node->op == CONTRACT_LESS || node->op == CONTRACT_GREATER);
}

int64_t clauses_least_element(const contract *clauses, uint32_t parameter, int64_t least)
{
    for (size_t i = 0; i < clauses->count; i++)
        least = raise_to_bound(clauses->items[i].condition, parameter, least);
    return least;
}
