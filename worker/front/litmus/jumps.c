/* Turns a column of rows into bytecode. A label that a later row jumps to heads a loop, which ends
 * at the last such row, or with a loop that starts inside it. A jump then leaves and enters loops
 * on its way, so that the marks nest however the jumps cross. */
#include "worker/front/litmus/parser.h"

#include <assert.h>

typedef struct {
    uint32_t loop_end; /* if it heads a loop, that loop's last row; else 0 */
    uint32_t loop;     /* the head of the innermost loop around it, or NO_INDEX */
    uint32_t outer;    /* for a head, the head of the next loop outwards */
    uint32_t address;
} row_place;

typedef struct {
    litmus_parser *p;
    const row_step *rows;
    row_place *places;
    LIST(uint32_t) jumps; /* whose `immediate` is still a row */
} lowerer;

static void find_loops(lowerer *self, uint32_t count)
{
    row_place *places = self->places;
    for (uint32_t i = 0; i < count; i++)
        if ((self->rows[i].kind == ROW_GOTO || self->rows[i].kind == ROW_BRANCH) &&
            self->rows[i].target < i)
            places[self->rows[i].target].loop_end = i;
    for (uint32_t head = count; head-- > 0;)
        for (uint32_t i = head + 1; i <= places[head].loop_end;
             i = places[i].loop_end ? places[i].loop_end + 1 : i + 1)
            if (places[i].loop_end > places[head].loop_end)
                places[head].loop_end = places[i].loop_end;
    uint32_t depth = 0;
    for (uint32_t i = 0, open = NO_INDEX; i < count; i++) {
        for (; open != NO_INDEX && places[open].loop_end < i; depth--)
            open = places[open].outer;
        places[i].outer = open;
        places[i].loop = open = places[i].loop_end ? i : open;
        if (places[i].loop_end && ++depth > self->p->scan.max_depth)
            scanner_fail(&self->p->scan, ERROR_LIMIT, self->rows[i].at,
                         "loops nest deeper than the limit of %u (max-nesting)",
                         self->p->scan.max_depth);
    }
}

static bool holds(const lowerer *self, uint32_t head, uint32_t row)
{
    return head <= row && row <= self->places[head].loop_end;
}

static void emit_jump(lowerer *self, uint32_t from)
{
    litmus_parser *p = self->p;
    const row_place *places = self->places;
    source_pos at = self->rows[from].at;
    uint32_t to = self->rows[from].target;
    uint32_t shared = places[from].loop;
    for (; shared != NO_INDEX && !holds(self, shared, to); shared = places[shared].outer)
        litmus_emit(p, at, (instruction){.op = OP_LOOP_EXIT});
    for (uint32_t head = places[to].loop; head != shared; head = places[head].outer) {
        assert(head != NO_INDEX); /* loops nest, so `shared` is around the target's loop */
        litmus_emit(p, at, (instruction){.op = OP_LOOP_ENTER});
    }
    uint32_t jump =
        litmus_emit(p, at, (instruction){to < from ? OP_LOOP_REPEAT : OP_JUMP, .immediate = to});
    scanner_allocated(&p->scan, LIST_ADD(p->mem, self->jumps, jump));
}

static uint32_t register_of(litmus_parser *p, source_pos at, row_value value)
{
    return value.reg == NO_INDEX ? litmus_constant(p, at, value.constant).reg : value.reg;
}

static void emit_operation(litmus_parser *p, const row_step *row)
{
    instruction step = row->step;
    step.a = register_of(p, row->at, row->values[0]);
    step.b = register_of(p, row->at, row->values[1]);
    step.result = row->kind == ROW_COMPUTE ? row->result : litmus_temporary(p);
    if (row->kind == ROW_ACCESS) {
        step.c = step.b;
        step.b = step.a;
        step.a = litmus_temporary(p);
        litmus_emit(p, row->at,
                    (instruction){OP_ADDRESS, .result = step.a, .immediate = row->object});
    }
    litmus_emit(p, row->at, step);
    if (row->kind == ROW_ACCESS && row->result != NO_INDEX)
        litmus_emit(p, row->at, (instruction){OP_MOVE, .result = row->result, .a = step.result});
}

static void emit_row(lowerer *self, uint32_t index)
{
    litmus_parser *p = self->p;
    const row_step *row = &self->rows[index];
    p->temporaries_in_use = 0;
    if (row->kind == ROW_GOTO)
        emit_jump(self, index);
    else if (row->kind != ROW_LABEL)
        emit_operation(p, row);
    if (row->kind != ROW_BRANCH || p->scan.failed)
        return;
    uint32_t test = p->code.items[p->code.count - 1].result;
    uint32_t skip = litmus_emit(p, row->at, (instruction){OP_JUMP_IF_ZERO, .a = test});
    emit_jump(self, index);
    litmus_land_jump(p, skip);
}

void litmus_emit_rows(litmus_parser *p, const row_thread *rows)
{
    uint32_t count = (uint32_t)rows->steps.count;
    lowerer self = {p, rows->steps.items, ARENA_NEW(p->mem, row_place, count)};
    if (!scanner_allocated(&p->scan, self.places != NULL))
        return;
    find_loops(&self, count);
    /* A loop's guard is the rows from its head up to the first label or jump. */
    bool is_in_guard = false;
    for (uint32_t i = 0; !p->scan.failed && i < count; i++) {
        const row_step *row = &self.rows[i];
        if (is_in_guard && row->kind <= ROW_BRANCH) {
            litmus_emit(p, row->at, (instruction){.op = OP_LOOP_BODY});
            is_in_guard = false;
        }
        if (self.places[i].loop_end) {
            litmus_emit(p, row->at, (instruction){.op = OP_LOOP_ENTER});
            is_in_guard = true;
        }
        self.places[i].address = (uint32_t)p->code.count;
        emit_row(&self, i);
        for (uint32_t head = self.places[i].loop;
             head != NO_INDEX && self.places[head].loop_end == i; head = self.places[head].outer)
            litmus_emit(p, row->at, (instruction){.op = OP_LOOP_EXIT});
    }
    for (size_t i = 0; !p->scan.failed && i < self.jumps.count; i++) {
        instruction *jump = &p->code.items[self.jumps.items[i]];
        jump->immediate = self.places[jump->immediate].address;
    }
}
