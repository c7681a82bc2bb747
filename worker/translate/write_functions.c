/* Writes a syntax tree as an OPENCL or C test. */
#include "worker/translate/writer.h"

#include <inttypes.h>

typedef struct {
    writer *to;
    int depth;
} body;

#define SAY(self, format, ...)                                                                     \
    bytes_add_format(&(self)->to->out, "%*s" format "\n", 2 * (self)->depth, "", __VA_ARGS__)

static const char *expression(writer *to, const litmus_ast_line *line)
{
    if (line->step.op == OP_MOVE)
        return writer_value(to, line->values[0]);
    if (line->step.op == OP_DIVIDE)
        writer_refuse(to, line->at, "a division");
    return writer_text(to, "%s %s %s", writer_value(to, line->values[0]),
                       opcode_table[line->step.op].sign, writer_value(to, line->values[1]));
}

static const char *pointer(writer *to, litmus_ast_place place, bool is_followed)
{
    const char *name = to->ast->test->code.objects.items[place.object].name;
    if (place.index.reg == NO_INDEX && place.index.constant == 0)
        return writer_text(to, "%s%s", is_followed ? "*" : "", name);
    return writer_text(to, "%s%s[%s]", is_followed ? "" : "&", name, writer_value(to, place.index));
}

static const char *scope_argument(writer *to, const litmus_ast_line *line)
{
    if (to->target == DIALECT_C)
        return "";
    if (line->step.scope == SCOPE_SUB_GROUP)
        writer_refuse(to, line->at, "the scope of a sub-group");
    return writer_text(to, ", memory_scope_%s", program_scope_name(line->step.scope));
}

static const char *orders(writer *to, const litmus_ast_line *line)
{
    memory_ordering order = writer_order(&line->step);
    memory_ordering failure =
        writer_order(&(instruction){OP_LOAD, .order = line->step.failure_order});
    bool has_two = line->step.op == OP_COMPARE_EXCHANGE;
    return writer_text(to, "memory_order_%s%s%s%s", program_order_name(order),
                       has_two ? ", memory_order_" : "", has_two ? program_order_name(failure) : "",
                       scope_argument(to, line));
}

static bool needs_own_expected(const litmus_ast_line *line)
{
    return line->kind == LINE_ACCESS && line->step.op == OP_COMPARE_EXCHANGE &&
           line->expected.object == NO_INDEX;
}

static const char *own_expected(writer *to)
{
    return writer_text(to, "%s%u_expected", to->ast->free_prefix, to->thread);
}

static const char *atomic_call(writer *to, const litmus_ast_line *line)
{
    const char *place = pointer(to, line->place, false);
    if (line->step.op == OP_LOAD)
        return writer_text(to, "atomic_load_explicit(%s, %s)", place, orders(to, line));
    if (line->step.op == OP_COMPARE_EXCHANGE)
        return writer_text(to, "atomic_compare_exchange_strong_explicit(%s, %s, %s, %s)", place,
                           needs_own_expected(line) ? own_expected(to)
                                                    : pointer(to, line->expected, false),
                           writer_value(to, line->values[1]), orders(to, line));
    if (line->step.op == OP_UPDATE &&
        (line->step.update == OP_MULTIPLY || line->step.update == OP_DIVIDE))
        writer_refuse(to, line->at, "an atomic multiplication or division");
    return writer_text(to, "atomic_%s_explicit(%s, %s, %s)", writer_atomic_name(to, &line->step),
                       place, writer_value(to, line->values[0]), orders(to, line));
}

static void write_access(body *self, const litmus_ast_line *line)
{
    writer *to = self->to;
    const char *value = line->step.order ? atomic_call(to, line) : pointer(to, line->place, true);
    if (needs_own_expected(line)) {
        SAY(self, "*%s = %s;", own_expected(to), writer_value(to, line->values[0]));
        SAY(self, "%s;", value);
        value = writer_text(to, "*%s", own_expected(to));
    }
    if (line->result != NO_INDEX)
        SAY(self, "%s = %s;", writer_register(to, line->result), value);
    else if (line->step.order)
        SAY(self, "%s;", value);
    else
        SAY(self, "%s = %s;", value, writer_value(to, line->values[0]));
}

