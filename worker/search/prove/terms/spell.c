/* Terms as text. */
#include "common/base/bytes.h"
#include "worker/search/prove/terms/parts.h"

/* A term that shares its parts can have a text of exponential length, so that is cut. */
enum { LONGEST_TEXT = 1 << 14 };

static void spell(byte_buffer *out, const term_store *store, term made);

static void spell_magnitude(byte_buffer *out, wide value)
{
    value = wide_max(value, -value);
    if (value >= 10)
        spell_magnitude(out, value / 10);
    bytes_add_format(out, "%d", (int)(value % 10));
}

static void spell_sum(byte_buffer *out, const term_store *store, const term_node *node)
{
    for (uint32_t i = 0; i <= node->count; i++) {
        wide factor = i < node->count ? node->coefficients[i] : node->constant;
        if (factor == 0 && i > 0)
            return;
        bytes_add_text(out, i == 0 ? (factor < 0 ? "-" : "") : factor < 0 ? " - " : " + ");
        if (i == node->count || (factor != 1 && factor != -1)) {
            spell_magnitude(out, factor);
            bytes_add_text(out, i < node->count ? "*" : "");
        }
        if (i < node->count)
            spell(out, store, node->operands[i]);
    }
}

static void spell_list(byte_buffer *out, const term_store *store, const term_node *node,
                       const char *open, const char *between, const char *close)
{
    for (uint32_t i = 0; i < node->count; i++) {
        bytes_add_text(out, i ? between : open);
        spell(out, store, node->operands[i]);
    }
    bytes_add_text(out, node->count ? close : "");
}

static void spell(byte_buffer *out, const term_store *store, term made)
{
    static const char *const signs[][3] = {[TERM_PRODUCT] = {"", "*", ""},
                                           [TERM_APPLY] = {"(", ", ", ")"},
                                           [TERM_QUOTIENT] = {"div(", ", ", ")"},
                                           [TERM_REMAINDER] = {"mod(", ", ", ")"},
                                           [TERM_WRAP] = {"(", "", ")"},
                                           [TERM_POWER] = {"pow2(", "", ")"},
                                           [TERM_BITS_AND] = {"and(", ", ", ")"},
                                           [TERM_CHOICE] = {"if(", ", ", ")"},
                                           [TERM_AT_LEAST_ZERO] = {"", "", " >= 0"},
                                           [TERM_IS_ZERO] = {"", "", " == 0"},
                                           [TERM_NOT] = {"!(", "", ")"},
                                           [TERM_ALL] = {"[", " && ", "]"}};
    const term_node *node = term_at(store, made);
    if (out->size > LONGEST_TEXT || out->failed)
        return;
    if (made == TERM_TRUE || made == TERM_FALSE) {
        bytes_add_text(out, made == TERM_TRUE ? "true" : "false");
        return;
    }
    if (node->kind == TERM_SUM) {
        spell_sum(out, store, node);
        return;
    }
    if (node->kind == TERM_APPLY) {
        const term_symbol *symbol = term_symbol_of(store, made);
        if (symbol->name)
            bytes_add_text(out, symbol->name);
        else
            bytes_add_format(out, "v%u", symbol->original);
        if (symbol->copy)
            bytes_add_format(out, symbol->copy == 1 ? "'" : "'%u", symbol->copy);
    }
    if (node->kind == TERM_WRAP)
        bytes_add_format(out, "%s%c%u", node->detail & WRAP_NEAR ? "near_" : "",
                         node->detail & WRAP_UNSIGNED ? 'u' : 'i', node->detail & WRAP_WIDTH);
    spell_list(out, store, node, signs[node->kind][0], signs[node->kind][1], signs[node->kind][2]);
}

const char *term_spell(term_store *store, term made)
{
    byte_buffer out = {0};
    spell(&out, store, made);
    const char *text = bytes_move_to_arena(&out, store->mem).data;
    return text ? text : "";
}
