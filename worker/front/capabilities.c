#include "worker/front/capabilities.h"

#include <string.h>

typedef struct {
    LIST(const char *) names;
    arena *report;
    bool failed;
} needs;

static void need(needs *self, const char *kind, const char *name)
{
    size_t size = strlen(kind) + strlen(name) + 1;
    char *text = arena_alloc(self->report, size, 1);
    if (text)
        memcpy(stpcpy(text, kind), name, strlen(name) + 1);
    self->failed |= !text || !LIST_ADD(self->report, self->names, text);
}

static bool finish(needs *self, check_result *result, const program *code, bool *const *is_reached)
{
    unsigned orders = 0, scopes = 0;
    for (size_t f = 0; f < code->functions.count; f++) {
        const program_function *body = &code->functions.items[f];
        for (uint32_t i = 0; (!is_reached || is_reached[f]) && i < body->length; i++) {
            const instruction *step = &body->code[i];
            if (!opcode_has(step->op, OPCODE_ORDERED) || !step->order)
                continue;
            orders |= 1U << step->order | (step->op == OP_COMPARE_EXCHANGE) << step->failure_order;
            scopes |= 1U << (step->tags & TAG_QUEUE_FAMILY ? SCOPE_COUNT : step->scope);
        }
    }
    for (int order = ORDER_RELAXED; order < ORDER_COUNT; order++)
        if (orders >> order & 1)
            need(self, "order:", program_order_name(order));
    for (int scope = SCOPE_WORK_ITEM; scope <= SCOPE_COUNT; scope++)
        if (scopes >> scope & 1 && (code->has_placement || is_reached))
            need(self, "scope:",
                 scope < SCOPE_COUNT ? program_scope_name(scope) : CAPABILITY_QUEUE_FAMILY);
    result->capabilities = self->names.items;
    result->capability_count = self->names.count;
    return !self->failed;
}

bool capabilities_note_litmus(check_result *result, const litmus_test *test, arena *report)
{
    needs self = {.report = report};
    need(&self, "dialect:", litmus_dialect_name(test->dialect));
    return finish(&self, result, &test->code, NULL);
}

bool capabilities_note_kernel(check_result *result, const kernel_module *module,
                              bool *const *is_reached, arena *report)
{
    needs self = {.report = report};
    for (size_t i = 0; i < module->declared.count; i++)
        need(&self, "", module->declared.items[i]);
    return finish(&self, result, &module->code, is_reached);
}
