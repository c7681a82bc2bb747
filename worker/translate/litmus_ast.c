/* Recovers the statements of an OPENCL or C test from its bytecode, which nests as they do. */
#include "worker/translate/litmus_ast.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>

typedef struct {
    litmus_ast_thread *own;
    const program *code;
    const instruction *steps;
    litmus_ast_place *known; /* for each temporary, the place or, as an index, the value in it */
    arena *mem;
    error_info *err;
} reader;

static const row_value ZERO = {NO_INDEX};

void litmus_ast_negate(litmus_ast_line *comparison)
{
    opcode op = comparison->step.op;
    assert(op == OP_EQUAL || op == OP_NOT_EQUAL || op == OP_LESS || op == OP_LESS_EQUAL);
    comparison->step.op = op == OP_EQUAL       ? OP_NOT_EQUAL
                          : op == OP_NOT_EQUAL ? OP_EQUAL
                          : op == OP_LESS      ? OP_LESS_EQUAL
                                               : OP_LESS;
    if (op == OP_LESS || op == OP_LESS_EQUAL) {
        row_value first = comparison->values[0];
        comparison->values[0] = comparison->values[1];
        comparison->values[1] = first;
    }
}

static row_value value_of(const reader *self, uint32_t reg)
{
    return self->own->names[reg] ? (row_value){reg} : self->known[reg].index;
}

static litmus_ast_line line_for(const reader *self, line_kind kind, const instruction *step)
{
    return (litmus_ast_line){kind,
                             *step,
                             NO_INDEX,
                             {ZERO, ZERO},
                             {NO_INDEX},
                             {NO_INDEX},
                             program_position(self->code, step)};
}

static bool add(reader *self, litmus_ast_line line)
{
    if (line.result != NO_INDEX)
        self->known[line.result] = (litmus_ast_place){NO_INDEX, {line.result}};
    return LIST_ADD(self->mem, self->own->lines, line) || error_no_memory(self->err);
}

/* The last line, if it gave this temporary its value. A temporary is used only once. */
static litmus_ast_line *maker_of(const reader *self, row_value value)
{
    size_t count = self->own->lines.count;
    litmus_ast_line *last = count ? &self->own->lines.items[count - 1] : NULL;
    return last && value.reg != NO_INDEX && !self->own->names[value.reg] &&
                   last->result == value.reg
               ? last
               : NULL;
}

static bool read_test(reader *self, line_kind kind, const instruction *jump)
{
    litmus_ast_line line = line_for(self, kind, jump);
    line.step.op = OP_NOT_EQUAL;
    line.values[0] = value_of(self, jump->a);
    litmus_ast_line *maker = maker_of(self, line.values[0]);
    if (!maker || maker->kind != LINE_SET || !opcode_has(maker->step.op, OPCODE_COMPARES))
        return add(self, line);
    maker->kind = kind;
    maker->result = NO_INDEX;
    return true;
}

static bool read_offset(reader *self, const instruction *step)
{
    litmus_ast_place place = self->known[step->a];
    row_value by = value_of(self, step->b);
    opcode op = step->immediate > 0 ? OP_ADD : OP_SUBTRACT;
    if (op == OP_ADD && place.index.reg == NO_INDEX && place.index.constant == 0) {
        place.index = by;
    } else {
        litmus_ast_line sum = line_for(self, LINE_SET, step);
        sum.step.op = op;
        sum.result = step->result;
        sum.values[0] = place.index;
        sum.values[1] = by;
        place.index = (row_value){step->result};
        if (!add(self, sum))
            return false;
    }
    self->known[step->result] = place;
    return true;
}

static bool read_assignment(reader *self, const instruction *step)
{
    litmus_ast_line line = line_for(self, LINE_SET, step);
    line.step.op = OP_MOVE;
    line.result = step->result;
    line.values[0] =
        step->op == OP_CONSTANT ? (row_value){NO_INDEX, step->immediate} : value_of(self, step->a);
    if (!self->own->names[step->result]) {
        self->known[step->result] = (litmus_ast_place){NO_INDEX, line.values[0]};
        return true;
    }
    litmus_ast_line *maker = maker_of(self, line.values[0]);
    if (maker)
        maker->result = step->result;
    return maker || add(self, line);
}

static bool read_access(reader *self, const instruction *step)
{
    litmus_ast_line line = line_for(self, LINE_ACCESS, step);
    line.place = self->known[step->a];
    assert(line.place.object < self->code->objects.count);
    line.result = step->op == OP_STORE ? NO_INDEX : step->result;
    if (step->op == OP_COMPARE_EXCHANGE) {
        line.expected = self->known[step[-1].a];
        line.values[1] = value_of(self, step->c);
        line.result++;
    } else if (step->op != OP_LOAD) {
        line.values[0] = value_of(self, step->b);
    }
    return add(self, line);
}

