/* Writes a syntax tree as a PTX or Vulkan test. */
#include "worker/translate/writer.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    writer *to;
    LIST(const char *) cells;
    LIST(uint32_t) open; /* the first of the two labels of each branch or loop around this line */
    uint32_t label_count;
    int width;
} column;

static void put(column *self, const char *cell)
{
    if (!LIST_ADD(self->to->mem, self->cells, cell))
        self->to->failed = !error_no_memory(self->to->err);
    self->width = (int)strlen(cell) > self->width ? (int)strlen(cell) : self->width;
}

#define PUT(self, ...) put(self, writer_text((self)->to, __VA_ARGS__))

static const char *label(column *self, uint32_t number)
{
    return writer_text(self->to, "LC%u%u", self->to->thread, number);
}

static void jump_unless(column *self, litmus_ast_line test, uint32_t target)
{
    static const char *const branches[] = {
        [OP_EQUAL] = "beq", [OP_NOT_EQUAL] = "bne", [OP_LESS] = "blt", [OP_LESS_EQUAL] = "ble"};
    litmus_ast_negate(&test);
    PUT(self, "%s %s, %s, %s", branches[test.step.op], writer_value(self->to, test.values[0]),
        writer_value(self->to, test.values[1]), label(self, target));
}

static void write_set(column *self, const litmus_ast_line *line)
{
    writer *to = self->to;
    opcode op = line->step.op;
    const char *result = writer_register(to, line->result);
    if (op == OP_MOVE) {
        PUT(self, "ld %s, %s", result, writer_value(to, line->values[0]));
        return;
    }
    if (!opcode_has(op, OPCODE_BOOLEAN)) {
        PUT(self, "%s %s, %s, %s", writer_operation(op), result, writer_value(to, line->values[0]),
            writer_value(to, line->values[1]));
        return;
    }
    /* These dialects can compare only in a branch. */
    uint32_t done = self->label_count++;
    bool is_operand = line->result == line->values[0].reg || line->result == line->values[1].reg;
    const char *truth = is_operand ? writer_register(to, to->next_register++) : result;
    PUT(self, "ld %s, %d", truth, op == OP_EITHER);
    for (size_t i = 0; !opcode_has(op, OPCODE_COMPARES) && i < 2; i++)
        PUT(self, "%s %s, 0, %s", op == OP_BOTH ? "beq" : "bne", writer_value(to, line->values[i]),
            label(self, done));
    if (opcode_has(op, OPCODE_COMPARES))
        jump_unless(self, *line, done);
    PUT(self, "ld %s, %d", truth, op != OP_EITHER);
    PUT(self, "%s:", label(self, done));
    if (is_operand)
        PUT(self, "ld %s, %s", result, truth);
}

static const char *ptx_scope(memory_scope scope)
{
    return scope == SCOPE_ALL_DEVICES ? "sys" : scope == SCOPE_DEVICE ? "gpu" : "cta";
}

static const char *vulkan_scope(memory_scope scope)
{
    return scope >= SCOPE_DEVICE ? "dv" : scope == SCOPE_WORK_GROUP ? "wg" : "sg";
}

static const char *vulkan_order(writer *to, const litmus_ast_line *line)
{
    static const char *const orders[] = {".acq", ".rel", ".acq_rel", ""};
    if (line->step.order == ORDER_SEQ_CST)
        writer_refuse(to, line->at, "seq_cst");
    memory_ordering order = writer_order(&line->step);
    return order >= ORDER_ACQUIRE && writer_regions(to, line) ? orders[order - ORDER_ACQUIRE] : "";
}

static const char *vulkan_semantics(writer *to, const litmus_ast_line *line)
{
    static const char *const classes[] = {"", ".semsc0", ".semsc1", ".semsc0.semsc1"};
    return classes[*vulkan_order(to, line) ? writer_regions(to, line) : 0];
}

