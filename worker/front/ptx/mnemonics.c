/* Types, and the parts of an instruction's name. */
#include "worker/front/ptx/private.h"

/* ptx_bits_type relies on the first four. */
static const ptx_type types[] = {
    {"b8", KIND_BITS, 8, 1, TYPE_I8},
    {"b16", KIND_BITS, 16, 1, TYPE_I16},
    {"b32", KIND_BITS, 32, 1, TYPE_I32},
    {"b64", KIND_BITS, 64, 1, TYPE_I64},
    {"pred", KIND_PREDICATE, 8, 1, TYPE_I8},
    {"u8", KIND_UNSIGNED, 8, 1, TYPE_I8},
    {"u16", KIND_UNSIGNED, 16, 1, TYPE_I16},
    {"u32", KIND_UNSIGNED, 32, 1, TYPE_I32},
    {"u64", KIND_UNSIGNED, 64, 1, TYPE_I64},
    {"s8", KIND_SIGNED, 8, 1, TYPE_I8},
    {"s16", KIND_SIGNED, 16, 1, TYPE_I16},
    {"s32", KIND_SIGNED, 32, 1, TYPE_I32},
    {"s64", KIND_SIGNED, 64, 1, TYPE_I64},
    {"f16", KIND_FLOAT, 16, 1, TYPE_F16},
    {"f32", KIND_FLOAT, 32, 1, TYPE_F32},
    {"f64", KIND_FLOAT, 64, 1, TYPE_F64},
    {"f16x2", KIND_FLOAT, 32, 2, TYPE_I32},
    {"f32x2", KIND_FLOAT, 64, 2, TYPE_I64},
    {"bf16", KIND_BFLOAT, 16, 1, TYPE_I16},
    {"bf16x2", KIND_BFLOAT, 32, 2, TYPE_I32},
    {"u16x2", KIND_UNSIGNED, 32, 2, TYPE_I32},
    {"s16x2", KIND_SIGNED, 32, 2, TYPE_I32},
    {"tf32", KIND_OTHER_FLOAT, 32, 1, TYPE_I32},
    {"e4m3", KIND_OTHER_FLOAT, 8, 1, TYPE_I8},
    {"e5m2", KIND_OTHER_FLOAT, 8, 1, TYPE_I8},
    {"e4m3x2", KIND_OTHER_FLOAT, 16, 2, TYPE_I16},
    {"e5m2x2", KIND_OTHER_FLOAT, 16, 2, TYPE_I16},
    {"u4", KIND_UNSIGNED, 4, 1, TYPE_I8},
    {"s4", KIND_SIGNED, 4, 1, TYPE_I8},
    {"u2", KIND_UNSIGNED, 2, 1, TYPE_I8},
    {"s2", KIND_SIGNED, 2, 1, TYPE_I8},
    {"b1", KIND_BITS, 1, 1, TYPE_I8},
};

const ptx_type *ptx_type_named(const char *name)
{
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (strcmp(types[i].name, name) == 0)
            return &types[i];
    return NULL;
}

const ptx_type *ptx_bits_type(unsigned bits)
{
    return &types[number_integer_type(bits / 8) - TYPE_I8];
}

bool ptx_is_real(const ptx_type *type)
{
    return type->kind == KIND_FLOAT || type->kind == KIND_BFLOAT;
}

ptx_state_space ptx_space_named(const char *name)
{
    static const char *const spellings[STATE_COUNT] = {[STATE_GLOBAL] = "global",
                                                       [STATE_SHARED] = "shared shared::cta",
                                                       [STATE_LOCAL] = "local",
                                                       [STATE_CONSTANT] = "const",
                                                       [STATE_PARAMETER] =
                                                           "param param::entry param::func",
                                                       [STATE_REGISTER] = "reg"};
    for (ptx_state_space space = STATE_GLOBAL; space < STATE_COUNT; space++)
        if (ptx_is_among(name, spellings[space]))
            return space;
    return STATE_GENERIC;
}

static const ptx_rule *find_rule(const ptx_mnemonic *mnemonic)
{
    static const ptx_rule *const lists[] = {
        ptx_float_rules,      ptx_integer_rules,    ptx_bit_rules,    ptx_video_rules,
        ptx_comparison_rules, ptx_conversion_rules, ptx_memory_rules, ptx_atomic_rules,
        ptx_barrier_rules,    ptx_warp_rules,       ptx_matrix_rules, ptx_control_rules,
        ptx_texture_rules};
    bool is_real = mnemonic->type_count && ptx_is_real(mnemonic->types[0]);
    for (size_t i = is_real ? 0 : 1; i < sizeof lists / sizeof *lists; i++)
        for (const ptx_rule *rule = lists[i]; rule->name; rule++)
            if (strcmp(rule->name, mnemonic->name) == 0)
                return rule;
    return NULL;
}