static bool read_simple(reader *self, const instruction *step)
{
    litmus_ast_line line = line_for(self, LINE_SET, step);
    if (step->op == OP_ADDRESS)
        self->known[step->result] = (litmus_ast_place){(uint32_t)step->immediate, ZERO};
    else if (step->op == OP_OFFSET)
        return read_offset(self, step);
    else if (step->op == OP_CONSTANT || step->op == OP_MOVE)
        return read_assignment(self, step);
    else if (opcode_has(step->op, OPCODE_ACCESS))
        return read_access(self, step);
    else if (step->op == OP_FENCE || step->op == OP_BARRIER)
        return add(self, line_for(self, step->op == OP_FENCE ? LINE_FENCE : LINE_BARRIER, step));
    else if (step->op == OP_LOOP_ENTER || step->op == OP_LOOP_REPEAT)
        return add(self, line_for(self, step->op == OP_LOOP_ENTER ? LINE_LOOP : LINE_REPEAT, step));
    if (!opcode_has(step->op, OPCODE_BINARY))
        return true;
    line.result = step->result;
    line.values[0] = value_of(self, step->a);
    line.values[1] = value_of(self, step->b);
    return add(self, line);
}

static bool read_block(reader *self, uint32_t start, uint32_t end)
{
    /* A compare-exchange reads `expected` before it, and has a branch that writes it after. */
    enum { EXCHANGE_LENGTH = 5 };
    bool ok = true;
    for (uint32_t i = start; ok && i < end;) {
        const instruction *step = &self->steps[i++];
        if (i < end && step[1].op == OP_COMPARE_EXCHANGE) {
            assert(i - 1 + EXCHANGE_LENGTH <= end);
            ok = read_access(self, step + 1);
            i += EXCHANGE_LENGTH - 1;
        } else if (step->op != OP_JUMP_IF_ZERO) {
            ok = read_simple(self, step);
        } else if (step[1].op == OP_LOOP_BODY) {
            ok = read_test(self, LINE_WHILE, step);
        } else {
            uint32_t target = (uint32_t)step->immediate;
            const instruction *last = &self->steps[target - 1];
            bool has_else =
                last->op == OP_JUMP && last->line == step->line && last->column == step->column;
            ok = read_test(self, LINE_IF, step) && read_block(self, i, target - has_else) &&
                 (!has_else || (add(self, line_for(self, LINE_ELSE, step)) &&
                                read_block(self, target, (uint32_t)last->immediate))) &&
                 add(self, line_for(self, LINE_END_IF, step));
            i = has_else ? (uint32_t)last->immediate : target;
        }
    }
    return ok;
}

/* The underscores that must follow `t` in the prefix, so that it cannot clash with this name. */
static size_t underscores_past(const char *name, size_t so_far)
{
    size_t count = name && name[0] == 't' ? strspn(name + 1, "_") : 0;
    return name && name[0] == 't' && isdigit((unsigned char)name[1 + count]) && count >= so_far
               ? count + 1
               : so_far;
}

bool litmus_ast_make(litmus_ast *made, const litmus_test *test, const source_text *source,
                     arena *mem, error_info *err)
{
    const program *code = &test->code;
    *made = (litmus_ast){test, source, ARENA_NEW(mem, litmus_ast_thread, code->threads.count)};
    size_t underscores = 0;
    for (uint32_t t = 0; made->threads && t < code->threads.count; t++) {
        const program_function *body = &code->functions.items[t];
        litmus_ast_thread *own = &made->threads[t];
        own->names = litmus_register_names(test, t, mem);
        own->register_count = body->register_count;
        reader self = {own,        code,
                       body->code, ARENA_NEW(mem, litmus_ast_place, body->register_count),
                       mem,        err};
        if (!own->names || !self.known)
            return error_no_memory(err);
        if (!read_block(&self, 0, test->rows ? test->rows[t].initial_count : body->length) ||
            (test->rows && !litmus_ast_add_rows(own, &test->rows[t], mem, err)))
            return false;
        for (uint32_t i = 0; i < own->register_count; i++)
            underscores = underscores_past(own->names[i], underscores);
    }
    for (size_t i = 0; i < code->objects.count; i++)
        underscores = underscores_past(code->objects.items[i].name, underscores);
    char *prefix = ARENA_NEW(mem, char, underscores + 2);
    if (!prefix || !made->threads)
        return error_no_memory(err);
    memset(prefix, '_', underscores + 1);
    prefix[0] = 't';
    made->free_prefix = prefix;
    return true;
}
