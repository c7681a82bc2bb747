/* Lowers the `asm` statements of a function. Each operand becomes a register with a name that no
 * program would choose, or is pasted in if it is a constant, as a compiler would. */
#include "worker/front/ptx/private.h"

#include <ctype.h>
#include <stdlib.h>

struct ptx_scope {
    ptx_reader reader;
    uint32_t statement_count;
};

typedef LIST(char) text_buffer;

static void append(ptx_reader *self, text_buffer *out, const char *text)
{
    for (; *text; text++)
        PTX_ADD(self, *out, *text);
}

static const char *spell_constant(ptx_reader *self, const ptx_operand *operand)
{
    int64_t bits = 0;
    bool is_constant = !operand->is_output && operand->type <= TYPE_I64 &&
                       ir_is_constant(self->ir, operand->reg, &bits);
    return is_constant ? PTX_FORMAT(self, "%lld", (long long)bits) : NULL;
}

static const char *bind_operand(ptx_reader *self, const ptx_operand *operand, size_t index)
{
    static const char *const types[] = {
        [TYPE_I8] = "pred", [TYPE_I16] = "b16",     [TYPE_I32] = "b32",
        [TYPE_I64] = "b64", [TYPE_INTEGER] = "b64", [TYPE_POINTER] = "b64",
        [TYPE_F16] = "b16", [TYPE_F32] = "f32",     [TYPE_F64] = "f64"};
    const char *name = PTX_FORMAT(self, "%%$operand%zu$%zu$", index, self->bindings.count);
    const ptx_type *type = ptx_type_named(types[operand->type]);
    ptx_bind(self, (ptx_binding){ptx_intern(self, name, strlen(name)), .variable = NO_INDEX,
                                 .type = type, .lanes = 1});
    self->open_bindings.count--; /* It outlasts any braces that the statement closes. */
    uint32_t reg = ptx_resolve(self, (ptx_token){PTX_WORD, name, strlen(name)}).index;
    /* The text may write an input, which must not change the caller's register. */
    self->registers.items[reg].number =
        operand->is_output ? operand->reg
                           : ir_binary(self->ir, OP_MOVE, operand->type, operand->reg, 0);
    return name;
}

/* Replaces `$0`, `${0}`, `${0:r}`, `${:uid}`, `$$`, and the escapes of `{`, `|` and `}`. */
static text_buffer substitute(ptx_scope *scope, const char *text, const ptx_operand *operands,
                              size_t count)
{
    static const char escaped[] = "$(|)", plain[] = "${|}", unique[] = "${:uid}";
    ptx_reader *self = &scope->reader;
    const char **spelt = PTX_NEW(self, const char *, count);
    text_buffer out = {0};
    for (const char *at = text; *at; at++) {
        bool has_braces = at[0] == '$' && at[1] == '{';
        if (at[0] != '$' || (at[1] && strchr(escaped, at[1]))) {
            const char *byte = at[0] == '$' ? &plain[strchr(escaped, *++at) - escaped] : at;
            PTX_ADD(self, out, *byte);
        } else if (strncmp(at, unique, strlen(unique)) == 0) {
            append(self, &out, PTX_FORMAT(self, "%u", scope->statement_count));
            at += strlen(unique) - 1;
        } else {
            char *end;
            unsigned long index = strtoul(at + 1 + has_braces, &end, 10);
            if (!isdigit((unsigned char)at[1 + has_braces]) || index >= count ||
                (has_braces && !strchr(end, '}')))
                ptx_fail(self, ERROR_SYNTAX, "a `$` names no operand");
            at = has_braces ? strchr(end, '}') : end - 1;
            /* Only a register can have a selector, as `.b0`. */
            const char *literal = at[1] == '.' ? NULL : spell_constant(self, &operands[index]);
            if (!literal && !spelt[index])
                spelt[index] = bind_operand(self, &operands[index], index);
            append(self, &out, literal ? literal : spelt[index]);
        }
    }
    append(self, &out, "\n");
    return out;
}

/* A register that a statement mentions first has no value yet. */
static void clear_registers(ptx_reader *self, size_t first)
{
    for (size_t i = first; i < self->registers.count; i++)
        if (self->registers.items[i].number == NO_INDEX)
            ir_move(self->ir, TYPE_I64, ptx_register_number(self, (uint32_t)i),
                    ir_undefined(self->ir));
}

void ptx_lower_inline(ir_builder *ir, ptx_scope **scope, const char *text,
                      const ptx_operand *operands, size_t count)
{
    if (!*scope) {
        *scope = IR_NEW(ir, ptx_scope, 0);
        ptx_start(&(*scope)->reader, ir);
    }
    ptx_reader *self = &(*scope)->reader;
    self->ir = ir;
    self->statements.count = 0;
    (*scope)->statement_count++;
    size_t first_register = self->registers.count;
    text_buffer whole = substitute(*scope, text, operands, count);
    ptx_scan(self, whole.items, whole.count);
    while (self->next.kind != PTX_END)
        ptx_parse_statement(self);
    clear_registers(self, first_register);
    for (size_t i = 0; i < self->statements.count; i++)
        ptx_lower_statement(self, &self->statements.items[i]);
}
