/* The table of a PTX or Vulkan test: its head, its cells, and the labels in each column. */
#include "worker/front/litmus/parser.h"

enum { MOST_ORDERED_THREADS = 64 };

typedef struct {
    program_thread thread;
    thread_scope scope;
    uint32_t register_count;
    index_map label_names;
    LIST(uint32_t) label_rows; /* NO_INDEX until the label is placed */
} column;

typedef struct {
    uint32_t threads[2];
    source_pos at;
} system_order;

typedef struct {
    litmus_parser *p;
    LIST(system_order) orders;
    LIST(column) columns;
    row_thread *rows;
} table;

/* orders = { (ssw thread thread ;)* } */
static void parse_system_orders(table *self)
{
    litmus_parser *p = self->p;
    scanner *scan = &p->scan;
    scanner_accept(scan, ";");
    if (p->test->dialect != DIALECT_VULKAN || !scanner_accept(scan, "{"))
        return;
    while (!scan->failed && !scanner_accept(scan, "}")) {
        system_order order = {.at = scan->next.at};
        if (scanner_accept(scan, ";"))
            continue;
        scanner_expect(scan, "ssw");
        for (size_t i = 0; i < 2; i++)
            order.threads[i] = litmus_thread_number(p);
        scanner_allocated(scan, LIST_ADD(p->mem, self->orders, order));
    }
    scanner_accept(scan, ";");
}

static void apply_system_orders(table *self)
{
    scanner *scan = &self->p->scan;
    for (size_t i = 0; !scan->failed && i < self->orders.count; i++) {
        const system_order *order = &self->orders.items[i];
        uint32_t last = order->threads[order->threads[1] > order->threads[0]];
        if (last >= self->columns.count)
            scanner_fail(scan, ERROR_SYNTAX, order->at, "there is no thread P%u", last);
        else if (last >= MOST_ORDERED_THREADS)
            scanner_fail(scan, ERROR_LIMIT, order->at, "`ssw` can name only the first %d threads",
                         MOST_ORDERED_THREADS);
        else if (order->threads[0] != order->threads[1])
            self->columns.items[order->threads[0]].thread.precedes |= UINT64_C(1)
                                                                      << order->threads[1];
    }
}

static uint32_t number_label(litmus_parser *p, column *own, token name)
{
    uint32_t number = index_map_add(&own->label_names, p->mem, name.text, (size_t)name.length);
    scanner_allocated(&p->scan,
                      number < own->label_rows.count ||
                          (number != NO_INDEX && LIST_ADD(p->mem, own->label_rows, NO_INDEX)));
    return number;
}

/* jump = goto label | (beq | bne | blt | ble | bgt | bge) value , value , label */
static bool parse_jump(litmus_parser *p, column *own, token name, row_step *row)
{
    static const struct {
        const char *name;
        opcode comparison;
        bool is_swapped;
    } branches[] = {{"beq", OP_EQUAL},      {"bne", OP_NOT_EQUAL},  {"blt", OP_LESS},
                    {"ble", OP_LESS_EQUAL}, {"bgt", OP_LESS, true}, {"bge", OP_LESS_EQUAL, true}};
    row->kind = token_is(name, "goto") ? ROW_GOTO : ROW_COMPUTE;
    for (size_t i = 0; i < sizeof branches / sizeof *branches; i++) {
        if (!token_is(name, branches[i].name))
            continue;
        row->kind = ROW_BRANCH;
        row->step.op = branches[i].comparison;
        for (size_t side = 0; side < 2; side++) {
            row->values[side ^ branches[i].is_swapped] = litmus_row_value(p);
            scanner_expect(&p->scan, ",");
        }
    }
    if (row->kind != ROW_COMPUTE)
        row->target = number_label(p, own, scanner_expect_kind(&p->scan, TOKEN_WORD, "a label"));
    return row->kind != ROW_COMPUTE;
}