static void write_fence(body *self, const litmus_ast_line *line)
{
    if (self->to->target == DIALECT_C)
        SAY(self, "atomic_thread_fence(%s);", orders(self->to, line));
    else
        SAY(self, "atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, %s);", orders(self->to, line));
}

static void write_barrier(body *self, const litmus_ast_line *line)
{
    bool reaches_further = line->step.order && line->step.scope > SCOPE_WORK_GROUP;
    if (self->to->target == DIALECT_C)
        writer_refuse(self->to, line->at, "a barrier");
    if (reaches_further)
        write_fence(self, line);
    SAY(self, "B%" PRId64 ": barrier(%s);", line->step.immediate,
        line->step.regions ? "CLK_GLOBAL_MEM_FENCE" : "0");
    if (reaches_further)
        write_fence(self, line);
}

/* Writes lines up to the one that ends their block, and returns that one. */
static const litmus_ast_line *write_block(body *self, const litmus_ast_line *line,
                                          const litmus_ast_line *end, int indent);

static bool is_tested_at_once(const writer *to, const litmus_ast_line *line)
{
    return line->kind == LINE_ACCESS && line[1].kind == LINE_WHILE && !needs_own_expected(line) &&
           line->result != NO_INDEX && !to->ast->threads[to->thread].names[line->result];
}

/* A single load before a loop's test goes into the guard, so that a spinloop stays a spinloop. Any
 * other code there is written before the loop, and again at the end of its body. */
static const litmus_ast_line *write_loop(body *self, const litmus_ast_line *loop,
                                         const litmus_ast_line *end)
{
    const litmus_ast_line *load = loop + 1;
    if (is_tested_at_once(self->to, load)) {
        self->to->inlined = load->result;
        self->to->inlined_text =
            load->step.order ? atomic_call(self->to, load) : pointer(self->to, load->place, true);
        SAY(self, "while (%s) {", expression(self->to, load + 1));
        self->to->inlined_text = NULL;
        const litmus_ast_line *last = write_block(self, load + 2, end, 1);
        SAY(self, "%s", "}");
        return last;
    }
    const litmus_ast_line *test = write_block(self, loop + 1, end, 0);
    for (const litmus_ast_line *line = loop + 1; line < test; line++)
        if (line->kind == LINE_LOOP)
            writer_refuse(self->to, line->at, "a loop within another loop's test");
    if (test == end)
        return end - 1;
    SAY(self, "while (%s) {", expression(self->to, test));
    const litmus_ast_line *repeat = write_block(self, test + 1, end, 1);
    write_block(self, loop + 1, end, 1);
    SAY(self, "%s", "}");
    return repeat;
}

static const litmus_ast_line *write_block(body *self, const litmus_ast_line *line,
                                          const litmus_ast_line *end, int indent)
{
    writer *to = self->to;
    self->depth += indent;
    for (; !to->failed && line < end && (line->kind <= LINE_IF || line->kind == LINE_LOOP);
         line++) {
        if (line->kind == LINE_SET) {
            SAY(self, "%s = %s;", writer_register(to, line->result), expression(to, line));
        } else if (line->kind == LINE_ACCESS) {
            write_access(self, line);
        } else if (line->kind == LINE_FENCE) {
            write_fence(self, line);
        } else if (line->kind == LINE_BARRIER) {
            write_barrier(self, line);
        } else if (line->kind == LINE_LOOP) {
            line = write_loop(self, line, end);
        } else {
            SAY(self, "if (%s) {", expression(to, line));
            line = write_block(self, line + 1, end, 1);
            if (line < end && line->kind == LINE_ELSE) {
                SAY(self, "%s", "} else {");
                line = write_block(self, line + 1, end, 1);
            }
            SAY(self, "%s", "}");
        }
        if (line == end)
            break;
    }
    self->depth -= indent;
    return to->failed ? end : line;
}