static const char *access_mnemonic(column *self, const litmus_ast_line *line)
{
    writer *to = self->to;
    opcode op = line->step.op;
    bool is_ptx = to->target == DIALECT_PTX;
    const char *name = op == OP_LOAD ? "ld" : op == OP_STORE ? "st" : is_ptx ? "atom" : "rmw";
    memory_ordering order = writer_order(&line->step);
    int class = writer_regions(to, line) == REGION_LOCAL;
    if (!order)
        return is_ptx ? writer_text(to, "%s.weak", name)
                      : writer_text(to, "%s.%s.dv.sc%d", name, op == OP_LOAD ? "vis" : "av", class);
    const char *update = op == OP_COMPARE_EXCHANGE ? ".cas"
                         : op == OP_UPDATE
                             ? writer_text(to, ".%s", writer_operation(line->step.update))
                             : "";
    if (!is_ptx)
        return writer_text(to, "%s.atom%s.%s.sc%d%s%s", name, vulkan_order(to, line),
                           vulkan_scope(line->step.scope), class, vulkan_semantics(to, line),
                           strcmp(update, ".exch") == 0 ? "" : update);
    if (order == ORDER_SEQ_CST) {
        PUT(self, "fence.sc.%s", ptx_scope(line->step.scope));
        order = writer_order(&(instruction){op, .order = ORDER_ACQ_REL});
    }
    return writer_text(to, "%s.%s.%s%s", name, program_order_name(order),
                       ptx_scope(line->step.scope), update);
}

static void write_access(column *self, const litmus_ast_line *line)
{
    writer *to = self->to;
    const program_object *object = &to->ast->test->code.objects.items[line->place.object];
    if (object->is_array || line->place.index.reg != NO_INDEX || line->place.index.constant)
        writer_refuse(to, line->at, writer_text(to, "an index into `%s`", object->name));
    const char *mnemonic = access_mnemonic(self, line);
    const char *value = writer_value(to, line->values[0]);
    const char *result =
        writer_register(to, line->result == NO_INDEX ? to->next_register : line->result);
    if (line->step.op == OP_STORE)
        PUT(self, "%s %s, %s", mnemonic, object->name, value);
    else if (line->step.op == OP_LOAD)
        PUT(self, "%s %s, %s", mnemonic, result, object->name);
    else if (line->step.op == OP_UPDATE)
        PUT(self, "%s %s, %s, %s", mnemonic, result, object->name, value);
    else
        PUT(self, "%s %s, %s, %s, %s", mnemonic, result, object->name, value,
            writer_value(to, line->values[1]));
}

/* These dialects have one order for success and failure, and take `expected` in a register. */
static void write_exchange(column *self, const litmus_ast_line *line)
{
    row_value expected = {self->to->next_register++}, found = {self->to->next_register++};
    litmus_ast_line exchange = *line;
    memory_ordering failure = line->step.failure_order;
    if (failure > ORDER_RELAXED && failure != line->step.order && line->step.order < ORDER_SEQ_CST)
        exchange.step.order = failure == ORDER_SEQ_CST            ? failure
                              : line->step.order >= ORDER_RELEASE ? ORDER_ACQ_REL
                                                                  : ORDER_ACQUIRE;
    exchange.result = found.reg;
    exchange.values[0] = expected;
    uint32_t done = self->label_count++;
    write_access(
        self,
        &(litmus_ast_line){
            LINE_ACCESS, {OP_LOAD}, expected.reg, {{NO_INDEX}}, line->expected, .at = line->at});
    write_access(self, &exchange);
    jump_unless(self, (litmus_ast_line){.step.op = OP_NOT_EQUAL, .values = {found, expected}},
                done);
    write_access(self,
                 &(litmus_ast_line){
                     LINE_ACCESS, {OP_STORE}, NO_INDEX, {found}, line->expected, .at = line->at});
    PUT(self, "%s:", label(self, done));
    write_set(self, &(litmus_ast_line){LINE_SET, {OP_EQUAL}, line->result, {found, expected}});
}

static void write_fence(column *self, const litmus_ast_line *line)
{
    writer *to = self->to;
    if (to->target == DIALECT_PTX && line->step.order > ORDER_RELAXED)
        PUT(self, "fence.%s.%s", line->step.order == ORDER_SEQ_CST ? "sc" : "acq_rel",
            ptx_scope(line->step.scope));
    else if (to->target == DIALECT_VULKAN && *vulkan_order(to, line))
        PUT(self, "membar%s.%s%s", vulkan_order(to, line), vulkan_scope(line->step.scope),
            vulkan_semantics(to, line));
}