static void add_suffix(ptx_mnemonic *made, const char *word)
{
    ptx_state_space space = ptx_space_named(word);
    if (ptx_type_named(word)) {
        made->types[made->type_count++] = ptx_type_named(word);
    } else if (strcmp(word, "b128") == 0) {
        made->types[made->type_count++] = ptx_bits_type(64);
        made->lanes = 2;
        made->is_b128 = true;
    } else if (ptx_is_among(word, "v2 v4 v8")) {
        made->lanes = (uint32_t)(word[1] - '0');
    } else if (space && space != STATE_REGISTER && !made->space) {
        made->space = space;
    } else {
        made->modifiers[made->modifier_count++] = word;
    }
}

const ptx_mnemonic *ptx_decode(ptx_reader *self, uint32_t name)
{
    ptx_name *known = &self->names.items[name];
    if (known->mnemonic)
        return known->mnemonic;
    ptx_mnemonic *made = PTX_NEW(self, ptx_mnemonic, 0);
    char *rest = ptx_copy_text(self, known->text, strlen(known->text));
    *made = (ptx_mnemonic){known->text, strsep(&rest, "."), .lanes = 1};
    for (int i = 0; rest; i++) {
        if (i == PTX_MAX_MODIFIERS)
            ptx_fail(self, ERROR_LIMIT, "an instruction has more than %d suffixes", i);
        add_suffix(made, strsep(&rest, "."));
    }
    made->rule = find_rule(made);
    known->mnemonic = made;
    return made;
}

bool ptx_is(const ptx_statement *statement, const char *name)
{
    return statement->mnemonic && strcmp(statement->mnemonic->name, name) == 0;
}

static int find_modifier(const ptx_mnemonic *mnemonic, const char *text, size_t length,
                         uint32_t skipped)
{
    for (uint32_t i = 0; i < mnemonic->modifier_count; i++) {
        const char *each = mnemonic->modifiers[i];
        if (!(skipped >> i & 1) && strncmp(each, text, length) == 0 && !each[length])
            return (int)i;
    }
    return -1;
}

bool ptx_has(const ptx_mnemonic *mnemonic, const char *modifier)
{
    return find_modifier(mnemonic, modifier, strlen(modifier), 0) >= 0;
}

int ptx_take_one(ptx_reader *self, const char *list)
{
    const ptx_mnemonic *mnemonic = self->statement->mnemonic;
    for (int place = 0; *list && self->taken + 1 != 1U << mnemonic->modifier_count; place++) {
        size_t length = strcspn(list, " ");
        int index = find_modifier(mnemonic, list, length, self->taken);
        if (index >= 0) {
            self->taken |= 1U << index;
            return place;
        }
        list += length + (list[length] == ' ');
    }
    return -1;
}

bool ptx_take(ptx_reader *self, const char *modifier)
{
    return ptx_take_one(self, modifier) >= 0;
}

int ptx_require_one(ptx_reader *self, const char *list)
{
    int place = ptx_take_one(self, list);
    if (place < 0)
        ptx_unsupported(self);
    return place;
}

void ptx_take_prefixed(ptx_reader *self, const char *prefix)
{
    const ptx_mnemonic *mnemonic = self->statement->mnemonic;
    for (uint32_t i = 0; i < mnemonic->modifier_count; i++)
        if (strncmp(mnemonic->modifiers[i], prefix, strlen(prefix)) == 0)
            self->taken |= 1U << i;
}

const ptx_type *ptx_type_at(ptx_reader *self, uint32_t index)
{
    const ptx_mnemonic *mnemonic = self->statement->mnemonic;
    if (index >= mnemonic->type_count || mnemonic->types[index]->bits < 8)
        ptx_unsupported(self);
    return mnemonic->types[index];
}

void ptx_unsupported(ptx_reader *self)
{
    ptx_fail(self, ERROR_UNSUPPORTED, "the instruction `%.200s` is not supported",
             self->statement->mnemonic->text);
}

void ptx_malformed(ptx_reader *self, const char *why)
{
    ptx_fail(self, ERROR_SYNTAX, "`%.200s` is malformed: %s", self->statement->mnemonic->text, why);
}