enum { USED = 1, USED_ATOMICALLY = 2 };

static void note_uses(const litmus_ast_thread *own, uint8_t *uses)
{
    for (size_t i = 0; i < own->lines.count; i++) {
        const litmus_ast_line *line = &own->lines.items[i];
        if (line->place.object != NO_INDEX)
            uses[line->place.object] |= line->step.order ? USED | USED_ATOMICALLY : USED;
        if (line->expected.object != NO_INDEX)
            uses[line->expected.object] |= USED;
    }
}

static void write_head(writer *to, const uint8_t *all_uses, uint8_t *uses)
{
    const litmus_test *test = to->ast->test;
    const litmus_ast_thread *own = &to->ast->threads[to->thread];
    const char *space = to->target == DIALECT_OPENCL ? "global " : "", *comma = "";
    bytes_add_format(&to->out, "\nP%u", to->thread);
    if (to->target == DIALECT_OPENCL)
        bytes_add_format(&to->out, "@wg %d, dev %d", to->places[to->thread].work_group,
                         to->places[to->thread].device);
    bytes_add_text(&to->out, " (");
    note_uses(own, uses);
    for (size_t i = 0; i < test->code.objects.count; uses[i++] = 0) {
        const program_object *object = &test->code.objects.items[i];
        bool is_plain = test->rows ? !(all_uses[i] & USED_ATOMICALLY) : object->declared_plain;
        if (!uses[i])
            continue;
        bytes_add_format(&to->out, "%s%s%sint* %s", comma, space, is_plain ? "" : "atomic_",
                         object->name);
        comma = ", ";
    }
    size_t exchange = 0;
    while (exchange < own->lines.count && !needs_own_expected(&own->lines.items[exchange]))
        exchange++;
    if (exchange < own->lines.count)
        bytes_add_format(&to->out, "%s%sint* %s", comma, space, own_expected(to));
    bytes_add_text(&to->out, ") {\n");
    for (uint32_t i = 0; i < own->register_count; i++)
        if (own->names[i])
            bytes_add_format(&to->out, "  int %s = 0;\n", own->names[i]);
}

static void write_initial_state(writer *to)
{
    const program *code = &to->ast->test->code;
    bytes_add_text(&to->out, "{\n");
    for (size_t i = 0; i < code->objects.count; i++) {
        const program_object *object = &code->objects.items[i];
        if (object->is_array)
            bytes_add_format(&to->out, "int %s[%u] = {", object->name, object->element_count);
        else
            bytes_add_format(&to->out, "[%s] = ", object->name);
        for (uint32_t e = 0; e < object->element_count; e++)
            bytes_add_format(&to->out, "%s%" PRId64, e ? ", " : "",
                             program_initial_value(object, e));
        bytes_add_text(&to->out, object->is_array ? "};\n" : ";\n");
    }
    bytes_add_text(&to->out, "}\n");
}

void writer_write_functions(writer *self)
{
    const program *code = &self->ast->test->code;
    uint8_t *uses = ARENA_NEW(self->mem, uint8_t, 2 * code->objects.count + 1);
    if (!uses) {
        self->failed = !error_no_memory(self->err);
        return;
    }
    for (size_t t = 0; t < code->threads.count; t++)
        note_uses(&self->ast->threads[t], uses);
    write_initial_state(self);
    for (uint32_t t = 0; t < code->threads.count; t++) {
        const litmus_ast_thread *own = &self->ast->threads[t];
        writer_start_thread(self, t);
        write_head(self, uses, uses + code->objects.count);
        if (own->lines.count > 0)
            write_block(&(body){self}, own->lines.items, own->lines.items + own->lines.count, 1);
        bytes_add_text(&self->out, "}\n");
    }
    bytes_add_text(&self->out, "\n");
}
