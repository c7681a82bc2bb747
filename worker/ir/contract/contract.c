#include "worker/ir/contract/contract.h"

bool contract_equal(const contract_node *a, const contract_node *b)
{
    if (a == b || !a || !b)
        return a == b;
    return a->op == b->op && a->number == b->number && a->parameter == b->parameter &&
           a->offset == b->offset && (a->op != CONTRACT_SCALAR || a->type == b->type) &&
           contract_equal(a->left, b->left) && contract_equal(a->right, b->right);
}

const contract_node *contract_find(const contract_node *node, contract_operator op)
{
    if (!node || node->op == op)
        return node;
    const contract_node *found = contract_find(node->left, op);
    return found ? found : contract_find(node->right, op);
}
