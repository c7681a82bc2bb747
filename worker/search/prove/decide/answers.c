/* Earlier answers, by the structure of their conditions. A collision would be a wrong proof, so the
 * key is a cryptographic hash. */
#include "worker/search/prove/decide/query.h"

#include <sodium.h>

/* Past this many, an answer is no longer kept. */
enum { MOST_ANSWERS = 1 << 17, NODES_PER_WORK = 4 };

typedef struct {
    crypto_generichash_state state;
    uint8_t waiting[1024];
    size_t used;
} hasher;

static void flush(hasher *self)
{
    crypto_generichash_update(&self->state, self->waiting, self->used);
    self->used = 0;
}

/* Seven bits to a byte, so that the many small numbers are quick to hash. */
static void add_number(hasher *self, wide value)
{
    if (self->used + 2 * sizeof value > sizeof self->waiting)
        flush(self);
    unsigned __int128 bits = (unsigned __int128)wide_magnitude(value) << 1 | (value < 0);
    for (; bits > 0x7f; bits >>= 7)
        self->waiting[self->used++] = (uint8_t)bits | 0x80;
    self->waiting[self->used++] = (uint8_t)bits;
}

static void add_bytes(hasher *self, const void *bytes, size_t size)
{
    add_number(self, size);
    if (size == 0)
        return;
    flush(self);
    crypto_generichash_update(&self->state, bytes, size);
}

static void add_symbol(hasher *self, const term_symbol *symbol)
{
    const wide traits[] = {symbol->role, symbol->level, symbol->range.least, symbol->range.most,
                           symbol->table ? symbol->size : 0};
    for (size_t i = 0; i < sizeof traits / sizeof *traits; i++)
        add_number(self, traits[i]);
    add_bytes(self, symbol->table, symbol->table ? symbol->table_size : 0);
    add_bytes(self, symbol->step, symbol->role == ROLE_FUNCTION ? sizeof *symbol->step : 0);
}

answer_key answers_key(query *self, const flat_term *flat, const term_range *limits)
{
    answer_key key;
    hasher hash = {0};
    term_map symbols = {0};
    crypto_generichash_init(&hash.state, NULL, 0, sizeof key.bytes);
    add_number(&hash, limits != NULL);
    for (size_t i = 0; i < flat->nodes.count; i++) {
        const term_node *node = flat->nodes.items[i].node;
        add_number(&hash, (wide)node->count << 4 | node->kind);
        for (uint32_t j = 0; j < node->count; j++) {
            add_number(&hash, i - flat->nodes.items[i].operands[j]);
            if (node->kind == TERM_SUM)
                add_number(&hash, node->coefficients[j]);
        }
        if (node->kind != TERM_APPLY) {
            add_number(&hash, node->kind == TERM_SUM ? node->constant : node->detail);
            continue;
        }
        term first_use = term_map_get(&symbols, node->detail + 1);
        add_number(&hash, first_use);
        if (!first_use) {
            term_map_set(self->store, &symbols, node->detail + 1, (term)i + 1);
            add_symbol(&hash, term_symbol_of(flat->store, node->self));
        }
        add_number(&hash, limits ? limits[i].least : 0);
        add_number(&hash, limits ? limits[i].most : 0);
    }
    flush(&hash);
    crypto_generichash_final(&hash.state, key.bytes, sizeof key.bytes);
    self->owner->work += 1 + flat->nodes.count / NODES_PER_WORK;
    return key;
}

bool answers_find(const decider *owner, answer_key key, flat_term *flat, decision *answer)
{
    uint32_t index = index_map_find(&owner->keys, &key, sizeof key);
    if (index >= owner->answers.count)
        return false;
    *answer = owner->answers.items[index].answer;
    const wide *values = owner->answers.items[index].values;
    for (size_t i = 0; values && i < flat->nodes.count; i++)
        if (flat->nodes.items[i].node->kind == TERM_APPLY)
            flat->nodes.items[i].value = *values++;
    return true;
}

void answers_keep(query *self, answer_key key, const flat_term *flat, decision answer)
{
    decider *owner = self->owner;
    if (self->store->failed || owner->answers.count >= MOST_ANSWERS)
        return;
    size_t count = 0;
    for (size_t i = 0; i < flat->nodes.count; i++)
        count += flat->nodes.items[i].node->kind == TERM_APPLY;
    wide *values = answer == DECISION_POSSIBLE ? ARENA_NEW(owner->mem, wide, count + 1) : NULL;
    if (answer == DECISION_POSSIBLE && !values)
        return;
    for (size_t i = 0, kept = 0; values && i < flat->nodes.count; i++)
        if (flat->nodes.items[i].node->kind == TERM_APPLY)
            values[kept++] = flat->nodes.items[i].value;
    size_t index = owner->answers.count;
    if (LIST_ADD(owner->mem, owner->answers, (remembered_answer){answer, values}) &&
        index_map_add(&owner->keys, owner->mem, &key, sizeof key) != index)
        owner->answers.count = index;
}