/* cell = (label : | jump | instruction)? */
static void parse_cell(table *self, size_t thread)
{
    litmus_parser *p = self->p;
    scanner *scan = &p->scan;
    column *own = &self->columns.items[thread];
    row_thread *rows = &self->rows[thread];
    p->scope = own->scope;
    p->register_count = own->register_count;
    for (bool goes_on = true;
         goes_on && !scan->failed && !scanner_sees(scan, "|") && !scanner_sees(scan, ";");) {
        token name = scanner_expect_kind(scan, TOKEN_WORD, "an instruction");
        row_step row = {ROW_LABEL, .result = NO_INDEX, .values = {{NO_INDEX}, {NO_INDEX}},
                        .at = name.at};
        goes_on = scanner_accept(scan, ":");
        uint32_t label = goes_on ? number_label(p, own, name) : 0;
        if (goes_on && !scan->failed && own->label_rows.items[label] != NO_INDEX)
            scanner_fail(scan, ERROR_SYNTAX, name.at, "the thread already has a label `%.*s`",
                         TOKEN_TEXT(name));
        else if (goes_on && !scan->failed)
            own->label_rows.items[label] = (uint32_t)rows->steps.count;
        else if (!goes_on && !parse_jump(p, own, name, &row))
            litmus_parse_instruction(p, name, &row);
        scanner_allocated(scan, LIST_ADD(p->mem, rows->steps, row));
    }
    own->scope = p->scope;
    own->register_count = p->register_count;
}

static bool sees_final_condition(const scanner *scan)
{
    static const char *const starts[] = {"exists",    "forall", "~", "not",
                                         "locations", "filter", NULL};
    return scan->next.kind == TOKEN_END || token_is_among(scan->next, starts);
}

static void finish_column(table *self, uint32_t thread)
{
    litmus_parser *p = self->p;
    const column *own = &self->columns.items[thread];
    row_thread *rows = &self->rows[thread];
    for (row_step *row = rows->steps.items; row < rows->steps.items + rows->steps.count; row++) {
        if (row->kind != ROW_GOTO && row->kind != ROW_BRANCH)
            continue;
        const index_key *name = &own->label_names.keys.items[row->target];
        row->target = own->label_rows.items[row->target];
        if (row->target == NO_INDEX)
            scanner_fail(&p->scan, ERROR_SYNTAX, row->at, "P%u has no label `%.*s`", thread,
                         name->size < 80 ? (int)name->size : 80, (const char *)name->bytes);
    }
    p->scope = own->scope;
    p->register_count = own->register_count;
    litmus_start_code(p, thread);
    rows->initial_count = (uint32_t)p->code.count;
    if (!p->scan.failed)
        litmus_emit_rows(p, rows);
    litmus_emit(p, p->scan.next.at, (instruction){OP_RETURN, .a = litmus_temporary(p)});
    litmus_finish_thread(p, own->thread);
}

/* table = orders? head (| head)* ; (cell (| cell)* ;)* */
void litmus_parse_rows(litmus_parser *p)
{
    scanner *scan = &p->scan;
    table self = {p};
    parse_system_orders(&self);
    do {
        column next = {litmus_thread_head(p, (uint32_t)self.columns.count)};
        scanner_allocated(scan, LIST_ADD(p->mem, self.columns, next));
    } while (scanner_accept(scan, "|"));
    scanner_expect(scan, ";");
    apply_system_orders(&self);
    size_t count = self.columns.count;
    p->test->rows = self.rows = ARENA_NEW(p->mem, row_thread, count);
    if (!scanner_allocated(scan, self.rows != NULL))
        return;
    while (!sees_final_condition(scan)) {
        for (size_t thread = 0; !scan->failed && thread < count; thread++) {
            parse_cell(&self, thread);
            if (thread + 1 < count ? scanner_sees(scan, ";") : scanner_sees(scan, "|"))
                scanner_fail(scan, ERROR_SYNTAX, scan->next.at,
                             "each row needs one cell for each of the %zu threads", count);
            scanner_expect(scan, thread + 1 < count ? "|" : ";");
        }
    }
    for (uint32_t thread = 0; !scan->failed && thread < count; thread++)
        finish_column(&self, thread);
}
