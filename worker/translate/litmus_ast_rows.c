/* Finds the branches and loops in a column of labels and jumps. */
#include "worker/translate/litmus_ast.h"

enum { DEEPEST = 256 };

typedef struct {
    litmus_ast_thread *own;
    const row_step *rows;
    uint32_t count, depth;
    uint32_t *last_jump_back; /* to each row, or 0 */
    arena *mem;
    error_info *err;
} reader;

static bool add(reader *self, line_kind kind, const row_step *row, bool is_negated)
{
    litmus_ast_line line = {kind,
                            row->step,
                            kind <= LINE_ACCESS ? row->result : NO_INDEX,
                            {row->values[0], row->values[1]},
                            {kind == LINE_ACCESS ? row->object : NO_INDEX, {NO_INDEX}},
                            {NO_INDEX},
                            row->at};
    if (row->kind == ROW_GOTO)
        line.step.op = OP_EQUAL;
    if (is_negated)
        litmus_ast_negate(&line);
    return LIST_ADD(self->mem, self->own->lines, line) || error_no_memory(self->err);
}

static bool is_jump(const row_step *row)
{
    return row->kind == ROW_GOTO || row->kind == ROW_BRANCH;
}

/* Whether a jump lands on what runs next after the rows before `end`. */
static bool lands_at(const reader *self, const row_step *jump, uint32_t end)
{
    while (end < jump->target && self->rows[end].kind == ROW_LABEL)
        end++;
    return end == jump->target;
}

static bool read_block(reader *self, uint32_t start, uint32_t end);

static bool read_loop(reader *self, uint32_t head, uint32_t back)
{
    const row_step *last = &self->rows[back];
    uint32_t exit = back;
    for (uint32_t i = back; last->kind == ROW_GOTO && i > head; i--)
        if (is_jump(&self->rows[i]) && lands_at(self, &self->rows[i], back + 1))
            exit = i;
    return add(self, LINE_LOOP, last, false) && read_block(self, head + 1, exit) &&
           add(self, LINE_WHILE, &self->rows[exit], exit != back) &&
           read_block(self, exit + 1, back) && add(self, LINE_REPEAT, last, false);
}

/* Returns the row after the branch, or 0 on an error. */
static uint32_t read_branch(reader *self, uint32_t at, uint32_t end)
{
    const row_step *jump = &self->rows[at];
    uint32_t middle = lands_at(self, jump, end) ? end : jump->target;
    if (middle <= at || middle > end) {
        error_set(self->err, ERROR_UNSUPPORTED, jump->at,
                  "a jump that does not nest as an `if` or a `while` does cannot be translated");
        return 0;
    }
    const row_step *last = &self->rows[middle - 1];
    uint32_t after = last->kind == ROW_GOTO && lands_at(self, last, end) ? end : last->target;
    bool has_else = last != jump && last->kind == ROW_GOTO && after >= middle && after <= end;
    bool ok =
        add(self, LINE_IF, jump, true) && read_block(self, at + 1, middle - has_else) &&
        (!has_else || (add(self, LINE_ELSE, last, false) && read_block(self, middle, after))) &&
        add(self, LINE_END_IF, jump, false);
    return !ok ? 0 : has_else ? after : middle;
}

static bool read_block(reader *self, uint32_t start, uint32_t end)
{
    if (start < end && self->depth > DEEPEST)
        return error_set(self->err, ERROR_LIMIT, self->rows[start].at,
                         "jumps that nest more than %d deep cannot be translated", DEEPEST);
    self->depth++;
    bool ok = true;
    for (uint32_t i = start; ok && i < end;) {
        const row_step *row = &self->rows[i];
        uint32_t back = self->last_jump_back[i];
        if (back && back < end) {
            ok = read_loop(self, i, back);
            i = back + 1;
        } else if (is_jump(row)) {
            i = read_branch(self, i, end);
            ok = i != 0;
        } else {
            ok = row->kind == ROW_LABEL || add(self,
                                               row->kind == ROW_COMPUTE     ? LINE_SET
                                               : row->kind == ROW_ACCESS    ? LINE_ACCESS
                                               : row->step.op == OP_BARRIER ? LINE_BARRIER
                                                                            : LINE_FENCE,
                                               row, false);
            i++;
        }
    }
    self->depth--;
    return ok;
}

bool litmus_ast_add_rows(litmus_ast_thread *own, const row_thread *rows, arena *mem,
                         error_info *err)
{
    uint32_t count = (uint32_t)rows->steps.count;
    reader self = {own, rows->steps.items, count, 0, ARENA_NEW(mem, uint32_t, count + 1), mem, err};
    if (!self.last_jump_back)
        return error_no_memory(err);
    for (uint32_t i = 0; i < count; i++)
        if (is_jump(&self.rows[i]) && self.rows[i].target < i)
            self.last_jump_back[self.rows[i].target] = i;
    return read_block(&self, 0, count);
}