static void write_barrier(column *self, const litmus_ast_line *line)
{
    writer *to = self->to;
    if (to->target == DIALECT_VULKAN) {
        PUT(self, "cbar%s.wg%s %" PRId64, vulkan_order(to, line), vulkan_semantics(to, line),
            line->step.immediate);
        return;
    }
    if (line->step.scope > SCOPE_WORK_GROUP)
        write_fence(self, line);
    PUT(self, "bar.cta.sync %" PRId64, line->step.immediate);
    if (line->step.scope > SCOPE_WORK_GROUP)
        write_fence(self, line);
}

static void write_flow(column *self, const litmus_ast_line *line)
{
    if (line->kind == LINE_IF || line->kind == LINE_LOOP) {
        if (!LIST_ADD(self->to->mem, self->open, self->label_count))
            self->to->failed = !error_no_memory(self->to->err);
        self->label_count += 2;
    }
    if (self->to->failed || self->open.count == 0)
        return;
    uint32_t *first = &self->open.items[self->open.count - 1];
    if (line->kind == LINE_IF || line->kind == LINE_WHILE)
        jump_unless(self, *line, *first + (line->kind == LINE_WHILE));
    if (line->kind == LINE_ELSE || line->kind == LINE_REPEAT)
        PUT(self, "goto %s", label(self, *first + (line->kind == LINE_ELSE)));
    if (line->kind != LINE_IF && line->kind != LINE_WHILE)
        PUT(self, "%s:", label(self, *first + (line->kind == LINE_REPEAT)));
    *first += line->kind == LINE_ELSE;
    self->open.count -= line->kind == LINE_END_IF || line->kind == LINE_REPEAT;
}

static void fill_column(column *self)
{
    writer *to = self->to;
    const litmus_ast_thread *own = &to->ast->threads[to->thread];
    const program_thread *place = &to->places[to->thread];
    if (to->target == DIALECT_PTX)
        PUT(self, "P%u@cta %d, gpu %d", to->thread, place->work_group, place->device);
    else
        PUT(self, "P%u@sg %u, wg %d, qf 0", to->thread, to->thread, place->work_group);
    for (size_t i = 0; !to->failed && i < own->lines.count; i++) {
        const litmus_ast_line *line = &own->lines.items[i];
        if (line->kind == LINE_SET)
            write_set(self, line);
        else if (line->kind == LINE_ACCESS)
            (line->expected.object == NO_INDEX ? write_access : write_exchange)(self, line);
        else if (line->kind == LINE_FENCE)
            write_fence(self, line);
        else if (line->kind == LINE_BARRIER)
            write_barrier(self, line);
        else
            write_flow(self, line);
    }
}

static void write_initial_state(writer *to)
{
    const program *code = &to->ast->test->code;
    bytes_add_text(&to->out, "{\n");
    for (size_t i = 0; i < code->objects.count; i++) {
        const program_object *object = &code->objects.items[i];
        if (object->is_array)
            writer_refuse(to, (source_pos){code->file, 1, 1},
                          writer_text(to, "that `%s` is an array", object->name));
        bytes_add_format(&to->out, "%s=%" PRId64 ";\n", object->name,
                         program_initial_value(object, 0));
    }
    for (size_t t = 0; t < code->threads.count; t++) {
        const litmus_ast_thread *own = &to->ast->threads[t];
        for (uint32_t i = 0; i < own->register_count; i++)
            if (own->names[i])
                bytes_add_format(&to->out, "P%zu:%s=0;\n", t, own->names[i]);
    }
    bytes_add_text(&to->out, "}\n");
}

void writer_write_rows(writer *self)
{
    size_t count = self->ast->test->code.threads.count, height = 0;
    column *columns = ARENA_NEW(self->mem, column, count);
    if (!columns) {
        self->failed = !error_no_memory(self->err);
        return;
    }
    for (uint32_t t = 0; t < count; t++) {
        columns[t].to = self;
        writer_start_thread(self, t);
        fill_column(&columns[t]);
        height = columns[t].cells.count > height ? columns[t].cells.count : height;
    }
    write_initial_state(self);
    for (size_t row = 0; !self->failed && row < height; row++)
        for (size_t t = 0; t < count; t++)
            bytes_add_format(&self->out, " %-*s %s", columns[t].width,
                             row < columns[t].cells.count ? columns[t].cells.items[row] : "",
                             t + 1 < count ? "|" : ";\n");
}
